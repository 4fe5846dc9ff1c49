"""Finds the shards that a job has finished, so that it can take up after them."""

import functools
import itertools
from collections.abc import Iterator
from typing import TypeVar

from etils import epath

from mbjax.core.errors import InputError
from mbjax.core.folders import read_record
from mbjax.core.threads import map_ahead
from mbjax.data.format import SHARDS, shard_path

Marker = TypeVar("Marker")

READING_THREADS = 16  # Each remote marker is a round trip.


def whole_shards(folder: epath.Path, kind: type[Marker]) -> Iterator[Marker]:
    """Their markers, in order."""
    (folder / SHARDS).mkdir(exist_ok=True)
    present = {path.name for path in (folder / SHARDS).glob("*.json")}
    paths = (shard_path(folder, shard, "json") for shard in itertools.count())
    whole = list(itertools.takewhile(lambda path: path.name in present, paths))
    if len(whole) < len(present):  # Markers are written in order, so no stop leaves a gap.
        raise InputError(f"The shard {shard_path(folder, len(whole), 'json')} is missing.")
    return map_ahead(functools.partial(read_record, kind), whole, READING_THREADS, READING_THREADS)
