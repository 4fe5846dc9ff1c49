"""Which pictures a policy looks at. The loader and a running policy fill the same slots."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import pydantic

from mbjax.core.config import Count, record, suggest
from mbjax.core.errors import InputError


class Slot(NamedTuple):
    camera: str
    age: int | None  # In frame gaps. None is the picture in which the instruction's points lie.


@record
class SightConfig:
    frames: Annotated[int, pydantic.Field(ge=1, le=3)] = 1  # Of each camera.
    frame_gap: Count = 8  # In steps.
    optional_cameras: tuple[str, ...] = ()  # A data set or an observation may lack these, and they are then masked.
    point_camera: str | None = None  # Turns point prompts on.

    @property
    def remembers(self) -> bool:
        return self.frames > 1 or self.point_camera is not None

    def slots(self, cameras: Sequence[str]) -> list[Slot]:
        """Camera by camera, the oldest frame first."""
        pointed = [] if self.point_camera is None else [self.point_camera]
        for name in (*self.optional_cameras, *pointed):
            if name not in cameras:
                raise InputError(
                    f"SightConfig names the camera {name!r}, which the data lacks. {suggest(name, cameras)}"
                )
        recent = [Slot(name, age) for name in cameras for age in reversed(range(self.frames))]
        return recent + [Slot(name, None) for name in pointed]
