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


def new_simulator(config: SimConfig, reference: bool = False, looks: bool = False) -> Simulator:
    """The reference simulator builds a scene's looks only if they are asked for."""
    scorer = _scorer(config.language.model) if config.language.model else None
    return ReferenceSimulator(config, scorer, looks) if reference else Simulator(config, scorer)


def stored_simulator(dataset: Dataset, backend: Backend | None = None, reference: bool = False) -> Simulator:
    """The one that made a data set, on this machine."""
    config = from_plain(SimConfig, stored_config(dataset)["sim"], dataset.folder)
    config = dataclasses.replace(config, block_size=None, physics=dataclasses.replace(config.physics, backend=backend))
    return (ReferenceSimulator if reference else Simulator)(config)


def stored_config(dataset: Dataset) -> dict[str, Any]:
    """The plain `DataConfig` that its scenes were made with."""
    if "sim" not in (config := dataset.manifest.source.get("config", {})):
        raise InputError(f"The data set {dataset.folder} holds no simulated scenes, so it cannot be drawn or replayed.")
    return config


def _scorer(name: str) -> Scorer:
    from mbjax.models.pretrained.image_text import ImageTextModel

    model = ImageTextModel(name)

    def score(phrases: Sequence[str], pictures: np.ndarray) -> np.ndarray:
        return model.embed_texts([f"a photo of a {phrase}." for phrase in phrases]) @ model.embed_images(pictures).T

    return score
