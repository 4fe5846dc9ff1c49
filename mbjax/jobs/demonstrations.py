"""The expert's successes in attempt order, with a count of the attempts that were dropped.

Blocks of attempts are dealt out to the hosts and their devices. Every host learns how each attempt ended, and only the
one that ran it has its steps.
"""

import collections
import contextlib
import itertools
import math
from collections.abc import Generator
from typing import NamedTuple

from mbjax.core import hosts
from mbjax.core.control import Failure
from mbjax.core.errors import InputError
from mbjax.core.threads import map_ahead
from mbjax.data.format import Tally
from mbjax.sim.records import Steps
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.sampler import Drawn
from mbjax.sim.simulator import Simulator

MAX_FAILURES_IN_A_ROW = 200
ADVICE = {
    Failure.CONTACT_OVERFLOW: "raise PhysicsConfig.max_contacts",
    Failure.NAN: "raise PhysicsConfig.substeps",
    Failure.NO_PLAN: "the objects are out of reach, or have no grasp that is clear",
    Failure.ENTERED_FURNITURE: "raise PhysicsConfig.solid_boxes",
    Failure.GOAL_NOT_MET: "check SimConfig.max_steps and SkillConfig",
}


class Performance(NamedTuple):
    drawn: Drawn
    steps: Steps


class Attempt(NamedTuple):
    number: int
    host: int  # The one that ran it.
    failure: Failure
    redrawn: dict[str, int]
    performance: Performance | None  # Of a success on this host.


class Kept(NamedTuple):
    attempt: Attempt
    tally: Tally  # Up to and including this attempt.


Block = dict[int, Drawn]  # By attempt number.


def demonstrate(simulator: Simulator, seed: int, before: Tally, wanted: int) -> Generator[Kept, None, None]:
    """The next successes in attempt order. While the caller stores them, later blocks are being drawn and simulated."""
    dropped, redrawn = collections.Counter(before.dropped), collections.Counter(before.redrawn)
    streak = collections.Counter[Failure]()
    with contextlib.closing(_attempts(simulator, seed, before.attempted, wanted)) as attempts:
        for attempt in attempts:
            redrawn += collections.Counter(attempt.redrawn)
            if attempt.failure:
                dropped[attempt.failure.name.lower()] += 1
                streak[attempt.failure] += 1
                if streak.total() == MAX_FAILURES_IN_A_ROW:
                    raise InputError(_explain(streak))
            else:
                yield Kept(attempt, Tally(attempted=attempt.number + 1, dropped=dict(dropped), redrawn=dict(redrawn)))
                streak.clear()


def _attempts(simulator: Simulator, seed: int, first: int, wanted: int) -> Generator[Attempt, None, None]:
    """From the attempt numbered `first` until so many have succeeded."""
    if not wanted:
        return
    size, simulated = simulator.block_size, 0
    # A round is a block for each device, the hosts taking turns. A small job leaves the later devices out.
    lanes = hosts.count() * min(hosts.gather("counting devices", len(simulator.devices)))
    width = min(lanes, math.ceil((first % size + wanted) / size))

    def draw(start: int) -> list[Block]:
        own = range(start, start + width)[hosts.index() :: hosts.count()]
        numbers = [range(block * size, (block + 1) * size) for block in own]
        return [{i: simulator.sampler.draw(Split.TRAIN, seed, i) for i in own if simulated < wanted} for own in numbers]

    def simulate(block: Block) -> list[Attempt]:
        outcome, recording = simulator.run([drawn.scene for drawn in block.values()], simulator.expert)
        attempts = []
        for world, ((number, drawn), failure) in enumerate(zip(block.items(), outcome.failure, strict=True)):
            performance = None if failure else Performance(drawn, recording.of(world))
            attempts.append(Attempt(number, hosts.index(), Failure(failure), dict(drawn.redrawn), performance))
        return [attempt for attempt in attempts if attempt.number >= first]

    def run(blocks: list[Block]) -> list[Attempt]:
        nonlocal simulated
        if simulated >= wanted:  # No round is started that nobody needs.
            return []
        with hosts.failing_together():
            attempts = _pool([*itertools.chain(*simulator.on_each_device(simulate, blocks))])
        simulated += sum(not attempt.failure for attempt in attempts)
        return attempts

    rounds = map_ahead(draw, itertools.count(first // size, width), threads=1, ahead=1)
    remaining = wanted
    for attempt in itertools.chain.from_iterable(map_ahead(run, rounds, threads=1, ahead=1)):
        yield attempt
        if (remaining := remaining - (not attempt.failure)) == 0:
            return


def _pool(own: list[Attempt]) -> list[Attempt]:
    """All hosts' attempts of a round, in order."""
    performances = {attempt.number: attempt.performance for attempt in own}
    reports = hosts.gather("a round of attempts", [attempt._replace(performance=None) for attempt in own])
    return [
        Attempt(number, host, Failure(failure), redrawn, performances.get(number))
        for number, host, failure, redrawn, _ in sorted(itertools.chain(*reports))
    ]


def _explain(failures: collections.Counter[Failure]) -> str:
    causes = [
        f"{count} with {failure.name.lower()}" + (f" ({ADVICE[failure]})" if failure in ADVICE else "")
        for failure, count in failures.most_common()
    ]
    return f"Stopped after {failures.total()} attempts in a row failed: {'; '.join(causes)}."
