"""A published model's files: its settings, tensors and tokenizer."""

import contextlib
import os
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors
from etils import epath

from mbjax.core.errors import InputError
from mbjax.core.folders import local_path, read_json
from mbjax.models.tokenizer import import_extra

if TYPE_CHECKING:
    import tokenizers

WEIGHTS, SHARD_INDEX = "model.safetensors", "model.safetensors.index.json"
TOKENIZER = "tokenizer.json"


class Published:
    """Opens a local folder, or else a Hugging Face name, whose files that match the `patterns` are downloaded once."""

    def __init__(self, name_or_folder: epath.PathLike, patterns: Sequence[str]) -> None:
        self.name = os.fspath(name_or_folder)
        self.folder = _find_folder(self.name, patterns)

    def require(self, file: str) -> epath.Path:
        if not (path := self.folder / file).exists():
            raise InputError(f"{self.name} is not a whole model: it has no {file}.")
        return path

    def settings(self, file: str) -> dict[str, Any]:
        path = self.require(file)
        if not isinstance(settings := read_json(path), dict):
            raise InputError(f"{path} must hold a JSON object.")
        return settings

    def tokenizer(self, length: int | None = None) -> "tokenizers.Tokenizer":
        """One that pads on the right. With a `length`, each text is cut or padded to that."""
        tokenizers = import_extra("tokenizers")
        path = self.require(TOKENIZER)
        pad_token = self.settings("tokenizer_config.json").get("pad_token")
        try:
            tokenizer = tokenizers.Tokenizer.from_file(path)
            vocabulary = tokenizer.compile()
        except (OSError, ValueError) as error:
            raise InputError(f"{path} is not a tokenizer: {error}") from None
        if not isinstance(pad_token, str) or (pad_id := vocabulary.token_to_id(pad_token)) is None:
            raise InputError(f"{self.name}: the pad_token of tokenizer_config.json, {pad_token!r}, is not a token.")
        tokenizer.padding = tokenizers.Padding(pad_id=pad_id, pad_token=pad_token, length=length)
        tokenizer.truncation = tokenizers.Truncation(length) if length else None
        return tokenizer


class Checkpoint(Published):
    """Tensors are read on demand. A subclass for another format lists and reads them in its own way."""

    def __init__(
        self,
        name_or_folder: epath.PathLike,
        config: dict[str, Any] | None = None,
        patterns: Sequence[str] = ("*.json", "model*.safetensors"),
    ) -> None:
        super().__init__(name_or_folder, patterns)
        self.config = self.settings("config.json") if config is None else config
        self.shapes = self._list_tensors()

    def tensor(self, name: str) -> np.ndarray:
        # Opened anew each time, since the pages of a file that stays mapped would count as a second copy.
        with self._open_tensors(self._files[name]) as tensors:
            return tensors.get_tensor(name)

    def section(self, name: str | None, fixed: dict[str, Any]) -> dict[str, Any]:
        """A part of the config by its dotted name, or all of it. Any `fixed` setting that it gives must agree."""
        settings = dict(self.config)
        for part in name.split(".") if name else ():
            settings = dict(settings.get(part) or {})
        for setting, value in fixed.items():
            if settings.get(setting, value) != value:
                where = setting if name is None else f"{name}.{setting}"
                raise InputError(f"{self.name}: {where} is {settings[setting]!r}, and must be {value!r}.")
        return settings

    def parent_of(self, tensor: str) -> str:
        """What comes before that name. Releases of `transformers` nest the same parts differently."""
        if len(found := [name for name in self.shapes if f".{name}".endswith(f".{tensor}")]) != 1:
            raise InputError(f"The tensors of {self.name} do not fit the model: {len(found)} are named {tensor}.")
        return found[0].removesuffix(tensor)

    def _list_tensors(self) -> dict[str, tuple[int, ...]]:
        self._files, shapes = {}, {}
        for file in self._weight_files():
            with self._open_tensors(file) as tensors:
                self._files |= dict.fromkeys(names := tensors.keys(), file)
                shapes |= {name: tuple(tensors.get_slice(name).get_shape()) for name in names}
        return shapes

    def _weight_files(self) -> list[str]:
        if not (self.folder / SHARD_INDEX).exists():
            return [WEIGHTS]
        return sorted(set(self.settings(SHARD_INDEX).get("weight_map", {}).values()))

    @contextlib.contextmanager
    def _open_tensors(self, file: str) -> Generator[Any]:
        path = self.require(file)
        try:
            with safetensors.safe_open(path, "numpy") as tensors:
                yield tensors
        except (OSError, safetensors.SafetensorError) as error:
            raise InputError(f"Cannot read {path}: {error}") from None


def _find_folder(name: str, patterns: Sequence[str]) -> epath.Path:
    folder = local_path(name)
    if folder.is_dir():
        return folder
    if folder.exists() or folder.is_absolute() or name.startswith("."):
        raise InputError(f"{name} is not a folder. Give a model's folder, or a Hugging Face name such as owner/model.")
    hub = import_extra("huggingface_hub")
    try:
        return epath.Path(hub.snapshot_download(name, allow_patterns=[*patterns]))
    except Exception as error:  # The client's errors and those of its HTTP library have no other common base.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{name} is not a folder, and cannot be fetched from Hugging Face: {reason}") from None
