"""The commands, unchanged, on a few tiny episodes of the RB-Y1."""

import dataclasses
import json

import numpy as np
import pytest
from support.policies import stand_in

import mbjax
from mbjax.cli.main import main
from mbjax.core.fisheye import Fisheye
from mbjax.core.language import split_points
from mbjax.data.sampling import Pick, SamplingConfig
from mbjax.jobs import drivers
from mbjax.jobs.feeding import examples_for
from mbjax.jobs.fitting import fit_spec
from mbjax.jobs.scoring import Trial, run_trials
from mbjax.models.policy import Policy

EXECUTE, QUERIES = 4, 4


@pytest.fixture(scope="module")
def exported(train_config, door_dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rby1")
    mbjax.train(dataclasses.replace(train_config, steps=2), [door_dataset.folder], folder / "run")
    mbjax.export(folder / "run", folder / "export")
    return folder / "export"


@pytest.mark.slow
def test_episodes_replay(door_dataset):
    assert dataclasses.astuple(mbjax.replay(door_dataset.folder, backend="c")) == (3, 1, {})


@pytest.mark.slow
def test_episodes_also_work_with_the_makers_robot(robots, door_dataset, capsys):
    main(["replay", str(door_dataset.folder), "--reference", "--json"])
    assert json.loads(capsys.readouterr().out) == {"episodes": 3, "success": 1, "failures": {}}


@pytest.mark.slow
def test_training_and_evaluation_show_a_policy_the_same_warped_head_picture(
    door_dataset, door_simulator, stored_scene, exported
):
    episodes, seen = list(door_dataset), []

    def sample(observation, seed):
        rows = EXECUTE * len(seen) + np.arange(16)
        seen.append(observation)
        # A malformed action ends the trials.
        return np.array([item.steps["executed"][rows] for item in episodes]) * (1 if len(seen) < QUERIES else np.nan)

    drive = drivers.from_policy(stand_in(sample, door_simulator.embodiment, EXECUTE))
    trials = [Trial(stored_scene(door_dataset, number), "") for number in range(len(episodes))]
    list(run_trials(door_simulator, drive, trials, len(trials)))
    assert len(seen) == QUERIES
    examples = examples_for(mbjax.load_policy(exported), [door_dataset], SamplingConfig())
    for step, observation in zip(range(0, EXECUTE * QUERIES, EXECUTE), seen, strict=True):
        trained_on = examples.read([Pick(0, number, step, (0, 0)) for number in range(3)]).inputs
        trained_on = trained_on._replace(
            images=dict(zip(door_dataset.embodiment.camera_names, trained_on.images, strict=True))
        )
        np.testing.assert_allclose(observation.state, trained_on.state, atol=1e-5)
        np.testing.assert_array_equal(
            trained_on.images["head"][0], Fisheye().warp(door_dataset.frames(0, step)["head"])
        )
        for name, size in {"right_wrist": (48, 64), "head": (20, 26), "left_wrist": (48, 64)}.items():
            assert observation.images[name].shape == trained_on.images[name].shape == (3, *size, 3)
            assert np.abs(observation.images[name].astype(int) - trained_on.images[name]).mean() < 5  # JPEG's loss.


@pytest.mark.slow
def test_a_trained_policy_is_exported_and_evaluated(exported, door_dataset, small_config):
    assert mbjax.load_policy(exported).embodiment == door_dataset.embodiment
    assert "| 19 | `torso_1` |" in (exported / "README.md").read_text()
    score = mbjax.evaluate(exported, small_config("rby1/door", "SimConfig.max_steps = 8"), 3)
    assert (score.episodes, score.failures) == (3, {"goal_not_met": 3})


@pytest.mark.slow
def test_a_policy_is_refused_on_the_other_robot(run, exported, small_config):
    with pytest.raises(mbjax.InputError, match="robot is 'fr3' in the policy but 'rby1' in the config"):
        mbjax.evaluate(run, small_config("rby1/door"), 1)
    with pytest.raises(mbjax.InputError, match="robot is 'rby1' in the policy but 'fr3' in the config"):
        mbjax.evaluate(exported, small_config("fr3/pick"), 1)


@pytest.mark.slow
def test_a_policy_is_refused_where_the_base_is_commanded_in_another_frame(exported, small_config):
    with pytest.raises(mbjax.InputError, match="'base_x' in the policy but 'base_forward' in the config"):
        mbjax.evaluate(exported, small_config("rby1/door", "SimConfig.base_frame = 'robot'"), 1)


def test_a_point_prompt_is_a_pixel_of_the_handle_in_the_picture_that_comes_with_it(door_dataset):
    config = mbjax.train_config("molmobot/tiny", "SightConfig.point_camera = 'head'")
    policy = Policy(fit_spec(config, config.split([door_dataset])[0], door_dataset.embodiment))
    inputs = (
        examples_for(policy, [door_dataset], config.sampling).read([Pick(0, 0, 30, (0, n)) for n in range(20)]).inputs
    )
    assert inputs.prompt.seen.all()
    assert len(np.unique(inputs.prompt.points[:, 0], axis=0)) > 1 or len(np.unique(inputs.images[3], axis=0)) > 1
    head, (_, [first]) = door_dataset.embodiment.cameras[1], split_points(door_dataset[0].notes["point_prompt"])
    early = [
        (head.seen(door_dataset.frames(0, step)["head"]), door_dataset.points(0, step)["head"][0]) for step in range(10)
    ]
    for picture, point in zip(inputs.images[3], inputs.prompt.points[:, 0], strict=True):
        labels = [
            first,
            *(own for frame, points in early if (frame == picture).all() for own in head.seen_points(points)),
        ]
        assert any((frame == picture).all() for frame, _ in early)
        assert np.nanmin(np.abs(labels - point).max(axis=1)) < 1e-3
