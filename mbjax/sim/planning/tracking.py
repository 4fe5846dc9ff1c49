"""Collision-aware IK along tool paths, from many seeds at once.

Each seed first settles at its path's first pose, and then follows the path. A step is one Gauss-Newton step in which
the tool's pose far outweighs clearance, joint limits and posture, so that those get only the chain's redundancy.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Key

from mbjax.core.arrays import take
from mbjax.sim.planning.chain import Chain, Frames, Postures, column, pose_chain
from mbjax.sim.planning.collision import Obstacles
from mbjax.sim.planning.ik import frame_error, refine, shorten, solve_positive
from mbjax.sim.planning.proximity import join, limit_spring, measure, repulsion, spring, squares

SETTLING_STEPS, IK_ITERATIONS = 14, 3
SEED_ARM_RAD, SEED_HEADING_RAD = 0.6, 0.7  # Standard deviations.
MARGIN_M = 0.08  # Wide, so that the robot gives way before a door reaches it.
# Weights, beside 1 for each joint's squared distance from its resting place.
POSE_WEIGHT, CLEARANCE_WEIGHT, SHIFT_WEIGHT, HEADING_WEIGHT, ROLL_WEIGHT = 3e4, 800.0, 0.3, 6.0, 0.1
SETTLING_DAMPING, FOLLOWING_DAMPING = 1.0, 12.0
MAX_STEP, MAX_JUMP = 0.4, 0.35  # In meters or radians: of a solver's step, and between two knots.


class Tracks(NamedTuple):
    q: Float[Array, "knot dof seed"]
    gap_m: Float[Array, " seed"]  # The least along the path.
    followed: Bool[Array, " seed"]  # Whether the tool meets every knot, without a jump.


def bearing(chain: Chain, q: Postures, goals: Frames) -> Float[Array, " seed"]:
    """How far a mobile base must turn for its x axis to face the goals. It is 0 for a fixed one."""
    base = pose_chain(chain, q).links[chain.drives.sum()]
    ahead = column(goals, 3).minus(column(base, 3))
    return chain.drives.any() * jnp.arctan2(ahead.dot(column(base, 1)), ahead.dot(column(base, 0)))


def draw_seeds(chain: Chain, start: Float[Array, " dof"], goals: Frames, key: Key[Array, ""]) -> Postures:
    """Postures around home. A mobile base stands around the goal, facing it, mostly on the side of the start."""
    noise, target = jax.random.normal(key, (len(start), goals.shape[-1])), column(goals, 3)
    heading = start[:, None] + bearing(chain, start[:, None], goals)[None] + SEED_HEADING_RAD * noise
    q = chain.within_limits(jnp.where(chain.drives[:, None], heading, chain.home[:, None] + SEED_ARM_RAD * noise))
    posed = pose_chain(chain, q)
    shift = posed.linear.dot(take(target.minus(column(posed.tool, 3)), None))
    return q + (chain.drives & chain.slides)[:, None] * shift


def posture_weights(chain: Chain) -> Float[Array, "dof 1"]:
    """The last joint only rolls the hand, and the base should not drive around a table to spare it that."""
    base = jnp.where(chain.slides, SHIFT_WEIGHT, HEADING_WEIGHT)
    return jnp.where(chain.drives, base, 1.0).at[-1].set(ROLL_WEIGHT)[:, None]


def track(
    chain: Chain,
    pairs: Bool[Array, "sphere limb"],
    start: Float[Array, " dof"],
    seeds: Postures,
    paths: Float[Array, "knot 3 4 seed"],
    obstacles: Obstacles,
    moving: Obstacles,
) -> Tracks:
    shifts = (chain.drives & chain.slides)[:, None]

    def advance(carry: tuple[Postures, Postures], step: Array) -> tuple[tuple[Postures, Postures], tuple]:
        (guess, rest), knot, following = carry, jnp.maximum(step, 0), step >= 0
        q, converged = refine(chain, paths[knot], guess, IK_ITERATIONS)
        # Along the path the robot keeps the posture and heading that it settled in, so that nothing drifts.
        rest = jnp.where((step == 0) | (following & shifts), q, rest)
        posed = pose_chain(chain, q)
        near = measure(chain, pairs, posed, join(obstacles, take(moving, knot)), chain.hand)
        error = frame_error(paths[jnp.clip(step + 1, 0, len(paths) - 1)], posed.tool)
        # The last steps of settling are as gentle as those that follow, so that the first knot is met exactly.
        damping = jnp.where(step > -4, FOLLOWING_DAMPING, SETTLING_DAMPING)
        cost = (
            squares(posed.jacobian(), error, POSE_WEIGHT)
            .plus(repulsion(near, MARGIN_M, CLEARANCE_WEIGHT))
            .plus(limit_spring(chain, q))
            .plus(spring(posture_weights(chain), rest - q))
            .plus(spring(jnp.full_like(q, damping), jnp.zeros_like(q)))
        )
        guess = chain.within_limits(q + shorten(solve_positive(*cost), MAX_STEP))
        return (guess, rest), (q, near.gap_m.min(0), converged)

    rest = jnp.where(shifts, start[:, None], jnp.where(chain.drives[:, None], seeds, chain.home[:, None]))
    steps = jax.lax.scan(advance, (seeds, rest), jnp.arange(-SETTLING_STEPS, len(paths)))[1]
    q, gap_m, converged = take(steps, slice(SETTLING_STEPS, None))
    return Tracks(q, gap_m.min(0), converged.all(0) & (jnp.abs(jnp.diff(q, axis=0)) < MAX_JUMP).all((0, 1)))
