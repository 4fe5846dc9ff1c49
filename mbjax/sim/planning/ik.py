"""Inverse kinematics by damped least squares, for one target. `jax.vmap` makes it a batch."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxlie import SE3
from jaxtyping import Array, Bool, Float

from mbjax.sim.robots.kinematics import tool_jacobian
from mbjax.sim.robots.robot import Robot

DAMPING = 1e-4
MAX_STEP_RAD = 0.5
TOLERANCE_M, TOLERANCE_RAD = 1e-3, 1e-2


class Solution(NamedTuple):
    arm: Float[Array, " arm"]
    converged: Bool[Array, ""]


def solve_ik(robot: Robot, base_from_goal: SE3, start: Float[Array, " arm"], iterations: int) -> Solution:
    """Joints within their limits, near `start`, that put the tool at the goal."""

    def refine(solution: Solution, _: None) -> tuple[Solution, None]:
        tool, jacobian = tool_jacobian(robot, solution.arm)
        error = pose_error(base_from_goal, tool)
        step = least_squares(jacobian, error)
        step /= jnp.maximum(jnp.abs(step).max() / MAX_STEP_RAD, 1)
        # Judged before the last step, which can only help so near the goal. That saves a pass of kinematics.
        converged = (jnp.linalg.norm(error[:3]) < TOLERANCE_M) & (jnp.linalg.norm(error[3:]) < TOLERANCE_RAD)
        return Solution(jnp.clip(solution.arm + step, *robot.arm_limits_rad), converged), None

    return jax.lax.scan(refine, Solution(start, jnp.array(False)), length=iterations)[0]


def pose_error(goal: SE3, pose: SE3) -> Float[Array, "*batch 6"]:
    """The shift and the rotation vector, in the frame that both share, that take `pose` to `goal`."""
    turn = goal.rotation() @ pose.rotation().inverse()
    return jnp.concatenate([goal.translation() - pose.translation(), turn.log()], axis=-1)


@jax.default_matmul_precision("highest")
def least_squares(jacobian: Float[Array, "6 arm"], motion: Float[Array, "6"]) -> Float[Array, " arm"]:
    """The smallest joint motion that gives a tool motion, kept finite at singularities."""
    gram = jacobian @ jacobian.T + DAMPING * jnp.eye(6)
    return jacobian.T @ jax.scipy.linalg.solve(gram, motion, assume_a="pos")
