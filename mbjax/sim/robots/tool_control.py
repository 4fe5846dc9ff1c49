"""A mobile robot that is told where its tools should be and how fast to drive: section 5 of SimVLA."""

import dataclasses
import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
from jaxlie import SE3, SO3
from jaxtyping import Array, Bool, Float

from mbjax.core.actions import nearest_command
from mbjax.core.arrays import stack
from mbjax.core.embodiment import Camera, Dimension, Embodiment
from mbjax.core.numeric import AnyArray, floats
from mbjax.sim.planning.chain import Chain, build_chain, tool_pose
from mbjax.sim.planning.ik import Solution, pursue
from mbjax.sim.poses import Pose, to_se3, upright
from mbjax.sim.robots.robot import BASE_JOINTS, Joints, Robot

SIDES = ("left", "right")
ARM_VALUES = 10  # A position, two columns of a rotation matrix, and the gripper.
BASE_SPEEDS = {"base_forward": (0.6, "m/s"), "base_left": (0.6, "m/s"), "base_turn": (1.5, "rad/s")}
BASE_LEAD = np.array([0.15, 0.15, 0.4], np.float32)  # The most by which a blocked base's targets run ahead of it.
JOINT_SPEED_RAD_S = 3.0
ELBOW_RETURN_S = 1.5  # An arm with a joint to spare drifts back toward its home posture in about this time.

Values = Float[AnyArray, "*batch 23"]
Planar = Float[AnyArray, "3"]  # x, y and yaw, or their rates.


def _arm_dimensions(side: str) -> list[Dimension]:
    bounds_m = {"x": (-1.2, 1.2), "y": (-1.2, 1.2), "z": (0, 2.2)}
    return [
        *(
            Dimension(name=f"{side}_{axis}", meaning="tool_position", unit="m", low=low, high=high)
            for axis, (low, high) in bounds_m.items()
        ),
        *(
            Dimension(name=f"{side}_rotation_{i}", meaning="tool_rotation_6d", unit="1", low=-1, high=1)
            for i in range(6)
        ),
        Dimension(name=f"{side}_gripper", meaning="gripper", unit="fraction", low=0, high=1),
    ]


DIMENSIONS = (
    *(item for side in SIDES for item in _arm_dimensions(side)),
    *(
        Dimension(name=name, meaning="base_velocity", unit=unit, low=-most, high=most)
        for name, (most, unit) in BASE_SPEEDS.items()
    ),
)


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class ToolRobot(Robot):
    """Its state and its action are `DIMENSIONS`. Its channels only name the joints that they stand for.

    `tools` are always the model's two tool sites, in the base's frame. The values describe another frame on each hand,
    with Anubis's axes: it approaches along z and closes along x, and the wrist camera is on its -y side.
    """

    period_s: float
    setback_m: float  # Of that frame, behind the site.
    footprint_m: tuple[float, float, float]  # How far the base reaches behind, ahead and to each side.

    @functools.cached_property
    def arm_joints(self) -> np.ndarray:
        return self.chains[:, BASE_JOINTS:]

    @functools.cached_property
    def arm_chains(self) -> tuple[Chain, ...]:
        """Each arm alone, in the base's frame."""
        home = self.vector(self.home)
        return tuple(
            build_chain(self.model, ids, arm.tool, self.outline, home)
            for ids, arm in zip(self.arm_joints, self.arms, strict=True)
        )

    @property
    def site_from_frame(self) -> Pose:
        return floats(upright((0, 0, -self.setback_m), -math.pi / 2))

    @property
    def home_tools(self) -> SE3:
        return self.tools_at(self.vector(self.home))

    @property
    def closing_s(self) -> float:
        """How long a gripper takes from open to closed."""
        finger = self.joint_names.index(self.arms[0].fingers[0])
        return float(
            self.limits[1, finger] * self.model.dof_damping[finger] / self.model.actuator_forcerange[finger, 1]
        )

    def embodiment(self, period_s: float, cameras: tuple[Camera, ...]) -> Embodiment:
        return Embodiment(robot=self.name, period_s=period_s, cameras=cameras, state=DIMENSIONS, action=DIMENSIONS)

    def tools_at(self, joints: Joints) -> SE3:
        return jax.vmap(tool_pose)(stack(self.arm_chains), joints[self.arm_joints])

    def command(self, tools: SE3, closed: Float[AnyArray, " arm"], velocity: Planar) -> Float[Array, "23"]:
        frames = tools @ to_se3(self.site_from_frame)
        columns = frames.rotation().as_matrix().mT[:, :2].reshape(-1, 6)
        arms = jnp.hstack([frames.translation(), columns, jnp.asarray(closed, jnp.float32)[:, None]])
        return jnp.append(arms, jnp.asarray(velocity))

    def tools_of(self, values: Values) -> SE3:
        """The columns are made orthonormal by Gram-Schmidt."""
        position, x, y = jnp.split(_by_arm(values)[..., :9], 3, axis=-1)
        x = _unit(x)
        y = _unit(y - x * (x * y).sum(-1, keepdims=True))
        rotation = SO3.from_matrix(jnp.stack([x, y, jnp.cross(x, y)], axis=-1))
        return SE3.from_rotation_and_translation(rotation, position) @ to_se3(self.site_from_frame).inverse()

    def grippers_of(self, values: Values) -> Float[Array, "*batch arm"]:
        return _by_arm(values)[..., -1]

    def state(self, joints: Joints, before: Joints | None = None) -> Float[Array, "23"]:
        """The base's velocity is its mean since `before`, one period ago."""
        closed = (joints[None] * self.strokes_m).sum(1) / np.square(self.strokes_m).sum(1)
        before = joints if before is None else before
        velocity = velocity_between(before[:BASE_JOINTS], joints[:BASE_JOINTS], self.period_s)
        return self.command(self.tools_at(joints), closed, velocity)

    def action(self, targets: Joints, joints: Joints) -> Float[Array, "23"]:
        return self.state(targets, joints)

    def servo_targets(self, action: Float[AnyArray, "23"], joints: Joints, held: Joints) -> Float[Array, " joint"]:
        """They carry on from those `held` so far. So neither the base nor an elbow drifts under a load."""
        action, base = nearest_command(DIMENSIONS, jnp.asarray(action)), joints[:BASE_JOINTS]
        targets, _ = self.track(self.tools_of(action), held)
        driven = drive(held[:BASE_JOINTS], action[-BASE_JOINTS:], self.period_s)
        targets = targets.at[:BASE_JOINTS].set(jnp.clip(driven, base - BASE_LEAD, base + BASE_LEAD))
        return jnp.where(self.strokes_m.any(0), (self.grippers_of(action)[:, None] * self.strokes_m).sum(0), targets)

    def track(self, tools: SE3, held: Joints) -> tuple[Float[Array, " joint"], Bool[Array, " arm"]]:
        """The arms' targets one period on, and whether each puts its tool where it should be."""

        def follow(chain: Chain, goal: SE3, q: Float[Array, " dof"]) -> Solution:
            # The solver takes back the part of this pull that would move the tool.
            pull = (len(q) > 6) * self.period_s / ELBOW_RETURN_S * (chain.home - q)
            found = pursue(chain, goal, q + pull)
            excess = jnp.maximum(jnp.abs(found.q - q).max() / (JOINT_SPEED_RAD_S * self.period_s), 1)
            step = jnp.nan_to_num((found.q - q) / excess)  # Columns that span no plane hold the arm still.
            return Solution(q + step, found.converged & (excess == 1))

        held = jnp.asarray(held)
        solved = jax.vmap(follow)(stack(self.arm_chains), tools, held[self.arm_joints])
        return held.at[self.arm_joints].set(solved.q), solved.converged


def drive(pose: Planar, velocity: Planar, period_s: float) -> Float[Array, "3"]:
    """Where a base stands a period later. The velocity is along its own axes, as they lie halfway through."""
    step = period_s * jnp.asarray(velocity)
    return pose + _turned(step, pose[2] + step[2] / 2)


def velocity_between(start: Planar, end: Planar, period_s: float) -> Float[Array, "3"]:
    """Undoes `drive`."""
    return _turned(jnp.asarray(end - start), -(start[2] + end[2]) / 2) / period_s


def _turned(vector: Float[Array, "3"], yaw_rad: Float[AnyArray, ""]) -> Float[Array, "3"]:
    cos, sin, (x, y, turn) = jnp.cos(yaw_rad), jnp.sin(yaw_rad), vector
    return jnp.stack([cos * x - sin * y, sin * x + cos * y, turn])


def _by_arm(values: Values) -> Float[Array, "*batch arm 10"]:
    return jnp.asarray(values)[..., :-BASE_JOINTS].reshape(*values.shape[:-1], len(SIDES), ARM_VALUES)


def _unit(vector: Float[Array, "*batch 3"]) -> Float[Array, "*batch 3"]:
    return vector / jnp.linalg.norm(vector, axis=-1, keepdims=True)
