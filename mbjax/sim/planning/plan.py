"""Turns a skill's moves into a fixed-size table of joint waypoints, so that no IK runs during a rollout."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxlie import SE3
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.arrays import AnyArray
from mbjax.sim.planning.collision import Obstacles, clearance_m
from mbjax.sim.planning.ik import Solution, solve_ik
from mbjax.sim.robots.kinematics import outline_centers, tool_pose
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import TARGET

KNOTS = 8  # Waypoints in each segment. Joints move linearly between them.
IK_ITERATIONS = 4  # Each waypoint starts from the last one, so few are needed.
JOINT_SPEED_RAD_S = 1.2
ARM_CLEARANCE_M, LOAD_CLEARANCE_M = 0.01, -0.003


class Phase(enum.IntEnum):
    """MolmoBot's stored ids."""

    IDLE = 0
    OPEN = 1
    PREGRASP = 2
    GRASP = 3
    CLOSE = 4
    LIFT = 5
    PREPLACE = 6
    PLACE = 7
    RETREAT = 8
    HOME = 9


class Move(NamedTuple):
    """Take the tool to `goal` along a constant twist, or the arm to `joints` along a line, then wait."""

    phase: Phase
    goal: SE3 | None = None  # In the world's frame.
    speed_m_s: float = np.inf
    wait_s: float = 0.0
    closed: bool = False
    carrying: bool = False
    joints: Float[AnyArray, " arm"] | None = None  # Only the last move that goes anywhere may have these.
    duration_s: float = 0.0  # At the least.


class Plan(NamedTuple):
    waypoints: Float[Array, "*world segment knot arm"]  # With both ends.
    moving_ticks: Int[Array, "*world segment"]
    ticks: Int[Array, "*world segment"]  # A segment of none is skipped.
    phase: Int[Array, "*world segment"]
    closed: Bool[Array, "*world segment"]
    carrying: Bool[Array, "*world segment"]


class Situation(NamedTuple):
    """The scene as it stands when a plan is made. Everything is in the world's frame."""

    base: SE3
    arm: Float[Array, " arm"]
    tool: SE3
    props: SE3
    bounds: Float[Array, "prop 2 3"]
    obstacles: Obstacles
    surface: Obstacles
    key: Array


def plan_moves(
    robot: Robot, period_s: float, now: Situation, moves: Sequence[Move], load: Float[Array, "point 3"]
) -> tuple[Plan, Bool[Array, ""]]:
    """The plan, and whether every waypoint has an IK solution and is clear. `load` outlines what the tool carries."""
    knots = np.linspace(0, 1, KNOTS + 1, dtype=np.float32)[1:, None]
    corners = jnp.stack([now.tool.wxyz_xyz, *(move.goal.wxyz_xyz for move in moves if move.goal is not None)])
    starts, ends = SE3(corners[:-1, None]), SE3(corners[1:, None])
    path = now.base.inverse() @ starts @ SE3.exp((starts.inverse() @ ends).log() * knots)

    def follow(previous: Array, goal: SE3) -> tuple[Array, Solution]:
        solution = solve_ik(robot, goal, previous, IK_ITERATIONS)
        return solution.arm, solution

    solutions = jax.lax.scan(follow, now.arm, SE3(path.wxyz_xyz.reshape(-1, 7)))[1]
    lengths_m = jnp.linalg.norm(ends.translation() - starts.translation(), axis=-1)[:, 0]
    solved, segments, length_m = zip(solutions.arm.reshape(len(lengths_m), KNOTS, -1), lengths_m, strict=True), [], []
    for move in moves:
        start = segments[-1][-1] if segments else now.arm
        line = start + knots * ((start if move.joints is None else move.joints) - start)
        arms, length = (line, 0.0) if move.goal is None else next(solved)
        segments.append(jnp.vstack([start, arms]))
        length_m.append(length)
    waypoints = jnp.stack(segments)

    def column(name: str) -> np.ndarray:
        return np.array([getattr(move, name) for move in moves])

    travel_rad = jnp.abs(jnp.diff(waypoints, axis=1)).sum(1).max(-1)
    moving_s = jnp.maximum(jnp.array(length_m) / column("speed_m_s"), travel_rad / JOINT_SPEED_RAD_S)
    moving_ticks = jnp.round(jnp.maximum(moving_s, column("duration_s")) / period_s).astype(jnp.int32)
    ticks = moving_ticks + np.ceil(column("wait_s") / period_s).astype(np.int32)
    plan = Plan(waypoints, moving_ticks, ticks, *(jnp.array(column(name)) for name in ("phase", "closed", "carrying")))

    going = np.array([move.goal is not None or move.joints is not None for move in moves])
    grasped, laden = np.maximum.accumulate(column("closed")), column("carrying") & (column("phase") != Phase.LIFT)
    each_knot = jax.vmap(lambda *knot: _is_clear(robot, now, load, *knot), (0, None, None))
    # Where the arm is now, it may well be close to something. The first segment takes it away from there.
    clear = jax.vmap(each_knot)(waypoints[going, 1:], grasped[going], laden[going]).at[0].set(True)
    return plan, solutions.converged.all() & clear.all()


def _is_clear(
    robot: Robot,
    now: Situation,
    load: Float[Array, "point 3"],
    arm: Float[Array, " arm"],
    grasped: Bool[Array, ""],
    laden: Bool[Array, ""],
) -> Bool[Array, ""]:
    tool, others = now.base @ tool_pose(robot, arm), now.obstacles.without(now.obstacles.owner == TARGET)
    hand_m = clearance_m(now.obstacles.without(grasped & (now.obstacles.owner == TARGET)), tool, robot.hand_probe)
    arm_m = others.distances(now.base @ outline_centers(robot, arm)) - robot.planning_radius_m[:, None]
    return (
        (hand_m > 0) & (arm_m.min() > ARM_CLEARANCE_M) & (~laden | (clearance_m(others, tool, load) > LOAD_CLEARANCE_M))
    )
