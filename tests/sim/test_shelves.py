import jax
import numpy as np

from mbjax.sim.render.shelves import Shelf


def test_a_shelf_holds_what_was_last_asked_for_and_grows_only_for_one_request():
    def cut(length):
        return np.full(length, length, np.int32)

    shelf, rng = Shelf(cut, 1, 600, jax.sharding.SingleDeviceSharding(jax.devices()[0])), np.random.default_rng(0)
    size = len(shelf.rows)
    for wanted in [*rng.integers(2, 100, (30, 5)).tolist(), [500, 400]]:
        assert len(shelf.rows) == size
        shelf.stock(wanted)
        rows = np.array(shelf.rows)
        assert (shelf.starts[1], rows[-1]) == (0, 0)
        assert set(wanted) <= set(shelf.starts)
        for length, start in shelf.starts.items():
            np.testing.assert_array_equal(rows[start : start + length], cut(length))
    assert len(shelf.rows) > size
