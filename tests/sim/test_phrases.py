"""Referring expressions, by known attributes and by the paper's margin filter."""

import numpy as np
import pytest

from mbjax.sim.tasks import phrases
from mbjax.sim.tasks.phrases import LanguageConfig, Named, singling_phrases, weigh_phrases


@pytest.fixture(scope="module")
def named(block):
    return lambda color, *nouns, half_m=0.02: Named(block((half_m,) * 3, (0, 0, 0)), nouns, color)


def fitting(phrase, objects):
    """The objects that a listener could take a phrase to mean."""

    def called(words):
        return [
            i
            for i, own in enumerate(objects)
            for noun in {"object", *own.nouns, *(noun.split()[-1] for noun in own.nouns)}
            if words in (noun, f"{own.color} {noun}", f"{str(own.color).split()[-1]} {noun}")
        ]

    size, _, rest = phrase.partition(" ")
    if size in ("large", "small"):
        by_length = sorted(set(called(rest)), key=lambda i: np.ptp(objects[i].thing.asset.bounds, axis=0).max())
        return {by_length[-1 if size == "large" else 0]}
    return set(called(phrase))


@pytest.mark.parametrize("preset", ["fr3/pick", "fr3/place", "fr3/place_next_to", "fr3/place_color"])
def test_every_stored_phrase_fits_its_object_and_no_other(make_simulator, draw, preset):
    simulator = make_simulator(preset)
    template = {
        "fr3/pick": "Pick up the {}",
        "fr3/place_next_to": "Pick up the {} and place it next to the {}",
    }.get(preset, "Pick up the {} and place it in or on the {}")
    for item in draw(simulator, 100):
        instruction, notes = simulator.describe(item)
        options = [dict(own) for own in notes["phrases"].values()]
        for index, own in enumerate(options):
            assert sum(own.values()) == pytest.approx(1)
            assert all(fitting(phrase, item.objects) == {index} for phrase in own), own
        assert instruction in {template.format(first, last) for first in options[0] for last in options[-1]}


def test_attributes_are_added_until_a_phrase_singles_one_out(named):
    def of_first(*objects):
        return set(singling_phrases(LanguageConfig(), objects, 0))

    mug = named("red", "mug", "cup")
    assert of_first(mug, named("blue", "pen")) == {"mug", "cup", "red mug", "red cup", "red object"}
    assert of_first(mug, named("red", "paper cup")) == {"mug", "red mug"}
    assert of_first(mug, named("blue", "mug", "cup")) == {"red mug", "red cup", "red object"}
    assert of_first(mug, named("red", "mug", "cup", half_m=0.03)) == {"small mug", "small cup"}
    assert of_first(mug, named("red", "mug", "cup", half_m=0.022)) == set()
    assert of_first(mug, named(None, "mug", "cup")) == set()  # One of many colors may well be red.
    assert of_first(named("blue", "bowl"), named("light blue", "bowl")) == set()
    assert "light blue bowl" in of_first(named("light blue", "bowl"), named("blue", "bowl"))


@pytest.fixture
def weigh(named, monkeypatch):
    """The phrases for a red mug beside a blue pen, given each one's cosines with the two pictures."""
    objects = [named("red", "mug", "cup"), named("blue", "pen")]
    monkeypatch.setattr(phrases, "portrait", lambda _, __, side: np.zeros((side, side, 3), np.uint8))

    def run(cosines, count=2, index=0):
        def scorer(texts, pictures):
            return np.array([cosines.get(text, (0, 0.5))[: len(pictures)] for text in texts])

        return dict(weigh_phrases(LanguageConfig(), scorer, objects[:count], range(count))[index])

    return run


def test_the_margin_filter_keeps_clear_phrases_and_favors_the_clearest(weigh):
    cosines = {"mug": (0.3, 0.249), "red mug": (0.2, 0.169), "cup": (0.3, 0.271), "red cup": (0.099, 0)}
    assert weigh(cosines) == pytest.approx({"mug": np.e / (1 + np.e), "red mug": 1 / (1 + np.e)})
    assert weigh({"pen": (0.1, 0.9), "blue pen": (0.6, 0.5), "blue object": (0.6, 0.5)}, index=1) == {"pen": 1}


def test_probabilities_from_a_single_precision_model_can_be_drawn_from(weigh):
    cosines = np.random.default_rng(0).uniform((0.15, 0), (0.2, 0.1), (4, 2)).astype(np.float32)
    shares = weigh(dict(zip(("mug", "red mug", "cup", "red cup"), cosines, strict=True)))
    assert len(shares) == 4
    assert sum(shares.values()) == pytest.approx(1, abs=1e-12)


def test_alone_the_margin_is_the_cosine(weigh):
    assert weigh({"mug": (0.2,), "cup": (0.2,)}, count=1) == pytest.approx({"mug": 0.5, "cup": 0.5})


def test_where_the_model_doubts_every_phrase_the_least_doubtful_stays(weigh):
    assert weigh({"red cup": (0.2, 0.21)}) == {"red cup": 1}
