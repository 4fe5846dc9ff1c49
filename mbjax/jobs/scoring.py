"""The evaluation path: drives scenes in blocks, and keeps each one's result. Every scene counts."""

import collections
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy.special

from mbjax.core import hosts
from mbjax.core.config import record, to_plain
from mbjax.core.control import Failure
from mbjax.sim.chores.cast import Cast
from mbjax.sim.chores.predicates import PREDICATES
from mbjax.sim.records import Steps
from mbjax.sim.rollout import Driver
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import Scene
from mbjax.sim.simulator import Simulator

MAX_BLOCK = 256  # Bounds the scenes on the device, and the frames that a policy gets at once.
# Failures whatever came before.
VOIDING = (
    Failure.NAN,
    Failure.CONTACT_OVERFLOW,
    Failure.MALFORMED_ACTION,
    Failure.ENTERED_FURNITURE,
    Failure.PASSED_THROUGH,
    Failure.TIMEOUT,
    Failure.SERVER_ERROR,
)


class Trial(NamedTuple):
    scene: Scene
    instruction: str
    actions: np.ndarray | None = None  # Those of a stored episode.
    notes: Mapping[str, str] = {}  # Of its scene.


Drive = Callable[[Simulator, Sequence[Trial], Layout], Driver]


@record
class Result:
    instruction: str
    steps: int
    oracle: bool  # The task held at some step.
    at_end: bool  # It held at the last step.
    progress: float  # The share of the task's stages that were reached.
    stage: str | None  # The furthest of them.
    failure: str | None
    scene: dict[str, str]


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
    failed_after: dict[str, int]  # The furthest stage of each failure.


def run_trials(
    simulator: Simulator, drive: Drive, trials: Iterable[Trial], count: int, at_once: int | None = None
) -> Iterator[tuple[Result, Trial, Callable[[], Steps]]]:
    """Runs trials in the blocks that suit `count` of them, and yields each with its result and a way to its steps."""
    size, trials = _block_size(simulator, min(count, at_once or count)), iter(trials)
    lanes = 1 if at_once else len(simulator.devices)

    def run(block: list[Trial]) -> list[tuple[Result, Trial, Callable[[], Steps]]]:
        padded = block + block[-1:] * (size - len(block))  # A new size would be compiled anew.
        scenes, rows = [trial.scene for trial in padded], []
        outcome, recording = simulator.run(scenes, functools.partial(drive, simulator, padded), len(block))
        for world, trial in enumerate(block):
            failure, length = Failure(outcome.failure[world]), int(outcome.length[world])
            result = Result(
                instruction=trial.instruction,
                steps=length,
                oracle=outcome.reached[world, -1].item() and failure not in VOIDING,
                at_end=failure == Failure.NONE,
                progress=outcome.progress[world].item() if failure not in VOIDING else 0.0,
                stage=[None, *itertools.compress(_stage_names(simulator, trial.scene), outcome.reached[world])][-1],
                failure=failure.name.lower() if failure else None,
                scene=dict(trial.notes),
            )
            rows.append((result, trial, functools.partial(recording.of, world)))
        return rows

    blocks = iter(lambda: list(itertools.islice(trials, size)), [])
    while some := list(itertools.islice(blocks, lanes)):
        yield from itertools.chain.from_iterable(simulator.on_each_device(run, some))


def _stage_names(simulator: Simulator, scene: Scene) -> list[str]:
    if not (goals := scene.goals) or not (kitchen := simulator.config.kitchen):
        return [getattr(stage, "__name__", f"stage_{i}") for i, stage in enumerate(simulator.task.stages, 1)]
    predicates, roles = list(PREDICATES.items()), Cast(kitchen).names
    conditions = ((*predicates[number], own) for number, *own in goals.conditions[goals.stages])
    names = [" ".join([name, *(roles[role] for role in own[: len(test.takes)])]) for name, test, own in conditions]
    return [*names, "success"]


def own_numbers(simulator: Simulator, count: int) -> list[int]:
    """This host's share of `count` trials. It is whole blocks, so that any number of hosts runs the same ones."""
    size = _block_size(simulator, count)
    hosts.require_same("the number of episodes, and of those in a block,", [count, size])
    return [number for number in range(count) if number // size % hosts.count() == hosts.index()]


def pool_results(own: dict[int, Result]) -> list[Result]:
    """All hosts' results, in the order of their numbers."""
    reports = hosts.gather("results", [(number, to_plain(result)) for number, result in own.items()])
    return [Result(**plain) for _, plain in sorted(itertools.chain(*reports))]


def _block_size(simulator: Simulator, count: int) -> int:
    return min(simulator.block_size, count, MAX_BLOCK)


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
        failures=_tally(result.failure for result in results if result.failure),
        failed_after=_tally(result.stage or "nothing" for result in results if result.failure),
    )


def _tally(names: Iterable[str]) -> dict[str, int]:
    return dict(collections.Counter(names).most_common())


def success_interval(successes: int, count: int) -> tuple[float, float]:
    """MolmoBot's: the central 95% of Beta(1 + successes, 1 + failures), widened to hold a rate of exactly 0 or 1."""
    low, high = scipy.special.betaincinv(1 + successes, 1 + count - successes, (0.025, 0.975)).tolist()
    return min(low, successes / count), max(high, successes / count)
