"""Tiles a footprint with two rows of rooms, and joins them by doorways. All lengths are whole cells."""

import itertools
from typing import NamedTuple

import numpy as np

from mbjax.sim.houses.draws import pick

CELL_M = 0.3
DOORWAY_CELLS = 4  # With its frame.
ROOM_COUNTS = range(3, 7)
SIDE_CELLS = range(11, 18)
LOOP_CHANCE = 0.15  # Of a doorway between rooms that are joined already.

Cells = tuple[int, int]
Plot = tuple[Cells, Cells]  # Along x and y, between the middles of a room's walls.


class Doorway(NamedTuple):
    rooms: tuple[int, int]  # On its low and its high side.
    axis: int  # The one along which people walk through.
    start: int  # Along the other axis.


def draw_plots(rng: np.random.Generator) -> list[Plot]:
    count = pick(rng, ROOM_COUNTS)
    south = [0, *itertools.accumulate(pick(rng, SIDE_CELLS) for _ in range(count - count // 2))]
    cuts = [south[-1] * i // (count // 2) + pick(rng, (-1, 0, 1)) for i in range(1, count // 2)]
    middle = pick(rng, SIDE_CELLS)
    rows = (south, (0, middle)), ([0, *cuts, south[-1]], (middle, middle + pick(rng, SIDE_CELLS)))
    return [(x, y) for edges, y in rows for x in itertools.pairwise(edges)]


def draw_doorways(rng: np.random.Generator, plots: list[Plot]) -> list[Doorway]:
    """A random spanning tree, and now and then a loop."""
    options = []
    for (i, low), (j, high) in itertools.permutations(enumerate(plots), 2):
        for axis in (0, 1):
            (low_start, low_end), (high_start, high_end) = low[1 - axis], high[1 - axis]
            starts = range(max(low_start, high_start) + 1, min(low_end, high_end) - DOORWAY_CELLS)
            if low[axis][1] == high[axis][0] and starts:
                # Mostly near a corner, which leaves long walls for furniture.
                options.append(Doorway((i, j), axis, pick(rng, (starts[0], starts[-1], pick(rng, starts)))))
    component, doorways = list(range(len(plots))), []
    for index in rng.permutation(len(options)):
        first, second = (component[room] for room in options[index].rooms)
        if first != second or rng.random() < LOOP_CHANCE:
            doorways.append(options[index])
            component = [first if label == second else label for label in component]
    return doorways
