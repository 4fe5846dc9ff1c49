import hashlib
import json

import numpy as np
import pytest
import safetensors.numpy
from array_record.python.array_record_data_source import ArrayRecordDataSource

from mbjax import Dataset, InputError
from mbjax.data.format import pack_arrays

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
