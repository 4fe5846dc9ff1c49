"""Writes a data set a whole shard at a time, so that a stop at any moment loses only the shard in progress."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from etils import epath

from mbjax.core import hosts
from mbjax.core.arrays import digest_of
from mbjax.core.config import from_plain, to_json, to_plain
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Episode
from mbjax.core.folders import package_versions, write_whole
from mbjax.data import format as files
from mbjax.data.records import Records, record_writer
from mbjax.data.shards import whole_shards
from mbjax.data.statistics import measure, spread_over

Filmed = tuple[Episode, Iterable[bytes]]  # With the frame record of each step.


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
        for marker in whole_shards(folder, files.ShardMarker):
            self._count(marker)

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
        new = {name: asset for name, asset in assets.items() if name not in self._assets}
        return self.stream_shard(self._with_frames(episodes, frames), lambda: tally, new)

    def stream_shard(
        self, filmed: Iterable[Filmed], tally: Callable[[], files.Tally], assets: Mapping[str, Storable] | None = None
    ) -> int:
        """Like `write_shard`, but holds one episode at a time, and asks for the tally after the last."""
        marker, written_bytes = self._write_records(len(self._shard_episodes), filmed, assets or {}, tally)
        self._commit(marker, write=True)
        return written_bytes

    def write_shards_together(
        self, episodes: Sequence[Episode], assets: Mapping[str, Storable], frames: Iterator[bytes], tally: files.Tally
    ) -> int:
        """Every host writes a shard at once, with the result of `write_shard` in host order. The last may have none.

        Returns the bytes of all of them.
        """
        unknown = [name for name in assets if name not in self._assets]
        taken = set(itertools.chain(*hosts.gather("new assets", unknown)[: hosts.index()]))
        new, report = {name: assets[name] for name in unknown if name not in taken}, None
        if episodes:
            shard, filmed = len(self._shard_episodes) + hosts.index(), self._with_frames(episodes, frames)
            marker, size = self._write_records(shard, filmed, new, lambda: tally)
            report = to_plain(marker), size
        reports = list(filter(None, hosts.gather("writing shards", report)))
        for marker, _ in reports:  # One host writes the markers, so that they appear in order.
            self._commit(from_plain(files.ShardMarker, marker, "a shard's marker"), write=hosts.leads())
        return sum(size for _, size in reports)

    def written(self, numbers: Iterable[int]) -> Iterator[Episode]:
        records = Records(self.folder, "episodes", self._shard_episodes)
        return (files.unpack_episode(records[number]) for number in numbers)

    def finish(self, source: dict[str, Any]) -> None:
        """Writes the index and then the manifest, which makes the data set readable."""
        sample = self.written(spread_over(self.episodes))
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

    def _with_frames(self, episodes: Sequence[Episode], frames: Iterator[bytes]) -> Iterator[Filmed]:
        return ((episode, itertools.islice(frames, len(episode) * self.has_images)) for episode in episodes)

    def _write_records(
        self, shard: int, filmed: Iterable[Filmed], assets: Mapping[str, Storable], tally: Callable[[], files.Tally]
    ) -> tuple[files.ShardMarker, int]:
        kinds = "assets", "episodes", "frames"
        paths = [files.shard_path(self.folder, shard, f"{kind}.array_record") for kind in kinds]
        with record_writer(paths[0], "zstd:1") as write_asset:
            for asset in assets.values():
                write_asset(files.pack_arrays(asset.to_arrays()))
        lengths, digests, words = [], [], set()
        with contextlib.ExitStack() as stack:
            write_episode = stack.enter_context(record_writer(paths[1], "zstd:1"))
            if self.has_images:
                write_frames = stack.enter_context(record_writer(paths[2], "uncompressed"))
            for episode, frames in filmed:
                records = [files.pack_episode(episode)]
                write_episode(records[0])
                for record in frames:
                    records.append(record)
                    write_frames(record)
                lengths.append(len(episode))
                digests.append(digest_of(records))
                words.update(episode.instruction.split())
        marker = files.ShardMarker(
            lengths=tuple(lengths),
            digests=tuple(digests),
            assets=tuple(assets),
            words=tuple(sorted(words)),
            tally=tally(),
        )
        return marker, sum(path.stat().length for path in paths[1 : 2 + self.has_images])

    def _commit(self, marker: files.ShardMarker, write: bool) -> None:
        if write:
            write_whole(files.shard_path(self.folder, len(self._shard_episodes), "json"), to_json(marker))
        self._count(marker)

    def _count(self, marker: files.ShardMarker) -> None:
        self._shard_episodes.append(len(marker.lengths))
        self._shard_assets.append(len(marker.assets))
        self._assets.update(dict.fromkeys(marker.assets))
        self._lengths += marker.lengths
        self._digests += bytes.fromhex("".join(marker.digests))
        self._words.update(marker.words)
        self.tally = marker.tally
