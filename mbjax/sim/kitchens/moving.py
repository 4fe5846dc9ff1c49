"""Moves a kitchen's loose furniture, and a parked robot, to where they never are in training."""

import numpy as np

from mbjax.sim import poses
from mbjax.sim.chores.planar import Base, stepped
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.kitchens.plans import Kitchen
from mbjax.sim.scenes.homes import home_of

LOOSE = ("table", "shelf", "bin")
FROM_WALL_M, ALONG_WALL_M = (0.15, 0.3), 0.1
# Each is over twice the error that every parked start has, so that the two cannot cancel.
BACK_M, ASIDE_M, ASKEW_RAD = 0.15, (0.1, 0.2), (0.2, 0.3)


def pulled_out(rng: np.random.Generator, kitchen: Kitchen) -> Kitchen:
    """Loose furniture is built last, and all fixtures of a piece have one pose, whose y points away from its wall."""
    house, units = kitchen.home.house, sorted({place.unit for place in kitchen.places if place.surface.kind in LOOSE})
    frames = list(dict.fromkeys(tuple(item.pose) for item in house.fixtures))[-len(units) :]
    steps = [(between(rng, -ALONG_WALL_M, ALONG_WALL_M), between(rng, *FROM_WALL_M), 0) for _ in units]
    shifts = [np.pad(poses.axes(np.array(frame)) @ step, (0, 4)) for frame, step in zip(frames, steps, strict=True)]
    of_frame, of_unit = dict(zip(frames, shifts, strict=True)), dict(zip(units, shifts, strict=True))
    fixtures = tuple(item._replace(pose=item.pose + of_frame.get(tuple(item.pose), 0)) for item in house.fixtures)
    places = tuple(
        place._replace(surface=place.surface._replace(pose=place.surface.pose + of_unit.get(place.unit, 0)))
        for place in kitchen.places
    )
    house = house._replace(fixtures=fixtures, surfaces=tuple(place.surface for place in places))
    return kitchen._replace(home=home_of(kitchen.home.number, house), places=places)


def badly_parked(rng: np.random.Generator, parking: Base) -> Base:
    aside_m, askew_rad = (pick(rng, (-1, 1)) * between(rng, *span) for span in (ASIDE_M, ASKEW_RAD))
    return np.stack([stepped(base, -BACK_M, aside_m, askew_rad) for base in parking])
