"""Turns a skill's moves into a fixed-size table of joint waypoints, so that no IK runs during a rollout."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxlie import SE3
from jaxtyping import Array, Bool, Float, Int

from mbjax.sim.assets.bank import Colliders
from mbjax.sim.planning.collision import hand_clearance_m
from mbjax.sim.planning.ik import Solution, solve_ik
from mbjax.sim.robots.kinematics import tool_pose
from mbjax.sim.robots.robot import Robot

KNOTS = 8  # Waypoints in each segment. Joints move linearly between them.
IK_ITERATIONS = 4  # Each waypoint starts from the last one, so few are needed.
JOINT_SPEED_RAD_S = 1.2


class Phase(enum.IntEnum):
    """MolmoBot's stored ids."""

    IDLE = 0
    OPEN = 1
    PREGRASP = 2
    GRASP = 3
    CLOSE = 4
    LIFT = 5


class Move(NamedTuple):
    """Take the tool to `goal` along a constant twist, then wait. Without a goal, only wait."""

    phase: Phase
    goal: SE3 | None = None  # In the world's frame.
    speed_m_s: float = 1.0
    wait_s: float = 0.0
    closed: bool = False
    carrying: bool = False


class Plan(NamedTuple):
    waypoints: Float[Array, "*world segment knot arm"]  # With both ends.
    moving_ticks: Int[Array, "*world segment"]
    ticks: Int[Array, "*world segment"]
    phase: Int[Array, "*world segment"]
    closed: Bool[Array, "*world segment"]
    carrying: Bool[Array, "*world segment"]
    feasible: Bool[Array, "*world"]


def plan_moves(
    robot: Robot,
    period_s: float,
    world_from_base: SE3,
    arm: Float[Array, " arm"],
    moves: Sequence[Move],
    obstacles: Colliders,
) -> Plan:
    """The plan is feasible if every waypoint has an IK solution and the open hand meets no obstacle on the way."""
    keys = [world_from_base @ tool_pose(robot, arm)]
    for move in moves:
        keys.append(keys[-1] if move.goal is None else move.goal)
    corners = jnp.stack([key.wxyz_xyz for key in keys])
    starts, ends = SE3(corners[:-1, None]), SE3(corners[1:, None])
    path = starts @ SE3.exp((starts.inverse() @ ends).log() * jnp.linspace(0, 1, KNOTS + 1)[1:, None])

    def follow(previous: Array, goal: SE3) -> tuple[Array, Solution]:
        solution = solve_ik(robot, world_from_base.inverse() @ goal, previous, IK_ITERATIONS)
        return solution.arm, solution

    solutions = jax.lax.scan(follow, arm, SE3(path.wxyz_xyz.reshape(-1, 7)))[1]
    chain = jnp.concatenate([arm[None], solutions.arm])
    waypoints = jnp.stack([chain[i * KNOTS : (i + 1) * KNOTS + 1] for i in range(len(moves))])

    def column(name: str) -> Array:
        return jnp.array([getattr(move, name) for move in moves])

    length_m = jnp.linalg.norm(ends.translation() - starts.translation(), axis=-1)[:, 0]
    travel_rad = jnp.abs(jnp.diff(waypoints, axis=1)).sum(1).max(-1)
    moving_s = jnp.maximum(length_m / column("speed_m_s"), travel_rad / JOINT_SPEED_RAD_S)
    moving_ticks = jnp.round(moving_s / period_s).astype(jnp.int32)
    clearance_m = jax.vmap(jax.vmap(lambda pose: hand_clearance_m(robot, pose, obstacles)))(path)
    return Plan(
        waypoints=waypoints,
        moving_ticks=moving_ticks,
        ticks=jnp.maximum(moving_ticks + jnp.ceil(column("wait_s") / period_s).astype(jnp.int32), 1),
        phase=column("phase").astype(jnp.int32),
        closed=column("closed"),
        carrying=column("carrying"),
        feasible=solutions.converged.all() & ((clearance_m > 0) | column("closed")[:, None]).all(),
    )
