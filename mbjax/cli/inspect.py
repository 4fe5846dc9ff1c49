"""`mbjax inspect`"""

from typing import Annotated

from cyclopts import Parameter

import mbjax
from mbjax.cli.console import AsJson, run_job


def run(
    dataset: str,
    /,
    *,
    out: str | None = None,
    verify: Annotated[bool, Parameter(negative=())] = False,
    as_json: AsJson = False,
) -> None:
    """Describe a data set.

    Args:
        dataset: The data set's folder.
        out: A folder for a page with a contact sheet, videos, action plots and diversity counts.
        verify: Read every record, and name any shard that is damaged.
    """
    run_job(lambda _: mbjax.inspect(dataset, out, verify=verify), as_json)
