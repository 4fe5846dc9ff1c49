import pytest

from mbjax import InputError
from mbjax.core.folders import claim_folder

SETTINGS = {"job": "train", "config": {"steps": 1, "mesh": {"fsdp": 1}, "rate": 0.1}}


def claim(folder, settings=SETTINGS, may_change=()):
    with claim_folder(folder, settings, "*.out", may_change):
        pass


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(InputError, match="already holds something else"):
        claim(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_settings_file_of_some_other_program_is_left_alone(tmp_path):
    (tmp_path / "settings.json").write_text('{"theme": "dark"}')
    with pytest.raises(InputError, match="not written by `mbjax train`"):
        claim(tmp_path)
    assert (tmp_path / "settings.json").read_text() == '{"theme": "dark"}'


def test_only_settings_that_may_change_can(tmp_path):
    claim(tmp_path, {"job": "train", "config": "any, while there are no results"})
    claim(tmp_path)
    (tmp_path / "result.out").touch()
    changed = {"job": "train", "config": {"steps": 2, "mesh": {"fsdp": 2}, "rate": 0.1}}
    with pytest.raises(InputError, match=r"config.steps was 1 and is now 2"):
        claim(tmp_path, changed, ["config.mesh", "config.step"])
    claim(tmp_path, changed, ["config.mesh", "config.steps"])


def test_a_second_writer_is_refused(tmp_path):
    with claim_folder(tmp_path, SETTINGS, "*.out"), pytest.raises(InputError, match="Another job"):
        claim(tmp_path)
