"""FAST (Pertsch et al., 2025): a chunk of actions as a few tokens. A cosine transform, rounding, and byte-pair merges.

Each token is held as the character of its number, so that a merge is one `str.replace`.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
import pydantic
import scipy.fft
from jaxtyping import Float, Int

from mbjax.core.config import Count, Positive, record
from mbjax.core.errors import InputError

Scaled = Float[np.ndarray, "*batch horizon action"]  # From -1 to 1. What lies beyond is clipped.
BORDER = -1  # Between chunks, so that no pair spans two.


@record
class FastConfig:
    vocabulary: Annotated[int, pydantic.Field(ge=2, le=4096)] = 1024
    scale: Positive = 10.0  # Coefficients are rounded to 1 over this, so the RMS error is at most half of that.
    chunks: Count = 100_000  # The most to fit on.
    covered: Annotated[float, pydantic.Field(gt=0, le=1)] = 0.999  # The share of chunks whose tokens fit the budget.


@record
class Fast:
    """A fitted tokenizer. Its first tokens are the rounded coefficients, and each merge adds one."""

    shape: tuple[Count, Count]  # Of a chunk.
    scale: Positive
    merges: tuple[tuple[pydantic.NonNegativeInt, pydantic.NonNegativeInt], ...] = ()
    budget: Count = 1  # The tokens that training has room for.

    def __post_init__(self) -> None:
        if any(max(pair) >= token for token, pair in enumerate(self.merges, self.alphabet)):
            raise ValueError("a merge may only join earlier tokens")

    @classmethod
    def fit(cls, config: FastConfig, chunks: Scaled) -> Self:
        """Merges the commonest pair, or the lowest of those that tie, for as long as one occurs twice."""
        plain = cls(shape=chunks.shape[1:], scale=config.scale)
        if config.vocabulary < plain.alphabet:
            raise InputError(f"FastConfig.vocabulary must be at least {plain.alphabet} for this horizon and scale.")
        stream = np.pad(plain.symbols(chunks), ((0, 0), (1, 1)), constant_values=BORDER).ravel()
        counts, merges = np.zeros(config.vocabulary**2, np.int64), []

        def count(places: np.ndarray, change: int) -> None:
            """The pairs that start at some places. Neighboring merges name a place twice."""
            places = places.ravel()[np.diff(places.ravel(), prepend=-1) > 0]
            first, second = stream[places], stream[places + 1]
            np.add.at(
                counts, (first * np.int32(config.vocabulary) + second)[np.minimum(first, second) != BORDER], change
            )

        count(np.arange(len(stream) - 1, dtype=np.int32), 1)
        for token in range(plain.alphabet, config.vocabulary):
            if counts[best := counts.argmax()] < 2:
                break
            merges.append(pair := divmod(int(best), config.vocabulary))
            places = _occurrences(stream, *pair)
            count(np.add.outer(places, (-1, 0, 1), dtype=np.int32), -1)
            stream[places] = token
            stream, places = np.delete(stream, places + 1), places - np.arange(len(places))
            count(np.add.outer(places, (-1, 0), dtype=np.int32), 1)
        lengths = np.diff(np.flatnonzero(stream == BORDER))[::2] - 1
        budget = math.ceil(np.quantile(lengths, config.covered))
        return cls(shape=plain.shape, scale=plain.scale, merges=tuple(merges), budget=budget)

    @property
    def alphabet(self) -> int:
        """No coefficient exceeds the root of the horizon."""
        return 2 * round(self.scale * self.shape[0] ** 0.5) + 1

    @property
    def size(self) -> int:
        return self.alphabet + len(self.merges)

    def symbols(self, chunks: Scaled) -> Int[np.ndarray, "*batch symbol"]:
        """Every value's lowest frequency first."""
        rounded = np.rint(self.scale * scipy.fft.dct(chunks.clip(-1, 1), axis=-2, norm="ortho"))
        return (rounded.astype(np.int16) + self.alphabet // 2).reshape(*chunks.shape[:-2], -1)

    def encode(self, chunks: Scaled) -> list[list[int]]:
        border = chr(self.size)
        text = border.join(row.tobytes().decode("utf-16-le") for row in self.symbols(chunks))
        for token, (first, second) in enumerate(self.merges, self.alphabet):
            text = text.replace(chr(first) + chr(second), chr(token))
        return [list(map(ord, row)) for row in text.split(border)]

    def decode(self, tokens: Sequence[int]) -> Scaled:
        spellings = [[symbol] for symbol in range(self.alphabet)]
        for first, second in self.merges:
            spellings.append(spellings[first] + spellings[second])
        if not all(0 <= token < len(spellings) for token in tokens):
            raise InputError(f"FAST's tokens are the numbers below {len(spellings)}.")
        symbols = np.array([symbol for token in tokens for symbol in spellings[token]])
        if len(symbols) != math.prod(self.shape):
            raise InputError(f"These tokens spell {len(symbols)} values, and a chunk has {math.prod(self.shape)}.")
        return scipy.fft.idct((symbols.reshape(self.shape) - self.alphabet // 2) / self.scale, axis=0, norm="ortho")


def _occurrences(stream: Int[np.ndarray, " token"], first: int, second: int) -> Int[np.ndarray, " place"]:
    """Where a pair starts, from the left and without overlaps."""
    places = np.flatnonzero((stream[:-1] == first) & (stream[1:] == second))
    run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
    return places[(places - run_starts) % 2 == 0]
