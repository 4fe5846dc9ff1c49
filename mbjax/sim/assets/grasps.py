"""Finds where a parallel gripper can hold a set of colliders.

A grasp is a pose of the tool in the object's frame. The tool approaches along its z axis and closes along its y axis.
"""

import itertools

import numpy as np
from jaxtyping import Float, Int
from scipy.spatial.transform import Rotation

from mbjax.core.numeric import floats
from mbjax.sim import poses
from mbjax.sim.assets.colliders import Colliders, Shape

MAX_GRASPS, MAX_CANDIDATES = 128, 384
MAX_WIDTH_M = 0.076
OPENING_M, FINGER_M = 0.085, 0.03  # The gap between the open fingers, and the room that each needs beyond it.
PAD_HALF_M, TIP_M = 0.011, 0.019  # Half of a pad's width, and how far it reaches past the tool's center.
THROAT_M = 0.027  # Anything deeper in the hand than this meets the linkage of the fingers.
FLOOR_CLEARANCE_M = 0.003
MIN_BITE_M = 0.006  # Under the middle of a pad. What only its corner catches, a real hand drops.
DRAW_BACK_M = 0.0135  # A linkage such as the 2F-85's is this much shorter open than closed.
SPACING_M, MAX_POINTS = 0.006, 700
TILTS_RAD = np.radians([0, 30, -30, 60, -60, 90, -90, 180])
ALIGNED = np.cos(np.radians(20))


def find_grasps(colliders: Colliders, tilts_rad: np.ndarray = TILTS_RAD) -> Float[np.ndarray, "grasp 7"]:
    """Pinches across each collider, from many sides, that meet opposite faces and leave room for the open hand."""
    points, normals = _surface(colliders)
    centers, axes = _candidates(colliders, tilts_rad)
    kept = _best_distinct(centers, axes, MAX_CANDIDATES)
    centers, axes = centers[kept], axes[kept]
    # Not a matrix product, for which BLAS would wake threads that then spin.
    x, y, z, facing = np.einsum(
        "dci,dip->dcp", floats(axes.transpose(2, 0, 1)[[0, 1, 2, 1]]), floats([points.T] * 3 + [normals.T])
    )
    x, y, z = (
        along - floats(offset)[:, None]
        for along, offset in zip((x, y, z), np.einsum("ca,cai->ic", centers, axes), strict=True)
    )

    # The hand goes in as far as the center, unless the object or the surface under it stops it sooner.
    ahead = (np.abs(x) < 2 * PAD_HALF_M) & (np.abs(y) < OPENING_M / 2 + FINGER_M)
    depth = np.minimum(np.where(ahead, z, np.inf).min(1) + THROAT_M, 0)
    drop = TIP_M * -axes[:, 2, 2] + PAD_HALF_M * np.abs(axes[:, 2, 0]) + OPENING_M * 0.65 * np.abs(axes[:, 2, 1])
    short = np.maximum(points[:, 2].min() + FLOOR_CLEARANCE_M - (centers[:, 2] + depth * axes[:, 2, 2] - drop), 0)
    depth -= np.where(axes[:, 2, 2] < -0.4, short / np.maximum(-axes[:, 2, 2], 0.4), 0)
    z -= depth[:, None]

    pinched = (np.abs(x) < PAD_HALF_M) & (np.abs(z) < TIP_M) & (np.abs(y) < OPENING_M / 2)
    low, high = np.where(pinched, y, 1).min(1), np.where(pinched, y, -1).max(1)
    y -= (low + high)[:, None] / 2
    half_width = (high - low)[:, None] / 2
    touches = [pinched & (side * y > half_width - 0.001) & (side * facing > ALIGNED) for side in (1, -1)]
    in_the_way = (np.abs(x) < PAD_HALF_M + 0.004) & (z < TIP_M) & (np.abs(np.abs(y) - 0.056) < 0.056 - MAX_WIDTH_M / 2)
    bite = TIP_M - MIN_BITE_M - DRAW_BACK_M * np.abs(2 * half_width / OPENING_M) ** 2.5
    holds = ~in_the_way.any(1) & np.all(
        [(touch & (z < bite) & (np.abs(x) < PAD_HALF_M / 2)).any(1) for touch in touches], axis=0
    )

    positions = centers + axes[..., 2] * depth[:, None] + axes[..., 1] * (low + high)[:, None] / 2
    grasps = np.column_stack([positions, Rotation.from_matrix(axes, assume_valid=True).as_quat(scalar_first=True)])
    return floats(grasps[holds][_best_distinct(positions[holds], axes[holds], MAX_GRASPS)])


def _candidates(
    colliders: Colliders, tilts_rad: np.ndarray
) -> tuple[Float[np.ndarray, "grasp 3"], Float[np.ndarray, "grasp 3 3"]]:
    """Centers and axes. The fingers close across each collider, at its middle and nearest the center of mass."""
    halves, radii = colliders.rounded_boxes()
    centers, closing = [], []
    for shape, pose, own, half, radius in zip(
        colliders.shape, colliders.pose, poses.axes(colliders.pose), halves, radii, strict=True
    ):
        if shape == Shape.BOX:
            across = own.T[2 * half < MAX_WIDTH_M]
        else:
            angle = np.arange(8) * np.pi / 8
            across = np.column_stack([np.cos(angle), np.sin(angle), 0 * angle]) @ own.T
        inner = np.maximum(half - 0.008, 0) * (2 * radius < MAX_WIDTH_M)
        nearest = np.clip(-pose[:3] @ own, -inner, inner)
        along = np.eye(3)[half.argmax()] * min(inner.max(), 0.025)
        spots = np.clip([nearest, nearest + along, nearest - along], -inner, inner)
        for spot, direction in itertools.product(spots[: 3 if along.max() > 0.012 else 1], across):
            centers.append(pose[:3] + own @ spot)
            closing.append(direction)
    y = np.reshape(closing, (-1, 1, 3))
    down = np.where(np.abs(y[..., 2:]) < 0.99, [0, 0, -1], [1, 0, 0])
    down = down - y * (down * y).sum(-1, keepdims=True)
    down /= np.linalg.norm(down, axis=-1, keepdims=True)
    z = np.cos(tilts_rad)[:, None] * down + np.sin(tilts_rad)[:, None] * np.cross(y, down)
    axes = np.stack(np.broadcast_arrays(np.cross(y, z), y, z), axis=-1)
    return np.repeat(np.reshape(centers, (-1, 3)), len(tilts_rad), axis=0), axes.reshape(-1, 3, 3)


def _surface(colliders: Colliders) -> tuple[Float[np.ndarray, "point 3"], Float[np.ndarray, "point 3"]]:
    """Points all over the outside of the colliders, with their normals."""
    halves, radii = colliders.rounded_boxes()
    outer = halves + radii[:, None]
    spacing_m = max(SPACING_M, np.sqrt(8 * (outer * np.roll(outer, 1, axis=1)).sum() / (2 * MAX_POINTS)))
    points, normals = [], []
    for pose, half, radius, reach in zip(colliders.pose, halves, radii, outer, strict=True):
        counts = np.ceil(reach / spacing_m).astype(int) * 2 + 1
        grid = np.indices(counts).reshape(3, -1).T / (counts - 1) * 2 - 1
        place, axis = np.nonzero(np.abs(grid) == 1)
        shell, outward = grid[place] * reach, np.eye(3)[axis] * grid[place]
        if radius:
            core = np.clip(shell, -half, half)
            outward = (shell - core) / np.linalg.norm(shell - core, axis=1, keepdims=True)
            shell = core + radius * outward
        turn = poses.axes(pose).T
        points.append(shell @ turn + pose[:3])
        normals.append(outward @ turn)
    points, normals = np.concatenate(points), np.concatenate(normals)
    outside = colliders.distances(points).min(0) > -0.0008
    return points[outside], normals[outside]


def _best_distinct(
    positions: Float[np.ndarray, "grasp 3"], axes: Float[np.ndarray, "grasp 3 3"], count: int
) -> Int[np.ndarray, " chosen"]:
    """No two alike. Those from above and near the center of mass come first."""
    closing = (axes[:, :, None, 1] * axes[:, None, :, 1]).reshape(-1, 9)  # The same both ways round.
    cells = np.column_stack([positions / 0.008, axes[..., 2] * 4, closing * 6]).round()
    distinct = np.unique(cells, axis=0, return_index=True)[1]
    cost = 0.25 * axes[distinct, 2, 2] + 8 * np.linalg.norm(positions[distinct], axis=1)
    return distinct[cost.argsort(kind="stable")[:count]]
