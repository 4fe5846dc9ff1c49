"""What a new policy takes from its data before it learns: statistics, a vocabulary, and FAST's merges."""

import dataclasses
import logging
import math
from collections.abc import Iterator, Sequence

import numpy as np

from mbjax.core.actions import encode_actions
from mbjax.core.arrays import locate
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Episode
from mbjax.core.folders import FORMAT_VERSION
from mbjax.core.language import sayable_texts
from mbjax.data.chunks import action_chunks
from mbjax.data.questions import Questions
from mbjax.data.sampling import Part, part_shares
from mbjax.data.statistics import measure, spread_over
from mbjax.jobs.train_config import TrainConfig
from mbjax.models.fast import Fast
from mbjax.models.prompts import STATE_WORDS
from mbjax.models.simvla import SimVlaConfig
from mbjax.models.spec import PolicySpec
from mbjax.models.speech import ChunkScaler
from mbjax.models.tokenizer import vocabulary_of

logger = logging.getLogger(__name__)


def fit_spec(
    config: TrainConfig,
    parts: Sequence[Part],
    embodiment: Embodiment,
    own_words: bool = True,
    questions: Sequence[Questions] = (),
) -> PolicySpec:
    """With the statistics of the data, and its vocabulary if the policy has no published one."""
    policy, sources = config.policy, [*(part.dataset for part in parts), *questions]
    texts = {word for own in sources for word in own.manifest.words}
    texts.update([STATE_WORDS] * policy.spells_state)

    def noting_words(episode: Episode) -> Episode:
        texts.update(sayable_texts(episode) if config.sampling.vary_instructions else ())
        return episode

    sample = map(noting_words, _read(parts, _measured(config, parts)))
    statistics = measure(sample, embodiment, policy.action_mode, policy.horizon, policy.scale_per_step, policy.bins)
    return PolicySpec(
        format_version=FORMAT_VERSION,
        config=policy,
        embodiment=embodiment,
        statistics=statistics,
        vocabulary=vocabulary_of(texts) if own_words else (),
    )


def with_fast(config: TrainConfig, parts: Sequence[Part], spec: PolicySpec) -> PolicySpec:
    """Fits FAST on chunks that are scaled by the spec's statistics, if the policy is to learn it and has none."""
    policy, model = spec.config, spec.config.model
    if spec.fast or not (isinstance(model, SimVlaConfig) and model.fast_weight):
        return spec
    numbers, rng = _measured(config, parts), np.random.default_rng(0)
    scaler = ChunkScaler(spec.embodiment, spec.statistics.action, policy.min_scale)
    each = math.ceil(model.fast.chunks / len(numbers))

    def chunks_of(episode: Episode) -> np.ndarray:
        states, chunks, valid = action_chunks(episode, rng.permutation(len(episode))[:each], policy.horizon)
        return scaler(encode_actions(spec.embodiment, policy.action_mode, chunks, states), valid)

    fast = Fast.fit(model.fast, np.concatenate(list(map(chunks_of, _read(parts, numbers)))))
    logger.info("FAST has %d merges, and room for %d tokens a chunk.", len(fast.merges), fast.budget)
    return dataclasses.replace(spec, fast=fast)


def _measured(config: TrainConfig, parts: Sequence[Part]) -> list[int]:
    """Episodes, numbered through all the parts."""
    firsts = _firsts(parts)
    numbers = spread_over(firsts[-1])
    if (shares := part_shares(config.sampling, parts)) is None:
        return numbers
    # By share, or a small data set with a large weight would hardly be measured.
    spans = zip(firsts, firsts[1:] - 1, np.ceil(len(numbers) * shares).astype(int), strict=False)
    return np.concatenate([np.linspace(*span).round() for span in spans]).astype(int).tolist()


def _read(parts: Sequence[Part], numbers: Sequence[int]) -> Iterator[Episode]:
    firsts = _firsts(parts)
    for part, place in (locate(firsts, number) for number in numbers):
        yield parts[part].dataset.read(parts[part].episodes[place], ("state", "action"))


def _firsts(parts: Sequence[Part]) -> np.ndarray:
    return np.cumsum([0, *(len(part.episodes) for part in parts)])
