"""Which step of which episode each example is. Example n is a function of the seed and n alone."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, cast

import grain
import numpy as np
import pydantic

from mbjax.core.arrays import locate
from mbjax.core.config import Fraction, record
from mbjax.core.language import MIN_PROBABILITY
from mbjax.data.dataset import Dataset
from mbjax.data.mixtures import Mixture, shares_of
from mbjax.data.upsampling import UpsamplingConfig

SHUFFLED = 2**16  # Grain takes up to milliseconds to place an item among fewer, so episodes are repeated up to this.

Candidates = Annotated[tuple[str, ...], pydantic.Field(min_length=1)]


@record
class SamplingConfig:
    """By default every step counts alike. A mixture or upsampling draws a data set, an episode and then a step."""

    mixture: Mixture | None = None
    upsampling: UpsamplingConfig | None = None
    # Each of the policy's cameras, with the data's cameras that may stand for it. By default it has the data's own.
    cameras: Annotated[dict[str, Candidates], pydantic.Field(min_length=1)] | None = None
    # `farther` is the paper's rule: half of the time the first, and otherwise the one farthest from the target.
    camera_choice: Literal["uniform", "farther"] = "uniform"
    vary_instructions: bool = False
    min_phrase_probability: Fraction = MIN_PROBABILITY


class Part(NamedTuple):
    """Some of a data set's episodes."""

    dataset: Dataset
    episodes: range


class Pick(NamedTuple):
    part: int
    episode: int
    step: int | None  # None leaves it to be drawn by weight.
    seed: tuple[int, int]  # Of all that is random about the example.


def pick_order(config: SamplingConfig, parts: Sequence[Part], seed: int) -> grain.MapDataset[Pick]:
    """Endless. Where every step counts alike, it goes in epochs."""
    if config.mixture is None and config.upsampling is None:
        starts = [part.dataset.first_steps[part.episodes.start : part.episodes.stop + 1] for part in parts]
        firsts = np.cumsum([0] + [own[-1] - own[0] for own in starts])

        def find(number: int) -> tuple[int, int, int | None]:
            part, number = locate(firsts, number)
            episode, step = locate(starts[part], starts[part][0] + number)
            return part, parts[part].episodes[episode], step

        places = grain.MapDataset.range(firsts[-1]).shuffle(seed).repeat().map(find)
    else:
        each = [_episodes(number, part.episodes, (seed + number) % 2**32) for number, part in enumerate(parts)]
        places = grain.MapDataset.mix(each, shares_of(config.mixture, [part.dataset for part in parts]).tolist())
    return places.map_with_index(lambda number, place: Pick(*place, (seed, number)))


def picks_of(order: grain.MapDataset[Pick], batch: int, size: int, rows: Sequence[int] | None = None) -> list[Pick]:
    """Row i of batch n is element n * size + i of the order, so a step is the whole data position."""
    return [cast(Pick, order[batch * size + row]) for row in rows or range(size)]


def _episodes(part: int, episodes: range, seed: int) -> grain.MapDataset[tuple[int, int, None]]:
    copies = max(SHUFFLED // len(episodes), 1)
    shuffled = grain.MapDataset.range(copies * len(episodes)).shuffle(seed).repeat()
    return shuffled.map(lambda number: (part, episodes[number % len(episodes)], None))
