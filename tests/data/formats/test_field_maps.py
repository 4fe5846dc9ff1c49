"""Field maps: drafts, units, grippers and mistakes."""

import json
import pathlib
import re

import numpy as np
import pytest
from support import sources

import mbjax
from mbjax.core.embodiment import DESCRIPTIONS
from mbjax.core.recordings import Recorded, Recordings, Verdict
from mbjax.data.formats.field_maps import load_map
from mbjax.jobs import importing
from mbjax.models.normalization import Normalizer

CLOSURE = np.repeat([0.0, 1.0], [3, 17])
DEGREES_MAP = """
robot = "fr3"
period_s = 0.066
default_instruction = "close the hand"
cameras.wrist.field = "picture"
state = [{ field = "action", name = "joint1", meaning = "joint_position", unit = "rad", scale = 0.01745329252 }]

[[action]]
field = "action"
name = ["joint1", "joint2", "joint3", "joint4", "joint5", "joint6", "joint7"]
meaning = "joint_position"
unit = "rad"
scale = 0.01745329252

[[action]]
field = "action"
column = 7
name = "gripper"
meaning = "gripper"
unit = "count"
open = 100
closed = 0
"""


@pytest.fixture(scope="module")
def source(numbered, tmp_path_factory):
    source = sources.write_lerobot(tmp_path_factory.mktemp("source"), numbered(4, 3))
    info = json.loads((source / "meta/info.json").read_text())
    info["features"]["action"]["names"] = {"motors": ["lift", 'grip "2"\nrobot = 1']}
    (source / "meta/info.json").write_text(json.dumps(info | {"robot_type": "so100"}))
    return source


def test_an_unknown_source_gets_a_draft_that_works_once_it_is_finished(source, imported, refused, tmp_path):
    message, draft = refused(source, "guesses no meanings", "out"), tmp_path / "out.toml"
    assert re.search(r"observation.images.top +pictures of 96x64\n +observation.state +2 wide, -3 to 3\n", message)
    assert f"--map {draft}" in message
    assert all(meaning in draft.read_text() for meaning in DESCRIPTIONS)
    refused(source, "out.toml is unfinished. Replace each", field_map=draft)
    text = draft.read_text().replace('meaning = "?", unit = "?"', 'meaning = "joint_position", unit = "deg"')
    draft.write_text(finished := text.replace('name = "?"', 'name = "a"', 1).replace('name = "?"', 'name = "b"'))
    refused(source, "There is a draft", "out")
    assert draft.read_text() == finished
    own = imported(source, field_map=draft)[1].embodiment
    assert (own.robot, own.period_s, own.camera_names) == ("so100", 1 / 15, ("side", "top"))
    assert [item.name for item in own.action] == ["lift", 'grip "2"\nrobot = 1']


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"action"', '"actions"', "no numbers called 'actions'. Did you mean action?"),
        ('"action",', '"actions", absent = 0,', "no numbers called 'actions'"),
        ("images.top", "top", "no pictures called 'observation.top'"),
        ('"task"', '"tusk"', "no text called 'tusk'"),
        ('["a", "b"]', '["a", "b", "c"]', "2 columns in 'observation.state', so none with the number 2"),
        ('["a", "b"]', '["a", "a"]', "are called 'a'"),
        ('"joint_position"', '"gripper"', "a gripper needs `open` and `closed`"),
        ('"joint_position"', '"gripper", open = 0, closed = 1', "open at 0 and closed at 1, but .* from 0 to 3"),
        ('"joint_position"', '"joint"', "state.0.meaning"),
        ('"rad"', '"rad", low = 1', "both `low` and `high`"),
        ('"rad"', '"rad", low = 1, high = 1', "both `low` and `high`"),
        ('"rad"', '"rad", sclae = 2', "sclae"),
        ("top =", "points =", "cannot be called 'points'"),
        ('"arm"', "arm", "not valid TOML"),
        ('instruction = "task"', "", "give `instruction`"),
        ("period_s", "skip_first = 3\nperiod_s", "No episode .* can be kept: 2 too_short"),
    ],
)
def test_a_mistake_in_a_map_is_named(old, new, message, source, refused, write_map):
    refused(source, message, field_map=write_map((old, new)))


def test_the_documented_map_loads(write_map):
    page = (pathlib.Path(__file__).parents[3] / "docs/convert.md").read_text()
    assert load_map(write_map(text=re.findall(r"```toml\n(.*?)```", page, re.DOTALL)[0])).robot == "so100"


def test_a_joint_target_without_its_state_gets_a_warning(source, imported, write_map, monkeypatch):
    monkeypatch.setattr(importing.logger, "warning", (warnings := []).append)
    imported(source, field_map=write_map(('["a", "b"]', '["a", "c"]')))
    assert warnings == ["No state has the name of the action b, so only the `absolute` action mode suits it."]


def test_a_map_saved_on_windows_is_the_same(write_map):
    clean = load_map(path := write_map())
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_map(path) == clean
    with pytest.raises(mbjax.InputError, match="Did you mean droid_rlds"):
        load_map("droid")


def test_values_beyond_their_limits_and_broken_episodes_are_reported(numbered, imported, write_map, tmp_path):
    episodes = numbered(3, 3, 3)
    episodes[2]["action"] = episodes[2]["action"] * np.float32([[1], [np.inf], [1]])
    source = sources.write_lerobot(tmp_path / "source", episodes)
    result, _ = imported(source, field_map=write_map(('"rad"', '"rad", low = -200, high = 50')))
    assert (result.beyond_limits, result.dropped) == ({"state a": 1}, {"not_finite": 1})


def test_imported_statistics_are_measured_and_a_flat_value_stays_bounded(numbered, imported, write_map, tmp_path):
    episodes = numbered(2, 4)
    for episode, first in zip(episodes, ([10000, 10002], [10000, 10001, 10001, 10002]), strict=True):
        episode["observation.state"] = np.float32([first, [0.3] * len(first)]).T
    source = sources.write_lerobot(tmp_path / "source", episodes)
    (source / "meta/stats.json").write_text(json.dumps({"observation.state": {"mean": [0, 0], "std": [5, 5]}}))
    data = imported(source, field_map=write_map())[1]
    np.testing.assert_allclose(data.manifest.statistics.state.std, [[0.8165, 0]], atol=1e-4)
    normalizer = Normalizer.fit(data.manifest.statistics.state, "quantile", data.embodiment.state)
    assert np.abs(normalizer.normalize(np.float32([[10001, 0.301]]))).max() < 1


def record_trials(folder, embodiment, actions, verdicts):
    frames = [sources.encoded(sources.picture(step)) for step in range(len(actions))]
    steps = Recorded(
        state=np.c_[actions[:, :7], actions[:, 7] / 400 + 0.003],
        action=actions,
        time_s=embodiment.period_s * np.arange(len(actions)),
        frames=dict.fromkeys(embodiment.camera_names, frames),
    )
    recordings = Recordings.start(folder, embodiment)
    for success in verdicts:
        recordings.add(steps, Verdict(instruction="Close the hand", success=success, policy="mine"))
    return folder


def test_recorded_trials_import_by_verdict_and_later_ones_are_added(embodiment, imported, tmp_path):
    actions = np.float32(np.c_[np.tile(sources.FR3_HOME, (20, 1)), 255 * CLOSURE])
    trials = record_trials(tmp_path / "trials", embodiment, actions, [False, True, None, True])
    (trials / "trial_000003/trial.json").unlink()
    result, data = imported(trials)
    assert (result.episodes, result.dropped) == (1, {"failed": 1, "no_verdict": 1})
    embodiment.require_same(data.embodiment, "the robot", "the import")
    assert data.embodiment.cameras[0].real_size == (96, 64)  # These frames were stretched.
    assert data[0].notes == {"source": "trial_000001", "policy": "mine", "success": True}
    np.testing.assert_equal(data[0].steps["action"], actions)
    assert sources.numbers_in(data, 0, "wrist") == list(range(20))
    assert [own.notes["success"] for own in imported(trials, "all", keep_failures=True)[1]] == [False, True, None]
    assert imported(record_trials(trials, embodiment, actions, [True]))[0].episodes == 2


def test_a_closing_gripper_of_each_format_closes_the_simulated_fingers(
    make_simulator, draw, play, imported, write_map, tmp_path
):
    simulator = make_simulator("quickstart")
    joints = sources.FR3_HOME + 0.002 * np.arange(20)[:, None]
    degrees = {"task": "", "action": np.c_[np.degrees(joints), 100 - 100 * CLOSURE]}
    degrees["picture"] = np.stack([sources.picture(step) for step in range(20)])
    each = {
        sources.write_droid(tmp_path / "rlds", [(joints, CLOSURE)]): None,
        sources.write_droid(tmp_path / "lerobot", [(joints, CLOSURE)], "lerobot"): None,
        sources.write_lerobot(tmp_path / "degrees", [degrees]): write_map(text=DEGREES_MAP),
        sources.write_house(tmp_path / "house", [sources.fr3_trajectory(joints, [0] * 3 + [255] + [None] * 16)]): None,
        record_trials(tmp_path / "trials", simulator.embodiment, np.c_[joints, 255 * CLOSURE], [True]): None,
    }
    actions = []
    for source, field_map in each.items():
        _, data = imported(source, f"{source.name} out", field_map=field_map, image_size=(48, 32))
        assert data.embodiment.action == simulator.embodiment.action
        actions.append(data[0].steps["action"])
    for _, steps in play(simulator, [draw(simulator, 1)[0].scene] * len(each), actions):
        assert steps["state"][3, 7] < 0.05 < 0.78 < steps["state"][18, 7]
        np.testing.assert_allclose(steps["state"][18, :7], joints[17], atol=0.02)
