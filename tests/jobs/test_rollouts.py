"""`generate` with a policy."""

import numpy as np
import pytest
from support.policies import stand_in

import mbjax
from mbjax.core.arrays import tree_digest
from mbjax.jobs.rollouts import FIRST_FRESH_SCENE
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.storage import scene_arrays
from mbjax.sim.scenes.tabletop import Tabletop

SETTLE = 15  # Steps in a second.


@pytest.fixture(scope="module")
def config(small_config):
    """With the blocks that evaluation's tests compile."""
    return small_config("quickstart", "SimConfig.block_size = 3")


@pytest.fixture(scope="module")
def patchy(make_simulator, attempt):
    """A policy that has learned the expert's actions in four of the first fresh scenes, and else idles."""
    simulator = make_simulator("quickstart")
    scenes = [simulator.sampler.draw(Split.TRAIN, 0, FIRST_FRESH_SCENE + i).scene for i in range(16)]
    tries = attempt(simulator, scenes)
    labels = {int(scenes[i].setup.key[0]): tries[i].steps["executed"][:-1] for i in (1, 2, 6, 9)}

    def chunk(state, seed):  # A query's seed is its episode's plus its step.
        for start, rows in labels.items():
            if 0 <= seed - start < 1000:
                return rows.take(seed - start + np.arange(4), 0, mode="clip")
        return np.tile(state, (4, 1))

    return stand_in(lambda seen, seed: list(map(chunk, seen.state, seed)), simulator.embodiment, 4), tries


@pytest.fixture(scope="module")
def rollouts(patchy, config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rollouts")
    result = mbjax.generate(config, folder, 9, policy=patchy[0], name="parrot", max_attempts=8, images=False)
    return result, mbjax.Dataset(folder)


def test_only_successes_are_kept_with_what_was_executed_until_a_second_later(rollouts, patchy, dataset):
    (result, data), (_, tries) = rollouts, patchy
    assert (result.kept, result.missing, result.attempted, result.dropped) == (3, 6, 8, {"goal_not_met": 5})
    assert data.embodiment == dataset.embodiment
    for episode, number in zip(data, (1, 2, 6), strict=True):
        steps, first = episode.steps, episode.steps["success"].argmax()
        assert tree_digest(episode.scene) == tree_digest(scene_arrays(tries[number].scene))
        assert len(episode) == first + SETTLE
        np.testing.assert_array_equal(steps["action"], steps["executed"])
        assert set(dataset[0].steps) - set(steps) == {"phase", "retries", "grasp_pose", "goal_pose"}
        assert (episode.notes["source"], episode.notes["policy"]) == ("policy", "parrot")
        times_s = {"touched": 0.066 * steps["touching"].argmax(), "lifted": 0.066 * first}
        assert episode.notes["stage_times_s"] == pytest.approx(times_s)
    assert not {tuple(item.scene["setup/key"]) for item in data} & {tuple(item.scene["setup/key"]) for item in dataset}


def test_another_policy_or_the_expert_cannot_continue_them(rollouts, patchy, config):
    folder = rollouts[1].folder
    with pytest.raises(mbjax.InputError, match="policy was 'parrot' and is now 'crow'"):
        mbjax.generate(config, folder, 9, policy=patchy[0], name="crow", images=False)
    with pytest.raises(mbjax.InputError, match="was not written by `mbjax generate`"):
        mbjax.generate(config, folder, 9, images=False)


def test_a_finished_job_tries_nothing_again(rollouts, config, dataset):
    (result, data), never = rollouts, stand_in(None, dataset.embodiment, 4)
    again = mbjax.generate(config, data.folder, 9, policy=never, name="parrot", max_attempts=8, images=False)
    assert (again.attempted, again.dropped) == (result.attempted, result.dropped)


@pytest.mark.slow
def test_keeping_nothing_is_an_error(config, tmp_path):
    with pytest.raises(mbjax.InputError, match="Nothing was kept of 10 attempts: 10 with goal_not_met"):
        mbjax.generate(config, tmp_path, 1, policy="still")
    assert not (tmp_path / "manifest.json").exists()


@pytest.mark.slow
def test_more_attempts_extend_them_as_if_made_at_once_and_a_server_gives_the_same(patchy, config, tmp_path):
    for most in (2, 5, 12):
        mbjax.generate(config, tmp_path / "parts", 5, policy=patchy[0], name="parrot", max_attempts=most)
    with mbjax.serve(patchy[0], mbjax.ServeConfig(port=0)) as server:
        mbjax.generate(config, tmp_path / "whole", 5, policy=server.address, name="parrot", max_attempts=12)
    parts, whole = (mbjax.Dataset(tmp_path / name) for name in ("parts", "whole"))
    assert (len(parts), parts.manifest.tally) == (4, whole.manifest.tally)
    for ours, theirs in zip(parts, whole, strict=True):
        np.testing.assert_allclose(ours.steps["action"], theirs.steps["action"], atol=1e-4)


@pytest.mark.slow
def test_a_policy_without_an_identity_cannot_resume(patchy, config, tmp_path):
    mbjax.generate(config, tmp_path, 1, policy=patchy[0], images=False)
    with pytest.raises(mbjax.InputError, match="give the policy a --name"):
        mbjax.generate(config, tmp_path, 2, policy=patchy[0], images=False)


@pytest.mark.slow
def test_every_job_takes_them(rollouts, dataset, train_config, tmp_path):
    data = rollouts[1]
    assert mbjax.replay(data.folder).success == 1
    assert mbjax.inspect(data.folder, tmp_path / "page").attempted == 8
    mbjax.convert(data.folder, tmp_path / "baked")
    assert mbjax.Dataset(tmp_path / "baked")[0].notes == data[0].notes
    mbjax.train(train_config, [dataset.folder, tmp_path / "baked"], tmp_path / "run")
    assert mbjax.load_policy(tmp_path / "run").embodiment == dataset.embodiment


@pytest.mark.slow
def test_no_house_gives_more_than_its_share_even_after_a_stop(patchy, config, small_config, tmp_path, monkeypatch):
    arrange = Tabletop.arrange
    monkeypatch.setattr(
        Tabletop, "arrange", lambda own, draw: arrange(own, draw)._replace(notes={"house": str(draw.number % 4)})
    )
    options = {"policy": patchy[0], "name": "parrot", "per_house": 1, "images": False, "max_attempts": 12}
    mbjax.generate(config, tmp_path, 1, **options)
    assert mbjax.generate(config, tmp_path, 3, **options).dropped == {"goal_not_met": 8, "house_full": 2}
    assert [episode.notes["house"] for episode in mbjax.Dataset(tmp_path)] == ["1", "2"]
    with pytest.raises(mbjax.InputError, match="3 houses hold only 3 episodes"):
        mbjax.generate(small_config("fr3/pick", "HouseConfig.houses = 3"), tmp_path, 4, **options)
