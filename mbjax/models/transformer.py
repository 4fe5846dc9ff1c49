"""A stack of pre-norm blocks. Every encoder, language model and decoder here is a style of it."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import pydantic
from flax import nnx
from jaxtyping import Array, Float, Key

from mbjax.core.config import Count, Positive, record
from mbjax.core.mesh import keep_rows_apart
from mbjax.models.kernels import Mask
from mbjax.models.layers import Attention, Dense, FeedForward, Memory, Positions, Precision, Tokens, dropout

Layer = TypeVar("Layer", bound=nnx.Module)
Condition = Float[Array, "batch group width"]  # Each row is for an equal run of tokens.

SHALLOW = 4  # Up to this depth, layers are unrolled and keep their activations, which is faster.


class Style(NamedTuple):
    gate: Literal["silu", "gelu"] | None  # Gated blocks have RMSNorm and no biases. Others have LayerNorm and biases.
    rotary: bool = False
    head_norm: bool = False
    cross_attention: bool = False
    adaptive: bool = False  # A condition sets each norm's scale and shift, and gates what its layer adds.


SIGLIP = Style(None)
LLAMA = Style("silu", rotary=True)
QWEN3 = Style("silu", rotary=True, head_norm=True)
GEMMA = Style("gelu", rotary=True)
DECODER = Style("silu", cross_attention=True)


@record
class TransformerConfig:
    depth: Count = 2
    width: Count = 64
    heads: Count = 2
    mlp_width: Count = 128
    key_heads: Count | None = None  # By default as many as `heads`.
    head_width: Count | None = None  # By default `width` over `heads`.
    rope_base: Positive = 1e6
    norm_epsilon: Positive = 1e-6
    dropout: Annotated[float, pydantic.Field(ge=0, lt=1)] = 0.0  # Of what each layer adds to the residual stream.

    def __post_init__(self) -> None:
        if self.head_width % 2 if self.head_width else self.width % (2 * self.heads):
            raise ValueError("width must be a multiple of twice the number of heads, or head_width even")
        if self.heads % (self.key_heads or 1):
            raise ValueError("heads must be a multiple of key_heads")


class Trace(NamedTuple):
    """Under `jit`, what is not read is not computed or kept."""

    last: Tokens
    hidden: Float[Array, "layer batch token width"]  # After each layer.
    memory: Memory  # Each layer's keys and values.


def stack_layers(depth: int, make: Callable[[nnx.Rngs], Layer], rngs: nnx.Rngs) -> Layer:
    """One module whose weights have a leading axis of layers."""
    return nnx.vmap(lambda key: make(nnx.Rngs(key)))(jax.random.split(rngs.params(), depth))


def scan_layers(
    layers: Layer, apply: Callable[[Layer, Any, Any], tuple[Any, Any]], carry: Any, inputs: Any = None
) -> tuple[Any, Any]:
    """As `jax.lax.scan`, with each layer handed to `apply` before the carry and that layer's `inputs`."""
    graph, weights = nnx.split(layers)

    def step(carry: Any, layer: tuple[nnx.State, Any]) -> tuple[Any, Any]:
        return apply(nnx.merge(graph, layer[0]), jax.tree.map(keep_rows_apart, carry), layer[1])

    shallow = len(jax.tree.leaves(weights)[0]) <= SHALLOW
    step_or_redo = step if shallow else jax.checkpoint(step, prevent_cse=False)
    return jax.lax.scan(step_or_redo, carry, (weights, inputs), unroll=shallow)


class AdaptiveNorm(nnx.Module):
    def __init__(self, config: TransformerConfig, dtype: Precision, rngs: nnx.Rngs) -> None:
        self.norm = nnx.RMSNorm(config.width, epsilon=config.norm_epsilon, use_scale=False, dtype=dtype, rngs=rngs)
        self.controls = Dense(config.width, 3 * config.width, dtype=dtype, rngs=rngs)

    def __call__(self, x: Tokens, condition: Condition) -> tuple[Tokens, Tokens]:
        """The normalized tokens, and their gate."""
        controls = jnp.repeat(self.controls(condition), x.shape[1] // condition.shape[1], axis=1)
        scale, shift, gate = jnp.split(controls, 3, axis=-1)
        return self.norm(x) * (1 + scale) + shift, gate


def make_norm(
    config: TransformerConfig, style: Style, dtype: Precision, rngs: nnx.Rngs, width: int | None = None
) -> Any:
    if style.adaptive and width is None:
        return AdaptiveNorm(config, dtype, rngs)
    kind = nnx.RMSNorm if style.gate else nnx.LayerNorm
    return kind(width or config.width, epsilon=config.norm_epsilon, dtype=dtype, rngs=rngs)


class Block(nnx.Module):
    def __init__(self, config: TransformerConfig, style: Style, dtype: Precision, rngs: nnx.Rngs) -> None:
        norm = functools.partial(make_norm, config, style, dtype, rngs)
        attention = functools.partial(
            Attention,
            config.width,
            config.heads,
            key_heads=config.key_heads,
            head_width=config.head_width,
            bias=not style.gate,
            head_norm=norm if style.head_norm else None,
            rope_base=config.rope_base if style.rotary else None,
            dtype=dtype,
            rngs=rngs,
        )
        self.attention_norm, self.mlp_norm, self.attention = norm(), norm(), attention()
        self.mlp = FeedForward(config.width, config.mlp_width, config.width, gate=style.gate, dtype=dtype, rngs=rngs)
        if style.cross_attention:
            self.cross_norm, self.cross_attention = norm(), attention()


class Transformer(nnx.Module):
    def __init__(self, config: TransformerConfig, style: Style, dtype: Precision, rngs: nnx.Rngs) -> None:
        self.config = config
        self.blocks = stack_layers(config.depth, lambda rngs: Block(config, style, dtype, rngs), rngs)

    def __call__(
        self,
        x: Tokens,
        mask: Mask | None = None,
        positions: Positions | None = None,
        *,
        past: Memory | None = None,
        context: tuple[Array, Array] | None = None,
        condition: Condition | None = None,
        dropout_key: Key[Array, ""] | None = None,
    ) -> Trace:
        """`past` holds each layer's keys and values for tokens before `x`, which may be another transformer's.

        `context` holds the tokens to cross-attend to, and which of them are present. An adaptive style needs a
        `condition`.
        """

        def apply(block: Block, x: Tokens, layer: tuple[Memory | None, Array | None]) -> tuple[Tokens, Any]:
            earlier, keys = layer

            def norm(layer: Any, x: Tokens) -> tuple[Tokens, Tokens | None]:
                return (layer(x), None) if condition is None else layer(x, condition)

            def add(x: Tokens, change: Tokens, gate: Tokens | None, number: int) -> Tokens:
                change = change if gate is None else gate * change
                return x + dropout(change, self.config.dropout, None if keys is None else keys[number])

            normed, gate = norm(block.attention_norm, x)
            memory = own = block.attention.remember(normed, positions)
            if earlier is not None:
                memory = jax.tree.map(lambda *parts: jnp.concatenate(parts, axis=1), earlier, own)
            x = add(x, block.attention.attend(normed, memory, mask, positions), gate, 0)
            if context is not None:
                memory, (normed, gate) = block.cross_attention.remember(context[0]), norm(block.cross_norm, x)
                x = add(x, block.cross_attention.attend(normed, memory, context[1][:, None]), gate, 1)
            normed, gate = norm(block.mlp_norm, x)
            x = add(x, block.mlp(normed), gate, 2)
            return x, (x, own)

        keys = None if dropout_key is None else jax.random.split(dropout_key, (self.config.depth, 3))
        last, (hidden, memory) = scan_layers(self.blocks, apply, x, (past, keys))
        return Trace(last, hidden, memory)
