import dataclasses

import jax
import numpy as np
import pytest
from support.serving import FR3, HOME

from mbjax import InputError
from mbjax.core.actions import commanded
from mbjax.core.governor import Governor, require_fit

STATE, DELTAS = np.append(HOME, np.float32(0.003)), commanded(FR3, "delta")
LOW, HIGH = np.array([(item.low, item.high) for item in FR3.action[:7]]).T


def test_steps_are_the_papers_filter_within_the_joint_limits():
    rng = np.random.default_rng(0)
    joints = rng.uniform(LOW, HIGH, (200, 7))
    targets = joints + rng.normal(size=(200, 7)) * rng.choice([0.02, 0.3, 9], (200, 1))
    expected = []
    for measured, target in zip(joints, targets, strict=True):
        step = np.clip(target, LOW, HIGH) - measured
        expected.append([*measured + step * min(1, 0.2 / max(abs(step))), 255])
    state, actions = np.c_[joints, np.zeros(200)], np.c_[targets, np.full(200, 200)]
    np.testing.assert_allclose(Governor(FR3, FR3)(state, actions), expected, atol=1e-6)
    np.testing.assert_allclose(jax.jit(Governor(DELTAS, FR3))(state, actions - state), expected, atol=1e-5)


@pytest.mark.parametrize("broken", [np.nan, np.inf])
def test_a_broken_action_never_passes_for_a_command(broken):
    action, governor = np.where(np.arange(8) == 3, broken, STATE), Governor(FR3, FR3)
    assert np.isnan(governor(STATE, action)[3])
    assert not np.isfinite(governor.chunk(STATE, action[None])).all()


def test_a_chunk_approaches_a_far_target_a_step_at_a_time():
    far = np.tile(STATE + np.array([0.7, 0.35, 0, 0, 0, 0, 0, 254.997]), (5, 1))
    moves = Governor(FR3, FR3).chunk(STATE, far) - STATE
    np.testing.assert_allclose(moves[:, :2], np.outer([0.2, 0.4, 0.6, 0.7, 0.7], [1, 0.5]), atol=1e-6)
    np.testing.assert_allclose(moves[:, 7], 254.997)
    np.testing.assert_allclose(Governor(DELTAS, FR3).chunk(STATE, far - STATE)[:, 0], 0.2)


def test_joints_in_degrees_are_filtered_alike():
    joints = tuple(dataclasses.replace(item, unit="deg", low=-180, high=180) for item in FR3.action[:7])
    robot = dataclasses.replace(FR3, state=joints, action=joints)
    np.testing.assert_allclose(Governor(robot, robot)(np.zeros(7), 90 * np.eye(7)[0])[0], np.degrees(0.2), rtol=1e-5)


def test_holding_keeps_the_joints_where_they_are_and_the_grip_as_it_was():
    np.testing.assert_array_equal(Governor(FR3, FR3).hold(STATE, np.full(8, 255)), [*HOME, 255])
    np.testing.assert_array_equal(Governor(DELTAS, DELTAS).hold(STATE, np.zeros(8)), np.zeros(8))


def changed(side, place, **fields):
    values = list(getattr(FR3, side))
    values[place] = dataclasses.replace(values[place], **fields)
    return dataclasses.replace(FR3, **{side: tuple(values)})


@pytest.mark.parametrize(
    ("robot", "named"),
    [
        (changed("action", 0, meaning="joint_velocity"), "joint_velocity"),
        (DELTAS, "joint_delta"),
        (changed("state", 2, unit="deg"), "deg"),
        (changed("action", 7, high=1), "255"),
        (changed("cameras", 0, name="side"), "side"),
        (dataclasses.replace(FR3, period_s=0.2), "period_s"),
        (dataclasses.replace(FR3, robot="ur5", cameras=()), "ur5"),
    ],
)
def test_a_robot_that_means_anything_else_is_refused(robot, named):
    with pytest.raises(InputError, match=named):
        require_fit(FR3, robot, (), "the robot")


def test_the_droid_rig_is_the_simulated_fr3(embodiment):
    require_fit(embodiment, dataclasses.replace(FR3, period_s=1 / 15), (), "the robot")
    assert (FR3.state, FR3.action) == (embodiment.state, embodiment.action)  # So that recorded trials mix with it.
