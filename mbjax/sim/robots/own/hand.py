"""The hand of a user's arm: the FR3's as it is, or reshaped to the measures of the user's gripper."""

import itertools
from typing import NamedTuple

import mujoco
import numpy as np
from jaxtyping import Float

from mbjax.sim import poses
from mbjax.sim.assets.importing.model import Model
from mbjax.sim.assets.importing.solids import Points, fill, fit_boxes
from mbjax.sim.robots.built_in import built_in_robot
from mbjax.sim.robots.own.anatomy import Anatomy
from mbjax.sim.robots.own.config import CameraPose
from mbjax.sim.robots.own.gripper import SIDES, measure_gripper
from mbjax.sim.robots.own.surfaces import points_on
from mbjax.sim.robots.robot import COLLIDER_GROUP

DONOR = built_in_robot("fr3")
(BODY,), FINGERS, TOOL = DONOR.hands, DONOR.arms[0].fingers, DONOR.arms[0].tool
PALM_BOXES, PROBE_DEPTH_M = 3, 0.004  # Stored grasps let the tips' last millimeters touch the table.
CAMERA_GAP_M = 0.04


class Hand(NamedTuple):
    """Poses are in the model's world, with the arm's joints at 0."""

    spec: mujoco.MjSpec  # Holds `BODY`, with its fingers, their servos and the site `TOOL`.
    pose: poses.Pose  # Of `BODY`.
    tool: poses.Pose
    probe: Points
    shapes: dict[str, Model]  # Of its bodies, if they are the user's. They then stand for the last link too.
    camera: CameraPose


def fit_hand(arm: Anatomy) -> Hand:
    spec = DONOR.spec()
    body = spec.body(BODY)
    body.pos, body.quat = (0, 0, 0), (1, 0, 0, 0)
    spec.delete(spec.cameras[0])
    for servo in spec.actuators:
        if servo.target not in FINGERS:
            spec.delete(servo)
    if len(arm.drivers):
        return _reshaped(spec, arm)
    flange = arm.tool(arm.posed(0))
    tool = poses.compose(flange, poses.upright(spec.site(TOOL).pos))
    return Hand(spec, flange, tool, DONOR.hand_probe, {}, _wrist_camera(0))


def _reshaped(spec: mujoco.MjSpec, arm: Anatomy) -> Hand:
    gripper, hand = measure_gripper(arm), spec.body(BODY)
    for geom in hand.find_all("geom"):
        spec.delete(geom)
    spec.site(TOOL).pos, hand.mass, hand.inertia = (0, 0, 0), 1e-3, [1e-7] * 3  # The last link has its mass.

    palm, probe = points_on(gripper.palm), []
    for _, half, pose in zip(*fit_boxes(palm, fill(palm), PALM_BOXES), strict=True):
        _add_box(hand, half, pose)
        probe.append(poses.apply(pose, _grid(np.array([-half, half]), (3, 3, 2))))
    for name, side, shape, pad in zip(FINGERS, SIDES, gripper.fingers, gripper.pads, strict=True):
        finger, joint, points = spec.body(name), spec.joint(name), points_on(shape)
        servo = next(servo for servo in spec.actuators if servo.target == name)
        force_n = min(gripper.force_n, servo.forcerange[1])
        # It closes in the same time as ours, which is what the expert waits for.
        joint.damping *= force_n / servo.forcerange[1] * joint.range[1] / gripper.stroke_m
        joint.axis, joint.range, servo.forcerange = (0, -side, 0), (0, gripper.stroke_m), (-force_n, force_n)
        finger.pos, finger.quat = (0, 0, 0), (1, 0, 0, 0)
        whole = np.array([[*pad[0, :2], min(pad[0, 2], max(points[:, 2].min(), palm[:, 2].max()))], pad[1]])
        _add_box(finger, np.ptp(whole, axis=0) / 2, poses.upright(whole.mean(0)))
        probe.append(_grid(whole - [(0, 0, 0), (0, 0, PROBE_DEPTH_M)], (2, 2, 3)))
        if len(knuckles := points[points[:, 2] < pad[0, 2] - 0.02]):
            probe.append(_grid(np.array([knuckles.min(0), knuckles.max(0)]), (2, 2, 2)))
    shapes = dict(zip((BODY, *FINGERS), (gripper.palm, *gripper.fingers), strict=True))
    return Hand(spec, gripper.tool, gripper.tool, np.vstack(probe), shapes, _wrist_camera(-palm[:, 0].min()))


def _wrist_camera(half_width_m: float) -> CameraPose:
    """Where the FR3 has its own, or further out beside a wide hand."""
    return CameraPose(name="wrist", pos_m=(-max(0.078, half_width_m + CAMERA_GAP_M), 0, -0.12), look_at_m=(0, 0, 0.055))


def _add_box(body: mujoco.MjsBody, half: Float[np.ndarray, "3"], pose: poses.Pose) -> None:
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=half, pos=pose[:3], quat=pose[3:], group=COLLIDER_GROUP, mass=0)


def _grid(bounds: Float[np.ndarray, "2 3"], counts: tuple[int, int, int]) -> Points:
    return np.array(list(itertools.product(*map(np.linspace, *bounds, counts))))
