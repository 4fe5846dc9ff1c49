"""Data sets, claims and checkpoints on a stand-in for Cloud Storage."""

import os
import pathlib
import pickle

import jax.numpy as jnp
import numpy as np
import orbax.checkpoint as ocp
import pytest
from support.processes import run_processes

import mbjax
from mbjax.core import hosts, leases, remote
from mbjax.core.folders import absolute, any_path, claim_folder, write_whole

SETTINGS = {"job": "test"}


def test_a_remote_data_set_is_the_local_one(write_dataset, bucket, storage):
    near, far = write_dataset([[5, 1], [7]]), write_dataset([[5, 1], [7]], parent=bucket)
    assert far.manifest == near.manifest
    far = pickle.loads(pickle.dumps(mbjax.Dataset(str(far.folder))))  # As a loader's worker gets it.
    far.verify()
    np.testing.assert_array_equal(far.frames(2, 3)["wrist"], near.frames(2, 3)["wrist"])
    storage.downloads.clear()
    mbjax.Dataset(far.folder).verify()
    assert not [name for name in storage.downloads if "array_record" in name]
    shard = far.folder / "shards/000001.frames.array_record"
    write_whole(shard, shard.read_bytes()[:500])
    with pytest.raises(mbjax.InputError, match=f"{shard} is missing or damaged"):
        mbjax.Dataset(far.folder).frames(2, 0)
    shard.unlink()
    with pytest.raises(OSError, match=f"{shard}: there is no such object"):
        mbjax.Dataset(far.folder).frames(2, 0)


def test_downloads_stay_within_their_bound_also_while_open(write_dataset, bucket, tmp_path, monkeypatch):
    folder = write_dataset([[2]] * 6, parent=bucket).folder
    bound = 2.5 * (folder / "shards/000000.frames.array_record").stat().length
    monkeypatch.setenv(remote.CACHE_GB_VARIABLE, str(bound / 1e9))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "small"))
    data = mbjax.Dataset(folder)
    for episode in [*range(6), 0]:
        assert data.frames(episode, 1)["outside"].mean() == pytest.approx(10 * episode, abs=1)
        assert 0 < sum(file.stat().st_size for file in tmp_path.glob("small/mbjax/downloads/*-*")) <= bound
    links = [os.path.realpath(link) for link in pathlib.Path("/proc/self/fd").iterdir()]
    assert sum(link.startswith(str(tmp_path / "small")) for link in links) == 2


def test_a_large_file_goes_up_and_down_whole(bucket, tmp_path):
    (tmp_path / "large").write_bytes(content := np.random.default_rng(0).bytes(6 * 2**20))
    remote.upload(tmp_path / "large", bucket / "large")
    with remote.local_copy(bucket / "large") as copy:
        assert copy.read_bytes() == content


def test_a_second_writer_is_refused_and_a_lapsed_claim_is_not(bucket, monkeypatch):
    monkeypatch.setattr(leases, "TERM_S", 1.0)
    with claim_folder(bucket, SETTINGS, "*.out"):
        write_whole(bucket / "a.out", "result")
        with pytest.raises(mbjax.InputError, match="Another job"), claim_folder(bucket, SETTINGS, "*.out"):
            pass
    assert sorted(path.name for path in bucket.iterdir()) == ["a.out", "settings.json"]
    write_whole(bucket / ".lock", "a killed job")
    with pytest.raises(mbjax.InputError, match="seed was None"), claim_folder(bucket, SETTINGS | {"seed": 1}, "*.out"):
        pass
    write_whole(bucket / "other/thesis.tex", "mine")
    with pytest.raises(mbjax.InputError, match="something else"), claim_folder(bucket / "other", SETTINGS, "*"):
        pass


@pytest.mark.slow
def test_a_job_that_has_lost_its_claim_ends(bucket):
    code = f"""
import time
from mbjax.core import folders, leases
leases.TERM_S = 3
with folders.claim_folder({str(bucket)!r}, {SETTINGS}, "*") as folder:
    folders.write_whole(folder / ".lock", "another job")
    time.sleep(60)
"""
    (job,) = run_processes([["-c", code]])
    assert (job.status, "taken over" in job.stderr) == (hosts.ENDED_BY_PEER, True)


def test_bad_remote_paths_are_named(bucket):
    for path in ("gs://", "gs://Bad Name/x", f"{bucket}/*"):
        with pytest.raises(mbjax.InputError, match="must look like"):
            any_path(path)
    with pytest.raises(OSError, match="gs://no-such-bucket/x"), claim_folder("gs://no-such-bucket/x", SETTINGS, "*"):
        pass
    with pytest.raises(mbjax.InputError, match="not a data set"):
        mbjax.Dataset(bucket)


def test_orbax_saves_prunes_and_restores_there(bucket):
    folder, options = absolute(any_path(bucket)) / "checkpoints", ocp.CheckpointManagerOptions(max_to_keep=1)
    with ocp.CheckpointManager(folder, options=options) as manager:
        for step in (1, 2):
            manager.save(step, args=ocp.args.StandardSave({"weight": jnp.arange(4.0) * step}))
    assert ocp.utils.checkpoint_steps(folder) == [2]
    with ocp.CheckpointManager(folder) as manager:
        restored = manager.restore(manager.latest_step(), args=ocp.args.StandardRestore({"weight": jnp.zeros(4)}))
    np.testing.assert_array_equal(restored["weight"], [0, 2, 4, 6])
