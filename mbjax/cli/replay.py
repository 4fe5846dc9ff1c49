"""`mbjax replay`"""

import mbjax
from mbjax.cli.console import AsJson, Backend, run_job


def run(dataset: str, /, *, backend: Backend = None, as_json: AsJson = False) -> None:
    """Run a data set's stored actions again, as an evaluation would.

    Args:
        dataset: The data set's folder.
    """
    run_job(lambda progress: mbjax.replay(dataset, backend=backend, progress=progress), as_json)
