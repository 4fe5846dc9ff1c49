"""Writes a data set in another tool's format."""

import itertools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import safetensors.numpy
from etils import epath

from mbjax.core import hosts
from mbjax.core.config import from_plain
from mbjax.core.episode import Episode
from mbjax.core.folders import absolute, claim_folder
from mbjax.core.progress import Progress
from mbjax.core.threads import usable_cores
from mbjax.data.dataset import Dataset
from mbjax.data.formats.exports import Export, Shots
from mbjax.data.formats.lerobot_export import LeRobotExport
from mbjax.data.thinning import thinned
from mbjax.jobs.generate import DataConfig
from mbjax.jobs.simulators import drawing_simulator, stored_config
from mbjax.jobs.storing import frame_records
from mbjax.sim.scenes.storage import SceneReader


class _Stopped(Exception):
    """Ends the parts in progress when another has failed, or the user has stopped the job."""


def share(data: Dataset, out: epath.Path, to: Literal["lerobot", "rlds"], progress: Progress) -> None:
    """A data set without images is drawn as baking would draw it. Called again, it resumes."""
    hosts.require_one(f"convert --to {to}")
    export, stopped = _export(to)(data, absolute(out)), threading.Event()
    shots_of = _stored_shots(data) if data.has_every_frame else _drawn_shots(data)
    with claim_folder(out, {"job": f"convert --to {to}", "source_digest": data.manifest.digest}, export.marker):
        parts = [part for part in range(len(export.parts)) if not export.has(part)]
        done = itertools.count(len(data) - sum(len(export.parts[part]) for part in parts))

        def filmed(part: int) -> Iterator[tuple[Episode, Shots]]:
            for number in export.parts[part]:
                if stopped.is_set():
                    raise _Stopped
                progress("convert", next(done), len(data))
                yield (episode := data[number]), shots_of(number, episode)

        threads = usable_cores() if data.has_every_frame else 1  # Drawing takes every core by itself.
        with ThreadPoolExecutor(threads) as pool:
            try:
                list(pool.map(lambda part: export.write(part, filmed(part)), parts))
            finally:
                stopped.set()
        export.finish()
        progress("convert", len(data), len(data))


def _export(to: str) -> type[Export]:
    if to == "rlds":
        from mbjax.data.formats.rlds_export import RldsExport  # TensorFlow Datasets is slow to import.

        return RldsExport
    return LeRobotExport


def _stored_shots(data: Dataset) -> Callable[[int, Episode], Shots]:
    return lambda number, episode: [data.jpegs(number, step) for step in range(len(episode))]


def _drawn_shots(data: Dataset) -> Callable[[int, Episode], Shots]:
    simulator, read = drawing_simulator(data), SceneReader(data.asset)
    jpeg = from_plain(DataConfig, stored_config(data), data.folder).jpeg

    def shots_of(number: int, episode: Episode) -> Shots:
        records = frame_records(simulator, jpeg, [(thinned(None, episode), read(episode.scene))], lambda place: None)
        return list(map(safetensors.numpy.load, records))

    return shots_of
