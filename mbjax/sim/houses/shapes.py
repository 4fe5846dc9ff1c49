"""Meshes that fill the unit cube, to be stretched into furniture. The front is +y. Most omit hidden faces."""

import numpy as np
from numpy.typing import ArrayLike

from mbjax.sim import poses
from mbjax.sim.assets import meshes
from mbjax.sim.assets.meshes import Mesh

CUBE = meshes.box((0.5, 0.5, 0.5), (0.5, 0.5, 0.5))
_RIGHT, _LEFT, _FRONT, _BACK, _TOP, _BOTTOM = range(6)


def _faces(*faces: int) -> Mesh:
    keep = np.isin(np.arange(12) // 2, faces)
    return Mesh(*(field[keep] for field in CUBE))


def _inside_out(mesh: Mesh) -> Mesh:
    return mesh._replace(corners=mesh.corners[:, ::-1], normals=-mesh.normals[:, ::-1])


def _fitted(mesh: Mesh) -> Mesh:
    """A flat mesh lands on the cube's top or front."""
    low, high = mesh.corners.min((0, 1)), mesh.corners.max((0, 1))
    return mesh._replace(corners=1 - (high - mesh.corners) / np.maximum(high - low, 1e-3))


def _lathe(profile: ArrayLike, segments: int, xyz_rad: ArrayLike = (0, 0, 0)) -> Mesh:
    return _fitted(meshes.lathe(profile, segments).moved(poses.turned((0, 0, 0), xyz_rad)))


FACE = _faces(_FRONT)
REAR = _faces(_BACK)
LID = _faces(_TOP)
UNDERSIDE = _faces(_BOTTOM)
POST = _faces(_RIGHT, _LEFT, _FRONT, _BACK)
SKIRT = _faces(_RIGHT, _LEFT, _FRONT)
LEDGE = _faces(_FRONT, _TOP)
BLOCK = _faces(_RIGHT, _LEFT, _FRONT, _TOP)  # Stands against a wall.
HUNG = _faces(_RIGHT, _LEFT, _FRONT, _TOP, _BOTTOM)
STANDING = _faces(_RIGHT, _LEFT, _FRONT, _BACK, _TOP)
CASE = _faces(_RIGHT, _LEFT, _BACK, _BOTTOM)
STUD = _faces(_RIGHT, _LEFT, _TOP, _BOTTOM)
BASIN = _inside_out(_faces(_RIGHT, _LEFT, _FRONT, _BACK, _BOTTOM))
HOLLOW = _inside_out(_faces(_RIGHT, _LEFT, _BACK, _TOP, _BOTTOM))

_FACING_FRONT = (-np.pi / 2, 0, 0)
CUSHION = _lathe([(1, 0), (1, 0.75), (0.86, 1), (0, 1)], 4, (0, 0, np.pi / 4))
PILLOW = _lathe([(1, 0), (0.7, 0.3), (0, 0.4)], 4, (-np.pi / 2, 0, np.pi / 4))  # Leans on something behind it.
ROD = _lathe([(1, 0), (1, 1)], 4)
_BAR = [(0, 0), (1, 0), (1, 1), (0, 1)]
UPRIGHT_BAR = _lathe(_BAR, 5)
LEVEL_BAR = _lathe(_BAR, 5, (0, np.pi / 2, 0))
TAPERED_LEG = _lathe([(0.55, 0), (1, 9)], 4, (0, 0, np.pi / 4))
DRUM = _lathe([(1, 0), (1, 1), (0, 1)], 8)
POT = _lathe([(0.7, 0), (1, 1), (0, 1)], 8)
SHADE = _lathe([(1, 0), (0.65, 1), (0, 1)], 8)
VASE = _lathe([(0.55, 0), (1, 1), (0.3, 2.2), (0.3, 3)], 6)
DISC = _lathe([(1, 0), (0, 0)], 10)
DIAL = _lathe([(1, 0), (0, 0)], 14, _FACING_FRONT)


def foliage(rng: np.random.Generator, leaves: int) -> Mesh:
    """Leaves that fan out from the middle of the bottom, seen from both sides."""
    yaw_rad = 2.4 * np.arange(leaves)  # The golden angle.
    rise_rad = np.linspace(1.45, rng.uniform(0.3, 0.8), leaves)
    outward = np.column_stack([np.cos(yaw_rad), np.sin(yaw_rad), np.zeros(leaves)])
    tip = outward * np.cos(rise_rad)[:, None] + np.outer(np.sin(rise_rad), (0, 0, 1))
    side = rng.uniform(0.07, 0.16) * np.cross((0, 0, 1), outward)
    widest = tip * (0.5, 0.5, 0.75)
    halves = [np.stack([0 * tip, widest - side, widest + side], 1), np.stack([tip, widest + side, widest - side], 1)]
    corners = np.concatenate(halves + [half[:, ::-1] for half in halves])
    normals = np.tile(outward + np.array([0, 0, 1]), (4, 1))[:, None].repeat(3, 1)
    shades = np.tile(rng.uniform(0.55, 1, (leaves, 1)), (4, 3))
    return _fitted(Mesh.of(corners, normals, corners[..., :2])._replace(color=shades))
