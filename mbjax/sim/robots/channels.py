"""Between a model's joints and the values that the real robot reports and accepts."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float

from mbjax.core.actions import nearest_command
from mbjax.core.embodiment import Dimension
from mbjax.core.numeric import AnyArray, floats


class Channel(NamedTuple):
    """Each named joint stands at its factor times the value's excess over `zero`."""

    dimension: Dimension
    factors: dict[str, float]
    zero: float = 0.0

    @classmethod
    def joint(cls, name: str, limits: Sequence[float], unit: str = "rad") -> Self:
        return cls(Dimension(name=name, meaning="joint_position", unit=unit, low=limits[0], high=limits[1]), {name: 1})

    @classmethod
    def delta(cls, name: str, most: float, unit: str = "rad") -> Self:
        return cls(Dimension(name=name, meaning="joint_delta", unit=unit, low=-most, high=most), {name: 1})

    @classmethod
    def gripper(cls, name: str, unit: str, opened: float, closed: float, strokes_m: dict[str, float]) -> Self:
        factors = {finger: stroke / (closed - opened) for finger, stroke in strokes_m.items()}
        return cls(Dimension(name=name, meaning="gripper", unit=unit, low=opened, high=closed), factors, opened)


@dataclasses.dataclass(frozen=True)
class Channels:
    """A whole state or action. The maps are written as sums, since a matrix product may round to bfloat16."""

    dimensions: tuple[Dimension, ...]
    factors: Float[np.ndarray, "channel joint"]
    zero: Float[np.ndarray, " channel"]

    @classmethod
    def of(cls, channels: Sequence[Channel], joints: Sequence[str]) -> Self:
        factors = [[channel.factors.get(joint, 0) for joint in joints] for channel in channels]
        return cls(
            tuple(item.dimension for item in channels), floats(factors), floats([item.zero for item in channels])
        )

    @property
    def covered(self) -> Bool[np.ndarray, " joint"]:
        return np.count_nonzero(self.factors, axis=0) > 0

    @property
    def deltas(self) -> Bool[np.ndarray, " channel"]:
        return np.array([item.meaning == "joint_delta" for item in self.dimensions])

    @property
    def grippers(self) -> Bool[np.ndarray, " channel"]:
        return np.array([item.meaning == "gripper" for item in self.dimensions])

    def nearest(self, values: Float[AnyArray, " channel"]) -> Float[AnyArray, " channel"]:
        """Within their limits, with grippers either open or closed."""
        return nearest_command(self.dimensions, values)

    def to_joints(self, values: Float[AnyArray, " channel"]) -> Float[AnyArray, " joint"]:
        return ((values - self.zero)[:, None] * self.factors).sum(0)

    def from_joints(self, joints: Float[AnyArray, " joint"]) -> Float[AnyArray, " channel"]:
        return self.zero + (joints[None] * (self.factors / np.square(self.factors).sum(1, keepdims=True))).sum(1)
