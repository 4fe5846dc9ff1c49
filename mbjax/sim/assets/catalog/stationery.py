"""Things from a desk."""

from mbjax.sim.assets.catalog.category import LONG, RIGID, TALL, Category
from mbjax.sim.assets.catalog.palette import (
    BLACK,
    BRIGHT,
    DEVICE,
    GLASS,
    ORANGE,
    PICTURE,
    PINK,
    PRINTED,
    RED,
    STEEL,
    TAN,
    WHITE,
    WOOD,
    WORKSHOP,
)
from mbjax.sim.assets.catalog.parts import FRONT, Ellipsoid, Panel, Rod, Slab, Spot, Turned, block, dowel, drum, torus
from mbjax.sim.assets.catalog.pictures import keys, label

CATEGORIES = (
    Category(
        ("pen", "ballpoint pen"),
        ("blue", "black", "red", "green", "white"),
        20,
        LONG,
        [Rod([(6, -72), (7.2, -68), (7.2, 55)]), Rod([(6.9, 55), (1, 76)], paint=STEEL)],
        trim=[dowel(3.5, -82, -71, paint=STEEL), block(42, 4, 3, at=(-46, 0, 7.5), paint=STEEL)],
        extras=[dowel(7.8, 26, 52, paint=BLACK)],
    ),
    Category(
        ("pencil",),
        ("yellow", "red", "green", "blue"),
        15,
        LONG,
        [dowel(7.2, -85, 70), Rod([(7.2, 70), (2.5, 89)], paint=TAN), dowel(7, -97, -85, paint=PINK)],
        trim=[Rod([(2.5, 89), (0, 98)], paint=BLACK), dowel(7.7, -86, -74, paint=STEEL)],
    ),
    Category(
        ("marker", "felt tip pen", "highlighter", "pen"),
        (*BRIGHT, "black"),
        30,
        LONG,
        [dowel(10, -68, 25), Rod([(11, 25), (11, 66), (8, 70)], paint=0.8)],
        trim=[dowel(10.5, -38, 4, paint=WHITE), block(32, 5, 3, at=(48, 0, 11), paint=0.8)],
    ),
    Category(
        ("crayon",),
        BRIGHT,
        15,
        LONG,
        [dowel(8, -50, 36), Rod([(6.9, 36), (2, 56)])],
        trim=[
            dowel(8.5, -42, -36, paint=BLACK),
            dowel(8.5, 22, 28, paint=BLACK),
            Ellipsoid((15, 4, 1.5), at=(-7, 0, 7.5), paint=BLACK),
        ],
    ),
    Category(
        ("eraser",),
        ("pink", "white"),
        30,
        LONG,
        [block(68, 28, 15, taper=(0.8, 1))],
        extras=[block(24, 29.2, 15.2, at=(6, 0, 0.5), paint=(0.15, 0.3, 0.75))],
    ),
    Category(
        ("stapler",),
        (*WORKSHOP, "gray"),
        220,
        LONG,
        [
            block(150, 36, 11, 8),
            block(26, 30, 30, at=(-58, 0, 11), paint=0.6),
            block(146, 32, 17, 10, at=(0, 0, 38), turn=(0, -6, 0)),
        ],
        trim=[
            block(112, 20, 10, at=(10, 0, 29), turn=(0, -6, 0), paint=STEEL),
            Panel(24, 18, at=(54, 0, 11.5), paint=STEEL),
        ],
    ),
    Category(
        ("scissors", "pair of scissors"),
        WORKSHOP,
        80,
        LONG,
        [
            Turned(torus(14, 14), at=[(-58, -16, 7), (-58, 16, 7)]),
            block(48, 22, 14, 5, at=(-22, 0, 0)),
            *(
                Slab([(0, -8), (60, -8), (98, 0), (0, 8)], 2, at=(0, 0, z), turn=(0, 0, yaw), paint=STEEL)
                for z, yaw in ((4.5, 9), (7, -9))
            ),
        ],
        trim=[Spot(4, at=(-6, 0, 14.5), paint=STEEL)],
    ),
    Category(
        ("glue bottle", "glue", "bottle"),
        ("white",),
        140,
        TALL,
        [block(58, 32, 88, 10), Turned([(12, 88), (12, 102), (6, 105), (2, 134)], paint=ORANGE)],
        trim=[Panel(38, 48, at=(0, -16.5, 44), turn=FRONT, around=2, paint=PICTURE)],
        picture=label("GLUE"),
    ),
    Category(
        ("notepad", "notebook", "pad"),
        (*BRIGHT, "black"),
        80,
        LONG,
        [block(108, 66, 15)],
        trim=[
            block(104, 67, 10, at=(3, 0, 2.5), paint=WHITE),
            block(11, 3, 17, at=[(-50, y, 0.5) for y in range(-25, 26, 10)], paint=STEEL),
            Panel(44, 28, at=(0, 0, 15.5), turn=(0, 0, 90), paint=PICTURE),
        ],
        picture=label("NOTES"),
        patterns=PRINTED,
    ),
    Category(
        ("calculator",),
        DEVICE,
        110,
        LONG,
        [block(125, 67, 16, 6)],
        trim=[
            Panel(62, 48, at=(17, 0, 16.5), paint=PICTURE),
            Panel(20, 50, at=(-38, 0, 16.5), paint=(0.65, 0.75, 0.6)),
        ],
        picture=keys(5, 4),
    ),
    Category(
        ("rubber stamp", "stamp"),
        (*WOOD, "red", "black"),
        70,
        TALL,
        [
            block(62, 40, 16, at=(0, 0, 4)),
            block(58, 36, 4, paint=RED),
            Turned([(11, 20), (7, 42), (16, 58), (15, 70), (0, 77)], cuts=(48,)),
        ],
        patterns=("plain", "wood"),
    ),
    Category(
        ("magnifying glass", "magnifier"),
        ("black", "brown", "red", "blue"),
        90,
        RIGID,
        [block(100, 19, 15, 6, at=(-48, 0, 0)), Turned([(28, 0), (34, 0), (34, 15), (28, 15), (28, 0)], at=(34, 0, 0))],
        trim=[drum(28.5, 4, 11, at=(34, 0, 0), paint=GLASS)],
    ),
)
