"""`mbjax generate`"""

import mbjax
from mbjax.cli.console import AsJson, Backend, Overrides, backend_override, run_job
from mbjax.cli.image_size import size_overrides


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
    data = mbjax.data_config(config, *gin, *backend_override(backend), *size_overrides(image_size))
    run_job(lambda progress: mbjax.generate(data, out, episodes, seed=seed, images=images, progress=progress), as_json)
