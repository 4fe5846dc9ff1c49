"""A stack of pre-norm blocks. The vision encoder and the language model are two styles of it."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

import jax
from flax import nnx
from jaxtyping import Array, Bool, Float

from mbjax.core.config import Count, record
from mbjax.models.layers import Attention, FeedForward, Precision, Tokens

Layer = TypeVar("Layer", bound=nnx.Module)

# `siglip` has LayerNorm, GELU and biases. `qwen3` has RMSNorm, SwiGLU, normalized queries and keys, and RoPE.
Style = Literal["siglip", "qwen3"]
ROPE_BASE = 1e6
SHALLOW = 4  # Up to this depth, layers are unrolled and keep their activations, which is faster.


@record
class TransformerConfig:
    depth: Count = 2
    width: Count = 64
    heads: Count = 2
    mlp_width: Count = 128

    def __post_init__(self) -> None:
        if self.width % (2 * self.heads):
            raise ValueError("width must be a multiple of twice the number of heads")


def stack_layers(depth: int, make: Callable[[nnx.Rngs], Layer], rngs: nnx.Rngs) -> Layer:
    """One module whose weights have a leading axis of layers."""
    return nnx.vmap(lambda key: make(nnx.Rngs(key)))(jax.random.split(rngs.params(), depth))


def scan_layers(
    layers: Layer, apply: Callable[[Layer, Any, Any], tuple[Any, Any]], carry: Any, inputs: Any = None
) -> tuple[Any, Any]:
    """As `jax.lax.scan`, with each layer handed to `apply` before the carry and that layer's `inputs`."""
    graph, weights = nnx.split(layers)

    def step(carry: Any, layer: tuple[nnx.State, Any]) -> tuple[Any, Any]:
        return apply(nnx.merge(graph, layer[0]), carry, layer[1])

    shallow = len(jax.tree.leaves(weights)[0]) <= SHALLOW
    return jax.lax.scan(step if shallow else jax.checkpoint(step), carry, (weights, inputs), unroll=shallow)


class Block(nnx.Module):
    def __init__(self, config: TransformerConfig, style: Style, dtype: Precision, rngs: nnx.Rngs) -> None:
        qwen, width = style == "qwen3", config.width
        norm = nnx.RMSNorm if qwen else nnx.LayerNorm
        self.attention_norm, self.mlp_norm = (norm(width, dtype=dtype, rngs=rngs) for _ in range(2))
        self.attention = Attention(
            width,
            config.heads,
            bias=not qwen,
            qk_norm=qwen,
            rope_base=ROPE_BASE if qwen else None,
            dtype=dtype,
            rngs=rngs,
        )
        self.mlp = FeedForward(width, config.mlp_width, width, gated=qwen, dtype=dtype, rngs=rngs)

    def __call__(self, x: Tokens, mask: Bool[Array, "#batch #token token"] | None) -> Tokens:
        x += self.attention(self.attention_norm(x), mask)
        return x + self.mlp(self.mlp_norm(x))


class Transformer(nnx.Module):
    def __init__(self, config: TransformerConfig, style: Style, dtype: Precision, rngs: nnx.Rngs) -> None:
        self.blocks = stack_layers(config.depth, lambda rngs: Block(config, style, dtype, rngs), rngs)

    def __call__(
        self, x: Tokens, mask: Bool[Array, "#batch #token token"] | None = None
    ) -> Float[Array, "layer batch token width"]:
        """The hidden states after every layer."""

        def apply(block: Block, x: Tokens, _: None) -> tuple[Tokens, Tokens]:
            x = block(x, mask)
            return x, x

        return scan_layers(self.blocks, apply, x)[1]
