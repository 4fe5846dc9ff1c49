"""The pick rule and the expert."""

import dataclasses

import jax
import mujoco
import numpy as np
import pytest

from mbjax.core.arrays import take
from mbjax.core.control import Failure
from mbjax.sim.physics.seam import Reading
from mbjax.sim.planning.plan import Phase
from mbjax.sim.scenes.scene import Configuration
from mbjax.sim.scenes.tabletop import Split
from mbjax.sim.standalone import scene_spec
from mbjax.sim.tasks.noise import NoiseConfig
from mbjax.sim.tasks.task import lifted

WORLDS = 100


@pytest.fixture(scope="module")
def drawn(simulator):
    return [item.scene for item in simulator.draw_scenes(Split.TRAIN, 7, range(WORLDS))]


@pytest.fixture(scope="module")
def attempts(simulator, drawn):
    scenes = simulator.batch(drawn)
    return simulator.rollout.run(simulator.bank, scenes, simulator.expert(scenes), 500)


@pytest.mark.parametrize(
    ("rise_m", "with_robot", "with_others", "holds"),
    [(0.011, 2, 0, True), (0.009, 2, 0, False), (0.05, 0, 0, False), (0.05, 2, 1, False)],
    ids=["lifted", "too low", "thrown", "leaning on something"],
)
def test_the_pick_rule(drawn, rise_m, with_robot, with_others, holds):
    scene = drawn[0]
    configuration = Configuration(scene.joints, scene.props.pose + np.eye(7)[2] * rise_m)
    assert lifted(scene, Reading(configuration, np.array(with_robot), np.array(with_others), np.array(0))) == holds


def test_the_expert_succeeds_in_95_percent_of_attempts(attempts):
    assert attempts[0].at_end.mean() >= 0.95


def test_the_expert_keeps_the_papers_phases_and_speeds(attempts):
    outcome, steps = attempts
    for world in np.flatnonzero(outcome.at_end):
        own = take(steps, (world, slice(outcome.length[world])))
        assert list(dict.fromkeys(own.phase)) == [Phase.PREGRASP, Phase.GRASP, Phase.CLOSE, Phase.LIFT]
        np.testing.assert_array_equal(own.action[:, -1], np.where(own.phase >= Phase.CLOSE, 255, 0))
        speed_m_s = np.linalg.norm(np.diff(own.tool_pose[:, :3], axis=0), axis=1) / 0.066
        assert np.median(speed_m_s[own.phase[1:] == Phase.PREGRASP]) < 0.22
        assert np.median(speed_m_s[own.phase[1:] == Phase.LIFT]) == pytest.approx(0.08, abs=0.02)


def test_noise_goes_into_the_executed_arm_command_only(simulator, drawn, attempts):
    outcome, noisy = attempts
    scenes = simulator.batch(drawn)
    calm = simulator.rollout.run(
        simulator.bank, scenes, dataclasses.replace(simulator.expert(scenes), noise=NoiseConfig(jitter=0)), 500
    )[1]
    early = np.s_[:, : outcome.length.min(initial=30, where=outcome.at_end)]
    np.testing.assert_array_equal(calm.executed[early], calm.action[early])
    np.testing.assert_array_equal(noisy.action[early], calm.action[early])
    offsets = (noisy.executed - noisy.action)[early]
    assert not offsets[..., -1].any()
    assert 0.001 < offsets[..., :-1].std() < 0.01


def test_demonstrations_also_work_in_a_fresh_model_at_2_ms(simulator, drawn, attempts):
    """The model has no slots and no list of pairs, and the judge here reads MuJoCo's own contacts."""
    outcome, steps = attempts
    for world in np.flatnonzero(outcome.at_end)[:10]:
        model = scene_spec(simulator.robot, simulator.bank, drawn[world]).compile()
        data = mujoco.MjData(model)
        data.qpos[:9] = drawn[world].joints
        for data.ctrl in np.asarray(jax.vmap(simulator.robot.servo_targets)(steps.executed[world]))[
            : outcome.length[world]
        ]:
            mujoco.mj_step(model, data, 33)
        touching = [{model.body(body).name for body in pair} for pair in model.geom_bodyid[data.contact.geom]]
        assert set().union(*(pair for pair in touching if "thing0" in pair)) == {
            "thing0",
            "left_finger",
            "right_finger",
        }
        assert data.body("thing0").xpos[2] > drawn[world].props.pose[0, 2] + 0.06


def test_the_expert_gives_up_on_what_it_cannot_reach_or_did_not_catch(simulator, drawn):
    planned_for = simulator.batch(drawn)
    planned_for.base_pose[0, 0] -= 1
    actual = jax.tree.map(np.copy, planned_for)
    actual.props.pose[1, 0, :2] = 0.8, 0.45  # Someone has moved the target.
    outcome, _ = simulator.rollout.run(simulator.bank, actual, simulator.expert(planned_for), 500, active=2)
    assert outcome.failure[:2].tolist() == [Failure.NO_PLAN, Failure.EMPTY_GRASP]
