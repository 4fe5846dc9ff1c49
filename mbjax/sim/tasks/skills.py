"""Skills: the moves that bring something about, at the speeds of section 5 of MolmoBot."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxlie import SE3, SO3
from jaxtyping import Array, Bool, Float

from mbjax.core.arrays import choose, take
from mbjax.core.config import Fraction, NonNegative, Positive, record
from mbjax.sim.planning.chain import tool_pose
from mbjax.sim.planning.collision import clearance_m
from mbjax.sim.planning.plan import Move, Phase, Situation
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.scene import PARTNER, TARGET

DETOUR_M = 0.1
ARCS, SWIVEL = 2, 0.75
SPOTS, SPOT_GAP_M, SPOT_INSET_M, DROP_M = 32, (0.005, 0.025), 0.03, 0.01


@record
class SkillConfig:
    travel_m_s: Positive = 0.2
    careful_m_s: Positive = 0.08
    joint_speed: Positive = 1.2  # In radians or meters a second.
    pregrasp_m: Positive = 0.04
    lift_m: Positive = 0.08
    preplace_m: Positive = 0.07
    retreat_m: Positive = 0.05
    settle_s: NonNegative = 0.1
    close_s: Positive = 0.5
    open_s: Positive = 0.25
    home_s: Positive = 4.0
    idle_s: NonNegative = 2.0
    crouch_s: Positive = 1.0
    opening: Fraction = 0.74  # The share of its travel to which a door or a drawer is taken.


class Attempt(NamedTuple):
    """One way to go about a task."""

    robot: Robot
    config: SkillConfig
    now: Situation
    grasp: SE3
    detour: Bool[Array, ""]  # Whether to travel high above everything, where the paper would go straight.


class Route(NamedTuple):
    moves: list[Move]
    goal: SE3  # Where the tool takes the target.


def pick(attempt: Attempt) -> Route:
    config, grasp = attempt.config, attempt.grasp
    goal = raised(grasp, config.lift_m)
    lift = Move(Phase.LIFT, goal, config.careful_m_s, config.settle_s, closed=True, carrying=True)
    # A mobile robot often comes from the side.
    pregrasp = (backed if attempt.robot.mobile else raised)(grasp, config.pregrasp_m)
    return Route([*take_hold(attempt, pregrasp), lift], goal)


def place_on(attempt: Attempt) -> Route:
    """Lets go over the middle of the partner, level with its top."""
    now = attempt.now
    across = now.props.translation()[PARTNER, :2] - now.props.translation()[TARGET, :2]
    return move_by(attempt, jnp.append(across, now.bounds[PARTNER, 1, 2] - now.bounds[TARGET, 0, 2]))


def place_next_to(attempt: Attempt) -> Route:
    """Lets go at a free spot beside the partner, where the boxes around the two are a small gap apart."""
    now, (angle, gap_m, luck) = attempt.now, jax.random.uniform(attempt.now.key, (3, SPOTS))
    centers, halves = now.bounds.mean(1), (now.bounds[:, 1] - now.bounds[:, 0]) / 2
    direction = jnp.stack([jnp.cos(2 * np.pi * angle), jnp.sin(2 * np.pi * angle)], axis=1)
    apart_m = (halves[TARGET] + halves[PARTNER])[:2] + (SPOT_GAP_M[0] + gap_m * np.ptp(SPOT_GAP_M))[:, None]
    spots = centers[PARTNER, :2] + direction * (apart_m / jnp.abs(direction)).min(1, keepdims=True)
    rise_m = now.bounds[PARTNER, 0, 2] + DROP_M - now.bounds[TARGET, 0, 2]
    shifts = jnp.column_stack([spots - centers[TARGET, :2], jnp.full(SPOTS, rise_m)])
    others = now.obstacles.without(now.obstacles.owner == TARGET)
    in_the_way = jnp.vstack([box_points(now.bounds[TARGET]), attempt.grasp @ attempt.robot.hand_probe])

    room_m = jax.vmap(lambda shift: clearance_m(others, SE3.from_translation(shift), in_the_way))(shifts)
    local = now.surface.local(centers[TARGET] + shifts)
    inset_m = (now.surface.half[:, :2] - jnp.abs(jnp.hstack(local[:2]))).min(1)
    free = (room_m > 0.003) & (inset_m > SPOT_INSET_M + halves[TARGET, :2].max() / 2)
    if reach := attempt.robot.reach:
        free &= reach.holds(now.root.inverse() @ (attempt.grasp.translation() + shifts))
    return move_by(attempt, shifts[(free + luck).argmax()])


def articulate(attempt: Attempt) -> Route:
    """Holds the handle, and takes it along its joint. That is a constant twist, cut up for the sake of more knots."""
    config, now, grasp = attempt.config, attempt.now, attempt.grasp
    twist = jnp.append(now.hinge.slides * now.hinge.axis, ~now.hinge.slides * now.hinge.axis)
    twist *= jnp.maximum(config.opening * now.hinge.travel - now.opening, 0)
    leaf = take(now.props, TARGET)
    goals = [leaf @ SE3.exp(twist * (i + 1) / ARCS) @ leaf.inverse() @ grasp for i in range(ARCS)]
    # A drop-down door ends with its handle underneath. The hand stays nearly level, and lets the round bar turn in it.
    axis = leaf.rotation() @ twist[3:]
    swivel_rad = -SWIVEL * (grasp.rotation().inverse() @ axis.at[2].set(0))[0]
    arcs = [
        Move(Phase.ARTICULATE, goal, config.travel_m_s, closed=True, carrying=True, swivel_rad=swivel_rad * i / ARCS)
        for i, goal in enumerate(goals, 1)
    ]
    let_go = [Move(Phase.ARTICULATE, wait_s=config.settle_s, closed=True), Move(Phase.OPEN, wait_s=config.open_s)]
    away = goals[-1] @ SE3.from_translation(SO3.from_x_radians(swivel_rad) @ jnp.array([0, 0, -config.retreat_m]))
    retreat = Move(Phase.RETREAT, away, config.travel_m_s, config.settle_s, swivel_rad=swivel_rad)
    return Route([*take_hold(attempt, backed(grasp, config.pregrasp_m)), *arcs, *let_go, retreat], goals[-1])


def box_points(bounds: Float[Array, "2 3"]) -> Float[Array, "point 3"]:
    """The corners of a box, and the middles of its upright edges and of its top and bottom."""
    shares = np.array([(x, y, z) for x in (0, 0.5, 1) for y in (0, 0.5, 1) for z in (0, 1)], np.float32)
    return bounds[0] + shares * (bounds[1] - bounds[0])


def take_hold(attempt: Attempt, pregrasp: SE3) -> list[Move]:
    """Goes to the grasp by way of `pregrasp`, and closes. A mobile robot gets there by a planned motion."""
    robot, config, now, grasp, detour = attempt
    above = raised(pregrasp, detour * DETOUR_M)
    if robot.mobile:
        way = [Move(Phase.PREGRASP, joints=now.posture, duration_s=config.crouch_s), Move(Phase.PREGRASP, pregrasp)]
    else:
        way = [Move(Phase.PREGRASP, goal, config.travel_m_s) for goal in (level_with(now.tool, above), above, pregrasp)]
    close = Move(Phase.CLOSE, wait_s=config.close_s, closed=True)
    return [*way, Move(Phase.GRASP, grasp, config.careful_m_s, config.settle_s), close]


def move_by(attempt: Attempt, shift: Float[Array, "3"]) -> Route:
    """Picks the target up and puts it down so far away. An arm on a pedestal then goes home."""
    robot, config, now, grasp, detour = attempt
    tallest_m = now.bounds[1:, 1, 2].max() - now.bounds[TARGET, 0, 2]
    rise_m = jnp.maximum(shift[2], 0) + config.preplace_m
    lifted = raised(grasp, jnp.maximum(rise_m, jnp.where(detour, tallest_m + 0.02, 0)))
    goal = SE3.from_translation(shift) @ grasp
    retreat = backed(goal, config.retreat_m)
    moves = [
        *take_hold(attempt, backed(grasp, config.pregrasp_m)),
        Move(Phase.LIFT, lifted, config.careful_m_s, closed=True, carrying=True),
        Move(Phase.PREPLACE, level_with(goal, lifted), config.travel_m_s, closed=True, carrying=True),
        Move(Phase.PLACE, goal, config.careful_m_s, config.settle_s, closed=True, carrying=True),
        Move(Phase.OPEN, wait_s=config.open_s),
        Move(Phase.RETREAT, retreat, config.travel_m_s, config.settle_s),
    ]
    if not robot.mobile:
        home, above = robot.vector(robot.home), raised(retreat, detour * DETOUR_M)
        over_home = level_with(now.root @ tool_pose(now.chain, jnp.asarray(home[robot.chains[0]])), above)
        moves += [
            Move(Phase.HOME, above, config.travel_m_s),
            Move(Phase.HOME, choose(detour, over_home, above), config.travel_m_s),
            Move(Phase.HOME, joints=home, duration_s=config.home_s, wait_s=config.settle_s),
        ]
    return Route([*moves, Move(Phase.IDLE, wait_s=config.idle_s)], goal)


def raised(pose: SE3, height_m: Float[Array, ""] | float) -> SE3:
    return SE3.from_translation(jnp.array([0, 0, height_m])) @ pose


def backed(pose: SE3, distance_m: float) -> SE3:
    return pose @ SE3.from_translation(jnp.array([0, 0, -distance_m]))


def level_with(pose: SE3, other: SE3) -> SE3:
    """Raised to the height of the other, if it is lower."""
    return raised(pose, jnp.maximum(other.translation()[2] - pose.translation()[2], 0))
