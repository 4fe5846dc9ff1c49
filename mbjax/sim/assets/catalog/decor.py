"""Things that stand about on tables, counters and shelves. They face -y."""

from mbjax.sim.assets.catalog.category import BOXY, TALL, Category
from mbjax.sim.assets.catalog.palette import (
    ACCENT,
    BLACK,
    BRIGHT,
    BROWN,
    CHOCOLATE,
    CREAM,
    DEVICE,
    GLASS,
    GLAZED,
    GOLD,
    LEAF,
    PICTURE,
    PINK,
    PLASTIC,
    PRINTED,
    STEEL,
    TAN,
    WHITE,
    WOOD,
)
from mbjax.sim.assets.catalog.parts import ALONG_X, FRONT, Band, Panel, Slab, Spot, Tube, Turned, ball, block, drum
from mbjax.sim.assets.catalog.pictures import keys, landscape
from mbjax.sim.assets.item import Use

DECOR: tuple[Use, ...] = ("decor",)
LEAF_OUTLINE = [(0, 0), (55, -26), (100, -22), (140, 0), (100, 22), (55, 26)]

CATEGORIES = (
    Category(
        ("vase",),
        (*PLASTIC, "tan"),
        700,
        TALL,
        [Turned([(38, 0), (62, 60), (56, 115), (24, 175), (34, 220), (28, 220), (0, 175)], cuts=(140,))],
        extras=[
            Tube([(0, 0, 190), (14, 0, 260), (38, 0, 305)], 2, around=3, paint=LEAF),
            Band(62, 56, 66, paint=ACCENT),
        ],
        patterns=GLAZED,
        uses=DECOR,
    ),
    Category(
        ("potted plant", "houseplant", "plant"),
        ("green",),
        900,
        TALL,
        [Turned([(42, 0), (56, 90)], paint=(0.72, 0.38, 0.24))],
        trim=[
            Spot(50, at=(0, 0, 90.5), paint=CHOCOLATE),
            Slab(LEAF_OUTLINE, 2, at=(4, 0, 90), turn=(0, -35, 0), around=6, paint=0.8),
            Slab(LEAF_OUTLINE, 2, at=(2, 3, 100), turn=(15, -66, 0), around=4),
        ],
        uses=DECOR,
    ),
    Category(
        ("cactus", "potted plant", "plant"),
        ("green",),
        600,
        TALL,
        [
            Turned([(32, 0), (42, 55)], paint=(0.72, 0.38, 0.24)),
            Turned([(24, 55), (28, 120), (25, 195), (14, 214), (0, 219)], ribs=7, paint=0.85),
        ],
        trim=[Tube([(18, 0, 115), (52, 0, 120), (60, 0, 145), (60, 0, 178)], (13, 14, 14, 9), paint=0.85)],
        extras=[
            Tube([(-18, 0, 95), (-50, 0, 100), (-58, 0, 122), (-58, 0, 150)], (13, 14, 14, 9), paint=0.85),
            ball(9, at=(0, 0, 222), paint=PINK),
        ],
        uses=DECOR,
    ),
    Category(
        ("toaster", "appliance"),
        DEVICE,
        1500,
        BOXY,
        [block(260, 160, 170, 30)],
        trim=[
            Panel(180, 26, at=(0, 30, 170.5), around=2, paint=BLACK),
            block(24, 40, 12, at=(140, 0, 115), paint=BLACK),
            Panel(90, 7, at=(130.5, 0, 95), turn=ALONG_X, paint=BLACK),
            drum(15, 80, 88, at=(60, 0, 45), turn=FRONT, paint=STEEL),
        ],
        extras=[block(115, 14, 45, at=(0, 30, 170), around=2, paint=TAN)],
        uses=DECOR,
    ),
    Category(
        ("kettle", "electric kettle", "appliance"),
        DEVICE,
        1000,
        TALL,
        [Turned([(78, 0), (78, 25), (58, 185), (30, 200)], cuts=(100,))],
        trim=[
            Band(78, 0.5, 20, paint=BLACK),
            ball(12, at=(0, 0, 206), paint=BLACK),
            Tube([(-54, 0, 175), (-118, 0, 168), (-124, 0, 80), (-70, 0, 45)], 11, paint=BLACK),
            Tube([(48, 0, 145), (88, 0, 188)], (24, 10)),
        ],
        uses=DECOR,
    ),
    Category(
        ("teapot", "pot"),
        PLASTIC,
        700,
        TALL,
        [Turned([(42, 0), (72, 35), (74, 70), (48, 112), (0, 126)], cuts=(95,))],
        trim=[
            ball(11, at=(0, 0, 133), paint=0.7),
            Tube([(62, 0, 42), (102, 0, 62), (114, 0, 102), (134, 0, 116)], (18, 13, 9, 6)),
            Tube([(-56, 0, 96), (-105, 0, 104), (-120, 0, 68), (-66, 0, 32)], 6.5),
        ],
        patterns=GLAZED,
        uses=DECOR,
    ),
    Category(
        ("laptop", "computer"),
        ("gray", "black", "white"),
        1400,
        BOXY,
        [block(320, 220, 14, 8), block(320, 8, 210, at=(0, 106, 14), turn=(-14, 0, 0))],
        trim=[
            Panel(275, 95, at=(0, 35, 14.5), paint=PICTURE),
            Panel(90, 55, at=(0, -65, 14.5), paint=0.75),
            Panel(290, 175, at=(0, 127.5, 118), turn=(76, 0, 0), paint=(0.2, 0.4, 0.7)),
        ],
        picture=keys(12, 4),
        uses=DECOR,
    ),
    Category(
        ("table lamp", "lamp"),
        (*PLASTIC, "tan"),
        1100,
        TALL,
        [
            Turned([(62, 0), (62, 14), (12, 26), (26, 80), (9, 140), (9, 195)], cuts=(20,), paint=0.6),
            Turned([(105, 190), (62, 330)]),
        ],
        extras=[Band(105, 190, 200, paint=ACCENT)],
        patterns=PRINTED,
        uses=DECOR,
    ),
    Category(
        ("picture frame", "photo", "picture"),
        (*WOOD, "black", "white"),
        350,
        BOXY,
        [block(180, 16, 150), block(50, 70, 8, at=(0, 43, 0))],
        trim=[Panel(136, 106, at=(0, -8.5, 75), turn=FRONT, paint=PICTURE)],
        picture=landscape,
        patterns=("plain", "wood"),
        uses=DECOR,
    ),
    Category(
        ("stack of books", "books"),
        (*BRIGHT, "brown"),
        1600,
        BOXY,
        [
            block(230, 165, 34),
            block(215, 150, 28, at=(0, 0, 34), turn=(0, 0, 9), paint=ACCENT),
            block(200, 140, 32, at=(0, 0, 62), turn=(0, 0, -7)),
        ],
        trim=[
            Panel(220, 26, at=(0, -83, 17), turn=FRONT, paint=CREAM),
            Panel(205, 20, at=(11.8, -74.6, 48), turn=(90, 9, 0), paint=CREAM),
            Panel(190, 24, at=(-8.6, -70, 78), turn=(90, -7, 0), paint=CREAM),
            Panel(26, 155, at=(115.5, 0, 17), turn=ALONG_X, around=2, paint=CREAM),
        ],
        extras=[Panel(110, 40, at=(0, 10, 94.5), turn=(0, 0, -7), paint=GOLD)],
        uses=DECOR,
    ),
    Category(
        ("tissue box", "box of tissues", "box"),
        (*BRIGHT, "white"),
        220,
        BOXY,
        [block(225, 118, 85)],
        trim=[
            Panel(130, 34, at=(0, 0, 85.5), paint=0.3),
            Turned([(32, 85), (52, 128), (0, 150)], ribs=4, oval=0.3, paint=WHITE),
        ],
        patterns=PRINTED,
        uses=DECOR,
    ),
    Category(
        ("paper towel roll", "paper towels", "roll"),
        ("white",),
        450,
        TALL,
        [drum(72, 0, 12, paint=BROWN), drum(58, 12, 250)],
        trim=[
            Spot(20, at=(0, 0, 250.5), paint=BROWN),
            drum(7, 250, 285, paint=STEEL),
            block(60, 1.5, 230, at=(30, -58, 16)),
        ],
        patterns=("plain", "dots"),
        uses=DECOR,
    ),
    Category(
        ("coffee maker", "coffee machine", "appliance"),
        DEVICE,
        2200,
        BOXY,
        [block(170, 220, 30, 14), block(170, 80, 200, 10, at=(0, 70, 30)), block(170, 220, 70, 20, at=(0, 0, 230))],
        trim=[
            Turned([(50, 30), (64, 70), (46, 165)], at=(0, -40, 0), paint=CHOCOLATE),
            Band(48, 150, 172, at=(0, -40, 0), paint=GLASS),
            Tube([(44, -40, 160), (98, -40, 150), (96, -40, 85), (60, -40, 72)], 6.5, paint=BLACK),
            Panel(60, 22, at=(0, -110.5, 262), turn=FRONT, paint=PICTURE),
        ],
        picture=keys(3, 1),
        uses=DECOR,
    ),
    Category(
        ("speaker", "loudspeaker"),
        ("black", "brown", "white", "gray"),
        1500,
        TALL,
        [block(125, 135, 210, 6)],
        trim=[
            Spot(radius, at=(0, -68 - lift, z), turn=FRONT, paint=paint)
            for z, size in ((70, 48), (162, 24))
            for radius, lift, paint in ((size, 0, STEEL), (size * 0.85, 0.5, BLACK), (size * 0.3, 1, STEEL))
        ],
        uses=DECOR,
    ),
)
