"""Shape builders for visual meshes. Faces wind anticlockwise seen from outside, and are invisible from behind."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, UInt8
from numpy.typing import ArrayLike

from mbjax.sim import poses

Color = tuple[float, float, float]
CREASE_RAD = 0.9  # A lathe's profile is shaded smoothly across bends gentler than this.


class Look(enum.IntEnum):
    """What a triangle's own color is multiplied by."""

    MATERIAL = 0  # The color and texture of the instance that shows it. `uv` is in meters.
    PLAIN = 1  # Nothing.
    IMAGE = 2  # Its asset's image, over which `uv` runs from (0, 0) at the top left to (1, 1).


class Mesh(NamedTuple):
    corners: Float[np.ndarray, "triangle 3 3"]
    normals: Float[np.ndarray, "triangle 3 3"]
    uv: Float[np.ndarray, "triangle 3 2"]
    color: Float[np.ndarray, "triangle 3"]
    look: UInt8[np.ndarray, " triangle"]

    @classmethod
    def of(cls, corners: np.ndarray, normals: np.ndarray, uv: np.ndarray) -> "Mesh":
        """Triangles that take their instance's material."""
        return cls(corners, normals, uv, np.ones((len(corners), 3)), np.zeros(len(corners), np.uint8))

    def moved(self, pose: poses.Pose) -> "Mesh":
        turn = poses.axes(pose).T
        return self._replace(corners=self.corners @ turn + pose[:3], normals=self.normals @ turn)

    def scaled(self, factors: ArrayLike) -> "Mesh":
        """Stretched along the axes, by positive factors."""
        normals = self.normals / factors
        normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
        return self._replace(corners=self.corners * factors, normals=normals)

    def colored(self, color: ArrayLike, look: Look = Look.PLAIN) -> "Mesh":
        return self._replace(color=np.full(self.color.shape, color, float), look=np.full_like(self.look, look))


def join(meshes: Sequence[Mesh]) -> Mesh:
    return Mesh(*map(np.concatenate, zip(*meshes, strict=True)))


def panel(center: ArrayLike, half_u: ArrayLike, half_v: ArrayLike) -> Mesh:
    """A rectangle that faces along the cross product of its half sides."""
    signs = np.array([[[-1, -1], [1, -1], [1, 1]], [[-1, -1], [1, 1], [-1, 1]]])
    sides = np.array([half_u, half_v], float)
    normal = np.cross(*sides)
    normals = np.broadcast_to(normal / np.linalg.norm(normal), (2, 3, 3))
    return Mesh.of(center + signs @ sides, normals, signs * np.linalg.norm(sides, axis=1))


def box(half_size: ArrayLike, center: ArrayLike = (0, 0, 0)) -> Mesh:
    axes = np.diag(half_size)
    return join([panel(center + sign * axes[i], axes[i - 2], sign * axes[i - 1]) for i in range(3) for sign in (1, -1)])


def lathe(profile: ArrayLike, segments: int = 16) -> Mesh:
    """Turns a line of (radius, z) points, from bottom to top, about the z axis."""
    profile = np.asarray(profile, float)
    steps = np.diff(profile, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    flat = steps[:, ::-1] * [1, -1] / lengths[:, None]
    # Each band has a normal at its lower and its upper rim, shared with the next band unless they meet at a crease.
    neighbors = np.stack([np.concatenate([flat[:1], flat[:-1]]), np.concatenate([flat[1:], flat[-1:]])], 1)
    smooth = (neighbors * flat[:, None]).sum(-1, keepdims=True) > np.cos(CREASE_RAD)
    rim_normals = flat[:, None] + smooth * neighbors
    rim_normals /= np.linalg.norm(rim_normals, axis=-1, keepdims=True)

    band, segment, half = np.indices((len(steps), segments, 2)).reshape(3, -1)
    rim = np.array([[0, 0, 1], [0, 1, 1]])[half]
    angle = (segment[:, None] + np.array([[0, 1, 1], [0, 1, 0]])[half]) * (2 * np.pi / segments)
    point = band[:, None] + rim

    def turn(radial: np.ndarray) -> np.ndarray:
        return np.stack([radial[..., 0] * np.cos(angle), radial[..., 0] * np.sin(angle), radial[..., 1]], -1)

    uv_m = np.stack([angle * profile[:, 0].max(), np.append(0, lengths.cumsum())[point]], -1)
    has_area = profile[band + half, 0] > 1e-9  # Half of the triangles at a pole collapse to lines.
    return Mesh.of(turn(profile[point])[has_area], turn(rim_normals[band[:, None], rim])[has_area], uv_m[has_area])


def cylinder(radius: float, half_length: float, segments: int = 16) -> Mesh:
    return lathe([(0, -half_length), (radius, -half_length), (radius, half_length), (0, half_length)], segments)


def capsule(radius: float, half_length: float, segments: int = 16) -> Mesh:
    """A capsule along z, or a sphere if `half_length` is 0."""
    angle = np.linspace(0, np.pi / 2, segments // 4 + 1)
    lower = np.column_stack([radius * np.sin(angle), -half_length - radius * np.cos(angle)])
    upper = lower[::-1] * [1, -1]
    return lathe(np.concatenate([lower, upper if half_length else upper[1:]]), segments)
