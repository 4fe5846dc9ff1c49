"""Smooth, clear trajectories between fixed ends, several at once.

A trajectory is a straight line in joint space plus a few sine waves. That keeps it smooth, and leaves so few unknowns
that full Gauss-Newton steps are cheap.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from mbjax.core.arrays import take
from mbjax.sim.planning.chain import Chain, Postures
from mbjax.sim.planning.collision import Obstacles
from mbjax.sim.planning.ik import solve_positive
from mbjax.sim.planning.proximity import Proximity, limit_spring, repulsion, survey

APPROACH_KNOTS, WAVES = 16, 5
OPTIMIZED_SAMPLES, CHECKED_SAMPLES = 2, 5  # From each knot to the next.
MARGIN_M = 0.05
# Spheres may be nearer than the margin at either end. They must gain this much clearance per meter away from there.
FUNNEL_SLOPE, CHECKED_SLOPE = 0.5, 0.15
CLEARANCE_WEIGHT, DAMPING = 3000.0, 2.0  # Beside 1 for the mean squared speed.
MAX_STEP = 0.25

Trajectories = Float[Array, "knot dof batch"]


@jax.default_matmul_precision("highest")
def optimize(
    chain: Chain,
    pairs: Bool[Array, "sphere limb"],
    start: Float[Array, " dof"],
    ends: Postures,
    bows: Postures,
    obstacles: Obstacles,
    iterations: int,
) -> tuple[Trajectories, Bool[Array, " batch"]]:
    """The knots, and whether all is clear between them. Each begins as a line whose middle is moved by `bows`."""
    (dof, batch), time = ends.shape, np.linspace(0, 1, APPROACH_KNOTS + 1, dtype=np.float32)
    orders = np.arange(1, WAVES + 1, dtype=np.float32)
    waves = np.sin(np.pi * time[:, None] * orders[None])
    line = start[None, :, None] + time[:, None, None] * (ends - start[:, None])[None]
    stiffness = np.repeat((np.pi * orders) ** 2 / 2, dof)[None]
    sampled_waves = _between(OPTIMIZED_SAMPLES) @ waves
    at_ends = survey(chain, pairs, _flat(line[np.array([0, -1])]), obstacles)

    def knots_of(amplitudes: Float[Array, "batch wave dof"]) -> Trajectories:
        return line + jnp.einsum("kw,bwd->kdb", waves, amplitudes)

    def sample(knots: Trajectories, each: int) -> Postures:
        return _flat(jnp.einsum("tk,kdb->tdb", _between(each), knots))

    def improve(amplitudes: Array, longest: Array) -> tuple[Array, None]:
        q = sample(knots_of(amplitudes), OPTIMIZED_SAMPLES)
        near = survey(chain, pairs, q, obstacles)
        margin_m = jnp.minimum(_funnel(near, at_ends, at_ends.gap_m, FUNNEL_SLOPE), MARGIN_M)
        cost = repulsion(near, margin_m, CLEARANCE_WEIGHT).plus(limit_spring(chain, q))
        curvature, descent = (part.reshape(*part.shape[:-1], -1, batch) / len(sampled_waves) for part in cost)
        products = sampled_waves[:, :, None] * sampled_waves[:, None]
        curvature = jnp.einsum("tvw,ijtb->bviwj", products, curvature).reshape(batch, WAVES * dof, -1)
        descent = jnp.einsum("tw,itb->bwi", sampled_waves, descent).reshape(batch, -1)
        descent -= stiffness * amplitudes.reshape(batch, -1)
        curvature += np.diag(stiffness[0] + DAMPING)[None]
        step = solve_positive(curvature.transpose(1, 2, 0), descent.T).T.reshape(amplitudes.shape)
        return amplitudes + step / jnp.maximum(jnp.abs(step).max((1, 2), keepdims=True) / longest, 1), None

    # Ever shorter steps end the chatter of spheres that enter and leave the margin.
    longest = MAX_STEP * jnp.linspace(1, 0.1, iterations)
    amplitudes = jax.lax.scan(improve, jnp.zeros((batch, WAVES, dof)).at[:, 0].set(bows.T), longest)[0]
    knots = jax.vmap(chain.within_limits)(knots_of(amplitudes)).at[0].set(start[:, None]).at[-1].set(ends)

    near = survey(chain, pairs, sample(knots, CHECKED_SAMPLES), obstacles)
    # The hand's spheres are coarse, and they pass one another's places as it closes in on a thing or leaves it.
    hand_m = jnp.where(chain.hand[:, None], at_ends.gap_m, jnp.inf).min(0, keepdims=True)
    excused_m = 1.2 * jnp.where(chain.hand[:, None], hand_m, at_ends.gap_m)
    clear = near.gap_m >= jnp.minimum(_funnel(near, at_ends, excused_m, CHECKED_SLOPE), 0)
    return knots, clear.reshape(-1, batch).all(0)


def _between(each: int) -> Float[np.ndarray, "sample knot"]:
    """Interpolates `each` samples for every stretch between two knots."""
    places = np.arange(1, APPROACH_KNOTS * each + 1) / each
    return np.maximum(1 - np.abs(places[:, None] - np.arange(APPROACH_KNOTS + 1)), 0).astype(np.float32)


def _flat(q: Float[Array, "sample dof batch"]) -> Postures:
    return q.swapaxes(0, 1).reshape(q.shape[1], -1)


def _funnel(near: Proximity, at_ends: Proximity, gap_m: Array, slope: float) -> Float[Array, "sphere samples"]:
    """The gap that each sphere has at an end, grown with its distance from there. The lesser of the two ends'."""
    spheres, batch = len(gap_m), gap_m.shape[1] // 2
    centers, funnels = jax.tree.map(lambda part: part.reshape(spheres, -1, batch), near.centers), []
    for end in (np.s_[:, None, :batch], np.s_[:, None, batch:]):
        apart = centers.minus(take(at_ends.centers, end))
        funnels.append(gap_m[end] + slope * jnp.sqrt(apart.dot(apart)))
    return jnp.minimum(*funnels).reshape(spheres, -1)
