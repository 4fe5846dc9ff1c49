"""`mbjax compare`"""

import mbjax
from mbjax.cli.console import AsJson, run_job


def run(*evaluations: str, out: str, as_json: AsJson = False) -> None:
    """Set evaluations of several policies on the same scenes side by side, on one page.

    Args:
        evaluations: Two or more folders that `evaluate --out` wrote.
        out: A folder for the page.
    """

    def for_people(result: dict) -> dict:
        rules = ("oracle", "at_end", "progress")
        scores = {label: {rule: score[rule] for rule in rules} for label, score in result["scores"].items()}
        pairs = {f"{pair.pop('first')} against {pair.pop('second')}": pair for pair in result["pairs"]}
        return {"episodes": result["episodes"], **scores, **pairs, "report": result["report"]}

    run_job(lambda progress: mbjax.compare(evaluations, out, progress=progress), as_json, for_people)
