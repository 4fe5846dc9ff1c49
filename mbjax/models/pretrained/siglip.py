"""SigLIP's settings and tensors, as `transformers` names them."""

import functools
import math
from typing import Any

import jax
import numpy as np
from flax import nnx
from jax.sharding import Mesh

from mbjax.core.config import from_plain
from mbjax.core.errors import InputError
from mbjax.core.mesh import weight_layout
from mbjax.models.groups import by_name, nested
from mbjax.models.layers import Precision
from mbjax.models.pretrained.checkpoint import Checkpoint
from mbjax.models.pretrained.weights import LAYER, Contents, Renames, Tensor, load_weights, within
from mbjax.models.siglip import Siglip, SiglipConfig
from mbjax.models.vision import VisionConfig

# A config.json leaves out whatever has the base model's value.
FIXED_SETTINGS = {"hidden_act": "gelu_pytorch_tanh", "layer_norm_eps": 1e-6}
BASE_SETTINGS = {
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
}
SIGLIP: Renames = {
    **within("image", "vision_model", IMAGE_ENCODER),
    **within("text", "text_model", {**TEXT_ENCODER, "project": "head"}),
}
LOSS_TENSORS = ("logit_scale", "logit_bias")  # They turn cosines into the logits of the training loss.


def read_config(checkpoint: Checkpoint) -> SiglipConfig:
    if (kind := checkpoint.config.get("model_type")) != "siglip":
        raise InputError(
            f"{checkpoint.name} has model_type {kind!r}, not 'siglip' as SigLIP and fixed-resolution SigLIP2 do."
        )
    image = BASE_SETTINGS | checkpoint.section("vision_config", FIXED_SETTINGS)
    config = {"image_side": image["image_size"], "vision": vision_settings(image), **_text_settings(checkpoint)}
    return from_plain(SiglipConfig, config, checkpoint.name)


def load_siglip(checkpoint: Checkpoint, dtype: Precision, mesh: Mesh) -> Siglip:
    config = read_config(checkpoint)
    graph, state = nnx.split(nnx.eval_shape(lambda: Siglip(config, dtype, nnx.Rngs(0))))
    return nnx.merge(graph, nested(load_weights(by_name(weight_layout(state, mesh)), checkpoint, SIGLIP, LOSS_TENSORS)))


def siglip_contents(checkpoint: Checkpoint, wanted: VisionConfig, text: bool) -> Contents:
    """The encoders without their pooling heads, and the text's only if it is asked for."""
    settings, renames, _ = vision_contents(checkpoint, wanted)
    unused = (*LOSS_TENSORS, "vision_model.head.*", "vision_model.post_layernorm.*")
    if not text:
        return Contents(settings, renames, (*unused, "text_model.*"))
    settings |= {"family": "siglip", **_text_settings(checkpoint)}
    return Contents(settings, {**renames, **within("text", "text_model", TEXT_ENCODER)}, (*unused, "text_model.head.*"))


def vision_contents(checkpoint: Checkpoint, wanted: VisionConfig, defaults: dict[str, Any] | None = None) -> Contents:
    """Of SigLIP's vision transformer, wherever in the checkpoint it is."""
    image = BASE_SETTINGS | (defaults or {}) | checkpoint.section("vision_config", FIXED_SETTINGS)
    settings, root = vision_settings(image, wanted), checkpoint.parent_of("embeddings.patch_embedding.weight")
    renames = {**VISION_TRANSFORMER, "positions": position_table("embeddings.position_embedding.weight", settings)}
    return Contents({"vision": settings}, within("vision", root.removesuffix("."), renames))


def vision_settings(image: dict[str, Any], wanted: VisionConfig | None = None) -> dict[str, Any]:
    """A size that was chosen for these patches is kept. Otherwise it is the one that the encoder was trained at."""
    patch = image["patch_size"]
    side = image["image_size"] // patch * patch
    height, width = (wanted.image_height, wanted.image_width) if wanted and wanted.patch == patch else (side, side)
    return {"image_height": height, "image_width": width, "patch": patch, "transformer": transformer_sizes(image)}


def position_table(name: str, vision: dict[str, Any]) -> Tensor:
    """For another size of image, the square grid of positions is interpolated."""
    grid = tuple(vision[side] // vision["patch"] for side in ("image_height", "image_width"))
    return Tensor(name, functools.partial(_resize_positions, grid))


def transformer_sizes(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        "depth": settings["num_hidden_layers"],
        "width": settings["hidden_size"],
        "heads": settings["num_attention_heads"],
        "mlp_width": settings["intermediate_size"],
    }


def _text_settings(checkpoint: Checkpoint) -> dict[str, Any]:
    text = BASE_SETTINGS | checkpoint.section("text_config", FIXED_SETTINGS)
    sizes = transformer_sizes(text)
    return {"vocabulary": text["vocab_size"], "text_length": text["max_position_embeddings"], "language": sizes}


def _resize_positions(grid: tuple[int, ...], table: np.ndarray) -> np.ndarray:
    square = table.reshape(side := math.isqrt(len(table)), side, table.shape[-1])
    return np.asarray(jax.image.resize(square, (*grid, table.shape[-1]), "cubic")).reshape(-1, table.shape[-1])
