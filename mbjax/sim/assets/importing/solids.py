"""Fits a few colliders to a solid. It works from points on the surface, so a mesh need not be watertight."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from mbjax.sim import poses
from mbjax.sim.assets import colliders
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.assets.importing.resting import squarest_yaw

CELLS = 24
MAX_BOXES, MAX_CUTS_DEEP, FIT_POINTS = 12, 4, 4000
MIN_HALF_M = 0.002
PRICE = 0.04  # One more box must save this share of the solid's volume. A prism, though four boxes, costs two.
BALL_SPREAD = 0.04
FOOT_M = 0.002

Points = Float[np.ndarray, "_point 3"]


class Solid(NamedTuple):
    inside: Points
    center: Float[np.ndarray, " 3"]
    volume: float


class _Piece(NamedTuple):
    """The ways to cover some points: by one of `covers`, each with its volume, or by covering both `halves`."""

    covers: list[tuple[float, Colliders]]
    halves: list["_Piece"]


def fill(surface: Points) -> Solid:
    """Counts as inside whatever has some surface beyond it on all four sides."""
    low, step = surface.min(0), np.maximum(np.ptp(surface, axis=0), 1e-6) / CELLS
    shell = np.zeros((CELLS,) * 3, bool)
    shell[tuple(((surface - low) / step).astype(int).clip(0, CELLS - 1).T)] = True
    solid = enclosed(shell)
    centers = low + (np.argwhere(solid) + 0.5) * step
    share = np.where(shell, 0.5, 1)[solid]
    return Solid(centers[~shell[solid]], share @ centers / share.sum(), share.sum() * step.prod())


def enclosed(grid: np.ndarray) -> np.ndarray:
    """For each cell, the least of the greatest values on the ways out along x and y."""
    ways = [np.maximum.accumulate(grid, axis) for axis in (0, 1)]
    ways += [np.flip(np.maximum.accumulate(np.flip(grid, axis), axis), axis) for axis in (0, 1)]
    return np.min(ways, axis=0)


def fit_ball(surface: Points) -> Colliders | None:
    center = (surface.min(0) + surface.max(0)) / 2
    radii = np.linalg.norm(surface - center, axis=1)
    return colliders.sphere(radii.mean(), center) if radii.std() < BALL_SPREAD * radii.mean() else None


def fit_boxes(surface: Points, solid: Solid, most: int = MAX_BOXES) -> Colliders:
    """Cuts the solid in two, again and again, and keeps the cuts that pay for their boxes."""
    extremes = surface[np.append(surface.argmin(0), surface.argmax(0))]
    points = np.vstack([extremes, _some(surface, FIT_POINTS), _some(solid.inside, FIT_POINTS // 2)])
    floor = points[:, 2].min()
    points[points[:, 2] < floor + FOOT_M, 2] = floor  # So that all feet touch the ground.
    whole, price = _cut(points, MAX_CUTS_DEEP), PRICE * max(solid.volume, MIN_HALF_M**3)
    while len((best := _cheapest(whole, price)[1]).shape) > most:
        price *= 1.3
    return best


def _some(points: Points, count: int) -> Points:
    return points[np.random.default_rng(0).permutation(len(points))[:count]]


def _cheapest(piece: _Piece, price: float) -> tuple[float, Colliders]:
    ways = [(volume + price * min(len(cover.shape), 2), cover) for volume, cover in piece.covers]
    if piece.halves:
        costs, covers = zip(*(_cheapest(half, price) for half in piece.halves), strict=True)
        ways.append((sum(costs), colliders.join(covers)))
    return min(ways, key=lambda way: way[0])


def _cut(points: Points, depth: int) -> _Piece:
    covers = [_box(points), *_prisms(points)]
    if not depth or len(points) < 40:
        return _Piece(covers, [])
    cuts = []
    for axis in range(3):
        ordered = points[points[:, axis].argsort(kind="stable")]
        columns = np.ascontiguousarray(ordered.T)
        volumes = _growing_volumes(columns)[:-1] + _growing_volumes(columns[:, ::-1])[-2::-1]
        # A dumbbell gains nothing from its first cut, so ties go to the middle of the longest side.
        room = np.minimum(columns[axis, 1:] - columns[axis, 0], columns[axis, -1] - columns[axis, :-1])
        costs = np.where(room > MIN_HALF_M, volumes * (1 - 0.06 * room / np.ptp(columns, axis=1).max()), np.inf)
        cuts.append((costs.min(), costs.argmin(), ordered))
    cost, place, ordered = min(cuts, key=lambda cut: cut[0])
    halves = [ordered[: place + 1], ordered[place + 1 :]] if np.isfinite(cost) else []
    return _Piece(covers, [_cut(half, depth - 1) for half in halves])


def _growing_volumes(columns: Float[np.ndarray, "3 point"]) -> Float[np.ndarray, " point"]:
    """Of the box around each point and those before it."""
    sides = np.maximum.accumulate(columns, axis=1) - np.minimum.accumulate(columns, axis=1)
    return np.maximum(sides, 2 * MIN_HALF_M).prod(0)


def _extent(points: Points) -> tuple[Float[np.ndarray, " 3"], Float[np.ndarray, " 3"]]:
    """A center and half sizes. What is too thin grows upwards, so that it does not sink into the ground."""
    columns = np.ascontiguousarray(points.T)
    low, high = columns.min(1), columns.max(1)
    half = np.maximum((high - low) / 2, MIN_HALF_M)
    return np.append((low + high)[:2] / 2, low[2] + half[2]), half


def _box(points: Points) -> tuple[float, Colliders]:
    turn = poses.upright(yaw_rad=squarest_yaw(points, steps=12))
    center, half = _extent(points @ poses.axes(turn))
    return 8 * half.prod(), colliders.box(half, center).moved(turn)


def _prisms(points: Points) -> list[tuple[float, Colliders]]:
    """Along each axis about which the points are round."""
    center, half = _extent(points)
    prisms = []
    for axis in range(3):
        across = np.delete(half, axis)
        radius = across.mean()
        if np.ptp(across) > 0.08 * radius:
            continue
        if np.linalg.norm(np.delete(points - center, axis, axis=1), axis=1).max() < 1.08 * radius:
            pose = poses.from_matrix(center, np.roll(np.eye(3), 2 - axis, axis=1))
            prisms.append((2 * np.pi * radius**2 * half[axis], colliders.prism(radius, half[axis]).moved(pose)))
    return prisms
