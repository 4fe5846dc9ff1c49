import collections
import dataclasses
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import types

import numpy as np
import pytest

import mbjax
from mbjax.core.arrays import tree_digest


def changed(dataset, *overrides):
    """The config that made a data set, with overrides."""
    return mbjax.data_config(str(dataset.folder / "settings.json"), *overrides)


@pytest.mark.slow
def test_scenes_do_not_depend_on_the_block_size(house_dataset, tmp_path):
    starts = {8: [tree_digest(episode.scene) for episode in house_dataset]}
    for size in (1, 3):
        config = changed(house_dataset, f"SimConfig.block_size = {size}")
        mbjax.generate(config, tmp_path / str(size), len(house_dataset), images=False)
        starts[size] = [tree_digest(episode.scene) for episode in mbjax.Dataset(tmp_path / str(size))]
    assert starts[1] == starts[3] == starts[8]
    assert len(set(starts[8])) == len(house_dataset)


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


@pytest.mark.slow
def test_a_killed_job_resumes_to_the_same_data(house_dataset, tmp_path):
    arguments = ["generate", str(house_dataset.folder / "settings.json"), "--out", str(tmp_path), "--episodes", "9"]
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "2"}  # As here, so that it finds our compiled programs.
    with subprocess.Popen([sys.executable, "-m", "mbjax", *arguments], env=environment) as job:
        while job.poll() is None and not (tmp_path / "shards/000001.frames.array_record").exists():
            time.sleep(0.002)
        job.kill()
    assert job.returncode == -signal.SIGKILL
    assert not (tmp_path / "manifest.json").exists()
    mbjax.generate(changed(house_dataset), tmp_path, 9)
    assert mbjax.Dataset(tmp_path).manifest == house_dataset.manifest
    assert mbjax.replay(tmp_path).success == 1  # The assets of the shard that was cut short are there, too.


def test_scenes_that_were_redrawn_are_counted(place_dataset, make_simulator, draw):
    tally = place_dataset.manifest.tally
    drawn = draw(make_simulator("fr3/place"), tally.attempted)
    assert tally.redrawn == sum((item.redrawn for item in drawn), collections.Counter()) != {}


@pytest.mark.slow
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


def test_stored_frames_show_the_stored_state_upright_and_in_rgb(dataset):
    drawn = np.stack([view.color for view in mbjax.Views(dataset)(4).values()], 1).astype(float)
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
    size = sum(path.stat().length for path in dataset.folder.glob("shards/*") if "assets" not in path.name)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: types.SimpleNamespace(free=size // 2))
        with pytest.raises(mbjax.InputError, match="7 more episodes need"):
            mbjax.generate(data_config, tmp_path, 10)
    assert mbjax.generate(data_config, tmp_path, 3).kept == 3


def test_a_data_set_from_before_a_setting_existed_is_extended_and_baked(data_config, tmp_path):
    mbjax.generate(data_config, old := tmp_path / "old", 1, images=False)
    for name in ("settings.json", "manifest.json"):
        stored = json.loads((old / name).read_text())
        del stored.get("source", stored)["config"]["sim"]["gains"]
        (old / name).write_text(json.dumps(stored))
    assert mbjax.convert(old, tmp_path / "baked", data_config).episodes == 1
    assert mbjax.generate(data_config, old, 2, images=False).kept == 2
