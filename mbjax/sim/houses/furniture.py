"""Builders of the furniture that stands on the floor. Each draws its sizes and style from `rng`."""

import itertools
from collections.abc import Callable, Sequence

from numpy.random import Generator

from mbjax.sim.houses import details, shapes
from mbjax.sim.houses.boxes import Frame, Span, around, ends, inset, length, middle, split
from mbjax.sim.houses.details import BLACK, GLASS, STEEL, WHITE, Ornament, layer
from mbjax.sim.houses.draws import pick
from mbjax.sim.houses.fronts import DROP_HINGE_M, Fronts
from mbjax.sim.houses.sketch import Companion, Sketch

Size = tuple[Span, Span, Span]  # The ranges of width, depth and height.
BACKDROPS = ("picture", "gallery", "gallery", "window", "window", "picture", "pinboard")
NEIGHBORS = ("plant", "plant", "floor_lamp", "hamper", "stool")
KICK_M = 0.09
LIP_M = 0.006  # By which a top overhangs the fronts under it.
APPLIANCE_M = 0.6


def draw_size(rng: Generator, size: Size) -> tuple[Span, Span, float]:
    width, depth, height = (rng.uniform(*span) for span in size)
    return around(0, width / 2), (0, depth), height


def backdrop(sketch: Sketch, height: float, kinds: tuple[str, ...] = BACKDROPS) -> None:
    """Low on the wall behind, where a camera that looks down at the piece still sees it."""
    if kinds:
        sketch.companions.append(Companion(kinds, Frame(0, 0, max(height + 0.05, 0.7)), 0.9))


def _neighbors(sketch: Sketch, x: Span) -> None:
    sketch.companions += [Companion(NEIGHBORS, Frame(side, 0), 0.45) for side in inset(x, -0.31)]


def table(
    sketch: Sketch,
    rng: Generator,
    *,
    size: Size,
    kind: str = "table",
    ornaments: Sequence[Ornament | None] = (None,),
    ornament_m: float = 0.26,
    seat: str | None = None,
    backdrops: tuple[str, ...] = BACKDROPS,
) -> None:
    """Without seats, it may have a shelf between its legs."""
    x, y, height = draw_size(rng, size)
    under, overhang = height - rng.uniform(0.02, 0.045), rng.uniform(0.005, 0.04)
    frame_x, frame_y, frame = inset(x, overhang), inset(y, overhang), pick(rng, ("wood", "wood", "metal"))
    details.legs(sketch, rng, frame, frame_x, frame_y, under, solid=True)
    sketch.draw(shapes.POST, frame, inset(frame_x, 0.01), inset(frame_y, 0.01), (under - 0.05, under), 0.7)
    if seat is None and rng.random() < 0.5:
        sketch.solid(shapes.STANDING, "tabletop", inset(frame_x, 0.02), inset(frame_y, 0.02), (0.12, 0.14), 0.7)
    sketch.draw(shapes.CUBE, "tabletop", x, y, (under, height))
    sketch.collide(x, y, (under - 0.04, height))
    free = details.furnish_top(sketch, rng, kind, x, y, height, pick(rng, ornaments), ornament_m)
    if seat:
        places = [middle(place) for place in split(inset(x, 0.1), int((length(x) - 0.2) / 0.52))]
        sketch.companions += [Companion((seat,), Frame(place, -0.33), 0.9) for place in places]
        workplace = max(places, key=lambda place: place * middle(free))
        places.remove(workplace)
        if kind == "desk":
            fronts = Fronts.of(sketch, rng, "tabletop", (y[1] - 0.42, y[1] - LIP_M))
            drawer_x, drawer_z = around(workplace, 0.2), (under - 0.15, under - 0.04)
            fronts.drawers(drawer_x, drawer_z, 1)
            fronts.carcass(drawer_x, drawer_z, drawer_z[0])
        sketch.companions += [Companion((seat,), Frame(place, y[1] + 0.33, turns=2), 0.9) for place in places]
    backdrop(sketch, height, backdrops)
    if kind != "table":
        _neighbors(sketch, x)


def chair(sketch: Sketch, rng: Generator, *, heights_m: Span = (0.42, 0.47), back: bool = True) -> None:
    x, y, height = draw_size(rng, ((0.38, 0.44), (0.38, 0.43), heights_m))
    details.legs(sketch, rng, "wood", x, y, height - 0.04, solid=False)
    sketch.draw(shapes.CUSHION, pick(rng, ("wood", details.any_color(rng))), x, y, (height - 0.04, height))
    sketch.collide(x, y, (0, height))
    if back:
        z, back_y = (height - 0.04, height + rng.uniform(0.38, 0.52)), (-0.03, 0)
        for post in ends(x, 0.035):
            sketch.draw(shapes.STANDING, "wood", post, back_y, z)
        for rail in split((height + 0.1, z[1]), pick(rng, (1, 2, 3))):
            sketch.draw(shapes.STANDING, "wood", inset(x, 0.035), inset(back_y, 0.005), inset(rail, 0.025), 0.92)
        sketch.collide(x, back_y, z)


def cabinet(
    sketch: Sketch,
    rng: Generator,
    *,
    size: Size,
    kind: str | None = None,
    ornaments: Sequence[Ornament | None] = (None,),
    drawer_chance: float = 0.5,
    finishes: tuple[str, str] = ("wood", "wood"),
    television: bool = False,
    seat: str | None = None,
) -> None:
    """Columns of doors and drawers. `finishes` are those of the body and the top, which is a surface of `kind`."""
    (x, y, height), (body, top) = draw_size(rng, size), finishes
    body_x, body_y, z = inset(x, 0.012), (0, y[1] - 0.022), (KICK_M, height - 0.025)
    if rng.random() < 0.5:
        details.legs(sketch, rng, body, inset(x, 0.025), inset(body_y, 0.015), KICK_M, solid=False)
    else:
        sketch.draw(shapes.POST, body, inset(x, 0.03), inset(body_y, 0.02), (0, KICK_M), 0.45)
    fronts = Fronts.of(sketch, rng, body, (0, y[1] - LIP_M))
    for column in split(body_x, max(1, round(length(x) / 0.6))):
        if rng.random() < drawer_chance:
            fronts.drawers(column, z, max(1, round(length(z) / 0.24)))
        else:
            fronts.doors(column, z)
    fronts.carcass(body_x, z)
    sketch.solid(shapes.STANDING, top, x, y, (z[1], height))
    if television:
        sketch.top("shelf", x, (0.16, y[1]))
        details.screen(sketch, inset(x, 0.15 * length(x)), 0.02, height)
    elif kind:
        details.furnish_top(sketch, rng, kind, x, y, height, pick(rng, ornaments), 0.26)
        backdrop(sketch, height)
    if kind == "dresser" or television:
        _neighbors(sketch, x)
    if seat:
        sketch.companions += [Companion((seat,), Frame(middle(place), -0.45), 0.8) for place in split(x, 2)]


def shelving(
    sketch: Sketch, rng: Generator, *, size: Size, ornaments: Sequence[Ornament | None], closed: bool = True
) -> None:
    """A bookcase, or if not `closed`, a rack on four posts."""
    x, y, height = draw_size(rng, size)
    inner_x, inner_y = inset(x, 0.022 if closed else 0.06), (0.015, y[1] - 0.004)
    if closed:
        for side in ends(x, 0.022):
            sketch.solid(shapes.SKIRT, "wood", side, y, (0, height - 0.025), 0.85)
        sketch.solid(shapes.FACE, "wood", inner_x, (0, 0.015), (0, height - 0.025), 0.55)
    else:
        details.legs(sketch, rng, "metal", inset(x, 0.004), inset(y, 0.004), height - 0.025, solid=True)
    for level, _ in split((0.07, height), max(1, int((height - 0.07) / 0.33))):
        board = (inner_x, inner_y) if closed else (x, y)
        sketch.solid(shapes.HUNG, "wood", *board, (level - 0.025 if level > 0.1 else 0, level), 0.8)
        width_m = length(inner_x) * rng.uniform(0.35, 0.7)
        details.furnish_top(sketch, rng, "shelf", inner_x, inner_y, level, pick(rng, ornaments), width_m)
    sketch.solid(shapes.CUBE, "wood", x, y, (height - 0.025, height))
    if height < 1.4:
        details.furnish_top(sketch, rng, "shelf", x, y, height, pick(rng, (None, details.plant, details.photo)), 0.22)
        backdrop(sketch, height)
        _neighbors(sketch, x)


def counter(sketch: Sketch, rng: Generator, *, bays: Sequence[str], dishwasher: bool = False) -> None:
    """A kitchen run. Each bay is a "sink", a "hob", a "microwave" or a "worktop", which is wider and open above."""
    order = [bays[i] for i in rng.permutation(len(bays))]
    widths = [rng.uniform(0.9, 1.15) if bay == "worktop" else rng.uniform(0.55, 0.6) for bay in order]
    lowest_m = 0.91 if dishwasher else 0.84  # Keeps the handles of appliances within a tall robot's reach.
    x, y, height = draw_size(rng, ((sum(widths), sum(widths)), (0.58, 0.65), (lowest_m, 0.97)))
    edges = list(itertools.accumulate(widths, initial=x[0]))
    spans = dict(zip(order, itertools.pairwise(edges), strict=True))
    z, upper_z = (KICK_M, height - 0.035), (height + rng.uniform(0.42, 0.56), 2.12)
    fronts = Fronts.of(sketch, rng, "cabinet", (0, y[1] - LIP_M), moving=6)

    sketch.solid(shapes.SKIRT, "wall_tiles", x, (-0.02, 0), (z[1], upper_z[0] + 0.05))
    if "sink" in order:
        details.slab_with_basin(sketch, "counter", x, y, (z[1], height), inset(spans["sink"], 0.06), 0.16)
    else:
        sketch.draw(shapes.BLOCK, "counter", x, y, (z[1], height))
    sketch.collide(x, y, (z[1], height))
    sketch.top("counter", spans["worktop"], y)
    if "microwave" in order:
        sketch.top("counter", spans["microwave"], (0.38, y[1]))
        details.microwave(sketch, rng, inset(spans["microwave"], 0.04), (0.02, y[1]), height)
    _utensil_rail(sketch, rng, spans["worktop"], height)

    for bay, span in spans.items():
        if bay == "hob":
            fronts.plain(span, (z[0], DROP_HINGE_M), "appliance")
            fronts.oven(span, (DROP_HINGE_M, z[1]))
            hob(sketch, span, y, height, upper_z[1])
        elif bay == "worktop" and dishwasher:
            _dishwasher_bay(fronts, span, z)
        elif bay == "sink":
            fronts.doors(span, z)
        else:
            _base_unit(fronts, span, z)
    fronts.carcass(x, z)
    sketch.draw(shapes.SKIRT, "cabinet", x, (0, y[1] - 0.05), (0, KICK_M), 0.4)

    # A wall cabinet's door could swing into a hood.
    uppers = fronts._replace(y=(0, 0.35), moving=0 if "hob" in order else fronts.moving, cavities=[])
    for span in (span for bay, span in spans.items() if bay in ("sink", "microwave")):
        uppers.doors(span, upper_z)
        uppers.carcass(span, upper_z, upper_z[0])
        sketch.draw(shapes.LID, "cabinet", span, (0, 0.33), upper_z)


def _base_unit(fronts: Fronts, x: Span, z: Span) -> None:
    if fronts.rng.random() < 0.4:
        fronts.drawers(x, z, pick(fronts.rng, (3, 4)))
    elif fronts.rng.random() < 0.5:
        fronts.doors(x, z)
    else:
        fronts.drawers(x, (z[1] - 0.16, z[1]), 1)
        fronts.doors(x, (z[0], z[1] - 0.16))


def _dishwasher_bay(fronts: Fronts, x: Span, z: Span) -> None:
    machine, rest = details.divide(fronts.rng, x, APPLIANCE_M)
    fronts.plain(machine, (z[0], DROP_HINGE_M), "appliance")
    fronts.dishwasher(machine, (DROP_HINGE_M, z[1]))
    fronts.drawers(rest, z, pick(fronts.rng, (3, 4)))


def appliance_tower(sketch: Sketch, rng: Generator, *, appliance: Callable[[Fronts, Span, Span], None]) -> None:
    """An oven or a dishwasher at waist height, between drawers and a cupboard."""
    x, y, height = draw_size(rng, ((0.58, 0.62), (0.56, 0.62), (1.95, 2.12)))
    fronts, sill = Fronts.of(sketch, rng, "cabinet", y, moving=1), rng.uniform(0.6, 0.85)
    bay_z = sill, sill + rng.uniform(0.46, 0.58)
    fronts.drawers(x, (KICK_M, sill), 3)
    appliance(fronts, x, bay_z)
    fronts.doors(x, (bay_z[1], height))
    fronts.carcass(x, (KICK_M, height))
    sketch.draw(shapes.LID, "cabinet", x, (0, y[1] - 0.02), (0, height))
    sketch.draw(shapes.SKIRT, "cabinet", x, (0, y[1] - 0.05), (0, KICK_M), 0.4)


def hob(sketch: Sketch, x: Span, y: Span, height: float, hood_top: float) -> None:
    sketch.solid(shapes.HUNG, "appliance", x, (0, 0.45), (height + 0.68, height + 0.75))
    sketch.solid(shapes.BLOCK, "appliance", inset(x, 0.16), (0, 0.25), (height + 0.75, hood_top), 0.9)
    sketch.draw(shapes.LID, BLACK, inset(x, 0.02), inset(y, 0.05), layer(height))
    for ring_x in split(inset(x, 0.03), 2):
        for ring_y in split(inset(y, 0.06), 2):
            ring = around(middle(ring_x), 0.085), around(middle(ring_y), 0.085)
            sketch.draw(shapes.DISC, STEEL, *ring, layer(height, 2), 0.5)


def _utensil_rail(sketch: Sketch, rng: Generator, x: Span, height: float) -> None:
    """With a socket beside it."""
    socket, rail, z = around(x[0] + 0.12, 0.04), (x[0] + 0.3, x[1] - 0.08), height + rng.uniform(0.36, 0.44)
    sketch.draw(shapes.FACE, WHITE, socket, layer(0), around(height + 0.16, 0.04))
    sketch.draw(shapes.FACE, STEEL, inset(socket, 0.02), layer(0, 2), around(height + 0.16, 0.02), 0.7)
    sketch.draw(shapes.FACE, STEEL, rail, layer(0, 2), (z, z + 0.012))
    for hook in split(rail, pick(rng, (3, 4, 5))):
        color, end = pick(rng, (BLACK, STEEL, details.CLAY)), z - rng.uniform(0.14, 0.22)
        sketch.draw(shapes.FACE, color, around(middle(hook), 0.007), layer(0), (end, z))
        head = around(middle(hook), rng.uniform(0.02, 0.035)), layer(0, 2), (end - 0.07, end + 0.005)
        sketch.draw(pick(rng, (shapes.FACE, shapes.DIAL)), color, *head)


def fridge(sketch: Sketch, rng: Generator) -> None:
    x, y, height = draw_size(rng, ((0.58, 0.85), (0.6, 0.68), (1.5, 1.95)))
    seam, fronts = height * pick(rng, (0.38, 0.7)), Fronts.of(sketch, rng, "appliance", y, moving=0)
    fronts = fronts._replace(panel_shade=None)
    for door in ((0, seam), (seam, height)):
        fronts.doors(x, door)
    fronts.carcass(x, (0, height))
    sketch.draw(shapes.LID, "appliance", x, (0, y[1] - 0.02), (0, height))
    for note in split(inset(x, 0.08), 3):
        note_z = around(rng.uniform(0.9, height - 0.15), 0.06)
        sketch.draw(shapes.FACE, details.any_color(rng), around(middle(note), 0.045), layer(y[1]), note_z)


def washer(sketch: Sketch, rng: Generator) -> None:
    x, y, height = draw_size(rng, ((0.6, 0.68), (0.52, 0.59), (0.82, 0.95)))
    sketch.solid(shapes.BLOCK, "appliance", x, y, (0, height))
    sketch.top("appliance", x, y)
    for count, (color, radius) in enumerate(((STEEL, 0.22), (GLASS, 0.17)), 1):
        sketch.draw(shapes.DIAL, color, around(0, radius), layer(y[1], count), around(0.42, radius))
    sketch.draw(shapes.FACE, GLASS, (x[0] + 0.04, -0.08), layer(y[1]), around(height - 0.07, 0.025))
    sketch.draw(shapes.DIAL, STEEL, around(0.05, 0.035), layer(y[1]), around(height - 0.07, 0.035), 0.7)
    backdrop(sketch, height)
    _neighbors(sketch, x)


def vanity(sketch: Sketch, rng: Generator) -> None:
    x, y, height = draw_size(rng, ((1.15, 1.5), (0.46, 0.55), (0.78, 0.9)))
    z, (basin, free) = (KICK_M, height - 0.03), split(x, 2)
    sketch.draw(shapes.SKIRT, "cabinet", x, (0, y[1] - 0.05), (0, KICK_M), 0.4)
    fronts = Fronts.of(sketch, rng, "cabinet", (0, y[1] - LIP_M))
    fronts.drawers(free, z, 3)
    fronts.doors(basin, z)
    fronts.carcass(x, z)
    details.slab_with_basin(sketch, "counter", x, y, (z[1], height), inset(basin, 0.08), 0.13)
    sketch.collide(x, y, (z[1], height))
    sketch.top("counter", free, y)
    backdrop(sketch, height, ("mirror",))


def bath(sketch: Sketch, rng: Generator) -> None:
    x, y, height = draw_size(rng, ((1.5, 1.8), (0.7, 0.8), (0.5, 0.58)))
    sketch.draw(shapes.SKIRT, "wall_tiles", x, y, (0, height - 0.05))
    details.slab_with_basin(sketch, WHITE, x, y, (height - 0.05, height), inset(x, 0.09), 0.38)
    sketch.collide(x, y, (0, height))
    backdrop(sketch, height + 0.4, ("window", "towels"))


def toilet(sketch: Sketch, rng: Generator) -> None:
    x, y, height = draw_size(rng, ((0.36, 0.42), (0.62, 0.7), (0.72, 0.82)))
    sketch.solid(shapes.CUSHION, WHITE, x, (0, 0.19), (0.3, height))
    sketch.solid(shapes.POT, WHITE, x, (0.12, y[1]), (0, 0.39), 0.9)
    sketch.draw(shapes.DRUM, WHITE, x, (0.18, y[1]), (0.39, 0.41))
    sketch.draw(shapes.DISC, STEEL, around(0, 0.025), around(0.09, 0.025), layer(height))


def sofa(sketch: Sketch, rng: Generator, *, seats: Sequence[int]) -> None:
    count, arm = pick(rng, seats), rng.uniform(0.1, 0.2)
    x, y, height = draw_size(rng, ((0.52 * count + 2 * arm, 0.62 * count + 2 * arm), (0.78, 0.92), (0.75, 0.92)))
    inner, arm_height = inset(x, arm), rng.uniform(0.54, 0.64)
    sketch.draw(shapes.POST, BLACK, inset(x, 0.03), inset(y, 0.03), (0, 0.06))
    sketch.draw(shapes.LEDGE, "fabric", inner, (0, y[1] - 0.02), (0.06, 0.28), 0.7)
    sketch.draw(shapes.CUSHION, "fabric", inset(x, 0.01), (0, 0.16), (0.06, height - 0.05), 0.85)
    for side in ends(x, arm):
        sketch.solid(shapes.CUSHION, "fabric", side, (0.01, y[1]), (0.06, arm_height), 0.9)
    for seat in split(inner, count):
        sketch.draw(shapes.CUSHION, "fabric", inset(seat, 0.004), (0.16, y[1]), (0.28, 0.44))
        sketch.draw(shapes.PILLOW, "fabric", seat, (0.16, 0.3), (0.43, height - 0.04))
    sketch.collide(x, y, (0, 0.44))
    sketch.collide(x, (0, 0.4), (0.44, height - 0.04))
    for corner in ends(inset(inner, 0.03), 0.36)[:count]:
        sketch.draw(shapes.PILLOW, "cloth", corner, (0.28, 0.41), (0.43, height - 0.06))
    if count > 1:
        sketch.companions += [Companion(("coffee_table",), Frame(0, y[1] + 0.35)), Companion(("rug",), Frame(0, 0.6))]
    sketch.companions += [Companion(("side_table", "floor_lamp"), Frame(side, 0), 0.6) for side in inset(x, -0.36)]
    backdrop(sketch, height)


def bed(sketch: Sketch, rng: Generator) -> None:
    x, y, height = draw_size(rng, ((0.95, 1.8), (2.0, 2.1), (0.48, 0.6)))
    head, fold = height + rng.uniform(0.35, 0.65), rng.uniform(0.6, 0.8)
    sketch.solid(shapes.BLOCK, "wood", x, (0, 0.06), (0, head))
    sketch.draw(shapes.BLOCK, "wood", inset(x, 0.01), (0.06, y[1]), (0, 0.26), 0.8)
    sketch.draw(shapes.CUSHION, WHITE, inset(x, 0.025), (0.06, fold + 0.2), (0.26, height - 0.03))
    sketch.draw(shapes.CUSHION, "cloth", x, (fold, y[1] - 0.01), (0.2, height))
    sketch.collide(x, y, (0, height))
    sketch.draw(shapes.CUSHION, "fabric", inset(x, -0.008), (y[1] - 0.65, y[1] - 0.15), (0.24, height + 0.015))
    for place in split(inset(x, 0.08), 1 + (length(x) > 1.25)):
        sketch.draw(shapes.CUSHION, WHITE, inset(place, 0.03), (0.1, 0.5), (height - 0.03, height + 0.09), 0.95)
        sketch.draw(shapes.PILLOW, "fabric", around(middle(place), 0.2), (0.08, 0.25), (height + 0.05, height + 0.33))
    sketch.collide(inset(x, 0.1), (0.06, 0.5), (height, height + 0.33))
    sketch.companions += [Companion(("nightstand",), Frame(side, 0)) for side in inset(x, -0.34)]
    sketch.companions.append(Companion(("rug",), Frame(0, 1.2), 0.7))
    backdrop(sketch, head)


def ornament_on_floor(sketch: Sketch, rng: Generator, *, ornament: Ornament, widths_m: Span) -> None:
    width = rng.uniform(*widths_m)
    ornament(sketch, rng, around(0, width / 2), (0, width), 0)


def hamper(sketch: Sketch, rng: Generator) -> None:
    x, y, height = draw_size(rng, ((0.3, 0.42), (0.3, 0.38), (0.35, 0.6)))
    sketch.solid(shapes.POT, "cloth", x, y, (0, height))
    sketch.draw(shapes.DISC, "cloth", inset(x, 0.02), inset(y, 0.02), layer(height), 0.4)


def rug(sketch: Sketch, rng: Generator, *, size: Size) -> None:
    x, y, height = draw_size(rng, size)
    sketch.draw(shapes.LID, "rug", x, y, (0, height))
