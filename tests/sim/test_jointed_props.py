"""Doors and drawers in each back end, against closed forms and against the houses' own mechanisms."""

import functools
import importlib.util

import jax
import mujoco
import numpy as np
import pytest

from mbjax.core.arrays import stack
from mbjax.sim import poses
from mbjax.sim.assets.asset import Asset
from mbjax.sim.assets.things import Thing
from mbjax.sim.houses.build import build_house

NEEDS_WARP = pytest.mark.skipif(importlib.util.find_spec("warp") is None, reason="warp-lang is not installed")
DEVICES = [pytest.param("jax", marks=pytest.mark.slow), pytest.param("warp", marks=[pytest.mark.slow, NEEDS_WARP])]
HINGE, SLIDE, HAND, WALL = range(4)
TICKS, STEP_M = 10, 0.02
CORNER_M = np.array([0.343, 0.297])  # Of the base, at its front left.
PIVOT_M, HALF_THICKNESS_M = np.array([0.41, 0.6]), 0.01


@pytest.fixture(scope="module")
def scenes(door_simulator, open_floor, block):
    """Ahead of the robot: a flap and a drawer at its base's corner, a drawer at its left hand, and a wall."""
    robot, panel = door_simulator.robot, block((HALF_THICKNESS_M, 0.25, 0.05), (0, -0.25, 0))
    solid = panel.asset.colliders.moved(panel.pose)
    flap = Thing(Asset.of([panel.asset.mesh], [solid]), poses.upright((*PIVOT_M, 0.1)))
    hand = robot.posed(robot.vector(robot.home)).tool
    sliding, wall = (True, (1, 0, 0), 0.5), block((0.05, 0.5, 0.1), (0.59, 0, 0.1))
    scenes = [
        open_floor([(flap, False, (0, 0, 1), 1.5)]),
        open_floor([(flap, *sliding)]),
        open_floor([(block((HALF_THICKNESS_M, 0.1, 0.1), hand + np.array([0.1, 0, 0])), *sliding)]),
        open_floor([(flap._replace(pose=poses.upright((3, 3, 1))), *sliding)], [wall]),
    ]
    firm = np.float32([100])  # So that what is pushed stays against the robot, and never coasts ahead.
    return [scene._replace(hinges=scene.hinges._replace(stiffness=firm, damping=firm)) for scene in scenes]


@pytest.fixture(scope="module")
def pushed_on(make_simulator, scenes):
    """The reading after each tick, as the robot drives forward."""

    @functools.cache
    def run(backend):
        simulator = make_simulator(
            "rby1/door", f"PhysicsConfig.backend = {backend!r}", "PhysicsConfig.max_contacts = 24"
        )
        physics, layout = simulator.physics, simulator.lay_out(scenes)
        step = jax.jit(physics.step, compiler_options=physics.compiler_options) if physics.traceable else physics.step
        worlds, targets, readings = physics.load(scenes, layout), layout.setup.joints.copy(), []
        for tick in range(TICKS + 3):  # The last few let it come to rest.
            targets[:, 0] = STEP_M * min(tick + 1, TICKS)
            worlds = step(worlds, targets.copy(), np.ones(len(scenes), bool))
            readings.append(jax.tree.map(np.array, physics.read(worlds)))
        return stack(readings)

    return run


@pytest.mark.parametrize("backend", ["c", *DEVICES])
def test_a_pushed_flap_turns_and_a_pushed_drawer_slides_as_far_as_geometry_says(pushed_on, backend):
    joints, prop_poses = (field[-1] for field in pushed_on(backend).configuration)
    flap, drawer = prop_poses[[HINGE, SLIDE], 0]
    corners_m = CORNER_M + joints[:, :2]
    assert corners_m[HINGE, 0] > PIVOT_M[0] + 0.1
    np.testing.assert_allclose(flap[[0, 1, 2, 4, 5]], [*PIVOT_M, 0.1, 0, 0], atol=1e-5)
    assert (PIVOT_M - corners_m[HINGE]) @ poses.axes(flap)[:2, 0] == pytest.approx(HALF_THICKNESS_M, abs=0.002)
    np.testing.assert_allclose(
        drawer, [corners_m[SLIDE, 0] + HALF_THICKNESS_M, PIVOT_M[1], 0.1, 1, 0, 0, 0], atol=0.002
    )


@pytest.mark.parametrize("backend", ["c", *DEVICES])
def test_contacts_tell_each_hand_from_the_body_and_count_all_else_as_bumps(pushed_on, backend):
    readings = pushed_on(backend)
    assert not readings.fault.any()
    assert np.flatnonzero(readings.contacts.with_robot.any(0)).tolist() == [HINGE, SLIDE, HAND]
    assert np.argwhere(readings.contacts.with_hands.any(0)).tolist() == [[HAND, 0]]
    assert np.flatnonzero(readings.contacts.bumps.any(0)).tolist() == [HINGE, SLIDE, WALL]


@pytest.mark.parametrize("backend", DEVICES)
def test_back_ends_agree_on_the_motion(pushed_on, backend):
    for ours, theirs in zip(pushed_on(backend).configuration, pushed_on("c").configuration, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=0.005)


@pytest.fixture(scope="module")
def mechanisms():
    """One of each kind and each sense of turning."""
    houses = [build_house(np.random.default_rng(seed), range(15)) for seed in range(3)]
    return list({(each.kind, *each.axis): each for house in houses for each in house.mechanisms}.values())


@pytest.fixture
def loaded(door_simulator, open_floor, mechanisms):
    """A world for each mechanism. Its robot stands far away."""
    leaves = [(Thing(each.leaf.asset, each.leaf.pose), each.slides, each.axis, each.travel) for each in mechanisms]
    scenes = [open_floor([leaf]) for leaf in leaves]
    scenes = [scene._replace(setup=scene.setup._replace(base_pose=poses.upright((-9, -9, 0)))) for scene in scenes]
    return door_simulator.physics.load(scenes, door_simulator.lay_out(scenes))


def test_a_props_pose_is_its_mechanisms(door_simulator, mechanisms, loaded):
    assert {each.kind for each in mechanisms} == {"cabinet", "drawer", "oven", "dishwasher", "door"}
    for world, each in enumerate(mechanisms):
        loaded.batch.qpos[world, loaded.template.joints + (not each.slides)] = 0.8 * each.travel
    read = door_simulator.physics.read(loaded).configuration.prop_poses[:, 0]
    for world, each in enumerate(mechanisms):
        model, data, expected = (
            loaded.batch.get_model(world),
            loaded.batch.get_data(world),
            each.pose(0.8 * each.travel),
        )
        data.qpos = loaded.batch.qpos[world]
        mujoco.mj_kinematics(model, data)
        np.testing.assert_allclose(read[world], expected, atol=1e-5)
        np.testing.assert_allclose(np.append(data.body("prop0").xpos, data.body("prop0").xquat), expected, atol=1e-5)


def test_a_force_takes_the_working_joint_to_its_stop_and_leaves_the_locked_one(mechanisms, loaded):
    for world, each in enumerate(mechanisms):
        model, data, first = loaded.batch.get_model(world), loaded.batch.get_data(world), loaded.template.joints
        data.qfrc_applied[first : first + 2] = 40
        mujoco.mj_step(model, data, 250)
        working, locked = data.qpos[first : first + 2][:: 1 if each.slides else -1]
        assert working == pytest.approx(each.travel, abs=0.05)
        assert abs(locked) < 1e-4
