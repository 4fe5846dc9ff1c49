"""`mbjax predict`"""

import functools
from typing import Annotated, Literal

from cyclopts import Parameter

import mbjax
from mbjax.cli.console import ApiKey, AsJson, run_job
from mbjax.cli.servers import OF_A_SERVER


def run(
    policy: str,
    dataset: str,
    /,
    *,
    episodes: int = 8,
    first: Annotated[int, Parameter(allow_leading_hyphen=True)] = 0,
    out: str | None = None,
    camera: Annotated[tuple[str, ...], Parameter(negative=(), json_list=False, show_default=False)] = (),
    seed: int = 0,
    actions: Annotated[Literal["joint_position", "joint_delta", "joint_velocity"] | None, OF_A_SERVER] = None,
    api_key: Annotated[ApiKey, OF_A_SERVER] = None,
    as_json: AsJson = False,
) -> None:
    """Compare a policy's predicted actions with recorded ones, in open loop.

    Args:
        policy: A run, an export, a released policy as FOLDER@NAME, or a ws:// address.
        dataset: The data set's folder.
        episodes: How many episodes to compare, at most.
        first: The first of them. A negative number counts from the end, where validation's episodes are.
        out: A folder for a page with the errors and plots.
        camera: Which of the data's cameras stands for one of the policy's, as 'outside=zed_1'. May be repeated.
        seed: Of the policy's noise.
        actions: What a server's actions mean, if it is not `mbjax serve`.
    """
    for given in camera:
        if "=" not in given:
            raise mbjax.InputError(f"--camera takes the policy's name and the data's, as outside=zed_1, not {given!r}.")
    cameras = {ours.strip(): theirs.strip() for ours, _, theirs in (given.partition("=") for given in camera)}
    served = actions or mbjax.Remote.is_address(policy)
    asked = mbjax.Remote.at(policy, api_key=api_key, actions=actions) if served else policy
    job = functools.partial(mbjax.predict, asked, dataset, episodes, first=first, out=out, cameras=cameras, seed=seed)
    run_job(lambda progress: job(progress=progress), as_json)
