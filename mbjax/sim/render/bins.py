"""Which triangles each tile of an image must try. A tile has one bit for each triangle, so no list can overflow."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int, UInt32

from mbjax.sim.render.triangles import NEAR_M, Triangles

WORD = 32


class Bins(NamedTuple):
    """Triangles are binned a chunk at a time. Bit b of a chunk's word w stands for its triangle b * words + w.

    Tiles are numbered by view, row and column.
    """

    bits: UInt32[Array, "chunk word tile"]
    totals: Int[Array, "chunk word tile"]  # Of the bits set in each word and all before it.

    def hold_any(self, marked: Bool[Array, "view triangle"]) -> Bool[Array, "view tile"]:
        """Of one chunk's bins: whether each tile has a marked triangle."""
        masks = (marked.reshape(len(marked), WORD, -1) << np.arange(WORD, dtype=np.uint32)[:, None]).sum(1, jnp.uint32)
        return (self.bits.reshape(masks.shape[1], len(marked), -1) & masks.T[..., None] != 0).any(0)

    def triangles(
        self, chunks: Int[Array, ""], tiles: Int[Array, "group 1"], rank: Int[Array, "group n"]
    ) -> tuple[Int[Array, "group n"], Int[Array, "group n"]]:
        """The chunk and triangle of each rank in each tile, by bisection over the first `chunks` chunks."""
        capacity, words, stride = self.bits.shape

        def at(array: Array, word: Array) -> Array:
            return array.ravel().at[jnp.minimum(word, chunks * words - 1) * stride + tiles].get(mode="clip")

        word = jnp.zeros_like(rank)
        for step in 2 ** np.arange((capacity * words - 1).bit_length())[::-1]:
            word = jnp.where(at(self.totals, word + step - 1) <= rank, word + step, word)
        held, bit = at(self.bits, word), jnp.zeros(rank.shape, jnp.uint32)
        above = at(self.totals, word) - rank
        for step in (16, 8, 4, 2, 1):
            bit = jnp.where(jax.lax.population_count(held >> bit + step).astype(jnp.int32) >= above, bit + step, bit)
        return word // words, bit.astype(jnp.int32) * words + word % words


@jax.named_call
def bin_triangles(triangles: Triangles, before: Int[Array, " tile"], width: int, height: int, side: int) -> Bins:
    """Bins one chunk, of a multiple of `WORD` triangles. Earlier chunks have put `before` triangles in each tile."""
    xs, ys, depths = zip(*triangles.corners, strict=True)
    left, right = _extent(xs, depths, width)
    top, bottom = _extent(ys, depths, height)
    live = (triangles.volume > 0) & (left <= right) & (top <= bottom) & (functools.reduce(jnp.maximum, depths) > NEAR_M)
    # Within a row of tiles, each edge bounds x from one side.
    bounds = [
        (edge.x, -edge.y / edge.x, (width - 1) / 2 - (edge.y * (side - 1) * (edge.y > 0) + edge.z) / edge.x)
        for edge in triangles.borders()
    ]
    left, right, top, bottom, bounds = jax.lax.optimization_barrier(
        (left, right, top, jnp.where(live, bottom, -1), bounds)
    )
    row_top = jnp.arange(0, height, side, dtype=jnp.float32)[:, None, None]
    for facing, slope, offset in bounds:
        crossing = slope * (row_top + (1 - height) / 2) + offset
        left = jnp.where((facing > 0) & (crossing - 0.5 > left), crossing - 0.5, left)
        right = jnp.where((facing < 0) & (crossing + 0.5 < right), crossing + 0.5, right)
    live = (top < row_top + side) & (bottom >= row_top) & (left <= right)

    def by_bit(x: Array) -> Array:
        return x.reshape(len(row_top), -1, 1, WORD, x.shape[-1] // WORD)

    first, last = map(by_bit, jax.lax.optimization_barrier((jnp.where(live, left, jnp.inf), right)))
    column = jnp.arange(0, width, side, dtype=jnp.float32)[:, None]
    bits = sum(
        jnp.where((first[..., bit, :] < column + side) & (column <= last[..., bit, :]), jnp.uint32(1 << bit), 0)
        for bit in range(WORD)
    )
    bits = jax.lax.optimization_barrier(bits).transpose(3, 1, 0, 2).reshape(first.shape[-1], -1)
    counts = jax.lax.population_count(bits).astype(jnp.int32)
    # XLA's own `cumsum` is slow on a CPU.
    totals = jax.lax.scan(lambda total, row: (total + row, total + row), before, counts)[1]
    return Bins(bits, totals)


def _extent(along: tuple[Array, ...], depths: tuple[Array, ...], size: int) -> tuple[Array, Array]:
    """The first and last pixel along one axis whose center a triangle may cover."""
    pixels = [value / depth + (size - 1) / 2 for value, depth in zip(along, depths, strict=True)]
    in_front = functools.reduce(jnp.minimum, depths) > 0
    first = jnp.where(in_front, jnp.ceil(functools.reduce(jnp.minimum, pixels) - 0.01), 0)
    last = jnp.where(in_front, jnp.floor(functools.reduce(jnp.maximum, pixels) + 0.01), size)
    return jnp.maximum(first, 0), jnp.minimum(last, size - 1)
