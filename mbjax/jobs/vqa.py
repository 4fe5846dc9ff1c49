"""Asks SimVQA's questions of a data set's episodes, and stores them with their answers and their frames."""

import contextlib
import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Collection, Generator
from typing import Annotated

import numpy as np
import pydantic
from etils import epath

from mbjax.core import hosts
from mbjax.core.answers import FAMILIES, Family
from mbjax.core.config import Count, Fraction, Seed, checked, from_plain, record, to_plain
from mbjax.core.episode import Episode
from mbjax.core.folders import claim_folder
from mbjax.core.images import JpegConfig, encode_jpeg
from mbjax.core.progress import Progress, silent
from mbjax.core.threads import map_ahead, usable_cores
from mbjax.core.timing import Stopwatch
from mbjax.data.dataset import Dataset
from mbjax.data.format import SHARDS
from mbjax.data.question_writer import Asked, Pair, QuestionWriter, Still
from mbjax.data.questions import FRAMES, JOB, Questions
from mbjax.jobs.asking.families import ASKERS, Footage, Moment
from mbjax.jobs.asking.script import Script
from mbjax.jobs.asking.subjects import Subjects
from mbjax.jobs.simulators import stored_config
from mbjax.jobs.views import Views
from mbjax.sim.scenes.cameras import Side


@record
class VqaConfig:
    frames_per_subtask: Annotated[int, pydantic.Field(ge=1, le=32)] = 4
    # The share of each family's questions that is kept. A family that is not named is not asked.
    families: dict[Family, Fraction] = dataclasses.field(default_factory=lambda: dict.fromkeys(FAMILIES, 1.0))
    image_size: tuple[Side, Side] | None = None  # The width and the height. None is the data set's.
    min_pixels: Count = 4  # Nothing is asked about an object in a picture that shows some of it, but less than this.
    held_out_share: Fraction = 0.1  # Of the kitchens or houses.
    jpeg: JpegConfig | None = None  # None is the data set's, so that frames do not give away which set they are from.
    shard_episodes: Annotated[int, pydantic.Field(ge=1, le=100_000)] = 128

    def __post_init__(self) -> None:
        if not any(self.families.values()):
            raise ValueError("VqaConfig.families must give some family a share above 0")


@record
class Questioned:
    """The counts are of the whole set, and the times of this call."""

    pairs: int
    held_out: int
    frames: int
    families: dict[Family, int]
    not_applicable: tuple[Family, ...]  # Those that were wanted, and that these episodes give no occasion for.
    seconds: float
    compile_seconds: float


@checked
def vqa(
    dataset: epath.PathLike,
    out: epath.PathLike,
    config: VqaConfig | None = None,
    *,
    seed: Seed = 0,
    progress: Progress = silent,
) -> Questioned:
    """Writes questions about every episode of `dataset` to `out`. Called again, it resumes."""
    hosts.require_one(JOB)
    with Stopwatch() as watch:
        config, data = config or VqaConfig(), Dataset(dataset)
        views = Views(data, config.image_size)
        settings = {"job": JOB, "config": to_plain(config), "seed": seed, "data_digest": data.manifest.digest}
        with claim_folder(out, settings, f"{SHARDS}/*.json", config=VqaConfig) as folder:
            writer = QuestionWriter(folder)
            progress(JOB, writer.episodes, len(data))
            jpeg = config.jpeg or from_plain(JpegConfig, stored_config(data).get("jpeg", {}), data.folder)
            ask = functools.partial(_ask, views, config, jpeg, seed, _held_out_houses(data, config.held_out_share))
            with contextlib.closing(_in_turn(ask, range(writer.episodes, len(data)), progress)) as episodes:
                while writer.episodes < len(data):
                    writer.write_shard(itertools.islice(episodes, config.shard_episodes))
            writer.finish(views.embodiment, settings)
        questions = Questions(folder)
        counts = questions.manifest.families
        return Questioned(
            pairs=len(questions),
            held_out=len(questions.held_out),
            frames=sum(questions.manifest.shard_records[FRAMES]),
            families={family: count for family, count in counts.items() if count},
            not_applicable=tuple(family for family, share in config.families.items() if share and not counts[family]),
            seconds=watch.seconds,
            compile_seconds=watch.compile_seconds,
        )


def _in_turn(ask: Callable[[int], Asked], numbers: range, progress: Progress) -> Generator[Asked]:
    threads = usable_cores() + 1  # The spare one fills the gaps in which another waits for the interpreter.
    for asked in map_ahead(ask, numbers, threads, 2 * threads):
        progress(JOB, asked.episode + 1, numbers.stop)
        yield asked


def _house(episode: Episode, number: int) -> str:
    """A bare table is in no house, and no two are alike."""
    return episode.notes.get("house", f"scene {number}")


def _held_out_houses(data: Dataset, share: float) -> set[str]:
    """Those of the last episodes, which are also the ones that training validates on."""
    houses = list(dict.fromkeys(_house(data.read(number, ()), number) for number in reversed(range(len(data)))))
    return set(houses[: min(math.ceil(share * len(houses)), len(houses) - (share < 1))])


def _ask(views: Views, config: VqaConfig, jpeg: JpegConfig, seed: int, held_out: Collection[str], number: int) -> Asked:
    simulator, episode = views.simulator, views.dataset[number]
    scene, house = views.read_scene(episode.scene), _house(episode, number)
    subjects = Subjects(simulator, episode, scene)
    script = Script.of(simulator.robot, simulator.config.kitchen, episode, subjects.names)
    steps = script.sample(np.random.default_rng([seed, number]), config.frames_per_subtask)
    footage = Footage(
        robot=simulator.robot,
        episode=episode,
        script=script,
        subjects=subjects,
        cameras=views.embodiment.cameras,
        views=views.draw(episode, scene, steps),
        steps=steps,
        delay=int(scene.setup.observation_delay),
        min_pixels=config.min_pixels,
    )
    stills = []
    for row, step in enumerate(steps):
        now = Moment(footage, row, rng := np.random.default_rng([seed, number, step + 1]))
        pairs = [
            Pair(family, question, str(answer))
            for family in FAMILIES
            if (share := config.families.get(family))
            for question, answer in ASKERS[family](now)
            if rng.random() < share
        ]
        if pairs:
            jpegs = {name: encode_jpeg(view.color[row], jpeg) for name, view in footage.views.items()}
            stills.append(Still(step, jpegs, pairs))
    return Asked(number, house, house in held_out, stills)
