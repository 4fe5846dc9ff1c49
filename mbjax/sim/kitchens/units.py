"""Builders of a kitchen's furniture, with hollows that things can be put in. Sizes are those of section 2 of SimVLA."""

from collections.abc import Callable
from typing import NamedTuple

from numpy.random import Generator

from mbjax.sim.houses import details, furniture, handles, shapes
from mbjax.sim.houses.boxes import Span, around, ends, inset, middle, split
from mbjax.sim.houses.details import BLACK, layer
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.houses.fronts import BOARD_M, DROP_HINGE_M, PANEL_M, Fronts
from mbjax.sim.houses.furniture import KICK_M, LIP_M
from mbjax.sim.houses.handles import Pull
from mbjax.sim.houses.sketch import Sketch

HEADROOM_M, WALL_CABINET_DEPTH_M, BASIN_M = 0.45, 0.35, 0.16
CHAIR_DEPTH_M, PULLED_OUT_M = 0.4, 0.35


class Style(NamedTuple):
    """What the units of one kitchen share."""

    height_m: float
    depth_m: float
    slab_m: float
    wall_cabinet_m: float  # Their height.
    pull: Pull
    panel_shade: float | None

    @classmethod
    def of(cls, rng: Generator) -> "Style":
        sizes = (between(rng, *span) for span in ((0.85, 0.95), (0.7, 0.8), (0.03, 0.05), (0.7, 0.8)))
        height_m, depth_m, slab_m, wall_cabinet_m = sizes
        pull, shade = Pull.of(rng, (handles.BAR, handles.D_PULL)), pick(rng, (None, 0.86, 0.92))
        return cls(height_m, depth_m, slab_m, wall_cabinet_m, pull, shade)


class Bay(NamedTuple):
    """Where one unit is being drawn."""

    sketch: Sketch
    rng: Generator
    style: Style
    x: Span
    hinge: int  # The end of `x` toward which there is room for a door to swing.
    walled: bool  # Whether a wall is behind it.

    @property
    def y(self) -> Span:
        return 0, self.style.depth_m

    @property
    def z(self) -> Span:
        """Between the kick board and the slab."""
        return KICK_M, self.style.height_m - self.style.slab_m

    def fronts(self, finish: str = "cabinet", y: Span | None = None) -> Fronts:
        style, y = self.style, y or (0, self.style.depth_m - LIP_M)
        shade = style.panel_shade if finish == "cabinet" else None
        return Fronts(self.sketch, self.rng, finish, y, style.pull, shade, upright_pulls=True, moving=0, cavities=[])


def drawers(bay: Bay) -> None:
    fronts, (low, high) = bay.fronts(), bay.z
    fronts.hollow_drawer(bay.x, (high - 0.19, high))
    if bay.rng.random() < 0.6:
        fronts.drawers(bay.x, (low, high - 0.19), pick(bay.rng, (2, 3)))
    else:
        fronts.doors(bay.x, (low, high - 0.19))
    _counter(bay, fronts, "above_drawer")


def cabinet(bay: Bay) -> None:
    fronts, high = bay.fronts(), bay.z[1]
    fronts.cupboard("cabinet", bay.x, bay.z, bay.hinge, high - 0.02 - bay.style.pull.length_m / 2, high - 0.33)
    _counter(bay, fronts, "above_cabinet")


def dishwasher(bay: Bay) -> None:
    fronts = _appliance(bay, "dishwasher", Fronts.dishwasher)
    _counter(bay, fronts, "above_dishwasher")


def stove(bay: Bay) -> None:
    _counter(bay, _appliance(bay, "oven", Fronts.oven), "stove", wall_cabinet=False)
    furniture.hob(bay.sketch, bay.x, bay.y, bay.style.height_m, 2.2)


def microwave(bay: Bay) -> None:
    fronts, height = bay.fronts(), bay.style.height_m
    fronts.doors(bay.x, bay.z)
    _counter(bay, fronts, None, wall_cabinet=False)
    x, y, z = inset(bay.x, 0.04), (bay.y[1] - 0.46, bay.y[1] - 0.04), (height, height + between(bay.rng, 0.36, 0.4))
    own, controls = bay.fronts("appliance", y), ends(x, 0.1)[1 - bay.hinge]
    door = (x[0], controls[0]) if bay.hinge == 0 else (controls[1], x[1])
    own.cupboard("microwave", door, (z[0] + 0.015, z[1]), bay.hinge, middle(z), 0)
    own.plain(controls, z, "appliance")
    for dial_z in (z[0] + 0.1, z[0] + 0.22):
        bay.sketch.draw(shapes.DIAL, BLACK, around(middle(controls), 0.022), layer(y[1]), around(dial_z, 0.022))
    own.carcass(x, z, height)
    bay.sketch.draw(shapes.LID, "appliance", x, (y[0], y[1] - PANEL_M), z)


def sink(bay: Bay) -> None:
    sketch, fronts, x, y, height = bay.sketch, bay.fronts(), bay.x, bay.y, bay.style.height_m
    fronts.doors(x, bay.z)
    basin_x, basin_y, basin_z = inset(x, 0.08), (0.12, y[1] - 0.07), (height - BASIN_M, height)
    sketch.draw(shapes.CASE, "cabinet", x, (0, y[1] - 0.03), bay.z, 0.95)
    details.slab_with_basin(sketch, "counter", x, y, (bay.z[1], height), basin_x, BASIN_M)
    sketch.collide(x, y, (0, basin_z[0]))
    for rim in ends(x, 0.08):
        sketch.collide(rim, y, basin_z)
    for rim in ((0, basin_y[0]), (basin_y[1], y[1])):
        sketch.collide(basin_x, rim, basin_z)
    sketch.mark("sink", (basin_x, basin_y, basin_z))
    _surround(bay)


def filler(bay: Bay, placement: str | None = None) -> None:
    """A blind panel, which keeps doors and drawers away from walls and corners."""
    fronts = bay.fronts()
    fronts.plain(bay.x, bay.z, "cabinet")
    _counter(bay, fronts, placement, wall_cabinet=False)


def corner(bay: Bay) -> None:
    filler(bay, "corner")


def island(bay: Bay) -> None:
    fronts = bay.fronts()
    for column in split(bay.x, 3):
        fronts.doors(column, bay.z)
    _counter(bay, fronts, "island")


def fridge(bay: Bay) -> None:
    fronts, top = bay.fronts("appliance"), between(bay.rng, 1.65, 1.9)
    seam = between(bay.rng, 0.6, 0.72)
    fronts.doors(bay.x, (0.03, seam))
    fronts.cupboard("fridge", bay.x, (seam, top), bay.hinge, between(bay.rng, 0.95, 1.1), between(bay.rng, 0.85, 0.95))
    fronts.carcass(bay.x, (0, top))
    bay.sketch.draw(shapes.LID, "appliance", bay.x, (0, bay.y[1] - 0.025), (0, top))


def table(bay: Bay) -> None:
    """One half of it has room for a chair."""
    sketch, x, y, height = bay.sketch, bay.x, bay.y, 0.74
    details.legs(sketch, bay.rng, pick(bay.rng, ("wood", "metal")), inset(x, 0.02), inset(y, 0.02), 0.7, solid=True)
    sketch.solid(shapes.CUBE, "tabletop", x, y, (0.7, height))
    seated, free = split(x, 2)[:: 1 - 2 * bay.hinge]
    sketch.top("table", free, y)
    tucked = y[1] + 0.1 - CHAIR_DEPTH_M / 2
    for kind, center in (("under_table", tucked), ("by_table", tucked + PULLED_OUT_M)):
        sketch.mark(kind, (around(middle(seated), 0.2), around(center, CHAIR_DEPTH_M / 2), (0, 1)))


def shelf(bay: Bay) -> None:
    sketch, level = bay.sketch, between(bay.rng, 0.85, 0.95)
    inner, top = inset(bay.x, 0.025), level + 0.52
    for side in ends(bay.x, 0.025):
        sketch.solid(shapes.STANDING, "wood", side, bay.y, (0, top), 0.85)
    sketch.solid(shapes.FACE, "wood", inner, (0, 0.015), (0, top), 0.6)
    for z in (0.1, level / 2, top, level):
        sketch.solid(shapes.HUNG, "wood", inner, bay.y, (z - 0.025, z), 0.8)
    sketch.top("shelf", inner, (0.015, bay.y[1]))
    details.basket(sketch, bay.rng, inset(inner, 0.2), inset(bay.y, 0.04), level / 2)


def bin_(bay: Bay) -> None:
    sketch, x, y, z = bay.sketch, bay.x, bay.y, (0, between(bay.rng, 0.6, 0.7))
    inner_x, inner_y, inner_z = inset(x, 0.02), inset(y, 0.02), (z[1] - 0.3, z[1])
    sketch.solid(shapes.LID, "appliance", inner_x, inner_y, (0, inner_z[0]), 0.3)
    for side in ends(x, 0.02):
        sketch.solid(shapes.STANDING, "appliance", side, y, z, 0.8)
    for side in ends(y, 0.02):
        sketch.solid(shapes.STANDING, "appliance", inner_x, side, z, 0.8)
    sketch.mark("bin", (inner_x, inner_y, inner_z))


class Unit(NamedTuple):
    build: Callable[[Bay], None]
    widths_m: Span = (0, 0)  # Those without are as wide as the gap that they fill.
    depths_m: Span | None = None  # Of those that are not as deep as the counter.


UNITS = {
    "drawers": Unit(drawers, (0.55, 0.7)),
    "cabinet": Unit(cabinet, (0.48, 0.58)),
    "dishwasher": Unit(dishwasher, (0.6, 0.62)),
    "stove": Unit(stove, (0.6, 0.75)),
    "microwave": Unit(microwave, (0.66, 0.72)),
    "sink": Unit(sink, (0.65, 0.85)),
    "fridge": Unit(fridge, (0.65, 0.8)),
    "filler": Unit(filler),
    "corner": Unit(corner),
    "island": Unit(island, (1.2, 1.6), (1.0, 1.0)),
    "table": Unit(table, (1.4, 1.7), (0.7, 0.85)),
    "shelf": Unit(shelf, (0.8, 1.0), (0.34, 0.42)),
    "bin": Unit(bin_, (0.34, 0.4), (0.32, 0.36)),
}


def _appliance(bay: Bay, kind: str, draw: Callable[[Fronts, Span, Span], None]) -> Fronts:
    fronts, high = bay.fronts(), bay.z[1]
    fronts.plain(bay.x, (KICK_M, DROP_HINGE_M), "appliance")
    draw(fronts, bay.x, (DROP_HINGE_M, high))
    fronts.shelve(kind, (inset(bay.x, BOARD_M), inset(bay.y, 0.04), (DROP_HINGE_M, high - 0.07)), high - 0.35)
    return fronts


def _counter(bay: Bay, fronts: Fronts, placement: str | None, wall_cabinet: bool = True) -> None:
    """The carcass behind the fronts, and the slab on it."""
    sketch, height = bay.sketch, bay.style.height_m
    fronts.carcass(bay.x, bay.z)
    sketch.solid(shapes.STANDING, "counter", bay.x, bay.y, (bay.z[1], height))
    if placement:
        sketch.top(placement, bay.x, bay.y)
    _surround(bay)
    if wall_cabinet and bay.walled and (placement == "above_cabinet" or bay.rng.random() < 0.7):
        upper, y = bay.fronts(y=(0, WALL_CABINET_DEPTH_M)), (0, WALL_CABINET_DEPTH_M - 0.02)
        z = height + HEADROOM_M, height + HEADROOM_M + bay.style.wall_cabinet_m
        if placement == "above_cabinet":
            upper.cupboard("wall_cabinet", bay.x, z, bay.hinge, z[0] + 0.02 + bay.style.pull.length_m / 2, 0)
        else:
            upper.doors(bay.x, z)
        upper.carcass(bay.x, z, z[0])
        sketch.draw(shapes.LID, "cabinet", bay.x, y, z)


def _surround(bay: Bay) -> None:
    bay.sketch.draw(shapes.POST, "cabinet", bay.x, (0, bay.y[1] - 0.05), (0, KICK_M), 0.4)
    if bay.walled:
        tiles = bay.style.height_m, bay.style.height_m + HEADROOM_M
        bay.sketch.draw(shapes.FACE, "wall_tiles", bay.x, layer(0), tiles)
