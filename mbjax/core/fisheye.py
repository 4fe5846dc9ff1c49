"""Turns a wide pinhole picture into what a fisheye lens would see, as MolmoBot does for the RB-Y1's head camera."""

import functools
import math
from typing import Annotated, NamedTuple

import numpy as np
import pydantic
from jaxtyping import Float, Int, UInt8, UInt16

from mbjax.core.config import record

ASPECT = 4 / 3  # A wider picture is first cropped to this.
WEIGHT_BITS = 8  # So that a weighted sum of bytes fits in 16 bits.
RADII = 1024  # In the table that inverts the distortion.


class Taps(NamedTuple):
    """The four bytes of a pinhole picture that each byte of the warped one blends."""

    index: Int[np.ndarray, "4 byte"]
    weight: UInt16[np.ndarray, "4 byte"]


@record
class Fisheye:
    """A pixel r focal lengths from the center shows the pinhole picture at r (1 + k1 r^2 + k2 r^4 + ...)."""

    coefficients: tuple[float, float, float, float] = (0.051, 0.144, 0.015, -0.018)
    fov_y_deg: Annotated[float, pydantic.Field(gt=0, lt=180)] = 120  # Sets the focal length, whatever the camera's is.
    cut: Annotated[float, pydantic.Field(ge=0, lt=0.5)] = 0.3  # The share that each edge loses after the warp.

    def size(self, width: int, height: int) -> tuple[int, int]:
        """The warped picture's width and height."""
        width, height = (side - 2 * int(self.cut * side) for side in _cropped(width, height))
        return width, height

    def warp(self, images: UInt8[np.ndarray, "*batch height width 3"]) -> UInt8[np.ndarray, "*batch rows columns 3"]:
        """Samples bilinearly, with black outside the picture."""
        *batch, height, width, _ = images.shape
        taps, pictures = _taps(self, width, height), images.reshape(-1, height * width * 3)
        warped = np.empty((len(pictures), taps.index.shape[1]), np.uint8)
        for picture, out in zip(pictures, warped, strict=True):  # One at a time stays in the processor's cache.
            total = np.full(len(out), 2 ** (WEIGHT_BITS - 1), np.uint16)
            for index, weight in zip(*taps, strict=True):
                total += picture.take(index, mode="wrap") * weight
            out[:] = total >> WEIGHT_BITS
        return warped.reshape(*batch, *self.size(width, height)[::-1], 3)

    def warp_points(
        self, points: Float[np.ndarray, "*batch 2"], width: int, height: int
    ) -> Float[np.ndarray, "*batch 2"]:
        """Maps (x, y) from 0 to 1 in the pinhole picture to the same in the warped one, or to NaN if it leaves."""
        size, offsets_px = np.array(self.size(width, height)), (points - 0.5) * (width, height)
        radii_px = np.linspace(0, np.linalg.norm(size / 2), RADII)
        stretch = self.stretch(radii_px, height)
        rising = slice(np.argmax(radii_px * stretch) + 1)  # Far out, the polynomial folds back.
        distances_px = np.linalg.norm(offsets_px, axis=-1, keepdims=True)
        warped = (
            offsets_px / np.interp(distances_px, (radii_px * stretch)[rising], stretch[rising], right=np.nan) / size
        )
        inside = (np.abs(warped) <= 0.5) & (np.abs(offsets_px) <= np.divide(_cropped(width, height), 2))
        return np.where(inside.all(-1, keepdims=True), warped + 0.5, np.nan).astype(np.float32)

    def stretch(self, radii_px: Float[np.ndarray, "*batch"], height: int) -> Float[np.ndarray, "*batch"]:
        """How many times further from the center a pixel's source is than the pixel."""
        focal_px = height / 2 / math.tan(math.radians(self.fov_y_deg) / 2)
        return np.polynomial.polynomial.polyval((radii_px / focal_px) ** 2, (1, *self.coefficients))


def _cropped(width: int, height: int) -> tuple[int, int]:
    """Both sides lose the same number of columns."""
    return width - 2 * max(int(width - ASPECT * height) // 2, 0), height


@functools.lru_cache(maxsize=8)
def _taps(fisheye: Fisheye, width: int, height: int) -> Taps:
    columns, rows = (np.arange(side) - (side - 1) / 2 for side in fisheye.size(width, height))
    offsets_px, center_px = np.stack(np.meshgrid(columns, rows), -1).reshape(-1, 2), (np.array([width, height]) - 1) / 2
    sources_px = center_px + offsets_px * fisheye.stretch(np.linalg.norm(offsets_px, axis=1, keepdims=True), height)
    corners = np.floor(sources_px) + np.array([(0, 0), (1, 0), (0, 1), (1, 1)])[:, None]
    # Rounding the running sum keeps the total exact, so a flat color stays as it is.
    running = np.round((1 - np.abs(corners - sources_px)).prod(-1).cumsum(0) * 2**WEIGHT_BITS)
    inside = (np.abs(corners - center_px) < np.divide(_cropped(width, height), 2)).all(-1)
    pixels, weights = (corners @ (1, width) * inside).astype(np.intp), np.diff(running, axis=0, prepend=0) * inside
    return Taps((3 * pixels[..., None] + np.arange(3)).reshape(4, -1), weights.repeat(3, axis=1).astype(np.uint16))
