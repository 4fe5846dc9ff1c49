"""Small printed pictures: labels, keys, dials and screens. They show detail that would cost many triangles."""

import string
from collections.abc import Callable

import numpy as np
from jaxtyping import Bool
from numpy.typing import ArrayLike

from mbjax.sim.assets.asset import Texture
from mbjax.sim.assets.catalog.palette import BLACK, CREAM, GLASS, LEAF, WHITE, YELLOW, draw_accents

Picture = Callable[[np.random.Generator], Texture]
Mask = Bool[np.ndarray, "side side"]

SIDE = 64
_V, _U = (np.indices((SIDE, SIDE)) + 0.5) / SIDE
# A letter is 3 dots wide and 5 tall. Each octal digit is a row of it, from the top.
_GLYPHS = (
    *(0o25755, 0o65656, 0o34443, 0o65556, 0o74647, 0o74644, 0o34553, 0o55755, 0o72227, 0o11152, 0o55655, 0o44447),
    *(0o57555, 0o65555, 0o75557, 0o75744, 0o25573, 0o65655, 0o34216, 0o72222, 0o55557, 0o55552, 0o55775, 0o55255),
    *(0o55222, 0o71247),
)


def label(*words: str) -> Picture:
    """One of the words, in capitals, over an emblem."""

    def draw(rng: np.random.Generator) -> Texture:
        emblem, stripe = draw_accents(rng).values()
        paper, ink = ((WHITE, BLACK), (CREAM, np.multiply(emblem, 0.5)), (np.multiply(stripe, 0.4), WHITE))[
            rng.integers(3)
        ]
        wave = np.abs(_V - 0.8 - rng.uniform(0, 0.08) * np.sin(2 * np.pi * _U)) < rng.uniform(0.03, 0.1)
        disc = _disc(rng.uniform(0.3, 0.7), 0.77, rng.uniform(0.1, 0.2))
        return _layered(paper, (wave, stripe), (disc, emblem), (_lettering(words[rng.integers(len(words))]), ink))

    return draw


def keys(columns: int, rows: int) -> Picture:
    """Pale keys on black, a few of them colored."""

    def draw(rng: np.random.Generator) -> Texture:
        caps = _grid(columns, rows)
        special = (rng.random((rows, columns)) < 0.15)[(_V * rows).astype(int), (_U * columns).astype(int)]
        color, _ = draw_accents(rng).values()
        return _layered(BLACK, (caps, np.multiply(WHITE, rng.uniform(0.7, 1))), (caps & special, color))

    return draw


def icons(rng: np.random.Generator) -> Texture:
    colors = rng.uniform(0.2, 1, (3, 6, 3))[(_V * 3).astype(int), (_U * 6).astype(int)]
    return _layered(rng.uniform(0.02, 0.25, 3), (_grid(6, 3), colors))


def dial(rng: np.random.Generator) -> Texture:
    right, up = _U - 0.5, 0.5 - _V
    ticks = (np.cos(12 * np.arctan2(right, up)) > 0.6) & _disc(0.5, 0.5, 0.46) & ~_disc(0.5, 0.5, 0.36)
    hands = [
        (np.abs(right * np.cos(angle) - up * np.sin(angle)) < 0.028)
        & (np.abs(right * np.sin(angle) + up * np.cos(angle) - length / 2) < length / 2 + 0.03)
        for angle, length in zip(rng.uniform(0, 2 * np.pi, 2), (0.2, 0.32), strict=True)
    ]
    return _layered(WHITE, (ticks | hands[0] | hands[1], BLACK))


def landscape(rng: np.random.Generator) -> Texture:
    far, near = (np.sin(rng.uniform(4, 10) * _U + rng.uniform(0, 7)) / 10 + top < _V for top in (0.55, 0.75))
    sun = _disc(rng.uniform(0.2, 0.8), 0.25, 0.12)
    return _layered(GLASS, (sun, YELLOW), (far, rng.uniform(0.3, 0.6, 3)), (near, LEAF))


def _layered(background: ArrayLike, *layers: tuple[Mask, ArrayLike]) -> Texture:
    pixels = np.full((SIDE, SIDE, 3), background, float)
    for mask, color in layers:
        np.copyto(pixels, color, where=mask[..., None])
    return Texture((pixels * 255).astype(np.uint8))


def _disc(u: float, v: float, radius: float) -> Mask:
    return (_U - u) ** 2 + (_V - v) ** 2 < radius**2


def _grid(columns: int, rows: int) -> Mask:
    return (np.abs(_U * columns % 1 - 0.5) < 0.34) & (np.abs(_V * rows % 1 - 0.5) < 0.34)


def _lettering(word: str) -> Mask:
    glyphs = np.array([_GLYPHS[string.ascii_uppercase.index(letter)] for letter in word])
    dots = glyphs[:, None] >> np.arange(14, -1, -1).reshape(5, 1, 3) & 1
    line = np.pad(dots, ((0, 0), (0, 0), (0, 1))).reshape(5, -1)[:, :-1]
    line = line.repeat(5, axis=0).repeat((SIDE - 8) // line.shape[1], axis=1)
    mask, left = np.zeros((SIDE, SIDE), bool), (SIDE - line.shape[1]) // 2
    mask[8 : 8 + len(line), left : left + line.shape[1]] = line
    return mask
