"""Toys and sports gear."""

from mbjax.sim.assets.catalog.category import LONG, RIGID, ROUND, TALL, Category
from mbjax.sim.assets.catalog.palette import (
    ACCENT,
    BLACK,
    BRIGHT,
    BROWN,
    CREAM,
    GLASS,
    ORANGE,
    PICTURE,
    RED,
    SECOND_ACCENT,
    SKIN,
    STEEL,
    WHITE,
)
from mbjax.sim.assets.catalog.parts import (
    ALONG_X,
    FRONT,
    Ellipsoid,
    Globe,
    Panel,
    Part,
    Rod,
    Slab,
    Spot,
    Tube,
    Turned,
    ball,
    block,
    dowel,
    drum,
    sphere,
)
from mbjax.sim.assets.catalog.pictures import keys, label


def _wheels(radius: float, half_track: float, *axles: float) -> Part:
    return drum(
        radius, -4, 4, at=[(x, y, radius) for x in axles for y in (-half_track, half_track)], turn=FRONT, paint=BLACK
    )


CATEGORIES = (
    Category(
        ("rubber duck", "duck", "toy"),
        ("yellow",),
        50,
        ROUND,
        [Ellipsoid((39, 28, 22)), ball(19, at=(19, 0, 33))],
        trim=[
            Ellipsoid((12, 10, 4), at=(39, 0, 30), paint=ORANGE),
            ball(3, at=[(30, -12, 39), (30, 12, 39)], paint=BLACK),
            Turned([(13, 0), (0, 28)], at=(-28, 0, 6), turn=(0, -45, 0)),
        ],
    ),
    Category(
        ("toy car", "car", "toy"),
        BRIGHT,
        110,
        LONG,
        [
            block(115, 48, 20, 8, at=(0, 0, 7)),
            block(64, 42, 18, at=(-7, 0, 27), taper=(0.65, 0.85), paint=GLASS),
            _wheels(11, 24, -35, 35),
        ],
        trim=[block(44, 38, 2.5, at=(-7, 0, 45))],
        extras=[block(10, 48, 3, at=(-53, 0, 32), paint=ACCENT), Panel(28, 9, at=(40, 0, 27.5), paint=WHITE)],
    ),
    Category(
        ("toy truck", "truck", "toy"),
        BRIGHT,
        190,
        LONG,
        [block(92, 50, 52, at=(-24, 0, 13)), block(42, 48, 40, 5, at=(46, 0, 13), paint=0.8), _wheels(12, 25, -45, 45)],
        trim=[block(26, 49.5, 14, at=(55, 0, 34), paint=GLASS)],
        extras=[Panel(70, 16, at=[(-24, -25.5, 44)], turn=FRONT, paint=WHITE)],
    ),
    Category(
        ("toy train", "train", "locomotive", "toy"),
        BRIGHT,
        190,
        LONG,
        [dowel(19, -20, 58, at=(0, 0, 35)), block(40, 46, 56, at=(-40, 0, 12)), _wheels(12, 23, -40, 40)],
        trim=[
            block(80, 40, 8, at=(21, 0, 10), paint=0.6),
            block(50, 52, 5, at=(-40, 0, 68), paint=ACCENT),
            Turned([(6, 50), (11, 76)], at=(40, 0, 0), paint=BLACK),
            block(20, 47.5, 16, at=(-40, 0, 46), paint=GLASS),
            _wheels(12, 23, 0),
        ],
    ),
    Category(
        ("toy airplane", "airplane", "plane", "toy"),
        (*BRIGHT, "white"),
        90,
        LONG,
        [
            Rod([(4, -80), (14, -35), (14, 55), (9, 72), (0, 80)]),
            Slab([(0, -78), (16, -78), (30, 0), (16, 78), (0, 78)], 4, at=(36, 0, -13.5)),
        ],
        trim=[
            Slab([(-82, -30), (-72, -30), (-56, 0), (-72, 30), (-82, 30)], 3, paint=ACCENT),
            Slab([(-80, 0), (-52, 0), (-74, 36), (-84, 36)], 3, at=(0, 1.5, 0), turn=FRONT, paint=ACCENT),
            Ellipsoid((13, 8, 6), at=(52, 0, 11), paint=GLASS),
        ],
    ),
    Category(
        ("toy rocket", "rocket", "toy"),
        (*BRIGHT, "white"),
        110,
        TALL,
        [Turned([(17, 0), (23, 35), (23, 95), (17, 122)]), Turned([(17, 122), (10, 142), (0, 158)], paint=ACCENT)],
        trim=[
            Slab([(16, 8), (40, 0.5), (38, 26), (20, 52)], 3, at=(0, 1.5, 0), turn=FRONT, around=4, paint=ACCENT),
            Spot(9, at=(0, -23.6, 82), turn=FRONT, around=2, paint=GLASS),
        ],
    ),
    Category(
        ("toy boat", "sailboat", "boat", "toy"),
        BRIGHT,
        90,
        LONG,
        [
            Slab([(-55, -20), (25, -22), (62, 0), (25, 22), (-55, 20)], 28, taper=(1.15, 1.2), slices=3),
            Slab([(-42, 33), (5, 33), (5, 80)], 2, at=(0, 1, 0), turn=FRONT, slices=2, paint=WHITE),
            drum(2.2, 28, 82, at=(8, 0, 0), paint=BROWN),
        ],
        extras=[Slab([(11, 33), (42, 33), (11, 70)], 2, at=(0, 1, 0), turn=FRONT, paint=ACCENT)],
    ),
    Category(
        ("teddy bear", "bear", "stuffed animal", "toy"),
        ("brown", "tan", "pink", "white"),
        90,
        ROUND,
        [
            Turned([(14, 0), (26, 18), (24, 44), (12, 62)], oval=0.9),
            ball(23, at=(0, 0, 80)),
            *(Tube([(x * 0.6, -4, 10), (x, -38, 10)], 10) for x in (-22, 22)),
        ],
        trim=[
            Ellipsoid((8, 4, 8), at=[(-17, 0, 100), (17, 0, 100)]),
            *(Tube([(x * 0.5, 0, 52), (x, -14, 36)], 6.5) for x in (-36, 36)),
            Ellipsoid((8, 6, 6), at=(0, -21, 75), paint=CREAM),
            Spot(2.8, at=[(-9, -21.5, 86), (9, -21.5, 86), (0, -27.5, 76)], turn=FRONT, paint=BLACK),
        ],
        patterns=SKIN,
    ),
    Category(
        ("toy robot", "robot", "toy"),
        (*BRIGHT, "gray"),
        150,
        TALL,
        [
            block(17, 30, 38, at=(13, 0, 0), around=2, paint=0.7),
            block(50, 32, 46, at=(0, 0, 38)),
            block(34, 28, 28, at=(0, 0, 86)),
        ],
        trim=[
            block(11, 14, 42, at=(31.5, 0, 38), around=2, paint=0.7),
            Spot(5, at=[(-8, -14.5, 103), (8, -14.5, 103)], turn=FRONT, around=2, paint=WHITE),
            Panel(18, 3, at=(0, -14.5, 92), turn=FRONT, paint=BLACK),
            Panel(28, 20, at=(0, -16.5, 62), turn=FRONT, around=2, paint=PICTURE),
            drum(1.5, 82, 128, paint=STEEL),
            ball(4, at=(0, 0, 130), paint=ACCENT),
        ],
        picture=keys(3, 2),
    ),
    Category(
        ("dice", "die", "cube", "toy"),
        ("white", "red", "yellow", "green"),
        60,
        RIGID,
        [block(46, 46, 46, 4)],
        trim=[
            Spot(4.5, at=[(0, 0, 46.5), *((x, y, 46.5) for x in (-12, 12) for y in (-12, 12))], paint=BLACK),
            Spot(4.5, at=[(x, -23.5, 23 + x) for x in (-12, 0, 12)], turn=FRONT, around=2, paint=BLACK),
            Spot(4.5, at=[(23.5, y, z) for y in (-11, 11) for z in (12, 34)], turn=ALONG_X, around=2, paint=BLACK),
        ],
    ),
    Category(
        ("toy brick", "building brick", "block", "toy"),
        BRIGHT,
        35,
        TALL,
        [block(88, 44, 28)],
        trim=[drum(7, 28, 34, at=[(x, y, 0) for x in (-33, -11, 11, 33) for y in (-11, 11)])],
    ),
    Category(
        ("alphabet block", "block", "cube", "toy"),
        BRIGHT,
        70,
        RIGID,
        [block(50, 50, 50)],
        trim=[
            Panel(34, 34, at=(0, -25.5, 25), turn=FRONT, around=4, paint=PICTURE),
            Panel(34, 34, at=(0, 0, 50.5), paint=PICTURE),
        ],
        picture=label("ABC"),
        patterns=("plain", "wood"),
    ),
    Category(
        ("tennis ball", "ball"),
        ("yellow", "green"),
        60,
        RIGID,
        [Globe(sphere(33))],
        trim=[
            Turned([(27.4, 19), (25, 22.2), (24, 20), (27.4, 19)], turn=(0, tilt, 0), paint=WHITE) for tilt in (70, 250)
        ],
    ),
    Category(
        ("baseball", "ball"),
        ("white",),
        150,
        RIGID,
        [Globe(sphere(34))],
        trim=[
            Turned([(28.2, 19.8), (26.4, 22.2), (25, 20), (28.2, 19.8)], turn=(0, tilt, 0), paint=RED)
            for tilt in (70, 250)
        ],
    ),
    Category(
        ("chess pawn", "chess piece", "pawn"),
        ("black", "white", "tan", "brown"),
        60,
        TALL,
        [
            Turned(
                [(24, 0), (24, 8), (13, 20), (8, 50), (16, 54), (7, 59), (14, 67), (14, 77), (7, 86), (0, 88)],
                cuts=(14,),
            )
        ],
    ),
    Category(
        ("bowling pin", "skittle", "toy"),
        ("white",),
        160,
        TALL,
        [Turned([(17, 0), (28, 40), (28, 68), (12, 120), (11, 138), (17, 162), (13, 179), (0, 185)], cuts=(98,))],
        trim=[drum(13.4, 122, 127, paint=RED), drum(13, 133, 138, paint=RED)],
    ),
    Category(
        ("stacking rings", "ring stacker", "toy"),
        BRIGHT,
        130,
        TALL,
        [Turned([(29, 0), (34, 9), (29, 18), (19, 38), (25, 47), (15, 56), (7, 76), (13, 85), (0, 97)], cuts=(34, 68))],
        trim=[
            Turned([(24, 18), (29.5, 28), (22, 38)], paint=ACCENT),
            Turned([(15, 56), (20, 64), (12, 72)], paint=SECOND_ACCENT),
        ],
    ),
    Category(
        ("dumbbell", "weight"),
        (*BRIGHT, "black"),
        490,
        LONG,
        [dowel(12, -45, 45, paint=0.8), Rod([(20, -19), (28, -14), (28, 14), (20, 19)], at=(62, 0, 0), around=2)],
    ),
)
