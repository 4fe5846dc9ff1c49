"""The evaluation path: drives scenes in blocks, and keeps each one's result. Every scene counts."""

import collections
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy.special

from mbjax.core.arrays import take
from mbjax.core.config import record
from mbjax.core.control import Controller, Failure
from mbjax.core.episode import Episode
from mbjax.sim.episodes import to_episode
from mbjax.sim.rollout import Replanning
from mbjax.sim.scenes.scene import Scene
from mbjax.sim.simulator import Simulator

MAX_BLOCK = 256  # Bounds the frames that a policy gets at once.
VOIDING = (Failure.NAN, Failure.CONTACT_OVERFLOW, Failure.MALFORMED_ACTION)  # Failures whatever came before.


class Trial(NamedTuple):
    scene: Scene
    instruction: str
    actions: np.ndarray | None = None  # Those of a stored episode.


Driver = Callable[[Simulator, Scene, Sequence[Trial]], Controller | Replanning]


@record
class Result:
    instruction: str
    steps: int
    oracle: bool  # The task held at some step.
    at_end: bool  # It held at the last step.
    progress: float  # The share of the task's stages that were reached.
    failure: str | None


@record
class Score:
    """Rates are fractions of all episodes, and intervals hold 95%."""

    episodes: int
    oracle: float
    at_end: float
    progress: float
    oracle_interval: tuple[float, float]
    at_end_interval: tuple[float, float]
    failures: dict[str, int]


def run_trials(
    simulator: Simulator, driver: Driver, trials: Iterable[Trial], count: int
) -> Iterator[tuple[Result, Episode]]:
    """Runs `count` trials, and yields the result and the record of each."""
    size, trials = min(simulator.block_size, count, MAX_BLOCK), iter(trials)
    while block := list(itertools.islice(trials, size)):
        scenes = simulator.batch([trial.scene for trial in block], size)
        controller = driver(simulator, scenes, block + block[-1:] * (size - len(block)))
        outcome, steps = simulator.rollout.run(
            simulator.bank, scenes, controller, simulator.config.max_steps, len(block)
        )
        for world, trial in enumerate(block):
            failure, length = Failure(outcome.failure[world]), int(outcome.length[world])
            result = Result(
                instruction=trial.instruction,
                steps=length,
                oracle=outcome.reached[world, -1].item() and failure not in VOIDING,
                at_end=failure == Failure.NONE,
                progress=outcome.reached[world].mean().item() if failure not in VOIDING else 0.0,
                failure=failure.name.lower() if failure else None,
            )
            yield result, to_episode(trial.instruction, trial.scene, take(steps, (world, slice(length + 1))))


def summarize(results: Sequence[Result]) -> Score:
    count = len(results)
    oracle, at_end = sum(result.oracle for result in results), sum(result.at_end for result in results)
    return Score(
        episodes=count,
        oracle=oracle / count,
        at_end=at_end / count,
        progress=sum(result.progress for result in results) / count,
        oracle_interval=success_interval(oracle, count),
        at_end_interval=success_interval(at_end, count),
        failures=dict(collections.Counter(result.failure for result in results if result.failure).most_common()),
    )


def success_interval(successes: int, count: int) -> tuple[float, float]:
    """MolmoBot's: the central 95% of Beta(1 + successes, 1 + failures), widened to hold a rate of exactly 0 or 1."""
    low, high = scipy.special.betaincinv(1 + successes, 1 + count - successes, (0.025, 0.975)).tolist()
    return min(low, successes / count), max(high, successes / count)
