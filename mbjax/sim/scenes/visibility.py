"""Estimates by rays how much of a picture the task's objects and the hand would fill."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from mbjax.core.arrays import take
from mbjax.sim import poses
from mbjax.sim.assets import colliders
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.assets.things import Thing, placed_colliders
from mbjax.sim.robots.robot import Posed, Robot
from mbjax.sim.scenes.layout import furniture_boxes

SAMPLES = np.vstack([np.zeros(3), 0.6 * np.eye(3), -0.6 * np.eye(3)])  # In a subject's box, which runs from -1 to 1.
HAND_HALF_M = np.array([0.02, 0.02, 0.02])
FILL = 0.6  # The share of its box's outline that a typical object covers.
LENS_ROOM_M, CAMERA_RANGE_M = 0.1, 1.6


class Sightlines:
    """The subjects are the first few props, and then the hand."""

    def __init__(
        self,
        props: Sequence[Thing],
        count: int,
        hand: Float[np.ndarray, "3"],
        surroundings: Colliders,
        room: Float[np.ndarray, "2 3"],
    ) -> None:
        low, high = np.array([*(prop.asset.bounds for prop in props[:count]), [-HAND_HALF_M, HAND_HALF_M]]).swapaxes(
            0, 1
        )
        places = np.array([*(prop.pose for prop in props[:count]), poses.upright(hand)])
        self.subjects = poses.apply(places[:, None], ((low + high)[:, None] + (high - low)[:, None] * SAMPLES) / 2)
        self.center = self.subjects.mean((0, 1))
        # Each face of each box, as its normal times its area.
        self._faces = poses.axes(places) * ((high - low).prod(1, keepdims=True) / (high - low))[:, None]
        own, owners = placed_colliders(props)
        self._blockers, self._room = colliders.join([own, surroundings]), room
        owners = np.append(owners, np.full(len(surroundings.shape), -1))
        self._may_block = owners[:, None, None] != np.append(np.arange(count), -2)[:, None]
        half, radius = self._blockers.rounded_boxes()
        self._halves = (half + 0.8 * radius[:, None]).T[..., None]
        self._ends = self._blockers.local(self.subjects.reshape(-1, 3))

    def shares(self, camera: poses.Pose, fov_y_deg: float, aspect: float) -> Float[np.ndarray, " subject"]:
        """All 0 for a camera that is outside the room, or has no room of its own."""
        seen, slope = (self.subjects - camera[:3]) @ poses.axes(camera), np.tan(np.radians(fov_y_deg) / 2)
        depth_m = -seen[..., 2]
        framed = (np.abs(seen[..., :2]) < depth_m[..., None] * slope * np.array([aspect, 1])).all(-1)
        inside = ((self._room[0] < camera[:3]) & (camera[:3] < self._room[1])).all()
        if not inside or not framed[0, 0] or self._blockers.distances(camera[None, :3]).min() < LENS_ROOM_M:
            return np.zeros(len(framed))
        visible = framed & framed[:, :1] & self.clear_from(camera[:3])
        # The outline's area times its distance, over the depth cubed, is its area on a picture at unit depth.
        outline = np.abs(((self.subjects[:, 0] - camera[:3])[..., None] * self._faces).sum(1)).sum(1)
        return FILL * visible.mean(1) * outline / np.maximum(depth_m[:, 0], 1e-3) ** 3 / (4 * slope**2 * aspect)

    def clear_from(self, eye: Float[np.ndarray, "3"]) -> Bool[np.ndarray, "subject sample"]:
        hits = colliders.segments_hit(self._blockers.local(eye[None]), self._ends, self._halves)
        return ~(hits.reshape(-1, *self.subjects.shape[:2]) & self._may_block).any(0)


class Start(NamedTuple):
    """A robot as it starts, and the furniture within a camera's range of it. All is in the world's frame."""

    robot: Robot
    hand: Float[np.ndarray, "3"]
    arm: Float[np.ndarray, "sphere 3"]  # The centers of the robot's outline.
    boxes: Colliders

    @classmethod
    def of(
        cls, robot: Robot, base_pose: poses.Pose, posed: Posed, fixtures: Sequence[Thing], decor: Sequence[Thing]
    ) -> "Start":
        hand, boxes = poses.apply(base_pose, posed.tool), furniture_boxes(fixtures, decor)
        near = take(boxes, boxes.distances(hand[None])[:, 0] < CAMERA_RANGE_M)
        return cls(robot, hand, poses.apply(base_pose, posed.outline), near)

    def sightlines(self, props: Sequence[Thing], count: int, room: Float[np.ndarray, "2 3"]) -> Sightlines:
        robot, places = self.robot, np.hstack([self.arm, np.tile(poses.upright()[3:], (len(self.arm), 1))])
        spheres = Colliders(
            np.full(len(places), colliders.Shape.SPHERE), np.outer(robot.outline.radius, (1, 0, 0)), places
        )
        # A mobile robot's cameras ride on it.
        blockers = colliders.join([self.boxes, take(spheres, ~robot.in_hand[0] & (not robot.mobile))])
        return Sightlines(props, count, self.hand, blockers, room)
