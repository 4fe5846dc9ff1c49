"""The package as users get it. Each install takes minutes, so these run under `make test-slow`."""

import json
import pathlib
import subprocess
import sys

import pytest

CHECKOUT = pathlib.Path(__file__).parents[1]


def run(*arguments, cwd):
    return subprocess.run(list(map(str, arguments)), cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_generates_and_trains_outside_the_checkout(source, tmp_path):
    requirement = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, cwd=CHECKOUT)
        (requirement,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("venv/bin/pip", "install", requirement, cwd=tmp_path)

    def mbjax(line):
        return json.loads(run("venv/bin/mbjax", *line.split(), "--json", cwd=tmp_path))

    assert mbjax("generate fr3/pick --out data --episodes 2 --image-size 96x64")["kept"] == 2
    assert mbjax("train molmobot/tiny --data data --out run --steps 3")["step"] == 3
    assert mbjax("export run --out export")["step"] == 3
    assert mbjax("inspect data --out page")["episodes"] == 2
