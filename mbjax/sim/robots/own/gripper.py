"""Measures a user's gripper by working it. Slides, mimic joints and linkages all come to two fingers and a stroke."""

import copy
from typing import NamedTuple

import mujoco
import numpy as np
from jaxtyping import Float, Int

from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.assets.importing.model import Model
from mbjax.sim.robots.own.anatomy import Anatomy
from mbjax.sim.robots.own.surfaces import points_on, surface

MIN_STROKE_M, MAX_CLOSED_GAP_M = 0.03, 0.015  # Of both fingers together.
PAD_M, TIP_M = 0.03, 0.019  # The length of a finger that grips, and how far it reaches past the tool, as ours does.
SIDES = (1, -1)  # Of the left and the right finger, along y.
STEP_S, STEPS = 0.001, 600
Disable = mujoco.mjtDisableBit


class Gripper(NamedTuple):
    """As it stands open. Shapes are in the frame of `tool`."""

    tool: poses.Pose  # Between the pads, in the model's world with the arm's joints at 0.
    palm: Model  # The whole of the last link.
    fingers: tuple[Model, ...]
    pads: Float[np.ndarray, "finger 2 3"]  # The box around each finger's end.
    stroke_m: float  # Of each finger.
    force_n: float


def measure_gripper(arm: Anatomy) -> Gripper:
    model, names = arm.model, " and ".join(map(repr, arm.config.gripper))
    frame, hand = arm.tool(arm.posed(0)), np.flatnonzero(arm.links == len(arm.joints))
    fixed = model.body_weldid[hand] == model.jnt_bodyid[arm.joints[-1]]
    ends = np.array([_open_end_first(arm, joint, hand[~fixed], frame) for joint in arm.drivers])
    opened, closed = (_settle(arm, arm.drivers, end) for end in ends.T)
    before, after = _centers(model, opened, hand[~fixed], frame), _centers(model, closed, hand[~fixed], frame)
    _check_all_follow(arm, opened, closed)

    travel = (after - before)[np.linalg.norm(after - before, axis=1).argmax()]
    if np.linalg.norm(travel[[0, 2]]) > abs(travel[1]) or abs(travel[0]) > 0.1 * abs(travel[1]):
        raise InputError(
            f"The fingers of {names} move along {(travel / np.linalg.norm(travel)).round(2).tolist()} in the frame of "
            f"the tool {arm.config.tool!r}, and must close along its y axis. Set `tool_turn_deg`."
        )
    middle_m = (before[:, 1].min() + before[:, 1].max()) / 2
    sides = [hand[~fixed][side * (before[:, 1] - middle_m) > 1e-4] for side in SIDES]
    pads, shut = (np.array([_pad(arm, data, bodies, frame) for bodies in sides]) for data in (opened, closed))
    strokes_m, gap_m = np.array([pads[0, 0, 1] - shut[0, 0, 1], shut[1, 1, 1] - pads[1, 1, 1]]), _gap_m(shut)
    if strokes_m.sum() < MIN_STROKE_M or gap_m > MAX_CLOSED_GAP_M:
        raise InputError(
            f"The fingers of {names} close from {1000 * _gap_m(pads):.0f} mm to {1000 * gap_m:.0f} mm. They need a "
            f"stroke of {1000 * MIN_STROKE_M:.0f} mm that ends within {1000 * MAX_CLOSED_GAP_M:.0f} mm."
        )
    if np.ptp(strokes_m) > 0.1 * strokes_m.max():
        raise InputError(f"The fingers of {names} move by {(1000 * strokes_m).round().tolist()} mm, and must be alike.")

    center = np.array([pads[..., 0].mean(), pads[0, 0, 1] - _gap_m(pads) / 2, pads[:, 1, 2].max() - TIP_M])
    tool = poses.compose(frame, poses.upright(center))
    palm, *fingers = (_shape(arm, opened, bodies, tool) for bodies in (hand[fixed], *sides))
    slides = arm.drivers[model.jnt_type[arm.drivers] == mujoco.mjtJoint.mjJNT_SLIDE.value]
    force_n = min(map(arm.force_limit, slides), default=np.inf)
    return Gripper(tool, palm, tuple(fingers), pads - center, strokes_m.mean(), force_n)


def _settle(arm: Anatomy, joints: Int[np.ndarray, " driver"], goals: Float[np.ndarray, " driver"]) -> mujoco.MjData:
    """Takes some joints slowly to their goals, and lets couplings, springs and limits move the rest."""
    model, data = copy.copy(arm.model), arm.posed(0)
    model.opt.timestep, model.opt.integrator = STEP_S, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    model.opt.tolerance = 0  # Beside the held joints' inertia, the solver would overlook the fingers.
    for part in ("GRAVITY", "CONTACT", "ACTUATION", "FRICTIONLOSS"):
        model.opt.disableflags |= getattr(Disable, f"mjDSBL_{part}").value
    held, start = np.append(arm.joints, joints), data.qpos[joints]
    model.dof_armature[held], model.jnt_limited[held], model.dof_damping = 1e6, False, 0.01
    for share in np.linspace(0, 2, STEPS).clip(max=1):
        data.qpos[arm.joints], data.qpos[joints], data.qvel[held] = 0, start + share * (goals - start), 0
        mujoco.mj_step(model, data)
    return data


def _open_end_first(
    arm: Anatomy, joint: int, bodies: Int[np.ndarray, " body"], frame: poses.Pose
) -> Float[np.ndarray, "2"]:
    ends = arm.model.jnt_range[joint]
    spreads = [_centers(arm.model, _settle(arm, np.array([joint]), end[None]), bodies, frame).var(0) for end in ends]
    return ends if spreads[0].sum() > spreads[1].sum() else ends[::-1]


def _check_all_follow(arm: Anatomy, opened: mujoco.MjData, closed: mujoco.MjData) -> None:
    """A linkage may have a joint that rests on its limit, but not one that nothing ties to the rest."""
    model = arm.model
    looped = np.isin(model.eq_type, [mujoco.mjtEq.mjEQ_CONNECT.value, mujoco.mjtEq.mjEQ_WELD.value]).any()
    for joint in np.setdiff1d(np.flatnonzero(np.abs(opened.qpos - closed.qpos) < 1e-4), arm.joints):
        if not looped:
            raise InputError(
                f"The joint {model.joint(joint).name!r} does not follow the gripper. "
                "List it in `gripper`, couple it with a mimic or an equality, or fix it."
            )


def _centers(
    model: mujoco.MjModel, data: mujoco.MjData, bodies: Int[np.ndarray, " body"], frame: poses.Pose
) -> Float[np.ndarray, "body 3"]:
    """Of each body's shapes, since a finger's origin and its stated center of mass may be anywhere."""
    shapes = (data.geom_xpos[model.geom_bodyid == body] for body in bodies)
    centers = [own.mean(0) if len(own) else data.xpos[body] for body, own in zip(bodies, shapes, strict=True)]
    return poses.apply(poses.invert(frame), centers)


def _shape(arm: Anatomy, data: mujoco.MjData, bodies: Int[np.ndarray, " body"], frame: poses.Pose) -> Model:
    if (shape := surface(arm.model, data, bodies, frame)) is None:
        raise InputError(f"The gripper of {arm.config.gripper[0]!r} needs a palm and two moving fingers, with shapes.")
    return shape


def _pad(
    arm: Anatomy, data: mujoco.MjData, bodies: Int[np.ndarray, " body"], frame: poses.Pose
) -> Float[np.ndarray, "2 3"]:
    shape = _shape(arm, data, bodies, frame)
    points = np.vstack([points_on(shape), *shape.corners.swapaxes(0, 1)])
    points = points[points[:, 2] > points[:, 2].max() - PAD_M]
    return np.array([points.min(0), points.max(0)])


def _gap_m(pads: Float[np.ndarray, "finger 2 3"]) -> float:
    return pads[0, 0, 1] - pads[1, 1, 1]
