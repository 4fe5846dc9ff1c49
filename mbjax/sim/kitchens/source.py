"""Scenes of a two-armed robot that has a chore to do in a kitchen."""

import numpy as np

from mbjax.core.arrays import pad_rows, stack, take
from mbjax.sim import poses
from mbjax.sim.assets.item import Use
from mbjax.sim.assets.things import Thing
from mbjax.sim.chores.body import body_of
from mbjax.sim.chores.cast import CHAIR, HANDS, fill
from mbjax.sim.chores.chore import Chore
from mbjax.sim.chores.planar import on_floor
from mbjax.sim.houses.draws import between, pick
from mbjax.sim.houses.house import Fixture
from mbjax.sim.kitchens.moving import badly_parked, pulled_out
from mbjax.sim.kitchens.placements import COUNTERS
from mbjax.sim.kitchens.plans import Kitchen, numbered_kitchen
from mbjax.sim.kitchens.staging import Staging
from mbjax.sim.kitchens.starts import closed_on, draw_start
from mbjax.sim.robots.tool_control import ToolRobot
from mbjax.sim.scenes.arrangement import Arrangement, Draw, Rejected
from mbjax.sim.scenes.goals import MAX_ROLES, Roles
from mbjax.sim.scenes.homes import Homes
from mbjax.sim.scenes.layout import KITCHEN_BOXES, furniture_boxes
from mbjax.sim.scenes.placement import room_bounds
from mbjax.sim.scenes.randomization import draw_joints, light_room
from mbjax.sim.scenes.scene import Hinges
from mbjax.sim.tasks.phrases import Named

CLUTTERED = (*COUNTERS, "corner", "table", "shelf", "stove")
CLUTTER: tuple[Use, ...] = ("decor", "pickup", "pickup", "receptacle")
WORKSPACE_M = 0.42  # So much of the front of a surface that has a role stays clear.
CHAIR_FRICTION = (0.12, 0.18)  # It has felt feet. Any more, and a push on its back tips it over.
# Ranges of damping and friction.
JOINTS = {"drawer": ((5, 20), (3, 10)), "door": ((0.2, 1), (0.3, 1)), "flap": ((3, 5), (0.8, 1.5))}


class Kitchens:
    def __init__(self, homes: Homes, robot: ToolRobot, chore: Chore) -> None:
        self.homes, self.robot, self.chore, self.cast, self.digest = homes, robot, chore, chore.cast, homes.digest

    def arrange(self, draw: Draw) -> Arrangement:
        return self._arrange(draw, None)

    def move(self, draw: Draw, rng: np.random.Generator) -> Arrangement:
        return self._arrange(draw, rng)

    def _arrange(self, draw: Draw, mover: np.random.Generator | None) -> Arrangement:
        cast, config, rng = self.cast, self.chore.config, draw.stream("layout")
        number = self.homes.number(draw)
        layout = config.layouts[number % len(config.layouts)]
        kitchen = numbered_kitchen(layout, draw.split, number)
        kitchen = pulled_out(mover, kitchen) if mover else kitchen
        staging, paint = Staging(rng, draw.split, kitchen, cast), self.homes.painter(draw, kitchen.home)
        decor = self._clutter(draw, kitchen, staging)
        if mover:
            staging.move(mover, decor)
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
        fixtures = tuple(map(paint, parts))

        roles = stack([staging.role(name, self.robot.footprint_m[1]) for name in cast.names])
        joints = draw_joints(self.homes.randomization, draw.stream("start joints"), self.robot)
        starts = {own.on: cast.names.index(role) for role, own in config.objects.items()}
        in_hands, body = {starts[hand]: arm for arm, hand in enumerate(HANDS) if hand in starts}, body_of(self.robot)
        things, furniture = [prop.thing for prop in props], furniture_boxes(fixtures, decor)
        if len(furniture.shape) > KITCHEN_BOXES:  # The expert would be blind to the rest.
            raise Rejected("too_much_clutter")
        first, parking = self.chore.acts[0], roles.parking
        if mover and first.skill.leads_to not in ("seen", "at"):
            parking = badly_parked(mover, parking)
        base = draw_start(rng, body, joints, first, parking, in_hands, kitchen.home, furniture, things)
        tools = poses.compose(on_floor(base), body.posture(base, joints).tools)
        for slot, arm in in_hands.items():
            joints = closed_on(things[slot], joints, self.robot.strokes_m[arm])
            held = things[slot]._replace(pose=poses.compose(tools[arm], things[slot].pose))
            props[slot] = props[slot]._replace(thing=held)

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

    def _clutter(self, draw: Draw, kitchen: Kitchen, staging: Staging) -> tuple[Thing, ...]:
        """Of no kind that the chore names."""
        rng, objects, things = draw.stream("decor"), self.homes.objects, []
        busy = {id(place) for place in (*staging.places.values(), *(own.place for own in staging.objects.values()))}
        places = [place for place in kitchen.places if place.surface.kind in CLUTTERED]
        for _ in range(objects.config.decor):
            place, use = pick(rng, places), pick(rng, CLUTTER)
            item = objects.draw(rng, draw.split, use)
            clear_m = (WORKSPACE_M + item.asset.radius_m) * (id(place) in busy)
            if (pose := staging.put(rng, item, place, 0.04, (clear_m, np.inf))) is not None:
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
            rows.append((item.mass_kg, 1.0, item.leaf.asset.colliders.pose[0, :3]))  # Its panel, or a tray.
            forces = (drawn(*span) for span in JOINTS[self.cast.closure(role) or ""])
            hinges.append(Hinges(item.slides, item.axis, item.travel, 0.0, *forces, start=opening, falls=True))
        for role, (item, _, _) in staging.objects.items():
            own_mass = item.category == CHAIR or config.objects[role].on in config.objects
            friction = drawn(*(CHAIR_FRICTION if item.category == CHAIR else config.friction))
            center = [drawn(-config.off_center_m, config.off_center_m) for _ in range(3)]
            rows.append((item.mass_kg if own_mass else drawn(*config.mass_kg), friction, center))
            hinges.append(take(Hinges.free(1), 0)._replace(start=0.0, falls=True))
        return tuple(map(np.array, zip(*rows, strict=True))), stack(hinges)
