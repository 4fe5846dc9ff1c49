"""The named places of a kitchen, where things may stand and the robot may work."""

from typing import Literal, NamedTuple, get_args

from mbjax.sim.houses.house import Mechanism, Surface

LayoutName = Literal["single_wall", "l_shaped", "u_shaped", "peninsula", "island"]
LAYOUTS: tuple[LayoutName, ...] = get_args(LayoutName)
Closure = Literal["drawer", "door", "flap"]


class Placement(NamedTuple):
    noun: str
    closure: Closure | None = None  # What must be opened to get at it.
    layouts: tuple[LayoutName, ...] = LAYOUTS
    walled: bool = False  # Whether things go in over a rim.


PLACEMENTS = {
    "counter": Placement("counter"),  # Any of `COUNTERS`.
    "above_drawer": Placement("counter"),
    "above_cabinet": Placement("counter"),
    "above_dishwasher": Placement("counter"),
    "island": Placement("island", layouts=("island",)),
    "stove": Placement("stove"),
    "table": Placement("table"),
    "shelf": Placement("shelf"),
    "sink": Placement("sink", walled=True),
    "bin": Placement("bin", walled=True),
    "by_table": Placement("floor by the table"),  # Where a chair stands when it is pulled out,
    "under_table": Placement("table"),  # and when it is tucked in.
    "drawer": Placement("drawer", "drawer", walled=True),
    "cabinet": Placement("cabinet", "door"),
    "wall_cabinet": Placement("wall cabinet", "door"),
    "fridge": Placement("fridge", "door"),
    "microwave": Placement("microwave", "door"),
    "dishwasher": Placement("dishwasher", "flap"),
    "oven": Placement("oven", "flap"),
}
COUNTERS = ("above_drawer", "above_cabinet", "above_dishwasher", "island")


class Place(NamedTuple):
    """One instance of a placement, which its surface's `kind` names."""

    surface: Surface
    unit: int  # The piece of furniture that it is part of.
    edge_m: float  # From its center to the front of that.
    mechanism: Mechanism | None

    def answers_to(self, placement: str) -> bool:
        return self.surface.kind in (COUNTERS if placement == "counter" else (placement,))
