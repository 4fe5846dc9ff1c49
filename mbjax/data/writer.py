"""Writes a data set a whole shard at a time, so that a stop at any moment loses only the shard in progress."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from etils import epath

from mbjax.core.arrays import digest_of
from mbjax.core.config import to_json
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Episode
from mbjax.core.folders import package_versions, read_record, write_whole
from mbjax.data import format as files
from mbjax.data.records import Records, record_writer
from mbjax.data.statistics import measure, spread_over


class Storable(Protocol):
    def to_arrays(self) -> dict[str, np.ndarray]: ...


class DatasetWriter:
    """Takes up after the last whole shard in `folder`, if there is one."""

    def __init__(self, folder: epath.Path, embodiment: Embodiment, has_images: bool) -> None:
        self.folder, self.embodiment, self.has_images = folder, embodiment, has_images
        self.tally = files.Tally(dropped={}, redrawn={})
        self._shard_episodes: list[int] = []
        self._shard_assets: list[int] = []
        self._assets: dict[str, None] = {}  # In order.
        self._lengths: list[int] = []
        self._digests = bytearray()
        self._words: set[str] = set()
        (folder / files.SHARDS).mkdir(exist_ok=True)
        while (path := self._next_path("json")).exists():
            self._count(read_record(files.ShardMarker, path))

    @property
    def episodes(self) -> int:
        return len(self._lengths)

    @property
    def steps(self) -> int:
        return sum(self._lengths)

    def write_shard(
        self, episodes: Sequence[Episode], assets: Mapping[str, Storable], frames: Iterator[bytes], tally: files.Tally
    ) -> int:
        """Returns the bytes written, less those of assets. With images, `frames` yields the record of every step."""
        new = tuple(name for name in assets if name not in self._assets)
        with record_writer(self._next_path("assets.array_record"), "zstd:1") as write_asset:
            for name in new:
                write_asset(files.pack_arrays(assets[name].to_arrays()))
        paths = [self._next_path(f"{kind}.array_record") for kind in ("episodes", "frames")[: 1 + self.has_images]]
        digests = []
        with contextlib.ExitStack() as stack:
            write_episode = stack.enter_context(record_writer(paths[0], "zstd:1"))
            if self.has_images:
                write_frames = stack.enter_context(record_writer(paths[1], "uncompressed"))
            for episode in episodes:
                records = [files.pack_episode(episode)]
                write_episode(records[0])
                for record in itertools.islice(frames, len(episode) * self.has_images):
                    records.append(record)
                    write_frames(record)
                digests.append(digest_of(records))
        words = tuple(sorted({word for episode in episodes for word in episode.instruction.split()}))
        marker = files.ShardMarker(
            lengths=tuple(map(len, episodes)), digests=tuple(digests), assets=new, words=words, tally=tally
        )
        write_whole(self._next_path("json"), to_json(marker))
        self._count(marker)
        return sum(path.stat().length for path in paths)

    def finish(self, source: dict[str, Any]) -> None:
        """Writes the index and then the manifest, which makes the data set readable."""
        records = Records(self.folder, "episodes", self._shard_episodes)
        sample = (files.unpack_episode(records[i]) for i in spread_over(self.episodes))
        manifest = files.Manifest(
            format_version=files.VERSION,
            embodiment=self.embodiment,
            has_images=self.has_images,
            source=source,
            versions=package_versions(),
            shard_episodes=tuple(self._shard_episodes),
            shard_assets=tuple(self._shard_assets),
            tally=self.tally,
            digest=digest_of([bytes(self._digests)]),
            words=tuple(sorted(self._words)),
            statistics=measure(sample, self.embodiment, "absolute", horizon=1, per_step=False),
        )
        names = np.frombuffer(" ".join(self._assets).encode(), np.uint8)
        write_whole(
            self.folder / files.INDEX,
            files.pack_arrays({"lengths": np.array(self._lengths, np.int64), "assets": names}),
        )
        write_whole(self.folder / files.MANIFEST, to_json(manifest))

    def _next_path(self, suffix: str) -> epath.Path:
        return files.shard_path(self.folder, len(self._shard_episodes), suffix)

    def _count(self, marker: files.ShardMarker) -> None:
        self._shard_episodes.append(len(marker.lengths))
        self._shard_assets.append(len(marker.assets))
        self._assets.update(dict.fromkeys(marker.assets))
        self._lengths += marker.lengths
        self._digests += bytes.fromhex("".join(marker.digests))
        self._words.update(marker.words)
        self.tally = marker.tally
