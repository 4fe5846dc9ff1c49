import io

import av
import numpy as np
from etils import epath

from mbjax.report import media, pages


def test_a_video_keeps_its_frames_upright_in_rgb_and_at_the_robots_rate():
    frames = np.zeros((10, 33, 45, 3), np.uint8)
    frames[:, :16, :16, 0] = 255
    with av.open(io.BytesIO(media.encode_video(frames, 0.066))) as video:
        decoded = list(video.decode(video=0))
    np.testing.assert_allclose([frame.time for frame in decoded], 0.066 * np.arange(10), atol=1e-3)
    np.testing.assert_allclose(decoded[-1].to_ndarray(format="rgb24")[[20, -20], 20], [[255, 0, 0], [0, 0, 0]], atol=12)


def test_users_text_stays_text(tmp_path):
    markup = '<script>alert("x")</script>'
    clip = pages.Clip("Failures", markup, np.zeros((2, 1, 8, 8, 3), np.uint8))
    rate = pages.Rate(markup, "at the end", 0.8, (0.739, 0.849), 200)
    page = pages.write_scores(epath.Path(tmp_path), markup, [rate], [clip], 0.1).read_text()
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 4
    assert "73.9% to 84.9%" in page
