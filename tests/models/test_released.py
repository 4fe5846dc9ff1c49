"""Small checkpoints in the released layouts. tests/peers compares what they compute with `transformers`."""

import dataclasses
import json
import shutil
import zipfile

import numpy as np
import pytest
from etils import epath
from support import releases
from support.checkpoints import TOKENS
from support.policies import blank_policy

import mbjax
from mbjax import InputError, Observation
from mbjax.core import known_robots as robots
from mbjax.core.arrays import tree_digest
from mbjax.core.mesh import one_device_mesh
from mbjax.jobs.starting import find_start
from mbjax.models.groups import by_name
from mbjax.models.released.opening import open_released
from mbjax.models.released.openpi_jax import OrbaxCheckpoint
from mbjax.models.released.torch_archive import TorchArchive

TEXT, STATE = "pick up the red mug", np.float32([*releases.JOINTS, 0.003])
IN_RADIANS, IN_COUNTS = (releases.STATE * [*[1] * 7, closed] for closed in (0.824033, 255))
OBSERVATION = Observation(dict.fromkeys(("outside", "wrist"), np.zeros((9, 16, 3), np.uint8)), STATE, TEXT)


@pytest.fixture(scope="module")
def pi05(tmp_path_factory):
    return releases.write_openpi(tmp_path_factory.mktemp("openpi"), releases.openpi_tensors(True), wrapped=True)


@pytest.fixture(scope="module")
def velocities(pi05):
    return mbjax.load_policy(f"{pi05}@pi05_droid")


@pytest.fixture(scope="module")
def molmobot(tmp_path_factory):
    releases.write_molmobot(folder := tmp_path_factory.mktemp("molmobot"), 2, IN_RADIANS, IN_COUNTS)
    return folder


def predicting(policy, value):
    """What the policy commands if its network gives that normalized value."""
    twin = policy.with_weights(None)
    twin._sample = lambda *_: np.full((1, policy.config.horizon, len(policy.embodiment.action)), value)
    return twin.sample(OBSERVATION._replace(past=()))[0]


def spelled(prompt):
    return " ".join(TOKENS[i] for i in prompt.ids[prompt.present & ~prompt.pictured])


def test_the_robots_are_the_simulators(embodiment, door_simulator):
    assert robots.fr3(120, 68) == embodiment
    cameras = tuple(dataclasses.replace(camera, width=64, height=48) for camera in robots.rby1().cameras)
    assert dataclasses.replace(robots.rby1(), cameras=cameras) == door_simulator.embodiment


def test_a_velocity_is_a_delta_of_at_most_a_fifth_of_a_radian_and_one_closes_the_gripper(velocities):
    assert [item.meaning for item in velocities.embodiment.action] == ["joint_delta"] * 7 + ["gripper"]
    np.testing.assert_allclose(predicting(velocities, 1), [*0.2 * releases.STEPS[1, :7], 255], rtol=1e-6)
    np.testing.assert_allclose(predicting(velocities, -1), [*0.2 * releases.STEPS[0, :7], 0], rtol=1e-6)
    np.testing.assert_allclose(predicting(velocities, 9)[:7], 0.2)


def test_the_same_files_give_targets_if_they_are_named_so(pi05):
    policy = mbjax.load_policy(f"{pi05}/@pi05_droid_jointpos")
    assert policy.embodiment.action[0].meaning == "joint_position"
    np.testing.assert_allclose(predicting(policy, 1)[:7], releases.JOINTS + releases.STEPS[1, :7], rtol=1e-6)


def test_pi05_spells_out_the_state_in_bins_of_the_checkpoints_units(velocities):
    state = np.float32([[*releases.JOINTS + np.array([-1.01, -0.999, 0.001, 0.001, 0.001, 0.001, 0.001]), 0.824]])
    prompt = velocities.prompter([" pick_up the red\nmug"], np.ones((1, 2), bool), state)
    assert spelled(prompt) == "<bos> Task: pick up the red mug, State: -1 0 128 128 128 128 128 255; Action:"


def test_molmobot_keeps_its_statistics_and_labels_its_frames_by_view(molmobot):
    policy = mbjax.load_policy(f"{molmobot}@molmobot_droid")
    np.testing.assert_allclose(predicting(policy, 1), IN_COUNTS[1], rtol=1e-6)
    np.testing.assert_allclose(policy.states.normalize(IN_RADIANS), [[-1] * 8, [1] * 8], atol=1e-6)
    both, first = (policy.prompter([TEXT], np.array([[past, True] * 2]), STATE[None]) for past in (True, False))
    assert "Image 0 View 1 Image 0 View 2 Image 1 View 1 Image 1 View 2 <|im_start|>" in spelled(both)
    assert (both.inserts[both.inserts >= 0][::9] // 9).tolist() == [0, 2, 1, 3]
    assert spelled(first).startswith("<|im_end|> Image 1 View 1 Image 1 View 2 <|im_start|>")


def test_the_rby1_release_has_points_and_its_own_layout(tmp_path):
    spans = (
        np.array([(item.low, item.high) for item in side]).T for side in (robots.rby1().state, robots.rby1().action)
    )
    releases.write_molmobot(tmp_path, 1, *spans)
    policy = mbjax.load_policy(f"{tmp_path}@molmobot_rby1multitask")
    assert [slot.camera for slot in policy.slots] == ["right_wrist", "head", "left_wrist", "head"]
    with pytest.raises(InputError, match="has 22 values, and that of molmobot_droid 8"):
        mbjax.load_policy(f"{tmp_path}@molmobot_droid")


@pytest.mark.parametrize(("name", "published"), [("pi0_base", 3_238_048_528), ("pi05_base", 3_353_433_872)])
def test_openpis_full_sizes_give_its_published_number_of_parameters(pi05, monkeypatch, name, published):
    image = {5: 27, 32: 1152, 28: 4304, 2: 72, 4: 14, 25: 256, 24: 2048}
    language = {5: 18, 24: 2048, 40: 16384, 20: 1024, 44: 4096, 60: 3072, 6: 256, 3: 8, 77: 257_152}
    shapes = {}
    for path, tensor in releases.openpi_tensors(name == "pi05_base", depth=5, vocabulary=77).items():
        sizes = image if "/img/" in path else language if "/llm/" in path else {20: 1024, 40: 2048}
        shapes[path.replace("/", ".")] = tuple(sizes.get(size, size) for size in tensor.shape)
    monkeypatch.setattr(OrbaxCheckpoint, "_list_tensors", lambda _: shapes)
    last_norm = 2048  # Nothing reads it.
    assert blank_policy(open_released(f"{pi05}@{name}").config).parameter_count == published - last_norm


def test_no_meaning_is_guessed(pi05, molmobot, tmp_path):
    named = shutil.copytree(pi05, tmp_path / "pi05_droid_jointpos")
    releases.write_statistics(named / "assets/droid", releases.STATE)
    refusals = {
        pi05: "do not say what its actions mean.*pi05_droid_jointpos",
        molmobot: "do not say what its actions mean",
        named: "do not say what its actions mean",
        f"{pi05}@pi05_driod": "Did you mean pi05_droid",
        f"{pi05}@pi0_droid": "does not hold the tensors of a pi0",
        f"{pi05}@pi05_base": "base model for no one robot",
        f"{pi05}@molmobot_droid": r"has no model\.pt",
        f"{named}@pi05_droid": "named after pi05_droid_jointpos, and not pi05_droid",
        f"{named}@pi05_droid_jointpos": r"center on 0\.10, -0\.30, .* do not mean what pi05_droid_jointpos's do",
    }
    for path, message in refusals.items():
        with pytest.raises(InputError, match=message):
            mbjax.load_policy(path)


def test_missing_statistics_and_unknown_choices_are_refused(pi05, molmobot, tmp_path):
    file = shutil.copytree(pi05, tmp_path / "a") / "assets/droid/norm_stats.json"
    file.write_text(file.read_text().replace("q99", "q98"))
    with pytest.raises(InputError, match=r"lacks the statistics.*q99"):
        mbjax.load_policy(f"{tmp_path}/a@pi05_droid")
    file = shutil.copytree(molmobot, tmp_path / "b") / "config.yaml"
    text = file.read_text()
    changes = {
        ("cross_attn", "self_attn"): "states_mode is 'self_attn'",
        ("robot_postprocessor", "other"): "not the config of a MolmoBot.*robot_postprocessor",
        ("max_images: 4", "max_images: 2"): "lays out 2 pictures",
        ("run_name: small", "run_name: !!python/name:os.getcwd"): "not the config of a MolmoBot",
    }
    for change, message in changes.items():
        file.write_text(text.replace(*change))
        with pytest.raises(InputError, match=message):
            open_released(f"{tmp_path}/b@molmobot_droid")


def test_a_torch_file_is_read_as_data_and_any_damage_is_named(tmp_path):
    path, tensors = epath.Path(tmp_path / "model.pt"), releases.random_tensors({"a": (3, 5), "b": (40,)})
    releases.write_torch(path, tensors)
    whole = path.read_bytes()
    np.testing.assert_array_equal(TorchArchive(path).tensor("a"), tensors["a"])
    flipped = whole.replace(tensors["b"].tobytes(), tensors["b"][::-1].tobytes())
    for content in (whole[:-30], b"version https://git-lfs.github.com/spec/v1\n", flipped):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"model\.pt is cut short, a Git LFS pointer"):
            TorchArchive(path).tensor("b")
    releases.write_torch(path, tensors, b"builtins\nprint")
    with pytest.raises(InputError, match="it would call builtins print"):
        TorchArchive(path)
    index, rng = zipfile.ZipFile(epath.Path(path)).read("model/data.pkl"), np.random.default_rng(0)
    for place, value in zip(rng.integers(len(index), size=200), rng.integers(256, size=200), strict=True):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("model/data.pkl", index[:place] + bytes([value]) + index[place + 1 :])
        with pytest.raises(InputError):
            TorchArchive(path).tensor("a")


def start_from(init, dataset, preset, *overrides):
    """Every weight must be loaded."""
    config = mbjax.train_config(preset, *overrides)
    start = find_start(config, config.split([dataset])[0], str(init), one_device_mesh())
    layout = by_name(start.policy.weight_layout(one_device_mesh()))
    assert start.load(layout).keys() == layout.keys()
    return start.policy


def test_an_export_is_the_release_and_fine_tunes_as_it_does(pi05, velocities, dataset, tmp_path):
    mbjax.export(f"{pi05}@pi05_droid", tmp_path)
    exported = mbjax.load_policy(tmp_path)
    assert (exported.spec, tree_digest(exported.weights)) == (velocities.spec, tree_digest(velocities.weights))
    assert "released policy pi05_droid" in (tmp_path / "README.md").read_text()
    tuned = start_from(
        tmp_path, dataset, "pi0/tiny", "SamplingConfig.cameras = {'wrist': ('wrist',), 'outside': ('outside',)}"
    )
    assert tuned.embodiment.camera_names == ("outside", "wrist")
    assert tuned.embodiment.action == velocities.embodiment.action
    np.testing.assert_array_equal(tuned.actions.scale, velocities.actions.scale)


def test_molmobot_fine_tunes_from_its_papers_preset(molmobot, dataset):
    policy = start_from(f"{molmobot}@molmobot_droid", dataset, "molmobot/paper", "SightConfig.frames = 2")
    assert (policy.config.model.by_view, policy.config.model.language.dropout) == (True, 0.1)
    np.testing.assert_allclose(predicting(policy, 1), IN_COUNTS[1], rtol=1e-6)


def test_a_base_model_takes_its_meaning_and_statistics_from_the_data(pi05, dataset):
    policy = start_from(f"{pi05}@pi05_base", dataset, "pi0/paper")
    assert (policy.config.action_mode, policy.spec.embodiment) == ("absolute", dataset.embodiment)
    states = np.concatenate([episode.steps["state"] for episode in dataset])
    assert np.mean(np.abs(policy.states.normalize(states)[:, :7]) < 1) == pytest.approx(0.98, abs=0.02)


@pytest.mark.slow
def test_a_release_is_scored_and_trained(pi05, dataset, data_config, tmp_path):
    assert mbjax.evaluate(f"{pi05}@pi05_droid", data_config, 1, out=tmp_path / "score").episodes == 1
    config = mbjax.train_config(
        "pi0/tiny", "TrainConfig.steps = 40", "TrainConfig.log_every = 10", "TrainConfig.batch_size = 4"
    )
    mbjax.train(config, [dataset.folder], tmp_path / "run", init=f"{pi05}@pi05_droid")
    losses = [json.loads(line)["loss"] for line in (tmp_path / "run/log.jsonl").read_text().splitlines()]
    assert losses[-1] < 0.8 * losses[0]
    assert np.abs(mbjax.load_policy(tmp_path / "run").sample(OBSERVATION)[:, :7]).max() <= np.float32(0.2)


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "name"), [("pi05", "pi05_droid"), ("molmobot", "molmobot_droid")])
def test_a_release_is_served(request, house_dataset, folder, name):
    path, data = f"{request.getfixturevalue(folder)}@{name}", house_dataset.folder
    with mbjax.serve(path, mbjax.ServeConfig(port=0, max_step_rad=9)) as server:
        served = mbjax.predict(server.address, data, 1)
    assert served.error == pytest.approx(mbjax.predict(path, data, 1).error, rel=0.02)  # In bfloat16.


@pytest.mark.slow
def test_pi05_learns_from_scratch_with_words_of_its_own(dataset, tmp_path):
    own = ("Pi0Config.pi05 = True", "PolicyConfig.state_scaling = 'range'", "TrainConfig.batch_size = 8")
    config = mbjax.train_config("pi0/tiny", *own, "TrainConfig.steps = 100", "TrainConfig.log_every = 10")
    loss = mbjax.train(config, [dataset.folder], tmp_path).loss
    assert loss < 0.6 * json.loads((tmp_path / "log.jsonl").read_text().partition("\n")[0])["loss"]
    assert {"state", "0", "255"} < set(mbjax.load_policy(tmp_path).spec.vocabulary)
