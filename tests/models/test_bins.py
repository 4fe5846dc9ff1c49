import numpy as np
import pytest
import scipy.special
from support.policies import arm

from mbjax.core.episode import Episode
from mbjax.data.statistics import measure
from mbjax.models.bins import Bins

RNG = np.random.default_rng(0)
ACTIONS = RNG.exponential(size=(25_600, 8)).astype(np.float32)
ACTIONS[:, 6], ACTIONS[:, 7] = 0.25, 255 * (RNG.random(len(ACTIONS)) < 0.3)
BINS = Bins(
    measure([Episode(instruction="", steps={"state": ACTIONS, "action": ACTIONS})], arm(), "absolute", 1, False, 256)
)


def test_bins_hold_equal_shares_and_decode_to_their_right_edges():
    labels = np.asarray(BINS.encode(ACTIONS[:, None]))
    np.testing.assert_allclose(np.bincount(labels[:, 0, 0])[3:253], 100, atol=1)
    some = ACTIONS[:500]
    decoded = np.asarray(BINS.decode(np.eye(256)[labels[:500]], "likeliest"))[:, 0]
    clipped = np.clip(some, *np.quantile(ACTIONS, (0.01, 0.99), axis=0))
    assert (decoded >= clipped - 1e-5).all()
    assert np.median(decoded[:, 0] - some[:, 0]) < 0.01
    np.testing.assert_array_equal(decoded[:, 6:], some[:, 6:])


def test_the_loss_is_the_cross_entropy_over_filled_bins():
    assert BINS.filled[0, 0, 6:].sum(axis=-1).tolist() == [1, 2]
    scores, actions = RNG.normal(size=(1, 2, 8, 256)), np.stack([ACTIONS[0], np.full(8, 1e6)])[None]
    chances = scipy.special.softmax(np.where(BINS.filled, scores, -np.inf), axis=-1)[0, 0]
    expected = -np.log(chances[np.arange(8), BINS.encode(actions)[0, 0]]).mean()
    assert BINS.losses(scores, actions)[0, 0] == pytest.approx(expected, rel=1e-5)


def test_the_median_ignores_a_lone_spike_and_a_broken_score_gives_no_action():
    scores = np.zeros((1, 1, 8, 256))
    scores[..., 0, 250], scores[..., 1, 9] = 1, np.nan
    assert BINS.decode(scores, "likeliest")[0, 0, 0] > 3.5
    median = BINS.decode(scores, "median")[0, 0]
    assert median[0] == pytest.approx(np.log(2), abs=0.05)
    assert np.isnan(median).tolist() == [False, True] + [False] * 6
