"""What a source of scenes decides, before the randomization that all sources share."""

import enum
from typing import Any, NamedTuple, Protocol

import numpy as np
from jaxtyping import Float

from mbjax.sim import poses
from mbjax.sim.assets.things import Thing
from mbjax.sim.render.stage import Lighting
from mbjax.sim.scenes.goals import Goals
from mbjax.sim.scenes.scene import Hinges
from mbjax.sim.tasks.phrases import Named

VARIANTS, HELD_OUT = 20, 5  # Of each object, piece of furniture and texture. The last few are kept for evaluation.


class Split(enum.IntEnum):
    """Separate random streams over separate assets, so that no seed can show an evaluation scene to training."""

    TRAIN = 0
    EVALUATION = 1

    @property
    def variants(self) -> range:
        return range(VARIANTS - HELD_OUT) if self == Split.TRAIN else range(VARIANTS - HELD_OUT, VARIANTS)


class Draw(NamedTuple):
    """Names one try at one scene."""

    split: Split
    seed: int
    number: int
    redraws: int

    def stream(self, axis: str) -> np.random.Generator:
        """Each axis of randomization has its own, so that switching one off leaves the others as they were."""
        return np.random.default_rng(np.array([*self, *axis.encode()], np.uint32))  # Twice as quick as a list.


class Rejected(Exception):
    """A scene must be drawn again. The message is the cause, as it is counted."""


class Arrangement(NamedTuple):
    base_pose: poses.Pose
    props: tuple[Named, ...]
    mass_kg: Float[np.ndarray, " prop"]
    friction: Float[np.ndarray, " prop"]
    grasps: Float[np.ndarray, "grasp 7"]
    fixtures: tuple[Thing, ...]
    surface: int
    decor: tuple[Thing, ...]
    bystanders: tuple[Named, ...]  # The decor on the work surface, which a phrase must not fit.
    lighting: Lighting
    room: Float[np.ndarray, "2 3"]  # The corners between which a camera may stand.
    notes: dict[str, Any]
    hinges: Hinges | None = None  # Of doors and drawers, which also have
    handles: tuple[Thing, ...] = ()
    # A chore, whose source also draws the robot's start and the props' dynamics.
    goals: Goals | None = None
    joints: Float[np.ndarray, " joint"] | None = None
    center: Float[np.ndarray, "prop 3"] | None = None


class Source(Protocol):
    digest: str  # Of the files that it draws from.

    def arrange(self, draw: Draw) -> Arrangement:
        """May raise `Rejected`."""

    def move(self, draw: Draw, rng: np.random.Generator) -> Arrangement:
        """Likewise, with the same things where `arrange` never puts them."""
