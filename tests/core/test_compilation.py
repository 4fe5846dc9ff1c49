import jax
import jax.numpy as jnp
import numpy as np

import mbjax  # noqa: F401


def test_a_fused_sum_is_right_on_a_cpu():
    """Left to itself, jaxlib 0.10.2 gives the last row the value of an earlier one."""
    rows = np.arange(32769, dtype=np.float32)[:, None] * np.float32([1, 0, 0])
    squares = jax.jit(jax.vmap(lambda row: jnp.sum((jnp.eye(3) @ row) ** 2)))(rows)
    np.testing.assert_allclose(squares, rows[:, 0] ** 2, rtol=1e-6)
