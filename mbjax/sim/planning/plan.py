"""A skill's moves, and the fixed-size table of joint waypoints that they become. No IK runs during a rollout."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxlie import SE3
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.arrays import take
from mbjax.core.numeric import AnyArray
from mbjax.sim.planning.chain import Chain
from mbjax.sim.planning.collision import Obstacles, clearance_m
from mbjax.sim.robots.kinematics import link_poses, outline_centers, tool_poses
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import TARGET, Hinges

KNOTS = 8  # Waypoints in each segment. Joints move linearly between them.
LOAD_CLEARANCE_M = -0.003


class Phase(enum.IntEnum):
    """MolmoBot's stored ids, and ours for working a door or a drawer, for driving and for pouring."""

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
    ARTICULATE = 10
    DRIVE = 11
    POUR = 12


class Move(NamedTuple):
    """Take the tool to `goal` along a constant twist, or the robot to `joints` along a line, then wait."""

    phase: Phase
    goal: SE3 | None = None  # In the world's frame.
    speed_m_s: float = np.inf
    wait_s: float = 0.0
    closed: bool = False
    carrying: bool = False
    joints: Float[AnyArray, " joint"] | None = None  # Only before all goals, or after them.
    duration_s: float = 0.0  # At the least.
    swivel_rad: Float[Array, ""] | float = 0.0  # By which a mobile robot's hand ends up turned about its x axis.


class Plan(NamedTuple):
    waypoints: Float[Array, "*world segment knot joint"]  # With both ends.
    moving_ticks: Int[Array, "*world segment"]
    ticks: Int[Array, "*world segment"]  # A segment of none is skipped.
    phase: Int[Array, "*world segment"]
    closed: Bool[Array, "*world segment"]
    carrying: Bool[Array, "*world segment"]


class Situation(NamedTuple):
    """The scene as it stands when a plan is made. Everything but the chain is in the world's frame."""

    root: SE3
    joints: Float[Array, " joint"]
    posture: Float[Array, " joint"]  # The same, with the torso where it will work.
    arm: Int[Array, ""]
    chain: Chain  # Of that arm, in that posture.
    tool: SE3
    props: SE3
    bounds: Float[Array, "prop 2 3"]
    hinge: Hinges  # Of the target,
    opening: Float[Array, ""]  # and where it stands.
    obstacles: Obstacles
    surface: Obstacles
    key: Array


def tool_path(keys: Sequence[SE3]) -> SE3:
    """The knots from each key pose to the next, along a constant twist, without the first key."""
    corners = jnp.stack([key.wxyz_xyz for key in keys])
    starts, ends = SE3(corners[:-1, None]), SE3(corners[1:, None])
    return SE3((starts @ SE3.exp((starts.inverse() @ ends).log() * _SHARES)).wxyz_xyz.reshape(-1, 7))


def tabulate(
    robot: Robot,
    now: Situation,
    moves: Sequence[Move],
    solved: Float[Array, "knot dof"],
    period_s: float,
    joint_speed: float,
) -> Plan:
    """`solved` holds the chain's joints at the knots of every move that has a goal."""
    active, solutions = jnp.asarray(robot.chains)[now.arm], iter(solved.reshape(-1, KNOTS, solved.shape[-1]))
    segments, lengths_m, tool = [], [], now.tool
    for move in moves:
        start = segments[-1][-1] if segments else now.joints
        knots = start + _SHARES * ((start if move.joints is None else move.joints) - start)
        segments.append(jnp.vstack([start, knots if move.goal is None else knots.at[:, active].set(next(solutions))]))
        before, tool = tool, tool if move.goal is None else move.goal
        lengths_m.append(jnp.linalg.norm(tool.translation() - before.translation()))
    waypoints = jnp.stack(segments)
    travel = jnp.abs(jnp.diff(waypoints[..., active], axis=1)).max(-1).sum(1)
    moving_s = jnp.maximum(jnp.array(lengths_m) / _column(moves, "speed_m_s"), travel / joint_speed)
    moving_ticks = jnp.round(jnp.maximum(moving_s, _column(moves, "duration_s")) / period_s).astype(jnp.int32)
    ticks = moving_ticks + np.ceil(_column(moves, "wait_s") / period_s - 1e-6).astype(np.int32)
    flags = (jnp.array(_column(moves, name)) for name in ("phase", "closed", "carrying"))
    return Plan(waypoints, moving_ticks, ticks, *flags)


def is_clear(
    robot: Robot, now: Situation, moves: Sequence[Move], plan: Plan, load: Float[Array, "point 3"], margin_m: float
) -> Bool[Array, ""]:
    """Whether the robot, its open hand and the points `load` that the tool carries meet nothing at any waypoint."""
    others = now.obstacles.without(now.obstacles.owner == TARGET)
    radius_m = jnp.where(jnp.asarray(robot.in_hand)[now.arm], -jnp.inf, robot.outline.radius)

    def at_knot(joints: Float[Array, " joint"], grasped: Bool[Array, ""], laden: Bool[Array, ""]) -> Bool[Array, ""]:
        links = now.root @ link_poses(robot, joints)
        tool, centers = jax.lax.optimization_barrier(
            (take(tool_poses(robot, links), now.arm), outline_centers(robot, links))
        )
        hand_m = clearance_m(now.obstacles.without(grasped & (now.obstacles.owner == TARGET)), tool, robot.hand_probe)
        body_m = (others.distances(centers) - radius_m[:, None]).min()
        return (hand_m > 0) & (body_m > margin_m) & (~laden | (clearance_m(others, tool, load) > LOAD_CLEARANCE_M))

    going = np.array([move.goal is not None or move.joints is not None for move in moves])
    grasped = np.maximum.accumulate(_column(moves, "closed"))
    laden = np.isin(_column(moves, "phase"), (Phase.PREPLACE, Phase.PLACE))
    clear = jax.vmap(jax.vmap(at_knot, (0, None, None)))(plan.waypoints[going, 1:], grasped[going], laden[going])
    # Where the robot is now, it may well be close to something. The first segment takes it away from there.
    return clear[1:].all()


def _column(moves: Sequence[Move], name: str) -> np.ndarray:
    return np.array([getattr(move, name) for move in moves])


_SHARES = np.linspace(0, 1, KNOTS + 1, dtype=np.float32)[1:, None]
