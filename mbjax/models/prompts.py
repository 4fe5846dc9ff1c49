"""Lays out instructions and pictures as a model's sequence, on the host."""

import functools
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float, Int

from mbjax.core.episode import Prompt
from mbjax.core.errors import InputError
from mbjax.core.language import split_points
from mbjax.models.families import FAMILIES
from mbjax.models.molmobot import MolmoBotConfig
from mbjax.models.normalization import Normalizer
from mbjax.models.pointing import MAX_POINTS
from mbjax.models.simvla import SimVlaConfig
from mbjax.models.spec import PolicyConfig
from mbjax.models.speech import Speller
from mbjax.models.spoc import SpocConfig
from mbjax.models.tokenizer import MAX_WORDS, Tokenizer, WordTokenizer, split_words

Columns = Int[np.ndarray, "3 token"]  # Ids, inserts, and whether each token belongs to a picture.
CACHED_ROWS = 4096
STATE_EDGES = np.linspace(-1, 1, 256, endpoint=False)  # Each bin's lower one.
PLAIN, STATE_FORM = "{}", "Task: {{}}, State: {};\nAction: "
STATE_WORDS = STATE_FORM.format(" ".join(map(str, range(len(STATE_EDGES)))))  # All that the form may hold.


class Prompter:
    """A picture that was not seen is left out of the sequence, as in the paper. Only the padding grows."""

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer, states: Normalizer, words: int) -> None:
        self.states, self._words = states, words
        self.speller = Speller(tokenizer, words) if isinstance(config.model, SimVlaConfig) else None
        self.config, self.tokenizer, self._family = config, tokenizer, FAMILIES[config.model.family]
        self._inline = not isinstance(config.model, SpocConfig)  # SPOC's text encoder reads nothing but the text.
        spells_points = self._inline and not isinstance(tokenizer, WordTokenizer)
        self.point_tokens = config.sight.point_camera is not None and not spells_points
        self._row = functools.lru_cache(CACHED_ROWS)(self._lay_out)
        self._pictures = functools.cache(self._lay_pictures)

    def __reduce__(self) -> tuple:
        return Prompter, (self.config, self.tokenizer, self.states, self._words)

    def __call__(
        self,
        instructions: Sequence[str],
        seen: Bool[np.ndarray, "batch slot"],
        state: Float[np.ndarray, "batch state"],
        asked: Bool[np.ndarray, " batch"] | bool = False,
    ) -> Prompt:
        """The rows that are `asked` hold a question, and no state."""
        forms = self._state_forms(state) if self.config.spells_state else [PLAIN] * len(seen)
        forms = [None if own else form for form, own in zip(forms, np.broadcast_to(asked, len(seen)), strict=True)]
        rows, lengths, points = zip(*map(self._row, instructions, map(tuple, seen.tolist()), forms), strict=True)
        shape = len(rows), self.length(max(lengths), seen.shape[1])
        ids, inserts, pictured = columns = np.stack(
            [np.full(shape, fill, np.int32) for fill in (self.tokenizer.pad, -1, 0)]
        )
        for i, row in enumerate(rows):
            columns[:, i, : row.shape[1]] = row
        present = np.arange(shape[1]) < np.array([[row.shape[1]] for row in rows])
        return Prompt(ids, inserts, present, pictured > 0, seen, np.stack(points))

    def length(self, text_tokens: int, slots: int) -> int:
        """Of a padded prompt whose instruction has so many tokens."""
        model, step = self.config.model, self.config.text_tokens
        room = -(-text_tokens // step) * step
        if isinstance(model, SpocConfig):
            if text_tokens > model.text_length:
                raise InputError(f"An instruction has {text_tokens} tokens, and this policy reads {model.text_length}.")
            return model.text_length if model.family == "siglip" else min(room, model.text_length)
        return self._pictures((True,) * slots).shape[1] + MAX_POINTS * self.point_tokens + room

    def _state_forms(self, state: Float[np.ndarray, "batch state"]) -> list[str]:
        """openpi spells a value below the lowest bin as -1, which as a word would be 1."""
        bins = np.digitize(self.states.normalize(state), STATE_EDGES) - 1
        bins = bins.clip(0) if isinstance(self.tokenizer, WordTokenizer) else bins
        return [STATE_FORM.format(" ".join(map(str, row))) for row in bins]

    def _lay_out(self, instruction: str, seen: tuple[bool, ...], form: str | None) -> tuple[Columns, int, np.ndarray]:
        text, points = split_points(instruction) if self.point_tokens else (instruction, [])
        if not 0 < (words := len(split_words(text))) <= MAX_WORDS:
            raise InputError(f"An instruction needs 1 to {MAX_WORDS} words, but {text[:60]!r} has {words}.")
        if len(points) > MAX_POINTS:
            raise InputError(f"An instruction may have {MAX_POINTS} points, but {text[:60]!r} has {len(points)}.")
        before, after = map(self.tokenizer.markup, self._family.turn)
        body = self.speller.text(text) if self.speller and form is None else self.tokenizer.text(text, form or PLAIN)
        ids = before + body + (after if form in (None, PLAIN) else [])
        parts = [_columns(ids)]
        if self._inline:
            first = len(seen) * self.config.model.vision.tokens
            parts = [self._pictures(seen), *parts, self._inserts(first, len(points), pictured=False)]
        return (
            np.hstack(parts),
            len(ids),
            np.array(points + [(np.nan, np.nan)] * (MAX_POINTS - len(points)), np.float32),
        )

    def _lay_pictures(self, seen: tuple[bool, ...]) -> Columns:
        family, markup, count = self._family, self.tokenizer.markup, self.config.model.vision.tokens
        before, after = (_columns(markup(mark), pictured=True) for mark in family.marks)
        parts = [_columns(markup(family.start))]
        for slot, name in self._names(np.flatnonzero(seen).tolist()):
            label = _columns(markup(family.label.format(name) if sum(seen) > 1 else ""))
            parts += [label, before, self._inserts(slot * count, count, pictured=True), after]
        return np.hstack(parts)

    def _names(self, slots: list[int]) -> list[tuple[int, str]]:
        """The pictures in their order, each with what its label calls it."""
        model, frames = self.config.model, self.config.sight.frames
        if isinstance(model, MolmoBotConfig) and model.by_view and frames > 1:
            oldest_first = sorted(slots, key=lambda slot: slot % frames)
            return [(slot, f"{slot % frames} View {slot // frames + 1}") for slot in oldest_first]
        return [(slot, str(number)) for number, slot in enumerate(slots, 1)]

    def _inserts(self, first: int, count: int, pictured: bool) -> Columns:
        (stand_in,) = self.tokenizer.markup(self._family.patch) or [self.tokenizer.pad]
        return _columns([stand_in] * count, first + np.arange(count), pictured)


def _columns(ids: list[int], inserts: np.ndarray | int = -1, pictured: bool = False) -> Columns:
    return np.array(np.broadcast_arrays(ids, inserts, pictured), np.int32)
