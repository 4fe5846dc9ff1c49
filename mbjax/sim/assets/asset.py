"""One thing that a scene can hold. Its looks and its contacts are separate."""

import dataclasses
import enum

import mujoco
import numpy as np

from mbjax.sim import poses
from mbjax.sim.assets.meshes import Mesh


class Shape(enum.IntEnum):
    """The collider types that every back end supports, with MuJoCo's numbers. 0 marks padding."""

    SPHERE = mujoco.mjtGeom.mjGEOM_SPHERE.value
    CAPSULE = mujoco.mjtGeom.mjGEOM_CAPSULE.value
    BOX = mujoco.mjtGeom.mjGEOM_BOX.value


@dataclasses.dataclass(frozen=True)
class Collider:
    shape: Shape
    size: tuple[float, float, float]  # As MuJoCo's `geom_size`.
    pose: poses.Pose = dataclasses.field(default_factory=poses.upright)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Asset:
    """A prop's origin is its center of mass. A grasp is a tool pose: it approaches along z and closes along y."""

    meshes: tuple[Mesh, ...] = ()
    colliders: tuple[Collider, ...] = ()
    grasps: tuple[poses.Pose, ...] = ()

    def bounds(self) -> np.ndarray:
        """The lowest and the highest corner of the box around the meshes."""
        points = np.concatenate([mesh.corners.reshape(-1, 3) for mesh in self.meshes] or [np.zeros((1, 3))])
        return np.stack([points.min(0), points.max(0)])
