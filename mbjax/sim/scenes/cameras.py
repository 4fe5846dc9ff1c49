"""Where the cameras go. The ranges are those of section 3 of MolmoBot."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
import pydantic

from mbjax.core.config import Fraction, NonNegative, record
from mbjax.core.embodiment import Camera
from mbjax.sim import poses
from mbjax.sim.houses.draws import pick
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.arrangement import Rejected
from mbjax.sim.scenes.scene import WORLD, Cameras
from mbjax.sim.scenes.visibility import Sightlines

Side = Annotated[int, pydantic.Field(ge=8, le=4096)]
BASE_FROM_SHOULDER = np.array([0.1, 0.57, 0.66, -0.3633, -0.1241, 0.4263, 0.8191])
TRIES = 20
# Of the cameras that stand anywhere: the farthest level distance, and the middle and half width of the field of view.
FREE = {"free": (0.8, 68, 4), "gopro": (0.5, 138.5, 1.5)}
ALL = {"shoulder": "shoulder", "zed_1": "free", "zed_2": "free", "gopro": "gopro"}


@record
class CameraConfig:
    width: Side = 624
    height: Side = 352
    # `shoulder` is fixed beside the robot, as in DROID. `free` is a ZED 2 anywhere around the workspace, and `gopro`
    # a wide one. `random` is one of the paper's four in each scene, and `all` is those four, under their own names.
    outside: Literal["shoulder", "free", "gopro", "random", "all"] = "free"
    noise: NonNegative = 1.0  # Scales the errors in mounting, aim and field of view.
    # The least share of an outside picture that the task's objects and the hand must each fill. 0 checks nothing.
    min_share: Fraction = 1e-4
    shoulder_factor: NonNegative = 10  # The shoulder camera asks so many times more of the objects.

    @property
    def streams(self) -> tuple[Camera, ...]:
        names = (*(ALL if self.outside == "all" else ["outside"]), "wrist")
        return tuple(Camera(name=name, width=self.width, height=self.height) for name in names)


def draw_cameras(
    rng: np.random.Generator, config: CameraConfig, robot: Robot, base_pose: poses.Pose, sightlines: Sightlines
) -> tuple[Cameras, Sequence[str]]:
    """Those of `config.streams`, and the kind of each outside one."""
    kinds = {"all": list(ALL.values()), "random": [pick(rng, list(ALL.values()))]}.get(config.outside, [config.outside])
    mount = robot.model.camera("wrist")
    wrist = _jitter(rng, np.append(mount.pos, mount.quat), (0.015, 0.005, 0.02), (8, 4, 4), config.noise)
    wrist_fov_deg = mount.fovy.item() + config.noise * rng.uniform(-4, 4)
    places, fovs_deg = zip(*(_with_a_view(rng, config, kind, base_pose, sightlines) for kind in kinds), strict=True)
    links = np.array([*[WORLD] * len(kinds), mount.bodyid.item() - 1])
    return Cameras(links, np.stack([*places, wrist]), np.radians([*fovs_deg, wrist_fov_deg])), kinds


def _with_a_view(
    rng: np.random.Generator, config: CameraConfig, kind: str, base_pose: poses.Pose, sightlines: Sightlines
) -> tuple[poses.Pose, float]:
    needed = np.full(len(sightlines.subjects), config.min_share)
    needed[:-1] *= config.shoulder_factor if kind == "shoulder" else 1
    for _ in range(TRIES):
        pose, fov_deg = _outside(rng, config, kind, base_pose, sightlines.subjects.mean((0, 1)))
        if not config.min_share or (sightlines.shares(pose, fov_deg, config.width / config.height) >= needed).all():
            return pose, fov_deg
    raise Rejected("not_visible")


def _outside(
    rng: np.random.Generator, config: CameraConfig, kind: str, base_pose: poses.Pose, center: np.ndarray
) -> tuple[poses.Pose, float]:
    if kind == "shoulder":
        return _jitter(rng, poses.compose(base_pose, BASE_FROM_SHOULDER), (0.05,) * 3, (8,) * 3, config.noise), 71
    farthest_m, fov_deg, spread_deg = FREE[kind]
    distance, height, azimuth = rng.uniform((0.2, 0.05, 0), (farthest_m, 0.6, 2 * np.pi))
    position = center + np.array([distance * np.cos(azimuth), distance * np.sin(azimuth), height])
    aim = center + config.noise * rng.uniform(-0.1, 0.1, 3)
    return poses.from_axes(position, (0, 0, 1), position - aim), fov_deg + config.noise * spread_deg * rng.uniform(
        -1, 1
    )


def _jitter(
    rng: np.random.Generator, pose: poses.Pose, shift_m: tuple[float, ...], turn_deg: tuple[float, ...], scale: float
) -> poses.Pose:
    return poses.compose(
        pose, poses.turned(*scale * rng.uniform(-1, 1, (2, 3)) * np.array([shift_m, np.radians(turn_deg)]))
    )
