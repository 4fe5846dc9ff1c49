"""MolmoBot's own checkpoints: a config.yaml that holds the statistics too, and a model.pt."""

import re
from typing import Any

import numpy as np
import yaml

from mbjax.core.errors import InputError
from mbjax.models.pretrained.checkpoint import Checkpoint
from mbjax.models.pretrained.molmo2 import fused, molmo2_contents
from mbjax.models.pretrained.weights import LAYER, Contents, Renames, Tensor, within
from mbjax.models.released.catalog import Release
from mbjax.models.released.openpi import Span
from mbjax.models.released.torch_archive import TorchArchive

CONFIG, WEIGHTS = "config.yaml", "model.pt"
PUBLISHED_NAMES = {  # From the training code's names to those under which Molmo2 is published.
    r"^transformer\.ff_out": "lm_head",
    r"^(transformer\.blocks\.\d+)\.(att_proj|attn_out|[qk]_norm)": r"\1.self_attn.\2",
    r"^(transformer\.blocks\.\d+)\.(ff_proj|ff_out)": r"\1.mlp.\2",
    r"^(transformer|vision_backbone)": r"model.\1",
}
FIXED: dict[str, dict[str, Any]] = {  # The code has other choices, which no release makes and which are not built here.
    "": {"states_mode": "cross_attn", "bi_directional_attn": "image_tokens", "action_expert_layer_mode": "per_layer"},
    "action_expert": {"context_layer_norm": True},
    "data_formatter": {"message_format": "qwen3", "system_prompt": "demo_or_style_v2", "image_last": False},
    "llm": {"activation_type": "swiglu", "layer_norm_type": "rms", "normalize_input_embeds": False, "clip_qkv": None},
    "mm_preprocessor.image": {"crop_mode": "resize", "multi_image_pooling_h": 2, "multi_image_pooling_w": 2},
    "vision_backbone": {"image_pooling_2d": "attention_meanq", "use_deepstack": False},
    "vision_backbone.vit": {"resize_mode": "siglip", "normalize": "siglip"},
}
SCALINGS = {"quantiles": ("quantile", "q01", "q99"), "min_max": ("range", "min", "max")}


class TrainingCheckpoint(Checkpoint):
    def _list_tensors(self) -> dict[str, tuple[int, ...]]:
        self._archive = TorchArchive(self.require(WEIGHTS))
        self._names = {_published_name(name): name for name in self._archive.views}
        return {name: self._archive.views[stored].shape for name, stored in self._names.items()}

    def tensor(self, name: str) -> np.ndarray:
        return self._archive.tensor(self._names[name])


class MolmoBotFiles:
    def __init__(self, source: str, release: Release) -> None:
        self.checkpoint = TrainingCheckpoint(source, {}, ["*.json", CONFIG, WEIGHTS])
        self._path, self._release = self.checkpoint.require(CONFIG), release
        try:
            self._model = self.checkpoint.config = yaml.safe_load(self._path.read_bytes())["model"]
            for section, fixed in FIXED.items():
                self.checkpoint.section(section or None, fixed)
            self._spans = self._span("robot_preprocessor", "state"), self._span("robot_postprocessor", "action")
            self.contents = self._contents()
        except InputError:
            raise
        except (yaml.YAMLError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"{self._path} is not the config of a MolmoBot: {error!r}") from None

    def spans(self) -> tuple[Span, Span]:
        return self._spans[0][1], self._spans[1][1]

    def _span(self, section: str, side: str) -> tuple[str, Span]:
        processor = self._model[section]
        sets, (scaling, *ends) = processor["stats_by_repo"], SCALINGS[processor[f"{side}_norm_mode"]]
        own = sets["synthmanip"][processor["state_keys"][-1] if side == "state" else processor["action_key"]]
        return scaling, np.array([own[end] for end in ends], float)

    def _contents(self) -> Contents:
        model, expert = self._model, self._model["action_expert"]
        self.checkpoint.config = _as_published(model)
        backbone = molmo2_contents(self.checkpoint, None)
        network = backbone.settings | {
            **{"kind": "molmobot", "precision": "bfloat16", "by_view": self._by_view()},
            "vision": backbone.settings["vision"] | {"resize": "stretch_aliased"},
            "flow": {"sampling_steps": model["flow_matching_num_steps"]},
            "expert": {
                **{"width": expert["hidden_size"], "heads": expert["num_heads"], "as_released": True},
                "mlp_width": int(expert["hidden_size"] * expert["mlp_ratio"]),
                "time_width": expert["timestep_embed_dim"],
            },
        }
        frames = model["n_obs_steps"]
        settings = {
            **{"model": network, "horizon": model["action_horizon"], "execute": model["n_action_steps"]},
            **{"text_tokens": 64, "state_scaling": self._spans[0][0], "action_scaling": self._spans[1][0]},
            "sight": {"frames": frames} | ({"frame_gap": model["obs_step_delta"]} if frames > 1 else {}),
        }
        renames = within("expert", "action_expert", _expert(self._spans[0][1].shape[1], model["action_horizon"]))
        return Contents(settings, {**backbone.renames, **renames}, backbone.unused)

    def _by_view(self) -> bool:
        """Refuses a layout of the pictures that the prompt here does not have."""
        image, frames = self._model["mm_preprocessor"]["image"], self._model["n_obs_steps"]
        pictures = frames * self._release.pictures
        single_frame, most = image.get("single_frame", True), image["max_images"]
        if (image["use_col_tokens"], image["use_single_crop_col_tokens"]) in (
            (True, None),
            (True, True),
            (False, True),
        ):
            raise InputError(f"{self._path} ends each row of a picture with a token, which no prompt here does.")
        if most < pictures or not (single_frame or (frames > 1 and most == pictures)):
            raise InputError(f"{self._path} lays out {most} pictures, and this release has {pictures}.")
        return frames == 1 or not single_frame


def _published_name(name: str) -> str:
    for pattern, replacement in PUBLISHED_NAMES.items():
        name = re.sub(pattern, replacement, name)
    return name


def _as_published(model: dict[str, Any]) -> dict[str, Any]:
    """The config.json that the backbone would be published with."""
    llm, backbone, vit = model["llm"], model["vision_backbone"], model["vision_backbone"]["vit"]
    shared = {"hidden_size": vit["image_emb_dim"], "num_attention_heads": vit["image_num_heads"]}
    mlp_width = llm["mlp_hidden_size"] // 2  # It counts the gate too.
    image = {"num_hidden_layers": vit["image_num_layers"], "intermediate_size": vit["image_mlp_dim"]}
    image |= {"hidden_act": vit["image_mlp_activations"], "layer_norm_eps": vit["image_norm_eps"]}
    text = {
        **{"num_hidden_layers": llm["n_layers"], "hidden_size": llm["d_model"], "intermediate_size": mlp_width},
        **{"num_attention_heads": llm["n_heads"], "num_key_value_heads": llm["n_kv_heads"]},
        **{"vocab_size": llm["embedding_size"] or llm["vocab_size"], "qk_norm_type": llm["attention_layer_norm_type"]},
        "rope_scaling": {"rope_type": llm.get("rope_type", "default")},
    }
    adapter = backbone | {"intermediate_size": mlp_width}
    return {"vit_config": vit | shared | image, "adapter_config": adapter, "text_config": llm | text}


def _expert(state: int, horizon: int) -> Renames:
    """The authors pad the state to the expert's width, and keep positions for a longer chunk."""
    attention = {"query": "q_proj", **fused(("key", "value"), "kv_proj", 2), "output": "proj"}
    block = {
        "modulation": "adaLN_modulation.1",
        **within("self_attention", "attn1", attention),
        **within("cross_attention", "attn2", attention),
        **within("mlp", "mlp", {"up": "fc1", "down": "fc2"}),
    }
    return {
        **{"context_in": "context_proj", "state_in": "state_encoder", "action_in": "action_embed"},
        **{"time_in": "time_embed.1", "time_out": "time_embed.3"},
        **{"modulation": "final_layer.adaLN.1", "action_out": "final_layer.linear"},
        "state_in.kernel": Tensor("state_encoder.weight", lambda weight: weight.T[:state]),
        "positions": Tensor("action_pos_embed", lambda table: table[0, :horizon]),
        **within("blocks", f"blocks.{LAYER}", block),
    }
