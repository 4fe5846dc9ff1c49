"""From an image to the language model's tokens: a vision transformer, then attention pooling."""

import dataclasses

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from mbjax.core.config import Count, record
from mbjax.models.layers import Attention, FeedForward, Precision, Tokens, dense, learned_table
from mbjax.models.transformer import Transformer, TransformerConfig

POOL = 2

Grid = Float[Array, "batch row column channel"]


@record
class VisionConfig:
    image_height: Count = 64
    image_width: Count = 64
    patch: Count = 16
    transformer: TransformerConfig = dataclasses.field(default_factory=TransformerConfig)

    def __post_init__(self) -> None:
        if self.image_height % (self.patch * POOL) or self.image_width % (self.patch * POOL):
            raise ValueError(f"the image's sides must be multiples of {POOL} patches, {self.patch * POOL} pixels")


def cut_cells(grid: Grid, side: int) -> Float[Array, "batch cell_row cell_column cell channel"]:
    batch, rows, columns, channels = grid.shape
    cells = grid.reshape(batch, rows // side, side, columns // side, side, channels).swapaxes(2, 3)
    return cells.reshape(batch, rows // side, columns // side, side * side, channels)


def patchify(grid: Grid, side: int) -> Float[Array, "batch cell_row cell_column features"]:
    cells = cut_cells(grid, side)
    return cells.reshape(*cells.shape[:3], -1)


class VisionTransformer(nnx.Module):
    """From patches to their features. Each encoder that extends it pools them in its own way."""

    def __init__(
        self, config: TransformerConfig, patch: int, patches: int, channels: int, dtype: Precision, rngs: nnx.Rngs
    ) -> None:
        self.patch = patch
        self.embed = dense(patch**2 * channels, config.width, dtype=dtype, rngs=rngs)
        self.positions = learned_table(patches, config.width, 0.5, rngs)
        self.transformer = Transformer(config, "siglip", dtype, rngs)
        self.norm = nnx.LayerNorm(config.width, dtype=dtype, rngs=rngs)

    def patch_features(self, image: Float[Array, "batch _row _column _channel"]) -> Grid:
        grid = self.embed(patchify(image, self.patch))
        x = grid.reshape(len(grid), -1, grid.shape[-1]) + self.positions[None].astype(grid.dtype)
        return self.norm(self.transformer(x)[-1]).reshape(grid.shape)


class VisionEncoder(VisionTransformer):
    """Reads pixels, or the features of a stem that has already shrunk the image `stride` times."""

    def __init__(
        self, config: VisionConfig, channels: int, stride: int, outputs: int, dtype: Precision, rngs: nnx.Rngs
    ) -> None:
        patches, width = config.image_height * config.image_width // config.patch**2, config.transformer.width
        super().__init__(config.transformer, config.patch // stride, patches, channels, dtype, rngs)
        self.pool = Attention(width, config.transformer.heads, dtype=dtype, rngs=rngs)
        self.project = FeedForward(width, config.transformer.mlp_width, outputs, gated=True, dtype=dtype, rngs=rngs)

    def __call__(self, image: Float[Array, "batch _row _column _channel"]) -> Tokens:
        grid = self.patch_features(image)
        windows = cut_cells(grid, POOL).reshape(-1, POOL * POOL, grid.shape[-1])
        pooled = self.pool.attend(jnp.mean(windows, axis=1, keepdims=True), self.pool.remember(windows))
        return self.project(pooled.reshape(len(grid), -1, grid.shape[-1]))
