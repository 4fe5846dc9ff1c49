"""Imports another tool's data set, exports one of mbjax's own, or bakes its scenes into frames."""

from typing import Literal

from etils import epath

from mbjax.core.config import Count, checked, record
from mbjax.core.errors import InputError
from mbjax.core.folders import any_path
from mbjax.core.progress import Progress, silent
from mbjax.core.timing import Stopwatch
from mbjax.data.dataset import Dataset
from mbjax.data.format import INDEX, SHARDS
from mbjax.data.formats.field_maps import Side
from mbjax.jobs.baking import bake
from mbjax.jobs.generate import DataConfig
from mbjax.jobs.importing import ImportOptions, import_data
from mbjax.jobs.sharing import share


@record
class Converted:
    """The counts are of the whole data set, and the times of this call."""

    episodes: int
    steps: int
    cameras: tuple[str, ...]
    seconds: float
    compile_seconds: float


@record
class Imported(Converted):
    format: str
    field_map: str
    dropped: dict[str, int]  # Episodes, by cause.
    idle_steps: int
    blank_cameras: dict[str, int]  # In how many episodes. A camera that is blank in all of them is left out.
    beyond_limits: dict[str, int]


@checked
def convert(
    source: epath.PathLike,
    out: epath.PathLike,
    config: DataConfig | None = None,
    *,
    to: Literal["mbjax", "lerobot", "rlds"] = "mbjax",
    field_map: epath.PathLike | None = None,
    split: str | None = None,
    episodes: Count | None = None,
    image_size: tuple[Side, Side] | None = None,
    keep_failures: bool = False,
    skip_damaged: bool = False,
    progress: Progress = silent,
) -> Converted:
    """`config` is for baking, and the options after `to` are for importing. Called again, it resumes."""
    options = ImportOptions(field_map, split, episodes, image_size, keep_failures, skip_damaged)
    with Stopwatch() as watch:
        if not is_own(source):
            if config or to != "mbjax":
                raise InputError(f"{source} is not an mbjax data set, and only those can be exported. Import it first.")
            found = import_data(any_path(source), any_path(out), options, progress)
            data = Dataset(out)
            tally = data.manifest.tally
            counts = {"dropped": tally.dropped, "idle_steps": tally.idle_steps, "beyond_limits": tally.beyond_limits}
            return Imported(**_summary(data, watch), **found, **counts, blank_cameras=tally.blank)
        for name in (name for name, value in options._asdict().items() if value):
            raise InputError(f"{source} is already an mbjax data set, and {name} is only for importing one.")
        if to == "mbjax":
            bake(Dataset(source), out, config, progress)
            return Converted(**_summary(Dataset(out), watch))
        if config:
            raise InputError("An export takes no other cameras or settings. Bake the data set with them first.")
        share(data := Dataset(source), any_path(out), to, progress)
        return Converted(**_summary(data, watch))


def is_own(source: epath.PathLike) -> bool:
    """Whether it is an mbjax data set, even an unfinished one."""
    folder = any_path(source)
    return (folder / INDEX).exists() or any((folder / SHARDS).glob("*.json"))


def _summary(data: Dataset, watch: Stopwatch) -> dict:
    counts = {"episodes": len(data), "steps": data.steps, "cameras": data.embodiment.camera_names}
    return counts | {"seconds": watch.seconds, "compile_seconds": watch.compile_seconds}
