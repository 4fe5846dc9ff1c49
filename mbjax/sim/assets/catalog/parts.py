"""The shapes that categories are made of. Lengths are in millimeters and angles in degrees."""

import abc
import dataclasses
import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from mbjax.sim import poses
from mbjax.sim.assets import colliders, meshes
from mbjax.sim.assets.catalog.lofts import faceted, loft
from mbjax.sim.assets.catalog.palette import PICTURE, Paint, Varying
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.assets.meshes import Color, Look, Mesh

Point = tuple[float, float, float]
Line = Sequence[tuple[float, float]]

FRONT = (90, 0, 0)  # Turns a part's top toward -y, with its y axis up.
ALONG_X = (0, 90, 0)  # Turns a part's top toward +x.
SLENDER_MM, STOUT_MM = 12, 20  # Up to these radii, one box, and then two, are near enough to a circle.
WALL_MM = 6
SIDES_PER_PICTURE = 4


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Part(abc.ABC):
    """It is turned, then put `at` each point, and then repeated `around` the z axis."""

    at: Point | list[Point] = (0, 0, 0)
    turn: Point = (0, 0, 0)
    around: int = 1
    paint: Paint = 1.0

    @abc.abstractmethod
    def mesh(self) -> Mesh: ...

    def colliders(self) -> Colliders:
        return colliders.NONE

    def placements(self) -> list[poses.Pose]:
        return [
            poses.compose(poses.upright(yaw_rad=2 * np.pi * i / self.around), poses.turned(at, np.radians(self.turn)))
            for at in np.reshape(self.at, (-1, 3))
            for i in range(self.around)
        ]

    def painted(self, accents: dict[Varying, Color]) -> Mesh:
        if self.paint is PICTURE:
            return self._placed.colored(1, Look.IMAGE)
        if isinstance(self.paint, Varying):
            return self._placed.colored(accents[self.paint])
        return self._placed.colored(self.paint, Look.PLAIN if isinstance(self.paint, tuple) else Look.MATERIAL)

    @functools.cached_property
    def _placed(self) -> Mesh:
        mesh = self.mesh()
        return meshes.join([mesh.moved(pose) for pose in self.placements()])


@dataclasses.dataclass(frozen=True, eq=False)
class Turned(Part):
    """A profile of (radius, z) turned about z. Its ends are closed, unless they meet to make a ring."""

    profile: Line
    cuts: Sequence[float] = ()  # The heights at which one tier of colliders gives way to the next.
    oval: float = 1.0  # Its depth along y, for each unit of width.
    ribs: int = 0

    def mesh(self) -> Mesh:
        first, last = self.profile[0], self.profile[-1]
        closed = self.profile if first == last else [(0, first[1]), *self.profile, (0, last[1])]
        points = [point for point, _ in itertools.groupby(closed)]
        mesh = meshes.lathe(points, 2 * self.ribs or _sides(max(radius for radius, _ in points)))
        if self.ribs:
            groove = 0.95 + 0.05 * np.cos(self.ribs * np.arctan2(mesh.corners[..., 1:2], mesh.corners[..., :1]))
            mesh = faceted(mesh.corners * groove ** np.array([1, 1, 0]))
        return mesh.scaled((1, self.oval, 1))

    def colliders(self) -> Colliders:
        profile = np.array(self.profile, float)
        radii, heights = np.linspace(profile[:-1], profile[1:], 17).reshape(-1, 2).T
        rises = np.tile(np.abs(np.diff(profile[:, 1])), 17)
        tiers = []
        for low, high in itertools.pairwise([heights.min(), *self.cuts, heights.max()]):
            within = (heights >= low) & (heights <= high) & (rises > 0)
            tiers.append(self._tier(radii[within], rises[within], (high - low) / 2, (0, 0, (low + high) / 2)))
        return colliders.join(tiers)

    def _tier(self, radii: np.ndarray, rises: np.ndarray, half_height: float, center: Point) -> Colliders:
        radius = np.average(radii**12, weights=rises) ** (1 / 12)  # Near the widest, which fingers meet first.
        if radius <= STOUT_MM or self.oval != 1:
            return _column(radius, radius * self.oval, half_height, center)
        # The prism's own allowances are in meters.
        prism = colliders.prism(radius / 1000, half_height / 1000)
        return prism._replace(size=prism.size * 1000).moved(poses.upright(center))


class Globe(Turned):
    """A profile that is nearly a ball's. It touches as a sphere, on a foot that stops it from rolling."""

    def colliders(self) -> Colliders:
        (_, low), (widest, high) = np.min(self.profile, axis=0), np.max(self.profile, axis=0)
        radius = min(widest, (high - low) / 2 - 0.5)
        foot = colliders.box(np.array([0.3, 0.3, 0.2]) * radius, (0, 0, low + 0.2 * radius))
        return colliders.join([colliders.sphere(radius, (0, 0, (low + high) / 2)), foot])


class Rod(Turned):
    """A profile of (radius, x) that lies along x. `oval` scales its height."""

    _X_FROM_Z = poses.from_axes((0, 0, 0), y_axis=(0, 0, 1), z_axis=(1, 0, 0))

    def mesh(self) -> Mesh:
        return super().mesh().moved(self._X_FROM_Z)

    def colliders(self) -> Colliders:
        return super().colliders().moved(self._X_FROM_Z)

    def _tier(self, radii: np.ndarray, rises: np.ndarray, half_height: float, center: Point) -> Colliders:
        return _column(radii.max(), radii.max() * self.oval, half_height, center)  # It lies on its widest part.


@dataclasses.dataclass(frozen=True, eq=False)
class Ellipsoid(Part):
    radii: Point

    def mesh(self) -> Mesh:
        radius = sum(self.radii) / 3
        return meshes.capsule(radius, 0, _sides(radius)).scaled(np.divide(self.radii, radius))

    def colliders(self) -> Colliders:
        if len(set(self.radii)) == 1:
            return colliders.sphere(self.radii[0])
        return colliders.join([colliders.box(self.radii * reach) for reach in 0.55 + 0.45 * np.eye(3)])


@dataclasses.dataclass(frozen=True, eq=False)
class Slab(Part):
    """An anticlockwise outline of (x, y), all in sight of its middle, raised from z = 0."""

    outline: Line
    height: float
    taper: tuple[float, float] = (1, 1)  # The size of its top, along x and y, for each unit of its base.
    bevel: float = 0
    slices: int = 1  # The number of boxes along x.

    def mesh(self) -> Mesh:
        base = np.array(self.outline, float)
        middle, half = base.mean(0), np.ptp(base, axis=0) / 2
        levels = [(1, 0), (self.taper, self.height - self.bevel)]
        if self.bevel:
            levels.append((self.taper - self.bevel / half, self.height))
        return loft(np.array([np.insert(middle + (base - middle) * size, 2, z, axis=1) for size, z in levels]))

    def colliders(self) -> Colliders:
        start = np.array(self.outline, float)
        step = np.roll(start, -1, axis=0) - start
        half_length = np.ptp(start[:, 0]) / self.slices / 2
        boxes = []
        for x in start[:, 0].min() + half_length * np.arange(1, 2 * self.slices, 2):
            crossed = (start[:, 0] <= x) != (start[:, 0] + step[:, 0] <= x)
            y = start[crossed, 1] + (x - start[crossed, 0]) * step[crossed, 1] / step[crossed, 0]
            half_size = (half_length, np.ptp(y) / 2, self.height / 2)
            boxes.append(colliders.box(half_size, (x, (y.min() + y.max()) / 2, self.height / 2)))
        return colliders.join(boxes)


@dataclasses.dataclass(frozen=True, eq=False)
class Tube(Part):
    """Swept along a path that is nearly flat, with one radius or one for each point. Each stretch is a collider."""

    path: Sequence[Point]
    radius: float | Sequence[float]
    capsules: bool = False  # In place of boxes, of which a round vessel leaves none to spare.

    def mesh(self) -> Mesh:
        path, radii = np.array(self.path, float), np.reshape(self.radius, (-1, 1, 1))
        ahead = np.gradient(path, axis=0)
        across = np.cross(ahead, self._plane_normal())
        frame = np.stack([np.cross(across, ahead), across], axis=1)
        angle = np.linspace(0, 2 * np.pi, min(_sides(radii.max()), 8), endpoint=False)
        outward = np.column_stack([np.cos(angle), np.sin(angle)]) @ (frame / np.linalg.norm(frame, axis=2)[..., None])
        return loft(path[:, None] + radii * outward, outward)

    def colliders(self) -> Colliders:
        path, radii = np.array(self.path, float), np.broadcast_to(self.radius, len(self.path))
        links = []
        for (start, end), radius in zip(itertools.pairwise(path), np.maximum(radii[:-1], radii[1:]), strict=True):
            half = math.dist(start, end) / 2
            link = colliders.capsule(radius, half) if self.capsules else colliders.box((radius, radius, half))
            links.append(link.moved(poses.from_axes((start + end) / 2, self._plane_normal(), end - start)))
        return colliders.join(links)

    def _plane_normal(self) -> Float[np.ndarray, " 3"]:
        return np.eye(3)[2 - np.ptp(self.path, axis=0)[::-1].argmin()]


@dataclasses.dataclass(frozen=True, eq=False)
class Vessel(Part):
    """Round and hollow, standing on z = 0. It takes twelve boxes."""

    foot_radius: float
    rim_radius: float
    height: float
    belly: float = 0  # How far its wall bows out.

    def mesh(self) -> Mesh:
        foot, rim = np.array([self.foot_radius, 0]), np.array([self.rim_radius, self.height])
        outward, inner_foot = _wall(foot, rim)
        bow = [(foot + rim) / 2 + self.belly * outward] if self.belly else []
        outside = [foot * (0, 1), foot, *bow, rim - (0, WALL_MM * -outward[1])]
        inside = [rim - (WALL_MM * outward[0], 0), *(point - WALL_MM * outward for point in bow), inner_foot]
        return meshes.lathe([*outside, *inside, (0, WALL_MM)], 20 if self.rim_radius > 60 else 16)

    def colliders(self) -> Colliders:
        # The octagon's faces lie as far inside the circle as its corners stick out.
        foot, rim = 0.97 * self.foot_radius, 0.97 * self.rim_radius
        walls = [_wall_box(foot, rim, self.height, rim * np.tan(np.pi / 8), i * np.pi / 4) for i in range(8)]
        return colliders.join([drum(self.foot_radius, 0, WALL_MM).colliders(), *walls])


@dataclasses.dataclass(frozen=True, eq=False)
class Bin(Part):
    """Rectangular and hollow, standing on z = 0. `size` is that of its rim."""

    size: Point
    flare: float = 0  # How far the rim overhangs the foot.

    def mesh(self) -> Mesh:
        length, width, height = self.size
        levels = [(self.flare, 0), (0, height), (WALL_MM, height), (self.flare + WALL_MM, WALL_MM)]
        return loft(np.array([[(x, y, z) for x, y in rectangle(length - 2 * by, width - 2 * by)] for by, z in levels]))

    def colliders(self) -> Colliders:
        half = np.array(self.size[:2]) / 2
        floor = colliders.box((*(half - self.flare), WALL_MM / 2), (0, 0, WALL_MM / 2))
        walls = [
            _wall_box(half[i % 2] - self.flare, half[i % 2], self.size[2], half[1 - i % 2], i * np.pi / 2)
            for i in range(4)
        ]
        return colliders.join([floor, *walls])


@dataclasses.dataclass(frozen=True, eq=False)
class Panel(Part):
    """A rectangle of print that faces up, with its top edge toward +y."""

    width: float
    height: float

    def mesh(self) -> Mesh:
        mesh = meshes.panel((0, 0, 0), (self.width / 2, 0, 0), (0, self.height / 2, 0))
        return mesh._replace(uv=0.5 + mesh.uv / (self.width, -self.height))


@dataclasses.dataclass(frozen=True, eq=False)
class Spot(Part):
    """A disc of print that faces up, with its top edge toward +y."""

    radius: float

    def mesh(self) -> Mesh:
        mesh = meshes.lathe([(self.radius, 0), (0, 0)], _sides(self.radius))
        return mesh._replace(uv=0.5 + mesh.corners[..., :2] / (2 * self.radius, -2 * self.radius))


@dataclasses.dataclass(frozen=True, eq=False)
class Band(Part):
    """Print that wraps a turned part of this `radius`. A picture repeats around it."""

    radius: float
    low: float
    high: float

    def mesh(self) -> Mesh:
        sides = _sides(self.radius)
        mesh = meshes.lathe([(self.radius + 0.6, self.low), (self.radius + 0.6, self.high)], sides)
        u = mesh.uv[..., 0] / mesh.uv[..., 0].max() * sides / SIDES_PER_PICTURE
        v = 1 - mesh.uv[..., 1] / (self.high - self.low)
        return mesh._replace(uv=np.stack([u - np.floor(u.mean(1, keepdims=True)), v], axis=-1))


def block(length: float, width: float, height: float, rounding: float = 0, **fields: Any) -> Slab:
    """A box that stands on z = 0. `rounding` softens its corners and its top edges."""
    return Slab(rectangle(length, width, rounding), height, bevel=min(rounding, height) / 3, **fields)


def drum(radius: float, low: float, high: float, **fields: Any) -> Turned:
    return Turned([(radius, low), (radius, high)], **fields)


def dowel(radius: float, start: float, end: float, **fields: Any) -> Rod:
    return Rod([(radius, start), (radius, end)], **fields)


def ball(radius: float, **fields: Any) -> Ellipsoid:
    return Ellipsoid((radius, radius, radius), **fields)


def rectangle(length: float, width: float, rounding: float = 0) -> Line:
    x, y = length / 2 - rounding, width / 2 - rounding
    return [
        (corner_x + round_x, corner_y + round_y)
        for i, (corner_x, corner_y) in enumerate([(x, y), (-x, y), (-x, -y), (x, -y)])
        for round_x, round_y in arc(rounding, 90 * i, 90 * i + 90, 3 if rounding else 1)
    ]


def arc(radius: float, start: float, end: float, points: int, center: tuple[float, float] = (0, 0)) -> Line:
    angles = [math.radians(start + (end - start) * i / max(points - 1, 1)) for i in range(points)]
    return [(round(center[0] + radius * math.cos(a), 6), round(center[1] + radius * math.sin(a), 6)) for a in angles]


def bend(radius: float, start: float, end: float, points: int) -> list[Point]:
    """A path about the z axis."""
    return [(x, y, 0) for x, y in arc(radius, start, end, points)]


def sphere(radius: float) -> Line:
    return arc(radius, -90, 90, 9)


def torus(radius: float, thickness: float, points: int = 5) -> Line:
    return arc(thickness / 2, -90, 270, points, center=(radius, 0))


def _sides(radius: float) -> int:
    """Enough to look round. From 8 up they are multiples of 4, so that a lying part has an edge on the table."""
    return 6 if radius < 7 else 8 if radius < 17 else 12 if radius < 30 else 16


def _column(half_x: float, half_y: float, half_height: float, center: ArrayLike) -> Colliders:
    """An oval of boxes that are square to the axes, and so stay level however a variant is stretched."""
    shares = [(1, 1)] if min(half_x, half_y) <= SLENDER_MM else [(1, 0.6), (0.6, 1)]
    return colliders.join([colliders.box((half_x * x, half_y * y, half_height), center) for x, y in shares])


def _wall(foot: np.ndarray, rim: np.ndarray) -> tuple[Float[np.ndarray, " 2"], Float[np.ndarray, " 2"]]:
    """In (radius, z): the outward normal of a wall, and where its inner face meets the floor."""
    run, rise = (rim - foot) / np.linalg.norm(rim - foot)
    return np.array([rise, -run]), foot + np.array([WALL_MM * (run - 1) / rise, WALL_MM])


def _wall_box(foot: float, rim: float, height: float, half_width: float, yaw_rad: float) -> Colliders:
    """It starts a little above the table, so that only the floor touches that."""
    lean_rad = np.arctan2(rim - foot, height)
    start, end = np.array([foot, 0, 1.5]), np.array([rim, 0, height - WALL_MM * np.sin(lean_rad)])
    pose = poses.from_axes((start + end) / 2, (0, 1, 0), end - start)
    wall = colliders.box((WALL_MM / 2, half_width, math.dist(start, end) / 2), (-WALL_MM / 2, 0, 0))
    return wall.moved(poses.compose(poses.upright(yaw_rad=yaw_rad), pose))
