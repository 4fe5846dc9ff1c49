import functools
import os
import pathlib

import numpy as np
import pytest
from support import sources

import mbjax

MAP = """
robot = "arm"
period_s = 0.0667
instruction = "task"
state = [{ field = "observation.state", name = ["a", "b"], meaning = "joint_position", unit = "rad" }]
action = [{ field = "action", name = ["a", "b"], meaning = "joint_position", unit = "rad" }]

[cameras]
top = { field = "observation.images.top" }
side = { field = "observation.images.side" }
"""


@pytest.fixture(scope="session")
def bridge():
    if "MBJAX_SAMPLES" not in os.environ:
        pytest.skip("MBJAX_SAMPLES does not name a folder of sample files")
    return pathlib.Path(os.environ["MBJAX_SAMPLES"]) / "rlds/bridge_dataset/1.0.0"


@pytest.fixture
def write_map(tmp_path):
    """One that fits `numbered`, or any other, with some of its text replaced."""

    def write(*changes, text=MAP):
        for old, new in changes:
            assert old in text
            text = text.replace(old, new, 1)
        (path := tmp_path / "map.toml").write_text(text)
        return path

    return write


@pytest.fixture(scope="session")
def numbered():
    """LeRobot episodes in which the values and the top picture of step t of episode e are 100 e + t."""

    @functools.cache
    def episode(number, length):
        numbers = 100 * number + np.arange(length)
        return {
            "task": ("stack the cups", "wipe the table", "öffne die Tür")[number % 3],
            "observation.state": np.float32([numbers, -numbers]).T,
            "action": np.float32([numbers + 0.5, -numbers]).T,
            "observation.images.top": np.stack([sources.picture(n) for n in numbers]),
            "observation.images.side": np.stack([sources.picture(2000 + n, 72, 64) for n in numbers]),
        }

    return lambda *lengths: [dict(episode(*item)) for item in enumerate(lengths)]


@pytest.fixture
def imported(tmp_path):
    """Converts a source, and returns the result with the data set."""

    def run(source, name="out", **options):
        return mbjax.convert(source, tmp_path / name, **options), mbjax.Dataset(tmp_path / name)

    return run


@pytest.fixture
def refused(tmp_path):
    """Asserts that an import fails with a message, and leaves nothing that passes for a data set."""

    def run(source, message, name="refused", **options):
        with pytest.raises(mbjax.InputError, match=message) as caught:
            mbjax.convert(source, tmp_path / name, **options)
        with pytest.raises(mbjax.InputError, match=r"unfinished|not a data set"):
            mbjax.Dataset(tmp_path / name)
        return str(caught.value)

    return run
