import collections
import dataclasses
import types

import jax
import numpy as np
import pytest

from mbjax import InputError
from mbjax.core.episode import Episode
from mbjax.core.sight import SightConfig
from mbjax.data.cameras import joint_embodiment
from mbjax.data.examples import Examples, Form
from mbjax.data.loader import LoaderConfig, load_batches
from mbjax.data.mixtures import shares_of
from mbjax.data.sampling import Part, Pick, SamplingConfig, pick_order, picks_of
from mbjax.data.upsampling import UpsamplingConfig, step_weights

PLAIN, ONE_FRAME = SamplingConfig(), SightConfig()


def as_text(instructions, seen, state, asked):
    return np.array(instructions), seen


def examples_of(datasets, config=PLAIN, sight=ONE_FRAME, mode="absolute", horizon=4, draws=None):
    embodiment = joint_embodiment(config, datasets, sight.optional_cameras)
    return Examples(datasets, config, Form(embodiment, sight, mode, horizon, as_text), draws)


def order_of(examples):
    return pick_order(examples.config, [Part(dataset, range(len(dataset))) for dataset in examples.datasets], 0)


def batches(examples, steps, size=4, workers=0, rows=None):
    return list(load_batches(examples, order_of(examples), LoaderConfig(workers=workers), size, steps, rows))


def shades(frames):
    """The fixture paints ten times the episode's number on one camera, and ten times the step's on the other."""
    return np.round(frames.mean(axis=(1, 2, 3)) / 10).astype(int).tolist()


def renamed(dataset, names):
    """The same data set, as if its cameras had other names. Those without one are gone."""
    twin, cameras = types.SimpleNamespace(folder="the twin"), dataset.embodiment.cameras
    cameras = tuple(dataclasses.replace(item, name=names[item.name]) for item in cameras if item.name in names)
    twin.embodiment = dataclasses.replace(dataset.embodiment, cameras=cameras)
    return twin


def test_a_chunk_starts_with_the_action_that_followed_the_observation(write_dataset):
    lengths = [5, 1, 6]
    (batch,) = batches(examples_of([write_dataset([lengths[:2], lengths[2:]])]), range(1), size=12)
    for row in range(12):
        episode, step = divmod(int(batch.inputs.state[row, 0]), 100)
        valid = min(lengths[episode] - step, 4)
        assert batch.valid[row].tolist() == [True] * valid + [False] * (4 - valid)
        assert batch.actions[row, :valid, 0].tolist() == [100 * episode + step + i for i in range(valid)]
        assert [shades(frames)[row] for frames in batch.inputs.images] == [episode, step]
        assert batch.inputs.prompt[0][row] == f"Pick up № {episode}"


def test_an_epoch_holds_each_step_of_each_data_set_once_in_an_order_of_its_own(write_dataset):
    examples = examples_of([write_dataset([[5, 3]]), write_dataset([[4]], "more")])
    first, second = np.reshape([batch.inputs.state[:, 0] for batch in batches(examples, range(6))], (2, 12)).tolist()
    assert sorted(first) == sorted(second) == [0, 0, 1, 1, 2, 2, 3, 3, 4, 100, 101, 102]
    assert first != second


@pytest.mark.parametrize("config", [PLAIN, SamplingConfig(upsampling=UpsamplingConfig())])
def test_the_step_is_the_whole_position_and_a_host_reads_only_its_rows(write_dataset, config):
    examples = examples_of([write_dataset([[5, 6]])], config, mode="chunk_relative")
    expected = jax.tree.map(lambda rows: rows[2:], batches(examples, range(7))[4:])
    jax.tree.map(np.testing.assert_array_equal, batches(examples, range(4, 7), rows=[2, 3]), expected)


@pytest.mark.parametrize("config", [PLAIN, SamplingConfig(mixture=(1,))])
def test_only_a_parts_own_episodes_are_picked(write_dataset, config):
    order = pick_order(config, [Part(write_dataset([[2, 3], [4, 5]]), range(1, 3))], 0)
    assert {pick.episode for pick in picks_of(order, 0, 50)} == {1, 2}


def test_workers_see_overridden_settings(dataset):
    """This data set's image size comes from gin overrides, and so would a horizon of 5."""
    examples = examples_of([dataset], mode="chunk_relative", horizon=5)
    examples.form = examples.form._replace(prompter=lambda _, seen, *rest: seen)  # Workers cannot import this file.
    alone, helped = (batches(examples, range(1, 6), workers=workers) for workers in (0, 2))
    assert helped[0].inputs.images[1].shape == (4, 32, 48, 3)
    assert helped[0].actions.shape == (4, 5, 8)
    jax.tree.map(np.testing.assert_array_equal, alone, helped)


def test_deltas_are_the_ones_that_the_simulator_recorded(dataset):
    batch = examples_of([dataset], mode="delta", horizon=16).read([Pick(0, 3, 20, (0, 0))])
    np.testing.assert_allclose(batch.actions[0], dataset[3].steps["action_delta"][20:36], atol=1e-5)


def test_sampled_shares_are_the_mixtures_whatever_the_sizes(write_dataset):
    datasets = [write_dataset(shards, name) for name, shards in (("a", [[9, 1]]), ("b", [[2]]), ("c", [[3] * 5]))]
    picks = picks_of(order_of(examples_of(datasets, SamplingConfig(mixture=(20, 45, 35)))), 3, 1000)
    np.testing.assert_allclose(np.bincount([pick.part for pick in picks]) / 1000, [0.2, 0.45, 0.35], atol=0.005)
    np.testing.assert_allclose(
        np.bincount([pick.episode for pick in picks if pick.part == 0]), 100, atol=21
    )  # Three deviations.


def test_a_named_mixture_knows_data_sets_by_their_tasks():
    class Stored(list):
        def __init__(self, task, episodes=1, heights_m=(-0.4, 0)):
            sim, self.folder = {"task": task, "house": {"mount_height_m": heights_m}}, task
            self.manifest, self[:] = types.SimpleNamespace(source={"config": {"sim": sim}}), range(episodes)

    fixed, picks = Stored("place", heights_m=(0, 0)), [Stored("pick", 1), Stored("pick", 3)]
    datasets = [Stored("place_color"), fixed, *picks, Stored("place", 99), Stored("place_next_to")]
    np.testing.assert_allclose(shares_of("fr3", datasets), [0.15, 0.1, 0.05, 0.15, 0.35, 0.2])
    np.testing.assert_allclose(shares_of("spoc_rigid", [fixed, picks[1]]), [0.5, 0.5])
    with pytest.raises(InputError, match=r"takes data sets of open, door, but pick is pick"):
        shares_of("spoc_articulated", picks[:1])
    with pytest.raises(InputError, match="1 weights for 2 data sets"):
        shares_of((1.0,), picks)


def with_a_retry():
    """The hand closes at step 20, lets go at 35, closes at 60 and lets go for good at 80."""
    actions = np.zeros((110, 8), np.float32)
    actions[20:35, 7] = actions[60:80, 7] = 255
    return Episode(instruction="", steps={"action": actions, "state": np.arange(110 * 8.0).reshape(110, 8) // 8})


RETRY_WEIGHTS = np.repeat([1, 0.5, 3, 1, 2, 1, 2, 1], np.diff([0, 10, 25, 36, 50, 61, 85, 100, 110]))


def test_step_weights_follow_the_papers_rules(embodiment):
    np.testing.assert_array_equal(step_weights(UpsamplingConfig(), embodiment, with_a_retry()), RETRY_WEIGHTS)
    skipping = UpsamplingConfig(skipped_tail=25)
    np.testing.assert_array_equal(
        step_weights(skipping, embodiment, with_a_retry()), RETRY_WEIGHTS * (np.arange(110) < 85)
    )
    still_holding = Episode(instruction="", steps={"action": with_a_retry().steps["action"][:70]})
    np.testing.assert_array_equal(step_weights(skipping, embodiment, still_holding), RETRY_WEIGHTS[:70])


def test_two_hands_are_weighed_by_phase(embodiment):
    two_handed = dataclasses.replace(embodiment, action=embodiment.action[-1:] * 2)
    episode = Episode(instruction="", steps={"action": np.zeros((4, 2)), "phase": np.array([2, 3, 4, 5])})
    assert step_weights(UpsamplingConfig(two_handed_grasp=2), two_handed, episode).tolist() == [1, 2, 2, 1]


def test_steps_are_sampled_by_their_weights(write_dataset, monkeypatch):
    dataset = write_dataset([[3]])
    monkeypatch.setattr(type(dataset), "read", lambda *_: with_a_retry())
    examples = examples_of([dataset], SamplingConfig(upsampling=UpsamplingConfig()))
    monkeypatch.setattr(examples, "_pictures", lambda *_: ((), None))
    steps = examples.read(picks_of(order_of(examples), 0, 8000)).inputs.state[:, 0].astype(int)
    for weight in (0.5, 1, 2, 3):
        expected = RETRY_WEIGHTS[weight == RETRY_WEIGHTS].sum() / RETRY_WEIGHTS.sum()
        assert np.mean(RETRY_WEIGHTS[steps] == weight) == pytest.approx(expected, abs=0.015)  # Three deviations.


def test_earlier_frames_come_oldest_first_and_none_from_before_the_start(write_dataset):
    examples = examples_of([write_dataset([[1, 20]])], sight=SightConfig(frames=3, frame_gap=4))
    inputs = examples.read([Pick(0, 1, step, (0, 0)) for step in (3, 4, 19)]).inputs
    assert [shades(frames) for frames in inputs.images[3:]] == [[0, 0, 11], [0, 0, 15], [3, 4, 19]]
    assert inputs.prompt[1].tolist() == [[0, 0, 1] * 2, [0, 1, 1] * 2, [1, 1, 1] * 2]


def test_cameras_are_chosen_and_renamed_by_name(write_dataset):
    config = SamplingConfig(cameras={"hand": ("wrist",), "either": ("outside", "wrist")})
    examples = examples_of([write_dataset([[1, 9]])], config)
    hand, either = map(shades, examples.read([Pick(0, 1, 7, (0, n)) for n in range(200)]).inputs.images)
    assert examples.form.embodiment.camera_names == ("hand", "either")
    assert set(hand) == {7}
    assert collections.Counter(either) == {1: pytest.approx(100, abs=22), 7: pytest.approx(100, abs=22)}


def test_the_papers_choice_is_the_first_view_or_the_farthest(dataset):
    """The outside camera is farther from the target than the wrist's."""
    picks, wrist = [Pick(0, 0, 0, (0, n)) for n in range(100)], dataset.frames(0, 0)["wrist"]
    for names, share in ((("outside", "wrist"), 0), (("wrist", "outside"), 0.5)):
        examples = examples_of([dataset], SamplingConfig(cameras={"any": names}, camera_choice="farther"))
        (frames,) = examples.read(picks).inputs.images
        assert (frames == wrist).all(axis=(1, 2, 3)).mean() == pytest.approx(share, abs=0.3 * share)


def test_a_missing_camera_is_refused_unless_it_is_mapped_or_optional(dataset):
    other = renamed(dataset, {"outside": "side", "wrist": "wrist"})
    with pytest.raises(InputError, match=r"Expected the camera 'side', but .* has \['outside', 'wrist'\]"):
        joint_embodiment(PLAIN, [dataset, other], ())
    mapped = SamplingConfig(cameras={"outside": ("outside", "side"), "wrist": ("wrist",)})
    assert joint_embodiment(mapped, [dataset, other], ()) == dataset.embodiment
    assert joint_embodiment(PLAIN, [renamed(dataset, {"outside": "outside"}), dataset], ["wrist"]) == dataset.embodiment
    with pytest.raises(InputError, match=r"'writs', which no data set has\. Did you mean wrist"):
        joint_embodiment(SamplingConfig(cameras={"wrist": ("writs",)}), [dataset], ())


def test_frames_of_two_sizes_mix_at_the_larger_and_each_example_names_its_source(dataset, write_dataset):
    examples = examples_of([dataset, write_dataset([[3]])])
    batch = examples.read([Pick(1, 0, 2, (0, 0)), Pick(0, 1, 5, (0, 1))])
    assert batch.sources.tolist() == [[False, True], [True, False]]
    assert shades(batch.inputs.images[1])[0] == 2
    stretched = jax.image.resize(dataset.frames(1, 5)["wrist"].astype(np.float32), (68, 120, 3), "bilinear")
    np.testing.assert_allclose(batch.inputs.images[1][1], stretched, atol=1.01)  # Pillow rounds after each axis.
    with pytest.raises(InputError, match=r"48x32 in .* and 120x68 in .* different shapes"):
        joint_embodiment(PLAIN, examples.datasets, (), stretches=False)


def test_instructions_vary_and_still_name_the_target(dataset):
    examples = examples_of([dataset], SamplingConfig(vary_instructions=True))
    texts = set(examples.read([Pick(0, 0, 0, (0, n)) for n in range(100)]).inputs.prompt[0].tolist())
    assert len(texts) == 10  # Five verbs, in either case.
    assert all(text.endswith(dataset[0].instruction.removeprefix("Pick up")) for text in texts)


def test_each_example_of_a_live_data_set_has_a_seed_of_its_own_and_the_right_steps(write_dataset):
    seeds = []

    def draw(episodes, steps, own_seeds, cameras):
        seeds.extend(own_seeds.tolist())
        return dict.fromkeys(cameras, np.multiply.outer(np.uint8(10 * steps), np.ones((68, 120, 3), np.uint8)))

    dataset = write_dataset([[20]])
    examples = examples_of([dataset] * 2, sight=SightConfig(frames=2), draws={1: draw})
    live, stored = (examples.read([Pick(part, 0, step, (0, step)) for step in (3, 12, 19)]) for part in (1, 0))
    assert list(map(shades, live.inputs.images[2:])) == list(map(shades, stored.inputs.images[2:]))
    assert len(set(seeds)) == 3
