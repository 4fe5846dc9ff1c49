"""The image and text encoders of SigLIP and of fixed-resolution SigLIP2, which have one architecture."""

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, Int, Key

from mbjax.core.config import Count, record
from mbjax.core.numeric import AnyArray
from mbjax.models.kernels import Mask
from mbjax.models.layers import Attention, Dense, FeedForward, Precision, Tokens, learned_table
from mbjax.models.transformer import SIGLIP, Transformer, TransformerConfig, make_norm
from mbjax.models.vision import VisionConfig, VisionTransformer

Embeddings = Float[Array, "batch width"]


@record
class SiglipConfig:
    image_side: Count  # 384 px in patches of 14 leave a margin that is never read.
    vision: VisionConfig
    vocabulary: Count
    text_length: Count
    language: TransformerConfig


class ImageEncoder(VisionTransformer):
    """One learned query pools the patches."""

    def __init__(self, config: VisionConfig, dtype: Precision, rngs: nnx.Rngs) -> None:
        super().__init__(config, dtype, rngs)
        sizes = config.transformer
        self.probe = learned_table(1, sizes.width, 1.0, rngs)
        self.pool = Attention(sizes.width, sizes.heads, dtype=dtype, rngs=rngs)
        self.mlp_norm = make_norm(sizes, SIGLIP, dtype, rngs)
        self.mlp = FeedForward(sizes.width, sizes.mlp_width, sizes.width, dtype=dtype, rngs=rngs)

    def __call__(self, images: Float[Array, "batch side side 3"]) -> Embeddings:
        grid = self.patch_features(images[:, : self.config.image_height, : self.config.image_width])
        patches = grid.reshape(len(grid), -1, grid.shape[-1])
        probes = jnp.repeat(self.probe[None], len(grid), axis=0)
        pooled = self.pool.attend(probes, self.pool.remember(patches))[:, 0]
        return pooled + self.mlp(self.mlp_norm(pooled))


class TextEncoder(nnx.Module):
    """The published ones were trained with no mask, so their texts must be padded to the full length."""

    def __init__(
        self, config: TransformerConfig, vocabulary: int, length: int, outputs: int, dtype: Precision, rngs: nnx.Rngs
    ) -> None:
        self.words = learned_table(vocabulary, config.width, 1.0, rngs)
        self.positions = learned_table(length, config.width, 0.1, rngs)
        self.transformer = Transformer(config, SIGLIP, dtype, rngs)
        self.norm = make_norm(config, SIGLIP, dtype, rngs)
        self.project = Dense(config.width, outputs, dtype=dtype, rngs=rngs)
        self.dtype = dtype

    def __call__(
        self, ids: Int[AnyArray, "batch token"], mask: Mask | None = None, dropout_key: Key[Array, ""] | None = None
    ) -> Tokens:
        x = (self.words[ids] + self.positions[None, : ids.shape[1]]).astype(self.dtype)
        return self.project(self.norm(self.transformer(x, mask, dropout_key=dropout_key).last))


class Siglip(nnx.Module):
    def __init__(self, config: SiglipConfig, dtype: Precision, rngs: nnx.Rngs) -> None:
        self.image, width = ImageEncoder(config.vision, dtype, rngs), config.vision.transformer.width
        self.text = TextEncoder(config.language, config.vocabulary, config.text_length, width, dtype, rngs)

    def embed_images(self, images: Float[Array, "batch side side 3"]) -> Embeddings:
        return self.image(images)

    def embed_texts(self, ids: Int[AnyArray, "batch token"]) -> Embeddings:
        return self.text(ids)[:, -1]
