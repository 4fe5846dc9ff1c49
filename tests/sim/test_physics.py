"""Each back end against the others, and the template against models compiled afresh."""

import dataclasses
import functools
import importlib.util

import jax
import mujoco
import numpy as np
import pytest

import mbjax
from mbjax.core.control import Failure, Playback
from mbjax.sim.physics.loading import load_batch
from mbjax.sim.robots.robot import COLLIDER_GROUP
from mbjax.sim.scenes.tabletop import Split
from mbjax.sim.simulator import Simulator
from mbjax.sim.standalone import scene_spec

NEEDS_WARP = pytest.mark.skipif(importlib.util.find_spec("warp") is None, reason="warp-lang is not installed")
DEVICE_BACKENDS = ["jax", pytest.param("warp", marks=NEEDS_WARP)]
BACKENDS = ["c", *DEVICE_BACKENDS]
HOLD_TICKS = 31  # Two seconds.
BLOCK, CAN, BALL, MISS, BROKEN = range(5)


@functools.cache
def simulator_on(backend, *overrides):
    few = ("TabletopConfig.objects = (2, 2)", "PhysicsConfig.max_contacts = 32")  # MJX on a CPU pays for every slot.
    return Simulator(mbjax.data_config("quickstart", f"PhysicsConfig.backend = {backend!r}", *few, *overrides).sim)


@functools.cache
def trials():
    """The expert's picks of each shape, each then held. One more never closes the hand, and one starts with NaN."""
    simulator = simulator_on("c")
    drawn = simulator.draw_scenes(Split.TRAIN, 0, range(30))
    chosen = [next(item.scene for item in drawn if item.names[0].endswith(kind)) for kind in ("block", "can", "ball")]
    scenes = simulator.batch([*chosen, chosen[BLOCK], chosen[BLOCK]])
    outcome, steps = simulator.rollout.run(simulator.bank, scenes, simulator.expert(scenes), 200)
    rows = np.minimum(np.arange(outcome.length.max()), outcome.length[:, None] - 1)
    actions = np.take_along_axis(steps.executed, rows[..., None], axis=1)
    actions[MISS, :, -1] = 0
    scenes.joints[BROKEN, 0] = np.nan
    return scenes, Playback(actions, outcome.length + HOLD_TICKS)


@functools.cache
def played_on(backend):
    simulator = simulator_on(backend)
    return simulator.rollout.run(simulator.bank, *trials(), 200)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_lifted_object_stays_held_and_a_resting_one_stays_put(backend):
    outcome, steps = played_on(backend)
    for world in (BLOCK, CAN, BALL):
        end = outcome.length[world]
        target, other = steps.configuration.prop_poses[world, : end + 1].swapaxes(0, 1)
        assert steps.success[world, end - HOLD_TICKS : end + 1].all()
        assert np.ptp(target[-HOLD_TICKS + 6 :, 2]) < 0.001  # Once the arm's own lag has died away.
        np.testing.assert_allclose(other[:, :3], np.broadcast_to(other[0, :3], (end + 1, 3)), atol=5e-4)


@pytest.mark.parametrize("backend", BACKENDS)
def test_back_ends_agree_on_the_outcome(backend):
    expected = [Failure.NONE, Failure.NONE, Failure.NONE, Failure.GOAL_NOT_MET, Failure.NAN]
    assert played_on(backend)[0].failure.tolist() == expected


@pytest.mark.parametrize("backend", DEVICE_BACKENDS)
def test_back_ends_agree_on_the_motion(backend):
    ours, reference = (played_on(name)[1].configuration for name in (backend, "c"))
    shared = np.s_[:BROKEN, : played_on("c")[0].length[:BROKEN].min()]
    np.testing.assert_allclose(ours.joints[shared], reference.joints[shared], atol=0.01)
    np.testing.assert_allclose(ours.prop_poses[shared][..., :3], reference.prop_poses[shared][..., :3], atol=0.003)


@pytest.mark.parametrize("backend", BACKENDS)
def test_too_many_contacts_are_a_fault_that_stays(backend):
    simulator = simulator_on(backend, "PhysicsConfig.max_contacts = 1")
    physics, scenes = simulator.rollout.physics, simulator.batch([simulator.tabletop.draw(Split.TRAIN, 0, 0).scene])
    step = jax.jit(physics.step, compiler_options=physics.compiler_options) if physics.traceable else physics.step
    worlds = physics.load(simulator.bank, scenes)
    for _ in range(2):
        worlds = step(worlds, scenes.joints, np.array([True]))
        assert physics.read(worlds).fault.tolist() == [Failure.CONTACT_OVERFLOW]


def test_the_rollout_lowers_for_tpu():
    simulator, (scenes, _) = simulator_on("jax"), trials()
    carry = simulator.rollout.start(simulator.bank, scenes, simulator_on("c").expert(scenes))
    exported = jax.export.export(
        jax.jit(
            lambda scenes, leaves: jax.tree.leaves(
                simulator.rollout.scan(scenes, jax.tree.structure(carry).unflatten(leaves), 200, ticks=8)
            )
        ),
        platforms=["tpu"],
    )(scenes, jax.tree.leaves(carry))
    assert exported.platforms == ("tpu",)
    assert "callback" not in exported.mlir_module()


def test_a_loaded_world_has_the_constants_of_a_fresh_compile(simulator):
    scenes = [item.scene for item in simulator.draw_scenes(Split.TRAIN, 0, range(8))]
    template = simulator.rollout.physics.template
    batch = load_batch(template, simulator.bank, simulator.batch(scenes))
    batch.forward()
    for world, scene in enumerate(scenes):
        loaded, fresh = batch.get_model(world), scene_spec(simulator.robot, simulator.bank, scene).compile()
        loaded_data, fresh_data = batch.get_data(world), mujoco.MjData(fresh)
        mujoco.mj_forward(loaded, loaded_data)
        mujoco.mj_forward(fresh, fresh_data)
        np.testing.assert_allclose(loaded.dof_invweight0[: fresh.nv], fresh.dof_invweight0, rtol=1e-5)
        for prop in range(len(scene.mass_kg)):
            ours, theirs = template.prop_bodies[prop], fresh.body(f"thing{prop}").id
            for field in ("body_mass", "body_inertia", "body_invweight0"):
                np.testing.assert_allclose(getattr(loaded, field)[ours], getattr(fresh, field)[theirs], rtol=1e-5)
            slots = [geom for geom in template.prop_geoms[prop] if loaded.geom_rbound[geom] > 0.002]
            geoms = np.flatnonzero((fresh.geom_bodyid == theirs) & (fresh.geom_group == COLLIDER_GROUP))
            for field in ("geom_type", "geom_size", "geom_rbound", "geom_aabb"):
                np.testing.assert_allclose(getattr(loaded, field)[slots], getattr(fresh, field)[geoms], atol=1e-7)
            np.testing.assert_allclose(loaded_data.geom_xpos[slots], fresh_data.geom_xpos[geoms], atol=1e-6)
            np.testing.assert_allclose(loaded_data.geom_xmat[slots], fresh_data.geom_xmat[geoms], atol=1e-6)


def test_a_scene_beyond_the_capacity_is_refused(simulator):
    narrow = Simulator(simulator.config, capacity=dataclasses.replace(simulator.capacity, boxes_per_prop=1))
    scenes = narrow.batch([item.scene for item in narrow.draw_scenes(Split.TRAIN, 0, range(8))])
    with pytest.raises(ValueError, match="more colliders"):
        narrow.rollout.physics.load(narrow.bank, scenes)
