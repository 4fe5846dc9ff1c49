"""`mbjax cell`"""

import re
from typing import Annotated

from cyclopts import Parameter

import mbjax
from mbjax.cli.console import AsJson, Overrides, run_job
from mbjax.core.errors import InputError


def run(
    config: str,
    /,
    *,
    out: str,
    photo: Annotated[tuple[str, ...], Parameter(negative=(), json_list=False, show_default=False)] = (),
    joints: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    gin: Overrides = (),
    as_json: AsJson = False,
) -> None:
    """Draw your own cell through its cameras, over your photographs.

    Args:
        config: A .gin file that sets CellConfig.
        out: A folder for the pictures.
        photo: A frame from one of the cameras, as CAMERA=FILE. May be repeated.
        joints: The arm's joints in the photographs, in radians, with commas between. The gripper's state may follow.
    """
    data, photos = mbjax.data_config(config, *gin), dict(item.partition("=")[::2] for item in photo)
    if len(photos) < len(photo) or not all(photos.values()):
        raise InputError("Give each --photo as CAMERA=FILE, and each camera once.")
    try:
        angles = None if joints is None else [float(value) for value in re.findall(r"[^\s,\[\]()]+", joints)]
    except ValueError:
        raise InputError(f"--joints must be numbers with commas between, not {joints!r}.") from None
    run_job(lambda progress: mbjax.preview_cell(data, out, photos=photos, joints=angles, progress=progress), as_json)
