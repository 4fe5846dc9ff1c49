"""The room, the table and the robot's pedestal."""

import numpy as np

from mbjax.sim import poses
from mbjax.sim.assets import meshes
from mbjax.sim.assets.asset import Asset, Collider, Shape

ROOM_HALF_M = 2.5
ROOM_HEIGHT_M = 2.8
STAND_M = 1.5  # Legs and pedestals are this long and end under the floor, so one mesh serves every height.


def floor() -> Asset:
    return Asset(meshes=(meshes.panel((0, 0, 0), (ROOM_HALF_M, 0, 0), (0, ROOM_HALF_M, 0)),))


def walls() -> Asset:
    up = np.array([0, 0, ROOM_HEIGHT_M / 2])
    outward = ROOM_HALF_M * np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
    sides = [meshes.panel(outward[i] + up, outward[i - 1], up) for i in range(4)]
    ceiling = meshes.panel(2 * up, outward[1], outward[0]).colored((0.95, 0.95, 0.93))
    return Asset(meshes=(meshes.join(sides), ceiling))


def table(rng: np.random.Generator) -> Asset:
    """Its origin is on the top surface, in the middle of the edge at -x."""
    depth, width, thickness, leg = rng.uniform((0.65, 1.0, 0.025, 0.02), (0.95, 1.6, 0.06, 0.04))
    half, center = (depth / 2, width / 2, thickness / 2), (depth / 2, 0, -thickness / 2)
    legs = [
        meshes.box((leg, leg, STAND_M / 2), (x, y, -thickness - STAND_M / 2))
        for x in (0.07, depth - 0.07)
        for y in (0.07 - width / 2, width / 2 - 0.07)
    ]
    return Asset(
        meshes=(meshes.join([meshes.box(half, center), *legs]),),
        colliders=(Collider(Shape.BOX, half, poses.upright(center)),),
    )


def pedestal() -> Asset:
    """Its origin is the robot's mount."""
    plate = meshes.box((0.13, 0.12, 0.01), (-0.03, 0, -0.01))
    return Asset(meshes=(meshes.join([plate, meshes.box((0.08, 0.08, STAND_M / 2), (-0.03, 0, -0.02 - STAND_M / 2))]),))
