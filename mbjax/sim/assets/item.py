"""A loose household object, built or imported, with what language and tasks need to know of it."""

import dataclasses
import functools
from typing import Literal

from mbjax.sim import poses
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.grasps import find_grasps
from mbjax.sim.assets.meshes import Color

# A `pickup` fits the hand, a `receptacle` takes one in or on it, and `decor` only stands about.
Use = Literal["pickup", "receptacle", "decor"]
MAX_RECEPTACLE_M = (0.5, 0.5, 0.15)  # MolmoBot's.

# The names and values of MolmoBot's color task.
TASK_COLORS: dict[str, Color] = {
    "red": (1, 0, 0),
    "green": (0, 1, 0),
    "blue": (0, 0, 1),
    "yellow": (1, 1, 0),
    "purple": (0.5, 0, 0.5),
    "orange": (1, 0.5, 0),
    "black": (0, 0, 0),
    "white": (1, 1, 1),
    "brown": (0.55, 0.35, 0.15),
    "tan": (0.82, 0.71, 0.55),
    "light blue": (0.68, 0.85, 0.9),
    "light green": (0.56, 0.93, 0.56),
    "light yellow": (1, 1, 0.88),
}

# The colors of ordinary things.
PAINTS: dict[str, Color] = {
    "red": (0.8, 0.12, 0.1),
    "orange": (0.95, 0.5, 0.1),
    "yellow": (0.95, 0.82, 0.15),
    "green": (0.22, 0.6, 0.2),
    "blue": (0.15, 0.35, 0.8),
    "purple": (0.48, 0.2, 0.62),
    "pink": (0.96, 0.56, 0.7),
    "brown": (0.48, 0.3, 0.16),
    "tan": (0.82, 0.68, 0.47),
    "black": (0.11, 0.11, 0.12),
    "gray": (0.56, 0.57, 0.59),
    "white": (0.94, 0.94, 0.92),
}


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Item:
    asset: Asset
    nouns: tuple[str, ...]  # Its category first, then other words for it and for its kind: mug, coffee mug, cup.
    uses: tuple[Use, ...]
    mass_kg: float
    # A scene gives its main parts, which have `Look.MATERIAL`, one of these `PAINTS` and one of these patterns.
    # An imported item has its own looks, and at most the one color that describes it.
    colors: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ("plain",)

    @property
    def category(self) -> str:
        return self.nouns[0]

    @functools.cached_property
    def grasps(self) -> poses.Pose:
        return find_grasps(self.asset.colliders)
