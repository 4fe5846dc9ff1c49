"""Frames drawn live, against those that generation draws by its own path."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest

import mbjax
from mbjax.core.timing import Stopwatch
from mbjax.jobs import live_frames
from mbjax.sim import snapshots
from mbjax.sim.render.renderer import Renderer
from mbjax.sim.render.tuning import tune_for
from mbjax.sim.scenes.arrangement import Draw, Split

BOTH = ("outside", "wrist")
PLAIN = tuple(f"RandomizationConfig.{axis} = False" for axis in ("lights", "textures", "robot_texture"))


@pytest.fixture(scope="module")
def live(dataset):
    return mbjax.LiveFrames(dataset)


def batch(live, count, frames=1, seed=0):
    rng = np.random.default_rng(seed)
    episodes = rng.integers(len(live.dataset), size=count)
    steps = rng.integers(live.dataset.lengths[episodes, None], size=(count, frames))
    return episodes, steps, rng.integers(2**32, size=count, dtype=np.uint32)


def assert_same_pictures(ours, theirs):
    """The two programs round differently, which moves a level here and there, and seldom a pixel on an edge."""
    assert ours.shape == theirs.shape
    assert (np.abs(ours.astype(int) - theirs) > 2).mean() < 2e-3


def assert_own_streams_give_stored_looks(live, simulator, draw, monkeypatch, cameras):
    dataset = live.dataset
    draws = {
        item.scene.setup.key.tobytes(): Draw(Split.TRAIN, 0, number, item.redrawn.total())
        for number, item in enumerate(draw(simulator, dataset.manifest.tally.attempted))
    }
    monkeypatch.setattr(live_frames, "fresh_draw", lambda _, i: draws[dataset[i].scene["setup/key"].tobytes()])
    (episodes, steps, seeds), views = batch(live, 5, frames=2), mbjax.Views(dataset)
    frames = live(episodes, steps, seeds, cameras)
    assert list(frames) == list(cameras)
    for row, episode in enumerate(episodes):
        stored = views(episode, list(steps[row]))
        for name in set(cameras) - {"outside"}:
            assert_same_pictures(frames[name][row], stored[name].color)


def test_a_scenes_own_streams_give_its_stored_pictures(live, make_simulator, draw, monkeypatch):
    assert_own_streams_give_stored_looks(live, make_simulator("quickstart"), draw, monkeypatch, BOTH[::-1])


def test_a_sample_depends_on_nothing_beside_it_and_no_batch_size_compiles(live):
    inputs = batch(live, 21, frames=2)
    whole = live(*inputs, BOTH)
    with Stopwatch() as watch, ThreadPoolExecutor(3) as pool:
        cuts = [np.s_[:1], np.s_[20:3:-1], np.s_[5:8], np.s_[:0]]
        for cut, part in zip(cuts, pool.map(lambda cut: live(*(x[cut] for x in inputs), BOTH), cuts), strict=True):
            np.testing.assert_equal(part, {name: frames[cut] for name, frames in whole.items()})
    assert watch.compile_seconds == 0


def test_each_seed_gives_another_look_that_a_samples_frames_share(live):
    for frames in live(np.zeros(4, int), np.full((4, 2), 7), np.arange(4, dtype=np.uint32), BOTH).values():
        assert (frames.dtype, frames.shape) == (np.uint8, (4, 2, 32, 48, 3))
        np.testing.assert_array_equal(frames[:, 0], frames[:, 1])
        assert np.abs(np.diff(frames.astype(int), axis=0)).mean((1, 2, 3, 4)).min() > 5


@pytest.mark.parametrize(
    ("episode", "steps", "camera", "message"),
    [
        (10, [[0]], "wrist", "has 10 episodes, so no episode 10"),
        (0, [[0, -1]], "wrist", "no step -1"),
        (0, [[999]], "wrist", "no step 999"),
        (0, [0], "wrist", "need the shapes"),
        (0, [[0]], "wrst", "Did you mean wrist"),
    ],
)
def test_bad_requests_are_refused(live, episode, steps, camera, message):
    with pytest.raises(mbjax.InputError, match=message):
        live(np.array([episode]), np.array(steps), np.zeros(1, np.uint32), [camera])


def test_a_data_set_without_scenes_is_refused(dataset):
    bare = mbjax.Dataset(dataset.folder)
    bare.manifest = dataclasses.replace(bare.manifest, source={})
    with pytest.raises(mbjax.InputError, match="holds no simulated scenes"):
        mbjax.LiveFrames(bare)


@pytest.mark.slow
def test_without_randomization_they_are_the_stored_frames_even_when_late(small_config, tmp_path):
    late = "RandomizationConfig.observation_delay_ticks = (3, 3)"
    mbjax.generate(small_config("quickstart", *PLAIN, "CameraConfig.noise = 0", late), tmp_path, 3)
    live = mbjax.LiveFrames(tmp_path)
    episodes, steps, seeds = batch(live, 8)
    frames, views = live(episodes, steps, seeds, BOTH), mbjax.Views(tmp_path)
    for row, (episode, (step,)) in enumerate(zip(episodes, steps, strict=True)):
        for name, jpeg in live.dataset.frames(episode, step).items():
            assert_same_pictures(frames[name][row], views(episode, [step])[name].color)
            assert np.abs(frames[name][row, 0].astype(int) - jpeg).mean() < 4  # JPEG's own error at this size.


@pytest.mark.slow
def test_houses_with_shelves_and_a_cache_too_small_to_keep_them(house_dataset, simulator, draw, monkeypatch):
    inputs = batch(roomy := mbjax.LiveFrames(house_dataset), 40)
    monkeypatch.setattr(snapshots, "SHELF_PATCHES", 512)
    monkeypatch.setattr(snapshots, "SHELF_TEXELS", 2**16)
    monkeypatch.setattr(live_frames, "CACHED_EPISODES", 2)
    cramped = mbjax.LiveFrames(house_dataset)
    np.testing.assert_equal(cramped(*inputs, ["wrist"]), {"wrist": roomy(*inputs, BOTH)["wrist"]})
    assert_own_streams_give_stored_looks(cramped, simulator, draw, monkeypatch, ["wrist"])


@pytest.mark.slow
def test_the_rby1_at_a_door(door_dataset, door_simulator, draw, monkeypatch):
    cameras = door_dataset.embodiment.camera_names
    assert_own_streams_give_stored_looks(mbjax.LiveFrames(door_dataset), door_simulator, draw, monkeypatch, cameras)


@pytest.mark.slow
def test_an_accelerators_tuning_draws_the_same_and_lowers_for_a_tpu(live, make_simulator, monkeypatch):
    simulator, inputs = make_simulator("quickstart"), batch(live, 5)
    expected, tuning = live(*inputs, BOTH), tune_for("tpu", 48, 32)._replace(shots=4, views=4)
    photographer = snapshots.Photographer(simulator.robot, Renderer(simulator.config.render, 48, 32, tuning))
    compiled = photographer._draw

    def lower_too(*arguments):
        assert jax.export.export(compiled, platforms=["tpu"])(*arguments).platforms == ("tpu",)
        return compiled(*arguments)

    monkeypatch.setattr(photographer, "_draw", lower_too)
    monkeypatch.setattr(live, "_photographer", photographer)
    for name, frames in live(*inputs, BOTH).items():
        assert_same_pictures(frames, expected[name])
