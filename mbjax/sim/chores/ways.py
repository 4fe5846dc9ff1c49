"""Finds the base a way across a kitchen: out of a tight spot, along a route with room to turn, and into another."""

import dataclasses
import functools
import math

import numpy as np
from jaxtyping import Bool, Float

from mbjax.sim.chores.body import Body, Loads, Posture
from mbjax.sim.chores.motion import Move, cruise, driving_s, eased
from mbjax.sim.chores.planar import Base, blend_bases, stepped, wrapped
from mbjax.sim.chores.surroundings import Floor, Surroundings
from mbjax.sim.kitchens.config import PaceConfig
from mbjax.sim.planning.plan import Phase

TURNING_MARGIN_M = 0.02
NEAR_M, NEAR_RAD = 0.7, 0.9  # A base may go straight to a pose so close.
# Ways out of a tight spot, as steps ahead and to the left, by direction and then by distance.
EXITS = np.exp(1j * np.radians([180, 155, 205, 125, 235, 90, 270, 30, -30]))[:, None] * np.arange(0, 1.5, 0.06)

Way = Float[np.ndarray, "tick 3"]  # The base's poses.


@dataclasses.dataclass(frozen=True)
class Ways:
    """From where the robot stands, with its arms as they are."""

    body: Body
    around: Surroundings
    posture: Posture
    loads: Loads
    carried: set[int]
    pace: PaceConfig
    rng: np.random.Generator

    def to(self, goal: Base, wander_m: float = 0.0) -> Way | None:
        """Without touching anything, by waypoints that are off by up to `wander_m`."""
        start, pace = self.posture.base, self.pace
        distance_m, turn_rad = math.dist(start[:2], goal[:2]), abs(wrapped(goal[2] - start[2]))
        if max(distance_m, turn_rad) < 1e-4:
            return np.zeros((0, 3))
        if distance_m < NEAR_M and turn_rad < NEAR_RAD and self._slides(start, goal):
            return self._slide(start, goal, pace.cruise_m_s)
        if (leave := self._leave) is None or (enter := self._exit(goal)) is None:
            return None
        if (route := self._floor.route(self.rng, leave[:2], enter[:2], self._radius_m)) is None:
            return None
        if wander_m:
            longer = np.insert(route, range(1, len(route)), (route[:-1] + route[1:]) / 2, axis=0)
            longer[1:-1] += self.rng.uniform(-wander_m, wander_m, (len(longer) - 2, 2))
            route = longer if self._floor.passable(longer[:-1], longer[1:], self._radius_m).all() else route
        middle = cruise(route, (start[2], goal[2]), pace, self.body.robot.period_s, math.dist(enter[:2], goal[:2]))
        last = self._slide(middle[-1] if len(middle) else leave, goal, pace.docking_m_s)
        return np.vstack([self._slide(start, leave, pace.cruise_m_s), middle, last])

    def to_turn(self) -> Way | None:
        """To the nearest spot with room to turn."""
        return None if self._leave is None else self.to(self._leave)

    def can_turn(self, bases: Base) -> Bool[np.ndarray, "*batch"]:
        return self._floor.room_m(bases[..., :2]) > self._radius_m

    @functools.cached_property
    def _floor(self) -> Floor:
        return self.around.floor(self.carried)

    @functools.cached_property
    def _radius_m(self) -> float:
        return self.body.radius_m(self.posture, self.loads) + TURNING_MARGIN_M

    @functools.cached_property
    def _leave(self) -> Base | None:
        return self._exit(self.posture.base)

    def _exit(self, base: Base) -> Base | None:
        """The nearest spot with room to turn that a straight slide joins to a pose."""
        exits, leaving = stepped(base, EXITS.real, EXITS.imag), base is self.posture.base
        nearest = sorted((own.argmax(), way) for way, own in enumerate(self.can_turn(exits)) if own.any())
        spots = (exits[way, step] for step, way in nearest)
        return next((spot for spot in spots if self._slides(*((base, spot) if leaving else (spot, base)))), None)

    def _slides(self, start: Base, end: Base) -> bool:
        move, posture = Move(Phase.DRIVE, end), self.posture._replace(base=start)
        return self.body.is_clear(self.around, posture, move, np.zeros(0), self.loads, self.carried)

    def _slide(self, start: Base, end: Base, speed_m_s: float) -> Way:
        seconds = driving_s(start, end, speed_m_s, self.pace.turn_rad_s)
        return blend_bases(start, end, eased(seconds, self.body.robot.period_s))
