"""MolmoBot-SPOC (section 8.3 of the paper): a query for each value of a chunk picks one of its quantile bins."""

import dataclasses
from typing import Literal

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, Key

from mbjax.core.config import Count, record
from mbjax.core.episode import Batch, Inputs
from mbjax.models.bins import Bins, Decoding
from mbjax.models.flow import Losses
from mbjax.models.layers import NARROW, Dense, learned_table, sinusoid
from mbjax.models.network import Network, NetworkConfig, Sizes
from mbjax.models.siglip import TextEncoder
from mbjax.models.transformer import DECODER, Transformer, TransformerConfig, make_norm


@record
class SpocConfig(NetworkConfig):
    kind: Literal["spoc"] = "spoc"
    decoder: TransformerConfig = dataclasses.field(default_factory=TransformerConfig)
    text_length: Count = 64  # In tokens, at most.
    bins: Count = 256
    decoding: Decoding = "likeliest"

    def __post_init__(self) -> None:
        NetworkConfig.__post_init__(self)
        if self.family not in ("plain", "siglip"):
            raise ValueError(f"SPOC reads text with SigLIP's encoder, and not with {self.family}")


class Spoc(Network[SpocConfig]):
    """Its actions need no normalizing, since the bins follow their quantiles."""

    def __init__(self, config: SpocConfig, sizes: Sizes, bins: Bins, rngs: nnx.Rngs) -> None:
        self.config, self.bins, width, dtype = config, bins, config.decoder.width, config.precision
        self.text = TextEncoder(config.language, sizes.vocabulary, config.text_length, width, dtype, rngs)
        self.add_eyes(sizes, width, True, rngs)
        self.state_in = Dense(sizes.state, width, dtype=dtype, rngs=rngs)
        self.queries = learned_table(sizes.chunk[0] * sizes.chunk[1], width, 1.0, rngs)
        self.decoder = Transformer(config.decoder, DECODER, dtype, rngs)
        self.norm = make_norm(config.decoder, DECODER, dtype, rngs)
        self.logits = Dense(width, config.bins, NARROW, dtype=dtype, rngs=rngs)
        self.add_pointer(width, config.decoder.mlp_width, width, rngs)

    def losses(self, batch: Batch, key: Key[Array, ""], dropout_key: Key[Array, ""] | None = None) -> Losses:
        return self.bins.losses(self.scores(batch.inputs, dropout_key), batch.actions)

    def sample(self, inputs: Inputs, keys: Key[Array, " batch"]) -> Float[Array, "batch horizon action"]:
        return self.bins.decode(self.scores(inputs), self.config.decoding)

    def scores(
        self, inputs: Inputs, dropout_key: Key[Array, ""] | None = None
    ) -> Float[Array, "batch horizon action bin"]:
        prompt, config = inputs.prompt, self.config
        text_key, decoder_key = (None, None) if dropout_key is None else jax.random.split(dropout_key)
        text = self.text(prompt.ids, None if config.family == "siglip" else prompt.present[:, None], text_key)
        sighting = self.look(inputs, text)
        memory = jnp.concatenate([self.state_in(inputs.state)[:, None], text, sighting.tokens], axis=1)
        points = [~jnp.isnan(prompt.points[..., 0])] * self.sizes.point_tokens
        pictures = jnp.repeat(prompt.seen, config.vision.tokens, axis=1)
        present = jnp.hstack([jnp.ones((len(text), 1), bool), prompt.present, pictures, *points])

        count, width = self.queries.shape
        x = jnp.tile((self.queries[...] + sinusoid(jnp.arange(count), width)).astype(text.dtype), (len(text), 1, 1))
        if (hint := self.hint_from(sighting, inputs)) is not None:
            x += hint[:, None]
        x = self.decoder(x, context=(memory, present), dropout_key=decoder_key).last
        return self.logits(self.norm(x)).reshape(len(x), *self.sizes.chunk, -1).astype(jnp.float32)
