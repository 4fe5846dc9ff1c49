"""Anubis, the RB-Y1 and the AI Worker under SimVLA's 23 values, against its section 5 and the makers' models."""

import functools
import itertools

import jax
import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mbjax.sim.reference.ai_worker import LINKS, ai_worker
from mbjax.sim.robots.tool_control import DIMENSIONS
from mbjax.sim.robots.two_armed import tool_robot

# Each costs a compilation, and Anubis and the AI Worker already cover six joints and seven.
ALL = ["anubis", pytest.param("rby1", marks=pytest.mark.slow), "ai_worker"]
LEFT, RIGHT, GRIPPERS = slice(0, 9), slice(10, 19), [9, 19]


def posed(model, qpos):
    data = mujoco.MjData(model)
    data.qpos = qpos
    mujoco.mj_forward(model, data)
    return data


def expected_values(robot, joints):
    """From MuJoCo's kinematics. The fingers slide along the frame's x, and its y points away from the camera."""
    data, values = posed(robot.model, joints), np.zeros(23)
    origin, axes = data.body("base").xpos, data.body("base").xmat.reshape(3, 3)
    for side, part in (("left", LEFT), ("right", RIGHT)):
        z, x = data.site(f"{side}_tool").xmat[2::3], data.joint(f"{side}_finger_a").xaxis
        point = data.site(f"{side}_tool").xpos - robot.setback_m * z
        assert np.cross(z, x) @ (data.camera(f"wrist_{side}").xpos - point) < -0.05
        values[part] = (np.array([point - origin, x, np.cross(z, x)]) @ axes).ravel()
    return values


def near_home(robot, seed, spread=0.3):
    noise = np.random.default_rng(seed).uniform(-spread, spread, robot.model.njnt)
    return np.float32(np.clip(robot.vector(robot.home) + noise * (robot.vector(robot.start_noise) > 0), *robot.limits))


@functools.cache
def targets_over_time(name):
    """Under 40 ticks of one action, with the joints always at their last targets."""
    robot = tool_robot(name)

    def run(action, start):
        return jax.lax.scan(lambda held, _: (robot.servo_targets(action, held, held),) * 2, start, length=40)[1]

    compiled = jax.jit(run)
    return lambda action, start: np.asarray(compiled(np.float32(action), start))


def test_the_values_have_the_papers_order():
    arm = ["tool_position"] * 3 + ["tool_rotation_6d"] * 6 + ["gripper"]
    assert [item.meaning for item in DIMENSIONS] == arm + arm + ["base_velocity"] * 3
    assert [DIMENSIONS[i].name for i in (0, 9, 10, 19)] == ["left_x", "left_gripper", "right_x", "right_gripper"]
    for name in ("anubis", "rby1", "ai_worker"):
        assert [mount.name for mount in tool_robot(name).mounts] == ["front", "wrist_left", "wrist_right"]


def test_anubis_has_the_published_chain():
    robot = tool_robot("anubis")
    assert expected_values(robot, robot.vector(robot.home))[10:13] == pytest.approx((0.223, -0.103, 1.035), abs=0.002)
    joints = near_home(robot, 0, 1)
    point, turn = np.array([-0.095, -0.1355, 0.8234]), Rotation.from_euler("x", 10, degrees=True)
    axes = [(0, 0, 1), *[(0, 1, 0)] * 3, (-1, 0, 0), (0, 0, 1)]
    for offset, axis, angle in zip((0, 0.062, 0.3, 0.32, 0.04, 0.027), axes, joints[robot.arm_joints[1]], strict=True):
        point, turn = point + turn.apply((0, 0, offset)), turn * Rotation.from_rotvec(np.multiply(axis, angle))
    turn *= Rotation.from_euler("z", -90, degrees=True)
    point += turn.apply((0, 0, 0.1096))
    np.testing.assert_allclose(expected_values(robot, joints)[RIGHT], [*point, *turn.as_matrix().T[:2].flat], atol=1e-5)
    camera = posed(robot.model, joints).camera("wrist_right")
    np.testing.assert_allclose(turn.inv().apply(camera.xpos - point), (0, -0.11, -0.13), atol=1e-5)
    looking = turn.inv().apply(-camera.xmat[2::3])
    np.testing.assert_allclose(looking, (0, np.sin(np.radians(25)), np.cos(np.radians(25))), atol=1e-5)


@pytest.mark.parametrize("name", ALL)
def test_the_state_is_in_the_bases_frame(name):
    robot = tool_robot(name)
    joints = near_home(robot, 1) + robot.strokes_m[1] / 4
    joints[:3] = 1, 2, np.pi / 2
    expected, before = expected_values(robot, joints), joints - robot.vector({"base_x": 0.005, "base_y": 0.01})
    expected[19:] = 0.25, 0.2, -0.1, 0
    np.testing.assert_allclose(jax.jit(robot.state)(joints, before), expected, atol=1e-5)


@pytest.mark.parametrize("name", ALL)
def test_the_targets_reach_the_commanded_tools_and_drive_an_arc(name):
    robot = tool_robot(name)
    for seed in range(10):
        action = expected_values(robot, near_home(robot, seed))
        wanted = action.copy()
        action[3:6] *= 0.7  # A policy's columns are never quite orthonormal.
        action[6:9] = 0.8 * action[6:9] + 0.1 * action[3:6]
        action[GRIPPERS], action[20:] = (0.51, 0.49), (0.3, 0, 0.6)
        path = targets_over_time(name)(action, start := near_home(robot, 100 + seed, 0.1))
        np.testing.assert_allclose(expected_values(robot, path[-1]), wanted, atol=1e-3)
        np.testing.assert_allclose(path[-1, :3], (0.5 * np.sin(1.2), 0.5 - 0.5 * np.cos(1.2), 1.2), atol=1e-4)
        assert np.abs(np.diff(np.vstack([start, path]), axis=0)).max() < 0.1501
        others = np.setdiff1d(np.arange(3, len(start)), robot.arm_joints)
        np.testing.assert_array_equal(path[-1, others], (start + robot.strokes_m[0])[others])


@pytest.mark.parametrize("name", ALL)
def test_an_arm_comes_to_rest_before_a_goal_out_of_reach_and_holds_for_a_broken_one(name):
    robot = tool_robot(name)
    for seed, goal in enumerate([(1.2, 0.2, 1), (0.95, 0.2, 1), (0.4, 1.2, 0.5), (0.5, 0, 2.2)]):
        action = expected_values(robot, start := near_home(robot, seed))
        action[:3], action[13:19] = goal, 0
        path = start[None]
        for _ in range(4):
            path = targets_over_time(name)(action, path[-1])
        assert np.abs(np.diff(path[-5:], axis=0)).max() < 0.005
        assert np.abs(path - path.clip(*robot.limits)).max() < 1e-6
        np.testing.assert_array_equal(path[-1, robot.arm_joints[1]], start[robot.arm_joints[1]])


@pytest.mark.parametrize("name", ["anubis", "rby1", "ai_worker"])
def test_no_mounting_error_puts_a_lens_inside_a_part(name):
    robot = tool_robot(name)
    model, data = robot.model, posed(robot.model, robot.vector(robot.home))
    errors = np.array(list(itertools.product((-0.01, 0, 0.01), repeat=3)))
    for camera in (data.camera(mount.name) for mount in robot.mounts):
        lenses = camera.xpos + errors @ camera.xmat.reshape(3, 3).T
        for geom in np.flatnonzero(model.geom_group == 2):
            size, box = model.geom_size[geom], model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_BOX
            local = (lenses - data.geom_xpos[geom]) @ data.geom_xmat[geom].reshape(3, 3)
            assert (np.abs(local) > (size if box else size[[0, 0, 1]])).any(1).all(), camera.name


def test_the_ai_worker_has_its_makers_links_limits_inertias_and_pads(robots):
    robot = tool_robot("ai_worker")
    ours, maker = robot.model, ai_worker(robot)
    theirs, rigid = maker.spec.copy().compile(), ~robot.strokes_m.any(0)
    ids = np.array([theirs.joint(item.name).id for item in maker.joints])[rigid]
    np.testing.assert_allclose(ours.jnt_range[rigid], theirs.jnt_range[ids])
    for joints in np.random.default_rng(0).uniform(*robot.limits, (10, ours.njnt)) * rigid:
        qpos = np.zeros(theirs.nq)
        qpos[ids] = joints[rigid]
        mine, yours = posed(ours, joints), posed(theirs, qpos)
        np.testing.assert_allclose(mine.xanchor[rigid], yours.xanchor[ids], atol=1e-5)
        np.testing.assert_allclose(mine.xaxis[rigid], yours.xaxis[ids], atol=1e-6)
        np.testing.assert_allclose(
            mine.qfrc_bias[rigid], yours.qfrc_bias[ids], atol=0.002
        )  # Masses are rounded to 0.1 g.
        for link, body in LINKS.items():
            np.testing.assert_allclose(mine.body(link).xpos, yours.body(body).xpos, atol=1e-5)
    np.testing.assert_allclose(ours.dof_M0[rigid], theirs.dof_M0[ids], rtol=0.02)
    pad = theirs.body("ai_worker/gripper_l_r2").geomadr.item() + 1
    mesh, tool = theirs.mesh(theirs.geom_dataid[pad]), mine.site("left_tool")
    corners = theirs.mesh_vert[mesh.vertadr.item() :][: mesh.vertnum.item()] @ yours.geom_xmat[pad].reshape(3, 3).T
    across = (yours.geom_xpos[pad] + corners - tool.xpos) @ tool.xmat[1::3]
    assert across.min() == pytest.approx(ours.body("left_finger_a").pos[1], abs=1e-4)
