"""Runs the expert in random scenes, and stores the first so many successes."""

import contextlib
import dataclasses
import itertools
import shutil
from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
import pydantic
from etils import epath

from mbjax.core.arrays import to_named, tree_digest
from mbjax.core.config import Count, Seed, checked, record, to_plain
from mbjax.core.episode import Episode
from mbjax.core.errors import InputError
from mbjax.core.folders import claim_folder
from mbjax.core.images import JpegConfig, encode_jpeg
from mbjax.core.progress import Progress, silent
from mbjax.core.timing import Stopwatch
from mbjax.data.format import SHARDS
from mbjax.data.writer import DatasetWriter
from mbjax.jobs.demonstrations import demonstrate
from mbjax.sim.episodes import film_episodes
from mbjax.sim.simulator import SimConfig, Simulator

# Low guesses at an episode's size, for use until a shard has shown the real one.
MIN_STEPS, MIN_BYTES_PER_STEP, MIN_BYTES_PER_PIXEL = 50, 150, 0.05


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
        simulator = Simulator(config.sim)
        assets = to_named(simulator.bank)
        settings = {
            "job": "generate",
            "config": to_plain(dataclasses.replace(config, sim=simulator.config)),
            "seed": seed,
            "images": images,
            "capacity": to_plain(simulator.capacity),
            "assets_digest": tree_digest(assets),
        }
        with claim_folder(out, settings, f"{SHARDS}/*.json") as folder:
            writer = DatasetWriter(folder, simulator.embodiment, images, assets)
            if writer.episodes > episodes:
                raise InputError(
                    f"{folder} already holds {writer.episodes} episodes, more than the {episodes} asked for."
                )
            _require_room(folder, episodes - writer.episodes, _least_bytes_per_episode(simulator, images))
            progress("generate", writer.episodes, episodes)
            with contextlib.closing(
                demonstrate(simulator, seed, writer.tally, episodes - writer.episodes)
            ) as successes:
                while shard := list(itertools.islice(successes, config.shard_episodes)):
                    kept, tally = [item.episode for item in shard], shard[-1].tally
                    jpegs = _jpegs(simulator, config.jpeg, kept, writer.episodes, episodes, progress)
                    written_bytes = writer.write_shard(kept, jpegs, tally)
                    _require_room(folder, episodes - writer.episodes, written_bytes / len(kept))
                    progress("generate", writer.episodes, episodes, f"{writer.episodes / tally.attempted:.0%} kept")
            writer.finish(settings)
        return Generated(
            kept=writer.episodes,
            attempted=writer.tally.attempted,
            dropped=writer.tally.dropped,
            steps=writer.steps,
            seconds=watch.seconds,
            compile_seconds=watch.compile_seconds,
        )


def _jpegs(
    simulator: Simulator, config: JpegConfig, episodes: Sequence[Episode], done: int, total: int, progress: Progress
) -> Iterator[dict[str, bytes]]:
    def compress(frames: np.ndarray) -> dict[str, bytes]:
        names = simulator.embodiment.camera_names
        return {name: encode_jpeg(frame, config) for name, frame in zip(names, frames, strict=True)}

    shots = film_episodes(simulator, episodes, compress)
    for count, episode in enumerate(episodes, done):
        progress("generate", count, total)
        yield from itertools.islice(shots, len(episode))


def _least_bytes_per_episode(simulator: Simulator, images: bool) -> float:
    pixels = images * sum(camera.width * camera.height for camera in simulator.embodiment.cameras)
    return MIN_STEPS * (MIN_BYTES_PER_STEP + MIN_BYTES_PER_PIXEL * pixels)


def _require_room(folder: epath.Path, episodes: int, bytes_per_episode: float) -> None:
    needed, free = episodes * bytes_per_episode, shutil.disk_usage(folder).free
    if needed > free:
        raise InputError(
            f"{episodes:,} more episodes need {needed / 1e9:,.1f} GB, but {folder} has {free / 1e9:,.1f} GB free."
        )
