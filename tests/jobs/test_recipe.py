"""Pretrained weights, freezing, LoRA, the moving average, microbatches, monitors and fine-tuning."""

import dataclasses
import json
import logging
import shutil

import jax
import numpy as np
import optax
import pytest
from support.checkpoints import write_smolvlm
from support.policies import blank_policy, random_batch

import mbjax
from mbjax import InputError
from mbjax.core.mesh import one_device_mesh
from mbjax.core.timing import Stopwatch
from mbjax.data.examples import Examples
from mbjax.jobs.optimization import OptimizerConfig, Trainer
from mbjax.jobs.starting import find_start, start_state
from mbjax.jobs.train_log import Meter, read_log
from mbjax.models.groups import by_name, group_of, nested

RECIPE = (
    *("VisionConfig.patch = 8", "JointExpertConfig.width = 16", "JointExpertConfig.mlp_width = 16"),
    *("Pi0Config.precision = 'float32'", "TrainConfig.augmentation = None", "TrainConfig.batch_size = 4"),
    *("TrainConfig.steps = 6", "TrainConfig.log_every = 2", "OptimizerConfig.weight_decay = 0.5"),
    *("OptimizerConfig.group_rates = {'language': 0.05}", "LoraConfig.rank = 2"),
    *("ValidationConfig.share = 0.2", "ValidationConfig.every = 3", "ValidationConfig.batches = 1"),
)


@pytest.fixture(scope="module")
def tuned(dataset, tmp_path_factory):
    """A run of `pi0/small` on a tiny backbone, which is then deleted. With its tensors, and the episodes read."""
    folder, read, episodes = tmp_path_factory.mktemp("tuned"), Examples.read, set()
    tensors = write_smolvlm(folder / "backbone")
    config = mbjax.train_config("pi0/small", *RECIPE, f"TrainConfig.pretrained = {str(folder / 'backbone')!r}")

    def watched(self, picks):
        episodes.add(frozenset(pick.episode >= 8 for pick in picks))
        return read(self, picks)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Examples, "read", watched)
        mbjax.train(config, [dataset.folder], folder / "run")
    shutil.rmtree(folder / "backbone")
    return folder / "run", tensors, episodes


@pytest.fixture
def told(monkeypatch):
    messages, logger = [], logging.getLogger("mbjax.jobs.starting")
    monkeypatch.setattr(logger, "isEnabledFor", lambda level: True)
    monkeypatch.setattr(logger, "handle", lambda record: messages.append(record.getMessage()))
    return messages


def starting(config, dataset, init=None):
    """The policy and the weights that it loads. What would start afresh is named, but not drawn."""
    start = find_start(config, config.split([dataset])[0], init and str(init), one_device_mesh())
    trainer = Trainer(start.policy, config.optimizer, 1, 0, one_device_mesh())
    trainer.start = lambda loaded: loaded
    return start.policy, start_state(trainer, start)


def test_frozen_and_adapted_weights_are_the_checkpoints_after_steps_with_weight_decay(tuned):
    run, tensors, _ = tuned
    weights = mbjax.load_policy(run).weights
    vision, language = weights["vision"], weights["language"]["blocks"]
    np.testing.assert_array_equal(vision["norm"]["bias"], tensors["model.vision_model.post_layernorm.bias"])
    np.testing.assert_array_equal(weights["words"], tensors["model.text_model.embed_tokens.weight"])
    key = language["attention"]["key"]
    np.testing.assert_array_equal(key["kernel"][0].T, tensors["model.text_model.layers.0.self_attn.k_proj.weight"])
    assert np.abs(key["lora"]["b"]).min() > 0
    assert (tensors["model.connector.modality_projection.proj.weight"] != vision["project"]["kernel"].T).all()


def test_an_export_merges_lora_and_brings_its_tokenizer(tuned, observation, tmp_path):
    run = mbjax.load_policy(tuned[0])
    export = mbjax.load_policy(mbjax.export(tuned[0], tmp_path).path)
    assert not any("lora" in name for name in by_name(export.weights))
    np.testing.assert_allclose(export.sample(observation), run.sample(observation), atol=1e-4)
    own = by_name(run.weights)
    unmerged = export.with_weights(nested({name: own[name] for name in by_name(export.weights)}))
    assert np.abs(unmerged.sample(observation) - run.sample(observation)).max() > 1e-3
    (tmp_path / "tokenizer.json").unlink()
    with pytest.raises(InputError, match=r"tokenizer\.json is missing"):
        mbjax.load_policy(tmp_path)


def test_validation_has_episodes_of_its_own(tuned):
    run, _, episodes = tuned
    assert [(row["step"], "validation_loss" in row) for row in read_log(run)] == [(2, 0), (3, 1), (4, 0), (6, 1)]
    assert episodes == {frozenset([False]), frozenset([True])}


def test_a_renamed_tensor_fails_and_the_counts_are_told(dataset, tmp_path, told):
    config = mbjax.train_config("pi0/small", *RECIPE, f"TrainConfig.pretrained = {str(tmp_path)!r}")
    sizes = {name: tensor.size for name, tensor in write_smolvlm(tmp_path).items()}
    starting(config, dataset)
    loaded = sum(sizes.values()) - sizes["lm_head.weight"] - sizes["model.text_model.norm.weight"]
    assert f"{loaded:,} loaded" in told[0]
    assert f"{loaded - sizes['model.connector.modality_projection.proj.weight']:,} frozen" in told[0]
    assert told[1] == "These start afresh: expert."
    with pytest.raises(InputError, match="'expert' is frozen, but these would stay random"):
        starting(dataclasses.replace(config, optimizer=OptimizerConfig(frozen=("expert",))), dataset)
    write_smolvlm(tmp_path, {"model.text_model.layers.0.mlp.up_proj.weight": "model.text_model.layers.0.mlp.w3.weight"})
    with pytest.raises(InputError, match=r"1 missing \(.*up_proj.weight\) and 1 unexplained \(.*w3.weight\)"):
        starting(config, dataset)
    with pytest.raises(InputError, match="'vision', 'connector', 'language' or 'expert'"):
        mbjax.train_config("pi0/small", "OptimizerConfig.frozen = ('visoin',)")


def test_more_frames_start_from_every_weight_of_a_single_frame_run(tuned, dataset, told):
    config = mbjax.train_config("pi0/small", *RECIPE, "SightConfig.frames = 3", "PolicyConfig.lora = None")
    policy, loaded = starting(config, dataset, tuned[0])
    merged = mbjax.load_policy(tuned[0]).without_adapters()
    jax.tree.map(np.testing.assert_array_equal, loaded, by_name(merged.weights))
    assert (len(policy.slots), policy.tokenizer.source) == (6, merged.tokenizer.source)
    assert ", 0 new" in told[0]


def test_fine_tuning_keeps_statistics_words_and_cameras_and_names_what_is_new(run, policy, house_dataset, told):
    changes = (
        "SamplingConfig.cameras = {'wrist': ('wrist',), 'side': ('outside',)}",
        "ActionExpertConfig.time_width = 8",
    )
    config = mbjax.train_config(str(run / "settings.json"), *changes)
    new, loaded = starting(config, house_dataset, run)
    assert new.spec.statistics == policy.spec.statistics
    assert set(new.spec.vocabulary) > set(policy.spec.vocabulary)
    word = policy.spec.vocabulary[-1]
    old_row, new_row = (own.prompter.tokenizer.text(word)[0] for own in (policy, new))
    np.testing.assert_array_equal(loaded["words"][new_row], policy.weights["words"][old_row])
    np.testing.assert_array_equal(loaded["camera_marks"][0], policy.weights["camera_marks"][1])
    assert {"These start afresh: expert.time_in.", "These rows of camera_marks start afresh: side."} < set(told)

    absolute = dataclasses.replace(config, policy=dataclasses.replace(config.policy, action_mode="absolute"))
    with pytest.raises(InputError, match=r"are of chunk_relative actions.*keep_statistics = False"):
        starting(absolute, house_dataset, run)
    remeasured = starting(dataclasses.replace(absolute, keep_statistics=False), house_dataset, run)[0]
    assert remeasured.spec.statistics.state != policy.spec.statistics.state
    with pytest.raises(InputError, match="is a molmobot policy, and the config is of a spoc one"):
        starting(mbjax.train_config("spoc/tiny"), house_dataset, run)


@pytest.mark.slow
def test_microbatches_group_rates_and_the_average_give_the_textbook_step():
    """SPOC draws no noise, so a batch has one gradient however it is split."""
    small = ("VisionConfig.image_height = 32", "TransformerConfig.depth = 1", "SpocConfig.pointing = None")
    policy, rng = blank_policy(mbjax.train_config("spoc/tiny", *small).policy), np.random.default_rng(0)
    batch = random_batch(policy, ["up", "red mug", "the mug", "pick"])
    batch.valid[0, 1:] = False  # So the two parts weigh differently.
    batch = batch._replace(sources=np.eye(3, dtype=bool)[[0, 0, 0, 2]])
    config = OptimizerConfig(
        learning_rate=0.1,
        warmup_steps=0,
        group_rates={"language": 0.3},
        group_warmups={"connector": 4},
        frozen=("vision",),
        clip_norm=1e9,
        epsilon=0.01,
        ema=0.99,
        microbatches=2,
    )
    trainer = Trainer(policy, config, 100, 0, one_device_mesh())
    before = jax.tree.map(lambda own: 0.2 * rng.standard_normal(own.shape, np.float32), trainer.layout.weights)
    loss_and_gradients = jax.jit(jax.value_and_grad(policy.loss))
    loss, gradients = loss_and_gradients(before, batch, jax.random.key(0))
    state, metrics = trainer.step(trainer.start(jax.device_put(by_name(before))), batch, trainer.tick(0))
    assert float(metrics.loss) == pytest.approx(float(loss), rel=1e-5)
    with Stopwatch() as watch:
        meter = Meter(watch, 4)
        meter.add(metrics)
        row = meter.read(1, 0)
    assert [row[f"share/{source}"] for source in range(3)] == pytest.approx([9 / 13, 0, 4 / 13])
    assert "loss/1" not in row
    for source in (0, 2):
        alone = batch._replace(valid=batch.valid & batch.sources[:, [source]])
        own_loss, _ = loss_and_gradients(before, alone, jax.random.key(0))
        assert row[f"loss/{source}"] == pytest.approx(float(own_loss), rel=1e-5)
    rates, gradients = {"vision": 0, "connector": 0.1 / 5, "language": 0.3, "expert": 0.1}, by_name(gradients)
    for name, weight in by_name(before).items():
        change = -rates[group_of(name)] * gradients[name] / (np.abs(gradients[name]) + 0.01)  # Adam's first step.
        np.testing.assert_allclose(by_name(state.weights)[name], weight + change, atol=2e-4, err_msg=name)
        np.testing.assert_allclose(by_name(state.best_weights)[name], weight + 0.9 * change, atol=2e-4, err_msg=name)


def test_a_run_from_before_these_settings_opens_and_resumes(run, policy, dataset, train_config, tmp_path):
    later = {
        *(
            "kind",
            "family",
            "sight",
            "lora",
            "text_tokens",
            "grippers_by_limits",
            "bin_edges",
            "conditioning",
            "resize",
        ),
        *("taps", "connector", "window", "connector_width", "key_heads", "head_width", "rope_base", "norm_epsilon"),
        *("dropout", "pretrained", "keep_statistics", "sampling", "augmentation", "validation", "closed_loop", "init"),
        *("profile", "group_rates", "group_warmups", "frozen", "ema", "microbatches"),
    }
    old = shutil.copytree(run, tmp_path / "run")
    for file in (old / "policy.json", old / "settings.json"):
        plain = json.loads(file.read_text(), object_hook=lambda own: {key: own[key] for key in own.keys() - later})
        file.write_text(json.dumps(plain))
    assert mbjax.load_policy(old).spec == policy.spec
    assert mbjax.train_config(str(old / "settings.json")) == train_config
    assert mbjax.train(train_config, [dataset.folder], old).step == 60
    assert set(policy.weights) == {"words", "camera_marks", "vision", "language", "expert", "pointer", "hint"}


def test_a_flat_dimension_is_named(dataset, train_config, monkeypatch, told):
    read = mbjax.Dataset.read

    def with_a_stuck_joint(*arguments):
        episode = read(*arguments)
        episode.steps["state"] = np.where(np.arange(8) == 4, 0.5, episode.steps["state"])
        return episode

    monkeypatch.setattr(mbjax.Dataset, "read", with_a_stuck_joint)
    starting(train_config, dataset)
    assert any("state hardly varies in joint5," in message for message in told)


def test_the_schedule_is_optaxs():
    expected = optax.warmup_cosine_decay_schedule(0.5 / 11, 0.5, 10, 40, 0.05)(np.arange(40))
    config = OptimizerConfig(learning_rate=0.5, warmup_steps=10)
    np.testing.assert_allclose([config.rate("expert", number, 40) for number in range(40)], expected, rtol=1e-5)


def test_muon_evens_out_the_singular_values_of_each_layers_kernel():
    rng, rule = np.random.default_rng(0), OptimizerConfig(muon=True, epsilon=1e-9).transformation()
    shapes = {"up.kernel": (2, 4, 8), "pointer.convolutions.kernel": (2, 3, 3, 2, 4), "words": (4, 8)}
    scales = {name: np.geomspace(1, 10, shape[-1]) for name, shape in shapes.items()}
    gradients = nested({name: np.float32(rng.normal(size=shape) * scales[name]) for name, shape in shapes.items()})
    updates = by_name(jax.jit(lambda own: rule.update(own, rule.init(own), own)[0])(gradients))
    np.testing.assert_array_equal(np.sign(updates.pop("words")), -np.sign(gradients["words"]))
    for update in updates.values():
        matrices = np.reshape(update, (2, -1, update.shape[-1]))
        singular = np.linalg.svd(matrices, compute_uv=False) / (0.2 * max(matrices.shape[1:]) ** 0.5)
        assert 0.65 < singular.min() < singular.max() < 1.25  # Five rounds of Newton and Schulz get no closer.
