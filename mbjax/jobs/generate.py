"""Runs the expert in random scenes, and stores the first so many successes."""

import contextlib
import dataclasses
import itertools
from typing import Annotated

import pydantic
from etils import epath

from mbjax.core import hosts
from mbjax.core.config import Count, Seed, checked, record, to_plain
from mbjax.core.errors import InputError
from mbjax.core.folders import claim_folder
from mbjax.core.images import JpegConfig
from mbjax.core.progress import Progress, silent
from mbjax.core.timing import Stopwatch
from mbjax.data.format import SHARDS
from mbjax.data.writer import DatasetWriter
from mbjax.jobs.demonstrations import demonstrate
from mbjax.jobs.handover import clear_handover, hand_over
from mbjax.jobs.simulators import new_simulator
from mbjax.jobs.storing import frame_records, least_bytes_per_episode, require_room
from mbjax.sim.episodes import to_episode
from mbjax.sim.scenes.storage import scene_parts
from mbjax.sim.simulator import SimConfig


@record
class DataConfig:
    sim: SimConfig = dataclasses.field(default_factory=SimConfig)
    jpeg: JpegConfig = dataclasses.field(default_factory=JpegConfig)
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


@checked
def generate(
    config: DataConfig,
    out: epath.PathLike,
    episodes: Count,
    *,
    seed: Seed = 0,
    images: bool = True,
    progress: Progress = silent,
) -> Generated:
    """Writes `episodes` demonstrations to `out`. Called again, it resumes or extends that data set.

    All hosts of a job call this together, and store what one host would.
    """
    with Stopwatch() as watch:
        simulator = new_simulator(config.sim)
        settings = {
            "job": "generate",
            "config": to_plain(dataclasses.replace(config, sim=simulator.config)),
            "seed": seed,
            "images": images,
            "files_digest": simulator.sampler.source.digest,
        }
        with claim_folder(out, settings, f"{SHARDS}/*.json", config=DataConfig) as folder:
            hosts.require_same("episodes", episodes)
            writer = DatasetWriter(folder, simulator.embodiment, images)
            hosts.require_same(f"the number of episodes in {folder}", writer.episodes)
            if writer.episodes > episodes:
                raise InputError(
                    f"{folder} already holds {writer.episodes} episodes, more than the {episodes} asked for."
                )
            require_room(folder, episodes - writer.episodes, least_bytes_per_episode(simulator, images))
            progress("generate", writer.episodes, episodes)

            def starting(place: int) -> None:  # The other hosts are about as far.
                progress("generate", min(writer.episodes + place * hosts.count(), episodes - 1), episodes)

            successes = demonstrate(simulator, seed, writer.tally, episodes - writer.episodes)
            with contextlib.closing(successes), hosts.failing_together():
                while (done := writer.episodes) < episodes:
                    shards = [list(itertools.islice(successes, config.shard_episodes)) for _ in range(hosts.count())]
                    own = [
                        (to_episode(*simulator.describe(drawn), drawn.scene, steps), drawn.scene)
                        for drawn, steps in hand_over(simulator, seed, folder, shards)
                    ]
                    assets = {name: part for _, scene in own for name, part in scene_parts(scene).items()}
                    frames = frame_records(simulator, config.jpeg, own, starting)
                    tally = shards[hosts.index()][-1].tally if own else writer.tally
                    written_bytes = writer.write_shards_together([item for item, _ in own], assets, frames, tally)
                    require_room(folder, episodes - writer.episodes, written_bytes / (writer.episodes - done))
                    note = f"{writer.episodes / writer.tally.attempted:.0%} kept"
                    progress("generate", writer.episodes, episodes, note)
            hosts.on_leader("clearing up", lambda: clear_handover(folder))
            hosts.on_leader("finishing the data set", lambda: writer.finish(settings))
        return Generated(
            kept=writer.episodes,
            attempted=writer.tally.attempted,
            dropped=writer.tally.dropped,
            redrawn=writer.tally.redrawn,
            steps=writer.steps,
            seconds=watch.seconds,
            compile_seconds=watch.compile_seconds,
        )
