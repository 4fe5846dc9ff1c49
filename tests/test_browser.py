"""Reports in a real browser: Chromium or Chrome, from the PATH."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import mbjax
from mbjax.sim.simulator import Simulator

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
MARKUP = 'Pick up the <b>mug</b> <img src=x onerror="document.title=1"></td><script>document.title=2</script>'
PLAYING = "[...document.querySelectorAll('video')].every(video => video.videoWidth && video.played.length)"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BROWSER, reason="needs chromium on the PATH")]


def test_videos_play_and_instructions_stay_text(small_config, tmp_path, monkeypatch):
    monkeypatch.setattr(Simulator, "describe", lambda *_: (MARKUP, {}))
    for policy in ("expert", "still"):
        mbjax.evaluate(policy, small_config("quickstart", "SimConfig.max_steps = 100"), 2, out=tmp_path / policy)
    mbjax.compare([tmp_path / "expert", tmp_path / "still"], tmp_path / "both")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER).new_page(viewport={"width": 1100, "height": 2000})
        for folder, title, videos in (("expert", "Evaluation", 2), ("both", "Comparison", 4)):
            page.goto((tmp_path / folder / "report.html").as_uri())
            page.wait_for_function(PLAYING)
            page.click("summary")
            assert (page.title(), page.locator("video").count()) == (f"{title} · mbjax", videos)
            assert page.locator("details td").nth(1).inner_text() == MARKUP
            assert page.locator("script, img").count() == 0
