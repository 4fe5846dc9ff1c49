"""`mbjax replay`"""

import mbjax
from mbjax.cli.console import AsJson, Backend, Reference, run_job


def run(dataset: str, /, *, reference: Reference = False, backend: Backend = None, as_json: AsJson = False) -> None:
    """Run a data set's stored actions again, as an evaluation would.

    Args:
        dataset: The data set's folder.
    """
    run_job(lambda progress: mbjax.replay(dataset, backend=backend, reference=reference, progress=progress), as_json)
