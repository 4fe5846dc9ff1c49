"""Referring expressions: the phrases that single out one object among those around it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy.special
from jaxtyping import Float, UInt8

from mbjax.core.config import NonNegative, Positive, record
from mbjax.core.language import Phrases
from mbjax.sim.assets.things import Thing
from mbjax.sim.render.stills import portrait
from mbjax.sim.scenes.scene import TARGET

SIZE_RATIO = 1.3  # One of a kind is `large` if it is so many times as long as each of the others.
PORTRAIT_SIDE = 224

# The cosine between each phrase and each picture.
Scorer = Callable[[Sequence[str], UInt8[np.ndarray, "picture side side 3"]], Float[np.ndarray, "phrase picture"]]


@record
class LanguageConfig:
    always_color: bool = False  # Name each object by its color and its category, and in no other way.
    point_prompts: bool = False  # End an open or door instruction with where the handle is in the first head picture.
    # A SigLIP model's Hugging Face name or folder. With one, phrases are also judged against pictures of the objects.
    model: str | None = None
    min_margin: NonNegative = 0.03
    min_similarity: float = 0.1
    temperature: Positive = 0.02


class Named(NamedTuple):
    thing: Thing
    nouns: tuple[str, ...]
    color: str | None  # None if no one color describes it.

    @property
    def length_m(self) -> float:
        return np.ptp(self.thing.asset.bounds, axis=0).max()

    def answers_to(self, noun: str) -> bool:
        return noun == "object" or any(f" {own}".endswith(f" {noun}") for own in self.nouns)

    def may_be(self, color: str) -> bool:
        """Light blue is a blue."""
        return self.color is None or f" {self.color}".endswith(f" {color}")


def singling_phrases(config: LanguageConfig, objects: Sequence[Named], index: int) -> list[str]:
    """Those that are true of one object and of no other, going by what is known of them."""
    own, others = objects[index], [*objects[:index], *objects[index + 1 :]]
    phrases = []
    for noun in own.nouns[:1] if config.always_color else (*own.nouns, *["object"] * (index == TARGET)):
        rivals = [other for other in others if other.answers_to(noun)]
        if not rivals and not config.always_color and noun != "object":
            phrases.append(noun)
        if own.color and own.color not in noun.split() and not any(rival.may_be(own.color) for rival in rivals):
            phrases.append(f"{own.color} {noun}")
        if rivals and not config.always_color and noun != "object":
            ratios = own.length_m / np.array([rival.length_m for rival in rivals])
            phrases += [f"large {noun}"] * bool(ratios.min() > SIZE_RATIO)
            phrases += [f"small {noun}"] * bool(ratios.max() < 1 / SIZE_RATIO)
    return phrases


def weigh_phrases(
    config: LanguageConfig, scorer: Scorer | None, objects: Sequence[Named], indices: Sequence[int]
) -> list[Phrases]:
    """For each index. Without a scorer all phrases are equally likely. With one, this is MolmoBot's margin filter."""
    candidates = [singling_phrases(config, objects, index) for index in indices]
    if scorer is None:
        return [[(phrase, 1 / len(own)) for phrase in own] for own in candidates]
    pictures = np.stack([portrait(item.thing.asset, item.thing.material, PORTRAIT_SIDE) for item in objects])
    cosines = iter(scorer([phrase for own in candidates for phrase in own], pictures))
    weighed = []
    for index, own in zip(indices, candidates, strict=True):
        rows = np.array([next(cosines) for _ in own])
        margins = rows[:, index] - (np.delete(rows, index, axis=1).max(1) if len(objects) > 1 else 0)
        kept = (margins >= config.min_margin) & (rows[:, index] >= config.min_similarity)
        # Every candidate is true, so where the model doubts them all, the least doubtful will do.
        kept = np.flatnonzero(kept) if kept.any() else [margins.argmax()]
        shares = scipy.special.softmax(margins[kept].astype(float) / config.temperature)
        weighed.append([(own[i], float(share)) for i, share in zip(kept, shares, strict=True)])
    return weighed
