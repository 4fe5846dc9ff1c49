"""Runs the expert in random scenes, and stores the first so many successes."""

import contextlib
import dataclasses
import itertools
from typing import Annotated

import pydantic
from etils import epath

from mbjax.core.config import Count, Seed, checked, record, to_plain
from mbjax.core.errors import InputError
from mbjax.core.folders import claim_folder
from mbjax.core.images import JpegConfig
from mbjax.core.progress import Progress, silent
from mbjax.core.timing import Stopwatch
from mbjax.data.format import SHARDS
from mbjax.data.writer import DatasetWriter
from mbjax.jobs.demonstrations import demonstrate
from mbjax.jobs.simulators import new_simulator
from mbjax.jobs.storing import frame_records, least_bytes_per_episode, require_room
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
    """Writes `episodes` demonstrations to `out`. Called again, it resumes or extends that data set."""
    with Stopwatch() as watch:
        simulator = new_simulator(config.sim)
        settings = {
            "job": "generate",
            "config": to_plain(dataclasses.replace(config, sim=simulator.config)),
            "seed": seed,
            "images": images,
            "files_digest": simulator.sampler.source.digest,
        }
        with claim_folder(out, settings, f"{SHARDS}/*.json") as folder:
            writer = DatasetWriter(folder, simulator.embodiment, images)
            if writer.episodes > episodes:
                raise InputError(
                    f"{folder} already holds {writer.episodes} episodes, more than the {episodes} asked for."
                )
            require_room(folder, episodes - writer.episodes, least_bytes_per_episode(simulator, images))
            progress("generate", writer.episodes, episodes)
            with contextlib.closing(
                demonstrate(simulator, seed, writer.tally, episodes - writer.episodes)
            ) as successes:
                while shard := list(itertools.islice(successes, config.shard_episodes)):
                    kept, tally = [item.episode for item in shard], shard[-1].tally
                    assets = {name: part for item in shard for name, part in scene_parts(item.scene).items()}
                    frames = frame_records(
                        simulator,
                        config.jpeg,
                        [(item.episode, item.scene) for item in shard],
                        lambda place: progress("generate", writer.episodes + place, episodes),
                    )
                    written_bytes = writer.write_shard(kept, assets, frames, tally)
                    require_room(folder, episodes - writer.episodes, written_bytes / len(kept))
                    progress("generate", writer.episodes, episodes, f"{writer.episodes / tally.attempted:.0%} kept")
            writer.finish(settings)
        return Generated(
            kept=writer.episodes,
            attempted=writer.tally.attempted,
            dropped=writer.tally.dropped,
            redrawn=writer.tally.redrawn,
            steps=writer.steps,
            seconds=watch.seconds,
            compile_seconds=watch.compile_seconds,
        )
