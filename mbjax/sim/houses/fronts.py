"""A carcass with its doors, drawers and built-in appliances. Those that move look like those that do not."""

import math
from typing import NamedTuple

from numpy.random import Generator

from mbjax.sim.houses import handles, leaves, shapes
from mbjax.sim.houses.boxes import Box, Frame, Span, around, ends, inset, length, middle, split, subtract, union
from mbjax.sim.houses.details import BLACK, GLASS, STEEL, WHITE, layer
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.houses.handles import Mount, Pull
from mbjax.sim.houses.house import MechanismKind
from mbjax.sim.houses.sketch import Paint, Sketch

PANEL_M = 0.018
GAP_M = 0.004  # Around and behind each panel.
BOARD_M = 0.016
GAP_SHADE = 0.35
HANDLE_MARGIN_M = 0.05  # From a door's edge. It leaves room for a finger between the handles of a pair.
WORKING_HEIGHTS_M = (0.6, 1.45)  # Of the handles that a tall robot can work.
DROP_HINGE_M = 0.21  # The lowest hinge of a drop-down door.
CONTROLS_M = 0.05
TRAY_M = 0.34  # The length of a hollow drawer.
APPLIANCES = ("fridge", "microwave")


class Fronts(NamedTuple):
    """A style of doors and drawers, for a carcass that fills `y` with them."""

    sketch: Sketch
    rng: Generator
    finish: str
    y: Span
    pull: Pull
    panel_shade: float | None
    upright_pulls: bool  # On doors.
    moving: int  # Fronts move until the piece has so many that do.
    cavities: list[Box]  # That the drawers which move take out of the carcass.

    @classmethod
    def of(cls, sketch: Sketch, rng: Generator, finish: str, y: Span, moving: int = 2) -> "Fronts":
        pull = Pull.of(rng, (handles.BAR, handles.BAR, handles.D_PULL, handles.D_PULL, handles.T_PULL))
        return cls(sketch, rng, finish, y, pull, pick(rng, (None, 0.86, 0.92)), rng.random() < 0.7, moving, [])

    def carcass(self, x: Span, z: Span, floor: float = 0.0) -> None:
        """Without a top. It comes after its fronts, and its colliders reach down to `floor`."""
        self.sketch.draw(shapes.CASE, self.finish, x, self._inside_y, z, 0.95)
        for solid in subtract((x, self._inside_y, (floor, z[1])), self.cavities):
            self.sketch.collide(*solid)

    def drawers(self, x: Span, z: Span, count: int) -> None:
        for row in reversed(split(z, count)):
            mount = Mount(self.pull, middle(x), self.y[1], middle(row), upright=False)
            if not self._moves(mount):
                self._fixed(x, row, mount)
                continue
            self._hollow(x, row, self.finish, 0.4)
            self.cavities.append((x, self._inside_y, row))
            moving, panel = self._moving_panel(x, row, self.finish)
            tray = inset(x, BOARD_M + 0.002), (self.y[0] + 0.012, panel[1][0]), inset(row, BOARD_M + 0.002)
            moving.solid(shapes.CASE, self.finish, *tray, 0.85)
            moving.draw(shapes.BASIN, self.finish, *tray, 0.7)
            travel_m = max(0.25, min(between(self.rng, 0.28, 0.4), length(tray[1]) - 0.04))
            origin = Frame(middle(x), self.y[1], middle(row))
            self._add("drawer", moving, self.finish, panel, mount, origin, (0, 1, 0), travel_m, 25)

    def doors(self, x: Span, z: Span) -> None:
        """One or a pair, with handles as near to waist height as they can be."""
        rng, half_m = self.rng, self.pull.length_m / 2
        places = split(x, 1 + (length(x) > 0.62))
        upright = self.upright_pulls or length(places[0]) < self.pull.length_m + 2 * HANDLE_MARGIN_M
        low, high = inset(z, 0.03 + half_m if upright else HANDLE_MARGIN_M + 0.01)
        handle_z = min(max(between(rng, 0.9, 1.2), low), high)
        for place, hinge in zip(places, (0, 1) if len(places) == 2 else (pick(rng, (0, 1)),), strict=True):
            handle_x = inset(place, HANDLE_MARGIN_M + (0 if upright else half_m))[1 - hinge]
            mount = Mount(self.pull, handle_x, self.y[1], handle_z, upright)
            if not self._moves(mount):
                self._fixed(place, z, mount)
                continue
            inner_x, inner_y, inner_z = self._hollow(place, z, self.finish, 0.55)
            for _, level in split(inner_z, max(2, round(length(z) / 0.4)))[:-1]:
                shelf = inner_x, inset(inner_y, 0.01), around(level, BOARD_M / 2)
                self.sketch.draw(shapes.HUNG, self.finish, *shelf, 0.8)
            moving, panel = self._moving_panel(place, z, self.finish)
            origin, travel_rad = Frame(panel[0][hinge], self.y[1], middle(z)), math.radians(between(rng, 90, 100))
            self._add("cabinet", moving, self.finish, panel, mount, origin, (0, 0, 1 - 2 * hinge), travel_rad, 11)

    def hollow_drawer(self, x: Span, z: Span) -> None:
        """One that always moves, and that things can lie in."""
        self._hollow(x, z, self.finish, 0.4)
        self.cavities.append((x, self._inside_y, z))
        moving, panel = self._moving_panel(x, z, self.finish)
        tray_x, tray_y, tray_z = inset(x, BOARD_M), (panel[1][0] - TRAY_M, panel[1][0]), (z[0] + 0.004, z[1] - 0.04)
        inner = inset(tray_x, BOARD_M), (tray_y[0] + BOARD_M, tray_y[1]), (tray_z[0] + BOARD_M, tray_z[1])
        moving.solid(shapes.CUBE, self.finish, tray_x, tray_y, (tray_z[0], inner[2][0]), 0.8)
        for side in ends(tray_x, BOARD_M):
            moving.solid(shapes.STANDING, self.finish, side, tray_y, inner[2], 0.9)
        moving.solid(shapes.STANDING, self.finish, inner[0], (tray_y[0], inner[1][0]), inner[2], 0.9)
        self.sketch.mark("drawer", inner)
        mount = Mount(self.pull, middle(x), self.y[1], middle(z), upright=False)
        origin = Frame(middle(x), self.y[1], middle(z))
        self._add("drawer", moving, self.finish, panel, mount, origin, (0, 1, 0), TRAY_M + 0.06, 25)

    def cupboard(self, kind: MechanismKind, x: Span, z: Span, hinge: int, handle_z: float, shelf_z: float) -> None:
        """A door that always moves, before a shelf that things can stand on. `hinge` is 0 or 1, for an end of `x`."""
        self.shelve(kind, self._hollow(x, z, WHITE if kind in APPLIANCES else self.finish, 0.75), shelf_z)
        moving, panel = self._moving_panel(x, z, self.finish)
        if kind == "microwave":
            moving.draw(shapes.FACE, GLASS, inset(x, 0.08), layer(self.y[1]), inset(z, 0.05))
        mount = Mount(self.pull, inset(x, HANDLE_MARGIN_M)[1 - hinge], self.y[1], handle_z, upright=True)
        origin, travel_rad = Frame(panel[0][hinge], self.y[1], middle(z)), math.radians(between(self.rng, 100, 110))
        self._add(kind, moving, self.finish, panel, mount, origin, (0, 0, 1 - 2 * hinge), travel_rad, 11)

    def shelve(self, kind: str, inner: Box, shelf_z: float) -> None:
        """Takes the space above a shelf out of the carcass, and marks it as free."""
        x, y, (bottom, top) = inner
        space = x, y, (max(shelf_z, bottom), top)
        if shelf_z > bottom:
            self.sketch.draw(shapes.HUNG, WHITE, x, y, (shelf_z - BOARD_M, shelf_z), 0.85)
        self.cavities.append((x, self._inside_y, space[2]))
        self.sketch.mark(kind, space)

    def oven(self, x: Span, z: Span) -> None:
        sketch, door_z, controls = self.sketch, (z[0], z[1] - CONTROLS_M), (z[1] - CONTROLS_M, z[1])
        self.plain(x, controls, "appliance")
        for knob in split(inset(x, 0.08), pick(self.rng, (2, 4, 5))):
            dial = around(middle(knob), 0.016), layer(self.y[1]), around(middle(controls), 0.016)
            sketch.draw(shapes.DIAL, BLACK, *dial)
        inner_x, inner_y, inner_z = self._hollow(x, door_z, GLASS, 1.0, "appliance")
        for _, level in split(inner_z, 3)[:-1]:
            self._rack(STEEL, inner_x, inner_y, level)
        moving, panel = self._moving_panel(x, door_z, "appliance")
        window_x, window_z = inset(x, between(self.rng, 0.02, 0.09)), (z[0] + 0.07, door_z[1] - 0.09)
        moving.draw(shapes.FACE, GLASS, window_x, layer(self.y[1]), window_z)
        moving.draw(shapes.REAR, GLASS, window_x, layer(panel[1][0] - 0.002), window_z)
        self._drop_down("oven", moving, panel, 0.03)

    def dishwasher(self, x: Span, z: Span) -> None:
        inner_x, inner_y, inner_z = self._hollow(x, z, STEEL, 0.55, "appliance")
        for level, _ in split(inset(inner_z, 0.04), 2):
            for height in (0, 0.1):
                self.sketch.draw(shapes.FACE, WHITE, inner_x, inset(inner_y, 0.02), around(level + height, 0.004))
            for wire in split(inner_x, 7):
                wire_x = around(middle(wire), 0.003)
                self.sketch.draw(shapes.FACE, WHITE, wire_x, inset(inner_y, 0.02), (level, level + 0.1))
            self._rack(WHITE, inner_x, inner_y, level)
        moving, panel = self._moving_panel(x, z, "appliance")
        moving.draw(
            shapes.FACE, BLACK, inset(x, between(self.rng, 0.01, 0.2)), layer(self.y[1]), (z[1] - 0.035, z[1] - 0.01)
        )
        moving.draw(shapes.REAR, STEEL, inset(x, 0.03), layer(panel[1][0] - 0.002), inset(z, 0.03))
        self._drop_down("dishwasher", moving, panel, 0.06)

    def plain(self, x: Span, z: Span, finish: str) -> None:
        """A fixed panel, before a dark face that shows in the gaps around it."""
        self.sketch.draw(shapes.FACE, finish, x, self._inside_y, z, GAP_SHADE)
        self.sketch.draw(shapes.BLOCK, finish, *self._panel(x, z))

    @property
    def _inside_y(self) -> Span:
        return self.y[0], self.y[1] - PANEL_M - GAP_M

    def _panel(self, x: Span, z: Span) -> Box:
        return inset(x, GAP_M), (self.y[1] - PANEL_M, self.y[1]), inset(z, GAP_M)

    def _moves(self, mount: Mount) -> bool:
        in_reach = WORKING_HEIGHTS_M[0] <= mount.z <= WORKING_HEIGHTS_M[1]
        return in_reach and len(self.sketch.leaves) < self.moving and self.rng.random() < 0.75

    def _fixed(self, x: Span, z: Span, mount: Mount) -> None:
        self.plain(x, z, self.finish)
        self._inlay(self.sketch, x, z)
        mount.draw(self.sketch)
        self.sketch.collide(*union(mount.boxes()))

    def _inlay(self, sketch: Sketch, x: Span, z: Span) -> None:
        if self.panel_shade and length(z) > 0.2:
            sketch.draw(shapes.FACE, self.finish, inset(x, 0.07), layer(self.y[1]), inset(z, 0.07), self.panel_shade)

    def _moving_panel(self, x: Span, z: Span, finish: str) -> tuple[Sketch, Box]:
        moving, panel = Sketch(), self._panel(x, z)
        moving.draw(shapes.CUBE, finish, *panel)
        if finish == self.finish:
            self._inlay(moving, x, z)
        return moving, panel

    def _hollow(self, x: Span, z: Span, lining: Paint, shade: float, rim: str | None = None) -> Box:
        inner = inset(x, BOARD_M), (self.y[0] + 0.01, self._inside_y[1]), inset(z, BOARD_M)
        for edge in subtract((x, self._inside_y, z), [(inner[0], self._inside_y, inner[2])]):
            self.sketch.draw(shapes.FACE, rim or self.finish, *edge, 0.6)
        self.sketch.draw(shapes.HOLLOW, lining, *inner, shade)
        return inner

    def _rack(self, paint: Paint, x: Span, y: Span, level: float) -> None:
        y, z = inset(y, 0.02), around(level, 0.004)
        self.sketch.draw(shapes.FACE, paint, x, y, z)
        for wire in split(x, 7):
            self.sketch.draw(shapes.LID, paint, around(middle(wire), 0.004), y, z)

    def _drop_down(self, kind: MechanismKind, moving: Sketch, panel: Box, handle_drop_m: float) -> None:
        x, y, z = panel
        pull = Pull.of(self.rng, handles.RAILS, (0.015, 0.026))
        pull = pull._replace(depth_m=pull.thickness_m, standoff_m=pull.standoff_m + 0.01, rounded=True)
        mount = Mount(pull, middle(x), y[1], z[1] - handle_drop_m, upright=False)
        origin, travel_rad = Frame(middle(x), y[1], z[0]), math.radians(between(self.rng, 80, 85))
        self._add(kind, moving, "appliance", panel, mount, origin, (-1, 0, 0), travel_rad, 13)

    def _add(
        self,
        kind: MechanismKind,
        moving: Sketch,
        finish: str,
        panel: Box,
        mount: Mount,
        origin: Frame,
        axis: tuple[float, float, float],
        travel: float,
        kg_per_m2: float,
    ) -> None:
        self.sketch.leaves.append(
            leaves.leaf(
                kind, moving, finish, panel, [mount], origin=origin, axis=axis, travel=travel, kg_per_m2=kg_per_m2
            )
        )
