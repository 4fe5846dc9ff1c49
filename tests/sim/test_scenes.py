"""What scenes hold and where it stands."""

import itertools

import mujoco
import numpy as np
import pytest

import mbjax
from mbjax.sim import poses
from mbjax.sim.assets.item import TASK_COLORS
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.simulator import Simulator

SCENES = 120


def apart_m(first, second):
    return np.linalg.norm(first[:2] - second[:2])


@pytest.mark.parametrize("preset", ["quickstart", "fr3/place"])
def test_a_scene_is_a_function_of_its_split_seed_and_number(make_simulator, scene_digest, preset):
    simulator, names = make_simulator(preset), list(itertools.product(Split, (0, 1), range(6)))
    digests = [scene_digest(simulator.sampler.draw(*name).scene) for name in names]
    assert len(set(digests)) == len(names)
    fresh = Simulator(simulator.config).sampler
    assert [scene_digest(fresh.draw(*name).scene) for name in reversed(names)] == digests[::-1]


@pytest.mark.parametrize("preset", ["quickstart", "fr3/pick", "fr3/place_color"])
def test_objects_rest_apart_on_the_work_surface_and_the_robot_touches_nothing(
    make_simulator, draw, fresh_world, preset
):
    for item in draw(make_simulator(preset), 20):
        model, data = fresh_world(item.scene)
        mujoco.mj_step(model, data, 250)
        now, start = data.qpos[9:].reshape(-1, 7), np.array([prop.pose for prop in item.scene.props])
        np.testing.assert_allclose(now[:, :3], start[:, :3], atol=0.002)  # MuJoCo's default contacts are soft.
        assert np.abs((now * start)[:, 3:].sum(1)).min() > np.cos(np.radians(5) / 2)
        pairs = {frozenset(model.body(body).name for body in pair) for pair in model.geom_bodyid[data.contact.geom]}
        assert pairs == {frozenset({"surface", f"prop{slot}"}) for slot in range(len(start))}


@pytest.mark.parametrize(("preset", "nearest_m"), [("fr3/place", 0.15), ("fr3/place_next_to", 0.3)])
def test_distances_are_the_papers(make_simulator, draw, preset, nearest_m):
    scenes = [item.scene for item in draw(make_simulator(preset), SCENES)]
    spacings_m = [apart_m(scene.props[0].pose, scene.props[1].pose) for scene in scenes]
    assert nearest_m <= min(spacings_m) < nearest_m + 0.05
    assert 0.45 < max(spacings_m) <= 0.5
    for scene in scenes:
        target, partner = (poses.apply(poses.invert(scene.setup.base_pose), prop.pose[:3]) for prop in scene.props[:2])
        assert max(np.hypot(*target[:2]), np.hypot(*partner[:2])) <= 0.7
        assert abs(np.arctan2(target[1], target[0])) <= np.pi / 4


def test_a_receptacle_is_low_and_wider_than_the_target(make_simulator, draw):
    for item in draw(make_simulator("fr3/place"), SCENES):
        target, receptacle = (np.ptp(prop.asset.bounds, axis=0) for prop in item.scene.props[:2])
        assert (receptacle <= (0.5, 0.5, 0.15)).all()
        assert np.hypot(*target[:2]) < np.hypot(*receptacle[:2])


def test_the_mount_is_at_the_papers_random_or_fixed_height(make_simulator, draw):
    """Ours is measured from 3 cm above the surface, where the paper's is from each object's own origin."""

    def mounts_m(preset):
        scenes = [item.scene for item in draw(make_simulator(preset), SCENES)]
        tops_m = [scene.props[0].pose[2] + scene.props[0].asset.bounds[0, 2] for scene in scenes]
        return np.array([scene.setup.base_pose[2] for scene in scenes]) - tops_m - 0.03

    random = mounts_m("fr3/place")
    assert -0.471 < random.min() < -0.4
    assert 0.04 < random.max() < 0.081
    np.testing.assert_allclose(mounts_m("fr3/place_fixed_height"), -0.17, atol=1e-5)


def test_the_color_task_has_one_receptacle_twice_in_two_plain_colors(make_simulator, draw):
    simulator = make_simulator("fr3/place_color")
    for item in draw(simulator, 40):
        wanted, twin = item.objects[1:3]
        assert wanted.thing.asset.digest == twin.thing.asset.digest
        assert wanted.color != twin.color
        for own in (wanted, twin):
            np.testing.assert_allclose(own.thing.material.color, TASK_COLORS[own.color], atol=0.09)
            assert own.thing.material.texture.pixels.min() == 255
        assert f"in or on the {wanted.color} " in simulator.describe(item)[0]


def test_the_number_of_distractors_is_a_setting(make_simulator, simulator, draw):
    assert {len(item.scene.props) for item in draw(simulator, SCENES)} == {2, 3, 4, 5}
    alone = make_simulator("fr3/pick", "ObjectsConfig.distractors = (0, 0)", "ObjectsConfig.decor = 0")
    assert {(len(item.scene.props), len(item.scene.decor)) for item in draw(alone, 10)} == {(1, 0)}


def test_objects_on_a_bare_table_differ_in_color(make_simulator, draw):
    for item in draw(make_simulator("quickstart"), 20):
        assert len({own.color for own in item.objects}) == len(item.objects) >= 3


def test_where_an_object_lies_on_a_bare_table_does_not_give_away_the_target(make_simulator, draw):
    spots = np.array(
        [[prop.pose[:2] for prop in item.scene.props[:3]] for item in draw(make_simulator("quickstart"), 600)]
    )
    off_center_m = np.linalg.norm(spots - spots.mean((0, 1)), axis=-1).mean(0)
    assert np.ptp(off_center_m) < 0.01  # Three standard errors.


@pytest.mark.parametrize(
    ("preset", "override", "message"),
    [
        ("quickstart", "TabletopConfig.gap_m = 0.9", "do not fit on the table"),
        ("fr3/pick", "HouseConfig.gap_m = 3.0", r"no_room_for_objects \(ask for fewer"),
        ("quickstart", "CameraConfig.min_share = 0.9", r"not_visible \(lower CameraConfig.min_share"),
        ("fr3/pick", "ObjectsConfig.category_count = 9999", "category_count is 9999, but there are"),
        ("fr3/place", "ObjectsConfig.receptacles = ()", "leaves no receptacle"),
    ],
)
def test_settings_that_allow_no_scene_say_what_to_change(make_simulator, draw, monkeypatch, preset, override, message):
    monkeypatch.setattr("mbjax.sim.scenes.sampler.MAX_REDRAWS", 30)
    with pytest.raises(mbjax.InputError, match=message):
        draw(make_simulator(preset, override), 1)
