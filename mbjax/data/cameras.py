"""Matches the cameras of data sets to those of a policy, by name."""

import dataclasses
from collections.abc import Collection, Sequence

from mbjax.core.config import suggest
from mbjax.core.embodiment import Embodiment
from mbjax.core.errors import InputError
from mbjax.data.dataset import Dataset
from mbjax.data.sampling import SamplingConfig


def candidates(config: SamplingConfig, dataset: Dataset, camera: str) -> list[str]:
    """The data set's cameras that may stand for one of the policy's."""
    return [name for name in (config.cameras or {}).get(camera, [camera]) if name in dataset.embodiment.camera_names]


def joint_embodiment(config: SamplingConfig, datasets: Sequence[Dataset], optional: Collection[str]) -> Embodiment:
    """What all the data sets mean, with the policy's names for the cameras. Any difference is refused."""
    known = dict.fromkeys(name for dataset in datasets for name in dataset.embodiment.camera_names)
    for names in (config.cameras or {}).values():
        for name in set(names) - set(known):
            raise InputError(f"SamplingConfig.cameras names {name!r}, which no data set has. {suggest(name, known)}")
    cameras = {}
    for dataset in datasets:
        own = dict(zip(dataset.embodiment.camera_names, dataset.embodiment.cameras, strict=True))
        for name in config.cameras or known:
            if not (found := candidates(config, dataset, name)) and name not in optional:
                raise InputError(
                    f"Expected the camera {name!r}, but {dataset.folder} has {sorted(own)}. "
                    "Map it with SamplingConfig.cameras, or list it in SightConfig.optional_cameras."
                )
            for source in found:
                seen = dataclasses.replace(dataset.embodiment, cameras=(dataclasses.replace(own[source], name=name),))
                first, where = cameras.setdefault(name, (seen, dataset.folder))
                seen.require_same(first, dataset.folder, where)
        dataset.embodiment.seeing(()).require_same(
            datasets[0].embodiment.seeing(()), dataset.folder, datasets[0].folder
        )
    ordered = tuple(cameras[name][0].cameras[0] for name in config.cameras or known)
    return dataclasses.replace(datasets[0].embodiment, cameras=ordered)
