"""Fits a floor and walls to a bowl, pot, tray or open box, so that things go into it."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import ndimage

from mbjax.sim import poses
from mbjax.sim.assets import colliders
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.assets.importing import solids
from mbjax.sim.assets.importing.solids import MAX_BOXES, MIN_HALF_M, Points

CELLS, BANDS = 48, 12
MIN_WIDTH_M, MIN_DEPTH_M = 0.03, 0.007
MIN_AREA_SHARE, MIN_DEPTH_SHARE = 0.2, 0.25  # Of the object's own. Less is a dent, or the neck of a bottle.
SQUARE_SHARE = 0.9  # Of the rectangle around it that a cavity fills. A round one fills 0.79.
LOOSE_M = 0.008  # What lies farther than this outside the walls, such as a handle, gets boxes of its own.


class _Cavity(NamedTuple):
    center: Float[np.ndarray, " 2"]
    half: Float[np.ndarray, " 2"]
    floor: float
    rim: float
    sides: int


def fit_hollow(surface: Points) -> Colliders | None:
    """None if the surface would hold no water."""
    cavity = _find_cavity(surface)
    if cavity is None:
        return None
    # Measured from the cavity's center in units of its half sizes, an oval is round.
    flat = (surface[:, :2] - cavity.center) / cavity.half
    angles = np.arange(cavity.sides) * 2 * np.pi / cavity.sides
    outwards = np.column_stack([np.cos(angles), np.sin(angles)])
    profiles = np.array([_profile(flat, surface[:, 2], outward, cavity) for outward in outwards])
    if np.isnan(profiles).any():
        return None
    radii, thickness = profiles[:, :2], np.median(profiles[:, 2])
    bottom = surface[:, 2].min()
    walls = [_wall(cavity, outwards, radii, side, thickness, bottom) for side in range(cavity.sides)]
    vessel = colliders.join([_floor(cavity, radii[:, 0], bottom), *walls])

    beyond = (flat @ outwards.T > radii.max(1)).any(1) | (surface[:, 2] > cavity.rim)
    loose = surface[beyond][vessel.distances(surface[beyond]).min(0) > LOOSE_M + 0.04 * cavity.half.max()]
    if len(loose) < 0.005 * len(surface):
        return vessel
    extras = solids.fit_boxes(loose, solids.fill(loose), MAX_BOXES - len(vessel.shape))
    # A box around a brim would be a lid.
    way_in = np.linspace([*cavity.center, cavity.floor], [*cavity.center, surface[:, 2].max()], 32)
    clear = extras.distances(way_in).min(1) > 0.6 * cavity.half.min()
    return colliders.join([vessel, Colliders(*(field[clear] for field in extras))])


def _find_cavity(surface: Points) -> _Cavity | None:
    """The largest pool that rain would leave."""
    low, size = surface.min(0), np.ptp(surface, axis=0)
    step = size[:2] / CELLS
    top = np.full((CELLS, CELLS), -1.0)
    cells = ((surface[:, :2] - low[:2]) / step).astype(int).clip(0, CELLS - 1)
    np.maximum.at(top, tuple(cells.T), surface[:, 2] - low[2])
    top = ndimage.grey_closing(top, size=3)  # Fills the cells that no point fell in, and a basket's gaps.
    water, covered = solids.enclosed(top), top >= 0
    pools, count = ndimage.label(covered & (water - top > MIN_DEPTH_M / 4))
    if not count:
        return None
    pool = pools == 1 + np.bincount(pools.ravel())[1:].argmax()
    places = np.argwhere(pool)
    first, spans = places.min(0), np.ptp(places, axis=0) + 1
    floor, rim = np.quantile(top[pool], 0.03), np.median(water[pool])
    if (
        (spans * step).min() < MIN_WIDTH_M
        or rim - floor < max(MIN_DEPTH_M, MIN_DEPTH_SHARE * rim)
        or pool.sum() < MIN_AREA_SHARE * covered.sum()
        or not pool[tuple(first + spans // 2)]  # A moat, as around a lid's knob.
    ):
        return None
    sides = 4 if pool.sum() > SQUARE_SHARE * spans.prod() else 8
    return _Cavity(low[:2] + (first + spans / 2) * step, spans * step / 2, low[2] + floor, low[2] + rim, sides)


def _profile(
    flat: Float[np.ndarray, "point 2"],
    z: Float[np.ndarray, " point"],
    outward: Float[np.ndarray, " 2"],
    cavity: _Cavity,
) -> tuple[float, float, float]:
    """How far out the line through one side's inner face is at the floor and at the rim, and the side's thickness."""
    radius, rise = flat @ outward, (z - cavity.floor) / (cavity.rim - cavity.floor)
    strip = (np.abs(flat @ [-outward[1], outward[0]]) < 0.2) & (radius > 0.1)
    radius, rise = radius[strip], rise[strip]
    bands = [np.flatnonzero((rise * BANDS).astype(int) == band) for band in range(2, BANDS)]
    bands = [band for band in bands if len(band)]
    if len(bands) < 2:
        return np.nan, np.nan, np.nan
    inner = [band[radius[band].argmin()] for band in bands]
    slope, start = np.polyfit(rise[inner], radius[inner], 1, w=rise[inner] ** 2)  # The hand holds the rim.
    thickness = np.median([np.ptp(radius[band] - slope * rise[band]) for band in bands])
    return np.clip(start, 0.2, radius[inner].max()), start + slope, thickness


def _wall(
    cavity: _Cavity,
    outwards: Float[np.ndarray, "side 2"],
    radii: Float[np.ndarray, "side 2"],
    side: int,
    thickness: float,
    bottom: float,
) -> Colliders:
    """A box behind the inner face of one side, which ends where it meets the faces of the next two."""
    pairs = [[side, (side + step) % cavity.sides] for step in (-1, 1)]
    ends = np.stack([np.linalg.solve(outwards[pair], radii[pair]).T for pair in pairs]) * cavity.half + cavity.center
    face = np.dstack([ends, np.tile([cavity.floor, cavity.rim], (2, 1))])  # Its axes are (end, floor or rim, xyz).
    along = np.append(outwards[side, ::-1] * [-1, 1] * cavity.half, 0)
    turn = poses.from_axes((0, 0, 0), face[:, 1].mean(0) - face[:, 0].mean(0), along)
    axes = poses.axes(turn)  # Inwards, up the slope, and along.
    local = face.reshape(4, 3) @ axes
    low, high = local.min(0), local.max(0)
    thickness_m = -thickness * np.append(outwards[side] * cavity.half, 0) @ axes[:, 0]
    half = np.append(max(thickness_m / 2, MIN_HALF_M), (high - low)[1:] / 2)
    wall = colliders.box(half, (low + high) / 2 - [thickness_m / 2, 0, 0]).moved(turn)
    # Only the floor touches the table.
    return wall.moved(poses.upright((0, 0, max(bottom + 2 * colliders.TUCK_M - wall.bounds()[0, 2], 0))))


def _floor(cavity: _Cavity, radii: Float[np.ndarray, " side"], bottom: float) -> Colliders:
    """One box, or a cross of two that covers an octagon."""
    east, north, west, south = radii[:: cavity.sides // 4]
    limits = np.array([[-west, -south], [east, north]])
    height = max(cavity.floor - bottom, 2 * MIN_HALF_M)
    rectangles = [limits]
    if cavity.sides == 8:
        narrow = radii[1::2].mean() / np.sqrt(2) / radii[::2].mean()
        rectangles = [limits * [1, narrow], limits * [narrow, 1]]
    return colliders.join(
        [
            colliders.box(
                np.append(np.ptp(corners, axis=0) / 2 * cavity.half, height / 2),
                np.append(corners.mean(0) * cavity.half + cavity.center, bottom + height / 2),
            )
            for corners in rectangles
        ]
    )
