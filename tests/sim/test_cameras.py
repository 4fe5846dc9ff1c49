"""Where the five cameras stand, and whether they see what they must."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mbjax
from mbjax.sim import poses
from mbjax.sim.assets import colliders
from mbjax.sim.scenes.scene import Configuration
from mbjax.sim.scenes.visibility import Sightlines

ALL, SCENES = "CameraConfig.outside = 'all'", 100
SHOULDER, ZED_1, ZED_2, GOPRO, WRIST = range(5)


@pytest.fixture(scope="module")
def scenes(make_simulator, draw):
    return [item.scene for item in draw(make_simulator("fr3/pick", ALL), SCENES)]


def assert_fills(values, low, high, slack=0.15):
    """All are in the range, and some are near each of its ends."""
    shares = (np.asarray(values) - low) / np.subtract(high, low)
    assert -1e-3 <= shares.min() <= shares.min(0).max() < slack
    assert 1 + 1e-3 >= shares.max() >= shares.max(0).min() > 1 - slack


def errors(nominal, actual):
    """The shift in meters and the Euler angles in degrees, both in the nominal camera's frame."""
    error = poses.compose(poses.invert(nominal), actual)
    return np.append(error[:3], Rotation.from_quat(error[3:], scalar_first=True).as_euler("XYZ", degrees=True))


def workspace(simulator, scene):
    """Halfway between the hand and the target."""
    hand = poses.apply(scene.setup.base_pose, simulator.robot.posed(scene.setup.joints).tool)
    return (hand + poses.apply(scene.props[0].pose, scene.props[0].asset.bounds.mean(0))) / 2


def test_presets_have_two_of_the_five_cameras_at_the_papers_size(simulator):
    def streams(*overrides):
        cameras = mbjax.data_config("fr3/place", *overrides).sim.cameras
        return [(camera.name, camera.width, camera.height) for camera in cameras.streams(simulator.robot)]

    assert streams() == [("outside", 624, 352), ("wrist", 624, 352)]
    assert streams(ALL) == [(name, 624, 352) for name in ("shoulder", "zed_1", "zed_2", "gopro", "wrist")]


def test_fields_of_view_are_the_papers(scenes):
    fovs_deg = np.degrees([scene.setup.cameras.fov_y_rad for scene in scenes])
    np.testing.assert_allclose(fovs_deg[:, SHOULDER], 71, rtol=1e-6)
    assert_fills(fovs_deg[:, ZED_1:], (64, 64, 137, 48), (72, 72, 140, 56))


def test_mounted_cameras_are_off_by_the_papers_errors(scenes, simulator):
    mount = simulator.robot.model.camera("wrist")
    wrist = [errors(np.append(mount.pos, mount.quat), scene.setup.cameras.pose[WRIST]) for scene in scenes]
    most = np.array([0.015, 0.005, 0.02, 8, 4, 4])
    assert_fills(wrist, -most, most)

    from_base = np.array([0.1, 0.57, 0.66, -0.3633, -0.1241, 0.4263, 0.8191])
    shoulder = [
        errors(poses.compose(scene.setup.base_pose, from_base), scene.setup.cameras.pose[SHOULDER]) for scene in scenes
    ]
    most = np.array([0.05, 0.05, 0.05, 8, 8, 8])
    assert_fills(shoulder, -most, most)


@pytest.mark.parametrize(("camera", "farthest_m"), [(ZED_1, 0.8), (ZED_2, 0.8), (GOPRO, 0.5)])
def test_free_cameras_stand_all_around_the_workspace_and_look_at_it(scenes, simulator, camera, farthest_m):
    places = np.array([scene.setup.cameras.pose[camera] for scene in scenes])
    offsets, axes = places[:, :3] - [workspace(simulator, scene) for scene in scenes], poses.axes(places)
    assert_fills(np.column_stack([np.hypot(*offsets.T[:2]), offsets[:, 2]]), (0.2, 0.05), (farthest_m, 0.6))
    assert np.histogram(np.arctan2(*offsets.T[:2]), 6, (-np.pi, np.pi))[0].min() > 4
    off_aim_m = np.linalg.norm(np.cross(offsets, axes[..., 2]), axis=1)
    assert 0.1 < off_aim_m.max() < 0.1 * np.sqrt(3)
    assert ((offsets * axes[..., 2]).sum(1) > 0).all()
    np.testing.assert_allclose(axes[:, 2, 0], 0, atol=1e-5)  # A level horizon,
    assert (axes[:, 2, 1] > 0).all()  # the right way up.


def test_a_random_outside_camera_is_any_of_the_four(make_simulator, draw):
    drawn = draw(make_simulator("fr3/pick", "CameraConfig.outside = 'random'"), 40)
    ranges_deg = {"shoulder": (70.9, 71.1), "free": (64, 72), "gopro": (137, 140)}
    assert {item.notes["camera"] for item in drawn} == set(ranges_deg)
    for item in drawn:
        low, high = ranges_deg[item.notes["camera"]]
        assert low <= np.degrees(item.scene.setup.cameras.fov_y_rad[0]) <= high


def rendered_shares(simulator, scene):
    """Of the outside picture, for the target and its partner."""
    filmer, start = simulator.filmer, np.array([prop.pose for prop in scene.props])
    frames = filmer.frames(filmer.build_set(scene), Configuration(scene.setup.joints[None], start[None]))
    return [np.mean(frames.segmentation[0, 0] == filmer.first_subject + slot) for slot in (0, 1)]


def test_the_visibility_check_keeps_the_tasks_objects_in_the_picture(make_simulator, simulator, draw):
    def seen(least):
        drawn = draw(make_simulator("fr3/place", f"CameraConfig.min_share = {least}"), 60)
        return np.mean([min(rendered_shares(simulator, item.scene)) > 0.001 for item in drawn])

    assert seen(0.002) >= 0.9  # The estimate is rough, so half of the share counts: eight pixels at this size.
    assert seen(0.0) < 0.85


def test_estimated_shares_are_near_the_rendered_ones(make_simulator, simulator, draw):
    ratios = []
    for item in draw(make_simulator("fr3/place", "CameraConfig.min_share = 0.002"), 60):
        scene, cameras = item.scene, item.scene.setup.cameras
        lines = Sightlines(scene.props, 2, scene.props[0].pose[:3] + 1, colliders.NONE, np.outer((-99, 99), (1, 1, 1)))
        lines.subjects[-1] = lines.subjects[0]  # The hand is not asked about.
        estimates = lines.shares(cameras.pose[0], np.degrees(cameras.fov_y_rad[0]), 120 / 68)[:2]
        ratios += list(rendered_shares(simulator, scene) / estimates)
    assert np.median(ratios) == pytest.approx(1, abs=0.3)
    assert np.mean((np.array(ratios) > 1 / 3) & (np.array(ratios) < 3)) > 0.9


def test_what_is_hidden_or_behind_the_camera_has_no_share(block):
    camera, room = poses.upright((0, 0, 1)), np.outer((-2, 2), (1, 1, 1))  # It looks straight down.

    def share(height_m, surroundings):
        lines = Sightlines([block((0.05, 0.05, 0.05), (0, 0, height_m))], 1, np.array([0.3, 0, 0]), surroundings, room)
        return lines.shares(camera, 90, 1)[0]

    assert share(0, colliders.NONE) == pytest.approx(0.1**2 / 2**2, rel=0.5)
    assert share(0, colliders.box((0.1, 0.1, 0.01), (0, 0, 0.5))) == 0
    assert share(1.5, colliders.NONE) == 0
