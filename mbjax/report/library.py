"""The pages of an object library."""

from collections.abc import Sequence

from etils import epath

from mbjax.core.folders import write_whole
from mbjax.report.pages import REPORT, render
from mbjax.sim.assets.library import OBJECTS, Entry

PER_PAGE = 240


def write_library(folder: epath.Path, entries: Sequence[Entry], rejected: Sequence[tuple[str, str]]) -> epath.Path:
    """Each page has a share of the objects, by name, and a share of the rejected files with their reasons."""
    entries = sorted(entries, key=lambda entry: entry.nouns)
    shares = [slice(first, first + PER_PAGE) for first in range(0, max(len(entries), len(rejected), 1), PER_PAGE)]
    pages = {f"report_{number + 1}.html" if number else REPORT: share for number, share in enumerate(shares)}
    links = [(name, entries[share][0].nouns[0] if entries[share] else "") for name, share in pages.items()]
    for name, share in pages.items():
        page = render(
            "library.html",
            title="Object library",
            totals=(len(entries), len(rejected)),
            links=links,
            here=name,
            entries=entries[share],
            rejected=rejected[share],
            previews=OBJECTS,
            videos={},
        )
        write_whole(folder / name, page)
    return folder / REPORT
