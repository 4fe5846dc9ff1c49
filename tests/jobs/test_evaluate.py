import dataclasses
import json

import jax
import numpy as np
import pytest
import scipy.stats
from support.policies import stand_in

import mbjax
from mbjax.jobs import drivers
from mbjax.jobs.candidates import simulator_for
from mbjax.jobs.scoring import Trial, mean_interval, run_trials, success_interval
from mbjax.models.policy import Policy
from mbjax.sim.scenes.arrangement import Split


class Spy(Policy):
    """Notes what it is shown, and holds still."""

    def __init__(self, policy):
        super().__init__(policy.spec, policy.weights)
        self.seen = []

    def sample(self, observation, seed=0):
        self.seen.append(observation)
        return np.repeat(observation.state[:, None], 16, axis=1)


def test_the_expert_scores_and_standing_still_does_not(data_config):
    expert, still = (mbjax.evaluate(name, data_config, 11) for name in ("expert", "still"))
    assert (expert.episodes, expert.oracle, expert.at_end, expert.progress) == (11, 1, 1, 1)
    assert (still.oracle, still.at_end, still.progress, still.failures) == (0, 0, 0, {"goal_not_met": 11})
    assert {name: stage.rate for name, stage in expert.stages.items()} == {"touched": 1, "lifted": 1}
    assert still.stages["touched"].interval == still.progress_interval == success_interval(0, 11)


def test_a_policy_that_repeats_a_demonstration_sees_that_demonstration(
    dataset, make_simulator, stored_scene, watch_replay
):
    """Chunks line up with the data to the step, and frames match those stored for training."""
    episode = dataset[2]
    result, seen = watch_replay(make_simulator("quickstart"), stored_scene(dataset, 2), episode)
    assert result.at_end
    for step, observation in seen.items():
        np.testing.assert_allclose(observation.state[0], episode.steps["state"][step], atol=1e-5)
        for name, stored in dataset.frames(2, step).items():
            assert np.abs(observation.images[name][0].astype(int) - stored).mean() < 3  # JPEG's loss.


def test_lifting_and_then_dropping_passes_one_rule_and_fails_the_other(dataset, make_simulator, stored_scene, play):
    episode = dataset[0]
    let_go = np.tile(episode.steps["executed"][-1] * ([1] * 7 + [0]), (15, 1))
    actions = np.concatenate([episode.steps["executed"], let_go])
    ((result, _),) = play(make_simulator("quickstart"), [stored_scene(dataset, 0)], [actions])
    assert (result.oracle, result.at_end, result.steps) == (True, False, len(episode) + 15)


def test_a_wrong_instruction_names_another_object_of_the_same_scene(data_config, policy, make_simulator, draw):
    right, wrong = Spy(policy), Spy(policy)
    brief = dataclasses.replace(data_config, sim=dataclasses.replace(data_config.sim, max_steps=1))
    mbjax.evaluate(right, brief, 3)
    mbjax.evaluate(wrong, brief, 3, wrong_instruction=True)
    drawn = draw(make_simulator("quickstart"), 3, Split.EVALUATION)
    names = [[f"{item.color} {item.nouns[0]}" for item in each.objects] for each in drawn]
    assert right.seen[0].instruction == [f"Pick up the {first}" for first, *_ in names]
    assert wrong.seen[0].instruction == [f"Pick up the {second}" for _, second, *_ in names]
    np.testing.assert_array_equal(right.seen[0].images["wrist"], wrong.seen[0].images["wrist"])


def test_a_wrong_instruction_needs_a_distractor(small_config):
    with pytest.raises(mbjax.InputError, match=r"ObjectsConfig\.distractors of at least 1"):
        mbjax.evaluate(
            "still", small_config("fr3/pick", "ObjectsConfig.distractors = (0, 0)"), 1, wrong_instruction=True
        )


def test_a_malformed_action_is_a_counted_failure(data_config, policy):
    broken = Policy(policy.spec, jax.tree.map(lambda weight: weight * np.nan, policy.weights))
    assert mbjax.evaluate(broken, data_config, 3).failures == {"malformed_action": 3}


def test_evaluation_at_another_rate_is_refused(run):
    with pytest.raises(mbjax.InputError, match=r"period_s is 0.066 in the policy but 0.05 in the config"):
        mbjax.evaluate(run, mbjax.data_config("quickstart", "PhysicsConfig.period_s = 0.05"), 1)


def test_a_report_has_results_the_loss_and_videos(run, data_config, tmp_path):
    brief = dataclasses.replace(data_config, sim=dataclasses.replace(data_config.sim, max_steps=9))
    mbjax.evaluate(run, brief, 2, out=tmp_path)
    assert [item["steps"] for item in json.loads((tmp_path / "results.json").read_text())["episodes"]] == [9, 9]
    for name in ("loss.svg", "failures_0.mp4", "failures_1.mp4"):
        assert (tmp_path / "media" / name).stat().st_size > 1000
        assert f'src="media/{name}"' in (tmp_path / "report.html").read_text()
    with pytest.raises(mbjax.InputError, match="other settings"):
        mbjax.evaluate("still", brief, 2, out=tmp_path)


def test_intervals_are_the_papers():
    np.testing.assert_allclose(success_interval(160, 200), scipy.stats.beta(161, 41).interval(0.95))
    assert success_interval(0, 200)[0] == 0
    assert success_interval(200, 200)[1] == 1


@pytest.mark.parametrize("chances", [(0.2, 0.2, 0.2, 0.2, 0.2), (0.9, 0.05, 0, 0, 0.05), (0, 0.1, 0.8, 0.1, 0)])
def test_the_interval_of_mean_progress_holds_the_true_mean(chances):
    shares = np.linspace(0, 1, 5)
    low, high = np.transpose([*map(mean_interval, np.random.default_rng(0).choice(shares, (400, 100), p=chances))])
    assert np.mean((low < shares @ chances) & (shares @ chances < high)) > 0.92
    assert np.median(high - low) < 1.5 * 2 * 1.96 * np.sqrt(np.cov(shares, aweights=chances, ddof=0) / 100)


def test_a_delta_is_added_to_the_joints_as_they_are_when_it_runs(make_simulator, draw):
    simulator, deltas = make_simulator("quickstart", "SimConfig.max_steps = 8"), np.float32([0.02] * 7 + [255])
    drive = drivers.from_policy(
        stand_in(lambda *_, seed: np.tile(deltas, (1, 16, 1)), simulator.embodiment, 8, "delta")
    )
    ((_, _, steps),) = run_trials(simulator, drive, [Trial(draw(simulator, 1)[0].scene, "")], 1)
    assert np.ptp(steps()["state"][:, 0]) > 0.02
    np.testing.assert_allclose(steps()["action_delta"][:8], np.tile(deltas, (8, 1)), atol=1e-5)


def test_a_policy_may_use_fewer_cameras_than_there_are_but_no_others(policy, data_config):
    def seeing(name):
        camera = dataclasses.replace(policy.embodiment.cameras[1], name=name)
        return dataclasses.replace(policy.embodiment, cameras=(camera,)), policy.sight

    assert simulator_for(*seeing("wrist"), data_config.sim).embodiment == policy.embodiment
    with pytest.raises(mbjax.InputError, match=r"cameras \['side'\], and the config \['outside', 'wrist'\]"):
        simulator_for(*seeing("side"), data_config.sim)
