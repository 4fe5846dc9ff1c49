"""Text as tokens: by a published tokenizer, or for a model that starts from scratch by the words of its data."""

import importlib
import logging
import re
import unicodedata
from collections.abc import Iterable, Sequence
from types import ModuleType

from mbjax.core.errors import InputError
from mbjax.models.families import FamilyName

PAD, UNKNOWN, FIRST_WORD = 0, 1, 2
MAX_WORDS = 256

logger = logging.getLogger(__name__)


def split_words(text: str) -> list[str]:
    """Case, punctuation and spacing make no difference."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def vocabulary_of(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({word for text in texts for word in split_words(text)}))


class WordTokenizer:
    pad = PAD

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._tokens = {word: token for token, word in enumerate(vocabulary, FIRST_WORD)}
        self._words = dict(enumerate(vocabulary, FIRST_WORD))
        self._reported: set[str] = set()

    def text(self, text: str, form: str = "{}") -> list[int]:
        words = split_words(form.format(text))
        for word in sorted({word for word in words if word not in self._tokens} - self._reported):
            self._reported.add(word)
            logger.warning("The policy never saw the word %r in training.", word)
        return [self._tokens.get(word, UNKNOWN) for word in words]

    def markup(self, text: str) -> list[int]:
        """Only a pretrained model knows a chat format."""
        return []

    def read_out(self, ids: Sequence[int]) -> str:
        return " ".join(self._words.get(own, "?") for own in ids)


class PublishedTokenizer:
    """`source` is the text of a tokenizer.json that names its padding token."""

    def __init__(self, source: str, family: FamilyName) -> None:
        tokenizer = import_extra("tokenizers").Tokenizer.from_str(source)
        self.source, self.pad, self._family = source, tokenizer.padding.pad_id, family
        tokenizer.padding = tokenizer.truncation = None
        self._compiled = tokenizer.compile()

    def __reduce__(self) -> tuple:
        return PublishedTokenizer, (self.source, self._family)

    def text(self, text: str, form: str = "{}") -> list[int]:
        """What looks like a special token stays text. The `form` is read with it, and keeps its own spacing.

        SigLIP was trained on lower case with an end token, and openpi reads an underscore as a space.
        """
        siglip = self._family == "siglip"
        text = text.lower() if siglip else text.replace("_", " ") if self._family == "paligemma" else text
        text = form.format(" ".join(text.split()))
        return list(self._compiled.encode(text, add_special_tokens=siglip, encode_special_tokens=True).ids)

    def markup(self, text: str) -> list[int]:
        return list(self._compiled.encode(text, add_special_tokens=False).ids)

    def read_out(self, ids: Sequence[int]) -> str:
        return self._compiled.decode(list(ids))


Tokenizer = WordTokenizer | PublishedTokenizer


def import_extra(package: str) -> ModuleType:
    try:
        return importlib.import_module(package)
    except ImportError:
        raise InputError(f"Pretrained models need {package}. Run: pip install 'mbjax[pretrained]'") from None
