"""`mbjax vqa`"""

from typing import TYPE_CHECKING

import mbjax
from mbjax.cli.builder import build_config
from mbjax.cli.console import AsJson, Overrides, run_job
from mbjax.cli.image_size import parse_size

if TYPE_CHECKING:
    from mbjax.jobs.vqa import VqaConfig


def vqa_config(*overrides: str, file: str = "vqa") -> "VqaConfig":
    """Each override is a line of gin, such as `VqaConfig.frames_per_subtask = 8`."""
    from mbjax.jobs.vqa import VqaConfig

    return build_config(VqaConfig, [file], ("parts",), overrides)


def run(
    dataset: str,
    /,
    *,
    out: str,
    image_size: str | None = None,
    seed: int = 0,
    config: str = "vqa",
    gin: Overrides = (),
    as_json: AsJson = False,
) -> None:
    """Ask questions about a data set's episodes, and answer them from the simulator's state.

    Args:
        dataset: The folder of a data set that has scenes, with or without images.
        out: The question set's folder. A stopped one there is continued.
        image_size: Of every camera, as WIDTHxHEIGHT. The default is the data set's.
        seed: Another seed gives other frames and objects.
        config: A .gin file, or the settings.json of another question set.
    """
    size = [f"VqaConfig.image_size = {parse_size(image_size)}"] if image_size is not None else []
    settings = vqa_config(*gin, *size, file=config)
    run_job(lambda progress: mbjax.vqa(dataset, out, settings, seed=seed, progress=progress), as_json)
