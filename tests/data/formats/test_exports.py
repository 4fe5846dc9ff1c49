"""Exports, read back by mbjax. tests/peers has LeRobot and TensorFlow read them."""

from fractions import Fraction

import numpy as np
import pytest
from support import sources

import mbjax
from mbjax.data.formats import lerobot_export, rlds_export

FORMATS = {"lerobot": "meta/info.json", "rlds": "dataset_info.json"}
VIDEO_ERROR = 7  # The mean, of 255, in frames so small that they are all edges.


def assert_alike(back, data, error=VIDEO_ERROR):
    assert (back.embodiment, back.lengths.tolist()) == (data.embodiment.as_seen(), data.lengths.tolist())
    for number, (ours, theirs) in enumerate(zip(back, data, strict=True)):
        assert ours.instruction == theirs.instruction
        np.testing.assert_equal(*([item.steps[side] for side in ("state", "action")] for item in (ours, theirs)))
        for camera in data.embodiment.cameras:
            seen = camera.seen(data.frames(number, -1)[camera.name])
            assert np.abs(back.frames(number, -1)[camera.name] - seen.astype(int)).mean() <= error


@pytest.mark.parametrize("to", FORMATS)
def test_a_stopped_export_resumes_and_comes_back_without_a_map(to, dataset, imported, tmp_path, monkeypatch):
    monkeypatch.setattr(lerobot_export, "MAX_VIDEO_S", dataset.steps / 15 / 3)
    monkeypatch.setattr(rlds_export, "SHARD_PIXELS", dataset.steps * 2 * 48 * 32 / 3)
    out, seen = tmp_path / "My set (2)", []

    def stop(stage, done, total):
        if done >= 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mbjax.convert(dataset.folder, out, to=to, progress=stop)
    assert not (out / FORMATS[to]).exists()
    with pytest.raises(mbjax.InputError, match="not a data set"):
        imported(out)
    result = mbjax.convert(dataset.folder, out, to=to, progress=lambda _, done, total: seen.append(done))
    assert (result.episodes, result.steps) == (10, dataset.steps)
    assert 0 < min(seen) <= 8
    assert not list(out.rglob("*.partial"))
    assert_alike(imported(out)[1], dataset, VIDEO_ERROR if to == "lerobot" else 0)


def test_states_are_drawn_as_generate_draws_them(dataset, data_config, imported, tmp_path):
    mbjax.generate(data_config, tmp_path / "states", 2, images=False)
    mbjax.convert(tmp_path / "states", tmp_path / "rlds", to="rlds")
    _, back = imported(tmp_path / "rlds")
    np.testing.assert_equal([back.frames(1, step) for step in (0, -1)], [dataset.frames(1, step) for step in (0, -1)])


@pytest.mark.parametrize("to", FORMATS)
def test_a_fisheye_odd_sizes_and_a_slow_rate_survive(to, numbered, imported, write_map, tmp_path):
    source = sources.write_lerobot(tmp_path / "source", numbered(4, 3), fps=Fraction(5, 2))
    changes = ('top" }', 'top", lens = {} }'), ('side" }', 'side", size = [71, 63] }'), ("0.0667", "0.4")
    _, data = imported(source, field_map=write_map(*changes, ('["a", "b"]', '"a"')))
    mbjax.convert(data.folder, tmp_path / to, to=to)
    assert_alike(back := imported(tmp_path / to, "back")[1], data)
    assert sources.numbers_in(back, 1, "side") == [2100, 2101, 2102]


@pytest.mark.slow
@pytest.mark.parametrize("to", FORMATS)
def test_both_ends_may_be_in_a_bucket(to, dataset, bucket):
    mbjax.convert(dataset.folder, bucket / "export", to=to)
    mbjax.convert(bucket / "export", bucket / "back")
    assert_alike(mbjax.Dataset(bucket / "back"), dataset)


def test_options_and_folders_of_another_direction_are_refused(dataset, data_config, refused, tmp_path):
    refused(dataset.folder, "split is only for importing", split="val")
    refused(dataset.folder, "Bake the data set with them first", config=data_config, to="rlds")
    mbjax.convert(dataset.folder, tmp_path / "taken", to="rlds")
    for to in ("lerobot", "mbjax"):
        refused(dataset.folder, "was not written by", "taken", to=to)
    refused(tmp_path / "other", "Import it first", to="rlds")
