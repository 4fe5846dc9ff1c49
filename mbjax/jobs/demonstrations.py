"""The expert's successes in attempt order, with a count of the attempts that were dropped."""

import collections
import itertools
from collections.abc import Generator, Iterator
from typing import NamedTuple

from mbjax.core.arrays import take
from mbjax.core.control import Failure
from mbjax.core.episode import Episode
from mbjax.core.errors import InputError
from mbjax.core.threads import map_ahead
from mbjax.data.format import Tally
from mbjax.sim.episodes import to_episode
from mbjax.sim.scenes.tabletop import Split
from mbjax.sim.simulator import Simulator

MAX_FAILURES_IN_A_ROW = 200
ADVICE = {
    Failure.CONTACT_OVERFLOW: "raise PhysicsConfig.max_contacts",
    Failure.NAN: "raise PhysicsConfig.substeps",
    Failure.NO_PLAN: "bring the objects within reach in TabletopConfig",
    Failure.GOAL_NOT_MET: "check SimConfig.max_steps and SkillConfig",
}


class Kept(NamedTuple):
    episode: Episode
    tally: Tally  # Up to and including this episode's attempt.


def demonstrate(simulator: Simulator, seed: int, before: Tally, wanted: int) -> Generator[Kept, None, None]:
    """The next successes in attempt order. While the caller stores them, the next block is being simulated."""
    size, dropped, streak = simulator.block_size, collections.Counter(before.dropped), collections.Counter()
    simulated = 0  # Successes so far on the simulating thread, which must not start a block that nobody needs.

    def run_block(block: int) -> list[tuple[int, Episode | Failure]]:
        nonlocal simulated
        if simulated >= wanted:
            return []
        attempts = [item for item in _attempt_block(simulator, seed, block) if item[0] >= before.attempted]
        simulated += sum(isinstance(result, Episode) for _, result in attempts)
        return attempts

    remaining = wanted
    for attempts in map_ahead(run_block, itertools.count(before.attempted // size), threads=1, ahead=1):
        for number, result in attempts:
            if remaining == 0:
                break
            if isinstance(result, Episode):
                yield Kept(result, Tally(attempted=number + 1, dropped=dict(dropped)))
                remaining -= 1
                streak.clear()
            else:
                dropped[result.name.lower()] += 1
                streak[result] += 1
                if streak.total() == MAX_FAILURES_IN_A_ROW:
                    raise InputError(_explain(streak))
        if remaining == 0:
            return


def _attempt_block(simulator: Simulator, seed: int, block: int) -> Iterator[tuple[int, Episode | Failure]]:
    numbers = range(block * simulator.block_size, (block + 1) * simulator.block_size)
    drawn = simulator.draw_scenes(Split.TRAIN, seed, numbers)
    scenes = simulator.batch([item.scene for item in drawn])
    outcome, steps = simulator.rollout.run(simulator.bank, scenes, simulator.expert(scenes), simulator.config.max_steps)
    for world, (number, item) in enumerate(zip(numbers, drawn, strict=True)):
        if failure := Failure(outcome.failure[world]):
            yield number, failure
        else:
            own_steps = take(steps, (world, slice(outcome.length[world])))
            yield number, to_episode(simulator.task.phrase.format(*item.names), item.scene, own_steps)


def _explain(failures: collections.Counter[Failure]) -> str:
    causes = [
        f"{count} with {failure.name.lower()}" + (f" ({ADVICE[failure]})" if failure in ADVICE else "")
        for failure, count in failures.most_common()
    ]
    return f"Stopped after {failures.total()} attempts in a row failed: {'; '.join(causes)}."
