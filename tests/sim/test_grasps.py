"""Grasps of simple shapes, against what geometry allows."""

import itertools

import numpy as np
import pytest

from mbjax.sim import poses
from mbjax.sim.assets import colliders
from mbjax.sim.assets.grasps import find_grasps

OPEN_FINGERS = np.array(list(itertools.product((-0.011, 0, 0.011), (-0.05, -0.0425, 0.0425, 0.05), (0.019, 0, -0.02))))
WALLS = [((0.1, 0.003, 0.03), (0, 0.1 * side, 0)) for side in (-1, 1)] + [((0.1, 0.1, 0.003), (0, 0, -0.03))]
SHAPES = {
    "cube": colliders.box((0.02, 0.02, 0.02)),
    "bar": colliders.box((0.08, 0.015, 0.05)),
    "ball": colliders.sphere(0.03),
    "pen": colliders.capsule(0.01, 0.06).moved(poses.turned((0, 0, 0), (0, np.pi / 2, 0))),
    "trough": colliders.join([colliders.box(*wall) for wall in WALLS]),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_open_hand_is_clear_and_closes_on_the_object(name):
    shape = SHAPES[name]
    grasps = find_grasps(shape)
    np.testing.assert_allclose(np.linalg.norm(grasps[:, 3:], axis=1), 1, atol=1e-6)
    between_the_pads = np.array(list(itertools.product((-0.01, 0, 0.01), np.arange(-20, 21) / 500, (0, 0.009, 0.018))))
    for grasp in grasps:
        assert shape.distances(poses.apply(grasp, OPEN_FINGERS)).min() > 0
        assert shape.distances(poses.apply(grasp, between_the_pads)).min() < 0
    from_above = grasps[poses.axes(grasps)[:, 2, 2] < -0.99]
    assert len(from_above)
    assert poses.apply(from_above[:, None], OPEN_FINGERS)[..., 2].min() > shape.bounds()[0, 2]  # Above the table.


def test_a_bar_is_held_across_its_only_narrow_side_and_first_from_above():
    grasps = find_grasps(SHAPES["bar"])
    np.testing.assert_allclose(np.abs(poses.axes(grasps)[:, 1, 1]), 1, atol=1e-5)
    np.testing.assert_allclose(grasps[:, 1], 0, atol=1e-5)
    np.testing.assert_allclose(poses.axes(grasps[0])[:, 2], (0, 0, -1), atol=1e-5)
    assert abs(grasps[0, 0]) < 1e-5


def test_a_trough_is_held_by_a_wall():
    grasps = find_grasps(SHAPES["trough"])
    np.testing.assert_allclose(np.abs(grasps[poses.axes(grasps)[:, 2, 2] < -0.99, 1]), 0.1, atol=0.001)


@pytest.mark.parametrize("shape", [colliders.box((0.05, 0.05, 0.05)), colliders.sphere(0.05)], ids=["cube", "ball"])
def test_what_is_wider_than_the_hand_has_no_grasp(shape):
    assert find_grasps(shape).shape == (0, 7)
