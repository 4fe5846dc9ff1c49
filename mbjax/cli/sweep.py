"""`mbjax sweep`"""

from typing import Annotated

from cyclopts import Parameter

import mbjax
from mbjax.cli.console import AsJson, Overrides, run_job


def run(
    file: str,
    /,
    *,
    out: str | None = None,
    store: str | None = None,
    dry_run: Annotated[bool, Parameter(negative=())] = False,
    devices: int | None = None,
    gin: Overrides = (),
    as_json: AsJson = False,
) -> None:
    """Generate, train and evaluate for every run of a grid, and plot the scores.

    Args:
        file: A sweep's .gin file, such as those in experiments/.
        out: A folder for the table and the page. A stopped sweep there is continued.
        store: A folder for the data sets, runs and evaluations, which several sweeps may share. The default is --out.
        dry_run: Only list the runs, with the disk and the computing that they still need.
        devices: For a dry run, how many devices to plan for. The default is those that are here.
    """
    config = mbjax.sweep_config(file, *gin)
    labels = [own.label for own in config.runs]

    def scores(result: dict) -> dict:
        runs = (own["evaluations"].items() for own in result.pop("runs"))
        rates = ({name: f"{scored['score']['oracle']:.1%}" for name, scored in own} for own in runs)
        return dict(zip(labels, rates, strict=True)) | result

    def needs(result: dict) -> dict:
        runs = (own["needs"] for own in result.pop("runs"))
        return dict(zip(labels, runs, strict=True)) | result

    if dry_run:
        run_job(lambda _: mbjax.sweep_needs(config, store or out, devices), as_json, needs)
    elif out is None or devices is not None:
        raise mbjax.InputError("A sweep needs --out, and uses every device. --devices is for --dry-run.")
    else:
        run_job(lambda progress: mbjax.sweep(config, out, store=store, progress=progress), as_json, scores)
