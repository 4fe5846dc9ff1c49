"""A bare room, a table and the robot's pedestal."""

import functools

import numpy as np

from mbjax.sim.assets import colliders, meshes
from mbjax.sim.assets.asset import Asset

ROOM_HALF_M = 2.5
ROOM_HEIGHT_M = 2.8
STAND_M = 1.5  # Legs and pedestals are this long and end under the floor, so one mesh serves every height.


@functools.cache
def floor() -> Asset:
    return Asset.of([meshes.panel((0, 0, 0), (ROOM_HALF_M, 0, 0), (0, ROOM_HALF_M, 0))])


@functools.cache
def walls() -> Asset:
    up = np.array([0, 0, ROOM_HEIGHT_M / 2])
    outward = ROOM_HALF_M * np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
    sides = [meshes.panel(outward[i] + up, outward[i - 1], up) for i in range(4)]
    ceiling = meshes.panel(2 * up, outward[1], outward[0]).colored((0.95, 0.95, 0.93))
    return Asset.of([*sides, ceiling])


@functools.cache
def table(variant: int) -> Asset:
    """Its origin is on the top surface, in the middle of the edge at -x."""
    depth, width, thickness, leg = np.random.default_rng(variant).uniform(
        (0.65, 1.0, 0.025, 0.02), (0.95, 1.6, 0.06, 0.04)
    )
    half, center = (depth / 2, width / 2, thickness / 2), (depth / 2, 0, -thickness / 2)
    legs = [
        meshes.box((leg, leg, STAND_M / 2), (x, y, -thickness - STAND_M / 2))
        for x in (0.07, depth - 0.07)
        for y in (0.07 - width / 2, width / 2 - 0.07)
    ]
    return Asset.of([meshes.box(half, center), *legs], [colliders.box(half, center)])


@functools.cache
def pedestal() -> Asset:
    """Its origin is the robot's mount."""
    parts = ((0.11, 0.1, 0.01), (-0.02, 0, -0.01)), ((0.08, 0.08, STAND_M / 2), (-0.02, 0, -0.02 - STAND_M / 2))
    return Asset.of([meshes.box(*part) for part in parts], [colliders.box(*part) for part in parts])
