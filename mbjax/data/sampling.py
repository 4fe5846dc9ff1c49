"""Which step of which episode each example is. Example n is a function of the seed and n alone."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, cast

import grain
import numpy as np
import pydantic
from jaxtyping import Float, Int

from mbjax.core.arrays import locate
from mbjax.core.config import Fraction, record
from mbjax.core.language import MIN_PROBABILITY
from mbjax.data.dataset import Dataset
from mbjax.data.mixtures import Mixture, shares_of
from mbjax.data.questions import Questions
from mbjax.data.upsampling import UpsamplingConfig

SHUFFLED = 2**16  # Grain takes up to milliseconds to place an item among fewer, so episodes are repeated up to this.

Share = Annotated[float, pydantic.Field(gt=0, lt=1)]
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
    question_share: Share = 0.25  # Of the examples, if there are question sets.
    rollout_share: Share | None = None  # Of the chunks, for a policy's own rollouts, if they are among the data.


class Part(NamedTuple):
    """Some of a data set's episodes."""

    dataset: Dataset
    episodes: range | Int[np.ndarray, " episode"]


class Pick(NamedTuple):
    part: int  # The question sets are numbered after the data sets,
    episode: int  # and there this is a pair.
    step: int | None  # None leaves it to be drawn by weight.
    seed: tuple[int, int]  # Of all that is random about the example.


def pick_order(
    config: SamplingConfig, parts: Sequence[Part], seed: int, questions: Sequence[Questions] = ()
) -> grain.MapDataset[Pick]:
    """Endless. Where every step counts alike, it goes in epochs."""
    if (shares := part_shares(config, parts)) is None and config.upsampling is None:
        places = _steps(parts, seed)
    else:
        each = [_episodes(number, part.episodes, (seed + number) % 2**32) for number, part in enumerate(parts)]
        places = grain.MapDataset.mix(each, (_by_episode(None, parts) if shares is None else shares).tolist())
    if questions:
        sizes = np.array([len(own.training) for own in questions])
        each = [_episodes(number, own.training, seed) for number, own in enumerate(questions, len(parts))]
        weights = [1 - config.question_share, *(config.question_share * sizes / sizes.sum()).tolist()]
        places = grain.MapDataset.mix([places, *each], weights)
    return places.map_with_index(lambda number, place: Pick(*place, (seed, number)))


def part_shares(config: SamplingConfig, parts: Sequence[Part]) -> Float[np.ndarray, " part"] | None:
    """None if the config gives no data set a weight of its own."""
    if config.mixture is not None:
        return _by_episode(config.mixture, parts)
    rolled = np.array([part.dataset.is_rollouts for part in parts])
    if config.rollout_share is None or len(set(rolled)) == 1:
        return None
    shares = _by_episode(None, parts)
    own = shares[rolled].sum()
    return shares * np.where(rolled, config.rollout_share / own, (1 - config.rollout_share) / (1 - own))


def picks_of(order: grain.MapDataset[Pick], batch: int, size: int, rows: Sequence[int] | None = None) -> list[Pick]:
    """Row i of batch n is element n * size + i of the order, so a step is the whole data position."""
    return [cast(Pick, order[batch * size + row]) for row in rows or range(size)]


def _by_episode(mixture: Mixture | None, parts: Sequence[Part]) -> Float[np.ndarray, " part"]:
    return shares_of(mixture, [part.dataset for part in parts], [len(part.episodes) for part in parts])


def _steps(parts: Sequence[Part], seed: int) -> grain.MapDataset[tuple[int, int, int | None]]:
    starts = [np.append(0, part.dataset.lengths[part.episodes].cumsum()) for part in parts]
    firsts = np.cumsum([0] + [own[-1] for own in starts])

    def find(number: int) -> tuple[int, int, int | None]:
        part, number = locate(firsts, number)
        episode, step = locate(starts[part], number)
        return part, int(parts[part].episodes[episode]), step

    return grain.MapDataset.range(firsts[-1]).shuffle(seed).repeat().map(find)


def _episodes(part: int, episodes: range | np.ndarray, seed: int) -> grain.MapDataset[tuple[int, int, None]]:
    copies = max(SHUFFLED // len(episodes), 1)
    shuffled = grain.MapDataset.range(copies * len(episodes)).shuffle(seed).repeat()
    return shuffled.map(lambda number: (part, int(episodes[number % len(episodes)]), None))
