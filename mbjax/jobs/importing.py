"""Streams another tool's data set into one of mbjax's own."""

import collections
import contextlib
import dataclasses
import itertools
import logging
import typing
from collections.abc import Generator, Iterator
from typing import NamedTuple

from etils import epath

from mbjax.core import hosts
from mbjax.core.config import to_plain
from mbjax.core.embodiment import Embodiment
from mbjax.core.errors import InputError
from mbjax.core.folders import absolute, claim_folder
from mbjax.core.progress import Progress
from mbjax.core.threads import map_ahead, usable_cores
from mbjax.data.format import SHARDS, Bookmark, Tally
from mbjax.data.formats.choosing import ask_for_map, known_map, open_source
from mbjax.data.formats.field_maps import FieldMap, load_map
from mbjax.data.formats.files import require_content
from mbjax.data.formats.mapping import Mapped, Mapper
from mbjax.data.formats.pictures import Size
from mbjax.data.formats.takes import Source, Take
from mbjax.data.writer import DatasetWriter, Filmed
from mbjax.jobs.storing import require_room
from mbjax.sim.robots.built_in import RobotName, built_in_robot

SHARD_EPISODES, MAX_THREADS = 128, 32  # Each thread holds an episode's JPEGs.

logger = logging.getLogger(__name__)


class ImportOptions(NamedTuple):
    field_map: epath.PathLike | None
    split: str | None
    episodes: int | None
    image_size: Size | None
    keep_failures: bool
    skip_damaged: bool


def import_data(path: epath.Path, out: epath.Path, options: ImportOptions, progress: Progress) -> dict[str, str]:
    """Returns the source's format and the name of its field map."""
    hosts.require_one(f"convert {path}")
    source = open_source(path, options.split)
    name, mapper = _choose_mapper(source, out, options)
    if not options.skip_damaged and options.episodes is None:
        require_content(source.files({field for camera in mapper.map.cameras.values() for field in camera.field}))
    settings = {
        "job": "convert",
        "format": source.format,
        "split": options.split or "train",
        "field_map": to_plain(mapper.map),
        "image_sizes": {camera.name: f"{camera.width}x{camera.height}" for camera in mapper.embodiment.cameras},
        "keep_failures": options.keep_failures,
    }
    with claim_folder(out, settings, f"{SHARDS}/*.json") as folder:
        writer = DatasetWriter(folder, mapper.embodiment, has_images=True)
        if writer.episodes > (options.episodes or writer.episodes):
            raise InputError(f"{folder} already holds {writer.episodes} episodes, more than {options.episodes}.")
        _write(source, mapper, writer, options, progress)
        if not writer.episodes:
            causes = ", ".join(f"{count} {cause}" for cause, count in writer.tally.dropped.items())
            hint = " --keep-failures would take some." * bool({"failed", "no_verdict"} & set(writer.tally.dropped))
            raise InputError(f"No episode of {source.folder} can be kept: {causes}.{hint}")
        embodiment = mapper.with_limits(writer.written(range(writer.episodes)))
        writer.embodiment = embodiment.seeing(_report(writer.tally, writer.episodes, embodiment))
        writer.finish(settings)
    return {"format": source.format, "field_map": name}


def _choose_mapper(source: Source, out: epath.Path, options: ImportOptions) -> tuple[str, Mapper]:
    chosen = (str(options.field_map), load_map(options.field_map)) if options.field_map else None
    with contextlib.closing(_takes(source, None)) as takes:
        if not (first := next((take for _, take in takes if take.length), None)):
            raise InputError(f"{source.folder} has no episodes with steps.")
    if not (chosen := chosen or known_map(source, first)):
        raise ask_for_map(source, first, absolute(out).with_name(f"{absolute(out).name}.toml"))
    return chosen[0], Mapper(chosen[1], first, options.image_size, _built_in(chosen[1]))


def _built_in(field_map: FieldMap) -> Embodiment | None:
    if field_map.robot not in typing.get_args(RobotName):
        return None
    return built_in_robot(field_map.robot).embodiment(field_map.period_s, ())


def _takes(source: Source, after: Bookmark | None) -> Generator[tuple[Bookmark, Take]]:
    """From the start, or after a take that must still be in its place."""
    takes = (
        (Bookmark(part=part, take=place, digest=take.digest), take)
        for part in range(after.part if after else 0, source.parts)
        for place, take in enumerate(source.takes(part))
    )
    if after and next(itertools.islice(takes, after.take, None), [None])[0] != after:
        raise InputError(f"{source.folder} is not the source that this import began with. Choose a new folder.")
    yield from takes


def _write(source: Source, mapper: Mapper, writer: DatasetWriter, options: ImportOptions, progress: Progress) -> None:
    """Episodes are decoded side by side and written in order."""
    tally, threads = writer.tally, min(usable_cores(), MAX_THREADS)

    def develop(item: tuple[int, tuple[Bookmark, Take]]) -> tuple[Bookmark, Mapped | str]:
        number, (bookmark, take) = item
        try:
            return bookmark, mapper(take, number, options.keep_failures)
        except InputError as error:
            if not options.skip_damaged:
                raise
            logger.warning(f"Skipped {take.name}. {error}")
            return bookmark, "damaged"

    def kept(results: Iterator[tuple[Bookmark, Mapped | str]]) -> Iterator[Filmed]:
        nonlocal tally
        for bookmark, result in results:
            tally = _counted(tally, bookmark, result)
            progress("convert", *_how_far(source, tally, options.episodes))
            if isinstance(result, Mapped):
                yield result.episode, result.frames

    takes = enumerate(_takes(source, tally.bookmark), tally.attempted)
    results = typing.cast(Generator, map_ahead(develop, takes, threads, ahead=threads + 1))
    with contextlib.closing(results):
        filmed = itertools.islice(kept(results), options.episodes and options.episodes - writer.episodes)
        for first in filmed:
            shard, before = itertools.chain([first], itertools.islice(filmed, SHARD_EPISODES - 1)), writer.episodes
            episode_bytes = writer.stream_shard(shard, lambda: tally) / (writer.episodes - before)
            to_come = ((source.episodes or 0) - tally.attempted) * writer.episodes // tally.attempted
            wanted = options.episodes - writer.episodes if options.episodes else to_come
            require_room(writer.folder, min(to_come, wanted), episode_bytes)
    writer.tally = tally


def _how_far(source: Source, tally: Tally, wanted: int | None) -> tuple[int, int]:
    if wanted:
        return tally.attempted - sum(tally.dropped.values()), wanted
    if source.episodes:
        return tally.attempted, source.episodes
    return tally.bookmark.part if tally.bookmark else 0, source.parts


def _counted(tally: Tally, bookmark: Bookmark, result: Mapped | str) -> Tally:
    def plus(counts: dict[str, int], names: list[str]) -> dict[str, int]:
        return dict(collections.Counter(counts) + collections.Counter(names))

    tally = dataclasses.replace(tally, attempted=tally.attempted + 1, bookmark=bookmark)
    if isinstance(result, str):
        return dataclasses.replace(tally, dropped=plus(tally.dropped, [result]))
    return dataclasses.replace(
        tally,
        blank=plus(tally.blank, result.blank),
        beyond_limits=plus(tally.beyond_limits, result.beyond_limits),
        idle_steps=tally.idle_steps + result.idle_steps,
    )


def _report(tally: Tally, episodes: int, embodiment: Embodiment) -> list[str]:
    """Warns of what a user should look at, and returns the cameras that show anything."""
    cameras, measured = embodiment.camera_names, {item.name for item in embodiment.state}
    if not (showing := [name for name in cameras if tally.blank.get(name) != episodes]):
        raise InputError(f"Every frame of {', '.join(cameras)} is blank, so there is nothing to learn from.")
    for name, count in tally.blank.items():
        outcome = "" if name in showing else ", so it is left out"
        logger.warning(f"The camera {name} is blank in {count} of {episodes} episodes{outcome}.")
    for name, count in tally.beyond_limits.items():
        logger.warning(f"The {name} is beyond its limits in {count} of {episodes} episodes. Check its unit.")
    for name in (item.name for item in embodiment.action if item.meaning == "joint_position"):
        if name not in measured:
            logger.warning(f"No state has the name of the action {name}, so only the `absolute` action mode suits it.")
    return showing
