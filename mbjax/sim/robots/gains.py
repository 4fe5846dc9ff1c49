"""Other gains for a robot's position servos."""

import dataclasses
import functools
from typing import Annotated

import mujoco
import pydantic

from mbjax.core.config import record, suggest
from mbjax.core.errors import InputError
from mbjax.sim.robots.robot import Robot

# A servo at its force limit is integrated explicitly, and chatters once damping * step nears twice the joint's inertia.
ARMATURE_PER_DAMPING_S = 0.005 / 1.6

Stiffness = Annotated[float, pydantic.Field(gt=0, le=1e6)]
Damping = Annotated[float, pydantic.Field(ge=0, le=1e6)]


@record
class GainsConfig:
    # An arm's joint, with its servo's stiffness in N m/rad and damping in N m s/rad. The others keep their own.
    servos: tuple[tuple[str, Stiffness, Damping], ...] = ()

    def __post_init__(self) -> None:
        joints = [joint for joint, _, _ in self.servos]
        if twice := [joint for joint in joints if joints.count(joint) > 1]:
            raise ValueError(f"servos names {twice[0]} twice")


@functools.cache
def with_gains(robot: Robot, config: GainsConfig) -> Robot:
    known, joints = [joint for arm in robot.arms for joint in arm.joints], tuple(servo[0] for servo in config.servos)
    for joint in joints:
        if joint not in known:
            raise InputError(f"GainsConfig: no arm of {robot.name} has a joint {joint!r}. {suggest(joint, known)}")

    def spec() -> mujoco.MjSpec:
        tuned = robot.spec()
        for joint, stiffness, damping in config.servos:
            set_servo(tuned, joint, stiffness, damping)
        return tuned

    return dataclasses.replace(robot, spec=spec, tuned=joints) if joints else robot


def set_servo(spec: mujoco.MjSpec, joint: str, stiffness: float, damping: float) -> None:
    (servo,) = (item for item in spec.actuators if item.target == joint)
    servo.gainprm[0], servo.biasprm[1:3] = stiffness, (-stiffness, -damping)
    spec.joint(joint).armature = max(spec.joint(joint).armature, ARMATURE_PER_DAMPING_S * damping)
