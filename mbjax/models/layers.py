"""Attention and feed-forward layers, written once for every model."""

import functools
from collections.abc import Callable
from typing import Literal

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, Int, Key

from mbjax.core.numeric import AnyArray
from mbjax.models.kernels import Heads, Mask, mix, product

Tokens = Float[Array, "batch token width"]
Memory = tuple[Array, Array]  # Keys and values.
Positions = Int[AnyArray, "#batch token"]
Precision = Literal["float32", "bfloat16"]  # Of activations. Weights are trained and stored in float32.

WIDEN, NARROW = ("embed", "hidden"), ("hidden", "embed")  # Axis names, which `core.mesh` maps to devices.


class Dense(nnx.Module):
    """A linear layer, to which `lora` may add a low-rank adapter."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        axes: tuple[str, str] = WIDEN,
        *,
        bias: bool = True,
        dtype: Precision,
        rngs: nnx.Rngs,
    ) -> None:
        kernel = nnx.initializers.xavier_uniform()(rngs.params(), (inputs, outputs))
        self.kernel, self.dtype = nnx.Param(kernel, axes=axes, rounded=True), dtype
        self.bias = nnx.Param(nnx.initializers.zeros(rngs.params(), (outputs,))) if bias else None
        self.lora: Callable[[Array], Array] | None = nnx.data(None)

    def __call__(self, inputs: AnyArray) -> Array:
        inputs = inputs.astype(self.dtype)
        outputs = product(inputs, self.kernel[...])
        if self.bias is not None:
            outputs += self.bias[...].astype(self.dtype)
        return outputs if self.lora is None else outputs + self.lora(inputs)


def learned_table(rows: int, width: int, std: float, rngs: nnx.Rngs) -> nnx.Param:
    return nnx.Param(std * rngs.params.normal((rows, width)), axes=(None, "embed"))


def waves(angle: Float[AnyArray, "*batch half"]) -> Float[Array, "*batch width"]:
    return jnp.concatenate([jnp.sin(angle), jnp.cos(angle)], axis=-1)


def sinusoid(
    position: Float[AnyArray, "*batch"] | Int[AnyArray, "*batch"], width: int, base: float = 10_000, reach: bool = False
) -> Float[Array, "*batch width"]:
    """Frequencies fall from 1 toward 1 / `base`, and end on it if they `reach` it."""
    return waves(position[..., None] * base ** -jnp.linspace(0, 1, width // 2, endpoint=reach))


def rotate(heads: Heads, positions: Positions, base: float) -> Heads:
    """Rotary position embedding, with the two halves of a head as the pairs."""
    sin, cos = jnp.split(sinusoid(positions, heads.shape[-1], base)[:, :, None], 2, axis=-1)
    first, second = jnp.split(heads, 2, axis=-1)
    return jnp.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1).astype(heads.dtype)


def dropout(x: Array, rate: float, key: Key[Array, ""] | None) -> Array:
    return x if key is None or not rate else jnp.where(jax.random.bernoulli(key, rate, x.shape), 0, x / (1 - rate))


class Attention(nnx.Module):
    """Keys and values are projected apart from queries, so that a fixed context is projected only once."""

    def __init__(
        self,
        width: int,
        heads: int,
        *,
        inputs: int | None = None,
        key_heads: int | None = None,
        head_width: int | None = None,
        bias: bool = True,
        head_norm: Callable[[int], nnx.RMSNorm | nnx.LayerNorm] | None = None,
        rope_base: float | None = None,
        dtype: Precision,
        rngs: nnx.Rngs,
    ) -> None:
        self.head_width, self.rope_base = head_width or width // heads, rope_base
        linear, key_heads = functools.partial(Dense, bias=bias, dtype=dtype, rngs=rngs), key_heads or heads
        self.query, self.key, self.value = (
            linear(inputs or width, count * self.head_width) for count in (heads, key_heads, key_heads)
        )
        self.output = linear(heads * self.head_width, width, NARROW)
        self.query_norm, self.key_norm = (head_norm(self.head_width) if head_norm else None for _ in range(2))

    def __call__(self, x: Tokens) -> Tokens:
        return self.attend(x, self.remember(x))

    def remember(self, context: Tokens, positions: Positions | None = None) -> tuple[Heads, Heads]:
        return self._place(self._split(self.key(context)), self.key_norm, positions), self._split(self.value(context))

    def attend(
        self,
        x: Tokens,
        memory: Memory,
        mask: Mask | None = None,
        positions: Positions | None = None,
    ) -> Tokens:
        query = self._place(self._split(self.query(x)), self.query_norm, positions)
        return self.output(mix(query, *memory, mask).reshape(*x.shape[:2], -1))

    def _split(self, x: Array) -> Heads:
        return x.reshape(*x.shape[:2], -1, self.head_width)

    def _place(self, heads: Heads, norm: Callable[[Array], Array] | None, positions: Positions | None) -> Heads:
        heads = heads if norm is None else norm(heads)
        positions = jnp.arange(heads.shape[1])[None] if positions is None else positions
        return heads if self.rope_base is None else rotate(heads, positions, self.rope_base)


class FeedForward(nnx.Module):
    """A GELU network with biases, or if it has a `gate` a gated one without. GELU is by tanh, unless `exact`."""

    def __init__(
        self,
        inputs: int,
        hidden: int,
        outputs: int,
        *,
        gate: Literal["silu", "gelu"] | None = None,
        exact: bool = False,
        dtype: Precision,
        rngs: nnx.Rngs,
    ) -> None:
        linear = functools.partial(Dense, bias=not gate, dtype=dtype, rngs=rngs)
        self.gate, self.silu, self.exact = linear(inputs, hidden) if gate else None, gate == "silu", exact
        self.up, self.down = linear(inputs, hidden), linear(hidden, outputs, NARROW)

    def __call__(self, x: Float[Array, "*batch inputs"]) -> Float[Array, "*batch outputs"]:
        wide = (self.gate or self.up)(x).astype(jnp.float32)
        active = jax.nn.silu(wide) if self.silu else jax.nn.gelu(wide, approximate=not self.exact)
        return self.down(active if self.gate is None else active * self.up(x))
