"""`mbjax convert`"""

import mbjax
from mbjax.cli.console import AsJson, Overrides, run_job
from mbjax.cli.image_size import size_overrides


def run(
    source: str, out: str, /, *, image_size: str | None = None, gin: Overrides = (), as_json: AsJson = False
) -> None:
    """Bake a data set's scenes into JPEG frames, with its own cameras or with others.

    Args:
        source: The data set's folder.
        out: The new data set's folder. A stopped conversion there is continued.
        image_size: Of every camera, as WIDTHxHEIGHT.
    """
    from mbjax.core.folders import SETTINGS

    overrides = [*gin, *size_overrides(image_size)]
    config = mbjax.data_config(str(mbjax.Dataset(source).folder / SETTINGS), *overrides) if overrides else None
    run_job(lambda progress: mbjax.convert(source, out, config, progress=progress), as_json)
