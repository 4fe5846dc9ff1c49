"""Point labels: a few pixels of each task object in each picture, as in section 7 of MolmoBot."""

import zlib
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float, UInt8

from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import POINT_COUNT
from mbjax.sim import poses
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import Scene


def label_points(
    labels: UInt8[np.ndarray, "camera height width"], wanted: UInt8[np.ndarray, " object"], erosions: Sequence[int]
) -> Float[np.ndarray, "camera object point 2"]:
    """Random pixels of each wanted label's mask, eroded so often in each camera, as (x, y) from 0 to 1, or NaN."""
    points = np.full((len(labels), len(wanted), POINT_COUNT, 2), np.nan, np.float32)
    for own, picture, times in zip(points, np.ascontiguousarray(labels), erosions, strict=True):
        for into, label in zip(own, wanted, strict=True):
            mask = picture == label
            if not len(rows := np.flatnonzero(mask.any(1))):
                continue
            columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(0))
            inner = _eroded(mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], times)
            pixels = np.flatnonzero(inner)
            # Seeded by the mask, so that the points are a function of the picture alone.
            rng = np.random.default_rng(zlib.crc32(pixels[:: len(pixels) // 64 + 1].tobytes()))
            y, x = np.divmod(rng.choice(pixels, min(POINT_COUNT, len(pixels)), replace=False), max(inner.shape[1], 1))
            into[: len(x)] = (np.column_stack([x + columns[0], y + rows[0]]) + times + 0.5) / picture.shape[::-1]
    return points


def head_point(robot: Robot, embodiment: Embodiment, scene: Scene) -> Float[np.ndarray, "2"] | None:
    """Where the target's first grasp lies in the first fisheye picture, from 0 to 1. None if it is out of view."""
    setup = scene.setup
    for camera, link, pose, fov_y_rad in zip(embodiment.cameras, *setup.cameras[:3], strict=True):
        if camera.lens:
            world_from_camera = poses.compose(
                setup.base_pose, poses.compose(robot.posed(setup.joints).links[link], pose)
            )
            x, y, z = poses.apply(
                poses.compose(poses.invert(world_from_camera), scene.props[0].pose), scene.grasps[0, :3]
            )
            point = camera.seen_points(
                0.5 + np.array([x * camera.height / camera.width, -y]) / (-2 * z * np.tan(fov_y_rad / 2))
            )
            return point if z < 0 and np.isfinite(point).all() else None
    return None


def _eroded(mask: Bool[np.ndarray, "height width"], times: int) -> Bool[np.ndarray, "_height _width"]:
    """Each erosion also crops a pixel from each side. SciPy's is twenty times slower."""
    for _ in range(times):
        mask = mask[1:-1, 1:-1] & mask[:-2, 1:-1] & mask[2:, 1:-1] & mask[1:-1, :-2] & mask[1:-1, 2:]
    return mask
