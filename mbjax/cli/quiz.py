"""`mbjax quiz`"""

from typing import Any

import mbjax
from mbjax.cli.console import AsJson, run_job


def run(
    policy: str, questions: str, /, *, pairs: int = 2000, out: str | None = None, seed: int = 0, as_json: AsJson = False
) -> None:
    """Score a policy's answers to held-out questions, beside a baseline that sees no image.

    Args:
        policy: A run or an export that was trained on questions.
        questions: The folder that `mbjax vqa` wrote.
        pairs: How many questions to ask, at most. The families share them evenly.
        out: A folder for every answer, the scores and a page.
        seed: Another seed asks other pairs.
    """
    run_job(
        lambda progress: mbjax.quiz(policy, questions, pairs, out=out, seed=seed, progress=progress), as_json, _rows
    )


def _rows(result: dict[str, Any]) -> dict[str, Any]:
    """A line for each measure."""
    families = result.pop("families")
    return result | {
        f"{family} {name}": f"{_told(own['policy']):26}blind {_told(own['blind']):26}{own['pairs']} pairs"
        for family, measures in families.items()
        for name, own in measures.items()
        if name != "unparsable" or own["policy"]["value"]
    }


def _told(estimate: dict[str, Any]) -> str:
    value, *ends = (
        "inf" if own is None else f"{own:.3f}" for own in (estimate["value"], *(estimate["interval"] or ()))
    )
    return f"{value} ({' to '.join(ends)})" if ends else value
