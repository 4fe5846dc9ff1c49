"""Nothing is lost, doubled or half-read, whenever a job is killed or its disk fills up."""

import pytest
from support.faults import FULL_DISKS, KILLS, Case, drill

import mbjax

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
