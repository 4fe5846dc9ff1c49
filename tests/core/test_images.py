import io

import numpy as np
import PIL.Image
import pytest

from mbjax import InputError
from mbjax.core.embodiment import Camera
from mbjax.core.images import JpegConfig, decode_jpeg, encode_jpeg, fit_frame
from mbjax.models.pixels import prepare_images


@pytest.mark.parametrize("channels", [3, 4])
def test_another_decoder_finds_red_at_the_top_left(channels):
    frame = np.zeros((32, 48, channels), np.uint8)
    frame[:16, :16, 0] = 255
    jpeg = encode_jpeg(frame, JpegConfig())
    for decoded in (np.asarray(PIL.Image.open(io.BytesIO(jpeg))), decode_jpeg(jpeg)):
        np.testing.assert_allclose(decoded[[4, 4, 28], [4, 44, 4]], [[255, 0, 0], [0, 0, 0], [0, 0, 0]], atol=8)


def test_resizing_matches_pillow_and_stays_in_range():
    frame = np.random.default_rng(0).choice(np.array([0, 255], np.uint8), (60, 80, 3)).repeat(8, 0).repeat(8, 1)
    prepared = np.asarray(prepare_images(frame, 64, 96))
    expected = np.asarray(PIL.Image.fromarray(frame).resize((96, 64), PIL.Image.Resampling.BILINEAR)) / 127.5 - 1
    np.testing.assert_allclose(prepared, expected, atol=2 / 127.5)  # Pillow rounds to bytes after each axis.
    assert np.abs(prepared).max() <= 1


def test_frames_that_are_already_scaled_are_refused():
    with pytest.raises(InputError, match="uint8"):
        prepare_images(np.zeros((8, 8, 3), np.float32), 8, 8)


def test_a_frame_must_have_the_real_cameras_shape_even_if_training_stretched_it():
    camera, frame = Camera(name="side", width=64, height=32, real_size=(640, 480)), np.full((240, 320, 3), 9, np.uint8)
    for given in (frame, np.pad(frame, ((40, 41), (0, 0), (0, 0))), frame[:32, :64]):
        np.testing.assert_array_equal(fit_frame(camera, given), frame[:32, :64])
    with pytest.raises(InputError, match="320 x 160 pixels, and the policy was trained on 640 x 480"):
        fit_frame(camera, frame[:160])
