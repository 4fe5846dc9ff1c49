"""What a SimVLA policy reads and writes besides words: locations, numbers, FAST's tokens and a stop.

These symbols have a table of their own. Their ids follow the backbone's words, which therefore keep their meaning.
"""

import re
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float, Int

from mbjax.core.answers import LAST_LOCATION
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import NO_TOKEN
from mbjax.core.statistics import Summary
from mbjax.models.fast import Fast, Scaled
from mbjax.models.normalization import Normalizer
from mbjax.models.tokenizer import Tokenizer, WordTokenizer

LOCATIONS = [f"<loc{place:04d}>" for place in range(LAST_LOCATION + 1)]
# A list of words knows no numbers. It spells one as its signed whole part and then its hundredths.
WHOLES = [f" {sign}{whole}" for sign in ("", "-") for whole in range(10)]
HUNDREDTHS = [f".{part:02d}" for part in range(100)]
STOP, SYMBOLS = 0, ["", *LOCATIONS, *HUNDREDTHS, *WHOLES]  # FAST's tokens come after these.
LOCATION, NUMBER = r"<loc(?:0\d{3}|10[01]\d|102[0-3])>", r"(?<!\S)-?\d(?=\.\d\d\b)|(?<=\d)\.\d\d\b"


class Speller:
    """A tokenizer that also knows the symbols. It uses the backbone's own location tokens if there are any."""

    def __init__(self, tokenizer: Tokenizer, words: int) -> None:
        self.tokenizer, self.words = tokenizer, words
        self.stop = words + STOP
        self._ids = {symbol.strip(): words + place for place, symbol in enumerate(SYMBOLS)}
        if len(first := tokenizer.markup(LOCATIONS[0])) == 1 and first != tokenizer.markup(LOCATIONS[1]):
            self._ids |= {symbol: tokenizer.markup(symbol)[0] for symbol in LOCATIONS}
        self._spellings = {self._ids[symbol.strip()]: symbol for symbol in SYMBOLS}
        self._symbol = re.compile(f"({LOCATION}|{NUMBER})" if isinstance(tokenizer, WordTokenizer) else f"({LOCATION})")

    def text(self, text: str) -> list[int]:
        pieces = enumerate(self._symbol.split(text))
        return [own for place, piece in pieces for own in ([self._ids[piece]] if place % 2 else self._words(piece))]

    def read_out(self, ids: Sequence[int]) -> str:
        """Up to the first stop."""
        text, words = "", []
        for own in [*ids, self.stop]:
            if own < self.words and own not in self._spellings:
                words.append(own)
                continue
            text += f" {self.tokenizer.read_out(words)} " * bool(words) + self._spellings.get(own, "<action>")
            if own == self.stop:
                break
            words = []
        return " ".join(text.split())

    def _words(self, text: str) -> list[int]:
        return self.tokenizer.text(text) if text.strip() else []


class ChunkScaler:
    """Brings chunks into FAST's range, which reaches from each value's 1st to its 99th percentile."""

    def __init__(self, embodiment: Embodiment, summary: Summary, min_scale: float) -> None:
        self._normalizer = Normalizer.fit(summary, "quantile", embodiment.action, True, min_scale)
        self._speeds = np.array([item.meaning == "base_velocity" for item in embodiment.action])

    def __call__(self, chunks: Float[np.ndarray, "batch horizon action"], valid: Bool[np.ndarray, "..."]) -> Scaled:
        """Past an episode's end, the last pose is held and the base stands."""
        return self._normalizer.normalize(np.where(~valid[..., None] & self._speeds, 0, chunks))


class Scribe:
    """Writes down, on the host, what the backbone is to say for each example: an answer, or else its chunk."""

    def __init__(self, speller: Speller, scaler: ChunkScaler, fast: Fast | None, answer_tokens: int) -> None:
        self._speller, self._scaler, self._fast = speller, scaler, fast
        self.length = 1 + max(fast.budget if fast else 0, answer_tokens)

    def __call__(
        self, chunks: Float[np.ndarray, "batch horizon action"], valid: Bool[np.ndarray, "..."], answers: Sequence[str]
    ) -> Int[np.ndarray, "batch token"]:
        """A row that is too long loses its end, and with it its stop."""
        first = self._speller.words + len(SYMBOLS)
        said = {row: self._speller.text(answer) for row, answer in enumerate(answers) if answer}
        if self._fast and len(acting := np.flatnonzero(valid[:, 0])):
            spelled = self._fast.encode(self._scaler(chunks[acting], valid[acting]))
            said |= {row: [first + own for own in tokens] for row, tokens in zip(acting, spelled, strict=True)}
        ids = np.full((len(answers), self.length), NO_TOKEN, np.int32)
        for row, tokens in said.items():
            ids[row, : len(tokens) + 1] = [*tokens, self._speller.stop][: self.length]
        return ids
