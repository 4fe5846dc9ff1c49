"""The robots of section 5 of SimVLA."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, Literal

import mujoco

from mbjax.core.errors import InputError
from mbjax.sim.robots.built_in import built_in_robot, packaged_spec
from mbjax.sim.robots.channels import Channel
from mbjax.sim.robots.gains import set_servo
from mbjax.sim.robots.robot import Arm, Mount
from mbjax.sim.robots.tool_control import SIDES, ToolRobot

ToolRobotName = Literal["anubis", "rby1", "ai_worker"]
PERIOD_S = 0.05
START_NOISE_RAD = 0.1
FRONT_FOV_DEG = 74
FOV_NOISE = 0.05
# The range, stiffness and damping of each of the RB-Y1's base joints: those of the other two, for its mass.
RBY1_BASE = {"base_x": (20, 140_000, 9_400), "base_y": (20, 140_000, 9_400), "base_yaw": (60, 16_000, 1_070)}


def _two_armed(
    name: str,
    spec: Callable[[], mujoco.MjSpec],
    arm_homes: tuple[Sequence[float], Sequence[float]],
    posture: dict[str, float],
    **facts: Any,
) -> ToolRobot:
    model, arms, home = spec(), [], dict(posture)
    channels = [
        Channel.joint(joint.name, joint.range, unit)
        for joint, unit in zip(model.joints, ("m", "m", "rad"), strict=False)
    ]
    for side, arm_home in zip(SIDES, arm_homes, strict=True):
        joints = tuple(joint.name for joint in model.joints if joint.name.startswith(f"{side}_arm_"))
        arms.append(arm := Arm(joints, (f"{side}_finger_a", f"{side}_finger_b"), f"{side}_tool"))
        strokes_m = {finger: model.joint(finger).range[1] for finger in arm.fingers}
        channels += [Channel.joint(joint, model.joint(joint).range) for joint in joints]
        channels.append(Channel.gripper(f"{side}_gripper", "fraction", 0, 1, strokes_m))
        home |= zip(joints, arm_home, strict=True)
    cameras = map(model.camera, ("front", "wrist_left", "wrist_right"))
    return ToolRobot(
        name=name,
        spec=spec,
        arms=tuple(arms),
        home=home,
        start_noise={joint: START_NOISE_RAD for arm in arms for joint in arm.joints},
        state_channels=tuple(channels),
        action_channels=tuple(channels),
        mounts=tuple(Mount(camera.name, (0.01, 0.01, 0.01), (3, 3, 3), FOV_NOISE * camera.fovy) for camera in cameras),
        reach=None,
        **facts,
    )


def _anubis(period_s: float) -> ToolRobot:
    return _two_armed(
        "anubis",
        functools.partial(packaged_spec, "anubis"),
        ((0, -0.5, 2.356, -0.077, -0.524, 0.175), (0, -0.5, 2.356, -0.077, 0.524, -0.175)),
        posture={},
        period_s=period_s,
        setback_m=0.0279,
        footprint_m=(0.2325, 0.2325, 0.246),
        hand_probe_m=(
            *itertools.product((-0.0175, 0.0175), (-0.058, -0.04, 0.04, 0.058), (0.016, -0.01, -0.04)),
            *itertools.product((-0.02, 0, 0.02), (-0.058, 0, 0.058), (-0.0745,)),
            *itertools.product((-0.13,), (-0.018, 0.018), (-0.168,)),  # The camera.
        ),
    )


def _rby1_spec() -> mujoco.MjSpec:
    spec = packaged_spec("rby1")
    spec.camera("head").fovy = FRONT_FOV_DEG
    for old, new in (("head", "front"), *((f"{side}_wrist", f"wrist_{side}") for side in SIDES)):
        spec.camera(old).name = new
    for name, (travel, *gains) in RBY1_BASE.items():
        spec.joint(name).range = (-travel, travel)
        set_servo(spec, name, *gains)
    return spec


def _rby1(period_s: float) -> ToolRobot:
    return _two_armed(
        "rby1",
        _rby1_spec,
        ((0, 0.59, -0.2, -2.39, 0.03, 0.4, -1.1), (0, -0.59, 0.2, -2.39, -0.03, 0.4, 1.1)),
        posture={"torso_1": 0.75, "torso_2": -1.45, "torso_3": 0.95, "head_1": 0.45},
        period_s=period_s,
        setback_m=0,
        footprint_m=(0.35, 0.346, 0.3),
        hand_probe_m=built_in_robot("rby1").hand_probe_m,
    )


def _ai_worker(period_s: float) -> ToolRobot:
    return _two_armed(
        "ai_worker",
        functools.partial(packaged_spec, "ai_worker"),
        ((0.66, 0.31, 0.09, -2.59, 0.32, 0.34, -0.47), (0.66, -0.31, -0.09, -2.59, -0.32, 0.34, 0.47)),
        posture={"lift": -0.2, "head_1": 0.69},
        period_s=period_s,
        setback_m=0.021,
        footprint_m=(0.38, 0.227, 0.29),
        hand_probe_m=(
            *itertools.product((-0.013, 0.013), (-0.0635, -0.0535, 0.0535, 0.0635), (0.019, -0.01)),
            *itertools.product((-0.013, 0.013), (-0.075, 0.075), (-0.035, -0.06)),  # The real hand's knuckles.
            *itertools.product((-0.027, 0, 0.027), (-0.04, 0, 0.04), (-0.05,)),
            *itertools.product((-0.13,), (-0.021, 0.021), (-0.12,)),  # The camera.
        ),
    )


@functools.cache
def tool_robot(name: ToolRobotName, period_s: float = PERIOD_S) -> ToolRobot:
    return {"anubis": _anubis, "rby1": _rby1, "ai_worker": _ai_worker}[name](period_s)


@functools.cache
def with_posture(robot: ToolRobot, /, **posture: float) -> ToolRobot:
    """With other values for joints that no action moves."""
    held = list(itertools.compress(robot.joint_names, ~robot.actions.covered))
    for name, value in posture.items():
        if name not in held:
            raise InputError(
                f"KitchenConfig.posture names {name!r}. The joints that {robot.name} holds still are: "
                f"{', '.join(held) or 'none'}."
            )
        low, high = robot.model.joint(name).range
        if not low <= value <= high:
            raise InputError(
                f"KitchenConfig.posture has {name!r} at {value}, outside its range of {low:g} to {high:g}."
            )
    return dataclasses.replace(robot, home=robot.home | posture) if posture else robot
