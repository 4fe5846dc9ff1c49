import itertools

import mujoco
import numpy as np
import pytest

import mbjax
from mbjax.core.arrays import tree_digest
from mbjax.sim.assets import meshes
from mbjax.sim.assets.objects import CATEGORIES
from mbjax.sim.scenes.tabletop import Split
from mbjax.sim.simulator import Simulator
from mbjax.sim.standalone import scene_spec


def test_a_scene_is_a_function_of_its_split_seed_and_number(simulator):
    names = list(itertools.product(Split, (0, 1), range(10)))
    digests = [tree_digest(simulator.tabletop.draw(*name).scene) for name in names]
    assert len(set(digests)) == len(names)
    fresh = Simulator(simulator.config).tabletop
    assert [tree_digest(fresh.draw(*name).scene) for name in reversed(names)] == digests[::-1]


def test_evaluation_shares_no_object_table_or_texture_with_training(simulator):
    def used(split):
        scenes = [item.scene for item in simulator.draw_scenes(split, 0, range(300))]
        assets = {int(asset) for scene in scenes for asset in (*scene.props.asset, scene.fixtures.asset[-1])}
        return assets, {int(texture) for scene in scenes for texture in scene.fixtures.texture if texture}

    for trained_on, held_out in zip(used(Split.TRAIN), used(Split.EVALUATION), strict=True):
        assert len(held_out) >= 5
        assert not trained_on & held_out


def test_three_or_more_objects_with_names_of_their_own_rest_apart_on_the_table(simulator):
    for scene, names in simulator.draw_scenes(Split.TRAIN, 0, range(20)):
        assert len({name.split()[0] for name in names}) == len(names) >= 3
        model = scene_spec(simulator.robot, simulator.bank, scene).compile()
        data = mujoco.MjData(model)
        data.qpos[:9] = data.ctrl = scene.joints
        mujoco.mj_step(model, data, 100)
        np.testing.assert_allclose(data.qpos[9:].reshape(-1, 7), scene.props.pose, atol=5e-4)
        table = model.body(f"thing{len(names) + 3}").id
        assert all(table in bodies for bodies in model.geom_bodyid[data.contact.geom])


def test_where_an_object_lies_does_not_give_away_the_target(simulator):
    spots = [item.scene.props.pose[:3, :2] for item in simulator.draw_scenes(Split.TRAIN, 0, range(600))]
    off_center_m = np.linalg.norm(spots - np.mean(spots, (0, 1)), axis=-1).mean(0)
    assert np.ptp(off_center_m) < 0.012  # Three standard errors.


def test_objects_that_cannot_fit_are_refused():
    config = mbjax.data_config("fr3/pick", "TabletopConfig.gap_m = 0.9")
    with pytest.raises(mbjax.InputError, match="do not fit on the table"):
        Simulator(config.sim).draw_scenes(Split.TRAIN, 0, [0])


@pytest.mark.parametrize("category", CATEGORIES)
def test_colliders_match_the_looks(category):
    """In every direction, the colliders reach as far as the meshes do."""
    asset = CATEGORIES[category].draw(np.random.default_rng(0))
    directions = np.random.default_rng(1).normal(size=(3, 200))
    directions /= np.linalg.norm(directions, axis=0)

    def reach(parts):
        return (np.concatenate([part.corners for part in parts]).reshape(-1, 3) @ directions).max(0)

    solids = [meshes.box(item.size) if item.size[1] else meshes.capsule(item.size[0], 0) for item in asset.colliders]
    solids = [solid.moved(item.pose) for solid, item in zip(solids, asset.colliders, strict=True)]
    np.testing.assert_allclose(reach(solids), reach(asset.meshes), atol=0.0025)


@pytest.mark.parametrize(
    ("mesh", "volume"),
    [(meshes.box((1, 2, 3)), 48), (meshes.cylinder(1, 2, 64), 4 * np.pi), (meshes.capsule(1, 1, 64), 10 / 3 * np.pi)],
)
def test_meshes_are_closed_and_face_outward(mesh, volume):
    assert np.linalg.det(mesh.corners + 5).sum() / 6 == pytest.approx(volume, rel=0.01)
    assert ((mesh.normals * mesh.corners).sum(-1) > 0).all()
