"""Checks what a caller hands to a policy, once and on the host."""

import numpy as np

from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Observation
from mbjax.core.errors import InputError


def check_observation(embodiment: Embodiment, observation: Observation) -> Observation:
    """The observation as a batch. Cameras match by name, and their frames may have any size."""
    if set(observation.images) != set(embodiment.camera_names):
        raise InputError(
            f"Expected the cameras {sorted(embodiment.camera_names)}, but got {sorted(observation.images)}."
        )
    single = isinstance(observation.instruction, str)
    instructions = (
        [observation.instruction] if isinstance(observation.instruction, str) else list(observation.instruction)
    )
    batch = () if single else (len(instructions),)

    state, expected = np.asarray(observation.state, np.float32), (*batch, len(embodiment.state))
    if state.shape != expected:
        names = ", ".join(item.name for item in embodiment.state)
        raise InputError(f"Expected a state of shape {expected}, holding {names}, but got {state.shape}.")
    if not np.isfinite(state).all():
        raise InputError("The state holds NaN or infinity.")

    images = {name: np.asarray(frames) for name, frames in observation.images.items()}
    for name, frames in images.items():
        if (
            frames.dtype != np.uint8
            or frames.ndim != len(batch) + 3
            or frames.shape[:-3] != batch
            or frames.shape[-1] != 3
        ):
            shape = ", ".join(map(str, (*batch, "height", "width", 3)))
            raise InputError(
                f"Camera {name!r} must give uint8 RGB of shape ({shape}), not {frames.dtype} of shape {frames.shape}."
            )
    if single:
        images, state = {name: frames[None] for name, frames in images.items()}, state[None]
    return Observation(images, state, instructions)
