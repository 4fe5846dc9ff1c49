"""The launch scripts, against stand-ins for gcloud and Slurm that run the command here."""

import os
import pathlib
import shlex
import subprocess

import pytest

SCRIPTS = pathlib.Path(__file__).parents[1] / "experiments"
AWKWARD = ["generate", "--gin", "SimConfig.task = 'place'", "a  b", "$(touch run)", '`x`; "*" & \\', "", "two\nlines"]
STAND_INS = {
    "gcloud": 'for last; do :; done; sh -c "${last#--command=}"',
    "sbatch": 'for last; do :; done; sh -c "${last#--wrap=}"',
    "srun": 'shift; exec "$@"',
    "mbjax": "printf '%s\\0' \"$@\"",
}
LAUNCHES = [
    ("tpu_pod.sh --name pod --zone z", "tpu", {"gcloud", "pod", "--zone=z", "--worker=all"}),
    ("slurm.sh --nodes 2 --gpus 8 --time=9", "slurm", {"--nodes=2", "--ntasks-per-node=8", "--gres=gpu:8", "--time=9"}),
]


@pytest.fixture
def shell(tmp_path):
    for name, body in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{SCRIPTS}:{os.environ['PATH']}"}
    return lambda line: subprocess.run(line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(("launch", "cluster", "words"), LAUNCHES)
def test_arguments_arrive_unchanged_and_a_dry_run_prints_the_same_command(shell, launch, cluster, words):
    printed = shell(f"{launch} --dry-run -- {shlex.join(AWKWARD)}").stdout
    assert words <= set(shlex.split(printed))
    for line in (printed, f"{launch} -- {shlex.join(AWKWARD)}"):
        assert shell(line).stdout.split("\0") == [*AWKWARD, "--cluster", cluster, ""]


@pytest.mark.parametrize(
    "line",
    [
        "tpu_pod.sh --name pod -- doctor",
        "tpu_pod.sh --name",
        "slurm.sh --nodes two -- doctor",
        "slurm.sh --",
        "slurm.sh -x",
    ],
)
def test_bad_options_get_one_message(shell, line):
    ended = shell(line)
    assert (ended.returncode, ended.stdout, len(ended.stderr.splitlines())) == (2, "", 1)
