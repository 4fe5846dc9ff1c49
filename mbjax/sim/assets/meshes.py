"""Shape builders for visual meshes. Faces wind anticlockwise seen from outside, and are invisible from behind."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from mbjax.sim.poses import Pose

Color = tuple[float, float, float]
CREASE_RAD = 0.9  # A lathe's profile is shaded smoothly across bends gentler than this.


@dataclasses.dataclass(frozen=True)
class Mesh:
    """Triangles of one look: a fixed `color`, or with None the material of the instance that shows them."""

    corners: Float[np.ndarray, "triangle 3 3"]
    normals: Float[np.ndarray, "triangle 3 3"]
    uv_m: Float[np.ndarray, "triangle 3 2"]
    color: Color | None = None

    def moved(self, pose: Pose) -> Self:
        turn = Rotation.from_quat(pose[3:], scalar_first=True).as_matrix().T
        return dataclasses.replace(self, corners=self.corners @ turn + pose[:3], normals=self.normals @ turn)

    def colored(self, color: Color) -> Self:
        return dataclasses.replace(self, color=color)


def join(meshes: Sequence[Mesh]) -> Mesh:
    """One mesh with the look of the first."""
    arrays = (np.concatenate([getattr(mesh, name) for mesh in meshes]) for name in ("corners", "normals", "uv_m"))
    return Mesh(*arrays, color=meshes[0].color)


def panel(center: ArrayLike, half_u: ArrayLike, half_v: ArrayLike) -> Mesh:
    """A rectangle that faces along the cross product of its half sides."""
    signs = np.array([[[-1, -1], [1, -1], [1, 1]], [[-1, -1], [1, 1], [-1, 1]]])
    sides = np.array([half_u, half_v], float)
    normal = np.cross(*sides)
    normals = np.broadcast_to(normal / np.linalg.norm(normal), (2, 3, 3))
    return Mesh(center + signs @ sides, normals, signs * np.linalg.norm(sides, axis=1))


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
    return Mesh(turn(profile[point])[has_area], turn(rim_normals[band[:, None], rim])[has_area], uv_m[has_area])


def cylinder(radius: float, half_length: float, segments: int = 16) -> Mesh:
    return lathe([(0, -half_length), (radius, -half_length), (radius, half_length), (0, half_length)], segments)


def capsule(radius: float, half_length: float, segments: int = 16) -> Mesh:
    """A capsule along z, or a sphere if `half_length` is 0."""
    angle = np.linspace(0, np.pi / 2, segments // 4 + 1)
    lower = np.column_stack([radius * np.sin(angle), -half_length - radius * np.cos(angle)])
    upper = lower[::-1] * [1, -1]
    return lathe(np.concatenate([lower, upper if half_length else upper[1:]]), segments)
