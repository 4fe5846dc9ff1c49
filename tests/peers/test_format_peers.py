"""LeRobot and TensorFlow Datasets read our exports, and we read what they write. `make test-peers` runs this."""

import json
import os
import pathlib
import subprocess

import numpy as np
import pytest
from support import peers, sources

import mbjax
from mbjax.data.formats import lerobot_export, rlds_export

pytestmark = peers.needed

LENGTHS, TASKS = (12, 9, 11, 10), ("stack the cups", "öffne die Tür")
MAP = """
robot = "arm"
period_s = 0.0667
instruction = "task"
state = [{ field = "observation.state", name = ["a", "b"], meaning = "joint_position", unit = "rad" }]
action = [{ field = "action", name = ["a", "b"], meaning = "joint_position", unit = "rad" }]
cameras = { top = { field = "observation.images.top" }, side = { field = "observation.images.side" } }
"""


def run(peer, tmp_path, *arguments):
    script = pathlib.Path(__file__).with_name({"lerobot": "lerobot_sets.py", "tensorflow": "tensorflow_rlds.py"}[peer])
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "NO_GCE_CHECK": "true", "SVT_LOG": "1"}
    subprocess.run([peers.python(peer), script, *arguments], check=True, env=os.environ | offline)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    mbjax.generate(mbjax.data_config("quickstart", "SimConfig.block_size = 8"), folder, 4)
    return mbjax.Dataset(folder)


@pytest.fixture
def numbered(tmp_path):
    """A file of rows, in which step t of episode e has the values and the pictures 100 e + t."""
    numbers = np.concatenate([100 * episode + np.arange(length) for episode, length in enumerate(LENGTHS)])
    arrays = {
        "episode": numbers // 100,
        "task": np.take(TASKS, numbers // 100 % 2),
        "observation.state": np.float32([numbers, -numbers]).T,
        "action": np.float32([numbers + 0.5, -numbers]).T,
        "observation.images.top": np.stack([sources.picture(n) for n in numbers]),
        "observation.images.side": np.stack([sources.picture(2000 + n) for n in numbers]),
    }
    np.savez(tmp_path / "rows.npz", **arrays)
    return tmp_path / "rows.npz"


def joined(data, name):
    return np.concatenate([episode.steps[name] for episode in data])


def all_frames(data, camera):
    return np.stack([data.frames(i, step)[camera] for i in range(len(data)) for step in range(data.lengths[i])])


def assert_imports(source, field_map, tmp_path):
    (tmp_path / "map.toml").write_text(field_map)
    mbjax.convert(source, tmp_path / "ours", field_map=tmp_path / "map.toml")
    data, rows = mbjax.Dataset(tmp_path / "ours"), np.load(tmp_path / "rows.npz")
    assert [(len(own), own.instruction) for own in data] == list(zip(LENGTHS, 2 * TASKS, strict=True))
    np.testing.assert_equal(
        [joined(data, "state"), joined(data, "action")], [rows["observation.state"], rows["action"]]
    )
    for camera, first in {"top": 0, "side": 2000}.items():
        assert list(map(sources.number_in, all_frames(data, camera))) == (first + rows["action"][:, 0] // 1).tolist()
    return data


def test_lerobot_opens_an_export(generated, tmp_path, monkeypatch):
    monkeypatch.setattr(lerobot_export, "MAX_VIDEO_S", 2.5 * generated.lengths.mean() / 15)
    mbjax.convert(generated.folder, tmp_path / "export", to="lerobot")
    assert 1 < len(list(tmp_path.glob("export/data/*/*"))) < len(generated)
    run("lerobot", tmp_path, "read", tmp_path / "export", tmp_path / "seen.npz")
    seen, actions = np.load(tmp_path / "seen.npz"), joined(generated, "action")
    np.testing.assert_equal(seen["observation.state"], joined(generated, "state"))
    np.testing.assert_equal(seen["action"][:, 0], actions)
    assert np.flatnonzero(seen["action_is_pad"][:, 1]).tolist() == (generated.first_steps[1:] - 1).tolist()
    assert seen["task"].tolist() == [own.instruction for own in generated for _ in range(len(own))]
    np.testing.assert_allclose(seen["stats/action/q99"], np.quantile(np.float64(actions), 0.99, axis=0))
    for camera in generated.embodiment.camera_names:
        ours = all_frames(generated, camera) / 255
        theirs = seen[f"observation.images.{camera}"].transpose(0, 2, 3, 1)
        errors = {shift: 255 * np.abs(np.roll(ours, shift, 0) - theirs).mean() for shift in (-1, 0, 1)}
        print(camera, "mean error of 255, by shift in steps:", errors)
        assert errors[0] < min(5, errors[-1], errors[1])
        mean = seen[f"stats/observation.images.{camera}/mean"]
        np.testing.assert_allclose(mean, ours.mean((0, 1, 2))[:, None, None], atol=0.03)


@pytest.mark.parametrize("kind", ["video", "image"])
def test_a_set_that_lerobot_wrote_imports_and_trains(kind, numbered, tmp_path):
    run("lerobot", tmp_path, "write", numbered, tmp_path / "theirs", kind)
    if kind == "video":
        assert 1 < len(list(tmp_path.glob("theirs/videos/*top/*/*.mp4"))) < len(LENGTHS)
    data = assert_imports(tmp_path / "theirs", MAP, tmp_path)
    small = "VisionConfig.image_height = 32", "VisionConfig.image_width = 32", "TrainConfig.batch_size = 8"
    config = mbjax.train_config("molmobot/tiny", *small, "TrainConfig.steps = 60", "TrainConfig.log_every = 10")
    mbjax.train(config, [data.folder], tmp_path / "run")
    losses = [json.loads(line)["loss"] for line in (tmp_path / "run/log.jsonl").read_text().splitlines()]
    print("losses", losses)
    assert losses[-1] < losses[0]


def test_tensorflow_datasets_opens_an_export(generated, tmp_path, monkeypatch):
    pixels = sum(camera.width * camera.height for camera in generated.embodiment.cameras)
    monkeypatch.setattr(rlds_export, "SHARD_PIXELS", 2.5 * generated.lengths.mean() * pixels)
    mbjax.convert(generated.folder, tmp_path / "my set/1.2.0", to="rlds")
    run("tensorflow", tmp_path, "read", tmp_path / "my set/1.2.0", tmp_path / "seen.npz")
    seen = np.load(tmp_path / "seen.npz")
    np.testing.assert_equal([seen["state"], seen["action"]], [joined(generated, "state"), joined(generated, "action")])
    assert np.flatnonzero(seen["is_first"]).tolist() == generated.first_steps[:-1].tolist()
    assert np.flatnonzero(seen["is_last"]).tolist() == (generated.first_steps[1:] - 1).tolist()
    assert seen["language_instruction"][-1].decode() == generated[-1].instruction
    for camera in generated.embodiment.camera_names:  # Same JPEGs, but TensorFlow decodes roughly.
        assert np.abs(seen[f"image_{camera}"] - all_frames(generated, camera).astype(int)).mean() < 2.5


@pytest.mark.parametrize("container", ["tfrecord", "array_record"])
def test_a_set_that_tensorflow_datasets_wrote_imports(container, numbered, tmp_path):
    run("tensorflow", tmp_path, "write", numbered, tmp_path / "theirs", container)
    assert_imports(tmp_path / "theirs/mine", MAP.replace(".images.", "/").replace(".state", "/state"), tmp_path)
