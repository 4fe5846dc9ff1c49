"""Points in pictures: those that a prompt gives, and those that a small model finds for itself."""

import jax
import jax.numpy as jnp
import pydantic
from flax import nnx
from jaxtyping import Array, Bool, Float

from mbjax.core.config import Count, record
from mbjax.core.numeric import AnyArray
from mbjax.models.layers import Dense, Precision, learned_table, sinusoid
from mbjax.models.transformer import scan_layers, stack_layers
from mbjax.models.vision import patchify

MAX_POINTS, POINT_WAVES = 2, 64

Heat = Float[Array, "batch slot row column"]  # The log-odds that the first point is in each cell, and not nowhere.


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
    # Convolutions after the stem, to tell things apart by more than color. With any, a point may also be nowhere.
    depth: pydantic.NonNegativeInt = 0
    glimpse: pydantic.NonNegativeInt = 0  # Values of each of a picture's tokens that also go into the hint.

    def __post_init__(self) -> None:
        if self.depth and self.stride % 2:
            raise ValueError("with a depth, stride must be even")


class Pointer(nnx.Module):
    """A stem of fine features. The instruction scores its cells, and a spatial softmax turns the scores into points.

    This is not in the paper, whose pretrained backbones can point already. From scratch and in minutes on a CPU,
    attention alone does not learn which object a phrase names.
    """

    def __init__(self, config: PointingConfig, text_width: int, dtype: Precision, rngs: nnx.Rngs) -> None:
        self.config, self.side, channels = config, config.stride // (2 if config.depth else 1), config.channels
        self.stem = Dense(3 * self.side**2, channels, dtype=dtype, rngs=rngs)
        self.query = Dense(text_width, config.points * channels, dtype=dtype, rngs=rngs)
        if config.depth:
            self.merge = Dense(4 * channels, channels, dtype=dtype, rngs=rngs)
            self.tell = Dense(3 * config.points, text_width, dtype=dtype, rngs=rngs)
            self.convolutions = stack_layers(
                config.depth, lambda rngs: nnx.Conv(channels, channels, (3, 3), dtype=dtype, rngs=rngs), rngs
            )

    def __call__(
        self,
        images: Float[Array, "batch slot height width 3"],
        text: Float[Array, "batch text_width"],
        seen: Bool[AnyArray, "batch slot"],
    ) -> tuple[Float[Array, "image row column channel"], Float[Array, "batch coordinate"], Heat | None]:
        """The stem's features of each image, and every point's (x, y) and spread, or with a depth its presence."""
        batch, features = len(images), self._features(2 * images.reshape(-1, *images.shape[2:]))
        rows, columns, channels = features.shape[1:]
        query = self.query(text).reshape(batch, -1, channels)
        scores = jnp.einsum("bpc,bnc->bpn", query, features.reshape(batch, -1, channels))
        scores = scores.reshape(batch, -1, rows * columns).astype(jnp.float32)
        x, y = jnp.meshgrid(jnp.linspace(-1, 1, columns), jnp.linspace(-1, 1, rows))
        moments = nnx.softmax(scores) @ jnp.stack([x, y, x * x + y * y], -1).reshape(-1, 3)
        (mean_x, mean_y, square), heat = jnp.unstack(moments, axis=-1), None
        found = [mean_x, mean_y, square - mean_x**2 - mean_y**2]
        if self.config.depth:
            presence = nnx.sigmoid(jax.nn.logsumexp(scores, axis=-1) - jnp.log(rows * columns))
            found, cells = [presence * mean_x, presence * mean_y, presence], scores[:, : seen.shape[1]]
            heat = cells.reshape(*seen.shape, rows, columns) - jnp.log(rows * columns)
        return features, 3 * jnp.concatenate(found, axis=-1) * jnp.tile(seen, (1, 3 * self.config.points)), heat

    def _features(self, images: Float[Array, "image height width 3"]) -> Float[Array, "image row column channel"]:
        x = nnx.relu(self.stem(patchify(images, self.side)))
        if not self.config.depth:
            return x
        x = nnx.relu(self.merge(patchify(x, 2)))
        return scan_layers(self.convolutions, lambda layer, x, _: (x + nnx.relu(layer(x)), None), x)[0] / 2


def pointing_losses(heat: Heat, points: Float[AnyArray, "batch slot point 2"]) -> Float[Array, "batch slot"]:
    """The cross-entropy of where the target is. Each pixel is shared among its four nearest cells."""
    real = ~jnp.isnan(points[..., 0])

    def shares(place: AnyArray, cells: int) -> Float[Array, "batch slot point cell"]:
        place = (jnp.nan_to_num(place) * cells - 0.5).clip(0, cells - 1)
        return nnx.relu(1 - jnp.abs(place[..., None] - jnp.arange(cells)[None, None, None]))

    down, across = shares(points[..., 1], heat.shape[2]), shares(points[..., 0], heat.shape[3])
    scores = jnp.einsum("bspr,bspc,bsrc->bsp", down, across, heat)
    total = nnx.softplus(jax.nn.logsumexp(heat, axis=(2, 3)))
    return total - (scores * real).sum(-1) / real.sum(-1).clip(1)
