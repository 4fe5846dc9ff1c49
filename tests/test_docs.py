"""The docs against the product."""

import dataclasses
import pathlib
import re
import shlex
import subprocess
import sys
import typing

import pytest

import mbjax

ROOT = pathlib.Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def settings(kind):
    """Every field under a config's class, but for those that only hold another config."""
    for name, hint in typing.get_type_hints(kind).items():
        for option in filter(dataclasses.is_dataclass, (hint, *typing.get_args(hint))):
            yield from settings(option)
        if not all(map(dataclasses.is_dataclass, typing.get_args(hint) or [hint])):
            yield kind.__name__, name


def test_every_setting_is_documented_under_its_class():
    documented, kind = set(), None
    pages = "\n".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    for table in re.findall(r"^\| Class \|.*?\n(?!\|)", pages, re.MULTILINE | re.DOTALL):
        for first, second in re.findall(r"^\|([^|]*)\|([^|]*)\|", table, re.MULTILINE):
            kind = first.strip(" `") or kind
            documented |= {(kind, field) for field in re.findall(r"`(\w+)`", second)}
    assert set(settings(type(mbjax.quickstart_config()))) == documented


@pytest.mark.parametrize("page", ["docs/policies.md", "docs/training.md"])
def test_the_example_training_configs_build(page, tmp_path):
    for block in blocks(page, "gin"):
        (tmp_path / "mine.gin").write_text(block)
        assert mbjax.train_config(str(tmp_path / "mine.gin")) != mbjax.train_config(block.split("'")[1])


def test_the_example_config_builds(tmp_path):
    (tmp_path / "mine.gin").write_text(blocks("docs/configs.md", "gin")[0])
    assert mbjax.data_config(str(tmp_path / "mine.gin")).sim.objects.distractors == (4, 6)


@pytest.mark.slow
def test_the_python_example_runs(tmp_path):
    subprocess.run([sys.executable, "-c", blocks("docs/commands.md", "python")[0]], cwd=tmp_path, check=True)
    assert mbjax.load_policy(tmp_path / "outputs/python/export").parameter_count > 0


@pytest.mark.slow
def test_the_readmes_commands_run(tmp_path):
    lines = [line for block in blocks("README.md", "sh") for line in block.splitlines() if line.startswith("mbjax ")]
    for line in lines:
        subprocess.run([sys.executable, "-m", *shlex.split(line, comments=True)], cwd=tmp_path, check=True)
    assert len(list(tmp_path.rglob("report.html"))) == 3


@pytest.mark.slow
def test_the_example_policy_scores_alike_in_process_and_served():
    code = blocks("docs/evaluation.md", "python")[0]
    printed = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    local, served = printed.splitlines()
    assert local == served != "{}"
