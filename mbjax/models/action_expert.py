"""MolmoBot's diffusion transformer. Block i cross-attends to layer i of the language model."""

import functools
from typing import Literal

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float

from mbjax.core.config import Count, record
from mbjax.models.flow import Denoiser, Draws
from mbjax.models.layers import NARROW, Attention, Dense, FeedForward, Precision, learned_table, sinusoid
from mbjax.models.transformer import scan_layers, stack_layers

Hidden = Float[Array, "batch draw token width"]
Condition = Float[Array, "batch draw 1 width"]


@record
class ActionExpertConfig:
    """Its depth is the language model's."""

    width: Count = 96
    heads: Count = 2
    mlp_width: Count = 256
    time_width: Count = 256
    steps_per_token: Count = 1  # The paper has one. More make the sequence shorter, and a small model much cheaper.
    conditioning: Literal["layerwise", "last"] = "layerwise"  # With `last`, every block reads the last layer.
    as_released: bool = False  # In the authors' code GELU is exact, no norm has weights, and time has slower waves.

    def __post_init__(self) -> None:
        if self.width % self.heads or self.time_width % 2:
            raise ValueError("width must be a multiple of heads, and time_width must be even")


def modulate(x: Hidden, shift: Condition, scale: Condition) -> Hidden:
    return jax.nn.standardize(x.astype(jnp.float32), epsilon=1e-6).astype(x.dtype) * (1 + scale) + shift


class ExpertBlock(nnx.Module):
    def __init__(self, config: ActionExpertConfig, dtype: Precision, rngs: nnx.Rngs) -> None:
        width = config.width
        self.modulation = Dense(width, 9 * width, dtype=dtype, rngs=rngs)
        self.self_attention, self.cross_attention = (
            Attention(width, config.heads, dtype=dtype, rngs=rngs) for _ in range(2)
        )
        self.mlp = FeedForward(width, config.mlp_width, width, exact=config.as_released, dtype=dtype, rngs=rngs)

    def __call__(
        self, x: Hidden, condition: Condition, memory: tuple[Array, Array], present: Bool[Array, "batch context"]
    ) -> Hidden:
        def within_draw(x: Hidden) -> Hidden:
            return self.self_attention(x.reshape(-1, *x.shape[2:])).reshape(x.shape)

        def to_context(x: Hidden) -> Hidden:
            # All draws query together, so the context is never copied.
            return self.cross_attention.attend(x.reshape(len(x), -1, x.shape[-1]), memory, present[:, None]).reshape(
                x.shape
            )

        controls = jnp.split(self.modulation(condition), 9, axis=-1)
        for i, layer in enumerate((within_draw, to_context, self.mlp)):
            shift, scale, gate = controls[3 * i : 3 * i + 3]
            x += gate * layer(modulate(x, shift, scale))
        return x


class ActionExpert(nnx.Module):
    def __init__(
        self,
        config: ActionExpertConfig,
        depth: int,
        context_width: int,
        state: int,
        chunk: tuple[int, int],
        dtype: Precision,
        rngs: nnx.Rngs,
    ) -> None:
        linear, width = functools.partial(Dense, dtype=dtype, rngs=rngs), config.width
        self.time_width, token_size = config.time_width, config.steps_per_token * chunk[1]
        self.layerwise = config.conditioning == "layerwise"
        self.context_in, self.state_in = linear(context_width, width, bias=False), linear(state, width)
        self.as_released, learned = config.as_released, not config.as_released
        self.context_norm, self.state_norm = (
            nnx.LayerNorm(width, epsilon=epsilon, use_scale=learned, use_bias=learned, dtype=dtype, rngs=rngs)
            for epsilon in (1e-6 if learned else 1e-5, 1e-6)
        )
        self.time_in, self.time_out = linear(config.time_width, width), linear(width, width, NARROW)
        self.action_in = linear(token_size, width)
        self.positions = learned_table(chunk[0] // config.steps_per_token, width, 0.02, rngs)
        self.blocks = stack_layers(depth, lambda rngs: ExpertBlock(config, dtype, rngs), rngs)
        self.modulation, self.action_out = linear(width, 2 * width), linear(width, token_size, NARROW)

    def __call__(
        self,
        hidden: Float[Array, "layer batch token context_width"],
        present: Bool[Array, "batch token"],
        state: Float[Array, "batch state"],
        hint: Float[Array, "batch width"] | None = None,
    ) -> Denoiser:
        """Projects the context's keys and values once, for every draw or sampling step that follows."""
        state_token = self.state_norm(self.state_in(state))[:, None]
        present, width = jnp.pad(present, ((0, 0), (0, 1)), constant_values=True), state_token.shape[-1]

        def remember(block: ExpertBlock, _: None, context: Array) -> tuple[None, tuple[Array, Array]]:
            return None, block.cross_attention.remember(jnp.concatenate([context, state_token], axis=1))

        contexts = self.context_norm(self.context_in(hidden if self.layerwise else hidden[-1:]))
        memories = scan_layers(self.blocks, remember, None, jnp.broadcast_to(contexts, (*hidden.shape[:3], width)))[1]

        def denoise(noisy: Draws, t: Float[Array, "batch draw"]) -> Draws:
            time = sinusoid(t, self.time_width, reach=self.as_released)
            condition = self.time_out(nnx.silu(self.time_in(time)))[:, :, None]
            x = self.action_in(noisy.reshape(*t.shape, len(self.positions), -1))
            x += self.positions[None, None].astype(x.dtype)
            if hint is not None:
                x, condition = x + hint[:, None, None], condition + hint[:, None, None]
            condition = nnx.silu(condition)
            x = scan_layers(
                self.blocks, lambda block, x, memory: (block(x, condition, memory, present), None), x, memories
            )[0]
            x = modulate(x, *jnp.split(self.modulation(condition), 2, axis=-1))
            return self.action_out(x).reshape(noisy.shape).astype(jnp.float32)

        return denoise
