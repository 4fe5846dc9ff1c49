"""Frames are upright uint8 RGB everywhere. This is the one place that compresses them, or fits them to a camera."""

from typing import Annotated, Literal

import numpy as np
import pydantic
import simplejpeg
from jaxtyping import UInt8
from PIL import Image

from mbjax.core.config import record
from mbjax.core.errors import InputError

ASPECT_TOLERANCE = 0.03  # MolmoSpaces has drawn both 624 x 352 and 640 x 368.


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


def fit_frame(camera: str, frame: object, width: int, height: int) -> UInt8[np.ndarray, "{height} {width} 3"]:
    """A real camera's frame at the size that a policy was trained on. It may lose black bars, but never its shape."""
    if not isinstance(frame, np.ndarray) or frame.dtype != np.uint8 or frame.shape[2:] != (3,) or not frame.size:
        found = f"{frame.dtype} of shape {frame.shape}" if isinstance(frame, np.ndarray) else type(frame).__name__
        raise InputError(f"Camera {camera!r} must give a uint8 RGB array of shape (height, width, 3), not {found}.")

    def has_shape(picture: np.ndarray) -> bool:
        return abs(picture.shape[1] * height / (picture.shape[0] * width) - 1) <= ASPECT_TOLERANCE

    if not has_shape(picture := frame) and not has_shape(picture := _without_bars(frame)):
        raise InputError(
            f"Camera {camera!r} shows {picture.shape[1]} x {picture.shape[0]} pixels, and the policy was trained on "
            f"{width} x {height}. Crop it to that shape."
        )
    if picture.shape[:2] == (height, width):
        return picture
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.BILINEAR))


def _without_bars(frame: np.ndarray) -> np.ndarray:
    """Padding is pure black, and as thick on both sides."""
    for axis in (0, 1):
        lit = frame.max(axis=1 - axis).max(axis=1) > 0
        bar = min(lit.argmax(), lit[::-1].argmax())
        frame = frame.take(range(bar, len(lit) - bar), axis)
    return frame
