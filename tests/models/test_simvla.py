"""What each of SimVLA's losses reaches, and what it reads and says."""

import dataclasses

import jax
import numpy as np
import pytest
from support.checkpoints import write_smolvlm
from support.policies import blank_policy, random_batch, with_random_weights

import mbjax
from mbjax import InputError
from mbjax.core.answers import FORMS, Answer, parse_answer
from mbjax.core.episode import NO_TOKEN, Inputs
from mbjax.models.fast import Fast
from mbjax.models.groups import by_name
from mbjax.models.pointing import pointing_losses
from mbjax.models.policy import Policy, added_means
from mbjax.models.pretrained.checkpoint import Checkpoint
from mbjax.models.speech import Speller
from mbjax.models.tokenizer import PublishedTokenizer, WordTokenizer, vocabulary_of

SMALL = ("PolicyConfig.horizon = 10", "PointingConfig.depth = 1", "SimVlaConfig.answer_tokens = 5")
EXPERT = ("expert.", "hint.")


def speaking_batch(policy):
    """A chunk with its tokens, and a question with its answer."""
    batch, stop = random_batch(policy), policy.prompter.speller.stop
    said = np.array([[stop + 1200, stop + 1201, stop + 1300, stop], [3, stop + 5, stop, NO_TOKEN]])
    return batch._replace(said=said, valid=batch.valid & [[True], [False]])


@pytest.mark.parametrize("preset", ["simvla/tiny", "simvla/tiny_post"])
def test_the_flow_reaches_the_backbone_only_in_the_second_stage_and_never_sees_what_is_said(preset):
    policy = with_random_weights(preset, *SMALL)
    batch = speaking_batch(policy)

    @jax.jit
    @jax.value_and_grad
    def flow(weights, batch):
        return added_means(policy.terms(weights, batch, jax.random.key(0)), batch, batch)["action"]

    loss, gradients = flow(policy.weights, batch)
    reached = {name for name, gradient in by_name(gradients).items() if np.any(gradient)}
    backbone = {name.partition(".")[0] for name in reached if not name.startswith(EXPERT)}
    assert backbone == ({"words", "camera_marks", "pointer", "vision", "language"} if "post" in preset else set())
    assert {name for name in by_name(gradients) if name.startswith(EXPERT)} <= reached
    assert flow(policy.weights, batch._replace(said=batch.said[::-1]))[0] == loss


@pytest.mark.parametrize("pi05", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_cached_decoding_says_what_training_finds_likeliest(pi05):
    own = (
        f"SimVlaConfig.pi05 = {pi05}",
        "PolicyConfig.state_scaling = 'range'",
        "language/TransformerConfig.depth = 2",
    )
    policy = with_random_weights("simvla/tiny", *SMALL, *own)
    batch = speaking_batch(policy)
    texts, seen, state = (
        ["the mug <loc0007>", "the red mug up the blue mug"],
        batch.inputs.prompt.seen,
        np.zeros((2, 8)),
    )
    inputs = Inputs(batch.inputs.images, state, policy.prompter(texts, seen, state, asked=True))
    said = np.asarray(policy._speak(policy.weights, inputs))

    @jax.jit
    def surprises(said, actions):
        """With the whole answer given at once, and no cache."""
        network = policy.network(policy.weights)
        before = jax.numpy.pad(said[:, :-1], ((0, 0), (1, 0)), constant_values=policy.prompter.speller.stop)
        place, memory = np.arange(said.shape[1]), network.read(inputs).trace.memory
        scores, _ = network._continue(memory, inputs.prompt.present, before, place, place <= place[:, None])
        given = batch._replace(inputs=inputs, said=said, actions=actions)
        return jax.nn.log_softmax(scores), policy.terms(policy.weights, given, jax.random.key(0))["answer"]

    chances, losses = surprises(said, batch.actions)
    assert len(np.unique(said)) > 1
    np.testing.assert_array_equal(said, chances.argmax(-1))
    np.testing.assert_allclose(losses, -chances.max(-1), atol=1e-4)
    other = surprises(np.where(np.arange(said.shape[1]) < 3, said, 2), -batch.actions)[1]
    np.testing.assert_array_equal(other[:, :3], losses[:, :3])
    assert (other[:, 3:] != losses[:, 3:]).all()


def test_every_form_of_answer_survives_the_words_of_a_small_model():
    rng, forms = np.random.default_rng(0), [(family, form) for family, own in FORMS.items() for form in own]
    vocabulary = vocabulary_of(form for _, form in forms)
    speller = Speller(WordTokenizer(vocabulary), 2 + len(vocabulary))
    for family, form in forms * 20:
        values = [rng.uniform(-9.99, 9.99) if place == "#" else rng.choice([0, 1, rng.random()]) for place in form]
        text = str(Answer(form, tuple(value for value, place in zip(values, form, strict=True) if place in "#@")))
        said = speller.read_out([*speller.text(text), speller.stop, 2])
        assert parse_answer(family, said) == parse_answer(family, text) is not None


def test_a_backbone_without_locations_gets_new_ones(tmp_path):
    write_smolvlm(tmp_path)
    tokenizer = PublishedTokenizer(Checkpoint(tmp_path).tokenizer().to_str(), "smolvlm")
    speller = Speller(tokenizer, 1000)
    ids = speller.text("pick <loc0000><loc1023> up")
    assert ids == [*tokenizer.text("pick"), 1001, 2024, *tokenizer.text("up")]
    assert speller.read_out(ids) == "pick <loc0000><loc1023> up"


def test_a_question_has_no_state_in_its_prompt():
    config = mbjax.train_config("simvla/tiny", "SimVlaConfig.pi05 = True", "PolicyConfig.state_scaling = 'range'")
    prompter = blank_policy(config.policy).prompter
    prompt = prompter(["the mug"] * 2, np.ones((2, 2), bool), np.zeros((2, 8)), np.array([False, True]))
    assert (prompt.present & (prompt.inserts < 0)).sum(1).tolist() == [2 + 3 + 8, 2]


def test_the_scribe_writes_chunks_and_answers_and_cuts_what_is_too_long():
    policy = blank_policy(mbjax.train_config("simvla/tiny", *SMALL).policy)
    chunks, valid = np.zeros((3, 10, 8)), np.array([[True], [False], [False]]).repeat(10, 1)
    fitted = Policy(dataclasses.replace(policy.spec, fast=Fast(shape=(10, 8), scale=10, budget=80)))
    said, speller = fitted.scribe(True)(chunks, valid, ["", "the mug", "up " * 90]), fitted.prompter.speller
    assert (said != NO_TOKEN).sum(1).tolist() == [81, 3, 81]
    assert (said == speller.stop).sum(1).tolist() == [1, 1, 0]
    assert speller.read_out(said[1]) == "the mug"
    with pytest.raises(InputError, match="has not been fitted"):
        policy.scribe(True)


def test_a_pointer_is_taught_the_cells_around_each_pixel_or_nowhere():
    heat = np.log(np.arange(1.0, 7)).reshape(1, 1, 2, 3).repeat(3, 1)
    points = np.full((1, 3, 2, 2), np.nan)
    points[0, 0, 0], points[0, 1] = (5 / 6, 0.25), [(1 / 3, 0.75), (0, 0)]
    expected = [np.log(22 / 3), np.log(22) - np.log(4 * 5) / 4, np.log(22)]
    np.testing.assert_allclose(pointing_losses(heat, points)[0], expected, rtol=1e-5)


def test_only_simvla_answers(policy, observation):
    with pytest.raises(InputError, match="Only a SimVLA policy answers"):
        policy.answer({name: frame[None] for name, frame in observation.images.items()}, ["Where is the can?"])
