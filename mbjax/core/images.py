"""Frames are upright uint8 RGB everywhere. This is the one place that compresses them, or resizes them for a policy."""

from typing import Annotated, Literal

import jax
import jax.numpy as jnp
import numpy as np
import pydantic
import simplejpeg
from jaxtyping import Array, Float, UInt8

from mbjax.core.arrays import AnyArray
from mbjax.core.config import record
from mbjax.core.errors import InputError


@record
class JpegConfig:
    quality: Annotated[int, pydantic.Field(ge=1, le=100)] = 90
    chroma: Literal["420", "444"] = "420"


def encode_jpeg(frame: UInt8[np.ndarray, "height width channel"], config: JpegConfig) -> bytes:
    """Compresses RGB, or RGB with a fourth byte of padding as the renderer writes it."""
    colorspace = "RGBX" if frame.shape[-1] == 4 else "RGB"
    return simplejpeg.encode_jpeg(np.ascontiguousarray(frame), config.quality, colorspace, config.chroma)


def decode_jpeg(jpeg: bytes | np.ndarray) -> UInt8[np.ndarray, "height width 3"]:
    return simplejpeg.decode_jpeg(jpeg)


def prepare_images(
    frames: UInt8[AnyArray, "*batch height width 3"], height: int, width: int
) -> Float[Array, "*batch {height} {width} 3"]:
    """A model's input, in training and on the robot alike: stretched to size, with values in [-1, 1]."""
    if frames.dtype != np.uint8:
        raise InputError(f"Frames must be uint8 from 0 to 255, not {frames.dtype}.")
    scaled = jnp.asarray(frames, jnp.float32) / 127.5 - 1
    return jax.image.resize(scaled, (*frames.shape[:-3], height, width, 3), "bilinear").clip(-1, 1)
