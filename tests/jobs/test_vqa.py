"""Questions about real episodes, against MuJoCo's own kinematics and rays."""

import collections
import dataclasses

import numpy as np
import pytest

import mbjax
from mbjax.core.answers import FAMILIES, parse_answer
from mbjax.core.episode import Episode
from mbjax.jobs.asking.script import Script
from mbjax.sim.planning.plan import Phase
from tests.support.answer_oracle import disagreements

ROUNDING = 0.005 + 1e-5  # Of two decimals, and of single precision.
SMALL = ("SimConfig.block_size = 4", "CameraConfig.width = 64", "CameraConfig.height = 48")


def require_agreement(dataset, questions, kinds, off_by_one=0.05):
    gaps = disagreements(dataset, questions, range(2))
    assert set(gaps) == kinds | {"seen", "box_px", "position_m", "closed", "near", "gripper_move"}
    assert not any(gaps[kind].any() for kind in ("closed", "near"))
    assert all(gaps[kind].max() <= ROUNDING for kind in {"position_m", "gripper_move"} | kinds)
    # MuJoCo's round links are exact and ours have twelve sides, so an edge that one of them hides may differ.
    assert gaps["seen"].mean() < 0.01
    assert (gaps["box_px"] > 0).mean() < off_by_one
    assert (gaps["box_px"] > 1).mean() < 0.02


@pytest.fixture(scope="module")
def kitchen(tmp_path_factory):
    folder, late = tmp_path_factory.mktemp("kitchen"), "RandomizationConfig.observation_delay_ticks = (1, 2)"
    mbjax.generate(mbjax.data_config("kitchen/anubis/mug_to_sink", *SMALL, late), folder / "data", 2, images=False)
    return folder / "data", folder / "questions", mbjax.vqa(folder / "data", folder / "questions")


@pytest.mark.slow
def test_a_kitchens_answers_are_mujocos(kitchen):
    require_agreement(*kitchen[:2], {"base_move"})


@pytest.mark.slow
def test_a_kitchen_has_every_family_and_every_subtasks_last_frame(kitchen):
    dataset, questions, result = kitchen
    assert (tuple(result.families), result.not_applicable) == (FAMILIES, ())
    episode, pairs = mbjax.Dataset(dataset)[0], [pair for pair in mbjax.Questions(questions) if pair.episode == 0]
    numbers, sentences = episode.steps["subtask"], episode.notes["subtasks"]
    for family, ahead in (("planning", 0), ("sequencing", 1)):
        asked = {pair.step: pair.answer for pair in pairs if pair.family == family}
        assert asked == {step: sentences[numbers[step] + ahead] for step in asked}
        assert set(np.flatnonzero(np.diff(numbers))) < set(asked)
        assert min(collections.Counter(asked.values()).values()) == 4
    assert all(episode.instruction in pair.question for pair in pairs if pair.family == "planning")
    assert {sentences[numbers[pair.step]][:5] for pair in pairs if pair.family == "reachability"} == {"Go to"}
    assert all(parse_answer(pair.family, pair.answer) for pair in pairs)


@pytest.mark.slow
def test_episodes_without_the_experts_notes_skip_its_families(kitchen, tmp_path, monkeypatch):
    read, experts = mbjax.Dataset.read, ("phase", "subtask", "retries", "base_goal", "grasp_pose")

    def bare(*arguments):
        episode = read(*arguments)
        del episode.notes["subtasks"]
        return dataclasses.replace(episode, steps={k: v for k, v in episode.steps.items() if k not in experts})

    monkeypatch.setattr(mbjax.Dataset, "read", bare)
    result = mbjax.vqa(kitchen[0], tmp_path)
    assert (result.frames, result.not_applicable) == (32, ("planning", "sequencing", "reachability", "graspability"))


@pytest.mark.slow
def test_an_arms_answers_are_mujocos_and_houses_are_held_out_whole(place_dataset, tmp_path):
    result, questions = mbjax.vqa(place_dataset.folder, tmp_path), mbjax.Questions(tmp_path)
    assert result.not_applicable == ("reachability",)
    require_agreement(place_dataset.folder, tmp_path, set())
    trained, unseen = ({questions[i].house for i in own} for own in (questions.training, questions.held_out))
    assert unseen == {place_dataset[-1].notes["house"]}
    assert trained == {episode.notes["house"] for episode in place_dataset} - unseen


@pytest.mark.slow
def test_a_fisheyes_boxes_are_in_the_warped_picture(door_dataset, tmp_path):
    mbjax.vqa(door_dataset.folder, tmp_path)
    # The warp blends the pixels of a pinhole picture, where the rays go straight through those of the warped one.
    require_agreement(door_dataset.folder, tmp_path, {"base_move"}, off_by_one=0.15)


@pytest.mark.slow
def test_a_stopped_job_resumes_to_the_same_pairs_and_the_data_sets_own_frames(dataset, tmp_path):
    config = mbjax.vqa_config("VqaConfig.shard_episodes = 3", "VqaConfig.families = {'gripper': 0.5, 'detection': 1}")

    def stop(stage, done, total, note=""):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mbjax.vqa(dataset.folder, tmp_path / "stopped", config, progress=stop)
    with pytest.raises(mbjax.InputError, match="other settings"):
        mbjax.vqa(dataset.folder, tmp_path / "stopped", config, seed=1)
    result = mbjax.vqa(dataset.folder, tmp_path / "stopped", config)
    mbjax.vqa(dataset.folder, tmp_path / "whole", dataclasses.replace(config, shard_episodes=100))
    stopped, whole = (mbjax.Questions(tmp_path / name) for name in ("stopped", "whole"))
    assert (stopped.manifest.digest, list(stopped)) == (whole.manifest.digest, list(whole))
    assert set(result.families) == {"gripper", "detection"}
    assert 0.35 < result.families["gripper"] / result.frames < 0.65
    for i in range(0, len(whole), 20):
        for name, frame in dataset.frames(whole[i].episode, whole[i].step).items():
            assert np.abs(whole.frames(i)[name].astype(int) - frame).mean() < 0.5


def test_a_failed_grasp_is_no_goal_and_a_policys_own_episode_has_no_subtasks(simulator):
    phases = np.repeat([Phase.PREGRASP, Phase.GRASP, Phase.CLOSE, Phase.LIFT] * 2, 5)
    still = np.tile([0.0, 0, 0, 1, 0, 0, 0], (40, 1))
    own = {
        "action": still,
        "joints": np.zeros((40, simulator.robot.model.njnt)),
        "base_pose": still,
        "tool_pose": still,
    }
    steps = own | {"phase": phases, "retries": np.arange(40) // 20, "grasp_pose": still}
    script = Script.of(simulator.robot, None, Episode(instruction="", steps=steps), ["mug"])
    assert [reach.steps for reach in script.reaches] == [range(20, 30)]
    assert [part.sentence for part in script.subtasks] == ["Reach for the mug.", "Grasp the mug.", "Lift the mug."] * 2
    assert script.sample(np.random.default_rng(0), 1) == [9, 14, 19, 29, 34, 39]
    assert script.sample(np.random.default_rng(0), 32) == list(range(40))
    script = Script.of(simulator.robot, None, Episode(instruction="", steps=own), ["mug"])
    assert (script.reaches, {(part.sentence, part.parking) for part in script.subtasks}) == ([], {(None, None)})
    assert len(script.sample(np.random.default_rng(0), 4)) == 16


@pytest.mark.parametrize("families", ["{'colour': 1}", "{'gripper': 0}", "{'gripper': 2}"])
def test_bad_families_are_refused(families):
    with pytest.raises(mbjax.InputError, match="families"):
        mbjax.vqa_config(f"VqaConfig.families = {families}")
