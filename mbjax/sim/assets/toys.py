"""Five plain shapes that are cheap to simulate, and that are only ever grasped from straight above."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mbjax.sim import poses
from mbjax.sim.assets import colliders, meshes
from mbjax.sim.assets.asset import Asset

MAX_GRASP_WIDTH_M = 0.07
GRASP_DEPTH_M = 0.015  # Of the tool's center under the top of the object.
MIN_GRASP_HEIGHT_M = 0.02  # Keeps the fingertips off the table.
STEEL = (0.72, 0.73, 0.75)


class Toy(NamedTuple):
    asset: Asset
    grasps: poses.Pose


def cuboid(length: float, width: float, height: float) -> Toy:
    half = (length / 2, width / 2, height / 2)
    yaws = [yaw for yaw, span in ((0, width), (np.pi / 2, length)) if span < MAX_GRASP_WIDTH_M]
    return Toy(Asset.of([meshes.box(half)], [colliders.box(half)]), _from_above(height, yaws))


def can(diameter: float, height: float) -> Toy:
    radius, top = diameter / 2, height / 2
    body = meshes.lathe([(0, -top), (radius, -top), (radius, top - 0.003)])
    rim = meshes.lathe([(radius, top - 0.003), (radius, top), (radius - 0.002, top)]).colored(STEEL)
    lid = meshes.lathe([(radius - 0.002, top), (0, top)])
    # MJX has no cylinder against a box. Two crossed boxes have the hull of an octagonal prism.
    slab = (radius * np.cos(np.pi / 8), radius * np.sin(np.pi / 8), top)
    slabs = [colliders.box(slab).moved(poses.upright(yaw_rad=yaw)) for yaw in (0, np.pi / 2)]
    return Toy(Asset.of([body, rim, lid], slabs), _from_above(height, np.arange(8) * np.pi / 8))


def ball(diameter: float) -> Toy:
    return Toy(
        Asset.of([meshes.capsule(diameter / 2, 0)], [colliders.sphere(diameter / 2)]),
        _from_above(diameter, np.arange(8) * np.pi / 8, depth_m=diameter / 2),
    )


def _from_above(height: float, yaws: list[float] | np.ndarray, depth_m: float = GRASP_DEPTH_M) -> poses.Pose:
    z = max(height - depth_m, MIN_GRASP_HEIGHT_M) - height / 2
    return np.array([poses.from_axes((0, 0, z), (-np.sin(yaw), np.cos(yaw), 0), (0, 0, -1)) for yaw in yaws])


class Kind(NamedTuple):
    build: Callable[..., Toy]
    sizes_m: tuple[tuple[float, float], ...]  # A range for each argument of `build`.
    mass_kg: tuple[float, float]


TOYS = {
    "block": Kind(cuboid, ((0.035, 0.05),) * 3, (0.04, 0.1)),
    "can": Kind(can, ((0.04, 0.055), (0.045, 0.075)), (0.08, 0.2)),
    "ball": Kind(ball, ((0.04, 0.055),), (0.04, 0.1)),
    "bar": Kind(cuboid, ((0.09, 0.13), (0.025, 0.04), (0.02, 0.035)), (0.05, 0.15)),
    "box": Kind(cuboid, ((0.07, 0.1), (0.03, 0.05), (0.06, 0.1)), (0.08, 0.25)),
}


@functools.cache
def build_toy(name: str, variant: int) -> Toy:
    rng = np.random.default_rng([variant, *name.encode()])
    return TOYS[name].build(*(rng.uniform(*bounds) for bounds in TOYS[name].sizes_m))
