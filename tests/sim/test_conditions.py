import jax
import numpy as np
import pytest

import mbjax
from mbjax.sim import poses
from mbjax.sim.assets import textures
from mbjax.sim.scenes.arrangement import VARIANTS, Split
from mbjax.sim.scenes.conditions import draw_under
from mbjax.sim.scenes.storage import scene_arrays
from mbjax.sim.simulator import Simulator

LOOKS = ("color", "texture", "texture_size_m", "gloss", "shininess")


def pairs(simulator, condition, count):
    return [[drawn.scene for drawn in draw_under(condition, simulator.sampler, 0, number)] for number in range(count)]


def changed(before, after):
    ours, theirs = scene_arrays(before), scene_arrays(after)
    return {name for name in ours if not np.array_equal(ours[name], theirs[name])}


def bearing_deg(scene, point):
    x, y, _ = poses.apply(poses.invert(scene.setup.base_pose), point)
    return abs(np.degrees(np.arctan2(y, x)))


@pytest.fixture(scope="module")
def kitchen():
    return Simulator(mbjax.data_config("kitchen/anubis/mug_to_table").sim)


def test_in_distribution_is_the_evaluation_scene(simulator, draw):
    for drawn, (_, scene) in zip(draw(simulator, 2, Split.EVALUATION), pairs(simulator, "id", 2), strict=True):
        assert not changed(drawn.scene, scene)


def test_another_look_changes_only_furniture_and_light_to_what_training_never_has(simulator, make_simulator, draw):
    for own in (simulator, make_simulator("quickstart")):
        tints = [drawn.scene.lighting.ambient for drawn in draw(own, 8)]
        for before, after in pairs(own, "look", 3):
            assert changed(before, after) <= {"lighting/ambient", "lighting/color", *(f"fixtures/{i}" for i in LOOKS)}
            assert after.lighting.ambient.min() / after.lighting.ambient.max() < 0.7
            assert not {*(item.material.texture.digest for item in before.fixtures)} & {
                item.material.texture.digest for item in after.fixtures
            }
        assert (np.min(tints, 1) / np.max(tints, 1) > 0.84).all()


@pytest.mark.slow
def test_a_door_with_another_look_still_matches_its_neighbors():
    known = {textures.pattern(name, variant).digest for name in textures.PATTERNS for variant in range(VARIANTS)}
    for before, after in pairs(Simulator(mbjax.data_config("kitchen/anubis/open_drawer").sim), "look", 4):
        alike = [
            [item.material.color == own.props[0].material.color for item in own.fixtures] for own in (before, after)
        ]
        assert alike[0] == alike[1]
        assert any(alike[1])
        assert after.props[0].material.texture.digest not in known


def test_moved_objects_lie_beside_the_range_of_a_bare_table(make_simulator):
    side_m = max(make_simulator("quickstart").config.tabletop.sideways_m)
    for before, after in pairs(make_simulator("quickstart"), "moved", 6):
        assert changed(before, after) <= {"props/pose", "setup/cameras/pose"}
        assert all(
            abs(old.pose[1]) < side_m < abs(new.pose[1]) for old, new in zip(before.props, after.props, strict=True)
        )


def test_in_a_house_the_target_lies_further_to_the_side(simulator):
    for before, after in pairs(simulator, "moved", 3):
        assert all(name.startswith(("setup/base_pose", "setup/cameras")) for name in changed(before, after))
        target = before.props[0].pose[:3]
        assert bearing_deg(before, target) < 45 < bearing_deg(after, target) < 60


def test_in_a_kitchen_objects_lie_further_back_and_loose_furniture_stands_off_the_wall(kitchen):
    for before, after in pairs(kitchen, "moved", 3):
        assert not any(name.endswith((*LOOKS, "asset")) or "dynamics" in name for name in changed(before, after))
        shifts = jax.tree.map(np.subtract, *([item.pose for item in own.fixtures] for own in (after, before)))
        loose = np.unique(np.round([shift for shift in shifts if shift.any()], 4), axis=0)
        assert len(loose) == 3
        assert (np.linalg.norm(loose, axis=1) > 0.15).all()
        # The table's place goes with the table, and the mug is further from where a robot parks.
        mug, table = (before.goals.roles.prop == 0).argmax(), (before.goals.roles.prop < 0).argmax()
        assert np.abs(loose - (after.goals.roles.pose - before.goals.roles.pose)[table]).max(1).min() < 1e-3
        far_m = [np.linalg.norm(own.props[0].pose[:2] - own.goals.roles.parking[mug, :2]) for own in (before, after)]
        front_m = kitchen.robot.footprint_m[1] + 0.12 + before.props[0].asset.radius_m
        assert far_m[0] < front_m + 0.15 + 0.03
        assert far_m[1] > max(far_m[0], front_m + 0.15)
