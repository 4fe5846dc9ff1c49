"""Where the cameras of a user's arm sit."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.robots.own.anatomy import Anatomy
from mbjax.sim.robots.own.config import CameraPose
from mbjax.sim.robots.own.hand import Hand
from mbjax.sim.scenes.cameras import ALL


class Placed(NamedTuple):
    name: str
    link: int
    pose: poses.Pose  # In the model's world, with the arm's joints at 0.
    fov_deg: float


def place_cameras(arm: Anatomy, hand: Hand) -> Sequence[Placed]:
    cameras = [
        _of_model(arm, camera) if isinstance(camera, str) else _of_pose(arm, hand, camera)
        for camera in arm.config.cameras or [hand.camera]
    ]
    taken = ["outside", *ALL]
    for camera in cameras:
        if camera.name in taken or not re.fullmatch(r"\w+", camera.name):
            raise InputError(f"The camera {camera.name!r} needs a name of one word, other than {', '.join(taken)}.")
        taken.append(camera.name)
    return cameras


def _of_model(arm: Anatomy, name: str) -> Placed:
    camera, data = arm.model.camera(arm.find("camera", name)), arm.posed(0)
    if camera.mode.item() != mujoco.mjtCamLight.mjCAMLIGHT_FIXED:
        raise InputError(f"The camera {name!r} tracks a body, and must be fixed.")
    pose = poses.from_matrix(data.cam_xpos[camera.id], data.cam_xmat[camera.id])
    # An attached model's cameras have a prefix, such as "hand/".
    return Placed(re.sub(r"\W", "_", name), link_of(arm, camera.bodyid.item(), name), pose, camera.fovy.item())


def _of_pose(arm: Anatomy, hand: Hand, camera: CameraPose) -> Placed:
    backward = np.subtract(camera.pos_m, camera.look_at_m)
    if np.linalg.norm(np.cross(backward, camera.up)) < 1e-6:
        raise InputError(f"The camera {camera.name!r} looks at its own place, or along `up`.")
    body, frame = arm.frame(arm.config.tool if camera.on is None else camera.on, arm.posed(0))
    pose = poses.compose(hand.tool if camera.on is None else frame, poses.from_axes(camera.pos_m, camera.up, backward))
    return Placed(camera.name, link_of(arm, body, camera.name), pose, camera.fov_deg)


def link_of(arm: Anatomy, body: int, name: str) -> int:
    if arm.model.body_weldid[body] not in (0, *arm.model.jnt_bodyid[arm.joints]):
        raise InputError(f"The camera {name!r} is on a finger. Put it on the hand.")
    return max(arm.links[body], 0)  # One that stands apart keeps its place beside the base.
