"""Baked goods, snacks and other food out of its package."""

from mbjax.sim.assets.catalog.category import BOXY, LONG, RIGID, ROUND, TALL, Category
from mbjax.sim.assets.catalog.palette import (
    ACCENT,
    BRIGHT,
    CHOCOLATE,
    CREAM,
    GREEN,
    LEAF,
    RED,
    SECOND_ACCENT,
    SKIN,
    TAN,
    WHITE,
    YELLOW,
)
from mbjax.sim.assets.catalog.parts import (
    Band,
    Ellipsoid,
    Panel,
    Rod,
    Slab,
    Spot,
    Tube,
    Turned,
    arc,
    ball,
    block,
    dowel,
    torus,
)

CATEGORIES = (
    Category(
        ("egg", "food"),
        ("white", "tan"),
        65,
        LONG,
        [Rod([(0, -28), (12, -25), (20, -16), (23, -3), (20, 12), (12, 25), (6, 30), (0, 32)], cuts=(-20, 17))],
    ),
    Category(
        ("donut", "doughnut", "pastry"),
        ("pink", "brown", "white"),
        60,
        ROUND,
        [Turned(torus(22, 24, 9))],
        trim=[Band(34, -6, -1, paint=TAN)],
        extras=[
            Panel(8, 2.5, at=(21, 0, 12.6), turn=(0, 0, 50), around=5, paint=ACCENT),
            Panel(7, 2.5, at=(18, 13, 12.6), turn=(0, 0, 20), around=5, paint=SECOND_ACCENT),
        ],
    ),
    Category(
        ("cupcake", "cake", "pastry"),
        ("pink", "white", "brown", "yellow"),
        70,
        TALL,
        [
            Turned([(22, 0), (30, 30)], ribs=9, paint=TAN),
            Turned([(32, 30), (32, 39), (22, 44), (23, 52), (12, 57), (11, 64), (0, 71)], cuts=(50,)),
        ],
        extras=[ball(7, at=(0, 0, 73), paint=RED)],
    ),
    Category(
        ("croissant", "pastry"),
        ("tan", "brown"),
        65,
        LONG,
        [Tube([(-72, 26, 0), (-56, 4, 0), (-30, -6, 0), (30, -6, 0), (56, 4, 0), (72, 26, 0)], (4, 12, 19, 19, 12, 4))],
        trim=[
            Ellipsoid((16, 23, 20), at=(0, -6, 1.5), paint=0.85),
            *(Ellipsoid((10, 21, 19), at=(x, -4, 1.5), turn=(0, 0, x * 0.7), paint=0.8) for x in (-32, 32)),
        ],
        patterns=SKIN,
    ),
    Category(
        ("baguette", "bread", "loaf", "food"),
        ("tan",),
        140,
        LONG,
        [Rod([(0, -115), (17, -106), (27, -75), (27, 75), (17, 106), (0, 115)], oval=0.8)],
        trim=[Ellipsoid((22, 5, 3), at=[(x, 0, 20) for x in (-60, -20, 20, 60)], turn=(0, 0, 40), paint=CREAM)],
        patterns=SKIN,
    ),
    Category(
        ("hamburger", "burger", "sandwich", "food"),
        ("tan",),
        170,
        TALL,
        [Turned([(28, 0), (32, 5), (32, 30), (31, 40), (21, 52), (0, 57)])],
        trim=[Band(32, 12, 22, paint=CHOCOLATE), Turned([(30, 26), (36, 27), (30, 31), (30, 26)], ribs=7, paint=GREEN)],
        extras=[block(54, 54, 2, at=(0, 0, 22.5), paint=YELLOW)],
    ),
    Category(
        ("hot dog", "sandwich", "food"),
        ("tan",),
        130,
        LONG,
        [Rod([(0, -70), (12, -64), (16, -50), (16, 50), (12, 64), (0, 70)], at=[(0, -13, 0), (0, 13, 0)])],
        trim=[Rod([(0, -85), (10, -78), (10, 78), (0, 85)], at=(0, 0, 12), paint=(0.65, 0.2, 0.12))],
        extras=[Tube([(x, 5 if x % 40 else -5, 22.5) for x in range(-60, 61, 20)], 2.2, paint=YELLOW)],
    ),
    Category(
        ("cheese wedge", "cheese", "food"),
        ("yellow",),
        140,
        LONG,
        [Slab([(-45, -32), (55, 0), (-45, 32)], 38, slices=4)],
        trim=[
            Spot(7, at=[(-30, 12, 38.5), (-8, -7, 38.5)], paint=0.6),
            Spot(4, at=[(18, 2, 38.5), (-33, -16, 38.5)], paint=0.6),
            *(
                Spot(7, at=[(-20, 24.6 * side, 14), (15, 13.4 * side, 24)], turn=(-90 * side, 17.7, 0), paint=0.6)
                for side in (-1, 1)
            ),
        ],
    ),
    Category(
        ("slice of cake", "cake", "pastry"),
        ("brown", "pink", "white"),
        130,
        LONG,
        [Slab([(-45, -31), (50, 0), (-45, 31)], 52, slices=4)],
        trim=[
            Slab([(-45.6, -32), (53, 0), (-45.6, 32)], 5, at=[(0, 0, 14), (0, 0, 32)], paint=CREAM),
            ball(8, at=(-24, 0, 58), paint=RED),
        ],
    ),
    Category(
        ("cookie", "biscuit", "food"),
        ("tan",),
        30,
        RIGID,
        [Turned([(31, 0), (33, 5), (30, 12), (20, 14.5)])],
        trim=[
            ball(
                4.5,
                at=[(0, 3, 13.5), (17, 9, 13), (-14, 13, 13), (-17, -8, 13), (3, -17, 13), (19, -11, 12), (3, 21, 12)],
                paint=CHOCOLATE,
            )
        ],
        patterns=SKIN,
    ),
    Category(
        ("ice cream cone", "ice cream", "dessert"),
        ("pink", "white", "brown", "green"),
        90,
        LONG,
        [Rod([(0, -85), (21, 0)], cuts=(-50, -22), paint=TAN), Rod([(18, -2), (27, 6), (27, 38), (20, 52), (0, 60)])],
        trim=[Rod([(22, 22), (28, 24), (22, 27)], paint=0.8)],
        extras=[ball(7, at=(63, 0, 0), paint=RED)],
    ),
    Category(
        ("popsicle", "ice pop", "dessert"),
        BRIGHT,
        70,
        LONG,
        [block(92, 46, 18, 16), block(50, 10, 3, at=(-70, 0, 7), paint=TAN)],
        trim=[Panel(58, 4, at=[(0, -8, 18.5), (0, 8, 18.5)], paint=0.7)],
    ),
    Category(
        ("lollipop", "candy", "sweet"),
        BRIGHT,
        45,
        RIGID,
        [Turned([(28, 0), (32, 7), (28, 15)]), dowel(2.5, -115, -28, at=(0, 0, 7), paint=WHITE)],
        trim=[
            Tube([(x * i / 13, y * i / 13, 14.5) for i, (x, y) in enumerate(arc(24, 0, 720, 15), 1)], 2, paint=WHITE)
        ],
    ),
    Category(
        ("chocolate bar", "chocolate", "candy bar", "sweet"),
        ("brown",),
        110,
        LONG,
        [block(150, 62, 14, paint=0.6)],
        extras=[block(56, 63.5, 18, at=(-48, 0, 0.5), paint=ACCENT)],
        trim=[
            block(
                26,
                26,
                3,
                at=[(x, y, 14) for x in (-58, -29, 0, 29, 58) for y in (-15, 15)],
                taper=(0.8, 0.8),
                paint=0.7,
            )
        ],
    ),
    Category(
        ("pizza slice", "pizza", "food"),
        ("yellow",),
        110,
        LONG,
        [Slab([(-50, -33), (70, 0), (-50, 33)], 14, slices=4), Tube([(-52, -33, 9), (-52, 33, 9)], 9, paint=TAN)],
        trim=[Spot(8, at=[(-28, 13, 14.5), (-26, -12, 14.5), (-2, 2, 14.5), (24, -1, 14.5)], paint=RED)],
        extras=[Spot(3, at=[(-14, -10, 14.5), (11, 8, 14.5), (-38, 0, 14.5), (42, 0, 14.5)], paint=LEAF)],
        patterns=SKIN,
    ),
    Category(
        ("loaf of bread", "bread", "loaf", "food"),
        ("tan", "brown"),
        500,
        BOXY,
        [
            block(220, 100, 65, 10),
            Rod([(0, -112), (45, -106), (58, -85), (58, 85), (45, 106), (0, 112)], oval=0.65, at=(0, 0, 68), paint=0.8),
        ],
        trim=[Ellipsoid((30, 6, 3), at=[(x, 0, 104) for x in (-55, 0, 55)], turn=(0, 0, 60), paint=CREAM)],
        patterns=SKIN,
        uses=("decor",),
    ),
)
