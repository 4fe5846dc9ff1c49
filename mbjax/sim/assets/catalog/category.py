"""A kind of household object, and how its variants are drawn."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from mbjax.sim import poses
from mbjax.sim.assets import colliders, meshes
from mbjax.sim.assets.asset import WHITE, Asset
from mbjax.sim.assets.catalog.palette import draw_accents
from mbjax.sim.assets.catalog.parts import Part
from mbjax.sim.assets.catalog.pictures import Picture
from mbjax.sim.assets.colliders import Colliders, Shape
from mbjax.sim.assets.item import Item, Use

METERS_PER_MM = 0.001
SMALLEST_SCALE = 0.86
# The 2F-85's fingers draw back as they open, and miss anything that is wider and flatter than this.
WIDE_M, MIN_WIDE_HEIGHT_M = 0.035, 0.019

# The most by which a variant is also squeezed along x, y and z. Flat things keep the height that fingers need.
RIGID = (0.0, 0.0, 0.0)
ROUND = (0.0, 0.0, 0.06)
TALL = (0.0, 0.0, 0.2)
LONG = (0.18, 0.08, 0.0)
BOXY = (0.2, 0.2, 0.2)


@dataclasses.dataclass(frozen=True, eq=False)
class Category:
    """Sizes, in millimeters, and the mass are those of the largest variant. Long things lie along x."""

    nouns: tuple[str, ...]
    colors: tuple[str, ...]
    mass_g: float
    squeeze: tuple[float, float, float]
    body: Sequence[Part]
    _: dataclasses.KW_ONLY
    trim: Sequence[Part] = ()  # Seen but not touched.
    extras: Sequence[Part] = ()  # Trim, each of which half of the variants have.
    picture: Picture | None = None
    patterns: tuple[str, ...] = ("plain",)
    uses: tuple[Use, ...] = ("pickup",)

    def build(self, variant: int) -> Item:
        rng = np.random.default_rng([variant, *self.nouns[0].encode()])
        scale = rng.uniform(SMALLEST_SCALE, 1) * (1 - rng.random(3) * self.squeeze)
        _, width_m, height_m = np.ptp(self._colliders.bounds(), axis=0) * scale * METERS_PER_MM
        if "pickup" in self.uses and width_m > WIDE_M:
            scale[2] *= max(1, MIN_WIDE_HEIGHT_M / height_m)
        parts = [*self.body, *self.trim, *(extra for extra in self.extras if rng.random() < 0.5)]
        accents = draw_accents(rng)
        solid = _scaled(self._colliders, scale * METERS_PER_MM)
        centered = poses.upright(-_center_of_mass(solid))
        mesh = meshes.join([part.painted(accents) for part in parts]).scaled(scale * METERS_PER_MM).moved(centered)
        uv = np.where(mesh.look[:, None, None] == meshes.Look.IMAGE, mesh.uv, mesh.uv * METERS_PER_MM)
        image = self.picture(rng) if self.picture else WHITE
        return Item(
            asset=Asset.of([mesh._replace(uv=uv)], [solid.moved(centered)], image),
            nouns=self.nouns,
            uses=self.uses,
            mass_kg=float(self.mass_g / 1000 * scale.prod()),
            colors=self.colors,
            patterns=self.patterns,
        )

    @functools.cached_property
    def _colliders(self) -> Colliders:
        return colliders.join([part.colliders().moved(pose) for part in self.body for pose in part.placements()])


def _scaled(solid: Colliders, scale: Float[np.ndarray, " 3"]) -> Colliders:
    """Stretched along the axes. A slanted box would shear, so it follows its longer edges and stays square."""
    half, radius = solid.rounded_boxes()
    longest_first = np.argsort(-half, axis=1, kind="stable")
    axes, shear = np.linalg.qr(np.take_along_axis(scale[:, None] * poses.axes(solid.pose), longest_first[:, None], 2))
    stretch, restored = np.diagonal(shear, axis1=1, axis2=2), longest_first.argsort(1)
    axes = np.take_along_axis(axes * np.sign(stretch)[:, None], restored[:, None], 2)
    half = half * np.take_along_axis(np.abs(stretch), restored, 1)
    round_size = np.column_stack([radius * scale.min(), half[:, 2], 0 * radius])
    pose = [poses.from_matrix(*placed) for placed in zip(solid.pose[:, :3] * scale, axes, strict=True)]
    return Colliders(solid.shape, np.where(solid.shape[:, None] == Shape.BOX, half, round_size), np.array(pose))


def _center_of_mass(solid: Colliders) -> Float[np.ndarray, " 3"]:
    half, radius = solid.rounded_boxes()
    volumes = 8 * half.prod(1) + np.pi * radius**2 * (2 * half[:, 2] + 4 / 3 * radius)
    return volumes @ solid.pose[:, :3] / volumes.sum()
