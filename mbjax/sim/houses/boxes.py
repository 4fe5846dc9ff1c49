"""Boxes along the axes, and frames at right angles. Plain floats, since NumPy is slower on so few numbers."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from mbjax.sim.poses import Pose

Span = tuple[float, float]
Box = tuple[Span, Span, Span]
TOUCH_M = 1e-6  # Boxes that overlap by less only touch.
_COS_SIN = ((1, 0), (0, 1), (-1, 0), (0, -1))


class Frame(NamedTuple):
    x: float
    y: float
    z: float = 0.0
    turns: int = 0  # Quarter turns about z.

    def point(self, x: float, y: float) -> tuple[float, float]:
        cos, sin = _COS_SIN[self.turns]
        return self.x + cos * x - sin * y, self.y + sin * x + cos * y

    def compose(self, inner: "Frame") -> "Frame":
        return Frame(*self.point(inner.x, inner.y), self.z + inner.z, (self.turns + inner.turns) % 4)

    def box(self, box: Box) -> Box:
        x, y, z = box
        (x0, y0), (x1, y1) = self.point(x[0], y[0]), self.point(x[1], y[1])
        return span(x0, x1), span(y0, y1), (self.z + z[0], self.z + z[1])

    def pose(self) -> Pose:
        half_yaw_rad = self.turns * math.pi / 4
        return np.array([self.x, self.y, self.z, math.cos(half_yaw_rad), 0, 0, math.sin(half_yaw_rad)])


def span(first: float, second: float) -> Span:
    return (first, second) if first < second else (second, first)


def around(center: float, half: float) -> Span:
    return center - half, center + half


def inset(outer: Span, margin: float) -> Span:
    return outer[0] + margin, outer[1] - margin


def ends(whole: Span, size: float) -> tuple[Span, Span]:
    return (whole[0], whole[0] + size), (whole[1] - size, whole[1])


def split(whole: Span, count: int) -> list[Span]:
    step = length(whole) / count
    return [(whole[0] + i * step, whole[0] + (i + 1) * step) for i in range(count)]


def middle(whole: Span) -> float:
    return (whole[0] + whole[1]) / 2


def length(whole: Span) -> float:
    return whole[1] - whole[0]


def from_bounds(bounds: Float[np.ndarray, "2 3"]) -> Box:
    x, y, z = map(tuple, bounds.T.tolist())
    return x, y, z


def union(boxes: Iterable[Box]) -> Box:
    x, y, z = ((min(spans)[0], max(high for _, high in spans)) for spans in zip(*boxes, strict=True))
    return x, y, z


def hits(box: Box, others: Iterable[Box]) -> bool:
    (x0, x1), (y0, y1), (z0, z1) = inset(box[0], TOUCH_M), inset(box[1], TOUCH_M), inset(box[2], TOUCH_M)
    for x, y, z in others:  # noqa: SIM110  The inner loop of furnishing, and twice as fast as `any`.
        if x[0] < x1 and x0 < x[1] and y[0] < y1 and y0 < y[1] and z[0] < z1 and z0 < z[1]:
            return True
    return False


def subtract(box: Box, holes: Iterable[Box]) -> list[Box]:
    """What is left beside, under and over holes that pass right through along y."""
    rest = [box]
    for hole in holes:
        (left, right), _, (bottom, top) = hole
        for x, y, z in [part for part in rest if hits(part, (hole,))]:
            rest.remove((x, y, z))
            shared = max(x[0], left), min(x[1], right)
            parts = ((x[0], left), y, z), ((right, x[1]), y, z), (shared, y, (z[0], bottom)), (shared, y, (top, z[1]))
            rest += [part for part in parts if min(map(length, part)) > TOUCH_M]
    return rest


def free_above(column: Box, others: Iterable[Box]) -> Box:
    """The column, cut off under the lowest box that reaches into it."""
    x, y, (bottom, top) = column
    lids = [other[2][0] for other in others if other[2][1] > bottom and hits(column, (other,))]
    return x, y, (bottom, min(lids, default=top))
