"""Point labels: a few pixels of each task object in each picture, as in section 7 of MolmoBot."""

import zlib

import numpy as np
from jaxtyping import Bool, Float, UInt8

POINTS, EROSIONS = 10, 2


def label_points(
    labels: UInt8[np.ndarray, "camera height width"], wanted: UInt8[np.ndarray, " object"]
) -> Float[np.ndarray, "camera object point 2"]:
    """Random pixels well inside each wanted label's mask, as (x, y) from 0 to 1. Missing ones are not a number."""
    points = np.full((len(labels), len(wanted), POINTS, 2), np.nan, np.float32)
    for own, picture in zip(points, np.ascontiguousarray(labels), strict=True):
        for into, label in zip(own, wanted, strict=True):
            mask = picture == label
            if not len(rows := np.flatnonzero(mask.any(1))):
                continue
            columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(0))
            inner = _eroded(mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
            pixels = np.flatnonzero(inner)
            # Seeded by the mask, so that the points are a function of the picture alone.
            rng = np.random.default_rng(zlib.crc32(pixels[:: len(pixels) // 64 + 1].tobytes()))
            y, x = np.divmod(rng.choice(pixels, min(POINTS, len(pixels)), replace=False), max(inner.shape[1], 1))
            into[: len(x)] = (np.column_stack([x + columns[0], y + rows[0]]) + EROSIONS + 0.5) / picture.shape[::-1]
    return points


def _eroded(mask: Bool[np.ndarray, "height width"]) -> Bool[np.ndarray, "_height _width"]:
    """Each erosion also crops a pixel from each side. SciPy's is twenty times slower."""
    for _ in range(EROSIONS):
        mask = mask[1:-1, 1:-1] & mask[:-2, 1:-1] & mask[2:, 1:-1] & mask[1:-1, :-2] & mask[1:-1, 2:]
    return mask
