"""`mbjax generate`"""

import re

import mbjax
from mbjax.cli.console import AsJson, Backend, Overrides, backend_override, run_job
from mbjax.core.errors import InputError


def run(
    config: str,
    /,
    *,
    out: str,
    episodes: int,
    seed: int = 0,
    images: bool = True,
    image_size: str | None = None,
    backend: Backend = None,
    gin: Overrides = (),
    as_json: AsJson = False,
) -> None:
    """Record the expert's successes in random scenes.

    Args:
        config: A data preset or a .gin file.
        out: The data set's folder. A stopped or smaller data set there is continued.
        episodes: How many episodes to keep.
        seed: Another seed gives other scenes.
        images: Draw and store camera frames.
        image_size: Of every camera, as WIDTHxHEIGHT.
    """
    data = mbjax.data_config(config, *gin, *backend_override(backend), *_size_overrides(image_size))
    run_job(lambda progress: mbjax.generate(data, out, episodes, seed=seed, images=images, progress=progress), as_json)


def _size_overrides(text: str | None) -> list[str]:
    if text is None:
        return []
    if not (size := re.fullmatch(r"\s*(\d+)\s*[xX\N{MULTIPLICATION SIGN}]\s*(\d+)\s*", text)):
        raise InputError(f"--image-size must look like 624x352, not {text!r}.")
    return [f"CameraConfig.width = {int(size[1])}", f"CameraConfig.height = {int(size[2])}"]
