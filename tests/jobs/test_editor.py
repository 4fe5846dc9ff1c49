"""What the scene editor's page does to a config, and the file that it saves. tests/test_browser.py has the page."""

import pytest

import mbjax
from mbjax.cli.gin_files import preset_names
from mbjax.cli.scene_files import START, save_scene
from mbjax.jobs.editor.draft import Draft

ANUBIS = [name for name in preset_names("data") if name.startswith("kitchen/anubis/") and "_small" not in name]


def test_every_chore_is_saved_as_it_was_opened(tmp_path):
    for name in ANUBIS:
        config = mbjax.data_config(name).sim
        save_scene(path := tmp_path / "mine.gin", START, Draft(config).config())
        assert mbjax.data_config(str(path)).sim.kitchen == config.kitchen
    assert path.read_text().count("ChoreConfig.steps") == 1 < len(ANUBIS)


def test_changed_steps_never_keep_the_old_words_or_rule():
    draft = Draft(mbjax.data_config(START).sim)
    draft.remove("sink")
    draft.add_place("table")
    for skill in ("navigate", "place"):
        draft.add_step(skill)
    chore = draft.config().kitchen.chore
    assert [step.skill for step in chore.steps] == ["search", "navigate", "grasp", "navigate", "place"]
    assert chore.success == ["all", ["on", "mug", "table"]]
    assert ("{table}" in chore.instructions[0], "sink" in str(chore)) == (True, False)
    draft.move_step(4, 0)
    with pytest.raises(mbjax.InputError, match=r"Step 1 \(place\) needs 'mug' in the left or right hand"):
        draft.config()


def test_saving_keeps_the_rest_of_a_file_and_any_text_stays_text(tmp_path):
    path, text = (
        tmp_path / "mine.gin",
        'Put 100% of the {mug} in "it", s\'il vous plaît\n# to here. Put other settings above.\\',
    )
    draft = Draft(mbjax.data_config(START).sim)
    draft.chore["instructions"] = [text]
    save_scene(path, START, draft.config())
    edited = path.read_text() + "CameraConfig.width = 96  # Mine.\nSimConfig.robot = 'rby1'\n"
    path.write_text(edited.replace("\n", "\r\n"), "utf-8-sig")
    save_scene(path, START, draft.config())
    config = mbjax.data_config(str(path)).sim
    assert (config.kitchen.chore.instructions, config.cameras.width, config.robot) == ((text,), 96, "anubis")
    assert path.read_text().count("ChoreConfig.steps") == path.read_text().count("# Mine.") == 1
    with pytest.raises(mbjax.InputError, match="to go on editing it"):
        mbjax.edit_scene(path, START)
    with pytest.raises(mbjax.InputError, match="starts from a kitchen preset"):
        mbjax.edit_scene(tmp_path / "other.gin", "fr3/pick")
