"""A policy's pretrained parts. The checkpoints decide those parts' architecture, and bring the tokenizer."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import jax

from mbjax.core.config import differences, from_plain, merged, to_plain
from mbjax.core.errors import InputError
from mbjax.models.network import NetworkConfig
from mbjax.models.pretrained.checkpoint import Checkpoint
from mbjax.models.pretrained.language import language_contents
from mbjax.models.pretrained.molmo2 import molmo2_contents
from mbjax.models.pretrained.siglip import siglip_contents, vision_contents
from mbjax.models.pretrained.weights import Contents, load_weights
from mbjax.models.spoc import SpocConfig
from mbjax.models.tokenizer import PublishedTokenizer

GEMMA_DEFAULTS = {"head_dim": 256}
SMOLVLM_DEFAULTS = {"hidden_size": 1152, "num_attention_heads": 16, "patch_size": 32}  # Of its image encoder.

logger = logging.getLogger(__name__)


class Pretrained:
    """Each checkpoint fills the parts that it has, and a later one wins."""

    def __init__(self, names: Sequence[str], config: NetworkConfig) -> None:
        if config.pointing:
            raise InputError("A pretrained image encoder reads pixels, and not a pointer's stem. Set pointing = None.")
        self._parts, self.tokenizer = [], None
        for checkpoint in map(Checkpoint, names):
            contents = _contents(checkpoint, config)
            config = adopt(config, contents.settings, checkpoint.name)
            self._parts.append((checkpoint, contents))
            if "family" in contents.settings:
                self.tokenizer = PublishedTokenizer(checkpoint.tokenizer().to_str(), config.family)
        self.config = config

    def load(self, layout: Mapping[str, jax.ShapeDtypeStruct]) -> dict[str, jax.Array]:
        weights = {}
        for checkpoint, contents in self._parts:
            weights |= load_weights(layout, checkpoint, contents.renames, contents.unused)
        return weights


def adopt(config: Any, settings: dict[str, Any], source: object) -> Any:
    """The config with the settings that some weights dictate. Each one that changes is named."""
    old = to_plain(config)
    adopted = from_plain(type(config), merged(old, settings), f"{source} does not suit this model")
    if changes := [f"{name} = {after!r}" for name, _, after in differences(old, to_plain(adopted))]:
        logger.warning("%s changes the config to fit its weights: %s.", source, ", ".join(changes))
    return adopted


def _contents(checkpoint: Checkpoint, config: NetworkConfig) -> Contents:
    readers = {
        "siglip": lambda: siglip_contents(checkpoint, config.vision, text=isinstance(config, SpocConfig)),
        "qwen3": lambda: language_contents(checkpoint, "qwen3", checkpoint.section(None, {"hidden_act": "silu"})),
        **dict.fromkeys(("idefics3", "smolvlm"), lambda: _smolvlm(checkpoint, config)),
        "paligemma": lambda: _paligemma(checkpoint, config),
        "molmo2": lambda: molmo2_contents(checkpoint, config.vision),
    }
    if (kind := checkpoint.config.get("model_type")) not in readers:
        raise InputError(f"{checkpoint.name} has model_type {kind!r}. There are loaders for {', '.join(readers)}.")
    try:
        return readers[kind]()
    except KeyError as error:
        raise InputError(f"The config.json of {checkpoint.name} lacks {error}.") from None


def _smolvlm(checkpoint: Checkpoint, config: NetworkConfig) -> Contents:
    text = checkpoint.section("text_config", {"model_type": "llama", "hidden_act": "silu"})
    return _joined(
        vision_contents(checkpoint, config.vision, SMOLVLM_DEFAULTS),
        {"connector": "linear", "window": checkpoint.config.get("scale_factor", 2)},
        checkpoint.parent_of("modality_projection.proj.weight") + "modality_projection.proj",
        language_contents(checkpoint, "smolvlm", {"num_attention_heads": 32} | text),
    )


def _paligemma(checkpoint: Checkpoint, config: NetworkConfig) -> Contents:
    text = checkpoint.section("text_config", {"model_type": "gemma"})
    return _joined(
        vision_contents(checkpoint, config.vision),
        {"connector": "affine", "window": 1},
        checkpoint.parent_of("multi_modal_projector.linear.weight") + "multi_modal_projector.linear",
        language_contents(checkpoint, "paligemma", GEMMA_DEFAULTS | text),
    )


def _joined(vision: Contents, connector: dict[str, Any], projection: str, language: Contents) -> Contents:
    settings = language.settings | {"vision": vision.settings["vision"] | connector | {"taps": []}}
    return Contents(settings, {**vision.renames, "vision.project": projection, **language.renames}, language.unused)
