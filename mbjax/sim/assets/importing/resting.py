"""Turns an object so that it lies still."""

import mujoco
import numpy as np
from jaxtyping import Float
from scipy import spatial
from scipy.spatial.transform import Rotation

from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.assets.colliders import Colliders

FOOT_SHARE = 0.01  # What lies within this share of an object's size of the floor stands on it.
MIN_TIPPING_RAD = np.radians(2)
CROOKED_RAD = np.radians(3)  # A scan may be tilted by this much, and is then put on its base.
NUDGE_RAD, STILL_RAD, STILL_M = np.radians(1), np.radians(0.2), 0.0002
SETTLING_TRIES = 12
DOWN = np.array([0, 0, -1.0])


def lay_down(points: Float[np.ndarray, "point 3"]) -> poses.Pose:
    """The least turn about the origin, which is the center of mass, that stands the points' hull on a firm base.

    It then turns them about z to line their sides up with the axes.
    """
    hull = spatial.ConvexHull(points, qhull_options="QJ")
    corners, normals, heights = points[hull.vertices], hull.equations[:, :3], -hull.equations[:, 3]
    spokes = points[hull.simplices] - (normals * heights[:, None])[:, None]
    turns = np.einsum("fca,fa->fc", np.cross(spokes, np.roll(spokes, 1, axis=1)), normals)
    under_center = (turns > -1e-9).all(1) | (turns < 1e-9).all(1)
    downs = np.vstack([normals[under_center], DOWN])
    angles = np.arccos((downs[:-1] @ DOWN).clip(-1, 1))
    # Going over to a real base lowers the center. Rolling to the next facet of a round bottom does not.
    is_base = heights[under_center] < -corners[:, 2].min() * (1 - MIN_TIPPING_RAD * angles - angles**2)
    costs = np.append(np.where(is_base, angles, angles + CROOKED_RAD), CROOKED_RAD)
    tilts = (Rotation.align_vectors(DOWN, down)[0] for down in downs[costs.argsort(kind="stable")])
    tilt = next((tilt for tilt in tilts if _stands(tilt.apply(corners))), Rotation.identity())
    yaw_rad = squarest_yaw(tilt.apply(corners), steps=180)
    return np.append([0, 0, 0], (Rotation.from_euler("z", -yaw_rad) * tilt).as_quat(scalar_first=True))


def squarest_yaw(points: Float[np.ndarray, "point 3"], steps: int) -> float:
    """The yaw of the smallest rectangle around the points, or 0 if that gains next to nothing."""
    yaws = (np.arange(steps) / steps - 0.5) * np.pi / 2
    areas = np.ptp(_directions(yaws) @ points.T, axis=1) * np.ptp(_directions(yaws + np.pi / 2) @ points.T, axis=1)
    return yaws[areas.argmin()] if areas.min() < 0.98 * areas[steps // 2] else 0.0


def settle(colliders: Colliders) -> poses.Pose:
    """The turn about the origin, which is the center of mass, after which MuJoCo finds the colliders at rest."""
    spec = mujoco.MjSpec()
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    squares = np.ptp(colliders.bounds(), axis=0) ** 2
    inertia = (squares.sum() - squares) / 12
    body = spec.worldbody.add_body(explicitinertial=True, mass=1, ipos=(0, 0, 0), inertia=inertia)
    body.add_freejoint()
    for shape, size, pose in zip(*colliders, strict=True):
        body.add_geom(type=mujoco.mjtGeom(int(shape)), size=size, pos=pose[:3], quat=pose[3:])
    model = spec.compile()
    data, turn = mujoco.MjData(model), poses.upright()
    # The first try is nudged, to topple what only balances. Each starts from rest, so rocking dies down.
    for nudge_rad in [NUDGE_RAD] + [0] * SETTLING_TRIES:
        start = poses.compose(poses.turned((0, 0, 0), (0.8 * nudge_rad, 0.6 * nudge_rad, 0)), turn)
        mujoco.mj_resetData(model, data)
        data.qpos = np.append([0, 0, -colliders.moved(start).bounds()[0, 2]], start[3:])
        mujoco.mj_step(model, data, nstep=round(1 / model.opt.timestep))
        turned_rad = 2 * np.arccos(min(abs(data.qpos[3:] @ turn[3:]), 1))
        if turned_rad > 2 * nudge_rad + STILL_RAD or (not nudge_rad and np.hypot(*data.qpos[:2]) > STILL_M):
            turn = np.append([0, 0, 0], data.qpos[3:])
        elif not nudge_rad:
            return turn
    raise InputError("It does not come to rest on a table.")


def _stands(corners: Float[np.ndarray, "point 3"]) -> bool:
    floor = corners[:, 2].min()
    feet = corners[corners[:, 2] < floor + FOOT_SHARE * np.ptp(corners, axis=0).max()]
    return (_directions(np.arange(16) * np.pi / 8) @ feet.T).max(1).min() > -floor * np.tan(MIN_TIPPING_RAD)


def _directions(yaws_rad: Float[np.ndarray, " yaw"]) -> Float[np.ndarray, "yaw 3"]:
    return np.column_stack([np.cos(yaws_rad), np.sin(yaws_rad), 0 * yaws_rad])
