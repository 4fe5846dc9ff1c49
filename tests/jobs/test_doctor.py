import json
import os

import jax
import pytest
from support.processes import run_command

import mbjax
from mbjax.cli.main import main
from mbjax.core import compilation
from mbjax.jobs import probes


@pytest.fixture
def without_simulation(monkeypatch):
    """The slow test has the real ones, which compile for a minute."""
    monkeypatch.setattr(probes, "physics", lambda backend: {"kept": 1})
    monkeypatch.setattr(probes, "renderer", lambda: {"frames_per_second": 1})
    monkeypatch.setattr(probes, "ACCELERATORS", ())


def test_a_sound_folder_passes_and_is_left_empty(without_simulation, tmp_path):
    diagnosis = mbjax.doctor(tmp_path)
    assert diagnosis.ok, diagnosis
    assert diagnosis.checks["collectives"].figures["all_reduce_gigabytes_per_second"] > 0
    assert not list(tmp_path.iterdir())


def test_each_problem_comes_with_its_fix_and_the_rest_go_on(without_simulation, tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setattr(probes, "renderer", lambda: 1 / 0)
    with pytest.raises(SystemExit) as stop:
        main(["doctor", "--out", str(tmp_path / "file"), "--backend", "c"])
    lines = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert stop.value.code == 1
    assert "Not a directory" in lines["writing"]
    assert "Fix: Give --out" in lines["writing"]
    assert "ZeroDivisionError" in lines["renderer"]
    assert lines["physics_c"].startswith("ok")
    assert "physics_jax" not in lines


@pytest.mark.slow
def test_two_hosts_check_everything(bucket):
    first, second = run_command("doctor", "--out", bucket, devices=1)
    diagnosis = json.loads(first.stdout)
    assert (first.status, second.status, diagnosis["hosts"], diagnosis["devices"]) == (0, 0, 2, 2), first.stdout
    assert diagnosis["checks"]["physics_c"]["figures"]["kept"] == diagnosis["checks"]["physics_jax"]["figures"]["kept"]
    assert not bucket.exists()


def test_the_compilation_cache_is_bounded_mended_and_leaves_the_users_choice(tmp_path, monkeypatch):
    chosen, folder = {}, tmp_path / "mbjax/compiled"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(jax.config, "update", chosen.__setitem__)
    compilation.keep_compiled_programs()
    assert not chosen  # The tests have a folder of their own.
    folder.mkdir(parents=True)
    for name in ("whole-cache", "whole-atime", "cut-cache"):
        (folder / name).touch()
    unset = jax.config.values | {"jax_compilation_cache_dir": None}
    monkeypatch.setattr(type(jax.config), "values", unset)
    compilation.keep_compiled_programs()
    assert chosen == {"jax_compilation_cache_dir": str(folder), "jax_compilation_cache_max_size": compilation.MAX_BYTES}
    assert sorted(os.listdir(folder)) == ["whole-atime", "whole-cache"]
