"""Skills for drawers, doors and flaps. The hand grips the handle, and the base does the work."""

import math

import numpy as np

from mbjax.core.arrays import take
from mbjax.core.control import Failure
from mbjax.sim import poses
from mbjax.sim.chores.actor import LUCK, Actor, GiveUp, Motions
from mbjax.sim.chores.handling import EMPTY_GAP_M, HALF_TURN
from mbjax.sim.chores.motion import Move, Options
from mbjax.sim.chores.planar import Base, from_base, heading, on_floor, planar, stepped, turn, vectors
from mbjax.sim.chores.registry import Call, skill
from mbjax.sim.chores.stances import (
    OPTIONS,
    approaching,
    backed,
    draw_stances,
    kept_back,
    overhead,
    raised,
    sometimes,
    stow,
    usable,
)
from mbjax.sim.houses.house import joint_motion
from mbjax.sim.planning.plan import Phase
from mbjax.sim.poses import Pose

DEEPER_M = 0.008  # A handle that is pulled creeps toward the fingertips.
AJAR_RAD = math.radians(65)  # Just open, as the predicate has it.
HAND_M = 0.27  # From a wrist to its tool, roughly.
ARC_STEPS, FLAP_STEPS, BACK_OFF_M, FALL_S = 8, 3, 0.35, 1.0


@skill("Open the {target}.", leads_to="open", target="drawer", hands="one free", arm="left")
def open_drawer(actor: Actor, call: Call, travel_m: float = 0.33) -> Motions:
    yield from _swing(actor, call, travel_m)


@skill("Close the {target}.", leads_to="shut", target="drawer", hands="one free", arm="left")
def close_drawer(actor: Actor, call: Call) -> Motions:
    yield from _swing(actor, call, 0.003)


@skill("Open the {target}.", leads_to="open", target="door", hands="one free", arm="left")
def open_door(actor: Actor, call: Call, angle_deg: float = 80) -> Motions:
    yield from _swing(actor, call, math.radians(angle_deg))


@skill("Close the {target}.", leads_to="shut", target="door", hands="one free", arm="left")
def close_door(actor: Actor, call: Call) -> Motions:
    yield from _swing(actor, call, 0.01)


@skill("Open the {target}.", leads_to="open", target="flap", hands="one free", arm="left")
def open_flap(actor: Actor, call: Call, angle_deg: float = 22) -> Motions:
    """Leads the handle a little way with a level hand, lets go, and backs away while the door falls."""
    yield from actor.attempt(lambda: _leading(actor, call, math.radians(angle_deg)))
    yield from stow(actor, [call.arm])


def _swing(actor: Actor, call: Call, opening: float) -> Motions:
    if overhead(actor, call.target):  # Beside a fridge, the arm may have to settle for less.
        openings = iter(np.linspace(opening, min(opening, AJAR_RAD), len(LUCK)))
        yield from actor.attempt(lambda: _reaching_over(actor, call, next(openings)))
    else:
        yield from actor.attempt(lambda: _swinging(actor, call, opening))
    if actor.gap_m(call.arm) < EMPTY_GAP_M:
        raise GiveUp(Failure.EMPTY_GRASP)
    yield actor.grip({call.arm: False})
    yield from stow(actor, [call.arm], leaving=(call.target,))


def _swinging(actor: Actor, call: Call, opening: float) -> Options:
    """The base moves as one body with the leaf. Where furniture is in the way of that, the arm takes the door round."""
    role, arm, touching = call.target, call.arm, tuple(actor.contents(call.target))
    stances = _draw_stances(actor, call)
    ends = planar(poses.compose(_change(actor, role, opening), on_floor(stances)))
    fits = actor.body.fits(actor.around, stances) & actor.body.fits(actor.around.without(touching), ends)
    if fits.sum() > 2:
        chosen = actor.rng.choice(np.flatnonzero(fits), OPTIONS)
        swing = Move(Phase.ARTICULATE, ends[chosen], wait_s=0.3, touching=touching)
        return _gripping(actor, arm, stances[chosen], *_draw_grips(actor, role, stances[chosen]), [swing])

    def under(handle: Pose) -> Base:
        return usable(actor, draw_stances(actor, role, handle[:3], [arm], spread=1.5))

    handle = poses.compose(actor.pose(role), actor.roles[role].handle)
    stances, ends = under(handle), under(poses.compose(_change(actor, role, opening), handle))
    (grips, costs), moves = _draw_grips(actor, role, stances), []
    for share in np.linspace(0, 1, ARC_STEPS + 1)[1:]:
        change = _change(actor, role, actor.opening(role) + share * (opening - actor.opening(role)))
        bases = stances + share * (ends - stances)
        tools = from_base(bases, poses.compose(change, poses.compose(on_floor(stances), grips)))
        moves.append(Move(Phase.ARTICULATE, bases, {arm: tools}, careful=True, touching=touching))
    return _gripping(actor, arm, stances, grips, costs, moves)


def _reaching_over(actor: Actor, call: Call, opening: float) -> Options:
    """For a door over a counter. The base keeps the shoulder behind the wrist, as far as it has room to."""
    role, arm, now, rng = call.target, call.arm, actor.opening(call.target), actor.rng
    grips, costs = _draw_grips(actor, role, np.zeros(3))
    chosen = rng.choice(np.flatnonzero(np.isfinite(costs)), OPTIONS)
    grips, costs = grips[chosen], costs[chosen]
    easy = np.array([0.35, (1 - 2 * arm) * 0.3, 0])  # The wrist's x and y, and the hand's heading, in the base's frame.
    first, last = easy + rng.triangular(-1, 0, 1, (2, OPTIONS, 3)) * (0.2, 0.2, 1.2)
    # As the handle comes out, the base can give a tall neighbor more room.
    room_m, bases, tools = sometimes(actor, 0.1, 0.35) + 0.05, [], []
    for share in np.linspace(0, 1, ARC_STEPS + 1):
        angle_rad = now + share * (opening - now)
        grip = poses.compose(_change(actor, role, angle_rad), grips)
        (x, y, heading_rad), wrist = (first + share * (last - first)).T, backed(grip, HAND_M)
        behind = stepped(vectors(*wrist[:, :2].T, heading(grip) - heading_rad), -x, -y)
        bases.append(kept_back(actor, role, behind, room_m * np.sin(angle_rad)))
        tools.append(from_base(bases[-1], grip))
    wrists = backed(np.array(tools), HAND_M)
    costs += 20 * np.square(wrists[..., :2] - easy[:2]).sum(-1).max(0) + 0.3 * np.square(heading(wrists)).max(0)
    for base in bases[:: ARC_STEPS // 2]:
        costs[~actor.body.stands(actor.around, actor.posture._replace(base=base), {role, *actor.carried})] = np.inf
    moves = [
        Move(Phase.ARTICULATE, base, {arm: tool}, careful=True, touching=(role,))
        for base, tool in zip(bases[1:], tools[1:], strict=True)
    ]
    return _gripping(actor, arm, bases[0], tools[0], costs, moves)


def _leading(actor: Actor, call: Call, angle_rad: float) -> Options:
    role, arm = call.target, call.arm
    stances = usable(actor, _draw_stances(actor, call))
    grips, costs = _draw_grips(actor, role, stances)
    grips = poses.compose(grips, turn((1, 0, 0), sometimes(actor, -0.4, 0.4)))  # The bar is round.
    start, moves = poses.apply(actor.pose(role), actor.roles[role].handle[:3]), []
    for opening in np.linspace(0, angle_rad, FLAP_STEPS + 1)[1:]:
        way = poses.apply(_change(actor, role, opening), start) - start
        moves.append(Move(Phase.ARTICULATE, stances + way * (1, 1, 0), {arm: raised(grips, way[2])}, touching=(role,)))
    away = stances + way * (1, 1, 0) * (1 + BACK_OFF_M / np.linalg.norm(way[:2]))
    moves += [
        Move(Phase.OPEN, closed={arm: False}, wait_s=actor.robot.closing_s),
        Move(Phase.RETREAT, away, wait_s=FALL_S, touching=(role,)),
    ]
    return _gripping(actor, arm, stances, grips, costs, moves)


def _gripping(actor: Actor, arm: int, stances: Base, grips: Pose, costs: np.ndarray, then: list[Move]) -> Options:
    moves = [
        Move(Phase.GRASP, tools={arm: grips}, careful=True, wait_s=0.2),
        Move(Phase.CLOSE, closed={arm: True}, wait_s=actor.robot.closing_s + 0.1),
    ]
    return approaching(actor, stances, Move(Phase.PREGRASP, tools={arm: backed(grips, 0.07)}), moves + then, costs)


def _draw_stances(actor: Actor, call: Call) -> Base:
    """Those before the shut leaf, moved with it to where it stands."""
    role, shutting = call.target, _change(actor, call.target, 0)
    handle = poses.apply(poses.compose(shutting, actor.pose(role)), actor.roles[role].handle[:3])
    shut = np.vstack([draw_stances(actor, role, handle, [call.arm], spread) for spread in (1, 1.3)])
    return planar(poses.compose(poses.invert(shutting), on_floor(shut)))


def _draw_grips(actor: Actor, role: int, stances: Base) -> tuple[Pose, np.ndarray]:
    """A grip of the handle from each stance, in its frame, and its cost."""
    handle = poses.compose(actor.pose(role), actor.roles[role].handle)
    swivel_rad, flipped = actor.rng.triangular(-0.7, 0, 0.7, OPTIONS), actor.rng.random((OPTIONS, 1)) < 0.5
    grips = poses.compose(np.where(flipped, poses.compose(handle, HALF_TURN), handle), turn((0, 1, 0), swivel_rad))
    costs = np.where(poses.axes(grips)[:, 2, 0] > 0.5, np.inf, 0.3 * np.abs(swivel_rad))  # Not upside down.
    return from_base(stances, backed(grips, -DEEPER_M)), costs


def _change(actor: Actor, role: int, opening: float) -> Pose:
    """What takes a leaf, and whatever moves as one with it, to an opening."""
    hinge, leaf = take(actor.layout.hinges, role), actor.pose(role)
    motion = joint_motion(bool(hinge.slides), hinge.axis, min(opening, hinge.travel) - actor.opening(role))
    return poses.compose(poses.compose(leaf, motion), poses.invert(leaf))
