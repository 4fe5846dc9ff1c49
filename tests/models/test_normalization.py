import numpy as np
import pytest

from mbjax.core.statistics import Summary
from mbjax.models.normalization import Normalizer


@pytest.mark.parametrize("scaling", ["quantile", "range", "standard"])
def test_flat_dimensions_stay_bounded_and_round_trip(embodiment, scaling):
    values = np.random.default_rng(0).uniform(-1, 1, (500, 3)) * [0, 0.0005, 1] + 0.7
    normalizer = Normalizer.fit(Summary.of([values]), scaling, embodiment.state[:3])
    assert normalizer.flat.tolist() == [True, True, False]
    nearby = values + 0.02
    assert np.abs(normalizer.normalize(nearby)).max() < 4
    np.testing.assert_allclose(normalizer.restore(normalizer.normalize(nearby)), nearby, atol=1e-6)


def test_quantile_scaling_maps_the_1st_and_99th_percentiles_to_the_ends(embodiment):
    normalizer = Normalizer.fit(Summary.of([np.arange(101.0)[:, None]]), "quantile", embodiment.state[:1])
    np.testing.assert_allclose(normalizer.normalize(np.array([[1], [99], [148]])), [[-1], [1], [2]])
