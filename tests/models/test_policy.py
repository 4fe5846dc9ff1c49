import dataclasses

import jax
import numpy as np
import pydantic
import pytest

from mbjax import InputError, Observation
from mbjax.core.actions import decode_actions
from mbjax.data.sampling import Pick, SamplingConfig
from mbjax.jobs.feeding import examples_for
from mbjax.models.pointing import Pointer
from mbjax.models.policy import Policy

SAME_RAD = 1e-4  # Other shapes compile to other arithmetic.


@pytest.fixture(scope="module")
def batch(policy, dataset):
    """Two chunks that run past the first episode's end, and one that does not."""
    picks = [Pick(0, 0, step, (0, 0)) for step in (5, dataset.lengths[0] - 1, dataset.lengths[0] - 7)]
    return examples_for(policy, [dataset], SamplingConfig()).read(picks)


def test_padding_changes_neither_loss_nor_gradients(policy, batch):
    assert 0 < batch.valid.mean() < 1
    differentiate = jax.jit(jax.value_and_grad(policy.loss))
    spoiled = batch._replace(actions=np.where(batch.valid[..., None], batch.actions, np.float32(1e6)))
    results = (differentiate(policy.weights, item, jax.random.key(0)) for item in (batch, spoiled))
    jax.tree.map(np.testing.assert_array_equal, *results)


def test_training_and_serving_give_the_model_the_same_pixels(policy, batch, observation, monkeypatch):
    frame = np.random.default_rng(0).integers(64, size=(480, 640, 3), dtype=np.uint8)
    frame[:120, :160] = (255, 0, 0)
    seen, read_images = [], Pointer.__call__

    def spy(self, images, *rest):
        jax.debug.callback(seen.append, images[0])
        return read_images(self, images, *rest)

    monkeypatch.setattr(Pointer, "__call__", spy)
    fresh, cameras = Policy(policy.spec, policy.weights), policy.embodiment.camera_names
    fresh.sample(observation._replace(images=dict.fromkeys(cameras, frame)))
    large = batch._replace(inputs=batch.inputs._replace(images=(np.stack([frame] * 3),) * 2))
    jax.jit(fresh.loss)(policy.weights, large, jax.random.key(0))
    jax.effects_barrier()
    served, trained = seen
    np.testing.assert_allclose(served, trained, atol=1e-3)
    assert np.abs(served).max() <= 1
    np.testing.assert_allclose(served[:, 2, 2], [[1, -1, -1]] * 2, atol=1e-3)


def test_a_chunk_is_in_the_robots_units(policy, observation):
    chunk = policy.sample(observation)
    assert chunk.shape == (16, 8)
    np.testing.assert_allclose(chunk[0, :7], observation.state[:7], atol=0.2)
    np.testing.assert_array_equal(chunk, decode_actions(policy.embodiment, "absolute", chunk, observation.state))


def test_the_words_matter_and_their_spelling_does_not(policy, observation):
    def answer(text):
        return policy.sample(observation._replace(instruction=text))

    colors = [word for word in ("red", "green", "blue", "yellow", "purple") if word in policy.spec.vocabulary]
    plain = answer(f"Pick up the {colors[0]} ball")
    np.testing.assert_array_equal(answer(f" pick  up the {colors[0].upper()}\N{NO-BREAK SPACE}ball.\r\n"), plain)
    assert np.abs(answer(f"Pick up the {colors[1]} ball") - plain).max() > SAME_RAD


def test_the_order_of_cameras_and_the_rest_of_the_batch_change_nothing(policy, observation):
    def first_of_two(other_text):
        images = {name: np.stack([frame, 255 - frame]) for name, frame in reversed(observation.images.items())}
        return policy.sample(
            Observation(images, np.stack([observation.state] * 2), [observation.instruction, other_text])
        )[0]

    np.testing.assert_allclose(first_of_two("up " * 20), policy.sample(observation), atol=10 * SAME_RAD)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"images": {"wrist": None, "side": None}}, r"\['outside', 'wrist'\], but got \['side', 'wrist'\]"),
        ({"images": dict.fromkeys(("outside", "wrist"), np.zeros((8, 8, 3)))}, "uint8 RGB"),
        ({"images": dict.fromkeys(("outside", "wrist"), np.zeros((3, 8, 8), np.uint8))}, r"\(height, width, 3\)"),
        ({"state": np.zeros(7)}, r"shape \(8,\)"),
        ({"state": np.full(8, np.nan)}, "NaN"),
        ({"instruction": " . "}, "1 to 256 words"),
    ],
)
def test_a_bad_observation_is_explained(policy, observation, change, message):
    with pytest.raises(InputError, match=message):
        policy.sample(observation._replace(**change))


def test_statistics_of_another_action_mode_are_refused(policy):
    with pytest.raises(pydantic.ValidationError, match="statistics are of chunk_relative actions"):
        dataclasses.replace(policy.spec, config=dataclasses.replace(policy.config, action_mode="absolute"))
