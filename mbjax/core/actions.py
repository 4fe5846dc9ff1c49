"""Between a robot's actions and the form in which a policy learns them."""

import dataclasses
from collections.abc import Sequence
from typing import Literal

import numpy as np
from jaxtyping import Float

from mbjax.core.embodiment import Dimension, Embodiment
from mbjax.core.numeric import AnyArray, floats

# `absolute` leaves the robot's actions as they are. `delta` takes each joint target from the joints measured at its own
# step, and `chunk_relative` from those measured at the chunk's start.
ActionMode = Literal["absolute", "delta", "chunk_relative"]

DROID_STEP_RAD = 0.2  # DROID's velocities reach from -1 to 1, and 1 moves a joint's target by this in one step.

Chunk = Float[np.ndarray, "*batch horizon action"]
State = Float[np.ndarray, "*batch state"]


def encode_actions(
    embodiment: Embodiment, mode: ActionMode, chunk: Chunk, states: Float[np.ndarray, "*batch horizon state"]
) -> Chunk:
    """Each of the `states` is the one that the action of the same row followed."""
    if mode == "absolute":
        return chunk
    return chunk - (states if mode == "delta" else states[..., :1, :]) @ measured_targets(embodiment)


def commanded(embodiment: Embodiment, mode: ActionMode, max_delta: float | None = None) -> Embodiment:
    """What decoded actions mean. Deltas stay deltas, since only the robot knows where it is when each one runs."""

    def as_delta(item: Dimension) -> Dimension:
        span = max_delta or item.high - item.low
        changed = mode == "delta" and item.meaning == "joint_position"
        return dataclasses.replace(item, meaning="joint_delta", low=-span, high=span) if changed else item

    return dataclasses.replace(embodiment, action=tuple(map(as_delta, embodiment.action)))


def decode_actions(embodiment: Embodiment, mode: ActionMode, chunk: Chunk, state: State) -> Chunk:
    """A prediction as commands for the robot: joints within their limits, and grippers either open or closed."""
    if mode == "chunk_relative":
        chunk = chunk + state[..., None, :] @ measured_targets(embodiment)
    commands = nearest_command(embodiment.action, chunk)
    return np.where(np.isfinite(chunk), commands, np.nan)  # A broken prediction must not pass for a command.


def nearest_command(dimensions: Sequence[Dimension], values: AnyArray) -> AnyArray:
    xp, (low, high) = values.__array_namespace__(), floats([(item.low, item.high) for item in dimensions]).T
    is_gripper = np.array([item.meaning == "gripper" for item in dimensions])
    return xp.where(is_gripper, xp.where(values > (low + high) / 2, high, low), xp.clip(values, low, high))


def measured_targets(embodiment: Embodiment) -> Float[np.ndarray, "state action"]:
    """Maps a state to the value of each joint that an action gives a position for, and to 0 for the other actions."""
    targets = [item.name if item.meaning == "joint_position" else None for item in embodiment.action]
    return floats([[item.name == name for name in targets] for item in embodiment.state])
