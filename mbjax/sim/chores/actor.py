"""The expert in one kitchen. Skills ask it what is where, and offer it ways to move, of which it takes the best."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from jaxtyping import Float

from mbjax.core.arrays import take
from mbjax.core.control import Failure
from mbjax.sim import poses
from mbjax.sim.assets import colliders
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.chores.body import KNOTS, LANES, Loads, Posture, body_of, hull
from mbjax.sim.chores.cast import HANDS, Cast
from mbjax.sim.chores.motion import Motion, Move, Options, driving_s, eased
from mbjax.sim.chores.planar import Base, blend_bases, blend_poses, from_base, on_floor, planar, wrapped
from mbjax.sim.chores.surroundings import Surroundings
from mbjax.sim.chores.ways import Ways
from mbjax.sim.planning.plan import Phase
from mbjax.sim.poses import Pose
from mbjax.sim.robots.tool_control import ToolRobot
from mbjax.sim.scenes.goals import NOTHING, Roles
from mbjax.sim.scenes.layout import Layout
from mbjax.sim.scenes.scene import Configuration

MAX_CHECKS = 16  # Of options for collisions, in each round of an attempt.
LUCK = (0, 0.3, 1, 1, 3)  # The noise on their costs in each round.
JOINT_RAD_S, TOOL_RAD_PER_M = 1.6, 5.0

Motions = Iterator[Motion]


class GiveUp(Exception):
    def __init__(self, failure: Failure = Failure.NO_PLAN) -> None:
        self.failure = failure


class Actor:
    """It knows the true poses of all things. Its `posture` is the one that it has commanded."""

    def __init__(self, robot: ToolRobot, cast: Cast, layout: Layout) -> None:
        assert layout.goals is not None
        self.robot, self.body, self.cast, self.layout = robot, body_of(robot), cast, layout
        self.pace, self.rng = cast.config.pace, np.random.default_rng(layout.setup.key)
        self.roles: list[Roles] = [take(layout.goals.roles, role) for role in range(len(cast.names))]
        self.shapes = [_real(take(layout.prop_colliders, prop)) for prop in range(len(cast.moving))]
        self.posture = self.body.posture(planar(layout.setup.base_pose), layout.setup.joints)
        starts = {item.on: cast.names.index(role) for role, item in cast.config.objects.items()}
        self.holding = {arm: starts[hand] for arm, hand in enumerate(HANDS) if hand in starts}  # Roles, by arm.
        self.closed = np.array([arm in self.holding for arm in range(len(HANDS))])
        self.subtask, self.retries, self.grasp_pose = 0, 0, poses.upright()
        self._furniture = _real(layout.boxes)
        self.look(Configuration(layout.setup.joints, layout.prop_poses))

    def look(self, now: Configuration) -> None:
        """Takes in the world, as it is after each motion."""
        self.now = now
        parts = [self._furniture, *map(Colliders.moved, self.shapes, now.prop_poses)]
        owners = np.repeat(np.arange(len(parts)) + NOTHING, [len(part.shape) for part in parts])
        self.around = Surroundings(colliders.join(parts), owners)
        self.posture = self.posture._replace(joints=np.append(np.zeros(3), now.joints[3:]))
        if self.squeezing:  # Such arms stand short of their targets.
            squeezing = Move(Phase.CLOSE, tools=dict(enumerate(self.posture.tools[:, None])))
            self.posture = self.posture._replace(joints=self.body.reach(self.posture, [squeezing], 1)[0][0, 0, -1])
        self.carried, self.loads = set().union(*map(self.contents, self.holding.values())), self._loads()
        self.ways = Ways(self.body, self.around, self.posture, self.loads, self.carried, self.pace, self.rng)

    def hold(self, holding: Mapping[int, int]) -> None:
        """Notes which role each arm now has."""
        self.holding = dict(holding)
        self.look(self.now)

    @property
    def base(self) -> Base:
        return self.posture.base

    @property
    def squeezing(self) -> bool:
        """Whether both arms hold one thing."""
        return len(set(self.holding.values())) < len(self.holding)

    def pose(self, role: int) -> Pose:
        """Of an object, a door or a drawer."""
        return self.now.prop_poses[role].astype(float)

    def volume(self, role: int) -> Pose:
        own = self.roles[role]
        return own.pose.astype(float) if own.carrier == NOTHING else poses.compose(self.pose(own.carrier), own.pose)

    def opening(self, role: int) -> float:
        """Of a door or a drawer, in radians or meters."""
        hinge = take(self.layout.hinges, role)
        moved = poses.compose(poses.invert(self.layout.prop_poses[role]), self.pose(role))
        turned_rad = wrapped(2 * np.arctan2(moved[4:] @ hinge.axis, moved[3]))
        return float((moved[:3] @ hinge.axis if hinge.slides else turned_rad) - hinge.limits[0])

    def gap_m(self, arm: int) -> float:
        """Between the fingers."""
        strokes_m = self.robot.strokes_m[arm]
        return ((strokes_m - self.now.joints) * (strokes_m > 0)).sum()

    def contents(self, role: int) -> set[int]:
        """A role, and the objects that lie in it and move with it."""
        local = poses.apply(poses.invert(self.volume(role)), self.now.prop_poses[: len(self.shapes), :3])
        inside = (np.abs(local) < self.roles[role].half_m).all(1) & (self.roles[role].carrier != NOTHING)
        return {role, *np.flatnonzero(inside).tolist()}

    def _loads(self) -> Loads:
        grips = {arm: from_base(self.base, self.pose(role)) for arm, role in self.holding.items()}
        return {
            arm: poses.apply(poses.compose(poses.invert(self.posture.tools[arm]), grips[arm]), hull(self.shapes[role]))
            for arm, role in self.holding.items()
        }

    def attempt(self, draw: Callable[[], Options]) -> Motions:
        """Makes the cheapest option that is in reach and clear. If none is, it draws others, and heeds costs less."""
        for luck in LUCK:
            moves, costs, stances = draw()
            order = (costs + luck * self.rng.random(len(costs))).argsort()[: np.isfinite(costs).sum()]
            stances = np.tile(self.base, (len(costs), 1)) if stances is None else stances
            for option, path in itertools.islice(self._likely(moves, order, stances), MAX_CHECKS):
                own = [move.option(option) for move in moves]
                if self._is_clear(stances[option], own, path) and (way := self.ways.to(stances[option])) is not None:
                    parts = [self.drive(way), *map(self._make, own, path)]
                    yield Motion(*map(np.concatenate, zip(*parts, strict=True)))
                    return
        raise GiveUp

    def drive(self, bases: Float[np.ndarray, "tick 3"], phase: Phase = Phase.DRIVE) -> Motion:
        """Moves the base alone, unchecked."""
        return self._motion(phase, bases, np.broadcast_to(self.posture.tools, (len(bases), 2, 7)))

    def pause(self, seconds: float) -> Motion:
        return self.drive(np.tile(self.base, (math.ceil(seconds / self.robot.period_s), 1)), Phase.IDLE)

    def grip(self, closed: Mapping[int, bool]) -> Motion:
        """Opens or closes grippers."""
        phase = Phase.CLOSE if any(closed.values()) else Phase.OPEN
        self.closed[list(closed)] = list(closed.values())
        motion = self.pause(self.robot.closing_s + 0.15)
        return motion._replace(phase=np.full_like(motion.phase, phase))

    def _likely(self, moves: Sequence[Move], order: np.ndarray, stances: Base) -> Iterator[tuple[int, np.ndarray]]:
        """The options that pass the quick tests, each with its joints."""
        for options in (order[start : start + LANES] for start in range(0, len(order), LANES)):
            paths, able = self.body.reach(self.posture, [move.option(options) for move in moves], len(options))
            if len(options := options[able]):
                start, own = self.posture._replace(base=stances[options]), [move.option(options) for move in moves]
                clear = (start.base == self.base).all(1) | self.body.stands(self.around, start, self.carried)
                clear &= self.body.sift(self.around, start, own, self.loads, self.carried)
                yield from zip(options[clear], paths[able][clear], strict=True)

    def _is_clear(self, stance: Base, moves: Sequence[Move], paths: np.ndarray) -> bool:
        posture = self.posture._replace(base=stance)
        for move, path in zip(moves, paths, strict=True):
            if not self.body.is_clear(self.around, posture, move, path, self.loads, self.carried):
                return False
            posture = Posture(posture.base if move.base is None else move.base, _aimed(posture.tools, move), path[-1])
        return True

    def _make(self, move: Move, path: Float[np.ndarray, "knot joint"]) -> Motion:
        (base, tools, joints), pace, period_s = self.posture, self.pace, self.robot.period_s
        end, goals = base if move.base is None else move.base, _aimed(tools, move)
        turns_rad = 2 * np.arccos(np.abs((goals * tools)[:, 3:].sum(1)).clip(0, 1))
        tool_m = max(np.linalg.norm((goals - tools)[:, :3], axis=1).max(), turns_rad.max() / TOOL_RAD_PER_M)
        seconds = max(
            driving_s(base, end, pace.docking_m_s if move.careful else pace.cruise_m_s, pace.turn_rad_s),
            tool_m / (pace.careful_m_s if move.careful else pace.tool_m_s),
            KNOTS * np.abs(np.diff(path, axis=0, prepend=joints[None])).max() / JOINT_RAD_S,
        )
        shares = np.append(eased(seconds, period_s), np.ones(math.ceil(move.wait_s / period_s)))
        self.closed[list(move.closed)] = list(move.closed.values())
        self.posture = self.posture._replace(joints=path[-1])
        if move.phase == Phase.GRASP:
            self.grasp_pose = poses.compose(on_floor(end), goals[max(move.tools)])
        return self._motion(move.phase, blend_bases(base, end, shares), blend_poses(tools, goals, shares))

    def _motion(self, phase: Phase, bases: np.ndarray, tools: np.ndarray) -> Motion:
        bases = np.vstack([self.base, bases])
        bases[:, 2] = np.unwrap(bases[:, 2])
        self.posture = self.posture._replace(base=bases[-1], tools=tools[-1] if len(tools) else self.posture.tools)
        steady = self.closed, phase.value, self.subtask, self.retries, self.base, self.grasp_pose
        rows = (np.repeat([value], len(tools), axis=0) for value in steady)
        return Motion(np.stack([bases[:-1], bases[1:]], axis=1), tools, *rows)


def _aimed(tools: Float[np.ndarray, "arm 7"], move: Move) -> Float[np.ndarray, "arm 7"]:
    return np.array([move.tools.get(arm, tool) for arm, tool in enumerate(tools)])


def _real(padded: Colliders) -> Colliders:
    return take(padded, padded.shape > 0)
