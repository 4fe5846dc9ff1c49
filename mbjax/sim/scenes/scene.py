"""A scene is data: things with their materials, lights, cameras, dynamics and the robot's start."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int, UInt32

from mbjax.core.numeric import AnyArray
from mbjax.sim.assets.materials import Material
from mbjax.sim.assets.things import Thing
from mbjax.sim.render.stage import Lighting
from mbjax.sim.scenes.goals import Goals

# Props fill their slots by role, so that contact sensors can be fixed when a model is compiled. The partner is what
# the target goes on or next to.
TARGET, PARTNER = 0, 1
MAX_PROPS = 12
WORLD = -1  # The `link` of a camera that does not ride on the robot.


class Cameras(NamedTuple):
    """Poses are in the frame of `link`, with MuJoCo's axes: x right, y up, looking along -z."""

    link: Int[AnyArray, "*batch camera"]
    pose: Float[AnyArray, "*batch camera 7"]
    fov_y_rad: Float[AnyArray, "*batch camera"]
    # Of calibrated cameras: the focal lengths, and then how far right of and below the picture's center the optical
    # axis lies, each as a share of the width or the height. None means square pixels about the center.
    intrinsics: Float[AnyArray, "*batch camera 4"] | None = None

    def matrices(self, width: int, height: int) -> Float[np.ndarray, "camera 3 3"]:
        """OpenCV's, for pictures of this size. The top left pixel's center is at (0, 0)."""
        size, matrices = np.array([width, height]), np.tile(np.eye(3), (len(self.link), 1, 1))
        if self.intrinsics is None:
            focal_px, offset_px = height / 2 / np.tan(self.fov_y_rad[:, None] / 2), 0
        else:
            focal_px, offset_px = self.intrinsics[:, :2] * size, self.intrinsics[:, 2:] * size
        matrices[:, (0, 1), (0, 1)], matrices[:, :2, 2] = focal_px, (size - 1) / 2 + offset_px
        return matrices


class Dynamics(NamedTuple):
    mass_kg: Float[AnyArray, "*batch prop"]
    center: Float[AnyArray, "*batch prop 3"]  # Of mass. That of a free prop is its origin.
    inertia: Float[AnyArray, "*batch prop 3"]
    friction: Float[AnyArray, "*batch prop"]


class Hinges(NamedTuple):
    """The joint of each prop that is a door or a drawer. It runs through the prop's origin, and opens from 0."""

    slides: Bool[AnyArray, "*batch prop"]
    axis: Float[AnyArray, "*batch prop 3"]  # In the prop's frame.
    travel: Float[AnyArray, "*batch prop"]  # 0 for a free prop.
    stiffness: Float[AnyArray, "*batch prop"]
    damping: Float[AnyArray, "*batch prop"]
    friction: Float[AnyArray, "*batch prop"]
    start: Float[AnyArray, "*batch prop"] | None = None  # How far open it is in the prop's pose. None is shut,
    falls: Bool[AnyArray, "*batch prop"] | None = None  # and counterweighted.

    @property
    def limits(self) -> tuple[Float[AnyArray, "*batch prop"], Float[AnyArray, "*batch prop"]]:
        """From the prop's pose."""
        return (0 * self.travel, self.travel) if self.start is None else (-self.start, self.travel - self.start)

    @property
    def counterweighted(self) -> Bool[AnyArray, "*batch prop"]:
        return self.travel > 0 if self.falls is None else ~self.falls

    @classmethod
    def free(cls, props: int) -> "Hinges":
        return cls(np.zeros(props, bool), np.tile((0.0, 0, 1), (props, 1)), *np.zeros((4, props)))


class Rules(NamedTuple):
    """The thresholds by which this scene's task is judged."""

    min_lift_m: Float[AnyArray, "*batch"]
    min_weight_share: Float[AnyArray, "*batch"]
    max_shift_m: Float[AnyArray, "*batch"]
    max_tilt_rad: Float[AnyArray, "*batch"]
    max_gap_m: Float[AnyArray, "*batch"]
    min_opening: Float[AnyArray, "*batch"]
    lenient_support: Bool[AnyArray, "*batch"]


class Setup(NamedTuple):
    """The part of a scene that has the same shape in every scene."""

    key: UInt32[AnyArray, "*batch 2"]  # For whatever is drawn during the episode.
    base_pose: Float[AnyArray, "*batch 7"]  # Of the robot's root, which stays where a mobile robot started.
    joints: Float[AnyArray, "*batch joint"]
    damping: Float[AnyArray, "*batch joint"]  # Factors on the robot's own.
    cameras: Cameras
    observation_delay: Int[AnyArray, "*batch"]  # In control ticks,
    action_delay: Int[AnyArray, "*batch"]  # as this is.
    rules: Rules
    gains: Float[AnyArray, "*batch joint 2"] | None = None  # Factors on each servo's stiffness and damping.


class Scene(NamedTuple):
    """The floor is the plane z = 0. Props are free or jointed bodies. Fixtures and decor never move."""

    setup: Setup
    props: tuple[Thing, ...]
    dynamics: Dynamics
    hinges: Hinges
    handles: tuple[Thing, ...]  # The looks of the jointed props' handles, which move with them.
    grasps: Float[np.ndarray, "grasp 7"]  # Of the target.
    fixtures: tuple[Thing, ...]
    surface: Int[np.ndarray, ""]  # Which of their colliders the props start on.
    decor: tuple[Thing, ...]
    robot_material: Material
    lighting: Lighting
    goals: Goals | None = None  # Of a chore.


class Configuration(NamedTuple):
    """All that moves. With a scene, it decides every pixel."""

    joints: Float[AnyArray, "*batch joint"]
    prop_poses: Float[AnyArray, "*batch prop 7"]
