"""A room's walls, floor and ceiling. They face inward only, so that light from above the house comes in.

Each reaches to the middle of the walls beside it, so no crack opens in a corner.
"""

import functools
from typing import NamedTuple

from mbjax.sim.houses import shapes
from mbjax.sim.houses.boxes import Frame, Span, around, inset
from mbjax.sim.houses.floor_plan import CELL_M, DOORWAY_CELLS, Doorway, Plot
from mbjax.sim.houses.sketch import Piece, Sketch

HALF_WALL_M = 0.05
HALF_DOORWAY_M = DOORWAY_CELLS * CELL_M / 2
DOOR_HEIGHT_M = 2.05
JAMB_M = 0.08
CASING_M = 0.018  # By which a door's frame stands proud of the wall.
OVERLAP_M = 0.01
SKIRTING = (0.9, 0.89, 0.86)


class Wall(NamedTuple):
    frame: Frame  # On the floor at the start of its inner face, with x along it and y into the room.
    stretches: list[tuple[int, int]]  # The cells between its ends and its doorways.
    doorways: list[Frame]  # At their middles, likewise.
    outer: bool


def walls(room: int, plots: list[Plot], doorways: list[Doorway]) -> list[Wall]:
    """Anticlockwise from the south wall."""
    (x0, x1), (y0, y1) = plot = plots[room]
    result = []
    for turns, corner in enumerate(((x0, y0), (x1, y0), (x1, y1), (x0, y1))):
        axis, side = 1 - turns % 2, int(turns in (1, 2))
        start, end = plot[1 - axis]
        gaps = sorted(
            door.start - start if turns < 2 else end - door.start - DOORWAY_CELLS
            for door in doorways
            if door.axis == axis and door.rooms[1 - side] == room
        )
        frame = Frame(corner[0] * CELL_M, corner[1] * CELL_M, turns=turns).compose(Frame(0, HALF_WALL_M))
        stretches = list(zip([0, *(gap + DOORWAY_CELLS for gap in gaps)], [*gaps, end - start], strict=True))
        middles = [frame.compose(Frame(gap * CELL_M + HALF_DOORWAY_M, 0)) for gap in gaps]
        outer = all(other[axis][1 - side] != plot[axis][side] for other in plots)
        result.append(Wall(frame, stretches, middles, outer))
    return result


@functools.cache
def wall_stretch(cells: int, height_m: float, ends_in_doorway: bool) -> Piece:
    sketch, x, top = Sketch(), (0, cells * CELL_M), height_m + OVERLAP_M
    sketch.solid(shapes.FACE, "wall", x, (-HALF_WALL_M, 0), (-OVERLAP_M, top))
    sketch.draw(shapes.LEDGE, SKIRTING, x, (0, 0.014), (0, 0.09))
    if ends_in_doorway:  # The lintel stands a little proud of the wall, to cover the joints.
        x, z = (x[1], x[1] + 2 * HALF_DOORWAY_M), (DOOR_HEIGHT_M + JAMB_M, top)
        sketch.draw(shapes.SKIRT, "wall", inset(x, -0.004), (-0.004, 0.003), inset(z, -OVERLAP_M))
        sketch.collide(x, (-HALF_WALL_M, 0), z)
    return sketch.piece()


@functools.cache
def wainscot(cells: int, finish: str) -> Piece:
    sketch, x = Sketch(), (0, cells * CELL_M)
    sketch.draw(shapes.FACE, finish, x, (0, 0.004), (0.09, 1.05))
    sketch.draw(shapes.FACE, finish, x, (0, 0.008), (1.05, 1.09), 0.8)
    return sketch.piece()


@functools.cache
def door_frame() -> Piece:
    """For a doorway without a door."""
    sketch = Sketch()
    draw_door_frame(sketch, around(0, HALF_DOORWAY_M - JAMB_M))
    return sketch.piece()


def draw_door_frame(sketch: Sketch, opening: Span) -> None:
    """Lines the whole thickness of the wall, so one serves both rooms."""
    x, y = around(0, HALF_DOORWAY_M), around(-HALF_WALL_M, HALF_WALL_M + CASING_M)
    head = (DOOR_HEIGHT_M, DOOR_HEIGHT_M + JAMB_M)
    for jamb in ((x[0], opening[0]), (opening[1], x[1])):
        sketch.draw(shapes.POST, "trim", inset(jamb, -OVERLAP_M), y, (-OVERLAP_M, head[0]))
        sketch.collide(jamb, y, (0, head[0]))
    sketch.draw(shapes.CUBE, "trim", inset(x, -0.015), inset(y, -0.003), (head[0] - OVERLAP_M, head[1]))
    sketch.collide(x, y, head)
    sketch.draw(shapes.STANDING, "trim", x, inset(y, 0.01), (-OVERLAP_M, 0.003), 0.7)


@functools.cache
def deck(x_cells: int, y_cells: int, finish: str) -> Piece:
    """A floor or a ceiling."""
    sketch, shape = Sketch(), shapes.UNDERSIDE if finish == "ceiling" else shapes.LID
    sketch.draw(shape, finish, (0, x_cells * CELL_M), (0, y_cells * CELL_M), (0, 0))
    return sketch.piece()
