"""The ArrayRecord files of a data set's shards."""

import contextlib
import functools
from collections.abc import Callable, Generator, Sequence

import numpy as np
from array_record.python.array_record_module import ArrayRecordReader, ArrayRecordWriter
from etils import epath
from jaxtyping import Int

from mbjax.core.arrays import locate
from mbjax.core.errors import InputError
from mbjax.data.format import shard_path

OPEN_FILES = 128  # Well under the usual limit of 256 or 1,024.


@contextlib.contextmanager
def record_writer(path: epath.Path, compression: str) -> Generator[Callable[[bytes], None]]:
    """Yields a function that appends a record. Each record is a chunk of its own, so that it can be read alone."""

    def call(function: Callable[..., None], *arguments: bytes) -> None:
        try:
            function(*arguments)
        except RuntimeError as error:
            raise OSError(f"Cannot write {path}: {error}") from None

    writer = ArrayRecordWriter(str(path), f"group_size:1,{compression},max_parallelism:1")
    try:
        yield functools.partial(call, writer.write)
    finally:
        call(writer.close)


class Records:
    """One kind of record, numbered across shards."""

    def __init__(self, folder: epath.Path, kind: str, shard_sizes: Int[np.ndarray, " shard"] | Sequence[int]) -> None:
        self.folder, self.kind = folder, kind
        self._starts = np.cumsum([0, *shard_sizes])
        self._reader = functools.lru_cache(OPEN_FILES)(self._open)

    def __reduce__(self) -> tuple:
        """Open files do not travel to a worker process."""
        return Records, (self.folder, self.kind, np.diff(self._starts))

    def __getitem__(self, number: int) -> bytes:
        shard, place = locate(self._starts, number)
        try:
            return self._reader(shard).read([place])[0]
        except (RuntimeError, IndexError) as error:
            raise InputError(f"The shard {self._path(shard)} is missing or damaged: {error}") from None

    def _path(self, shard: int) -> epath.Path:
        return shard_path(self.folder, shard, f"{self.kind}.array_record")

    def _open(self, shard: int) -> ArrayRecordReader:
        return ArrayRecordReader(
            str(self._path(shard)), "readahead_buffer_size:0,max_parallelism:0", file_reader_buffer_size=32_768
        )
