"""`mbjax evaluate`"""

import functools
import re
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import mbjax
from mbjax.cli.console import AsJson, Backend, MaxStep, Overrides, Reference, backend_override, run_job
from mbjax.cli.servers import ServerOptions, remote_for
from mbjax.core.errors import InputError


def run(
    policy: str,
    config: str,
    /,
    *,
    episodes: int | None = None,
    out: str | None = None,
    name: str | None = None,
    seed: int = 0,
    condition: Annotated[
        tuple[Literal["id", "moved", "look"], ...],
        Parameter(consume_multiple=True, negative=(), json_list=False, show_default=False),
    ] = ("id",),
    wrong_instruction: Annotated[bool, Parameter(negative=())] = False,
    reference: Reference = False,
    backend: Backend = None,
    max_step_rad: MaxStep = 0.2,
    server: ServerOptions | None = None,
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
        condition: The scenes as drawn (the default), with things moved, or with another look.
            With several, each gets a folder in --out.
        wrong_instruction: Name another object but judge the first, to see whether the policy reads the text.
    """
    scored = remote_for(policy, server) or policy
    if not re.fullmatch(r".*-v\d+", config):
        scenes = mbjax.data_config(config, *gin, *backend_override(backend))
    elif gin:
        raise InputError("A benchmark is fixed, so it takes no --gin. Evaluate on a data preset instead.")
    else:
        scenes = mbjax.benchmark(config, backend)
    job = functools.partial(
        mbjax.evaluate,
        scored,
        scenes,
        episodes,
        name=name,
        seed=seed,
        wrong_instruction=wrong_instruction,
        reference=reference,
        max_step_rad=max_step_rad,
    )
    if len(conditions := list(dict.fromkeys(condition))) == 1:
        run_job(lambda progress: job(out=out, condition=conditions[0], progress=progress), as_json, _for_people)
    else:
        run_job(
            lambda progress: {
                own: job(out=out and f"{out}/{own}", condition=own, progress=progress) for own in conditions
            },
            as_json,
            _each_for_people,
        )


def _each_for_people(scores: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {
        f"{condition}: {name}": line
        for condition, score in scores.items()
        for name, line in _for_people(score).items()
        if name not in ("policy", "conditions")
    }


def _for_people(score: dict[str, Any]) -> dict[str, Any]:
    """A line for each rate, with its interval."""

    def shown(rate: float, interval: list[float]) -> str:
        return f"{rate:.1%} ({interval[0]:.1%} to {interval[1]:.1%})"

    lines = {name: shown(score.pop(name), score.pop(f"{name}_interval")) for name in ("oracle", "at_end", "progress")}
    lines |= {f"  {name}": shown(**stage) for name, stage in score.pop("stages").items()}
    return {"episodes": score.pop("episodes"), **lines, **score}
