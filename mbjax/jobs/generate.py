"""Runs the expert or a policy in random scenes, and stores the first so many successes."""

import collections
import contextlib
import dataclasses
import itertools
import logging
import math
from typing import Annotated

import pydantic
from etils import epath

from mbjax.core import hosts
from mbjax.core.config import Count, Positive, Seed, checked, record, to_plain
from mbjax.core.errors import InputError
from mbjax.core.folders import claim_folder, read_record
from mbjax.core.governor import MAX_STEP_RAD
from mbjax.core.images import JpegConfig
from mbjax.core.progress import Progress, silent
from mbjax.core.timing import Stopwatch
from mbjax.data.format import MANIFEST, SHARDS, VERSION, Manifest, Tally
from mbjax.data.thinning import ThinningConfig, thinned
from mbjax.data.writer import DatasetWriter
from mbjax.jobs.demonstrations import Performer, Quota, demonstrate, the_expert
from mbjax.jobs.handover import clear_handover, hand_over
from mbjax.jobs.simulators import new_simulator
from mbjax.jobs.storing import frame_records, least_bytes_per_episode, require_room
from mbjax.models.base import BasePolicy
from mbjax.sim.episodes import to_episode
from mbjax.sim.scenes.storage import scene_parts
from mbjax.sim.simulator import SimConfig
from mbjax.wire.remote import Remote

ATTEMPTS_PER_EPISODE, PER_HOUSE = 10, 100  # A policy's default bounds.


@record
class DataConfig:
    sim: SimConfig = dataclasses.field(default_factory=SimConfig)
    jpeg: JpegConfig = dataclasses.field(default_factory=JpegConfig)
    thinning: ThinningConfig | None = None
    shard_episodes: Annotated[int, pydantic.Field(ge=1, le=100_000)] = 128


@record
class Generated:
    """The counts are of the whole data set, and the times of this call."""

    kept: int
    attempted: int
    dropped: dict[str, int]
    redrawn: dict[str, int]  # Scenes that were rejected before an attempt, by cause.
    steps: int
    seconds: float
    compile_seconds: float
    missing: int = 0  # Episodes that were still wanted when the attempts ran out.


@checked
def generate(
    config: DataConfig,
    out: epath.PathLike,
    episodes: Count,
    *,
    seed: Seed = 0,
    images: bool = True,
    max_attempts: Count | None = None,
    policy: BasePolicy | Remote | epath.PathLike | None = None,
    name: str | None = None,
    per_house: Count | None = None,
    max_step_rad: Positive = MAX_STEP_RAD,
    progress: Progress = silent,
) -> Generated:
    """Writes `episodes` successes of the expert, or of a `policy`, to `out`. Called again, it resumes or extends them.

    All hosts of a job call this together, and store what one host would.
    """
    with Stopwatch() as watch, contextlib.ExitStack() as held:
        if policy is None:
            if name or per_house:
                raise InputError("--name and --per-house are only for --policy.")
            performer, job = the_expert(new_simulator(config.sim), seed), {"job": "generate"}
        else:
            from mbjax.jobs.rollouts import deployed  # Models take a second to import, which the expert is spared.

            max_attempts, per_house = max_attempts or ATTEMPTS_PER_EPISODE * episodes, per_house or PER_HOUSE
            if (houses := config.sim.house.houses) and houses * per_house < episodes:
                raise InputError(f"{houses} houses hold only {houses * per_house} episodes. Raise --per-house.")
            performer = held.enter_context(deployed(policy, name, config.sim, seed, max_step_rad))
            job = {
                "job": "generate --policy",
                "policy": performer.identity,
                "per_house": per_house,
                "max_step_rad": max_step_rad,
            }
        simulator = performer.simulator
        settings = job | {
            "config": to_plain(dataclasses.replace(config, sim=simulator.config)),
            "seed": seed,
            "images": images,
            "files_digest": simulator.sampler.source.digest,
        }
        folder = held.enter_context(claim_folder(out, settings, f"{SHARDS}/*.json", config=DataConfig))
        hosts.require_same("episodes", episodes)
        hosts.require_same("the most attempts", max_attempts)
        writer = _resume(folder, performer, images, episodes)
        earlier = writer.written(range(writer.episodes)) if per_house else ()
        in_houses = collections.Counter(str(episode.notes.get("house")) for episode in earlier)
        quota = Quota(episodes - writer.episodes, max_attempts or math.inf, per_house or math.inf, in_houses)
        require_room(folder, quota.episodes, least_bytes_per_episode(simulator, images))
        _fill(writer, performer, config, quota, progress)
        hosts.on_leader("clearing up", lambda: clear_handover(folder))
        hosts.on_leader("finishing the data set", lambda: writer.finish(settings))
        if writer.episodes < episodes:
            logging.getLogger(__name__).warning(
                f"Only {writer.episodes} of {episodes} episodes were kept in {writer.tally.attempted} attempts. "
                "The data set is finished with those, and a larger --max-attempts extends it."
            )
        return Generated(
            kept=writer.episodes,
            attempted=writer.tally.attempted,
            dropped=writer.tally.dropped,
            redrawn=writer.tally.redrawn,
            steps=writer.steps,
            seconds=watch.seconds,
            compile_seconds=watch.compile_seconds,
            missing=episodes - writer.episodes,
        )


def unknown_owner(folder: epath.Path, what: str) -> InputError:
    """For a folder that was begun by a policy with no identity."""
    return InputError(
        f"{folder} holds {what}, and nothing shows that they are this policy's. Choose a new folder, "
        "and give the policy a --name if you may want to resume."
    )


def _resume(folder: epath.Path, performer: Performer, images: bool, episodes: int) -> DatasetWriter:
    writer = DatasetWriter(folder, performer.simulator.embodiment, images)
    hosts.require_same(f"the number of episodes in {folder}", writer.episodes)
    if writer.episodes and not performer.identity:
        raise unknown_owner(folder, "episodes")
    if writer.episodes > episodes:
        raise InputError(f"{folder} already holds {writer.episodes} episodes, more than the {episodes} asked for.")
    if writer.episodes and (folder / MANIFEST).exists():
        finished = read_record(Manifest, folder / MANIFEST, VERSION)
        if sum(finished.shard_episodes) == writer.episodes:  # It also counts any failures after the last episode.
            writer.tally = finished.tally
    return writer


def _fill(writer: DatasetWriter, performer: Performer, config: DataConfig, quota: Quota, progress: Progress) -> None:
    simulator, folder, episodes = performer.simulator, writer.folder, writer.episodes + quota.episodes
    latest = writer.tally

    def counted(tally: Tally) -> None:
        nonlocal latest
        latest = tally
        if quota.attempts < math.inf:
            kept = tally.attempted - sum(tally.dropped.values())
            progress("attempt", tally.attempted, int(quota.attempts), f"{kept} of {episodes} kept")

    def starting(place: int) -> None:  # The other hosts are about as far.
        progress("generate", min(writer.episodes + place * hosts.count(), episodes - 1), episodes)

    progress("generate", writer.episodes, episodes)
    successes = demonstrate(performer, writer.tally, quota, counted)
    with contextlib.closing(successes), hosts.failing_together():
        while any(shards := [list(itertools.islice(successes, config.shard_episodes)) for _ in range(hosts.count())]):
            own, done, mine = [], writer.episodes, shards[hosts.index()]
            for kept, (drawn, steps) in zip(mine, hand_over(performer.draw, folder, shards), strict=True):
                instruction, notes = simulator.describe(drawn)
                episode = to_episode(instruction, notes | kept.attempt.notes, drawn.scene, steps)
                own.append((thinned(config.thinning if writer.has_images else None, episode), drawn.scene))
            assets = {name: part for _, scene in own for name, part in scene_parts(scene).items()}
            frames = frame_records(simulator, config.jpeg, own, starting)
            tally = mine[-1].tally if own else writer.tally
            written_bytes = writer.write_shards_together([item for item, _ in own], assets, frames, tally)
            require_room(folder, episodes - writer.episodes, written_bytes / (writer.episodes - done))
            progress("generate", writer.episodes, episodes, f"{writer.episodes / writer.tally.attempted:.0%} kept")
    writer.tally = latest
