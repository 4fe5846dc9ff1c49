"""In process, on a server and on a robot's client, a policy is shown the same and does the same."""

import dataclasses
import threading
import time

import numpy as np
import pytest
from support.policies import stand_in
from support.serving import foreign_server

import mbjax
from mbjax.client import Client
from mbjax.core.sight import SightConfig

STEPS, TWO_FRAMES = 12, SightConfig(frames=2, frame_gap=4)


@pytest.fixture(scope="module")
def brief(small_config):
    return small_config("quickstart", f"SimConfig.max_steps = {STEPS}")


@pytest.fixture
def watcher(dataset):
    """A policy whose actions depend on all that it is given, and are large enough to be filtered."""
    seen = {}

    def sample(observation, seed):
        for row, own in enumerate(seed):
            pictures = [
                frames[name][row] for frames in (*observation.past, observation.images) for name in ("outside", "wrist")
            ]
            seen[own] = observation.instruction[row], observation.state[row], pictures
        noise = np.stack([np.random.default_rng(own).normal(0, 0.15, (4, 8)) for own in seed]) * ([1] * 7 + [2000])
        return observation.state[:, None] + noise + observation.images["wrist"].mean((1, 2, 3))[:, None, None] / 2550

    return stand_in(sample, dataset.embodiment, 4, sight=TWO_FRAMES), seen


def assert_same_queries(ours, theirs):
    assert ours.keys() == theirs.keys()
    for seed, (text, state, pictures) in ours.items():
        assert text == theirs[seed][0]
        np.testing.assert_allclose(state, theirs[seed][1], atol=1e-5)
        assert np.mean(np.array(pictures) != theirs[seed][2]) < 0.002  # Rounding may flip a pixel on an edge.


@pytest.mark.parametrize("protocol", ["openpi", "molmospaces"])
def test_a_served_policy_goes_through_the_same_episodes(brief, watcher, protocol):
    policy, seen = watcher
    local, expected = mbjax.evaluate(policy, brief, 3), dict(seen)
    with mbjax.serve(policy, mbjax.ServeConfig(port=0, protocol=protocol, api_key="sesame")) as server:
        seen.clear()
        served = mbjax.evaluate(mbjax.Remote(address=server.address, api_key="sesame"), brief, 3)
    assert len(expected) == 3 * (STEPS // 4 + 1)
    assert_same_queries(expected, {seed: query for seed, query in seen.items() if seed})  # Less the trial request.
    assert dataclasses.replace(served, policy=local.policy) == local


class SimulatedArm:
    def __init__(self, config):
        self.env = mbjax.Env(config, split="evaluation", stop_at_success=False)
        self.embodiment, self.times_s = self.env.embodiment, []

    def reset(self):
        self.now, _ = self.env.reset(seed=0)

    def observe(self):
        return self.now["images"], self.now["state"]

    def command(self, action):
        self.times_s.append(time.monotonic())
        self.now, *_ = self.env.step(action)


@pytest.mark.parametrize("protocol", ["openpi", "molmospaces"])
def test_the_client_on_a_simulated_arm_shows_the_model_what_evaluate_does(brief, small_config, watcher, protocol):
    policy, seen = watcher
    mbjax.evaluate(policy, brief, 3)
    first = next(iter(seen))
    expected = {seed: seen[seed] for seed in range(first, first + STEPS, 4)}
    arm = SimulatedArm(small_config("quickstart"))
    with mbjax.serve(policy, mbjax.ServeConfig(port=0, protocol=protocol)) as server:
        seen.clear()
        trial = Client(server.address, arm, timeout_s=60).run(expected[first][0], STEPS, seed=first)
    assert (trial.ending, [len(pictures) for *_, pictures in seen.values()]) == ("max_steps", [2, 4, 4])
    assert_same_queries(expected, seen)
    assert arm.times_s[-1] - arm.times_s[0] > (STEPS - 1) * 0.066


@pytest.mark.parametrize(
    ("protocol", "actions"),
    [("openpi", "joint_velocity"), ("openpi", "joint_position"), ("molmospaces", "joint_delta")],
)
def test_anothers_server_is_run_with_the_meaning_that_the_user_gives(brief, tmp_path, protocol, actions):
    """Each asks, in its own terms, for joint 1 to lead by 0.05 rad and for the gripper to close."""
    requests = []

    def answer(request):
        requests.append(request)
        if protocol == "molmospaces":
            return {"arm": 0.05 * np.eye(7)[0], "gripper": np.array([255.0])}
        row = (
            np.eye(7)[0] / 4
            if actions == "joint_velocity"
            else request["observation/joint_position"] + 0.05 * np.eye(7)[0]
        )
        return {"actions": np.tile(np.append(row, 1), (10, 1))}

    with foreign_server(protocol, lambda: answer) as address:
        with pytest.raises(mbjax.InputError, match="does not say what its actions mean"):
            mbjax.evaluate(address, brief, 1)
        execute = 1 if protocol == "openpi" else None
        score = mbjax.evaluate(mbjax.Remote(address=address, actions=actions, execute=execute), brief, 1)
    assert (score.failures, score.policy) == ({"goal_not_met": 1}, address)
    if protocol == "openpi":
        joints, closed = (
            [item["observation/joint_position"] for item in requests],
            requests[-1]["observation/gripper_position"],
        )
        assert requests[0]["observation/exterior_image_1_left"].shape == (32, 48, 3)
    else:
        joints, closed = (
            [item["qpos"]["arm"] for item in requests],
            requests[-1]["robot_state"]["qpos"]["gripper"] / 0.824,
        )
    # A servo with a lag of 0.1 s covers about half of its lead in a step.
    np.testing.assert_allclose(joints[-1] - joints[0], STEPS * 0.025 * np.eye(7)[0], atol=0.04)
    np.testing.assert_allclose(closed, 1, atol=0.02)


def test_a_time_out_an_error_and_a_bad_action_each_fail_their_own_episode(brief):
    kinds, never = iter(["greeting", "trial", "slow", "error", "nan"]), threading.Event()

    def new_episode():
        kind = next(kinds)

        def answer(request):
            if kind == "slow":
                never.wait(30)
            return {}["lost"] if kind == "error" else {"actions": np.full((8, 8), np.nan if kind == "nan" else 0)}

        return answer

    with foreign_server("openpi", new_episode) as address:
        score = mbjax.evaluate(mbjax.Remote(address=address, actions="joint_delta", timeout_s=1), brief, 3)
        never.set()
    assert score.failures == {"timeout": 1, "server_error": 1, "malformed_action": 1}


def test_a_server_that_never_works_stops_the_job_and_gives_no_score(brief):
    with foreign_server("openpi", lambda: lambda request: request["observation/image"]) as address:  # noqa: SIM117
        with pytest.raises(mbjax.InputError, match=r"answered: .*observation/image"):
            mbjax.evaluate(mbjax.Remote(address=address, actions="joint_delta"), brief, 3)
    with pytest.raises(mbjax.InputError, match=rf"Cannot connect to {address}:") as refusal:
        mbjax.evaluate(address.replace("//", "//me:secret@"), brief, 3)
    assert "secret" not in str(refusal.value)
