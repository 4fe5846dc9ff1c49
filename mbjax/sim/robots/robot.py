"""A robot: an MJCF file, and the few facts that MJCF cannot state."""

import dataclasses
import functools
import itertools
import pathlib
from typing import Literal

import jax.numpy as jnp
import mujoco
import numpy as np
from jaxtyping import Array, Float

from mbjax.core.embodiment import Camera, Dimension, Embodiment
from mbjax.sim.assets import meshes

LOOKS_GROUP, COLLIDER_GROUP = 2, 3
SEGMENTS = 12  # Around each round part of the robot's looks.

RobotName = Literal["fr3"]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Robot:
    """An arm with a parallel gripper.

    The MJCF lists the arm's joints first and then the sliding fingers, each with a position servo in the same order.
    The fingers are open at 0. The site `tool` approaches along its z axis and closes along its y axis.
    """

    name: str
    home_rad: tuple[float, ...]
    start_noise_rad: tuple[float, ...]
    hand_probe_m: tuple[tuple[float, float, float], ...]  # Points that outline the open hand, in the tool's frame.
    # The real gripper's readings and commands, from open to closed.
    gripper_state: Dimension
    gripper_command: Dimension

    def spec(self) -> mujoco.MjSpec:
        return mujoco.MjSpec.from_string(pathlib.Path(__file__).with_name(f"{self.name}.xml").read_text())

    @functools.cached_property
    def model(self) -> mujoco.MjModel:
        return self.spec().compile()

    @property
    def arm_dof(self) -> int:
        return len(self.home_rad)

    @property
    def arm_limits_rad(self) -> Float[np.ndarray, "2 arm"]:
        return self.model.jnt_range[: self.arm_dof].T

    @property
    def strokes_m(self) -> Float[np.ndarray, " finger"]:
        return self.model.jnt_range[self.arm_dof :, 1]

    def embodiment(self, period_s: float, cameras: tuple[Camera, ...]) -> Embodiment:
        arm = tuple(
            Dimension(name=self.model.joint(i).name, meaning="joint_position", unit="rad", low=low, high=high)
            for i, (low, high) in enumerate(self.arm_limits_rad.T)
        )
        state, action = (*arm, self.gripper_state), (*arm, self.gripper_command)
        return Embodiment(robot=self.name, period_s=period_s, cameras=cameras, state=state, action=action)

    def state(self, joints: Float[Array, " joint"]) -> Float[Array, " state"]:
        """What the real robot would report."""
        closure, reading = joints[self.arm_dof :].sum() / self.strokes_m.sum(), self.gripper_state
        return jnp.append(joints[: self.arm_dof], reading.low + closure * (reading.high - reading.low))

    def gap_m(self, state: Float[Array, " state"]) -> Float[Array, ""]:
        """The distance between the fingers."""
        return (1 - _fraction(self.gripper_state, state[-1])) * self.strokes_m.sum()

    def servo_targets(self, action: Float[Array, " action"]) -> Float[Array, " joint"]:
        return jnp.append(action[: self.arm_dof], _fraction(self.gripper_command, action[-1]) * self.strokes_m)

    def looks(self) -> list[list[meshes.Mesh]]:
        """The meshes of each link, in that link's frame."""
        links: list[list[meshes.Mesh]] = [[] for _ in range(self.model.nbody - 1)]
        for geom in map(self.model.geom, np.flatnonzero(self.model.geom_group == LOOKS_GROUP)):
            mesh = _mesh(geom.type.item(), geom.size).moved(np.append(geom.pos, geom.quat))
            links[geom.bodyid.item() - 1].append(mesh.colored(tuple(geom.rgba[:3])))
        return links


def _fraction(dimension: Dimension, value: Float[Array, ""]) -> Float[Array, ""]:
    return (value - dimension.low) / (dimension.high - dimension.low)


def _mesh(kind: int, size: np.ndarray) -> meshes.Mesh:
    if kind == mujoco.mjtGeom.mjGEOM_BOX:
        return meshes.box(size)
    builders = {mujoco.mjtGeom.mjGEOM_CAPSULE: meshes.capsule, mujoco.mjtGeom.mjGEOM_CYLINDER: meshes.cylinder}
    return builders[mujoco.mjtGeom(kind)](size[0], size[1], SEGMENTS)


ROBOTS: dict[RobotName, Robot] = {
    "fr3": Robot(
        name="fr3",
        home_rad=(0, -0.7853, 0, -2.35619, 0, 1.57079, 0),
        start_noise_rad=(0.025, 0.05, 0.075, 0.1, 0.125, 0.15, 0.175),
        hand_probe_m=(
            *itertools.product((-0.011, 0.011), (-0.0545, -0.0425, 0.0425, 0.0545), (0.0152, -0.01, -0.04)),
            *itertools.product((-0.038, 0, 0.038), (-0.045, 0, 0.045), (-0.0708,)),
        ),
        gripper_state=Dimension(name="gripper", meaning="gripper", unit="rad", low=0.003, high=0.824033),
        gripper_command=Dimension(name="gripper", meaning="gripper", unit="count", low=0, high=255),
    )
}
