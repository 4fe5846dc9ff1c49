"""The files in experiments/, as configs. Nothing is simulated."""

import dataclasses
import pathlib
import re

import pytest

import mbjax
from mbjax.cli import gin_files
from mbjax.cli.sweep_files import KINDS, Sweep, read_grid, read_steps, read_sweep
from mbjax.jobs.sweep_config import Evaluation, Run, SweepConfig
from mbjax.jobs.sweep_plan import in_order, outline, plan

ROOT = pathlib.Path(__file__).parents[1]
FILES = sorted(path for scale in ("paper", "small") for path in (ROOT / "experiments" / scale).glob("*.gin"))
BUILT = {}
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")


@each_file
def test_each_swept_binding_changes_a_job_and_none_changes_the_scenes_for_scoring(path):
    config = read_sweep(path, (), BUILT)
    plan(config)  # It refuses two arms that are alike.
    written = list(gin_files.read_file(path))

    def jobs(bindings):
        return outline(*plan(SweepConfig(name="", runs=[Run(steps=read_steps([*written, *bindings], BUILT))])))

    for axis, arms in read_grid(written)[0].items():
        idle = [
            (arm, str(binding))
            for arm, bindings in arms.items()
            for binding in bindings
            if jobs(bindings) == jobs([other for other in bindings if other is not binding])
        ]
        # One of a setting's values may be the one that it has anyway.
        assert [name for _, name in idle] in ([], [axis]), idle
    for name, step in config.runs[0].steps.items():
        if isinstance(step, Evaluation):
            assert all(run.steps[name].config == step.config for run in config.runs)


def test_the_docs_name_every_experiment_and_no_other():
    named = set(re.findall(r"`(?:paper/|small/)?(\w+)\.gin`", (ROOT / "docs/experiments.md").read_text()))
    assert named == {path.stem for path in FILES}


def test_the_docs_list_each_field_and_their_examples_resolve(tmp_path):
    page = (ROOT / "docs/experiments.md").read_text()
    for kind in (*KINDS.values(), Sweep):
        (listed,) = re.findall(rf"^\| `{kind.__name__}` \|([^|]*)\|", page, re.MULTILINE)
        assert re.findall(r"\w+", listed) == [field.name for field in dataclasses.fields(kind)]
    for block, jobs in zip(re.findall(r"```gin\n(.*?)```", page, re.DOTALL), (2 + 8 + 16, 1 + 3 + 3), strict=True):
        (tmp_path / "mine.gin").write_text(block)
        assert (
            len(in_order(job for run in plan(mbjax.sweep_config(tmp_path / "mine.gin")) for job in run.values()))
            == jobs
        )


@pytest.mark.slow
@each_file
def test_each_policy_can_be_built_for_its_data_and_fits_its_evaluations(path):
    total = mbjax.sweep_needs(mbjax.sweep_config(path)).total
    assert min(vars(total).values()) > 0
