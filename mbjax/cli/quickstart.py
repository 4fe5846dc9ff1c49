"""`mbjax quickstart`"""

import mbjax
from mbjax.cli.console import AsJson, Overrides, run_job


def run(*, out: str = "outputs/quickstart", gin: Overrides = (), as_json: AsJson = False) -> None:
    """Generate data, then train, export and score a small pick policy.

    Args:
        out: The folder for data/, run/, export/ and report.html.
    """
    config = mbjax.quickstart_config(*gin)
    run_job(lambda progress: mbjax.quickstart(config, out, progress=progress), as_json)
