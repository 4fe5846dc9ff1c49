"""Places furniture in a room by rejection, around walkways that join its doorways."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mbjax.sim.houses import boxes, catalog
from mbjax.sim.houses.boxes import Box, Frame, around, hits, inset, length, middle, span
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.houses.floor_plan import CELL_M
from mbjax.sim.houses.shell import HALF_DOORWAY_M, HALF_WALL_M, Wall
from mbjax.sim.houses.sketch import Leaf, Piece

TRIES, ESSENTIAL_TRIES = 10, 24
WALL_GAP_M = 0.025  # Behind furniture, for skirting and flat hangings.
WALKWAY_M = 0.85
SEAT_BACK_M = 0.04
COUNTER_M = 0.7
# The floor that a mobile robot needs to back off with a door or a drawer, and before a doorway.
PULLING_M, DOORWAY_APPROACH_M = 1.3, 1.6
STANDING_Z = (0.01, 1.9)  # The space that someone on the floor takes, above the rugs.

# What an arm on a pedestal needs of a surface.
WORK_SIZE_M = (0.5, 0.35)
WORK_HEIGHTS_M = (0.35, 1.25)
WORK_HEADROOM_M = 0.65
WORK_FLOOR_M = (0.5, 0.8)  # Along the surface, and away from it.


class Placed(NamedTuple):
    kind: str
    piece: Piece
    frame: Frame
    box: Box


class Furnisher:
    def __init__(
        self,
        rng: np.random.Generator,
        variants: Sequence[int],
        space: Box,
        walls: list[Wall],
        contents: catalog.Contents,
        swings: list[Box],
    ) -> None:
        """`swings` are those of the doors that open into the room."""
        self.placed: list[Placed] = []
        self._rng, self._variants, self._space, self._contents = rng, variants, space, contents
        self._doorways = [doorway for wall in walls for doorway in wall.doorways]
        self._stretches = [(wall, cells) for wall in walls for cells in wall.stretches if length(cells) > 1]
        # Nothing may enter `_taken`, and only flat things may enter `_kept_clear`.
        self._taken = [door.box((around(0, HALF_DOORWAY_M + 0.03), (0, 0.1), space[2])) for door in self._doorways]
        approach = around(0, HALF_DOORWAY_M), (0, DOORWAY_APPROACH_M), STANDING_Z
        self._approaches = [door.box(approach) for door in self._doorways]  # And later, those of furniture.
        self._kept_clear = [*self._approaches, *swings]

    def furnish(self) -> Iterator[list[Placed]]:
        """Tries one piece after another, the most wanted first, and yields what each try added."""
        rng, contents = self._rng, self._contents
        if contents.centerpieces:
            self._place_in_middle(pick(rng, contents.centerpieces))
        self._lay_walkways()
        yield list(self.placed)
        extras = [*contents.extras, *catalog.EVERY_ROOM]
        wishes = (*contents.essentials, "window", *(extras[i] for i in rng.permutation(len(extras))), *catalog.FILLERS)
        for rank, wish in enumerate(wishes):
            count, tries = len(self.placed), ESSENTIAL_TRIES if rank < len(contents.essentials) else TRIES
            for kind in (wish,) if isinstance(wish, str) else wish:
                if self._place_by_wall(kind, tries):
                    break
            yield self.placed[count:]

    def free_space(self, item: Placed, column: Box) -> Box:
        """The part of a column over one of the item's tops that is under the ceiling and all other furniture."""
        x, y, z = item.frame.box(column)
        column = x, y, (z[0], min(z[1], self._space[2][1]))
        near = (other for other in self.placed if other is not item and hits(column, (other.box,)))
        return boxes.free_above(column, (other.frame.box(solid) for other in near for solid in other.piece.solids))

    def can_work(self, item: Placed, column: Box, free_z: boxes.Span) -> bool:
        x, y, _ = column
        if length(x) < max(WORK_SIZE_M[0], length(y)) or length(y) < WORK_SIZE_M[1]:
            return False
        if not WORK_HEIGHTS_M[0] <= free_z[0] <= WORK_HEIGHTS_M[1] or length(free_z) < WORK_HEADROOM_M:
            return False
        (along, away), (back, front) = WORK_FLOOR_M, item.piece.box[1]
        solids = [other.box for other in self.placed if other.piece.solids]
        stands = (
            item.frame._replace(z=0).box((stand_x, stand_y, STANDING_Z))
            for stand_y in ((front, front + away), (back - away, back))
            for stand_x in (*boxes.ends(x, along), around(middle(x), along / 2))
        )
        return any(self._inside(stand) and not hits(stand, solids) for stand in stands)

    def can_open(self, item: Placed, leaf: Leaf) -> bool:
        solids = [other.box for other in self.placed if other is not item and other.piece.solids]
        needs = item.frame.box(leaf.sweep), item.frame.box(leaf.stand)
        return all(self._inside(box, WALL_GAP_M) and not hits(box, solids) for box in needs)

    def can_stay_open(self, doorway: Frame, leaf: Leaf) -> bool:
        """Whether an open door is out of the way of the other doorways and of the furniture."""
        own = self._doorways.index(doorway)
        return not hits(doorway.box(leaf.opened), self._approaches[:own] + self._approaches[own + 1 :])

    def _draw(self, kind: str) -> Piece:
        return catalog.piece(kind, pick(self._rng, self._variants))

    def _place_in_middle(self, kind: str) -> None:
        rng, piece = self._rng, self._draw(kind)
        x, y, z = piece.box
        backs = [*y, *(companion.frame.y for companion in piece.companions)]  # Of the seats around it.
        needs = inset(x, -WALKWAY_M), inset((min(backs), max(backs)), -WALKWAY_M - SEAT_BACK_M), z
        for turns in 2 * rng.permutation(4).tolist():
            turned = Frame(0, 0, turns=turns).box(needs)
            slack = [
                (room[0] - need[0], room[1] - need[1]) for room, need in zip(self._space[:2], turned, strict=False)
            ]
            if (
                min(map(length, slack)) >= 0 and max(map(length, slack)) >= COUNTER_M + PULLING_M - WALKWAY_M
            ):  # Along one wall.
                frame = Frame(pick(rng, slack[0]), pick(rng, slack[1]), turns=turns)
                if item := self._claim_if_free(kind, piece, frame, self._taken, self._kept_clear):
                    self._add_with_companions(item, None)
                    return

    def _lay_walkways(self) -> None:
        """From each doorway to a ring around the centerpiece, or else to a point inside the first doorway."""
        half = WALKWAY_M / 2
        if self.placed:
            x, y, _ = boxes.union(item.box for item in self.placed if item.piece.solids)
            hub = inset(x, -half), inset(y, -half)
        else:
            hub = [(value, value) for value in self._doorways[0].point(0, COUNTER_M + half)]
        lanes = [hub]
        for door in self._doorways:
            start = door.point(0, half)
            end = [min(max(value, low), high) for value, (low, high) in zip(start, hub, strict=True)]
            bend = (end[0], start[1]) if door.turns % 2 else (start[0], end[1])
            lanes += [list(map(span, start, bend)), list(map(span, bend, end))]
        self._kept_clear += [(inset(x, -half), inset(y, -half), STANDING_Z) for x, y in lanes]

    def _place_by_wall(self, kind: str, tries: int) -> bool:
        rng, piece, (_, hung_m, outer_wall) = self._rng, self._draw(kind), catalog.KINDS[kind]
        x, y, _ = piece.box
        margin = HALF_WALL_M + WALL_GAP_M + 0.01
        options = [
            (wall, room)
            for wall, (start, end) in self._stretches
            if length(room := (start * CELL_M + margin - x[0], end * CELL_M - margin - x[1])) > 0
            and (wall.outer or not outer_wall)
        ]
        for attempt in range(tries if options else 0):
            wall, room = pick(rng, options)
            along = min(max(between(rng, *inset(room, -0.4)), room[0]), room[1])  # Often in a corner.
            if hung_m:
                offset = Frame(along, 0, between(rng, *hung_m))
            else:
                offset = Frame(along, WALL_GAP_M if piece.solids else between(rng, 0.4, 1.2))
            item = self._claim_if_free(kind, piece, wall.frame.compose(offset), self._taken, self._kept_clear)
            if item is None:
                continue
            if not piece.solids:
                self._add(item)
                return True
            access_m = PULLING_M if piece.leaves and attempt < 0.75 * tries else _access_m(piece)
            access = item.frame._replace(z=0).box((x, (y[1], y[1] + access_m), STANDING_Z))
            if self._inside(access) and not hits(access, (other.box for other in self.placed if other.piece.solids)):
                self._add_with_companions(item, wall)
                self._kept_clear.append(access)
                self._approaches.append(access)
                return True
        return False

    def _add_with_companions(self, item: Placed, wall: Wall | None) -> None:
        rng, pieces = self._rng, {}
        self._kept_clear += [item.frame.box(leaf.sweep) for leaf in item.piece.leaves]
        # Companions may reach into their item's box, as a chair does under a table.
        others, kept_clear = list(self._taken), list(self._kept_clear)
        self._add(item)
        for kinds, offset, chance in item.piece.companions:
            if rng.random() > chance:
                continue
            kind = pick(rng, kinds)
            if wall is None and offset.y == 0:  # It belongs against the wall behind the item.
                continue
            if wall and catalog.KINDS[kind].hung_m:
                if catalog.KINDS[kind].outer_wall and not wall.outer:
                    kind = "picture"
                offset = offset._replace(y=-WALL_GAP_M if item.frame.z == 0 else 0)
            if kind not in pieces:
                pieces[kind] = self._draw(kind)
            if companion := self._claim_if_free(kind, pieces[kind], item.frame.compose(offset), others, kept_clear):
                self._add(companion)
                others.append(companion.box)

    def _claim_if_free(
        self, kind: str, piece: Piece, frame: Frame, taken: list[Box], kept_clear: list[Box]
    ) -> Placed | None:
        box = _claim(piece, frame)
        if not self._inside(box) or hits(box, taken) or (piece.solids and hits(box, kept_clear)):
            return None
        return Placed(kind, piece, frame, box)

    def _add(self, item: Placed) -> None:
        self.placed.append(item)
        self._taken.append(item.box)
        for top in item.piece.tops:
            x, y, (z, _) = item.frame.box(top.space)
            self._kept_clear.append((x, y, (z, z + WORK_HEADROOM_M)))

    def _inside(self, box: Box, margin_m: float = 0.0) -> bool:
        (x, y, z), (room_x, room_y, room_z), touch = box, self._space, boxes.TOUCH_M - margin_m
        return (
            room_x[0] - touch < x[0]
            and x[1] < room_x[1] + touch
            and room_y[0] - touch < y[0]
            and y[1] < room_y[1] + touch
            and z[1] < room_z[1]
        )


def _claim(piece: Piece, frame: Frame) -> Box:
    """Furniture leaves the floor to rugs. Flat hangings claim some depth, so that no furniture hides them."""
    x, y, z = piece.box
    if piece.solids:
        return frame.box((x, y, (max(z[0], STANDING_Z[0] - frame.z), z[1])))
    return frame.box((x, (y[0], max(y[1], 0.1)), z))


def _access_m(piece: Piece) -> float:
    """The free floor in front of a piece. Lamps and plants need next to none."""
    return WORK_FLOOR_M[1] if piece.tops or length(piece.box[0]) > 0.7 else 0.3
