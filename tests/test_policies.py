"""The three policies through the commands, and against their bars."""

import dataclasses

import jax
import numpy as np
import pytest

import mbjax
from mbjax.core.mesh import one_device_mesh
from mbjax.data.sampling import pick_order, picks_of
from mbjax.jobs.feeding import examples_for
from mbjax.jobs.optimization import Trainer
from mbjax.jobs.starting import find_start, start_state
from mbjax.jobs.train_log import read_log
from mbjax.models.vision import VisionTransformer

pytestmark = pytest.mark.slow

BRIEF = ("TrainConfig.steps = 4", "TrainConfig.batch_size = 4", "VisionConfig.image_height = 32")
EXTRAS = {
    "molmobot": ("SightConfig.frames = 2", "AugmentationConfig.crop = 0.95", "ClosedLoopConfig.episodes = 2"),
    "pi0": ("PolicyConfig.action_mode = 'delta'", "SamplingConfig.vary_instructions = True"),
    "spoc": ("UpsamplingConfig.two_handed_grasp = 2", "OptimizerConfig.ema = 0.9"),
}


@pytest.mark.parametrize("kind", EXTRAS)
@pytest.mark.parametrize("robot", ["fr3", "rby1"])
def test_each_policy_trains_exports_and_is_scored_on_each_robot(kind, robot, request, tmp_path):
    dataset = request.getfixturevalue({"fr3": "dataset", "rby1": "door_dataset"}[robot])
    points = ["SightConfig.point_camera = 'head'"] * (robot == "rby1")
    mbjax.train(mbjax.train_config(f"{kind}/tiny", *BRIEF, *EXTRAS[kind], *points), [dataset.folder], tmp_path / "run")
    assert ("oracle" in read_log(tmp_path / "run")[-1]) == (kind == "molmobot")
    export = mbjax.export(tmp_path / "run", tmp_path / "export").path
    scenes = mbjax.data_config(str(dataset.folder / "settings.json"), "SimConfig.max_steps = 20")
    score = mbjax.evaluate(export, scenes, 2, out=tmp_path / "scores")
    assert score.failures == {"goal_not_met": 2}
    assert ("&lt;points" in (tmp_path / "scores/report.html").read_text()) == (robot == "rby1")


@pytest.mark.parametrize("kind", EXTRAS)
def test_each_small_preset_cuts_its_loss_fivefold_on_eight_fixed_samples(kind, dataset, monkeypatch):
    """It downloads the backbone. The frozen encoder's features are computed once, to spare a CPU most of the work."""
    config, mesh, steps = mbjax.train_config(f"{kind}/small"), one_device_mesh(), 100
    config = config.with_model(dataclasses.replace(config.policy.model, precision="float32"))  # Faster on a CPU.
    parts = config.split([dataset])[0]
    start = find_start(config, parts, None, mesh)
    batch = examples_for(start.policy, [dataset], config.sampling).read(
        picks_of(pick_order(config.sampling, parts, 0), 0, 8)
    )
    warmups = dict.fromkeys(("connector", "language", "expert"), 5)
    trainer = Trainer(start.policy, dataclasses.replace(config.optimizer, group_warmups=warmups), steps, 0, mesh)
    state, features, encode = start_state(trainer, start), [], VisionTransformer.patch_features

    def remember(self, image):
        jax.debug.callback(features.append, own := encode(self, image))
        return own

    monkeypatch.setattr(VisionTransformer, "patch_features", remember)
    before = float(jax.jit(start.policy.loss)(state.weights, batch, jax.random.key(0)))
    monkeypatch.setattr(VisionTransformer, "patch_features", lambda *_: features[0])
    losses = []
    while len(losses) < steps and (len(losses) < 3 or np.mean(losses[-3:]) > before / 6):
        state, metrics = trainer.step(state, batch, trainer.tick(len(losses)))
        losses.append(float(metrics.loss))
    after = float(trainer.validation_loss(state.weights, batch, 0))
    print(f"{kind}/small: from {before:.3f} to {after:.3f} in {len(losses)} steps")
    assert after < before / 5


@pytest.fixture(scope="module")
def quickstart_data(tmp_path_factory):
    folder, config = tmp_path_factory.mktemp("quickstart"), mbjax.quickstart_config()
    mbjax.generate(config.data, folder, config.episodes)
    return folder


@pytest.mark.parametrize(("preset", "bar"), [("pi0/tiny", 0.7), ("spoc/tiny", 0.6)])
def test_the_other_tiny_policies_learn_the_quickstart(quickstart_data, preset, bar, tmp_path):
    mbjax.train(mbjax.train_config(preset), [quickstart_data], tmp_path)
    assert mbjax.evaluate(tmp_path, mbjax.data_config("quickstart"), 200).oracle >= bar
