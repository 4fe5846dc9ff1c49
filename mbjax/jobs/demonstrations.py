"""A performer's successes in attempt order, with a count of the attempts that were dropped.

Blocks of attempts are dealt out to the hosts and their devices. Every host learns how each attempt ended, and only the
one that ran it has its steps.
"""

import collections
import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple

from mbjax.core import hosts
from mbjax.core.control import Failure
from mbjax.core.errors import InputError
from mbjax.core.threads import map_ahead
from mbjax.data.format import Tally
from mbjax.sim.records import Steps
from mbjax.sim.rollout import Outcome, Recording
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.sampler import Drawn
from mbjax.sim.simulator import Simulator

MAX_FAILURES_IN_A_ROW = 200
HOUSE_FULL = "house_full"
ADVICE = {
    "contact_overflow": "raise PhysicsConfig.max_contacts",
    "nan": "raise PhysicsConfig.substeps",
    "no_plan": "the objects are out of reach, or have no grasp that is clear",
    "entered_furniture": "raise PhysicsConfig.solid_boxes",
    "goal_not_met": "check SimConfig.max_steps and SkillConfig",
}

Tried = tuple[Outcome, Recording, Sequence[dict[str, Any]]]  # With the notes that each episode would be stored with.


class Performer(NamedTuple):
    """Who acts, and in which scenes."""

    simulator: Simulator
    draw: Callable[[int], Drawn]  # The scene of an attempt.
    run: Callable[[Sequence[Drawn]], Tried]
    block_size: int
    lanes: int  # The blocks that this host can run at once.
    identity: str | None = "expert"


class Performance(NamedTuple):
    drawn: Drawn
    steps: Steps


class Attempt(NamedTuple):
    number: int
    host: int  # The one that ran it.
    dropped: str | None  # The cause.
    redrawn: dict[str, int]
    house: str | None
    notes: dict[str, Any]
    performance: Performance | None  # Of a success on this host.


class Kept(NamedTuple):
    attempt: Attempt
    tally: Tally  # Up to and including this attempt.


class Quota(NamedTuple):
    episodes: int  # Still wanted.
    attempts: float  # In the whole data set,
    per_house: float  # as these episodes are.
    in_houses: collections.Counter[str]  # So far.


Block = dict[int, Drawn]  # By attempt number.


def the_expert(simulator: Simulator, seed: int) -> Performer:
    def run(block: Sequence[Drawn]) -> Tried:
        return *simulator.run([drawn.scene for drawn in block], simulator.expert), [{}] * len(block)

    draw = functools.partial(simulator.sampler.draw, Split.TRAIN, seed)
    return Performer(simulator, draw, run, simulator.block_size, len(simulator.devices))


def demonstrate(
    performer: Performer, before: Tally, quota: Quota, counted: Callable[[Tally], None]
) -> Generator[Kept, None, None]:
    """The next successes in attempt order. While the caller stores them, later blocks are being drawn and simulated.

    `counted` is told of each attempt. A run of failures is an error, unless attempts are bounded and one has been kept.
    """
    dropped, redrawn = collections.Counter(before.dropped), collections.Counter(before.redrawn)
    streak = collections.Counter[str]()
    with contextlib.closing(_attempts(performer, before.attempted, quota)) as attempts:
        for attempt in attempts:
            redrawn += collections.Counter(attempt.redrawn)
            for counts in (dropped, streak) if attempt.dropped else ():
                counts[str(attempt.dropped)] += 1
            counted(tally := Tally(attempted=attempt.number + 1, dropped=dict(dropped), redrawn=dict(redrawn)))
            if not attempt.dropped:
                yield Kept(attempt, tally)
                streak.clear()
            elif streak.total() == MAX_FAILURES_IN_A_ROW and quota.attempts == math.inf:
                raise InputError(f"Stopped after {streak.total()} attempts in a row failed: {_causes(streak, ADVICE)}.")
            if dropped.total() == tally.attempted >= min(quota.attempts, MAX_FAILURES_IN_A_ROW):
                raise InputError(f"Nothing was kept of {tally.attempted} attempts: {_causes(dropped, {})}.")


def _attempts(performer: Performer, first: int, quota: Quota) -> Generator[Attempt, None, None]:
    """From the attempt numbered `first` until the quota is met."""
    if not quota.episodes or first >= quota.attempts:
        return
    size, kept, in_houses = performer.block_size, 0, quota.in_houses.copy()
    # A round is a block for each device, the hosts taking turns. A small job leaves the later devices out.
    lanes = hosts.count() * min(hosts.gather("counting devices", performer.lanes))
    width = min(lanes, math.ceil((first % size + quota.episodes) / size))

    def needed(block: int) -> bool:
        return kept < quota.episodes and block * size < quota.attempts

    def draw(start: int) -> tuple[int, list[Block]]:
        own = filter(needed, range(start, start + width)[hosts.index() :: hosts.count()])
        return start, [{i: performer.draw(i) for i in range(block * size, (block + 1) * size)} for block in own]

    def simulate(block: Block) -> list[Attempt]:
        (outcome, recording, notes), attempts = performer.run(list(block.values())), []
        for world, ((number, drawn), failure) in enumerate(zip(block.items(), outcome.failure, strict=True)):
            cause = Failure(failure).name.lower() if failure else None
            facts = dict(drawn.redrawn), drawn.notes.get("house"), notes[world]
            performance = None if failure else Performance(drawn, recording.of(world))
            attempts.append(Attempt(number, hosts.index(), cause, *facts, performance))
        return [attempt for attempt in attempts if first <= attempt.number < quota.attempts]

    def admit(attempt: Attempt) -> Attempt:
        nonlocal kept
        if attempt.dropped:
            return attempt
        if attempt.house and in_houses[attempt.house] >= quota.per_house:
            return attempt._replace(dropped=HOUSE_FULL, performance=None)
        in_houses[str(attempt.house)] += 1
        kept += 1
        return attempt

    def run(round_: tuple[int, list[Block]]) -> list[Attempt]:
        start, blocks = round_
        if not needed(start):  # No round is started that nobody needs.
            return []
        with hosts.failing_together():
            attempts = _pool([*itertools.chain(*performer.simulator.on_each_device(simulate, blocks))])
        return list(map(admit, attempts))

    rounds = map_ahead(draw, itertools.count(first // size, width), threads=1, ahead=1)
    remaining = quota.episodes
    for attempt in itertools.chain.from_iterable(map_ahead(run, rounds, threads=1, ahead=1)):
        yield attempt
        if (remaining := remaining - (not attempt.dropped)) == 0 or attempt.number + 1 == quota.attempts:
            return


def _pool(own: list[Attempt]) -> list[Attempt]:
    """All hosts' attempts of a round, in order."""
    performances = {attempt.number: attempt.performance for attempt in own}
    reports = hosts.gather("a round of attempts", [attempt._replace(performance=None) for attempt in own])
    attempts = itertools.starmap(Attempt, sorted(itertools.chain(*reports)))
    return [attempt._replace(performance=performances.get(attempt.number)) for attempt in attempts]


def _causes(counts: collections.Counter[str], advice: dict[str, str]) -> str:
    return "; ".join(
        f"{count} with {cause}" + (f" ({advice[cause]})" if cause in advice else "")
        for cause, count in counts.most_common()
    )
