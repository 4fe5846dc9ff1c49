"""Chooses some of a data set's episodes to train on: by their number, their house, or what they pick up."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pydantic
from jaxtyping import Int

from mbjax.core.config import Count, record, suggest
from mbjax.core.errors import InputError
from mbjax.data.dataset import Dataset

Numbers = Int[np.ndarray, " episode"]


@record
class SubsetConfig:
    """The rules apply in this order, to each data set. A smaller count gives a subset of what a larger one gives."""

    first: tuple[Count | None, ...] | None = None  # For each data set, how many of its episodes are looked at.
    houses: Count | None = None  # The first so many that occur.
    categories: Count | Annotated[tuple[str, ...], pydantic.Field(min_length=1)] | None = None  # Of the target.
    episodes: Count | None = None  # The first so many of those that are left.


def choose_episodes(config: SubsetConfig | None, datasets: Sequence[Dataset]) -> list[Numbers]:
    """Each data set's, in increasing order. To ask for more than there is, is an error."""
    config = config or SubsetConfig()
    if config.first and len(config.first) != len(datasets):
        raise InputError(f"SubsetConfig.first has {len(config.first)} numbers for {len(datasets)} data sets.")
    firsts = config.first or [None] * len(datasets)
    return [_choose(config, dataset, first) for dataset, first in zip(datasets, firsts, strict=True)]


def _choose(config: SubsetConfig, dataset: Dataset, first: int | None) -> Numbers:
    numbers = _leading(np.arange(len(dataset)), first, "first", dataset)
    if config.houses or config.categories:
        labels = np.array([_labels(config, dataset, number) for number in numbers.tolist()])
        for column, (name, wanted) in enumerate((("houses", config.houses), ("categories", config.categories))):
            if wanted:
                kept = np.isin(labels[:, column], _named(labels[:, column].tolist(), wanted, name, dataset))
                numbers, labels = numbers[kept], labels[kept]
    return _leading(numbers, config.episodes, "episodes", dataset)


def _labels(config: SubsetConfig, dataset: Dataset, number: int) -> tuple[str, str]:
    """An episode's house, and its target's category."""
    notes = dataset.read(number, ()).notes
    for name, note, wanted in (("houses", "house", config.houses), ("categories", "categories", config.categories)):
        if wanted and not notes.get(note):
            raise InputError(f"SubsetConfig.{name} is set, but the episodes of {dataset.folder} name no {note}.")
    return notes.get("house", ""), (notes.get("categories") or [""])[0]


def _named(labels: list[str], wanted: int | tuple[str, ...], name: str, dataset: Dataset) -> Sequence[str]:
    known = list(dict.fromkeys(labels))
    if isinstance(wanted, int):
        return _leading(np.array(known), wanted, name, dataset).tolist()
    for label in wanted:
        if label not in known:
            raise InputError(
                f"SubsetConfig.{name} names {label!r}, which {dataset.folder} lacks. {suggest(label, known)}"
            )
    return wanted


def _leading(items: np.ndarray, count: int | None, name: str, dataset: Dataset) -> np.ndarray:
    if count and count > len(items):
        raise InputError(f"SubsetConfig.{name} asks for {count:,}, but {dataset.folder} has only {len(items):,} left.")
    return items[:count]
