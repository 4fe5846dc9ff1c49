import dataclasses
import subprocess
import sys
import threading

import numpy as np
import pytest
from support.serving import FR3, HOME, DroidEnv, drifter, drifting, droid, foreign_server

import mbjax
from mbjax.client import Client
from mbjax.core.images import decode_jpeg
from mbjax.core.recordings import Recordings, read_verdict


def served(*policy, **options):
    return mbjax.serve(drifter(*policy), mbjax.ServeConfig(port=0, **options))


def test_the_client_needs_only_a_few_light_packages():
    heavy = "jax", "jaxlib", "mujoco", "flax", "scipy", "etils", "rich", "gin"
    code = f"import sys; sys.modules.update(dict.fromkeys({heavy})); from mbjax.client import Client, DroidArm"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("protocol", ["openpi", "molmospaces"])
def test_a_trial_resets_runs_in_real_time_holds_and_is_recorded(tmp_path, protocol):
    env, seen = DroidEnv(), []
    with served(lambda shown, seed: seen.append(shown) or drifting(shown, seed), protocol=protocol) as server:
        trial = Client(server.address, droid(env), record=tmp_path, timeout_s=30).run("Pick up the mug", 6)
    assert (trial.ending, env.resets) == ("max_steps", 1)
    np.testing.assert_allclose([command[0] for command in env.commands], 0.01 * np.r_[1:7, 6], atol=1e-6)
    assert {command[7] for command in env.commands} == {1}
    assert seen[-1].images["wrist"][0, [0, -1], 0].tolist() == [[255, 0, 0], [0, 0, 0]]

    recordings = Recordings(tmp_path)
    steps = recordings.steps(trial.path)
    assert recordings.trials() == [trial.path]
    assert np.diff(steps.time_s).min() >= 0.066 - 1e-4
    np.testing.assert_allclose(steps.action[:-1, :7], steps.state[1:, :7])
    np.testing.assert_allclose(decode_jpeg(steps.frames["outside"][5])[9, 9], [255, 0, 0], atol=3)
    assert read_verdict(trial.path).success is None
    trial.judge(True)
    mbjax.convert(tmp_path, imported := tmp_path.with_name(f"{tmp_path.name}-imported"))
    assert mbjax.Dataset(imported).embodiment == FR3
    np.testing.assert_array_equal(mbjax.Dataset(imported)[0].steps["action"], trial.actions)
    assert (read_verdict(trial.path).success, read_verdict(trial.path).instruction) == (True, "Pick up the mug")


def test_a_dry_run_never_touches_the_arm(tmp_path):
    with served() as server:
        trial = Client(server.address, droid(env := DroidEnv()), dry_run=True, record=tmp_path).run("Go", 2)
    assert (env.commands, env.resets, trial.actions.shape, list(tmp_path.iterdir())) == ([], 0, (2, 8), [])


def test_the_robots_own_limits_and_step_hold_whatever_the_server_allows():
    arm = droid(env := DroidEnv())
    arm.limits = {"joint1": (-9, 0.25)}
    with served(lambda *_, seed: np.tile([2, *HOME[1:], 0], (len(seed), 4, 1)), max_step_rad=9) as server:
        Client(server.address, arm, max_step_rad=0.1).run("Go", 4)
    np.testing.assert_allclose([command[0] for command in env.commands[:4]], [0.1, 0.2, 0.25, 0.25], atol=1e-6)


def test_after_a_time_out_the_arm_holds_and_the_late_reply_is_never_run(tmp_path):
    env, late = DroidEnv(), threading.Event()

    def sample(observation, seed):
        if len(env.commands) == 4:
            env.joints = env.joints - 0.03  # It lags its last target.
            late.wait(30)
        return drifting(observation, seed)

    with served(sample) as server:
        client = Client(server.address, droid(env), timeout_s=1, record=tmp_path)
        trial = client.run("Go")
        late.set()
        assert (trial.ending, len(trial.actions), len(env.commands)) == ("timeout", 4, 5)
        np.testing.assert_allclose(env.commands[4], env.commands[3] - np.r_[[0.03] * 7, 0], atol=1e-6)
        np.testing.assert_allclose(client.run("Go", 1).actions, trial.actions[:1])
    assert len(Recordings(tmp_path).trials()) == 2


@pytest.mark.parametrize("stop", [KeyboardInterrupt, OSError])
def test_ctrl_c_or_a_fault_still_holds_the_arm_and_keeps_the_trial(tmp_path, stop):
    arm, readings = droid(env := DroidEnv()), iter(range(99))
    observe = arm.observe

    def flaky():
        if next(readings) == 2 or (stop is OSError and len(env.commands) == 2):
            raise stop
        return observe()

    arm.observe = flaky
    with served() as server:
        client = Client(server.address, arm, record=tmp_path)
        if stop is OSError:
            with pytest.raises(stop):
                client.run("Go")
        else:
            assert client.run("Go").ending == "interrupted"
            assert len(env.commands) == 3
    assert len(Recordings(tmp_path).trials()) == 1


def test_nothing_moves_unless_both_sides_mean_the_same():
    env = DroidEnv()
    with served(drifting, dataclasses.replace(FR3, period_s=0.1)) as server:  # noqa: SIM117
        with pytest.raises(mbjax.InputError, match=r"period_s is 0\.1 in the policy but 0\.066 in the robot"):
            Client(server.address, droid(env))
    with foreign_server("openpi", lambda: None) as address, pytest.raises(mbjax.InputError, match="does not say"):
        Client(address, droid(env))
    env.action_space = "joint_velocity"
    with pytest.raises(mbjax.InputError, match="runs actions as 'joint_velocity'"):
        droid(env)
    assert (env.commands, env.resets) == ([], 0)


def test_recordings_never_take_over_or_mix_folders(tmp_path):
    Recordings.start(tmp_path / "trials", FR3)
    with pytest.raises(mbjax.InputError, match="ur5"):
        Recordings.start(tmp_path / "trials", dataclasses.replace(FR3, robot="ur5"))
    with pytest.raises(mbjax.InputError, match="something else"):
        Recordings.start(tmp_path, FR3)
