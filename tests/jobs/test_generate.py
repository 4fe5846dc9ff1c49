import dataclasses
import shutil
import signal
import subprocess
import sys
import time
import types

import mujoco
import numpy as np
import pytest

import mbjax
from mbjax.core.arrays import tree_digest
from mbjax.jobs.replay import stored_simulator
from mbjax.sim.episodes import film_episodes


def changed(dataset, *overrides):
    """The config that made a data set, with overrides."""
    return mbjax.data_config(str(dataset.folder / "settings.json"), *overrides)


def test_scenes_do_not_depend_on_the_block_size(dataset, tmp_path):
    starts = {}
    for size in (1, 3, 8):
        mbjax.generate(changed(dataset, f"SimConfig.block_size = {size}"), tmp_path / str(size), 8, images=False)
        starts[size] = [tree_digest(episode.scene) for episode in mbjax.Dataset(tmp_path / str(size))]
    assert starts[1] == starts[3] == starts[8]
    assert len(set(starts[8])) == 8


def test_extending_a_data_set_equals_making_it_at_once(dataset, data_config, tmp_path):
    mbjax.generate(data_config, tmp_path, 4)
    result = mbjax.generate(data_config, tmp_path, 10)
    assert (result.kept, result.steps) == (10, dataset.steps)
    assert mbjax.Dataset(tmp_path).manifest.digest == dataset.manifest.digest
    with pytest.raises(mbjax.InputError, match="already holds 10 episodes"):
        mbjax.generate(data_config, tmp_path, 9)
    with pytest.raises(mbjax.InputError, match="seed was 0 and is now 1"):
        mbjax.generate(data_config, tmp_path, 12, seed=1)
    assert mbjax.Dataset(tmp_path).manifest.digest == dataset.manifest.digest


def test_a_killed_job_resumes_to_the_same_data(dataset, data_config, tmp_path):
    arguments = ["generate", str(dataset.folder / "settings.json"), "--out", str(tmp_path), "--episodes", "10"]
    with subprocess.Popen([sys.executable, "-m", "mbjax", *arguments]) as job:
        while job.poll() is None and not (tmp_path / "shards/000001.frames.array_record").exists():
            time.sleep(0.002)
        job.kill()
    assert job.returncode == -signal.SIGKILL
    assert not (tmp_path / "manifest.json").exists()
    mbjax.generate(data_config, tmp_path, 10)
    assert mbjax.Dataset(tmp_path).manifest.digest == dataset.manifest.digest


def test_overflowing_worlds_are_dropped_and_counted(dataset, tmp_path):
    config = changed(dataset, "PhysicsConfig.max_contacts = 22")
    mbjax.generate(config, tmp_path, 5, images=False)
    result = mbjax.generate(config, tmp_path, 12, images=False)
    assert result.dropped["contact_overflow"] > 0
    assert result.attempted == 12 + sum(result.dropped.values())
    assert mbjax.replay(tmp_path).success == 1


def test_a_tiny_contact_limit_writes_nothing_and_names_the_setting(dataset, tmp_path, capfd):
    with pytest.raises(mbjax.InputError, match=r"200 with contact_overflow \(raise PhysicsConfig.max_contacts\)"):
        mbjax.generate(changed(dataset, "PhysicsConfig.max_contacts = 1"), tmp_path, 4, images=False)
    assert not list((tmp_path / "shards").iterdir())
    assert capfd.readouterr().out == ""


def test_a_refused_job_leaves_its_folder_free_for_other_settings(dataset, data_config, tmp_path):
    with pytest.raises(mbjax.InputError, match="GB free"):
        mbjax.generate(data_config, tmp_path, 10**12)
    assert mbjax.generate(data_config, tmp_path, 1, images=False).kept == 1


def test_the_stored_tool_pose_is_that_of_the_stored_joints(dataset, simulator):
    model = simulator.robot.model
    data = mujoco.MjData(model)
    steps = dataset[0].steps
    for data.qpos, state, pose in zip(steps["joints"], steps["state"], steps["tool_pose"], strict=True):
        mujoco.mj_kinematics(model, data)
        np.testing.assert_allclose(pose[:3], data.site("tool").xpos, atol=1e-6)
        np.testing.assert_array_equal(state[:7], data.qpos[:7])
    np.testing.assert_array_equal(steps["joints"][0], dataset[0].scene["joints"])


def test_stored_frames_show_the_stored_state_upright_and_in_rgb(dataset):
    simulator = stored_simulator(dataset)
    drawn = np.array(list(film_episodes(simulator, [dataset[4]], lambda frames: frames[..., :3])), float)
    stored = np.array([[dataset.frames(4, step)[name] for name in ("outside", "wrist")] for step in range(len(drawn))])
    errors = np.abs(stored[:, None] - drawn).mean((2, 3, 4, 5))
    assert np.diag(errors).max() < 3
    assert (errors[:20].argmin(1) == np.arange(20)).all()


def test_replay_reproduces_every_episode_and_notices_wrong_actions(dataset, monkeypatch):
    assert dataclasses.astuple(mbjax.replay(dataset.folder)) == (10, 1.0, {})
    read = mbjax.Dataset.__getitem__

    def with_the_hand_open(self, number):
        episode = read(self, number)
        episode.steps["executed"][:, -1] *= number >= 3
        return episode

    monkeypatch.setattr(mbjax.Dataset, "__getitem__", with_the_hand_open)
    assert mbjax.replay(dataset.folder).success == 0.7


def test_a_job_stops_once_a_shard_shows_that_the_rest_cannot_fit(dataset, data_config, tmp_path, monkeypatch):
    size = sum(path.stat().length for path in dataset.folder.glob("shards/*"))
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: types.SimpleNamespace(free=size // 2))
        with pytest.raises(mbjax.InputError, match="7 more episodes need"):
            mbjax.generate(data_config, tmp_path, 10)
    assert mbjax.generate(data_config, tmp_path, 3).kept == 3
