import dataclasses
import json

import numpy as np
import pytest
from support.policies import stand_in

import mbjax
from mbjax.cli.benchmarks import benchmark_table
from mbjax.jobs.benchmarks import fingerprint, scene_id
from mbjax.jobs.filming import Studio
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.objects import held_out_categories
from mbjax.sim.simulator import Simulator


@pytest.mark.parametrize("name", benchmark_table())
def test_a_benchmark_still_draws_its_scenes(name):
    """If this fails, either undo the change, or give the benchmark a new version and fingerprint."""
    benchmark = mbjax.benchmark(name)
    assert fingerprint(Simulator(benchmark.config.sim)) == benchmark.fingerprint


@pytest.mark.parametrize(("name", "unseen"), [("fr3/pick-v1", False), ("fr3/pick_unseen_categories-v1", True)])
def test_categories_are_held_out_where_the_name_says_so(name, unseen):
    sampler = Simulator(mbjax.benchmark(name).config.sim).sampler
    targets = {sampler.draw(Split.EVALUATION, 0, number).objects[0].nouns[0] for number in range(4)}
    assert {target in held_out_categories("pickup") for target in targets} == {unseen}


def test_a_changed_benchmark_gives_no_score():
    benchmark = mbjax.benchmark("quickstart-v1")
    for change in ("SimConfig.max_steps = 99", "SuccessConfig.min_lift_m = 0.001", "CameraConfig.noise = 0"):
        with pytest.raises(mbjax.InputError, match="would not be comparable"):
            mbjax.evaluate("still", dataclasses.replace(benchmark, config=mbjax.data_config("quickstart", change)))
    for options in ({"seed": 1}, {"episodes": 201}):
        with pytest.raises(mbjax.InputError, match="200 fixed scenes"):
            mbjax.evaluate("still", benchmark, **options)


@pytest.mark.slow
def test_a_policy_with_narrower_pictures_gets_the_same_scenes(tmp_path, monkeypatch):
    monkeypatch.setattr(Studio, "film", lambda *_: np.zeros((2, 1, 8, 8, 3), np.uint8))
    benchmark = mbjax.benchmark("fr3/pick_random_camera-v1")
    narrow = Simulator(
        dataclasses.replace(
            benchmark.config.sim, cameras=dataclasses.replace(benchmark.config.sim.cameras, width=8, height=64)
        )
    )
    policy = stand_in(lambda *_, seed: np.full((len(seed), 4, 8), np.nan), narrow.embodiment, 4)
    assert mbjax.evaluate(policy, benchmark, 8, out=tmp_path).conditions.benchmark == benchmark.name
    own, fixed = (
        [scene_id(simulator.sampler.draw(Split.EVALUATION, 0, number)) for number in range(8)]
        for simulator in (narrow, Simulator(benchmark.config.sim))
    )
    assert (
        [item["scene"]["id"] for item in json.loads((tmp_path / "results.json").read_text())["episodes"]]
        == fixed
        != own
    )
