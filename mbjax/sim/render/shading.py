"""Colors pixels: textures, smooth normals, point lights and shadow maps."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, UInt32

from mbjax.core.arrays import take
from mbjax.sim.render.mipmaps import Mipmaps, lookup, pack_rgb, sample_texture, unpack_rgb
from mbjax.sim.render.raster import Fragments
from mbjax.sim.render.surfaces import Surfaces
from mbjax.sim.render.triangles import Triangles
from mbjax.sim.render.vectors import Vec3
from mbjax.sim.render.views import View
from mbjax.sim.scenes.scene import Lights

GLOSS, SHININESS = 0.15, 16
SHADOW_BIAS_TEXELS = 2.0  # Points are lifted off their surface by this much, so that it does not shadow itself.


class Lighting(NamedTuple):
    """Of each shot. The first few lights have shadow maps, which hold what those lights see."""

    ambient: Float[Array, "shot 3"]
    lights: Lights
    light_views: View
    shadow_maps: Float[Array, "shot caster side side"]


def surface_attributes(triangles: Triangles, surfaces: Surfaces) -> dict[str, Vec3 | Array | list[Vec3]]:
    """What `shade` needs to know of the nearest triangle."""
    u, v = triangles.blend(*surfaces.u), triangles.blend(*surfaces.v)
    return {
        "u": u,
        "v": v,
        "normal": [triangles.blend(*axis) for axis in zip(*surfaces.normals, strict=True)],
        # Times the depth cubed, this is the area of texture that one pixel covers.
        "spread": jnp.abs(u.cross(v).dot(triangles.nearness)),
        "color": surfaces.color.astype(jnp.float32),
        "texture": surfaces.texture.astype(jnp.float32),
    }


@jax.named_call
def shade(mipmaps: Mipmaps, lighting: Lighting, cameras: View, fragments: Fragments) -> UInt32[Array, "tile pixel"]:
    surface, depth = fragments.values, 1 / jnp.maximum(fragments.nearness, 1e-3)
    shot, camera = jnp.divmod(fragments.view, cameras.world_from_clip.shape[1])
    world_from_clip, ambient, lights, light_views = jax.lax.optimization_barrier(
        (cameras.world_from_clip[shot, camera], *take(lighting[:3], shot))
    )

    footprint = jnp.sqrt(surface["spread"] * depth) * depth
    texel = sample_texture(
        mipmaps, surface["texture"].astype(jnp.int32), surface["u"] * depth, surface["v"] * depth, footprint
    )
    albedo = texel.tinted(unpack_rgb(surface["color"]))

    normal = Vec3(*surface["normal"]).unit()
    ray = Vec3(fragments.x, fragments.y, jnp.ones(())).turned(world_from_clip)
    point = ray.times(depth).plus(Vec3.split(world_from_clip[..., 3]))
    mirror = ray.minus(normal.times(2 * ray.dot(normal))).unit()
    # Ambient light comes more from above, which shows the shape of what lies in shadow.
    pixel = albedo.tinted(Vec3.split(ambient)).times(1 + 0.25 * normal.z)
    casters = lighting.shadow_maps.shape[1]
    for i in range(lights.position.shape[-2]):
        toward = Vec3.split(lights.position[..., i, :]).minus(point).unit()
        lit = jnp.maximum(normal.dot(toward), 0)
        if i < casters:
            clip_from_world = light_views.clip_from_world[..., i, :, :]
            lit *= _unshadowed(lighting.shadow_maps, shot * casters + i, clip_from_world, point, normal)
        shine = GLOSS * jnp.maximum(mirror.dot(toward), 0) ** SHININESS
        tint = Vec3.split(lights.color[..., i, :])
        pixel = pixel.plus(albedo.plus(Vec3(shine, shine, shine)).tinted(tint).times(lit))
    return pack_rgb(pixel)


def _unshadowed(
    maps: Float[Array, "shot caster side side"],
    number: Int[Array, "tile 1"],
    clip_from_world: Float[Array, "tile 1 3 4"],
    point: Vec3,
    normal: Vec3,
) -> Float[Array, "tile pixel"]:
    """The share of the four nearest texels, weighted bilinearly, from which the light sees the point."""
    side, across = maps.shape[-1], Vec3.split(clip_from_world[..., 0, :3])
    texel_m = point.moved(clip_from_world).z * jax.lax.rsqrt(across.dot(across))
    clip = point.plus(normal.times(SHADOW_BIAS_TEXELS * texel_m)).moved(clip_from_world)
    nearness = 1 / clip.z
    x, y = clip.x * nearness + (side - 1) / 2, clip.y * nearness + (side - 1) / 2
    left, top = jnp.floor(jnp.clip(x, 0, side - 2)), jnp.floor(jnp.clip(y, 0, side - 2))
    corner = (number * side + top.astype(jnp.int32)) * side + left.astype(jnp.int32)
    seen = sum(
        jnp.where(lookup(maps, corner + down * side + across) <= nearness, across_share * down_share, 0)
        for across, across_share in enumerate((1 + left - x, x - left))
        for down, down_share in enumerate((1 + top - y, y - top))
    )
    return jnp.where((nearness > 0) & (jnp.minimum(x, y) >= 0) & (jnp.maximum(x, y) <= side - 1), seen, 1)
