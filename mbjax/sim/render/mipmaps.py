"""Textures at every power-of-two size, packed a texel to a word.

A texture's level with side s starts s * s // 3 texels into it, so finding a texel takes no table.
"""

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, Num, UInt32

from mbjax.core.arrays import pad_rows
from mbjax.core.numeric import AnyArray
from mbjax.sim.assets.asset import WHITE, Texture
from mbjax.sim.render.vectors import Vec3

ALIGNMENT, SIDE_BITS = 256, 4


def pack_textures(textures: Sequence[Texture]) -> tuple[UInt32[np.ndarray, " texel"], Int[np.ndarray, " texture"]]:
    """All texels, and a handle for each texture: where it starts, and the logarithm of its side. 0 is plain white."""
    chains, handles, start = [], {}, 0
    for texture in dict.fromkeys([WHITE, *textures]):
        chains.append(texel_chain(texture))
        handles[texture] = texture_handle(texture, start)
        start += len(chains[-1])
    return np.concatenate(chains), np.array([handles[texture] for texture in textures])


def texture_handle(texture: Texture, start: int) -> int:
    return start // ALIGNMENT << SIDE_BITS | len(texture.pixels).bit_length() - 1


@functools.lru_cache(512)
def texel_chain(texture: Texture) -> UInt32[np.ndarray, " texel"]:
    levels = [np.float32(texture.pixels)]
    while len(last := levels[0]) > 1:
        levels.insert(0, (last[::2, ::2] + last[1::2, ::2] + last[::2, 1::2] + last[1::2, 1::2]) / 4)
    red, green, blue = np.concatenate([level.reshape(-1, 3) for level in levels]).round().astype(np.uint32).T
    return pad_rows(red | green << 8 | blue << 16, -(-len(red) // ALIGNMENT) * ALIGNMENT)


def sample_texture(
    texels: UInt32[Array, " texel"],
    handle: Int[Array, "*pixel"],
    u: Float[Array, "*pixel"],
    v: Float[Array, "*pixel"],
    footprint: Float[Array, "*pixel"],
) -> Vec3:
    """Bilinear RGB from the level whose texels match `footprint`, a pixel's width. The texture repeats every unit."""
    side = (1 << (handle & (1 << SIDE_BITS) - 1)).astype(jnp.float32)
    wanted = jnp.where(footprint < 1.5, jnp.minimum(1.5 / footprint, side), 1)
    size = jax.lax.bitcast_convert_type(jax.lax.bitcast_convert_type(wanted, jnp.int32) & 0x7F800000, jnp.float32)
    x, y, size = u * size - 0.5, v * size - 0.5, size.astype(jnp.int32)
    left, top = jnp.floor(x), jnp.floor(y)
    start = (handle >> SIDE_BITS) * ALIGNMENT + (size * size - 1 & 0x55555555)

    def texel(across: int, down: int) -> Vec3:
        row, column = top.astype(jnp.int32) + down & size - 1, left.astype(jnp.int32) + across & size - 1
        return unpack_rgb(lookup(texels, start + row * size + column))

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
