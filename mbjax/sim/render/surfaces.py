"""Finds the patches that a view can see, and poses their triangles in the world."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, UInt32

from mbjax.core.arrays import take
from mbjax.core.numeric import floats
from mbjax.sim.assets.meshes import Look
from mbjax.sim.render.mipmaps import pack_rgb
from mbjax.sim.render.stage import PATCH, Stage
from mbjax.sim.render.vectors import Vec3


class Surfaces(NamedTuple):
    """Every array has the axes (*view, triangle). Tuples run over a triangle's corners."""

    corners: tuple[Vec3, ...]
    normals: tuple[Vec3, ...]
    u: tuple[Array, ...]
    v: tuple[Array, ...]
    color: UInt32[Array, "*view triangle"]
    texture: Int[Array, "*view triangle"]
    gloss: Float[Array, "*view triangle"]
    shininess: Float[Array, "*view triangle"]
    thing: Int[Array, "*view triangle"]
    patch: Int[Array, "*view triangle"]
    real: Bool[Array, "*view triangle"]


def patches_in_view(
    stage: Stage,
    world_from_things: Float[Array, "thing 4 4"],
    clip_from_world: Float[Array, "3 4"],
    shown: Bool[Array, " patch"],
    width: int,
    height: int,
) -> Int[Array, " patch"]:
    """Those of the `shown` patches whose spheres reach into the frustum, and then -1."""
    sides = floats([[1, 0, width / 2], [-1, 0, width / 2], [0, 1, height / 2], [0, -1, height / 2]])
    planes = (sides[..., None] * clip_from_world).sum(1)
    center = Vec3.split(stage.patches.center[stage.rows]).moved(world_from_things[stage.owner])
    radius = stage.patches.radius[stage.rows]
    inside = shown & (radius > 0)
    for plane in planes / jnp.linalg.norm(planes[:, :3], axis=1, keepdims=True):
        inside &= center.dot(Vec3.split(plane[:3])) + plane[3] > -radius
    place = jnp.where(inside, jax.lax.associative_scan(jnp.add, inside.astype(jnp.int32)) - 1, len(inside))
    return jnp.full(len(inside), -1).at[place].set(jnp.arange(len(inside)), mode="drop")


@jax.named_call
def pose_surfaces(stage: Stage, world_from_things: Float[Array, "thing 4 4"], patch: Int[Array, " chosen"]) -> Surfaces:
    thing = stage.owner[patch]
    rows, world_from_patch, paint = jax.lax.optimization_barrier(
        (stage.patches.triangles[stage.rows[patch]], world_from_things[thing, None], take(stage.paints, thing[:, None]))
    )
    corners, normals, uv, color, (look,) = map(list, np.split(np.arange(rows.shape[1]), [9, 18, 24, 27]))

    def vectors(columns: list[int]) -> list[Vec3]:
        return [Vec3(*(rows[:, column] for column in triple)) for triple in np.reshape(columns, (-1, 3))]

    painted, mapped = rows[:, look] == Look.MATERIAL, rows[:, look] == Look.IMAGE
    scale = jnp.where(mapped, 1, 1 / paint.texture_size_m)
    tint = jax.tree.map(lambda channel: jnp.where(painted, channel, 1), Vec3.split(paint.color))
    surfaces = Surfaces(
        corners=tuple(corner.moved(world_from_patch) for corner in vectors(corners)),
        normals=tuple(normal.turned(world_from_patch) for normal in vectors(normals)),
        u=tuple(rows[:, column] * scale for column in uv[::2]),
        v=tuple(rows[:, column] * scale for column in uv[1::2]),
        color=pack_rgb(vectors(color)[0].tinted(tint)),
        texture=painted * paint.texture + mapped * paint.image,
        gloss=paint.gloss,
        shininess=paint.shininess,
        thing=thing[:, None],
        patch=patch[:, None],
        real=(patch >= 0)[:, None] & (vectors(normals)[0].dot(vectors(normals)[0]) > 0),
    )
    return jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, (len(patch), PATCH)).ravel(), surfaces)
