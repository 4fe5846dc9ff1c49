"""Data sets that have frames for only some steps."""

import dataclasses

import numpy as np
import pytest

import mbjax
from mbjax import InputError
from mbjax.core.episode import Episode
from mbjax.data.sampling import Pick, SamplingConfig
from mbjax.data.thinning import ThinningConfig, filmed_steps, thinned
from mbjax.jobs.feeding import examples_for


def test_driving_has_a_gap_of_its_own():
    episode = Episode(instruction="", steps={"action": np.zeros(16), "phase": np.repeat([11, 3], [9, 7])})
    assert filmed_steps(thin := thinned(ThinningConfig(every=2, every_driving=4), episode)).tolist() == [
        0,
        4,
        8,
        10,
        12,
        14,
    ]
    assert thinned(None, thin).steps.keys() == episode.steps.keys()


def test_the_frames_that_are_left_are_the_same_and_training_takes_only_those(dataset, data_config, policy, tmp_path):
    mbjax.generate(dataclasses.replace(data_config, thinning=ThinningConfig(every=7)), tmp_path, 1)
    thin, length = mbjax.Dataset(tmp_path), dataset.lengths[0]
    assert (thin.has_every_frame, dataset.has_every_frame) == (False, True)
    with pytest.raises(InputError, match="no frames for step 8"):
        thin.frames(0, 8)
    picks = [Pick(0, 0, step, (0, n)) for n, step in enumerate([*range(length), *[None] * 20])]
    inputs = examples_for(policy, [thin], SamplingConfig()).read(picks).inputs
    steps = [np.flatnonzero((dataset[0].steps["state"] == state).all(1))[0] for state in inputs.state]
    assert set(steps) == set(range(0, length, 7))
    for step, frame in zip(steps, inputs.images[1], strict=True):
        assert np.abs(frame - dataset.frames(0, step)["wrist"].astype(int)).mean() < 0.1
