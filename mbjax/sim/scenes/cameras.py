"""Where the cameras go. The ranges are MolmoBot's."""

from typing import Annotated, Literal

import mujoco
import numpy as np
import pydantic

from mbjax.core.config import NonNegative, record
from mbjax.core.embodiment import Camera
from mbjax.sim import poses
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import WORLD, Cameras

Side = Annotated[int, pydantic.Field(ge=8, le=4096)]
NAMES = ("outside", "wrist")
BASE_FROM_SHOULDER = np.array([0.1, 0.57, 0.66, -0.3633, -0.1241, 0.4263, 0.8191])
FRAMING_TRIES = 20


@record
class CameraConfig:
    width: Side = 624
    height: Side = 352
    # `shoulder` is fixed beside the robot, as in DROID. `free` looks at the workspace from any side.
    outside: Literal["shoulder", "free"] = "free"
    noise: NonNegative = 1.0  # Scales the errors in mounting, aim and field of view.

    @property
    def streams(self) -> tuple[Camera, ...]:
        return tuple(Camera(name=name, width=self.width, height=self.height) for name in NAMES)


def draw_cameras(
    rng: np.random.Generator, config: CameraConfig, robot: Robot, base_pose: poses.Pose, subjects: np.ndarray
) -> Cameras:
    """The cameras of `NAMES`. The outside one is drawn again until it has the points `subjects` in its frame."""
    for _ in range(FRAMING_TRIES):
        outside, outside_fov_deg = _outside(rng, config, base_pose, subjects.mean(0))
        if _frames_all(outside, outside_fov_deg, subjects):
            break
    mount = robot.model.camera("wrist")
    wrist = _jitter(rng, np.append(mount.pos, mount.quat), (0.015, 0.005, 0.02), (8, 4, 4), config.noise)
    wrist_fov_deg = mount.fovy.item() + config.noise * rng.uniform(-4, 4)
    return Cameras(
        link=np.array([WORLD, mount.bodyid.item() - 1]),
        pose=np.stack([outside, wrist]),
        fov_y_rad=np.radians([outside_fov_deg, wrist_fov_deg]),
    )


def _outside(
    rng: np.random.Generator, config: CameraConfig, base_pose: poses.Pose, center: np.ndarray
) -> tuple[poses.Pose, float]:
    if config.outside == "shoulder":
        return _jitter(rng, poses.compose(base_pose, BASE_FROM_SHOULDER), (0.05,) * 3, (8,) * 3, config.noise), 71
    distance, height, azimuth = rng.uniform((0.2, 0.05, 0), (0.8, 0.6, 2 * np.pi))
    position = center + np.array([distance * np.cos(azimuth), distance * np.sin(azimuth), height])
    aim = center + config.noise * rng.uniform(-0.1, 0.1, 3)
    return poses.from_axes(position, (0, 0, 1), position - aim), 68 + config.noise * rng.uniform(-4, 4)


def _jitter(
    rng: np.random.Generator, pose: poses.Pose, shift_m: tuple[float, ...], turn_deg: tuple[float, ...], scale: float
) -> poses.Pose:
    shift, turn = scale * rng.uniform(-1, 1, (2, 3)) * np.array([shift_m, np.radians(turn_deg)])
    quat = np.empty(4)
    mujoco.mju_euler2Quat(quat, turn, "xyz")
    return poses.compose(pose, np.append(shift, quat))


def _frames_all(pose: poses.Pose, fov_deg: float, points: np.ndarray) -> bool:
    """Judged on the central square of the image, so that a scene is the same at every image size."""
    axes = np.empty(9)
    mujoco.mju_quat2Mat(axes, pose[3:])
    seen = (points - pose[:3]) @ axes.reshape(3, 3)
    return bool((np.abs(seen[:, :2]) < -seen[:, 2:] * np.tan(np.radians(fov_deg) / 2)).all())
