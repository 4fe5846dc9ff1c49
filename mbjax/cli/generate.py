"""`mbjax generate`"""

import functools
from typing import Annotated

from cyclopts import Parameter

import mbjax
from mbjax.cli.console import AsJson, Backend, MaxStep, Overrides, backend_override, run_job
from mbjax.cli.image_size import size_overrides
from mbjax.cli.servers import ServerOptions, remote_for
from mbjax.core.errors import InputError

OF_A_POLICY = Parameter(group="For a policy's rollouts")


def run(
    config: str,
    /,
    *,
    out: str,
    episodes: int,
    seed: int = 0,
    images: bool = True,
    image_size: str | None = None,
    max_attempts: int | None = None,
    backend: Backend = None,
    policy: Annotated[str | None, OF_A_POLICY] = None,
    name: Annotated[str | None, OF_A_POLICY] = None,
    per_house: Annotated[int | None, OF_A_POLICY] = None,
    max_step_rad: Annotated[MaxStep, OF_A_POLICY] = 0.2,
    server: ServerOptions | None = None,
    gin: Overrides = (),
    as_json: AsJson = False,
) -> None:
    """Record the successes of the expert, or of a policy, in random scenes.

    Args:
        config: A data preset or a .gin file.
        out: The data set's folder. A stopped or smaller data set there is continued.
        episodes: How many episodes to keep.
        seed: Another seed gives other scenes.
        images: Draw and store camera frames.
        image_size: Of every camera, as WIDTHxHEIGHT.
        max_attempts: Finish with what is kept by then. For a policy the default is ten times --episodes.
        policy: A run, an export or a ws:// address, which takes the expert's place in fresh scenes.
        name: Identifies a policy whose weights cannot be seen, so that its data set can be continued.
        per_house: The most episodes to keep of one house or kitchen. The default is 100.
    """
    if policy and image_size:
        raise InputError("A policy's frames have the size that it trained on. `mbjax convert` draws them at another.")
    job = functools.partial(
        mbjax.generate,
        mbjax.data_config(config, *gin, *backend_override(backend), *size_overrides(image_size)),
        out,
        episodes,
        seed=seed,
        images=images,
        max_attempts=max_attempts,
        policy=remote_for(policy, server) or policy,
        name=name,
        per_house=per_house,
        max_step_rad=max_step_rad,
    )
    run_job(lambda progress: job(progress=progress), as_json)
