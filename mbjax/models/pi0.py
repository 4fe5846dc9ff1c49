"""MolmoBot-Pi0 (section 8.2 of the paper): a second, narrow set of weights shares each layer's attention.

The prompt never sees the expert's tokens. So it runs first, and the expert joins its keys and values.
Pi0.5 differs in two ways: the state is spelled out in the prompt, and the time sets the expert's norms.
"""

import dataclasses
import functools
from typing import Literal

import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float, Key

from mbjax.core.config import Count, record
from mbjax.core.episode import Batch, Inputs, Prompt
from mbjax.core.errors import InputError
from mbjax.core.numeric import AnyArray
from mbjax.models.backbone import Backbone, BackboneConfig, Flags, Reading
from mbjax.models.families import FAMILIES
from mbjax.models.flow import Denoiser, Draws, Losses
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
class JointConfig(BackboneConfig):
    expert: JointExpertConfig = dataclasses.field(default_factory=JointExpertConfig)
    pi05: bool = False
    padded: Count | None = None  # States and actions are filled with zeros up to so many values. openpi has 32.


@record
class Pi0Config(JointConfig):
    kind: Literal["pi0"] = "pi0"


class JointExpert(nnx.Module):
    def __init__(self, config: JointConfig, sizes: Sizes, rngs: nnx.Rngs) -> None:
        language, width, dtype = config.language, config.expert.width, config.precision
        head_width = language.head_width or language.width // language.heads
        style = FAMILIES[config.family].style._replace(adaptive=config.pi05)
        own = dataclasses.replace(
            language, width=width, mlp_width=config.expert.mlp_width, head_width=head_width, dropout=0
        )
        linear = functools.partial(Dense, dtype=dtype, rngs=rngs)
        self.token_size = config.expert.steps_per_token * sizes.chunk[1]
        self.state_size = config.padded or sizes.state
        self.state_in = None if config.pi05 else linear(self.state_size, width)
        self.action_in = linear(self.token_size, width)
        self.time_in, self.time_out = linear(width if config.pi05 else 2 * width, width), linear(width, width, NARROW)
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
        if self.state_in is None:
            x, condition = actions.reshape(batch, -1, width), nnx.silu(self._time_mlp(time[:, :, 0]))
        else:
            timed = jnp.concatenate([actions, jnp.broadcast_to(time, actions.shape).astype(actions.dtype)], axis=-1)
            state_token = self.state_in(_padded(state, self.state_size))[:, None]
            x, condition = jnp.concatenate([state_token, self._time_mlp(timed).reshape(batch, -1, width)], axis=1), None
        if hint is not None:
            x += hint[:, None]

        # All draws follow the state's token, if there is one, at the same positions and hidden from each other.
        first = x.shape[1] - draws * steps
        block = np.repeat(np.arange(1 + draws), [first] + [steps] * draws)
        place = np.append(np.arange(first), np.tile(first + np.arange(steps), draws))
        among = jnp.tile((block[:, None] == block) | (block == 0), (batch, 1, 1))
        mask = jnp.concatenate([jnp.repeat(present[:, None], len(block), axis=1), among], axis=-1)
        positions = present.sum(axis=1, keepdims=True) + place[None]
        x = self.transformer(x, mask, positions, past=past, condition=condition).last[:, first:]
        x = self.norm(x) if condition is None else self.norm(x, condition)[0]
        return -self.action_out(x).reshape(noisy.shape).astype(jnp.float32)

    def _time_mlp(self, x: Array) -> Array:
        return self.time_out(nnx.silu(self.time_in(x)))


class Pi0(Backbone):
    """Padding is learned as zeros and counts in the loss, as in openpi, since each sampling step reads it back."""

    def __init__(self, config: JointConfig, sizes: Sizes, rngs: nnx.Rngs) -> None:
        horizon, self.action_size = sizes.chunk
        if config.padded and config.padded < (most := max(sizes.state, self.action_size)):
            name = f"{type(config).__name__}.padded"
            raise InputError(f"The robot's state or action has {most} values, and {name} is {config.padded}.")
        sizes = sizes._replace(chunk=(horizon, config.padded or self.action_size))
        super().__init__(config, sizes, rngs)
        self.expert = JointExpert(config, sizes, rngs)
        self.add_pointer(config.language.width, config.expert.mlp_width, config.expert.width, rngs)

    def flow_losses(self, batch: Batch, reading: Reading, key: Key[Array, ""]) -> Losses:
        return super().flow_losses(batch._replace(actions=_padded(batch.actions, self.sizes.chunk[1])), reading, key)

    def sample(self, inputs: Inputs, keys: Key[Array, " batch"]) -> Float[Array, "batch horizon action"]:
        return super().sample(inputs, keys)[..., : self.action_size]

    def mutual(self, prompt: Prompt) -> Flags:
        return prompt.present

    def denoiser(self, inputs: Inputs, reading: Reading) -> Denoiser:
        hint = self.hint_from(reading.sighting, inputs)
        return functools.partial(self.expert, reading.trace.memory, inputs.prompt.present, inputs.state, hint)


def _padded(values: Float[AnyArray, "*batch _value"], size: int) -> Float[Array, "*batch {size}"]:
    return jnp.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, size - values.shape[-1])])
