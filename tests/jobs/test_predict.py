import dataclasses
import json

import numpy as np
import pytest
from support.policies import stand_in

import mbjax
from mbjax import InputError
from mbjax.cli.main import main
from mbjax.core.actions import commanded
from mbjax.core.embodiment import Camera
from mbjax.core.sight import SightConfig
from mbjax.models.base import BasePolicy


class Parrot(BasePolicy):
    """Repeats one episode's actions with an offset, and remembers what it was shown."""

    def __init__(self, dataset, episode, mode="absolute", offset=0.0, **more):
        super().__init__(commanded(dataset.embodiment, mode), 4, **more)
        steps, self.seen = dataset[episode].steps, []
        self.actions = steps["action"] + offset - (mode == "delta") * steps["state"] * (np.arange(8) < 7)

    def sample(self, observation, seed):
        self.seen.append(observation)
        return self.actions.take(4 * len(self.seen) - 4 + np.arange(16), 0, mode="clip")[None]


@pytest.mark.parametrize("mode", ["absolute", "delta"])
def test_the_error_is_the_offset_and_the_baseline_holds_the_joints(dataset, mode):
    offset, steps = np.arange(8) / 100, dataset[9].steps
    result = mbjax.predict(Parrot(dataset, 9, mode, offset), dataset.folder, first=-1)
    assert (result.episodes, result.steps) == (1, dataset.lengths[9])
    np.testing.assert_allclose(list(result.error.values()), offset, atol=1e-5)
    still = []
    for step, action in enumerate(steps["action"]):
        query = step // 4 * 4
        held = [*steps["state"][step if mode == "delta" else query, :7], steps["action"][max(query - 1, 0), 7]]
        still.append(np.abs(action - held))
    np.testing.assert_allclose(list(result.still_error.values()), np.mean(still, 0), rtol=1e-4)
    assert result.relative_error == pytest.approx(np.mean(offset / np.mean(still, 0)), rel=1e-3)


def test_a_policy_gets_its_earlier_frames_from_the_cameras_that_are_named(dataset):
    policy = Parrot(dataset, 2, sight=SightConfig(frames=2))
    policy.embodiment = dataclasses.replace(policy.embodiment, cameras=(Camera(name="hand", width=8, height=8),))
    with pytest.raises(InputError, match=r"has \['outside', 'wrist'\], and no 'hand'"):
        mbjax.predict(policy, dataset.folder)
    mbjax.predict(policy, dataset.folder, 1, first=2, cameras={"hand": "wrist"})
    assert [len(observation.past) for observation in policy.seen[:4]] == [0, 0, 1, 1]
    np.testing.assert_array_equal(policy.seen[3].images["hand"][0], dataset.frames(2, 12)["wrist"])
    np.testing.assert_array_equal(policy.seen[3].past[0]["hand"][0], dataset.frames(2, 4)["wrist"])


@pytest.mark.parametrize("protocol", ["openpi", "molmospaces"])
def test_a_server_gives_the_same_errors(dataset, protocol):
    def sample(observation, seed):
        noise = np.stack([np.random.default_rng(own).normal(0, 0.01, (8, 8)) for own in seed])
        return (observation.state[:, None] + noise) * (np.arange(8) < 7)

    policy = stand_in(sample, dataset.embodiment, 8)
    with mbjax.serve(policy, mbjax.ServeConfig(port=0, protocol=protocol, max_step_rad=9)) as server:
        served = mbjax.predict(server.address, dataset.folder, 1)
    assert served.error == pytest.approx(mbjax.predict(policy, dataset.folder, 1).error, rel=1e-4)


def test_another_robot_a_missing_episode_and_a_broken_policy_are_refused(dataset):
    policy = Parrot(dataset, 0, offset=np.nan)
    with pytest.raises(InputError, match="NaN or infinity in episode 0"):
        mbjax.predict(policy, dataset.folder)
    with pytest.raises(InputError, match="has 10 episodes, so no episode 10"):
        mbjax.predict(policy, dataset.folder, first=10)
    policy.embodiment = dataclasses.replace(policy.embodiment, period_s=0.2)
    with pytest.raises(InputError, match=r"period_s is 0\.2 in the policy"):
        mbjax.predict(policy, dataset.folder)


@pytest.mark.slow
def test_the_command_plots_a_run_on_frames_that_are_drawn(run, place_dataset, tmp_path, capfd):
    main(["predict", str(run), str(place_dataset.folder), "--first", "-1", "--out", str(tmp_path), "--json"])
    assert json.loads(capfd.readouterr().out)["steps"] == place_dataset.lengths[-1]
    assert "episode_11.svg" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "episode_11.svg").read_text().count("#d62728") > 8
