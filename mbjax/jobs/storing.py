"""What the jobs that write a data set share: its frame records, and the check that it fits on the disk."""

import itertools
import shutil
from collections.abc import Callable, Iterator, Sequence

import jax
from etils import epath

from mbjax.core import hosts, remote
from mbjax.core.arrays import take
from mbjax.core.devices import running_on
from mbjax.core.episode import Episode
from mbjax.core.errors import InputError
from mbjax.core.images import JpegConfig, encode_jpeg
from mbjax.data.format import pack_frames
from mbjax.data.thinning import filmed_steps
from mbjax.sim.episodes import observed
from mbjax.sim.filming import FilmSet, Shot
from mbjax.sim.scenes.scene import Configuration, Scene
from mbjax.sim.simulator import Simulator

# Low guesses at an episode's size, for use until a shard has shown the real one.
MIN_STEPS, MIN_BYTES_PER_STEP, MIN_BYTES_PER_PIXEL = 50, 150, 0.05


def frame_records(
    simulator: Simulator, config: JpegConfig, shard: Sequence[tuple[Episode, Scene]], starting: Callable[[int], None]
) -> Iterator[bytes]:
    """One for each step, drawn as it is read. `starting` is told the place in the shard of each episode."""

    def develop(shot: Shot) -> bytes:
        names = simulator.embodiment.camera_names
        jpegs = {name: encode_jpeg(frame, config) for name, frame in zip(names, shot, strict=True)}
        return pack_frames(jpegs, simulator.points(shot))

    def set_up(item: tuple[Episode, Scene], device: jax.Device) -> tuple[FilmSet, Configuration]:
        """The devices take turns at episodes, and each frame is drawn where its set is."""
        episode, scene = item
        with running_on(device):
            on = simulator.filmer.build_set(scene)
        shots = take(observed(scene, episode.steps), filmed_steps(episode))
        return on if device == simulator.devices[0] else jax.device_put(on, device), shots

    records = simulator.filmer.film(map(set_up, shard, itertools.cycle(simulator.devices)), develop)
    for place, (episode, _) in enumerate(shard):
        starting(place)
        filmed = set(filmed_steps(episode).tolist())
        yield from (next(records) if step in filmed else b"" for step in range(len(episode)))


def least_bytes_per_episode(simulator: Simulator, images: bool, steps: float = MIN_STEPS) -> float:
    pixels = images * sum(camera.width * camera.height for camera in simulator.embodiment.cameras)
    return steps * (MIN_BYTES_PER_STEP + MIN_BYTES_PER_PIXEL * pixels)


def require_room(folder: epath.Path, episodes: int, bytes_per_episode: float) -> None:
    """All hosts call this together. Remote storage has no size."""

    def check() -> None:
        needed, free = episodes * bytes_per_episode, shutil.disk_usage(folder).free
        if needed > free:
            raise InputError(
                f"{episodes:,} more episodes need {needed / 1e9:,.1f} GB, but {folder} has {free / 1e9:,.1f} GB free."
            )

    if not remote.is_remote(folder):
        hosts.on_leader("checking the room", check)
