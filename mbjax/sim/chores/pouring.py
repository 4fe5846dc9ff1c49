"""The skill of pouring. There is no fluid, but what lies in the source does fall out."""

import math

import numpy as np

from mbjax.sim import poses
from mbjax.sim.chores.actor import Actor, Motions
from mbjax.sim.chores.motion import Move, Options
from mbjax.sim.chores.planar import UP, Base, from_base, placed, stepped, turn, vectors
from mbjax.sim.chores.registry import Call, skill
from mbjax.sim.chores.stances import (
    OPTIONS,
    arms_holding,
    carrying_to,
    draw_stances,
    effort,
    sometimes,
    stood_up,
    stow,
    usable,
)
from mbjax.sim.planning.plan import Phase
from mbjax.sim.poses import Pose

SPILL_M = 0.05  # How far inside a wide vessel's rim the lip ends up.
TILTS = (0, 0.35, 0.7, 1)  # Shares of the angle, at which the lip is brought ever nearer.


@skill("Pour from the {target} into the {to}.", leads_to="poured", target="object", to="object", hands="holds")
def pour(actor: Actor, call: Call, angle_deg: float = 65, hold_s: float = 1.0) -> Motions:
    yield from actor.attempt(lambda: _pouring(actor, call, math.radians(angle_deg), hold_s))
    yield from stow(actor, sorted({call.arm, *arms_holding(actor, call.to)}))


def _pouring(actor: Actor, call: Call, angle_rad: float, hold_s: float) -> Options:
    rng, own, other, inward = actor.rng, actor.roles[call.target], actor.roles[call.to], 2 * call.arm - 1
    stances, offering, volume = _offering(actor, call)
    rim = poses.apply(volume, (0, 0, other.half_m[2]))
    # It tips toward `way`, which a roll of the wrist does best.
    heading_rad, off_rad = inward * rng.triangular(-0.8, 0.3, 1.1, OPTIONS), rng.triangular(-2, 0, 0.8, OPTIONS)
    off_rad, spin_rad = off_rad + sometimes(actor, -np.pi, np.pi), sometimes(actor, -1.5, 1.5)
    way_rad, over_m = heading_rad + inward * (np.pi / 2 + off_rad), rng.uniform(0.045, 0.085, OPTIONS)
    way = vectors(np.cos(way_rad), np.sin(way_rad), 0)
    upright = placed(np.zeros(3), stood_up(actor, call.target, heading_rad))
    clear_m, keys = max(2 * (own.half_m[2] - other.half_m[2]), 0) + 0.02, []
    apart_m = rng.uniform(0.07, 0.2, OPTIONS)  # As it starts to tip.
    for share in TILTS:
        tipping = turn(np.cross(UP, way), share * angle_rad)
        short_m = max(other.half_m[0] - SPILL_M, 0) + (1 - share) * apart_m
        aim = rim - short_m[:, None] * way + vectors(0, 0, over_m + (1 - share) * clear_m)
        spun = poses.compose(turn(UP, share * spin_rad), upright)  # It may turn about its own axis as it tips.
        lip = poses.apply(poses.compose(spun, own.pose), (0, 0, own.half_m[2])) + own.half_m[0] * way
        tipped = placed(aim - poses.apply(tipping, lip), poses.compose(tipping, spun))
        keys.append(carrying_to(actor, call.target, tipped))
    moves = [
        Move(Phase.PREPLACE, tools=keys[0] | offering),
        *(Move(Phase.POUR, tools=key, wait_s=hold_s * (key is keys[-1])) for key in (*keys[1:], *keys[-2::-1])),
    ]
    return Options(
        moves, effort(actor, stances) + 0.1 * (np.abs(off_rad) + np.abs(spin_rad)) - apart_m - 2 * over_m, stances
    )


def _offering(actor: Actor, call: Call) -> tuple[Base, dict[int, Pose], Pose]:
    """Stances, the goals of a hand that holds the vessel out, and the vessel's volume as the base then sees it."""
    vessel, rng, inward = call.to, actor.rng, 2 * call.arm - 1
    if not arms_holding(actor, vessel):
        stances = usable(actor, draw_stances(actor, vessel, actor.pose(vessel)[:3], [0, 1]))
        return stances, {}, from_base(stances, actor.volume(vessel))
    out_m, aside_m, height_m, heading_rad = rng.uniform((0.05, 0, 0.95, 0), (0.3, 0.16, 1.1, 1.1), (OPTIONS, 4)).T
    spot = vectors(actor.body.home.tools[call.arm, 0] + out_m, inward * aside_m, height_m)
    offered = placed(spot, stood_up(actor, vessel, -inward * heading_rad))
    stances = stepped(actor.base, -sometimes(actor, 0.05, 0.3))
    return stances, carrying_to(actor, vessel, offered), poses.compose(offered, actor.roles[vessel].pose)
