"""The RB-Y1's states and actions, against section 3 of MolmoBot."""

import numpy as np
import pytest

from mbjax.core.actions import decode_actions

BASE = ["base_x", "base_y", "base_yaw"]
LEFT, RIGHT = ([f"{side}_arm_{i}" for i in range(7)] for side in ("left", "right"))
DELTAS = np.r_[0:10, 11:18]
LEFT_GRIPPER, RIGHT_GRIPPER, TORSO = 10, 18, 19
HOLD = np.zeros(20)
HOLD[[LEFT_GRIPPER, RIGHT_GRIPPER]] = -100


@pytest.fixture(scope="module")
def robot(door_simulator):
    return door_simulator.robot


@pytest.fixture(scope="module")
def postures(robot):
    """Where the joints are measured, and where they started."""
    return np.float32(np.random.default_rng(0).uniform(*robot.limits, (2, robot.model.njnt)))


def named(robot, values, names):
    return np.asarray(values)[..., [robot.model.joint(name).id for name in names]]


def test_the_embodiment_has_the_papers_order_units_and_limits(door_simulator):
    embodiment = door_simulator.embodiment
    shared, units = [*BASE, *LEFT, "left_gripper", *RIGHT, "right_gripper"], ["m", "m", *["rad"] * 8]
    assert [item.name for item in embodiment.action] == [*shared, "torso_1"]
    assert [item.name for item in embodiment.state] == [*shared, "torso_1", "torso_2", "torso_3"]
    assert [item.unit for item in embodiment.action] == [*units, "count", *["rad"] * 7, "count", "rad"]
    assert [item.unit for item in embodiment.state] == [*units, "m", *["rad"] * 7, "m", *["rad"] * 3]
    delta, gripper = ("joint_delta", -0.05, 0.05), ("gripper", -100, 100)
    expected = [*[delta] * 10, gripper, *[delta] * 7, gripper, ("joint_position", 0, 0.738)]
    assert [(item.meaning, item.low, item.high) for item in embodiment.action] == expected
    assert (embodiment.period_s, embodiment.camera_names) == (0.1, ("right_wrist", "head", "left_wrist"))
    assert [camera.name for camera in embodiment.cameras if camera.lens] == ["head"]


def test_the_state_is_absolute_and_a_gripper_reads_as_the_makers_first_finger(robot, postures):
    joints = postures[0].copy()
    for side, closed_m in (("left", 0), ("right", 0.04)):
        joints[[robot.model.joint(f"{side}_finger_{finger}").id for finger in "ab"]] = closed_m
    parts = BASE + LEFT, RIGHT, ["torso_1", "torso_2", "torso_3"]
    left, right, torso = (named(robot, joints, names) for names in parts)
    np.testing.assert_allclose(robot.state(joints), [*left, -0.05, *right, -0.01, *torso], atol=1e-6)


def test_deltas_are_added_to_the_measured_joints_and_the_head_is_held_as_it_started(robot, postures):
    (joints, start), action = postures, HOLD.copy()
    action[DELTAS] = np.linspace(-0.05, 0.05, 17)
    targets = robot.servo_targets(action, joints, start)
    np.testing.assert_allclose(named(robot, targets - joints, BASE + LEFT + RIGHT), action[DELTAS], atol=1e-6)
    np.testing.assert_array_equal(*(named(robot, values, ["head_0", "head_1"]) for values in (targets, start)))
    np.testing.assert_allclose(robot.action(targets, joints), action, atol=1e-4)


@pytest.mark.parametrize(
    ("closed", "expected_m"), [(LEFT_GRIPPER, [0.05, 0.05, 0, 0]), (RIGHT_GRIPPER, [0, 0, 0.05, 0.05])]
)
def test_100_closes_a_gripper_and_minus_100_opens_it(robot, postures, closed, expected_m):
    targets = robot.servo_targets(np.where(np.arange(20) == closed, 100, HOLD), *postures)
    fingers = [f"{side}_finger_{finger}" for side in ("left", "right") for finger in "ab"]
    np.testing.assert_allclose(named(robot, targets, fingers), expected_m, atol=1e-7)


def test_one_absolute_value_sets_the_whole_torso(robot, postures):
    targets = robot.servo_targets(HOLD + 0.3 * np.eye(20)[TORSO], postures[0], robot.vector(robot.home))
    torso = named(robot, targets, [f"torso_{i}" for i in range(6)])
    np.testing.assert_allclose(torso, [0, 0.3, -0.6, 0.3, 0, 0], atol=1e-6)


@pytest.mark.parametrize("mode", ["absolute", "chunk_relative"])
def test_a_policys_deltas_are_clipped_and_never_anchored_to_the_state(door_simulator, robot, postures, mode):
    chunk = np.float32([[0.01] * 20, [-3] * 20])
    commands = decode_actions(door_simulator.embodiment, mode, chunk, robot.state(postures[0]))
    np.testing.assert_allclose(commands[:, DELTAS], [[0.01] * 17, [-0.05] * 17])


def test_in_the_robots_frame_the_base_goes_forward_and_left_wherever_it_faces(make_simulator, robot):
    simulator = make_simulator("rby1/door", "SimConfig.base_frame = 'robot'")
    joints = robot.vector(robot.home | {"base_x": 1, "base_y": 2, "base_yaw": np.pi / 2})
    action = HOLD + np.pad([0.04, 0.01, 0.02], (0, 17))
    targets = simulator.robot.servo_targets(action, joints, joints)
    np.testing.assert_allclose(targets[:3], [0.99, 2.04, np.pi / 2 + 0.02], atol=1e-6)
    np.testing.assert_allclose(simulator.robot.action(targets, joints), action, atol=1e-4)
    assert [item.name for item in simulator.embodiment.action[:3]] == ["base_forward", "base_left", "base_yaw"]
