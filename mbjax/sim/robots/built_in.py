"""The robots of section 3 of MolmoBot."""

import functools
import itertools
import pathlib
from typing import Literal

import mujoco

from mbjax.core.fisheye import Fisheye
from mbjax.sim.robots.channels import Channel
from mbjax.sim.robots.robot import Arm, Mount, Reach, Robot

RobotName = Literal["fr3", "rby1"]
MAX_LEAD = 0.05  # In meters or radians, by which the RB-Y1's commands may lead its joints.
CROUCH_RAD = 0.738


def packaged_spec(name: str) -> mujoco.MjSpec:
    return mujoco.MjSpec.from_string(pathlib.Path(__file__).with_name(f"{name}.xml").read_text())


def _fr3() -> Robot:
    spec, strokes_m = packaged_spec("fr3"), {"left_finger": 0.0425, "right_finger": 0.0425}
    arm = Arm(tuple(f"joint{i}" for i in range(1, 8)), tuple(strokes_m), "tool")
    joints = [Channel.joint(name, spec.joint(name).range) for name in arm.joints]
    return Robot(
        name="fr3",
        spec=functools.partial(packaged_spec, "fr3"),
        arms=(arm,),
        home=dict(zip(arm.joints, (0, -0.7853, 0, -2.35619, 0, 1.57079, 0), strict=True)),
        start_noise=dict(zip(arm.joints, (0.025, 0.05, 0.075, 0.1, 0.125, 0.15, 0.175), strict=True)),
        state_channels=(*joints, Channel.gripper("gripper", "rad", 0.003, 0.824033, strokes_m)),
        action_channels=(*joints, Channel.gripper("gripper", "count", 0, 255, strokes_m)),
        mounts=(Mount("wrist", (0.015, 0.005, 0.02), (8, 4, 4), 4),),
        hand_probe_m=(
            *itertools.product((-0.011, 0.011), (-0.0545, -0.0425, 0.0425, 0.0545), (0.0152, -0.01, -0.04)),
            *itertools.product((-0.018, 0.018), (-0.075, 0.075), (-0.04, -0.07)),  # The real hand's knuckles.
            *itertools.product((-0.038, 0, 0.038), (-0.045, 0, 0.045), (-0.0708,)),
            *itertools.product((-0.105,), (-0.06, 0, 0.06), (-0.138,)),  # The camera.
        ),
        reach=Reach(shoulder_m=0.333, stretch_m=(0.27, 0.69), wrist_m=(0.088, 0.263)),
    )


def _rby1() -> Robot:
    spec, sides = packaged_spec("rby1"), ("left", "right")
    arms = [
        Arm(tuple(f"{side}_arm_{i}" for i in range(7)), (f"{side}_finger_a", f"{side}_finger_b"), f"{side}_tool")
        for side in sides
    ]
    base = {"base_x": "m", "base_y": "m", "base_yaw": "rad"}
    state = [Channel.joint(name, spec.joint(name).range, unit) for name, unit in base.items()]
    action = [Channel.delta(name, MAX_LEAD, unit) for name, unit in base.items()]
    home, noise = {"head_1": 0.6}, {"head_0": 0.2, "head_1": 0.2}
    for side, arm in zip(sides, arms, strict=True):
        strokes_m = dict.fromkeys(arm.fingers, 0.05)
        state += [Channel.joint(name, spec.joint(name).range) for name in arm.joints]
        state.append(Channel.gripper(f"{side}_gripper", "m", -0.05, 0, strokes_m))
        action += [Channel.delta(name, MAX_LEAD) for name in arm.joints]
        action.append(Channel.gripper(f"{side}_gripper", "count", -100, 100, strokes_m))
        home |= zip(arm.joints, (0.5, 0, 0, -2.3, 0, -0.5, 0), strict=True)
        noise |= zip(arm.joints, (0.05, 0.05, 0.075, 0.1, 0.125, 0.15, 0.175), strict=True)
        noise |= dict.fromkeys(arm.fingers, 0.01)
    torso = {"torso_1": 1.0, "torso_2": -2.0, "torso_3": 1.0}
    wrists = [Mount(f"{side}_wrist", (0.015, 0.005, 0.01), (8, 4, 4), 4) for side in sides]
    return Robot(
        name="rby1",
        spec=functools.partial(packaged_spec, "rby1"),
        arms=tuple(arms),
        home=home,
        start_noise=noise,
        state_channels=(*state, *(Channel.joint(name, spec.joint(name).range) for name in torso)),
        action_channels=(*action, Channel.joint("torso_1", (0, CROUCH_RAD))._replace(factors=torso)),
        mounts=(wrists[1], Mount("head", (0.01, 0.01, 0.01), (4, 4, 4), 3, Fisheye()), wrists[0]),
        hand_probe_m=(
            *itertools.product((-0.012, 0.012), (-0.061, -0.05, 0.05, 0.061), (0.016, -0.01)),
            *itertools.product((-0.027, 0, 0.027), (-0.062, 0, 0.062), (-0.0425,)),
            *itertools.product((-0.09,), (-0.022, 0.022), (-0.055,)),  # The camera.
        ),
        reach=None,
        crouch={name: CROUCH_RAD * factor for name, factor in torso.items()},
    )


@functools.cache
def built_in_robot(name: RobotName) -> Robot:
    return {"fr3": _fr3, "rby1": _rby1}[name]()
