"""Finds the nearest triangle at every pixel, for many views at once, and paints it."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from mbjax.sim.render.bins import WORD, Bins, bin_triangles
from mbjax.sim.render.triangles import NEAR_M, Triangles
from mbjax.sim.render.vectors import Vec3


class Tiling(NamedTuple):
    side: int  # Of a tile, in pixels.
    turn: int  # Triangles that a tile takes in one turn of its loop. A power of two.
    group: int  # Tiles that loop together.


class Fragments(NamedTuple):
    """The pixels of some tiles."""

    view: Int[Array, "tile 1"]
    x: Float[Array, "tile pixel"]
    y: Float[Array, "tile pixel"]
    nearness: Float[Array, "tile pixel"]  # 0 where there is nothing.
    values: Any


class Source(NamedTuple):
    """Triangles that are made a chunk at a time, so that the work follows what is in view and not what could be."""

    # A chunk's triangles, and a tree of floats for each: flat, or as a `Vec3` to evaluate at the pixel.
    # Last comes whether each is new: a tile is drawn only if it has such a triangle, or is `stale`.
    make: Callable[[Int[Array, ""]], tuple[Triangles, Any, Bool[Array, "view triangle"]]]
    stale: Bool[Array, "view tile"]
    chunks: Int[Array, ""]  # At least 1,
    capacity: int  # and at most this.


def rasterize(source: Source, paint: Callable[[Fragments], Any], width: int, height: int, tiling: Tiling) -> Any:
    """Returns what `paint` makes of the nearest triangle's attributes, with the axes (view, height, width).

    A tile that need not be drawn is left as zeros.
    """
    side = tiling.side
    example, attributes, _ = jax.eval_shape(source.make, source.chunks)
    (views, chunk_size) = example.volume.shape
    layout = jax.tree.structure(([*example.edges], example.nearness, attributes))
    grid = (views, -(-height // side), -(-width // side))

    def add_chunk(number: Int[Array, ""], done: tuple[Any, Array, Array]) -> tuple[Any, Array, Array]:
        (triangles, attributes, new), (stored, loads, wanted) = source.make(number), done
        # Without the barrier, each column would be computed with a last axis of 1, which is not vectorized.
        columns = jax.lax.optimization_barrier(jax.tree.leaves((triangles.borders(), triangles.nearness, attributes)))
        rows = jnp.stack(columns, axis=-1)
        bins = bin_triangles(triangles, loads, width, height, side)
        stored = jax.tree.map(lambda whole, part: whole.at[number].set(part), stored, (rows, bins))
        return stored, bins.totals[-1], wanted | bins.hold_any(new)

    words = (source.capacity, chunk_size // WORD, math.prod(grid))
    table = jax.lax.empty((source.capacity, views, chunk_size, layout.num_leaves), jnp.float32)
    bins = Bins(jax.lax.empty(words, jnp.uint32), jax.lax.empty(words, jnp.int32))
    start = (table, bins), jnp.zeros(words[2], jnp.int32), jnp.broadcast_to(source.stale, (views, words[2] // views))
    (table, bins), loads, wanted = jax.lax.fori_loop(0, source.chunks, add_chunk, start)
    loads *= wanted.ravel()

    def draw_tiles(tiles: Int[Array, " tile"]) -> Any:
        view, row, column = jnp.unravel_index(tiles[:, None], grid)
        down, across = jnp.divmod(jnp.arange(side * side), side)
        x, y = column * side + (1 - width) / 2 + across, row * side + (1 - height) / 2 + down
        load = loads[tiles, None]

        def take_turn(number: Int[Array, ""], nearest: tuple[Array, Any]) -> tuple[Array, Any]:
            # A tile with too few triangles tries its last one again, and one with none tries any and is then blanked.
            rank = jnp.minimum(number * tiling.turn + jnp.arange(tiling.turn), load - 1)
            chunk, triangle = bins.triangles(source.chunks, tiles[:, None], rank)
            chosen = jax.lax.optimization_barrier((chunk * views + view) * chunk_size + triangle)
            rows = table.reshape(-1, layout.num_leaves).at[chosen].get(mode="clip", wrap_negative_indices=False)
            rows = jax.lax.optimization_barrier(rows)
            candidates = [layout.unflatten(jnp.unstack(rows[:, i, None], axis=-1)) for i in range(tiling.turn)]
            return _keep_nearest(candidates, x, y, *nearest)

        blank = (
            jnp.zeros(x.shape, jnp.int32),
            jax.tree.map(lambda _: jnp.zeros(x.shape), attributes, is_leaf=_is_linear),
        )
        key, values = jax.lax.fori_loop(0, -(-load[-1, 0] // tiling.turn), take_turn, blank)
        painted = paint(Fragments(view, x, y, jax.lax.bitcast_convert_type(key, jnp.float32), values))
        return jax.tree.map(lambda leaf: jnp.where(load > 0, leaf, 0), painted)

    # Tiles of like load loop together, so that few turns are wasted.
    order = jnp.argsort(loads)
    group = min(tiling.group, len(order))
    spare = -len(order) % group
    groups = jnp.pad(order, (spare, 0), mode="edge").reshape(-1, group)

    def draw_group(number: Int[Array, ""], painted: Any) -> Any:
        # Without the barrier, shading would be fused into the update, which is not vectorized.
        tiles = jax.lax.optimization_barrier(draw_tiles(groups[number]))
        return jax.tree.map(lambda whole, part: whole.at[number].set(part), painted, tiles)

    blank = jax.tree.map(
        lambda leaf: jnp.zeros((len(groups), *leaf.shape), leaf.dtype), jax.eval_shape(draw_tiles, groups[0])
    )
    painted = jax.lax.fori_loop((loads[groups[:, -1]] == 0).sum(), len(groups), draw_group, blank)
    place = jnp.zeros_like(order).at[order].set(jnp.arange(len(order)) + spare, unique_indices=True)

    def untile(tiles: Array) -> Array:
        strips = place.reshape(*grid[:2], 1, grid[2]) * side + jnp.arange(side)[:, None]
        image = tiles.reshape(-1, side).at[strips].get(mode="promise_in_bounds", wrap_negative_indices=False)
        return image.reshape(grid[0], grid[1] * side, grid[2] * side)[:, :height, :width]

    return jax.tree.map(untile, painted)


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
