"""Stored evaluations: resuming them, and setting them side by side."""

import json
import shutil

import numpy as np
import pytest
import scipy.stats
from support.policies import stand_in

import mbjax
from mbjax.jobs.filming import Studio

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=2</script>'


@pytest.fixture(scope="module", autouse=True)
def blank_videos():
    """tests/test_browser.py draws real ones."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Studio, "film", lambda *_: np.zeros((2, 1, 8, 8, 3), np.uint8))
        yield


@pytest.fixture(scope="module")
def folders(small_config, tmp_path_factory, blank_videos):
    config, root = small_config("quickstart", "SimConfig.max_steps = 120"), tmp_path_factory.mktemp("scores")
    mbjax.evaluate("expert", config, 11, out=root / "expert", name=MARKUP)
    mbjax.evaluate("still", config, 8, out=root / "still")
    return root / "expert", root / "still"


def edited(folder, copy, edit):
    shutil.copytree(folder, copy)
    edit(results := json.loads((copy / "results.json").read_text()))
    (copy / "results.json").write_text(json.dumps(results))
    return copy


def test_results_say_what_they_were_measured_under_and_how_far_each_episode_came(folders):
    results = json.loads((folders[0] / "results.json").read_text())
    conditions, episodes = results["score"]["conditions"], results["episodes"]
    assert [conditions[name] for name in ("max_steps", "physics", "renderer")] == [120, "c", "mbjax's rasterizer"]
    assert len({episode["scene"]["id"] for episode in episodes}) == 11
    assert all(
        episode["stage"] == "lifted" and episode["scene"]["target"] in episode["instruction"] for episode in episodes
    )
    assert json.loads((folders[1] / "results.json").read_text())["score"]["failed_after"] == {"nothing": 8}


def test_policies_are_compared_scene_by_scene_and_names_stay_text(folders, tmp_path):
    compared = mbjax.compare(folders, tmp_path)
    (pair,), page = compared.pairs, (tmp_path / "report.html").read_text()
    assert (compared.episodes, pair.only_first, pair.only_second, compared.differing) == (8, 8, 0, [])
    assert pair.p_value == pytest.approx(scipy.stats.binomtest(8, 8).pvalue)
    assert (compared.scores[MARKUP].oracle, page.count("<video"), page.count("<script"), page.count("<img")) == (
        1,
        8,
        0,
        0,
    )


def test_another_renderer_is_warned_of_and_other_scenes_are_refused(folders, tmp_path):
    other = edited(folders[1], tmp_path / "gl", lambda all: all["score"]["conditions"].update(renderer="OpenGL"))
    compared = mbjax.compare([folders[1], other], tmp_path / "page")
    assert (len(compared.differing), compared.pairs[0].p_value) == (1, 1)
    assert "Not measured alike: renderer is" in (tmp_path / "page/report.html").read_text()
    moved = edited(folders[1], tmp_path / "moved", lambda all: all["episodes"].reverse())
    with pytest.raises(mbjax.InputError, match="Scene 0 of"):
        mbjax.compare([folders[0], moved], tmp_path / "page")
    with pytest.raises(mbjax.InputError, match="no whole evaluation"):
        mbjax.compare([folders[0], tmp_path], tmp_path / "page")


def test_an_evaluation_resumes_but_only_for_the_same_policy(small_config, dataset, tmp_path):
    config, seeds = small_config("quickstart", "SimConfig.max_steps = 1"), set()

    def hold(observation, seed):
        seeds.update(seed)
        return np.repeat(observation.state[:, None], 4, axis=1)

    policy = stand_in(hold, dataset.embodiment, 4)
    mbjax.evaluate(policy, config, 3, out=tmp_path, name="mine")
    whole = (tmp_path / "results.json").read_text()
    for name in ("results.json", "episodes/000001.safetensors"):
        (tmp_path / name).unlink()
    seeds.clear()
    mbjax.evaluate(policy, config, 3, out=tmp_path, name="mine")
    assert (len(seeds), (tmp_path / "results.json").read_text()) == (1, whole)
    with pytest.raises(mbjax.InputError, match="policy was 'mine' and is now 'yours'"):
        mbjax.evaluate(policy, config, 3, out=tmp_path, name="yours")
    mbjax.evaluate(policy, config, 3, out=tmp_path / "nameless")
    with pytest.raises(mbjax.InputError, match="nothing shows that they are this policy's"):
        mbjax.evaluate(policy, config, 3, out=tmp_path / "nameless")


@pytest.mark.slow
def test_conditions_are_paired_and_keep_to_their_own_folders(data_config, tmp_path):
    for condition in ("id", "moved", "look"):
        score = mbjax.evaluate("expert", data_config, 8, out=tmp_path / condition, condition=condition)
        assert (score.conditions.condition, score.oracle > 0.7) == (condition, True)
    compared = mbjax.compare([tmp_path / name for name in ("id", "moved", "look")], tmp_path / "all")
    assert (list(compared.scores), compared.differing) == (
        ["expert", "expert, things moved", "expert, another look"],
        [],
    )
    with pytest.raises(mbjax.InputError, match="not written by `mbjax evaluate --condition look`"):
        mbjax.evaluate("expert", data_config, 8, out=tmp_path / "id", condition="look")
