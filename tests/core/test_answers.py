import numpy as np
import pytest

from mbjax.core import answers
from mbjax.core.answers import Answer, parse_answer, words_of

BOX = "<loc0000><loc0341><loc0682><loc1023>"


@pytest.mark.parametrize(("family", "form"), [(family, form) for family, own in answers.FORMS.items() for form in own])
def test_every_form_is_read_back_to_its_precision(family, form):
    rng, boxed = np.random.default_rng(0), "@" in form
    for _ in range(10):
        values = rng.uniform(0 if boxed else -3, 1, form.count("@") + form.count("#"))
        text = str(Answer(form, tuple(values)))
        bare = text.upper().replace(". ", "  ").replace(":", "").replace("><", "> <")
        assert parse_answer(family, text) == parse_answer(family, bare)
        assert parse_answer(family, text).form == form
        np.testing.assert_allclose(parse_answer(family, text).values, values, atol=0.5 / 1023 if boxed else 0.005)


def test_the_texts_are_those_of_the_authors():
    assert str(Answer(answers.SEEN, (0, 1 / 3, 2 / 3, 1))) == f"yes. bbox: {BOX}"
    assert str(Answer(answers.MOVE_BASE, (0.123, -0.004, -0.3))) == "no. move base dx 0.12 dy 0.00 dyaw -0.30"
    assert parse_answer("cross_view", f"left none right {BOX}").boxes == {"right": (0, 1 / 3, 2 / 3, 1)}
    assert parse_answer("position", "dx.5 dy - 1 dz +0.250").values == (0.5, -1, 0.25)


def test_sentences_match_whatever_their_case_and_punctuation():
    assert parse_answer("planning", "Pick up the mug.") == parse_answer("planning", " pick up  the MUG")
    assert parse_answer("planning", "Pick up the mug.") != parse_answer("planning", "Pick up the jug.")


@pytest.mark.parametrize(
    ("family", "text"),
    [
        ("planning", " . "),
        ("gripper", ""),
        ("gripper", "yes no"),
        ("detection", "yes"),
        ("detection", f"yes bbox {BOX[9:]}"),
        ("detection", f"yes bbox {BOX.replace('1023', '1024')}"),
        ("position", "dx 1 dy 2"),
        ("position", "dx 1 dy 2 dz nan"),
        ("position", "dx 1 dy 2 dz " + "9" * 400),
        ("reachability", "no move gripper dx 1 dy 2 dyaw 3"),
    ],
)
def test_what_has_no_form_is_unparsable(family, text):
    assert parse_answer(family, text) is None


def test_words_are_neither_numbers_nor_boxes():
    assert words_of(f"yes. bbox: {BOX} dx -0.30 7up") == {"yes.", "bbox:", "dx", "7up"}
