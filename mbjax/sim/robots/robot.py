"""A robot: an MJCF file, and the few facts that MJCF cannot state."""

import dataclasses
import functools
import itertools
import math
import pathlib
import threading
from typing import Literal, NamedTuple

import jax.numpy as jnp
import mujoco
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.arrays import AnyArray, single_precision
from mbjax.core.embodiment import Camera, Dimension, Embodiment
from mbjax.sim import poses
from mbjax.sim.assets import meshes
from mbjax.sim.assets.asset import Asset

LOOKS_GROUP, COLLIDER_GROUP, OUTLINE_GROUP = 2, 3, 4
SEGMENTS = 12  # Around each round part of the robot's looks.

RobotName = Literal["fr3"]


class Outline(NamedTuple):
    """Spheres that cover the arm."""

    link: Int[np.ndarray, " sphere"]
    center: Float[np.ndarray, "sphere 3"]
    radius: Float[np.ndarray, " sphere"]
    solid: Bool[np.ndarray, " sphere"]  # Whether its link has a collider.


class Posed(NamedTuple):
    """Positions in the base's frame."""

    tool: Float[np.ndarray, "3"]
    outline: Float[np.ndarray, "sphere 3"]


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
    shoulder_m: float  # Above the base.
    stretch_m: tuple[float, float]  # How near to the shoulder, and how far from it, the wrist works well.
    wrist_m: tuple[float, float]  # How far behind and above the tool the wrist is, with the hand upright.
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

    @functools.cached_property
    def looks(self) -> tuple[Asset, ...]:
        """Of each link, in that link's frame. A scene's material tints them."""
        links: list[list[meshes.Mesh]] = [[] for _ in range(self.model.nbody - 1)]
        for geom in self._geoms(LOOKS_GROUP):
            mesh = _mesh(geom.type.item(), geom.size).moved(np.append(geom.pos, geom.quat))
            links[geom.bodyid.item() - 1].append(mesh.colored(geom.rgba[:3], meshes.Look.MATERIAL))
        return tuple(map(Asset.of, links))

    @functools.cached_property
    def outline(self) -> Outline:
        rows, solid = [], {geom.bodyid.item() for geom in self._geoms(COLLIDER_GROUP)}
        for geom in self._geoms(OUTLINE_GROUP):
            (radius, half_length), body = geom.size[:2], geom.bodyid.item()
            for z in np.linspace(-half_length, half_length, 1 + math.ceil(1.5 * half_length / radius)):
                rows.append((body - 1, poses.apply(np.append(geom.pos, geom.quat), (0, 0, z)), radius, body in solid))
        return Outline(*(single_precision(np.array(column)) for column in zip(*rows, strict=True)))

    @property
    def hand_probe(self) -> Float[np.ndarray, "point 3"]:
        return np.array(self.hand_probe_m, np.float32)

    @property
    def planning_radius_m(self) -> Float[np.ndarray, " sphere"]:
        """Of the outline. Plans leave out the hand's spheres, since its probe is more exact."""
        return np.where(self.outline.link == self.model.site("tool").bodyid - 1, -np.inf, self.outline.radius)

    def posed(self, joints: Float[np.ndarray, " joint"]) -> Posed:
        """On the host, for drawing scenes."""
        data = vars(self._threads).get("data") or vars(self._threads).setdefault("data", mujoco.MjData(self.model))
        data.qpos = joints
        mujoco.mj_kinematics(self.model, data)
        links = np.hstack([data.xpos, data.xquat])[1:]
        return Posed(data.site("tool").xpos.copy(), poses.apply(links[self.outline.link], self.outline.center))

    def reaches(self, points: Float[AnyArray, "*batch 3"]) -> Bool[AnyArray, "*batch"]:
        """Whether the hand can stand upright over points in the base's frame."""
        out_m = (points[..., 0] ** 2 + points[..., 1] ** 2) ** 0.5
        stretch_m = ((out_m - self.wrist_m[0]) ** 2 + (points[..., 2] + self.wrist_m[1] - self.shoulder_m) ** 2) ** 0.5
        return (out_m > self.stretch_m[0]) & (stretch_m > self.stretch_m[0]) & (stretch_m < self.stretch_m[1])

    @property
    def span_m(self) -> float:
        """No part gets further than this from the shoulder."""
        return self.stretch_m[1] + sum(self.wrist_m) + 0.05

    @functools.cached_property
    def _threads(self) -> threading.local:
        return threading.local()

    def _geoms(self, group: int) -> list:
        return list(map(self.model.geom, np.flatnonzero(self.model.geom_group == group)))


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
            *itertools.product((-0.018, 0.018), (-0.075, 0.075), (-0.04, -0.07)),  # The real hand's knuckles.
            *itertools.product((-0.038, 0, 0.038), (-0.045, 0, 0.045), (-0.0708,)),
            *itertools.product((-0.105,), (-0.06, 0, 0.06), (-0.138,)),  # The camera.
        ),
        shoulder_m=0.333,
        stretch_m=(0.27, 0.69),
        wrist_m=(0.088, 0.263),
        gripper_state=Dimension(name="gripper", meaning="gripper", unit="rad", low=0.003, high=0.824033),
        gripper_command=Dimension(name="gripper", meaning="gripper", unit="count", low=0, high=255),
    )
}
