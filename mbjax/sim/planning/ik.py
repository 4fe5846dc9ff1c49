"""Inverse kinematics by damped least squares: from a given start, or from anywhere."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxlie import SE3
from jaxtyping import Array, Bool, Float, Key

from mbjax.core.arrays import choose
from mbjax.core.numeric import AnyArray
from mbjax.sim.planning.chain import Chain, Frames, Postures, column, frames_of, inner, pose_chain

DAMPING = 1e-4
MAX_STEP_RAD = 0.5
PURSUIT_ITERATIONS = 3
MIN_SEEDS = 64  # In each round of a search.
TOLERANCE_M, TOLERANCE_RAD = 1e-3, 1e-2


class Solution(NamedTuple):
    q: Float[Array, "..."]
    converged: Bool[Array, "*batch"]


def solve_ik(chain: Chain, goal: SE3, start: Float[AnyArray, " dof"], iterations: int) -> Solution:
    """Joints within their limits, near `start`, that put the tool at the goal."""
    q, converged = refine(chain, frames_of(SE3(goal.wxyz_xyz[None])), jnp.asarray(start)[:, None], iterations)
    return Solution(q[:, 0], converged[0])


def pursue(chain: Chain, goal: SE3, start: Float[AnyArray, " dof"]) -> Solution:
    """`solve_ik` for a control loop, whose goal may be out of reach.

    The damping grows with the error, so that an arm stretched toward such a goal comes to rest.
    """
    goals = frames_of(SE3(goal.wxyz_xyz[None]))
    q, converged = refine(chain, goals, jnp.asarray(start)[:, None], PURSUIT_ITERATIONS, caution=1)
    return Solution(q[:, 0], converged[0])


def search_ik(chain: Chain, goals: SE3, key: Key[Array, ""], rounds: int = 5, iterations: int = 12) -> Solution:
    """Global IK for a batch of goals, with that batch on the first axis.

    The first round starts from home. Each later one shares the whole batch's worth of random seeds among the goals that
    are still unsolved, so that the hard few get hundreds, and the easy many cost little.
    """
    frames, (low, high) = frames_of(goals), chain.limits[..., None]
    count = frames.shape[-1]
    lanes = jnp.arange(max(count, MIN_SEEDS))

    def attempt(state: tuple[Array, Solution]) -> tuple[Array, Solution]:
        turn, best = state
        goal = jnp.flatnonzero(~best.converged, size=count)[lanes % (~best.converged).sum()]
        noise = jax.random.uniform(jax.random.fold_in(key, turn), (len(low), len(lanes)), minval=-1)
        seeds = (low + high) / 2 + noise * jnp.minimum((high - low) / 2, jnp.pi)
        seeds = jnp.where(((turn == 0) & (lanes < count))[None], chain.home[:, None], seeds)
        found = refine(chain, frames[..., goal], seeds, iterations)
        first = jnp.full(count, len(lanes)).at[goal].min(jnp.where(found.converged, lanes, len(lanes)))
        solved = first < len(lanes)
        return turn + 1, Solution(choose(solved, found.q.T[first], best.q), best.converged | solved)

    def unfinished(state: tuple[Array, Solution]) -> Array:
        return (state[0] < rounds) & ~state[1].converged.all()

    nothing = Solution(jnp.tile(chain.home, (count, 1)), jnp.zeros(count, bool))
    return jax.lax.while_loop(unfinished, attempt, (jnp.array(0), nothing))[1]


def refine(chain: Chain, goals: Frames, starts: Postures, iterations: int, caution: float = 0) -> Solution:
    """`solve_ik` for a batch on the last axis. `caution` times the squared error is added to the damping."""
    low, high = chain.limits[..., None]

    def improve(solution: Solution, _: None) -> tuple[Solution, None]:
        q, posed = solution.q, pose_chain(chain, solution.q)
        jacobian, error = posed.jacobian(), frame_error(goals, posed.tool)
        # A joint that is pulled against its limit leaves the work to the others.
        pull = inner(jacobian, error[:, None])
        free = jnp.where(pull > 0, q < high, q > low)
        damping = DAMPING + caution * inner(error, error)[None, None] if caution else DAMPING
        step = shorten(_least_squares(jacobian * free[None], error, damping), MAX_STEP_RAD)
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


def solve_positive(matrix: Float[Array, "n n batch"], vector: Float[Array, "n batch"]) -> Float[Array, "n batch"]:
    """Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix.

    JAX's own solvers call LAPACK on a CPU. That blocks a thread of XLA's pool, so plans on all threads can deadlock.
    """

    def eliminate(pivot: Array, rows: Array) -> Array:
        row = rows[pivot] / rows[pivot, pivot][None]
        is_pivot = (jnp.arange(len(rows)) == pivot)[:, None, None]
        return jnp.where(is_pivot, row[None], rows - rows[:, pivot, None] * row[None])

    return jax.lax.fori_loop(0, len(vector), eliminate, jnp.hstack([matrix, vector[:, None]]))[:, -1]


def _least_squares(
    jacobian: Float[Array, "6 dof batch"],
    motion: Float[Array, "6 batch"],
    damping: Float[Array, "1 1 batch"] | float = DAMPING,
) -> Float[Array, "dof batch"]:
    columns = jacobian.swapaxes(0, 1)
    gram = inner(columns[:, None], columns[:, :, None]) + damping * jnp.eye(6)[..., None]
    return inner(jacobian, solve_positive(gram, motion)[:, None])
