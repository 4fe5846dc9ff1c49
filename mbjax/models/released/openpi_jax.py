"""The tensors of openpi's JAX version, in Orbax. Their layers are already stacked."""

import textwrap
from collections.abc import Callable

import numpy as np
import orbax.checkpoint as ocp
from flax import traverse_util

from mbjax.core.errors import InputError
from mbjax.core.folders import absolute
from mbjax.models.pretrained.checkpoint import Checkpoint
from mbjax.models.pretrained.weights import Renames, Tensor, within

PARAMS = "params"


class OrbaxCheckpoint(Checkpoint):
    """A checkpoint from training wraps each tensor in a `value`, and a published one does not."""

    def _list_tensors(self) -> dict[str, tuple[int, ...]]:
        stored = traverse_util.flatten_dict(self._ask(lambda handler, path: handler.metadata(path).tree))
        self._paths = {".".join(map(str, path)).removeprefix("params.").removesuffix(".value"): path for path in stored}
        return {name: tuple(stored[path].shape) for name, path in self._paths.items()}

    def tensor(self, name: str) -> np.ndarray:
        path, as_numpy = self._paths[name], ocp.RestoreArgs(restore_type=np.ndarray)
        wanted, how = (traverse_util.unflatten_dict({path: leaf}) for leaf in (0, as_numpy))
        args = ocp.args.PyTreeRestore(wanted, restore_args=how, partial_restore=True)
        return traverse_util.flatten_dict(self._ask(lambda handler, path: handler.restore(path, args=args)))[path]

    def _ask(self, question: Callable) -> dict:
        path = absolute(self.folder / PARAMS)
        try:
            return question(ocp.PyTreeCheckpointHandler(), path)
        except Exception as error:  # Orbax wraps a read error in a bare Exception.
            raise InputError(f"The weights in {path} are damaged: {textwrap.shorten(str(error), 200)}") from None


def jax_tensors(checkpoint: Checkpoint, pi05: bool) -> tuple[Renames, tuple[str, ...]]:
    time = "time_mlp" if pi05 else "action_time_mlp"
    expert = {"state_in": "state_proj", "time_in": f"{time}_in", "time_out": f"{time}_out"}
    expert |= {"action_in": "action_in_proj", "action_out": "action_out_proj"}
    renames = {
        "words": Tensor("PaliGemma.llm.embedder.input_embedding"),
        **within("vision", "PaliGemma.img", _siglip()),
        **within("language.blocks", "PaliGemma.llm.layers", _gemma_block("")),
        **within("expert.transformer.blocks", "PaliGemma.llm.layers", _gemma_block("_1")),
        **_gemma_norm("expert.norm", "PaliGemma.llm.final_norm_1"),
        **_flax_layers({f"expert.{ours}": theirs for ours, theirs in expert.items()}),
    }
    return renames, ("PaliGemma.llm.final_norm.scale",)


def _flax_layers(layers: dict[str, str]) -> Renames:
    kinds = ("kernel", "scale", "bias")
    return {f"{ours}.{kind}": Tensor(f"{theirs}.{kind}") for ours, theirs in layers.items() for kind in kinds}


def _siglip() -> Renames:
    attention = "MultiHeadDotProductAttention_0"
    block = {
        **_flax_layers({"attention_norm": "LayerNorm_0", "mlp_norm": "LayerNorm_1"}),
        **_flax_layers({"mlp.up": "MlpBlock_0.Dense_0", "mlp.down": "MlpBlock_0.Dense_1"}),
        **{
            f"attention.{layer}.{kind}": Tensor(f"{attention}.{layer}.{kind}", _join_last)
            for layer in ("query", "key", "value")
            for kind in ("kernel", "bias")
        },
        "attention.output.kernel": Tensor(f"{attention}.out.kernel", _join_heads),
        "attention.output.bias": Tensor(f"{attention}.out.bias"),
    }
    return {
        **_flax_layers({"embed": "embedding", "norm": "Transformer.encoder_norm", "project": "head"}),
        "embed.kernel": Tensor("embedding.kernel", lambda kernel: kernel.reshape(-1, kernel.shape[-1])),
        "positions": Tensor("pos_embedding", lambda table: table[0]),
        **within("transformer.blocks", "Transformer.encoderblock", block),
    }


def _gemma_block(suffix: str) -> Renames:
    def projection(kernel: np.ndarray) -> np.ndarray:
        return _join_last(kernel.swapaxes(1, 2))  # From (layer, head, width, head width).

    return {
        **_gemma_norm("attention_norm", f"pre_attention_norm{suffix}"),
        **_gemma_norm("mlp_norm", f"pre_ffw_norm{suffix}"),
        "attention.query.kernel": Tensor(f"attn.q_einsum{suffix}.w", projection),
        "attention.key.kernel": Tensor(f"attn.kv_einsum{suffix}.w", lambda both: projection(both[:, 0])),
        "attention.value.kernel": Tensor(f"attn.kv_einsum{suffix}.w", lambda both: projection(both[:, 1])),
        "attention.output.kernel": Tensor(f"attn.attn_vec_einsum{suffix}.w", _join_heads),
        "mlp.gate.kernel": Tensor(f"mlp{suffix}.gating_einsum", lambda both: both[:, 0]),
        "mlp.up.kernel": Tensor(f"mlp{suffix}.gating_einsum", lambda both: both[:, 1]),
        "mlp.down.kernel": Tensor(f"mlp{suffix}.linear"),
    }


def _gemma_norm(ours: str, theirs: str) -> Renames:
    """A plain one stores its scale less one."""
    scale = Tensor(f"{theirs}.scale", lambda scale: scale + 1)
    return {f"{ours}.scale": scale, **_flax_layers({f"{ours}.controls": f"{theirs}.Dense_0"})}


def _join_last(tensor: np.ndarray) -> np.ndarray:
    return tensor.reshape(*tensor.shape[:-2], -1)


def _join_heads(kernel: np.ndarray) -> np.ndarray:
    return kernel.reshape(len(kernel), -1, kernel.shape[-1])
