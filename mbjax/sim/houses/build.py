"""Draws a furnished house."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mbjax.sim.houses import catalog, doors, floor_plan, handles, shell
from mbjax.sim.houses.boxes import Box, Frame, inset, length, middle, split
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.houses.floor_plan import CELL_M, Plot
from mbjax.sim.houses.furnishing import Furnisher, Placed
from mbjax.sim.houses.house import Fixture, Handle, House, Mechanism, Room, Surface
from mbjax.sim.houses.sketch import Leaf, Piece, Top

HEIGHTS_M = (2.5, 2.7, 2.9)
LAMP_DROP_M = 0.3
# Furnishing stops at either. The last piece and its companions may overshoot a little.
THING_BUDGET = 300  # Fixtures, leaves and handles.
TRIANGLE_BUDGET = 8500  # Of furniture.
MAX_MECHANISMS = 30
DOOR_CHANCE, OPEN_DOOR_CHANCE = 0.85, 0.5
WAINSCOT_CHANCES = {"paneling": 0.25, "wall_tiles": 0.6}
# All that has such a finish matches throughout a room. Other finishes match within a kind of furniture.
ROOM_FINISHES = frozenset(
    {"cabinet", "counter", "wall_tiles", "appliance", "metal", "window", "books", "cloth", "trim"}
)


class _Entrance(NamedTuple):
    """A doorway's frame, with or without a door."""

    piece: Piece
    frame: Frame
    rooms: tuple[int, int]  # The one into which it opens, and the other.


def build_house(rng: np.random.Generator, variants: Sequence[int]) -> House:
    """Houses from disjoint `variants` share no furniture."""
    plots = floor_plan.draw_plots(rng)
    doorways = floor_plan.draw_doorways(rng, plots)
    height_m = pick(rng, HEIGHTS_M)
    (_, x_cells), (_, y_cells) = plots[-1]
    fixtures = _shell_fixtures(shell.deck(x_cells, y_cells, "ceiling"), Frame(0, 0, height_m), 0)
    all_walls = [shell.walls(room, plots, doorways) for room in range(len(plots))]
    entrances = _draw_entrances(rng, variants, all_walls)
    rooms, furnishers = [], []
    for room, (plot, kind) in enumerate(zip(plots, _draw_kinds(rng, plots), strict=True)):
        walls, contents = all_walls[room], catalog.ROOMS[kind]
        x, y = (inset((start * CELL_M, end * CELL_M), shell.HALF_WALL_M) for start, end in plot)
        space = x, y, (0, height_m)
        rooms.append(Room(kind, np.array([x[0], y[0]]), np.array([x[1], y[1]]), height_m, _draw_lamps(rng, space)))
        for piece, frame in _shell_pieces(rng, plot, walls, contents, height_m):
            fixtures += _shell_fixtures(piece, frame, room)
        own = [entrance for entrance in entrances if entrance.rooms[0] == room]
        fixtures += [fixture for piece, frame, _ in own for fixture in _shell_fixtures(piece, frame, room)]
        swings = [frame.box(leaf.sweep) for piece, frame, _ in own for leaf in piece.leaves]
        furnishers.append(Furnisher(rng, variants, space, walls, contents, swings))
    _furnish(furnishers, THING_BUDGET - len(fixtures) - 2 * len(entrances))

    surfaces, mechanisms, jammed = [], [], []
    for piece, frame, sides in entrances:
        for leaf in piece.leaves:
            stays_open = rng.random() < OPEN_DOOR_CHANCE and furnishers[sides[0]].can_stay_open(frame, leaf)
            mechanisms.append(mechanism_of(leaf, frame, sides[0], sides)._replace(resting=stays_open * leaf.travel))
    for room, furnisher in enumerate(furnishers):
        groups: dict[int, int] = {}
        for item in furnisher.placed:
            first, pose = len(fixtures), item.frame.pose()
            group = groups.setdefault(id(item.piece), first)  # Above every room's number, as the shell comes first.
            for finish, asset in item.piece.parts.items():
                fixtures.append(Fixture(asset, pose, finish, room if finish in ROOM_FINISHES else group))
            surfaces += [_surface(furnisher, item, top, first, room) for top in item.piece.tops]
            for leaf in item.piece.leaves:
                mechanism = mechanism_of(leaf, item.frame, room if leaf.finish in ROOM_FINISHES else group, (room,))
                (mechanisms if furnisher.can_open(item, leaf) else jammed).append(mechanism)
    mechanisms.sort(key=lambda mechanism: mechanism.kind in ("cabinet", "drawer"))  # These are plentiful.
    fixtures += [part for each in jammed + mechanisms[MAX_MECHANISMS:] for part in (each.leaf, each.handle)]
    return House(tuple(rooms), tuple(fixtures), tuple(surfaces), tuple(mechanisms[:MAX_MECHANISMS]))


def _draw_entrances(
    rng: np.random.Generator, variants: Sequence[int], walls: list[list[shell.Wall]]
) -> list[_Entrance]:
    sides = defaultdict(list)  # By the doorway's middle, in half cells.
    for room, room_walls in enumerate(walls):
        for frame in (frame for wall in room_walls for frame in wall.doorways):
            sides[tuple(round(2 * each / CELL_M) for each in frame.point(0, -shell.HALF_WALL_M))].append((room, frame))
    entrances = []
    for pair in sides.values():
        (room, frame), (other, _) = pick(rng, (pair, pair[::-1]))
        piece = doors.door(pick(rng, variants)) if rng.random() < DOOR_CHANCE else shell.door_frame()
        entrances.append(_Entrance(piece, frame, (room, other)))
    return entrances


def mechanism_of(leaf: Leaf, frame: Frame, group: int, rooms: Sequence[int]) -> Mechanism:
    pose = frame.compose(leaf.origin).pose()
    return Mechanism(
        kind=leaf.kind,
        leaf=Fixture(leaf.asset, pose, leaf.finish, group),
        handle=Fixture(leaf.handle, pose, handles.FINISH, rooms[0]),
        slides=leaf.slides,
        axis=leaf.axis,
        travel=leaf.travel,
        resting=0.0,
        handles=tuple(itertools.starmap(Handle, zip(leaf.grasps, rooms, strict=True))),
        mass_kg=leaf.mass_kg,
    )


def _furnish(furnishers: list[Furnisher], things_left: int) -> None:
    """Rooms take turns, so that all are equally full when a budget runs out."""
    triangles_left = TRIANGLE_BUDGET
    for placed in itertools.chain.from_iterable(itertools.zip_longest(*(each.furnish() for each in furnishers))):
        for piece in (item.piece for item in placed or ()):
            assets = [*piece.parts.values(), *(asset for leaf in piece.leaves for asset in (leaf.asset, leaf.handle))]
            things_left -= len(assets)
            triangles_left -= sum(len(asset.mesh.look) for asset in assets)
        if things_left <= 0 or triangles_left <= 0:
            return


def _surface(furnisher: Furnisher, item: Placed, top: Top, first_fixture: int, room: int) -> Surface:
    x, y, z = furnisher.free_space(item, top.space)
    return Surface(
        fixture=first_fixture + list(item.piece.parts).index(top.finish),
        collider=top.collider,
        pose=Frame(middle(x), middle(y), z[0], item.frame.turns).pose(),
        half_m=np.array([length(top.space[0]) / 2, length(top.space[1]) / 2]),
        headroom_m=length(z),
        room=room,
        kind=top.kind,
        works=furnisher.can_work(item, top.space, z),
    )


def _shell_fixtures(piece: Piece, frame: Frame, room: int) -> list[Fixture]:
    return [Fixture(asset, frame.pose(), finish, room) for finish, asset in piece.parts.items()]


def _draw_kinds(rng: np.random.Generator, plots: list[Plot]) -> list[str]:
    """The larger plots go to the rooms that need them."""
    chosen = sorted(catalog.ROOMS, key=lambda kind: catalog.ROOMS[kind].rarity * rng.random())[: len(plots)]
    by_need = [kind for kind in catalog.ROOMS if kind in chosen]
    by_area = sorted(plots, key=lambda plot: -length(plot[0]) * length(plot[1]))
    return [by_need[by_area.index(plot)] for plot in plots]


def _draw_lamps(rng: np.random.Generator, space: Box) -> np.ndarray:
    """Spread along the room's longer side, and away from the tall furniture by its walls."""
    areas, count = [inset(space[0], 0.9), inset(space[1], 0.9)], pick(rng, (2, 3))
    axis = int(length(areas[1]) > length(areas[0]))
    lamps = np.full((count, 3), space[2][1] - LAMP_DROP_M)
    lamps[:, axis] = [between(rng, *part) for part in split(areas[axis], count)]
    lamps[:, 1 - axis] = rng.uniform(*areas[1 - axis], count)
    return lamps


def _shell_pieces(
    rng: np.random.Generator, plot: Plot, walls: list[shell.Wall], contents: catalog.Contents, height_m: float
) -> Iterator[tuple[Piece, Frame]]:
    (x0, x1), (y0, y1) = plot
    yield shell.deck(x1 - x0, y1 - y0, contents.floor), Frame(x0 * CELL_M, y0 * CELL_M)
    has_wainscot = rng.random() < WAINSCOT_CHANCES[contents.wainscot]
    for wall in walls:
        for start, end in wall.stretches:
            frame = wall.frame.compose(Frame(start * CELL_M, 0))
            yield shell.wall_stretch(end - start, height_m, end < wall.stretches[-1][1]), frame
            if has_wainscot:
                yield shell.wainscot(end - start, contents.wainscot), frame
