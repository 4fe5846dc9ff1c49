"""`mbjax doctor`"""

import sys
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import mbjax
from mbjax.cli.console import AsJson, run_job


def run(
    *,
    out: str = ".",
    backend: Annotated[
        tuple[Literal["c", "jax", "warp"], ...], Parameter(negative=(), json_list=False, show_default=False)
    ] = (),
    as_json: AsJson = False,
) -> None:
    """Check and time the physics, the renderer, collectives and an output path, and say what to fix.

    Args:
        out: Where jobs will write. Nothing is left there.
        backend: The physics to try, in place of `c`, `jax` and the default. May be repeated.
    """
    if not run_job(lambda progress: mbjax.doctor(out, backends=backend, progress=progress), as_json, _line_each).ok:
        sys.exit(1)


def _line_each(diagnosis: dict[str, Any]) -> dict[str, Any]:
    checks = {
        name: ["ok", check["figures"] | {"seconds": check["seconds"]}]
        if check["ok"]
        else f"FAILED. {check['problem']} Fix: {check['fix']}"
        for name, check in diagnosis.pop("checks").items()
    }
    return diagnosis | checks
