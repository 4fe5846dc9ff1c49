"""Runs the expert in random scenes, and stores the first so many successes."""

import collections
import contextlib
import dataclasses
import itertools
import shutil
from collections.abc import Generator, Iterator, Sequence
from typing import Annotated, NamedTuple

import numpy as np
import pydantic
from etils import epath

from mbjax.core.arrays import take, to_named, tree_digest
from mbjax.core.config import Count, Seed, checked, record, to_plain
from mbjax.core.control import Failure
from mbjax.core.episode import Episode
from mbjax.core.errors import InputError
from mbjax.core.folders import claim_folder
from mbjax.core.images import JpegConfig, encode_jpeg
from mbjax.core.progress import Progress, silent
from mbjax.core.threads import map_ahead
from mbjax.core.timing import Stopwatch
from mbjax.data.format import SHARDS, Tally
from mbjax.data.writer import DatasetWriter
from mbjax.sim.episodes import film_episodes, to_episode
from mbjax.sim.scenes.tabletop import Split
from mbjax.sim.simulator import SimConfig, Simulator

MAX_FAILURES_IN_A_ROW = 200
# Low guesses, so that only a job that cannot fit is refused.
MIN_STEPS, MIN_BYTES_PER_STEP, MIN_BYTES_PER_PIXEL = 50, 150, 0.05

ADVICE = {
    Failure.CONTACT_OVERFLOW: "raise PhysicsConfig.max_contacts",
    Failure.NAN: "raise PhysicsConfig.substeps",
    Failure.NO_PLAN: "bring the objects within reach in TabletopConfig",
    Failure.GOAL_NOT_MET: "check SimConfig.max_steps and SkillConfig",
}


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


class Kept(NamedTuple):
    episode: Episode
    tally: Tally  # Up to and including this episode's attempt.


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
            _require_room(folder, simulator, episodes - writer.episodes, images)
            progress("generate", writer.episodes, episodes)
            with contextlib.closing(_successes(simulator, seed, writer.tally, episodes - writer.episodes)) as successes:
                while shard := list(itertools.islice(successes, config.shard_episodes)):
                    kept, tally = [item.episode for item in shard], shard[-1].tally
                    jpegs = _jpegs(simulator, config.jpeg, kept, writer.episodes, episodes, progress)
                    writer.write_shard(kept, jpegs, tally)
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


def _successes(simulator: Simulator, seed: int, before: Tally, wanted: int) -> Generator[Kept, None, None]:
    """The next successes in attempt order. While the caller stores them, the next block is being simulated."""
    size, dropped, streak = simulator.block_size, collections.Counter(before.dropped), collections.Counter()
    simulated = 0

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


def _require_room(folder: epath.Path, simulator: Simulator, episodes: int, images: bool) -> None:
    pixels = images * sum(camera.width * camera.height for camera in simulator.embodiment.cameras)
    needed = episodes * MIN_STEPS * (MIN_BYTES_PER_STEP + MIN_BYTES_PER_PIXEL * pixels)
    if needed > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"{episodes:,} episodes need at least {needed / 1e9:,.1f} GB, but {folder} has {free / 1e9:,.1f} GB free."
        )


def _explain(failures: collections.Counter[Failure]) -> str:
    causes = [
        f"{count} with {failure.name.lower()}" + (f" ({ADVICE[failure]})" if failure in ADVICE else "")
        for failure, count in failures.most_common()
    ]
    return f"Stopped after {failures.total()} attempts in a row failed: {'; '.join(causes)}."
