import pytest

import mbjax
from mbjax.cli.gin_files import preset_names
from mbjax.core.config import to_plain


def test_every_preset_builds():
    assert {mbjax.data_config(name).sim.task for name in preset_names("data")} == {
        "pick",
        "place",
        "place_color",
        "place_next_to",
        "open",
        "door",
    }
    assert all(name.startswith(mbjax.train_config(name).policy.model.kind) for name in preset_names("models"))


def test_an_override_reaches_a_nested_config_and_wins_over_the_preset():
    config = mbjax.data_config("quickstart", "SkillConfig.lift_m = 0.2", "CameraConfig.width = 128")
    assert (config.sim.expert.skills.lift_m, config.sim.cameras.width) == (0.2, 128)
    assert mbjax.data_config("quickstart").sim.cameras.width != 128


def test_a_scope_picks_one_use_of_a_class():
    overrides = ("TransformerConfig.width = 32", "language/TransformerConfig.width = 48")
    model = mbjax.train_config("molmobot/tiny", *overrides).policy.model
    assert (model.vision.transformer.width, model.language.width) == (32, 48)


def test_an_optional_part_can_be_switched_off():
    assert mbjax.train_config("molmobot/tiny", "MolmoBotConfig.pointing = None").policy.model.pointing is None


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("CameraConfig.widht = 9", "Did you mean CameraConfig.width"),
        ("OptimizerConfig.learning_rate = 1", "no setting OptimizerConfig.learning_rate"),
        ("left/CameraConfig.width = 32", "unknown scope"),
        ("width = 32", "nothing uses width"),
        ("CameraConfig.width = %WIDTH", "%WIDTH has no value"),
        ("CameraConfig.width = '64'", "valid integer"),
        ("CameraConfig.width = True", "valid integer"),
        ("CameraConfig.width = 100000", "less than or equal to 4096"),
        ("CameraConfig.noise = 1e999", "finite"),
        ("CameraConfig.outside = free", "needs quotes"),
        ("CameraConfig.outside = 'top'", "'shoulder', 'free', 'gopro', 'random' or 'all'"),
        ("TabletopConfig.objects = (4, 3)", "lower bound comes first"),
        ("TabletopConfig.objects = (3, 4", "never closed"),
        ("TabletopConfig.categories = ('mug',)", "unknown name 'mug'"),
        ("SimConfig.task = 'stack'", "'pick', 'place'"),
        ("ObjectsConfig.categories = ('bananna',)", "unknown pickup 'bananna'. Did you mean banana"),
        ("ObjectsConfig.receptacles = ('banana',)", "unknown receptacle 'banana'"),
        ("ObjectsConfig.distractors = (0, 10)", "less than or equal to 9"),
        ("ObjectsConfig.category_count = 0", "greater than 0"),
        ("HouseConfig.houses = 0", "greater than 0"),
        ("HouseConfig.mount_height_m = (0, 2)", "less than or equal to 0.3"),
        ("RandomizationConfig.action_delay_ticks = (-1, 0)", "greater than or equal to 0"),
        ("RandomizationConfig.lights = 'no'", "valid boolean"),
        ("SuccessConfig.min_weight_share = 50", "less than or equal to 1"),
        ("PhysicsConfig.substeps = 2", "must not exceed"),
        ("SimConfig.cameras = @CameraConfig()", "not needed"),
        ("SimConfig.cameras = 3", "cameras"),
        ("# Only a comment.", "sets nothing"),
        ("import os", "no imports"),
        ("include 'nothing.gin'", "neither a .gin file"),
    ],
)
def test_a_bad_setting_fails_at_once(override, message):
    with pytest.raises(mbjax.InputError, match=message):
        mbjax.data_config("fr3/pick", override, "CameraConfig.height = 64")


@pytest.mark.parametrize(
    "override", ["SimConfig.task = 'place'", "HouseConfig.houses = 3", "RandomizationConfig.texture_folder = 'x'"]
)
def test_a_bare_table_refuses_settings_that_it_would_ignore(override):
    with pytest.raises(mbjax.InputError, match="bare table"):
        mbjax.data_config("quickstart", override)


TEXT = (
    "include 'quickstart.gin'\n# Wider, für mehr.\nSIDE = 128\nCameraConfig.width = %SIDE\nSkillConfig:\n  lift_m = 1\n"
)


@pytest.mark.parametrize(
    "text", [TEXT, TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT, TEXT.rstrip(), TEXT.replace("  ", "\t")]
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "my config.GIN").write_bytes(text.encode())
    expected = mbjax.data_config("quickstart", "CameraConfig.width = 128", "SkillConfig.lift_m = 1.0")
    assert mbjax.data_config(str(tmp_path / "my config.GIN")) == expected


def test_includes_are_found_beside_the_file_and_may_not_loop(tmp_path):
    (tmp_path / "a.gin").write_text("include 'b.gin'")
    (tmp_path / "b.gin").write_text("SimConfig.max_steps = 7")
    assert mbjax.data_config(str(tmp_path / "a.gin")).sim.max_steps == 7
    (tmp_path / "b.gin").write_text("include 'a.gin'")
    with pytest.raises(mbjax.InputError, match="includes itself"):
        mbjax.data_config(str(tmp_path / "a.gin"))


def test_a_file_may_include_the_preset_whose_name_it_shares(tmp_path):
    (tmp_path / "quickstart.gin").write_text("include 'quickstart.gin'\nSimConfig.max_steps = 7")
    assert mbjax.data_config(str(tmp_path / "quickstart.gin")) == mbjax.data_config(
        "quickstart", "SimConfig.max_steps = 7"
    )


def test_saved_settings_give_the_same_config(dataset, data_config):
    assert to_plain(mbjax.data_config(str(dataset.folder / "settings.json"))) == to_plain(data_config)
