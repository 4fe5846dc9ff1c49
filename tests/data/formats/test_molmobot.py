"""Reading MolmoBot-Data, on files laid out as its documentation says."""

import base64
import pickle
import shutil
import tarfile

import numpy as np
import pytest
from support import sources

import mbjax
from mbjax.core.language import split_points
from mbjax.sim.robots.built_in import built_in_robot

ARMS = sources.FR3_HOME + np.array([[0.1], [0.2], [0.3]])
PHRASES = {"pickup_obj_name": [["cup", 0.5], ["white mug", 0.5]]}


def embodiment_of(preset, *overrides):
    sizes = f"CameraConfig.width = {sources.WIDTH}", f"CameraConfig.height = {sources.HEIGHT}"
    sim = mbjax.data_config(preset, *sizes, *overrides).sim
    robot = built_in_robot(sim.robot)
    return robot.embodiment(sim.physics.period_s, sim.cameras.streams(robot))


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Two training houses, of which the second is raw, and one for validation."""
    part = tmp_path_factory.mktemp("release") / "FrankaPickOmniCamConfig/part0"
    frozen = base64.b64encode(pickle.dumps({"a": "config"})).decode()
    first = sources.fr3_trajectory(ARMS, [None, 255, None], referral_expressions=PHRASES, frozen_config=frozen)
    other = sources.fr3_trajectory(ARMS + 0.01, [0, 0, 255], task_description="Pick up the fork")
    sources.write_house(part / "train/house_0", [first, first, other], valid=[True, False, True])
    sources.write_house(part / "train/house_1", [other], named=False)
    sources.write_house(part / "val/house_2", [first])
    return part


def test_five_rows_that_end_in_a_status_give_three_pairs(release, imported, monkeypatch):
    with monkeypatch.context() as patch:
        for name in ("load", "loads", "Unpickler"):
            patch.setattr(pickle, name, lambda *_: pytest.fail("A pickle was loaded."))
        result, data = imported(release.parents[1])
    assert (result.episodes, result.field_map, result.dropped) == (3, "molmobot_fr3", {"marked_invalid": 1})
    assert data.embodiment == embodiment_of("fr3/pick", "CameraConfig.outside = 'all'")
    steps = 0.01 * np.arange(3)[:, None]
    np.testing.assert_allclose(data[0].steps["state"], np.c_[sources.FR3_HOME + steps, 0.003 + steps], atol=1e-6)
    np.testing.assert_allclose(data[0].steps["action"], np.c_[ARMS, [0, 255, 255]], atol=1e-6)
    assert data[0].steps["phase"].tolist() == [0, 1, 2]
    assert [sources.numbers_in(data, i, "wrist") for i in range(3)] == [[0, 1, 2], [200, 201, 202], [0, 1, 2]]
    assert [episode.instruction for episode in data] == ["Pick up the mug", *["Pick up the fork"] * 2]
    assert mbjax.varied_instruction(np.random.default_rng(0), data[0]).endswith(("the cup", "the white mug"))
    assert "frozen_config" not in str(data[0].notes)
    assert imported(release, "val", split="val")[0].episodes == 1


def test_archives_give_what_their_folders_give(release, imported, refused, tmp_path):
    shard = sources.write_shard(tmp_path / "config/train_shards/00000.tar", sorted(release.glob("train/*")))
    sources.write_shard(tmp_path / "config/val_shards/00000.tar", release.glob("val/*"))
    shutil.copytree(release, tmp_path / "config/part0")
    (shard.parent / "._00000.tar").write_bytes(b"As macOS leaves them.")
    unpacked = imported(release, "unpacked")[1]
    assert imported(tmp_path / "config", episodes=1)[0].episodes == 1
    for ours, theirs in zip(archived := imported(tmp_path / "config")[1], unpacked, strict=True):
        np.testing.assert_equal(ours.steps, theirs.steps)
    np.testing.assert_equal(archived.jpegs(2, 2), unpacked.jpegs(2, 2))

    content = shard.read_bytes()
    with tarfile.open(shard) as archive:
        first, second = archive.getmembers()
    for length in (second.offset, second.offset_data + second.size // 2):
        shard.write_bytes(content[:length])
        refused(shard, "00000.tar is cut short")
    house = tmp_path / "house_0.tar.zst"
    house.write_bytes(content[first.offset_data :][: first.size - 50])
    refused(house, "house_0.tar.zst is cut short")
    shard.write_bytes(sources.LFS_POINTER)
    refused(shard, "00000.tar is a Git LFS pointer")


def test_a_short_or_missing_video_and_a_cut_table_are_named(release, refused, tmp_path):
    house = shutil.copytree(release / "val/house_2", tmp_path / "house_2")
    video, table = house / "episode_00000000_wrist_camera_zed_mini_batch_1_of_1.mp4", next(house.glob("*.h5"))
    sources.write_video(video, [sources.picture(n) for n in range(4)], 15)
    refused(house, f"{video.name} is cut short or damaged: it has 4 frames for 5 rows")
    video.unlink()
    refused(house, f"{video.name} is missing")
    table.write_bytes(table.read_bytes()[:-100])
    refused(house, f"{table.name} is cut short")


def test_the_rby1_takes_deltas_with_absolute_grippers_and_torso(imported, tmp_path):
    arm, cameras = np.linspace(0.1, 0.7, 7), ("wrist_camera_l", "head_camera", "wrist_camera_r")
    state = {"base": [1, 2, 3], "torso": [0, 0.2, -0.4, 0.2, 0, 0], "head": [0, 0.6], "left_gripper": [-0.05, 0.05]}
    state |= {"left_arm": arm.tolist(), "right_arm": (-arm).tolist(), "right_gripper": [-0.01, 0.01]}
    deltas = [{"base": [0.01, 0.02, 0.03], "right_arm": (arm / 100).tolist()}, {"base": [0.04, 0, 0]}]
    points = np.full((4, 10, 2), np.nan, np.float32)
    points[:, 0] = 0.5
    trajectory = {
        "obs/agent/qpos": [state] * 4,
        "actions/joint_pos_rel": [{}, *deltas, {}],
        "actions/joint_pos": [{}, {"right_gripper": [100], "right_arm": [9] * 7}, {"torso": [0.3]}, {}],
        "obs_scene": {"task_type": "door_open", "task_description": "Pull the door open", "policy_dt_ms": 100},
        **{f"obs/extra/object_image_points/door_handle/{camera}/points": points for camera in cameras},
    }
    _, data = imported(sources.write_house(tmp_path / "house_0", [trajectory], cameras))
    assert data.embodiment == embodiment_of("rby1/door")
    expected = [
        np.r_[0.01, 0.02, 0.03, 0 * arm, -100, arm / 100, 100, 0],
        np.r_[0.04, [0] * 9, -100, 0 * arm, 100, 0.3],
    ]
    np.testing.assert_allclose(data[0].steps["action"], expected, atol=1e-6)
    np.testing.assert_allclose(data[0].steps["state"][0], np.r_[1, 2, 3, arm, -0.05, -arm, -0.01, 0.2, -0.4, 0.2], 1e-6)
    assert split_points(data[0].notes["point_prompt"])[1] == [(0.5, 0.5)]
    np.testing.assert_equal(data.points(0, 1)["head"], points[1:2])
