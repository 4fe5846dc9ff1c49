"""The one way from frames to a model's input."""

from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8

from mbjax.core.errors import InputError
from mbjax.core.numeric import AnyArray

# `stretch_aliased` skips the smoothing before it shrinks, as Molmo2 does. `pad` keeps the shape, between black bars.
Resize = Literal["stretch", "stretch_aliased", "pad"]


def prepare_images(
    frames: UInt8[AnyArray, "*batch height width 3"], height: int, width: int, resize: Resize = "stretch"
) -> Float[Array, "*batch {height} {width} 3"]:
    """A model's input, in training and on the robot alike: resized, with values in [-1, 1]."""
    if frames.dtype != np.uint8:
        raise InputError(f"Frames must be uint8 from 0 to 255, not {frames.dtype}.")
    scaled, batch, size = jnp.asarray(frames, jnp.float32) / 127.5 - 1, frames.shape[:-3], np.array([height, width])
    inner = size
    if resize == "pad":
        inner = np.maximum(np.multiply(frames.shape[-3:-1], min(size / frames.shape[-3:-1])) + 1e-6, 1).astype(int)
    resized = jax.image.resize(scaled, (*batch, *inner, 3), "bilinear", antialias=resize != "stretch_aliased")
    bars = [(spare // 2, spare - spare // 2) for spare in size - inner]
    return jnp.pad(resized.clip(-1, 1), [(0, 0)] * len(batch) + bars + [(0, 0)], constant_values=-1)
