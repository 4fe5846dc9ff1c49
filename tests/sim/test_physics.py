"""Each back end against the others and against closed forms, and the template against models compiled afresh."""

import functools
import importlib.util

import jax
import mujoco
import numpy as np
import pytest

from mbjax.core.arrays import take
from mbjax.core.control import Failure
from mbjax.sim import poses
from mbjax.sim.assets import colliders
from mbjax.sim.assets.asset import Asset
from mbjax.sim.planning.collision import Obstacles
from mbjax.sim.robots.robot import COLLIDER_GROUP
from mbjax.sim.rollout import Limits

NEEDS_WARP = pytest.mark.skipif(importlib.util.find_spec("warp") is None, reason="warp-lang is not installed")
BACKENDS = ["c", "jax", pytest.param("warp", marks=NEEDS_WARP)]
# On a CPU, whole episodes take these a minute each.
SLOW_BACKENDS = [
    pytest.param("jax", marks=pytest.mark.slow),
    pytest.param("warp", marks=[pytest.mark.slow, NEEDS_WARP]),
]
HOLD_TICKS = 31  # Two seconds.
BLOCK, CAN, BALL, MISS, BROKEN = range(5)
APART, ON_TOP, UNDER, SLOPE, PINCHED, FALLING, CROWDED = range(7)
SLOPE_DEG, SETTLING_TICKS = 15, 12
TARGET_N, PARTNER_N = 0.1 * 9.81, 0.2 * 9.81


@pytest.fixture(scope="module")
def simulator_on(make_simulator):
    few = ("TabletopConfig.objects = (2, 2)", "PhysicsConfig.max_contacts = 32")  # MJX on a CPU pays for every slot.
    return lambda backend: make_simulator(
        "quickstart", f"PhysicsConfig.backend = {backend!r}", "SimConfig.max_steps = 200", *few
    )


@pytest.fixture(scope="module")
def picks(simulator_on, draw, attempt):
    """The expert's picks of each shape, each then held. One more never closes the hand, and one starts with NaN."""
    drawn = draw(simulator_on("c"), 30)
    shapes = ("block", "can", "ball", "block", "block")
    scenes = [next(item.scene for item in drawn if item.objects[0].nouns[0] == shape) for shape in shapes]
    rows = [item.steps["executed"][:-1] for item in attempt(simulator_on("c"), scenes)]
    actions = [np.pad(own, ((0, HOLD_TICKS), (0, 0)), "edge") for own in rows]
    actions[MISS][:, -1] = 0
    setup = scenes[BROKEN].setup
    scenes[BROKEN] = scenes[BROKEN]._replace(setup=setup._replace(joints=setup.joints * np.float32([np.nan] + [1] * 8)))
    return scenes, actions


@pytest.fixture(scope="module")
def played_on(simulator_on, picks, play):
    return functools.cache(lambda backend: play(simulator_on(backend), *picks))


@pytest.mark.parametrize("backend", ["c", *SLOW_BACKENDS])
def test_a_lifted_object_stays_held_and_a_resting_one_stays_put(played_on, backend):
    for _, steps in played_on(backend)[:MISS]:
        target, other = steps["prop_poses"].swapaxes(0, 1)
        assert steps["success"][-HOLD_TICKS:].all()
        assert np.ptp(target[-HOLD_TICKS + 6 :, 2]) < 0.001  # Once the arm's own lag has died away.
        assert np.abs(other[:, :3] - other[0, :3]).max() < 5e-4


@pytest.mark.parametrize("backend", ["c", *SLOW_BACKENDS])
def test_back_ends_agree_on_the_outcome(played_on, backend):
    assert [result.failure for result, _ in played_on(backend)] == [None, None, None, "goal_not_met", "nan"]


@pytest.mark.parametrize("backend", SLOW_BACKENDS)
def test_back_ends_agree_on_the_motion(played_on, backend):
    for (_, ours), (_, theirs) in zip(played_on(backend)[:BROKEN], played_on("c")[:BROKEN], strict=True):
        np.testing.assert_allclose(ours["joints"], theirs["joints"], atol=0.01)
        np.testing.assert_allclose(ours["prop_poses"][..., :3], theirs["prop_poses"][..., :3], atol=0.003)
        assert (ours["held"] != theirs["held"]).sum() <= 1


@pytest.fixture(scope="module")
def still_lifes(simulator, workbench, block):
    """A 4 cm cube and a 2 cm slab, arranged in each of the named ways."""
    cube, slab = (0.02, 0.02, 0.02), (0.05, 0.05, 0.01)
    aside, slope = block(slab, (0.6, 0.3, 1.01)), poses.turned((0.6, 0, 1), np.radians([SLOPE_DEG, 0, 0]))

    def on_slope(half_m, height_m):
        return block(half_m, poses.apply(slope, (0, 0, height_m)), (SLOPE_DEG, 0, 0))

    joints = simulator.robot.vector(simulator.robot.home | {"left_finger": 0.0225, "right_finger": 0.0225})
    tool = simulator.robot.posed(joints).tool + np.array([0, 0, 1])
    feet = [colliders.box((0.005,) * 3, (0.02 * x, 0.02 * y, 0)) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    centipede = block(cube, (0.6, 0, 1.0049))
    centipede = centipede._replace(asset=Asset.of([centipede.asset.mesh], feet))
    return [
        workbench([block(cube, (0.6, 0, 1.02)), aside]),
        workbench([block(cube, (0.6, 0.3, 1.04)), aside]),
        workbench([block(slab, (0.6, 0, 1.01)), block(cube, (0.6, 0, 1.04))]),
        workbench([on_slope(cube, 0.04), on_slope(slab, 0.01)], table=on_slope((0.2, 0.2, 0.02), -0.02)),
        workbench([block(cube, tool), aside], joints=joints),
        workbench([block(cube, (0.6, 0, 9)), aside]),
        workbench([centipede, aside]),
    ]


@pytest.fixture(scope="module")
def readings_on(simulator_on, still_lifes):
    """After each tick of the still lifes as they settle. For each of `pauses`, all then stop but one."""

    @functools.cache
    def run(backend, pauses=0):
        simulator, step = simulator_on(backend), stepper(backend)
        layout = simulator.lay_out(still_lifes)
        worlds, targets = simulator.physics.load(still_lifes, layout), layout.setup.joints.copy()
        targets[PINCHED, 7:], targets[FALLING, 0], readings = 0.0425, 1, []
        for tick in range(SETTLING_TICKS + pauses):
            paused = 1 <= tick <= pauses
            worlds = step(worlds, targets, (np.arange(len(targets)) == APART) | (not paused))
            readings.append(jax.tree.map(np.array, simulator.physics.read(worlds)))
        return readings

    @functools.cache
    def stepper(backend):
        physics = simulator_on(backend).physics
        return jax.jit(physics.step, compiler_options=physics.compiler_options) if physics.traceable else physics.step

    return run


@pytest.mark.parametrize("backend", BACKENDS)
def test_contact_forces_are_the_weights_that_they_carry(readings_on, backend):
    contacts, both_n = take(readings_on(backend)[-1].contacts, slice(CROWDED)), TARGET_N + PARTNER_N
    from_partner_n = [0, TARGET_N, -PARTNER_N, TARGET_N, 0, 0]
    from_surface_n = [(TARGET_N, PARTNER_N), (0, both_n), (both_n, 0), (0, both_n), (0, PARTNER_N), (0, PARTNER_N)]
    for measured, upward_n in ((contacts.partner_force, from_partner_n), (contacts.surface_force, from_surface_n)):
        np.testing.assert_allclose(measured, np.multiply.outer(upward_n, (0, 0, 1)), atol=0.02)  # 2% of the cube.


@pytest.mark.parametrize("backend", BACKENDS)
def test_contacts_tell_the_robot_from_everything_else(readings_on, backend):
    contacts = take(readings_on(backend)[-1].contacts, slice(CROWDED))
    assert np.flatnonzero(contacts.with_robot).tolist() == np.flatnonzero(contacts.with_hands).tolist() == [PINCHED]
    assert np.flatnonzero(contacts.with_others).tolist() == [APART, ON_TOP, UNDER, SLOPE]


@pytest.mark.parametrize("backend", BACKENDS)
def test_contact_points_lie_where_the_two_meet_with_normals_into_the_target(readings_on, still_lifes, backend):
    contacts = readings_on(backend)[-1].contacts
    assert not contacts.partner_normals[[APART, PINCHED, FALLING]].any()
    for world, cube, sign in ((ON_TOP, 0, 1), (UNDER, 1, -1), (SLOPE, 0, 1)):
        real, pose = contacts.partner_normals[world].any(1), still_lifes[world].props[cube].pose
        assert real.sum() >= 3
        assert np.abs(contacts.partner_normals[world, real] - sign * poses.axes(pose)[:, 2]).max() < 0.01
        local = poses.apply(poses.invert(pose), contacts.partner_points[world, real])
        np.testing.assert_allclose(local[:, 2], -0.02, atol=0.001)
        assert np.abs(local[:, :2]).max() < 0.021


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_world_that_is_not_needed_stays_as_it_was_and_then_goes_on_as_if_never_stopped(readings_on, backend):
    unbroken, paused, others = readings_on(backend), readings_on(backend, 3), np.s_[APART + 1 : CROWDED]
    assert np.abs(paused[0].joint_velocities[FALLING]).max() > 0.1
    for tick in (1, 2, 3):
        jax.tree.map(np.testing.assert_array_equal, take(paused[tick], others), take(paused[0], others))
    jax.tree.map(np.testing.assert_array_equal, *(take(own[-1].configuration, others) for own in (paused, unbroken)))


@pytest.mark.parametrize("backend", BACKENDS)
def test_too_many_contacts_are_a_fault_of_that_world_and_it_stays(readings_on, backend):
    for reading in readings_on(backend, 3):
        assert reading.fault.tolist() == [Failure.NONE] * CROWDED + [Failure.CONTACT_OVERFLOW]


def test_a_prop_that_has_fallen_asleep_still_reports_its_weight(simulator_on, still_lifes):
    physics, layout = simulator_on("c").physics, simulator_on("c").lay_out(still_lifes[:UNDER])
    worlds = physics.load(still_lifes[:UNDER], layout)
    for _ in range(60):
        worlds = physics.step(worlds, layout.setup.joints, np.ones(UNDER, bool))
    contacts = physics.read(worlds).contacts
    assert contacts.partner_force[ON_TOP, 2] == pytest.approx(TARGET_N, rel=0.02)
    assert contacts.surface_force[APART, :, 2] == pytest.approx([TARGET_N, PARTNER_N], rel=0.02)
    assert contacts.with_others.all()


def test_the_rollout_lowers_for_tpu(simulator_on, picks):
    simulator, scenes = simulator_on("jax"), picks[0][:1]
    rollout, layout = simulator.rollout, simulator.lay_out(scenes)
    leaves, structure = jax.tree.flatten(rollout.start(scenes, layout, simulator.expert(layout).controller))

    def ticks(layout, leaves):
        fixed = layout, jax.vmap(Obstacles.of)(layout.boxes), Limits(200, careful=False)
        return jax.tree.leaves(rollout.scan(fixed, structure.unflatten(leaves), ticks=8))

    exported = jax.export.export(jax.jit(ticks), platforms=["tpu"])(layout, leaves)
    assert exported.platforms == ("tpu",)
    assert "callback" not in exported.mlir_module()


def test_a_loaded_world_has_the_constants_of_a_fresh_compile(make_simulator, draw, fresh_world):
    simulator = make_simulator("fr3/place")
    scenes = [item.scene for item in draw(simulator, 8)]
    template, batch, *_ = simulator.physics.load(scenes, simulator.lay_out(scenes))
    for world, scene in enumerate(scenes):
        loaded, (fresh, fresh_data) = batch.get_model(world), fresh_world(scene)
        loaded_data = batch.get_data(world)
        mujoco.mj_kinematics(loaded, loaded_data)
        np.testing.assert_allclose(loaded.dof_invweight0[: fresh.nv], fresh.dof_invweight0, rtol=1e-5)
        np.testing.assert_allclose(loaded.dof_damping[:9], fresh.dof_damping[:9] * scene.setup.damping, rtol=1e-6)
        for prop in range(len(scene.props)):
            ours, theirs = template.prop_bodies[prop], fresh.body(f"prop{prop}").id
            for field in ("body_mass", "body_inertia", "body_invweight0"):
                np.testing.assert_allclose(getattr(loaded, field)[ours], getattr(fresh, field)[theirs], rtol=1e-5)
            slots = [geom for geom in template.prop_geoms[prop] if loaded.geom_contype[geom]]
            geoms = np.flatnonzero((fresh.geom_bodyid == theirs) & (fresh.geom_group == COLLIDER_GROUP))
            geoms = geoms[fresh.geom_type[geoms].argsort(kind="stable")]  # As the slots are.
            for field in ("geom_type", "geom_rbound", "geom_aabb"):
                np.testing.assert_allclose(getattr(loaded, field)[slots], getattr(fresh, field)[geoms], atol=1e-7)
            np.testing.assert_allclose(loaded.geom_friction[slots, 0], fresh.geom_friction[geoms, 0])
            np.testing.assert_allclose(loaded_data.geom_xpos[slots], fresh_data.geom_xpos[geoms], atol=1e-6)
            np.testing.assert_allclose(loaded_data.geom_xmat[slots], fresh_data.geom_xmat[geoms], atol=1e-5)
