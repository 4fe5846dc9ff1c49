"""Draws a furnished kitchen in one of SimVLA's five layouts."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mbjax.sim import poses
from mbjax.sim.assets.asset import Asset
from mbjax.sim.houses import catalog, furniture, shell
from mbjax.sim.houses.boxes import Box, Frame, around, hits, inset, length, middle
from mbjax.sim.houses.build import mechanism_of
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.houses.floor_plan import CELL_M
from mbjax.sim.houses.house import Fixture, House, Room, Surface
from mbjax.sim.houses.sketch import Piece, Sketch
from mbjax.sim.kitchens.placements import LayoutName, Place
from mbjax.sim.kitchens.units import UNITS, Bay, Style
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.homes import Home, home_of

AISLE_M = 1.5  # A robot must be able to back away from a dishwasher's door.
FILLER_M = 0.4
SWING_M = 1.2  # A robot that swings a door open ends up so far past its hinge.
HEIGHT_M = 2.6
LOW_UNITS = ("drawers", "cabinet", "dishwasher", "sink")
SOUTH, EAST, NORTH, WEST = range(4)  # As the quarter turns of what stands against each wall.


class Kitchen(NamedTuple):
    home: Home
    places: tuple[Place, ...]
    chair: Asset  # With its origin in the middle of its seat, and its back toward -y.


class Slot(NamedTuple):
    kind: str
    width_m: float
    depth_m: float
    frame: Frame
    hinge: int = 0
    walled: bool = True

    def floor(self, ahead_m: float = 0.0, aside_m: float = 0.0) -> Box:
        return self.frame.box((around(0, self.width_m / 2 + aside_m), (0, self.depth_m + ahead_m), (0, 1)))


@functools.lru_cache(64)
def numbered_kitchen(layout: LayoutName, split: Split, number: int) -> Kitchen:
    rng = np.random.default_rng([split, number, *layout.encode()])
    style = Style.of(rng)
    slots, size = _fit_runs(rng, style, layout)
    slots, size = _add_loose_furniture(rng, style, slots, size)
    fixtures = [
        Fixture(asset, frame.pose(), finish, 0)
        for piece, frame in _shell(rng, split.variants, size, slots)
        for finish, asset in piece.parts.items()
    ]
    places, mechanisms = [], []
    for unit, slot in enumerate(slots):
        own = style._replace(depth_m=slot.depth_m)
        bay = Bay(Sketch(), rng, own, around(0, slot.width_m / 2), slot.hinge, slot.walled)
        UNITS[slot.kind].build(bay)
        piece = bay.sketch.piece()
        fixtures += [Fixture(asset, slot.frame.pose(), finish, 0) for finish, asset in piece.parts.items()]
        moving = {leaf.kind: mechanism_of(leaf, slot.frame, 0, (0,)) for leaf in piece.leaves}
        mechanisms += moving.values()
        for kind, _, collider, (x, y, z) in piece.tops:
            pose = slot.frame.compose(Frame(middle(x), middle(y), z[0])).pose()
            surface = Surface(0, collider, pose, np.array([length(x), length(y)]) / 2, length(z), 0, kind, works=True)
            places.append(Place(surface, unit, max(slot.depth_m, y[1]) - middle(y), moving.get(kind)))
    lamps = np.column_stack([rng.uniform(1, np.subtract(size, 1), (2, 2)), np.full(2, HEIGHT_M - 0.3)])
    room = Room("kitchen", np.zeros(2), np.array(size), HEIGHT_M, lamps)
    house = House((room,), tuple(fixtures), tuple(place.surface for place in places), tuple(mechanisms))
    return Kitchen(home_of(number, house), tuple(places), _chair(rng))


def _fit_runs(rng: np.random.Generator, style: Style, layout: LayoutName) -> tuple[list[Slot], tuple[float, float]]:
    """The units along the south wall, and along the runs that leave its ends. Also the room's least size."""
    depth_m, sides = style.depth_m, pick(rng, ((WEST, EAST), (EAST, WEST)))
    kinds = [*LOW_UNITS, "stove", "microwave", *[pick(rng, ("drawers", "cabinet"))] * (layout != "single_wall")]
    kinds = [kinds[i] for i in rng.permutation(len(kinds))]
    runs: dict[int, list[str]] = {}
    if layout in ("u_shaped", "peninsula"):
        low = [kind for kind in kinds if kind in LOW_UNITS or layout == "u_shaped"][:2]
        runs[sides[1]] = [kinds.pop(kinds.index(kind)) for kind in low]
    if layout != "single_wall":
        runs[sides[0]] = [kinds.pop() for _ in range(2 if runs else pick(rng, (2, 3)))] + ["fridge"]
    else:
        kinds = [*kinds, "fridge"][:: 1 if sides[0] == EAST else -1]

    def sized(names: Sequence[str]) -> list[tuple[str, float]]:
        return [(kind, between(rng, *UNITS[kind].widths_m)) for kind in names]

    west, east = ([("corner", depth_m + FILLER_M)] * (side in runs) for side in (WEST, EAST))
    south = west + sized(kinds) + east
    # Past a free end lies open floor. Behind a peninsula there is a passage.
    west_m, east_m = (
        SWING_M * (side not in runs or (layout == "peninsula" and side == sides[1])) for side in (WEST, EAST)
    )
    span_m = sum(width_m for _, width_m in south)
    slots = _line_up(rng, south, Frame(west_m, 0), depth_m, (WEST in runs, EAST in runs), walled=True)
    north_m = depth_m + 2 * AISLE_M
    for side, names in runs.items():
        run = [("filler", FILLER_M), *sized(names)]
        end_m = depth_m + sum(width_m for _, width_m in run)
        start = Frame(west_m, end_m, turns=WEST) if side == WEST else Frame(west_m + span_m, depth_m, turns=EAST)
        walled, closed = layout != "peninsula" or side == sides[0], (side == EAST, side == WEST)
        slots += _line_up(rng, run[:: -1 if side == WEST else 1], start, depth_m, closed, walled)
        north_m = max(north_m, end_m + SWING_M)
    width_m = west_m + span_m + east_m
    if layout == "island":
        long_m = between(rng, *UNITS["island"].widths_m)
        out_m, top_m = depth_m + AISLE_M + long_m / 2, depth_m + AISLE_M + 1
        frame = Frame(out_m if sides[0] == WEST else width_m - out_m, top_m, turns=NORTH)
        slots.append(Slot("island", long_m, 1, frame, walled=False))
        north_m = max(north_m, top_m + AISLE_M)
    return slots, (width_m, north_m)


def _line_up(
    rng: np.random.Generator,
    run: Sequence[tuple[str, float]],
    start: Frame,
    depth_m: float,
    closed: tuple[bool, bool],
    walled: bool,
) -> list[Slot]:
    """Side by side along the x axis of `start`. Doors are hinged away from an end that is `closed` and near."""
    slots, at_m, whole_m = [], 0.0, sum(width_m for _, width_m in run)
    for kind, width_m in run:
        rooms_m = [
            room_m if shut else np.inf for room_m, shut in zip((at_m, whole_m - at_m - width_m), closed, strict=True)
        ]
        hinge = pick(rng, (0, 1)) if min(rooms_m) > SWING_M + depth_m else int(rooms_m[1] > rooms_m[0])
        slots.append(Slot(kind, width_m, depth_m, start.compose(Frame(at_m + width_m / 2, 0)), hinge, walled))
        at_m += width_m
    return slots


def _add_loose_furniture(
    rng: np.random.Generator, style: Style, fitted: list[Slot], size: tuple[float, float]
) -> tuple[list[Slot], tuple[float, float]]:
    """A table, a shelf and a bin by the walls, out of the aisles. The room grows northward until they fit."""
    slots, hub = list(fitted), np.mean([slot.frame.point(0, style.depth_m) for slot in fitted], axis=0)
    for kind in ("table", "shelf", "bin"):
        unit = UNITS[kind]
        width_m, depth_m = between(rng, *unit.widths_m), between(rng, *(unit.depths_m or (0, 0)))
        bodies = [slot.floor(0.6 * (slot.kind == "table")) for slot in slots]
        aisles = [slot.floor(AISLE_M, SWING_M if slot.kind == "fridge" else 0.3) for slot in slots]
        tries = (Slot(kind, width_m, depth_m, frame, pick(rng, (0, 1))) for frame in _by_walls(rng, size, width_m))
        free = [
            slot
            for slot in tries
            if not hits(slot.floor(0.6 * (kind == "table")), aisles) and not hits(slot.floor(AISLE_M, 0.3), bodies)
        ]
        if not free:
            return _add_loose_furniture(rng, style, fitted, (size[0], size[1] + 0.4))
        slots.append(min(free[:6], key=lambda slot: math.dist(hub, slot.frame[:2])))
    return slots, size


def _by_walls(rng: np.random.Generator, size: tuple[float, float], width_m: float) -> Iterator[Frame]:
    walls = _walls(size)
    for _ in range(40):
        start, long_m = pick(rng, walls)
        yield start.compose(Frame(between(rng, *inset((0, long_m), width_m / 2 + 0.4)), 0.02))


def _walls(size: tuple[float, float]) -> list[tuple[Frame, float]]:
    x, y = size
    return [(Frame(*start, turns=side), size[side % 2]) for side, start in enumerate(((0, 0), (x, 0), (x, y), (0, y)))]


def _shell(
    rng: np.random.Generator, variants: Sequence[int], size: tuple[float, float], slots: Sequence[Slot]
) -> Iterator[tuple[Piece, Frame]]:
    """The floor, the ceiling, the walls, and what hangs on those."""
    cells = [math.ceil(side_m / CELL_M) for side_m in size]
    yield shell.deck(*cells, "hard_floor"), Frame(0, 0)
    yield shell.deck(*cells, "ceiling"), Frame(0, 0, HEIGHT_M)
    for start, _ in _walls(size):
        yield shell.wall_stretch(cells[start.turns % 2], HEIGHT_M, False), start
    taken = [slot.floor() for slot in slots if slot.kind not in ("table", "bin")]
    for kind in ("window", "picture", "window", "pinboard", "radiator", "clock"):
        piece, heights_m = catalog.piece(kind, pick(rng, variants)), catalog.KINDS[kind].hung_m or (0, 0)
        for frame in _by_walls(rng, size, length(piece.box[0])):
            if not hits(floor := frame.box((piece.box[0], (0, 0.1), (0, 1))), taken):
                taken.append(floor)
                yield piece, frame.compose(Frame(0, -0.02, between(rng, *heights_m)))
                break


def _chair(rng: np.random.Generator) -> Asset:
    sketch = Sketch()
    furniture.chair(sketch, rng)
    return sketch.asset(poses.upright((0, -0.18, -0.35)))
