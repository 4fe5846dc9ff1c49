"""The reference simulator behind `replay` and `evaluate`."""

import json
import os
import subprocess
import sys

import mujoco
import numpy as np
import pytest

import mbjax
from mbjax.cli.main import main
from mbjax.jobs.simulators import new_simulator
from mbjax.sim.reference.opengl import Screen


@pytest.fixture(scope="module")
def opengl():
    try:
        Screen(mujoco.MjModel.from_xml_string("<mujoco/>"), 8, 8)
    except mbjax.InputError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("name", ["house_dataset", pytest.param("place_dataset", marks=pytest.mark.slow)])
def test_demonstrations_also_work_with_the_makers_robot(robots, request, capsys, name):
    data = request.getfixturevalue(name)
    main(["replay", str(data.folder), "--reference", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert result["episodes"] == len(data)
    assert result["success"] >= 0.8  # One failure is a tenth of so few.
    assert "passed_through" not in result["failures"]


def test_a_replay_in_the_reference_follows_the_stored_motion_but_is_not_the_same_simulation(
    robots, dataset, data_config, stored_scene, play
):
    steps, reference = dataset[0].steps, new_simulator(data_config.sim, reference=True)
    open_hand = steps["executed"] * ([1] * 7 + [0])
    (kept, theirs), (missed, _) = play(reference, [stored_scene(dataset, 0)] * 2, [steps["executed"], open_hand])
    assert (kept.at_end, missed.at_end) == (True, False)
    assert 1e-4 < np.abs(theirs["tool_pose"][:-1, :3] - steps["tool_pose"][:, :3]).max() < 0.01


@pytest.mark.slow
def test_the_expert_scores_in_the_reference_and_standing_still_does_not(robots, data_config):
    expert, still = (mbjax.evaluate(name, data_config, 6, reference=True) for name in ("expert", "still"))
    assert (expert.at_end, still.oracle) == (1, 0)


def test_opengl_shows_a_policy_much_the_same_pictures(
    robots, opengl, house_dataset, small_config, stored_scene, watch_replay
):
    reference = new_simulator(small_config("fr3/pick", "SimConfig.max_steps = 8").sim, reference=True, looks=True)
    _, seen = watch_replay(reference, stored_scene(house_dataset, 0), house_dataset[0])
    for step in (0, 4):
        for name, ours in house_dataset.frames(0, step).items():
            theirs = seen[step].images[name][0]
            assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.7
            assert theirs.mean() == pytest.approx(ours.mean(), rel=0.25)


def test_without_the_models_the_message_says_where_to_get_them(dataset, tmp_path):
    """In a process of its own, since this one may have the models already."""
    command = [sys.executable, "-m", "mbjax", "replay", str(dataset.folder), "--reference"]
    job = subprocess.run(command, env=os.environ | {"MBJAX_ROBOTS": str(tmp_path)}, capture_output=True, text=True)
    assert job.returncode == 2
    assert "Set MBJAX_ROBOTS to a clone of MuJoCo Menagerie" in " ".join(job.stderr.split())
    assert "Traceback" not in job.stderr
