"""Reads RLDS data sets through TensorFlow Datasets' features. It makes no builder, so nothing goes to the network."""

import json
import pathlib
import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from array_record.python.array_record_module import ArrayRecordReader
from etils import epath

from mbjax.core.config import suggest
from mbjax.core.errors import InputError
from mbjax.data.formats import tfrecords
from mbjax.data.formats.files import damage_named, reading, stored_embodiment
from mbjax.data.formats.takes import Layout, Source, Stream, Take, as_columns

INFO, FEATURES = "dataset_info.json", "features.json"
STATE, ACTION, CAMERA, INSTRUCTION = "observation/state", "action", "observation/image_{}", "language_instruction"
SHARD_TEMPLATE = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"


def open_rlds(path: epath.Path, split: str | None) -> Source | None:
    """The folder of a version, or that of a data set with only one."""
    found = [path] if (path / INFO).exists() else sorted(info.parent for info in path.glob(f"*/{INFO}"))
    if len(found) > 1:
        raise InputError(f"{path} holds several RLDS data sets. Name one: {', '.join(map(str, found))}.")
    with damage_named(found and found[0] / INFO):
        return Rlds(found[0], split or "train") if found else None


def shard_name(template: str, dataset: str, split: str, container: str, shard: int, shards: int) -> str:
    index, count = (f"{number:0{max(5, len(str(shards)))}d}" for number in (shard, shards))
    place = {"SHARD_X_OF_Y": f"{index}-of-{count}", "SHARD_INDEX": index, "NUM_SHARDS": count}
    return pathlib.PurePath(template.format(DATASET=dataset, SPLIT=split, FILEFORMAT=container, **place)).name


class Rlds(Source):
    """A part is one shard. A step's fields are named without `steps/`."""

    format = "RLDS"

    def __init__(self, folder: epath.Path, split: str) -> None:
        with reading(folder / INFO) as file:
            info = json.loads(file.read_bytes())
        self.folder, self.name, container = folder, info["name"], info.get("fileFormat") or "tfrecord"
        if container not in _READERS:
            raise InputError(f"{folder} is stored as {container}, and mbjax reads {' and '.join(_READERS)}.")
        if split not in (splits := {item["name"]: item for item in info["splits"]}):
            raise InputError(f"{folder} has no split {split!r}. {suggest(split, splits)}")
        self._lengths, self._records = list(map(int, splits[split]["shardLengths"])), _READERS[container]
        self.parts, self.episodes = len(self._lengths), sum(self._lengths)
        template = splits[split].get("filepathTemplate", SHARD_TEMPLATE)
        self._shards = [shard_name(template, info["name"], split, container, i, self.parts) for i in range(self.parts)]
        self._features, self._parser = _read_features(folder / FEATURES)
        if embodiment := stored_embodiment(folder):
            self.layout = Layout(embodiment, STATE, ACTION, CAMERA, INSTRUCTION)

    def files(self, cameras: Collection[str]) -> Iterator[epath.Path]:
        return (self.folder / name for name in self._shards)

    def takes(self, part: int) -> Iterator[Take]:
        with reading(self.folder / self._shards[part]) as file:
            found = 0
            for found, record in enumerate(self._records(file), 1):
                yield self._take(f"episode {found - 1} in {self._shards[part]}", record)
            if found != self._lengths[part]:
                raise ValueError(f"it has {found} episodes, and not {self._lengths[part]}")

    def _take(self, name: str, record: bytes) -> Take:
        """Images stay as they were encoded."""
        from tensorflow_datasets import features

        parsed, numbers, texts, streams = self._parser.parse_example(record), {}, {}, {}
        length = max(len(rows) for path, rows in parsed.items() if path.startswith("steps/"))
        for path, value in parsed.items() if length else ():
            feature, field = self._features[path], path.removeprefix("steps/")
            rows = value if field != path else [value]
            if isinstance(feature, features.Image):
                streams |= {field: Stream.of(rows)} if field != path and feature.shape[-1] == 3 else {}
            elif feature.np_dtype in (np.str_, np.object_):
                texts[field] = next(filter(None, np.ravel(rows)), b"").decode(errors="replace")
            else:
                rows = np.array([feature.decode_example_np(row) for row in rows]) if _is_bytes(rows) else np.array(rows)
                if rows.dtype == np.uint8 and rows.shape[3:] == (3,) and field != path:
                    streams[field] = Stream.of(rows)
                else:
                    numbers[field] = np.broadcast_to(rows := as_columns(rows), (length, rows.shape[1]))
        final = "is_last" in numbers and bool(numbers["is_last"][-1, 0])
        return Take(name=name, length=length, numbers=numbers, texts=texts, streams=streams, last_is_final=final)


def _read_features(path: epath.Path) -> tuple[dict[str, Any], Any]:
    """The images, texts and arrays of fixed shape, by their paths, and a parser for them."""
    from tensorflow_datasets import features
    from tensorflow_datasets.core.example_parser import ExampleParserNp

    def leaves(feature: Any, path: str) -> Iterator[tuple[str, Any]]:
        if isinstance(feature, features.Sequence) and path == "/steps":
            yield from leaves(feature.feature, path)
        elif isinstance(feature, features.FeaturesDict):
            yield from (leaf for name, own in feature.items() for leaf in leaves(own, f"{path}/{name}"))
        elif isinstance(feature, features.Image) or (isinstance(feature, features.Tensor) and all(feature.shape)):
            yield path[1:], feature

    with reading(path) as file:
        plain = json.loads(file.read_bytes())
        for name in re.findall(r'"(?:pythonClassName|python_class_name|type|proto_cls)": "([^"]*)"', json.dumps(plain)):
            if not name.startswith("tensorflow_datasets."):  # It would be imported.
                raise InputError(f"{path} needs the class {name}, and mbjax runs no code that a data set names.")
        whole = features.FeatureConnector.from_json(plain)
        found = dict(leaves(whole, ""))
        if not any(name.startswith("steps/") for name in found):
            raise InputError(f"{path.parent} is not in the RLDS layout: its episodes have no steps.")
        specs = {name: _under(whole.get_serialized_info(), name) for name in found}
        return found, ExampleParserNp(specs)


def _under(tree: Any, path: str) -> Any:
    """A key may itself hold a slash."""
    if path in tree:
        return tree[path]
    key = next(key for key in tree if path.startswith(f"{key}/"))
    return _under(tree[key], path.removeprefix(f"{key}/"))


def _is_bytes(rows: Any) -> bool:
    return isinstance(rows[0], bytes)


def _array_records(path: pathlib.Path) -> Iterator[bytes]:
    reader = ArrayRecordReader(str(path), "readahead_buffer_size:0,max_parallelism:0")
    return (reader.read([number])[0] for number in range(reader.num_records()))


_READERS = {"tfrecord": tfrecords.read_records, "array_record": _array_records}
