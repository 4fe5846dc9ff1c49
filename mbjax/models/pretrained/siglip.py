"""SigLIP's settings and tensors, as `transformers` names them."""

from typing import Any

import numpy as np
from flax import nnx
from jax.sharding import Mesh

from mbjax.core.config import from_plain
from mbjax.core.errors import InputError
from mbjax.models.layers import Precision
from mbjax.models.pretrained.checkpoint import Checkpoint
from mbjax.models.pretrained.weights import LAYER, Renames, Tensor, load_weights, within
from mbjax.models.siglip import Siglip, SiglipConfig

# A config.json leaves out whatever has the base model's value.
FIXED_SETTINGS = {"hidden_act": "gelu_pytorch_tanh", "layer_norm_eps": 1e-6}
BASE_SETTINGS = FIXED_SETTINGS | {
    "num_hidden_layers": 12,
    "hidden_size": 768,
    "num_attention_heads": 12,
    "intermediate_size": 3072,
    "image_size": 224,
    "patch_size": 16,
    "vocab_size": 32000,
    "max_position_embeddings": 64,
}


def _flatten_patch_kernel(kernel: np.ndarray) -> np.ndarray:
    """From a convolution's (output, channel, row, column) to the order of `patchify`."""
    return kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel))


def _fused_projection(ours: str, third: int) -> Renames:
    """PyTorch's own attention layer keeps its query, key and value projections in one tensor."""
    return {
        f"{ours}.kernel": Tensor("in_proj_weight", lambda fused: np.split(fused, 3)[third].T),
        f"{ours}.bias": Tensor("in_proj_bias", lambda fused: np.split(fused, 3)[third]),
    }


MLP: Renames = {"up": "fc1", "down": "fc2"}
BLOCK: Renames = {
    "attention_norm": "layer_norm1",
    **within("attention", "self_attn", {"query": "q_proj", "key": "k_proj", "value": "v_proj", "output": "out_proj"}),
    "mlp_norm": "layer_norm2",
    **within("mlp", "mlp", MLP),
}
ENCODER: Renames = {
    "positions": Tensor("embeddings.position_embedding.weight"),
    **within("transformer.blocks", f"encoder.layers.{LAYER}", BLOCK),
}
VISION_TRANSFORMER: Renames = {
    "embed": "embeddings.patch_embedding",
    "embed.kernel": Tensor("embeddings.patch_embedding.weight", _flatten_patch_kernel),
    **ENCODER,
    "norm": "post_layernorm",
}
POOL: Renames = {
    **_fused_projection("query", 0),
    **_fused_projection("key", 1),
    **_fused_projection("value", 2),
    "output": "out_proj",
}
IMAGE_ENCODER: Renames = {
    **VISION_TRANSFORMER,
    "probe": Tensor("head.probe", lambda probe: probe.reshape(1, -1)),
    **within("pool", "head.attention", POOL),
    "mlp_norm": "head.layernorm",
    **within("mlp", "head.mlp", MLP),
}
TEXT_ENCODER: Renames = {
    "words": Tensor("embeddings.token_embedding.weight"),
    **ENCODER,
    "norm": "final_layer_norm",
    "project": "head",
}
SIGLIP: Renames = {**within("image", "vision_model", IMAGE_ENCODER), **within("text", "text_model", TEXT_ENCODER)}
LOSS_TENSORS = ("logit_scale", "logit_bias")  # They turn cosines into the logits of the training loss.


def read_config(checkpoint: Checkpoint) -> SiglipConfig:
    if (kind := checkpoint.config.get("model_type")) != "siglip":
        raise InputError(
            f"{checkpoint.name} has model_type {kind!r}, not 'siglip' as SigLIP and fixed-resolution SigLIP2 do."
        )
    image, text = (_encoder_settings(checkpoint, section) for section in ("vision_config", "text_config"))
    config = {
        "image_side": image["image_size"],
        "patch": image["patch_size"],
        "image_transformer": _transformer_config(image),
        "vocabulary": text["vocab_size"],
        "text_length": text["max_position_embeddings"],
        "text_transformer": _transformer_config(text),
    }
    return from_plain(SiglipConfig, config, checkpoint.name)


def load_siglip(checkpoint: Checkpoint, dtype: Precision, mesh: Mesh) -> Siglip:
    config = read_config(checkpoint)
    return load_weights(lambda: Siglip(config, dtype, nnx.Rngs(0)), checkpoint, SIGLIP, mesh, LOSS_TENSORS)


def _encoder_settings(checkpoint: Checkpoint, section: str) -> dict[str, Any]:
    settings = BASE_SETTINGS | (checkpoint.config.get(section) or {})
    for name, value in FIXED_SETTINGS.items():
        if settings[name] != value:
            raise InputError(f"{checkpoint.name}: {section}.{name} is {settings[name]!r}, and must be {value!r}.")
    return settings


def _transformer_config(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        "depth": settings["num_hidden_layers"],
        "width": settings["hidden_size"],
        "heads": settings["num_attention_heads"],
        "mlp_width": settings["intermediate_size"],
    }
