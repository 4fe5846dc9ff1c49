"""Between a robot's actions and the form in which a policy learns them."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from jaxtyping import Float

from mbjax.core.arrays import AnyArray, floats
from mbjax.core.embodiment import Dimension, Embodiment

# `chunk_relative` takes every joint target of a chunk from the joints measured at the chunk's start.
ActionMode = Literal["absolute", "chunk_relative"]

Chunk = Float[np.ndarray, "*batch horizon action"]
State = Float[np.ndarray, "*batch state"]


def encode_actions(embodiment: Embodiment, mode: ActionMode, chunk: Chunk, state: State) -> Chunk:
    return chunk - _anchor(embodiment, mode, state)


def decode_actions(embodiment: Embodiment, mode: ActionMode, chunk: Chunk, state: State) -> Chunk:
    """A prediction as commands for the robot: joints within their limits, and grippers either open or closed."""
    chunk = chunk + _anchor(embodiment, mode, state)
    commands = nearest_command(embodiment.action, chunk)
    return np.where(np.isfinite(chunk), commands, np.nan)  # A broken prediction must not pass for a command.


def nearest_command(dimensions: Sequence[Dimension], values: AnyArray) -> AnyArray:
    xp, (low, high) = values.__array_namespace__(), floats([(item.low, item.high) for item in dimensions]).T
    is_gripper = np.array([item.meaning == "gripper" for item in dimensions])
    return xp.where(is_gripper, xp.where(values > (low + high) / 2, high, low), xp.clip(values, low, high))


def _anchor(embodiment: Embodiment, mode: ActionMode, state: State) -> Float[np.ndarray, "*batch 1 action"]:
    anchor = np.zeros((*state.shape[:-1], 1, len(embodiment.action)), np.float32)
    if mode == "chunk_relative":
        names = [item.name for item in embodiment.state]
        for column, item in enumerate(embodiment.action):
            if item.meaning == "joint_position":
                anchor[..., 0, column] = state[..., names.index(item.name)]
    return anchor
