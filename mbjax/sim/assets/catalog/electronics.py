"""Gadgets that fit the hand."""

from mbjax.sim.assets.catalog.category import LONG, RIGID, ROUND, TALL, Category
from mbjax.sim.assets.catalog.palette import (
    ACCENT,
    BLACK,
    BRIGHT,
    DEVICE,
    GOLD,
    PICTURE,
    PLASTIC,
    RED,
    SECOND_ACCENT,
    STEEL,
    WHITE,
)
from mbjax.sim.assets.catalog.parts import FRONT, Ellipsoid, Panel, Rod, Spot, Tube, Turned, block, dowel, drum
from mbjax.sim.assets.catalog.pictures import dial, icons, keys, landscape

CATEGORIES = (
    Category(
        ("phone", "smartphone", "cell phone", "device"),
        DEVICE,
        190,
        LONG,
        [block(132, 62, 14, 9)],
        trim=[Panel(108, 49, at=(0, 0, 14.5), paint=PICTURE)],
        picture=icons,
    ),
    Category(
        ("remote control", "remote", "device"),
        ("black", "gray", "white"),
        120,
        LONG,
        [block(180, 48, 20, 12)],
        trim=[
            Panel(78, 30, at=(-32, 0, 20.5), paint=PICTURE),
            Spot(14, at=(34, 0, 20.5), paint=STEEL),
            Spot(6, at=(34, 0, 21), paint=BLACK),
            drum(5, 20, 22, at=(70, 9, 0), paint=RED),
        ],
        picture=keys(6, 3),
    ),
    Category(
        ("computer mouse", "mouse", "device"),
        DEVICE,
        95,
        LONG,
        [Turned([(50, 0), (54, 8), (48, 22), (28, 34), (0, 38)], cuts=(24,), oval=0.58)],
        trim=[
            Ellipsoid((8, 3, 6), at=(28, 0, 32), paint=STEEL),
            Tube([(4, 0, 37.4), (28, 0, 34), (48, 0, 22), (54, 0, 8)], 0.9, paint=0.2),
        ],
        extras=[Tube([(52, 0, 5), (75, 4, 3), (92, -8, 3), (112, 0, 3)], 1.8, paint=BLACK)],
    ),
    Category(
        ("game controller", "gamepad", "controller", "device"),
        DEVICE,
        220,
        LONG,
        [block(125, 54, 26, 18), *(block(36, 56, 24, 16, at=(x, -32, 0.5), turn=(0, 0, x / 3)) for x in (-50, 50))],
        trim=[
            drum(7, 26, 35, at=[(-18, -12, 0), (18, -12, 0)], paint=0.3),
            Panel(22, 7, at=(-41, 6, 26.5), paint=STEEL),
            Panel(7, 22, at=(-41, 6, 27), paint=STEEL),
            Spot(4, at=[(33, 6, 26.5), (49, 6, 26.5)], paint=ACCENT),
            Spot(4, at=[(41, 14, 26.5), (41, -2, 26.5)], paint=SECOND_ACCENT),
        ],
    ),
    Category(
        ("camera", "device"),
        DEVICE,
        330,
        LONG,
        [block(112, 36, 66, 6), drum(23, 18, 42, at=(6, 0, 32), turn=FRONT, paint=0.45)],
        trim=[
            Spot(16, at=(6, -42.5, 32), turn=FRONT, paint=(0.2, 0.3, 0.5)),
            block(34, 26, 12, at=(6, 0, 66), taper=(0.7, 0.8)),
            drum(6, 66, 71, at=(-38, 0, 0), paint=STEEL),
            Panel(16, 9, at=(42, -18.5, 55), turn=FRONT, paint=WHITE),
            Panel(66, 44, at=(0, 18.5, 32), turn=(90, 180, 0), paint=PICTURE),
        ],
        picture=landscape,
    ),
    Category(
        ("alarm clock", "clock"),
        (*BRIGHT, "black"),
        190,
        ROUND,
        [drum(40, -19, 19, at=(0, 0, 45), turn=FRONT), block(56, 36, 8, paint=0.6)],
        trim=[
            Spot(33, at=(0, -19.5, 45), turn=FRONT, paint=PICTURE),
            *(Turned([(17, 0), (13, 9), (0, 14)], at=(x, 0, 81), turn=(0, x * 1.4, 0), paint=GOLD) for x in (-23, 23)),
        ],
        picture=dial,
    ),
    Category(
        ("microphone", "mic", "device"),
        ("black", "blue", "red", "pink"),
        240,
        LONG,
        [
            Rod([(11, -100), (17, 35)], cuts=(-55,)),
            Rod([(16, 35), (20, 45), (20, 62), (13, 75), (0, 79)], at=(0, 0, 3), paint=STEEL),
        ],
        trim=[dowel(21, 50, 55, at=(0, 0, 3), paint=0.7), block(14, 6, 3, at=(0, 0, 14.5), paint=WHITE)],
    ),
    Category(
        ("flash drive", "usb stick", "usb drive", "device"),
        PLASTIC,
        15,
        LONG,
        [block(58, 24, 14, 5), block(18, 15, 6, at=(38, 0, 4), paint=STEEL)],
        trim=[Panel(3.5, 3.5, at=[(40, -3.5, 10.5), (40, 3.5, 10.5)], paint=BLACK)],
        extras=[Panel(24, 10, at=(-2, 0, 14.5), paint=ACCENT)],
    ),
    Category(
        ("wristwatch", "watch"),
        ("black", "brown", "blue", "red", "pink"),
        70,
        RIGID,
        [drum(22, 0, 15, paint=STEEL), block(76, 22, 5, 2, at=(58, 0, 0), around=2)],
        trim=[
            Spot(18, at=(0, 0, 15.5), paint=PICTURE),
            block(9, 26, 6, at=(94, 0, 0.5), paint=STEEL),
            Spot(1.6, at=[(x, 0, 5.5) for x in (-60, -70, -80)], paint=BLACK),
        ],
        picture=dial,
    ),
    Category(
        ("walkie talkie", "radio", "device"),
        ("black", "yellow", "orange", "blue"),
        190,
        TALL,
        [block(56, 34, 112, 8), drum(4.5, 112, 150, at=(-16, 0, 0), paint=BLACK)],
        trim=[
            drum(6, 112, 123, at=(13, 0, 0), paint=BLACK),
            Panel(36, 22, at=(0, -17.5, 88), turn=FRONT, paint=(0.65, 0.75, 0.6)),
            Panel(36, 44, at=(0, -17.5, 42), turn=FRONT, paint=PICTURE),
        ],
        picture=keys(3, 4),
    ),
)
