"""Assets packed into arrays, which scenes point into and a data set stores once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int, UInt8

from mbjax.core.arrays import AnyArray, pad_rows
from mbjax.sim import poses
from mbjax.sim.assets.asset import Asset, Shape
from mbjax.sim.assets.meshes import Mesh

PATCH = 16  # Triangles are fetched and posed this many at a time.


class Patches(NamedTuple):
    """The meshes of many assets, cut into runs of `PATCH` triangles. Padding has no area."""

    first: Int[AnyArray, " asset"]
    size: Int[AnyArray, " asset"]
    corners: Float[AnyArray, "patch 3 3 triangle"]
    normals: Float[AnyArray, "patch 3 3 triangle"]
    uv_m: Float[AnyArray, "patch 3 2 triangle"]
    color: Float[AnyArray, "patch 3"]
    takes_material: Bool[AnyArray, " patch"]


class Colliders(NamedTuple):
    shape: Int[AnyArray, "*batch collider"]
    size: Float[AnyArray, "*batch collider 3"]
    pose: Float[AnyArray, "*batch collider 7"]

    def rounded_boxes(self) -> tuple[Float[AnyArray, "*batch collider 3"], Float[AnyArray, "*batch collider"]]:
        """Half sizes and radii. Each shape is a box grown by a radius: a capsule's is a line, a sphere's a point."""
        is_box, is_capsule = (self.shape == shape.value for shape in (Shape.BOX, Shape.CAPSULE))
        line = (is_capsule * self.size[..., 1])[..., None] * np.array([0, 0, 1], np.float32)
        return is_box[..., None] * self.size + line, ~is_box * self.size[..., 0]


class Bank(NamedTuple):
    """Asset 0 is empty, so zeros pad a scene. Texture 0 is plain white."""

    patches: Patches
    colliders: Colliders
    bounds: Float[AnyArray, "asset 2 3"]
    grasps: Float[AnyArray, "asset grasp 7"]
    grasp_count: Int[AnyArray, " asset"]
    textures: UInt8[AnyArray, "texture side side 3"]


def pack_bank(assets: Sequence[Asset], textures: UInt8[np.ndarray, "texture side side 3"]) -> Bank:
    """Packs `assets` at indices from 1."""
    assets = [Asset(), *assets]

    def table(rows: list[list], filler: object, dtype: type = np.float32) -> np.ndarray:
        width = max(map(len, rows))
        return np.array([row + [filler] * (width - len(row)) for row in rows], dtype)

    return Bank(
        patches=pack_patches([asset.meshes for asset in assets]),
        colliders=Colliders(
            shape=table([[item.shape for item in asset.colliders] for asset in assets], 0, np.int32),
            size=table([[item.size for item in asset.colliders] for asset in assets], (0, 0, 0)),
            pose=table([[item.pose for item in asset.colliders] for asset in assets], poses.upright()),
        ),
        bounds=np.array([asset.bounds() for asset in assets], np.float32),
        grasps=table([list(asset.grasps) for asset in assets], poses.upright()),
        grasp_count=np.array([len(asset.grasps) for asset in assets], np.int32),
        textures=textures,
    )


def pack_patches(assets: Sequence[Sequence[Mesh]]) -> Patches:
    meshes = [mesh for asset in assets for mesh in asset]

    def patches_in(mesh: Mesh) -> int:
        return -(-len(mesh.corners) // PATCH)

    def cut(field: str) -> np.ndarray:
        rows = np.concatenate([pad_rows(getattr(mesh, field), patches_in(mesh) * PATCH) for mesh in meshes])
        return np.ascontiguousarray(np.moveaxis(rows.reshape(-1, PATCH, *rows.shape[1:]), 1, -1), np.float32)

    sizes = np.array([sum(map(patches_in, asset)) for asset in assets], np.int32)
    repeats = list(map(patches_in, meshes))
    return Patches(
        first=np.cumsum(sizes, dtype=np.int32) - sizes,
        size=sizes,
        corners=cut("corners"),
        normals=cut("normals"),
        uv_m=cut("uv_m"),
        color=np.repeat(np.array([mesh.color or (1, 1, 1) for mesh in meshes], np.float32), repeats, axis=0),
        takes_material=np.repeat([mesh.color is None for mesh in meshes], repeats),
    )
