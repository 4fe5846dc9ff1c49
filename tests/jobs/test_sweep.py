import csv
import dataclasses
import json
import pathlib
import re

import jax
import numpy as np
import pytest

import mbjax
from mbjax.cli.main import main
from mbjax.jobs.scoring import Result, summarize
from mbjax.jobs.sweep_plan import in_order, plan
from mbjax.report import sweeps

BASE = """
Demonstrations.config = 'quickstart'
Demonstrations.episodes = 6
policy/Training.config = 'molmobot/tiny'
Evaluation.config = 'quickstart'
"""
SMALL = """
Demonstrations/Evaluation/SimConfig.block_size = 8
CameraConfig.width = 48
CameraConfig.height = 32
DataConfig.shard_episodes = 3
VisionConfig.image_height = 32
VisionConfig.image_width = 32
TrainConfig.batch_size = 8
TrainConfig.steps = 4
TrainConfig.log_every = 1
TrainConfig.checkpoint_every = 2
Evaluation.episodes = 2
Evaluation/SimConfig.max_steps = 8
"""


@pytest.fixture
def write(tmp_path):
    def write(*lines):
        (tmp_path / "mine.gin").write_text("\n".join([BASE, *lines]))
        return tmp_path / "mine.gin"

    return write


def jobs_of(path, *overrides):
    return in_order(job for run in plan(mbjax.sweep_config(path, *overrides)) for job in run.values())


def shelves(jobs):
    return [sum(folder.startswith(shelf) for folder in jobs) for shelf in ("data/", "runs/", "scores/")]


def test_runs_share_what_their_settings_leave_the_same(write):
    grid = "Sweep.axes = {'Demonstrations.episodes': (3, 9, 6), 'FlowConfig.draws': (1, 2)}"
    jobs = jobs_of(write(grid, "Sweep.seeds = (0, 5)"))
    assert shelves(jobs) == [1, 12, 12]
    assert next(iter(jobs.values())).episodes == 9
    assert {job.step.config.seed for folder, job in jobs.items() if folder.startswith("runs")} == {0, 5}
    assert shelves(jobs_of(write("Sweep.axes = {'CameraConfig.noise': (0, 1)}"))) == [2, 2, 2]
    assert shelves(jobs_of(write("Sweep.axes = {'Evaluation.reference': (False, True)}"))) == [1, 1, 2]
    stages = "more/Training.config = 'molmobot/tiny'", "more/Training.init = 'policy'"
    assert shelves(jobs_of(write(*stages, "Sweep.axes = {'more/SightConfig.frames': (1, 2)}"))) == [1, 3, 2]


def test_questions_are_never_about_more_episodes_than_a_run_has(write):
    asked = "Questions.config = 'vqa'", "Questions.data = 'data'", "Training.data = ('data', 'questions')"
    jobs = jobs_of(write(*asked, "Sweep.axes = {'Demonstrations.episodes': (3, 6)}"))
    assert [job.episodes for job in jobs.values() if job.folder.startswith("data/data")] == [3, 6]


def test_a_folder_outlasts_what_a_job_may_be_resumed_with(write):
    path = write()
    same = "MeshConfig.fsdp = 2", "TrainConfig.log_every = 7", "Evaluation.episodes = 9", "TrainConfig.seed = 0"
    assert jobs_of(path).keys() == jobs_of(path, *same).keys()
    for other in ("TrainConfig.steps = 7", "Training.config = 'pi0/tiny'", "LoraConfig.rank = 16"):
        assert len(jobs_of(path).keys() & jobs_of(path, other).keys()) == 1


def test_settings_reach_the_steps_that_they_name(write, tmp_path):
    (tmp_path / "own.gin").write_text("include 'quickstart.gin'\nCameraConfig.width = 32")
    lines = "other/Evaluation.config = 'own.gin'", "plain/Evaluation.seed = 1", "old/Existing.path = 'stored'"
    settings = "CameraConfig.noise = %noise", "noise = 0.1", "other/SimConfig.max_steps = 7"
    scoped = "policy/vision/TransformerConfig.depth = 3", "Evaluation/CameraConfig.height = 16"
    steps = mbjax.sweep_config(write(*lines, *settings, *scoped), "noise = 0.2").runs[0].steps
    assert steps["data"].config == mbjax.data_config("quickstart", "CameraConfig.noise = 0.2")
    assert steps["plain"].config == mbjax.data_config("quickstart", "CameraConfig.height = 16")
    own = "CameraConfig.width = 32", "CameraConfig.height = 16", "SimConfig.max_steps = 7"
    assert steps["other"].config == mbjax.data_config("quickstart", *own)
    assert steps["policy"].config == mbjax.train_config("molmobot/tiny", "vision/TransformerConfig.depth = 3")
    assert steps["old"].path == str(tmp_path / "stored")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Sweep.seed = (1,)", "line 7: there is no setting Sweep.seed. Did you mean seeds"),
        ("Sweep.seeds = (1, 1)", "the same arms and seed"),
        (
            "Sweep.axes = {'FlowConfig.drawz': (1, 2)}",
            "line 7, axis 'FlowConfig.drawz'.* Did you mean FlowConfig.draws",
        ),
        ("Sweep.axes = {'FlowConfig.draws': (1, 1)}", "a value is given twice"),
        ("Sweep.axes = {'FlowConfig.draws': ()}", "no arms"),
        ("Sweep.axes = {'draws': (1, 2)}", "nothing uses draws"),
        ("Sweep.axes = {'a': {'b': 'Sweep.seeds = (1,)'}}", "an arm cannot set"),
        ("Sweep.axes = {'TrainConfig.log_every': (1, 2)}", "'1' and '2' .* the very same jobs"),
        (f"Sweep.axes = {dict.fromkeys('abcd', tuple(range(10)))}", "10,000 runs"),
        ("FlowConfg.draws = 1", "Did you mean FlowConfig"),
        ("data/FlowConfig.draws = 1", "as its scope: policy"),
        ("polcy/FlowConfig.draws = 1", "unknown scope"),
        ("policy/Evaluation.seed = 1", "already a step of Training"),
        ("other/Training.init = 'policy'", "other/Training.config must name a preset"),
        ("Training.config = 'molmobot/tin'", "line 7: .* Did you mean molmobot/tiny"),
        ("Training.data = ('dta',)", "Did you mean data"),
        ("Training.init = 'data'", "needs 'data' to be a step of Training or Existing"),
        ("Training.init = 'policy'", "depends on itself"),
        ("Evaluation.skip = True", "has no evaluation"),
        ("Evaluation.config = 'quickstart-v1'\nscores/SimConfig.max_steps = 9", "is a benchmark"),
        ("Evaluation.config = 'quickstart-v1'\nEvaluation.episodes = 201", "200 fixed scenes"),
        ("SubsetConfig.first = (1,)", "Use SubsetConfig.episodes"),
        ("old/Existing.path = 'gone'\nTraining.data = ('old',)", "gone, where there is nothing"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_job(write, tmp_path, line, message):
    with pytest.raises(mbjax.InputError, match=message):
        mbjax.sweep(mbjax.sweep_config(write(line)), tmp_path / "out")
    assert not list(tmp_path.glob("out/*/*"))


def test_a_failed_job_stops_only_the_runs_that_need_it(write, tmp_path, monkeypatch):
    monkeypatch.setattr(jax, "clear_caches", lambda: None)  # Other tests' programs.
    for name in "ab":
        (tmp_path / name).mkdir()
    path = write("old/Existing.path = 'a'", "Training.data = ('old',)", "Sweep.axes = {'Existing.path': ('a', 'b')}")
    with pytest.raises(mbjax.InputError, match=r"lacks the scores.*/a is not a data set.*/b is not a data set"):
        mbjax.sweep(config := mbjax.sweep_config(path), tmp_path / "out")
    assert "2 of the sweep's evaluations have no score" in (tmp_path / "out/report.html").read_text()
    with pytest.raises(mbjax.InputError, match="name was 'mine' and is now 'other'"):
        mbjax.sweep(dataclasses.replace(config, name="other"), tmp_path / "out")


def test_the_table_and_the_plot_hold_each_score_and_keep_text_as_text():
    def row(size, other, successes):
        results = [
            Result(
                instruction="", steps=1, oracle=won, at_end=won, progress=1.0 * won, stage=None, failure=None, scene={}
            )
            for won in (np.arange(10) < successes).tolist()
        ]
        return sweeps.Row({"size": size, "@axis": other}, 0, "fast", summarize(results), "policy", "folder")

    rows = [row("100", "=1+1", 9), row("-2", "=1+1", 3), row("100", r'$\bad{$, "é"', 0)]
    text = sweeps.table_text(["size", "@axis"], rows).encode().decode("utf-8-sig")
    read = list(csv.DictReader(text.splitlines()))
    assert [(own["size"], own["'@axis"]) for own in read] == [
        ("100", "'=1+1"),
        ("-2", "'=1+1"),
        ("100", r'$\bad{$, "é"'),
    ]
    # The quantiles of Beta(4, 8).
    assert [float(read[1][f"oracle{end}"]) for end in ("", "_low", "_high")] == [0.3, 0.10926, 0.60974]
    figure = sweeps.plot(["size", "@axis"], rows, "oracle")
    figure.draw_without_rendering()
    (panel,) = figure.axes
    assert [label.get_text() for label in panel.get_xticklabels()] == ["-2", "100"]
    np.testing.assert_allclose(panel.collections[1].get_segments()[0], [(0, 10.926), (0, 60.974)], atol=0.1)


@pytest.mark.slow
def test_a_sweep_stops_resumes_and_shares_its_jobs(write, tmp_path, capsys):
    later = "more/Training.config = 'molmobot/tiny'", "more/Training.init = 'policy'"
    arms = "{'3': ('Demonstrations.episodes = 3', \"Evaluation.policy = 'policy'\"), '<b>6</b>': ()}"
    path, out, stages = write(SMALL, *later, f"Sweep.axes = {{'data': {arms}}}"), tmp_path / "out", []

    def command(*options):
        main(["sweep", str(path), *map(str, options), "--json"])
        return json.loads(capsys.readouterr().out)

    def stop(stage, done, total, note=""):
        stages.append((stage.partition("-")[0], done))
        if stages.count(("train policy", 3)) == 2:
            raise KeyboardInterrupt

    planned = command("--dry-run")
    with pytest.raises(KeyboardInterrupt):
        mbjax.sweep(config := mbjax.sweep_config(path), out, progress=stop)
    assert len((out / "results.csv").read_text().splitlines()) == 2
    assert (planned["unfinished_jobs"], command("--dry-run", "--out", out)["unfinished_jobs"]) == (6, 3)

    stages.clear()
    runs = mbjax.sweep(config, out, progress=stop).runs
    assert stages[0] == ("train policy", 2)
    assert {stage for stage, _ in stages} == {"runs", "train policy", "train more", "evaluate scores"}
    assert {job for run in planned["runs"] for job in run["jobs"]} == {
        "/".join(own.parts[-2:]) for own in out.glob("*/*/")
    }
    (data,) = map(mbjax.Dataset, out.glob("data/*"))
    for run, episodes in zip(runs, (3, 6), strict=True):
        scored = run.evaluations["scores"]
        states = np.concatenate([data[number].steps["state"] for number in range(episodes)])
        np.testing.assert_allclose(
            mbjax.load_policy(scored.policy).spec.statistics.state.mean[0], states.mean(0), atol=1e-4
        )
        assert json.loads(pathlib.Path(scored.folder, "results.json").read_text())["score"]["policy"] == scored.policy
    assert json.loads(pathlib.Path(scored.policy, "settings.json").read_text())["init"].startswith(f"{out}/runs/policy")
    page = (out / "report.html").read_text()
    assert "&lt;b&gt;6" in page
    assert all((out / link).exists() for link in re.findall(r'(?:href|src)="(.*?)"', page))

    written = {file: file.stat().st_mtime_ns for file in out.glob("*/*/*")}
    shared = command("--out", tmp_path / "other", "--store", out, "--gin", "Evaluation.episodes = 1")
    assert [run["evaluations"]["scores"]["score"]["episodes"] for run in shared["runs"]] == [1, 1]
    assert written == {file: file.stat().st_mtime_ns for file in out.glob("*/*/*")}
