"""A published model's files: its settings, tensors and tokenizer."""

import contextlib
import os
from collections.abc import Generator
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


class Checkpoint:
    """Opens a local folder, or else a Hugging Face name, which is downloaded once. Tensors are read on demand."""

    def __init__(self, name_or_folder: epath.PathLike) -> None:
        self.name = os.fspath(name_or_folder)
        self.folder = _find_folder(self.name)
        self.config = self.settings("config.json")
        self.tensor_files: dict[str, str] = {}
        for file in self._weight_files():
            with self._open_tensors(file) as tensors:
                self.tensor_files |= dict.fromkeys(tensors.keys(), file)

    def settings(self, file: str) -> dict[str, Any]:
        path = self._require(file)
        if not isinstance(settings := read_json(path), dict):
            raise InputError(f"{path} must hold a JSON object.")
        return settings

    def tensor(self, name: str) -> np.ndarray:
        # Opened anew each time, since the pages of a file that stays mapped would count as a second copy.
        with self._open_tensors(self.tensor_files[name]) as tensors:
            return tensors.get_tensor(name)

    def section(self, name: str | None, fixed: dict[str, Any]) -> dict[str, Any]:
        """A part of config.json, or all of it. Where it gives one of the `fixed` settings, it must agree."""
        settings = dict(self.config if name is None else self.config.get(name) or {})
        for setting, value in fixed.items():
            if settings.get(setting, value) != value:
                where = setting if name is None else f"{name}.{setting}"
                raise InputError(f"{self.name}: {where} is {settings[setting]!r}, and must be {value!r}.")
        return settings

    def parent_of(self, tensor: str) -> str:
        """What comes before that name. Releases of `transformers` nest the same parts differently."""
        if len(found := [name for name in self.tensor_files if f".{name}".endswith(f".{tensor}")]) != 1:
            raise InputError(f"The tensors of {self.name} do not fit the model: {len(found)} are named {tensor}.")
        return found[0].removesuffix(tensor)

    def tokenizer(self, length: int | None = None) -> "tokenizers.Tokenizer":
        """One that pads on the right. With a `length`, each text is cut or padded to that."""
        tokenizers = import_extra("tokenizers")
        path = self._require("tokenizer.json")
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

    def _weight_files(self) -> list[str]:
        if not (self.folder / SHARD_INDEX).exists():
            return [WEIGHTS]
        return sorted(set(self.settings(SHARD_INDEX).get("weight_map", {}).values()))

    def _require(self, file: str) -> epath.Path:
        if not (path := self.folder / file).exists():
            raise InputError(f"{self.name} is not a whole Hugging Face model: it has no {file}.")
        return path

    @contextlib.contextmanager
    def _open_tensors(self, file: str) -> Generator[Any]:
        path = self._require(file)
        try:
            with safetensors.safe_open(path, "numpy") as tensors:
                yield tensors
        except (OSError, safetensors.SafetensorError) as error:
            raise InputError(f"Cannot read {path}: {error}") from None


def _find_folder(name: str) -> epath.Path:
    folder = local_path(name)
    if folder.is_dir():
        return folder
    if folder.exists() or folder.is_absolute() or name.startswith("."):
        raise InputError(f"{name} is not a folder. Give a model's folder, or a Hugging Face name such as owner/model.")
    hub = import_extra("huggingface_hub")
    try:
        return epath.Path(hub.snapshot_download(name, allow_patterns=["*.json", "model*.safetensors"]))
    except Exception as error:  # The client's errors and those of its HTTP library have no other common base.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{name} is not a folder, and cannot be fetched from Hugging Face: {reason}") from None
