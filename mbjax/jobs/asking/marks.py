"""Marks answers against the true ones, beside the best that can be said without the pictures."""

import collections
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from mbjax.core.answers import Answer, Family, parse_answer
from mbjax.core.config import record
from mbjax.core.errors import InputError
from mbjax.data.questions import Question

RESAMPLES = 1000

Marks = Float[np.ndarray, " pair"]
Weights = Float[np.ndarray, "sample pair"]
Samples = Float[np.ndarray, " sample"]


@record
class Estimate:
    """None stands for an infinite error. The 95% interval needs two houses."""

    value: float | None
    interval: tuple[float | None, float | None] | None


@record
class Measure:
    pairs: int
    policy: Estimate
    blind: Estimate
    beats_blind: bool  # In at least 97.5% of the resamples, which are the same for both.


class Metric(NamedTuple):
    mark: Callable[[Answer, Answer], float]  # Of a true answer and a given one.
    worst: float  # The mark of what cannot be parsed.
    pool: Callable[[Marks, Weights, Sequence[Answer]], Samples]
    of_values: bool = False  # Then it skips true answers that have no boxes or numbers.


class BlindGuesser:
    """Answers from the training pairs with the same question or, if there are none, of the same family."""

    def __init__(self, training: Iterable[Question]) -> None:
        seen = collections.defaultdict(list)
        for pair in training:
            truth = true_answer(pair)
            for kind in {False, bool(truth.values)}:
                seen[pair.family, pair.question, kind].append(truth)
                seen[pair.family, None, kind].append(truth)
        self._seen, self._typical = dict(seen), {}

    def __call__(self, pair: Question, with_values: bool) -> Answer | None:
        """To be judged on boxes or numbers, it does best to give some, even if most such questions have none."""
        for key in ((pair.family, question, with_values) for question in (pair.question, None)):
            if key in self._seen:
                return self._typical.get(key) or self._typical.setdefault(key, _typical(self._seen[key]))
        return None


def true_answer(pair: Question) -> Answer:
    if (answer := parse_answer(pair.family, pair.answer)) is None:
        raise InputError(f"The pair {pair.id} is damaged: {pair.answer!r} is no {pair.family} answer.")
    return answer


def measure(family: Family, pairs: Sequence[Question], given: Sequence[str], blind: BlindGuesser) -> dict[str, Measure]:
    """Pairs of one house are much alike, so the intervals come from resampling whole houses."""
    truths, parsed, measures = list(map(true_answer, pairs)), [parse_answer(family, text) for text in given], {}
    for name, metric in (METRICS[family] | {"unparsable": UNPARSABLE}).items():
        if not (rows := [row for row, truth in enumerate(truths) if truth.values or not metric.of_values]):
            continue
        own, weights = [truths[row] for row in rows], _resamples([pairs[row].house for row in rows])
        sides = [parsed[row] for row in rows], [blind(pairs[row], metric.of_values) for row in rows]
        ours, theirs = (metric.pool(_marks(metric, own, side), weights, own) for side in sides)
        better = ours < theirs if metric.worst else ours > theirs
        measures[name] = Measure(
            pairs=len(rows),
            policy=_estimate(ours),
            blind=_estimate(theirs),
            beats_blind=len(weights) > 1 and bool(better[1:].mean() >= 0.975),
        )
    return measures


def _typical(answers: Sequence[Answer]) -> Answer:
    """The commonest form, with the median of its values."""
    ((form, _),) = collections.Counter(answer.form for answer in answers).most_common(1)
    return Answer(form, tuple(np.median([answer.values for answer in answers if answer.form == form], axis=0).tolist()))


def _marks(metric: Metric, truths: Sequence[Answer], given: Sequence[Answer | None]) -> Marks:
    both = zip(truths, given, strict=True)
    return np.array([metric.mark(truth, answer) if answer else metric.worst for truth, answer in both], float)


def _resamples(houses: Sequence[str]) -> Weights:
    """The first row counts each pair once."""
    names, numbers = np.unique(houses, return_inverse=True)
    draws = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    return np.vstack([np.ones(len(names)), *draws[: RESAMPLES * (len(names) > 1)]])[:, numbers]


def _estimate(samples: Samples) -> Estimate:
    ends = np.quantile(samples[1:], (0.025, 0.975), method="nearest") if len(samples) > 1 else ()
    value, *interval = (float(number) if np.isfinite(number) else None for number in (samples[0], *ends))
    return Estimate(value=value, interval=(interval[0], interval[1]) if interval else None)


def _mean(marks: Marks, weights: Weights, _: Sequence[Answer]) -> Samples:
    return weights @ marks / weights.sum(1)


def _balanced(marks: Marks, weights: Weights, truths: Sequence[Answer]) -> Samples:
    """The mean of the accuracies on yes and on no, or the one of them that occurs."""
    classes = np.array([(truth.yes, not truth.yes) for truth in truths])
    right, counts = (weights * marks) @ classes, weights @ classes
    return (right / counts.clip(1)).sum(1) / (counts > 0).sum(1)


def _median(marks: Marks, weights: Weights, _: Sequence[Answer]) -> Samples:
    order = marks.argsort()
    counted, half = weights[:, order].cumsum(1), weights.sum(1, keepdims=True) / 2
    return (marks[order[(counted >= half).argmax(1)]] + marks[order[(counted > half).argmax(1)]]) / 2


def _overlap(truth: Answer, given: Answer) -> float:
    """The mean IoU over the views in which either has a box."""
    shares = []
    for view in truth.boxes | given.boxes:
        first, second = (np.reshape(answer.boxes.get(view, (0,) * 4), (2, 2)) for answer in (truth, given))
        corners = first, second, (np.maximum(first, second)[0], np.minimum(first, second)[1])
        one, other, both = ((high - low).clip(0).prod() for low, high in corners)
        shares.append(both and both / (one + other - both))
    return float(np.mean(shares))


def _distance(axes: int) -> Callable[[Answer, Answer], float]:
    """Between the first values. A `yes` has none, and asks for no move."""
    return lambda truth, given: float(np.linalg.norm(np.subtract(truth.values[:axes], given.values[:axes] or 0)))


def _yaw_error(truth: Answer, given: Answer) -> float:
    return abs(math.remainder(truth.values[2] - sum(given.values[2:]), math.tau))


def _turn_error(truth: Answer, given: Answer) -> float:
    first, second = np.array(truth.values[3:]), np.array(given.values[3:] or (1, 0, 0, 0))
    if not (lengths := np.linalg.norm(first) * np.linalg.norm(second)):
        return np.inf
    return 2 * np.arccos(min(abs(first @ second) / lengths, 1))


UNPARSABLE = Metric(lambda *_: 0, 1, _mean)
_TEXT = {"exact_match": Metric(lambda truth, given: truth == given, 0, _mean)}
_YES_OR_NO = {"balanced_accuracy": Metric(lambda truth, given: truth.yes == given.yes, 0, _balanced)}
_BOXES = {"iou": Metric(_overlap, 0, _mean, of_values=True)}


def _errors(**marks: Callable[[Answer, Answer], float]) -> dict[str, Metric]:
    return {name: Metric(mark, np.inf, _median, of_values=True) for name, mark in marks.items()}


METRICS: dict[Family, dict[str, Metric]] = {
    "planning": _TEXT,
    "sequencing": _TEXT,
    "detection": _YES_OR_NO | _BOXES,
    "position": _errors(error_m=_distance(3)),
    "cross_view": _BOXES,
    "reachability": _YES_OR_NO | _errors(error_m=_distance(2), error_rad=_yaw_error),
    "graspability": _YES_OR_NO | _errors(error_m=_distance(3), error_rad=_turn_error),
    "gripper": _YES_OR_NO,
}
