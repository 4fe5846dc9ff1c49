import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.stats

from mbjax.models.flow import FlowConfig, flow_losses, flow_sample

KEY = jax.random.key(0)
CHUNKS = jax.random.normal(jax.random.key(1), (500, 4, 2))


@pytest.mark.parametrize("predicts", ["velocity", "clean"])
def test_a_perfect_denoiser_has_no_loss_and_samples_the_data(predicts):
    def perfect(x, t):
        clean = jnp.broadcast_to(CHUNKS[:, None], x.shape)
        return clean if predicts == "clean" else (clean - x) / (1 - t[..., None, None])

    config = FlowConfig(predicts=predicts)
    assert flow_losses(config, perfect, CHUNKS, np.ones((500, 4), bool), KEY).mean() < 1e-6
    np.testing.assert_allclose(
        flow_sample(config, perfect, CHUNKS.shape[1:], jax.random.split(KEY, len(CHUNKS))), CHUNKS, atol=1e-5
    )


def test_each_draw_has_its_own_noise_and_the_papers_times():
    seen = []
    flow_losses(FlowConfig(draws=8), lambda x, t: seen.append((x, t)) or x, 0 * CHUNKS, np.ones((500, 4), bool), KEY)
    ((x, t),) = seen
    assert t.shape == (500, 8)
    assert scipy.stats.kstest(np.ravel(t) / 0.999, scipy.stats.beta(1, 1.5).cdf).pvalue > 0.01
    noise = (x / (1 - t[..., None, None])).swapaxes(0, 1).reshape(8, -1)
    np.testing.assert_allclose(np.cov(noise), np.eye(8), atol=0.08)


def test_each_valid_row_has_its_own_mean():
    valid = np.arange(4) < np.array([[1], [3]])
    losses = flow_losses(FlowConfig(predicts="clean"), lambda x, t: 0 * x, jnp.full((2, 4, 2), 3.0), valid, KEY)
    np.testing.assert_allclose(losses[valid], 9)
