"""The things and textures that scenes hold. Each is named by its content, so a data set stores it once."""

import dataclasses
import functools
from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Float, UInt8

from mbjax.core.arrays import from_named, single_precision, to_named, tree_digest
from mbjax.sim.assets import colliders as collider_shapes
from mbjax.sim.assets import meshes
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.assets.meshes import Mesh

DIGEST_CHARACTERS = 24


@dataclasses.dataclass(frozen=True, eq=False)
class Texture:
    """A square picture that repeats. Its side is a power of two."""

    pixels: UInt8[np.ndarray, "side side 3"]

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Texture":
        return cls(arrays["pixels"])

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"pixels": self.pixels}

    @functools.cached_property
    def digest(self) -> str:
        return tree_digest(self.pixels)[:DIGEST_CHARACTERS]


WHITE = Texture(np.full((1, 1, 3), 255, np.uint8))


@dataclasses.dataclass(frozen=True, eq=False)
class Asset:
    """Looks and contacts are separate. A prop's origin is its center of mass, and it rests with its z axis up."""

    mesh: Mesh
    colliders: Colliders
    image: Texture

    @classmethod
    def of(cls, looks: Sequence[Mesh], colliders: Sequence[Colliders] = (), image: Texture = WHITE) -> "Asset":
        return cls(*jax.tree.map(single_precision, (meshes.join(looks), collider_shapes.join(colliders))), image)

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Asset":
        mesh, colliders = from_named(Mesh, arrays, "mesh/"), from_named(Colliders, arrays, "colliders/")
        return cls(mesh, colliders, Texture(arrays["image"]))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return to_named({"mesh": self.mesh, "colliders": self.colliders, "image": self.image.pixels})

    @functools.cached_property
    def digest(self) -> str:
        return tree_digest((self.mesh, self.colliders, self.image.pixels))[:DIGEST_CHARACTERS]

    @functools.cached_property
    def bounds(self) -> Float[np.ndarray, "2 3"]:
        """The lowest and the highest corner of the box around the colliders, or around the mesh if there are none."""
        if len(self.colliders.shape):
            return self.colliders.bounds()
        return np.stack([self.mesh.corners.min((0, 1)), self.mesh.corners.max((0, 1))])

    @functools.cached_property
    def radius_m(self) -> float:
        """Of the circle about the z axis that holds the mesh."""
        return np.linalg.norm(self.mesh.corners[..., :2], axis=-1).max()
