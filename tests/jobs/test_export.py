import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import mbjax

USE_EXPORT = """
import sys, numpy as np, mbjax
assert "jax" not in sys.modules
inputs = dict(np.load("inputs.npz"))
state, text = inputs.pop("state"), str(inputs.pop("text"))
np.save("actions.npy", mbjax.load_policy("moved").sample(mbjax.Observation(inputs, state, text)))
assert not {"mujoco", "gin", "grain"} & set(sys.modules)
"""


@pytest.fixture(scope="module")
def exported(run, tmp_path_factory):
    """An export whose run is gone."""
    folder = tmp_path_factory.mktemp("export")
    mbjax.export(shutil.copytree(run, folder / "run"), folder / "export")
    shutil.rmtree(folder / "run")
    return folder / "export"


def test_a_moved_export_gives_the_runs_actions_in_a_new_process(exported, dataset, policy, observation, tmp_path):
    shutil.copytree(exported, tmp_path / "moved")
    np.savez(tmp_path / "inputs.npz", **observation.images, state=observation.state, text=observation.instruction)
    hidden = dataset.folder.rename(tmp_path / "hidden")
    try:
        subprocess.run([sys.executable, "-c", USE_EXPORT], cwd=tmp_path, check=True)
    finally:
        hidden.rename(dataset.folder)
    np.testing.assert_allclose(np.load(tmp_path / "actions.npy"), policy.sample(observation), atol=1e-5)


@pytest.mark.parametrize(
    "path", [("statistics",), ("statistics", "action", "std"), ("statistics", "state", "mean", 0, 7)]
)
def test_missing_statistics_fail_to_load(exported, tmp_path, path):
    copy = shutil.copytree(exported, tmp_path / "copy")
    node = spec = json.loads((copy / "policy.json").read_text())
    for key in path[:-1]:
        node = node[key]
    del node[path[-1]]
    (copy / "policy.json").write_text(json.dumps(spec))
    with pytest.raises(mbjax.InputError, match="statistics"):
        mbjax.load_policy(copy)


def test_weights_that_do_not_fit_fail_to_load(exported, tmp_path):
    copy = shutil.copytree(exported, tmp_path / "copy")
    spec = json.loads((copy / "policy.json").read_text())
    (copy / "policy.json").write_text(json.dumps(spec | {"vocabulary": spec["vocabulary"][1:]}))
    with pytest.raises(mbjax.InputError, match="do not fit"):
        mbjax.load_policy(copy)


def test_an_export_is_never_replaced_by_other_weights(run, exported, tmp_path):
    assert mbjax.export(run, exported).step == 60
    earlier = shutil.copytree(run, tmp_path / "run")
    shutil.rmtree(earlier / "checkpoints/60")
    with pytest.raises(mbjax.InputError, match="step was 60 and is now 30"):
        mbjax.export(earlier, exported)


def test_the_model_card_states_the_contract(exported):
    card = (exported / "README.md").read_text()
    for fact in (
        "every 0.066 s",
        "| `wrist` | 48 x 32 |",
        "| 7 | `gripper` | gripper, from open to closed | count | 0.0 to 255.0 |",
    ):
        assert fact in card
