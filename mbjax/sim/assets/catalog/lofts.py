"""Meshes skinned over a stack of rings, for shapes that a lathe cannot turn."""

import numpy as np
from jaxtyping import Float

from mbjax.sim.assets.meshes import Mesh

Rings = Float[np.ndarray, "ring side 3"]


def loft(rings: Rings, normals: Rings | None = None) -> Mesh:
    """Each ring runs anticlockwise seen from the next. Both ends are closed. Without `normals`, faces are flat."""
    ends = np.broadcast_to(rings[[0, -1]].mean(1, keepdims=True), (2, *rings.shape[1:]))
    mesh = faceted(_triangles(np.concatenate([ends[:1], rings, ends[1:]])))
    if normals is not None:
        sides = rings.shape[1]
        mesh.normals[sides:-sides] = _triangles(np.concatenate([normals[:1], normals, normals[-1:]]))[sides:-sides]
    return mesh


def faceted(corners: Float[np.ndarray, "triangle 3 3"]) -> Mesh:
    """Flat faces, each textured along the axis that it most nearly faces."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    across = np.array([[1, 2], [0, 2], [0, 1]])[np.abs(normals).argmax(1)]
    return Mesh.of(corners, normals[:, None].repeat(3, axis=1), np.take_along_axis(corners, across[:, None], 2))


def _triangles(rings: Rings) -> Float[np.ndarray, "triangle 3 3"]:
    """The first and the last ring are points, so half of the triangles there are left out."""
    following = np.roll(rings, -1, axis=1)
    lower = np.stack([rings[:-1], following[:-1], following[1:]], axis=2)
    upper = np.stack([rings[:-1], following[1:], rings[1:]], axis=2)
    return np.concatenate([upper[:-1], lower[1:]]).reshape(-1, 3, 3)
