"""MolmoBot-Pi0 (section 8.2 of the paper): a second, narrow set of weights shares each layer's attention.

The prompt never sees the state or the actions. So it runs first, and the expert joins its keys and values.
"""

import dataclasses
import functools
from typing import Literal

import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float, Key

from mbjax.core.arrays import AnyArray
from mbjax.core.config import Count, record
from mbjax.core.episode import Inputs
from mbjax.models.backbone import Backbone, BackboneConfig
from mbjax.models.families import FAMILIES
from mbjax.models.flow import Denoiser, Draws
from mbjax.models.layers import NARROW, Dense, Memory, waves
from mbjax.models.network import Sizes
from mbjax.models.transformer import Transformer, make_norm

PERIODS = (0.004, 4.0)  # Of the time's sinusoids.


@record
class JointExpertConfig:
    """Its depth, heads and style are the language model's."""

    width: Count = 96
    mlp_width: Count = 256
    steps_per_token: Count = 1

    def __post_init__(self) -> None:
        if self.width % 2:
            raise ValueError("width must be even")


@record
class Pi0Config(BackboneConfig):
    kind: Literal["pi0"] = "pi0"
    expert: JointExpertConfig = dataclasses.field(default_factory=JointExpertConfig)


class JointExpert(nnx.Module):
    def __init__(self, config: Pi0Config, sizes: Sizes, rngs: nnx.Rngs) -> None:
        language, width, dtype = config.language, config.expert.width, config.precision
        head_width, style = language.head_width or language.width // language.heads, FAMILIES[config.family].style
        own = dataclasses.replace(
            language, width=width, mlp_width=config.expert.mlp_width, head_width=head_width, dropout=0
        )
        linear = functools.partial(Dense, dtype=dtype, rngs=rngs)
        self.token_size = config.expert.steps_per_token * sizes.chunk[1]
        self.state_in, self.action_in = linear(sizes.state, width), linear(self.token_size, width)
        self.time_in, self.time_out = linear(2 * width, width), linear(width, width, NARROW)
        self.transformer, self.norm = Transformer(own, style, dtype, rngs), make_norm(own, style, dtype, rngs)
        self.action_out = linear(width, self.token_size, NARROW)

    def __call__(
        self,
        past: Memory,
        present: Bool[AnyArray, "batch token"],
        state: Float[AnyArray, "batch state"],
        hint: Float[Array, "batch width"] | None,
        noisy: Draws,
        t: Float[AnyArray, "batch draw"],
    ) -> Draws:
        """In openpi time runs from data to noise. Time and output are turned here, so the weights mean the same."""
        batch, draws = t.shape
        actions = self.action_in(noisy.reshape(batch, draws, -1, self.token_size))
        steps, width = actions.shape[2:]
        time = waves((1 - t)[:, :, None, None] * (2 * np.pi / np.geomspace(*PERIODS, width // 2))[None, None, None])
        timed = jnp.concatenate([actions, jnp.broadcast_to(time, actions.shape).astype(actions.dtype)], axis=-1)
        actions = self.time_out(nnx.silu(self.time_in(timed))).reshape(batch, -1, width)
        x = jnp.concatenate([self.state_in(state)[:, None], actions], axis=1)
        if hint is not None:
            x += hint[:, None]

        # All draws follow one state token, at the same positions and hidden from each other.
        block, place = np.repeat(np.arange(1 + draws), [1] + [steps] * draws), np.tile(1 + np.arange(steps), draws)
        among = jnp.tile((block[:, None] == block) | (block == 0), (batch, 1, 1))
        mask = jnp.concatenate([jnp.repeat(present[:, None], len(block), axis=1), among], axis=-1)
        positions = present.sum(axis=1, keepdims=True) + np.append(0, place)[None]
        x = self.transformer(x, mask, positions, past=past).last[:, 1:]
        return -self.action_out(self.norm(x)).reshape(noisy.shape).astype(jnp.float32)


class Pi0(Backbone):
    def __init__(self, config: Pi0Config, sizes: Sizes, rngs: nnx.Rngs) -> None:
        super().__init__(config, sizes, rngs)
        self.expert = JointExpert(config, sizes, rngs)
        self.add_pointer(config.language.width, config.expert.mlp_width, config.expert.width, rngs)

    def denoiser(self, inputs: Inputs, dropout_key: Key[Array, ""] | None = None) -> Denoiser:
        trace, hint = self.read(inputs, inputs.prompt.present, dropout_key)
        return functools.partial(self.expert, trace.memory, inputs.prompt.present, inputs.state, hint)
