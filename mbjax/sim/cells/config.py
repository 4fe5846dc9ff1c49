"""What a user says about a cell. Lengths are in the frame of the robot's base: x forward, y left and z up."""

import pathlib
from typing import Annotated

import pydantic

from mbjax.core.config import Fraction, Range, record
from mbjax.sim.cells.measured import CalibratedCamera
from mbjax.sim.scenes.cameras import CameraConfig
from mbjax.sim.scenes.homes import HouseConfig
from mbjax.sim.scenes.objects import ObjectsConfig
from mbjax.sim.scenes.tabletop import TabletopConfig

MAX_CAMERAS = 8
Near = Annotated[float, pydantic.Field(ge=-3, le=3)]
Far = Annotated[float, pydantic.Field(ge=-100, le=100)]
Side = Annotated[float, pydantic.Field(ge=0.2, le=6)]
Shift = Annotated[float, pydantic.Field(ge=0, le=0.3)]
Turn = Annotated[float, pydantic.Field(ge=0, le=30)]
Cameras = Annotated[tuple[CalibratedCamera, ...], pydantic.Field(min_length=1, max_length=MAX_CAMERAS)]


@record
class CellConfig:
    table_size_m: tuple[Side, Side] = (0.8, 1.2)
    table_center_m: tuple[Near, Near] = (0.55, 0)
    table_yaw_deg: float = 0
    table_height_m: Annotated[float, pydantic.Field(ge=0.1, le=1.4)] = 0.75  # Above the floor.
    table_color: tuple[Fraction, Fraction, Fraction] | None = None  # None is any.
    mount_height_m: Annotated[float, pydantic.Field(ge=-0.6, le=0.6)] = 0  # Of the base, above the table's top.
    forward_m: Range[Near] = (0.2, 1)  # Objects lie where these,
    sideways_m: Range[Near] = (-0.6, 0.6)  # the table and the arm's reach overlap.
    cameras: Cameras | None = None  # All of them. None leaves them to `CameraConfig`.

    room: pathlib.Path | None = None
    room_pos_m: tuple[Far, Far, Far] = (0, 0, 0)  # Of its origin, with z from the floor.
    room_yaw_deg: float = 0
    room_scale: Annotated[float, pydantic.Field(gt=0, le=1000)] = 1
    table_in_room: bool = False  # The room shows the table, so ours is not drawn, and is never moved.

    # The most by which a scene strays from all that, along or about each axis.
    table_shift_m: tuple[Shift, Shift, Shift] = (0.02, 0.02, 0.005)
    table_turn_deg: Turn = 2
    camera_shift_m: Shift = 0.01
    camera_turn_deg: Turn = 1.5
    camera_zoom: Annotated[float, pydantic.Field(ge=0, le=0.3)] = 0.02

    @pydantic.field_validator("room")
    @classmethod
    def _absolute(cls, path: pathlib.Path | None) -> pathlib.Path | None:
        return path and path.expanduser().resolve()

    def __post_init__(self) -> None:
        names = [camera.name for camera in self.cameras or ()]
        if len(set(names)) < len(names):
            raise ValueError(f"each camera needs a name of its own, and they are {', '.join(names)}")
        if self.table_height_m + self.mount_height_m < 0:
            raise ValueError("mount_height_m puts the robot's base under the floor")
        placed = self.room_pos_m, self.room_yaw_deg, self.room_scale, self.table_in_room
        if not self.room and placed != ((0, 0, 0), 0, 1, False):
            raise ValueError("room_pos_m, room_yaw_deg, room_scale and table_in_room need a room")

    def require_fit(
        self, tabletop: TabletopConfig | None, house: HouseConfig, objects: ObjectsConfig, cameras: CameraConfig
    ) -> None:
        """Refuses the settings that a cell would ignore."""
        unused = {
            "TabletopConfig. Start from an fr3 preset": tabletop,
            "HouseConfig, but for its gap_m": house != HouseConfig(gap_m=house.gap_m),
            "ObjectsConfig.decor": objects.decor not in (0, ObjectsConfig().decor),
            "CameraConfig.outside, since it lists its cameras": self.cameras and cameras.outside != "free",
        }
        for name in filter(unused.get, unused):
            raise ValueError(f"CellConfig has no use for {name}")
