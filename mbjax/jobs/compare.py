"""Sets evaluations of several policies on the same scenes side by side."""

import itertools
import logging
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
import pydantic
import scipy.special
from etils import epath

from mbjax.core import hosts
from mbjax.core.config import checked, differences, from_plain, record, to_plain
from mbjax.core.errors import InputError
from mbjax.core.folders import SETTINGS, any_path, claim_folder, read_json
from mbjax.core.progress import Progress, silent
from mbjax.jobs.benchmarks import scene_id
from mbjax.jobs.evaluate import rates_of
from mbjax.jobs.evaluations import RESULTS, EpisodeFiles, Results
from mbjax.jobs.filming import Studio
from mbjax.jobs.generate import DataConfig
from mbjax.jobs.scoring import Result, Score, summarize
from mbjax.report import pages
from mbjax.sim.scenes.conditions import Condition, draw_under
from mbjax.sim.simulator import Simulator

FILMED_SCENES = 4

logger = logging.getLogger(__name__)


@record
class Pair:
    """Counts the scenes in which the task held, at some step, for only one of two policies."""

    first: str
    second: str
    only_first: int
    only_second: int
    p_value: float  # Of so uneven a split between equally good policies: McNemar's exact test, two-sided.


@record
class Compared:
    episodes: int
    scores: dict[str, Score]
    pairs: list[Pair]
    differing: list[str]  # The conditions that were not the same for all.
    report: str


class Entrant(NamedTuple):
    folder: epath.Path
    results: list[Result]
    condition: Condition


@checked
def compare(
    evaluations: Annotated[Sequence[epath.PathLike], pydantic.Field(min_length=2)],
    out: epath.PathLike,
    *,
    progress: Progress = silent,
) -> Compared:
    """`evaluations` are folders that `evaluate` wrote. It uses the scenes that all of them ran."""
    hosts.require_one("compare")
    folders = list(map(any_path, evaluations))
    stored = list(map(_read, folders))
    labels, count = [item.score.policy for item in stored], min(len(item.episodes) for item in stored)
    labels = labels if len(set(labels)) == len(labels) else list(map(str, folders))
    if len(set(labels)) < len(labels):
        raise InputError("The same evaluation is given twice.")
    entrants = {
        label: Entrant(folder, item.episodes[:count], item.score.conditions.condition)
        for label, folder, item in zip(labels, folders, stored, strict=True)
    }
    _require_same_scenes(list(entrants.values()))
    conditions = [to_plain(item.score.conditions) for item in stored]
    differing = [
        f"{name} is {ours!r} for {labels[0]} but {theirs!r} for {label}"
        for label, own in zip(labels, conditions, strict=True)
        for name, ours, theirs in differences(conditions[0], own)
        if name != "condition"  # Labels tell of that, and the scenes are paired.
    ]
    for line in differing:
        logger.warning("These scores were not measured alike: %s.", line)

    scores = {label: summarize(entrant.results) for label, entrant in entrants.items()}
    pairs = [_pair(first, second, entrants) for first, second in itertools.combinations(entrants, 2)]
    with claim_folder(out, {"job": "compare"}, pages.REPORT) as folder:
        progress("film", 0, 1)
        report = pages.write_scores(
            folder,
            "Comparison",
            [rate for label, score in scores.items() for rate in rates_of(label, score)],
            _clips(entrants),
            stored[0].score.conditions.period_s,
            scores=scores,
            results={label: entrant.results for label, entrant in entrants.items()},
            conditions=conditions[0],
            pairs=pairs,
            differing=differing,
        )
        progress("film", 1, 1)
    return Compared(episodes=count, scores=scores, pairs=pairs, differing=differing, report=str(report))


def _read(folder: epath.Path) -> Results:
    plain = read_json(folder / RESULTS) if (folder / RESULTS).exists() else None
    if not isinstance(plain, dict) or "conditions" not in plain.get("score", ()):
        raise InputError(f"{folder} holds no whole evaluation. Run `mbjax evaluate` with --out {folder}.")
    return from_plain(Results, plain, folder / RESULTS)


def _require_same_scenes(entrants: Sequence[Entrant]) -> None:
    for entrant in entrants[1:]:
        for number, (ours, theirs) in enumerate(zip(entrants[0].results, entrant.results, strict=True)):
            if ours.scene["id"] != theirs.scene["id"]:
                raise InputError(
                    f"Scene {number} of {entrants[0].folder} is not that of {entrant.folder}. Evaluate both on one "
                    "benchmark, or with the same config, seed and shape of picture."
                )


def _pair(first: str, second: str, entrants: dict[str, Entrant]) -> Pair:
    ours, theirs = (np.array([result.oracle for result in entrants[label].results]) for label in (first, second))
    wins, losses = int(np.sum(ours & ~theirs)), int(np.sum(theirs & ~ours))
    p_value = min(2 * float(scipy.special.bdtr(min(wins, losses), wins + losses, 0.5)), 1)
    return Pair(first=first, second=second, only_first=wins, only_second=losses, p_value=p_value)


def _clips(entrants: dict[str, Entrant]) -> list[pages.Clip]:
    """Each policy in the scenes on which they disagree the most."""
    first, clips = next(iter(entrants.values())), []
    settings = read_json(first.folder / SETTINGS)
    config = from_plain(DataConfig, settings["config"], first.folder).sim
    sampler, studio = Simulator(config).sampler, Studio(config)
    outcomes = np.array([[result.oracle for result in entrant.results] for entrant in entrants.values()])
    for number in sorted(np.argsort(-outcomes.var(axis=0), kind="stable")[:FILMED_SCENES].tolist()):
        result = first.results[number]
        for label, entrant in entrants.items():
            base, drawn = draw_under(entrant.condition, sampler, settings["seed"], number)
            if scene_id(base) != result.scene["id"]:
                logger.warning("Scene %d is now drawn differently, so it has no videos.", number)
                break
            own, steps = EpisodeFiles(entrant.folder).read(number)
            caption = f"{label}: {'success' if own.oracle else 'failure'}"
            clips.append(pages.Clip(f"Scene {number}: {result.instruction}", caption, studio.film(drawn.scene, steps)))
    return clips
