"""What things touch with: a few boxes, capsules and spheres."""

import enum
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import mujoco
import numpy as np
from jaxtyping import Float, Int
from numpy.typing import ArrayLike

from mbjax.core.numeric import AnyArray
from mbjax.sim import poses

MAX_PER_PROP = 16
TUCK_M = 0.0005


class Shape(enum.IntEnum):
    """The collider types that every back end supports, with MuJoCo's numbers. 0 marks padding."""

    SPHERE = mujoco.mjtGeom.mjGEOM_SPHERE.value
    CAPSULE = mujoco.mjtGeom.mjGEOM_CAPSULE.value
    BOX = mujoco.mjtGeom.mjGEOM_BOX.value


class Colliders(NamedTuple):
    shape: Int[AnyArray, "*batch collider"]
    size: Float[AnyArray, "*batch collider 3"]  # As MuJoCo's `geom_size`.
    pose: Float[AnyArray, "*batch collider 7"]

    def rounded_boxes(self) -> tuple[Float[AnyArray, "*batch collider 3"], Float[AnyArray, "*batch collider"]]:
        """Half sizes and radii. Each shape is a box grown by a radius: a capsule's is a line, a sphere's a point."""
        is_box, is_capsule = (self.shape == shape.value for shape in (Shape.BOX, Shape.CAPSULE))
        line = (is_capsule * self.size[..., 1])[..., None] * np.array([0, 0, 1], np.float32)
        return is_box[..., None] * self.size + line, ~is_box * self.size[..., 0]

    def moved(self, pose: poses.Pose) -> "Colliders":
        return self._replace(pose=poses.compose(pose, self.pose))

    def bounds(self) -> Float[np.ndarray, "2 3"]:
        """The lowest and the highest corner of the box around them all."""
        low, high = self.extents()
        return np.stack([low.min(0), high.max(0)])

    def extents(self) -> Float[np.ndarray, "2 collider 3"]:
        """Likewise, of the box around each."""
        half, radius = self.rounded_boxes()
        reach = (np.abs(poses.axes(self.pose)) * half[:, None]).sum(-1) + radius[:, None]
        return np.stack([self.pose[:, :3] - reach, self.pose[:, :3] + reach])

    def distances(self, points: Float[np.ndarray, "point 3"]) -> Float[np.ndarray, "collider point"]:
        """From each surface, and negative inside it."""
        half, radius = self.rounded_boxes()
        return box_distance(*np.abs(self.local(points)) - half.T[..., None]) - radius[:, None]

    def local(self, points: Float[np.ndarray, "point 3"]) -> Float[np.ndarray, "3 collider point"]:
        return (poses.axes(self.pose).swapaxes(1, 2) @ (points.T - self.pose[:, :3, None])).swapaxes(0, 1)


NONE = Colliders(np.zeros(0, np.int32), np.zeros((0, 3)), np.zeros((0, 7)))


def box_distance(x: AnyArray, y: AnyArray, z: AnyArray) -> AnyArray:
    """The signed distance of a point that lies so far beyond a box's faces along each of its axes."""
    xp = x.__array_namespace__()
    outside = xp.sqrt(sum(xp.maximum(beyond, 0) ** 2 for beyond in (x, y, z)))
    return outside + xp.minimum(xp.maximum(xp.maximum(x, y), z), 0)


def segments_hit(starts: Iterable[AnyArray], ends: Iterable[AnyArray], halves: Iterable[AnyArray]) -> AnyArray:
    """Whether line segments meet boxes about the origin. Each argument holds the three coordinates."""
    enter, leave = 0.0, 1.0
    for start, end, half in zip(starts, ends, halves, strict=True):
        xp = start.__array_namespace__()
        step = xp.where(xp.abs(end - start) < 1e-9, 1e-9, end - start)
        middle, spread = -start / step, half / xp.abs(step)
        enter, leave = xp.maximum(enter, middle - spread), xp.minimum(leave, middle + spread)
    return enter < leave


def join(parts: Sequence[Colliders]) -> Colliders:
    return Colliders(*map(np.concatenate, zip(NONE, *parts, strict=True)))


def box(half_size: ArrayLike, center: ArrayLike = (0, 0, 0)) -> Colliders:
    return _one(Shape.BOX, half_size, center)


def sphere(radius: float, center: ArrayLike = (0, 0, 0)) -> Colliders:
    return _one(Shape.SPHERE, (radius, 0, 0), center)


def capsule(radius: float, half_length: float) -> Colliders:
    """Along z."""
    return _one(Shape.CAPSULE, (radius, half_length, 0), (0, 0, 0))


def prism(radius: float, half_height: float, center: ArrayLike = (0, 0, 0)) -> Colliders:
    """Four boxes that make an octagon about z, since MJX has no cylinder against a box.

    Two are a little shorter, which halves the contacts at rest.
    """
    flat = 0.97 * radius  # The faces lie as far inside the circle as the corners stick out.
    slabs = [box((flat, flat * np.tan(np.pi / 8), half_height - TUCK_M * (i % 2))) for i in range(4)]
    return join([slab.moved(poses.upright(center, i * np.pi / 4)) for i, slab in enumerate(slabs)])


def _one(shape: Shape, size: ArrayLike, center: ArrayLike) -> Colliders:
    return Colliders(np.array([shape], np.int32), np.array([size], float), poses.upright(center)[None])
