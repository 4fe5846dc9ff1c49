import jax
import jax.numpy as jnp
import numpy as np

from mbjax.core.timing import Stopwatch


def test_a_fused_sum_is_right_on_a_cpu():
    """Left to itself, jaxlib 0.10.2 gives the last row the value of an earlier one."""
    rows = np.arange(32769, dtype=np.float32)[:, None] * np.float32([1, 0, 0])
    squares = jax.jit(jax.vmap(lambda row: jnp.sum((jnp.eye(3) @ row) ** 2)))(rows)
    np.testing.assert_allclose(squares, rows[:, 0] ** 2, rtol=1e-6)


def test_compiling_is_timed_apart():
    double = jax.jit(lambda x: 2 * x)
    with Stopwatch() as first:
        double(1.5)
        assert 0 < first.compile_seconds < first.seconds
    with Stopwatch() as second:
        double(2.5)
        assert second.compile_seconds == 0
