"""Where the cameras go. The ranges are those of section 3 of MolmoBot."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
import pydantic

from mbjax.core.config import Fraction, NonNegative, record
from mbjax.core.embodiment import Camera
from mbjax.sim import poses
from mbjax.sim.houses.draws import pick
from mbjax.sim.robots.robot import Posed, Robot
from mbjax.sim.scenes.arrangement import Rejected
from mbjax.sim.scenes.scene import WORLD, Cameras
from mbjax.sim.scenes.visibility import Sightlines

Side = Annotated[int, pydantic.Field(ge=8, le=4096)]
BASE_FROM_SHOULDER = np.array([0.1, 0.57, 0.66, -0.3633, -0.1241, 0.4263, 0.8191])
TRIES = 20
HEAD_FOV_DEG = 95  # What is left of a head camera's view by its fisheye.
# Of the cameras that stand anywhere: the farthest level distance, and the middle and half width of the field of view.
FREE = {"free": (0.8, 68, 4), "gopro": (0.5, 138.5, 1.5)}
ALL = {"shoulder": "shoulder", "zed_1": "free", "zed_2": "free", "gopro": "gopro"}


@record
class CameraConfig:
    width: Side = 624
    height: Side = 352
    # `shoulder` is fixed beside the robot, as in DROID. `free` is a ZED 2 anywhere around the workspace, and `gopro`
    # a wide one. `random` is one of the paper's four in each scene, and `all` is those four, under their own names.
    # None leaves only the robot's own cameras.
    outside: Literal["shoulder", "free", "gopro", "random", "all"] | None = "free"
    noise: NonNegative = 1.0  # Scales the errors in mounting, aim and field of view.
    # The least share of an outside picture that the task's objects and the hand must each fill. 0 checks nothing.
    min_share: Fraction = 1e-4
    shoulder_factor: NonNegative = 10  # The shoulder camera asks so many times more of the objects.

    def streams(self, robot: Robot) -> tuple[Camera, ...]:
        outside = dict.fromkeys(ALL if self.outside == "all" else ["outside"] if self.outside else [])
        lenses = outside | {mount.name: mount.lens for mount in robot.mounts}
        return tuple(
            Camera(name=name, width=self.width, height=self.height, lens=lens) for name, lens in lenses.items()
        )


def draw_cameras(
    rng: np.random.Generator,
    config: CameraConfig,
    robot: Robot,
    base_pose: poses.Pose,
    posed: Posed,
    sightlines: Sightlines,
) -> tuple[Cameras, Sequence[str]]:
    """Those of `config.streams`, and the kind of each outside one."""
    kinds, own = draw_kinds(rng, config), []
    for mount in robot.mounts:
        camera = robot.model.camera(mount.name)
        link = camera.bodyid.item() - 1
        pose = jitter_pose(rng, np.append(camera.pos, camera.quat), mount.shift_m, mount.turn_deg, config.noise)
        own.append((link, pose, camera.fovy.item() + config.noise * mount.fov_deg * rng.uniform(-1, 1)))
        if mount.lens and config.min_share:
            in_world = poses.compose(base_pose, poses.compose(posed.links[link], pose))
            if not (sightlines.shares(in_world, HEAD_FOV_DEG, 4 / 3)[:-1] >= config.min_share).all():
                raise Rejected("not_visible")
    outside = [(WORLD, *draw_outside(rng, config, kind, base_pose, sightlines)) for kind in kinds]
    links, places, fovs_deg = map(np.array, zip(*outside, *own, strict=True))
    return Cameras(links, places, np.radians(fovs_deg)), kinds


def draw_kinds(rng: np.random.Generator, config: CameraConfig) -> Sequence[str]:
    choices = {"all": list(ALL.values()), "random": [pick(rng, list(ALL.values()))], None: []}
    return choices.get(config.outside, [config.outside])


def draw_outside(
    rng: np.random.Generator, config: CameraConfig, kind: str, base_pose: poses.Pose, sightlines: Sightlines
) -> tuple[poses.Pose, float]:
    """The pose and the field of view, in degrees, of a camera that sees the subjects. May raise `Rejected`."""
    needed = np.full(len(sightlines.subjects), config.min_share)
    needed[:-1] *= config.shoulder_factor if kind == "shoulder" else 1
    for _ in range(TRIES):
        pose, fov_deg = _outside(rng, config, kind, base_pose, sightlines.center)
        if not config.min_share or (sightlines.shares(pose, fov_deg, config.width / config.height) >= needed).all():
            return pose, fov_deg
    raise Rejected("not_visible")


def _outside(
    rng: np.random.Generator, config: CameraConfig, kind: str, base_pose: poses.Pose, center: np.ndarray
) -> tuple[poses.Pose, float]:
    if kind == "shoulder":
        return jitter_pose(rng, poses.compose(base_pose, BASE_FROM_SHOULDER), (0.05,) * 3, (8,) * 3, config.noise), 71
    farthest_m, fov_deg, spread_deg = FREE[kind]
    distance, height, azimuth = rng.uniform((0.2, 0.05, 0), (farthest_m, 0.6, 2 * np.pi))
    position = center + np.array([distance * np.cos(azimuth), distance * np.sin(azimuth), height])
    aim = center + config.noise * rng.uniform(-0.1, 0.1, 3)
    return poses.from_axes(position, (0, 0, 1), position - aim), fov_deg + config.noise * spread_deg * rng.uniform(
        -1, 1
    )


def jitter_pose(
    rng: np.random.Generator, pose: poses.Pose, shift_m: tuple[float, ...], turn_deg: tuple[float, ...], scale: float
) -> poses.Pose:
    return poses.compose(
        pose, poses.turned(*scale * rng.uniform(-1, 1, (2, 3)) * np.array([shift_m, np.radians(turn_deg)]))
    )
