"""`mbjax sysid`"""

from typing import Any, Literal

import mbjax
from mbjax.cli.console import AsJson, Overrides, run_job


def run(
    log: str,
    /,
    *,
    robot: str,
    out: str,
    mode: Literal["joint", "tool", "hybrid"] | None = None,
    gin: Overrides = (),
    as_json: AsJson = False,
) -> None:
    """Fit the arms' gains and the command delay to a log of a real robot.

    Args:
        log: A CSV file or a data set's folder.
        robot: One of fr3, anubis, rby1 and ai_worker, or a data preset or .gin file whose robot it is.
        out: The .gin file to write, for generate. The plots go beside it.
        mode: Which errors count: the joints', the tools', or by default both.
    """
    config = mbjax.sysid_config(*gin, *[f"SysidConfig.mode = {mode!r}"] * bool(mode))
    run_job(lambda progress: mbjax.sysid(log, robot=robot, out=out, config=config, progress=progress), as_json, _brief)


def _brief(result: dict[str, Any]) -> dict[str, Any]:
    """The gains are easier to read in the file."""
    return {name: value for name, value in result.items() if name != "gains"}
