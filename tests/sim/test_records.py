"""Each array that an episode records, against MuJoCo's kinematics and contacts."""

import mujoco
import numpy as np
import pytest
import scipy.linalg
from scipy.spatial.transform import Rotation

from mbjax.sim.planning.plan import Phase

ATOL = 2e-5  # Single precision, over a chain of ten links in a house of ten meters.


def matrix(position, axes):
    return np.block([[np.reshape(axes, (3, 3)), np.reshape(position, (3, 1))], [np.eye(4)[3]]])


def from_pose(pose):
    return matrix(pose[:3], Rotation.from_quat(pose[3:], scalar_first=True).as_matrix())


@pytest.fixture(scope="module", params=[0, 7])
def stored(request, place_dataset, stored_scene):
    return stored_scene(place_dataset, request.param), place_dataset[request.param].steps


@pytest.fixture(scope="module")
def tool_at(simulator):
    data = mujoco.MjData(simulator.robot.model)

    def pose(joints):
        data.qpos[:7] = joints[:7]
        mujoco.mj_kinematics(simulator.robot.model, data)
        return matrix(data.site("tool").xpos, data.site("tool").xmat)

    return pose


def test_an_episode_starts_as_its_scene_does_and_has_a_row_for_each_action(stored):
    scene, steps = stored
    assert {len(rows) for rows in steps.values()} == {len(steps["action"])}
    np.testing.assert_array_equal(steps["joints"][0], scene.setup.joints)
    np.testing.assert_allclose(steps["prop_poses"][0], [prop.pose for prop in scene.props], atol=1e-6)


def test_the_state_is_the_arm_and_the_real_grippers_reading(stored):
    steps = stored[1]
    np.testing.assert_array_equal(steps["state"][:, :7], steps["joints"][:, :7])
    reading = np.interp(steps["joints"][:, 7:].sum(1), (0, 0.085), (0.003, 0.824033))
    np.testing.assert_allclose(steps["state"][:, 7], reading, atol=0.01)  # A finger may overshoot its stop a little.


def test_velocities_add_up_to_the_motion(stored):
    steps = stored[1]
    speeds, changes = steps["joint_velocities"][:, :7], np.diff(steps["joints"][:, :7], axis=0)
    errors = changes - 0.066 * (speeds[1:] + speeds[:-1]) / 2
    assert np.linalg.norm(errors) < 0.35 * np.linalg.norm(changes)  # Each tick starts with a jolt that its ends miss.


def test_poses_and_all_forms_of_the_action_follow_from_the_joints(stored, tool_at):
    steps = stored[1]
    np.testing.assert_allclose(steps["action_delta"][:, :7], (steps["action"] - steps["state"])[:, :7], atol=1e-6)
    np.testing.assert_array_equal(steps["action_delta"][:, 7], steps["action"][:, 7])
    for step in range(0, len(steps["action"]), 5):
        measured, commanded = tool_at(steps["joints"][step]), tool_at(steps["action"][step])
        np.testing.assert_allclose(from_pose(steps["tool_pose"][step]), measured, atol=ATOL)
        np.testing.assert_allclose(from_pose(steps["action_pose"][step]), commanded, atol=ATOL)
        linear, angular = np.split(steps["action_twist"][step], 2)
        twist = matrix(linear, np.cross(np.eye(3), angular)) - np.diag([0, 0, 0, 1])
        np.testing.assert_allclose(measured @ scipy.linalg.expm(twist), commanded, atol=ATOL)


def test_camera_poses_are_mujocos(stored, fresh_world):
    scene, steps = stored
    model, data = fresh_world(scene, looks=True)
    for data.qpos[:9], cameras in zip(steps["joints"][::9], steps["camera_poses"][::9], strict=True):
        mujoco.mj_forward(model, data)
        for number, pose in enumerate(cameras):
            camera = data.camera(f"camera{number}")
            np.testing.assert_allclose(from_pose(pose), matrix(camera.xpos, camera.xmat), atol=ATOL)


def test_touching_and_held_are_mujocos_contacts(stored, fresh_world):
    scene, steps = stored
    (model, data), expected = fresh_world(scene), []
    model.geom_margin = 1e-4  # Contacts are measured one physics step before the poses.
    target, robot = model.body("prop0").id, model.body("link0").id
    for data.qpos in np.hstack([steps["joints"], steps["prop_poses"].reshape(len(steps["joints"]), -1)]):
        mujoco.mj_forward(model, data)
        others = {
            root for pair in model.body_rootid[model.geom_bodyid[data.contact.geom]] if target in pair for root in pair
        }
        expected.append((robot in others, others == {robot, target}))
    assert (np.column_stack([steps["touching"], steps["held"]]) != expected).sum(0).max() <= 2
    assert steps["touching"].sum() > steps["held"].sum() > 10


def test_the_planned_grasp_and_goal_are_where_the_hand_and_the_target_go(stored):
    scene, steps = stored
    closed, opened = (np.flatnonzero(steps["phase"] == phase)[-1] for phase in (Phase.CLOSE, Phase.PLACE))
    hand = from_pose(scene.setup.base_pose) @ from_pose(steps["action_pose"][closed])
    np.testing.assert_allclose(from_pose(steps["grasp_pose"][closed]), hand, atol=0.002)
    np.testing.assert_allclose(steps["goal_pose"][opened, :3], steps["prop_poses"][opened, 0, :3], atol=0.015)
    assert not steps["success"][: opened + 1].any()
    assert steps["success"][-20:].all()
