"""A cell's table, the robot's stand, and the plain room around them."""

import itertools

import numpy as np
from jaxtyping import Float

from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.assets import bare_room, colliders, meshes
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.bare_room import ROOM_HALF_M, ROOM_HEIGHT_M, STAND_M
from mbjax.sim.cells.config import CellConfig
from mbjax.sim.cells.site import Site

TOP_M, LEG_M, LEG_INSET_M = 0.03, 0.025, 0.06
RISER_M = 0.1
SHOULDER_LINK, CLEAR_M = 2, 0.06
UNSEEN = meshes.panel((0, 0, -2 * STAND_M), (0.01, 0, 0), (0, 0.01, 0))  # An asset needs some triangles.


def table_pose(config: CellConfig) -> poses.Pose:
    """Of the middle of its top."""
    return poses.upright((*config.table_center_m, config.table_height_m), np.radians(config.table_yaw_deg))


def solid_parts(site: Site) -> Float[np.ndarray, "part 2 2"]:
    """The low and high corners of the table's colliders, in its frame. Objects lie on the first.

    A shoulder that sits right on the table would always be too near it, so it gets a gap in which nothing collides.
    """
    config, robot, table_from_world = site.config, site.robot, poses.invert(table_pose(site.config))
    centers = poses.apply(
        poses.compose(table_from_world, site.base_pose), robot.posed(robot.vector(robot.home)).outline
    )
    whole, radii = np.outer((-0.5, 0.5), config.table_size_m), robot.outline.radius
    low = (centers[:, 2] - radii < CLEAR_M) & (robot.outline.link <= SHOULDER_LINK)
    low &= (2 * np.abs(centers[:, :2]) < config.table_size_m).all(1)
    if not low.any():
        return whole[None]
    mount = poses.apply(table_from_world, site.base_pose[:3])[:2]
    gap_m = (np.linalg.norm(centers[low, :2] - mount, axis=1) + radii[low]).max() + CLEAR_M
    parts = np.tile(whole, (4, 1, 1))
    for part, (axis, side) in zip(parts, itertools.product((0, 1), (0, 1)), strict=True):
        part[1 - side, axis] = mount[axis] + (2 * side - 1) * gap_m
    parts = parts[(parts[:, 1] - parts[:, 0] > TOP_M).all(1)]
    if not len(parts):
        raise InputError("The robot's base takes up the whole table. In CellConfig, check table_size_m.")
    aim = poses.apply(table_from_world, np.mean([config.forward_m, config.sideways_m, (0, 0)], axis=1))[:2]
    return parts[np.maximum(parts[:, 0] - aim, aim - parts[:, 1]).max(1).argsort()]


def table(config: CellConfig, parts: Float[np.ndarray, "part 2 2"]) -> Asset:
    half = np.array([*config.table_size_m, TOP_M]) / 2
    solid = [colliders.box((*(high - low) / 2, half[2]), (*(low + high) / 2, -half[2])) for low, high in parts]
    legs = [
        meshes.box((LEG_M, LEG_M, STAND_M / 2), (*(half[:2] - LEG_INSET_M) * corner, -TOP_M - STAND_M / 2))
        for corner in itertools.product((-1, 1), repeat=2)
    ]
    return Asset.of([UNSEEN] if config.table_in_room else [meshes.box(half, (0, 0, -half[2])), *legs], solid)


def stand(config: CellConfig, base_pose: poses.Pose) -> Asset:
    """A pedestal beside the table, or a riser on it. Its origin is the robot's mount."""
    *across, rise_m = poses.apply(poses.invert(table_pose(config)), base_pose[:3])
    on_table = (2 * np.abs(across) < config.table_size_m).all()
    if on_table and rise_m < -TOP_M / 2:
        raise InputError(
            f"The robot's base is {-rise_m:.3g} m under the table's top. In CellConfig, check mount_height_m and "
            "table_center_m."
        )
    if config.table_in_room or (on_table and rise_m < config.table_shift_m[2]):
        return Asset.of([UNSEEN])
    if not on_table:
        return bare_room.pedestal()
    riser = (RISER_M, RISER_M, (rise_m + TOP_M / 2) / 2), (0, 0, -(rise_m + TOP_M / 2) / 2)
    return Asset.of([meshes.box(*riser)], [colliders.box(*riser)])


def plain_room(points: Float[np.ndarray, "point 3"]) -> list[Asset]:
    """A floor and walls, which grow to hold the points."""
    reach = np.abs(points).max(0) + 0.1
    factors = np.maximum(reach / (ROOM_HALF_M, ROOM_HALF_M, ROOM_HEIGHT_M), 1)
    return [Asset.of([part.mesh.scaled(factors)]) for part in (bare_room.floor(), bare_room.walls())]
