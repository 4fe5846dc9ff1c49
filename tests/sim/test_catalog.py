"""Every category of the procedural catalog, checked against C MuJoCo and against plain geometry."""

import mujoco
import numpy as np
import pytest

from mbjax.sim import poses
from mbjax.sim.assets.catalog import CATEGORIES, build_item
from mbjax.sim.assets.colliders import MAX_PER_PROP, Shape
from mbjax.sim.assets.item import MAX_RECEPTACLE_M, PAINTS
from mbjax.sim.assets.meshes import Look
from mbjax.sim.assets.textures import PATTERNS

VARIANTS = range(3)
MARBLE_RADIUS_M = 0.0075


def named(use):
    return [name for name, category in CATEGORIES.items() if use in category.uses]


def variants(name):
    return [build_item(name, variant) for variant in VARIANTS]


def area_vectors(mesh):
    first, second, third = np.float64(mesh.corners).swapaxes(0, 1)
    return np.cross(second - first, third - first) / 2


def on_a_table(item):
    spec = mujoco.MjSpec()
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(1, 1, 1), pos=(0, 0, item.asset.bounds[0, 2]))
    body = spec.worldbody.add_body()
    for shape, size, pose in zip(*item.asset.colliders, strict=True):
        body.add_geom(type=mujoco.mjtGeom(int(shape)), size=size, pos=pose[:3], quat=pose[3:])
    return spec, body


def after_a_second(spec):
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, round(1 / model.opt.timestep))
    return model, data


def test_the_catalog_is_large():
    assert len(CATEGORIES) >= 120
    assert len(named("pickup")) >= 95
    assert len(named("receptacle")) >= 12


def test_an_unknown_category_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"'mugg'.*mug, "):
        build_item("mugg", 0)


def test_meshes_are_light_on_average():
    assert np.mean([len(build_item(name, 0).asset.mesh.corners) for name in CATEGORIES]) < 220


@pytest.mark.parametrize("name", CATEGORIES)
def test_words_and_paints_are_valid(name):
    category = CATEGORIES[name]
    assert all(noun == noun.lower() for noun in category.nouns)
    assert len(set(category.nouns)) == len(category.nouns)
    assert category.colors
    assert set(category.colors) <= set(PAINTS)
    assert set(category.patterns) <= {"plain", *PATTERNS}


@pytest.mark.parametrize("name", CATEGORIES)
def test_variants_repeat_and_differ(name):
    assert CATEGORIES[name].build(0).asset.digest == build_item(name, 0).asset.digest
    assert len({item.asset.digest for item in variants(name)}) == len(VARIANTS)


@pytest.mark.parametrize("name", CATEGORIES)
def test_meshes_face_outward_and_mostly_take_the_paint(name):
    for item in variants(name):
        mesh = item.asset.mesh
        areas = area_vectors(mesh)
        assert len(areas) <= 400
        assert (mesh.corners[:, 0] * areas).sum() > 0, "the enclosed volume is negative"
        assert ((mesh.normals.sum(1) * areas).sum(1) > 0).all(), "normals disagree with the winding"
        # Hidden faces count too, so this only bounds what is seen.
        painted = np.average(mesh.look == Look.MATERIAL, weights=np.linalg.norm(areas, axis=1))
        assert painted > (0.9 if "receptacle" in item.uses else 0.45)
        assert (np.abs(mesh.uv[mesh.look == Look.IMAGE] - 0.5) < 0.501).all()


@pytest.mark.parametrize("name", CATEGORIES)
def test_items_rest_where_they_are_put(name):
    for item in variants(name):
        shapes = item.asset.colliders.shape
        assert len(shapes) <= MAX_PER_PROP
        for shape, most in {Shape.BOX: 12, Shape.CAPSULE: 3, Shape.SPHERE: 3}.items():
            assert (shapes == shape).sum() <= most
        assert item.asset.mesh.corners[..., 2].min() == pytest.approx(item.asset.bounds[0, 2], abs=0.0015)
        spec, body = on_a_table(item)
        body.add_freejoint()
        model, data = after_a_second(spec)
        np.testing.assert_allclose(model.body_ipos[1], 0, atol=1e-6)  # Single precision.
        assert np.linalg.norm(data.qpos[:3]) < 0.001
        assert 2 * np.arcsin(np.linalg.norm(data.qpos[4:])) < np.radians(1)


@pytest.mark.parametrize("name", named("pickup"))
def test_pickups_fit_the_hand(name):
    for item in variants(name):
        assert (np.ptp(item.asset.bounds, axis=0) <= (0.24, 0.24, 0.2)).all()
        assert np.ptp(item.asset.bounds[:, 2]) >= 0.012
        assert item.mass_kg <= 0.5
        from_above = poses.axes(item.grasps)[:, 2, 2] < -0.8
        central = np.linalg.norm(item.grasps[:, :2], axis=1) < 0.03
        assert from_above.sum() >= 3
        assert (from_above & central).sum() >= 2


@pytest.mark.parametrize("name", named("receptacle"))
def test_receptacles_hold_marbles(name):
    for item in variants(name):
        low, high = item.asset.bounds
        assert (high - low <= MAX_RECEPTACLE_M).all()
        assert item.mass_kg >= 0.15
        spec, _ = on_a_table(item)
        for angle in np.arange(5) * 2 * np.pi / 5:
            start = 0.55 * high[1] * np.array([np.cos(angle), np.sin(angle)])
            marble = spec.worldbody.add_body(pos=(*start, high[2] + MARBLE_RADIUS_M))
            marble.add_freejoint()
            # Stiff, or its fall would carry it through any thin floor, and slow to roll off a flat one.
            marble.add_geom(
                size=(MARBLE_RADIUS_M, 0, 0), priority=1, solref=(0.004, 1), condim=6, friction=(1, 0.005, 0.002)
            )
        heights = after_a_second(spec)[1].qpos[2::7] - MARBLE_RADIUS_M - low[2]
        assert (heights > 0.003).all(), "a marble fell through to the table"
        assert (heights < 0.022).all(), "a marble did not reach the floor"


@pytest.mark.parametrize("name", named("receptacle"))
def test_receptacles_look_as_deep_as_they_are(name):
    asset = build_item(name, 0).asset
    spot = np.array([-0.02, 0.013, 0])  # Off the axes, along which edges run.
    corners = asset.mesh.corners - spot
    edges = np.roll(corners, -1, axis=1) - corners
    over_spot = (corners[..., 0] * edges[..., 1] - corners[..., 1] * edges[..., 0] >= 0).all(1)
    seen_m = corners[over_spot & (area_vectors(asset.mesh)[:, 2] > 0), :, 2].max()
    assert abs(asset.colliders.distances(spot + np.array([[0, 0, seen_m]])).min()) < 0.0015
