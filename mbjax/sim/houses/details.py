"""Parts that many kinds of furniture share: legs, basins, and what stands on top for good."""

import colorsys
import itertools
from collections.abc import Callable

from numpy.random import Generator

from mbjax.sim.assets.meshes import Color
from mbjax.sim.houses import shapes
from mbjax.sim.houses.boxes import Span, around, ends, inset, length, middle, split
from mbjax.sim.houses.draws import pick
from mbjax.sim.houses.sketch import Paint, Sketch

BLACK, STEEL, WHITE, CREAM = (0.07, 0.07, 0.08), (0.68, 0.7, 0.72), (0.94, 0.94, 0.93), (1.0, 0.95, 0.8)
BRASS, CLAY, GLASS = (0.75, 0.6, 0.3), (0.7, 0.38, 0.25), (0.13, 0.16, 0.2)
LAYER_M = 0.003  # Between a face and what is drawn on it.

Ornament = Callable[[Sketch, Generator, Span, Span, float], None]  # Fills an area, from a height up.


def any_color(rng: Generator) -> Color:
    return colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.15, 0.7), rng.uniform(0.4, 0.9))


def layer(base: float, count: int = 1) -> Span:
    return base, base + count * LAYER_M


def divide(rng: Generator, whole: Span, size: float) -> tuple[Span, Span]:
    """A part of that size at either end, and the rest."""
    low, high = ends(whole, size)
    return pick(rng, ((low, (low[1], whole[1])), (high, (whole[0], high[0]))))


def legs(sketch: Sketch, rng: Generator, paint: Paint, x: Span, y: Span, height: float, *, solid: bool) -> None:
    shape, side = pick(rng, (shapes.POST, shapes.TAPERED_LEG)), rng.uniform(0.03, 0.055)
    for leg_x, leg_y in itertools.product(ends(x, side), ends(y, side)):
        (sketch.solid if solid else sketch.draw)(shape, paint, leg_x, leg_y, (0, height), 0.85)


def slab_with_basin(sketch: Sketch, paint: Paint, x: Span, y: Span, z: Span, hole_x: Span, depth: float) -> None:
    hole_y = (y[0] + 0.12, y[1] - 0.07)
    sketch.draw(shapes.POST, paint, x, y, z)
    for rim_x in ((x[0], hole_x[0]), (hole_x[1], x[1])):
        sketch.draw(shapes.LID, paint, rim_x, y, z)
    for rim_y in ((y[0], hole_y[0]), (hole_y[1], y[1])):
        sketch.draw(shapes.LID, paint, hole_x, rim_y, z)
    sketch.draw(shapes.BASIN, WHITE, hole_x, hole_y, (z[1] - depth, z[1]), 0.72)
    tap_x, tap_y, spout_z = around(middle(hole_x), 0.014), y[0] + 0.05, z[1] + 0.2
    sketch.draw(shapes.DISC, BLACK, around(middle(hole_x), 0.03), around(middle(hole_y), 0.03), layer(z[1] - depth))
    sketch.draw(shapes.ROD, STEEL, tap_x, (tap_y, tap_y + 0.028), (z[1], spout_z))
    sketch.draw(shapes.CUBE, STEEL, tap_x, (tap_y, tap_y + 0.17), (spout_z, spout_z + 0.02))
    sketch.collide(tap_x, (tap_y, tap_y + 0.17), (z[1], spout_z + 0.02))


def _square(x: Span, y: Span, largest: float) -> tuple[Span, Span]:
    """At the back of the area."""
    side = min(length(x), length(y), largest)
    return around(middle(x), side / 2), (y[0], y[0] + side)


def lamp(sketch: Sketch, rng: Generator, x: Span, y: Span, z: float, heights_m: Span = (0.36, 0.5)) -> None:
    (x, y), top = _square(x, y, 0.36), z + rng.uniform(*heights_m)
    neck, color = top - 0.7 * length(x), any_color(rng)
    sketch.draw(shapes.VASE, color, inset(x, length(x) / 4), inset(y, length(y) / 4), (z, min(neck, z + 0.25)))
    sketch.draw(shapes.ROD, BRASS, around(middle(x), 0.012), around(middle(y), 0.012), (z, neck + 0.05))
    sketch.draw(shapes.SHADE, pick(rng, (CREAM, WHITE, any_color(rng))), x, y, (neck, top))
    sketch.collide(x, y, (z, top))


def plant(sketch: Sketch, rng: Generator, x: Span, y: Span, z: float) -> None:
    x, y = _square(x, y, 0.7)
    side = length(x)
    rim, top = z + 0.5 * side, z + side * rng.uniform(1.4, 2.1)
    green = colorsys.hsv_to_rgb(*rng.uniform((0.22, 0.5, 0.45), (0.38, 0.8, 0.75)))
    sketch.draw(shapes.foliage(rng, 11), green, x, y, (rim - 0.02, top))
    sketch.draw(shapes.POT, pick(rng, (CLAY, WHITE, any_color(rng))), inset(x, side / 4), inset(y, side / 4), (z, rim))
    sketch.collide(x, y, (z, top))


def books(sketch: Sketch, rng: Generator, x: Span, y: Span, z: float) -> None:
    y = (y[0], min(y[1], y[0] + 0.22))
    for run in split(x, 1 + int(length(x) / 0.2)):
        sketch.draw(
            shapes.STANDING, "books", run, (y[0], y[1] - rng.uniform(0, 0.02)), (z, z + rng.uniform(0.18, 0.24))
        )
    sketch.collide(x, y, (z, z + 0.24))


def basket(sketch: Sketch, rng: Generator, x: Span, y: Span, z: float) -> None:
    color, top = any_color(rng), z + rng.uniform(0.12, 0.22)
    sketch.solid(shapes.STANDING, color, x, y, (z, top))
    sketch.draw(shapes.FACE, WHITE, around(middle(x), 0.04), layer(y[1]), (top - 0.07, top - 0.035))


def photo(sketch: Sketch, rng: Generator, x: Span, y: Span, z: float) -> None:
    y, height = (y[0], y[0] + 0.03), (z, z + rng.uniform(0.17, 0.24))
    sketch.draw(shapes.FACE, "picture", inset(x, 0.02), layer(y[1]), inset(height, 0.02))
    sketch.solid(shapes.STANDING, pick(rng, (BLACK, WHITE, BRASS)), x, y, height)


def microwave(sketch: Sketch, rng: Generator, x: Span, y: Span, z: float) -> None:
    y, height = (y[0], y[0] + 0.34), (z, z + rng.uniform(0.25, 0.3))
    sketch.solid(shapes.BLOCK, "appliance", x, y, height)
    sketch.draw(shapes.FACE, GLASS, (x[0] + 0.12, x[1] - 0.025), layer(y[1]), inset(height, 0.035))
    for dial_z in (z + 0.08, z + 0.17):
        sketch.draw(shapes.DIAL, BLACK, around(x[0] + 0.06, 0.022), layer(y[1]), around(dial_z, 0.022))


def screen(sketch: Sketch, x: Span, y: float, z: float) -> None:
    """A monitor or a television on its foot."""
    height, stem = (z + 0.08, z + 0.08 + 0.57 * length(x)), around(middle(x), 0.03)
    sketch.draw(shapes.FACE, "screen", inset(x, 0.012), layer(y + 0.09), inset(height, 0.012))
    sketch.draw(shapes.CUBE, BLACK, x, (y + 0.06, y + 0.09), height)
    sketch.draw(shapes.POST, BLACK, stem, (y + 0.04, y + 0.06), (z, z + 0.2))
    sketch.draw(shapes.STANDING, BLACK, inset(stem, -0.08), (y, y + 0.13), (z, z + 0.012))
    sketch.collide(x, (y, y + 0.13), (z, height[1]))


def computer(sketch: Sketch, rng: Generator, x: Span, y: Span, z: float) -> None:
    screen(sketch, x, y[0], z)
    keys_x, keys_y = around(middle(x), 0.18), (y[0] + 0.27, y[0] + 0.4)
    sketch.solid(shapes.STANDING, pick(rng, (BLACK, WHITE, STEEL)), keys_x, keys_y, (z, z + 0.015))
    for row in split(inset(keys_y, 0.008), 4):
        sketch.draw(shapes.LID, STEEL, inset(keys_x, 0.01), inset(row, 0.004), layer(z + 0.015), 0.55)


def furnish_top(
    sketch: Sketch, rng: Generator, kind: str, x: Span, y: Span, z: float, ornament: Ornament | None, width_m: float
) -> Span:
    """Puts the ornament at one end of the last collider's top, and marks and returns the rest as free."""
    if ornament is None:
        sketch.top(kind, x, y)
        return x
    taken, free = divide(rng, x, width_m)
    sketch.top(kind, free, y)
    ornament(sketch, rng, inset(taken, 0.015), inset(y, 0.02), z)
    return free
