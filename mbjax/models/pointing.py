"""Lets the instruction point at the image. This is not in the paper, whose pretrained backbone can do it already.

From scratch and in minutes on a CPU, attention alone does not learn which object a phrase names.
"""

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from mbjax.core.config import Count, record
from mbjax.models.layers import Precision, dense
from mbjax.models.vision import patchify


@record
class PointingConfig:
    stride: Count = 4  # Pixels along each side of a cell of the stem.
    channels: Count = 32
    points: Count = 2  # In each image.


class Pointer(nnx.Module):
    """A stem of fine features. The instruction scores its cells, and a spatial softmax turns the scores into points."""

    def __init__(self, config: PointingConfig, text_width: int, dtype: Precision, rngs: nnx.Rngs) -> None:
        self.config = config
        self.stem = dense(3 * config.stride**2, config.channels, dtype=dtype, rngs=rngs)
        self.query = dense(text_width, config.points * config.channels, dtype=dtype, rngs=rngs)

    def __call__(
        self, images: Float[Array, "batch camera height width 3"], text: Float[Array, "batch text_width"]
    ) -> tuple[Float[Array, "image row column channel"], Float[Array, "batch coordinate"]]:
        """The stem's features of each image, and every point's (x, y) and spread."""
        batch = len(images)
        features = nnx.relu(self.stem(patchify(2 * images.reshape(-1, *images.shape[2:]), self.config.stride)))
        rows, columns, channels = features.shape[1:]
        query = self.query(text).reshape(batch, -1, channels)
        scores = jnp.einsum("bpc,bnc->bpn", query, features.reshape(batch, -1, channels))
        heat = nnx.softmax(scores.reshape(batch, -1, rows * columns).astype(jnp.float32))
        x, y = jnp.meshgrid(jnp.linspace(-1, 1, columns), jnp.linspace(-1, 1, rows))
        mean_x, mean_y, square = jnp.unstack(heat @ jnp.stack([x, y, x * x + y * y], -1).reshape(-1, 3), axis=-1)
        return features, 3 * jnp.concatenate([mean_x, mean_y, square - mean_x**2 - mean_y**2], axis=-1)
