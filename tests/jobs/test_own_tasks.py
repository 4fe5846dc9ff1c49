"""A task from a user's file."""

import dataclasses
import json
import pathlib
import shutil
import subprocess
import sys

import numpy as np
import pytest

import mbjax
from mbjax.core.episode import Episode
from mbjax.core.language import sayable_texts
from mbjax.jobs.simulators import drawing_simulator
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.simulator import Simulator
from mbjax.sim.tasks import predicates, skills
from mbjax.sim.tasks.task import TASKS

EXAMPLE = pathlib.Path(__file__).parents[2] / "examples/hold_over.py"
CHOICE = "SimConfig.task = 'hold_over'"
RAISE = {"roles": ["target"], "wording": "Raise the {target}", "skill": skills.pick, "stages": [predicates.lifted]}


@pytest.fixture(autouse=True)
def forget_tasks():
    before = set(TASKS)
    yield
    for name in set(TASKS) - before:
        del TASKS[name]


def test_a_file_adds_its_task_and_training_can_reword_it_without_the_file():
    with pytest.raises(mbjax.InputError, match="--tasks FILE"):
        mbjax.data_config("fr3/place", CHOICE)
    assert mbjax.load_tasks(EXAMPLE) == ["hold_over"]
    simulator = Simulator(mbjax.data_config("fr3/place", CHOICE).sim)
    instruction, notes = simulator.describe(simulator.sampler.draw(Split.TRAIN, 0, 0))
    del TASKS["hold_over"]
    episode, rng = (
        Episode(instruction=instruction, steps={}, notes=json.loads(json.dumps(notes))),
        np.random.default_rng(0),
    )
    assert instruction in {
        f"Hold the {a} over the {b}" for a, _ in notes["phrases"]["target"] for b, _ in notes["phrases"]["receptacle"]
    }
    assert {mbjax.varied_instruction(rng, episode).lower().split()[0] for _ in range(20)} == {"hold", "lift"}
    assert "above" in " ".join(sayable_texts(episode))
    odd = dataclasses.replace(episode, notes=notes | {"wording": ["{0.__class__} {"]})
    assert mbjax.varied_instruction(rng, odd).endswith("__class__} {")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("pick", {}, "other than"),
        ("raise", {"roles": ["receptacle"]}, "Choose from"),
        ("raise", {"wording": "Raise the {object}"}, "must have {target}"),
        ("raise", {"wording": []}, "must have {target}"),
        ("raise", {"stages": predicates.lifted}, "a list of functions"),
    ],
)
def test_a_bad_task_is_named(name, change, message):
    with pytest.raises(mbjax.InputError, match=message):
        mbjax.register_task(name, **RAISE | change)


@pytest.mark.parametrize(("text", "message"), [("\n1 / 0", "line 2: ZeroDivisionError"), ("x = 1", "adds no task")])
def test_a_bad_file_is_named(text, message, tmp_path):
    (tmp_path / "tasks.py").write_text(text, "utf-8-sig")
    with pytest.raises(mbjax.InputError, match=message):
        mbjax.load_tasks(tmp_path / "tasks.py")


def test_a_data_set_of_an_unknown_task_can_be_drawn_but_not_replayed(dataset, tmp_path):
    folder = shutil.copytree(dataset.folder, tmp_path / "data")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["source"]["config"]["sim"]["task"] = "raise"
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(mbjax.InputError, match=r"needs the task 'raise'.*--tasks FILE"):
        mbjax.replay(folder)
    assert drawing_simulator(mbjax.Dataset(folder)).task.named_roles == ("target",)


@pytest.mark.slow
def test_the_example_is_generated_replayed_and_evaluated_from_the_command_line(tmp_path):
    def run(*words):
        command = [sys.executable, "-m", "mbjax", *words, "--tasks", EXAMPLE, "--json"]
        return json.loads(subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout)

    config = "fr3/place", "--gin", CHOICE, "--gin", "SimConfig.block_size = 8", "--episodes", "8"
    assert run("generate", *config, "--out", "data", "--no-images")["attempted"] < 16
    assert run("replay", "data")["success"] == 1
    assert run("evaluate", "expert", *config)["at_end"] > 0.5
    assert run("evaluate", "still", *config)["oracle"] == 0
    for episode in map(mbjax.Dataset(tmp_path / "data").__getitem__, range(8)):
        target, receptacle = episode.steps["prop_poses"][-1, :2, :3]
        assert np.linalg.norm((target - receptacle)[:2]) < 0.1
        assert target[2] > receptacle[2] + 0.03
