"""`mbjax evaluate`"""

from typing import Annotated

from cyclopts import Parameter

import mbjax
from mbjax.cli.console import AsJson, Backend, Overrides, Reference, backend_override, run_job


def run(
    policy: str,
    config: str,
    /,
    *,
    episodes: int = 200,
    out: str | None = None,
    seed: int = 0,
    wrong_instruction: Annotated[bool, Parameter(negative=())] = False,
    reference: Reference = False,
    backend: Backend = None,
    gin: Overrides = (),
    as_json: AsJson = False,
) -> None:
    """Score a policy in scenes that no data set holds.

    Args:
        policy: A run, an export, `expert` or `still`.
        config: A data preset or a .gin file.
        episodes: How many scenes to try.
        out: A folder for each episode's result and a report with videos.
        seed: Another seed gives other scenes.
        wrong_instruction: Name another object but judge the first, to see whether the policy reads the text.
    """
    data = mbjax.data_config(config, *gin, *backend_override(backend))
    run_job(
        lambda progress: mbjax.evaluate(
            policy,
            data,
            episodes,
            out=out,
            seed=seed,
            wrong_instruction=wrong_instruction,
            reference=reference,
            progress=progress,
        ),
        as_json,
    )
