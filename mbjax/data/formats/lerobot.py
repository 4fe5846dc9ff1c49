"""Reads LeRobot data sets, of versions 2.0 to 3.0."""

import functools
import itertools
import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from etils import epath

from mbjax.core.errors import InputError
from mbjax.data.formats.files import damage_named, reading, stored_embodiment
from mbjax.data.formats.pictures import frames_at
from mbjax.data.formats.takes import INSTRUCTION, Layout, Source, Steps, Stream, Take, as_columns

INFO, TASKS, EPISODES = "meta/info.json", "meta/tasks.parquet", "meta/episodes"
STATE, ACTION, CAMERA = "observation.state", "action", "observation.images.{}"
BOOKKEEPING = ("timestamp", "frame_index", "episode_index", "index", "task_index")
VERSIONS = ("v2.0", "v2.1", "v3.0")


class _Clip(NamedTuple):
    file: str
    start_s: float = 0
    end_s: float = np.inf


class _Entry(NamedTuple):
    """Where an episode is."""

    number: int
    length: int
    table: str
    clips: dict[str, _Clip]


def open_lerobot(path: epath.Path, split: str | None) -> Source | None:
    if not (path / INFO).exists():
        return None
    if split:
        raise InputError("--split is for RLDS and MolmoBot-Data. A LeRobot data set is imported whole.")
    with damage_named(path / "meta"):
        return LeRobot(path)


class LeRobot(Source):
    """A part is one Parquet file of steps."""

    format = "LeRobot"

    def __init__(self, folder: epath.Path) -> None:
        with reading(folder / INFO) as file:
            self._info = info = json.loads(file.read_bytes())
        if (version := info["codebase_version"]) not in VERSIONS or info.get("storage_format"):
            kind = f"{version} {info.get('storage_format') or ''}".strip()
            raise InputError(f"{folder} is LeRobot {kind}, and mbjax reads {', '.join(VERSIONS)} in Parquet.")
        self.folder, self.robot, self._features = folder, info.get("robot_type"), info["features"]
        self._period_s = 1 / info["fps"]
        self._videos = [key for key, feature in self._features.items() if feature["dtype"] == "video"]
        self._tasks, entries = self._read_v3() if version == "v3.0" else self._read_v2()
        if len(entries) != info["total_episodes"]:
            raise ValueError(f"it lists {len(entries)} episodes, and info.json counts {info['total_episodes']}")
        self._parts = [list(own) for _, own in itertools.groupby(entries, lambda entry: entry.table)]
        self.parts, self.episodes = len(self._parts), len(entries)
        if embodiment := stored_embodiment(folder):
            self.layout = Layout(embodiment, STATE, ACTION, CAMERA)

    def files(self, cameras: Collection[str]) -> Iterator[epath.Path]:
        entries = list(itertools.chain(*self._parts))
        videos = (clip.file for entry in entries for key, clip in entry.clips.items() if key in cameras)
        return map(self._inside, dict.fromkeys([*(entry.table for entry in entries), *videos]))

    def labels(self, field: str) -> Sequence[str]:
        names = self._features.get(field, {}).get("names") or ()
        if isinstance(names, dict):  # Either one list under any key, or each name with its column.
            names = next((own for own in names.values() if isinstance(own, list)), sorted(names, key=names.get))
        return [str(name) for name in names]

    def takes(self, part: int) -> Iterator[Take]:
        with reading(self._inside(self._parts[part][0].table)) as file:
            with pq.ParquetFile(file) as parquet:
                table = parquet.read(use_threads=False)
            numbers = table["episode_index"].to_numpy()
            for entry in self._parts[part]:
                if len(rows := np.flatnonzero(numbers == entry.number)) != entry.length:
                    raise ValueError(f"it has {len(rows)} rows of episode {entry.number}, and not {entry.length}")
                yield self._take(entry, table.take(rows).sort_by("frame_index"))

    def _take(self, entry: _Entry, table: pa.Table) -> Take:
        name = f"episode {entry.number} in {entry.table}"
        if not entry.length:
            return Take.empty(name)
        numbers, texts, streams = {}, {}, {}
        for key in table.column_names:
            column, kind = table[key].combine_chunks(), self._features.get(key, {}).get("dtype", "")
            if kind == "image":
                streams[key] = Stream.of(column.field("bytes").to_pylist())
            elif kind == "string":
                texts[key] = next(filter(None, _leaves(column).to_pylist()), "")
            elif kind.startswith(("float", "int", "uint", "bool")) and key not in BOOKKEEPING:
                values = _leaves(column).to_numpy(zero_copy_only=False)
                if len(values) % entry.length == 0:
                    numbers[key] = as_columns(values.reshape(entry.length, -1))
        texts[INSTRUCTION] = self._tasks[_leaves(table["task_index"].combine_chunks())[0].as_py()]
        times_s = _leaves(table["timestamp"].combine_chunks()).to_numpy().astype(np.float64)
        streams |= {key: Stream(functools.partial(self._frames, clip, times_s)) for key, clip in entry.clips.items()}
        return Take(
            name=name, length=entry.length, numbers=numbers, texts=texts, streams=streams, period_s=self._period_s
        )

    def _frames(self, clip: _Clip, times_s: np.ndarray, steps: Steps) -> Iterator[av.VideoFrame]:
        with reading(self._inside(clip.file)) as file:
            if clip.start_s + times_s[-1] > clip.end_s - self._period_s / 2:  # The next episode's frames follow.
                span = f"{clip.start_s:.3f} s to {clip.end_s:.3f} s"
                raise ValueError(f"the clip from {span} is too short for its episode's {len(times_s)} steps")
            yield from frames_at(str(file), clip.start_s + times_s[steps], self._period_s)

    def _read_v2(self) -> tuple[dict[int, str], list[_Entry]]:
        def lines(name: str) -> list[dict[str, Any]]:
            with reading(self.folder / "meta" / name) as file:
                return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]

        def entry(number: int, length: int) -> _Entry:
            place = {"episode_index": number, "episode_chunk": number // self._info["chunks_size"]}
            clips = {key: _Clip(self._info["video_path"].format(video_key=key, **place)) for key in self._videos}
            return _Entry(number, length, self._info["data_path"].format(**place), clips)

        tasks = {line["task_index"]: line["task"] for line in lines("tasks.jsonl")}
        return tasks, [entry(line["episode_index"], line["length"]) for line in lines("episodes.jsonl")]

    def _read_v3(self) -> tuple[dict[int, str], list[_Entry]]:
        def entry(row: dict[str, Any]) -> _Entry:
            def file(template: str, under: str, **more: str) -> str:
                place = {name: int(row[f"{under}/{name}"]) for name in ("chunk_index", "file_index")}
                return self._info[template].format(**place, **more)

            clips = {
                key: _Clip(
                    file("video_path", f"videos/{key}", video_key=key),
                    *(row[f"videos/{key}/{end}_timestamp"] for end in ("from", "to")),
                )
                for key in self._videos
            }
            return _Entry(row["episode_index"], row["length"], file("data_path", "data"), clips)

        with reading(self.folder / TASKS) as file, pq.ParquetFile(file) as parquet:
            columns = parquet.read().to_pydict()
            texts = columns["task" if "task" in columns else "__index_level_0__"]  # Pandas' name for a bare index.
            tasks, entries = dict(zip(columns["task_index"], texts, strict=True)), []
        for path in sorted((self.folder / EPISODES).glob("*/[!.]*.parquet")):
            with reading(path) as file, pq.ParquetFile(file) as parquet:
                wanted = [name for name in parquet.schema_arrow.names if not name.startswith("stats/")]
                entries += map(entry, parquet.read(wanted).to_pylist())
        return tasks, entries

    def _inside(self, name: str) -> epath.Path:
        if name.startswith("/") or ".." in name.split("/") or "://" in name:
            raise InputError(f"{self.folder / INFO} names a file outside its data set: {name}")
        return self.folder / name


def _leaves(column: pa.Array) -> pa.Array:
    """The values of a column whose rows may be lists, or lists of lists."""
    column = column.storage if isinstance(column, pa.ExtensionArray) else column
    return _leaves(column.flatten()) if pa.types.is_nested(column.type) else column
