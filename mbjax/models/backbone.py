"""A vision-language model, which MolmoBot and Pi0 each extend with an action expert."""

import abc
import dataclasses
from typing import NamedTuple

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, Int, Key

from mbjax.core.config import record
from mbjax.core.episode import Batch, Inputs, Prompt
from mbjax.core.numeric import AnyArray
from mbjax.models.families import FAMILIES
from mbjax.models.flow import Denoiser, FlowConfig, Losses, flow_losses, flow_sample
from mbjax.models.layers import learned_table
from mbjax.models.network import Network, NetworkConfig, Sighting, Sizes
from mbjax.models.transformer import Trace, Transformer

Flags = Bool[AnyArray, "batch token"]


@record
class BackboneConfig(NetworkConfig):
    flow: FlowConfig = dataclasses.field(default_factory=FlowConfig)

    def __post_init__(self) -> None:
        NetworkConfig.__post_init__(self)
        if self.family == "siglip":
            raise ValueError("SigLIP has no language model, so its family is only for SPOC")


class Reading(NamedTuple):
    """The pass over a prompt. It is made once, for every draw, sampling step or spoken token that follows."""

    trace: Trace
    sighting: Sighting


def prefix_mask(mutual: Flags, present: Flags) -> Bool[Array, "batch token token"]:
    """The `mutual` tokens see each other both ways. The rest is causal, and nothing sees padding."""
    place = jnp.arange(present.shape[1])
    return ((place <= place[:, None])[None] | (mutual[:, :, None] & mutual[:, None])) & present[:, None]


class Backbone(Network[BackboneConfig]):
    def __init__(self, config: BackboneConfig, sizes: Sizes, rngs: nnx.Rngs) -> None:
        self.config, self.family, width = config, FAMILIES[config.family], config.language.width
        self.word_scale = width**0.5 if self.family.scales_words else 1
        self.words = learned_table(sizes.vocabulary, width, 1 / self.word_scale, rngs)
        self.add_eyes(sizes, width, config.family == "plain", rngs)
        self.language = Transformer(config.language, self.family.style, config.precision, rngs)

    @abc.abstractmethod
    def mutual(self, prompt: Prompt) -> Flags:
        """The tokens that see each other both ways."""

    @abc.abstractmethod
    def denoiser(self, inputs: Inputs, reading: Reading) -> Denoiser: ...

    def losses(self, batch: Batch, key: Key[Array, ""], dropout_key: Key[Array, ""] | None = None) -> Losses:
        return self.flow_losses(batch, self.read(batch.inputs, dropout_key), key)

    def flow_losses(self, batch: Batch, reading: Reading, key: Key[Array, ""]) -> Losses:
        return flow_losses(self.config.flow, self.denoiser(batch.inputs, reading), batch.actions, batch.valid, key)

    def sample(self, inputs: Inputs, keys: Key[Array, " batch"]) -> Float[Array, "batch horizon action"]:
        return flow_sample(self.config.flow, self.denoiser(inputs, self.read(inputs)), self.sizes.chunk, keys)

    def embed(self, ids: Int[AnyArray, "batch token"]) -> Float[Array, "batch token width"]:
        return (self.word_scale * self.words[ids]).astype(self.config.precision)

    def read(self, inputs: Inputs, dropout_key: Key[Array, ""] | None = None) -> Reading:
        prompt, words = inputs.prompt, self.embed(inputs.prompt.ids)
        sighting = self.look(inputs, words)
        inserted = jnp.take_along_axis(sighting.tokens, prompt.inserts[..., None], axis=1, mode="clip")
        x = jnp.where(prompt.inserts[..., None] < 0, words, inserted + words if self.family.patch else inserted)
        mask = prefix_mask(self.mutual(prompt), prompt.present)
        return Reading(self.language(x, mask, dropout_key=dropout_key), sighting)
