import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from support.policies import blank_policy, random_batch

from mbjax.models.action_expert import ActionExpert, ActionExpertConfig
from mbjax.models.backbone import prefix_mask
from mbjax.models.layers import Attention
from mbjax.models.molmobot import MolmoBotConfig
from mbjax.models.spec import PolicyConfig

RNG = np.random.default_rng(0)


def test_images_see_each_other_and_text_is_causal():
    mask = prefix_mask(np.arange(5)[None] < 2, np.array([[True, True, True, True, False]]))[0]
    expected = [[1, 1, 0, 0, 0], [1, 1, 0, 0, 0], [1, 1, 1, 0, 0], [1, 1, 1, 1, 0], [1, 1, 1, 1, 0]]
    np.testing.assert_array_equal(mask, expected)


def test_attention_matches_a_loop_with_complex_rotations():
    layer = Attention(8, 2, bias=False, rope_base=100.0, dtype="float32", rngs=nnx.Rngs(0))
    x = RNG.normal(size=(5, 8))
    q, k, v = (np.split(x @ part.kernel[...], 2, axis=1) for part in (layer.query, layer.key, layer.value))
    turn = np.exp(1j * np.arange(5)[:, None] * [1, 0.1])
    heads = []
    for head in range(2):
        query, key = ((part[head][:, :2] + 1j * part[head][:, 2:]) * turn for part in (q, k))
        weights = np.exp((query @ key.conj().T).real / 2)
        heads.append(weights / weights.sum(1, keepdims=True) @ v[head])
    with jax.default_matmul_precision("highest"):
        np.testing.assert_allclose(layer(x[None])[0], np.hstack(heads) @ layer.output.kernel[...], atol=2e-3)


@pytest.fixture(scope="module")
def expert():
    return ActionExpert(ActionExpertConfig(width=16, mlp_width=16), 3, 8, 2, (4, 2), "float32", nnx.Rngs(0))


def denoise(expert, hidden, noisy):
    return expert(hidden, np.ones((1, 5), bool), np.ones((1, 2)))(noisy, np.full(noisy.shape[:2], 0.3))


@pytest.mark.parametrize("layer", range(3))
def test_each_block_reads_the_language_layer_of_its_own_number(expert, layer):
    alone = nnx.clone(expert)
    kernel = alone.blocks.cross_attention.output.kernel
    kernel[...] *= (jnp.arange(3) == layer)[:, None, None]
    hidden, noisy = RNG.normal(size=(3, 1, 5, 8)), RNG.normal(size=(1, 1, 4, 2))
    gradient = jax.grad(lambda hidden: denoise(alone, hidden, noisy).sum())(hidden)
    assert np.flatnonzero(np.abs(gradient).sum((1, 2, 3))).tolist() == [layer]


def test_last_layer_conditioning_reads_no_other():
    config = ActionExpertConfig(width=16, mlp_width=16, conditioning="last")
    expert, noisy = ActionExpert(config, 3, 8, 2, (4, 2), "float32", nnx.Rngs(0)), RNG.normal(size=(1, 1, 4, 2))
    gradient = jax.jit(jax.grad(lambda hidden: denoise(expert, hidden, noisy).sum()))(RNG.normal(size=(3, 1, 5, 8)))
    assert np.flatnonzero(np.abs(gradient).sum((1, 2, 3))).tolist() == [2]


def test_draws_do_not_see_each_other(expert):
    hidden, noisy = RNG.normal(size=(3, 1, 5, 8)), RNG.normal(size=(1, 3, 4, 2))
    np.testing.assert_allclose(
        denoise(expert, hidden, noisy)[:, 1:2], denoise(expert, hidden, noisy[:, 1:2]), atol=5e-3
    )


@pytest.mark.slow
def test_the_papers_form_in_bfloat16_sends_gradients_to_every_weight():
    """No pointing, a token for each step and a velocity target."""
    policy, key = blank_policy(PolicyConfig(model=MolmoBotConfig(precision="bfloat16"))), jax.random.key(0)
    gradients = jax.jit(lambda batch: jax.grad(policy.loss)(policy.initial_weights(key), batch, key))(
        random_batch(policy)
    )
    for path, gradient in jax.tree.leaves_with_path(gradients):
        shifts_every_score_alike = "['key']['bias']" in jax.tree_util.keystr(path)
        assert np.isfinite(gradient).all()
        assert shifts_every_score_alike or np.abs(gradient).max() > 0, path
