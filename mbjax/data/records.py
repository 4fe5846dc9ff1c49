"""The ArrayRecord files of a data set's shards. That library wants local files, so remote ones are copied."""

import collections
import contextlib
import functools
import os
import pathlib
import resource
import tempfile
import threading
import weakref
from collections.abc import Callable, Generator, Sequence

import numpy as np
from array_record.python.array_record_module import ArrayRecordReader, ArrayRecordWriter
from etils import epath
from jaxtyping import Int

from mbjax.core import remote
from mbjax.core.arrays import locate
from mbjax.core.errors import InputError
from mbjax.core.folders import flush_to_disk
from mbjax.data.format import shard_path

OPEN_FILES = min(resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2, 512)  # For all of a process's data sets.


@contextlib.contextmanager
def record_writer(path: epath.Path, compression: str) -> Generator[Callable[[bytes], None]]:
    """Yields a function that appends a record. Each record is a chunk of its own, so that it can be read alone."""

    def call(function: Callable[..., None], *arguments: bytes) -> None:
        try:
            function(*arguments)
        except RuntimeError as error:
            raise OSError(f"Cannot write {path}: {error}") from None

    with staged(path) as file:
        writer = ArrayRecordWriter(str(file), f"group_size:1,{compression},max_parallelism:1")
        try:
            yield functools.partial(call, writer.write)
        finally:
            call(writer.close)


@contextlib.contextmanager
def staged(path: epath.Path) -> Generator[pathlib.Path]:
    """A local file to fill. Afterwards it is safely stored at `path`, or its room is free again."""
    if remote.is_remote(path):
        with tempfile.TemporaryFile() as unnamed:  # So that a kill leaves nothing behind.
            yield (file := pathlib.Path(f"/dev/fd/{unnamed.fileno()}"))
            remote.upload(file, path)
        return
    try:
        yield pathlib.Path(path)
        flush_to_disk(path)
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def local_file(path: epath.Path) -> contextlib.AbstractContextManager[pathlib.Path]:
    """The file itself, or a copy of a remote one. Open it in the context."""
    return remote.local_copy(path) if remote.is_remote(path) else contextlib.nullcontext(pathlib.Path(path))


class _Open:
    """A reader, which closes when the last thread is done with it."""

    def __init__(self, file: epath.PathLike) -> None:
        self.file = file
        options = "readahead_buffer_size:0,max_parallelism:0"
        self.reader = ArrayRecordReader(str(file), options, file_reader_buffer_size=32_768)


# Only this keeps readers alive, the last used at its end.
_recent: collections.OrderedDict[_Open, None] = collections.OrderedDict()
_guard = threading.RLock()


class Records:
    """One kind of record, numbered across shards."""

    def __init__(self, folder: epath.Path, kind: str, shard_sizes: Int[np.ndarray, " shard"] | Sequence[int]) -> None:
        self.folder, self.kind = folder, kind
        self._starts = np.cumsum([0, *shard_sizes])
        self._open = weakref.WeakValueDictionary[int, _Open]()

    def __reduce__(self) -> tuple:
        """Open files do not travel to a worker process."""
        return Records, (self.folder, self.kind, np.diff(self._starts))

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, number: int) -> bytes:
        shard, place = locate(self._starts, number)
        with self._damage_named(shard):
            return self._reader(shard).read([place])[0]

    def check_files(self) -> None:
        """Opens every shard that has records, which finds those that are missing or cut short."""
        for shard in np.flatnonzero(np.diff(self._starts)).tolist():
            with self._damage_named(shard):
                self._reader(shard)

    def _path(self, shard: int) -> epath.Path:
        return shard_path(self.folder, shard, f"{self.kind}.array_record")

    @contextlib.contextmanager
    def _damage_named(self, shard: int) -> Generator[None]:
        try:
            yield
        except (RuntimeError, IndexError) as error:
            raise InputError(f"The shard {self._path(shard)} is missing or damaged: {error}") from None

    def _reader(self, shard: int) -> ArrayRecordReader:
        opened = self._open.get(shard) or self._open_shard(shard)
        with _guard:
            _recent[opened] = None
            _recent.move_to_end(opened)
            while len(_recent) > OPEN_FILES:
                _recent.popitem(last=False)
        return opened.reader

    def _open_shard(self, shard: int) -> _Open:
        path, expected = self._path(shard), self._starts[shard + 1] - self._starts[shard]
        with local_file(path) as file:
            opened = _Open(file)
        if (found := opened.reader.num_records()) != expected:
            raise IndexError(f"it has {found} records and not {expected}")
        with _guard:
            self._open[shard] = opened
            if remote.is_remote(path):  # A copy that has left the cache takes up the disk for as long as it is open.
                for gone in [other for other in _recent if not os.path.exists(other.file)]:
                    del _recent[gone]
        return opened
