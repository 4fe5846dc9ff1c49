"""`mbjax evaluate`"""

import re
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import mbjax
from mbjax.cli.console import ApiKey, AsJson, Backend, MaxStep, Overrides, Reference, backend_override, run_job
from mbjax.core.errors import InputError

OF_A_SERVER = Parameter(group="For a ws:// server")


def run(
    policy: str,
    config: str,
    /,
    *,
    episodes: int | None = None,
    out: str | None = None,
    name: str | None = None,
    seed: int = 0,
    wrong_instruction: Annotated[bool, Parameter(negative=())] = False,
    reference: Reference = False,
    backend: Backend = None,
    max_step_rad: MaxStep = 0.2,
    actions: Annotated[Literal["joint_position", "joint_delta", "joint_velocity"] | None, OF_A_SERVER] = None,
    protocol: Annotated[Literal["openpi", "molmospaces"] | None, OF_A_SERVER] = None,
    execute: Annotated[int | None, OF_A_SERVER] = None,
    clients: Annotated[int | None, OF_A_SERVER] = None,
    timeout_s: Annotated[float | None, OF_A_SERVER] = None,
    api_key: Annotated[ApiKey, OF_A_SERVER] = None,
    gin: Overrides = (),
    as_json: AsJson = False,
) -> None:
    """Score a policy in scenes that no data set holds.

    Args:
        policy: A run, an export, a ws:// address, `expert` or `still`.
        config: A benchmark, a data preset or a .gin file.
        episodes: How many scenes to try. The default is all of a benchmark's, or else 200.
        out: A folder for each episode's result and a report with videos. A stopped evaluation there is continued.
        name: What reports call the policy.
        seed: Another seed gives other scenes.
        wrong_instruction: Name another object but judge the first, to see whether the policy reads the text.
        actions: What its actions mean, if it is not `mbjax serve`.
        protocol: By default MolmoSpaces' if its metadata has a model_name, and else openpi's.
        execute: How many actions of an openpi chunk to run. The default is 8.
        clients: The most connections at once.
        timeout_s: A slower reply fails its episode. The default is 30.
    """
    options = {"actions": actions, "protocol": protocol, "execute": execute, "clients": clients, "timeout_s": timeout_s}
    given = {option: value for option, value in options.items() if value is not None}
    served = mbjax.Remote.is_address(policy)
    if given and not served:
        raise InputError(f"--{next(iter(given)).replace('_', '-')} is only for a ws:// server.")
    scored = mbjax.Remote.at(policy, api_key=api_key, **given) if served else policy
    if not re.fullmatch(r".*-v\d+", config):
        scenes = mbjax.data_config(config, *gin, *backend_override(backend))
    elif gin:
        raise InputError("A benchmark is fixed, so it takes no --gin. Evaluate on a data preset instead.")
    else:
        scenes = mbjax.benchmark(config, backend)
    run_job(
        lambda progress: mbjax.evaluate(
            scored,
            scenes,
            episodes,
            out=out,
            name=name,
            seed=seed,
            wrong_instruction=wrong_instruction,
            reference=reference,
            max_step_rad=max_step_rad,
            progress=progress,
        ),
        as_json,
        _for_people,
    )


def _for_people(score: dict[str, Any]) -> dict[str, Any]:
    """A line for each rate, with its interval."""

    def shown(rate: float, interval: list[float]) -> str:
        return f"{rate:.1%} ({interval[0]:.1%} to {interval[1]:.1%})"

    lines = {name: shown(score.pop(name), score.pop(f"{name}_interval")) for name in ("oracle", "at_end", "progress")}
    lines |= {f"  {name}": shown(**stage) for name, stage in score.pop("stages").items()}
    return {"episodes": score.pop("episodes"), **lines, **score}
