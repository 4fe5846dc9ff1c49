"""The objects that scenes draw from: the built-in catalog and users' libraries, each split for evaluation."""

import collections
import functools
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pydantic

from mbjax.core.arrays import digest_of
from mbjax.core.config import Count, Fraction, Range, record, suggest
from mbjax.core.errors import InputError
from mbjax.sim.assets.catalog import CATEGORIES, build_item
from mbjax.sim.assets.item import Item, Use
from mbjax.sim.assets.library import Library
from mbjax.sim.houses.draws import pick
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.scene import MAX_PROPS

HELD_OUT_CATEGORIES = 8  # One in so many of the built-in ones,
HELD_OUT_IMPORTS = 5  # and of imported objects,
MIN_IMPORTS_TO_SPLIT = 20  # if the libraries have at least so many.

Kind = Sequence[Callable[[], Item]]  # The instances of one category.


@record
class ObjectsConfig:
    # Built-in categories to pick up, and to place in or on. None is all that the split may use.
    categories: tuple[str, ...] | None = None
    receptacles: tuple[str, ...] | None = None
    category_count: Count | None = None  # Training picks up only so many of the categories.
    evaluation_categories: Literal["all", "seen", "unseen"] = "all"
    libraries: tuple[str, ...] = ()
    library_share: Fraction = 0.5  # Of the draws, where built-in objects could also serve.
    distractors: Range[Annotated[int, pydantic.Field(ge=0, le=MAX_PROPS - 3)]] = (1, 4)
    decor: Annotated[int, pydantic.Field(ge=0, le=200)] = 24  # Objects that are tried on the house's other surfaces.

    def __post_init__(self) -> None:
        for names, use in ((self.categories, "pickup"), (self.receptacles, "receptacle")):
            known = [name for name, category in CATEGORIES.items() if use in category.uses]
            if unknown := [name for name in names or () if name not in known]:
                raise ValueError(f"unknown {use} {unknown[0]!r}. {suggest(unknown[0], known)}")


class Pool(NamedTuple):
    built_in: Sequence[Kind]
    imported: Sequence[Kind]


class Objects:
    """Nothing is built or read until it is drawn."""

    def __init__(self, config: ObjectsConfig) -> None:
        self.config, self.libraries = config, list(map(Library, config.libraries))
        self._pool = functools.cache(self._gather)

    def has(self, split: Split, use: Use) -> bool:
        return any(self._pool(split, use))

    def draw(self, rng: np.random.Generator, split: Split, use: Use) -> Item:
        """Every category is as likely as any other, however many instances it has."""
        built_in, imported = self._pool(split, use)
        if not built_in and not imported:
            raise InputError(f"ObjectsConfig leaves no {use} to draw for {split.name.lower()}.")
        kinds = imported if not built_in or (imported and rng.random() < self.config.library_share) else built_in
        return pick(rng, pick(rng, kinds))()

    def _gather(self, split: Split, use: Use) -> Pool:
        built_in = [
            [functools.partial(build_item, name, variant) for variant in split.variants]
            for name in self._categories(split, use)
        ]
        entries = [(library, i, entry) for library in self.libraries for i, entry in enumerate(library.entries)]
        imported = collections.defaultdict(list)
        for library, i, entry in entries:
            held_out = int(entry.digest, 16) % HELD_OUT_IMPORTS == 0
            if use in entry.uses and (len(entries) < MIN_IMPORTS_TO_SPLIT or held_out == (split == Split.EVALUATION)):
                imported[entry.nouns[0]].append(functools.partial(library.item, i))
        return Pool(built_in, list(imported.values()))

    def _categories(self, split: Split, use: Use) -> list[str]:
        config = self.config
        named = {"pickup": config.categories, "receptacle": config.receptacles}.get(use)
        unseen, seen = held_out_categories(use), _shuffled(_with_use(use))
        seen = [name for name in seen if name not in unseen] if named is None else list(dict.fromkeys(named))
        if split == Split.EVALUATION and named is None:
            return {"all": seen + unseen, "seen": seen, "unseen": unseen}[config.evaluation_categories]
        if split == Split.TRAIN and use == "pickup" and config.category_count:
            if config.category_count > len(seen):
                raise InputError(f"ObjectsConfig.category_count is {config.category_count}, but there are {len(seen)}.")
            return seen[: config.category_count]
        return seen


def held_out_categories(use: Use) -> list[str]:
    """A category's name alone decides, so adding categories moves none between the splits."""
    return [name for name in _with_use(use) if zlib.crc32(name.encode()) % HELD_OUT_CATEGORIES == 0]


def _with_use(use: Use) -> list[str]:
    return [name for name, category in CATEGORIES.items() if use in category.uses]


def _shuffled(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: digest_of([name.encode()]))
