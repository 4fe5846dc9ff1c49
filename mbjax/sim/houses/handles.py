"""Handles that a parallel gripper can hold by friction: a bar on one or two posts."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mbjax.sim import poses
from mbjax.sim.houses import shapes
from mbjax.sim.houses.boxes import Box, Span, around, inset, length, middle, span
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.houses.sketch import Sketch

FINISH = "metal"
GRIP_M = 0.05  # Of bar that one grasp needs free of posts.
POST_M = 0.012


class Form(NamedTuple):
    lengths_m: Span
    posts: tuple[float, ...]  # Along the bar, from -1 at one end to 1 at the other.


BAR, D_PULL, T_PULL = Form((0.14, 0.2), (-0.7, 0.7)), Form((0.1, 0.17), (-1, 1)), Form((0.12, 0.14), (0,))
RAILS = Form((0.3, 0.46), (-0.8, 0.8)), Form((0.25, 0.46), (-1, 1))
LEVER = Form((0.12, 0.16), (1,))


class Pull(NamedTuple):
    """A style of handle."""

    length_m: float
    posts: tuple[float, ...]
    thickness_m: float  # Across the fingers.
    depth_m: float
    standoff_m: float  # From the panel to the middle of the bar.
    rounded: bool

    @classmethod
    def of(cls, rng: Generator, forms: Sequence[Form], thickness_m: Span = (0.012, 0.022)) -> "Pull":
        form, thickness = pick(rng, forms), between(rng, *thickness_m)
        depth = max(thickness, between(rng, 0.014, 0.02))
        length_m, standoff_m = between(rng, *form.lengths_m), between(rng, 0.04, 0.055)
        return cls(length_m, form.posts, thickness, depth, standoff_m, rng.random() < 0.5)


class Mount(NamedTuple):
    """A handle whose middle is over the point (x, y, z) of a panel."""

    pull: Pull
    x: float
    y: float
    z: float
    upright: bool
    facing: int = 1  # Along y.

    def boxes(self) -> list[Box]:
        """The bar, and then the posts."""
        pull = self.pull
        bar_y = around(self._bar_y, pull.depth_m / 2)
        post_y = span(self.y, self._bar_y)
        bar = self._box(around(0, pull.length_m / 2), bar_y, pull.thickness_m)
        return [bar, *(self._box(post, post_y, POST_M - 0.001) for post in self._posts())]

    def draw(self, sketch: Sketch) -> None:
        bar, *posts = self.boxes()
        rounded = shapes.UPRIGHT_BAR if self.upright else shapes.LEVEL_BAR
        sketch.draw(rounded if self.pull.rounded else shapes.CUBE, FINISH, *bar)
        for post in posts:
            sketch.draw(shapes.STUD, FINISH, *post, 0.8)

    def grasps(self) -> poses.Pose:
        """Tool poses, the one nearest to the middle first. z points into the panel, and y across the bar."""
        edges = [-self.pull.length_m / 2, *itertools.chain(*self._posts()), self.pull.length_m / 2]
        places = []
        for free in zip(edges[::2], edges[1::2], strict=True):
            if length(free) >= GRIP_M:
                places += [middle(free), *(inset(free, length(free) / 4) if length(free) > 2.4 * GRIP_M else ())]
        along, across = np.eye(3)[[2, 0] if self.upright else [0, 2]]
        center = np.array([self.x, self._bar_y, self.z])
        return np.stack([poses.from_axes(center + place * along, across, (0, -self.facing, 0)) for place in places])

    @property
    def _bar_y(self) -> float:
        return self.y + self.facing * self.pull.standoff_m

    def _posts(self) -> list[Span]:
        return [around(place * (self.pull.length_m - POST_M) / 2, POST_M / 2) for place in self.pull.posts]

    def _box(self, along: Span, y: Span, across_m: float) -> Box:
        if self.upright:
            return around(self.x, across_m / 2), y, (self.z + along[0], self.z + along[1])
        return (self.x + along[0], self.x + along[1]), y, around(self.z, across_m / 2)
