"""Reading LeRobot data sets. tests/peers has those that LeRobot itself wrote."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import sources

import mbjax
from mbjax.jobs import importing

LENGTHS = (7, 5, 9, 6)
TOP = "videos/observation.images.top/chunk-000/file-000.mp4"


@pytest.fixture
def source(numbered, tmp_path):
    return sources.write_lerobot(tmp_path / "source", numbered(*LENGTHS))


@pytest.mark.parametrize(("version", "codec"), [("v3.0", "libsvtav1"), ("v2.1", "libx264")])
def test_frames_rows_and_tasks_stay_together(version, codec, numbered, imported, write_map, tmp_path, monkeypatch):
    monkeypatch.setenv("SVT_LOG", "1")
    episodes, per_file = numbered(*LENGTHS), {"observation.images.top": 2, "observation.images.side": 3}
    source = sources.write_lerobot(tmp_path / "source", episodes, version=version, codec=codec, per_file=per_file)
    _, data = imported(source, field_map=write_map())
    assert data.lengths.tolist() == list(LENGTHS)
    for number, (ours, theirs) in enumerate(zip(data, episodes, strict=True)):
        assert ours.instruction == theirs["task"]
        np.testing.assert_equal(ours.steps["state"], theirs["observation.state"])
        np.testing.assert_equal(ours.steps["action"], theirs["action"])
        assert sources.numbers_in(data, number, "top") == ours.steps["state"][:, 0].tolist()
        assert sources.numbers_in(data, number, "side") == (2000 + ours.steps["state"][:, 0]).tolist()
    assert [(item.low, item.high) for item in data.embodiment.action] == [(0.5, 305.5), (-305, 0)]


@pytest.mark.parametrize(("frames", "fps"), [(sum(LENGTHS) - 1, 15), (sum(LENGTHS), 30), (sum(LENGTHS), 10)])
def test_a_short_video_or_one_on_another_clock_is_named(frames, fps, source, refused, write_map):
    sources.write_video(source / TOP, [sources.picture(n) for n in range(frames)], fps)
    refused(source, f"{TOP} is cut short or damaged: it has no frame at", field_map=write_map())


def test_a_short_clip_does_not_borrow_the_next_episodes_frames(source, refused, write_map):
    index = source / "meta/episodes/chunk-000/file-000.parquet"
    rows = pq.read_table(index).to_pylist()
    rows[1]["videos/observation.images.top/to_timestamp"] -= 1 / 15
    pq.write_table(pa.Table.from_pylist(rows), index)
    refused(source, f"{TOP} .* too short for its episode's 5 steps", field_map=write_map())


@pytest.mark.parametrize("name", [TOP, "data/chunk-000/file-000.parquet", "meta/tasks.parquet", "meta/info.json"])
def test_a_missing_cut_or_pointer_file_is_named(name, source, refused, write_map):
    content = (source / name).read_bytes()
    for damage, message in {content[: len(content) // 2]: "cut short", sources.LFS_POINTER: "a Git LFS"}.items():
        (source / name).write_bytes(damage)
        refused(source, f"{name} is {message}", field_map=write_map())
    (source / name).unlink()
    refused(source, "is not a data set" if "info" in name else f"{name} is missing", field_map=write_map())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"total_episodes": 5}, "lists 4 episodes, and info.json counts 5"),
        ({"codebase_version": "v1.6"}, "is LeRobot v1.6"),
        ({"data_path": "../{file_index}.parquet"}, "outside its data set"),
        ({"fps": 30}, "a step every 0.03333 s, and not every 0.0667 s"),
    ],
)
def test_metadata_that_cannot_be_right_is_refused(change, message, source, refused, write_map):
    info = source / "meta/info.json"
    info.write_text(json.dumps(json.loads(info.read_text()) | change))
    refused(source, message, field_map=write_map())


def test_an_import_resumes_after_a_repair_and_extends(numbered, imported, refused, write_map, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "SHARD_EPISODES", 2)
    episodes = numbered(4, 1, 5, 4, 6, 4, 1)
    source = sources.write_lerobot(tmp_path / "source", episodes, version="v2.1")
    options, video = {"field_map": write_map()}, source / "videos/chunk-002/observation.images.top/episode_000004.mp4"
    whole, content = imported(source, "whole", **options)[1].manifest, video.read_bytes()
    assert (whole.tally.attempted, whole.tally.dropped) == (7, {"too_short": 2})
    video.write_bytes(content[:-200])
    refused(source, "episode_000004.mp4", "out", **options)
    skipping, _ = imported(source, "skipping", skip_damaged=True, **options)
    assert (skipping.episodes, skipping.dropped["damaged"]) == (4, 1)

    video.write_bytes(content)
    (source / "videos/chunk-001/observation.images.top/episode_000002.mp4").write_bytes(b"Not read again.")
    assert imported(source, episodes=4, **options)[0].episodes == 4
    for _ in range(2):
        resumed = imported(source, **options)[1].manifest
        assert (resumed.digest, resumed.tally, resumed.embodiment) == (whole.digest, whole.tally, whole.embodiment)
    with pytest.raises(mbjax.InputError, match="not the source that this import began with"):
        imported(sources.write_lerobot(tmp_path / "other", numbered(*[3] * 7), version="v2.1"), **options)
    with pytest.raises(mbjax.InputError, match="other settings: image_sizes"):
        imported(source, image_size=(48, 32), **options)


def test_inspect_lists_an_import_and_shows_it_and_replay_explains(source, imported, write_map, tmp_path):
    _, data = imported(source, field_map=write_map())
    seen = mbjax.inspect(data.folder, tmp_path / "page", verify=True)
    assert (seen.episodes, seen.cameras, seen.image_size) == (4, ("top", "side"), "96x64, 72x64")
    assert (round(seen.rate_hz), seen.action) == (15, {"a": "rad", "b": "rad"})
    assert seen.tasks == {"stack the cups": 2, "wipe the table": 1, "öffne die Tür": 1}
    assert "öffne die Tür (1)" in (tmp_path / "page/report.html").read_text()
    for job in (mbjax.replay, lambda folder: mbjax.convert(folder, tmp_path / "baked")):
        with pytest.raises(mbjax.InputError, match="holds no simulated scenes"):
            job(data.folder)
