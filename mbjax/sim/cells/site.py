"""Where a cell's robot stands, and how the cell is painted and lit. None of this needs the file of its room."""

import functools

import numpy as np
from jaxtyping import Float

from mbjax.core.config import suggest
from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.assets.bare_room import ROOM_HALF_M, ROOM_HEIGHT_M
from mbjax.sim.assets.materials import Material
from mbjax.sim.cells.config import CellConfig
from mbjax.sim.cells.measured import BASE
from mbjax.sim.houses.house import Room
from mbjax.sim.render.stage import Lighting
from mbjax.sim.robots.own.config import RobotConfig
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.arrangement import Draw
from mbjax.sim.scenes.paintwork import Paintwork
from mbjax.sim.scenes.randomization import RandomizationConfig, jitter_materials, light_room
from mbjax.sim.scenes.scene import WORLD

COATS = (("tabletop", 0), ("metal", 0), ("floor", 0), ("wall", 0))  # Of the first fixtures.
LAMPS = np.array([(0.8, -0.6, 2.5), (-0.2, 0.8, 2.5)])
PLAIN_ROOM = Room("cell", np.full(2, -ROOM_HALF_M), np.full(2, ROOM_HALF_M), ROOM_HEIGHT_M, LAMPS)
COLOR_SPREAD = 0.05
INDOORS_M = 1.3  # From the workspace. A light that stood outside a user's room would leave all of it in shadow.
FLANGE_YAW_RAD = np.pi / 2  # Of the FR3's flange, in its hand.


class Site:
    """The world has the axes of the robot's base, and its origin on the floor below."""

    def __init__(
        self, config: CellConfig, robot: Robot, own: RobotConfig | None, randomization: RandomizationConfig
    ) -> None:
        self.config, self.robot, self.own, self.randomization = config, robot, own, randomization
        self.world_from_base = poses.upright((0, 0, config.table_height_m + config.mount_height_m))

    @functools.cached_property
    def base_pose(self) -> poses.Pose:
        """Of the robot's root link. A user's model may have its origin elsewhere."""
        root_from_base = self._own_frame(None)[1] if self.own else poses.upright()
        return poses.compose(self.world_from_base, poses.invert(root_from_base))

    def frame(self, name: str) -> tuple[int, poses.Pose]:
        """The link that a named frame rides on, and its pose there."""
        if name == BASE:
            return WORLD, self.world_from_base
        if self.own:
            return self._own_frame(name)
        tool = self.robot.model.site(self.robot.arms[0].tool)
        frames = {"flange": poses.upright(yaw_rad=FLANGE_YAW_RAD), "tool": np.append(tool.pos, tool.quat)}
        if name not in frames:
            raise InputError(f"A camera is on {name!r}, which the FR3 lacks. {suggest(name, [BASE, *frames])}")
        return tool.bodyid.item() - 1, frames[name]

    def materials(self, draw: Draw) -> list[Material]:
        table, *rest = self._paintwork.materials(draw, 0, COATS)
        if color := self.config.table_color:
            table = Material(color)
            if self.randomization.textures:
                (table,) = jitter_materials(draw.stream("table paint"), [table], COLOR_SPREAD)
        return [table, *rest]

    def lighting(self, draw: Draw, focus: Float[np.ndarray, "3"]) -> Lighting:
        lighting = light_room(self.randomization, draw, PLAIN_ROOM, focus)
        if not self.config.room:
            return lighting
        toward = lighting.position - focus
        return lighting._replace(position=focus + INDOORS_M * toward / np.linalg.norm(toward, axis=1, keepdims=True))

    @functools.cached_property
    def _paintwork(self) -> Paintwork:
        return Paintwork(self.randomization)

    def _own_frame(self, name: str | None) -> tuple[int, poses.Pose]:
        from mbjax.sim.robots.own.build import locate_frame  # Its mesh libraries are slow to import.

        assert self.own
        return locate_frame(self.own, name)
