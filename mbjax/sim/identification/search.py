"""Draws candidate gains, replays stretches of the log under each, and refits the draw to the best of them."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
import pydantic
from jaxtyping import Bool, Float

from mbjax.core.arrays import take
from mbjax.core.config import NonNegative, Positive, Range, Seed, record
from mbjax.core.progress import Progress
from mbjax.sim.identification.bench import Bench, Errors, Gains, Motion

Mode = Literal["joint", "tool", "hybrid"]
COUNTED = {"joint": [2], "tool": [0, 1], "hybrid": [0, 1, 2]}  # Which fields of `Errors`.
WINDOW_S = 1.0  # Each stretch starts again from the measured state.
FREE_DELAY_SHARE = 0.6  # Of the rounds. Then the delay is fixed to whole ticks, which is all that the simulator has.
MIN_LAG_S = 0.005  # Of a servo, besides the delay.
STIFFNESS_PRIOR = 0.2  # Free motion says little about a stiff servo. Among equals, this prefers the model's own.


@record
class SysidConfig:
    mode: Mode = "hybrid"
    candidates: Annotated[int, pydantic.Field(ge=64, le=65_536)] = 2048
    rounds: Annotated[int, pydantic.Field(ge=2, le=1000)] = 16
    best_share: Annotated[float, pydantic.Field(gt=0, le=0.5)] = 0.05
    round_s: Annotated[float, pydantic.Field(gt=0, le=60)] = 3.0  # How much of the log each candidate replays.
    stiffness: Range[Annotated[float, pydantic.Field(ge=1e-3, le=1e5)]] = (10, 5000)
    lag_s: Range[Annotated[float, pydantic.Field(ge=1e-3, le=10)]] = (0.02, 1.0)  # The delay plus damping / stiffness.
    max_delay_s: NonNegative = 0.25
    max_position_m: Positive = 0.06
    max_rotation_rad: Positive = 0.2
    max_joints_rad2: Positive = 0.01
    held_out_share: Annotated[float, pydantic.Field(gt=0, le=0.5)] = 0.2
    seed: Seed = 0

    def judge(self, errors: Errors) -> tuple[Float[np.ndarray, "*batch arm"], Bool[np.ndarray, "*batch arm"]]:
        """The sum of the mean errors, each over its threshold, and whether all stay under those at every row."""
        thresholds = self.max_position_m, self.max_rotation_rad, self.max_joints_rad2
        shares = np.stack([errors[field] / thresholds[field] for field in COUNTED[self.mode]])
        return shares.mean(-2).sum(0), shares.max((0, -2)) < 1


def search(
    bench: Bench,
    motions: Sequence[Motion],
    moves: Bool[np.ndarray, "arm dof"],
    config: SysidConfig,
    period_s: float,
    progress: Progress,
) -> Gains:
    """Each arm has a draw and a ranking of its own, since neither moves the other. Only a joint that `moves` is fitted.

    A point is the logarithms of an arm's stiffnesses and lags, and then its delay. A log fixes each whole lag far
    better than it does the delay's part in it, so these axes are nearly independent.
    """
    rng, (arms, dof), own = np.random.default_rng(config.seed), bench.ids.shape, bench.own_gains(0)
    low, high = np.vstack([np.log([config.stiffness] * dof + [config.lag_s] * dof), (0, config.max_delay_s)]).T
    points = rng.uniform(low, high, (config.candidates, arms, len(low)))
    windows, weights = _windows(motions)
    kept = max(round(config.best_share * config.candidates), 4)
    center, covariance = points.mean(0), np.tile(np.diag(np.square(high - low) / 12), (arms, 1, 1))
    learning = kept / (kept + len(low) / 2)  # Few points say little about a covariance.
    for number in range(config.rounds):
        progress("fit", number, config.rounds)
        if number == round(FREE_DELAY_SHARE * config.rounds):
            ticks = min(round(center[moves.any(1), -1].mean() / period_s), int(config.max_delay_s / period_s + 1e-6))
            center[:, -1] = low[-1] = high[-1] = ticks * period_s
        points = points.clip(low, high)
        points[..., dof:-1] = np.maximum(points[..., dof:-1], np.log(points[..., -1:] + MIN_LAG_S))
        gains, errors = _gains(bench, moves, points), []
        for chosen in rng.choice(len(windows), int(np.ceil(config.round_s / WINDOW_S)), p=weights):
            motion, rows = windows[chosen]
            errors.append(Errors.between(bench.replay(gains, motion, rows), take(motion.measured, rows)))
        cost, accepted = config.judge(Errors.joined(errors))
        cost *= 1 + STIFFNESS_PRIOR * np.square(np.log(gains.stiffness / own.stiffness)).mean(-1)
        best = np.take_along_axis(points, np.lexsort((cost, ~accepted), axis=0)[:kept, :, None], axis=0)
        # Offsets from the last center keep the draw wide along the way that it moves, as in CMA-ES.
        offsets, center = best - center, best.mean(0)
        covariance += learning * (np.einsum("kap,kaq->apq", offsets, offsets) / kept - covariance)
        spread = np.linalg.cholesky(covariance + 1e-12 * np.eye(len(low)))
        points = center + np.einsum("apq,caq->cap", spread, rng.normal(size=points.shape))
    progress("fit", config.rounds, config.rounds)
    stiffness, damping, delay_s = _gains(bench, moves, center)
    return Gains(stiffness.round(3), damping.round(3), delay_s)


def _gains(bench: Bench, moves: Bool[np.ndarray, "arm dof"], points: Float[np.ndarray, "*candidate arm axis"]) -> Gains:
    (stiffness, lag_s), delay_s = np.split(np.exp(points[..., :-1]), 2, axis=-1), points[..., -1]
    damping = stiffness * (lag_s - delay_s[..., None]) - bench.model.dof_damping[bench.ids]
    damping, own = damping.clip(0), bench.own_gains(0)
    return Gains(np.where(moves, stiffness, own.stiffness), np.where(moves, damping, own.damping), delay_s)


def _windows(motions: Sequence[Motion]) -> tuple[list[tuple[Motion, slice]], Float[np.ndarray, " window"]]:
    """With their chances of being drawn. Each joint shares out an equal weight, by how far it is told to move."""
    windows = []
    for motion in motions:
        rows = max(round(WINDOW_S / np.median(np.diff(motion.time_s))), 2)
        starts = range(0, max(len(motion.time_s) - rows, 1), rows // 2)
        windows += [(motion, slice(start, start + rows + 1)) for start in starts]
    travel = np.array([np.ptp(motion.targets[rows], axis=0).ravel() for motion, rows in windows])
    weights = (travel / (travel.sum(0) + 1e-3 * len(windows))).sum(1)
    return windows, weights / weights.sum()
