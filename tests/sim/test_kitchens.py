import collections
import dataclasses
import itertools

import numpy as np
import pytest

import mbjax
from mbjax.core.arrays import take
from mbjax.sim import poses
from mbjax.sim.assets.things import Thing, placed_colliders
from mbjax.sim.chores.actor import Actor, GiveUp
from mbjax.sim.chores.chore import Chore
from mbjax.sim.chores.planar import blend_bases, on_floor
from mbjax.sim.chores.surroundings import Floor
from mbjax.sim.kitchens.placements import LAYOUTS, PLACEMENTS
from mbjax.sim.kitchens.plans import numbered_kitchen
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.storage import SceneReader, scene_arrays, scene_parts
from mbjax.sim.simulator import Simulator


@pytest.fixture(scope="module")
def simulator():
    return Simulator(mbjax.data_config("kitchen/anubis/mug_to_sink", "ObjectsConfig.decor = 4").sim)


@pytest.fixture(scope="module")
def drawn(simulator):
    return [simulator.sampler.draw(Split.TRAIN, 0, number) for number in range(10)]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_kitchen_has_every_placement_with_a_floor_and_free_space(layout):
    for number in range(3):
        kitchen = numbered_kitchen(layout, Split.TRAIN, number)
        for name, placement in PLACEMENTS.items():
            own = [place for place in kitchen.places if place.answers_to(name)]
            if name != "wall_cabinet" or layout != "peninsula":  # Its only cabinet may have no wall behind it.
                assert bool(own) == (layout in placement.layouts), name
            assert all(bool(place.mechanism) == bool(placement.closure) for place in own)
        for surface, *_ in kitchen.places:
            corners = np.array(list(itertools.product((-0.9, 0.9), (-0.9, 0.9), [0]))) * (*surface.half_m, 0)
            floor = poses.apply(surface.pose, corners)
            assert kitchen.home.boxes.distances(floor + np.array([0, 0, 0.05])).min() > 0, surface.kind
            if floor[0, 2] > 0:
                assert np.abs(kitchen.home.boxes.distances(floor).min(0)).max() < 1e-4, surface.kind


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_robot_a_meter_wide_can_drive_to_every_door_and_open_it(layout):
    kitchen, rng = numbered_kitchen(layout, Split.TRAIN, 0), np.random.default_rng(0)
    low, high = kitchen.home.boxes.extents()
    floor, fixed = (
        Floor(low[:, :2], high[:, :2]),
        placed_colliders([Thing(*own[:2]) for own in kitchen.home.house.fixtures])[0],
    )
    fronts = [poses.apply(own.surface.pose, (0, own.edge_m + 0.75, 0))[:2] for own in kitchen.places if own.mechanism]
    assert all(floor.route(rng, fronts[0], front, 0.5) is not None for front in fronts[1:])
    for mechanism in kitchen.home.house.mechanisms:
        handle = poses.apply(
            mechanism.pose(np.linspace(0, 0.85 * mechanism.travel, 9)), mechanism.handles[0].grasps[0, :3]
        )
        assert fixed.distances(handle).min() > 0.01, mechanism.kind


def test_scenes_take_turns_at_the_layouts_and_keep_to_their_ranges(drawn):
    assert collections.Counter(own.notes["layout"] for own in drawn) == dict.fromkeys(LAYOUTS, 2)
    mass_kg, center, _, friction = (
        np.concatenate(field) for field in zip(*(own.scene.dynamics for own in drawn), strict=True)
    )
    gains = np.stack([own.scene.setup.gains for own in drawn])
    for values, low, high in ((mass_kg, 0.35, 0.6), (friction, 0.8, 1.1), (center, -0.005, 0.005), (gains, 0.8, 1.2)):
        assert low <= values.min() < (low + high) / 2 < values.max() <= high


def test_a_stored_scene_keeps_its_chore(drawn):
    scene = drawn[0].scene
    arrays, parts = scene_arrays(scene), scene_parts(scene)
    again = scene_arrays(SceneReader(lambda digest: parts[digest].to_arrays())(arrays))
    assert again.keys() == arrays.keys() > {"goals/success", "hinges/start", "setup/gains"}
    assert all(np.array_equal(again[name], arrays[name]) for name in arrays)


def test_a_search_starts_with_its_target_behind_every_camera(simulator, drawn):
    for scene in (own.scene for own in drawn):
        setup = scene.setup
        links = poses.compose(setup.base_pose, simulator.robot.posed(setup.joints).links[setup.cameras.link])
        x, y, z = poses.apply(poses.invert(poses.compose(links, setup.cameras.pose)), scene.props[0].pose[:3]).T
        # By ten degrees more than the angle to a picture's corner.
        assert (np.arctan2(np.hypot(x, y), -z) > np.arctan(np.tan(setup.cameras.fov_y_rad / 2) * 5 / 3) + 0.17).all()


def test_the_first_turn_of_a_search_is_the_same_wherever_the_target_is(simulator, drawn):
    chore, layouts, directions = Chore(simulator.config.kitchen), simulator.lay_out([own.scene for own in drawn]), set()

    def first_second(layout, bearing_rad):
        moved = layout.prop_poses.copy()
        moved[0, :3] = poses.apply(layout.setup.base_pose, (2 * np.cos(bearing_rad), 2 * np.sin(bearing_rad), 0.9))
        motions = chore.acts[0].skill.run(
            Actor(simulator.robot, chore.cast, layout._replace(prop_poses=moved)), chore.acts[0].call
        )
        return np.concatenate([motion.base[:, 1] for motion in itertools.islice(motions, 2)])[:20]

    for layout in (take(layouts, world) for world in range(6)):
        left, behind, right = (first_second(layout, bearing_rad) for bearing_rad in (1.8, np.pi, -1.8))
        np.testing.assert_allclose(left, behind, atol=1e-9)
        np.testing.assert_allclose(left, right, atol=1e-9)
        directions.add(np.sign(left[-1, 2] - left[0, 2]))
    assert directions == {-1, 1}

    kitchen = simulator.config.kitchen
    chore = Chore(dataclasses.replace(kitchen, pace=dataclasses.replace(kitchen.pace, search="left")))
    for layout in (take(layouts, world) for world in range(6)):
        assert np.diff(first_second(layout, -1.8)[:, 2]).min() > -1e-9


@pytest.mark.slow
def test_the_expert_gives_up_on_what_has_no_grasp():
    too_wide = "KitchenConfig.objects = {'object': {'categories': ['tissue box'], 'on': 'table'}}"
    simulator = Simulator(mbjax.data_config("kitchen/anubis/pick_up", too_wide).sim)
    chore, layout = (
        Chore(simulator.config.kitchen),
        simulator.lay_out([simulator.sampler.draw(Split.TRAIN, 0, 0).scene]),
    )
    with pytest.raises(GiveUp):
        next(chore.acts[0].skill.run(Actor(simulator.robot, chore.cast, take(layout, 0)), chore.acts[0].call))


def test_a_route_goes_round_an_island_or_is_refused():
    walls = [((0, 0), (5, 0)), ((0, 0), (0, 5)), ((5, 0), (5, 5)), ((0, 5), (5, 5))]
    low, high = np.array([*walls, ((1.5, 2), (3.5, 3))], float).swapaxes(0, 1)
    floor, start, end = Floor(low, high), np.array([2.5, 1.0]), np.array([2.5, 4.0])
    for seed in range(5):
        route = floor.route(np.random.default_rng(seed), start, end, 0.5)
        along = np.linspace(route[:-1], route[1:], 200).reshape(-1, 1, 2)
        assert np.linalg.norm(along - along.clip(low, high), axis=-1).min() > 0.49
        np.testing.assert_array_equal(route[[0, -1]], [start, end])
    assert floor.route(np.random.default_rng(0), start, end, 0.8) is None


def test_a_base_that_swings_a_door_keeps_its_distance_from_the_hinge():
    hinge, start = np.array([1.0, 2, 0]), np.array([0.3, 1.5, 3.0])
    end = np.append(poses.apply(poses.upright(hinge, 1.4), (start - hinge) * (1, 1, 0))[:2], 4.4 - 2 * np.pi)
    seen = poses.apply(poses.invert(on_floor(blend_bases(start, end, np.linspace(0, 1, 7)))), hinge)
    np.testing.assert_allclose(seen, seen[[0] * 7], atol=1e-9)
