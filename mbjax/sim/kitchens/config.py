"""What defines a kitchen scene and its chore. All of it is plain data, so that a program can write it."""

import dataclasses
from typing import Annotated, Any, Literal

import pydantic

from mbjax.core.config import NonNegative, Positive, Range, record
from mbjax.sim.kitchens.placements import LAYOUTS, LayoutName

Names = Annotated[tuple[str, ...], pydantic.Field(min_length=1)]
Rule = list[Any]  # A predicate's name and its roles, or `all`, `any` or `not` and further rules.
Speed = Annotated[float, pydantic.Field(ge=0.01, le=0.6)]
Side = Literal["left", "right"]


@record
class KitchenObject:
    categories: Names  # One is drawn for each scene.
    on: str  # A placement, a place's or another object's role, `left_hand` or `right_hand`.
    # The expert prefers grasps that point so far below the horizontal.
    grasp_tilt_deg: Range[Annotated[float, pydantic.Field(ge=0, le=90)]] = (15, 60)


@record
class Step:
    skill: str
    target: str
    to: str | None = None
    arm: Side | None = None  # None takes the skill's own.
    say: str | None = None  # In place of the skill's own sentence.
    options: dict[str, Annotated[float, pydantic.Field(ge=0, le=360)]] = dataclasses.field(default_factory=dict)


@record
class ChoreConfig:
    name: str = "chore"
    instructions: tuple[str, ...] = ()  # With roles in braces. The first is stored, and training draws from all.
    steps: tuple[Step, ...] = ()
    stages: tuple[Rule, ...] | None = None  # None takes what each step leads to.
    success: Rule | None = None  # None takes the last stage.
    abort: Rule | None = dataclasses.field(default_factory=lambda: ["fallen"])


@record
class PaceConfig:
    cruise_m_s: Speed = 0.15
    docking_m_s: Speed = 0.1  # At the end of a route.
    turn_rad_s: Annotated[float, pydantic.Field(ge=0.05, le=1.5)] = 0.463
    tool_m_s: Speed = 0.25
    careful_m_s: Speed = 0.1
    search: Literal["either", "left", "right"] = "either"  # The way that a search turns.


@record
class KitchenConfig:
    layouts: Annotated[tuple[LayoutName, ...], pydantic.Field(min_length=1)] = LAYOUTS
    objects: dict[str, KitchenObject] = dataclasses.field(default_factory=dict)  # By role,
    places: dict[str, Names] = dataclasses.field(default_factory=dict)  # as these placements are. One is drawn.
    opened: tuple[str, ...] = ()  # The places that start with their door or drawer open.
    mass_kg: Range[Positive] = (0.35, 0.6)
    friction: Range[Positive] = (0.8, 1.1)
    off_center_m: Annotated[NonNegative, pydantic.Field(le=0.02)] = 0.005  # Of an object's center of mass.
    chore: ChoreConfig = dataclasses.field(default_factory=ChoreConfig)
    pace: PaceConfig = dataclasses.field(default_factory=PaceConfig)
    posture: dict[str, float] = dataclasses.field(default_factory=dict)  # Where the torso, lift or head is held.
