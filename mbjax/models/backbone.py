"""A vision-language model, which MolmoBot and Pi0 each extend with an action expert."""

import abc
import dataclasses

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, Key

from mbjax.core.config import record
from mbjax.core.episode import Batch, Inputs
from mbjax.core.numeric import AnyArray
from mbjax.models.families import FAMILIES
from mbjax.models.flow import Denoiser, FlowConfig, Losses, flow_losses, flow_sample
from mbjax.models.layers import learned_table
from mbjax.models.network import Network, NetworkConfig, Sizes
from mbjax.models.transformer import Trace, Transformer

Flags = Bool[AnyArray, "batch token"]


@record
class BackboneConfig(NetworkConfig):
    flow: FlowConfig = dataclasses.field(default_factory=FlowConfig)

    def __post_init__(self) -> None:
        NetworkConfig.__post_init__(self)
        if self.family == "siglip":
            raise ValueError("SigLIP has no language model, so its family is only for SPOC")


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
    def denoiser(self, inputs: Inputs, dropout_key: Key[Array, ""] | None = None) -> Denoiser:
        """Reads the prompt once, for every draw or sampling step that follows."""

    def losses(self, batch: Batch, key: Key[Array, ""], dropout_key: Key[Array, ""] | None = None) -> Losses:
        return flow_losses(self.config.flow, self.denoiser(batch.inputs, dropout_key), batch.actions, batch.valid, key)

    def sample(self, inputs: Inputs, keys: Key[Array, " batch"]) -> Float[Array, "batch horizon action"]:
        return flow_sample(self.config.flow, self.denoiser(inputs), self.sizes.chunk, keys)

    def read(
        self, inputs: Inputs, mutual: Flags, dropout_key: Key[Array, ""] | None = None
    ) -> tuple[Trace, Float[Array, "batch hint"] | None]:
        """The language model's pass over the prompt, and what the pointer has found."""
        prompt = inputs.prompt
        words = (self.word_scale * self.words[prompt.ids]).astype(self.config.precision)
        seen, hint = self.look(inputs, words)
        inserted = jnp.take_along_axis(seen, prompt.inserts[..., None], axis=1, mode="clip")
        x = jnp.where(prompt.inserts[..., None] < 0, words, inserted + words if self.family.patch else inserted)
        return self.language(x, prefix_mask(mutual, prompt.present), dropout_key=dropout_key), hint
