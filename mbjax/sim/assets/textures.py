"""Procedural textures that tile. Most are patterns of light and dark, which a material then tints."""

import colorsys
import functools
from collections.abc import Callable

import numpy as np
from jaxtyping import Float

from mbjax.sim.assets.asset import WHITE, Texture

SIDE = 128
Pattern = Float[np.ndarray, "side side"]
Picture = Float[np.ndarray, "side side 3"]
_V, _U = np.indices((SIDE, SIDE)) / SIDE


def _noise(rng: np.random.Generator, cycles_u: float, cycles_v: float) -> Pattern:
    """Smooth noise of unit deviation, with about so many bumps along each axis."""
    frequency = np.fft.fftfreq(SIDE, 1 / SIDE)
    keep = np.exp(-np.hypot(frequency / cycles_u, frequency[:, None] / cycles_v))
    field = np.fft.ifft2(np.fft.fft2(rng.normal(size=(SIDE, SIDE))) * keep).real
    return (field - field.mean()) / field.std()


def _color(
    rng: np.random.Generator, saturation: tuple[float, float], value: tuple[float, float], hue: float | None = None
) -> Float[np.ndarray, " 3"]:
    hue = rng.random() if hue is None else hue % 1
    return np.array(colorsys.hsv_to_rgb(hue, rng.uniform(*saturation), rng.uniform(*value)))


def wood(rng: np.random.Generator) -> Pattern:
    rings = np.sin(2 * np.pi * rng.integers(4, 10) * _V + 1.5 * _noise(rng, 0.8, 2))
    return 0.86 + 0.05 * rings + 0.04 * _noise(rng, 1.5, 40)


def planks(rng: np.random.Generator) -> Pattern:
    row = (_V * 4).astype(int)
    seam = (_V * 4 % 1 < 0.04) | ((_U + rng.random(4)[row]) % 1 < 0.01)
    return wood(rng) * rng.uniform(0.85, 1.05, 4)[row] * np.where(seam, 0.65, 1)


def tiles(rng: np.random.Generator) -> Pattern:
    count = rng.choice([2, 4])
    checker = ((_U * count).astype(int) + (_V * count).astype(int)) % 2
    grout = np.minimum(_U * count % 1, _V * count % 1) < 0.012 * count
    return np.where(grout, 0.6, 0.95 - rng.uniform(0, 0.25) * checker) + 0.015 * _noise(rng, 8, 8)


def stone(rng: np.random.Generator) -> Pattern:
    veins = np.exp(-np.abs(6 * _noise(rng, 1.2, 1.2)))
    return 0.92 - rng.uniform(0, 0.25) * veins + rng.uniform(0.01, 0.05) * _noise(rng, 30, 30)


def stripes(rng: np.random.Generator) -> Pattern:
    return 0.95 - rng.uniform(0.05, 0.2) * (_U * rng.integers(2, 7) % 1 < rng.uniform(0.2, 0.6))


def dots(rng: np.random.Generator) -> Pattern:
    count = rng.choice([2, 4])
    return 1 - rng.uniform(0.25, 0.5) * (np.hypot(_U * count % 1 - 0.5, _V * count % 1 - 0.5) < rng.uniform(0.15, 0.3))


def mottled(rng: np.random.Generator) -> Pattern:
    return 0.92 + rng.uniform(0.02, 0.06) * _noise(rng, *[rng.uniform(2, 12)] * 2)


def speckle(rng: np.random.Generator) -> Pattern:
    """MolmoBot's wear on the robot: grain, and 80 blobs that are lighter or darker."""
    u, v, radius, shade = rng.uniform((0, 0, 5 / 512, -0.1), (1, 1, 25 / 512, 0.1), (80, 4)).T[..., None, None]
    blobs = np.hypot((_U - u + 0.5) % 1 - 0.5, (_V - v + 0.5) % 1 - 0.5) < radius
    return 0.92 + rng.normal(0, 0.05, _U.shape) + (blobs * shade).sum(0)


def plaster(rng: np.random.Generator) -> Pattern:
    return 0.96 + 0.01 * _noise(rng, 3, 3) + 0.008 * _noise(rng, 30, 30)


def boards(rng: np.random.Generator) -> Pattern:
    """Upright, with grooves between them."""
    return np.where(_U * 4 % 1 < 0.06, 0.62, 0.5 + 0.52 * wood(rng).T)


def parquet(rng: np.random.Generator) -> Pattern:
    """Chevrons, or squares of strips at right angles to each other."""
    grain = wood(rng)
    if rng.random() < 0.5:
        turned = _U < 0.5
        across = 8 * (_V + np.where(turned, _U, -_U))
    else:
        turned = (_U < 0.5) ^ (_V < 0.5)
        across = 8 * np.where(turned, _U, _V)
    shade = rng.uniform(0.82, 1.08, (2, 8))[turned.astype(int), np.floor(across).astype(int) % 8]
    return np.where(turned, grain.T, grain) * shade * np.where(across % 1 < 0.07, 0.72, 1)


def brick(rng: np.random.Generator) -> Pattern:
    rows, columns = (8, 4) if rng.random() < 0.5 else (8, 2)
    row = (_V * rows).astype(int)
    along = _U * columns + row % 2 / 2
    mortar = (_V * rows % 1 < 0.1) | (along % 1 < 0.012 * columns)
    shade = rng.uniform(rng.uniform(0.72, 0.92), 1, (rows, columns))[row, along.astype(int) % columns]
    return np.where(mortar, 0.62, shade) + 0.015 * _noise(rng, 20, 20)


def mosaic(rng: np.random.Generator) -> Pattern:
    shade = np.kron(rng.uniform(rng.uniform(0.55, 0.85), 1, (8, 8)), np.ones((SIDE // 8,) * 2))
    return np.where(np.minimum(_U * 8 % 1, _V * 8 % 1) < 0.06, 0.6, shade)


def granite(rng: np.random.Generator) -> Pattern:
    return 0.82 + rng.uniform(0.05, 0.11) * _noise(rng, 40, 40) + 0.03 * _noise(rng, 5, 5)


def terrazzo(rng: np.random.Generator) -> Picture:
    image = np.full((SIDE, SIDE, 3), 0.95)
    for _ in range(3):
        image[_noise(rng, 10, 10) > 1.75] = _color(rng, (0, 0.2), (0.62, 0.88))
    return image


def carpet(rng: np.random.Generator) -> Pattern:
    return 0.86 + 0.05 * _noise(rng, 60, 60) + 0.02 * _noise(rng, 4, 4)


def fabric(rng: np.random.Generator) -> Pattern:
    return 0.88 + rng.uniform(0.015, 0.04) * (_noise(rng, 4, 60) + _noise(rng, 60, 4))


def plaid(rng: np.random.Generator) -> Pattern:
    bands = rng.uniform(0.1, 0.25) * (_U * rng.integers(2, 5) % 1 < rng.uniform(0.25, 0.5))
    return 0.12 + fabric(rng) - bands - bands.T


def wallpaper(rng: np.random.Generator) -> Picture:
    """Rosettes or a lattice, in a second color."""
    u, v = _U * 2 % 1 - 0.5, (_V * 2 + (_U < 0.5) / 2) % 1 - 0.5
    if rng.random() < 0.6:
        petals = np.cos(rng.integers(3, 9) * np.arctan2(u, v))
        radius = np.hypot(u, v) / (1 + rng.uniform(0.2, 0.5) * petals)
        motif = (radius < rng.uniform(0.2, 0.3)) & (radius > 0.06)
    else:
        motif = np.abs(np.cos(4 * np.pi * _U) + np.cos(4 * np.pi * _V)) < rng.uniform(0.15, 0.4)
    return np.where(motif[..., None], _color(rng, (0, 0.25), (0.65, 0.85)), 0.97)


def rug(rng: np.random.Generator) -> Picture:
    """One whole rug: borders around a field of diamonds, rings or stripes."""
    hue = rng.random()
    colors = np.array(
        [_color(rng, (0.05, 0.5), (0.35, 0.8), hue + rng.normal(0, 0.06)) for _ in range(3)] + [(0.85, 0.8, 0.7)]
    )
    u, v = (np.abs(axis * rng.integers(1, 5) % 1 - 0.5) for axis in (_U, _V))
    field = (u + v, np.hypot(u, v), u)[rng.integers(3)] * rng.uniform(5, 10)
    edge = 0.5 - np.maximum(np.abs(_U - 0.5), np.abs(_V - 0.5))
    index = np.where(edge < rng.uniform(0.05, 0.16), edge * 28, field).astype(int)
    return colors[index % 4] * (0.12 + carpet(rng))[..., None]


def painting(rng: np.random.Generator) -> Picture:
    """Discs, blocks and washes."""
    image = np.full((SIDE, SIDE, 3), _color(rng, (0, 0.3), (0.7, 1)))
    for _ in range(rng.integers(4, 10)):
        u, v = np.abs(_U - rng.random()), np.abs(_V - rng.random())
        distance = (np.hypot(u, v), np.maximum(u, v * rng.uniform(0.4, 2.5)), v + 0.08 * _noise(rng, 2, 2))
        image[distance[rng.integers(3)] < rng.uniform(0.08, 0.28)] = _color(rng, (0.2, 0.85), (0.25, 1))
    return image


def view(rng: np.random.Generator) -> Picture:
    """Sky and clouds over hills, trees or roofs."""
    sky = _color(rng, (0.3, 0.6), (0.85, 1), rng.uniform(0.54, 0.62))
    haze = np.clip(1.2 * _V + 0.25 * np.maximum(_noise(rng, 2, 5), 0), 0, 1)[..., None]
    image = sky + haze * (_color(rng, (0, 0.2), (1, 1), 0.1) - sky)
    if rng.random() < 0.4:
        block = (_U * 8).astype(int)
        walls = rng.uniform(0.45, 0.85, 8)[block] * np.where((_U * 32 % 1 < 0.5) & (_V * 20 % 1 < 0.5), 0.65, 1)
        image = np.where((rng.uniform(0.25, 0.7, 8)[block] < _V)[..., None], walls[..., None] * (1, 0.92, 0.85), image)
    for horizon, cycles in ((0.62, 1), (0.72, 5), (0.86, 2)):
        land = _color(rng, (0.3, 0.7), (0.4, 0.75), rng.uniform(0.14, 0.38)) * (0.1 + mottled(rng))[..., None]
        image = np.where((horizon + 0.05 * _noise(rng, cycles, 1)[0] < _V)[..., None], land, image)
    return image


def books(rng: np.random.Generator) -> Picture:
    """Spines side by side, with bands for their titles."""
    book = np.cumsum(np.isin(np.arange(SIDE), np.cumsum(rng.integers(5, 12, SIDE))))
    colors = np.array([_color(rng, (0.1, 0.8), (0.2, 0.9)) for _ in range(book[-1] + 1)])
    title = (_V * 2 + rng.random(len(colors))[book]) % 1 < 0.12
    return (
        np.where(title[..., None], 0.45 + 0.5 * colors[book], colors[book])
        * np.where(np.diff(book, prepend=-1), 0.4, 1)[:, None]
    )


PATTERNS: dict[str, Callable[[np.random.Generator], Pattern | Picture]] = {
    draw.__name__: draw
    for draws in (
        (wood, planks, boards, parquet, tiles, mosaic, brick, stone, granite, terrazzo, plaster),
        (stripes, dots, mottled, speckle, carpet, fabric, plaid, wallpaper),
        (rug, painting, view, books),
    )
    for draw in draws
}


@functools.cache
def pattern(name: str, variant: int) -> Texture:
    """One of `PATTERNS`, or `plain`."""
    if name == "plain":
        return WHITE
    image = np.atleast_3d(PATTERNS[name](np.random.default_rng([variant, *name.encode()]))) * np.ones(3)
    return Texture(np.round(np.clip(image, 0, 1) * 255).astype(np.uint8))
