"""openpi's pi0 and pi0.5: their settings and statistics, and the tensors of its PyTorch version."""

import functools
import math
from typing import Any

import numpy as np
from jaxtyping import Float

from mbjax.core.errors import InputError
from mbjax.core.folders import read_json
from mbjax.models.pretrained.checkpoint import Checkpoint, Published
from mbjax.models.pretrained.language import GEMMA_BLOCK, NORMS
from mbjax.models.pretrained.siglip import VISION_TRANSFORMER
from mbjax.models.pretrained.weights import LAYER, Contents, Renames, Tensor, shape_of, within
from mbjax.models.released.catalog import Release
from mbjax.models.released.openpi_jax import PARAMS, OrbaxCheckpoint, jax_tensors

Span = Float[np.ndarray, "2 value"]  # What is normalized to -1, and what to 1.

STATISTICS = "norm_stats.json"
SIGLIP_HEADS = 16


class OpenpiFiles:
    """There is no config file, so the sizes are those of the tensors."""

    def __init__(self, source: str, release: Release) -> None:
        self._asset, self._pi05 = release.asset, release.architecture == "pi0.5"
        files = Published(source, ["*.json", "model.safetensors", f"{PARAMS}/*"])
        if (files.folder / PARAMS).exists():
            self.checkpoint: Checkpoint = OrbaxCheckpoint(files.folder, {})
            tensors = jax_tensors
        else:
            self.checkpoint, tensors = Checkpoint(files.folder, {}), _torch_tensors
        if any(name.startswith("time_mlp_in.") for name in self.checkpoint.shapes) != self._pi05:
            raise InputError(f"{source} does not hold the tensors of a {release.architecture}.")
        renames, unused = tensors(self.checkpoint, self._pi05)
        self.contents = Contents(self._settings(renames), renames, unused)

    def spans(self) -> tuple[Span, Span]:
        """Of the state and the action, without their padding."""
        assets = self.checkpoint.folder / "assets"
        found = [*assets.glob(f"{self._asset}/{STATISTICS}")] or [
            path for pattern in ("*", "*/*") for path in assets.glob(f"{pattern}/{STATISTICS}")
        ]
        if len(found) != 1:
            raise InputError(f"{assets} has no {self._asset}/{STATISTICS}, and {len(found)} others to take its place.")

        def span(summary: dict[str, Any]) -> Span:
            first, second = (
                np.array(summary[key], float) for key in (("q01", "q99") if self._pi05 else ("mean", "std"))
            )
            both = np.stack([first, second] if self._pi05 else [first - second, first + second])
            return both[:, : np.flatnonzero(both.any(axis=0)).max() + 1]

        try:
            statistics = read_json(found[0])["norm_stats"]
            return span(statistics["state"]), span(statistics["actions"])
        except (KeyError, TypeError, ValueError, IndexError) as error:
            raise InputError(f"{found[0]} lacks the statistics that this policy needs: {error!r}") from None

    def _settings(self, renames: Renames) -> dict[str, Any]:
        shape = functools.partial(shape_of, self.checkpoint, renames)

        def sizes(blocks: str) -> dict[str, int]:
            depth, mlp_width, width = shape(f"{blocks}.mlp.down.kernel")
            return {"depth": depth, "width": width, "mlp_width": mlp_width}

        queries, head_width = (shape(f"language.blocks.attention.{layer}.kernel")[-1] for layer in ("query", "key"))
        attention = {"heads": queries // head_width, "key_heads": 1, "head_width": head_width, "rope_base": 1e4}
        patch = math.isqrt(shape("vision.embed.kernel")[0] // 3)
        side = patch * math.isqrt(shape("vision.positions")[0])
        expert, scaling = sizes("expert.transformer.blocks"), "quantile" if self._pi05 else "standard"
        model = {
            **{"kind": "pi0", "family": "paligemma", "precision": "bfloat16", "pi05": self._pi05},
            **{"vocabulary": shape("words")[0], "padded": shape("expert.action_in.kernel")[0]},
            "vision": {
                **{"image_height": side, "image_width": side, "resize": "pad", "patch": patch},
                **{"connector": "affine", "window": 1},
                "transformer": sizes("vision.transformer.blocks") | {"heads": SIGLIP_HEADS},
            },
            "language": sizes("language.blocks") | attention,
            "expert": {"width": expert["width"], "mlp_width": expert["mlp_width"]},
        }
        return {
            "model": model,
            "text_tokens": 96 if self._pi05 else 48,
            "state_scaling": scaling,
            "action_scaling": scaling,
        }


def _torch_tensors(checkpoint: Checkpoint, pi05: bool) -> tuple[Renames, tuple[str, ...]]:
    """The table of words is tied to the output layer, and the file keeps one of the two."""
    backbone, expert = "paligemma_with_expert.paligemma", "paligemma_with_expert.gemma_expert"
    language, time = f"{backbone}.model.language_model", "time_mlp" if pi05 else "action_time_mlp"
    words = f"{language}.embed_tokens.weight"
    adaptive = {f"{ours}.controls": f"{theirs}.dense" for ours, theirs in NORMS.items()}
    renames = {
        "words": Tensor(words if words in checkpoint.shapes else f"{backbone}.lm_head.weight"),
        **within("vision", checkpoint.parent_of("embeddings.patch_embedding.weight")[:-1], VISION_TRANSFORMER),
        "vision.project": f"{backbone}.model.multi_modal_projector.linear",
        **within("language.blocks", f"{language}.layers.{LAYER}", GEMMA_BLOCK),
        **within("expert.transformer.blocks", f"{expert}.model.layers.{LAYER}", {**GEMMA_BLOCK, **adaptive}),
        "expert.norm.scale": Tensor(f"{expert}.model.norm.weight", lambda scale: scale + 1),
        "expert.norm.controls": f"{expert}.model.norm.dense",
        **{"expert.state_in": "state_proj", "expert.time_in": f"{time}_in", "expert.time_out": f"{time}_out"},
        **{"expert.action_in": "action_in_proj", "expert.action_out": "action_out_proj"},
    }
    return renames, (f"{language}.norm.weight", "*.lm_head.weight", f"{expert}.model.embed_tokens.weight")
