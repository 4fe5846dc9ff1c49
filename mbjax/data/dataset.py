"""Reads a data set."""

from collections.abc import Iterator

import numpy as np
import safetensors.numpy
from etils import epath
from jaxtyping import UInt8

from mbjax.core.episode import Episode
from mbjax.core.errors import InputError
from mbjax.core.folders import local_path, read_record
from mbjax.core.images import decode_jpeg
from mbjax.data.format import ASSETS, INDEX, MANIFEST, SHARDS, Manifest, unpack_episode
from mbjax.data.records import Records


class Dataset:
    """A sequence of episodes. Opening one reads only its manifest and index."""

    def __init__(self, path: epath.PathLike) -> None:
        self.folder = folder = local_path(path)
        if not (folder / MANIFEST).exists():
            if (folder / SHARDS).exists():
                raise InputError(f"The data set {folder} is unfinished. Run the command that started it again.")
            raise InputError(f"{folder} is not a data set: it has no {MANIFEST}.")
        self.manifest = read_record(Manifest, folder / MANIFEST)
        self.embodiment = self.manifest.embodiment
        shard_ends = np.cumsum(self.manifest.shard_episodes)
        # A job that is adding episodes writes the longer index before the manifest.
        self.lengths = self._arrays(INDEX)["lengths"][: shard_ends[-1]]
        self.first_steps = np.append(0, self.lengths.cumsum())
        self._episodes = Records(folder, "episodes", self.manifest.shard_episodes)
        self._frames = Records(folder, "frames", np.diff(self.first_steps[shard_ends], prepend=0))

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, episode: int) -> Episode:
        return unpack_episode(self._episodes[range(len(self))[episode]])

    def __iter__(self) -> Iterator[Episode]:
        return (self[episode] for episode in range(len(self)))

    @property
    def steps(self) -> int:
        return int(self.first_steps[-1])

    def frames(self, episode: int, step: int) -> dict[str, UInt8[np.ndarray, "_height _width 3"]]:
        """What each camera saw before action `step`."""
        self.require_images()
        number = self.first_steps[:-1][episode] + range(self.lengths[episode])[step]
        return {camera: decode_jpeg(jpeg) for camera, jpeg in safetensors.numpy.load(self._frames[number]).items()}

    def assets(self) -> dict[str, np.ndarray]:
        """The arrays that the episodes' scenes point into."""
        return self._arrays(ASSETS)

    def require_images(self) -> None:
        if not self.manifest.has_images:
            raise InputError(f"The data set {self.folder} has no images. Generate it without --no-images.")

    def _arrays(self, name: str) -> dict[str, np.ndarray]:
        try:
            return safetensors.numpy.load((self.folder / name).read_bytes())
        except safetensors.SafetensorError as error:
            raise InputError(f"{self.folder / name} is damaged: {error}") from None
