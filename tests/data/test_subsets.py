import itertools

import numpy as np
import pytest

import mbjax
from mbjax.core.episode import Episode
from mbjax.data.subsets import SubsetConfig, choose_episodes


class Notes(list):
    """A data set with nothing but its episodes' notes."""

    folder = "notes"

    def read(self, number, steps):
        return Episode(instruction="", steps={}, notes=self[number])


def choose(data, **rules):
    return choose_episodes(SubsetConfig(**rules), [data])[0].tolist()


def test_the_rules_apply_in_order():
    data = Notes(
        {"house": house, "categories": [target, "b"]} for house, target in ("9a", "9b", "3c", "5a", "3a", "9c")
    )
    assert choose_episodes(None, [data])[0].tolist() == choose(data) == [0, 1, 2, 3, 4, 5]
    assert choose(data, houses=2) == [0, 1, 2, 4, 5]
    assert choose(data, categories=("c", "b")) == [1, 2, 5]
    assert choose(data, first=(5,), houses=2, categories=1) == [0, 4]
    assert choose(data, categories=1, episodes=2) == [0, 3]
    assert list(map(len, choose_episodes(SubsetConfig(first=(2, None)), [data, data]))) == [2, 6]


def test_a_count_gives_that_many_and_a_subset_of_a_larger_one():
    draws = np.random.default_rng(0).integers(8, size=(100, 2)).astype(str)
    data = Notes({"house": house, "categories": [target]} for house, target in draws)
    for column, rule in enumerate(("houses", "categories")):
        chosen = [choose(data, **{rule: count}) for count in range(1, 9)]
        assert [len(set(draws[own, column])) for own in chosen] == list(range(1, 9))
        assert all(set(own) < set(more) for own, more in itertools.pairwise(chosen))


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"episodes": 3}, "episodes asks for 3, but notes has only 2"),
        ({"first": (1, 1)}, "2 numbers for 1 data sets"),
        ({"categories": 2}, "categories asks for 2"),
        ({"categories": ("mugs",)}, "Did you mean mug"),
        ({"houses": 1}, "name no house"),
    ],
)
def test_asking_for_what_is_not_there_is_refused(rules, message):
    with pytest.raises(mbjax.InputError, match=message):
        choose(Notes([{"categories": ["mug"]}] * 2), **rules)


def test_generated_episodes_have_the_notes_that_are_read(house_dataset):
    notes = [episode.notes for episode in house_dataset]
    assert choose(house_dataset, houses=1) == [i for i, own in enumerate(notes) if own["house"] == notes[0]["house"]]
    assert 8 in choose(house_dataset, categories=notes[8]["categories"][:1])
