"""Frames are upright uint8 RGB everywhere. This is the one place that compresses them, or fits them to a camera."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
import pydantic
import simplejpeg
from jaxtyping import UInt8
from PIL import Image

from mbjax.core.config import record
from mbjax.core.embodiment import Camera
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


def fit_frame(camera: Camera, frame: object) -> UInt8[np.ndarray, "height width 3"]:
    """A real camera's frame as a policy was trained on it. It may lose black bars, but takes no other shape."""
    if not isinstance(frame, np.ndarray) or frame.dtype != np.uint8 or frame.shape[2:] != (3,) or not frame.size:
        found = f"{frame.dtype} of shape {frame.shape}" if isinstance(frame, np.ndarray) else type(frame).__name__
        raise InputError(f"Camera {camera.name!r} must give uint8 RGB of shape (height, width, 3), not {found}.")
    size, picture = camera.seen_size, frame
    width, height = camera.real_size or size

    def fits(picture: np.ndarray) -> bool:
        return picture.shape[1::-1] == size or same_shape(picture.shape[1::-1], (width, height))

    if not fits(picture) and not fits(picture := _without_bars(frame)):
        raise InputError(
            f"Camera {camera.name!r} shows {picture.shape[1]} x {picture.shape[0]} pixels, and the policy was "
            f"trained on {width} x {height}. Crop it to that shape."
        )
    return stretched(picture, size)


def stretched(frame: UInt8[np.ndarray, "_height _width 3"], size: tuple[int, int]) -> UInt8[np.ndarray, "_ _ 3"]:
    """To a width and a height."""
    if frame.shape[1::-1] == size:
        return frame
    return np.asarray(Image.fromarray(frame).resize(size, Image.Resampling.BILINEAR))


def same_shape(size: Sequence[int], other: Sequence[int]) -> bool:
    return abs(size[0] * other[1] / (size[1] * other[0]) - 1) <= ASPECT_TOLERANCE


def _without_bars(frame: np.ndarray) -> np.ndarray:
    """Padding is pure black, and as thick on both sides, to within a pixel."""
    for axis in (0, 1):
        lit = frame.max(axis=1 - axis).max(axis=1) > 0
        bars = np.array([lit.argmax(), lit[::-1].argmax()])
        before, after = np.minimum(bars, bars.min() + 1)
        frame = frame.take(range(before, len(lit) - after), axis)
    return frame
