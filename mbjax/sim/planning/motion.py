"""Plans a free motion followed by a given tool path, clear of obstacles and of the robot itself.

This does the job of cuRobo in MolmoBot: IK from many seeds, trajectory optimization to the best of them, and then the
choice of the least joint travel. Unlike there, a seed must follow the whole tool path before it is considered.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxlie import SE3
from jaxtyping import Array, Bool, Float, Int, Key

from mbjax.core.arrays import take
from mbjax.core.config import Count, NonNegative, record
from mbjax.sim.planning.chain import Chain, frames_of
from mbjax.sim.planning.collision import Obstacles
from mbjax.sim.planning.proximity import join, self_pairs
from mbjax.sim.planning.tracking import bearing, draw_seeds, track
from mbjax.sim.planning.trajectory import APPROACH_KNOTS, optimize

__all__ = ["APPROACH_KNOTS", "Motion", "MotionConfig", "plan_motion"]

FACING_WEIGHT = 3.0  # The travel that it is worth to have the goal in front, per squared radian.
BOW = 0.5  # How far, in meters or radians, a second trajectory to the same posture starts from the straight line.


@record
class MotionConfig:
    ik_seeds: Count = 64  # Shared among the usable goals.
    trajectories: Count = 8  # Two for each of the best seeds: one starts straight, and one bowed.
    iterations: Count = 12  # Of trajectory optimization.
    clearance_m: NonNegative = 0.005  # The least along the tool's path.


class Motion(NamedTuple):
    """Joints move linearly from knot to knot."""

    approach: Float[Array, "approach_knot dof"]  # From the start to `along[0]`, in `APPROACH_KNOTS` steps.
    along: Float[Array, "knot dof"]
    goal: Int[Array, ""]
    feasible: Bool[Array, ""]


def plan_motion(
    chain: Chain,
    start: Float[Array, " dof"],
    paths: SE3,
    usable: Bool[Array, " goal"],
    obstacles: Obstacles,
    moving: Obstacles,
    key: Key[Array, ""],
    config: MotionConfig,
) -> Motion:
    """Plans from `start` to the first pose of one of the `usable` paths, and then along it.

    `paths` has the axes (goal, knot), and `moving`, the thing that is handled, (knot, obstacle). All is in the frame of
    the chain's root. Along the path the hand ignores obstacles. Whatever touches at the start may move away.
    """
    chain, start, usable, obstacles, moving = jax.tree.map(jnp.asarray, (chain, start, usable, obstacles, moving))
    (seed_key, bow_key), pairs = jax.random.split(key), self_pairs(chain)
    goals = jnp.argsort(~usable)[np.arange(config.ik_seeds) % jnp.maximum(usable.sum(), 1)]
    frames = frames_of(SE3(paths.wxyz_xyz.swapaxes(0, 1)))[..., goals]
    with jax.named_scope("track"):
        seeds = draw_seeds(chain, start, frames[0], seed_key)
        tracks = track(chain, pairs, start, seeds, frames, obstacles, moving)
    sound = usable[goals] & tracks.followed & (tracks.gap_m >= config.clearance_m)
    least_travel = jnp.abs(tracks.q[0] - start[:, None]).sum(0) + _travel(tracks.q)
    cost = least_travel + FACING_WEIGHT * bearing(chain, tracks.q[0], frames[0]) ** 2
    turn = np.arange(config.trajectories)
    chosen = jnp.argsort(jnp.where(sound, cost, jnp.inf))[turn // 2 % jnp.maximum(sound.sum(), 1)]
    along = tracks.q[..., chosen]
    with jax.named_scope("approach"):
        bows = BOW * jax.random.normal(bow_key, along[0].shape) * (turn % 2)[None]
        still = join(obstacles, take(moving, 0))
        approach, clear = optimize(chain, pairs, start, along[0], bows, still, config.iterations)
    feasible = sound[chosen] & clear
    best = jnp.where(feasible, _travel(approach) + _travel(along), jnp.inf).argmin()
    return Motion(approach[..., best], along[..., best], goals[chosen[best]], feasible[best])


def _travel(q: Float[Array, "knot dof batch"]) -> Float[Array, " batch"]:
    return jnp.abs(jnp.diff(q, axis=0)).sum((0, 1))
