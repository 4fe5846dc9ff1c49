"""Procedural textures that tile. Each is a pattern of light and dark, which a material then tints."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float, UInt8

SIDE = 128
Pattern = Float[np.ndarray, "side side"]
_V, _U = np.indices((SIDE, SIDE)) / SIDE


def _noise(rng: np.random.Generator, cycles_u: float, cycles_v: float) -> Pattern:
    """Smooth noise of unit deviation, with about so many bumps along each axis."""
    frequency = np.fft.fftfreq(SIDE, 1 / SIDE)
    keep = np.exp(-np.hypot(frequency / cycles_u, frequency[:, None] / cycles_v))
    field = np.fft.ifft2(np.fft.fft2(rng.normal(size=(SIDE, SIDE))) * keep).real
    return (field - field.mean()) / field.std()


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


PATTERNS: tuple[Callable[[np.random.Generator], Pattern], ...] = (wood, planks, tiles, stone, stripes)


def draw_textures(rng: np.random.Generator, count: int) -> UInt8[np.ndarray, "texture side side 3"]:
    """Plain white, then `count` textures that take the patterns in turn."""
    patterns = [np.ones((SIDE, SIDE))] + [PATTERNS[i % len(PATTERNS)](rng) for i in range(count)]
    return np.repeat(np.round(np.clip(patterns, 0, 1) * 255).astype(np.uint8)[..., None], 3, axis=-1)
