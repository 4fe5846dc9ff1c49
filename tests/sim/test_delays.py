"""Late observations and late actions, in the data, in front of a policy and in a replay."""

import numpy as np
import pytest

import mbjax
from mbjax.sim.scenes.scene import Configuration

SEEN_LATE, RUN_LATE = 3, 2
DELAYS = (
    f"RandomizationConfig.observation_delay_ticks = {(SEEN_LATE, SEEN_LATE)}",
    f"RandomizationConfig.action_delay_ticks = {(RUN_LATE, RUN_LATE)}",
)


@pytest.fixture(scope="module")
def delayed(small_config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("delayed")
    mbjax.generate(small_config("quickstart", *DELAYS), folder, 3)
    return mbjax.Dataset(folder)


def earlier(rows, ticks):
    return rows[np.maximum(np.arange(len(rows)) - ticks, 0)]


def without_delays(scene):
    return scene._replace(setup=scene.setup._replace(observation_delay=np.int32(0), action_delay=np.int32(0)))


@pytest.fixture(scope="module")
def prompt(delayed, make_simulator, stored_scene, play):
    """The steps of a robot without delays, that waits before it runs the first episode's actions."""
    scene, executed = stored_scene(delayed, 0), delayed[0].steps["executed"]
    actions = np.vstack([*[np.append(scene.setup.joints[:7], 0)] * RUN_LATE, executed[: -RUN_LATE - 1]])
    return play(make_simulator("quickstart"), [without_delays(scene)], [actions])[0][1]


def test_delays_are_off_by_default_and_otherwise_drawn_from_their_ranges(make_simulator, simulator, draw):
    def delays(simulator):
        return {
            (int(item.scene.setup.observation_delay), int(item.scene.setup.action_delay))
            for item in draw(simulator, 40)
        }

    assert delays(simulator) == {(0, 0)}
    ranges = ("RandomizationConfig.observation_delay_ticks = (0, 1)", "RandomizationConfig.action_delay_ticks = (2, 3)")
    assert delays(make_simulator("quickstart", *ranges)) == {(0, 2), (0, 3), (1, 2), (1, 3)}


def test_actions_take_effect_late(delayed, prompt):
    np.testing.assert_allclose(delayed[0].steps["joints"], prompt["joints"], atol=1e-5)


@pytest.mark.parametrize("name", ["state", "camera_poses"])
def test_what_a_policy_is_trained_on_is_late(delayed, prompt, name):
    np.testing.assert_allclose(delayed[0].steps[name], earlier(prompt[name], SEEN_LATE), atol=1e-4)


def test_stored_frames_are_late(delayed, make_simulator, stored_scene):
    filmer, steps = make_simulator("quickstart").filmer, delayed[0].steps
    truth = Configuration(steps["joints"][:20], steps["prop_poses"][:20])
    drawn = np.array(
        list(filmer.film([(filmer.build_set(stored_scene(delayed, 0)), truth)], lambda shot: shot[..., :3]))
    )
    stored = np.array([list(delayed.frames(0, step).values()) for step in range(20)], float)
    nearest = np.abs(stored[:, None] - drawn).mean((2, 3, 4, 5)).argmin(1)
    np.testing.assert_array_equal(nearest[9:], np.arange(9, 20) - SEEN_LATE)  # Before that, the robot barely moves.


def test_a_policy_sees_the_same_late_observations(delayed, make_simulator, stored_scene, watch_replay):
    result, seen = watch_replay(make_simulator("quickstart", *DELAYS), stored_scene(delayed, 1), delayed[1])
    assert result.at_end
    for step, observation in seen.items():
        np.testing.assert_allclose(observation.state[0], delayed[1].steps["state"][step], atol=1e-5)
        for name, stored in delayed.frames(1, step).items():
            assert np.abs(observation.images[name][0].astype(int) - stored).mean() < 3  # JPEG's loss.


def test_delayed_episodes_replay(delayed):
    assert mbjax.replay(delayed.folder).success == 1
