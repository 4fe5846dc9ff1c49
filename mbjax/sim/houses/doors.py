"""Room doors in their frames. Each opens towards +y, into the room whose wall face is y = 0."""

import functools
import math

import numpy as np
from numpy.random import Generator

from mbjax.sim.houses import handles, leaves, shapes, shell
from mbjax.sim.houses.boxes import Box, Frame, Span, around, ends, inset, split
from mbjax.sim.houses.details import LAYER_M, STEEL
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.houses.handles import Mount, Pull
from mbjax.sim.houses.sketch import Paint, Piece, Sketch

FINISH = "door"
THICKNESS_M = 0.04
GAP_M = 0.005
STOP_M = 0.025
FROSTED = (0.7, 0.8, 0.85)


@functools.cache
def door(variant: int) -> Piece:
    rng, sketch, moving = np.random.default_rng([variant, *b"door"]), Sketch(), Sketch()
    x, y = around(0, between(rng, 0.9, 1.08) / 2), (shell.CASING_M - THICKNESS_M, shell.CASING_M)
    panel = x, y, (0.012, shell.DOOR_HEIGHT_M - shell.OVERLAP_M - GAP_M)
    hinge = variant % 2  # Any few variants have both hands.
    _frame(sketch, panel, x[hinge])
    moving.draw(shapes.CUBE, FINISH, *panel)
    pick(rng, (_flush, _paneled, _paneled, _glazed, _planked))(moving, rng, panel)
    sketch.leaves.append(
        leaves.leaf(
            "door",
            moving,
            FINISH,
            panel,
            _mounts(rng, panel, hinge),
            origin=Frame(x[hinge], y[1]),
            axis=(0, 0, 1 - 2 * hinge),
            travel=math.radians(between(rng, 90, 98)),
            kg_per_m2=between(rng, 6, 12),
        )
    )
    return sketch.piece()


def _frame(sketch: Sketch, panel: Box, hinge_x: float) -> None:
    """The hinges show on the side towards which the door opens, and the stop on the other."""
    x, y, (_, top) = panel
    opening, stop_y = inset(x, -GAP_M - shell.OVERLAP_M), (y[0] - 0.04, y[0] - 0.002)
    shell.draw_door_frame(sketch, opening)
    for stop in ends(opening, STOP_M + shell.OVERLAP_M):
        sketch.draw(shapes.POST, "trim", stop, stop_y, (0, top), 0.75)
    sketch.draw(shapes.CUBE, "trim", opening, stop_y, (top - STOP_M, shell.DOOR_HEIGHT_M), 0.75)
    for height in (0.25, 1.0, 1.8):
        knuckle = around(hinge_x, 0.013), around(y[1] + 0.005, 0.013), around(height, 0.055)
        sketch.draw(shapes.UPRIGHT_BAR, STEEL, *knuckle, 0.6)


def _mounts(rng: Generator, panel: Box, hinge: int) -> list[Mount]:
    """Far enough from the jamb for an open gripper. A lever's post is at its outer end."""
    x, y, _ = panel
    upright, z = rng.random() < 0.4, between(rng, 0.92, 1.08)
    pull = Pull.of(rng, (*handles.RAILS, handles.D_PULL) if upright else (handles.LEVER,), (0.018, 0.028))
    pull = pull._replace(standoff_m=pull.standoff_m + 0.005)
    if hinge and not upright:
        pull = pull._replace(posts=(-1,))
    handle_x = inset(x, 0.135 if upright else 0.07 + pull.length_m / 2)[1 - hinge]
    return [Mount(pull, handle_x, y[1], z, upright), Mount(pull, handle_x, y[0], z, upright, facing=-1)]


def _on_both_faces(sketch: Sketch, paint: Paint, x: Span, y: Span, z: Span, shade: float, layers: int = 1) -> None:
    for face in (shapes.FACE, shapes.REAR):
        sketch.draw(face, paint, x, inset(y, -layers * LAYER_M / 2), z, shade)


def _flush(sketch: Sketch, rng: Generator, panel: Box) -> None:
    """With a kick plate."""
    x, y, z = panel
    _on_both_faces(sketch, pick(rng, (STEEL, FINISH)), inset(x, 0.02), y, (z[0] + 0.02, between(rng, 0.15, 0.3)), 0.8)


def _paneled(sketch: Sketch, rng: Generator, panel: Box) -> None:
    x, y, z = panel
    rows = split(inset(z, 0.1), pick(rng, (1, 2, 3, 4)))
    for column in split(inset(x, 0.08), pick(rng, (1, 2))):
        for row in rows:
            _on_both_faces(sketch, FINISH, inset(column, 0.05), y, inset(row, 0.05), 0.6)
            _on_both_faces(sketch, FINISH, inset(column, 0.075), y, inset(row, 0.075), 0.92, layers=2)


def _glazed(sketch: Sketch, rng: Generator, panel: Box) -> None:
    x, y, z = panel
    rows = split((pick(rng, (0.3, 1.2)), z[1] - 0.14), pick(rng, (1, 2, 3, 4)))
    for column in split(inset(x, 0.2), pick(rng, (1, 2, 3))):
        for row in rows:
            _on_both_faces(sketch, FROSTED, inset(column, 0.014), y, inset(row, 0.014), 1.0)


def _planked(sketch: Sketch, rng: Generator, panel: Box) -> None:
    x, y, z = panel
    for _, joint in split(x, pick(rng, (5, 6, 8)))[:-1]:
        _on_both_faces(sketch, FINISH, around(joint, 0.005), y, z, 0.45)
    for ledge in ends(inset(z, 0.2), 0.12):
        _on_both_faces(sketch, FINISH, inset(x, 0.03), y, ledge, 0.82, layers=2)
