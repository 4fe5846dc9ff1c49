import itertools

import numpy as np
import pytest
from support.policies import stand_in

import mbjax
from mbjax.core.errors import InputError
from mbjax.data.dataset import Dataset
from mbjax.jobs import drivers
from mbjax.jobs.candidates import simulator_for
from mbjax.jobs.live_frames import LiveFrames
from mbjax.jobs.scoring import Trial, run_trials
from mbjax.sim.chores.planar import planar
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.simulator import Simulator

pytestmark = pytest.mark.slow
SMALL = ("SimConfig.block_size = 4", "CameraConfig.width = 64", "CameraConfig.height = 48")
STAGES = ["at mug", "held mug", "at sink", "in mug sink"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kitchen") / "data"
    mbjax.generate(mbjax.data_config("kitchen/anubis/mug_to_sink", *SMALL), folder, 3, images=False)
    return folder


def test_an_episode_has_23_values_and_a_sentence_at_each_step(data):
    episode = Dataset(data)[0]
    steps, sentences = episode.steps, episode.notes["subtasks"]
    assert episode.instruction == "Put the mug in the sink."
    assert steps["action"].shape == steps["state"].shape == (len(episode), 23)
    assert (np.diff(steps["subtask"]) >= 0).all()
    assert sentences[steps["subtask"][steps["action"][:, 19].argmax()]] == "Pick up the mug."
    assert sentences[steps["subtask"][-1]] == "Put the mug in the sink."
    assert np.unique(steps["progress"]).tolist() == [0, 0.25, 0.5, 0.75, 1]


@pytest.mark.parametrize("reference", [False, True])
def test_its_actions_succeed_again(data, reference):
    assert mbjax.replay(data, reference=reference).success == 1


def test_a_policy_that_gives_the_experts_labels_in_chunks_succeeds_and_is_then_stopped(data, stored_scene):
    dataset, config = Dataset(data), mbjax.data_config("kitchen/anubis/mug_to_sink", *SMALL)
    trials = [Trial(stored_scene(dataset, i), "") for i in (0, 1, 2, 2)]
    labels = {seed: dataset[min(i, 2)].steps["action"] for i, seed in enumerate(drivers.episode_seeds(trials))}

    def sample(observation, seed):  # A query's seed is its episode's plus its step.
        starts = [min(labels, key=lambda start: abs(own - start)) for own in seed]
        steps = np.subtract(seed, starts)[:, None] + np.arange(50)
        return [labels[start].take(rows, 0, mode="clip") for start, rows in zip(starts, steps, strict=True)]

    policy = stand_in(sample, dataset.embodiment, 25)
    simulator = simulator_for(policy.embodiment, policy.sight, config.sim)
    outcomes = run_trials(simulator, drivers.from_policy(policy), trials, 4)
    for own, (result, _, steps) in zip(labels.values(), outcomes, strict=False):
        assert (result.at_end, result.progress, list(result.stages)) == (True, 1, STAGES)
        assert result.steps == steps()["success"].argmax() + 20
        count = min(len(own), result.steps)
        np.testing.assert_allclose(steps()["executed"][:count], own[:count], atol=1e-6)


def test_furniture_stops_a_policy_that_drives_into_it_and_its_episode_goes_on():
    config = mbjax.data_config("kitchen/anubis/mug_to_sink", *SMALL, "SimConfig.max_steps = 400")

    def ahead(observation, seed):
        return np.repeat(np.hstack([observation.state[:, :20], [(0.3, 0, 0)] * len(seed)])[:, None], 25, 1)

    score = mbjax.evaluate(stand_in(ahead, mbjax.Env(config).embodiment, 25), config, 4)
    assert score.failures == {"goal_not_met": 4}


def test_leaving_out_far_furniture_changes_no_motion():
    config = mbjax.data_config("kitchen/anubis/mug_to_sink", "PhysicsConfig.solid_boxes = 192")
    simulator = Simulator(config.sim)
    scenes = [simulator.sampler.draw(Split.TRAIN, 0, 0).scene] * 4
    physics, layout = simulator.physics, simulator.lay_out(scenes)
    culled, whole = physics.load(scenes, layout), physics.load(scenes, layout)._replace(bounds=None)
    targets, bumped = layout.setup.joints.copy(), False
    for _ in range(150):
        targets[:, :2] = whole.batch.qpos[:, :2] + 0.05 * np.vstack([np.eye(2), -np.eye(2)])
        culled, whole = (physics.step(worlds, targets, np.ones(4, bool)) for worlds in (culled, whole))
        bumped |= whole.bumps > 0
    assert np.sum(bumped) >= 2
    assert culled.batch.expand("geom_contype").sum() < whole.batch.expand("geom_contype").sum() / 2
    np.testing.assert_array_equal(culled.batch.qpos, whole.batch.qpos)


def test_its_frames_are_drawn_in_fresh_looks(data):
    frames = LiveFrames(data)(np.zeros(2, int), np.zeros((2, 1), int), np.arange(2, dtype=np.uint32), ["front"])[
        "front"
    ]
    assert np.abs(frames[0].astype(int) - frames[1]).mean() > 3


def test_a_failure_names_the_stage_that_it_reached():
    hasty = mbjax.data_config("kitchen/anubis/mug_to_sink", *SMALL, "SimConfig.max_steps = 600")
    score = mbjax.evaluate("expert", hasty, 4)
    assert set(score.failed_after) & set(STAGES[:3])
    rates = [score.stages[name].rate for name in STAGES]
    assert rates == sorted(rates, reverse=True)
    assert rates[0] > rates[-1]
    assert np.mean(rates) == pytest.approx(score.progress)


def test_standing_still_makes_no_progress():
    config = mbjax.data_config("kitchen/anubis/mug_to_sink", *SMALL, "SimConfig.max_steps = 16")
    score = mbjax.evaluate("still", config, 4)
    assert (score.oracle, score.progress, score.failures) == (0, 0, {"goal_not_met": 4})
    assert (score.failed_after, score.conditions.task) == ({"nothing": 4}, "mug_to_sink")
    with pytest.raises(InputError, match="A wrong instruction needs"):
        mbjax.evaluate("still", config, 4, wrong_instruction=True)


EVERY_SKILL = ("bowl_to_drawer", "can_out_of_fridge", "pour", "lift_with_two_hands", "open_dishwasher", "push_chair")


@pytest.mark.parametrize(
    "preset",
    [
        *(f"kitchen/anubis/{name}" for name in EVERY_SKILL),
        "kitchen/rby1/can_to_bin",
        "kitchen/ai_worker/mug_into_wall_cabinet",
    ],
)
def test_the_expert_succeeds(preset):
    score = mbjax.evaluate("expert", mbjax.data_config(preset, *SMALL), 4)
    assert score.progress >= score.at_end > 0


def test_a_drifting_expert_labels_the_way_back_and_grasps_again_after_a_fumble(tmp_path):
    config = mbjax.data_config("kitchen/anubis/mug_to_sink_small", *SMALL, "NoiseConfig.fumbles = 1")
    mbjax.generate(config, tmp_path, 3, images=False)
    assert mbjax.replay(tmp_path).success == 1
    for steps in (episode.steps for episode in Dataset(tmp_path)):
        assert steps["retries"][-1] >= 1
        labels, executed, driving = steps["action"], steps["executed"], steps["phase"] == 11
        assert np.ptp(labels[driving & (steps["subtask"] < 2), 10:13], axis=0).max() < 1e-5
        # The hand turns about its pads, which adds a few millimeters at the tool.
        assert 0.01 < np.abs(executed - labels)[driving, 10:13].max() <= 0.035
        # If each label takes back its share of the drift so far, this sums to how far the base ends off its goal.
        first = steps["subtask"] == 1
        added = (executed - labels)[first, 22] * 0.05
        offsets = np.array(list(itertools.accumulate(added, lambda offset, more: np.exp(-0.05 / 1.5) * offset + more)))
        assert 0.005 < np.abs(offsets).max() <= 0.2501
        left = steps["base_goal"][first][-1, 2] - planar(steps["base_pose"][first][-1])[2]
        assert np.sin(left) == pytest.approx(-np.sin(offsets[-1]), abs=0.03)
