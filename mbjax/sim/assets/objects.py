"""The procedural objects: categories as size ranges over a few shape builders."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mbjax.sim import poses
from mbjax.sim.assets import meshes
from mbjax.sim.assets.asset import Asset, Collider, Shape

MAX_GRASP_WIDTH_M = 0.07
GRASP_DEPTH_M = 0.015  # Of the tool's center under the top of the object.
MIN_GRASP_HEIGHT_M = 0.02  # Keeps the fingertips off the table.
STEEL = (0.72, 0.73, 0.75)


def cuboid(length: float, width: float, height: float) -> Asset:
    half = (length / 2, width / 2, height / 2)
    yaws = [yaw for yaw, span in ((0, width), (np.pi / 2, length)) if span < MAX_GRASP_WIDTH_M]
    return Asset(meshes=(meshes.box(half),), colliders=(Collider(Shape.BOX, half),), grasps=_from_above(height, yaws))


def can(diameter: float, height: float) -> Asset:
    radius, top = diameter / 2, height / 2
    body = meshes.lathe([(0, -top), (radius, -top), (radius, top - 0.003)])
    rim = meshes.lathe([(radius, top - 0.003), (radius, top), (radius - 0.002, top)]).colored(STEEL)
    lid = meshes.lathe([(radius - 0.002, top), (0, top)])
    # MJX has no cylinder against a box. Two crossed boxes have the hull of an octagonal prism.
    slab = (radius * np.cos(np.pi / 8), radius * np.sin(np.pi / 8), top)
    colliders = tuple(Collider(Shape.BOX, slab, poses.upright(yaw_rad=yaw)) for yaw in (0, np.pi / 2))
    return Asset(meshes=(body, rim, lid), colliders=colliders, grasps=_from_above(height, np.arange(8) * np.pi / 8))


def ball(diameter: float) -> Asset:
    return Asset(
        meshes=(meshes.capsule(diameter / 2, 0),),
        colliders=(Collider(Shape.SPHERE, (diameter / 2, 0, 0)),),
        grasps=_from_above(diameter, np.arange(8) * np.pi / 8, depth_m=diameter / 2),
    )


def _from_above(
    height: float, yaws: list[float] | np.ndarray, depth_m: float = GRASP_DEPTH_M
) -> tuple[poses.Pose, ...]:
    z = max(height - depth_m, MIN_GRASP_HEIGHT_M) - height / 2
    return tuple(poses.from_axes((0, 0, z), (-np.sin(yaw), np.cos(yaw), 0), (0, 0, -1)) for yaw in yaws)


class Category(NamedTuple):
    build: Callable[..., Asset]
    sizes_m: tuple[tuple[float, float], ...]  # A range for each argument of `build`.
    mass_kg: tuple[float, float]

    def draw(self, rng: np.random.Generator) -> Asset:
        return self.build(*(rng.uniform(*bounds) for bounds in self.sizes_m))


CATEGORIES = {
    "block": Category(cuboid, ((0.035, 0.05),) * 3, (0.04, 0.1)),
    "can": Category(can, ((0.04, 0.055), (0.045, 0.075)), (0.08, 0.2)),
    "ball": Category(ball, ((0.04, 0.055),), (0.04, 0.1)),
    "bar": Category(cuboid, ((0.09, 0.13), (0.025, 0.04), (0.02, 0.035)), (0.05, 0.15)),
    "box": Category(cuboid, ((0.07, 0.1), (0.03, 0.05), (0.06, 0.1)), (0.08, 0.25)),
}

# The color names and values of MolmoBot's color task.
COLORS: dict[str, meshes.Color] = {
    "red": (1, 0, 0),
    "green": (0, 1, 0),
    "blue": (0, 0, 1),
    "yellow": (1, 1, 0),
    "purple": (0.5, 0, 0.5),
    "orange": (1, 0.5, 0),
    "black": (0, 0, 0),
    "white": (1, 1, 1),
}
