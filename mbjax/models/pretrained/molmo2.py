"""Molmo2's settings and tensors, as they are published."""

import numpy as np

from mbjax.models.pretrained.checkpoint import Checkpoint
from mbjax.models.pretrained.language import HEAD_NORMS, language_settings
from mbjax.models.pretrained.siglip import FIXED_SETTINGS, position_table, vision_settings
from mbjax.models.pretrained.weights import LAYER, Contents, Renames, Tensor, within
from mbjax.models.vision import VisionConfig

ATTENTION = {"query": "wq", "key": "wk", "value": "wv", "output": "wo"}
VISION_BLOCK: Renames = {
    "attention_norm": "attention_norm",
    **within("attention", "attention", ATTENTION),
    "mlp_norm": "ffn_norm",
    **within("mlp", "feed_forward", {"up": "w1", "down": "w2"}),
}


def molmo2_contents(checkpoint: Checkpoint, wanted: VisionConfig | None) -> Contents:
    # `transformers` has renamed some settings since the models came out.
    image = checkpoint.section("vit_config" if "vit_config" in checkpoint.config else "vision_config", FIXED_SETTINGS)
    side = (image.get("image_default_input_size") or image["image_size"])[0]
    image |= {"image_size": side, "patch_size": image.get("image_patch_size") or image["patch_size"]}
    shared = {name: image[name] for name in ("hidden_size", "num_attention_heads")}
    adapter = checkpoint.section("adapter_config", shared | {"hidden_act": "silu", "pooling_attention_mask": True})
    taps = [tap % image["num_hidden_layers"] for tap in adapter.get("vit_layers") or adapter["vision_feature_layer"]]
    vision = vision_settings(image | {"num_hidden_layers": max(taps) + 1}, wanted)  # No later layer is stored.
    vision |= {"taps": taps, "connector": "attention", "window": 2, "connector_width": adapter["intermediate_size"]}

    text = checkpoint.section("text_config", {"hidden_act": "silu", "norm_after": False, "qk_norm_type": "qwen3"})
    ends = text["head_dim"] * (text["num_attention_heads"] + np.arange(2) * text["num_key_value_heads"])
    block: Renames = {
        "attention_norm": "attn_norm",
        **within("attention", "self_attn", fused(("query", "key", "value"), "att_proj", ends)),
        **within("attention", "self_attn", {"output": "attn_out", **HEAD_NORMS}),
        "mlp_norm": "ff_norm",
        **within("mlp", "mlp", fused(("up", "gate"), "ff_proj", 2)),
        "mlp.down": "mlp.ff_out",
    }
    encoder: Renames = {
        "embed": "image_vit.patch_embedding",
        "positions": position_table("image_vit.positional_embedding", vision),
        **within("transformer.blocks", f"image_vit.transformer.resblocks.{LAYER}", VISION_BLOCK),
        **within("pool", "image_pooling_2d", ATTENTION),
        **within("project", "image_projector", {"gate": "w1", "down": "w2", "up": "w3"}),
    }
    renames = {
        "words": Tensor("model.transformer.wte.embedding", continued_by=("model.transformer.wte.new_embedding",)),
        **within("language.blocks", f"model.transformer.blocks.{LAYER}", block),
        **within("vision", "model.vision_backbone", encoder),
    }
    settings = language_settings(checkpoint, "molmo2", text) | {"vision": vision}
    return Contents(settings, renames, ("model.transformer.ln_f.weight", "lm_head.weight"))


def fused(layers: tuple[str, ...], theirs: str, cuts: np.ndarray | int) -> Renames:
    """Our linear layers that are parts of one of theirs."""
    return {
        f"{layer}.{kind}": Tensor(f"{theirs}.{stored}", lambda whole, i=i: np.split(whole, cuts)[i].T)
        for i, layer in enumerate(layers)
        for kind, stored in (("kernel", "weight"), ("bias", "bias"))
    }
