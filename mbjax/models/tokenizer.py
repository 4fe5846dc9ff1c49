"""Instructions as tokens. A model that starts from scratch has one token for each word in its training data."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
from jaxtyping import Int

from mbjax.core.errors import InputError

PAD, UNKNOWN, FIRST_WORD = 0, 1, 2
MAX_WORDS = 256
LENGTH_STEP = 8  # Lengths round up to a multiple of this, so that few are ever compiled.

logger = logging.getLogger(__name__)


def split_words(text: str) -> list[str]:
    """Case, punctuation and spacing make no difference."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def vocabulary_of(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({word for text in texts for word in split_words(text)}))


class Tokenizer:
    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._tokens = {word: token for token, word in enumerate(vocabulary, FIRST_WORD)}
        self._reported: set[str] = set()

    def __len__(self) -> int:
        return FIRST_WORD + len(self._tokens)

    def __call__(self, instructions: Sequence[str]) -> Int[np.ndarray, "batch token"]:
        encoded = {text: self._encode(text) for text in set(instructions)}
        length = -(-max(map(len, encoded.values())) // LENGTH_STEP) * LENGTH_STEP
        return np.array([encoded[text] + [PAD] * (length - len(encoded[text])) for text in instructions], np.int32)

    def _encode(self, text: str) -> list[int]:
        words = split_words(text)
        if not 0 < len(words) <= MAX_WORDS:
            raise InputError(f"An instruction needs 1 to {MAX_WORDS} words, but {text[:60]!r} has {len(words)}.")
        for word in sorted({word for word in words if word not in self._tokens} - self._reported):
            self._reported.add(word)
            logger.warning("The policy never saw the word %r in training.", word)
        return [self._tokens.get(word, UNKNOWN) for word in words]
