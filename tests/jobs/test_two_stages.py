"""SimVLA's training, from a data set and its questions to an export."""

import dataclasses
import json

import numpy as np
import pytest

import mbjax
from mbjax import InputError
from mbjax.core.episode import NO_TOKEN
from mbjax.core.mesh import one_device_mesh
from mbjax.data.sampling import Part, SamplingConfig, part_shares, pick_order, picks_of
from mbjax.jobs.feeding import examples_for
from mbjax.jobs.starting import find_start
from mbjax.models.speech import SYMBOLS, ChunkScaler

SMALL = (
    *("VisionConfig.image_height = 32", "VisionConfig.image_width = 32", "TrainConfig.batch_size = 8"),
    *("FastConfig.chunks = 300", "FastConfig.covered = 1", "SimVlaConfig.answer_tokens = 40"),
)


@pytest.fixture(scope="module")
def questions(dataset, tmp_path_factory):
    mbjax.vqa(dataset.folder, folder := tmp_path_factory.mktemp("questions"))
    return mbjax.Questions(folder)


def test_a_batch_has_its_share_of_questions_and_says_each_answer_or_chunk(dataset, questions):
    config = mbjax.train_config("simvla/tiny", *SMALL, "FastConfig.chunks = 9999")
    parts = config.split([dataset])[0]
    policy = find_start(config, parts, None, one_device_mesh(), [questions]).policy
    picks = picks_of(pick_order(config.sampling, parts, 0, [questions]), 0, 64)
    batch, speller = examples_for(policy, [dataset], config.sampling, [questions]).read(picks), policy.prompter.speller
    assert (~batch.valid.any(1)).sum() == sum(pick.part for pick in picks) == 16
    scaled = ChunkScaler(policy.spec.embodiment, policy.spec.statistics.action, 0.02)(batch.actions, batch.valid)
    for row, pick in enumerate(picks):
        said = batch.said[row][batch.said[row] != NO_TOKEN]
        assert said[-1] == speller.stop
        if pick.part:
            assert pick.episode in questions.training
            assert said[:-1].tolist() == speller.text(questions[pick.episode].answer)
            np.testing.assert_array_equal(batch.inputs.images[1][row], questions.frames(pick.episode)["wrist"])
        else:
            chunk = policy.spec.fast.decode((said[:-1] - speller.stop - len(SYMBOLS)).tolist())
            assert np.sqrt(np.square(chunk - scaled[row].clip(-1, 1)).mean()) <= 0.05
            np.testing.assert_array_equal(batch.points[row, 1], dataset.points(pick.episode, pick.step)["wrist"][0])


def test_questions_are_refused_where_they_would_teach_nothing(dataset, questions, tmp_path):
    cases = (
        ("simvla/tiny", [questions], "Questions alone"),
        ("pi0/tiny", [dataset, questions], "only a SimVLA with an answer_weight"),
        ("simvla/tiny_post", [dataset, questions], "only a SimVLA with an answer_weight"),
    )
    for preset, data, cause in cases:
        with pytest.raises(InputError, match=cause):
            mbjax.train(mbjax.train_config(preset), [own.folder for own in data], tmp_path)


def test_rollouts_get_their_share_however_few_they_are(dataset):
    rollouts = mbjax.Dataset(dataset.folder)
    rollouts.manifest = dataclasses.replace(dataset.manifest, source={"policy": "a digest"})
    parts, config = (
        [Part(dataset, range(9)), Part(rollouts, range(1)), Part(dataset, range(3))],
        SamplingConfig(rollout_share=0.2),
    )
    np.testing.assert_allclose(part_shares(config, parts), [0.6, 0.2, 0.2])
    assert part_shares(config, parts[::2]) is None


@pytest.mark.slow
def test_both_stages_learn_and_the_export_keeps_its_tokenizer_and_answers(dataset, questions, tmp_path):
    first = mbjax.train_config("simvla/tiny", *SMALL, "TrainConfig.steps = 400", "OptimizerConfig.microbatches = 2")
    mbjax.train(first, [dataset.folder, questions.folder], tmp_path / "first")
    log = [row for row in map(json.loads, (tmp_path / "first/log.jsonl").read_text().splitlines()) if "loss" in row]
    for term in ("action", "fast", "answer", "point"):
        assert log[-1][f"{term}_loss"] < 0.85 * log[0][f"{term}_loss"]
    assert log[-1]["loss"] == pytest.approx(sum(value for name, value in log[-1].items() if name.endswith("_loss")))

    second = mbjax.train_config("simvla/tiny_post", *SMALL, "TrainConfig.steps = 4")
    mbjax.train(second, [dataset.folder], tmp_path / "second", init=tmp_path / "first")
    policy = mbjax.load_policy(mbjax.export(tmp_path / "second", tmp_path / "export").path)
    assert policy.spec.fast == mbjax.load_policy(tmp_path / "first").spec.fast is not None
    pair = next(number for number in questions.training if questions[number].family == "gripper")
    frames = {name: frame[None] for name, frame in questions.frames(pair).items()}
    assert policy.answer(frames, [questions[pair].question]) in (["yes"], ["no"])
