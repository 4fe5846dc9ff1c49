"""Attention and feed-forward layers, written once for every model."""

import functools
from typing import Literal

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, Int

Tokens = Float[Array, "batch token width"]
Heads = Float[Array, "batch token head head_width"]
Precision = Literal["float32", "bfloat16"]  # Of activations. Weights are always float32.

WIDEN, NARROW = ("embed", "hidden"), ("hidden", "embed")  # Axis names, which `core.mesh` maps to devices.


def dense(
    inputs: int, outputs: int, axes: tuple[str, str] = WIDEN, *, bias: bool = True, dtype: Precision, rngs: nnx.Rngs
) -> nnx.Linear:
    xavier = nnx.initializers.xavier_uniform()
    return nnx.Linear(
        inputs, outputs, use_bias=bias, dtype=dtype, kernel_init=xavier, kernel_metadata={"axes": axes}, rngs=rngs
    )


def learned_table(rows: int, width: int, std: float, rngs: nnx.Rngs) -> nnx.Param:
    return nnx.Param(std * rngs.params.normal((rows, width)), axes=(None, "embed"))


def sinusoid(
    position: Float[Array, "*batch"] | Int[Array, "*batch"], width: int, base: float
) -> Float[Array, "*batch width"]:
    angle = position[..., None] * base ** -jnp.linspace(0, 1, width // 2, endpoint=False)
    return jnp.concatenate([jnp.sin(angle), jnp.cos(angle)], axis=-1)


def rotate(heads: Heads, base: float) -> Heads:
    """Rotary position embedding, with the two halves of a head as the pairs."""
    sin, cos = jnp.split(sinusoid(jnp.arange(heads.shape[1]), heads.shape[-1], base)[None, :, None], 2, axis=-1)
    first, second = jnp.split(heads, 2, axis=-1)
    return jnp.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1).astype(heads.dtype)


class Attention(nnx.Module):
    """Keys and values are projected apart from queries, so that a fixed context is projected only once."""

    def __init__(
        self,
        width: int,
        heads: int,
        *,
        bias: bool = True,
        qk_norm: bool = False,
        rope_base: float | None = None,
        dtype: Precision,
        rngs: nnx.Rngs,
    ) -> None:
        self.head_width, self.rope_base = width // heads, rope_base
        linear = functools.partial(dense, bias=bias, dtype=dtype, rngs=rngs)
        self.query, self.key, self.value = (linear(width, width) for _ in range(3))
        self.output = linear(width, width, NARROW)
        self.query_norm, self.key_norm = (
            nnx.RMSNorm(self.head_width, dtype=dtype, rngs=rngs) if qk_norm else None for _ in range(2)
        )

    def __call__(self, x: Tokens, mask: Bool[Array, "#batch #token token"] | None = None) -> Tokens:
        return self.attend(x, self.remember(x), mask)

    def remember(self, context: Tokens) -> tuple[Heads, Heads]:
        return self._place(self._split(self.key(context)), self.key_norm), self._split(self.value(context))

    def attend(
        self, x: Tokens, memory: tuple[Array, Array], mask: Bool[Array, "#batch #token context"] | None = None
    ) -> Tokens:
        query = self._place(self._split(self.query(x)), self.query_norm)
        mixed = jax.nn.dot_product_attention(query, *memory, mask=None if mask is None else mask[:, None])
        return self.output(mixed.reshape(*x.shape[:2], -1))

    def _split(self, x: Array) -> Heads:
        return x.reshape(*x.shape[:2], -1, self.head_width)

    def _place(self, heads: Heads, norm: nnx.RMSNorm | None) -> Heads:
        heads = heads if norm is None else norm(heads)
        return heads if self.rope_base is None else rotate(heads, self.rope_base)


class FeedForward(nnx.Module):
    """A GELU network with biases, or if `gated` a SwiGLU one without."""

    def __init__(
        self, inputs: int, hidden: int, outputs: int, *, gated: bool = False, dtype: Precision, rngs: nnx.Rngs
    ) -> None:
        linear = functools.partial(dense, bias=not gated, dtype=dtype, rngs=rngs)
        self.gate = linear(inputs, hidden) if gated else None
        self.up, self.down = linear(inputs, hidden), linear(hidden, outputs, NARROW)

    def __call__(self, x: Float[Array, "*batch inputs"]) -> Float[Array, "*batch outputs"]:
        return self.down(nnx.gelu(self.up(x)) if self.gate is None else nnx.silu(self.gate(x)) * self.up(x))
