"""The materials that each kind of surface in a house may have."""

import colorsys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbjax.sim.assets import textures
from mbjax.sim.assets.materials import Material
from mbjax.sim.houses.boxes import Span
from mbjax.sim.houses.draws import between, pick

PICTURE_FINISHES = ("picture", "window", "screen")
STRETCHED_FINISHES = (*PICTURE_FINISHES, "rug")  # Their uv runs from 0 to 1, whatever their size.


class Palette(NamedTuple):
    hue: Span
    saturation: Span
    value: Span


class Style(NamedTuple):
    weight: int
    patterns: tuple[str, ...]
    palette: Palette
    size_m: Span = (1, 1)
    gloss: Span = (0.0, 0.1)


UNTINTED = Palette((0, 1), (0, 0.06), (0.92, 1))
OFF_WHITE = Palette((0.06, 0.16), (0, 0.12), (0.85, 0.98))
GRAY = Palette((0.05, 0.65), (0, 0.08), (0.5, 0.9))
CHARCOAL = Palette((0, 1), (0, 0.15), (0.2, 0.38))
SAND = Palette((0.05, 0.13), (0.12, 0.35), (0.65, 0.95))
PASTEL = Palette((-0.05, 0.68), (0.08, 0.3), (0.8, 1))
MUTED = Palette((-0.05, 0.68), (0.2, 0.5), (0.48, 0.82))
BOLD = Palette((0, 1), (0.4, 0.75), (0.45, 0.9))
DEEP = Palette((0, 1), (0.5, 0.8), (0.3, 0.6))
PALE_WOOD = Palette((0.075, 0.11), (0.25, 0.55), (0.72, 0.98))
DARK_WOOD = Palette((0.035, 0.085), (0.42, 0.68), (0.42, 0.78))
BRICK = Palette((0.01, 0.06), (0.4, 0.65), (0.55, 0.8))
BRASS = Palette((0.07, 0.13), (0.45, 0.6), (0.6, 0.85))
SATIN, POLISHED = (0.05, 0.3), (0.2, 0.6)

_WOOD = (
    Style(4, ("wood",), PALE_WOOD, (0.35, 0.9), SATIN),
    Style(4, ("wood",), DARK_WOOD, (0.35, 0.9), SATIN),
)
_PAINT = (
    Style(2, ("plain",), OFF_WHITE, gloss=SATIN),
    Style(2, ("plain", "wood"), MUTED, gloss=SATIN),
    Style(1, ("plain", "wood"), PASTEL, gloss=SATIN),
    Style(1, ("plain", "wood"), CHARCOAL, gloss=SATIN),
)
_STONE = (
    Style(3, ("stone", "stone", "terrazzo"), OFF_WHITE, (0.4, 1.0), POLISHED),
    Style(2, ("stone", "granite"), GRAY, (0.3, 0.7), POLISHED),
    Style(1, ("stone", "granite"), CHARCOAL, (0.3, 0.7), POLISHED),
    Style(2, ("stone", "granite", "terrazzo"), SAND, (0.3, 0.7), POLISHED),
)
_CLOTH = ("fabric", "fabric", "plaid", "stripes", "wallpaper")
_FLOOR_TILES = tuple(
    Style(1, ("tiles", "tiles", "mosaic", "terrazzo"), palette, (0.6, 1.3), POLISHED)
    for palette in (OFF_WHITE, GRAY, SAND, PASTEL, BRICK)
)

FINISHES: dict[str, tuple[Style, ...]] = {
    "floor": (
        Style(4, ("planks", "planks", "parquet"), PALE_WOOD, (0.6, 1.1), SATIN),
        Style(4, ("planks", "planks", "parquet"), DARK_WOOD, (0.6, 1.1), SATIN),
        Style(1, ("planks", "tiles", "carpet"), GRAY, (0.6, 1.1)),
        Style(1, ("carpet",), SAND, (0.4, 0.9)),
        Style(1, ("carpet",), MUTED, (0.4, 0.9)),
    ),
    "hard_floor": (*_FLOOR_TILES, Style(1, ("planks", "parquet"), PALE_WOOD, (0.6, 1.1), SATIN)),
    "wall": (
        Style(5, ("plaster",), OFF_WHITE, (0.8, 2)),
        Style(4, ("plaster",), PASTEL, (0.8, 2)),
        Style(2, ("plaster",), MUTED, (0.8, 2)),
        Style(4, ("wallpaper", "wallpaper", "stripes"), PASTEL, (0.25, 0.6)),
        Style(1, ("wallpaper",), MUTED, (0.25, 0.6)),
        Style(1, ("brick",), BRICK, (0.5, 0.7)),
        Style(1, ("brick", "boards"), OFF_WHITE, (0.5, 0.7)),
    ),
    "paneling": tuple(
        Style(1, ("boards",), palette, (0.4, 0.9)) for palette in (OFF_WHITE, MUTED, PALE_WOOD, DARK_WOOD)
    ),
    "wall_tiles": tuple(
        Style(1, ("tiles", "brick", "mosaic"), palette, (0.25, 0.5), POLISHED)
        for palette in (OFF_WHITE, OFF_WHITE, PASTEL, MUTED, SAND)
    ),
    "ceiling": (Style(1, ("plain",), OFF_WHITE),),
    "trim": (Style(14, ("plain",), OFF_WHITE, gloss=SATIN), *_WOOD),
    # Darker or stronger in color than walls are.
    "door": (*_WOOD, *(Style(2, ("plain", "wood"), palette, gloss=SATIN) for palette in (DEEP, DEEP, CHARCOAL))),
    "wood": (*_WOOD, *_WOOD, *_PAINT),
    "cabinet": (*_WOOD, *_PAINT, *_PAINT),
    "counter": (*_STONE, Style(2, ("wood", "planks"), PALE_WOOD, (0.3, 0.6), SATIN)),
    "tabletop": (
        *_WOOD,
        *_WOOD,
        *_STONE[:2],
        Style(2, ("planks",), DARK_WOOD, (0.5, 0.9), SATIN),
        Style(2, ("plaid", "dots", "wallpaper"), PASTEL, (0.15, 0.35)),
        Style(1, ("mottled",), MUTED, gloss=SATIN),
    ),
    "fabric": tuple(Style(1, ("fabric",), palette, (0.15, 0.4)) for palette in (GRAY, SAND, MUTED, MUTED, BOLD)),
    "cloth": tuple(Style(1, _CLOTH, palette, (0.15, 0.45)) for palette in (OFF_WHITE, PASTEL, MUTED, BOLD)),
    "metal": tuple(Style(1, ("plain",), palette, gloss=POLISHED) for palette in (GRAY, CHARCOAL, BRASS)),
    "appliance": tuple(
        Style(weight, ("plain",), palette, gloss=POLISHED)
        for weight, palette in ((3, OFF_WHITE), (3, GRAY), (1, CHARCOAL), (1, PASTEL))
    ),
    "books": (Style(1, ("books",), UNTINTED, (0.4, 0.55)),),
    "pegboard": tuple(Style(1, ("dots",), palette, (0.08, 0.12)) for palette in (SAND, GRAY, PASTEL)),
    "rug": (Style(1, ("rug",), UNTINTED), Style(1, ("rug",), PASTEL), Style(1, ("rug",), SAND)),
    "picture": (Style(1, ("painting", "painting", "view"), UNTINTED),),
    "window": (Style(1, ("view",), UNTINTED, gloss=POLISHED),),
    "screen": (
        Style(2, ("painting", "view"), UNTINTED, gloss=POLISHED),
        Style(1, ("plain",), CHARCOAL, gloss=POLISHED),
    ),
}
_LOTS = {finish: [style for style in styles for _ in range(style.weight)] for finish, styles in FINISHES.items()}


def draw_material(rng: np.random.Generator, finish: str, variants: Sequence[int]) -> Material:
    style = pick(rng, _LOTS[finish])
    hue, saturation, value = (between(rng, *span) for span in style.palette)
    gloss = between(rng, *style.gloss)
    return Material(
        color=colorsys.hsv_to_rgb(hue % 1, saturation, value),
        texture=textures.pattern(pick(rng, style.patterns), pick(rng, variants)),
        texture_size_m=between(rng, *style.size_m),
        gloss=gloss,
        shininess=0.1 + 0.7 * gloss,
    )
