"""Output folders that are safe to stop and resume, and the JSON records inside them."""

import contextlib
import importlib.metadata
import json
import os
import re
import time
from collections.abc import Callable, Collection, Generator
from typing import Any, TypeVar

import filelock
from etils import epath

from mbjax.core import hosts, leases, remote
from mbjax.core.config import differences, from_plain, to_plain
from mbjax.core.errors import InputError

T = TypeVar("T")

FORMAT_VERSION = 1  # Of runs, exports and object libraries.
SETTINGS, LOCK, PARTIAL = "settings.json", ".lock", ".partial"
VISIBLE_S = 5  # A network file system may take a moment to show another host's file.
RECORDED_PACKAGES = ("mbjax", "jax", "flax", "mujoco-mjx", "numpy")


def local_path(path: epath.PathLike) -> epath.Path:
    if "://" in os.fspath(path):
        raise InputError(f"Cannot use {path}: it must be on a local or mounted file system.")
    return epath.Path(os.path.expanduser(path))


def any_path(path: epath.PathLike) -> epath.Path:
    """A local path, or one in Cloud Storage."""
    if not remote.is_remote(path):
        if "://" in os.fspath(path):
            raise InputError(f"Cannot use {path}: it must be a local or mounted path, or start with {remote.SCHEME}.")
        return local_path(path)
    if not re.fullmatch(r"gs://[a-z0-9][a-z0-9._-]+[a-z0-9](/[^*?\[\]#]*)?", os.fspath(path)):
        raise InputError(f"{path} must look like gs://bucket/folder, without any of * ? [ ] #.")
    with remote.failures_named("reach", path):
        remote.connect(path).exists(os.fspath(path))
    return epath.Path(path)


def absolute(path: epath.Path) -> epath.Path:
    """For Orbax. `resolve` would take a remote path for a relative one."""
    return path if remote.is_remote(path) else path.resolve()


@contextlib.contextmanager
def claim_folder(
    path: epath.PathLike,
    settings: dict[str, Any],
    results: str,
    may_change: Collection[str] = (),
    config: type | None = None,
) -> Generator[epath.Path]:
    """Holds a folder that is new, empty, or left by a job with the same settings. It never takes over any other.

    Until some file matches the pattern `results`, there is nothing to lose, and any setting may change. With the
    class of the settings' `config`, a folder has the default of each field that is newer than it.
    All hosts of a job call this together. The leader holds the folder until the last of them is done with it.
    """
    folder = any_path(path)
    with contextlib.ExitStack() as held:
        claim = _claim(folder, settings, results, lambda old: _require_same(folder, old, settings, may_change, config))
        hosts.on_leader("claiming a folder", lambda: held.enter_context(claim))
        if hosts.count() > 1:
            _require_shared(folder, settings)
        yield folder
        hosts.barrier("leaving a folder")


@contextlib.contextmanager
def _claim(
    folder: epath.Path, settings: dict[str, Any], results: str, require_same: Callable[[Any], None]
) -> Generator[None]:
    stored = folder / SETTINGS
    if folder.exists() and not stored.exists() and (not folder.is_dir() or any(map(_is_content, folder.iterdir()))):
        raise InputError(f"{folder} already holds something else. Choose a new or empty folder.")
    with _locked(folder):
        if stored.exists():
            old = read_json(stored)
            if not isinstance(old, dict) or old.get("job") != settings["job"]:
                raise InputError(
                    f"{folder} was not written by `mbjax {settings['job']}`. Choose a new or empty folder."
                )
            if any(folder.glob(results)):
                require_same(old)
        write_whole(stored, json.dumps(settings, indent=1))
        yield


@contextlib.contextmanager
def _locked(folder: epath.Path) -> Generator[None]:
    with contextlib.ExitStack() as held:
        try:
            if remote.is_remote(folder):
                held.enter_context(leases.lease(folder / LOCK))
            else:
                folder.mkdir(parents=True, exist_ok=True)
                held.enter_context(filelock.FileLock(folder / LOCK, blocking=False))
        except (filelock.Timeout, leases.Taken):
            raise InputError(f"Another job is writing to {folder}.") from None
        yield


def write_whole(path: epath.Path, content: str | bytes) -> None:
    """A reader sees the old file or the new one, never a part."""
    content = content.encode() if isinstance(content, str) else content
    if remote.is_remote(path):
        return remote.put(path, content)
    partial = path.with_name(path.name + PARTIAL)
    try:
        partial.write_bytes(content)
        flush_to_disk(partial)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, f"Cannot write {path}: {error.strerror}") from None
    partial.replace(path)


def flush_to_disk(path: epath.Path) -> None:
    """Or a machine that loses power could keep a later file and not this one. Some disks report being full only now."""
    with open(path, "rb") as file:
        os.fsync(file)


def read_json(path: epath.Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def read_record(kind: type[T], path: epath.Path, version: int = FORMAT_VERSION) -> T:
    plain = read_json(path)
    if isinstance(plain, dict) and (found := plain.get("format_version", version)) != version:
        older = isinstance(found, int) and found < version
        advice = "is from before the first release. Make it again" if older else "needs a newer mbjax"
        raise InputError(f"{path} has format {found}, which {advice}.")
    return from_plain(kind, plain, path)


def package_versions() -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in RECORDED_PACKAGES}


def _require_shared(folder: epath.Path, settings: dict[str, Any]) -> None:
    """Every host must see the leader's folder, and have been given the leader's settings."""
    deadline = time.monotonic() + VISIBLE_S
    while not (visible := (folder / SETTINGS).exists()) and time.monotonic() < deadline:
        time.sleep(0.2)
    if not all(seen := hosts.gather("checking a folder", visible)):
        raise InputError(f"Host {seen.index(False)} cannot see what host 0 wrote to {folder}. Use a shared folder.")
    hosts.require_same("settings", settings)


def _is_content(path: epath.Path) -> bool:
    return path.name not in (LOCK, SETTINGS + PARTIAL, ".DS_Store", "lost+found")


def _require_same(
    folder: epath.Path, old: Any, new: dict[str, Any], may_change: Collection[str], config: type | None
) -> None:
    if config:
        old = new | old | {"config": to_plain(from_plain(config, old.get("config"), folder / SETTINGS))}
    changes = [
        f"{name} was {before!r} and is now {after!r}"
        for name, before, after in differences(old, new)
        if not any(f"{name}.".startswith(f"{free}.") for free in may_change)
    ]
    if changes:
        raise InputError(f"{folder} was started with other settings: {'; '.join(changes)}. Choose a new folder.")
