"""`mbjax objects`"""

from typing import Annotated, Literal

import cyclopts
from cyclopts import Parameter

import mbjax
from mbjax.cli.console import AsJson, run_job

app = cyclopts.App(name="objects", help="Bring your own objects into scenes.")


@app.command
def add(
    paths: Annotated[list[str], Parameter(json_list=False)],
    /,
    *,
    out: str,
    scale: float | None = None,
    size: float | None = None,
    up: Literal["y", "z"] | None = None,
    name: str | None = None,
    use: Annotated[
        tuple[Literal["pickup", "receptacle", "decor"], ...],
        Parameter(negative=(), json_list=False, show_default=False),
    ] = (),
    mass: float | None = None,
    as_json: AsJson = False,
) -> None:
    """Add objects to a library, with colliders, grasps and previews.

    Args:
        paths: OBJ, STL, GLB, glTF or MJCF files, or folders that hold them at any depth.
        out: The library's folder. A library there is extended.
        scale: Meters in one of the files' units, such as 0.001 for millimeters.
        size: Scale each object so that its longest side is this many meters.
        up: The files' upward axis. The default is y for glTF and z for the rest.
        name: What instructions call the objects, in place of the names from their files.
        use: What scenes may use the objects as, in place of what their shapes suggest. May be repeated.
        mass: Each object's mass in kilograms.
    """
    run_job(
        lambda progress: mbjax.add_objects(
            paths, out, scale=scale, size_m=size, up=up, name=name, uses=use, mass_kg=mass, progress=progress
        ),
        as_json,
    )
