"""Leads the expert off its plan, so that its labels show the way back. SimVLA has no such noise.

A small policy needs it. Otherwise it never sees the robot anywhere but on the plan, and cannot mend its own errors.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float
from scipy import interpolate, ndimage

from mbjax.core.numeric import AnyArray
from mbjax.sim import poses
from mbjax.sim.chores.actor import Actor
from mbjax.sim.chores.motion import Motion
from mbjax.sim.chores.planar import vectors
from mbjax.sim.chores.stances import backed
from mbjax.sim.planning.plan import Phase
from mbjax.sim.poses import Pose
from mbjax.sim.tasks.noise import NoiseConfig

BASE_KNOT_TICKS, TOOL_KNOT_TICKS, TOOL_FADE_TICKS = 36, 12, 8
RETURN_S = 1.5  # The time constant with which the labels steer the base back.
ROOM, SHRINKING = 1.5, (1, 0.6, 0.3)  # An offset shrinks until there is room for so much more of it.
FREE_PHASES = (Phase.PREGRASP, Phase.PREPLACE, Phase.HOME, Phase.DRIVE)
FUMBLE_M, FUMBLE_TICKS = (0.06, 0.09), 15


class Rows(NamedTuple):
    """What is stored as labels, and where the base and the tools are really sent."""

    labels: Motion
    base: Float[AnyArray, "*tick 2 3"]
    tools: Float[AnyArray, "*tick arm 7"]

    @classmethod
    def faithful(cls, motion: Motion) -> "Rows":
        return cls(motion, motion.base, motion.tools)


def drifted(config: NoiseConfig, actor: Actor, motion: Motion, rng: np.random.Generator) -> Rows:
    """The actor goes on from wherever this leaves it."""
    rows = Rows.faithful(motion)
    if not len(motion.phase):
        return rows
    if config.base_drift_m or config.base_drift_rad:
        offsets = _base_offsets(config, actor, motion, rng)
        kept = np.exp(-actor.robot.period_s / RETURN_S)
        labels = motion._replace(base=motion.base + np.stack([offsets[:-1], kept * offsets[:-1]], axis=1))
        rows = Rows(labels, motion.base + np.stack([offsets[:-1], offsets[1:]], axis=1), motion.tools)
    if (config.drift_m or config.drift_rad) and not actor.squeezing:
        rows = rows._replace(tools=_wandering(config, motion, rng))
    if rng.random() < config.fumbles and _first_grasp(actor, motion):
        short_m = rng.uniform(*FUMBLE_M) * np.minimum(np.cumsum(motion.phase == Phase.GRASP) / FUMBLE_TICKS, 1)
        reaching = (motion.closed[-1] > motion.closed[0])[None] * short_m[:, None]
        rows = rows._replace(tools=backed(rows.tools, reaching))
    actor.posture = actor.posture._replace(base=rows.base[-1, 1], tools=rows.tools[-1])
    return rows


def _first_grasp(actor: Actor, motion: Motion) -> bool:
    """Of an object, with one hand. Only that skill tries again."""
    return motion.phase[-1] == Phase.LIFT and (motion.closed[-1] > motion.closed[0]).sum() == 1 and not actor.retries


def _base_offsets(
    config: NoiseConfig, actor: Actor, motion: Motion, rng: np.random.Generator
) -> Float[np.ndarray, "tick_edge 3"]:
    """While it drives somewhere. A drive that is a motion of its own also ends off its goal."""
    bases = np.vstack([motion.base[:, 0], motion.base[-1:, 1]])
    size = config.base_drift_m, config.base_drift_m, config.base_drift_rad
    driving = (motion.phase == Phase.DRIVE) & (np.diff(bases[:, :2], axis=0) != 0).any(1)
    allowed = _ramp(np.append(driving, [driving[-1]] * BASE_KNOT_TICKS), BASE_KNOT_TICKS)[: len(bases)]

    def draw(ticks: np.ndarray) -> np.ndarray:
        offsets = rng.uniform(-1, 1, (len(ticks), 3)) * size
        tried = np.multiply.outer(SHRINKING, offsets)
        postures = actor.posture._replace(base=(bases[ticks] + ROOM * tried).reshape(-1, 3))
        clear = actor.body.stands(actor.around, postures, actor.carried).reshape(len(SHRINKING), -1)
        return offsets * (clear * np.array(SHRINKING)[:, None]).max(0)[:, None]

    return allowed[:, None] * _through_knots(len(bases), BASE_KNOT_TICKS, draw)


def _wandering(config: NoiseConfig, motion: Motion, rng: np.random.Generator) -> Pose:
    size = np.array([config.drift_m, config.drift_m, config.drift_m / 2, *[config.drift_rad] * 3])
    shape = (*motion.tools.shape[1:-1], len(size))
    offsets = _through_knots(len(motion.phase), TOOL_KNOT_TICKS, lambda ticks: rng.uniform(-1, 1, (len(ticks), *shape)))
    offsets *= size * _ramp(np.isin(motion.phase, FREE_PHASES), TOOL_FADE_TICKS)[:, None, None]
    turns = vectors(0, 0, 0, 1, *np.moveaxis(offsets[..., 3:] / 2, -1, 0))
    tools = poses.compose(motion.tools, turns / np.linalg.norm(turns, axis=-1, keepdims=True))
    tools[..., :3] += offsets[..., :3]
    return tools


def _through_knots(ticks: int, apart: int, draw: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """A smooth curve, which never overshoots the values that `draw` gives for evenly spaced ticks."""
    knots = np.linspace(0, max(ticks - 1, 1), max(round(ticks / apart), 1) + 1).astype(int)
    return interpolate.pchip_interpolate(knots, draw(np.minimum(knots, ticks - 1)), np.arange(ticks))


def _ramp(allowed: Bool[np.ndarray, " tick"], ticks: int) -> Float[np.ndarray, " tick"]:
    """Rises from 0 at either end of each allowed stretch to 1 so many ticks within it."""
    return np.clip((ndimage.distance_transform_cdt(np.pad(allowed, 1))[1:-1] - 1) / ticks, 0, 1)
