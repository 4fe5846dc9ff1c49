"""What a house is made of. Its floor is z = 0."""

from typing import Literal, NamedTuple

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from mbjax.sim import poses
from mbjax.sim.assets.asset import Asset
from mbjax.sim.poses import Pose

HouseMechanismKind = Literal["cabinet", "drawer", "oven", "dishwasher", "door"]
MechanismKind = Literal[HouseMechanismKind, "fridge", "microwave", "wall_cabinet"]  # With those of kitchens alone.


class Fixture(NamedTuple):
    """The part of a wall or a piece of furniture that has one material."""

    asset: Asset
    pose: Pose
    finish: str
    group: int  # Fixtures with the same finish and group share their material.


class Surface(NamedTuple):
    """A free, level rectangle on which things can stand."""

    fixture: int
    collider: int  # The box, in that fixture's asset, on whose top face it lies.
    pose: Pose  # Its center. The y axis points to the front of the furniture.
    half_m: Float[np.ndarray, " 2"]
    headroom_m: float
    room: int
    kind: str
    works: bool  # Whether an arm on a pedestal, beside a long side, could work there from above.


class Room(NamedTuple):
    kind: str
    low: Float[np.ndarray, " 2"]  # The corners between the inner faces of its walls.
    high: Float[np.ndarray, " 2"]
    height_m: float
    lamps: Float[np.ndarray, "lamp 3"]


class Handle(NamedTuple):
    grasps: Float[np.ndarray, "grasp 7"]  # Tool poses in the leaf's frame: z into the panel, y across the bar.
    room: int  # The one that it faces.


class Mechanism(NamedTuple):
    """A door or a drawer on one joint, which opens from 0 to `travel`, in radians or meters."""

    kind: MechanismKind
    leaf: Fixture  # Closed, with its origin on the hinge line. It has the handle's colliders too.
    handle: Fixture  # Looks alone, at the same pose.
    slides: bool
    axis: Float[np.ndarray, " 3"]  # In the leaf's frame.
    travel: float
    resting: float  # Where it stands in scenes that do not simulate it.
    handles: tuple[Handle, ...]  # A room door has two. The first is on the side towards which it opens.
    mass_kg: float

    def pose(self, opening: ArrayLike) -> Pose:
        """Of the leaf in the world, at one joint position or at many."""
        return poses.compose(self.leaf.pose, joint_motion(self.slides, self.axis, opening))


class House(NamedTuple):
    rooms: tuple[Room, ...]
    fixtures: tuple[Fixture, ...]
    surfaces: tuple[Surface, ...]
    mechanisms: tuple[Mechanism, ...]  # Their parts are not among the fixtures.


def joint_motion(slides: bool, axis: Float[np.ndarray, " 3"], opening: ArrayLike) -> Pose:
    """The pose of an open leaf in the frame of the closed one."""
    opening = np.asarray(opening, float)[..., None]
    shift_m, half_rad = opening * slides, opening * (not slides) / 2
    return np.concatenate([shift_m * axis, np.cos(half_rad), np.sin(half_rad) * axis], axis=-1)
