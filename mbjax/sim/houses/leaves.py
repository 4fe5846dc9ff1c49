"""Turns the sketch of a door or a drawer into a part that moves."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from mbjax.sim import poses
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.colliders import Shape
from mbjax.sim.houses.boxes import Box, Frame, around, from_bounds, length, union
from mbjax.sim.houses.handles import Mount
from mbjax.sim.houses.house import MechanismKind, joint_motion
from mbjax.sim.houses.sketch import Leaf, Sketch

SWEEP_STEPS = 17
SWEEP_SLACK_M = 0.002  # By which an arc may bulge between two steps.
STAND_M = (0.3, 0.75)  # The least floor in front of a handle: to each side, and away from it.


def leaf(
    kind: MechanismKind,
    sketch: Sketch,
    finish: str,
    panel: Box,
    mounts: Sequence[Mount],
    *,
    origin: Frame,
    axis: tuple[float, float, float],
    travel: float,
    kg_per_m2: float,
) -> Leaf:
    """`sketch` holds the closed leaf's looks, without handles, in the frame of its furniture."""
    handle = Sketch()
    sketch.collide(*panel)
    for mount in mounts:
        mount.draw(handle)
        for box in mount.boxes():
            sketch.collide(*box)
    leaf_from_piece = poses.invert(origin.pose())
    asset, slides = sketch.asset(leaf_from_piece), kind == "drawer"
    if not slides and not axis[2]:
        asset = _with_round_bar(asset, len(asset.colliders.shape) - len(mounts[0].boxes()))
    motions = joint_motion(slides, np.array(axis), np.linspace(0, travel, SWEEP_STEPS))
    steps = [from_bounds(asset.colliders.moved(pose).bounds()) for pose in poses.compose(origin.pose(), motions)]
    x, y, z = union(steps)
    front = mounts[0]
    return Leaf(
        kind=kind,
        finish=finish,
        asset=asset,
        handle=handle.asset(leaf_from_piece),
        origin=origin,
        slides=slides,
        axis=np.array(axis, float),
        travel=travel,
        grasps=tuple(poses.compose(leaf_from_piece, mount.grasps()) for mount in mounts),
        mass_kg=kg_per_m2 * length(panel[0]) * length(panel[2]),
        sweep=(x, (front.y, y[1] + SWEEP_SLACK_M), z),
        opened=steps[-1],
        stand=(around(front.x, STAND_M[0]), (front.y + 0.1, front.y + STAND_M[1]), (0.01, front.z + 0.2)),
    )


def _with_round_bar(asset: Asset, bar: int) -> Asset:
    """A drop-down door's bar, which lies along x, must be able to turn between the fingers."""
    shape, size, pose = (field.copy() for field in asset.colliders)
    half_length_m, radius_m = size[bar, :2]
    shape[bar], size[bar] = Shape.CAPSULE, (radius_m, half_length_m - radius_m, 0)
    pose[bar] = poses.turned(pose[bar, :3], (0, np.pi / 2, 0))
    return dataclasses.replace(asset, colliders=asset.colliders._make((shape, size, pose)))
