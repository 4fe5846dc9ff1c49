"""Shows a policy recorded episodes, and compares the actions that it predicts with those that were taken."""

import contextlib
from collections.abc import Callable, Mapping

import numpy as np
from etils import epath
from jaxtyping import Float

from mbjax.core import hosts
from mbjax.core.actions import measured_targets
from mbjax.core.config import Count, Seed, checked, record, suggest
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Episode, Frames, Observation
from mbjax.core.errors import InputError
from mbjax.core.folders import claim_folder
from mbjax.core.governor import require_fit
from mbjax.core.language import split_points
from mbjax.core.progress import Progress, silent
from mbjax.data.dataset import Dataset
from mbjax.jobs.askers import Asker, asker
from mbjax.models.base import BasePolicy
from mbjax.report import pages
from mbjax.report.predictions import Comparison, write_predictions
from mbjax.wire.remote import Remote

Actions = Float[np.ndarray, "step action"]
PLOTTED = 8  # Episodes, at most.


@record
class Predicted:
    episodes: int
    steps: int
    error: dict[str, float]  # The mean absolute one of each value of the action, in its own unit.
    still_error: dict[str, float]  # The same for holding still from each query to the next.
    relative_error: float | None  # The mean of their ratios, over the values that move. Below 1 beats holding still.


@checked
def predict(
    policy: BasePolicy | Remote | epath.PathLike,
    dataset: epath.PathLike,
    episodes: Count = PLOTTED,
    *,
    first: int = 0,
    out: epath.PathLike | None = None,
    cameras: dict[str, str] | None = None,
    seed: Seed = 0,
    progress: Progress = silent,
) -> Predicted:
    """The policy is asked as often as on a robot, but sees the recording whatever it predicts.

    A negative `first` episode counts from the end. `cameras` gives the data's name for any of the policy's.
    """
    hosts.require_one("predict")
    data = Dataset(dataset)
    if not -len(data) <= first < len(data):
        raise InputError(f"The data set {data.folder} has {len(data)} episodes, so no episode {first}.")
    settings = {"job": "predict", "data_digest": data.manifest.digest}
    with claim_folder(out, settings, pages.REPORT) if out else contextlib.nullcontext() as folder:
        asked, numbers, comparisons = asker(policy, data.embodiment), range(len(data))[first:][:episodes], []
        nudged, view = _nudged(asked.embodiment, data), _viewer(asked, data, cameras or {}, seed)
        progress("predict", 0, len(numbers))
        for number in numbers:
            comparisons.append(_compare(asked, data, number, view, nudged, seed))
            progress("predict", len(comparisons), len(numbers))
        result = _summarize(data.embodiment, comparisons)
        if folder:
            write_predictions(folder, data.embodiment, asked.execute, result, comparisons[:PLOTTED])
    return result


def _still_actions(embodiment: Embodiment, episode: Episode, since: np.ndarray) -> Actions:
    """What holds the robot where it was at step `since`. A gripper, or an `other` value, keeps its last command."""
    states, actions = episode.steps["state"][since], episode.steps["action"][np.maximum(since - 1, 0)].copy()
    measured = {(item.name, item.meaning): column for column, item in enumerate(embodiment.state)}
    for column, item in enumerate(embodiment.action):
        if item.meaning.endswith(("_delta", "_velocity")):
            actions[:, column] = 0
        elif item.meaning not in ("gripper", "other") and (item.name, item.meaning) in measured:
            actions[:, column] = states[:, measured[item.name, item.meaning]]
    return actions


def _compare(
    policy: Asker, data: Dataset, number: int, view: Callable[[int, int], Frames], nudged: np.ndarray, seed: int
) -> Comparison:
    episode, seed = data[number], int(np.random.SeedSequence((seed, number)).generate_state(1)[0])
    states, steps, instruction = episode.steps["state"], np.arange(len(episode)), episode.instruction
    if policy.sight.point_camera and "point_prompt" in episode.notes:
        instruction = f"{split_points(instruction)[0]} {episode.notes['point_prompt']}"
    with policy.episode() as ask:
        queries = range(0, len(episode), policy.execute)
        chunks = [ask(Observation(view(number, step), states[step], instruction), step, seed) for step in queries]
    if not np.isfinite(predicted := np.concatenate(chunks)[: len(episode)]).all():
        raise InputError(f"The policy predicts NaN or infinity in episode {number}.")
    # A delta is added to the joints of its own step, so there holding still is judged from those too.
    joints = states @ measured_targets(data.embodiment)
    still = np.where(nudged, joints, _still_actions(data.embodiment, episode, steps - steps % policy.execute))
    return Comparison(number, instruction, episode.steps["action"], predicted + nudged * joints, still)


def _nudged(policy: Embodiment, data: Dataset) -> np.ndarray:
    """Which of the data's joint targets the policy gives as deltas. In all else the two must agree."""
    require_fit(policy.seeing(()), data.embodiment, (), str(data.folder))
    pairs = zip(policy.action, data.embodiment.action, strict=True)
    return np.array([ours.meaning != theirs.meaning for ours, theirs in pairs])


def _viewer(policy: Asker, data: Dataset, names: Mapping[str, str], seed: int) -> Callable[[int, int], Frames]:
    """From an episode and a step to a frame for each of the policy's cameras."""
    known, wanted, cameras = {item.name: item for item in data.embodiment.cameras}, policy.embodiment.camera_names, {}
    for name in names.keys() - wanted:
        raise InputError(f"The policy has no camera {name!r}. {suggest(name, wanted)}")
    for name in wanted:
        if (source := names.get(name, name)) in known:
            cameras[name] = known[source]
        elif name in names or name not in policy.sight.optional_cameras:
            raise InputError(f"{data.folder} has {sorted(known)}, and no {source!r}. Choose one: --camera {name}=NAME")

    read = data.frames if data.has_every_frame else _drawn_frames(data, seed)

    def view(episode: int, step: int) -> Frames:
        frames = read(episode, step)
        return {name: frames[own.name] if policy.warps else own.seen(frames[own.name]) for name, own in cameras.items()}

    return view


def _drawn_frames(data: Dataset, seed: int) -> Callable[[int, int], Frames]:
    from mbjax.jobs.live_frames import LiveFrames  # Stored frames need no simulator.

    live, seeds = LiveFrames(data), np.array([seed], np.uint32)

    def read(episode: int, step: int) -> Frames:
        frames = live(np.array([episode]), np.array([[step]]), seeds, data.embodiment.camera_names)
        return {name: own[0, 0] for name, own in frames.items()}

    return read


def _summarize(embodiment: Embodiment, comparisons: list[Comparison]) -> Predicted:
    recorded, predicted, still = map(np.concatenate, list(zip(*comparisons, strict=True))[2:])
    error, still_error = (np.abs(own - recorded).mean(0, np.float64) for own in (predicted, still))
    names, moves = [item.name for item in embodiment.action], still_error > 0
    return Predicted(
        episodes=len(comparisons),
        steps=len(recorded),
        error=dict(zip(names, error.tolist(), strict=True)),
        still_error=dict(zip(names, still_error.tolist(), strict=True)),
        relative_error=float(np.mean(error[moves] / still_error[moves])) if moves.any() else None,
    )
