"""Adds users' own objects to a library."""

import collections
import dataclasses
import functools
import json
import logging
import os
import pathlib
import re
import time
from collections.abc import Sequence
from typing import Literal

import numpy as np
from etils import epath

from mbjax.core import hosts
from mbjax.core.arrays import digest_of
from mbjax.core.config import checked, record, to_json
from mbjax.core.errors import InputError
from mbjax.core.folders import FORMAT_VERSION, claim_folder, local_path, read_record, write_whole
from mbjax.core.images import JpegConfig, encode_jpeg
from mbjax.core.progress import Progress, silent
from mbjax.core.threads import map_ahead, usable_cores
from mbjax.data.format import pack_arrays
from mbjax.report.library import write_library
from mbjax.sim.assets.asset import DIGEST_CHARACTERS
from mbjax.sim.assets.importing import names
from mbjax.sim.assets.importing.convert import Conversion, Options
from mbjax.sim.assets.importing.preview import preview
from mbjax.sim.assets.importing.sources import find_sources
from mbjax.sim.assets.importing.workers import convert_apart
from mbjax.sim.assets.item import Item, Use
from mbjax.sim.assets.library import INDEX, OBJECTS, Entry, Index, object_path

RECEIPTS, REJECTED = "receipts", "rejected.json"
MAX_WORKERS, SHOWN_REASONS = 16, 5

logger = logging.getLogger(__name__)


@record
class Added:
    added: int
    known: int  # Were in the library already.
    rejected: int
    objects: int  # In the whole library now.
    seconds: float
    report: str


@record
class Receipt:
    """How the last try at a file ended. It is written last, and holds until the file or the options change."""

    path: str
    options: Options
    stamps: dict[str, str]  # Of the file and those that it needs.
    digest: str | None
    reason: str


@checked
def add_objects(
    paths: epath.PathLike | Sequence[epath.PathLike],
    out: epath.PathLike,
    *,
    scale: float | None = None,
    size_m: float | None = None,
    up: Literal["y", "z"] | None = None,
    name: str | None = None,
    uses: Sequence[Use] = (),
    mass_kg: float | None = None,
    progress: Progress = silent,
) -> Added:
    """Imports mesh files, and folders of them. A file that cannot be used is listed, and the rest go on."""
    started = time.monotonic()
    hosts.require_one("objects add")
    if scale is not None and size_m is not None:
        raise InputError("Pass --scale or --size, not both.")
    options = Options(scale=scale, size_m=size_m, up=up, name=name, uses=tuple(uses), mass_kg=mass_kg)
    sources = find_sources([paths] if isinstance(paths, str | os.PathLike) else paths)
    names.forget_metadata()
    settings = {"job": "objects add", "format_version": FORMAT_VERSION}
    with claim_folder(local_path(out), settings, f"{OBJECTS}/*.json") as folder:
        for part in (OBJECTS, RECEIPTS):
            (folder / part).mkdir(exist_ok=True)
        added, rejected = _add_all(folder, sources, options, progress)
        objects, report = _publish(folder)

    reasons = "".join(f"\n  {receipt.path}: {receipt.reason}" for receipt in _one_of_each_kind(rejected))
    summary = f"{len(rejected)} of {len(sources)} files were rejected, and {folder / REJECTED} lists them.{reasons}"
    if len(rejected) == len(sources):
        raise InputError(f"Nothing could be added. {summary}")
    if rejected:
        logger.warning(summary)
    return Added(
        added=added,
        known=len(sources) - added - len(rejected),
        rejected=len(rejected),
        objects=objects,
        seconds=time.monotonic() - started,
        report=str(report),
    )


def _add_all(
    folder: epath.Path, sources: Sequence[pathlib.Path], options: Options, progress: Progress
) -> tuple[int, list[Receipt]]:
    """How many objects are new, and the receipts of the rejected files. Only this thread draws and writes."""
    added, rejected, workers = 0, [], min(usable_cores(), MAX_WORKERS)
    requests = ((path, dataclasses.replace(options, name=options.name or names.find_name(path))) for path in sources)
    progress("Importing", 0, len(sources))
    for done, (receipt, fresh) in enumerate(map_ahead(functools.partial(_try, folder), requests, workers, 2 * workers)):
        if fresh is not None:
            if fresh.item and receipt.digest and not _holds(folder, receipt.digest):
                _store(folder, receipt.digest, fresh.item, receipt.path, fresh.named)
                added += 1
            write_whole(_receipt_path(folder, receipt.path), to_json(receipt))
        if receipt.digest is None:
            rejected.append(receipt)
        progress("Importing", done + 1, len(sources), f"{added} added, {len(rejected)} rejected")
    return added, rejected


def _try(folder: epath.Path, request: tuple[pathlib.Path, Options]) -> tuple[Receipt, Conversion | None]:
    """Converts a file, unless its receipt still holds."""
    path, options = request
    label = _label(path)
    if _receipt_path(folder, label).exists():
        old = read_record(Receipt, _receipt_path(folder, label))
        unchanged = old.stamps and old.stamps == {name: _stamp(name) for name in old.stamps}
        if unchanged and old.options == options and (old.digest is None or _holds(folder, old.digest)):
            return old, None
    fresh = convert_apart(path, options)
    stamps = {} if fresh.may_be_chance else {_label(file): _stamp(file) for file in (path, *fresh.named)}
    digest = _digest(fresh.item) if fresh.item else None
    return Receipt(path=label, options=options, stamps=stamps, digest=digest, reason=fresh.reason), fresh


def _store(folder: epath.Path, digest: str, item: Item, source: str, named: Sequence[pathlib.Path]) -> None:
    missing = [_label(path) for path in dict.fromkeys(named) if not path.is_file()]
    entry = Entry(
        digest=digest,
        nouns=item.nouns,
        uses=item.uses,
        colors=item.colors,
        mass_kg=item.mass_kg,
        size_m=tuple(np.ptp(item.asset.bounds, axis=0).astype(float).round(4)),
        source=source,
        notes=tuple(f"It lacks some of its colors, since {path} is missing." for path in missing),
    )
    for note in entry.notes:
        logger.warning("%s: %s", source, note)
    write_whole(object_path(folder, digest, "safetensors"), pack_arrays(item.asset.to_arrays()))
    write_whole(object_path(folder, digest, "jpg"), encode_jpeg(preview(item), JpegConfig()))
    write_whole(object_path(folder, digest, "json"), to_json(entry))  # It marks a whole object.


def _publish(folder: epath.Path) -> tuple[int, epath.Path]:
    """Gathers what all calls have left into the index and the report."""
    entries = [read_record(Entry, path) for path in _records(folder / OBJECTS)]
    receipts = (read_record(Receipt, path) for path in _records(folder / RECEIPTS))
    rejected = sorted((receipt.path, receipt.reason) for receipt in receipts if receipt.digest is None)
    write_whole(folder / INDEX, to_json(Index(format_version=FORMAT_VERSION, entries=tuple(entries))))
    write_whole(folder / REJECTED, json.dumps([{"path": path, "reason": why} for path, why in rejected], indent=1))
    return len(entries), write_library(folder, entries, rejected)


def _records(folder: epath.Path) -> list[epath.Path]:
    return sorted(folder.glob("[!.]*.json"), key=str)


def _one_of_each_kind(rejected: Sequence[Receipt]) -> list[Receipt]:
    """The commonest reasons first. Those that differ only in their numbers are one kind."""
    kinds = collections.defaultdict(list)
    for receipt in rejected:
        kinds[re.sub(r"[\d.,]+", "", receipt.reason)].append(receipt)
    return [kind[0] for kind in sorted(kinds.values(), key=len, reverse=True)[:SHOWN_REASONS]]


def _digest(item: Item) -> str:
    content = json.dumps([item.asset.digest, item.nouns, item.uses, item.mass_kg])
    return digest_of([content.encode()])[:DIGEST_CHARACTERS]


def _holds(folder: epath.Path, digest: str) -> bool:
    return all(object_path(folder, digest, suffix).exists() for suffix in ("json", "safetensors"))


def _receipt_path(folder: epath.Path, source: str) -> epath.Path:
    return folder / RECEIPTS / f"{digest_of([source.encode()])[:DIGEST_CHARACTERS]}.json"


def _stamp(path: str | pathlib.Path) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_mode}"


def _label(path: pathlib.Path) -> str:
    """A name that is not UTF-8 cannot go into JSON as it is."""
    return os.fsencode(path).decode(errors="backslashreplace")
