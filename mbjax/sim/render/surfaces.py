"""Gathers a scene's triangles from the bank and poses them in the world."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxlie import SE3
from jaxtyping import Array, Bool, Int, UInt32

from mbjax.sim.assets.bank import PATCH, Patches
from mbjax.sim.poses import to_se3
from mbjax.sim.render.mipmaps import pack_rgb
from mbjax.sim.render.vectors import Vec3
from mbjax.sim.scenes.scene import Configuration, Scene


class Surfaces(NamedTuple):
    """Every array has the axes (*shot, triangle). Tuples run over a triangle's corners."""

    corners: tuple[Vec3, ...]
    normals: tuple[Vec3, ...]
    u: tuple[Array, ...]
    v: tuple[Array, ...]
    color: UInt32[Array, "*shot triangle"]
    texture: Int[Array, "*shot triangle"]
    instance: Int[Array, "*shot triangle"]
    real: Bool[Array, "*shot triangle"]


@jax.named_call
def pose_surfaces(
    patches: Patches, capacity: int, scene: Scene, configuration: Configuration, world_from_links: SE3
) -> Surfaces:
    """The instances are the props, the fixtures and then the robot's links, whose assets end `patches`."""
    links = len(world_from_links.wxyz_xyz)
    things = jax.tree.map(lambda *parts: jnp.concatenate(parts), scene.props, scene.fixtures)
    assets = jnp.append(things.asset, len(patches.size) + jnp.arange(-links, 0))
    placed = to_se3(jnp.concatenate([configuration.prop_poses, scene.fixtures.pose]))
    world_from_instances = SE3(jnp.concatenate([placed.wxyz_xyz, world_from_links.wxyz_xyz])).as_matrix()

    sizes, slot = patches.size[assets], jnp.arange(capacity)
    ends = sizes.cumsum()
    instance = (slot[:, None] >= ends[:-1]).sum(1)
    patch = jnp.where(slot < ends[-1], slot + (patches.first[assets] + sizes - ends)[instance], 0)
    world_from_patch = world_from_instances[instance, None]
    material = jax.tree.map(lambda field: field.at[instance].get(mode="clip"), things)
    takes_material = patches.takes_material[patch]
    corners, normals = patches.corners[patch], patches.normals[patch]
    uv = patches.uv_m[patch] / material.texture_size_m[:, None, None, None]

    def by_corner(values: Array) -> list[Vec3]:
        return [Vec3.split(values[:, corner], axis=1) for corner in range(3)]

    surfaces = Surfaces(
        corners=tuple(corner.moved(world_from_patch) for corner in by_corner(corners)),
        normals=tuple(normal.turned(world_from_patch) for normal in by_corner(normals)),
        u=jnp.unstack(uv[:, :, 0], axis=1),
        v=jnp.unstack(uv[:, :, 1], axis=1),
        color=pack_rgb(Vec3.split(jnp.where(takes_material[:, None], material.color, patches.color[patch])))[:, None],
        texture=(takes_material * material.texture)[:, None],
        instance=instance[:, None],
        real=(slot < ends[-1])[:, None] & (by_corner(normals)[0].dot(by_corner(normals)[0]) > 0),
    )
    return jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, (capacity, PATCH)).ravel(), surfaces)
