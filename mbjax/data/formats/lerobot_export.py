"""Writes a LeRobot v3.0 data set."""

import contextlib
import fractions
import json
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from av.container import OutputContainer
from etils import epath
from jaxtyping import Float, UInt8

from mbjax.core.embodiment import Camera
from mbjax.core.episode import Episode
from mbjax.core.folders import write_whole
from mbjax.core.images import decode_jpeg
from mbjax.data.dataset import Dataset
from mbjax.data.formats import exports
from mbjax.data.formats.files import reading, writing
from mbjax.data.formats.lerobot import ACTION, BOOKKEEPING, CAMERA, EPISODES, INFO, STATE, TASKS
from mbjax.data.formats.mapping import RATE_SLACK
from mbjax.data.statistics import spread_over

FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
DATA, VIDEO, INDEX = f"data/{FILE}.parquet", f"videos/{{video_key}}/{FILE}.mp4", f"{EPISODES}/{FILE}.parquet"
CHUNK_FILES = 1000
MAX_VIDEO_S = 500  # LeRobot matches frames to 0.1 ms in float32, which is too coarse for that in longer videos.
CODING = {"crf": "18", "preset": "veryfast", "g": "2"}  # Training reads single frames, so key frames lie close.
QUANTILES, PIXEL_STRIDE, FRAME_STRIDE = (1, 10, 50, 90, 99), 7, 10
SIDES = {"state": STATE, "action": ACTION}
# Tells Pandas that the texts are the table's index, where LeRobot looks for them.
TASK_INDEX = {
    "index_columns": ["task"],
    "column_indexes": [],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": kind, "numpy_type": stored, "metadata": None}
        for name, kind, stored in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}

Stats = dict[str, Any]


class LeRobotExport(exports.Export):
    marker = f"{EPISODES}/*/*.parquet"

    def __init__(self, data: Dataset, folder: epath.Path) -> None:
        self._data, self._folder, self._seen = data, folder, data.embodiment.as_seen()
        rate = fractions.Fraction(1 / data.embodiment.period_s).limit_denominator(1000)
        self._fps = fractions.Fraction(round(rate)) if abs(rate - round(rate)) < round(rate) * RATE_SLACK else rate
        self.parts = exports.cut(data.lengths, MAX_VIDEO_S * float(self._fps))
        texts = dict.fromkeys(data.read(number, ()).instruction for number in range(len(data)))
        self._tasks = {text: number for number, text in enumerate(texts)}

    def has(self, part: int) -> bool:
        return self._path(INDEX, part).exists()

    def write(self, part: int, filmed: Iterator[tuple[Episode, exports.Shots]]) -> None:
        tables, rows = [], []
        with contextlib.ExitStack() as stack:
            videos = {camera: stack.enter_context(self._video(part, camera)) for camera in self._seen.cameras}
            for number, (episode, shots) in zip(self.parts[part], filmed, strict=True):
                start = int(self._data.first_steps[number] - self._data.first_steps[self.parts[part].start])
                stats = {key: _stats(episode.steps[side]) for side, key in SIDES.items()}
                for camera, video in zip(self._data.embodiment.cameras, videos.values(), strict=True):
                    frames = (camera.seen(decode_jpeg(shot[camera.name])) for shot in shots)
                    stats[CAMERA.format(camera.name)] = _record(video, frames, start)
                tables.append(self._steps(number, episode))
                rows.append(self._entry(part, number, episode, start, stats))
        with writing(self._path(DATA, part)) as file, pq.ParquetWriter(file, tables[0].schema) as writer:
            for table in tables:  # A row group each.
                writer.write_table(table)
        with writing(self._path(INDEX, part)) as file:
            pq.write_table(pa.Table.from_pylist(rows), file)

    def finish(self) -> None:
        with writing(self._folder / TASKS) as file:
            columns = {"task_index": list(self._tasks.values()), "task": list(self._tasks)}
            pq.write_table(pa.table(columns, metadata={"pandas": json.dumps(TASK_INDEX)}), file)
        write_whole(self._folder / "meta/stats.json", json.dumps(self._overall_stats(), indent=1))
        exports.write_embodiment(self._folder, self._data.embodiment)
        info = {
            "codebase_version": "v3.0",
            "robot_type": self._seen.robot,
            "total_episodes": len(self._data),
            "total_frames": self._data.steps,
            "total_tasks": len(self._tasks),
            "chunks_size": CHUNK_FILES,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "fps": int(self._fps) if self._fps.denominator == 1 else float(self._fps),
            "splits": {"train": f"0:{len(self._data)}"},
            "data_path": DATA,
            "video_path": VIDEO,
        }
        write_whole(self._folder / INFO, json.dumps(info | {"features": self._features(info["fps"])}, indent=1))

    def _path(self, template: str, part: int, **more: str) -> epath.Path:
        return self._folder / template.format(**_place(part), **more)

    @contextlib.contextmanager
    def _video(self, part: int, camera: Camera) -> Generator[OutputContainer]:
        path = self._path(VIDEO, part, video_key=CAMERA.format(camera.name))
        with writing(path) as file, av.open(str(file), "w", format="mp4") as container:
            stream = container.add_stream("libx264", self._fps, CODING)
            codec = stream.codec_context
            codec.width, codec.height, codec.pix_fmt = camera.width, camera.height, _pixel_format(camera)
            codec.thread_count = 1  # Parts are written side by side.
            yield container
            container.mux(stream.encode())

    def _steps(self, number: int, episode: Episode) -> pa.Table:
        columns, steps = {}, np.arange(len(episode))
        for side, key in SIDES.items():
            width, values = episode.steps[side].shape[1], episode.steps[side].astype(np.float32).ravel()
            columns[key] = values if width == 1 else pa.FixedSizeListArray.from_arrays(values, width)
        times_s, index = (steps / float(self._fps)).astype(np.float32), self._data.first_steps[number] + steps
        own = times_s, steps, np.full_like(steps, number), index, np.full_like(steps, self._tasks[episode.instruction])
        return pa.table(columns | dict(zip(BOOKKEEPING, own, strict=True)))

    def _entry(self, part: int, number: int, episode: Episode, start: int, stats: dict[str, Stats]) -> dict[str, Any]:
        first, last = self._data.first_steps[number : number + 2].tolist()
        span = {"from_timestamp": float(start / self._fps), "to_timestamp": float((start + len(episode)) / self._fps)}
        groups = {"data": _place(part), EPISODES: _place(part)} | {f"stats/{key}": own for key, own in stats.items()}
        groups |= {f"videos/{CAMERA.format(name)}": _place(part) | span for name in self._seen.camera_names}
        entry = {"episode_index": number, "tasks": [episode.instruction], "length": len(episode)}
        entry |= {"dataset_from_index": first, "dataset_to_index": last}
        return entry | {f"{group}/{name}": value for group, own in groups.items() for name, value in own.items()}

    def _overall_stats(self) -> dict[str, Stats]:
        """The states' and actions' are of the joined steps, since quantiles cannot be pooled."""
        sample = [self._data.read(number, SIDES) for number in spread_over(len(self._data))]
        stats = {key: _stats(np.vstack([episode.steps[side] for episode in sample])) for side, key in SIDES.items()}
        for key in map(CAMERA.format, self._seen.camera_names):
            names, rows = [f"stats/{key}/{name}" for name in ("min", "max", "mean", "std", "count")], []
            for part in range(len(self.parts)):
                with reading(self._path(INDEX, part)) as file, pq.ParquetFile(file) as parquet:
                    rows += parquet.read(names).to_pylist()
            stats[key] = _pooled(*(np.array([row[name] for row in rows]) for name in names))
        return stats

    def _features(self, fps: float) -> dict[str, Any]:
        features: dict[str, Any] = {}
        for side, key in SIDES.items():
            names = [item.name for item in getattr(self._seen, side)]
            features[key] = {"dtype": "float32", "shape": [len(names)], "names": names}
        for camera in self._seen.cameras:
            coded = {"height": camera.height, "width": camera.width, "channels": 3, "codec": "h264", "fps": fps}
            coded |= {"pix_fmt": _pixel_format(camera), "is_depth_map": False}
            features[CAMERA.format(camera.name)] = {
                "dtype": "video",
                "shape": [camera.height, camera.width, 3],
                "names": ["height", "width", "channels"],
                "info": {f"video.{name}": value for name, value in coded.items()} | {"has_audio": False},
            }
        kinds = dict.fromkeys(BOOKKEEPING, "int64") | {"timestamp": "float32"}
        return features | {name: {"dtype": kind, "shape": [1], "names": None} for name, kind in kinds.items()}


def _place(part: int) -> dict[str, int]:
    return {"chunk_index": part // CHUNK_FILES, "file_index": part % CHUNK_FILES}


def _pixel_format(camera: Camera) -> str:
    return "yuv444p" if camera.width % 2 or camera.height % 2 else "yuv420p"


def _record(video: OutputContainer, frames: Iterator[UInt8[np.ndarray, "height width 3"]], start: int) -> Stats:
    """Appends frames to a video that has `start` of them, and measures some of their pixels."""
    pixels = []
    for step, frame in enumerate(frames):
        picture = av.VideoFrame.from_ndarray(frame, "rgb24")
        picture.pts = start + step
        video.mux(video.streams.video[0].encode(picture))
        if step % FRAME_STRIDE == 0:
            pixels.append(frame[::PIXEL_STRIDE, ::PIXEL_STRIDE].reshape(-1, 3, 1, 1) / 255)
    return _stats(np.concatenate(pixels), quantiles=()) | {"count": [len(pixels)]}


def _stats(rows: Float[np.ndarray, "row ..."], quantiles: Sequence[int] = QUANTILES) -> Stats:
    rows = rows.astype(np.float64)
    stats = {"min": rows.min(0), "max": rows.max(0), "mean": rows.mean(0), "std": rows.std(0)}
    stats |= {f"q{percent:02d}": np.percentile(rows, percent, axis=0) for percent in quantiles}
    return {name: value.tolist() for name, value in stats.items()} | {"count": [len(rows)]}


def _pooled(low: np.ndarray, high: np.ndarray, means: np.ndarray, stds: np.ndarray, counts: np.ndarray) -> Stats:
    mean = np.average(means, 0, counts[:, 0])
    std = np.sqrt(np.average(stds**2 + (means - mean) ** 2, 0, counts[:, 0]))
    stats = {"min": low.min(0), "max": high.max(0), "mean": mean, "std": std, "count": counts.sum(0)}
    return {name: value.tolist() for name, value in stats.items()}
