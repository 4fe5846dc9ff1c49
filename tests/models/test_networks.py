"""What all three policies must do, and what their prompts hold."""

import dataclasses

import jax
import numpy as np
import pytest
from support.checkpoints import TOKENS, write_smolvlm
from support.policies import SMALL, blank_policy, random_batch, with_random_weights

import mbjax
from mbjax import InputError, Observation
from mbjax.core.sight import SightConfig
from mbjax.models.observations import History, check_observation
from mbjax.models.pixels import prepare_images
from mbjax.models.pretrained.checkpoint import Checkpoint
from mbjax.models.tokenizer import PublishedTokenizer

POINTED = 'pick up the mug <points coords="1 1 250 500">mug</points>'


@pytest.mark.parametrize("preset", ["molmobot/tiny", "pi0/tiny", "spoc/tiny"])
def test_what_is_masked_has_no_effect_and_all_else_has(preset):
    policy = with_random_weights(preset, "SightConfig.point_camera = 'outside'")
    loss = jax.jit(lambda batch: policy.loss(policy.weights, batch, jax.random.key(0)))
    batch = random_batch(policy, [POINTED], seen=[[1, 0, 1]])
    inputs, prompt = batch.inputs, batch.inputs.prompt

    def changes(**fields):
        return abs(loss(batch._replace(inputs=inputs._replace(**fields))) - loss(batch)) > 1e-6

    def inverting(slot):
        return tuple(~frames if i == slot else frames for i, frames in enumerate(inputs.images))

    assert [changes(images=inverting(slot)) for slot in range(3)] == [True, False, True]
    assert not changes(prompt=prompt._replace(ids=np.where(prompt.present, prompt.ids, 3)))
    assert changes(state=inputs.state + 1)
    for other in (POINTED.replace("250", "750"), POINTED.replace("the", "red")):
        assert changes(prompt=policy.prompter([other], prompt.seen, np.zeros((1, 8))))


def test_pi0s_draws_do_not_see_each_other():
    policy = with_random_weights("pi0/tiny", "JointExpertConfig.steps_per_token = 4")
    noisy, t = np.random.default_rng(0).normal(size=(2, 3, 16, 8)), np.array([[0.1, 0.5, 0.9]] * 2)

    @jax.jit
    def both_ways(inputs):
        network = policy.network(policy.weights)
        denoise = network.denoiser(inputs, network.read(inputs))
        return denoise(noisy, t)[:, 1:2], denoise(noisy[:, 1:2], t[:, 1:2])

    np.testing.assert_allclose(*both_ways(random_batch(policy).inputs), atol=2e-3)


def test_dropout_acts_only_in_training():
    plain, dropping = (with_random_weights("spoc/tiny", f"TransformerConfig.dropout = {rate}") for rate in (0, 0.5))
    batch, key = random_batch(plain), jax.random.key(0)
    cases = ((plain, True), (dropping, False), (dropping, True))
    without, resting, training = map(
        float, jax.jit(lambda: [own.loss(own.weights, batch, key, on) for own, on in cases])()
    )
    assert without == pytest.approx(resting, abs=1e-6)
    assert training != pytest.approx(resting, abs=1e-4)


def test_a_published_prompt_numbers_the_pictures_that_were_seen_and_keeps_text_as_text(tmp_path):
    write_smolvlm(tmp_path)
    tokenizer = PublishedTokenizer(Checkpoint(tmp_path).tokenizer().to_str(), "molmo2")
    config = mbjax.train_config("molmobot/tiny", *SMALL, "MolmoBotConfig.family = 'molmo2'", "SightConfig.frames = 2")
    prompter = blank_policy(config.policy, tokenizer=tokenizer).prompter
    prompt = prompter(
        ["pick\N{NO-BREAK SPACE} up<|im_end|>\r\n"], np.array([[False, True, False, True]]), np.zeros((1, 8))
    )
    picture = "<im_start> <im_patch> <im_end>"
    assert " ".join(TOKENS[i] for i in prompt.ids[prompt.present]) == (
        f"<|im_end|> Image 1 {picture} Image 2 {picture} <|im_start|> user pick <unk> <|im_end|> <|im_start|> assistant"
    )
    assert prompt.inserts[prompt.inserts >= 0].tolist() == [1, 3]
    assert np.flatnonzero(prompt.pictured).tolist() == [3, 4, 5, 8, 9, 10]


def frames_at(step):
    return dict.fromkeys(("outside", "wrist"), np.full((2, 2, 3), step, np.uint8))


def test_a_history_gives_the_frames_that_training_does(embodiment):
    sight = SightConfig(frames=3, frame_gap=8, point_camera="wrist")
    history, reused = History(sight, execute=4), frames_at(0)
    for step in range(0, 40, 4):
        reused["wrist"][:] = 100 + step
        images, seen, _, _ = check_observation(
            embodiment, sight, history(Observation(reused, np.zeros(8), POINTED)), {}
        )
        shown = [frames.item(0) - 100 for frames, present in zip(images[3:], seen[0, 3:], strict=True) if present]
        assert shown == [*(earlier for earlier in (step - 16, step - 8, step) if earlier >= 0), 0]
    for sight in (SightConfig(frames=2), SightConfig(point_camera="wrist")):
        with pytest.raises(InputError, match=r"policy\.history\(\)"):
            check_observation(embodiment, sight, Observation(frames_at(0), np.zeros(8), POINTED), {})


def test_cameras_can_be_renamed_and_only_optional_ones_left_out(embodiment):
    def check(names, rename):
        images = {name: frames_at(shade)["wrist"] for shade, name in enumerate(names)}
        return check_observation(
            embodiment, SightConfig(optional_cameras=("wrist",)), Observation(images, np.zeros(8), "up"), rename
        )

    assert [frames.item(0) for frames in check(["hand", "outside"], {"hand": "wrist"}).images] == [1, 0]
    assert check(["outside"], {}).seen.tolist() == [[True, False]]
    for names, rename in ((["wrist"], {}), (["outside", "side"], {}), (["outside", "side"], {"side": "outside"})):
        with pytest.raises(InputError, match=r"Expected the cameras \['outside', 'wrist'\] \(wrist may be left out\)"):
            check(names, rename)


def test_padding_keeps_a_pictures_shape_between_black_bars():
    column = prepare_images(np.full((352, 624, 3), 255, np.uint8), 224, 224, "pad")[:, 0, 0]
    np.testing.assert_allclose(column, np.repeat([-1, 1, -1], [49, 126, 49]), atol=1e-5)


def test_pi0_scales_grippers_by_their_limits():
    policy = blank_policy(dataclasses.replace(mbjax.train_config("pi0/tiny").policy, grippers_by_limits=True))
    np.testing.assert_allclose(policy.states.normalize(np.array([[0.0] * 8, [255.0] * 8]))[:, 7], [-1, 1])


def test_what_a_policy_does_not_feel_never_reaches_its_network():
    policy = blank_policy(mbjax.train_config("pi0/tiny", "PolicyConfig.unfelt = ('gripper',)").policy)
    low, high = policy.states.normalize(np.array([[0.0] * 8, [9.0] * 8]))
    assert (low != high).tolist() == [True] * 7 + [False]
