"""What a robot's cameras, states and actions mean."""

import dataclasses
from collections.abc import Collection
from typing import Literal

import numpy as np
from jaxtyping import Float, UInt8

from mbjax.core.config import Count, Positive, differences, record, to_plain
from mbjax.core.errors import InputError
from mbjax.core.fisheye import Fisheye

Meaning = Literal[
    "gripper",
    "joint_position",
    "joint_delta",
    "joint_velocity",
    "tool_position",
    "tool_rotation_6d",
    "tool_euler",
    "tool_position_delta",
    "tool_euler_delta",
    "tool_rotation_vector_delta",
    "base_velocity",
    "other",
]
DESCRIPTIONS: dict[Meaning, str] = {
    "gripper": "gripper, from open to closed",
    "joint_position": "absolute joint position",
    "joint_delta": "added to the joint as it is measured when the action runs",
    "joint_velocity": "joint velocity, held for one period",
    "tool_position": "absolute tool position in the base's frame",
    "tool_rotation_6d": "one of the first two columns' values in the tool's rotation matrix, in the base's frame",
    "tool_euler": "the tool's absolute roll, pitch or yaw about the base's fixed x, y and z",
    "tool_position_delta": "the tool's move in one period, in the base's frame",
    "tool_euler_delta": "the tool's turn in one period, as roll, pitch or yaw about the base's fixed x, y and z",
    "tool_rotation_vector_delta": "the tool's turn in one period, as an axis in the base's frame times the angle",
    "base_velocity": "the base's forward, leftward or turning velocity, in its own frame",
    "other": "learned and returned as it is, with no meaning to mbjax",
}


@record
class Camera:
    """A stream of upright RGB frames. With a `lens` they are stored as pinhole pictures, and seen warped."""

    name: str
    width: Count
    height: Count
    lens: Fisheye | None = None
    real_size: tuple[Count, Count] | None = None  # Of a real camera whose whole picture is stretched to these frames.

    @property
    def seen_size(self) -> tuple[int, int]:
        """The width and height of what the real camera gives."""
        return self.lens.size(self.width, self.height) if self.lens else (self.width, self.height)

    def seen(self, frames: UInt8[np.ndarray, "*batch height width 3"]) -> UInt8[np.ndarray, "*batch _height _width 3"]:
        """Stored frames as the real camera would give them."""
        return self.lens.warp(frames) if self.lens else frames

    def as_seen(self) -> "Camera":
        """The real camera, whose frames need no warp."""
        width, height = self.seen_size
        return dataclasses.replace(self, width=width, height=height, lens=None)

    def seen_points(self, points: Float[np.ndarray, "*batch 2"]) -> Float[np.ndarray, "*batch 2"]:
        return self.lens.warp_points(points, self.width, self.height) if self.lens else points


@record
class Dimension:
    """One value of a state or an action.

    As an action, a `joint_position` is the target of the state of the same name, and a `joint_delta` or a
    `joint_velocity` moves that state. A `gripper` is open at `low` and closed at `high`.
    """

    name: str
    meaning: Meaning
    unit: str
    low: float
    high: float

    @property
    def description(self) -> str:
        return DESCRIPTIONS[self.meaning]


@record
class Embodiment:
    """The contract between a robot and a policy. Data sets, runs and exports each carry one."""

    robot: str
    period_s: Positive
    cameras: tuple[Camera, ...]
    state: tuple[Dimension, ...]
    action: tuple[Dimension, ...]

    @property
    def camera_names(self) -> tuple[str, ...]:
        return tuple(camera.name for camera in self.cameras)

    def seeing(self, names: Collection[str]) -> "Embodiment":
        """With only those of its cameras that are named."""
        return dataclasses.replace(self, cameras=tuple(camera for camera in self.cameras if camera.name in names))

    def as_seen(self) -> "Embodiment":
        return dataclasses.replace(self, cameras=tuple(camera.as_seen() for camera in self.cameras))

    def require_same(self, other: "Embodiment", ours: object, theirs: object) -> None:
        """Refuses any difference in meaning, naming both sides. The order of cameras has no meaning."""
        found = [
            f"{name} is {mine!r} in {ours} but {yours!r} in {theirs}"
            for name, mine, yours in differences(self._by_name(), other._by_name())
        ]
        if found:
            raise InputError("The embodiments differ: " + "; ".join(found))

    def _by_name(self) -> dict[str, object]:
        plain = to_plain(self)
        plain["lenses"] = {item["name"]: item["lens"] for item in plain["cameras"] if item["lens"]}
        plain["cameras"] = {item.name: f"{item.width}x{item.height}" for item in self.cameras}
        return plain | {side: {str(i): item for i, item in enumerate(plain[side])} for side in ("state", "action")}
