"""Baking. The oracle is `generate`, which draws the same episodes as it makes them."""

import dataclasses
import shutil
import types

import numpy as np
import pytest

import mbjax
from mbjax.sim import poses


def changed(dataset, *overrides):
    return mbjax.data_config(str(dataset.folder / "settings.json"), *overrides)


def test_baking_states_gives_what_generate_gives_even_after_a_stop(dataset, data_config, tmp_path, monkeypatch):
    mbjax.generate(data_config, tmp_path / "states", len(dataset), images=False)
    size = sum(path.stat().length for path in dataset.folder.glob("shards/*") if "assets" not in path.name)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: types.SimpleNamespace(free=size // 2))
        with pytest.raises(mbjax.InputError, match="7 more episodes need"):
            mbjax.convert(tmp_path / "states", tmp_path / "baked")
    seen = []
    result = mbjax.convert(tmp_path / "states", tmp_path / "baked", progress=lambda _, done, *rest: seen.append(done))
    assert (result.episodes, result.steps, seen[0], seen[-1]) == (10, dataset.steps, 3, 10)
    baked = mbjax.Dataset(tmp_path / "baked").manifest
    assert dataclasses.replace(baked, source=dataset.manifest.source) == dataset.manifest
    with pytest.raises(mbjax.InputError, match="source_digest"):
        mbjax.convert(dataset.folder, tmp_path / "baked")


def assert_cameras_agree(baked, episode, step):
    """The stored matrices put the target where the stored points are, and the scene draws the stored frames."""
    views, target = mbjax.Views(baked)(episode, [step]), baked[episode].steps["prop_poses"][step, 0]
    assert list(views) == list(baked.embodiment.camera_names)
    for name, view in views.items():
        assert np.abs(view.color[0].astype(int) - baked.frames(episode, step)[name]).mean() < 5  # JPEG's own error.
        np.testing.assert_equal(baked.points(episode, step)[name], view.points[0])
        for v, u in np.argwhere(view.props[0] == 0):
            local = np.linalg.inv(view.intrinsics) @ (u, v, 1) * view.depth_m[0, v, u]
            point = (view.world_from_camera[0] @ np.append(local, 1))[:3]
            assert np.linalg.norm(poses.apply(poses.invert(target), point)) < 0.07  # No toy is larger.
    return sum((view.props == 0).sum() for name, view in views.items() if name != "wrist")


@pytest.mark.slow
def test_another_outside_camera_is_stored_everywhere(dataset, tmp_path):
    mbjax.convert(dataset.folder, tmp_path, changed(dataset, "CameraConfig.outside = 'free'"))
    baked = mbjax.Dataset(tmp_path)
    assert changed(baked).sim.cameras.outside == baked[0].notes["camera"] == "free"
    before, after = dataset[0].steps, baked[0].steps
    assert np.linalg.norm((after["camera_poses"] - before["camera_poses"])[0, 0, :3]) > 0.1
    after["camera_poses"][:, 0] = before["camera_poses"][:, 0]
    np.testing.assert_equal(after, before)
    assert sum(assert_cameras_agree(baked, episode, 0) for episode in range(3)) > 3


@pytest.mark.parametrize("setting", ["CameraConfig.noise = 0", "SimConfig.max_steps = 9", "SkillConfig.lift_m = 0.3"])
def test_settings_of_the_recording_are_refused(dataset, setting, tmp_path):
    with pytest.raises(mbjax.InputError, match=f"recorded with .*{setting.split()[0].split('.')[1]} = "):
        mbjax.convert(dataset.folder, tmp_path / "out", changed(dataset, setting))
    assert not list(tmp_path.iterdir())


def test_a_data_set_is_not_baked_onto_itself(dataset):
    with pytest.raises(mbjax.InputError, match="not written by `mbjax convert`"):
        mbjax.convert(dataset.folder, dataset.folder)


@pytest.mark.slow
@pytest.mark.parametrize(("outside", "count"), [("all", 5), (None, 1)])
def test_other_numbers_of_cameras_at_another_size_suit_every_job(dataset, train_config, outside, count, tmp_path):
    config = changed(dataset, f"CameraConfig.outside = {outside!r}", "CameraConfig.width = 64")
    assert len(mbjax.convert(dataset.folder, out := tmp_path / "baked", config).cameras) == count
    assert assert_cameras_agree(mbjax.Dataset(out), 1, 0) >= count - 1
    assert mbjax.inspect(out, tmp_path / "page").image_size == "64x32"
    assert mbjax.replay(out).success == 1
    assert mbjax.train(dataclasses.replace(train_config, steps=2), [out], tmp_path / "run").step == 2


@pytest.mark.slow
def test_another_size_moves_the_point_prompts_as_generate_does(door_dataset, tmp_path):
    config = changed(door_dataset, "CameraConfig.width = 48")
    mbjax.convert(door_dataset.folder, tmp_path / "baked", config)
    mbjax.generate(config, tmp_path / "generated", len(door_dataset))
    baked = mbjax.Dataset(tmp_path / "baked")
    assert baked.manifest.digest == mbjax.Dataset(tmp_path / "generated").manifest.digest
    prompts = [[episode.notes.get("point_prompt") for episode in data] for data in (baked, door_dataset)]
    assert prompts[0] != prompts[1]


@pytest.mark.slow
def test_states_are_200_times_smaller_than_their_baked_twin(tmp_path):
    def size(folder):
        return sum(path.stat().st_size for path in folder.rglob("*.*") if ".assets." not in path.name)

    mbjax.generate(mbjax.data_config("fr3/place"), tmp_path / "states", 8, images=False)
    mbjax.convert(tmp_path / "states", tmp_path / "baked")
    assert mbjax.inspect(tmp_path / "baked").image_size == "624x352"
    assert size(tmp_path / "baked") >= 200 * size(tmp_path / "states")
