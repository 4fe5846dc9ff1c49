"""Which files a user's paths stand for."""

import os
import pathlib
from collections.abc import Sequence

from etils import epath

from mbjax.core.errors import InputError
from mbjax.core.folders import local_path
from mbjax.sim.assets.importing import mesh_files, mjcf
from mbjax.sim.assets.importing.files import find_files

SUFFIXES = (*mesh_files.SUFFIXES, *mjcf.SUFFIXES)


def find_sources(paths: Sequence[epath.PathLike]) -> list[pathlib.Path]:
    """Each once, and without the meshes that are parts of an MJCF among them."""
    found = []
    for given in paths:
        path = pathlib.Path(os.path.abspath(local_path(given)))  # Links stay, since their names may be the objects'.
        if not path.exists():
            raise InputError(f"{given} does not exist.")
        found += find_files(path, SUFFIXES) if path.is_dir() else [path]
    if not found:
        raise InputError(f"There is no file that ends in {', '.join(SUFFIXES)} in {', '.join(map(str, paths))}.")
    models = [path for path in found if path.suffix.lower() in mjcf.SUFFIXES]
    parts = {os.path.realpath(part) for path in models for part in mjcf.named_files(path)}
    return [path for path in dict.fromkeys(found) if os.path.realpath(path) not in parts]
