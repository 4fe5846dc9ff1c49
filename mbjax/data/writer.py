"""Writes a data set a whole shard at a time, so that a stop at any moment loses only the shard in progress."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from array_record.python.array_record_module import ArrayRecordWriter
from etils import epath

from mbjax.core.config import to_json
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Episode
from mbjax.core.folders import FORMAT_VERSION, package_versions, read_record, write_whole
from mbjax.data import format as files
from mbjax.data.records import Records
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

    def write_shard(self, episodes: Sequence[Episode], jpegs: Iterator[dict[str, bytes]], tally: files.Tally) -> None:
        """`jpegs` yields each camera's frame for every step of `episodes` in turn, if the data set has images."""
        digests = []
        with contextlib.ExitStack() as stack:
            episode_file = stack.enter_context(self._open("episodes", "zstd:1"))
            frame_file = stack.enter_context(self._open("frames", "uncompressed")) if self.has_images else None
            for episode in episodes:
                records = [files.pack_episode(episode)]
                episode_file.write(records[0])
                if frame_file is not None:
                    for frames in itertools.islice(jpegs, len(episode)):
                        records.append(files.pack_frames(frames))
                        frame_file.write(records[-1])
                digests.append(files.digest_of(records))
        words = tuple(sorted({word for episode in episodes for word in episode.instruction.split()}))
        marker = files.ShardMarker(lengths=tuple(map(len, episodes)), digests=tuple(digests), words=words, tally=tally)
        write_whole(self._next_path("json"), to_json(marker))
        self._count(marker)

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
            digest=files.digest_of([bytes(self._digests)]),
            words=tuple(sorted(self._words)),
            statistics=measure(sample, self.embodiment, "absolute", horizon=1, per_step=False),
        )
        write_whole(self.folder / files.INDEX, files.pack_arrays({"lengths": np.array(self._lengths, np.int64)}))
        write_whole(self.folder / files.MANIFEST, to_json(manifest))

    def _next_path(self, suffix: str) -> epath.Path:
        return files.shard_path(self.folder, len(self._shard_episodes), suffix)

    def _open(self, kind: str, compression: str) -> contextlib.closing[ArrayRecordWriter]:
        path = self._next_path(f"{kind}.array_record")
        return contextlib.closing(ArrayRecordWriter(str(path), f"group_size:1,{compression},max_parallelism:1"))

    def _count(self, marker: files.ShardMarker) -> None:
        self._shard_episodes.append(len(marker.lengths))
        self._lengths += marker.lengths
        self._digests += bytes.fromhex("".join(marker.digests))
        self._words.update(marker.words)
        self.tally = marker.tally
