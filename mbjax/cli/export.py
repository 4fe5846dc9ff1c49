"""`mbjax export`"""

import mbjax
from mbjax.cli.console import AsJson, run_job


def run(run: str, /, *, out: str, as_json: AsJson = False) -> None:
    """Save a run's last checkpoint as a folder that needs nothing else.

    Args:
        run: The run's folder, or a released policy as FOLDER@NAME.
        out: The export's folder.
    """
    run_job(lambda _: mbjax.export(run, out), as_json)
