"""What a policy sees, and what a demonstration holds."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int, UInt8

from mbjax.core.arrays import AnyArray


class Observation(NamedTuple):
    """All that a policy may know: of one robot, or of a batch of them with one instruction each."""

    images: Mapping[str, UInt8[AnyArray, "*batch height width 3"]]
    state: Float[AnyArray, "*batch state"]
    instruction: str | Sequence[str]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Episode:
    """One demonstration. Action t follows observation t.

    `steps` holds arrays with a row per step: `state` and `action` always, and whatever else the source knows.
    `scene` holds what a simulator needs to run the episode again, and `notes` whatever else is known, as JSON.
    """

    instruction: str
    steps: dict[str, np.ndarray]
    scene: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    notes: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.steps["action"])


class Inputs(NamedTuple):
    """A batch of observations with the instructions as tokens, which is a pytree."""

    images: Mapping[str, UInt8[AnyArray, "batch _height _width 3"]]
    state: Float[AnyArray, "batch state"]
    tokens: Int[AnyArray, "batch token"]


class Batch(NamedTuple):
    """Training examples. A chunk's rows past the end of its episode are not `valid`."""

    inputs: Inputs
    actions: Float[AnyArray, "batch horizon action"]
    valid: Bool[AnyArray, "batch horizon"]
