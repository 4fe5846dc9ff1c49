"""Pages in a real browser: Chromium or Chrome, from the PATH."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import mbjax
from mbjax.sim.simulator import Simulator

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
MARKUP = 'Pick up the <b>mug</b> <img src=x onerror="document.title=1"></td><script>document.title=2</script>'
WAIT_MS = 300_000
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


def test_a_chore_is_composed_previewed_and_saved_for_generate(tmp_path):
    out, requests = tmp_path / "can_to_table.gin", []
    with mbjax.edit_scene(out, "kitchen/anubis/pick_up", port=0) as editor, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER).new_page(viewport={"width": 800, "height": 700})
        page.set_default_timeout(WAIT_MS)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(editor.address)

        def choose(label, value):
            page.get_by_label(label, exact=True).locator("visible=true").first.click()
            page.get_by_role("option", name=value, exact=True).click()

        def click(name, role="button"):
            page.get_by_role(role, name=name, exact=True).click()

        def says(text):
            page.get_by_role("status").filter(has_text=text).wait_for()

        page.get_by_label("island").click()
        click("Objects", "tab")
        choose("Starts on", "island")
        says("needs the placement 'island', which a single_wall kitchen does not have")
        choose("Starts on", "above_drawer")
        choose("Is a", "soda can")
        page.locator(".multi-slider-thumb").last.drag_to(
            page.locator(".multi-slider-thumb").first, force=True, target_position={"x": 40, "y": 3}
        )
        click("Places", "tab")
        choose("New place", "table")
        click("Add place")
        page.get_by_role("button", name="Remove table").wait_for()
        click("Steps", "tab")
        choose("New step", "place")
        click("Add step")
        says("on the table")
        page.locator("textarea:visible").first.fill(MARKUP)
        says(MARKUP)
        click("Run the expert")
        says("The expert succeeded")
        click("Save")
        says("Saved")
        page.screenshot(path=tmp_path / "editor.png")
        assert page.locator("[role=status] :is(script, img)").count() == 0

    assert all(url.startswith((editor.address, "blob:", "data:")) for url in requests)
    config = mbjax.data_config(str(out), "SimConfig.block_size = 1")
    ((_, item),) = config.sim.kitchen.objects.items()
    assert (item.categories[0], item.on, "island" in config.sim.kitchen.layouts) == ("soda can", "above_drawer", False)
    assert item.grasp_tilt_deg[1] < 50
    mbjax.generate(config, tmp_path / "data", 1, images=False)
    episode = mbjax.Dataset(tmp_path / "data")[0]
    assert (episode.instruction, episode.notes["task"], len(episode.notes["subtasks"])) == (MARKUP, "can_to_table", 2)
