"""Training on several hosts and on remote storage, and stopping it in every way."""

import dataclasses
import json
import shutil
import signal

import jax
import numpy as np
import pytest
from support.processes import run_command, run_script

import mbjax
from mbjax.core.arrays import tree_digest
from mbjax.core.errors import Terminated
from mbjax.jobs.train_log import read_log
from mbjax.models.storage import latest_step

# Trains, notes the rows that it reads, and sends itself a signal after a step, if it is the last host.
WATCHED = """
import json, os, signal, sys, jax, mbjax
from mbjax.core.errors import Terminated
from mbjax.data.examples import Examples
from mbjax.jobs.checkpoints import Checkpoints

settings, data, out, name, at, *overrides = sys.argv[1:]
numbers, read, check, reached = [], Examples.read, Checkpoints.check, []

def watched_read(self, picks):
    numbers.extend(pick.seed[1] for pick in picks)
    return read(self, picks)

def signalling_check(self):
    reached.append(0)
    if len(reached) == int(at) and jax.process_index() == jax.process_count() - 1:
        self._manager.wait_until_finished()
        os.kill(os.getpid(), getattr(signal, name))
    check(self)

Examples.read, Checkpoints.check = watched_read, signalling_check
try:
    mbjax.train(mbjax.train_config(settings, *overrides), [data], out)
except Terminated as stop:
    print(stop, file=sys.stderr)
print(json.dumps(sorted(numbers)))
"""
TWENTY = ("TrainConfig.steps = 20", "TrainConfig.log_every = 1", "TrainConfig.checkpoint_every = 10")
EVERYTHING = ("language/TransformerConfig.dropout = 0.1", "OptimizerConfig.ema = 0.9", "UpsamplingConfig.grasp = 2")


def losses(run):
    return [row["loss"] for row in read_log(run)]


@pytest.mark.slow
def test_two_hosts_train_as_one_does_and_a_signal_to_either_saves_a_run_that_one_resumes(run, dataset, tmp_path):
    settings = run / "settings.json"
    hosts = run_script(WATCHED, settings, dataset.folder, tmp_path, "SIGTERM", 2, "MeshConfig.fsdp = 2")
    assert not any(host.status for host in hosts), hosts
    step = latest_step(tmp_path)
    assert 20 < step <= 23
    for number, host in enumerate(hosts):
        assert f"Step {step} is saved" in host.stderr
        assert json.loads(host.stdout.splitlines()[-1])[: 4 * step] == [
            row for row in range(8 * step) if row % 8 // 4 == number
        ]
    mbjax.train(mbjax.train_config(str(settings)), [dataset.folder], tmp_path)
    whole_rows = [0, 1, -3, -2, -1]
    np.testing.assert_allclose(np.take(losses(tmp_path), whole_rows), np.take(losses(run), whole_rows), rtol=1e-4)


@pytest.mark.slow
def test_twenty_steps_equal_ten_a_kill_and_ten_more_bit_for_bit(run, dataset, tmp_path):
    def train(out, kill_at):
        arguments = run / "settings.json", dataset.folder, tmp_path / out, "SIGKILL", kill_at, *TWENTY, *EVERYTHING
        return run_script(WATCHED, *arguments, "AugmentationConfig.gray = 0.5", hosts=1)[0].status

    assert (train("broken", 11), latest_step(tmp_path / "broken")) == (-9, 10)
    assert (train("broken", 0), train("unbroken", 0)) == (0, 0)
    assert losses(tmp_path / "broken") == losses(tmp_path / "unbroken")
    assert len({tree_digest(mbjax.load_policy(tmp_path / out).weights) for out in ("broken", "unbroken")}) == 1


@pytest.mark.slow
def test_a_lost_host_ends_the_other_and_the_last_checkpoint_stays(run, dataset, tmp_path):
    arguments = run / "settings.json", dataset.folder, tmp_path, "SIGKILL", 4, "MeshConfig.fsdp = 2"
    left, lost = run_script(WATCHED, *arguments, host_timeout_s=60)
    assert (lost.status, latest_step(tmp_path)) == (-9, 30), left.stderr
    assert left.status
    assert any(reason in left.stderr for reason in ("Gave up waiting", "another task died", "Lost contact"))
    assert mbjax.train(mbjax.train_config(str(run / "settings.json")), [dataset.folder], tmp_path).step == 60


@pytest.mark.slow
def test_two_hosts_fine_tune_validate_and_score_on_remote_storage(run, dataset, bucket, tmp_path):
    """The instructions differ in length, so the hosts must agree on their padding."""
    more = ("ValidationConfig.share = 0.2", "SamplingConfig.vary_instructions = True", "PolicyConfig.text_tokens = 5")
    settings = (*more, "ClosedLoopConfig.episodes = 2", "TrainConfig.steps = 4")
    arguments = ["--data", dataset.folder, "--init", run, *(f"--gin={line}" for line in settings)]
    hosts = run_command("train", run / "settings.json", *arguments, "--out", bucket, "--gin=MeshConfig.fsdp = 4")
    assert not any(host.status for host in hosts), hosts
    mbjax.train(mbjax.train_config(str(run / "settings.json"), *settings), [dataset.folder], tmp_path, init=run)
    for key in ("loss", "validation_loss", "progress"):
        assert read_log(bucket)[-1][key] == pytest.approx(read_log(tmp_path)[-1][key], rel=1e-4)


@pytest.mark.slow
def test_a_remote_run_stops_resumes_and_is_exported(run, dataset, train_config, policy, bucket):
    def terminate(stage, done, total, note=""):
        if done == 40:
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(Terminated):
        mbjax.train(train_config, [dataset.folder], bucket / "run", progress=terminate)
    mbjax.train(dataclasses.replace(train_config, profile=True), [dataset.folder], bucket / "run")
    exported = mbjax.load_policy(mbjax.export(bucket / "run", bucket / "export").path)
    jax.tree.map(lambda *both: np.testing.assert_allclose(*both, atol=1e-5), exported.weights, policy.weights)
    assert losses(bucket / "run")[:4] == pytest.approx(losses(run)[:4])
    assert list(bucket.glob("run/tensorboard/events.*"))
    assert list(bucket.glob("run/tensorboard/plugins/profile/*/*.xplane.pb"))


@pytest.mark.slow
def test_a_failed_save_ends_the_job_and_the_one_before_stays(dataset, train_config, bucket, storage, monkeypatch):
    monkeypatch.setattr(storage, "refuse_writes", "checkpoints/60")
    with pytest.raises(OSError, match="Cannot save a checkpoint"):
        mbjax.train(train_config, [dataset.folder], bucket)
    assert latest_step(bucket) == 30


def test_a_damaged_checkpoint_is_named(run, dataset, train_config, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    for file in copy.glob("checkpoints/60/optimizer/**/d/*"):
        file.write_bytes(file.read_bytes()[:20])
    with pytest.raises(mbjax.InputError, match="checkpoints/60 is damaged"):
        mbjax.train(train_config, [dataset.folder], copy)
