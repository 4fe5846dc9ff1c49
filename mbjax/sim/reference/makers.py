"""The makers' own models of the robots."""

import logging
import os
import pathlib
from typing import NamedTuple

import mujoco

from mbjax.core.errors import InputError
from mbjax.sim.robots.gains import set_servo
from mbjax.sim.robots.robot import COLLIDER_GROUP, Robot

HELP = (
    "The reference simulator needs the makers' robot models. Set MBJAX_ROBOTS to a clone of MuJoCo Menagerie, "
    'or install mbjax with `pip install ".[reference]"`.'
)
BASE_JOINTS = ("base_x", "base_y", "base_yaw")

logger = logging.getLogger(__name__)


class Counterpart(NamedTuple):
    """A joint of the maker's, or a servo's target, that stands at `scale * ours + offset`."""

    name: str
    scale: float = 1.0
    offset: float = 0.0


class Maker(NamedTuple):
    """A maker's model, and how it answers to ours."""

    spec: mujoco.MjSpec  # To be copied.
    joints: tuple[Counterpart, ...]  # One for each of ours.
    servos: tuple[Counterpart, ...]  # For each of its own in order, with the name of our joint.
    links: dict[str, str]  # Its body for each of our links that carries a camera.


def model_path(name: str, model: str) -> pathlib.Path:
    if folder := os.environ.get("MBJAX_ROBOTS"):
        if not (path := pathlib.Path(folder, name, f"{model}.xml")).is_file():
            raise InputError(f"MBJAX_ROBOTS has no {path}. {HELP}")
        return path
    try:
        import mujoco_menagerie
    except ImportError:
        raise InputError(HELP) from None
    try:
        return mujoco_menagerie.get(name).xml(model)
    except mujoco_menagerie.MenagerieError as error:
        raise InputError(f"Cannot get {name} from MuJoCo Menagerie: {error}. {HELP}") from None


def fr3(robot: Robot) -> Maker:
    """The arm with the 2F-85 on its flange, under the contact settings of the gripper's model."""
    arm = mujoco.MjSpec.from_file(str(model_path("franka_fr3", "fr3")))
    hand = mujoco.MjSpec.from_file(str(model_path("robotiq_2f85", "2f85")))
    arm.delete(arm.keys[0])
    arm.option.cone, arm.option.impratio = hand.option.cone, hand.option.impratio
    hand.option.integrator = arm.option.integrator
    arm.attach(hand, prefix="hand/", site=arm.site("attachment_site"))
    (own,), stroke_m = robot.arms, robot.strokes_m.max()
    driver = Counterpart("hand/right_driver_joint", arm.joint("hand/right_driver_joint").range[1] / stroke_m)
    joints = (*(Counterpart(f"fr3_{name}") for name in own.joints), driver, driver)
    servos = (*map(Counterpart, own.joints), Counterpart(own.fingers[0], 255 / stroke_m))
    return Maker(arm, joints, servos, {"hand": "hand/base"})


def unchanged(robot: Robot) -> Maker:
    """For a robot that has no other model than the one in use."""
    logger.info("There is no maker's model of %s, so the reference simulator runs mbjax's own.", robot.name)
    spec, same = robot.spec(), tuple(map(Counterpart, robot.joint_names))
    _set_options(spec)
    links = {body.name: body.name for body in spec.bodies[1:]}
    for camera in spec.cameras:
        spec.delete(camera)
    for geom in spec.geoms:
        geom.contype, geom.conaffinity = int(geom.group == COLLIDER_GROUP), 0
    return Maker(spec, same, same, links)


def take_tuned_gains(robot: Robot, maker: Maker) -> None:
    for servo, (joint, _, _) in zip(maker.spec.actuators, maker.servos, strict=True):
        if joint in robot.tuned:
            set_servo(maker.spec, servo.target, *-robot.model.actuator_biasprm[robot.joint_names.index(joint), 1:3])


def on_planar_joints(robot: Robot, theirs: mujoco.MjSpec, base: str, prefix: str) -> mujoco.MjSpec:
    """A model in which the maker's `base` hangs from a root with no joint, on the two slides and the hinge of ours."""
    for joint in map(robot.model.joint, BASE_JOINTS):
        kind = mujoco.mjtJoint(joint.type.item())
        theirs.body(base).add_joint(name=joint.name, type=kind, axis=joint.axis, range=joint.range)
    spec = mujoco.MjSpec()
    _set_options(spec)
    # The settings that are left behind would each draw a warning.
    for setting in ("solver", "iterations", "tolerance", "integrator", "cone", "impratio"):
        setattr(theirs.option, setting, getattr(spec.option, setting))
    theirs.visual.map.zfar, theirs.nuserdata = spec.visual.map.zfar, spec.nuserdata
    spec.worldbody.add_body(name="root").add_frame().attach_body(theirs.body(base), prefix, "")
    return spec


def copy_servo(ours: mujoco.MjModel, number: int, spec: mujoco.MjSpec, name: str) -> None:
    joint, servo = spec.joint(name), ours.actuator(number)
    joint.armature, joint.damping[0] = ours.dof_armature[number], ours.dof_damping[number]
    copy = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=servo.forcerange)
    copy.set_to_position(kp=servo.gainprm[0], kv=-servo.biasprm[2], inheritrange=True)


def _set_options(spec: mujoco.MjSpec) -> None:
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
