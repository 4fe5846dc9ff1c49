"""Finds files of a kind in a user's folder."""

import os
import pathlib
from collections.abc import Collection


def find_files(folder: os.PathLike, suffixes: Collection[str]) -> list[pathlib.Path]:
    """At any depth, sorted, and without hidden ones."""
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:  # Links may lead in a circle.
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [pathlib.Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(path for path in found if path.suffix.lower() in suffixes)
