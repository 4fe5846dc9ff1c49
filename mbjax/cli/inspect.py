"""`mbjax inspect`"""

import mbjax
from mbjax.cli.console import AsJson, run_job


def run(dataset: str, /, *, out: str | None = None, as_json: AsJson = False) -> None:
    """Describe a data set.

    Args:
        dataset: The data set's folder.
        out: A folder for a page with a contact sheet, videos, action plots and diversity counts.
    """
    run_job(lambda _: mbjax.inspect(dataset, out), as_json)
