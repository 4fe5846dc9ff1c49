"""Draws a furnished house."""

from collections.abc import Iterator, Sequence

import numpy as np

from mbjax.sim.houses import catalog, floor_plan, shell
from mbjax.sim.houses.boxes import Box, Frame, inset, length, middle, split
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.houses.floor_plan import CELL_M, Plot
from mbjax.sim.houses.furnishing import Furnisher
from mbjax.sim.houses.house import Fixture, House, Room, Surface
from mbjax.sim.houses.sketch import Piece

HEIGHTS_M = (2.5, 2.7, 2.9)
LAMP_DROP_M = 0.3
WAINSCOT_CHANCES = {"paneling": 0.3, "wall_tiles": 0.8}
# All that has such a finish matches throughout a room. Other finishes match within a kind of furniture.
ROOM_FINISHES = frozenset({"cabinet", "counter", "wall_tiles", "appliance", "metal", "window", "leaves", "trim"})


def build_house(rng: np.random.Generator, variants: Sequence[int]) -> House:
    """Houses from disjoint `variants` share no furniture."""
    plots = floor_plan.draw_plots(rng)
    doorways = floor_plan.draw_doorways(rng, plots)
    height_m = pick(rng, HEIGHTS_M)
    rooms, fixtures, surfaces = [], [], []
    for room, (plot, kind) in enumerate(zip(plots, _draw_kinds(rng, plots), strict=True)):
        walls, contents = shell.walls(room, plots, doorways), catalog.ROOMS[kind]
        x, y = (inset((start * CELL_M, end * CELL_M), shell.HALF_WALL_M) for start, end in plot)
        space = x, y, (0, height_m)
        rooms.append(Room(kind, np.array([x[0], y[0]]), np.array([x[1], y[1]]), height_m, _draw_lamps(rng, space)))
        for piece, frame in _shell_pieces(rng, plot, walls, contents, height_m):
            fixtures += [Fixture(asset, frame.pose(), finish, room) for finish, asset in piece.parts.items()]

        furnisher = Furnisher(rng, variants, space, walls)
        furnisher.furnish(contents)
        groups: dict[int, int] = {}
        for item in furnisher.placed:
            first, pose = len(fixtures), item.frame.pose()
            group = groups.setdefault(id(item.piece), len(plots) + first)
            for finish, asset in item.piece.parts.items():
                fixtures.append(Fixture(asset, pose, finish, room if finish in ROOM_FINISHES else group))
            for top in item.piece.tops:
                free_x, free_y, free_z = furnisher.free_space(item, top.space)
                surfaces.append(
                    Surface(
                        fixture=first + list(item.piece.parts).index(top.finish),
                        collider=top.collider,
                        pose=Frame(middle(free_x), middle(free_y), free_z[0], item.frame.turns).pose(),
                        half_m=np.array([length(top.space[0]) / 2, length(top.space[1]) / 2]),
                        headroom_m=length(free_z),
                        room=room,
                        kind=top.kind,
                        works=furnisher.can_work(item, top.space, free_z),
                    )
                )
    return House(tuple(rooms), tuple(fixtures), tuple(surfaces))


def _draw_kinds(rng: np.random.Generator, plots: list[Plot]) -> list[str]:
    """A kitchen and any others, with the larger plots going to the rooms that need them."""
    others = [kind for kind in catalog.ROOMS if kind != "kitchen"]
    chosen = {"kitchen", *(others[i] for i in rng.permutation(len(others))[: len(plots) - 1])}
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
    for finish, z in ((contents.floor, 0), ("ceiling", height_m)):
        yield shell.deck(x1 - x0, y1 - y0, finish), Frame(x0 * CELL_M, y0 * CELL_M, z)
    has_wainscot = rng.random() < WAINSCOT_CHANCES[contents.wainscot]
    for wall in walls:
        for start, end in wall.stretches:
            frame = wall.frame.compose(Frame(start * CELL_M, 0))
            yield shell.wall_stretch(end - start, height_m), frame
            if has_wainscot:
                yield shell.wainscot(end - start, contents.wainscot), frame
        for doorway in wall.doorways:
            yield shell.lintel(height_m), doorway
            if doorway.turns < 2:  # The room on the other side has it at a further half turn.
                yield shell.door_frame(), doorway
