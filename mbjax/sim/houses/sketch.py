"""Draws furniture from stretched shapes. Its back is at y = 0, its front faces +y, and x = 0 is its middle."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from mbjax.sim.assets import meshes
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.colliders import Colliders, Shape
from mbjax.sim.assets.meshes import Color, Look, Mesh
from mbjax.sim.houses import boxes
from mbjax.sim.houses.boxes import Box, Frame, Span
from mbjax.sim.houses.finishes import STRETCHED_FINISHES
from mbjax.sim.houses.house import MechanismKind
from mbjax.sim.poses import Pose

Paint = str | Color  # A finish, or a fixed color.
TOP_MARGIN_M = 0.005
# Textures are projected along the axis that a triangle faces most: upright and unmirrored when seen from the front.
_UV_FROM_XYZ = np.array([[[0, 0], [1, 0], [0, -1]], [[-1, 0], [0, 0], [0, -1]], [[1, 0], [0, 1], [0, 0]]], float)


class Top(NamedTuple):
    kind: str
    finish: str
    collider: int
    space: Box  # From the free rectangle up to the piece's next part.


class Companion(NamedTuple):
    """One of `kinds` goes at `frame`, if it fits there."""

    kinds: tuple[str, ...]
    frame: Frame
    chance: float = 1.0


class Leaf(NamedTuple):
    """A part that moves. Its assets, axis and grasps are in the frame `origin`, and its boxes in that of its piece."""

    kind: MechanismKind
    finish: str
    asset: Asset
    handle: Asset
    origin: Frame
    slides: bool
    axis: Float[np.ndarray, " 3"]
    travel: float
    grasps: tuple[Pose, ...]  # For each handle.
    mass_kg: float
    sweep: Box  # What it passes through in front of its piece.
    opened: Box
    stand: Box  # For whoever opens it.


class Piece(NamedTuple):
    parts: dict[str, Asset]  # By finish.
    box: Box
    solids: tuple[Box, ...]  # Its colliders. Rugs and flat hangings have none.
    tops: tuple[Top, ...]
    companions: tuple[Companion, ...]
    leaves: tuple[Leaf, ...]


class _Stroke(NamedTuple):
    shape: Mesh
    box: Box
    color: Color
    look: Look


class Sketch:
    def __init__(self) -> None:
        self.companions: list[Companion] = []
        self.leaves: list[Leaf] = []
        self._strokes: dict[str, list[_Stroke]] = defaultdict(list)
        self._solids: dict[str, list[Box]] = defaultdict(list)
        self._tops: list[Top] = []
        self._finish = "trim"  # The last one used. Fixed colors and colliders join its part.

    def draw(self, shape: Mesh, paint: Paint, x: Span, y: Span, z: Span, shade: float = 1.0) -> None:
        if isinstance(paint, str):
            self._finish, color, look = paint, (shade, shade, shade), Look.MATERIAL
        else:
            color, look = (shade * paint[0], shade * paint[1], shade * paint[2]), Look.PLAIN
        self._strokes[self._finish].append(_Stroke(shape, (x, y, z), color, look))

    def collide(self, x: Span, y: Span, z: Span) -> None:
        self._solids[self._finish].append((x, y, z))
        self._support = self._finish, len(self._solids[self._finish]) - 1, z[1]

    def solid(self, shape: Mesh, paint: Paint, x: Span, y: Span, z: Span, shade: float = 1.0) -> None:
        self.draw(shape, paint, x, y, z, shade)
        self.collide(x, y, z)

    def top(self, kind: str, x: Span, y: Span) -> None:
        """Marks a rectangle of the last collider's top face as free."""
        finish, collider, z = self._support
        space = boxes.inset(x, TOP_MARGIN_M), boxes.inset(y, TOP_MARGIN_M), (z, math.inf)
        self._tops.append(Top(kind, finish, collider, space))

    def mark(self, kind: str, space: Box) -> None:
        """Marks a space as free, whatever its floor is part of."""
        self._tops.append(Top(kind, self._finish, 0, space))

    def asset(self, pose: Pose) -> Asset:
        """All of a sketch that has one finish, moved by `pose`."""
        ((finish, strokes),) = self._strokes.items()
        return Asset.of([_mesh(strokes, False).moved(pose)], [_colliders(self._solids[finish]).moved(pose)])

    def piece(self) -> Piece:
        solids = [box for part in self._solids.values() for box in part]
        looks = [stroke.box for part in self._strokes.values() for stroke in part]
        parts = {
            finish: Asset.of([_mesh(strokes, finish in STRETCHED_FINISHES)], [_colliders(self._solids[finish])])
            for finish, strokes in self._strokes.items()
        }
        tops = tuple(top._replace(space=boxes.free_above(top.space, solids)) for top in self._tops)
        closed = [leaf.origin.box(boxes.from_bounds(leaf.asset.bounds)) for leaf in self.leaves]
        box = boxes.union(solids + looks + closed)
        return Piece(parts, box, tuple(solids), tops, tuple(self.companions), tuple(self.leaves))


def _mesh(strokes: list[_Stroke], stretch_texture: bool) -> Mesh:
    shapes, *fields = zip(*strokes, strict=True)
    unit = meshes.join(shapes)
    box, color, look = (np.repeat(field, [len(shape.look) for shape in shapes], axis=0) for field in fields)
    low, size = box[:, None, :, 0], box[:, None, :, 1] - box[:, None, :, 0]
    corners = low + size * unit.corners
    normals = unit.normals / np.maximum(size, 1e-4)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    uv_from_xyz = _UV_FROM_XYZ[np.abs(unit.normals.sum(1)).argmax(-1)]
    uv = (unit.corners - 0.5) @ uv_from_xyz + 0.5 if stretch_texture else corners @ uv_from_xyz
    return Mesh(corners, normals, uv, color * unit.color, look.astype(np.uint8))


def _colliders(solids: list[Box]) -> Colliders:
    low, high = np.reshape(solids, (-1, 3, 2)).transpose(2, 0, 1)
    pose = np.column_stack([(low + high) / 2, np.tile([1, 0, 0, 0], (len(solids), 1))])
    return Colliders(np.full(len(solids), Shape.BOX, np.int32), (high - low) / 2, pose)
