import collections

import numpy as np
import pytest

import mbjax
from mbjax.core.episode import Episode
from mbjax.core.language import TEMPLATES

DRAWS = 4000  # A share is then within 0.025, by three standard errors.


def variations(wording, *phrases):
    notes = {"wording": wording, "phrases": dict(zip(("target", "receptacle"), phrases, strict=False))}
    rng, episode = np.random.default_rng(0), Episode(instruction="", steps={}, notes=notes)
    return [mbjax.varied_instruction(rng, episode) for _ in range(DRAWS)]


def test_there_are_as_many_template_groups_as_in_the_paper():
    assert [len(group) for group in TEMPLATES["pick"]] == [5]
    for wording, groups in (("place", 13), ("next_to", 10)):
        assert len(TEMPLATES[wording]) == groups
        for group in TEMPLATES[wording]:
            assert 2 <= len(set(group)) <= 3
            assert all(template.index("{0}") < template.index("{1}") for template in group)


def test_groups_are_equally_likely_whatever_their_size():
    def plain(text):
        return text.lower().replace(".", "")

    groups = {plain(own.format("a", "b")): i for i, group in enumerate(TEMPLATES["place"]) for own in group}
    texts = list(map(plain, variations("place", [("a", 1)], [("b", 1)])))
    assert set(texts) == set(groups)
    np.testing.assert_allclose(np.bincount([groups[text] for text in texts]) / DRAWS, 1 / 13, atol=0.013)


def test_case_and_full_stops_each_vary_half_of_the_time():
    texts = [text for text in variations("next_to", [("a", 1)], [("b", 1)]) if text.lower().startswith(("p", "m"))]
    forms = collections.Counter((text.islower(), "." in text) for text in texts if not text.lower().startswith("pick"))
    np.testing.assert_allclose(np.array(list(forms.values())) / forms.total(), [0.25] * 4, atol=0.035)


def test_likely_phrases_are_drawn_and_short_ones_more_often():
    texts = variations("pick", [("mug", 0.2), ("big red mug", 0.71), ("cup", 0.09)])
    assert not any("cup" in text for text in texts)
    assert np.mean(["big" in text for text in texts]) == pytest.approx(1 / (1 + np.exp(2 / 4)), abs=0.025)


def test_if_no_phrase_is_likely_all_are_used():
    names = [f"thing{number}" for number in range(12)]
    assert {text.split()[-1] for text in variations("pick", [(name, 1 / 12) for name in names])} == set(names)


def test_a_stored_episode_can_be_reworded(place_dataset):
    episode, rng = place_dataset[0], np.random.default_rng(0)
    texts = {mbjax.varied_instruction(rng, episode) for _ in range(30)}
    assert len(texts) > 20
    for own in episode.notes["phrases"].values():
        assert all(any(phrase in text for phrase, _ in own) for text in texts)
