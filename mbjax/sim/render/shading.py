"""Colors pixels: textures, smooth normals, point lights and shadow maps."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, UInt32

from mbjax.sim.render.mipmaps import lookup, pack_rgb, sample_texture, unpack_rgb
from mbjax.sim.render.raster import Fragments
from mbjax.sim.render.stage import Stage
from mbjax.sim.render.surfaces import Surfaces
from mbjax.sim.render.triangles import Triangles
from mbjax.sim.render.vectors import Vec3
from mbjax.sim.render.views import View

SHADOW_BIAS_TEXELS = 2.0  # Points are lifted off their surface by this much, so that it does not shadow itself.
SHADOW_FADE = 0.1  # The share of a map's side, along its rim, over which its shadows fade out.
LEVELS = 31  # Of gloss and of shininess, which travel in one float with the thing's number.


class Shadows(NamedTuple):
    """What each light that casts shadows sees, in each shot."""

    views: View
    maps: Float[Array, "shot caster side side"]


def surface_attributes(triangles: Triangles, surfaces: Surfaces) -> dict[str, Vec3 | Array | list[Vec3]]:
    """What `shade` needs to know of the nearest triangle."""
    u, v = triangles.blend(*surfaces.u), triangles.blend(*surfaces.v)
    gloss, shininess = ((x.clip(0, 1) * LEVELS).round().astype(jnp.int32) for x in (surfaces.gloss, surfaces.shininess))
    return {
        "u": u,
        "v": v,
        "normal": [triangles.blend(*axis) for axis in zip(*surfaces.normals, strict=True)],
        # Times the depth cubed, this is the area of texture that one pixel covers.
        "spread": jnp.abs(u.cross(v).dot(triangles.nearness)),
        "color": surfaces.color.astype(jnp.float32),
        "texture": surfaces.texture.astype(jnp.float32),
        "finish": ((surfaces.thing + 1) << 10 | gloss << 5 | shininess).astype(jnp.float32),
    }


def thing_seen(fragments: Fragments) -> Int[Array, "tile pixel"]:
    """-1 where there is nothing."""
    return (fragments.values["finish"].astype(jnp.int32) >> 10) - 1


@jax.named_call
def shade(
    stage: Stage, shadows: Shadows, cameras: View, shots: Int[Array, " view"], fragments: Fragments
) -> UInt32[Array, "tile pixel"]:
    surface, depth, lighting = fragments.values, 1 / jnp.maximum(fragments.nearness, 1e-3), stage.lighting
    world_from_clip, shot = jax.lax.optimization_barrier(
        (cameras.world_from_clip[fragments.view], shots[fragments.view])
    )

    footprint = jnp.sqrt(surface["spread"] * depth) * depth
    texel = sample_texture(
        stage.texels, surface["texture"].astype(jnp.int32), surface["u"] * depth, surface["v"] * depth, footprint
    )
    albedo = texel.tinted(unpack_rgb(surface["color"]))
    gloss, shininess = ((surface["finish"].astype(jnp.int32) >> shift & LEVELS) * (1 / LEVELS) for shift in (5, 0))

    normal = Vec3(*surface["normal"]).unit()
    ray = Vec3(fragments.x, fragments.y, jnp.ones(())).turned(world_from_clip)
    point = ray.times(depth).plus(Vec3.split(world_from_clip[..., 3]))
    mirror = ray.minus(normal.times(2 * ray.dot(normal))).unit()
    # Ambient light comes more from above and from one side, which shows the shape of what lies in shadow.
    pixel = albedo.tinted(Vec3.split(lighting.ambient)).times(1 + 0.25 * normal.z + 0.08 * normal.x)
    casters = shadows.maps.shape[1]
    for i, (position, color) in enumerate(zip(lighting.position, lighting.color, strict=True)):
        toward = Vec3.split(position).minus(point).unit()
        lit = jnp.maximum(normal.dot(toward), 0)
        if i < casters:
            lit *= _unshadowed(shadows.maps, shot * casters + i, shadows.views.clip_from_world[i], point, normal)
        # Close to the cosine to the power of 128 times the shininess, and far cheaper.
        shine = gloss * jnp.maximum(1 - (1 + 32 * shininess) * (1 - mirror.dot(toward)), 0) ** 4
        pixel = pixel.plus(albedo.plus(Vec3(shine, shine, shine)).tinted(Vec3.split(color)).times(lit))
    return pack_rgb(pixel)


def _unshadowed(
    maps: Float[Array, "shot caster side side"],
    number: Int[Array, "tile 1"],
    clip_from_world: Float[Array, "3 4"],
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
    inset = jnp.minimum(jnp.minimum(x, y), side - 1 - jnp.maximum(x, y))
    return jnp.where((nearness > 0) & (inset > 0), 1 - (1 - seen) * jnp.minimum(inset / (SHADOW_FADE * side), 1), 1)
