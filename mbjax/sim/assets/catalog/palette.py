"""The colors of parts, and the sets of paints and patterns that categories share."""

import enum

import numpy as np

from mbjax.sim.assets.item import PAINTS
from mbjax.sim.assets.meshes import Color


class Varying(enum.Enum):
    """A look that each variant draws for itself."""

    ACCENT = enum.auto()
    SECOND_ACCENT = enum.auto()
    PICTURE = enum.auto()


ACCENT, SECOND_ACCENT, PICTURE = Varying.ACCENT, Varying.SECOND_ACCENT, Varying.PICTURE
# A number is a shade of the paint that the scene gives the whole object.
Paint = float | Color | Varying

BLACK, BROWN, GREEN, PINK, ORANGE = (PAINTS[name] for name in ("black", "brown", "green", "pink", "orange"))
RED, TAN, WHITE, YELLOW = (PAINTS[name] for name in ("red", "tan", "white", "yellow"))
CHOCOLATE = (0.27, 0.15, 0.08)
CREAM = (0.97, 0.92, 0.76)
GLASS = (0.72, 0.86, 0.93)
GOLD = (0.85, 0.68, 0.25)
LEAF = (0.16, 0.45, 0.14)
STEEL = (0.72, 0.74, 0.77)

BRIGHT = ("red", "orange", "yellow", "green", "blue", "purple", "pink")
PLASTIC = (*BRIGHT, "black", "white")
WORKSHOP = ("red", "orange", "yellow", "green", "blue", "black")
DEVICE = ("black", "gray", "white", "blue", "red")
METAL = ("gray",)
WOOD = ("tan", "brown")

GRAIN = ("wood",)
SKIN = ("plain", "mottled")
PRINTED = ("plain", "stripes", "dots")
GLAZED = ("plain", "stripes", "dots", "mottled", "stone")


def draw_accents(rng: np.random.Generator) -> dict[Varying, Color]:
    first, second = rng.permutation(len(BRIGHT))[:2]
    return {ACCENT: PAINTS[BRIGHT[first]], SECOND_ACCENT: PAINTS[BRIGHT[second]]}
