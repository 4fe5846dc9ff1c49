"""Builds the simulator that a job needs: for new scenes or stored ones, fast or reference."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from mbjax.core.config import from_plain
from mbjax.core.errors import InputError
from mbjax.data.dataset import Dataset
from mbjax.sim.physics.seam import Backend
from mbjax.sim.reference.simulator import ReferenceSimulator
from mbjax.sim.simulator import SimConfig, Simulator
from mbjax.sim.tasks.phrases import Scorer
from mbjax.sim.tasks.registry import HOW_TO_REGISTER
from mbjax.sim.tasks.task import TASKS


def new_simulator(config: SimConfig, reference: bool = False, looks: bool = False) -> Simulator:
    """The reference simulator builds a scene's looks only if they are asked for."""
    scorer = _scorer(config.language.model) if config.language.model else None
    return ReferenceSimulator(config, scorer, looks) if reference else Simulator(config, scorer)


def stored_simulator(
    dataset: Dataset, backend: Backend | None = None, reference: bool = False, looks: bool = False
) -> Simulator:
    """The one that made a data set, on this machine."""
    plain = stored_config(dataset)["sim"]
    if plain["task"] not in TASKS:
        raise InputError(f"The data set {dataset.folder} needs the task {plain['task']!r}. {HOW_TO_REGISTER}")
    config = _here(dataset, plain, backend)
    return ReferenceSimulator(config, looks=looks) if reference else Simulator(config)


def drawing_simulator(dataset: Dataset) -> Simulator:
    """Pictures depend on a task's roles alone, so a built-in task stands in for a user's that is not registered."""
    plain = stored_config(dataset)["sim"]
    if plain["task"] in TASKS:
        return stored_simulator(dataset)
    roles = tuple(dataset[0].notes["phrases"])
    alike = (name for name, task in TASKS.items() if set(task.named_roles) == set(roles))
    return Simulator(_here(dataset, plain | {"task": next(alike, plain["task"])}))


def stored_config(dataset: Dataset) -> dict[str, Any]:
    """The plain `DataConfig` that its scenes were made with."""
    if "sim" not in (config := dataset.manifest.source.get("config", {})):
        raise InputError(f"The data set {dataset.folder} holds no simulated scenes, so it cannot be drawn or replayed.")
    return config


def _here(dataset: Dataset, plain: dict[str, Any], backend: Backend | None = None) -> SimConfig:
    config = from_plain(SimConfig, plain, dataset.folder)
    return dataclasses.replace(config, block_size=None, physics=dataclasses.replace(config.physics, backend=backend))


def _scorer(name: str) -> Scorer:
    from mbjax.models.pretrained.image_text import ImageTextModel

    model = ImageTextModel(name)

    def score(phrases: Sequence[str], pictures: np.ndarray) -> np.ndarray:
        return model.embed_texts([f"a photo of a {phrase}." for phrase in phrases]) @ model.embed_images(pictures).T

    return score
