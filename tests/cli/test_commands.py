import json
import subprocess
import sys

import pytest

from mbjax.cli.main import main

SMALL_QUICKSTART = (
    "QuickstartConfig.episodes = 3",
    "QuickstartConfig.evaluation_episodes = 2",
    "TrainConfig.steps = 2",
    "TrainConfig.batch_size = 8",
    "VisionConfig.image_width = 32",
    "VisionConfig.image_height = 32",
    "CameraConfig.width = 48",
    "CameraConfig.height = 32",
    "SimConfig.block_size = 8",
    "PhysicsConfig.backend = 'c'",
)


@pytest.fixture
def command(capsys):
    def run(*arguments):
        main([*map(str, arguments), "--json"])
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.slow
def test_quickstart_writes_its_folders_and_other_commands_take_them(command, tmp_path):
    result = command("quickstart", "--out", tmp_path, *(f"--gin={line}" for line in SMALL_QUICKSTART))
    assert result["episodes"] == 3
    assert {"success", "untrained_success", "wrong_instruction_success", "seconds"} <= set(result)
    assert {"data", "run", "export", "report.html"} <= {path.name for path in tmp_path.iterdir()}
    exported = command("export", tmp_path / "run", "--out", tmp_path / "again")
    assert exported["path"] == str(tmp_path / "again")
    assert exported["parameters"] > 100_000
    score = command("evaluate", tmp_path / "again", "quickstart", "--episodes", 2, "--backend", "c")
    assert (score["episodes"], score["oracle"]) == (2, result["success"])
    assert {"at_end", "progress"} <= set(score)


def test_generate_inspect_and_replay_without_images(command, tmp_path):
    options = ("--episodes", 2, "--seed", 5, "--no-images", "--image-size", "48X32", "--backend", "c")
    made = command("generate", "quickstart", "--out", tmp_path / "a b", *options, "--gin", "SimConfig.block_size=8")
    assert (made["kept"], made["attempted"]) == (2, 2)
    assert made["compile_seconds"] < made["seconds"]
    seen = command("inspect", tmp_path / "a b", "--out", tmp_path / "page")
    assert (seen["episodes"], seen["steps"], seen["cameras"]) == (2, made["steps"], ["outside", "wrist"])
    assert {path.name for path in (tmp_path / "page/media").iterdir()} == {
        "actions.svg",
        "frames.jpg",
        "episodes_0.mp4",
        "episodes_1.mp4",
    }
    assert command("replay", tmp_path / "a b", "--backend", "c") == {"episodes": 2, "success": 1, "failures": {}}


@pytest.mark.slow
def test_train_takes_several_data_sets(command, run, dataset, tmp_path):
    result = command(
        "train", run / "settings.json", "--data", dataset.folder, dataset.folder, "--out", tmp_path, "--steps", 3
    )
    assert result["step"] == 3
    assert result["loss"] > 0 < result["samples_per_second"]


def test_inspect_shows_stored_frames(command, dataset, tmp_path):
    assert command("inspect", dataset.folder, "--out", tmp_path)["digest"] == dataset.manifest.digest
    assert dataset[0].instruction in (tmp_path / "report.html").read_text()


def test_convert_takes_the_stored_config_and_overrides(command, dataset, tmp_path):
    result = command("convert", dataset.folder, tmp_path, "--image-size", "48x32", "--gin", "JpegConfig.quality = 20")
    assert (result["episodes"], result["steps"]) == (len(dataset), dataset.steps)
    assert command("inspect", tmp_path)["digest"] != dataset.manifest.digest


def test_configs_lists_the_presets(command):
    tasks = ("pick", "place", "place_color", "place_fixed_height", "place_next_to")
    mobile = ("door", "door_small", "open", "pick", "place")
    listed, sizes = command("configs"), ("paper", "small", "tiny")
    others = [name for name in listed["data"] if not name.startswith("kitchen/")]
    assert others == [*(f"fr3/{task}" for task in tasks), "quickstart", *(f"rby1/{task}" for task in mobile)]
    firsts = {f"{kind}/{size}" for kind in ("molmobot", "pi0", "simvla", "spoc") for size in sizes}
    assert listed["models"] == sorted({*firsts, *(f"simvla/{size}_post" for size in sizes), "simvla/tiny_tune"})
    assert "kitchen/anubis/mug_to_sink" in listed["data"]
    assert "fr3/pick-v1" in listed["benchmarks"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("generate fr3/pik --out out --episodes 1", "Did you mean fr3/pick"),
        ("generate molmobot/tiny --out out --episodes 1", "presets that fit here"),
        ("generate quickstart --out out --episodes 0", "episodes = 0"),
        ("generate quickstart --out out --episodes 1 --seed -1", "seed = -1"),
        ("generate quickstart --out out --episodes 1 --image-size 64", "624x352"),
        ("generate quickstart --out ftp://bucket/data --episodes 1", "local or mounted"),
        ("generate fr3/pick --out out --episodes 1 --gin ObjectsConfig.libraries=['lib']", "not an object library"),
        ("generate fr3/pick --out out --episodes 1 --gin RandomizationConfig.texture_folder='x'", "not a folder"),
        ("generate fr3/pick --out out --episodes 1 --gin SimConfig.task='open'", "Only a mobile robot"),
        ("evaluate expert fr3/pick --gin SimConfig.task='door'", "the open and door tasks, and fr3 is not one"),
        ("generate fr3/pick --out out --episodes 1 --gin SimConfig.base_frame='robot'", "a use for base_frame"),
        ("generate rby1/pick --out out --episodes 1 --gin TabletopConfig.gap_m=0.05", "rby1 is mobile"),
        ("generate rby1/door --out out --episodes 1 --gin TabletopConfig.gap_m=0.05", "only the pick task"),
        ("inspect nowhere --out out", "not a data set"),
        ("train molmobot/tiny --data nowhere --out out", "not a data set"),
        ("evaluate nowhere quickstart", "not a run or an export"),
        ("evaluate expert fr3/pick-v9", "Did you mean fr3/pick-v1"),
        ("evaluate expert fr3/pick-v1 --gin SimConfig.max_steps=9", "takes no --gin"),
        ("evaluate expert quickstart --actions joint_delta", "only for a ws:// server"),
        ("compare nowhere --out out", "at least 2"),
        ("serve nowhere --port 0", "not a run or an export"),
        ("serve nowhere --port 70000", "port = 70000"),
        ("scene --out scene.txt", "must end in .gin"),
        ("export nowhere --out out", "not a run or an export"),
        ("convert nowhere out", "not a data set"),
        ("replay nowhere", "not a data set"),
        ("quickstart --gin Typo.field=1", "no setting Typo.field"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stop:
        main([*arguments.split(), "--json"])
    out, err = capsys.readouterr()
    assert (stop.value.code, out, len(err.splitlines())) == (2, "", 1)
    assert message in err
    assert not list(tmp_path.iterdir())


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from mbjax.cli.main import main; main(['--help']); assert not {'jax', 'numpy'} & set(sys.modules)"
    )
    assert (
        "quickstart" in subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    )
