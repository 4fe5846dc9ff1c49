"""Scenes of a two-armed robot that has a chore to do in a kitchen."""

import numpy as np
from jaxtyping import Float

from mbjax.core.arrays import pad_rows, stack, take
from mbjax.sim import poses
from mbjax.sim.assets import colliders
from mbjax.sim.assets.things import Thing, placed_colliders
from mbjax.sim.chores.body import body_of
from mbjax.sim.chores.cast import CHAIR, HANDS, fill
from mbjax.sim.chores.chore import Chore
from mbjax.sim.chores.planar import Base, azimuth, on_floor, stepped
from mbjax.sim.chores.surroundings import Surroundings
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.houses.house import Fixture
from mbjax.sim.kitchens.placements import COUNTERS
from mbjax.sim.kitchens.plans import Kitchen, numbered_kitchen
from mbjax.sim.kitchens.staging import Staging
from mbjax.sim.robots.tool_control import ToolRobot
from mbjax.sim.scenes.arrangement import Arrangement, Draw, Rejected
from mbjax.sim.scenes.goals import MAX_ROLES, NOTHING, Roles
from mbjax.sim.scenes.homes import Homes
from mbjax.sim.scenes.layout import furniture_boxes
from mbjax.sim.scenes.placement import Placer, Spots, room_bounds
from mbjax.sim.scenes.randomization import draw_joints, light_room
from mbjax.sim.scenes.scene import Hinges
from mbjax.sim.tasks.phrases import Named

CLUTTERED = (*COUNTERS, "corner", "table", "shelf", "stove")
WORKSPACE_M = 0.42  # So much of the front of a surface that has a role stays clear.
START_M, START_CLEARANCE_M = (1.0, 2.5), 0.03
HIDDEN_RAD, IN_VIEW_RAD = np.radians(100), np.radians(25)  # Of the target's bearing: the least, and the most.
GRIP_M = 0.0005  # By which fingers start sunk into what they hold.
CHAIR_FRICTION = (0.12, 0.18)  # It has felt feet. Any more, and a push on its back tips it over.
# Ranges of damping and friction.
JOINTS = {"drawer": ((5, 20), (3, 10)), "door": ((0.2, 1), (0.3, 1)), "flap": ((3, 5), (0.8, 1.5))}


class Kitchens:
    def __init__(self, homes: Homes, robot: ToolRobot, chore: Chore) -> None:
        self.homes, self.robot, self.chore, self.cast, self.digest = homes, robot, chore, chore.cast, homes.digest

    def arrange(self, draw: Draw) -> Arrangement:
        cast, config, rng = self.cast, self.chore.config, draw.stream("layout")
        number = self.homes.number(draw)
        layout = config.layouts[number % len(config.layouts)]
        kitchen = numbered_kitchen(layout, draw.split, number)
        staging, paint = Staging(rng, draw.split, kitchen, cast), self.homes.painter(draw, kitchen.home)
        moving = [mechanism for role in cast.jointed if (mechanism := staging.places[role].mechanism)]
        leaves = [(item, staging.leaf_pose(role)) for role, item in zip(cast.jointed, moving, strict=True)]
        nouns, parts = staging.nouns(), kitchen.home.without(moving)
        props = [Named(paint(item.leaf._replace(pose=pose)), (item.kind,), None) for item, pose in leaves]
        for item, pose, _ in staging.objects.values():
            seat = Named(paint(Fixture(item.asset, pose, "wood", 0)), item.nouns, None)
            props.append(seat if item.category == CHAIR else self.homes.paint_item(rng, draw.split, item, pose))
        if CHAIR not in nouns.values() and rng.random() < 0.7:
            (seat,) = (place.surface.pose for place in kitchen.places if place.answers_to("under_table"))
            pose = poses.compose(seat, poses.upright((0, 0, -kitchen.chair.bounds[0, 2]), np.pi))
            parts.append(Fixture(kitchen.chair, pose, "wood", 0))
        fixtures, decor = tuple(map(paint, parts)), self._clutter(draw, kitchen, staging)

        roles = stack([staging.role(name, self.robot.footprint_m[1]) for name in cast.names])
        joints = draw_joints(self.homes.randomization, draw.stream("start joints"), self.robot)
        in_hands = {
            cast.names.index(role): HANDS.index(own.on) for role, own in config.objects.items() if own.on in HANDS
        }
        standing = [prop.thing for slot, prop in enumerate(props) if slot not in in_hands]
        base = self._start(rng, kitchen, roles, list(in_hands), joints, furniture_boxes(fixtures, decor), standing)
        tools = poses.compose(on_floor(base), body_of(self.robot).posture(base, joints).tools)
        for slot, arm in in_hands.items():
            thing, strokes_m = props[slot].thing, self.robot.strokes_m[arm]
            joints = np.where(strokes_m > 0, strokes_m - _width_m(thing) / 2 + GRIP_M, joints)
            props[slot] = props[slot]._replace(thing=thing._replace(pose=poses.compose(tools[arm], thing.pose)))

        room, (mass_kg, friction, center), hinges = kitchen.home.house.rooms[0], *self._dynamics(draw, staging)
        return Arrangement(
            base_pose=on_floor(base),
            props=tuple(props),
            mass_kg=mass_kg,
            friction=friction,
            grasps=roles.handle[:1],
            fixtures=fixtures,
            surface=0,
            decor=decor,
            bystanders=(),
            lighting=light_room(self.homes.randomization, draw, room, np.append((room.low + room.high) / 2, 0.9)),
            room=room_bounds(room),
            notes={
                "task": config.chore.name,
                "wording": [fill(text, nouns) for text in config.chore.instructions],
                "subtasks": [fill(act.sentence, nouns) for act in self.chore.acts],
                "phrases": {role: [(nouns[role], 1.0)] for role in cast.moving},
                "house": str(number),
                "room": room.kind,
                "layout": layout,
                # With these, a scene can be lit and painted afresh.
                "room_m": [*room.high.tolist(), room.height_m],
                "lamps": room.lamps.tolist(),
                "finishes": [
                    *(item.handle.finish for item in moving),
                    *(item.leaf.finish for item in moving),
                    *("wood" if nouns[role] == CHAIR else None for role in cast.objects),
                    *(part.finish for part in parts),
                ],
            },
            hinges=hinges,
            handles=tuple(paint(item.handle._replace(pose=pose)) for item, pose in leaves),
            joints=joints,
            center=center,
            goals=self.chore.goals(Roles(*(pad_rows(field, MAX_ROLES, "edge") for field in roles))),
        )

    def _start(
        self,
        rng: np.random.Generator,
        kitchen: Kitchen,
        roles: Roles,
        in_hands: list[int],
        joints: np.ndarray,
        furniture: colliders.Colliders,
        props: list[Thing],
    ) -> Base:
        """Facing away for a search, toward the target for a drive, and otherwise parked at it."""
        own, body, act = placed_colliders(props)[0], body_of(self.robot), self.chore.acts[0]
        around = Surroundings(
            colliders.join([furniture, own]), np.repeat((NOTHING, 0), (len(furniture.shape), len(own.shape)))
        )
        if not all(body.fits(around.without([0]), place[None])[0] for place in np.delete(roles.parking, in_hands, 0)):
            raise Rejected("no_room_for_robot")
        role = act.call.to if act.call.target in in_hands else act.call.target
        parking, posture = roles.parking[role], body.posture(np.zeros(3), joints)
        if act.skill.leads_to in ("seen", "at") or role in (*in_hands, NOTHING):
            room, target = kitchen.home.house.rooms[0], stepped(parking, self.robot.footprint_m[1] + 0.3)[:2]
            spots = rng.uniform(room.low, room.high, (256, 2))
            distance_m, roomy = np.linalg.norm(spots - target, axis=1), around.floor(()).room_m(spots)
            near = (START_M[0] < distance_m) & (distance_m < START_M[1]) | (role in (*in_hands, NOTHING))
            spots = spots[near & (roomy > body.radius_m(posture, {}) + 0.1)][:1]
            low_rad, high_rad = (HIDDEN_RAD, np.pi) if act.skill.leads_to == "seen" else (0, IN_VIEW_RAD)
            bases = np.column_stack(
                [spots, azimuth(target - spots) + pick(rng, (-1, 1)) * between(rng, low_rad, high_rad)]
            )
        else:
            bases = stepped(parking, -np.arange(0, 1, 0.08), *rng.uniform(-1, 1, 2) * (0.05, 0.1))
        spheres = np.vstack([self.robot.posed(joints).outline, posture.tools[:, :3]])
        radius_m = np.append(self.robot.outline.radius, [0.06 * bool(in_hands)] * 2)
        for base in bases:
            if around.room_m(poses.apply(on_floor(base), spheres), radius_m + START_CLEARANCE_M) > 0:
                return base
        raise Rejected("no_room_for_robot")

    def _clutter(self, draw: Draw, kitchen: Kitchen, staging: Staging) -> tuple[Thing, ...]:
        """Of no kind that the chore names."""
        rng, objects, things = draw.stream("decor"), self.homes.objects, []
        busy = {id(place) for place in (*staging.places.values(), *(own.place for own in staging.objects.values()))}
        places = [place for place in kitchen.places if place.surface.kind in CLUTTERED]
        for _ in range(objects.config.decor):
            place, item = (
                pick(rng, places),
                objects.draw(rng, draw.split, pick(rng, ("decor", "pickup", "pickup", "receptacle"))),
            )
            surface, clear_m = place.surface, (WORKSPACE_M + item.asset.radius_m) * (id(place) in busy)

            def behind(
                spots: Spots, surface: poses.Pose = surface.pose, most_m: float = surface.half_m[1] - clear_m
            ) -> np.ndarray:
                return poses.apply(poses.invert(surface), spots)[:, 1] < most_m

            if (
                pose := staging.placers.setdefault(id(place), Placer(surface)).place(rng, item.asset, 0.04, behind)
            ) is not None:
                named = self.homes.paint_item(rng, draw.split, item, pose)
                things += [named.thing] * (not any(map(named.answers_to, staging.nouns().values())))
        return tuple(things)

    def _dynamics(self, draw: Draw, staging: Staging) -> tuple[tuple[np.ndarray, ...], Hinges]:
        """Each prop's mass, friction and center of mass, and its joint."""
        rng, config, rows, hinges = draw.stream("loads"), self.chore.config, [], []

        def drawn(low: float, high: float) -> float:
            return between(rng, low, high) if self.homes.randomization.dynamics else (low + high) / 2

        for role, opening in staging.openings.items():
            item = staging.places[role].mechanism
            assert item is not None
            rows.append((item.mass_kg, 1.0, item.leaf.asset.colliders.pose[-4 if item.slides else 0, :3]))
            forces = (drawn(*span) for span in JOINTS[self.cast.closure(role) or ""])
            hinges.append(Hinges(item.slides, item.axis, item.travel, 0.0, *forces, start=opening, falls=True))
        for role, (item, _, _) in staging.objects.items():
            own_mass = item.category == CHAIR or config.objects[role].on in config.objects
            friction = drawn(*(CHAIR_FRICTION if item.category == CHAIR else config.friction))
            center = [drawn(-config.off_center_m, config.off_center_m) for _ in range(3)]
            rows.append((item.mass_kg if own_mass else drawn(*config.mass_kg), friction, center))
            hinges.append(take(Hinges.free(1), 0)._replace(start=0.0, falls=True))
        return tuple(map(np.array, zip(*rows, strict=True))), stack(hinges)


def _width_m(held: Thing) -> Float[np.ndarray, ""]:
    """Between the fingers, of a thing in its tool's frame."""
    across = np.linspace(-0.05, 0.05, 401)
    inside = held.asset.colliders.moved(held.pose).distances(np.outer(across, (0, 1, 0))).min(0) < 0
    return np.ptp(across[inside])
