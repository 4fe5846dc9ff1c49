"""Names the file when a source cannot be read, and writes an export's files whole."""

import contextlib
import pathlib
from collections.abc import Generator, Iterable

from etils import epath

from mbjax.core import remote
from mbjax.core.embodiment import Embodiment
from mbjax.core.errors import InputError
from mbjax.core.folders import PARTIAL, read_record
from mbjax.core.recordings import EMBODIMENT
from mbjax.data.records import local_file, staged

LFS_POINTER, MAX_POINTER_BYTES = b"version https://git-lfs.", 1024


@contextlib.contextmanager
def reading(path: epath.Path) -> Generator[pathlib.Path]:
    """The file on a local disk. Whatever goes wrong in the context is put down to it."""
    require_content([path])
    with local_file(path) as file, damage_named(path):
        yield file


@contextlib.contextmanager
def damage_named(where: object) -> Generator[None]:
    """Each format's library raises errors of its own classes, and a file that lacks a field any of Python's."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{where} is cut short or damaged: {reason}") from error


def require_content(paths: Iterable[epath.Path]) -> None:
    """Names the first file that a download left out, or left as a pointer."""
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} is missing.")
        if path.stat().length < MAX_POINTER_BYTES and path.read_bytes().startswith(LFS_POINTER):
            raise InputError(f"{path} is a Git LFS pointer, and not the file itself. Run `git lfs pull` there.")


def stored_embodiment(folder: epath.Path) -> Embodiment | None:
    """That of one of mbjax's own exports."""
    return read_record(Embodiment, folder / EMBODIMENT) if (folder / EMBODIMENT).exists() else None


@contextlib.contextmanager
def writing(path: epath.Path) -> Generator[pathlib.Path]:
    """A local file to fill. It appears at `path` whole, or not at all."""
    if remote.is_remote(path):
        with staged(path) as file:
            yield file
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with staged(path.with_name(path.name + PARTIAL)) as file:
        yield file
    file.replace(path)
