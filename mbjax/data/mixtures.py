"""How often each data set is drawn from. The named mixtures are those of section 9 of MolmoBot."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from mbjax.core.config import Positive
from mbjax.core.errors import InputError
from mbjax.data.dataset import Dataset

MixtureName = Literal["fr3", "rby1", "rby1_door", "spoc_rigid", "spoc_articulated"]
Mixture = MixtureName | tuple[Positive, ...]

MIXTURES: dict[MixtureName, dict[str, float]] = {
    "fr3": {"pick": 20, "place_fixed_height": 10, "place": 35, "place_next_to": 20, "place_color": 15},
    "rby1": {"open": 20, "door": 20, "pick": 30, "place": 30},
    "rby1_door": {"door": 100},
    "spoc_rigid": {"pick": 50, "place": 50},
    "spoc_articulated": {"open": 45, "door": 55},
}


def shares_of(
    mixture: Mixture | None, datasets: Sequence[Dataset], episodes: ArrayLike | None = None
) -> Float[np.ndarray, " dataset"]:
    """With no mixture, and among the data sets of one task in a named one, every episode counts alike.

    `episodes` says how many of each data set are used, if not all.
    """
    weights = np.array(list(map(len, datasets)) if episodes is None else episodes, float)
    if isinstance(mixture, str):
        parts = MIXTURES[mixture]
        tasks = np.array([_task_of(dataset, "place_fixed_height" in parts) for dataset in datasets])
        if set(tasks) != set(parts):
            found = ", ".join(f"{dataset.folder} is {task}" for dataset, task in zip(datasets, tasks, strict=True))
            raise InputError(f"The mixture {mixture!r} takes data sets of {', '.join(parts)}, but {found}.")
        for task, share in parts.items():
            weights[tasks == task] *= share / weights[tasks == task].sum()
    elif mixture is not None:
        if len(mixture) != len(datasets):
            raise InputError(f"SamplingConfig.mixture has {len(mixture)} weights for {len(datasets)} data sets.")
        weights = np.array(mixture, float)
    return weights / weights.sum()


def _task_of(dataset: Dataset, by_height: bool) -> str:
    sim = dataset.manifest.source.get("config", {}).get("sim", {})
    fixed = by_height and sim.get("task") == "place" and len(set(sim["house"]["mount_height_m"])) == 1
    return "place_fixed_height" if fixed else sim.get("task", "of no known task")
