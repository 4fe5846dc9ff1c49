"""Every kind of furniture, and what each kind of room holds."""

import functools
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mbjax.sim.houses import furniture, hangings
from mbjax.sim.houses.boxes import Span
from mbjax.sim.houses.details import basket, books, computer, lamp, photo, plant
from mbjax.sim.houses.fronts import Fronts
from mbjax.sim.houses.furniture import cabinet, counter, ornament_on_floor, shelving, table
from mbjax.sim.houses.hangings import BOARD, pictures, shelves
from mbjax.sim.houses.sketch import Piece, Sketch


class Kind(NamedTuple):
    build: Callable[[Sketch, np.random.Generator], None]
    hung_m: Span | None = None  # The heights of its lowest point, if it hangs on a wall.
    outer_wall: bool = False


_DECOR = (None, lamp, plant, photo, books)
_STORED = (basket, basket, books, None)

KINDS: dict[str, Kind] = {
    "dining_table": Kind(partial(table, size=((1.3, 1.9), (0.8, 1.0), (0.71, 0.78)), seat="chair")),
    "kitchen_table": Kind(partial(table, size=((1.25, 1.4), (0.62, 0.8), (0.7, 0.78)), seat="chair")),
    "bar_table": Kind(partial(table, size=((1.25, 1.5), (0.5, 0.65), (0.95, 1.1)), seat="stool")),
    "desk": Kind(
        partial(
            table,
            size=((1.3, 1.7), (0.58, 0.72), (0.7, 0.8)),
            kind="desk",
            ornaments=(computer,),
            ornament_m=0.55,
            seat="chair",
        )
    ),
    "writing_desk": Kind(
        partial(table, size=((1.25, 1.4), (0.5, 0.65), (0.7, 0.8)), kind="desk", ornaments=_DECOR[1:], seat="chair")
    ),
    "workbench": Kind(
        partial(
            table,
            size=((1.3, 2.0), (0.6, 0.8), (0.82, 1.02)),
            kind="workbench",
            ornaments=(None, basket),
            backdrops=("pegboard",),
        )
    ),
    "coffee_table": Kind(partial(table, size=((0.85, 1.25), (0.5, 0.65), (0.36, 0.5)), backdrops=())),
    "console_table": Kind(partial(table, size=((0.95, 1.4), (0.38, 0.46), (0.7, 0.9)), ornaments=_DECOR)),
    "side_table": Kind(partial(table, size=((0.5, 0.64), (0.38, 0.48), (0.48, 0.65)))),
    "chair": Kind(furniture.chair),
    "stool": Kind(partial(furniture.chair, heights_m=(0.6, 0.7), back=False)),
    "dresser": Kind(
        partial(
            cabinet, size=((0.85, 1.5), (0.42, 0.54), (0.7, 1.2)), kind="dresser", ornaments=_DECOR, drawer_chance=1
        )
    ),
    "sideboard": Kind(partial(cabinet, size=((1.1, 1.8), (0.4, 0.52), (0.6, 0.95)), kind="dresser", ornaments=_DECOR)),
    "nightstand": Kind(
        partial(
            cabinet, size=((0.45, 0.6), (0.36, 0.44), (0.45, 0.65)), kind="nightstand", ornaments=(None, lamp, lamp)
        )
    ),
    "filing_cabinet": Kind(
        partial(
            cabinet,
            size=((0.55, 0.8), (0.42, 0.5), (0.7, 1.24)),
            kind="dresser",
            drawer_chance=1,
            finishes=("appliance", "appliance"),
        )
    ),
    "wardrobe": Kind(partial(cabinet, size=((0.9, 1.6), (0.55, 0.62), (1.85, 2.12)), drawer_chance=0)),
    "pantry": Kind(
        partial(cabinet, size=((0.5, 0.85), (0.5, 0.6), (1.9, 2.12)), drawer_chance=0, finishes=("cabinet", "cabinet"))
    ),
    "tv_stand": Kind(partial(cabinet, size=((1.2, 1.8), (0.38, 0.48), (0.4, 0.6)), television=True)),
    "island": Kind(
        partial(
            cabinet,
            size=((1.1, 1.7), (0.65, 0.85), (0.86, 0.96)),
            kind="counter",
            finishes=("cabinet", "counter"),
            seat="stool",
        )
    ),
    "bookcase": Kind(
        partial(shelving, size=((0.65, 1.1), (0.28, 0.36), (1.5, 2.05)), ornaments=(books,) * 4 + _STORED)
    ),
    "low_bookcase": Kind(
        partial(shelving, size=((0.8, 1.3), (0.37, 0.44), (0.5, 1.24)), ornaments=(books, books, basket))
    ),
    "rack": Kind(partial(shelving, size=((0.8, 1.2), (0.38, 0.5), (1.45, 1.9)), ornaments=_STORED, closed=False)),
    "low_rack": Kind(partial(shelving, size=((0.8, 1.2), (0.4, 0.5), (0.6, 1.2)), ornaments=_STORED, closed=False)),
    "long_counter": Kind(partial(counter, bays=("worktop", "sink", "hob", "microwave"), dishwasher=True)),
    "cooking_counter": Kind(partial(counter, bays=("worktop", "sink", "hob"), dishwasher=True)),
    "washing_counter": Kind(partial(counter, bays=("worktop", "sink"), dishwasher=True)),
    "sink_counter": Kind(partial(counter, bays=("worktop", "sink"))),
    "short_counter": Kind(partial(counter, bays=("worktop", "microwave"))),
    "oven_tower": Kind(partial(furniture.appliance_tower, appliance=Fronts.oven)),
    "dishwasher_tower": Kind(partial(furniture.appliance_tower, appliance=Fronts.dishwasher)),
    "fridge": Kind(furniture.fridge),
    "washer": Kind(furniture.washer),
    "vanity": Kind(furniture.vanity),
    "bath": Kind(furniture.bath),
    "toilet": Kind(furniture.toilet),
    "sofa": Kind(partial(furniture.sofa, seats=(2, 3))),
    "armchair": Kind(partial(furniture.sofa, seats=(1,))),
    "bed": Kind(furniture.bed),
    "floor_lamp": Kind(partial(ornament_on_floor, ornament=partial(lamp, heights_m=(1.35, 1.7)), widths_m=(0.3, 0.36))),
    "plant": Kind(partial(ornament_on_floor, ornament=plant, widths_m=(0.42, 0.6))),
    "hamper": Kind(furniture.hamper),
    "crate": Kind(partial(ornament_on_floor, ornament=basket, widths_m=(0.3, 0.45))),
    "rug": Kind(partial(furniture.rug, size=((1.5, 2.3), (1.1, 1.6), (0.004, 0.006)))),
    "mat": Kind(partial(furniture.rug, size=((0.8, 1.5), (0.5, 0.8), (0.004, 0.006)))),
    "wall_shelf": Kind(
        partial(shelves, size=((0.8, 1.3), (0.37, 0.45), (0.025, 0.05)), count=1, ornaments=_DECOR), (0.55, 1.19)
    ),
    "high_shelves": Kind(
        partial(shelves, size=((0.6, 1.1), (0.2, 0.26), (0.02, 0.035)), count=2, ornaments=(books, plant, photo)),
        (1.1, 1.35),
    ),
    "picture": Kind(partial(pictures, size=((0.45, 1.1), BOARD, (0.45, 0.8))), (0.95, 1.4)),
    "gallery": Kind(partial(pictures, size=((0.8, 1.2), BOARD, (0.35, 0.5)), count=3), (1.0, 1.5)),
    "mirror": Kind(partial(pictures, size=((0.5, 1.0), BOARD, (0.6, 0.9)), paint=hangings.MIRROR), (0.9, 1.2)),
    "pinboard": Kind(partial(hangings.board, tools=False), (0.95, 1.3)),
    "pegboard": Kind(partial(hangings.board, tools=True), (0.95, 1.3)),
    "window": Kind(hangings.window, (0.8, 1.05), outer_wall=True),
    "clock": Kind(hangings.clock, (1.5, 1.9)),
    "towels": Kind(hangings.towels, (0.6, 0.9)),
    "radiator": Kind(hangings.radiator, (0.14, 0.18)),
}


@functools.cache
def piece(kind: str, variant: int) -> Piece:
    sketch = Sketch()
    KINDS[kind].build(sketch, np.random.default_rng([variant, *kind.encode()]))
    return sketch.piece()


class Contents(NamedTuple):
    """Furniture is placed in order, and left out where it does not fit."""

    essentials: tuple[str | tuple[str, ...], ...]  # Of a tuple, the first that fits.
    extras: tuple[str, ...]  # In random order.
    centerpieces: tuple[str, ...] = ()
    floor: str = "floor"
    wainscot: str = "paneling"
    rarity: float = 1.0  # Rarer rooms are mostly in large houses.


EVERY_ROOM = ("picture", "radiator", "mat")
FILLERS = ("window", "plant", "sideboard", "gallery", "bookcase", "clock", "console_table", "picture", "window")

# From the room that needs the most space to the one that needs the least.
ROOMS: dict[str, Contents] = {
    "living_room": Contents(
        ("sofa", "tv_stand", "armchair"),
        ("bookcase", "low_bookcase", "sideboard", "console_table", "wall_shelf", "plant", "floor_lamp", "high_shelves"),
    ),
    "kitchen": Contents(
        (
            ("long_counter", "cooking_counter", "washing_counter"),
            "fridge",
            "oven_tower",
            "dishwasher_tower",
            "short_counter",
            ("kitchen_table", "bar_table"),
        ),
        ("pantry", "low_rack", "wall_shelf", "high_shelves", "plant", "towels"),
        centerpieces=("island", "island", "kitchen_table"),
        floor="hard_floor",
        rarity=0.0,
    ),
    "dining_room": Contents(
        ("sideboard", "low_bookcase", "rug"),
        (
            "console_table",
            "bookcase",
            "kitchen_table",
            "wall_shelf",
            "bar_table",
            "plant",
            "floor_lamp",
            "high_shelves",
        ),
        centerpieces=("dining_table",),
    ),
    "bedroom": Contents(
        (("bed", "bed", "sofa"), "dresser", "wardrobe"),
        ("writing_desk", "low_bookcase", "armchair", "wall_shelf", "plant", "floor_lamp", "mirror", "high_shelves"),
    ),
    "office": Contents(
        ("desk", "bookcase", "writing_desk", "rug"),
        ("low_bookcase", "filing_cabinet", "armchair", "bookcase", "wall_shelf", "plant", "pinboard", "high_shelves"),
    ),
    "workshop": Contents(
        ("workbench", "rack", "workbench"),
        ("low_rack", "filing_cabinet", "wall_shelf", "stool", "crate", "crate", "pegboard", "high_shelves"),
        centerpieces=("workbench",),
        floor="hard_floor",
        rarity=2.0,
    ),
    "laundry": Contents(
        ("sink_counter", "washer", "washer"),
        ("rack", "low_rack", "pantry", "wall_shelf", "hamper", "towels", "high_shelves"),
        floor="hard_floor",
        wainscot="wall_tiles",
        rarity=2.0,
    ),
    "bathroom": Contents(
        ("vanity", "bath", "toilet", "towels"),
        ("dresser", "low_rack", "high_shelves", "pantry", "plant", "towels", "hamper"),
        floor="hard_floor",
        wainscot="wall_tiles",
        rarity=2.0,
    ),
}
