"""Each change alone, against Pillow and SciPy."""

import colorsys

import jax
import numpy as np
import pytest
import scipy.ndimage
from PIL import Image, ImageEnhance, ImageOps

from mbjax.data.augmentation import AugmentationConfig, augment

OFF = dict.fromkeys(("brightness", "contrast", "saturation", "hue", "posterize", "sharpen", "gray"), 0)
FRAME = np.random.default_rng(0).integers(70, 170, size=(12, 16, 3), dtype=np.uint8)  # Nothing saturates.


def changed(frame=FRAME, count=200, may_move=True, **settings):
    config = AugmentationConfig(**OFF | {"blur_px": None} | settings)
    run = jax.jit(augment, static_argnums=(0, 2))
    return np.asarray(run(config, np.stack([frame] * count), may_move, jax.random.key(0)), float)


@pytest.mark.parametrize(
    ("setting", "enhancer"),
    [("brightness", ImageEnhance.Brightness), ("contrast", ImageEnhance.Contrast), ("saturation", ImageEnhance.Color)],
)
def test_each_picture_is_enhanced_by_a_factor_of_its_own(setting, enhancer):
    plain = np.asarray(enhancer(Image.fromarray(FRAME)).enhance(0), float)
    pictures, way = changed(**{setting: 0.4}) - plain, FRAME - plain
    factors = (pictures * way).sum(axis=(1, 2, 3)) / (way * way).sum()
    np.testing.assert_allclose(pictures, factors[:, None, None, None] * way, atol=1.01)
    np.testing.assert_allclose([factors.min(), factors.max()], [0.6, 1.4], atol=0.03)


def test_the_hue_turns_either_way():
    hues = [colorsys.rgb_to_hsv(*pixel)[0] for pixel in changed(np.uint8([[[20, 200, 200]]]), hue=0.05)[:, 0, 0]]
    np.testing.assert_allclose([min(hues), max(hues)], [0.45, 0.55], atol=0.004)


def test_blur_sharpness_and_gray():
    blurred = scipy.ndimage.gaussian_filter(FRAME.astype(float), 1.5, mode="mirror", radius=(4, 2), axes=(0, 1))
    np.testing.assert_allclose(changed(count=1, blur_px=(1.5, 1.5))[0], blurred, atol=0.51)
    sharp = np.asarray(ImageEnhance.Sharpness(Image.fromarray(FRAME)).enhance(2))
    np.testing.assert_allclose(changed(count=1, sharpen=1)[0, 1:-1, 1:-1], sharp[1:-1, 1:-1], atol=1)
    assert (np.ptp(changed(count=1000, gray=0.05), axis=3) == 0).all(axis=(1, 2)).mean() == pytest.approx(
        0.05, abs=0.02
    )


def test_the_fewest_bits_drawn_win():
    pictures = changed(count=1000, posterize=0.2)
    for bits, share in {4: 0.2, 5: 0.16, 6: 0.128, 7: 0.1024, 8: 0.4096}.items():
        expected = np.asarray(ImageOps.posterize(Image.fromarray(FRAME), bits))
        assert (pictures == expected).all(axis=(1, 2, 3)).mean() == pytest.approx(share, abs=0.045)


def test_a_crop_stays_inside_and_spares_pictures_that_must_not_move():
    ramp = np.broadcast_to(np.uint8(10 * np.arange(21))[:, None], (11, 21, 3))
    edges = changed(ramp, crop=0.8)[:, 5, [0, -1], 0]
    np.testing.assert_allclose(edges[:, 1] - edges[:, 0], 160, atol=1)
    np.testing.assert_allclose([edges[:, 0].min(), edges[:, 0].max()], [0, 40], atol=2)
    slopes = np.diff(changed(ramp, turn_deg=30)[:, [0, -1], 10, 0]) / 100
    assert np.abs(slopes).max() == pytest.approx(np.sin(np.radians(30)), abs=0.02)
    np.testing.assert_array_equal(changed(ramp, 1, may_move=False, crop=0.8, turn_deg=30)[0], ramp)
