"""The evaluation path: drives scenes in blocks, and keeps each one's result. Every scene counts."""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy.special

from mbjax.core import hosts
from mbjax.core.arrays import take
from mbjax.core.config import record, to_plain
from mbjax.core.control import Failure
from mbjax.sim.chores.cast import Cast
from mbjax.sim.chores.predicates import PREDICATES
from mbjax.sim.records import Steps
from mbjax.sim.rollout import Driver, Outcome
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
    stages: dict[str, bool] = dataclasses.field(default_factory=dict)  # Whether each one counts, in their order.


@record
class StageRate:
    rate: float
    interval: tuple[float, float]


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
    progress_interval: tuple[float, float] = (0, 1)
    stages: dict[str, StageRate] = dataclasses.field(default_factory=dict)  # Progress is the mean of their rates.


def run_trials(
    simulator: Simulator, drive: Drive, trials: Iterable[Trial], count: int, at_once: int | None = None
) -> Iterator[tuple[Result, Trial, Callable[[], Steps]]]:
    """Runs trials in the blocks that suit `count` of them, and yields each with its result and a way to its steps."""
    size, trials = _block_size(simulator, min(count, at_once or count)), iter(trials)
    lanes = 1 if at_once else len(simulator.devices)

    def run(block: list[Trial]) -> list[tuple[Result, Trial, Callable[[], Steps]]]:
        padded = block + block[-1:] * (size - len(block))  # A new size would be compiled anew.
        scenes = [trial.scene for trial in padded]
        outcome, recording = simulator.run(scenes, functools.partial(drive, simulator, padded), len(block))
        return [
            (_result(simulator, trial, take(outcome, world)), trial, functools.partial(recording.of, world))
            for world, trial in enumerate(block)
        ]

    blocks = iter(lambda: list(itertools.islice(trials, size)), [])
    while some := list(itertools.islice(blocks, lanes)):
        yield from itertools.chain.from_iterable(simulator.on_each_device(run, some))


def _result(simulator: Simulator, trial: Trial, outcome: Outcome) -> Result:
    failure, chore, names = Failure(outcome.failure), bool(trial.scene.goals), stage_names(simulator, trial.scene)
    reached, sound = dict(zip(names, outcome.reached.tolist(), strict=False)), failure not in VOIDING
    held = outcome.reached[-1].item()
    # A chore's stages latch, so a later fault takes back only its success.
    stages = {name: (own or held) and (sound or chore) for name, own in reached.items()}
    return Result(
        instruction=trial.instruction,
        steps=int(outcome.length),
        oracle=held and sound,
        at_end=failure == Failure.NONE,
        progress=sum(stages.values()) / len(stages),
        stage="success" if chore and held else [None, *filter(reached.get, names)][-1],
        failure=failure.name.lower() if failure else None,
        scene=dict(trial.notes),
        stages=stages,
    )


def stage_names(simulator: Simulator, scene: Scene) -> list[str]:
    """A name that comes again is numbered."""
    if (goals := scene.goals) and (kitchen := simulator.config.kitchen):
        predicates, roles = list(PREDICATES.items()), Cast(kitchen).names
        conditions = ((*predicates[number], own) for number, *own in goals.conditions[goals.stages[goals.stages >= 0]])
        names = [" ".join([name, *(roles[role] for role in own[: len(test.takes)])]) for name, test, own in conditions]
    else:
        names = [getattr(stage, "__name__", f"stage_{i}") for i, stage in enumerate(simulator.task.stages, 1)]
    return [name + f" ({names[:i].count(name) + 1})" * (name in names[:i]) for i, name in enumerate(names)]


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
    count, stages = len(results), collections.defaultdict(list)
    for name, reached in itertools.chain.from_iterable(result.stages.items() for result in results):
        stages[name].append(reached)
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
        progress_interval=mean_interval([result.progress for result in results]),
        stages={
            name: StageRate(rate=sum(own) / len(own), interval=success_interval(sum(own), len(own)))
            for name, own in stages.items()
        },
    )


def _tally(names: Iterable[str]) -> dict[str, int]:
    return dict(collections.Counter(names).most_common())


def success_interval(successes: int, count: int) -> tuple[float, float]:
    """MolmoBot's: the central 95% of Beta(1 + successes, 1 + failures), widened to hold a rate of exactly 0 or 1."""
    return mean_interval([1] * successes + [0] * (count - successes))


def mean_interval(shares: Sequence[float]) -> tuple[float, float]:
    """Of the Beta with the moments of their mean's Bayesian bootstrap, when a 0 and a 1 are added to them."""
    values, measured = np.array([0, 1, *shares], float), sum(shares) / len(shares)
    mean, variance = values.mean(), values.var() / (len(values) + 1)
    weight = mean * (1 - mean) / variance - 1
    low, high = scipy.special.betaincinv(weight * mean, weight * (1 - mean), (0.025, 0.975)).tolist()
    return min(low, measured), max(high, measured)
