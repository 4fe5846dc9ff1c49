"""Textures at every power-of-two size, packed a texel to a word."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, Num, UInt8, UInt32

from mbjax.core.arrays import AnyArray
from mbjax.sim.render.vectors import Vec3


class Mipmaps(NamedTuple):
    """The level with side 2^k fills the rows from 2^k on, so finding a texel takes no table."""

    texels: UInt32[AnyArray, "texture double_side side"]


def build_mipmaps(textures: UInt8[np.ndarray, "texture side side 3"]) -> Mipmaps:
    count, side = textures.shape[:2]
    levels = np.zeros((count, 2 * side, side, 4), np.uint8)
    for size in 2 ** np.arange(side.bit_length()):
        shrunk = textures.reshape(count, size, side // size, size, side // size, 3).mean((2, 4))
        levels[:, size : 2 * size, :size, :3] = shrunk.round()
    return Mipmaps(levels.view(np.uint32)[..., 0])


def sample_texture(
    mipmaps: Mipmaps,
    texture: Int[Array, "*pixel"],
    u: Float[Array, "*pixel"],
    v: Float[Array, "*pixel"],
    footprint: Float[Array, "*pixel"],
) -> Vec3:
    """Bilinear RGB from the level whose texels match `footprint`, a pixel's width. The texture repeats every unit."""
    side = mipmaps.texels.shape[-1]
    wanted = jnp.clip(1.5 / footprint, 1, side)
    size = jax.lax.bitcast_convert_type(jax.lax.bitcast_convert_type(wanted, jnp.int32) & 0x7F800000, jnp.float32)
    x, y, size = u * size - 0.5, v * size - 0.5, size.astype(jnp.int32)
    left, top = jnp.floor(x), jnp.floor(y)

    def texel(across: int, down: int) -> Vec3:
        row, column = top.astype(jnp.int32) + down & size - 1, left.astype(jnp.int32) + across & size - 1
        return unpack_rgb(lookup(mipmaps.texels, (2 * side * texture + size + row) * side + column))

    def mix(a: Vec3, b: Vec3, share: Array) -> Vec3:
        return a.plus(b.minus(a).times(share))

    return mix(mix(texel(0, 0), texel(1, 0), x - left), mix(texel(0, 1), texel(1, 1), x - left), y - top)


def lookup(table: AnyArray, index: Int[Array, "*pixel"]) -> Array:
    """Entries by their place in the flattened table."""
    return jnp.ravel(table).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def pack_rgb(color: Vec3) -> UInt32[Array, "*pixel"]:
    """The bytes red, green, blue and zero, for channels from 0 to 1."""
    red, green, blue = ((jnp.clip(channel, 0, 1) * 255 + 0.5).astype(jnp.int32) for channel in color)
    return (red | green << 8 | blue << 16).astype(jnp.uint32)


def unpack_rgb(packed: Num[Array, "*pixel"]) -> Vec3:
    return Vec3(*((packed.astype(jnp.int32) >> shift & 255) * (1 / 255) for shift in (0, 8, 16)))
