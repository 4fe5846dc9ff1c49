"""Frames are upright uint8 RGB everywhere. This is the one place that compresses them."""

from typing import Annotated, Literal

import numpy as np
import pydantic
import simplejpeg
from jaxtyping import UInt8

from mbjax.core.config import record


@record
class JpegConfig:
    quality: Annotated[int, pydantic.Field(ge=1, le=100)] = 90
    chroma: Literal["420", "444"] = "420"


def encode_jpeg(frame: UInt8[np.ndarray, "height width channel"], config: JpegConfig) -> bytes:
    """Compresses RGB, or RGB with a fourth byte of padding as the renderer writes it."""
    colorspace = "RGBX" if frame.shape[-1] == 4 else "RGB"
    return simplejpeg.encode_jpeg(np.ascontiguousarray(frame), config.quality, colorspace, config.chroma)


def decode_jpeg(jpeg: bytes | np.ndarray, into: np.ndarray | None = None) -> UInt8[np.ndarray, "height width 3"]:
    return simplejpeg.decode_jpeg(jpeg, buffer=into)
