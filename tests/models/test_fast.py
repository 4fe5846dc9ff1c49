"""FAST against a slow, plain byte-pair coder and the cosine transform's definition."""

import collections
import itertools

import numpy as np
import pytest

from mbjax import InputError
from mbjax.core.config import from_plain, to_plain
from mbjax.models.fast import Fast, FastConfig


def smooth_chunks(seed, count=40, horizon=12, size=3):
    walks = np.random.default_rng(seed).normal(0, 0.03, (count, horizon, size)).cumsum(1).cumsum(1)
    return walks * [*[1] * (size - 1), 0]


def plain_merges(rows, first_token, vocabulary):
    merges = []
    for token in range(first_token, vocabulary):
        counts = collections.Counter(pair for row in rows for pair in itertools.pairwise(row))
        pair = min(counts, key=lambda pair: (-counts[pair], pair))
        if counts[pair] < 2:
            break
        merges.append(pair)
        for row in rows:
            place = 0
            while place < len(row):
                if tuple(row[place : place + 2]) == pair:
                    row[place : place + 2] = [token]
                place += 1
    return merges


@pytest.mark.parametrize("seed", range(4))
def test_merges_and_tokens_are_those_of_a_plain_coder(seed):
    chunks, config = smooth_chunks(seed), FastConfig(vocabulary=100 + 100 * seed, covered=0.9)
    fast = Fast.fit(config, chunks)
    rows = fast.symbols(chunks).tolist()
    assert list(fast.merges) == plain_merges(rows, fast.alphabet, config.vocabulary)
    assert fast.encode(chunks) == rows
    assert (
        np.mean([len(row) <= fast.budget for row in rows])
        >= 0.9
        > np.mean([len(row) < fast.budget - 1 for row in rows])
    )
    assert from_plain(Fast, to_plain(fast), "a copy") == fast


def test_symbols_are_rounded_cosine_coefficients_by_frequency():
    chunk, fast = np.random.default_rng(0).uniform(-1, 1, (50, 23)), Fast(shape=(50, 23), scale=10)
    frequency, step = np.ogrid[:50, :50]
    basis = np.sqrt((2 - (frequency == 0)) / 50) * np.cos(np.pi * frequency * (step + 0.5) / 50)
    assert fast.alphabet == 143
    np.testing.assert_array_equal(fast.symbols(chunk), np.rint(10 * basis @ chunk).ravel() + 71)


def test_any_chunk_comes_back_within_half_a_step():
    fast, rng = Fast.fit(FastConfig(vocabulary=256), smooth_chunks(0)), np.random.default_rng(1)
    chunks = np.concatenate(
        [smooth_chunks(1), rng.uniform(-3, 3, (40, 12, 3)), np.outer([9, -9], [1] * 36).reshape(2, 12, 3)]
    )
    errors = np.array(list(map(fast.decode, fast.encode(chunks)))) - chunks.clip(-1, 1)
    assert np.sqrt(np.square(errors).mean(axis=(1, 2))).max() <= 0.05


def test_what_is_no_chunk_is_refused():
    fast = Fast.fit(FastConfig(vocabulary=128), chunks := smooth_chunks(0))
    tokens = fast.encode(chunks)[0]
    for wrong, cause in ((tokens[1:], "a chunk has 36"), ([*tokens, 0], "spell 37"), ([-1], "below 128")):
        with pytest.raises(InputError, match=cause):
            fast.decode(wrong)
    with pytest.raises(InputError, match="at least 71"):
        Fast.fit(FastConfig(vocabulary=70), chunks)
