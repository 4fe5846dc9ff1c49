"""Runs the expert in random scenes, and stores the first so many successes."""

import contextlib
import dataclasses
import itertools
import shutil
from collections.abc import Iterator, Sequence
from typing import Annotated

import jax
import pydantic
from etils import epath

from mbjax.core import hosts, remote
from mbjax.core.config import Count, Seed, checked, record, to_plain
from mbjax.core.devices import running_on
from mbjax.core.episode import Episode
from mbjax.core.errors import InputError
from mbjax.core.folders import claim_folder
from mbjax.core.images import JpegConfig, encode_jpeg
from mbjax.core.progress import Progress, silent
from mbjax.core.timing import Stopwatch
from mbjax.data.format import SHARDS, pack_frames
from mbjax.data.writer import DatasetWriter
from mbjax.jobs.demonstrations import demonstrate
from mbjax.jobs.handover import clear_handover, hand_over
from mbjax.jobs.simulators import new_simulator
from mbjax.sim.episodes import observed, to_episode
from mbjax.sim.filming import FilmSet, Shot
from mbjax.sim.scenes.scene import Configuration, Scene
from mbjax.sim.scenes.storage import scene_parts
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
        with claim_folder(out, settings, f"{SHARDS}/*.json") as folder:
            hosts.require_same("episodes", episodes)
            writer = DatasetWriter(folder, simulator.embodiment, images)
            hosts.require_same(f"the number of episodes in {folder}", writer.episodes)
            if writer.episodes > episodes:
                raise InputError(
                    f"{folder} already holds {writer.episodes} episodes, more than the {episodes} asked for."
                )
            _require_room(folder, episodes - writer.episodes, _least_bytes_per_episode(simulator, images))
            progress("generate", writer.episodes, episodes)
            successes = demonstrate(simulator, seed, writer.tally, episodes - writer.episodes)
            with contextlib.closing(successes), hosts.failing_together():
                while writer.episodes < episodes:
                    done = writer.episodes
                    shards = [list(itertools.islice(successes, config.shard_episodes)) for _ in range(hosts.count())]
                    own = hand_over(simulator, seed, folder, shards)
                    kept = [to_episode(*simulator.describe(drawn), drawn.scene, steps) for drawn, steps in own]
                    scenes = [drawn.scene for drawn, _ in own]
                    assets = {name: part for scene in scenes for name, part in scene_parts(scene).items()}
                    frames = _frame_records(simulator, config.jpeg, scenes, kept, done, episodes, progress)
                    tally = shards[hosts.index()][-1].tally if own else writer.tally
                    written_bytes = writer.write_shards_together(kept, assets, frames, tally)
                    _require_room(folder, episodes - writer.episodes, written_bytes / (writer.episodes - done))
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


def _frame_records(
    simulator: Simulator,
    config: JpegConfig,
    scenes: Sequence[Scene],
    episodes: Sequence[Episode],
    done: int,
    total: int,
    progress: Progress,
) -> Iterator[bytes]:
    def develop(shot: Shot) -> bytes:
        names = simulator.embodiment.camera_names
        jpegs = {name: encode_jpeg(frame, config) for name, frame in zip(names, shot, strict=True)}
        return pack_frames(jpegs, simulator.points(shot))

    def take(scene: Scene, episode: Episode, device: jax.Device) -> tuple[FilmSet, Configuration]:
        """The devices take turns at episodes, and each frame is drawn where its set is."""
        with running_on(device):
            on = simulator.filmer.build_set(scene)
        return on if device == simulator.devices[0] else jax.device_put(on, device), observed(scene, episode.steps)

    records = simulator.filmer.film(map(take, scenes, episodes, itertools.cycle(simulator.devices)), develop)
    for count, episode in enumerate(episodes):
        progress("generate", min(done + count * hosts.count(), total - 1), total)  # The others are about as far.
        yield from itertools.islice(records, len(episode))


def _least_bytes_per_episode(simulator: Simulator, images: bool) -> float:
    pixels = images * sum(camera.width * camera.height for camera in simulator.embodiment.cameras)
    return MIN_STEPS * (MIN_BYTES_PER_STEP + MIN_BYTES_PER_PIXEL * pixels)


def _require_room(folder: epath.Path, episodes: int, bytes_per_episode: float) -> None:
    def check() -> None:
        needed, free = episodes * bytes_per_episode, shutil.disk_usage(folder).free
        if needed > free:
            raise InputError(
                f"{episodes:,} more episodes need {needed / 1e9:,.1f} GB, but {folder} has {free / 1e9:,.1f} GB free."
            )

    if not remote.is_remote(folder):
        hosts.on_leader("checking the room", check)
