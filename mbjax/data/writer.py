"""Writes a data set a whole shard at a time, so that a stop at any moment loses only the shard in progress."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from etils import epath

from mbjax.core.arrays import digest_of
from mbjax.core.config import to_json
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Episode
from mbjax.core.folders import FORMAT_VERSION, package_versions, read_record, write_whole
from mbjax.data import format as files
from mbjax.data.records import Records, record_writer
from mbjax.data.statistics import measure, spread_over


class DatasetWriter:
    """Takes up after the last whole shard in `folder`, if there is one."""

    def __init__(
        self, folder: epath.Path, embodiment: Embodiment, has_images: bool, assets: dict[str, np.ndarray]
    ) -> None:
        self.folder, self.embodiment, self.has_images = folder, embodiment, has_images
        self.tally = files.Tally(dropped={})
        self._shard_episodes: list[int] = []
        self._lengths: list[int] = []
        self._digests = bytearray()
        self._words: set[str] = set()
        (folder / files.SHARDS).mkdir(exist_ok=True)
        write_whole(folder / files.ASSETS, files.pack_arrays(assets))
        while (path := self._next_path("json")).exists():
            self._count(read_record(files.ShardMarker, path))

    @property
    def episodes(self) -> int:
        return len(self._lengths)

    @property
    def steps(self) -> int:
        return sum(self._lengths)

    def write_shard(self, episodes: Sequence[Episode], jpegs: Iterator[dict[str, bytes]], tally: files.Tally) -> int:
        """Returns the bytes written. With images, `jpegs` yields each camera's frame for every step in turn."""
        paths = [self._next_path(f"{kind}.array_record") for kind in ("episodes", "frames")[: 1 + self.has_images]]
        digests = []
        with contextlib.ExitStack() as stack:
            write_episode = stack.enter_context(record_writer(paths[0], "zstd:1"))
            if self.has_images:
                write_frames = stack.enter_context(record_writer(paths[1], "uncompressed"))
            for episode in episodes:
                records = [files.pack_episode(episode)]
                write_episode(records[0])
                for frames in itertools.islice(jpegs, len(episode) * self.has_images):
                    records.append(files.pack_frames(frames))
                    write_frames(records[-1])
                digests.append(digest_of(records))
        words = tuple(sorted({word for episode in episodes for word in episode.instruction.split()}))
        marker = files.ShardMarker(lengths=tuple(map(len, episodes)), digests=tuple(digests), words=words, tally=tally)
        write_whole(self._next_path("json"), to_json(marker))
        self._count(marker)
        return sum(path.stat().length for path in paths)

    def finish(self, source: dict[str, Any]) -> None:
        """Writes the index and then the manifest, which makes the data set readable."""
        records = Records(self.folder, "episodes", self._shard_episodes)
        sample = (files.unpack_episode(records[i]) for i in spread_over(self.episodes))
        manifest = files.Manifest(
            format_version=FORMAT_VERSION,
            embodiment=self.embodiment,
            has_images=self.has_images,
            source=source,
            versions=package_versions(),
            shard_episodes=tuple(self._shard_episodes),
            tally=self.tally,
            digest=digest_of([bytes(self._digests)]),
            words=tuple(sorted(self._words)),
            statistics=measure(sample, self.embodiment, "absolute", horizon=1, per_step=False),
        )
        write_whole(self.folder / files.INDEX, files.pack_arrays({"lengths": np.array(self._lengths, np.int64)}))
        write_whole(self.folder / files.MANIFEST, to_json(manifest))

    def _next_path(self, suffix: str) -> epath.Path:
        return files.shard_path(self.folder, len(self._shard_episodes), suffix)

    def _count(self, marker: files.ShardMarker) -> None:
        self._shard_episodes.append(len(marker.lengths))
        self._lengths += marker.lengths
        self._digests += bytes.fromhex("".join(marker.digests))
        self._words.update(marker.words)
        self.tally = marker.tally
