"""What a skill asks for, and the commands for each tick that come of it."""

import math
import types
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from mbjax.core.numeric import AnyArray
from mbjax.sim.chores.planar import Base, azimuth
from mbjax.sim.kitchens.config import PaceConfig
from mbjax.sim.planning.chain import Chain, frames_of
from mbjax.sim.planning.ik import refine
from mbjax.sim.planning.plan import Phase
from mbjax.sim.poses import Pose, to_se3

ITERATIONS, MAX_JUMP_RAD, ELBOW_RETURN = 5, 0.8, 0.15
DOCKING_M, RAMP_S = 0.75, 0.4
_NONE: Mapping = types.MappingProxyType({})


class Move(NamedTuple):
    """Takes the base along an arc and the tools along lines, all at once, and then waits.

    Its goals may have a leading axis of options. A tool without a goal rides along with the base.
    """

    phase: Phase
    base: Base | None = None  # In the world's frame.
    tools: Mapping[int, Pose] = _NONE  # By arm, in the base's frame.
    closed: Mapping[int, bool] = _NONE  # The grippers that change, as the move starts.
    careful: bool = False
    wait_s: float = 0.0
    touching: tuple[int, ...] = ()  # The roles that are not in the way.

    def option(self, index: int | np.ndarray) -> "Move":
        def chosen(goal: np.ndarray) -> np.ndarray:
            return np.broadcast_to(goal, (*np.shape(index), len(goal))) if goal.ndim == 1 else goal[index]

        tools = {arm: chosen(goal) for arm, goal in self.tools.items()}
        return self._replace(base=None if self.base is None else chosen(self.base), tools=tools)


class Options(NamedTuple):
    """Ways to make the same moves."""

    moves: Sequence[Move]
    costs: Float[np.ndarray, " option"] = np.zeros(1)
    stances: Float[np.ndarray, "option 3"] | None = None  # The robot first finds its way to where each starts.


class Motion(NamedTuple):
    """A row for each tick."""

    base: Float[AnyArray, "*tick 2 3"]  # As the tick starts, and as it ends.
    tools: Float[AnyArray, "*tick arm 7"]
    closed: Bool[AnyArray, "*tick arm"]
    phase: Int[AnyArray, "*tick"]
    subtask: Int[AnyArray, "*tick"]
    retries: Int[AnyArray, "*tick"]
    base_goal: Float[AnyArray, "*tick 3"]  # Where the base is heading,
    grasp_pose: Float[AnyArray, "*tick 7"]  # and the latest grasp, in the world's frame.


@jax.jit
def follow(
    chain: Chain, goals: Float[Array, "knot option 7"], start: Float[Array, "option dof"]
) -> tuple[Float[Array, "knot option dof"], Bool[Array, " option"]]:
    """An arm's joints along many paths of its tool, and whether it can follow each without a jump."""

    def advance(q: Array, frames: Array) -> tuple[Array, tuple[Array, Array]]:
        found = refine(chain, frames, q + (len(q) > 6) * ELBOW_RETURN * (chain.home[:, None] - q), ITERATIONS)
        return found.q, (found.q.T, found.converged & (abs(found.q - q).max(0) < MAX_JUMP_RAD))

    _, (joints, reached) = jax.lax.scan(advance, start.T, frames_of(to_se3(goals)))
    return joints, reached.all(0)


def driving_s(start: Base, end: Base, speed_m_s: float, turn_rad_s: float) -> float:
    """Along an arc."""
    turn_rad = abs(math.remainder(end[2] - start[2], math.tau))
    return max(math.dist(start[:2], end[:2]) / np.sinc(turn_rad / math.tau) / speed_m_s, turn_rad / turn_rad_s)


def eased(seconds: float, period_s: float) -> Float[np.ndarray, " tick"]:
    """Shares of the way, at a steady speed that would take so long, with a ramp at each end."""
    if seconds < 1e-3:
        return np.ones(1)
    ticks = np.arange(np.ceil((seconds + RAMP_S) / period_s)) + 0.5
    speeds = np.minimum(np.minimum(ticks, ticks[::-1]), RAMP_S / period_s)
    return speeds.cumsum() / speeds.sum()


def cruise(
    route: Float[np.ndarray, "waypoint 2"],
    yaws_rad: tuple[float, float],
    pace: PaceConfig,
    period_s: float,
    left_m: float,
) -> Float[np.ndarray, "tick 3"]:
    """Drives a route from one yaw to another, facing the way for as long as it can. `left_m` remain after it."""
    legs = np.diff(route, axis=0)
    ends_m, gone_m = np.append(0, np.linalg.norm(legs, axis=1).cumsum()), [0.0]
    while (to_go_m := ends_m[-1] - gone_m[-1]) > 0:
        speed = pace.docking_m_s + (pace.cruise_m_s - pace.docking_m_s) * min((to_go_m + left_m) / DOCKING_M, 1)
        gone_m.append(gone_m[-1] + period_s * speed * min(len(gone_m) * period_s / RAMP_S, 1))
    headings = azimuth(legs)[np.searchsorted(ends_m[1:-1], gone_m)].tolist()
    yaws, last, step = [yaws_rad[0]], yaws_rad[1], pace.turn_rad_s * period_s
    while abs(left_rad := math.remainder(last - yaws[-1], math.tau)) > 1e-9 or len(yaws) < len(gone_m):
        hurry = abs(left_rad) >= step * (len(gone_m) - len(yaws) - 2)
        wanted_rad = left_rad if hurry else math.remainder(headings[len(yaws)] - yaws[-1], math.tau)
        yaws.append(yaws[-1] + max(-step, min(step, wanted_rad)))
    along_m = np.append(gone_m, [ends_m[-1]] * (len(yaws) - len(gone_m)))
    return np.column_stack([*(np.interp(along_m, ends_m, axis) for axis in route.T), yaws])[1:]
