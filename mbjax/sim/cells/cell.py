"""Scenes of loose objects on the table of a user's cell."""

import logging

import numpy as np

from mbjax.core.arrays import digest_of
from mbjax.sim import poses
from mbjax.sim.assets.things import Thing, placed_colliders
from mbjax.sim.cells import furniture
from mbjax.sim.cells.measured import BASE
from mbjax.sim.cells.site import PLAIN_ROOM, Site
from mbjax.sim.houses.house import Surface
from mbjax.sim.scenes.arrangement import Arrangement, Draw, Rejected
from mbjax.sim.scenes.homes import Homes
from mbjax.sim.scenes.placement import Placer, Spots, room_bounds
from mbjax.sim.scenes.worktops import Worktops, within_reach
from mbjax.sim.tasks.task import Task

FROM_ROOM_M = 0.05  # The least distance from an object's center to whatever of the room stands on the table.
UNNOTICED_BEND = 0.002  # Of a picture's width.
UNDER_ROOM_M = 0.02  # Our floor lies so far below that of a user's room, and shows only through its holes.


class Cell(Worktops):
    def __init__(self, homes: Homes, site: Site, task: Task) -> None:
        super().__init__(homes, site.robot, task)
        self.site, config, self._room = site, site.config, []
        self.stance = self.stance._replace(distance_m=(0, np.inf), facing_rad=np.inf)
        if config.room:
            from mbjax.sim.cells.rooms import read_room  # Its mesh libraries are slow to import.

            self._room = read_room(site)
            self.digest = digest_of([self.digest.encode(), *(thing.asset.digest.encode() for thing in self._room)])
        for camera in config.cameras or ():
            if camera.bend_share > UNNOTICED_BEND:
                logging.getLogger(__name__).warning(
                    f"The lens of {camera.name!r} moves points by up to {camera.bend_share * camera.size[0]:.0f} "
                    "pixels, and frames are drawn without that. Undistort its real frames before a policy sees them."
                )
        self._obstacles = placed_colliders(self._room)[0]
        cameras = [item.frame_from_camera[:3] for item in config.cameras or () if item.on == BASE]
        held = [poses.apply(site.world_from_base, np.reshape([*cameras, (0, 0, 0)], (-1, 3)))]
        held += [poses.apply(thing.pose, thing.asset.mesh.corners.reshape(-1, 3)) for thing in self._room]
        self._parts = furniture.solid_parts(site)
        self._assets = furniture.table(config, self._parts), furniture.stand(config, site.base_pose)
        self._assets += tuple(furniture.plain_room(np.vstack(held)))

    def fixtures(self, draw: Draw, table_pose: poses.Pose) -> tuple[Thing, ...]:
        floor = poses.upright((0, 0, -UNDER_ROOM_M * bool(self._room)))
        places = table_pose, self.site.base_pose, floor, floor
        return *map(Thing, self._assets, places, self.site.materials(draw)), *self._room

    def arrange(self, draw: Draw) -> Arrangement:
        config, base_pose, rng = self.site.config, self.site.base_pose, draw.stream("layout")
        *shift_m, turn_deg = rng.uniform(-1, 1, 4) * (*config.table_shift_m, config.table_turn_deg)
        table_pose = furniture.table_pose(config)
        if not config.table_in_room:
            table_pose = poses.compose(table_pose, poses.upright(shift_m, np.radians(turn_deg)))
        assert self.robot.reach
        reachable, (low, high) = (
            within_reach(self.robot.reach, base_pose),
            np.transpose([config.forward_m, config.sideways_m]),
        )

        def allowed(spots: Spots, height_m: float) -> np.ndarray:
            inside = ((low <= spots[:, :2]) & (spots[:, :2] <= high)).all(1)
            return inside & reachable(spots, height_m) & (self._room_m(spots) > FROM_ROOM_M)

        middle = poses.compose(table_pose, poses.upright((*self._parts[0].mean(0), 0)))
        top = Surface(0, 0, middle, np.ptp(self._parts[0], axis=0) / 2, np.inf, 0, "table", works=True)
        try:
            items, places = self._place_props(rng, draw.split, Placer(top), base_pose, allowed)
        except Rejected as cause:
            raise Rejected(str(cause).replace("no_room_for_objects", "no_room_on_table")) from None
        reaches_m = [np.linalg.norm(np.abs(item.asset.bounds).max(0)) for item in items]
        if (self._room_m(np.array(places)[:, :3]) < reaches_m).any():
            raise Rejected("no_room_on_table")
        focus = np.mean([*(place[:3] for place in places[:2]), base_pose[:3]], axis=0)
        return Arrangement(
            base_pose=base_pose,
            props=self._paint_props(draw, items, places),
            mass_kg=np.array([item.mass_kg for item in items]),
            friction=np.ones(len(items)),
            grasps=items[0].grasps,
            fixtures=self.fixtures(draw, table_pose),
            surface=0,
            decor=(),
            bystanders=(),
            lighting=self.site.lighting(draw, focus),
            room=room_bounds(PLAIN_ROOM),
            notes={"surface": "table"},
        )

    def _room_m(self, spots: Spots) -> np.ndarray:
        return self._obstacles.distances(spots).min(0, initial=np.inf)
