"""Instructions: the plain one that is stored and evaluated, and the many ways to say it in training."""

import re
from collections.abc import Sequence

import numpy as np

from mbjax.core.episode import Episode

# A key of `TEMPLATES`, or the templates of a user's task. Episodes store it, so training needs no task's code.
Wording = str | Sequence[str]
Phrases = Sequence[tuple[str, float]]  # Ways to refer to one object, each with its probability.

MIN_PROBABILITY, WORDS_PER_FOLD = 0.1, 4
POINT_TAG = re.compile(r' ?<points coords="\d+((?: \d+ \d{1,4} \d{1,4})+)">[^<>]*</points>')


def _each(pattern: str, *words: str) -> tuple[str, ...]:
    return tuple(pattern.replace("*", word) for word in words)


_INTO = ("in", "on", "in or on")
_BESIDE = ("next to", "near")
# Groups of templates. The first of all is the plain instruction. {0} is the target, and {1} its partner.
TEMPLATES: dict[str, tuple[tuple[str, ...], ...]] = {
    "pick": (_each("* the {0}", "Pick up", "Lift", "Grab", "Take", "Get"),),
    "place": (
        _each("Pick up the {0} and place it * the {1}", *reversed(_INTO)),
        _each("Put the {0} * the {1}.", *_INTO),
        _each("Place the {0} * the {1}.", *_INTO),
        _each("Move the {0} * the {1}.", "to", "into", "onto"),
        _each("Grab the {0} and put it * the {1}.", "in", "on"),
        _each("Take the {0} and set it * the {1}.", "in", "on"),
        _each("Lift the {0}. Leave it * the {1}.", "in", "on"),
        _each("* the {0} over to the {1}.", "Bring", "Carry", "Transfer"),
        _each("Please put the {0} * the {1}.", "in", "on"),
        _each("Could you place the {0} * the {1}?", "in", "on"),
        _each("I would like the {0} * the {1}.", "in", "on"),
        _each("The {0} goes * the {1}.", "in", "on"),
        _each("{0} * {1}", "in", "on", "to"),
    ),
    "next_to": (
        _each("Pick up the {0} and place it * the {1}", *_BESIDE),
        _each("Put the {0} * the {1}.", *_BESIDE, "beside"),
        _each("Place the {0} * the {1}.", *_BESIDE, "beside"),
        _each("Move the {0} * the {1}.", *_BESIDE, "close to"),
        _each("Grab the {0} and set it down * the {1}.", *_BESIDE),
        _each("Take the {0} and leave it * the {1}.", *_BESIDE),
        _each("Please put the {0} * the {1}.", *_BESIDE),
        _each("Could you move the {0} * the {1}?", *_BESIDE),
        _each("The {0} belongs * the {1}.", *_BESIDE),
        _each("{0} * {1}", *_BESIDE),
    ),
    "open": (
        _each("* the {0}", "Open", "Open up", "Pull open"),
        _each("* open the {0}.", "Please", "Go and"),
        _each("* you open the {0}?", "Can", "Could"),
    ),
    **{
        way: (
            (f"{way.title()} the {{0}} open", f"{way.title()} open the {{0}}."),
            _each(f"* {way} the {{0}} open.", "Please", "Go and"),
            _each("* the {0}.", "Open", "Go and open"),
        )
        for way in ("push", "pull")
    },
}


def plain_instruction(wording: Wording, names: Sequence[str]) -> str:
    return _fill(_groups(wording)[0][0], names)


def point_tag(name: str, point: Sequence[float]) -> str:
    """MolmoBot's prompt for one point, given from 0 to 1 in the first picture."""
    x, y = (round(1000 * value) for value in point)
    return f'<points coords="1 1 {x:03d} {y:03d}">{name}</points>'


def split_points(instruction: str) -> tuple[str, list[tuple[float, float]]]:
    """The instruction without its point prompts, and their points."""
    numbers = [int(number) / 1000 for tag in POINT_TAG.findall(instruction) for number in tag.split()]
    return POINT_TAG.sub("", instruction), list(zip(numbers[1::3], numbers[2::3], strict=True))


def varied_instruction(rng: np.random.Generator, episode: Episode, min_probability: float = MIN_PROBABILITY) -> str:
    """Section 6 of MolmoBot: likely and short phrases, in any template, in either case, with or without stops."""
    groups, names = _groups(episode.notes["wording"]), []
    for options in episode.notes["phrases"].values():
        likely = [phrase for phrase, share in options if share > min_probability] or [phrase for phrase, _ in options]
        weights = np.exp(-np.array([len(phrase.split()) for phrase in likely]) / WORDS_PER_FOLD)
        names.append(likely[rng.choice(len(likely), p=weights / weights.sum())])
    group = groups[int(rng.integers(len(groups)))]
    text = _fill(group[int(rng.integers(len(group)))], names)
    text = text.lower() if rng.random() < 0.5 else text
    text = text.replace(".", "") if rng.random() < 0.5 else text
    return text + "".join(episode.instruction.partition(" <points")[1:])


def sayable_texts(episode: Episode) -> list[str]:
    """Between them, these have every word of the episode's varied instructions."""
    phrases = [phrase for options in episode.notes.get("phrases", {}).values() for phrase, _ in options]
    groups = _groups(episode.notes.get("wording", ()))
    return phrases + [_fill(template, ("", "")) for group in groups for template in group]


def _groups(wording: Wording) -> Sequence[Sequence[str]]:
    return TEMPLATES[wording] if isinstance(wording, str) else [[template] for template in wording]


def _fill(template: str, names: Sequence[str]) -> str:
    """A template may come from a data set, and `str.format` would let it reach into objects."""
    return re.sub(r"\{([01])\}", lambda place: names[int(place[1])], template)
