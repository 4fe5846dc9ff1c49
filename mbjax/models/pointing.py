"""Points in pictures: those that a prompt gives, and those that a small model finds for itself."""

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float

from mbjax.core.config import Count, record
from mbjax.core.numeric import AnyArray
from mbjax.models.layers import Dense, Precision, learned_table, sinusoid
from mbjax.models.vision import patchify

MAX_POINTS, POINT_WAVES = 2, 64


class PointTokens(nnx.Module):
    """A token for each point of a prompt: sinusoids of its coordinates, mapped, and a learned mark of its place."""

    def __init__(self, width: int, dtype: Precision, rngs: nnx.Rngs) -> None:
        self.embed = Dense(2 * POINT_WAVES, width, dtype=dtype, rngs=rngs)
        self.marks = learned_table(MAX_POINTS, width, 0.5, rngs)

    def __call__(self, points: Float[AnyArray, "batch point 2"]) -> Float[Array, "batch point width"]:
        tokens = self.embed(sinusoid(100 * jnp.nan_to_num(points), POINT_WAVES, 100).reshape(*points.shape[:2], -1))
        return tokens + self.marks[None].astype(tokens.dtype)


@record
class PointingConfig:
    stride: Count = 4  # Pixels along each side of a cell of the stem.
    channels: Count = 32
    points: Count = 2  # In each image.


class Pointer(nnx.Module):
    """A stem of fine features. The instruction scores its cells, and a spatial softmax turns the scores into points.

    This is not in the paper, whose pretrained backbones can point already. From scratch and in minutes on a CPU,
    attention alone does not learn which object a phrase names.
    """

    def __init__(self, config: PointingConfig, text_width: int, dtype: Precision, rngs: nnx.Rngs) -> None:
        self.config = config
        self.stem = Dense(3 * config.stride**2, config.channels, dtype=dtype, rngs=rngs)
        self.query = Dense(text_width, config.points * config.channels, dtype=dtype, rngs=rngs)

    def __call__(
        self,
        images: Float[Array, "batch slot height width 3"],
        text: Float[Array, "batch text_width"],
        seen: Bool[AnyArray, "batch slot"],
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
        found = 3 * jnp.concatenate([mean_x, mean_y, square - mean_x**2 - mean_y**2], axis=-1)
        return features, found * jnp.tile(seen, (1, 3 * self.config.points))
