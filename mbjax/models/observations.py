"""Checks what a caller hands to a policy, once and on the host, and keeps the frames that it will want again."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Frames, Observation
from mbjax.core.errors import InputError
from mbjax.core.language import split_points
from mbjax.core.sight import SightConfig


class Checked(NamedTuple):
    """A batch, with a picture for each slot."""

    images: tuple[np.ndarray, ...]
    seen: Bool[np.ndarray, "batch slot"]
    state: Float[np.ndarray, "batch state"]
    instructions: list[str]


class History:
    """One episode's earlier frames. Pass every query's observation through it."""

    def __init__(self, sight: SightConfig, execute: int) -> None:
        self._sight, self._execute, self._step = sight, execute, 0
        self._first: Frames | None = None
        self._recent: dict[int, Frames] = {}

    def __call__(self, observation: Observation, step: int | None = None) -> Observation:
        """`step` counts the actions run in this episode. By default queries are `execute` steps apart."""
        if not self._sight.remembers:
            return observation
        step, gap = self._step if step is None else step, self._sight.frame_gap
        images = {name: np.array(frames) for name, frames in observation.images.items()}  # Drivers reuse buffers.
        self._first, self._step = self._first if step and self._first else images, step + self._execute
        recent = {then: frames for then, frames in self._recent.items() if then < step} | {step: images}
        wanted = range(step - gap * (self._sight.frames - 1), step + 1, gap)
        found = [max(then for then in recent if then <= latest) for latest in wanted if min(recent) <= latest]
        oldest = found[0] if len(found) == len(wanted) else 0
        self._recent = {then: frames for then, frames in recent.items() if then >= oldest}
        return observation._replace(past=[recent[then] for then in found[:-1]], first=self._first)


def check_observation(
    embodiment: Embodiment, sight: SightConfig, observation: Observation, rename: Mapping[str, str]
) -> Checked:
    """Cameras match by name, and their frames may have any size."""
    single = isinstance(observation.instruction, str)
    instructions = (
        [observation.instruction] if isinstance(observation.instruction, str) else list(observation.instruction)
    )
    batch = () if single else (len(instructions),)

    def check(images: Frames) -> dict[str, np.ndarray]:
        names, known = [rename.get(name, name) for name in images], set(embodiment.camera_names)
        if not known - set(sight.optional_cameras) <= set(names) <= known or not 0 < len(set(names)) == len(names):
            spare = f" ({', '.join(sight.optional_cameras)} may be left out)" * bool(sight.optional_cameras)
            raise InputError(f"Expected the cameras {sorted(known)}{spare}, but got {sorted(names)}.")
        return {name: _check_frames(name, frames, batch) for name, frames in zip(names, images.values(), strict=True)}

    now = check(observation.images)
    if sight.frames > 1 and observation.past is None:
        raise InputError("This policy looks at earlier frames. Pass each observation through `policy.history()`.")
    by_age: dict[int | None, dict[str, np.ndarray]] = dict(
        enumerate([now, *map(check, list(observation.past or ())[::-1][: sight.frames - 1])])
    )
    pointed = np.array([sight.point_camera is not None and bool(split_points(text)[1]) for text in instructions])
    if pointed.any():
        if observation.first is None:
            raise InputError("Points lie in the first picture. Pass each observation through `policy.history()`.")
        by_age[None] = check(observation.first)

    images, seen = [], []
    blanks = {
        item.name: now.get(item.name, np.zeros((len(instructions), 1, 1, 3), np.uint8)) for item in embodiment.cameras
    }
    for camera, age in sight.slots(embodiment.camera_names):
        images.append(by_age.get(age, {}).get(camera, blanks[camera]))  # Masked, and of a size that is compiled.
        seen.append((pointed | (age is not None)) & (camera in by_age.get(age, {})))
    return Checked(
        tuple(images), np.stack(seen, axis=1), _check_state(embodiment, observation.state, batch), instructions
    )


def check_question(embodiment: Embodiment, sight: SightConfig, images: Frames, questions: Sequence[str]) -> Checked:
    """A question comes with no state and no earlier frames, and may show cameras that the policy lacks."""
    if isinstance(questions, str):
        raise InputError("Give a list of questions, and for each camera a batch with a frame for each of them.")
    known = {name: frames for name, frames in images.items() if name in embodiment.camera_names}
    state = np.zeros((len(questions), len(embodiment.state)), np.float32)
    return check_observation(embodiment, sight, Observation(known, state, questions, past=()), {})


def _check_state(embodiment: Embodiment, state: object, batch: tuple[int, ...]) -> Float[np.ndarray, "batch state"]:
    values, expected = np.asarray(state, np.float32), (*batch, len(embodiment.state))
    if values.shape != expected:
        names = ", ".join(item.name for item in embodiment.state)
        raise InputError(f"Expected a state of shape {expected}, holding {names}, but got {values.shape}.")
    if not np.isfinite(values).all():
        raise InputError("The state holds NaN or infinity.")
    return np.atleast_2d(values)


def _check_frames(name: str, given: object, batch: tuple[int, ...]) -> np.ndarray:
    frames = np.asarray(given)
    shaped = frames.ndim == len(batch) + 3 and frames.shape[:-3] == batch and frames.shape[-1] == 3 and frames.size
    if frames.dtype != np.uint8 or not shaped:
        shape = ", ".join(map(str, (*batch, "height", "width", 3)))
        raise InputError(
            f"Camera {name!r} must give uint8 RGB of shape ({shape}), not {frames.dtype} of shape {frames.shape}."
        )
    return frames if batch else frames[None]
