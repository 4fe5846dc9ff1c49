"""Point labels, against SciPy's erosion."""

import numpy as np
import scipy.ndimage

import mbjax
from mbjax.sim.points import label_points


def assert_labels(points, mask):
    """As many distinct pixels of the twice eroded mask as it has, up to ten."""
    inner, real = scipy.ndimage.binary_erosion(mask, iterations=2), points[~np.isnan(points).any(1)]
    x, y = (real * mask.shape[::-1]).astype(int).T
    assert len(set(zip(x, y, strict=True))) == len(real) == min(inner.sum(), 10)
    assert inner[y, x].all()


def test_points_lie_in_the_eroded_mask_of_any_shape():
    rng = np.random.default_rng(0)
    labels = np.digitize(scipy.ndimage.gaussian_filter(rng.normal(size=(40, 30, 50)), (0, 3, 3)), (-0.1, 0.1))
    labels[:4] = 1
    labels[0, 5:10, 7:12] = labels[1, :, 3:7] = labels[2, 4, 4] = labels[3] = 2  # One point, none, none and plenty.
    wanted = np.uint8([2, 0, 9])
    points = label_points(np.uint8(labels), wanted, [2] * len(labels))
    for picture, own in zip(labels, points, strict=True):
        for label, chosen in zip(wanted, own, strict=True):
            assert_labels(chosen, picture == label)
    np.testing.assert_allclose(points[0, 0, 0], (9.5 / 50, 7.5 / 30))


def test_stored_points_lie_on_the_target(house_dataset):
    views, found = mbjax.Views(house_dataset), 0
    for episode in range(4):
        for name, view in views(episode, [0, 30]).items():
            for row, step in enumerate((0, 30)):
                (points,) = house_dataset.points(episode, step)[name]
                assert_labels(points, view.props[row] == 0)
                np.testing.assert_array_equal(view.points[row, 0], points)
                found += np.isfinite(points).any()
    assert found >= 4
