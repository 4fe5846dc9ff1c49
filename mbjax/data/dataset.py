"""Reads a data set."""

import functools
import itertools
from collections.abc import Collection, Iterator

import numpy as np
import safetensors.numpy
from etils import epath
from jaxtyping import Float, UInt8

from mbjax.core.arrays import digest_of
from mbjax.core.episode import Episode
from mbjax.core.errors import InputError
from mbjax.core.folders import any_path, read_record
from mbjax.core.images import decode_jpeg
from mbjax.data.format import (
    INDEX,
    MANIFEST,
    POINTS,
    SHARDS,
    VERSION,
    Manifest,
    ShardMarker,
    shard_path,
    unpack_episode,
)
from mbjax.data.questions import is_questions
from mbjax.data.records import Records
from mbjax.data.thinning import FILMED


class Dataset:
    """A sequence of episodes. Opening one reads only its manifest and index."""

    def __init__(self, path: epath.PathLike) -> None:
        self.folder = folder = any_path(path)
        if not (folder / MANIFEST).exists():
            if is_questions(folder):
                raise InputError(f"{folder} is a question set, which only `train` and `quiz` take.")
            if (folder / SHARDS).exists():
                raise InputError(f"The data set {folder} is unfinished. Run the command that started it again.")
            raise InputError(f"{folder} is not a data set: it has no {MANIFEST}.")
        self.manifest = read_record(Manifest, folder / MANIFEST, VERSION)
        self.embodiment = self.manifest.embodiment
        shard_ends = np.cumsum(self.manifest.shard_episodes)
        # A job that is adding episodes writes the longer index before the manifest.
        self.lengths = self._arrays(INDEX)["lengths"][: shard_ends[-1]]
        self.first_steps = np.append(0, self.lengths.cumsum())
        self._episodes = Records(folder, "episodes", self.manifest.shard_episodes)
        self._assets = Records(folder, "assets", self.manifest.shard_assets)
        self._frames = Records(folder, "frames", np.diff(self.first_steps[shard_ends], prepend=0))

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, episode: int) -> Episode:
        return self.read(episode)

    def __iter__(self) -> Iterator[Episode]:
        return (self[episode] for episode in range(len(self)))

    @property
    def steps(self) -> int:
        return int(self.first_steps[-1])

    @property
    def is_rollouts(self) -> bool:
        """Whether a policy made it, and not the expert."""
        return "policy" in self.manifest.source

    @functools.cached_property
    def has_every_frame(self) -> bool:
        return self.manifest.has_images and FILMED not in self.read(0, [FILMED]).steps

    def read(self, episode: int, steps: Collection[str] | None = None) -> Episode:
        """If `steps` names some arrays, it has only those, and no scene. That is quicker."""
        return unpack_episode(self._episodes[range(len(self))[episode]], steps)

    def frames(self, episode: int, step: int) -> dict[str, UInt8[np.ndarray, "_height _width 3"]]:
        """What each camera saw before action `step`."""
        record = self.jpegs(episode, step)
        return {camera: decode_jpeg(record[camera]) for camera in self.embodiment.camera_names}

    def points(self, episode: int, step: int) -> dict[str, Float[np.ndarray, "object point 2"]]:
        """Pixels of each named object in each of those frames, as (x, y) from 0 to 1. Missing ones are NaN."""
        if POINTS not in (record := self.jpegs(episode, step)):
            raise InputError(f"The data set {self.folder} was imported from a source without points.")
        return dict(zip(self.embodiment.camera_names, record[POINTS], strict=True))

    def asset(self, name: str) -> dict[str, np.ndarray]:
        """The arrays of a mesh or texture that an episode's scene names."""
        return safetensors.numpy.load(self._assets[self._asset_numbers[name]])

    def check_files(self) -> None:
        """Names the first shard that is missing or cut short, without reading any records."""
        for records in (self._episodes, self._assets, self._frames)[: 2 + self.manifest.has_images]:
            records.check_files()

    def verify(self) -> None:
        """Reads every record against its checksum, and each episode against the digest that it was written with."""
        numbers = itertools.count()
        for shard in range(len(self.manifest.shard_episodes)):
            marker = shard_path(self.folder, shard, "json")
            for digest, episode in zip(read_record(ShardMarker, marker).digests, numbers, strict=False):
                steps = range(*self.first_steps[episode : episode + 2]) if self.manifest.has_images else ()
                if digest_of([self._episodes[episode], *(self._frames[step] for step in steps)]) != digest:
                    raise InputError(f"The shard {marker.with_suffix('')} is damaged: episode {episode} has changed.")
        for number in range(len(self._assets)):
            self._assets[number]

    def require_images(self) -> None:
        if not self.manifest.has_images:
            raise InputError(f"The data set {self.folder} has no images. Generate it without --no-images.")

    @functools.cached_property
    def _asset_numbers(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self._arrays(INDEX)["assets"].tobytes().decode().split())}

    def jpegs(self, episode: int, step: int) -> dict[str, np.ndarray]:
        """A step's record: each camera's frame as it is stored, and the points."""
        self.require_images()
        if not (record := self._frames[self.first_steps[:-1][episode] + range(self.lengths[episode])[step]]):
            raise InputError(f"{self.folder} is thinned, and episode {episode} has no frames for step {step}.")
        return safetensors.numpy.load(record)

    def _arrays(self, name: str) -> dict[str, np.ndarray]:
        try:
            return safetensors.numpy.load((self.folder / name).read_bytes())
        except safetensors.SafetensorError as error:
            raise InputError(f"{self.folder / name} is damaged: {error}") from None
