import math

import numpy as np
import pydantic
import pytest

from mbjax.core.fisheye import Fisheye


def slow_warp(image, fisheye):
    """The published recipe, step by step: crop to 4:3, sample each pixel, cut the edges."""
    height = len(image)
    spare = max(image.shape[1] - height * 4 // 3, 0) // 2
    image = image[:, spare : image.shape[1] - spare]
    width, focal = image.shape[1], height / 2 / math.tan(math.radians(fisheye.fov_y_deg / 2))
    warped = np.zeros(image.shape)
    for row, column in np.ndindex(height, width):
        u, v = (column + 0.5 - width / 2) / focal, (row + 0.5 - height / 2) / focal
        gain = 1 + sum(k * (u * u + v * v) ** (i + 1) for i, k in enumerate(fisheye.coefficients))
        x, y = width / 2 + focal * u * gain - 0.5, height / 2 + focal * v * gain - 0.5
        for i in (math.floor(y), math.floor(y) + 1):
            for j in (math.floor(x), math.floor(x) + 1):
                if 0 <= i < height and 0 <= j < width:
                    warped[row, column] += (1 - abs(y - i)) * (1 - abs(x - j)) * image[i, j]
    top, left = int(fisheye.cut * height), int(fisheye.cut * width)
    return warped[top : height - top, left : width - left]


def test_the_papers_picture_size():
    assert Fisheye().size(1024, 576) == (308, 232)


@pytest.mark.parametrize("fisheye", [Fisheye(), Fisheye(cut=0, fov_y_deg=90)])
@pytest.mark.parametrize(("width", "height"), [(96, 54), (41, 47), (1, 1)])
def test_warp_matches_a_loop_over_pixels(fisheye, width, height):
    image = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    # Weights have 8 bits, which on pure noise costs up to 1.5 levels, and rounding adds a half.
    np.testing.assert_allclose(fisheye.warp(image), slow_warp(image, fisheye), atol=2)


def test_warp_keeps_batch_axes_and_flat_colors():
    colors = np.random.default_rng(0).integers(256, size=(2, 3, 1, 1, 3), dtype=np.uint8)
    warped = Fisheye().warp(np.broadcast_to(colors, (2, 3, 96, 160, 3)))
    np.testing.assert_array_equal(warped, np.broadcast_to(colors, (2, 3, 40, 52, 3)), strict=True)


def test_marks_land_where_their_points_do():
    fisheye, (width, height) = Fisheye(), (1024, 576)
    size = np.array(fisheye.size(width, height))
    corners = [(320, 146), (704, 430)]  # Where the distortion is strongest.
    pixels = np.vstack([corners, np.random.default_rng(0).integers((260, 100), (764, 476), (60, 2))])
    points = fisheye.warp_points((pixels + 0.5) / (width, height), width, height)
    assert 10 < np.isnan(points).all(1).sum() < 50
    for (x, y), point in zip(pixels, points, strict=True):
        image = np.zeros((height, width, 3), np.uint8)
        image[y - 2 : y + 3, x - 2 : x + 3] = 255
        mark = fisheye.warp(image)[..., 0]
        if mark[[0, -1]].any() or mark[:, [0, -1]].any():
            continue  # Partly cut off.
        assert mark.any() == np.isfinite(point).all()
        if mark.any():
            center = (np.indices(mark.shape) * mark).sum((1, 2))[::-1] / mark.sum() + 0.5
            np.testing.assert_allclose(point * size, center, atol=0.2)


def test_points_that_are_missing_or_cropped_are_dropped():
    points = np.array([[(np.nan, np.nan), (0.05, 0.5), (0.5, 0.5)]])
    expected = [[(np.nan, np.nan), (np.nan, np.nan), (0.5, 0.5)]]
    np.testing.assert_allclose(Fisheye(cut=0).warp_points(points, 1024, 576), expected)


def test_a_cut_that_leaves_nothing_is_refused():
    with pytest.raises(pydantic.ValidationError, match="cut"):
        Fisheye(cut=0.5)
