"""Actions as classes: bins that each hold an equal share of the training data."""

from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from mbjax.core.numeric import AnyArray, floats
from mbjax.core.statistics import Statistics

# The paper takes the likeliest bin. Where a small model spreads its belief over many, the median is far steadier.
Decoding = Literal["likeliest", "median"]
Scores = Float[AnyArray, "batch horizon action bin"]


class Bins:
    """A bin reaches up to its right edge, and decodes to it. Actions are clipped to the 1st and 99th percentiles."""

    def __init__(self, statistics: Statistics) -> None:
        low, high = floats([statistics.action.q01, statistics.action.q99])[..., None]
        self.edges = np.clip(floats(statistics.bin_edges), low, high)[None]
        self.edges[..., -1:] = high
        self.filled = np.diff(self.edges, axis=-1, prepend=-np.inf) > 0  # Repeated edges leave bins empty.

    def encode(self, actions: Float[AnyArray, "batch horizon action"]) -> Int[Array, "batch horizon action"]:
        return jnp.sum(self.edges < jnp.minimum(actions, self.edges[..., -1])[..., None], axis=-1)

    def losses(self, scores: Scores, actions: Float[AnyArray, "batch horizon action"]) -> Float[Array, "batch horizon"]:
        chosen = jnp.take_along_axis(scores, self.encode(actions)[..., None], axis=-1)[..., 0]
        return jnp.mean(jax.nn.logsumexp(scores, axis=-1, where=self.filled) - chosen, axis=-1)

    def decode(self, scores: Scores, decoding: Decoding) -> Float[Array, "batch horizon action"]:
        shares = jax.nn.softmax(scores, where=self.filled)
        chosen = jnp.argmax(shares if decoding == "likeliest" else shares.cumsum(axis=-1) >= 0.5, axis=-1)
        values = jnp.take_along_axis(jnp.broadcast_to(self.edges, scores.shape), chosen[..., None], axis=-1)[..., 0]
        return jnp.where(jnp.isfinite(shares).all(axis=-1), values, jnp.nan)  # A broken model must not pick bin 0.
