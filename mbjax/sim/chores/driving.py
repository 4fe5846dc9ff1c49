"""Skills of the base: searching, navigating and pushing."""

import numpy as np

from mbjax.sim import poses
from mbjax.sim.chores import sight
from mbjax.sim.chores.actor import Actor, GiveUp, Motions
from mbjax.sim.chores.body import hull
from mbjax.sim.chores.motion import Move, Options, eased
from mbjax.sim.chores.planar import Base, azimuth, from_base, on_floor, placed, stepped, turn, vectors, wrapped
from mbjax.sim.chores.registry import Call, skill
from mbjax.sim.chores.stances import OPTIONS, SAFETY_M, stow
from mbjax.sim.planning.plan import Phase
from mbjax.sim.scenes.goals import NOTHING

WANDER_M, WANDER_RAD = 0.15, np.radians(15)
ARM_SHIFT_M, HANDS_APART_M, TIP_M = 0.05, 0.16, 0.019
FORWARD = turn((0, 1, 0), np.pi / 2)  # A level hand with its camera on top.


@skill("Find the {target}.", leads_to="seen")
def search(actor: Actor, call: Call) -> Motions:
    """Turns on the spot until it faces the target, and drives up until that is large enough to see."""
    # Drawn before anything is known of the target, so that the first turn gives nothing away.
    either, off_rad = actor.rng.choice((-1, 1)), actor.rng.uniform(-WANDER_RAD, WANDER_RAD, 2)
    direction = {"either": either, "left": 1, "right": -1}[actor.pace.search]
    role, point = actor.roles[call.target], sight_point(actor, call.target)
    if not _sees(actor, call.target, actor.base[None], anyhow=True)[0]:
        if (way := actor.ways.to_turn()) is None:
            raise GiveUp
        yield actor.drive(way)
        turn_rad = (direction * (azimuth(point[:2] - actor.base[:2]) + off_rad[0] - actor.base[2])) % (2 * np.pi)
        step_rad = actor.pace.turn_rad_s * actor.robot.period_s
        ticks = round(turn_rad / step_rad)  # With whole ticks, its speed gives nothing away either.
        shares = eased((ticks - 0.5) * actor.robot.period_s, actor.robot.period_s)
        yield actor.drive(stepped(actor.base, turn_rad=direction * ticks * step_rad * shares))
    if _sees(actor, call.target, actor.base[None])[0]:
        return
    back_m, aside_m = actor.rng.uniform((0, -0.8), (1.0, 0.8), (OPTIONS // 3, 2)).T
    spots = stepped(role.parking.astype(float), -back_m, aside_m)
    spots[:, 2] = azimuth(point[:2] - spots[:, :2]) + off_rad[1]
    spots = spots[_sees(actor, call.target, spots) & actor.ways.can_turn(spots)]
    for spot in spots[np.linalg.norm((spots - actor.base)[:, :2], axis=1).argsort()[:4]]:
        if (way := actor.ways.to(spot, WANDER_M)) is not None:
            yield actor.drive(way)
            return
    raise GiveUp


@skill("Go to the {target}.", leads_to="at")
def navigate(actor: Actor, call: Call, safety_m: float = SAFETY_M) -> Motions:
    """Parks facing the furniture, shifted for the arm, and further back if a load or an open door needs the room."""
    parking = actor.roles[call.target].parking.astype(float)
    for back_m in (0, 0.06, 0.12, 0.25, 0.45, 0.7):
        goal = stepped(parking, SAFETY_M - safety_m - back_m, ARM_SHIFT_M * (2 * call.arm - 1))
        if (way := actor.ways.to(goal)) is not None:
            yield actor.drive(way)
            return
    raise GiveUp


@skill("Push the {target} to the {to}.", leads_to="pushed", target="object", to="any", hands="both free")
def push(actor: Actor, call: Call) -> Motions:
    """Holds both fists out behind the object, and drives."""
    yield from actor.attempt(lambda: _pushing(actor, call))
    yield from stow(actor, [0, 1], leaving=(call.target,))


def _pushing(actor: Actor, call: Call) -> Options:
    start, goal, rng = actor.pose(call.target), actor.volume(call.to), actor.rng
    line = np.append(start[:2], azimuth(goal[:2] - start[:2]))
    points = poses.apply(from_base(line, start), hull(actor.shapes[call.target]))
    rear_m, top_m = points[:, 0].min(), points[:, 2].max()
    out_m, drop_m, tilt_rad = rng.uniform((0.18, 0.04, 0), (0.45, 0.25, 0.7), (OPTIONS, 3)).T
    out_m += actor.robot.footprint_m[1]
    hand = poses.compose(FORWARD, turn((0, 1, 0), tilt_rad))
    fists = {arm: placed(vectors(out_m, (0.5 - arm) * HANDS_APART_M, top_m - drop_m), hand) for arm in (0, 1)}
    touch_m = rear_m - out_m - TIP_M
    end = stepped(line, touch_m + np.linalg.norm(goal[:2] - start[:2]))
    moves = [
        Move(Phase.PREGRASP, tools=fists, closed={0: True, 1: True}),
        Move(Phase.ARTICULATE, end, careful=True, wait_s=0.2, touching=(call.target,)),
    ]
    return Options(moves, out_m - drop_m + 0.2 * tilt_rad, stepped(line, touch_m - 0.06))


def sight_point(actor: Actor, role: int) -> np.ndarray:
    own = actor.roles[role]
    return own.landmark if own.prop == NOTHING else poses.apply(actor.pose(role), own.landmark)


def _sees(actor: Actor, role: int, bases: Base, anyhow: bool = False) -> np.ndarray:
    """Well inside the front picture, and unless `anyhow` also large and not hidden."""
    link, mount, fov_y_rad = (field[-len(actor.robot.mounts)] for field in actor.layout.setup.cameras[:3])
    cameras = poses.compose(on_floor(bases), poses.compose(actor.robot.posed(actor.posture.joints).links[link], mount))
    point = sight_point(actor, role)
    local = poses.apply(poses.invert(cameras), point)
    if anyhow:
        return np.abs(wrapped(azimuth(point[:2] - bases[:, :2]) - bases[:, 2])) < 0.6 * fov_y_rad
    near = -local[:, 2] < 0.85 * sight.range_m(actor.roles[role].area_m2, fov_y_rad)
    hidden = actor.around.hidden(cameras[:, :3], point, range(len(actor.shapes)))
    return sight.framed(local, 0.9 * fov_y_rad) & near & ~hidden
