"""What a user says about an arm."""

import pathlib
from typing import Annotated

import pydantic

from mbjax.core.config import record

Vector = tuple[float, float, float]


@record
class CameraPose:
    name: str
    pos_m: Vector
    look_at_m: Vector
    up: Vector = (0, 0, 1)
    fov_deg: Annotated[float, pydantic.Field(ge=10, le=160)] = 52  # From top to bottom.
    on: str | None = None  # The site or body in whose frame all this is. None is the point between the fingers.


@record
class RobotConfig:
    model: Annotated[pathlib.Path, pydantic.AfterValidator(lambda path: path.expanduser().resolve())]
    joints: tuple[str, ...]  # From the base to the wrist.
    home_rad: tuple[float, ...]
    tool: str  # A site or a body. Its z axis points out of the hand, and the fingers close along its y axis,
    tool_pos_m: Vector = (0, 0, 0)  # once it is moved
    tool_turn_deg: Vector = (0, 0, 0)  # and turned about x, the new y and the new z.
    # The joints that drive the fingers. With none, our own hand is mounted at `tool`.
    gripper: Annotated[tuple[str, ...], pydantic.Field(max_length=2)] = ()
    cameras: Annotated[tuple[str | CameraPose, ...], pydantic.Field(min_length=1)] | None = None  # None is a wrist's.
    digest: str | None = None  # Of the model's files. Each output records it, and then accepts no others.
