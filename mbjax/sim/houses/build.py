"""Draws a furnished house."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from mbjax.sim.houses import catalog, floor_plan, shell
from mbjax.sim.houses.boxes import Box, Frame, inset, length, middle, split
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.houses.floor_plan import CELL_M, Plot
from mbjax.sim.houses.furnishing import Furnisher, Placed
from mbjax.sim.houses.house import Fixture, House, Room, Surface
from mbjax.sim.houses.sketch import Piece, Top

HEIGHTS_M = (2.5, 2.7, 2.9)
LAMP_DROP_M = 0.3
# Furnishing stops at either. The last piece and its companions may overshoot a little.
FIXTURE_BUDGET = 200
TRIANGLE_BUDGET = 7500  # Of furniture.
WAINSCOT_CHANCES = {"paneling": 0.25, "wall_tiles": 0.6}
# All that has such a finish matches throughout a room. Other finishes match within a kind of furniture.
ROOM_FINISHES = frozenset(
    {"cabinet", "counter", "wall_tiles", "appliance", "metal", "window", "books", "cloth", "trim"}
)


def build_house(rng: np.random.Generator, variants: Sequence[int]) -> House:
    """Houses from disjoint `variants` share no furniture."""
    plots = floor_plan.draw_plots(rng)
    doorways = floor_plan.draw_doorways(rng, plots)
    height_m = pick(rng, HEIGHTS_M)
    (_, x_cells), (_, y_cells) = plots[-1]
    fixtures = _shell_fixtures(shell.deck(x_cells, y_cells, "ceiling"), Frame(0, 0, height_m), 0)
    rooms, furnishers = [], []
    for room, (plot, kind) in enumerate(zip(plots, _draw_kinds(rng, plots), strict=True)):
        walls, contents = shell.walls(room, plots, doorways), catalog.ROOMS[kind]
        x, y = (inset((start * CELL_M, end * CELL_M), shell.HALF_WALL_M) for start, end in plot)
        space = x, y, (0, height_m)
        rooms.append(Room(kind, np.array([x[0], y[0]]), np.array([x[1], y[1]]), height_m, _draw_lamps(rng, space)))
        for piece, frame in _shell_pieces(rng, plot, walls, contents, height_m):
            fixtures += _shell_fixtures(piece, frame, room)
        furnishers.append(Furnisher(rng, variants, space, walls, contents))
    _furnish(furnishers, FIXTURE_BUDGET - len(fixtures))

    surfaces = []
    for room, furnisher in enumerate(furnishers):
        groups: dict[int, int] = {}
        for item in furnisher.placed:
            first, pose = len(fixtures), item.frame.pose()
            group = groups.setdefault(id(item.piece), first)  # Above every room's number, as the shell comes first.
            for finish, asset in item.piece.parts.items():
                fixtures.append(Fixture(asset, pose, finish, room if finish in ROOM_FINISHES else group))
            surfaces += [_surface(furnisher, item, top, first, room) for top in item.piece.tops]
    return House(tuple(rooms), tuple(fixtures), tuple(surfaces))


def _furnish(furnishers: list[Furnisher], fixtures_left: int) -> None:
    """Rooms take turns, so that all are equally full when a budget runs out."""
    triangles_left = TRIANGLE_BUDGET
    for placed in itertools.chain.from_iterable(itertools.zip_longest(*(each.furnish() for each in furnishers))):
        for item in placed or ():
            fixtures_left -= len(item.piece.parts)
            triangles_left -= sum(len(asset.mesh.look) for asset in item.piece.parts.values())
        if fixtures_left <= 0 or triangles_left <= 0:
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
        for doorway in wall.doorways:
            if doorway.turns < 2:  # The room on the other side has it at a further half turn.
                yield shell.door_frame(), doorway
