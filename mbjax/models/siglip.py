"""The image and text encoders of SigLIP and of fixed-resolution SigLIP2, which have one architecture."""

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, Int

from mbjax.core.config import Count, record
from mbjax.models.layers import Attention, FeedForward, Precision, Tokens, dense, learned_table
from mbjax.models.transformer import Transformer, TransformerConfig
from mbjax.models.vision import VisionTransformer

Embeddings = Float[Array, "batch width"]


@record
class SiglipConfig:
    image_side: Count
    patch: Count
    image_transformer: TransformerConfig
    vocabulary: Count
    text_length: Count
    text_transformer: TransformerConfig


class ImageEncoder(VisionTransformer):
    """One learned query pools the patches."""

    def __init__(self, config: SiglipConfig, dtype: Precision, rngs: nnx.Rngs) -> None:
        sizes, patches_across = config.image_transformer, config.image_side // config.patch
        super().__init__(sizes, config.patch, patches_across**2, 3, dtype, rngs)
        self.seen_side = patches_across * config.patch  # 384 px in patches of 14 leave a margin that is never read.
        self.probe = learned_table(1, sizes.width, 1.0, rngs)
        self.pool = Attention(sizes.width, sizes.heads, dtype=dtype, rngs=rngs)
        self.mlp_norm = nnx.LayerNorm(sizes.width, dtype=dtype, rngs=rngs)
        self.mlp = FeedForward(sizes.width, sizes.mlp_width, sizes.width, dtype=dtype, rngs=rngs)

    def __call__(self, images: Float[Array, "batch side side 3"]) -> Embeddings:
        grid = self.patch_features(images[:, : self.seen_side, : self.seen_side])
        patches = grid.reshape(len(grid), -1, grid.shape[-1])
        probes = jnp.repeat(self.probe[None], len(grid), axis=0)
        pooled = self.pool.attend(probes, self.pool.remember(patches))[:, 0]
        return pooled + self.mlp(self.mlp_norm(pooled))


class TextEncoder(nnx.Module):
    """Trained with no mask and read out at the last position, so texts must be padded to the full length."""

    def __init__(self, config: SiglipConfig, dtype: Precision, rngs: nnx.Rngs) -> None:
        width = config.text_transformer.width
        self.words = learned_table(config.vocabulary, width, width**-0.5, rngs)
        self.positions = learned_table(config.text_length, width, width**-0.5, rngs)
        self.transformer = Transformer(config.text_transformer, "siglip", dtype, rngs)
        self.norm = nnx.LayerNorm(width, dtype=dtype, rngs=rngs)
        self.project = dense(width, config.image_transformer.width, dtype=dtype, rngs=rngs)
        self.dtype = dtype

    def token_features(self, ids: Int[Array, "batch token"]) -> Tokens:
        x = (self.words[ids] + self.positions[None]).astype(self.dtype)
        return self.norm(self.transformer(x)[-1])

    def __call__(self, ids: Int[Array, "batch token"]) -> Embeddings:
        return self.project(self.token_features(ids)[:, -1])


class Siglip(nnx.Module):
    def __init__(self, config: SiglipConfig, dtype: Precision, rngs: nnx.Rngs) -> None:
        self.image, self.text = ImageEncoder(config, dtype, rngs), TextEncoder(config, dtype, rngs)
