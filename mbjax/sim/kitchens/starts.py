"""Where a robot starts its chore, and how it holds what it starts with."""

from collections.abc import Collection, Sequence

import numpy as np

from mbjax.sim import poses
from mbjax.sim.assets import colliders
from mbjax.sim.assets.things import Thing, placed_colliders
from mbjax.sim.chores.body import Body
from mbjax.sim.chores.chore import Act
from mbjax.sim.chores.planar import Base, azimuth, on_floor, stepped
from mbjax.sim.chores.surroundings import Surroundings
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.robots.robot import Joints
from mbjax.sim.scenes.arrangement import Rejected
from mbjax.sim.scenes.goals import NOTHING
from mbjax.sim.scenes.homes import Home

DISTANCE_M, CLEARANCE_M, LOAD_M = (1.0, 2.5), 0.03, 0.06
HIDDEN_RAD, IN_VIEW_RAD = np.radians(100), np.radians(25)  # Of the target's bearing: the least, and the most.
GRIP_M = 0.0005  # By which fingers start sunk into what they hold.


def draw_start(
    rng: np.random.Generator,
    body: Body,
    joints: Joints,
    first: Act,
    parking: Base,
    in_hands: Collection[int],
    home: Home,
    furniture: colliders.Colliders,
    props: Sequence[Thing],
) -> Base:
    """Facing away for a search, toward the target for a drive, and otherwise parked at it. `parking` is by role."""
    own, robot = placed_colliders([prop for slot, prop in enumerate(props) if slot not in in_hands])[0], body.robot
    owners = np.repeat((NOTHING, 0), (len(furniture.shape), len(own.shape)))
    around, posture = Surroundings(colliders.join([furniture, own]), owners), body.posture(np.zeros(3), joints)
    if not all(body.fits(around.without([0]), base[None])[0] for base in np.delete(parking, list(in_hands), 0)):
        raise Rejected("no_room_for_robot")
    role = first.call.to if first.call.target in in_hands else first.call.target
    if (anywhere := role in (*in_hands, NOTHING)) or first.skill.leads_to in ("seen", "at"):
        (room,), target = home.house.rooms, stepped(parking[role], robot.footprint_m[1] + 0.3)[:2]
        spots = rng.uniform(room.low, room.high, (256, 2))
        distance_m, room_m = np.linalg.norm(spots - target, axis=1), around.floor(()).room_m(spots)
        near = anywhere | ((DISTANCE_M[0] < distance_m) & (distance_m < DISTANCE_M[1]))
        spots = spots[near & (room_m > body.radius_m(posture, {}) + 0.1)][:1]
        bearings_rad = (HIDDEN_RAD, np.pi) if first.skill.leads_to == "seen" else (0, IN_VIEW_RAD)
        bases = np.column_stack([spots, azimuth(target - spots) + pick(rng, (-1, 1)) * between(rng, *bearings_rad)])
    else:
        bases = stepped(parking[role], -np.arange(0, 1, 0.08), *rng.uniform(-1, 1, 2) * (0.05, 0.1))
    spheres = np.vstack([robot.posed(joints).outline, posture.tools[:, :3]])
    radius_m = np.append(robot.outline.radius, [LOAD_M * bool(in_hands)] * 2) + CLEARANCE_M
    for base in bases:
        if around.room_m(poses.apply(on_floor(base), spheres), radius_m) > 0:
            return base
    raise Rejected("no_room_for_robot")


def closed_on(held: Thing, joints: Joints, strokes_m: Joints) -> Joints:
    """With one hand's fingers on a thing that is placed in its tool's frame."""
    across = np.linspace(-0.05, 0.05, 401)
    inside = held.asset.colliders.moved(held.pose).distances(np.outer(across, (0, 1, 0))).min(0) < 0
    return np.where(strokes_m > 0, strokes_m - np.ptp(across[inside]) / 2 + GRIP_M, joints)
