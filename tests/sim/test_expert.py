"""The expert on each preset, against the phases and speeds of the paper."""

import itertools

import mujoco
import numpy as np
import pytest

import mbjax
from mbjax.core.control import Failure
from mbjax.sim import poses

PRESETS = [
    *(f"fr3/{task}" for task in ("pick", "place", "place_fixed_height")),
    *(pytest.param(f"fr3/place_{task}", marks=pytest.mark.slow) for task in ("next_to", "color")),
]
IDLE, OPEN, PREGRASP, GRASP, CLOSE, LIFT, PREPLACE, PLACE, RETREAT, HOME = range(10)  # The paper's stored ids.
PICKING = [PREGRASP, GRASP, CLOSE, LIFT]
PLACING = [*PICKING, PREPLACE, PLACE, OPEN, RETREAT, HOME, IDLE]
PERIOD_S = 0.066


@pytest.fixture(scope="module")
def first_tries(expert_attempts):
    """The attempts that succeeded without a retry."""
    return lambda preset: [item for item in expert_attempts(preset) if not item.failure + item.steps["retries"][-1]]


def commanded_m_s(steps, phase):
    """The tool's top speed in a phase. A turn of the wrist may slow it down."""
    speeds = np.linalg.norm(np.diff(steps["action_pose"][:, :3], axis=0), axis=1) / PERIOD_S
    return speeds[steps["phase"][1:] == phase].max()


def at_end_of(steps, phase, name):
    return steps[name][steps["phase"] == phase][-1]


@pytest.mark.parametrize("preset", PRESETS)
def test_the_expert_succeeds_in_85_percent_of_attempts(expert_attempts, preset):
    assert np.mean([item.failure == Failure.NONE for item in expert_attempts(preset)]) >= 0.85


def test_the_expert_succeeds_in_95_percent_of_attempts_at_a_bare_table(expert_attempts):
    assert np.mean([item.failure == Failure.NONE for item in expert_attempts("quickstart")]) >= 0.95


@pytest.mark.parametrize("preset", PRESETS)
def test_standing_still_scores_nothing(small_config, preset):
    score = mbjax.evaluate("still", small_config(preset, "SimConfig.max_steps = 24"), 24)
    assert (score.oracle, score.progress, score.failures) == (0, 0, {"goal_not_met": 24})


@pytest.mark.parametrize("preset", PRESETS)
def test_the_expert_keeps_the_papers_phases_and_speeds(first_tries, preset):
    phases, attempts = PICKING if preset == "fr3/pick" else PLACING, first_tries(preset)
    for _, _, steps in attempts:
        phase = steps["phase"][:-1]
        assert [key for key, _ in itertools.groupby(phase)] == phases
        np.testing.assert_array_equal(steps["action"][:-1, -1], 255 * ((phase >= CLOSE) & (phase <= PLACE)))
        assert (phase == CLOSE).sum() == 8  # Half a second.
    for phase, speed_m_s in {PREGRASP: 0.2, GRASP: 0.08, LIFT: 0.08, PREPLACE: 0.2, PLACE: 0.08, RETREAT: 0.2}.items():
        if phase in phases:
            speeds = [commanded_m_s(item.steps, phase) for item in attempts]
            assert np.median(speeds) == pytest.approx(speed_m_s, rel=0.1)  # A move takes a whole number of ticks.


def test_a_pick_comes_down_4_cm_and_goes_up_8(first_tries):
    for _, _, steps in first_tries("fr3/pick"):
        pregrasp, grasp, lift = (at_end_of(steps, phase, "action_pose")[:3] for phase in (PREGRASP, GRASP, LIFT))
        np.testing.assert_allclose([pregrasp - grasp, lift - grasp], [(0, 0, 0.04), (0, 0, 0.08)], atol=0.001)


def test_placing_comes_and_goes_along_the_approach_and_ends_at_home(first_tries, simulator):
    for _, _, steps in first_tries("fr3/place"):
        for near, far, distance_m in ((GRASP, PREGRASP, 0.04), (PLACE, RETREAT, 0.05)):
            behind = poses.apply(at_end_of(steps, near, "action_pose"), (0, 0, -distance_m))
            np.testing.assert_allclose(at_end_of(steps, far, "action_pose")[:3], behind, atol=0.001)
        assert (steps["phase"] == HOME).sum() * PERIOD_S >= 4
        assert (steps["phase"][:-1] == IDLE).sum() * PERIOD_S == pytest.approx(2, abs=PERIOD_S)
        np.testing.assert_allclose(steps["joints"][-1], simulator.robot.vector(simulator.robot.home), atol=0.002)


@pytest.mark.parametrize("preset", ["fr3/place", pytest.param("fr3/place_color", marks=pytest.mark.slow)])
def test_a_placed_target_ends_over_the_first_receptacle(first_tries, fresh_world, preset):
    for scene, _, steps in first_tries(preset)[:12]:
        model, data = fresh_world(scene, steps["joints"][-1], steps["prop_poses"][-1])
        mujoco.mj_step(model, data, 25)
        pairs = [{model.body(body).name for body in pair} for pair in model.geom_bodyid[data.contact.geom]]
        assert {"prop0", "prop1"} in pairs
        assert np.linalg.norm(data.body("prop0").xpos - data.body("prop1").xpos) < scene.props[1].asset.radius_m + 0.1


def test_noise_goes_into_the_executed_arm_command_only(make_simulator, expert_attempts, attempt):
    noisy = expert_attempts("fr3/pick")[:8]
    calm = attempt(make_simulator("fr3/pick", "NoiseConfig.jitter = 0"), [item.scene for item in noisy])
    noisy, calm = (
        {name: np.array([item.steps[name][:20] for item in own]) for name in ("action", "executed")}
        for own in (noisy, calm)
    )
    np.testing.assert_array_equal(calm["executed"], calm["action"])
    np.testing.assert_array_equal(noisy["action"], calm["action"])
    assert not (noisy["executed"] - noisy["action"])[..., -1].any()


def test_noise_is_a_tenth_of_the_commanded_motion_at_the_tool(first_tries, simulator):
    model, shares = simulator.robot.model, []
    data, jacobian = mujoco.MjData(model), np.zeros((6, model.nv))
    for _, _, steps in first_tries("fr3/pick"):
        for data.qpos, action, executed in zip(
            *(steps[key][:20] for key in ("joints", "action", "executed")), strict=True
        ):
            mujoco.mj_forward(model, data)
            mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], model.site("tool").id)
            motion_m = np.linalg.norm(jacobian[:3, :7] @ (action[:7] - data.qpos[:7]))
            shares.append(jacobian[:, :7] @ (executed - action)[:7] / motion_m)
    np.testing.assert_allclose(np.std(shares, axis=0), [0.1] * 3 + [0.01] * 3, rtol=0.12)  # Four standard errors.


def test_demonstrations_also_work_in_a_fresh_model_at_2_ms(first_tries, fresh_world):
    """The model has no slots and all of the house, and the judge here reads MuJoCo's own contacts."""
    for scene, _, steps in first_tries("fr3/pick")[:10]:
        model, data = fresh_world(scene)
        for action in steps["executed"][:-1]:
            data.ctrl = np.append(action[:7], [0.0425 * action[7] / 255] * 2)
            mujoco.mj_step(model, data, 33)
        touching = [{model.body(body).name for body in pair} for pair in model.geom_bodyid[data.contact.geom]]
        assert set().union(*(pair for pair in touching if "prop0" in pair)) == {"prop0", "left_finger", "right_finger"}
        assert data.body("prop0").xpos[2] > scene.props[0].pose[2] + 0.05


def test_the_expert_gives_up_on_what_it_cannot_reach(simulator, expert_attempts, attempt):
    scenes = [item.scene for item in expert_attempts("fr3/pick")[:8]]
    target, *others = scenes[0].props
    scenes[0] = scenes[0]._replace(props=(target._replace(pose=target.pose + np.float32(np.eye(7)[0] * 2)), *others))
    failed, *rest = attempt(simulator, scenes)
    assert (failed.failure, len(failed.steps["action"])) == (Failure.NO_PLAN, 1)
    assert [item.failure for item in rest] == [item.failure for item in expert_attempts("fr3/pick")[1:8]]
