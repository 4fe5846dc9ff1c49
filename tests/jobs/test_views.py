"""Depth, masks and camera matrices, drawn from a data set that holds no images."""

import numpy as np
import pytest
import trimesh

import mbjax
from mbjax.sim import poses

STEPS = [0, 40, 120, -1]


@pytest.fixture(scope="module")
def views(place_dataset):
    return mbjax.Views(place_dataset.folder)


def back_projected(view, row):
    """The point in the world at each pixel, by OpenCV's formula."""
    v, u = np.indices(view.depth_m.shape[1:])
    local = np.stack([u, v, np.ones_like(u)], -1) @ np.linalg.inv(view.intrinsics).T * view.depth_m[row, ..., None]
    return local @ view.world_from_camera[row, :3, :3].T + view.world_from_camera[row, :3, 3]


@pytest.mark.parametrize("episode", [0, 5])
def test_depth_lands_on_the_mesh_of_the_prop_that_the_mask_names(views, place_dataset, stored_scene, episode):
    scene, prop_poses = stored_scene(place_dataset, episode), place_dataset[episode].steps["prop_poses"][STEPS]
    for view in views(episode, STEPS).values():
        assert (view.props >= 0).sum() > 50
        for row, slot in np.ndindex(prop_poses.shape[:2]):
            seen = back_projected(view, row)[view.props[row] == slot]
            corners = scene.props[slot].asset.mesh.corners
            for point in poses.apply(poses.invert(prop_poses[row, slot]), seen[:: len(seen) // 5 + 1]):
                nearest = trimesh.triangles.closest_point(corners, np.tile(point, (len(corners), 1)))
                assert np.nanmin(np.linalg.norm(nearest - point, axis=1)) < 3e-4  # A pixel is some 20 times wider.


def test_the_work_surface_is_level_in_depth(views, place_dataset, stored_scene):
    target = stored_scene(place_dataset, 0).props[0]
    heights_m = back_projected(views(0, [0])["outside"], 0)[..., 2] - target.pose[2] - target.asset.bounds[0, 2]
    assert np.mean(np.abs(heights_m) < 3e-4) > 0.03


def test_points_lie_on_the_target_and_on_the_receptacle(views):
    found = set()
    for view in views(0, STEPS).values():
        for row, slot, number in zip(*np.nonzero(np.isfinite(view.points[..., 0])), strict=True):
            x, y = (view.points[row, slot, number] * view.props.shape[:0:-1]).astype(int)
            assert view.props[row, y, x] == slot
            found.add(slot)
    assert found == {0, 1}


def test_a_slice_and_a_list_of_steps_give_the_same(views):
    np.testing.assert_equal(views(1, np.s_[10:31:10]), views(1, [10, 20, 30]))


def test_stored_frames_need_images(place_dataset):
    with pytest.raises(mbjax.InputError, match="has no images"):
        place_dataset.frames(0, 0)
