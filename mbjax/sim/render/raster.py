"""Finds the nearest triangle at every pixel, for many views at once. It is exact: no list has a capacity.

Triangles are given in clip coordinates (x, y, w), which land on the pixel (x / w, y / w), counted from the image's
center. Each edge is then a linear function of the pixel, and so is 1 / w. That holds behind the camera too, so nothing
needs clipping (Olano and Greer, 1997). The image is cut into tiles, and each tile has one bit for each triangle.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, UInt32

from mbjax.sim.render.vectors import Vec3

NEAR_M = 0.005
WORD = 32
OVERLAP_PX = 2e-3  # Triangles grow by this much, so that rounding opens no cracks between them.

Corners = tuple[Vec3, ...]


class Tiling(NamedTuple):
    side: int  # Of a tile, in pixels.
    turn: int  # Triangles that a tile takes in one turn of its loop. A power of two.
    group: int  # Tiles that loop together.


class Triangles(NamedTuple):
    """Arrays have the axes (view, triangle). A `Vec3` other than a corner is a linear function of the pixel."""

    corners: Corners
    edges: Corners  # Opposite each corner, and positive inside.
    nearness: Vec3  # 1 / w
    volume: Float[Array, "view triangle"]  # Positive if the front faces the camera, and 0 for padding.

    def blend(self, a: Array, b: Array, c: Array) -> Vec3:
        """For values at the corners, the function that gives their perspective-correct blend times 1 / w."""
        offsets = self.edges[1].times(b - a).plus(self.edges[2].times(c - a))
        return offsets.times(1 / self.volume).plus(self.nearness.times(a))


class Fragments(NamedTuple):
    """The pixels of some tiles."""

    view: Int[Array, "tile 1"]
    x: Float[Array, "tile pixel"]
    y: Float[Array, "tile pixel"]
    nearness: Float[Array, "tile pixel"]  # 0 where there is nothing.
    values: Any


def set_up(corners: Corners, real: Bool[Array, "view triangle"]) -> Triangles:
    # Sides come first: the cross product of two nearby corners would be mostly rounding error.
    a, b, c = corners
    ab, bc, ca = b.minus(a), c.minus(b), a.minus(c)
    normal = ab.cross(ca)
    volume = normal.dot(a)
    return Triangles(corners, (bc.cross(b), ca.cross(c), ab.cross(a)), normal.times(1 / volume), real * volume)


def rasterize(
    triangles: Triangles, attributes: Any, paint: Callable[[Fragments], Any], width: int, height: int, tiling: Tiling
) -> Any:
    """Returns what `paint` makes of every pixel, with the axes (view, height, width).

    `attributes` is a tree of floats for each triangle, flat or as a `Vec3` to evaluate at the pixel. `paint` gets those
    of the nearest triangle. The number of triangles must be a multiple of `WORD`.
    """
    side = tiling.side
    edges = [edge._replace(z=edge.z + OVERLAP_PX * (jnp.abs(edge.x) + jnp.abs(edge.y))) for edge in triangles.edges]
    edges[0] = edges[0].times(triangles.volume > 0)  # Back faces and padding cover nothing.
    columns, layout = jax.tree.flatten((edges, triangles.nearness, attributes))
    table = jnp.stack(columns, axis=-1)
    bits = _bin(triangles, edges, width, height, side)
    grid = bits.shape[1:]
    bits = bits.reshape(len(bits), -1)
    totals = _running_sum(jax.lax.population_count(bits).astype(jnp.int32))

    def draw_tiles(tiles: Int[Array, " tile"]) -> Any:
        view, row, column = jnp.unravel_index(tiles[:, None], grid)
        down, across = jnp.divmod(jnp.arange(side * side), side)
        x, y = column * side + (1 - width) / 2 + across, row * side + (1 - height) / 2 + down
        load = totals[-1, tiles, None]

        def take_turn(number: Int[Array, ""], nearest: tuple[Array, Any]) -> tuple[Array, Any]:
            # A tile with too few triangles tries its last one again, and one with none tries one that misses it.
            rank = jnp.minimum(number * tiling.turn + jnp.arange(tiling.turn), load - 1)
            chosen = view * table.shape[1] + _nth_set_bit(bits, totals, tiles[:, None], rank)
            chosen = jax.lax.optimization_barrier(chosen)
            rows = table.reshape(-1, len(columns)).at[chosen].get(mode="clip", wrap_negative_indices=False)
            rows = jax.lax.optimization_barrier(rows)
            candidates = [layout.unflatten(jnp.unstack(rows[:, i, None], axis=-1)) for i in range(tiling.turn)]
            return _keep_nearest(candidates, x, y, *nearest)

        blank = (
            jnp.zeros(x.shape, jnp.int32),
            jax.tree.map(lambda _: jnp.zeros(x.shape), attributes, is_leaf=_is_linear),
        )
        key, values = jax.lax.fori_loop(0, -(-load[-1, 0] // tiling.turn), take_turn, blank)
        return paint(Fragments(view, x, y, jax.lax.bitcast_convert_type(key, jnp.float32), values))

    # Tiles of like load loop together, so that few turns are wasted.
    order = jnp.argsort(totals[-1])
    group = min(tiling.group, len(order))
    spare = -len(order) % group
    painted = jax.lax.map(draw_tiles, jnp.pad(order, (spare, 0), mode="edge").reshape(-1, group))
    place = jnp.zeros_like(order).at[order].set(jnp.arange(len(order)) + spare, unique_indices=True)

    def untile(tiles: Array) -> Array:
        strips = place.reshape(*grid[:2], 1, grid[2]) * side + jnp.arange(side)[:, None]
        image = tiles.reshape(-1, side).at[strips].get(mode="promise_in_bounds", wrap_negative_indices=False)
        return image.reshape(grid[0], grid[1] * side, grid[2] * side)[:, :height, :width]

    return jax.tree.map(untile, painted)


@jax.named_call
def _bin(
    triangles: Triangles, edges: list[Vec3], width: int, height: int, side: int
) -> UInt32[Array, "word view row column"]:
    """Bit b of word w is set if triangle 32 w + b may cover a pixel of the tile."""
    xs, ys, depths = zip(*triangles.corners, strict=True)
    left, right = _extent(xs, depths, width)
    top, bottom = _extent(ys, depths, height)
    live = (triangles.volume > 0) & (left <= right) & (top <= bottom) & (functools.reduce(jnp.maximum, depths) > NEAR_M)
    # Within a row of tiles, each edge bounds x from one side.
    bounds = [
        (edge.x, -edge.y / edge.x, (width - 1) / 2 - (edge.y * (side - 1) * (edge.y > 0) + edge.z) / edge.x)
        for edge in edges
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

    first, last = jax.lax.optimization_barrier((by_bit(jnp.where(live, left, jnp.inf)), by_bit(right)))
    column = jnp.arange(0, width, side, dtype=jnp.float32)[:, None]
    bits = sum(
        jnp.where((first[..., bit, :] < column + side) & (column <= last[..., bit, :]), jnp.uint32(1 << bit), 0)
        for bit in range(WORD)
    )
    return jax.lax.optimization_barrier(bits).transpose(3, 1, 0, 2)


def _extent(along: tuple[Array, ...], depths: tuple[Array, ...], size: int) -> tuple[Array, Array]:
    """The first and last pixel along one axis whose center a triangle may cover."""
    pixels = [value / depth + (size - 1) / 2 for value, depth in zip(along, depths, strict=True)]
    in_front = functools.reduce(jnp.minimum, depths) > 0
    first = jnp.where(in_front, jnp.ceil(functools.reduce(jnp.minimum, pixels) - 0.01), 0)
    last = jnp.where(in_front, jnp.floor(functools.reduce(jnp.maximum, pixels) + 0.01), size)
    return jnp.maximum(first, 0), jnp.minimum(last, size - 1)


def _running_sum(counts: Int[Array, "word tile"]) -> Int[Array, "word tile"]:
    return jax.lax.scan(lambda total, row: (total + row, total + row), jnp.zeros_like(counts[0]), counts)[1]


@jax.named_call
def _nth_set_bit(
    bits: UInt32[Array, "word tile"],
    totals: Int[Array, "word tile"],
    tiles: Int[Array, "group 1"],
    rank: Int[Array, "group n"],
) -> Int[Array, "group n"]:
    """The triangle of each rank in each tile, by bisection: first its word, then its bit."""
    words, stride = bits.shape

    def at(array: Array, word: Array) -> Array:
        return array.ravel().at[jnp.minimum(word, words - 1) * stride + tiles].get(mode="clip")

    word = jnp.zeros_like(rank)
    for step in 2 ** np.arange(words.bit_length())[::-1]:
        word = jnp.where(at(totals, word + step - 1) <= rank, word + step, word)
    held, bit = at(bits, word), jnp.zeros(rank.shape, jnp.uint32)
    above = at(totals, word) - rank
    for step in (16, 8, 4, 2, 1):
        bit = jnp.where(jax.lax.population_count(held >> bit + step).astype(jnp.int32) >= above, bit + step, bit)
    return bit.astype(jnp.int32) * words + word


@jax.named_call
def _keep_nearest(candidates: list[Any], x: Array, y: Array, nearest: Array, values: Any) -> tuple[Array, Any]:
    best, spare_bits = jnp.zeros_like(nearest), len(candidates) - 1
    for i, (edges, plane, _) in enumerate(candidates):
        nearness = plane.at(x, y)
        inside = functools.reduce(jnp.logical_and, [edge.at(x, y) > 0 for edge in edges], nearness < 1 / NEAR_M)
        # Positive floats order as their bits do, which leaves the lowest bits free to name the candidate.
        key = jax.lax.bitcast_convert_type(nearness, jnp.int32) & ~spare_bits | i
        best = jnp.maximum(best, jnp.where(inside, key, 0))
    # Choosing among a few candidates is several times faster on a CPU than a gather for each pixel.
    winner = jax.lax.optimization_barrier(jnp.where(best > nearest, best, -1))
    for i, (_, _, attributes) in enumerate(candidates):
        wins = (winner >= 0) & (winner & spare_bits == i)
        values = jax.tree.map(
            lambda new, old, wins=wins: jnp.where(wins, new.at(x, y) if _is_linear(new) else new, old),
            attributes,
            values,
            is_leaf=_is_linear,
        )
    return jnp.maximum(winner, nearest), values


def _is_linear(node: Any) -> bool:
    return isinstance(node, Vec3)
