"""Finds room for the robot beside a surface, and for objects on one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from mbjax.sim import poses
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.houses.house import Room, Surface
from mbjax.sim.scenes.arrangement import Rejected

SPOT_TRIES = 100
EDGE_M = 0.015
ASKEW_RAD = np.radians(15)

Spots = Float[np.ndarray, "spot 3"]


class Stance(NamedTuple):
    """How a robot stands to what it works on."""

    distance_m: tuple[float, float]
    free_radius_m: float
    facing_rad: float  # The most by which it faces away.


def free_spots(
    rng: np.random.Generator,
    room: Room,
    boxes: Colliders,
    aim: Float[np.ndarray, "3"],
    stance: Stance,
    top_m: float,
    tries: int = 48,
) -> Float[np.ndarray, "spot 2"]:
    """Places around `aim` with a free column from the floor up to `top_m`."""
    distance_m, azimuth = rng.uniform((stance.distance_m[0], 0), (stance.distance_m[1], 2 * np.pi), (tries, 2)).T
    spots = aim[:2] + distance_m[:, None] * np.column_stack([np.cos(azimuth), np.sin(azimuth)])
    spots = spots[((room.low < spots) & (spots < room.high)).all(1)]
    heights = np.arange(0.1, top_m, min(stance.free_radius_m, 0.25))
    columns = np.column_stack([spots.repeat(len(heights), axis=0), np.tile(heights, len(spots))])
    return spots[boxes.distances(columns).min(0).reshape(-1, len(heights)).min(1) > stance.free_radius_m]


def place_base(
    rng: np.random.Generator,
    room: Room,
    boxes: Colliders,
    aim: Float[np.ndarray, "3"],
    stance: Stance,
    mount_m: float,
    top_m: float,
) -> poses.Pose:
    if not len(spots := free_spots(rng, room, boxes, aim, stance, top_m)):
        raise Rejected("no_room_for_robot")
    x, y = aim[:2] - spots[0]
    return poses.upright(np.append(spots[0], mount_m), np.arctan2(y, x) + rng.uniform(-1, 1) * stance.facing_rad)


def turned_away(
    rng: np.random.Generator, base_pose: poses.Pose, aim: Float[np.ndarray, "3"], stance: Stance
) -> poses.Pose:
    """On the same spot, facing further from `aim` than the stance allows."""
    (x, y), away_rad = aim[:2] - base_pose[:2], stance.facing_rad + rng.uniform(0, ASKEW_RAD)
    return poses.upright(base_pose[:3], np.arctan2(y, x) + rng.choice((-1, 1)) * away_rad)


def room_bounds(room: Room) -> Float[np.ndarray, "2 3"]:
    return np.array([np.append(room.low, 0), np.append(room.high, room.height_m)])


def spots_on(rng: np.random.Generator, surface: Surface, inset_m: np.ndarray | float, count: int) -> Spots:
    return poses.apply(surface.pose, np.append(surface.half_m - inset_m, 0) * rng.uniform(-1, 1, (count, 3)))


class Placer:
    """Keeps track of what stands on one surface. Each object takes up the circle around it."""

    def __init__(self, surface: Surface) -> None:
        self.surface, self._circles = surface, np.zeros((0, 3))

    def place(
        self,
        rng: np.random.Generator,
        asset: Asset,
        gap_m: float,
        allowed: Callable[[Spots], Bool[np.ndarray, " spot"]] | None = None,
    ) -> poses.Pose | None:
        """A pose at rest, or None if there is no room."""
        (low, high), yaw = asset.bounds, rng.uniform(-np.pi, np.pi)
        half = np.maximum(-low, high)[:2]
        cos, sin = np.abs([np.cos(yaw), np.sin(yaw)])
        inset_m, radius_m = half * cos + half[::-1] * sin + EDGE_M, asset.radius_m
        inset_m = np.minimum(inset_m, radius_m + EDGE_M)
        if (inset_m > self.surface.half_m).any() or high[2] - low[2] + 0.05 > self.surface.headroom_m:
            return None
        spots = spots_on(rng, self.surface, inset_m, SPOT_TRIES if allowed else 4)
        gaps_m = np.linalg.norm(spots[:, None, :2] - self._circles[:, :2], axis=-1) - self._circles[:, 2] - radius_m
        free = (gaps_m >= gap_m).all(1) & (allowed(spots) if allowed else True)
        if not free.any():
            return None
        spot = spots[free.argmax()]
        self._circles = np.vstack([self._circles, np.append(spot[:2], radius_m)])
        turn = poses.compose(self.surface.pose, poses.upright(yaw_rad=yaw))[3:]
        return np.concatenate([spot - (0, 0, low[2]), turn])
