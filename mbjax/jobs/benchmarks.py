"""Fixed sets of scenes, so that scores can be compared between people and over time."""

import json

import jax
import numpy as np

from mbjax.core.arrays import digest_of
from mbjax.core.config import Count, record
from mbjax.core.errors import InputError
from mbjax.jobs.generate import DataConfig
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.sampler import Drawn
from mbjax.sim.simulator import Simulator

CHECKED_SCENES = 8


@record
class Benchmark:
    name: str  # It ends in its version, which rises whenever its scenes or its rules change.
    config: DataConfig
    episodes: Count
    fingerprint: str


def scene_id(drawn: Drawn) -> str:
    """Of what is where, to a hundredth, so that the last digits of another machine's arithmetic do not change it."""
    scene, things = drawn.scene, (*drawn.scene.props, *drawn.scene.fixtures, *drawn.scene.decor)
    setup, cameras = scene.setup, scene.setup.cameras
    parts = [setup.key, setup.base_pose, setup.joints, setup.rules, cameras.pose, cameras.fov_y_rad, scene.lighting]
    parts += [scene.dynamics.mass_kg, [(thing.pose, thing.material.color) for thing in things]]
    values = np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(parts)], dtype=float)
    names = json.dumps([item.nouns[0] for item in drawn.objects])
    return digest_of([np.round(100 * values).astype("<i8").tobytes(), names.encode()])[:12]


def fingerprint(simulator: Simulator) -> str:
    """Of its first scenes, its rate and its time limit."""
    scenes = [scene_id(simulator.sampler.draw(Split.EVALUATION, 0, number)) for number in range(CHECKED_SCENES)]
    limits = simulator.config.physics.period_s, simulator.config.max_steps
    return digest_of([json.dumps([scenes, limits]).encode()])[:12]


def require_unchanged(benchmark: Benchmark, simulator: Simulator) -> None:
    if (found := fingerprint(simulator)) != benchmark.fingerprint:
        raise InputError(
            f"This mbjax and NumPy draw other scenes ({found}) than {benchmark.name} stands for "
            f"({benchmark.fingerprint}), so a score would not be comparable. Evaluate on a data preset instead."
        )
