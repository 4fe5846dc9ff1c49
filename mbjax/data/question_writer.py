"""Writes a question set a whole shard at a time, so that a stop loses only the shard in progress."""

import collections
import contextlib
import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from etils import epath

from mbjax.core.answers import FAMILIES, Family, words_of
from mbjax.core.arrays import digest_of
from mbjax.core.config import record, to_json
from mbjax.core.embodiment import Embodiment
from mbjax.core.folders import package_versions, write_whole
from mbjax.data import questions as files
from mbjax.data.format import pack_frames, shard_path
from mbjax.data.records import record_writer
from mbjax.data.shards import whole_shards


class Pair(NamedTuple):
    family: Family
    question: str
    answer: str


class Still(NamedTuple):
    """One step's pictures, and all that is asked about them."""

    step: int
    jpegs: dict[str, bytes]
    pairs: Sequence[Pair]


class Asked(NamedTuple):
    episode: int
    house: str
    held_out: bool
    stills: Sequence[Still]


@record
class QuestionMarker:
    """Written after a shard's records. A shard without one does not exist."""

    digests: tuple[str, ...]  # Of each episode's records.
    records: dict[str, int]
    families: dict[Family, int]
    words: tuple[str, ...]


class QuestionWriter:
    """Takes up after the last whole shard in `folder`, if there is one."""

    def __init__(self, folder: epath.Path) -> None:
        self.folder, self._markers = folder, list(whole_shards(folder, QuestionMarker))

    @property
    def episodes(self) -> int:
        return sum(len(marker.digests) for marker in self._markers)

    def write_shard(self, episodes: Iterable[Asked]) -> None:
        shard, first_frame = len(self._markers), sum(marker.records[files.FRAMES] for marker in self._markers)
        digests, counts, families, words = [], dict.fromkeys(files.KINDS, 0), collections.Counter(), set()
        with contextlib.ExitStack() as stack:
            paths = {kind: shard_path(self.folder, shard, f"{kind}.array_record") for kind in files.KINDS}
            writers = {kind: stack.enter_context(record_writer(path, "uncompressed")) for kind, path in paths.items()}
            for asked in episodes:
                records = list(_records(asked, first_frame + counts[files.FRAMES]))
                for kind, content in records:
                    writers[kind](content)
                    counts[kind] += 1
                digests.append(digest_of(part for kind, content in records for part in (kind.encode(), content)))
                for pair in (pair for still in asked.stills for pair in still.pairs):
                    families[pair.family] += 1
                    words |= words_of(f"{pair.question} {pair.answer}")
        marker = QuestionMarker(digests=tuple(digests), records=counts, families=families, words=tuple(sorted(words)))
        write_whole(shard_path(self.folder, shard, "json"), to_json(marker))
        self._markers.append(marker)

    def finish(self, embodiment: Embodiment, source: dict[str, Any]) -> None:
        """Writes the manifest, which makes the set readable."""
        markers = self._markers
        manifest = files.QuestionManifest(
            format_version=files.VERSION,
            embodiment=embodiment,
            source=source,
            versions=package_versions(),
            shard_records={kind: tuple(marker.records[kind] for marker in markers) for kind in files.KINDS},
            families={family: sum(marker.families.get(family, 0) for marker in markers) for family in FAMILIES},
            digest=digest_of(bytes.fromhex(digest) for marker in markers for digest in marker.digests),
            words=tuple(sorted({word for marker in markers for word in marker.words})),
        )
        write_whole(self.folder / files.MANIFEST, to_json(manifest))


def _records(asked: Asked, first_frame: int) -> Iterable[tuple[str, bytes]]:
    for frame, (step, jpegs, pairs) in enumerate(asked.stills, first_frame):
        yield files.FRAMES, pack_frames(jpegs)
        for place, pair in enumerate(pairs):
            question = files.Question(f"{asked.episode}/{step}/{place}", *pair, asked.episode, step, asked.house, frame)
            yield files.HELD_OUT if asked.held_out else files.TRAINING, json.dumps(question._asdict()).encode()
