"""The expert notices a failed try, lets go and plans again."""

import itertools

import numpy as np
import pytest

import mbjax
from mbjax.core.control import Failure
from mbjax.sim.planning.plan import Phase
from mbjax.sim.simulator import Simulator

TRY = [Phase.PREGRASP, Phase.GRASP, Phase.CLOSE, Phase.LIFT]
MISSES = np.array([0, 1, 2, 3, 4, 1, 0, 1])
LONGER = "SimConfig.max_steps = 600"


def misled(driver, misses):
    """For its first so many tries, the planner sees the target 15 cm too high."""

    def revise(expert, glance):
        prop_poses = glance.configuration.prop_poses.copy()
        prop_poses[np.asarray(expert.progress.retries) < misses, 0, 2] += 0.15
        return driver.revise(
            expert, glance._replace(configuration=glance.configuration._replace(prop_poses=prop_poses))
        )

    return driver._replace(revise=revise)


@pytest.fixture(scope="module")
def patient(make_simulator):
    return make_simulator("quickstart", LONGER)


@pytest.fixture(scope="module")
def scenes(patient, draw):
    return [item.scene for item in draw(patient, len(MISSES))]


@pytest.fixture(scope="module")
def attempts(patient, scenes, attempt):
    return attempt(patient, scenes, lambda layout: misled(patient.expert(layout), MISSES))


def test_there_are_at_most_three_retries(attempts):
    assert [item.failure for item in attempts] == np.where(MISSES > 3, Failure.EMPTY_GRASP, Failure.NONE).tolist()
    assert [item.steps["retries"][-1] for item in attempts] == MISSES.clip(max=3).tolist()


def test_failed_tries_stay_in_the_steps(attempts):
    for misses, (_, _, steps) in zip(MISSES[:4], attempts, strict=False):
        assert [phase for phase, _ in itertools.groupby(steps["phase"])] == [*TRY, Phase.OPEN] * misses + TRY
        assert (np.diff(steps["retries"]) >= 0).all()
        assert not steps["held"][steps["retries"] < misses].any()
        assert not steps["action"][steps["phase"] == Phase.OPEN, -1].any()


def test_waiting_for_a_plan_leaves_no_trace(patient, scenes, attempts, attempt, play):
    """How long a world waits depends on the others in its block. A replay never waits."""
    other_company = attempt(patient, scenes, lambda layout: misled(patient.expert(layout), 1))
    for world in np.flatnonzero(MISSES == 1):
        np.testing.assert_equal(other_company[world].steps, attempts[world].steps)
    replays = play(patient, scenes, [item.steps["executed"][:-1] for item in attempts])
    for (result, steps), item in zip(replays, attempts, strict=True):
        assert result.at_end == (item.failure == Failure.NONE)
        np.testing.assert_allclose(steps["joints"], item.steps["joints"], atol=1e-6)
        np.testing.assert_allclose(steps["prop_poses"], item.steps["prop_poses"], atol=1e-6)


def test_a_target_that_slips_out_is_tried_again(patient, scenes, attempt):
    def slippery(scene):
        friction, mass_kg = scene.dynamics.friction.copy(), scene.dynamics.mass_kg.copy()
        friction[0], mass_kg[0] = 0.02, 1  # Two fingers of 40 N then hold 1.6 N.
        return scene._replace(dynamics=scene.dynamics._replace(friction=friction, mass_kg=mass_kg))

    attempts = attempt(patient, list(map(slippery, scenes)))
    assert all(item.failure for item in attempts)
    assert np.mean([item.steps["retries"][-1] > 0 for item in attempts]) > 0.5


def test_episodes_with_retries_are_kept_and_replay(small_config, tmp_path, monkeypatch):
    expert = Simulator.expert
    monkeypatch.setattr(Simulator, "expert", lambda self, layout: misled(expert(self, layout), MISSES))
    result = mbjax.generate(small_config("quickstart", LONGER), tmp_path, 6, images=False)
    assert (result.attempted, result.dropped) == (7, {"empty_grasp": 1})
    assert [episode.steps["retries"][-1] for episode in mbjax.Dataset(tmp_path)] == [0, 1, 2, 3, 1, 0]
    assert mbjax.replay(tmp_path).success == 1
