"""Reading RLDS data sets, and the shipped maps for DROID and Bridge."""

import dataclasses
import io
import json
import socket

import numpy as np
import pytest
from PIL import Image
from support import sources

import mbjax
from mbjax.data.formats import tfrecords
from mbjax.sim.robots.built_in import built_in_robot

NESTED_MAP = """
robot = "arm"
period_s = 0.2
instruction = "observation/words"
state = [{ field = "observation/pose", column = 1, name = "y", meaning = "tool_position", unit = "m" }]
action = [
  { field = "action/move/vector", name = ["x", "y"], meaning = "tool_position_delta", unit = "m", scale = 0.01 },
  { field = "action/is_open", name = "hand", meaning = "gripper", unit = "fraction", open = 1, closed = 0 },
]

[cameras]
front = { field = "observation/front" }
hand = { field = "observation/hand" }
spare = { field = "observation/spare" }
"""


def nested_episode(number):
    steps, black = np.arange(4), np.zeros((4, 32, 32, 3), np.uint8)
    pictures = np.stack([sources.picture(10 * number + step) for step in steps])
    return {
        "observation/words": ["open the drawer"] * 4,
        "observation/pose": np.float32([steps, steps + number]).T,
        "observation/front": pictures,
        "observation/hand": black if number == 1 else pictures[:, :32, :32],
        "observation/spare": black,
        "action/move/vector": np.float32([[1, 2], [3, 4], [5, 6], [np.nan, 1e9]]),
        "action/is_open": steps < 2,
        "is_last": steps == 3,
    }


@pytest.fixture
def no_network(monkeypatch):
    tried = []
    for owner, name in ((socket.socket, "connect"), (socket.socket, "connect_ex"), (socket, "getaddrinfo")):
        monkeypatch.setattr(owner, name, lambda *arguments, **_: tried.append(arguments) or pytest.fail("network"))
    yield
    assert not tried


@pytest.mark.parametrize("container", ["tfrecord", "array_record"])
def test_nested_actions_black_cameras_and_a_final_step(container, imported, write_map, tmp_path, no_network):
    episodes = list(map(nested_episode, range(3)))
    source = sources.write_rlds(tmp_path / "mine/1.0.0", episodes, container=container, shards=2)
    result, data = imported(source.parent, field_map=write_map(text=NESTED_MAP))
    assert (result.blank_cameras, result.cameras) == ({"hand": 1, "spare": 3}, ("front", "hand"))
    for number, episode in enumerate(data):
        np.testing.assert_allclose(episode.steps["action"], [[0.01, 0.02, 0], [0.03, 0.04, 0], [0.05, 0.06, 1]])
        assert episode.steps["state"].tolist() == [[number], [number + 1], [number + 2]]
        assert sources.numbers_in(data, number, "front") == [10 * number + step for step in range(3)]
    assert data.jpegs(2, 1)["front"].tobytes() == sources.encoded(episodes[2]["observation/front"][1])


@pytest.mark.parametrize("container", ["tfrecord", "array_record"])
def test_a_damaged_shard_is_named(container, refused, write_map, tmp_path):
    source = sources.write_rlds(tmp_path / "source", list(map(nested_episode, range(4))), container=container, shards=2)
    shard = source / f"mine-train.{container}-00001-of-00002"
    content = shard.read_bytes()
    damages = [content[: len(content) // 3], content[:500] + bytes([content[500] ^ 1]) + content[501:], b""]
    if container == "tfrecord":  # Cut between two records.
        damages.append(content[: 16 + len(next(tfrecords.read_records(shard)))])
    for damage in damages:
        shard.write_bytes(damage)
        refused(source, f"{shard.name} is cut short or damaged", field_map=write_map(text=NESTED_MAP))
    shard.write_bytes(sources.LFS_POINTER)
    refused(source, f"{shard.name} is a Git LFS pointer", field_map=write_map(text=NESTED_MAP))


def test_features_may_not_name_code_to_import(refused, tmp_path):
    features = sources.write_rlds(tmp_path / "source", [nested_episode(0)]) / "features.json"
    features.write_text(features.read_text().replace("tensorflow_datasets.core.features.text_feature", "mine"))
    refused(features.parent, "needs the class mine.Text")


def test_bridge_imports_with_no_options(bridge, imported, refused):
    result, data = imported(bridge)
    assert (result.episodes, result.steps, result.field_map) == (25, 225, "bridge")
    assert (result.cameras, result.blank_cameras) == (("image_0", "image_1", "image_2"), {"image_3": 25})
    assert (data[0].instruction, result.beyond_limits) == ("put cup from counter or drying rack into sink", {})
    # Whatever the descriptions say, the actions are the moves of the tool. Each goes with the move after it.
    moves = np.vstack([np.diff(episode.steps["state"][:, :6], axis=0) for episode in data])
    actions = np.vstack([episode.steps["action"][:-1, :6] for episode in data])
    assert min(np.corrcoef(move, action)[0, 1] for move, action in zip(moves.T, actions.T, strict=True)) > 0.5
    assert np.mean([episode.steps["state"][0, 6] for episode in data]) < 0.2  # Most start open.
    assert Image.open(io.BytesIO(data.jpegs(0, 0)["image_0"].tobytes())).size == (64, 64)
    refused(bridge, "no split 'validation'. Choose from train, val", split="validation")


def test_bridge_in_open_x_is_known_by_its_name_and_not_by_its_fields_alone(imported, refused, tmp_path):
    episode = {
        "observation/natural_language_instruction": ["open the drawer"] * 3,
        "observation/image": np.stack([sources.picture(step) for step in range(3)]),
        "observation/state": np.full((3, 7), 0.25, np.float32),
        "action/world_vector": np.full((3, 3), 0.0625, np.float32),
        "action/rotation_delta": np.full((3, 3), 0.125, np.float32),
        "action/open_gripper": np.array([True, True, False]),
    }
    _, data = imported(sources.write_rlds(tmp_path / "bridge", [episode], name="bridge"))
    assert data[0].steps["action"][:, 2:].tolist() == [[0.0625, *[0.125] * 3, 0], [0.0625, *[0.125] * 3, 1]]
    refused(sources.write_rlds(tmp_path / "other", [episode]), "guesses no meanings")


def paused_reach():
    """Still for 10 steps, moving for 5, waiting for 4 and for the gripper's 8, still for 12, and moving for 3."""
    speeds = np.repeat([0, 0.02, 0, 0, 0, 0.02], [10, 5, 4, 8, 12, 3])
    joints = sources.FR3_HOME + speeds.cumsum()[:, None] + np.random.default_rng(0).uniform(-3e-4, 3e-4, (42, 7))
    return joints, np.clip((np.arange(42) - 18) / 8, 0, 1)


@pytest.mark.parametrize("layout", ["rlds", "lerobot"])
def test_droid_lands_on_the_fr3_without_its_pauses_and_failures(layout, imported, tmp_path):
    joints, closure = paused_reach()
    episodes = [(joints, closure), (joints, closure), (joints[:12], closure[:12], False), (joints[:9], closure[:9])]
    source = sources.write_droid(tmp_path / "droid", episodes, layout)
    result, data = imported(source)
    assert (result.field_map, result.dropped) == (f"droid_{layout}", {"failed": 1, "idle": 1})
    kept = np.r_[9:27, 38 : 41 if layout == "rlds" else 42]
    assert (data[0].steps["source_step"].tolist(), result.idle_steps) == (kept.tolist(), 40)
    np.testing.assert_allclose(data[0].steps["action"], np.c_[joints, 255 * closure][kept], atol=1e-5)
    np.testing.assert_allclose(data[0].steps["state"], np.c_[joints, 0.003 + 0.821033 * closure][kept - 1], atol=1e-5)
    assert (data[1].instruction, data[1].notes["success"]) == ("Put block 1 in the bowl", True)
    shown = [sources.numbers_in(data, *place) for place in ((0, "outside"), (1, "outside"), (1, "wrist"))]
    np.testing.assert_equal(shown, [kept, 1100 + kept, 2100 + kept])
    assert imported(source, "all", keep_failures=True)[1][2].notes["success"] is False

    sim = mbjax.data_config("fr3/place", "CameraConfig.width = 96", "CameraConfig.height = 64").sim
    robot = built_in_robot("fr3")
    assert data.embodiment == robot.embodiment(sim.physics.period_s, sim.cameras.streams(robot))
    larger = imported(source, "larger", episodes=1, image_size=(156, 88))[1]
    assert (larger.frames(0, 0)["wrist"].shape, len(larger)) == ((88, 156, 3), 1)
    assert sources.numbers_in(larger, 0, "wrist") == (2000 + kept).tolist()


@pytest.mark.slow
def test_a_droid_shaped_set_trains_with_simulated_placing(imported, place_dataset, train_config, tmp_path):
    _, real = imported(sources.write_droid(tmp_path / "droid", [paused_reach()] * 2))
    sampling = dataclasses.replace(train_config.sampling, mixture=(3, 1))
    config = dataclasses.replace(train_config, steps=30, sampling=sampling)
    mbjax.train(config, [real.folder, place_dataset.folder], tmp_path / "run")
    log = [json.loads(line) for line in (tmp_path / "run/log.jsonl").read_text().splitlines()]
    assert all(log[-1][name] < log[0][name] for name in ("loss/0", "loss/1"))
    assert 0.6 < log[-1]["share/0"] < 0.75  # Of the valid rows, and short episodes have more padding.
    assert mbjax.load_policy(tmp_path / "run").spec.embodiment == place_dataset.embodiment


@pytest.mark.slow
def test_bridge_trains(bridge, imported, train_config, tmp_path):
    mbjax.train(train_config, [imported(bridge)[1].folder], tmp_path / "run")
    log = [json.loads(line) for line in (tmp_path / "run/log.jsonl").read_text().splitlines()]
    assert log[-1]["loss"] < log[0]["loss"]
    mbjax.export(tmp_path / "run", tmp_path / "export")
    assert "the tool's move in one period" in (tmp_path / "export/README.md").read_text()
