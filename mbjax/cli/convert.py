"""`mbjax convert`"""

from typing import Annotated, Literal

from cyclopts import Parameter

import mbjax
from mbjax.cli.console import AsJson, Overrides, run_job
from mbjax.cli.image_size import parse_size, size_overrides

Switch = Annotated[bool, Parameter(negative=())]


def run(
    source: str,
    out: str,
    /,
    *,
    to: Literal["mbjax", "lerobot", "rlds"] = "mbjax",
    field_map: Annotated[str | None, Parameter(name="--map")] = None,
    split: str | None = None,
    episodes: int | None = None,
    image_size: str | None = None,
    keep_failures: Switch = False,
    skip_damaged: Switch = False,
    gin: Overrides = (),
    as_json: AsJson = False,
) -> None:
    """Import LeRobot, RLDS, MolmoBot-Data or recorded trials, export a data set, or bake its scenes into frames.

    Args:
        source: The data set's folder. Its format is detected.
        out: The new data set's folder. A stopped conversion there is continued.
        to: The format to write.
        field_map: What the source's fields mean: a TOML file, or the name of a shipped map.
        split: Of an RLDS or MolmoBot-Data source. The default is train.
        episodes: Import only the first so many.
        image_size: Of every camera, as WIDTHxHEIGHT.
        keep_failures: Also import the episodes that the source does not call successes.
        skip_damaged: Drop and count an episode whose pictures or values cannot be used, and go on.
    """
    from mbjax.core.folders import SETTINGS
    from mbjax.jobs.convert import is_own
    from mbjax.jobs.simulators import stored_config

    config, size = None, parse_size(image_size) if image_size is not None else None
    if gin or (size and is_own(source)):
        stored_config(data := mbjax.Dataset(source))
        config, size = mbjax.data_config(str(data.folder / SETTINGS), *gin, *size_overrides(image_size)), None
    run_job(
        lambda progress: mbjax.convert(
            source,
            out,
            config,
            to=to,
            field_map=field_map,
            split=split,
            episodes=episodes,
            image_size=size,
            keep_failures=keep_failures,
            skip_damaged=skip_damaged,
            progress=progress,
        ),
        as_json,
    )
