"""Finds joints for a few candidate lists of moves, and chooses among them. There is one way for each kind of robot."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxlie import SE3, SO3
from jaxtyping import Array, Bool, Float

from mbjax.core.arrays import take
from mbjax.sim.planning.collision import Obstacles
from mbjax.sim.planning.ik import Solution, solve_ik
from mbjax.sim.planning.motion import APPROACH_KNOTS, MotionConfig, plan_motion
from mbjax.sim.planning.plan import KNOTS, Move, Situation, tool_path
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import TARGET

IK_ITERATIONS = 4  # Each waypoint starts from the last one, so few are needed.


class Solved(NamedTuple):
    knots: Float[Array, "knot dof"]
    feasible: Bool[Array, ""]


def follow(robot: Robot, now: Situation, moves: Sequence[Move]) -> Solved:
    """For an arm on a pedestal: IK at each knot in turn, with no thought for obstacles."""

    def step(previous: Array, goal: SE3) -> tuple[Array, Solution]:
        solution = solve_ik(now.chain, goal, previous, IK_ITERATIONS)
        return solution.q, solution

    path = now.root.inverse() @ tool_path([now.tool, *_goals(moves)])
    solutions = jax.lax.scan(step, now.joints[robot.chains[0]], path)[1]
    return Solved(solutions.q, solutions.converged.all())


class Track(NamedTuple):
    """A mobile robot's way from its first goal on, in the frame of its root."""

    path: SE3
    moved: SE3  # How the target has moved by each knot.


def lay_track(now: Situation, moves: Sequence[Move]) -> Track:
    goals = _goals(moves)
    path = SE3(jnp.vstack([goals[0].wxyz_xyz, tool_path(goals).wxyz_xyz]))
    carrying = np.append(False, np.repeat([move.carrying for move in moves if move.goal is not None][1:], KNOTS))
    grasp = carrying.argmax() - 1
    held_at = np.maximum.accumulate(np.where(carrying, np.arange(len(carrying)), grasp))
    swivels = jnp.array([move.swivel_rad for move in moves if move.goal is not None])
    swivel = SO3.from_x_radians(jnp.interp(np.arange(len(carrying)) / KNOTS, np.arange(len(goals)), swivels))
    return Track(
        now.root.inverse() @ path @ SE3.from_rotation(swivel), take(path, held_at) @ take(path, grasp).inverse()
    )


def navigate(
    robot: Robot, config: MotionConfig, now: Situation, tracks: Track, usable: Bool[Array, " goal"], target: Obstacles
) -> tuple[Solved, Array]:
    """For a mobile robot: a free motion to the start of one of the tracks, and then that track, with its number."""

    def seen_from(obstacles: Obstacles, pose: SE3) -> Obstacles:
        with jax.default_matmul_precision("highest"):
            return obstacles._replace(own_from_world=obstacles.own_from_world @ pose.as_matrix())

    still = seen_from(now.obstacles.without(now.obstacles.owner == TARGET), now.root)
    moving = jax.vmap(lambda moved: seen_from(target, moved.inverse() @ now.root))(take(tracks.moved, usable.argmax()))
    start = now.joints[jnp.asarray(robot.chains)[now.arm]]
    motion = plan_motion(now.chain, start, tracks.path, usable, still, moving, now.key, config)
    return Solved(jnp.vstack([motion.approach[1:], motion.along[1:]]), motion.feasible), motion.goal


def with_approach(moves: Sequence[Move]) -> list[Move]:
    """The first move with a goal takes as many segments as the free motion has."""
    first = next(i for i, move in enumerate(moves) if move.goal is not None)
    return [*moves[:first], *[moves[first]] * (APPROACH_KNOTS // KNOTS), *moves[first + 1 :]]


def _goals(moves: Sequence[Move]) -> list[SE3]:
    return [move.goal for move in moves if move.goal is not None]
