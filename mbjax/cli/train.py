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
    out: str,
    steps: int | None = None,
    init: str | None = None,
    gin: Overrides = (),
    as_json: AsJson = False,
) -> None:
    """Train a policy.

    Args:
        config: A model preset or a .gin file.
        data: One or more data sets of the same embodiment.
        out: The run's folder. A run there is resumed from its last checkpoint.
        steps: How many steps to reach, in place of the config's number.
        init: A run or an export to start from, with its weights, tokenizer and statistics.
    """
    training = mbjax.train_config(config, *gin, *([] if steps is None else [f"TrainConfig.steps = {steps}"]))
    run_job(lambda progress: mbjax.train(training, [*data], out, init=init, progress=progress), as_json)
