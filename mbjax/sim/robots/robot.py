"""A robot: an MJCF model, and the few facts that MJCF cannot state."""

import dataclasses
import functools
import math
import threading
from collections.abc import Callable
from typing import Literal, NamedTuple

import jax.numpy as jnp
import mujoco
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.arrays import single_precision
from mbjax.core.embodiment import Camera, Embodiment
from mbjax.core.fisheye import Fisheye
from mbjax.core.numeric import AnyArray, floats
from mbjax.sim import poses
from mbjax.sim.assets import meshes
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.meshes import Mesh
from mbjax.sim.robots.channels import Channel, Channels

LOOKS_GROUP, COLLIDER_GROUP, OUTLINE_GROUP = 2, 3, 4
SEGMENTS = 12  # Around each round part of the robot's looks.
BASE_JOINTS = 3  # A mobile robot's first joints are x, y and yaw, from where it started.

BaseFrame = Literal["world", "robot"]
Joints = Float[AnyArray, " joint"]


class Arm(NamedTuple):
    """The fingers are slides that are open at 0. The site `tool` approaches along z and closes along y."""

    joints: tuple[str, ...]
    fingers: tuple[str, ...]
    tool: str


class Mount(NamedTuple):
    """A camera of the model, with the most by which its pose and field of view may be off."""

    name: str
    shift_m: tuple[float, float, float]
    turn_deg: tuple[float, float, float]
    fov_deg: float
    lens: Fisheye | None = None


class Reach(NamedTuple):
    """Where an arm on a pedestal works well from above."""

    shoulder_m: float  # Above the base.
    stretch_m: tuple[float, float]  # How near to the shoulder, and how far from it, the wrist may be.
    wrist_m: tuple[float, float]  # How far behind and above the tool the wrist is.

    def holds(self, points: Float[AnyArray, "*batch 3"]) -> Bool[AnyArray, "*batch"]:
        """For points in the base's frame."""
        out_m = (points[..., 0] ** 2 + points[..., 1] ** 2) ** 0.5
        stretch_m = ((out_m - self.wrist_m[0]) ** 2 + (points[..., 2] + self.wrist_m[1] - self.shoulder_m) ** 2) ** 0.5
        return (out_m > self.stretch_m[0]) & (stretch_m > self.stretch_m[0]) & (stretch_m < self.stretch_m[1])

    @property
    def span_m(self) -> float:
        """No part gets further than this from the shoulder."""
        return self.stretch_m[1] + sum(self.wrist_m) + 0.05


class Outline(NamedTuple):
    """Spheres that cover the robot."""

    link: Int[np.ndarray, " sphere"]
    center: Float[np.ndarray, "sphere 3"]
    radius: Float[np.ndarray, " sphere"]
    solid: Bool[np.ndarray, " sphere"]  # Whether its link has a collider.


class Posed(NamedTuple):
    """In the frame of the model's root."""

    links: poses.Pose
    tool: Float[np.ndarray, "3"]  # Of the first arm.
    outline: Float[np.ndarray, "sphere 3"]


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Robot:
    """The model's root has no joint. Every joint is a hinge or a slide, with a position servo in the same order.

    Joints that no action covers stay as they start.
    """

    name: str
    spec: Callable[[], mujoco.MjSpec]
    arms: tuple[Arm, ...]  # From left to right.
    home: dict[str, float]  # Joints that are left out have 0, here
    start_noise: dict[str, float]  # and here.
    state_channels: tuple[Channel, ...]
    action_channels: tuple[Channel, ...]
    mounts: tuple[Mount, ...]
    hand_probe_m: tuple[tuple[float, float, float], ...]  # Points that outline the open hand, in the tool's frame.
    reach: Reach | None  # None for a mobile robot.
    crouch: dict[str, float] = dataclasses.field(default_factory=dict)  # The torso's joints, for low work.
    base_frame: BaseFrame = "world"  # Along whose axes a mobile robot's base is commanded.
    tuned: tuple[str, ...] = ()  # The joints whose gains a config has set. The reference simulator takes those too.
    meshes: Callable[[], dict[str, Mesh]] = dict  # The looks of named bodies, besides the model's primitives.

    @functools.cached_property
    def model(self) -> mujoco.MjModel:
        return self.spec().compile()

    @property
    def mobile(self) -> bool:
        return self.reach is None

    @functools.cached_property
    def joint_names(self) -> tuple[str, ...]:
        return tuple(self.model.joint(i).name for i in range(self.model.njnt))

    def vector(self, values: dict[str, float]) -> Float[np.ndarray, " joint"]:
        return floats([values.get(name, 0) for name in self.joint_names])

    @property
    def limits(self) -> Float[np.ndarray, "2 joint"]:
        return floats(self.model.jnt_range.T)

    @functools.cached_property
    def chains(self) -> Int[np.ndarray, "arm dof"]:
        """The joints that are planned together to move each hand."""
        base = list(range(BASE_JOINTS * self.mobile))
        return np.array([base + list(map(self.joint_names.index, arm.joints)) for arm in self.arms])

    @functools.cached_property
    def strokes_m(self) -> Float[np.ndarray, "arm joint"]:
        """Of each arm's fingers, and 0 for all other joints."""
        return floats([self.vector(dict.fromkeys(arm.fingers, 1)) * self.limits[1] for arm in self.arms])

    @functools.cached_property
    def states(self) -> Channels:
        return Channels.of(self.state_channels, self.joint_names)

    @functools.cached_property
    def actions(self) -> Channels:
        return Channels.of(self.action_channels, self.joint_names)

    def embodiment(self, period_s: float, cameras: tuple[Camera, ...]) -> Embodiment:
        action = list(self.actions.dimensions)
        if self.base_frame == "robot":
            action[:2] = (
                dataclasses.replace(item, name=f"base_{way}")
                for item, way in zip(action, ("forward", "left"), strict=False)
            )
        return Embodiment(
            robot=self.name, period_s=period_s, cameras=cameras, state=self.states.dimensions, action=tuple(action)
        )

    def state(self, joints: Joints, before: Joints | None = None) -> Float[AnyArray, " state"]:
        """What the real robot would report. One that reports velocities also needs its joints of a period `before`."""
        return self.states.from_joints(joints)

    def action(self, targets: Joints, joints: Joints) -> Float[Array, " action"]:
        """The command that sends the joints to their targets, whether or not it is within the action's limits."""
        values = self.actions.from_joints(targets) - self.actions.deltas * self.actions.from_joints(joints)
        return self._turned(jnp.asarray(values), -joints[BASE_JOINTS - 1])

    def servo_targets(self, action: Float[AnyArray, " action"], joints: Joints, held: Joints) -> Float[Array, " joint"]:
        """`held` are those of the period before, or the joints at the start."""
        values = self._turned(jnp.asarray(action), joints[BASE_JOINTS - 1])
        targets = self.actions.to_joints(values + self.actions.deltas * self.actions.from_joints(joints))
        return jnp.where(self.actions.covered, targets, held)

    @functools.cached_property
    def looks(self) -> dict[int, Asset]:
        """Of each link that has any, in that link's frame. A scene's material tints them."""
        links = {self.model.body(name).id - 1: [mesh] for name, mesh in self.meshes().items()}
        for geom in self._geoms(LOOKS_GROUP):
            mesh = _mesh(geom.type.item(), geom.size).moved(np.append(geom.pos, geom.quat))
            links.setdefault(geom.bodyid.item() - 1, []).append(mesh.colored(geom.rgba[:3], meshes.Look.MATERIAL))
        return {link: Asset.of(parts) for link, parts in links.items()}

    @functools.cached_property
    def outline(self) -> Outline:
        rows, solid = [], {geom.bodyid.item() for geom in self._geoms(COLLIDER_GROUP)}
        for geom in self._geoms(OUTLINE_GROUP):
            (radius, half_length), body = geom.size[:2], geom.bodyid.item()
            for z in np.linspace(-half_length, half_length, 1 + math.ceil(1.5 * half_length / radius)):
                rows.append((body - 1, poses.apply(np.append(geom.pos, geom.quat), (0, 0, z)), radius, body in solid))
        return Outline(*(single_precision(np.array(column)) for column in zip(*rows, strict=True)))

    @functools.cached_property
    def hands(self) -> tuple[str, ...]:
        """The body that each arm's fingers slide on."""
        model = self.model
        return tuple(
            model.body(model.body_parentid[model.joint(arm.fingers[0]).bodyid.item()]).name for arm in self.arms
        )

    @functools.cached_property
    def in_hand(self) -> Bool[np.ndarray, "arm sphere"]:
        """Which of the outline's spheres cover each hand. The hand's probe is more exact than they are."""
        bodies, hands = self.outline.link + 1, np.array([[self.model.body(name).id] for name in self.hands])
        return (bodies == hands) | (self.model.body_parentid[bodies] == hands)

    @property
    def hand_probe(self) -> Float[np.ndarray, "point 3"]:
        return floats(self.hand_probe_m)

    def posed(self, joints: Joints) -> Posed:
        """On the host, for drawing scenes."""
        data = vars(self._threads).get("data") or vars(self._threads).setdefault("data", mujoco.MjData(self.model))
        data.qpos = joints
        mujoco.mj_kinematics(self.model, data)
        links = np.hstack([data.xpos, data.xquat])[1:]
        outline = poses.apply(links[self.outline.link], self.outline.center)
        return Posed(links, data.site(self.arms[0].tool).xpos.copy(), outline)

    @functools.cached_property
    def _threads(self) -> threading.local:
        return threading.local()

    def _geoms(self, group: int) -> list:
        return list(map(self.model.geom, np.flatnonzero(self.model.geom_group == group)))

    def _turned(self, action: Float[Array, " action"], yaw_rad: Float[AnyArray, ""]) -> Float[Array, " action"]:
        if self.base_frame == "world":
            return action
        cos, sin, (x, y) = jnp.cos(yaw_rad), jnp.sin(yaw_rad), action[:2]
        return action.at[:2].set(jnp.stack([cos * x - sin * y, sin * x + cos * y]))


def _mesh(kind: int, size: np.ndarray) -> Mesh:
    if kind == mujoco.mjtGeom.mjGEOM_BOX:
        return meshes.box(size)
    builders = {mujoco.mjtGeom.mjGEOM_CAPSULE: meshes.capsule, mujoco.mjtGeom.mjGEOM_CYLINDER: meshes.cylinder}
    return builders[mujoco.mjtGeom(kind)](size[0], size[1], SEGMENTS)
