"""Estimates where an arm works well from above, as two links that bend in a vertical plane."""

import itertools
import math

import numpy as np

from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.robots.own.anatomy import Anatomy
from mbjax.sim.robots.robot import Reach

PARALLEL = 0.8  # The cosine between axes that count as parallel.
# Shares of the full stretch. A straight arm is singular, and a folded one is in its own way.
NEAREST, FARTHEST, FOLDED_MARGIN = 0.38, 0.95, 1.25
SWEEP = 41


def estimate_reach(arm: Anatomy, tool: poses.Pose, base: poses.Pose) -> Reach:
    """`tool` is as it stands at home. Both poses are in the model's world."""
    home, shoulder = arm.posed(arm.home), arm.joints[1]
    across = home.xaxis[shoulder]
    bends = [i for i, joint in enumerate(arm.joints) if i > 1 and abs(home.xaxis[joint] @ across) > PARALLEL]
    if abs(across[2]) > 1 - PARALLEL or len(bends) < 2:
        raise InputError(
            f"At home, {arm.config.joints[1]!r} must be a shoulder with a level axis, and the axes of an elbow and a "
            "wrist joint must be about parallel to it."
        )
    *elbows, wrist = bends
    stretches_m = []
    for elbow, share in itertools.product(elbows, np.linspace(0, 1, SWEEP)):
        joints = arm.home.copy()
        joints[elbow] = np.interp(share, (0, 1), arm.limits[elbow].clip(joints[elbow] - np.pi, joints[elbow] + np.pi))
        anchors = arm.posed(joints).xanchor
        stretches_m.append(math.hypot(*np.cross(anchors[arm.joints[wrist]] - anchors[shoulder], across)))
    forward = np.cross(across, (0, 0, 1))
    forward *= np.sign(forward @ (tool[:3] - base[:3]))
    # Measured along the hand and across it, which is how they lie when it points straight down.
    down, to_tool = poses.axes(tool)[:, 2], tool[:3] - home.xanchor[arm.joints[wrist]]
    behind_m = (to_tool - down * (to_tool @ down) + home.xanchor[shoulder] - base[:3]) @ forward
    return Reach(
        shoulder_m=float(home.xanchor[shoulder, 2] - base[2]),
        stretch_m=(max(FOLDED_MARGIN * min(stretches_m), NEAREST * max(stretches_m)), FARTHEST * max(stretches_m)),
        wrist_m=(float(behind_m), float(to_tool @ down)),
    )
