"""Writes an RLDS data set in TFRecord files."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from etils import epath
from tensorflow_datasets import features
from tensorflow_datasets.core.example_serializer import ExampleSerializer

from mbjax.core.embodiment import Camera, Dimension
from mbjax.core.episode import Episode
from mbjax.core.folders import write_whole
from mbjax.core.images import JpegConfig, decode_jpeg, encode_jpeg
from mbjax.data.dataset import Dataset
from mbjax.data.formats import exports, tfrecords
from mbjax.data.formats.files import writing
from mbjax.data.formats.rlds import CAMERA, FEATURES, INFO, INSTRUCTION, SHARD_TEMPLATE, shard_name

SHARD_PIXELS = 4e9  # About 400 MB of JPEGs.
VERSION, SPLIT = "1.0.0", "train"


class RldsExport(exports.Export):
    marker = "*.tfrecord-*[0-9]"

    def __init__(self, data: Dataset, folder: epath.Path) -> None:
        self._data, self._folder, seen = data, folder, data.embodiment.as_seen()
        self.parts = exports.cut(data.lengths, SHARD_PIXELS / sum(item.width * item.height for item in seen.cameras))
        # `tfds.load` looks for NAME/VERSION.
        versioned = re.fullmatch(r"\d+\.\d+\.\d+", folder.name)
        name, self._version = (folder.parent.name, folder.name) if versioned else (folder.name, VERSION)
        self._name = re.sub(r"^[^a-z]+", "", re.sub(r"[^a-z0-9]+", "_", name.lower())) or "mbjax"
        images = {
            _key(camera): features.Image(shape=(camera.height, camera.width, 3), encoding_format="jpeg")
            for camera in seen.cameras
        }
        step = {
            "observation": images | {"state": _tensor(seen.state)},
            "action": _tensor(seen.action),
            INSTRUCTION: features.Text(),
            **dict.fromkeys(("reward", "discount"), np.float32),
            **dict.fromkeys(("is_first", "is_last", "is_terminal"), np.bool_),
        }
        metadata = {"episode_id": np.int64, "notes": features.Text(doc="What else is known, as JSON.")}
        self._features = features.FeaturesDict({"steps": features.Dataset(step), "episode_metadata": metadata})

    def has(self, part: int) -> bool:
        return self._path(part).exists()

    def write(self, part: int, filmed: Iterator[tuple[Episode, exports.Shots]]) -> None:
        serializer = ExampleSerializer(self._features.get_serialized_info())
        with writing(self._path(part)) as path, open(path, "wb") as file:
            for number, (episode, shots) in zip(self.parts[part], filmed, strict=True):
                file.write(tfrecords.framed(serializer.serialize_example(self._example(number, episode, shots))))

    def finish(self) -> None:
        write_whole(self._folder / FEATURES, json.dumps(self._features.to_json(), indent=1))
        exports.write_embodiment(self._folder, own := self._data.embodiment)
        split = {
            "name": SPLIT,
            "filepathTemplate": SHARD_TEMPLATE,
            "numBytes": str(sum(self._path(part).stat().length for part in range(len(self.parts)))),
            "shardLengths": [str(len(part)) for part in self.parts],
        }
        description = f"Episodes of the robot {own.robot}, with a step every {own.period_s:g} s."
        info = {"name": self._name, "version": self._version, "description": description, "fileFormat": "tfrecord"}
        write_whole(self._folder / INFO, json.dumps(info | {"splits": [split]}, indent=1))

    def _path(self, part: int) -> epath.Path:
        return self._folder / shard_name(SHARD_TEMPLATE, self._name, SPLIT, "tfrecord", part, len(self.parts))

    def _example(self, number: int, episode: Episode, shots: exports.Shots) -> dict[str, Any]:
        """As TensorFlow Datasets encodes one. Stored JPEGs go in as they are."""
        steps = np.arange(len(episode))
        last, success = steps == steps[-1], bool(episode.notes.get("success", True))
        images = {_key(own): [_seen(own, shot[own.name]) for shot in shots] for own in self._data.embodiment.cameras}
        return {
            "steps": {
                "observation": images | {"state": episode.steps["state"]},
                "action": episode.steps["action"],
                INSTRUCTION: [episode.instruction.encode()] * len(steps),
                "reward": (last & success).astype(np.float32),
                "discount": np.ones(len(steps), np.float32),
                "is_first": steps == 0,
                "is_last": last,
                "is_terminal": last & success,
            },
            "episode_metadata": {"episode_id": number, "notes": json.dumps(episode.notes).encode()},
        }


def _key(camera: Camera) -> str:
    return CAMERA.format(camera.name).removeprefix("observation/")


def _seen(camera: Camera, jpeg: np.ndarray) -> bytes:
    return encode_jpeg(camera.seen(decode_jpeg(jpeg)), JpegConfig()) if camera.lens else jpeg.tobytes()


def _tensor(dimensions: tuple[Dimension, ...]) -> features.Tensor:
    doc = "; ".join(f"{item.name} ({item.unit}): {item.description}" for item in dimensions)
    return features.Tensor(shape=(len(dimensions),), dtype=np.float32, doc=doc)
