"""Puts a question set's held-out questions to a policy, and marks its answers."""

import collections
import contextlib
import itertools
import json
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from etils import epath

from mbjax.core import hosts
from mbjax.core.answers import FAMILIES, Family, parse_answer
from mbjax.core.config import Count, Seed, checked, record, to_json
from mbjax.core.errors import InputError
from mbjax.core.folders import claim_folder, write_whole
from mbjax.core.progress import Progress, silent
from mbjax.data.questions import Questions
from mbjax.jobs.asking.marks import BlindGuesser, Measure, measure
from mbjax.models.base import BasePolicy
from mbjax.models.storage import load_policy
from mbjax.report import pages
from mbjax.report.answers import Example, write_answers

BATCH = 32
MOST_READ = 100_000  # Pairs of each split, unless more are to be asked.
SHOWN = 4  # Of each family.


@record
class Quizzed:
    pairs: int
    houses: int
    unparsable: float
    families: dict[Family, dict[str, Measure]]


@checked
def quiz(
    policy: BasePolicy | epath.PathLike,
    questions: epath.PathLike,
    pairs: Count = 2000,
    *,
    out: epath.PathLike | None = None,
    seed: Seed = 0,
    progress: Progress = silent,
) -> Quizzed:
    """Asks at most so many `pairs`, shared evenly among the families. The policy needs the method `answer`."""
    hosts.require_one("quiz")
    store, rng = Questions(questions), np.random.default_rng(seed)
    if not store.held_out:
        raise InputError(f"{store.folder} has no held-out pairs. It takes two houses, and a held_out_share above 0.")
    policy = policy if isinstance(policy, BasePolicy) else load_policy(policy)
    if (answer := getattr(policy, "answer", None)) is None:
        raise InputError(f"A {type(policy).__name__} cannot answer questions: it has no method `answer`.")
    settings = {"job": "quiz", "data_digest": store.manifest.digest, "policy": policy.identity(), "seed": seed}
    with claim_folder(out, settings, pages.REPORT) if out else contextlib.nullcontext() as folder:
        numbers = _choose(store, rng, pairs)
        asked, given = [store[number] for number in numbers], _ask(answer, policy, store, numbers, progress)
        blind = BlindGuesser(store[number] for number in sorted(_shuffled(rng, store.training, MOST_READ)))
        rows = {family: [row for row, pair in enumerate(asked) if pair.family == family] for family in FAMILIES}
        result = Quizzed(
            pairs=len(asked),
            houses=len({pair.house for pair in asked}),
            unparsable=np.mean([not parse_answer(pair.family, text) for pair, text in zip(asked, given, strict=True)]),
            families={
                family: measure(family, [asked[row] for row in own], [given[row] for row in own], blind)
                for family, own in rows.items()
                if own
            },
        )
        if folder:
            lines = (json.dumps(pair._asdict() | {"given": text}) for pair, text in zip(asked, given, strict=True))
            write_whole(folder / "answers.jsonl", "\n".join(lines) + "\n")
            write_whole(folder / "scores.json", to_json(result))
            shown = (row for own in rows.values() for row in own[:SHOWN])
            examples = [Example(*asked[row][:4], given[row], _seen(store, numbers[row])) for row in shown]
            write_answers(folder, store.embodiment, result, examples)
    return result


def _shuffled(rng: np.random.Generator, numbers: range, most: int) -> list[int]:
    return (numbers.start + rng.choice(len(numbers), min(most, len(numbers)), replace=False)).tolist()


def _choose(store: Questions, rng: np.random.Generator, count: int) -> list[int]:
    """The families take turns, since some have ten times the pairs of others."""
    families = collections.defaultdict(list)
    for number in _shuffled(rng, store.held_out, max(count, MOST_READ)):
        families[store[number].family].append(number)
    turns = itertools.chain.from_iterable(itertools.zip_longest(*families.values()))
    return [number for number in turns if number is not None][:count]


def _seen(store: Questions, number: int) -> dict[str, np.ndarray]:
    frames = store.frames(number)
    return {camera.name: camera.seen(frames[camera.name]) for camera in store.embodiment.cameras}


def _ask(
    answer: Callable[[Mapping[str, np.ndarray], Sequence[str]], Sequence[str | None]],
    policy: BasePolicy,
    store: Questions,
    numbers: Sequence[int],
    progress: Progress,
) -> list[str]:
    """An answer that is missing is an empty one."""
    cameras, given = [name for name in store.embodiment.camera_names if name in policy.embodiment.camera_names], []
    if not cameras:
        ours, theirs = store.embodiment.camera_names, policy.embodiment.camera_names
        raise InputError(f"{store.folder} has the cameras {', '.join(ours)}, and the policy {', '.join(theirs)}.")
    progress("quiz", 0, len(numbers))
    for start in range(0, len(numbers), BATCH):
        own = numbers[start : start + BATCH]
        padded = [*own, *[own[-1]] * (BATCH - len(own))]
        frames = [_seen(store, number) for number in padded]
        images = {name: np.stack([shot[name] for shot in frames]) for name in cameras}
        if len(texts := answer(images, [store[number].question for number in padded])) != BATCH:
            raise InputError(f"{type(policy).__name__}.answer gave {len(texts)} answers to {BATCH} questions.")
        given += [text or "" for text in texts[: len(own)]]
        progress("quiz", len(given), len(numbers))
    return given
