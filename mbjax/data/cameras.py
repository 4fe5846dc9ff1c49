"""Matches the cameras of data sets to those of a policy, by name."""

import dataclasses
import math
from collections.abc import Collection, Sequence

from mbjax.core.config import suggest
from mbjax.core.embodiment import Camera, Embodiment
from mbjax.core.errors import InputError
from mbjax.data.dataset import Dataset
from mbjax.data.questions import Questions
from mbjax.data.sampling import SamplingConfig

SHAPE_TOLERANCE = 0.02  # Of width over height. 320x180 and 624x352 differ by 0.003.


def candidates(config: SamplingConfig, dataset: Dataset | Questions, camera: str) -> list[str]:
    """The data set's cameras that may stand for one of the policy's."""
    return [name for name in (config.cameras or {}).get(camera, [camera]) if name in dataset.embodiment.camera_names]


def joint_embodiment(
    config: SamplingConfig, datasets: Sequence[Dataset], optional: Collection[str], stretches: bool = True
) -> Embodiment:
    """What all the data sets mean, with the policy's names for the cameras. Any difference in meaning is refused.

    A camera gets the largest size that it has in any data set. Unless the policy `stretches` its pictures, the sizes
    must be of one shape.
    """
    known = dict.fromkeys(name for dataset in datasets for name in dataset.embodiment.camera_names)
    for names in (config.cameras or {}).values():
        for name in set(names) - set(known):
            raise InputError(f"SamplingConfig.cameras names {name!r}, which no data set has. {suggest(name, known)}")
    cameras = {name: [] for name in config.cameras or known}
    for dataset in datasets:
        own = dict(zip(dataset.embodiment.camera_names, dataset.embodiment.cameras, strict=True))
        for name, sources in cameras.items():
            if not (found := candidates(config, dataset, name)) and name not in optional:
                raise InputError(
                    f"Expected the camera {name!r}, but {dataset.folder} has {sorted(own)}. "
                    "Map it with SamplingConfig.cameras, or list it in SightConfig.optional_cameras."
                )
            sources += [(dataclasses.replace(own[source], name=name), dataset.folder) for source in found]
        dataset.embodiment.seeing(()).require_same(
            datasets[0].embodiment.seeing(()), dataset.folder, datasets[0].folder
        )
    return dataclasses.replace(
        datasets[0].embodiment, cameras=tuple(_largest(own, stretches) for own in cameras.values())
    )


def _largest(sources: Sequence[tuple[Camera, object]], stretches: bool) -> Camera:
    largest, where = max(sources, key=lambda source: source[0].width * source[0].height)
    for camera, folder in sources:
        if camera.lens != largest.lens:
            raise InputError(
                f"The camera {camera.name!r} has the lens {camera.lens} in {folder}, and {largest.lens} in {where}."
            )
        if (camera.lens or not stretches) and not math.isclose(
            camera.width / camera.height, largest.width / largest.height, rel_tol=SHAPE_TOLERANCE
        ):
            raise InputError(
                f"The camera {camera.name!r} is {camera.width}x{camera.height} in {folder} and "
                f"{largest.width}x{largest.height} in {where}. Pictures of different shapes mix only if they have no "
                "lens, and VisionConfig.resize stretches them."
            )
    return largest
