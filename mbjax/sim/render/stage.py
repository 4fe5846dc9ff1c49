"""Packs the things of one scene into arrays of a few fixed sizes. A device never holds more than the scenes in use."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, UInt32

from mbjax.core.arrays import pad_rows, single_precision
from mbjax.core.numeric import AnyArray, floats
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.materials import Material
from mbjax.sim.assets.things import Thing
from mbjax.sim.render.mipmaps import pack_textures

PATCH = 16  # Triangles are culled, fetched and posed this many at a time.
# Patches, things and texels of the smallest stage. Each larger one, which is compiled apart, has so many times more.
SMALLEST, GROWTH = np.array([384, 64, 2**19]), np.array([4, 8, 4])


class Lighting(NamedTuple):
    """Point lights, of which the first few cast shadows. One that is far away serves as a directional light."""

    ambient: Float[AnyArray, "3"]
    position: Float[AnyArray, "light 3"]
    color: Float[AnyArray, "light 3"]
    focus: Float[AnyArray, "3"]  # Shadows are drawn around this point.


class Patches(NamedTuple):
    """Runs of triangles, in the frames of their things. Padding has no area."""

    triangles: Float[AnyArray, "row 28 triangle"]  # The fields of `Mesh`, flattened and joined.
    center: Float[AnyArray, "row 3"]
    radius: Float[AnyArray, " row"]  # 0 for padding.


class Paints(NamedTuple):
    color: Float[AnyArray, "thing 3"]
    texture: Int[AnyArray, " thing"]  # A handle from `pack_textures`, as `image` is.
    image: Int[AnyArray, " thing"]
    texture_size_m: Float[AnyArray, " thing"]
    gloss: Float[AnyArray, " thing"]
    shininess: Float[AnyArray, " thing"]

    @classmethod
    def of(cls, materials: Sequence[Material], texture: np.ndarray, image: np.ndarray) -> "Paints":
        color, _, *amounts = zip(*materials, strict=True)
        return cls(floats(color), single_precision(texture), single_precision(image), *floats(amounts))


class Stage(NamedTuple):
    patches: Patches  # These and the texels may serve many stages.
    rows: Int[AnyArray, " patch"]  # Of this stage's patches, among those.
    owner: Int[AnyArray, " patch"]
    poses: Float[AnyArray, "thing 7"]
    paints: Paints
    texels: UInt32[AnyArray, " texel"]
    lighting: Lighting


def build_stage(things: Sequence[Thing], lighting: Lighting) -> Stage:
    assets, places, materials = zip(*things, strict=True)
    parts = list(map(cut_patches, assets))
    owner = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part.radius) for part in parts])
    texels, handles = pack_textures([*(item.texture for item in materials), *(asset.image for asset in assets)])
    room = SMALLEST
    while (room < (len(owner), len(things), len(texels))).any():
        room = room * GROWTH
    return Stage(
        patches=Patches(*(pad_rows(np.concatenate(field), room[0]) for field in zip(*parts, strict=True))),
        rows=np.arange(room[0], dtype=np.int32),
        owner=pad_rows(owner, room[0]),
        poses=pad_rows(floats(places), room[1], "edge"),
        paints=Paints(*(pad_rows(field, room[1], "edge") for field in Paints.of(materials, *handles.reshape(2, -1)))),
        texels=pad_rows(texels, room[2]),
        lighting=Lighting(*map(floats, lighting)),
    )


def count_patches(asset: Asset) -> int:
    return -(-len(asset.mesh.look) // PATCH)


@functools.lru_cache(512)
def cut_patches(asset: Asset) -> Patches:
    count, rows = len(asset.mesh.look), count_patches(asset) * PATCH
    flat = pad_rows(np.hstack([field.reshape(count, -1) for field in asset.mesh], dtype=np.float32), rows)
    corners = pad_rows(asset.mesh.corners, rows, "edge").reshape(-1, 3 * PATCH, 3)
    center = (corners.min(1) + corners.max(1)) / 2
    radius = np.linalg.norm(corners - center[:, None], axis=-1).max(1)
    return Patches(np.ascontiguousarray(flat.reshape(-1, PATCH, flat.shape[1]).swapaxes(1, 2)), center, radius)
