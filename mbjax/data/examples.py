"""Reads picked steps as a batch: pictures, states, instructions and chunks of actions."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from mbjax.core.actions import ActionMode, encode_actions
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import POINT_COUNT, Batch, Episode, Inputs, Prompt
from mbjax.core.errors import InputError
from mbjax.core.images import decode_jpeg, stretched
from mbjax.core.language import point_tag, split_points, varied_instruction
from mbjax.core.sight import SightConfig
from mbjax.data.cameras import candidates
from mbjax.data.chunks import action_chunks
from mbjax.data.dataset import Dataset
from mbjax.data.format import POINTS
from mbjax.data.questions import Questions
from mbjax.data.sampling import Pick, SamplingConfig
from mbjax.data.thinning import FILMED, filmed_steps
from mbjax.data.upsampling import step_weights

CACHED_EPISODES = 4096
NEEDED = ("state", "action", "phase", "camera_poses", "prop_poses", FILMED)  # Of an episode's steps.
POINT_FRAMES = 10  # A point prompt is taken from one of an episode's first so many.

# From episodes, the steps of each, a seed for each and some cameras, to those cameras' frames.
Draw = Callable[[np.ndarray, np.ndarray, np.ndarray, Sequence[str]], Mapping[str, np.ndarray]]


class Form(NamedTuple):
    """What a policy wants of its examples."""

    embodiment: Embodiment
    sight: SightConfig
    action_mode: ActionMode
    horizon: int
    # From the texts, which slots were seen, the states, and which rows are questions.
    prompter: Callable[[Sequence[str], np.ndarray, np.ndarray, np.ndarray], Prompt]
    # From the chunks, their valid rows and the answers, to the tokens that are to be said.
    scribe: Callable[[np.ndarray, np.ndarray, Sequence[str]], Int[np.ndarray, "batch token"]] | None = None
    points: bool = False  # Whether it is told the target's pixels.


class _Digest(NamedTuple):
    """The little that training needs of an episode."""

    episode: Episode
    filmed: np.ndarray  # The steps that have frames,
    weights: np.ndarray  # and their weights, summed up to each.
    distances_m: dict[str, float]  # From each camera to the target.


class _Row(NamedTuple):
    instruction: str
    states: np.ndarray
    chunk: np.ndarray
    valid: np.ndarray
    shots: dict[int, tuple[str, int]]  # The data's camera and the step, for each slot that has a picture.
    answer: str = ""


class Examples:
    """It holds plain values only, so workers need no config. `draws` serve the data sets that have no images."""

    def __init__(
        self,
        datasets: Sequence[Dataset],
        config: SamplingConfig,
        form: Form,
        draws: Mapping[int, Draw] | None = None,
        questions: Sequence[Questions] = (),
    ) -> None:
        self.datasets, self.config, self.form, self.draws = datasets, config, form, draws or {}
        self.questions, self._sources = questions, [*datasets, *questions]
        names = form.embodiment.camera_names
        self._slots = form.sight.slots(names)
        self._cameras = [form.embodiment.cameras[names.index(slot.camera)] for slot in self._slots]
        self._candidates = [{name: candidates(config, source, name) for name in names} for source in self._sources]
        self._shapes = [
            {own.name: (own.height, own.width, 3) for own in source.embodiment.cameras} for source in self._sources
        ]
        self._digest = functools.lru_cache(CACHED_EPISODES)(self._read_episode)

    def __reduce__(self) -> tuple:
        return Examples, (self.datasets, self.config, self.form, self.draws, self.questions)

    def read(self, picks: Sequence[Pick]) -> Batch:
        form, parts = self.form, np.array([pick.part for pick in picks])
        instructions, states, chunks, valid, shots, answers = zip(*map(self._read_row, picks), strict=True)
        states, valid = np.stack(states), np.stack(valid)
        seen = np.array([[slot in own for slot in range(len(self._slots))] for own in shots])
        pictures, points = self._pictures(picks, shots)
        prompt = form.prompter(instructions, seen, states[:, 0], parts >= len(self.datasets))
        actions = encode_actions(form.embodiment, form.action_mode, np.stack(chunks), states)
        return Batch(
            Inputs(pictures, states[:, 0], prompt),
            actions,
            valid,
            sources=parts[:, None] == np.arange(len(self.datasets)) if len(self.datasets) > 1 else None,
            said=form.scribe(actions, valid, answers) if form.scribe else None,
            points=points if form.points else None,
        )

    def _read_question(self, pick: Pick) -> _Row:
        pair, own = self.questions[pick.part - len(self.datasets)][pick.episode], self._candidates[pick.part]
        shots = {slot: (own[name][0], 0) for slot, (name, age) in enumerate(self._slots) if age == 0 and own[name]}
        horizon, sides = self.form.horizon, (self.form.embodiment.state, self.form.embodiment.action)
        states, chunk = (np.zeros((horizon, len(side)), np.float32) for side in sides)
        return _Row(pair.question, states, chunk, np.zeros(horizon, bool), shots, pair.answer)

    def _read_row(self, pick: Pick) -> _Row:
        if pick.part >= len(self.datasets):
            return self._read_question(pick)
        (episode, filmed, weights, distances_m), config, sight = self._digest(*pick[:2]), self.config, self.form.sight
        rng = functools.cache(lambda: np.random.default_rng(pick.seed))  # Making one takes as long as the rest.
        if pick.step is None:
            step = int(filmed[weights.searchsorted(rng().random() * weights[-1], "right")])
        else:
            step = int(filmed[pick.step * len(filmed) // len(episode)])
        cameras = {
            name: own[0] if len(own) == 1 else self._choose(rng(), own, distances_m)
            for name, own in self._candidates[pick.part].items()
            if own
        }
        instruction = episode.instruction
        if config.vary_instructions and "phrases" in episode.notes:
            instruction = varied_instruction(rng(), episode, config.min_phrase_probability)
        steps: dict[int | None, int] = {age: step - age * sight.frame_gap for age in range(sight.frames)}
        if sight.point_camera in cameras and "point_prompt" in episode.notes:
            early, camera = filmed[filmed < POINT_FRAMES], cameras[sight.point_camera]
            steps[None], tag = self._point(rng(), pick, early, camera, episode.notes["point_prompt"])
            instruction = f"{split_points(instruction)[0]} {tag}"
        shots = {
            slot: (cameras[camera], steps[age])
            for slot, (camera, age) in enumerate(self._slots)
            if camera in cameras and steps.get(age, -1) >= 0
        }
        return _Row(instruction, *action_chunks(episode, step, self.form.horizon), shots)

    def _choose(self, rng: np.random.Generator, names: list[str], distances_m: dict[str, float]) -> str:
        if self.config.camera_choice == "farther" and distances_m:
            return names[0] if rng.random() < 0.5 else max(names, key=distances_m.__getitem__)
        return names[rng.integers(len(names))]

    def _point(
        self, rng: np.random.Generator, pick: Pick, early: np.ndarray, camera: str, first_tag: str
    ) -> tuple[int, str]:
        """An early step, and a prompt for a pixel of the target in it. Failing that, the first step's own prompt."""
        dataset = self.datasets[pick.part]
        if dataset.manifest.has_images:
            step = int(early[rng.integers(len(early))])
            points = self._cameras[-1].seen_points(dataset.points(pick.episode, step)[camera][0])
            if len(points := points[np.isfinite(points).all(axis=1)]):
                name = first_tag.partition(">")[2].partition("<")[0]
                return step, point_tag(name, rng.choice(points).tolist())
        return 0, first_tag

    def _pictures(
        self, picks: Sequence[Pick], shots: Sequence[dict[int, tuple[str, int]]]
    ) -> tuple[tuple[np.ndarray, ...], Float[np.ndarray, "batch slot point 2"]]:
        """For each slot, and if they are wanted the target's pixels in them."""
        points = np.full((len(picks), len(self._slots), POINT_COUNT, 2), np.nan, np.float32)
        pictures = [np.empty((len(picks), camera.height, camera.width, 3), np.uint8) for camera in self._cameras]
        alike = collections.defaultdict(list)  # Rows that can be drawn in one call.
        for row, (pick, own) in enumerate(zip(picks, shots, strict=True)):
            for slot in set(range(len(pictures))) - set(own):
                pictures[slot][row] = 0
            cameras, steps = sorted({camera for camera, _ in own.values()}), sorted({step for _, step in own.values()})
            if pick.part in self.draws:
                alike[pick.part, tuple(cameras), len(steps)].append((row, steps))
                continue
            source = self._sources[pick.part]
            if asked := isinstance(source, Questions):
                jpegs = {0: source.jpegs(pick.episode)}
            else:
                jpegs = {step: source.jpegs(pick.episode, step) for step in steps}
            for slot, (camera, step) in own.items():
                if self.form.points and not asked:
                    targets = jpegs[step][POINTS][source.embodiment.camera_names.index(camera), 0]
                    points[row, slot] = self._cameras[slot].seen_points(targets)
                shape, place = self._shapes[pick.part][camera], pictures[slot][row]
                frame = decode_jpeg(jpegs[step][camera], into=place if shape == place.shape else None)
                if frame.shape != shape:
                    raise InputError(f"{source.folder} has a frame that is not of its camera's size.")
                if shape != place.shape:
                    _fill(place, frame)
        for (part, cameras, _), rows in alike.items():
            episodes = np.array([picks[row].episode for row, _ in rows])
            seeds = np.array([np.random.SeedSequence(picks[row].seed).generate_state(1)[0] for row, _ in rows])
            frames = self.draws[part](episodes, np.array([steps for _, steps in rows]), seeds, cameras)
            for i, (row, steps) in enumerate(rows):
                for slot, (camera, step) in shots[row].items():
                    _fill(pictures[slot][row], np.asarray(frames[camera][i, steps.index(step)]))
        return tuple(camera.seen(own) for camera, own in zip(self._cameras, pictures, strict=True)), points

    def _read_episode(self, part: int, number: int) -> _Digest:
        episode, upsampling, distances_m = self.datasets[part].read(number, NEEDED), self.config.upsampling, {}
        weights = step_weights(upsampling, self.form.embodiment, episode) if upsampling else np.ones(len(episode))
        if self.config.camera_choice == "farther" and "camera_poses" in episode.steps:
            offsets_m = episode.steps["camera_poses"][0, :, :3] - episode.steps["prop_poses"][0, 0, :3]
            names = self.datasets[part].embodiment.camera_names
            distances_m = dict(zip(names, np.linalg.norm(offsets_m, axis=1), strict=True))
        steps = {name: episode.steps[name] for name in ("state", "action")}
        filmed = filmed_steps(episode)
        return _Digest(dataclasses.replace(episode, steps=steps), filmed, weights[filmed].cumsum(), distances_m)


def _fill(place: np.ndarray, frame: np.ndarray) -> None:
    """A batch has one size for each camera, so a frame of another size is stretched to it."""
    place[:] = stretched(frame, place.shape[1::-1])
