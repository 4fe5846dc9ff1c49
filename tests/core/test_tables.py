"""CSV files as people and spreadsheets save them."""

import numpy as np
import pytest
from etils import epath

import mbjax
from mbjax.core.tables import read_csv

NAMES = ["time", "episode", "joint_1", "joint_2"]
CLEAN = "time,episode,joint_1,note\n0,7,-0.5,x\n0.05,8,1.5e-3,y\n"
SAME = {
    "clean": CLEAN.encode(),
    "mark and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "title, gaps and comments": ("Log of Monday,,,\n\n" + CLEAN.replace("x\n", "x\n,,,\n# paused\n") + "\n").encode(),
    "typed": CLEAN.replace("time", "Time (s)").replace("joint_1", '"Joint 1"').replace(",", ", ").encode(),
    "two files joined": CLEAN.replace("x\n", "x\ntime,episode,joint_1,note\n").encode(),
    "a note from windows": CLEAN.replace("x", "très lent").encode("cp1252"),
    "minus sign": CLEAN.replace("-0", "\N{MINUS SIGN}0").encode(),
}


def read(folder, content):
    (folder / "log.csv").write_bytes(content)
    return read_csv(epath.Path(folder / "log.csv"), NAMES)


@pytest.mark.parametrize("form", SAME)
def test_every_usual_form_gives_the_same_table(form, tmp_path):
    table = read(tmp_path, SAME[form])
    assert list(table.columns) == ["time", "episode", "joint_1"]
    np.testing.assert_array_equal(table.numbers(NAMES[:3]), [(0, 7, -0.5), (0.05, 8, 0.0015)])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-0.5", "", "line 2: joint_1 is '', which is not a plain number"),
        ("-0.5", "NaN", "line 2: joint_1 is 'NaN'"),
        ("\n0,", "\n#N/A,", "line 2: time is '#N/A'"),
        ("-0.5", "1e999", "line 2: joint_1 is not a finite number"),
        ("-0.5", "-0,5", "line 2: it has 5 values, and the header has 4"),
        ("\n0,", '\n"1,234",', "a decimal point in line 2 and a comma in line 2"),
        ("e-3,y\n", "", "line 3: it has 3 values"),
        ("note", "JOINT 1", "two columns called joint_1"),
        ("joint_1", "joint_1 (deg)", "lacks the column joint_1"),
        ("time", "t", "header that names a column time"),
        ("x", '"x', "cannot be read as CSV"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line(old, new, message, tmp_path):
    with pytest.raises(mbjax.InputError, match=message):
        read(tmp_path, CLEAN.replace(old, new).encode()).numbers(["time", "joint_1"])
