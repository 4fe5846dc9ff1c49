"""Builders of what hangs on walls, from z = 0 up. All but shelves are flat enough to pass behind furniture.

Most have no top edge, which would draw a stray line of shadow when the sun shines through their wall.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from mbjax.sim.houses import details, shapes
from mbjax.sim.houses.boxes import Frame, around, ends, inset, length, middle, split
from mbjax.sim.houses.details import BLACK, BRASS, CLAY, STEEL, WHITE, Ornament, layer
from mbjax.sim.houses.draws import pick
from mbjax.sim.houses.furniture import Size, draw_size
from mbjax.sim.houses.sketch import Companion, Paint, Sketch

BOARD = (0, 0.014)  # Stands clear of paneling.
MIRROR = (0.72, 0.8, 0.84)


def pictures(sketch: Sketch, rng: Generator, *, size: Size, count: int = 1, paint: Paint = "picture") -> None:
    x, _, height = draw_size(rng, size)
    frame, mat_m = pick(rng, (BLACK, WHITE, BRASS, CLAY)), pick(rng, (0, 0.03)) if paint == "picture" else 0
    z, border_m = (0, height), 0.02 + mat_m
    for place in split(x, count):
        # Each frame shows its own part of one wide picture.
        left, right = ((side - x[0]) / length(x) for side in inset(place, 0.02 + border_m))
        part = shapes.FACE._replace(corners=shapes.FACE.corners * (right - left, 1, 1) + np.array([left, 0, 0]))
        sketch.draw(part, paint, x, layer(BOARD[1], 2), inset(z, border_m))
        sketch.draw(shapes.FACE, frame, inset(place, 0.02), BOARD, z)
        if mat_m:
            sketch.draw(shapes.FACE, WHITE, inset(place, 0.04), layer(BOARD[1]), inset(z, 0.02))


def board(sketch: Sketch, rng: Generator, *, tools: bool) -> None:
    """A pinboard with notes, or a pegboard with tools."""
    x, _, height = draw_size(rng, ((0.7, 1.2), BOARD, (0.45, 0.7)))
    sketch.draw(shapes.FACE, "pegboard", x, BOARD, (0, height))
    for place in split(inset(x, 0.03), 6):
        z, color = rng.uniform(0.16, height - 0.16), details.any_color(rng)
        if tools:
            sketch.draw(shapes.FACE, color, around(middle(place), 0.013), layer(BOARD[1]), (z - 0.13, z + 0.06))
            head = (
                around(middle(place), rng.uniform(0.005, 0.05)),
                layer(BOARD[1]),
                (z + 0.06, z + rng.uniform(0.09, 0.15)),
            )
            sketch.draw(shapes.FACE, STEEL, *head, 0.6)
        else:
            note = inset(place, 0.01), layer(BOARD[1]), around(z, rng.uniform(0.04, 0.1))
            sketch.draw(shapes.FACE, pick(rng, (WHITE, color)), *note)


def window(sketch: Sketch, rng: Generator) -> None:
    x, _, height = draw_size(rng, ((0.8, 1.5), BOARD, (0.9, 1.2)))
    z = (0.08, height)
    sketch.draw(shapes.FACE, "window", inset(x, 0.05), layer(BOARD[1]), inset(z, 0.05))
    sketch.draw(shapes.FACE, WHITE, x, BOARD, z)
    for _, bar in split(x, pick(rng, (2, 2, 3)))[:-1]:
        sketch.draw(shapes.FACE, WHITE, around(bar, 0.018), layer(BOARD[1], 2), z)
    for _, bar in split(z, pick(rng, (1, 2, 3)))[:-1]:
        sketch.draw(shapes.FACE, WHITE, x, layer(BOARD[1] + 0.002, 2), around(bar, 0.012))
    if rng.random() < 0.75:
        for curtain in ends(inset(x, -0.2), rng.uniform(0.26, 0.36)):
            for i, fold in enumerate(split(curtain, 7)):
                sketch.draw(shapes.FACE, "cloth", fold, (0, 0.024), (0, height + 0.06), 1 - 0.22 * (i % 2))
        sketch.draw(shapes.FACE, BLACK, inset(x, -0.24), (0, 0.024), (height + 0.06, height + 0.08))


def clock(sketch: Sketch, rng: Generator) -> None:
    radius = rng.uniform(0.12, 0.2)
    x, z = around(0, radius), (0, 2 * radius)
    sketch.draw(shapes.DIAL, details.any_color(rng), x, BOARD, z, 0.6)
    sketch.draw(shapes.DIAL, WHITE, inset(x, 0.02), layer(BOARD[1]), inset(z, 0.02))
    sketch.draw(shapes.FACE, BLACK, around(0, 0.005), layer(BOARD[1], 2), (radius, 1.7 * radius))
    sketch.draw(shapes.FACE, BLACK, (0.005, 0.5 * radius), layer(BOARD[1], 2), around(radius, 0.006))


def towels(sketch: Sketch, rng: Generator) -> None:
    x, _, height = draw_size(rng, ((0.5, 0.8), BOARD, (0.5, 0.65)))
    for place in split(inset(x, 0.03), 2):
        sketch.draw(shapes.BLOCK, "cloth", inset(place, 0.015), (0, 0.022), (rng.uniform(0, 0.15), height))
    sketch.draw(shapes.FACE, STEEL, x, BOARD, (height - 0.03, height - 0.01))


def radiator(sketch: Sketch, rng: Generator) -> None:
    x, _, height = draw_size(rng, ((0.6, 1.1), BOARD, (0.45, 0.6)))
    sketch.draw(shapes.BLOCK, WHITE, x, (0, 0.02), (0, height), 0.65)
    for fin in split(x, 10):
        sketch.draw(shapes.FACE, WHITE, inset(fin, 0.012), layer(0.02), (0, height))


def shelves(sketch: Sketch, rng: Generator, *, size: Size, count: int, ornaments: Sequence[Ornament | None]) -> None:
    x, y, thickness = draw_size(rng, size)
    for i in range(count):
        z = (0.42 * i, 0.42 * i + thickness)
        sketch.solid(shapes.HUNG, "wood", x, y, z)
        details.furnish_top(sketch, rng, "wall_shelf", x, (0.01, y[1]), z[1], pick(rng, ornaments), 0.21)
    if count == 1:
        sketch.companions.append(Companion(("picture", "gallery", "pinboard"), Frame(0, 0, 0.1), 0.9))
