"""Draws the lights, textures and outside cameras of a stored scene afresh, with the code that first drew them."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from mbjax.core.arrays import take
from mbjax.core.errors import InputError
from mbjax.core.numeric import floats
from mbjax.sim import poses
from mbjax.sim.assets.materials import Material
from mbjax.sim.cells.calibration import Calibration
from mbjax.sim.cells.site import COATS, PLAIN_ROOM, Site
from mbjax.sim.houses.house import Room
from mbjax.sim.render.stage import Lighting
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.arrangement import Draw, Rejected, Split
from mbjax.sim.scenes.cameras import CameraConfig, draw_kinds, draw_outside
from mbjax.sim.scenes.homes import numbered_home
from mbjax.sim.scenes.paintwork import Coat, Paintwork, coats_of
from mbjax.sim.scenes.placement import room_bounds
from mbjax.sim.scenes.randomization import RandomizationConfig, draw_robot_material, light_room
from mbjax.sim.scenes.sampler import MAX_REDRAWS
from mbjax.sim.scenes.scene import WORLD, Cameras, Scene
from mbjax.sim.scenes.tabletop import CAMERA_ROOM, Tabletop, TabletopConfig
from mbjax.sim.scenes.visibility import Sightlines, Start

KEPT = -1  # The coat of a thing that keeps its stored material.
CACHED_HOUSES, ROUNDS = 4096, 10
SAME_PLACE = 1e-4  # Stored poses are rounded to single precision.


class Setting(NamedTuple):
    """What it takes to restyle one scene. It holds no meshes, so that many can be kept."""

    coats: Int[np.ndarray, " thing"]  # Which of `materials` each handle, prop, fixture and piece of decor takes.
    materials: Callable[[Draw], list[Material]]
    lighting: Callable[[Draw], Lighting]
    base_pose: poses.Pose
    cameras: Cameras
    sightlines: Sightlines


class Style(NamedTuple):
    robot_material: Material
    materials: list[Material]
    lighting: Lighting
    cameras: Cameras


class _Plan(NamedTuple):
    """Of a house. Its parts are its fixtures, and then the leaf and the handle of each mechanism."""

    rooms: dict[str, Room]
    coats: list[Coat]
    part_coats: Int[np.ndarray, " part"]
    part_poses: Float[np.ndarray, "part 7"]
    closed: Float[np.ndarray, "mechanism 7"]


def fresh_draw(seed: int, episode: int) -> Draw:
    """No scene is ever drawn from its streams."""
    return Draw(Split.TRAIN, seed, episode, MAX_REDRAWS)


class Stylist:
    """Loose objects keep their looks, since instructions name their colors, and the robot's cameras their mounts.

    A cell's calibrated cameras are drawn again about their calibration.
    A door or drawer is painted with the furniture that it matches, or its color would give the target away.
    """

    def __init__(
        self,
        robot: Robot,
        named: int,
        randomization: RandomizationConfig,
        cameras: CameraConfig,
        tabletop: TabletopConfig | None,
        site: Site | None,
        calibration: Calibration | None,
    ) -> None:
        self.robot, self.named, self.randomization, self.cameras = robot, named, randomization, cameras
        self._tabletop = Tabletop(tabletop, randomization) if tabletop else None
        self._site, self._calibration = site, calibration

    def study(self, scene: Scene, notes: dict[str, Any]) -> Setting:
        setup, focus = scene.setup, scene.lighting.focus
        if table := self._tabletop:
            coats, bounds = np.r_[[KEPT] * len(scene.props), : len(scene.fixtures)], CAMERA_ROOM
            materials, lighting = table.materials, functools.partial(table.lighting, workspace=focus)
        elif site := self._site:
            # A room from a file comes last among the fixtures, and keeps its own looks.
            coats = np.array(
                [KEPT] * len(scene.props) + [*range(len(COATS))] + [KEPT] * len(scene.fixtures[len(COATS) :])
            )
            bounds = room_bounds(PLAIN_ROOM)
            materials, lighting = site.materials, functools.partial(site.lighting, focus=focus)
        elif scene.goals:
            kinds = sorted(set(finishes := notes["finishes"]) - {None})
            coats = np.array(
                [kinds.index(finish) if finish else KEPT for finish in finishes] + [KEPT] * len(scene.decor)
            )
            room = Room(
                notes["room"], np.zeros(2), np.array(notes["room_m"][:2]), notes["room_m"][2], np.array(notes["lamps"])
            )
            materials, bounds = self._painter(int(notes["house"]), [(finish, 0) for finish in kinds]), room_bounds(room)
            lighting = functools.partial(light_room, self.randomization, room=room, focus=focus)
        else:
            plan = _plan(house := int(notes["house"]))
            coats, room = _house_coats(plan, scene, notes), plan.rooms[notes["room"]]
            materials, bounds = self._painter(house, plan.coats), room_bounds(room)
            lighting = functools.partial(light_room, self.randomization, room=room, focus=focus)
        start = Start.of(self.robot, setup.base_pose, self.robot.posed(setup.joints), scene.fixtures, scene.decor)
        sightlines = start.sightlines(scene.props, self.named, bounds)
        return Setting(coats, materials, lighting, setup.base_pose, setup.cameras, sightlines)

    def style(self, setting: Setting, draw: Draw, cameras: Sequence[int]) -> Style:
        """For the cameras of these numbers. One for which no place with a view is found stays where it was."""
        own = take(self._calibration.draw(draw) if self._calibration else setting.cameras, list(cameras))
        for place, camera in enumerate(() if self._calibration else cameras):
            if camera < len(setting.cameras.link) - len(self.robot.mounts):
                with contextlib.suppress(Rejected):
                    _, own.pose[place], own.fov_y_rad[place] = _outside_camera(self.cameras, setting, draw, camera)
        lighting = Lighting(*map(floats, setting.lighting(draw)))
        return Style(draw_robot_material(self.randomization, draw), setting.materials(draw), lighting, own)

    def recast(self, setting: Setting, draw: Draw) -> tuple[Cameras, list[str], int]:
        """This config's outside cameras in place of the stored ones, their kinds, and how many found no view."""
        if self._calibration:
            raise InputError("The cameras of this data set are those of its cell, so only their size can change.")
        count = len(self.cameras.streams(self.robot)) - len(self.robot.mounts)
        found = [self._insist(setting, draw, number) for number in range(count)]
        kinds, places, fovs_rad, blind = zip(*found, strict=True) if found else [()] * 4
        outside = Cameras(np.full(count, WORLD, np.int32), floats(places).reshape(-1, 7), floats(fovs_rad))
        own = take(setting.cameras, slice(len(setting.cameras.link) - len(self.robot.mounts), None))
        return Cameras(*map(np.concatenate, zip(outside[:3], own[:3], strict=True))), list(kinds), sum(blind)

    def _insist(self, setting: Setting, draw: Draw, number: int) -> tuple[str, poses.Pose, float, bool]:
        """A recorded scene cannot be drawn again, so it gets more tries, and at last a camera that is not checked."""
        for redraws in range(draw.redraws, draw.redraws + ROUNDS):
            with contextlib.suppress(Rejected):
                return *_outside_camera(self.cameras, setting, draw._replace(redraws=redraws), number), False
        return *_outside_camera(dataclasses.replace(self.cameras, min_share=0), setting, draw, number), True

    def _painter(self, house: int, coats: Sequence[Coat]) -> Callable[[Draw], list[Material]]:
        """The pictures are opened only if they are used, since a baked set does without them."""
        return lambda draw: self._paintwork.materials(draw, house, coats)

    @functools.cached_property
    def _paintwork(self) -> Paintwork:
        return Paintwork(self.randomization)


def _outside_camera(config: CameraConfig, setting: Setting, draw: Draw, number: int) -> tuple[str, poses.Pose, float]:
    """Its kind, pose and field of view in radians, whichever others are drawn. May raise `Rejected`."""
    rng = draw.stream(f"camera {number}")
    kind = draw_kinds(rng, config)[number]
    pose, fov_deg = draw_outside(rng, config, kind, setting.base_pose, setting.sightlines)
    return kind, pose, np.radians(fov_deg)


@functools.lru_cache(CACHED_HOUSES)
def _plan(number: int) -> _Plan:
    """A scene stores its materials, but not what kind of surface each is on. So the house is built again."""
    home = numbered_home(Split.TRAIN, number)
    places = {coat: place for place, coat in enumerate(coats_of(home.still))}
    return _Plan(
        rooms={room.kind: room for room in home.house.rooms},
        coats=list(places),
        part_coats=np.array([places[part.finish, part.group] for part in home.still]),
        part_poses=floats([part.pose for part in home.still]),
        closed=floats([item.leaf.pose for item in home.house.mechanisms]).reshape(-1, 7),
    )


def _house_coats(plan: _Plan, scene: Scene, notes: dict[str, Any]) -> Int[np.ndarray, " thing"]:
    jointed = floats([prop.pose for prop in scene.props[: len(scene.handles)]]).reshape(-1, 1, 7)
    moving = np.nonzero(np.abs(jointed - plan.closed).max(-1) < SAME_PLACE)[1]
    leaves = len(plan.part_coats) - 2 * len(plan.closed) + 2 * moving
    still = np.delete(np.arange(len(plan.part_coats)), np.r_[leaves, leaves + 1])
    stored = floats([thing.pose for thing in scene.fixtures[: len(still)]])
    fits = len(moving) == len(jointed) and len(stored) == len(still) and notes["room"] in plan.rooms
    if not fits or np.abs(stored - plan.part_poses[still]).max() > SAME_PLACE:
        raise InputError(
            f"House {notes['house']} is not the one that this version of mbjax builds, so it cannot be given other "
            "looks or cameras. Use the version that made the data set, or bake it as it is with `mbjax convert`."
        )
    loose, rest = len(scene.props) - len(leaves), len(scene.fixtures) - len(still) + len(scene.decor)
    parts = plan.part_coats
    return np.concatenate([parts[leaves + 1], parts[leaves], np.full(loose, KEPT), parts[still], np.full(rest, KEPT)])
