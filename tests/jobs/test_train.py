import dataclasses
import json
import shutil

import jax
import numpy as np
import pytest
from jax.sharding import PartitionSpec

import mbjax
from mbjax.core.arrays import tree_digest
from mbjax.core.mesh import MeshConfig, make_mesh
from mbjax.data.sampling import SamplingConfig
from mbjax.jobs.fitting import fit_spec
from mbjax.jobs.train_log import read_log

NEEDS_TWO_DEVICES = pytest.mark.skipif(jax.device_count() < 2, reason="the accelerator is a single device")


@pytest.fixture
def stopped_run(run, tmp_path):
    """The run as it would be if killed while saving its last checkpoint and writing its log."""
    copy = shutil.copytree(run, tmp_path / "run")
    (copy / "checkpoints/60").rename(copy / "checkpoints/60.orbax-checkpoint-tmp")
    with (copy / "log.jsonl").open("a") as log:
        log.write('{"step": 7')
    return copy


def test_the_loss_falls(run):
    log = read_log(run)
    assert [row["step"] for row in log] == [10, 20, 30, 40, 50, 60]
    assert log[-1]["loss"] < log[0]["loss"] / 2
    assert list((run / "tensorboard").glob("events.*"))


@pytest.mark.skipif(jax.default_backend() == "gpu", reason="a GPU sums gradients in no fixed order")
def test_a_resumed_run_equals_an_unbroken_one(run, stopped_run, dataset, policy):
    saved_config = mbjax.train_config(str(run / "settings.json"))
    mbjax.train(saved_config, [dataset.folder], stopped_run)
    assert tree_digest(mbjax.load_policy(stopped_run).weights) == tree_digest(policy.weights)
    assert [row["loss"] for row in read_log(stopped_run)] == [row["loss"] for row in read_log(run)]


@NEEDS_TWO_DEVICES
@pytest.mark.slow
@pytest.mark.parametrize("axis", ["fsdp", "tensor"])
def test_a_run_resumes_on_another_mesh(run, stopped_run, dataset, train_config, policy, axis):
    config = dataclasses.replace(train_config, mesh=MeshConfig(**{axis: 2}))
    assert mbjax.train(config, [dataset.folder], stopped_run).loss == pytest.approx(read_log(run)[-1]["loss"], rel=1e-3)
    kernel = policy.weight_layout(make_mesh(config.mesh))["language"]["blocks"]["mlp"]["up"]["kernel"]
    assert kernel.sharding.spec == PartitionSpec(None, "fsdp", "tensor")
    assert np.prod(kernel.sharding.shard_shape(kernel.shape)) == kernel.size / 2


def test_only_more_steps_may_be_asked_of_a_run(run, dataset, train_config, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    with pytest.raises(mbjax.InputError, match="batch_size was 8 and is now 16"):
        mbjax.train(dataclasses.replace(train_config, batch_size=16), [dataset.folder], copy)
    with pytest.raises(mbjax.InputError, match="data_digests"):
        mbjax.train(train_config, [dataset.folder] * 2, copy)
    with pytest.raises(mbjax.InputError, match="already trained for 60 steps"):
        mbjax.train(dataclasses.replace(train_config, steps=40), [dataset.folder], copy)
    assert json.loads((copy / "settings.json").read_text())["config"]["steps"] == 60
    assert mbjax.train(dataclasses.replace(train_config, steps=63), [dataset.folder], copy).step == 63
    assert [row["step"] for row in read_log(copy)][-2:] == [60, 63]


def test_an_override_reaches_the_optimizer_the_log_and_the_saved_config(run, dataset, tmp_path):
    overrides = (
        "OptimizerConfig.learning_rate = 1e-12",
        "OptimizerConfig.final_share = 1",
        "OptimizerConfig.warmup_steps = 0",
    )
    mbjax.train(mbjax.train_config(str(run / "settings.json"), *overrides), [dataset.folder], tmp_path)
    assert read_log(tmp_path)[-1]["learning_rate"] == pytest.approx(1e-12, rel=1e-5, abs=0)
    assert read_log(tmp_path)[-1]["loss"] > 2 * read_log(run)[-1]["loss"]
    assert json.loads((tmp_path / "settings.json").read_text())["config"]["optimizer"]["learning_rate"] == 1e-12


def test_a_diverged_run_stops_without_saving(run, dataset, tmp_path):
    config = mbjax.train_config(str(run / "settings.json"), "OptimizerConfig.learning_rate = 1e30")
    with pytest.raises(mbjax.InputError, match="stopped being finite"):
        mbjax.train(config, [dataset.folder], tmp_path)
    with pytest.raises(mbjax.InputError):
        mbjax.load_policy(tmp_path)


def test_statistics_are_measured_anew_for_each_action_mode(dataset, train_config, policy):
    config = dataclasses.replace(train_config, policy=dataclasses.replace(train_config.policy, action_mode="absolute"))
    absolute = fit_spec(config, config.split([dataset])[0], dataset.embodiment)
    elbow = 3
    assert absolute.statistics.action.mean[0][elbow] < -1.5
    assert abs(policy.spec.statistics.action.mean[0][elbow]) < 0.1


def test_statistics_follow_a_mixtures_shares(dataset, house_dataset, train_config):
    def mean(datasets, mixture=None):
        config = dataclasses.replace(train_config, sampling=SamplingConfig(mixture=mixture))
        return np.array(fit_spec(config, config.split(datasets)[0], dataset.embodiment).statistics.state.mean)

    both, alone = [dataset, house_dataset], mean([house_dataset])
    assert np.linalg.norm(mean(both, (1, 99)) - alone) < np.linalg.norm(mean(both) - alone) / 3


@pytest.mark.slow
def test_each_data_set_has_its_own_loss(dataset, house_dataset, train_config, tmp_path):
    config, notes = dataclasses.replace(train_config, steps=20, sampling=SamplingConfig(mixture=(1, 3))), []
    folders = [dataset.folder, house_dataset.folder]
    trained = mbjax.train(config, folders, tmp_path, progress=lambda *told: notes.append(told[-1]))
    row = read_log(tmp_path)[-1]
    assert row["share/1"] == pytest.approx(0.75, abs=0.05)
    assert sum(row[f"share/{i}"] * row[f"loss/{i}"] for i in range(2)) == pytest.approx(row["loss"], rel=1e-5)
    assert trained.source_losses == {folder.name: row[f"loss/{i}"] for i, folder in enumerate(folders)}
    assert f"{house_dataset.folder.name} {row['loss/1']:.4f}" in notes[-1]
    assert b"loss/1" in next((tmp_path / "tensorboard").iterdir()).read_bytes()


def test_data_of_another_rate_is_refused(dataset, train_config, tmp_path):
    manifest = shutil.copytree(dataset.folder, tmp_path / "other") / "manifest.json"
    manifest.write_text(manifest.read_text().replace("0.066", "0.2"))
    with pytest.raises(mbjax.InputError, match=r"period_s is 0\.2"):
        mbjax.train(train_config, [dataset.folder, tmp_path / "other"], tmp_path / "run")
