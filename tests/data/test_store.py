import hashlib
import json
import os
import pathlib

import numpy as np
import pytest
import safetensors.numpy
from array_record.python.array_record_data_source import ArrayRecordDataSource

import mbjax
from mbjax import Dataset, InputError
from mbjax.data import records
from mbjax.data.format import pack_arrays
from mbjax.data.writer import DatasetWriter

SHARDS = [[5, 1], [7], [2, 3, 4]]


def test_every_frame_belongs_to_its_episode_and_step(write_dataset):
    data = write_dataset(SHARDS)
    assert [len(episode) for episode in data] == [5, 1, 7, 2, 3, 4]
    for number, episode in enumerate(data):
        assert episode.instruction == f"Pick up № {number}"
        for step in range(len(episode)):
            frames = data.frames(number, step)
            np.testing.assert_allclose(
                [frames["outside"].mean(), frames["wrist"].mean()], [10 * number, 10 * step], atol=1
            )
            assert (data.points(number, step)["wrist"] == step).all()
    with pytest.raises(IndexError):
        data.frames(1, 1)


def test_the_digest_is_of_the_content_as_documented(write_dataset):
    data, whole = write_dataset(SHARDS), write_dataset([[5, 1, 7, 2, 3, 4]], "whole")
    assert data.manifest.digest == whole.manifest.digest != write_dataset([[5, 1, 7, 2, 3, 3]], "short").manifest.digest
    episodes, frames = (
        ArrayRecordDataSource(sorted(map(str, data.folder.glob(f"shards/*.{kind}.*"))))
        for kind in ("episodes", "frames")
    )
    digest, first = hashlib.sha256(), 0
    for record in (episodes[i] for i in range(len(episodes))):
        steps = len(safetensors.numpy.load(record)["steps/action"])
        digest.update(hashlib.sha256(record + b"".join(frames[first + i] for i in range(steps))).digest())
        first += steps
    assert digest.hexdigest() == data.manifest.digest


def test_arrays_of_any_layout_round_trip():
    array = np.arange(24.0).reshape(2, 3, 4).transpose(2, 0, 1)[::2]
    np.testing.assert_array_equal(safetensors.numpy.load(pack_arrays({"array": array}))["array"], array)


@pytest.mark.parametrize("damage", ["cut", "deleted", "overwritten"])
def test_a_damaged_shard_is_named(write_dataset, damage):
    data = write_dataset(SHARDS)
    path = data.folder / "shards/000001.frames.array_record"
    content = path.read_bytes()
    path.write_bytes(content[:200] if damage == "cut" else content[:300] + b"damage" + content[306:])
    if damage == "deleted":
        path.unlink()
    with pytest.raises(InputError, match=r"000001.frames"):
        data.frames(2, 0)


def test_an_unfinished_or_newer_data_set_is_refused(write_dataset):
    manifest = write_dataset(SHARDS).folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="newer mbjax"):
        Dataset(manifest.parent)
    manifest.unlink()
    with pytest.raises(InputError, match="unfinished"):
        Dataset(manifest.parent)


@pytest.mark.parametrize("kind", ["episodes", "frames"])
def test_no_flipped_byte_is_ever_read_as_data(write_dataset, kind):
    data = write_dataset([[2], [2, 1]])
    path = data.folder / f"shards/000001.{kind}.array_record"
    content, named = path.read_bytes(), 0
    for place in np.flatnonzero(np.frombuffer(content, np.uint8))[::37]:  # The rest is mostly padding.
        path.write_bytes(content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :])
        try:
            Dataset(data.folder).verify()  # It passes only if every record is still the same.
        except InputError as error:
            named += 1
            if f"000001.{kind}" not in str(error):
                raise
    assert named > 10


def test_inspect_names_a_cut_shard_and_verify_a_swapped_one(write_dataset):
    folder = write_dataset([[2], [2], [3]]).folder
    first, second, third = sorted(folder.glob("shards/*.frames.*"))
    assert mbjax.inspect(folder, verify=True).episodes == 3
    second.write_bytes(first.read_bytes())
    with pytest.raises(InputError, match="000001 is damaged: episode 1"):
        mbjax.inspect(folder, verify=True)
    for content in (third.read_bytes()[:-100], first.read_bytes(), b""):
        third.write_bytes(content)
        with pytest.raises(InputError, match=r"000002\.frames"):
            mbjax.inspect(folder)


def test_a_lost_marker_is_named_and_not_written_over(write_dataset, embodiment):
    folder = write_dataset(SHARDS).folder
    (folder / "shards/000001.json").unlink()
    with pytest.raises(InputError, match=r"000001\.json is missing"):
        DatasetWriter(folder, embodiment, True)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no device here is always full")
@pytest.mark.parametrize(
    "name", ["assets.array_record", "episodes.array_record", "frames.array_record", "json.partial"]
)
def test_a_full_disk_loses_nothing(write_dataset, embodiment, name):
    data = write_dataset([[2]])

    def extend():
        writer = DatasetWriter(data.folder, embodiment, True)
        writer.write_shard([data[0]], {}, iter([b"a", b"b"]), data.manifest.tally)
        writer.finish({})

    os.symlink("/dev/full", data.folder / f"shards/000001.{name}")
    with pytest.raises(OSError, match=r"Cannot write .*000001.*No space left"):
        extend()
    assert mbjax.inspect(data.folder, verify=True).digest == data.manifest.digest
    extend()  # The failed file has been removed.
    assert mbjax.inspect(data.folder, verify=True).episodes == 2


def test_open_files_are_capped_over_all_data_sets(write_dataset, monkeypatch):
    monkeypatch.setattr(records, "OPEN_FILES", 2)
    sets = [write_dataset(SHARDS, name) for name in "ab"]
    for data in sets:
        data.verify()
    links = [os.path.realpath(link) for link in pathlib.Path("/proc/self/fd").iterdir()]
    assert sum(link.startswith(str(sets[0].folder.parent)) for link in links) == 2
