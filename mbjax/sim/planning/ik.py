"""Inverse kinematics by damped least squares, for one target. `jax.vmap` makes it a batch."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxlie import SE3
from jaxtyping import Array, Bool, Float, Key

from mbjax.core.arrays import AnyArray
from mbjax.sim.planning.chain import Chain, Frames, Postures, column, frames_of, pose_chain

DAMPING = 1e-4
MAX_STEP_RAD = 0.5
TOLERANCE_M, TOLERANCE_RAD = 1e-3, 1e-2


class Solution(NamedTuple):
    q: Float[Array, "dof *batch"]
    converged: Bool[Array, "*batch"]


def solve_ik(chain: Chain, goal: SE3, start: Float[AnyArray, " dof"], iterations: int) -> Solution:
    """Joints within their limits, near `start`, that put the tool at the goal."""
    q, converged = refine(chain, frames_of(SE3(goal.wxyz_xyz[None])), jnp.asarray(start)[:, None], iterations)
    return Solution(q[:, 0], converged[0])


def search_ik(chain: Chain, goal: SE3, key: Key[Array, ""], seeds: int = 16, iterations: int = 16) -> Solution:
    """Tries the home posture and random ones from the joints' whole ranges. Returns the solution nearest to home."""
    (low, high), home = chain.limits[..., None], chain.home[:, None]
    spread = jax.random.uniform(key, (len(home), seeds - 1), minval=-1) * jnp.minimum((high - low) / 2, jnp.pi)
    starts = jnp.hstack([home, (low + high) / 2 + spread])
    q, converged = refine(chain, frames_of(SE3(goal.wxyz_xyz[None])), starts, iterations)
    best = jnp.where(converged, jnp.abs(q - home).sum(0), jnp.inf).argmin()
    return Solution(q[:, best], converged[best])


def refine(chain: Chain, goals: Frames, starts: Postures, iterations: int) -> Solution:
    """`solve_ik` for a batch on the last axis."""
    low, high = chain.limits[..., None]

    def improve(solution: Solution, _: None) -> tuple[Solution, None]:
        q, posed = solution.q, pose_chain(chain, solution.q)
        jacobian, error = posed.jacobian(), frame_error(goals, posed.tool)
        # A joint that is pulled against its limit leaves the work to the others.
        pull = inner(jacobian, error[:, None])
        free = jnp.where(pull > 0, q < high, q > low)
        step = shorten(_least_squares(jacobian * free[None], error), MAX_STEP_RAD)
        # Judged before the last step, which can only help so near the goal. That saves a pass of kinematics.
        shift, turn = error[:3], error[3:]
        converged = (inner(shift, shift) < TOLERANCE_M**2) & (inner(turn, turn) < TOLERANCE_RAD**2)
        return Solution(chain.within_limits(q + step), converged), None

    return jax.lax.scan(improve, Solution(starts, jnp.zeros(starts.shape[1], bool)), length=iterations)[0]


def pose_error(goal: SE3, pose: SE3) -> Float[Array, "*batch 6"]:
    """The shift and the rotation vector, in the frame that both share, that take `pose` to `goal`."""
    turn = goal.rotation() @ pose.rotation().inverse()
    return jnp.concatenate([goal.translation() - pose.translation(), turn.log()], axis=-1)


def frame_error(goals: Frames, frames: Frames) -> Float[Array, "6 batch"]:
    """`pose_error` without the detour through quaternions."""
    x, y, z = (column(frames, axis).cross(column(goals, axis)) for axis in range(3))
    axis = x.plus(y).plus(z)
    axis = axis._replace(x=axis.x + 1e-12)  # Half a turn has no axis of its own.
    sine = jnp.sqrt(axis.dot(axis))
    cosine = sum(column(frames, axis).dot(column(goals, axis)) for axis in range(3)) - 1  # Both are doubled.
    return jnp.stack([*column(goals, 3).minus(column(frames, 3)), *axis.times(jnp.arctan2(sine, cosine) / sine)])


def least_squares(jacobian: Float[Array, "6 dof"], motion: Float[Array, "6"]) -> Float[Array, " dof"]:
    """The smallest joint motion that gives a tool motion, kept finite at singularities."""
    return _least_squares(jacobian[..., None], motion[:, None])[:, 0]


def shorten(step: Float[Array, "dof batch"], longest: Float[Array, ""] | float) -> Float[Array, "dof batch"]:
    return step / jnp.maximum(jnp.abs(step).max(0, keepdims=True) / longest, 1)


def inner(first: Array, second: Array) -> Array:
    """The sum of products over a short leading axis. Written out, it fuses into one vectorized loop."""
    return jnp.asarray(sum(a * b for a, b in zip(first, second, strict=True)))


def solve_positive(matrix: Float[Array, "n n batch"], vector: Float[Array, "n batch"]) -> Float[Array, "n batch"]:
    """Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix."""

    def eliminate(pivot: Array, rows: Array) -> Array:
        row = rows[pivot] / rows[pivot, pivot][None]
        is_pivot = (jnp.arange(len(rows)) == pivot)[:, None, None]
        return jnp.where(is_pivot, row[None], rows - rows[:, pivot, None] * row[None])

    return jax.lax.fori_loop(0, len(vector), eliminate, jnp.hstack([matrix, vector[:, None]]))[:, -1]


def _least_squares(jacobian: Float[Array, "6 dof batch"], motion: Float[Array, "6 batch"]) -> Float[Array, "dof batch"]:
    columns = jacobian.swapaxes(0, 1)
    gram = inner(columns[:, None], columns[:, :, None]) + DAMPING * jnp.eye(6)[..., None]
    return inner(jacobian, solve_positive(gram, motion)[:, None])
