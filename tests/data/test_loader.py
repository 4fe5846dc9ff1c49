import jax
import numpy as np

from mbjax.data.loader import Examples, LoaderConfig, load_batches
from mbjax.models.tokenizer import Tokenizer

TOKENIZER = Tokenizer(["0", "1", "2", "no", "pick", "up"])


def batches(examples, steps, size=4, seed=0, workers=0):
    return list(load_batches(examples, LoaderConfig(workers=workers), size, seed, steps))


def test_a_chunk_starts_with_the_action_that_followed_the_observation(write_dataset):
    lengths = [5, 1, 6]
    examples = Examples([write_dataset([lengths[:2], lengths[2:]])], "absolute", 4, TOKENIZER)
    (batch,) = batches(examples, range(1), size=12)
    for row in range(12):
        episode, step = divmod(int(batch.inputs.state[row, 0]), 100)
        valid = min(lengths[episode] - step, 4)
        assert batch.valid[row].tolist() == [True] * valid + [False] * (4 - valid)
        assert batch.actions[row, :valid, 0].tolist() == [100 * episode + step + i for i in range(valid)]
        assert abs(batch.inputs.images["wrist"][row].mean() - 10 * step) <= 1
        assert batch.inputs.tokens[row].tolist() == TOKENIZER([f"Pick up No {episode}"])[0].tolist()


def test_an_epoch_holds_each_step_of_each_data_set_once_in_an_order_of_its_own(write_dataset):
    examples = Examples([write_dataset([[5, 3]]), write_dataset([[4]], "more")], "absolute", 2, TOKENIZER)
    first, second = np.reshape([batch.inputs.state[:, 0] for batch in batches(examples, range(6))], (2, 12)).tolist()
    assert sorted(first) == sorted(second) == [0, 0, 1, 1, 2, 2, 3, 3, 4, 100, 101, 102]
    assert first != second


def test_the_step_is_the_whole_position(write_dataset):
    examples = Examples([write_dataset([[5, 6]])], "chunk_relative", 3, TOKENIZER)
    jax.tree.map(np.testing.assert_array_equal, batches(examples, range(7))[4:], batches(examples, range(4, 7)))


def test_workers_see_overridden_settings(dataset):
    """This data set's image size comes from gin overrides, and so would a horizon of 5."""
    examples = Examples([dataset], "chunk_relative", 5, TOKENIZER)
    alone, helped = (batches(examples, range(1, 6), workers=workers) for workers in (0, 2))
    assert helped[0].inputs.images["wrist"].shape == (4, 32, 48, 3)
    assert helped[0].actions.shape == (4, 5, 8)
    jax.tree.map(np.testing.assert_array_equal, alone, helped)
