"""From an image to a model's tokens: a vision transformer, then a connector."""

import dataclasses
from typing import Literal

import jax.numpy as jnp
import numpy as np
import pydantic
from flax import nnx
from jaxtyping import Array, Float

from mbjax.core.config import Count, record
from mbjax.core.numeric import AnyArray
from mbjax.models.layers import Attention, Dense, FeedForward, Precision, Tokens, learned_table
from mbjax.models.pixels import Resize
from mbjax.models.transformer import SIGLIP, Transformer, TransformerConfig, make_norm

Grid = Float[AnyArray, "batch row column channel"]


@record
class VisionConfig:
    image_height: Count = 64
    image_width: Count = 64
    resize: Resize = "stretch"
    patch: Count = 16
    transformer: TransformerConfig = dataclasses.field(default_factory=TransformerConfig)
    taps: tuple[pydantic.NonNegativeInt, ...] = ()  # Layers whose features are joined. With none, the last, normalized.
    # `attention` pools each window and has a gated MLP, as Molmo2 does. The others map a window's patches side by
    # side: `linear` as SmolVLM does, and `affine`, with a bias, as PaliGemma does.
    connector: Literal["attention", "linear", "affine"] = "attention"
    window: Count = 2  # In patches, along each side.
    connector_width: Count | None = None  # Of the gated MLP. By default the transformer's.

    def __post_init__(self) -> None:
        step = self.patch * (1 if self.connector == "attention" else self.window)
        if self.image_height % step or self.image_width % step:
            raise ValueError(f"the image's sides must be multiples of {step} pixels")
        if max(self.taps, default=0) >= self.transformer.depth:
            raise ValueError("taps must be below the transformer's depth")

    @property
    def grid(self) -> tuple[int, int]:
        return self.image_height // self.patch, self.image_width // self.patch

    @property
    def tokens(self) -> int:
        """Of one image."""
        rows, columns = (-(-side // self.window) for side in self.grid)
        return rows * columns


def cut_cells(grid: Grid, side: int) -> Float[AnyArray, "batch cell_row cell_column cell channel"]:
    batch, rows, columns, channels = grid.shape
    cells = grid.reshape(batch, rows // side, side, columns // side, side, channels).swapaxes(2, 3)
    return cells.reshape(batch, rows // side, columns // side, side * side, channels)


def patchify(grid: Grid, side: int) -> Float[AnyArray, "batch cell_row cell_column features"]:
    cells = cut_cells(grid, side)
    return cells.reshape(*cells.shape[:3], -1)


class VisionTransformer(nnx.Module):
    """From patches to their features. Each encoder that extends it pools them in its own way.

    It reads pixels, or the `channels` features of a stem that has already shrunk the image `stride` times.
    """

    def __init__(
        self, config: VisionConfig, dtype: Precision, rngs: nnx.Rngs, channels: int = 3, stride: int = 1
    ) -> None:
        self.config, self.patch, sizes = config, config.patch // stride, config.transformer
        self.embed = Dense(self.patch**2 * channels, sizes.width, dtype=dtype, rngs=rngs)
        self.positions = learned_table(config.grid[0] * config.grid[1], sizes.width, 0.5, rngs)
        self.transformer = Transformer(sizes, SIGLIP, dtype, rngs)
        if not config.taps:
            self.norm = make_norm(sizes, SIGLIP, dtype, rngs)

    def patch_features(self, image: Float[AnyArray, "batch _row _column _channel"]) -> Grid:
        grid, taps = self.embed(patchify(image, self.patch)), self.config.taps
        trace = self.transformer(grid.reshape(len(grid), -1, grid.shape[-1]) + self.positions[None].astype(grid.dtype))
        features = jnp.concatenate([trace.hidden[tap] for tap in taps], axis=-1) if taps else self.norm(trace.last)
        return features.reshape(*grid.shape[:3], -1)


class VisionEncoder(VisionTransformer):
    def __init__(
        self, config: VisionConfig, outputs: int, dtype: Precision, rngs: nnx.Rngs, channels: int = 3, stride: int = 1
    ) -> None:
        super().__init__(config, dtype, rngs, channels, stride)
        sizes = config.transformer
        features = sizes.width * max(len(config.taps), 1)
        if config.connector == "attention":
            self.pool = Attention(sizes.width, sizes.heads, inputs=features, dtype=dtype, rngs=rngs)
            hidden = config.connector_width or sizes.mlp_width
            self.project = FeedForward(sizes.width, hidden, outputs, gate="silu", dtype=dtype, rngs=rngs)
        else:
            bias = config.connector == "affine"
            self.project = Dense(features * config.window**2, outputs, bias=bias, dtype=dtype, rngs=rngs)

    def __call__(self, image: Float[AnyArray, "batch _row _column _channel"]) -> Tokens:
        grid = self.patch_features(image)
        pooled = self._pool(grid) if self.config.connector == "attention" else patchify(grid, self.config.window)
        return self.project(pooled.reshape(len(grid), -1, pooled.shape[-1]))

    def _pool(self, grid: Grid) -> Float[Array, "window 1 width"]:
        """Each window's mean attends to its patches. A window that overhangs the edge has fewer of them."""
        side = self.config.window
        margins = ((0, 0), *((0, -count % side) for count in grid.shape[1:3]), (0, 0))
        windows = cut_cells(jnp.pad(grid, margins), side).reshape(-1, side * side, grid.shape[-1])
        inside = cut_cells(np.pad(np.ones((1, *grid.shape[1:3], 1), bool), margins), side).reshape(-1, 1, side * side)
        inside = jnp.tile(inside, (len(grid), 1, 1))
        means = windows.sum(axis=1, keepdims=True) / inside.sum(axis=2, keepdims=True).astype(grid.dtype)
        return self.pool.attend(means, self.pool.remember(windows), inside)
