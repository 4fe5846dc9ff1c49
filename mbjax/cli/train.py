"""`mbjax train`"""

from typing import Annotated

from cyclopts import Parameter

import mbjax
from mbjax.cli.console import AsJson, Overrides, run_job


def run(
    config: str,
    /,
    *,
    data: Annotated[list[str], Parameter(consume_multiple=True, negative=(), json_list=False)],
    out: str | None = None,
    steps: int | None = None,
    init: str | None = None,
    dry_run: Annotated[bool, Parameter(negative=())] = False,
    devices: int | None = None,
    profile: Annotated[bool, Parameter(negative=())] = False,
    gin: Overrides = (),
    as_json: AsJson = False,
) -> None:
    """Train a policy.

    Args:
        config: A model preset or a .gin file.
        data: One or more data sets of the same embodiment, and for SimVLA any question sets.
        out: The run's folder. A run there is resumed from its last checkpoint.
        steps: How many steps to reach, in place of the config's number.
        init: A run, an export or a released policy (FOLDER@NAME) to start from, with its tokenizer and statistics.
        dry_run: Only show the parameters, the memory on each device and the batch's shapes.
        devices: For a dry run, how many devices to plan for. The default is those that are here.
        profile: Trace five steps into the run's TensorBoard folder, once it is up to speed.
    """
    settings = {"steps": steps, "profile": profile or None}
    own = [f"TrainConfig.{name} = {value}" for name, value in settings.items() if value is not None]
    training = mbjax.train_config(config, *gin, *own)
    if dry_run:
        run_job(lambda _: mbjax.dry_run(training, [*data], devices), as_json, _with_plain_shapes)
    elif out is None or devices is not None:
        raise mbjax.InputError("Training needs --out, and uses every device. --devices is for --dry-run.")
    else:
        run_job(lambda progress: mbjax.train(training, [*data], out, init=init, progress=progress), as_json)


def _with_plain_shapes(needs: dict) -> dict:
    return needs | {"batch": {name: "x".join(map(str, shape)) for name, shape in needs["batch"].items()}}
