"""A base's pose is its x, y and yaw. These helpers take batches, in NumPy."""

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from mbjax.sim import poses
from mbjax.sim.poses import Pose

Base = Float[np.ndarray, "*batch 3"]
UP = np.array([0.0, 0, 1])


def vectors(*coordinates: ArrayLike) -> np.ndarray:
    """Broadcast together, along a new last axis."""
    joined = np.empty((*np.broadcast(*coordinates).shape, len(coordinates)))  # Far quicker than `np.stack`.
    for place, coordinate in enumerate(coordinates):
        joined[..., place] = coordinate
    return joined


def shift(x: ArrayLike = 0, y: ArrayLike = 0, z: ArrayLike = 0) -> Pose:
    return vectors(x, y, z, 1, 0, 0, 0)


def turn(axis: ArrayLike, angle_rad: ArrayLike) -> Pose:
    half = np.asarray(angle_rad) / 2
    return vectors(0, 0, 0, np.cos(half), *(np.sin(half) * part for part in np.moveaxis(np.asarray(axis), -1, 0)))


def placed(position: Float[np.ndarray, "*batch 3"], turned_like: Pose) -> Pose:
    return vectors(*np.moveaxis(position, -1, 0), *np.moveaxis(turned_like[..., 3:], -1, 0))


def on_floor(base: Base) -> Pose:
    return vectors(base[..., 0], base[..., 1], 0, np.cos(base[..., 2] / 2), 0, 0, np.sin(base[..., 2] / 2))


def from_base(base: Base, pose: Pose) -> Pose:
    """A pose in the world, as the base sees it."""
    return poses.compose(poses.invert(on_floor(base)), pose)


def planar(pose: Pose) -> Base:
    return vectors(pose[..., 0], pose[..., 1], azimuth(poses.axes(pose)[..., 0]))


def azimuth(direction: np.ndarray) -> np.ndarray:
    return np.arctan2(direction[..., 1], direction[..., 0])


def heading(tool: Pose) -> np.ndarray:
    """The azimuth of its approach. If it points straight down, that is the side of its camera."""
    down, _, approach = np.moveaxis(poses.axes(tool), -1, 0)
    return azimuth(approach + approach[..., 2:] * down)


def wrapped(angle_rad: ArrayLike) -> np.ndarray:
    return (np.asarray(angle_rad) + np.pi) % (2 * np.pi) - np.pi


def stepped(base: Base, ahead_m: ArrayLike = 0, left_m: ArrayLike = 0, turn_rad: ArrayLike = 0) -> Base:
    step = (np.asarray(ahead_m) + 1j * np.asarray(left_m)) * np.exp(1j * base[..., 2])
    return base + vectors(step.real, step.imag, turn_rad)


def righted(pose: Pose) -> Pose:
    """Stood upright by the least turn."""
    z = poses.axes(pose)[..., 2]
    quat = vectors(0, 0, 0, 1 + z[..., 2], z[..., 1], -z[..., 0], 0)
    return placed(pose[..., :3], poses.compose(quat / np.linalg.norm(quat, axis=-1, keepdims=True), pose))


def blend_bases(start: Base, end: Base, shares: Float[np.ndarray, " share"]) -> Float[np.ndarray, "share 3"]:
    """Along a constant twist, which is an arc about a pivot."""
    x, y, turn_rad = end - start
    turn_rad = wrapped(turn_rad)
    way = (x + 1j * y) * (
        shares if abs(turn_rad) < 1e-6 else np.expm1(1j * turn_rad * shares) / np.expm1(1j * turn_rad)
    )
    return start + vectors(way.real, way.imag, turn_rad * shares)


def blend_poses(start: Pose, end: Pose, shares: Float[np.ndarray, " share"]) -> Float[np.ndarray, "share *batch 7"]:
    """Along a line, turning the shorter way."""
    sign = np.where((start * end)[..., 3:].sum(-1, keepdims=True) < 0, (1, 1, 1, -1, -1, -1, -1), 1)
    blended = start + np.multiply.outer(shares, sign * end - start)
    blended[..., 3:] /= np.linalg.norm(blended[..., 3:], axis=-1, keepdims=True)
    return blended
