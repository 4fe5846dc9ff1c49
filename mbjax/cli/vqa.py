"""`mbjax vqa`"""

import mbjax
from mbjax.cli.console import AsJson, Overrides, run_job
from mbjax.cli.image_size import parse_size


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
    settings = mbjax.vqa_config(*gin, *size, file=config)
    run_job(lambda progress: mbjax.vqa(dataset, out, settings, seed=seed, progress=progress), as_json)
