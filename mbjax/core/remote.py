"""Paths in Cloud Storage. An object there appears whole or not at all, and nothing is ever renamed."""

import contextlib
import hashlib
import os
import pathlib
from collections.abc import Generator
from typing import Any

import filelock
from etils import epath
from etils.epath import backend

from mbjax.core.compilation import cache_folder
from mbjax.core.errors import InputError

SCHEME = "gs://"
CACHE_GB, CACHE_GB_VARIABLE = 32, "MBJAX_CACHE_GB"


def is_remote(path: epath.PathLike) -> bool:
    return os.fspath(path).startswith(SCHEME)


def connect(path: epath.PathLike) -> Any:
    """The file system that epath uses, made to see what other hosts and libraries write."""
    system: Any = backend.fsspec_backend.fs(path)
    system.dircache.use_listings_cache = False
    system.dircache.clear()
    return system


@contextlib.contextmanager
def failures_named(action: str, path: epath.PathLike) -> Generator[None]:
    """Storage clients raise errors of many classes of their own."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = "there is no such object or bucket" if isinstance(error, FileNotFoundError) else error
        raise OSError(f"Cannot {action} {path}: {reason}") from None


def put(path: epath.Path, content: bytes) -> None:
    with failures_named("write", path):
        connect(path).pipe_file(str(path), content)


def upload(source: pathlib.Path, path: epath.Path) -> None:
    with failures_named("write", path):
        connect(path).put_file(str(source), str(path))


@contextlib.contextmanager
def local_copy(path: epath.Path) -> Generator[pathlib.Path]:
    """The object as a file in a cache of bounded size that this machine's processes share. Open it in the context."""
    folder = cache_folder() / "downloads"
    (folder / "locks").mkdir(parents=True, exist_ok=True)
    with failures_named("read", path):
        info = connect(path).info(str(path))
    # A name holds the size, so a download in progress has its room, and the generation, so no copy is ever stale.
    digest = hashlib.sha256(f"{path}#{info['generation']}".encode()).hexdigest()
    copy = folder / f"{digest[:32]}-{info['size']}"
    with _lock_of(copy):
        if not copy.exists():
            partial = copy.with_suffix(".partial")
            with filelock.FileLock(folder / "locks/room"):
                partial.touch()
                _evict(folder, keep=partial)
            with failures_named("read", path):
                connect(path).get_file(str(path), str(partial))
            partial.replace(copy)
        copy.touch()
        yield copy


def cache_bytes() -> float:
    given = os.environ.get(CACHE_GB_VARIABLE, str(CACHE_GB))
    with contextlib.suppress(ValueError):
        if float(given) > 0:
            return 1e9 * float(given)
    raise InputError(f"{CACHE_GB_VARIABLE} must be a positive number of gigabytes, not {given!r}.")


def _evict(folder: pathlib.Path, keep: pathlib.Path) -> None:
    """Removes the copies that were opened longest ago. One that is being fetched or opened stays."""
    files = []
    for file in folder.glob("*-*"):
        with contextlib.suppress(FileNotFoundError):  # A download has just ended.
            files.append((file.stat().st_mtime_ns, int(file.stem.partition("-")[2]), file))
    excess = sum(size for _, size, _ in files) - cache_bytes()
    for _, size, file in sorted(files):
        if excess > 0 and file != keep:
            with contextlib.suppress(filelock.Timeout), _lock_of(file).acquire(blocking=False):
                file.unlink(missing_ok=True)
                excess -= size


def _lock_of(file: pathlib.Path) -> filelock.BaseFileLock:
    """Files share 256 locks, so that these need no clearing away. A thread may take one that it holds."""
    return filelock.FileLock(file.parent / "locks" / file.name[:2], is_singleton=True)
