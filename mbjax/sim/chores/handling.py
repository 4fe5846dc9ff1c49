"""Skills that take objects up and put them down."""

import functools

import numpy as np

from mbjax.core.control import Failure
from mbjax.sim import poses
from mbjax.sim.assets.colliders import Colliders
from mbjax.sim.assets.grasps import find_grasps
from mbjax.sim.chores.actor import Actor, GiveUp, Motions
from mbjax.sim.chores.body import HAND_MARGIN_M, hull
from mbjax.sim.chores.driving import FORWARD, TIP_M
from mbjax.sim.chores.motion import Move, Options
from mbjax.sim.chores.planar import UP, from_base, heading, placed, shift, turn, vectors, wrapped
from mbjax.sim.chores.registry import Call, skill
from mbjax.sim.chores.stances import (
    OPTIONS,
    approaching,
    arms_holding,
    backed,
    carrying_to,
    draw_stances,
    overhead,
    raised,
    sometimes,
    stood_up,
    stow,
    underside_m,
    usable,
)
from mbjax.sim.kitchens.placements import PLACEMENTS
from mbjax.sim.planning.plan import Phase
from mbjax.sim.poses import Pose
from mbjax.sim.scenes.goals import NOTHING

TRIES, EMPTY_GAP_M, LIFT_M = 3, 0.002, 0.025
TILTS_RAD = np.radians([[15, -15, 35, -35], [55, -55, 75, -75]])  # From the vertical. Each row is searched apart.
DEPTHS_M = np.array([0.01, 0, -0.011, -0.02])  # Past where a grasp was found.
INSETS_M = (0.025, 0.055)  # From the edge of a surface, and from the wall of a container.
DROP_M, PRESS_M, OVER_RIM_M = 0.008, 0.025, 0.05
LEAN_RAD = 0.35
HALF_TURN = turn(UP, np.pi)


def grasps_of(shape: Colliders) -> Pose:
    """In the object's frame, both ways round."""
    return _grasps(shape.shape.tobytes(), shape.size.tobytes(), shape.pose.tobytes())


@functools.lru_cache(512)
def _grasps(shape: bytes, size: bytes, pose: bytes) -> Pose:
    fields = (np.frombuffer(own, np.float32).reshape(-1, width).astype(float) for own, width in ((size, 3), (pose, 7)))
    colliders = Colliders(np.frombuffer(shape, np.int32), *fields)
    found = np.vstack([find_grasps(colliders, tilts) for tilts in TILTS_RAD]).astype(float)
    return np.vstack([found, poses.compose(found, HALF_TURN)])


@skill("Pick up the {target}.", leads_to="held", target="object", hands="takes")
def grasp(actor: Actor, call: Call, standoff_m: float = 0.1) -> Motions:
    for _ in range(TRIES):
        yield from actor.attempt(lambda: _grasping(actor, call, standoff_m))
        if actor.gap_m(call.arm) > EMPTY_GAP_M:
            actor.hold(actor.holding | {call.arm: call.target})
            yield from stow(actor, [call.arm])
            return
        actor.retries += 1
        yield actor.grip({call.arm: False})
        yield from stow(actor, [call.arm], leaving=(call.target,))
    raise GiveUp(Failure.EMPTY_GRASP)


@skill("Lift the {target} with both hands.", leads_to="held", target="object", hands="takes with both")
def squeeze(actor: Actor, call: Call) -> Motions:
    """Presses the tips of both fists on opposite sides, above the center of mass."""
    yield from actor.attempt(lambda: _squeezing(actor, call.target))
    actor.hold({0: call.target, 1: call.target})
    yield from stow(actor, [0, 1])


@skill("Put the {target} on the {to}.", leads_to="on", target="object", to="any", hands="lets go")
def place(actor: Actor, call: Call) -> Motions:
    yield from _release(actor, call, 0.012)


@skill("Put the {target} in the {to}.", leads_to="in", target="object", to="any", hands="lets go")
def drop(actor: Actor, call: Call) -> Motions:
    """Lets go as low over the container's floor as the hand can get."""
    yield from _release(actor, call, 0.03 + min(1.5 * _rim_m(actor, call.to), 0.5))


def _grasping(actor: Actor, call: Call, standoff_m: float) -> Options:
    role, arm, out_m = call.target, call.arm, _sticking_out_m(actor, call.target)
    stances = usable(actor, draw_stances(actor, role, actor.pose(role)[:3], [arm], out_m=out_m))
    tools, costs = _draw_grasps(actor, role, stances)
    ready = Move(Phase.PREGRASP, tools={arm: backed(tools, standoff_m * actor.rng.uniform(0.5, 1, OPTIONS))})
    moves = [
        Move(Phase.GRASP, tools={arm: tools}, careful=True, wait_s=0.2),
        Move(Phase.CLOSE, closed={arm: True}, wait_s=actor.robot.closing_s + 0.1),
        Move(Phase.LIFT, tools={arm: raised(tools, LIFT_M)}, careful=True, wait_s=0.2, touching=(role,)),
    ]
    return approaching(actor, stances, ready, moves, costs)


def _squeezing(actor: Actor, role: int) -> Options:
    stances = usable(actor, draw_stances(actor, role, actor.pose(role)[:3], [0, 1], spread=0.15))
    local, points = from_base(stances, actor.pose(role)), hull(actor.shapes[role])
    toe_rad, tilt_rad, share = actor.rng.uniform((0.2, 0, 0.4), (0.7, 0.6, 0.7), (OPTIONS, 3)).T
    half_m, height_m = poses.apply(local[:, None], points)[..., 1].max(1) - local[:, 1], share * points[:, 2].max()

    def fists(gap_m: np.ndarray | float, rise_m: float = 0.0) -> dict[int, Pose]:
        hands = {}
        for arm, side in enumerate((1, -1)):
            hand = poses.compose(turn(UP, -side * toe_rad), poses.compose(FORWARD, turn((0, 1, 0), tilt_rad)))
            tip = local[:, :3] + vectors(0, side * (half_m + gap_m + 0.012), height_m + rise_m)
            hands[arm] = backed(placed(tip, hand), TIP_M)
        return hands

    ready = Move(Phase.PREGRASP, tools=fists(actor.rng.uniform(0.05, 0.09, OPTIONS), 0.03), closed={0: True, 1: True})
    moves = [
        Move(Phase.GRASP, tools=fists(0.01), touching=(role,)),
        Move(Phase.CLOSE, tools=fists(-PRESS_M), careful=True, wait_s=0.3, touching=(role,)),
        Move(Phase.LIFT, tools=fists(-PRESS_M, LIFT_M), careful=True, wait_s=0.2, touching=(role,)),
    ]
    return approaching(actor, stances, ready, moves, tilt_rad)


def _release(actor: Actor, call: Call, highest_m: float) -> Motions:
    role, arms = call.target, arms_holding(actor, call.target)
    yield from actor.attempt(lambda: _lowering(actor, call, DROP_M + highest_m * actor.rng.random(OPTIONS) ** 2))
    actor.hold({arm: held for arm, held in actor.holding.items() if held != role})
    actor.roles[role] = actor.roles[role]._replace(parking=actor.roles[call.to].parking)
    if len(arms) == 1:
        yield actor.grip({call.arm: False})
    else:
        apart_m = np.linspace(3, 1.2, 8) * PRESS_M
        tools = {arm: poses.compose(shift(y=(1 - 2 * arm) * apart_m), actor.posture.tools[arm]) for arm in arms}
        yield from actor.attempt(lambda: Options([Move(Phase.OPEN, None, tools, touching=(role,))], -apart_m))
    rim_m = actor.volume(call.to)[2] + actor.roles[call.to].half_m[2]
    yield from stow(actor, arms, (role,), (rim_m + OVER_RIM_M) * bool(_rim_m(actor, call.to)))


def _lowering(actor: Actor, call: Call, heights_m: np.ndarray) -> Options:
    role, rng, arms, half_m = call.target, actor.rng, arms_holding(actor, call.target), actor.roles[call.to].half_m
    room_m = np.maximum(half_m[:2] - actor.roles[role].half_m[0] - INSETS_M[bool(_rim_m(actor, call.to))], 0)
    if actor.cast.names[call.to] in actor.cast.objects:
        x, y = 0.6 * room_m[:, None] * rng.uniform(-1, 1, (2, OPTIONS))
    else:  # Near the front, which is toward +y, and about one spot along it.
        x = (rng.uniform(-1, 1) * room_m[0] + rng.normal(0, 0.06, OPTIONS)).clip(-room_m[0], room_m[0])
        y = room_m[1] - min(2 * room_m[1], 0.05 if overhead(actor, call.to) else 0.2) * rng.random(OPTIONS) ** 2
    spots = poses.apply(actor.volume(call.to), vectors(x, y, heights_m + underside_m(actor, role) - half_m[2]))
    spread, out_m = 1 if len(arms) == 1 else 0.15, _sticking_out_m(actor, call.to)
    stances = usable(actor, draw_stances(actor, call.to, spots.mean(0), arms, spread, out_m))
    heading_rad = rng.triangular(-0.9, 0, 0.9, OPTIONS)
    goal = placed(from_base(stances, shift(*spots.T))[:, :3], stood_up(actor, role, heading_rad))
    lean_rad = 0.0
    if overhead(actor, call.to):  # A hand that points steeply down gets there only by leaning its load back.
        lean_rad = sometimes(actor, 0.1, LEAN_RAD)
        goal = placed(
            raised(goal, lean_rad * actor.roles[role].half_m[0])[:, :3], poses.compose(turn((0, 1, 0), -lean_rad), goal)
        )
    over_rim_m = np.maximum(_rim_m(actor, call.to) - heights_m, 0)
    tools, rise_m = carrying_to(actor, role, goal), 0.02 + sometimes(actor, 0, 0.2) + over_rim_m
    ready = Move(Phase.PREPLACE, tools={arm: raised(tool, rise_m) for arm, tool in tools.items()})
    costs = (
        0.5 * rise_m + 3 * heights_m + 2 * lean_rad + 0.1 * np.abs(heading_rad) + np.abs(goal[:, 1]) * (len(arms) - 1)
    )
    core_m = min(actor.roles[role].half_m[0], underside_m(actor, role))  # A load's points could straddle a thin thing.
    costs[actor.around.room_m(spots[:, None], core_m, actor.carried) < 0] = np.inf
    return approaching(actor, stances, ready, [Move(Phase.PLACE, tools=tools, careful=True, wait_s=0.2)], costs)


def _rim_m(actor: Actor, role: int) -> float:
    """How high a container's walls are above its floor. What has no walls or is entered from the front has 0."""
    name, config = actor.cast.names[role], actor.cast.config
    walled = name in config.objects or any(PLACEMENTS[placement].walled for placement in config.places[name])
    return 2 * actor.roles[role].half_m[2] * walled


def _sticking_out_m(actor: Actor, role: int) -> float:
    """How far an open drawer keeps the base from a role that is it, or is in it."""
    drawers = (own for own in range(len(actor.cast.jointed)) if actor.roles[own].carrier != NOTHING)
    return next((actor.opening(drawer) for drawer in drawers if role in actor.contents(drawer)), 0.0)


def _draw_grasps(actor: Actor, role: int, stances: np.ndarray) -> tuple[Pose, np.ndarray]:
    """One that suits each stance, in its frame, with its cost."""
    grasps = poses.compose(actor.pose(role), grasps_of(actor.shapes[role]))
    down, _, approach = np.moveaxis(poses.axes(grasps), -1, 0)
    facing = np.abs(wrapped(heading(grasps) - actor.roles[role].parking[2])) < 1.3
    grasps, approach = (field[facing & (down[:, 2] < 0.2)] for field in (grasps, approach))
    # Each goes as deep as there is room for.
    deep = backed(grasps[:, None], -DEPTHS_M)
    clear = actor.around.room_m(poses.apply(deep[:, :, None], actor.body.hand)) > HAND_MARGIN_M
    if not (kept := clear.any(1)).any():
        raise GiveUp
    depth, tilt_rad = clear[kept].argmax(1), np.arcsin(-approach[kept, 2].clip(-1, 1))
    grasps = deep[kept, depth]
    low_rad, high_rad = np.radians(actor.cast.config.objects[actor.cast.names[role]].grasp_tilt_deg)
    off_center_m = np.linalg.norm((grasps - actor.pose(role))[:, :3], axis=1)
    costs = 2 * np.abs(tilt_rad - tilt_rad.clip(low_rad, high_rad)) + 8 * off_center_m + 0.15 * depth
    costs = costs + 0.25 * np.abs(wrapped(heading(grasps) - stances[:, 2:]))
    chosen = (costs - 0.15 * actor.rng.gumbel(size=costs.shape)).argmin(1)
    return from_base(stances, grasps[chosen]), costs[np.arange(len(stances)), chosen]
