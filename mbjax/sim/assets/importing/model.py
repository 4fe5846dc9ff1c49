"""A file's triangles and colors at full detail, in one form for all formats."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, UInt8
from numpy.typing import ArrayLike
from PIL import Image
from scipy import ndimage

from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.assets import colliders as collider_shapes
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.assets.importing.pictures import to_rgb

MAX_TRIANGLES = 2_000_000
MAX_IMAGE_SIDE = 1024
UNPAINTED = (0.62, 0.63, 0.65)
NO_IMAGE = -1


class Part(NamedTuple):
    """Triangles of one material."""

    corners: Float[np.ndarray, "triangle 3 3"]
    color: ArrayLike = UNPAINTED  # For all, or for each corner.
    uv: ArrayLike = 0  # From the image's top left. The image repeats.
    image: Image.Image | None = None


class Samples(NamedTuple):
    triangle: Int[np.ndarray, " sample"]
    weights: Float[np.ndarray, "sample 3"]  # Of its corners.

    def of(self, values: Float[np.ndarray, "triangle 3 n"]) -> Float[np.ndarray, "sample n"]:
        return np.einsum("sc,scn->sn", self.weights, values[self.triangle])


class Model(NamedTuple):
    corners: Float[np.ndarray, "triangle 3 3"]
    color: Float[np.ndarray, "triangle 3 3"]
    uv: Float[np.ndarray, "triangle 3 2"]
    image: Int[np.ndarray, " triangle"]
    images: tuple[UInt8[np.ndarray, "_height _width 3"], ...]
    # Only MJCF has these.
    colliders: Colliders = collider_shapes.NONE
    mass_kg: float | None = None

    @classmethod
    def of(cls, parts: Sequence[Part]) -> "Model":
        count = sum(len(part.corners) for part in parts)
        check_count(count)
        images = {id(part.image): part.image for part in parts if part.image is not None}
        numbers = {key: number for number, key in enumerate(images)}
        columns = [
            (
                np.asarray(part.corners, float),
                np.full(part.corners.shape, part.color, np.float32),
                np.nan_to_num(np.full((len(part.corners), 3, 2), part.uv, np.float32), posinf=0, neginf=0),
                np.full(len(part.corners), numbers.get(id(part.image), NO_IMAGE)),
            )
            for part in parts
        ]
        corners, color, uv, image = map(np.concatenate, zip(*columns, strict=True))
        if not np.isfinite(corners).all():
            raise InputError("Some of its vertices are NaN or infinite.")
        real = areas_and_normals(corners)[0] > 0
        if not real.any():
            raise InputError("None of its triangles has an area.")
        return cls(corners[real], color[real], uv[real], image[real], tuple(map(_pixels, images.values())))

    def scaled(self, factor: float) -> "Model":
        shape, size, pose = self.colliders
        colliders = Colliders(shape, size * factor, pose * np.repeat([factor, 1], [3, 4]))
        return self._replace(corners=self.corners * factor, colliders=colliders)

    def moved(self, pose: poses.Pose) -> "Model":
        return self._replace(corners=self.corners @ poses.axes(pose).T + pose[:3], colliders=self.colliders.moved(pose))

    def sample(self, count: int) -> Samples:
        """Spread evenly over the surface, and the same each time."""
        areas = areas_and_normals(self.corners)[0].cumsum()
        triangle = areas.searchsorted((np.arange(count) + 0.5) * (areas[-1] / count))
        # This sequence, from the plastic number, leaves no large gaps in any run of it.
        square = (np.arange(count)[:, None] * np.array([0.7548776662466927, 0.5698402909980532]) + 0.5) % 1
        folded = np.where(square.sum(1, keepdims=True) > 1, 1 - square, square)
        return Samples(triangle, np.column_stack([folded, 1 - folded.sum(1)]))

    def colors_at(self, samples: Samples) -> Float[np.ndarray, "sample 3"]:
        colors, uv, image = samples.of(self.color), samples.of(self.uv), self.image[samples.triangle]
        for number, pixels in enumerate(self.images):
            shown = image == number
            places = (uv[shown, ::-1] % 1 * pixels.shape[:2] - 0.5).T
            for channel in range(3):
                texels = ndimage.map_coordinates(pixels[..., channel], places, float, order=1, mode="nearest")
                colors[shown, channel] *= texels / 255
        return colors.clip(0, 1)


def check_count(triangles: int) -> None:
    if not triangles:
        raise InputError("It holds no triangles.")
    if triangles > MAX_TRIANGLES:
        raise InputError(f"It has {triangles:,} triangles, and the limit is {MAX_TRIANGLES:,}. Simplify it first.")


def areas_and_normals(
    corners: Float[np.ndarray, "triangle 3 3"],
) -> tuple[Float[np.ndarray, " triangle"], Float[np.ndarray, "triangle 3"]]:
    cross = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    length = np.linalg.norm(cross, axis=1)
    return length / 2, cross / np.maximum(length, 1e-300)[:, None]


def _pixels(image: Image.Image) -> UInt8[np.ndarray, "height width 3"]:
    image = to_rgb(image)
    image.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
    return np.asarray(image)
