"""What skills share: where the base may stand to work, and how the hands come back from it."""

import numpy as np
from jaxtyping import Float

from mbjax.sim import poses
from mbjax.sim.assets.colliders import Shape
from mbjax.sim.chores.actor import Actor, Motions
from mbjax.sim.chores.body import hull
from mbjax.sim.chores.motion import Move, Options
from mbjax.sim.chores.planar import (
    UP,
    Base,
    from_base,
    heading,
    on_floor,
    placed,
    planar,
    righted,
    shift,
    stepped,
    turn,
    vectors,
    wrapped,
)
from mbjax.sim.planning.plan import Phase
from mbjax.sim.poses import Pose

OPTIONS, STANCES = 384, 64
SAFETY_M = 0.12  # Between a parked base and the furniture.
LEAST_GAP_M = 0.04  # And for one that is at work.
HANDLE_ROOM_M = 0.15
OVERHEAD_M = 1.25  # A place with a higher floor hangs behind a counter, at the very end of an arm's reach.
CARRYING_M = (1.0, 1.1)  # The height of a load's underside, which clears every counter.


def draw_stances(
    actor: Actor, role: int, point: Float[np.ndarray, "3"], arms: list[int], spread: float = 1.0, out_m: float = 0.0
) -> Float[np.ndarray, "option 3"]:
    """Poses of the base before a role's furniture, `out_m` further out, with the arms about in line with a point.

    The first is the present one, if that is near. `spread` scales how far they are shifted and turned.
    """
    rng, parking = actor.rng, actor.roles[role].parking.astype(float)
    aside_m, yaw_rad = spread * rng.triangular((-0.35, -0.6), 0, (0.35, 0.6), (STANCES, 2)).T
    gap_m = LEAST_GAP_M + rng.exponential(0.02 if overhead(actor, role) else 0.11, STANCES)
    back_m = _back_m(actor, out_m + gap_m, yaw_rad)
    x, y, _ = from_base(parking, poses.upright(point))[:3]
    line_m = actor.body.home.tools[arms, 1].mean() + aside_m
    stances = stepped(parking, -back_m, y - (x + back_m) * np.tan(yaw_rad) - line_m / np.cos(yaw_rad), yaw_rad)
    if np.linalg.norm(actor.base[:2] - stances[:, :2], axis=1).min() < 0.15:
        stances[:8] = actor.base
    return stances


def kept_back(actor: Actor, role: int, bases: Base, more_m: np.ndarray) -> Base:
    """Moves them straight away from a role's furniture, until they leave the least gap and `more_m`."""
    parking = actor.roles[role].parking.astype(float)
    ahead_m, left_m, yaw_rad = planar(from_base(parking, on_floor(bases))).T
    return stepped(parking, np.minimum(ahead_m, -_back_m(actor, LEAST_GAP_M + more_m, yaw_rad)), left_m, yaw_rad)


def overhead(actor: Actor, role: int) -> bool:
    return actor.volume(role)[2] - actor.roles[role].half_m[2] > OVERHEAD_M


def usable(actor: Actor, stances: Float[np.ndarray, "stance 3"]) -> Float[np.ndarray, "option 3"]:
    """`OPTIONS` draws from those with room for the robot, or from all if there are none."""
    fits = actor.body.fits(actor.around, stances)
    return actor.rng.choice(stances[fits] if fits.any() else stances, OPTIONS)


def effort(actor: Actor, stances: Base) -> Float[np.ndarray, " option"]:
    """Of getting there, in meters."""
    away = stances - actor.base
    return np.linalg.norm(away[:, :2], axis=1) + 0.3 * np.abs(wrapped(away[:, 2]))


def sometimes(actor: Actor, low: float, high: float) -> Float[np.ndarray, " option"]:
    """0 for half of the options."""
    return actor.rng.uniform(low, high, OPTIONS) * (actor.rng.random(OPTIONS) < 0.5)


def raised(pose: Pose, height_m: np.ndarray | float) -> Pose:
    return poses.compose(shift(z=height_m), pose)


def backed(tool: Pose, distance_m: np.ndarray | float) -> Pose:
    return poses.compose(tool, shift(z=-np.asarray(distance_m)))


def arms_holding(actor: Actor, role: int) -> list[int]:
    return [arm for arm, held in actor.holding.items() if held == role]


def carrying_to(actor: Actor, role: int, goal: Pose) -> dict[int, Pose]:
    """The tools' poses that bring a held object to a pose in the base's frame."""
    change = poses.compose(goal, poses.invert(from_base(actor.base, actor.pose(role))))
    return {arm: poses.compose(change, actor.posture.tools[arm]) for arm in arms_holding(actor, role)}


def stood_up(actor: Actor, role: int, heading_rad: np.ndarray) -> Pose:
    """A held object's turn in the base's frame, upright, with a lone hand that holds it heading so."""
    arm, *other = arms_holding(actor, role)
    upright = _steadied(actor, role)
    turn_rad = heading_rad - heading(carrying_to(actor, role, upright)[arm])
    return poses.compose(turn(UP, turn_rad * (not other)), upright)


def underside_m(actor: Actor, role: int) -> float:
    """How far a held object reaches below its origin, once it is stood up."""
    return -(hull(actor.shapes[role]) @ poses.axes(_steadied(actor, role))[2]).min()


def _steadied(actor: Actor, role: int) -> Pose:
    """Upright in the base's frame. What is round swings between the fingers, and is left as it hangs."""
    pose = from_base(actor.base, actor.pose(role))
    return pose if (actor.shapes[role].shape == Shape.SPHERE).any() else righted(pose)


def stow(actor: Actor, arms: list[int], leaving: tuple[int, ...] = (), over_m: float = 0.0) -> Motions:
    """Brings hands home, and what they hold before the chest.

    They first draw back from the roles in `leaving`, and if they can, rise to the height `over_m`.
    """
    yield from actor.attempt(lambda: _stowing(actor, arms, leaving, over_m))


def approaching(actor: Actor, stances: Base, first: Move, rest: list[Move], costs: np.ndarray) -> Options:
    """The first move is made at the stances or some way behind them, and the rest there."""
    back_m = sometimes(actor, 0.05, 0.35)
    starts = stepped(stances, -back_m)
    return Options([first, Move(first.phase, stances), *rest], costs + effort(actor, starts) + back_m, starts)


def _back_m(actor: Actor, gap_m: np.ndarray | float, yaw_rad: np.ndarray) -> np.ndarray:
    """How far behind its parking pose a turned base leaves such a gap."""
    _, ahead_m, side_m = actor.robot.footprint_m
    return gap_m - SAFETY_M + ahead_m * (np.cos(yaw_rad) - 1) + side_m * np.abs(np.sin(yaw_rad))


def _stowing(actor: Actor, arms: list[int], leaving: tuple[int, ...], over_m: float) -> Options:
    rng, tools, home = actor.rng, actor.posture.tools, actor.body.home.tools
    rise_m, back_m = sometimes(actor, 0.01, 0.25), sometimes(actor, 0.05, 0.6)
    draw_m = sometimes(actor, 0.02, 0.1) * bool(leaving)
    back_m += 0.08 * (draw_m + rise_m == 0) * bool(leaving)
    left_m = back_m * sometimes(actor, -1, 1)
    goals, costs = {arm: home[arm] for arm in arms}, rise_m + back_m + np.abs(left_m) - draw_m
    costs += 4 * np.maximum(over_m - tools[arms[0], 2] - rise_m, 0)
    if any(role < len(actor.cast.jointed) for role in leaving):
        costs -= 2 * np.minimum(back_m, HANDLE_ROOM_M)  # Or a hand would catch the handle as the base sets off.
    for role in {actor.holding[arm] for arm in arms if arm in actor.holding}:
        own = arms_holding(actor, role)
        out_m, aside_m, heading_rad = rng.uniform((0, 0.05, -0.7), (0.25, 0.15, 0.7), (OPTIONS, 3)).T
        turned = carrying_to(actor, role, placed(np.zeros(3), stood_up(actor, role, heading_rad)))
        x = home[own, 0].mean() - np.mean([tool[:, 0] for tool in turned.values()], axis=0) + out_m
        # One hand keeps its load on its own side, which leaves the other room to work.
        y = np.sign(home[own, 1]).sum() * (actor.roles[role].half_m[0] + aside_m)
        place = vectors(x, y, rng.uniform(*CARRYING_M, OPTIONS) + underside_m(actor, role))
        goals |= {arm: poses.compose(shift(*place.T), tool) for arm, tool in turned.items()}
        costs += 2 * out_m + 0.1 * np.abs(heading_rad)
    drawn = {arm: backed(tools[arm], draw_m) for arm in arms}
    moves = [
        Move(Phase.RETREAT, tools=drawn, touching=leaving),
        Move(Phase.RETREAT, tools={arm: raised(tool, rise_m) for arm, tool in drawn.items()}),
        Move(Phase.RETREAT, stepped(actor.base, -back_m, left_m)),
        Move(Phase.HOME, tools=goals, closed={arm: False for arm in arms if arm not in actor.holding}),
    ]
    return Options(moves, costs)
