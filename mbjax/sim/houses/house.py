"""What a house is made of. Its floor is z = 0."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from mbjax.sim.assets.asset import Asset
from mbjax.sim.poses import Pose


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


class House(NamedTuple):
    rooms: tuple[Room, ...]
    fixtures: tuple[Fixture, ...]
    surfaces: tuple[Surface, ...]
