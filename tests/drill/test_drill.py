"""Nothing is lost, doubled or half-read, whenever a job is killed or its disk fills up."""

import jax
import numpy as np
import pytest
from support.faults import FULL_DISKS, KILLS, Case, drill

import mbjax
from mbjax.core.arrays import tree_digest
from mbjax.jobs.train_log import read_log
from mbjax.models.storage import latest_step

pytestmark = pytest.mark.drill


def test_generate(dataset, tmp_path):
    def check_stopped(out, unbroken):
        markers = sorted(out.glob("shards/*.json"))
        for marker in markers:
            for whole in unbroken.glob(f"shards/{marker.stem}.*"):
                assert (out / "shards" / whole.name).read_bytes() == whole.read_bytes()
        if (out / "manifest.json").exists():
            check_finished(out, unbroken)
        else:
            with pytest.raises(mbjax.InputError, match=r"unfinished|not a data set"):
                mbjax.Dataset(out)
        return len(markers)

    def check_finished(out, unbroken):
        assert mbjax.inspect(out, verify=True) == mbjax.inspect(unbroken)
        assert mbjax.Dataset(out).manifest == mbjax.Dataset(unbroken).manifest

    case = Case(["generate", dataset.folder / "settings.json", "--episodes", 40], check_stopped, check_finished)
    assert drill(case, tmp_path) == {"kill": KILLS, "fill_disk": FULL_DISKS}


def test_train(run, dataset, tmp_path):
    def losses(out):
        return {row["step"]: row["loss"] for row in read_log(out)}

    def check_stopped(out, unbroken):
        assert losses(out).items() <= losses(unbroken).items()
        assert [row["step"] for row in read_log(out)] == list(range(5, 5 * len(losses(out)) + 1, 5))
        if step := latest_step(out):
            assert all(np.isfinite(weight).all() for weight in jax.tree.leaves(mbjax.load_policy(out).weights))
        return step

    def check_finished(out, unbroken):
        assert losses(out) == losses(unbroken)
        assert tree_digest(mbjax.load_policy(out).weights) == tree_digest(mbjax.load_policy(unbroken).weights)

    often = ("--gin=TrainConfig.log_every = 5", "--gin=TrainConfig.checkpoint_every = 5")
    arguments = ["train", run / "settings.json", "--data", dataset.folder, "--steps", 80, *often]
    case = Case(arguments, check_stopped, check_finished, changes=90)
    assert drill(case, tmp_path) == {"kill": KILLS, "fill_disk": FULL_DISKS}
