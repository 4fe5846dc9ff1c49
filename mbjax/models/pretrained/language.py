"""The language models in the Llama layout: Qwen3, SmolVLM's and PaliGemma's."""

from typing import Any

from mbjax.core.errors import InputError
from mbjax.models.families import FamilyName
from mbjax.models.pretrained.checkpoint import Checkpoint
from mbjax.models.pretrained.siglip import transformer_sizes
from mbjax.models.pretrained.weights import LAYER, Contents, Renames, Tensor, within

NORMS = {"attention_norm": "input_layernorm", "mlp_norm": "post_attention_layernorm"}
PROJECTIONS = {"query": "q_proj", "key": "k_proj", "value": "v_proj", "output": "o_proj"}
HEAD_NORMS = {"query_norm": "q_norm", "key_norm": "k_norm"}
BLOCK: Renames = {
    **NORMS,
    **within("attention", "self_attn", PROJECTIONS | HEAD_NORMS),
    **within("mlp", "mlp", {"gate": "gate_proj", "up": "up_proj", "down": "down_proj"}),
}
# Gemma stores each norm's scale less one.
GEMMA_BLOCK: Renames = {
    **BLOCK,
    **{f"{ours}.scale": Tensor(f"{theirs}.weight", lambda scale: scale + 1) for ours, theirs in NORMS.items()},
}


def language_settings(checkpoint: Checkpoint, family: FamilyName, settings: dict[str, Any]) -> dict[str, Any]:
    rope = {"rope_theta": settings.get("rope_theta", 10_000)} | (
        settings.get("rope_parameters") or settings.get("rope_scaling") or {}
    )
    if (scaling := rope.get("rope_type", rope.get("type", "default"))) != "default":
        raise InputError(f"{checkpoint.name} has {scaling!r} rotary positions, and only the default ones are built.")
    sizes = transformer_sizes(settings) | {
        "key_heads": settings.get("num_key_value_heads"),
        "head_width": settings.get("head_dim") or settings["hidden_size"] // settings["num_attention_heads"],
        "rope_base": rope["rope_theta"],
        "norm_epsilon": settings.get("rms_norm_eps", settings.get("layer_norm_eps", 1e-6)),
    }
    vocabulary = settings["vocab_size"] + (settings.get("additional_vocab_size") or 0)
    return {"family": family, "language": sizes, "vocabulary": vocabulary}


def language_contents(checkpoint: Checkpoint, family: FamilyName, settings: dict[str, Any]) -> Contents:
    """Only SimVLA reads the last norm. It scores its words by their table, so the output layer is left."""
    root = checkpoint.parent_of("embed_tokens.weight")
    blocks = within("language.blocks", f"{root}layers.{LAYER}", GEMMA_BLOCK if family == "paligemma" else BLOCK)
    last_norm = Tensor(f"{root}norm.weight", lambda scale: scale + (family == "paligemma"))
    renames = {"words": Tensor(f"{root}embed_tokens.weight"), "output_norm.scale": last_norm, **blocks}
    return Contents(language_settings(checkpoint, family, settings), renames, (f"{root}norm.weight", "*lm_head.weight"))
