import numpy as np
import pytest

from mbjax.core.statistics import Summary
from mbjax.data.statistics import measure


def test_large_float32_values_do_not_cancel():
    assert Summary.of([np.array([[10000], [10001], [10002]], np.float32)]).std[0][0] == pytest.approx(0.8165, abs=1e-4)


def test_bytes_do_not_overflow():
    assert Summary.of([np.array([[0], [250]], np.uint8)]).std == ((125,),)


def test_uneven_shards_match_numpy_on_the_joined_data(write_dataset):
    data = write_dataset([[20, 1], [3], [2, 17, 4]])
    for side in ("state", "action"):
        joined = np.concatenate([episode.steps[side] for episode in data], dtype=np.float64)
        summary = getattr(data.manifest.statistics, side)
        expected = [
            joined.mean(0),
            joined.std(0),
            joined.min(0),
            joined.max(0),
            *np.percentile(joined, (1, 99), axis=0),
        ]
        measured = [summary.mean, summary.std, summary.min, summary.max, summary.q01, summary.q99]
        np.testing.assert_allclose(np.squeeze(measured), expected)


def test_actions_are_measured_after_the_transform_and_without_padding(write_dataset):
    data = write_dataset([[3, 2]])
    statistics = measure(data, data.embodiment, "chunk_relative", horizon=4, per_step=True)
    # Action 0 counts steps, so row k of any chunk lies k above the state. No episode has a fourth row.
    assert [row[0] for row in statistics.action.min] == [row[0] for row in statistics.action.max] == [0, 1, 2, 2]
