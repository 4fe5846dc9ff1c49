"""The Gymnasium environments, against Gymnasium's own checker and wrappers."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector as wrappers

import mbjax
from mbjax.core.arrays import pad_rows
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.simulator import Simulator

SHORT = "SimConfig.max_steps = 3"


@pytest.fixture
def shared(monkeypatch, make_simulator):
    """Environments use the session's simulator, with all that it has compiled, whatever their time limit."""

    rollout = make_simulator("quickstart").rollout
    monkeypatch.setattr(Simulator, "rollout", rollout)


def hold(observation):
    return observation["state"] * ([1] * 7 + [0])


def test_gymnasiums_checker_passes(shared, data_config):
    env = mbjax.Env(data_config, render_mode="rgb_array")
    with pytest.warns(UserWarning, match="symmetric and normalized|not having a spec") as warned:
        check_env(env)
    assert len(warned) == 2
    assert set(env.reset(seed=0)[0]) == {"images", "instruction", "state"}
    assert env.render().shape == (32, 96, 3)


def test_stored_actions_succeed_and_show_the_stored_observations(shared, dataset):
    envs, episodes = mbjax.VectorEnv(dataset, 8, images=False), [dataset[i] for i in range(8)]
    actions = np.stack([pad_rows(item.steps["executed"], 120, "edge") for item in episodes], axis=1)
    firsts, ends = [item.steps["success"].argmax() for item in episodes], {}
    observation, _ = envs.reset()
    assert observation["instruction"] == tuple(item.instruction for item in episodes)
    for step in range(1, max(firsts) + 1):
        observation, rewards, terminated, truncated, _ = envs.step(actions[step - 1])
        assert not truncated.any()
        np.testing.assert_array_equal(rewards, terminated)
        for env in set(range(8)) - set(ends):
            np.testing.assert_allclose(observation["state"][env], episodes[env].steps["state"][step], atol=1e-4)
            ends |= {env: step} if terminated[env] else {}
    assert [ends.get(env) for env in range(8)] == firsts


def test_a_scene_follows_from_its_number_whatever_the_batch(shared, small_config, make_simulator, draw):
    config, simulator = small_config("quickstart", SHORT), make_simulator("quickstart")
    for size, split in ((1, Split.TRAIN), (7, Split.TRAIN), (8, Split.EVALUATION)):
        envs, starts = mbjax.VectorEnv(config, size, split=split.name.lower(), images=False), {}
        observation, info = envs.reset(seed=0)
        while len(starts) < 8:
            starts |= dict(zip(info["scene"][info["steps"] == 0], observation["state"], strict=False))
            observation, _, terminated, truncated, info = envs.step(hold(observation))
            assert not terminated.any()
            np.testing.assert_array_equal(truncated, info["steps"] == 3)
        expected = [item.scene.setup.joints[:7] for item in draw(simulator, 8, split)]
        np.testing.assert_allclose([starts[number][:7] for number in range(8)], expected, atol=1e-6)
        assert len(np.unique(expected, axis=0)) == 8


def test_one_episode_ends_and_restarts_alone_under_gymnasiums_wrappers(shared, small_config):
    envs = mbjax.VectorEnv(small_config("quickstart", SHORT), 8, images=False)
    envs = wrappers.DictInfoToList(wrappers.RecordEpisodeStatistics(wrappers.FilterObservation(envs, ["state"])))
    observation, _ = envs.reset(seed=1)
    actions = hold(observation)
    _, _, terminated, _, infos = envs.step(np.where(np.arange(8)[:, None] == 2, np.nan, actions))
    assert np.flatnonzero(terminated).tolist() == [2]
    assert (infos[2]["fault"], infos[2]["episode"]["l"]) == ("malformed_action", 1)
    infos = envs.step(actions)[-1]
    assert [(info["scene"], info["steps"]) for info in infos[1:4]] == [(1, 2), (8, 0), (3, 2)]
    observation, _, _, truncated, infos = envs.step(actions)
    assert np.flatnonzero(~truncated).tolist() == [2]
    assert observation in envs.observation_space


def test_gymnasium_can_batch_single_environments_itself(shared, small_config):
    config = small_config("quickstart", SHORT)
    envs = gymnasium.vector.SyncVectorEnv([lambda: mbjax.Env(config, images=False)] * 2)
    observation, _ = envs.reset(seed=5)
    assert observation in envs.observation_space
    assert (observation["state"][0] != observation["state"][1]).any()
    infos = [envs.step(hold(observation))[-1] for _ in range(4)]
    assert [info["steps"][0] for info in infos] == [1, 2, 3, 0]
    assert (infos[-1]["seed"].tolist(), infos[-1]["scene"].tolist()) == ([5, 6], [1, 1])


def test_bad_calls_are_named(shared, data_config, dataset):
    env = mbjax.Env(data_config, images=False)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(8))
    env.reset(seed=0)
    for call, message in (
        (lambda: env.step(np.zeros(7)), "joint1"),
        (lambda: env.reset(seed=-1), "seed"),
        (lambda: env.reset(options={"scene": -1}), "whole number"),
        (lambda: mbjax.VectorEnv(data_config, 0), "num_envs"),
        (lambda: mbjax.VectorEnv(dataset, split="evaluation"), "only training scenes"),
    ):
        with pytest.raises(mbjax.InputError, match=message):
            call()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "backend", "reference"),
    [("quickstart", "jax", False), ("quickstart", "c", True), ("rby1/door", "c", False)],
)
def test_the_checker_passes_in_other_simulators(small_config, robots, preset, backend, reference):
    check_env(mbjax.Env(small_config(preset, f"PhysicsConfig.backend = {backend!r}"), reference=reference))
