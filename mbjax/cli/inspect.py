"""`mbjax inspect`"""

import json
from typing import Annotated

from cyclopts import Parameter

import mbjax
from mbjax.cli.console import AsJson, run_job


def run(
    dataset: str,
    /,
    *,
    out: str | None = None,
    verify: Annotated[bool, Parameter(negative=())] = False,
    as_json: AsJson = False,
) -> None:
    """List a data set's episodes, cameras, rate, units and tasks.

    Args:
        dataset: The data set's folder.
        out: A folder for a page with a contact sheet, videos, action plots and diversity counts.
        verify: Read every record, and name any shard that is damaged.
    """
    run_job(lambda _: mbjax.inspect(dataset, out, verify=verify), as_json, _for_people)


def _for_people(result: dict) -> dict:
    def units(own: dict[str, str]) -> list[str]:
        return [f"{name} ({unit})" for name, unit in own.items()]

    tasks = result["tasks"] and [f"{json.dumps(text, ensure_ascii=False)} ({n})" for text, n in result["tasks"].items()]
    return result | {"state": units(result["state"]), "action": units(result["action"]), "tasks": tasks}
