"""Imported objects in scenes and in data sets."""

import gc
import json
import os
import pathlib
import shutil

import jax
import numpy as np
import pytest
import trimesh

import mbjax
from mbjax.jobs import objects
from mbjax.sim.scenes.arrangement import Split

CARTONS = 24
ALONE = "ObjectsConfig.distractors = (0, 0)"  # Few phrases tell one carton from another.
MAYBE_ALONE = "ObjectsConfig.distractors = (0, 4)"  # With the preset's number of slots, which is compiled already.


def add(paths, folder, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(objects, "preview", lambda _: np.zeros((8, 16, 3), np.uint8))  # It would compile a renderer.
        mbjax.add_objects(paths, folder, **options)
    return folder


def using(library, share=1.0):
    return f"ObjectsConfig.libraries = [{str(library)!r}]", f"ObjectsConfig.library_share = {share}"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    files = tmp_path_factory.mktemp("cartons")
    for number in range(CARTONS):
        trimesh.creation.box((0.04, 0.05, 0.03 + 0.002 * number)).export(files / f"{number}.stl")
    return add(files, tmp_path_factory.mktemp("library"), name="gizmo")


def test_a_library_gives_its_share_of_the_targets(make_simulator, draw, library):
    for share, slack in ((0.0, 0), (0.5, 0.2), (1.0, 0)):
        drawn = draw(make_simulator("fr3/pick", ALONE, *using(library, share)), 60)
        assert np.mean([item.objects[0].nouns[0] == "gizmo" for item in drawn]) == pytest.approx(share, abs=slack)


def test_some_imports_are_held_out_even_from_the_decor(make_simulator, draw, library):
    simulator = make_simulator("fr3/pick", ALONE, *using(library))
    training, evaluation = ([item.scene for item in draw(simulator, 60, split)] for split in Split)
    trained_on = {thing.asset.digest for scene in training for thing in (*scene.props, *scene.decor)}
    held_out = {scene.props[0].asset.digest for scene in evaluation}
    assert 0 < len(held_out) < CARTONS / 2
    assert not held_out & trained_on


@pytest.mark.slow
def test_a_data_set_outlives_its_library(small_config, library, tmp_path):
    shutil.copytree(library, tmp_path / "library")
    mbjax.generate(
        small_config("fr3/pick", MAYBE_ALONE, *using(tmp_path / "library")), tmp_path / "data", 4, images=False
    )
    shutil.rmtree(tmp_path / "library")
    assert all("gizmo" in episode.notes["categories"] for episode in mbjax.Dataset(tmp_path / "data"))
    assert mbjax.replay(tmp_path / "data").success == 1
    assert (mbjax.Views(tmp_path / "data")(0, [-1])["wrist"].props == 0).any()


def test_a_data_set_is_not_extended_from_a_changed_library(small_config, library, tmp_path):
    shutil.copytree(library, tmp_path / "library")
    config = small_config("fr3/pick", MAYBE_ALONE, *using(tmp_path / "library"))
    mbjax.generate(config, tmp_path / "data", 1, images=False)
    trimesh.creation.box((0.03, 0.03, 0.03)).export(tmp_path / "widget.stl")
    add(tmp_path / "widget.stl", tmp_path / "library")
    with pytest.raises(mbjax.InputError, match="files_digest"):
        mbjax.generate(config, tmp_path / "data", 2, images=False)


@pytest.mark.slow
def test_ten_thousand_objects_take_no_more_device_memory_than_a_few(make_simulator, simulator, draw, library, tmp_path):
    index = json.loads((library / "library.json").read_text())
    entry = index["entries"][0]
    (tmp_path / "objects").mkdir()
    index["entries"] = [entry | {"digest": f"{number:024x}"} for number in range(10_000)]
    for copy in index["entries"]:
        os.link(library / f"objects/{entry['digest']}.safetensors", tmp_path / f"objects/{copy['digest']}.safetensors")
    (tmp_path / "library.json").write_text(json.dumps(index))

    def device_bytes(folder):
        before, own = live_bytes(), make_simulator("fr3/pick", ALONE, *using(folder))
        scenes = [item.scene for item in draw(own, 8)]
        held = jax.device_put(own.lay_out(scenes)), [simulator.filmer.build_set(scene) for scene in scenes]
        grown = live_bytes() - before
        del held
        return grown

    def live_bytes():
        gc.collect()
        return sum(array.nbytes for array in jax.live_arrays())

    assert 0 < device_bytes(tmp_path) < 1.1 * device_bytes(library)


@pytest.mark.skipif("MBJAX_SAMPLES" not in os.environ, reason="needs the YCB scans")
def test_ycb_scans_are_picked_in_70_percent_of_attempts(make_simulator, draw, attempt, tmp_path):
    add(pathlib.Path(os.environ["MBJAX_SAMPLES"], "objects"), tmp_path)
    simulator = make_simulator("fr3/pick", *using(tmp_path))
    attempts = attempt(simulator, [item.scene for item in draw(simulator, 48)])
    names = np.array([item.scene.props[0].asset.digest for item in attempts])
    failed = np.array([item.failure > 0 for item in attempts])
    assert len(set(names)) == 3
    assert all(failed[names == name].mean() <= 0.3 for name in set(names))
