"""The expert's successes in attempt order, with a count of the attempts that were dropped."""

import collections
import contextlib
import itertools
from collections.abc import Generator
from typing import NamedTuple

from mbjax.core.control import Failure
from mbjax.core.episode import Episode
from mbjax.core.errors import InputError
from mbjax.core.threads import map_ahead
from mbjax.data.format import Tally
from mbjax.sim.episodes import to_episode
from mbjax.sim.records import Steps
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.sampler import Drawn
from mbjax.sim.scenes.scene import Scene
from mbjax.sim.simulator import Simulator

MAX_FAILURES_IN_A_ROW = 200
ADVICE = {
    Failure.CONTACT_OVERFLOW: "raise PhysicsConfig.max_contacts",
    Failure.NAN: "raise PhysicsConfig.substeps",
    Failure.NO_PLAN: "the objects are out of reach, or have no grasp that is clear",
    Failure.ENTERED_FURNITURE: "raise PhysicsConfig.solid_boxes",
    Failure.GOAL_NOT_MET: "check SimConfig.max_steps and SkillConfig",
}


class Attempt(NamedTuple):
    number: int
    drawn: Drawn
    failure: Failure
    steps: Steps | None  # Of a success.


class Kept(NamedTuple):
    episode: Episode
    scene: Scene
    tally: Tally  # Up to and including this episode's attempt.


def demonstrate(simulator: Simulator, seed: int, before: Tally, wanted: int) -> Generator[Kept, None, None]:
    """The next successes in attempt order. While the caller stores them, later blocks are being drawn and simulated."""
    dropped, redrawn = collections.Counter(before.dropped), collections.Counter(before.redrawn)
    streak = collections.Counter[Failure]()
    with contextlib.closing(_attempts(simulator, seed, before.attempted, wanted)) as attempts:
        for number, drawn, failure, steps in attempts:
            redrawn += drawn.redrawn
            if steps is None:
                dropped[failure.name.lower()] += 1
                streak[failure] += 1
                if streak.total() == MAX_FAILURES_IN_A_ROW:
                    raise InputError(_explain(streak))
            else:
                tally = Tally(attempted=number + 1, dropped=dict(dropped), redrawn=dict(redrawn))
                yield Kept(to_episode(*simulator.describe(drawn), drawn.scene, steps), drawn.scene, tally)
                streak.clear()


def _attempts(simulator: Simulator, seed: int, first: int, wanted: int) -> Generator[Attempt, None, None]:
    """From the attempt numbered `first` until so many have succeeded."""
    size, simulated = simulator.block_size, 0

    def draw(block: int) -> tuple[range, list[Drawn]]:
        numbers = range(block * size, (block + 1) * size)
        return numbers, [simulator.sampler.draw(Split.TRAIN, seed, number) for number in numbers if simulated < wanted]

    def run(block: tuple[range, list[Drawn]]) -> list[Attempt]:
        nonlocal simulated
        if simulated >= wanted:  # No block is started that nobody needs.
            return []
        outcome, recording = simulator.run([item.scene for item in block[1]], simulator.expert)
        attempts = [
            Attempt(number, drawn, Failure(failure), None if failure else recording.of(world))
            for world, (number, drawn, failure) in enumerate(zip(*block, outcome.failure, strict=True))
            if number >= first
        ]
        simulated += sum(not attempt.failure for attempt in attempts)
        return attempts

    blocks = map_ahead(draw, itertools.count(first // size), threads=1, ahead=1)
    remaining = wanted
    for attempt in itertools.chain.from_iterable(map_ahead(run, blocks, threads=1, ahead=1)) if wanted else ():
        yield attempt
        if (remaining := remaining - (not attempt.failure)) == 0:
            return


def _explain(failures: collections.Counter[Failure]) -> str:
    causes = [
        f"{count} with {failure.name.lower()}" + (f" ({ADVICE[failure]})" if failure in ADVICE else "")
        for failure, count in failures.most_common()
    ]
    return f"Stopped after {failures.total()} attempts in a row failed: {'; '.join(causes)}."
