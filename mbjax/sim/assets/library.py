"""A folder of imported objects: one index that is read at once, and meshes that are read when a scene needs them."""

import functools
from typing import Annotated

import pydantic
import safetensors.numpy
from etils import epath

from mbjax.core.arrays import digest_of
from mbjax.core.config import Positive, record
from mbjax.core.errors import InputError
from mbjax.core.folders import local_path, read_record
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.item import Item, Use

INDEX, OBJECTS = "library.json", "objects"
CACHED_ITEMS = 256


@record
class Entry:
    digest: Annotated[str, pydantic.Field(pattern="^[0-9a-f]+$")]  # Of the asset, nouns, uses and mass.
    nouns: Annotated[tuple[str, ...], pydantic.Field(min_length=1)]
    uses: tuple[Use, ...]
    colors: tuple[str, ...]
    mass_kg: Positive
    size_m: tuple[float, float, float]
    source: str  # The file that it first came from.
    notes: tuple[str, ...]  # What the user should know of the import, such as a missing texture.


@record
class Index:
    format_version: int
    entries: tuple[Entry, ...]  # Sorted by digest, so that the order of adding does not matter.


def object_path(folder: epath.Path, digest: str, suffix: str) -> epath.Path:
    return folder / OBJECTS / f"{digest}.{suffix}"


class Library:
    """Reads what `mbjax objects add` wrote. Threads may share one."""

    def __init__(self, path: epath.PathLike) -> None:
        self.folder = local_path(path)
        if not (self.folder / INDEX).exists():
            raise InputError(
                f"{self.folder} is not an object library: it has no {INDEX}. "
                "Make or finish one with `mbjax objects add PATH --out LIBRARY`."
            )
        self.entries = list(read_record(Index, self.folder / INDEX).entries)
        if not self.entries:
            raise InputError(f"The library {self.folder} holds no objects. Its report.html says why.")
        self.digest = digest_of(entry.digest.encode() for entry in self.entries)
        self.item = functools.lru_cache(CACHED_ITEMS)(self._read)

    def _read(self, index: int) -> Item:
        entry = self.entries[index]
        path = object_path(self.folder, entry.digest, "safetensors")
        try:
            asset = Asset.from_arrays(safetensors.numpy.load(path.read_bytes()))
        except (OSError, safetensors.SafetensorError) as error:
            raise InputError(f"Cannot read the {entry.nouns[0]} in {path}: {error}") from None
        return Item(asset=asset, nouns=entry.nouns, uses=entry.uses, mass_kg=entry.mass_kg, colors=entry.colors)
