import jax
import jax.numpy as jnp
import numpy as np
import pytest

from mbjax.models.kernels import LONG, mix


@pytest.mark.parametrize(("dtype", "atol"), [("float32", 2e-3), ("bfloat16", 0.15)])
@pytest.mark.parametrize("mask_shape", [None, (1, LONG, 9), (2, 1, 9)])
def test_long_attention_and_its_gradients_are_jaxs_own(dtype, atol, mask_shape):
    rng = np.random.default_rng(0)
    arguments = [jnp.asarray(rng.normal(size=shape), dtype) for shape in ((2, LONG, 4, 8), *[(2, 9, 2, 8)] * 2)]
    mask = mask_shape and (rng.random(mask_shape) < 0.6) | (np.arange(9) == 0)

    def reference(*heads):
        return jax.nn.dot_product_attention(*map(jnp.float32, heads), mask=None if mask is None else mask[:, None])

    def with_gradients(attend):
        mixed, backward = jax.vjp(lambda *heads: jnp.float32(attend(*heads)), *arguments)
        return mixed, *backward(0.1 * arguments[0].astype(jnp.float32))

    for ours, theirs in zip(
        *jax.jit(lambda: (with_gradients(lambda *heads: mix(*heads, mask)), with_gradients(reference)))(), strict=True
    ):
        np.testing.assert_allclose(np.float32(ours), np.float32(theirs), atol=atol)
