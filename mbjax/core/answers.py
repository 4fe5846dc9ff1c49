"""SimVQA's answers as text. The job that writes them and the one that scores them both go through here."""

import re
from typing import Literal, NamedTuple, get_args

from mbjax.core.embodiment import Camera

Family = Literal[
    "planning", "sequencing", "detection", "position", "cross_view", "reachability", "graspability", "gripper"
]
FAMILIES: tuple[Family, ...] = get_args(Family)

LAST_LOCATION, LARGEST = 1023, 1e6
LOCATION = re.compile(r"<\s*loc\s*(\d{4})\s*>")
NUMBER = re.compile(r"(?:[-+]\s*)?(?:\d+(?:\.\d+)?|\.\d+)")
_TOKEN = re.compile(rf"{LOCATION.pattern}|({NUMBER.pattern})|([^\W\d_]+)")

# In a form, # stands for a number and @ for a location. A box is y-min, x-min, y-max and x-max.
BOX, YES, NO, UNSEEN = "@@@@", "yes", "no", "none"
SEEN, OFFSET = f"yes. bbox: {BOX}", "dx # dy # dz #"
MOVE_BASE, MOVE_GRIPPER = "no. move base dx # dy # dyaw #", f"no. move gripper {OFFSET} dquat # # # #"
SIDES, ONLY_WRIST = ("left", "right"), "wrist"
_WRISTS = [[f"{side} {seen}" for seen in (BOX, UNSEEN)] for side in (*SIDES, ONLY_WRIST)]
_BOTH_WRISTS = [f"{left} {right}" for left in _WRISTS[0] for right in _WRISTS[1]]
FORMS: dict[Family, tuple[str, ...]] = {  # The other families are answered with a sentence.
    "detection": (SEEN, NO),
    "position": (OFFSET,),
    "cross_view": (*_BOTH_WRISTS, *(form for forms in _WRISTS for form in forms)),
    "reachability": (YES, MOVE_BASE),
    "graspability": (YES, MOVE_GRIPPER),
    "gripper": (YES, NO),
}


class Answer(NamedTuple):
    """A form, and what fills its places: meters, radians, and locations as shares of the picture's side."""

    form: str
    values: tuple[float, ...] = ()

    def __str__(self) -> str:
        values = iter(self.values)

        def fill(place: re.Match) -> str:
            value = next(values)
            return f"{value:z.2f}" if place[0] == "#" else f"<loc{round(LAST_LOCATION * value):04d}>"

        return re.sub("[#@]", fill, self.form) if self.values else self.form

    @property
    def yes(self) -> bool:
        return self.form.startswith(YES)

    @property
    def boxes(self) -> dict[str, tuple[float, ...]]:
        """Each under the word before it."""
        labels = re.findall(rf"(\w+):? {BOX}", self.form)
        return {label: self.values[4 * place : 4 * place + 4] for place, label in enumerate(labels)}


def parse_answer(family: Family, text: str) -> Answer | None:
    """None if it has none of the family's forms. Case, spacing and punctuation count for nothing."""
    if family not in FORMS:
        return Answer(sentence) if (sentence := " ".join(re.findall(r"[^\W_]+", text.casefold()))) else None
    pieces, values = [], []
    for location, number, word in _TOKEN.findall(text.casefold().replace("\N{MINUS SIGN}", "-")):
        if location and int(location) > LAST_LOCATION:
            return None
        pieces.append(word or ("@" if location else "#"))
        if not word:
            values.append(int(location) / LAST_LOCATION if location else float("".join(number.split())))
    if any(abs(value) > LARGEST for value in values):
        return None
    forms = (form for form in FORMS[family] if re.findall(r"\w+|[#@]", form) == pieces)
    return next((Answer(form, tuple(values)) for form in forms), None)


def camera_roles(cameras: tuple[Camera, ...]) -> tuple[Camera, dict[str, Camera]]:
    """The front camera, and the wrists' under the words that answers have for them."""
    front = min(cameras, key=lambda camera: "wrist" in camera.name)
    wrists = [camera for camera in cameras if "wrist" in camera.name and camera != front]
    sided = {side: camera for side in SIDES for camera in wrists if side in camera.name}
    return front, sided or dict(zip([ONLY_WRIST], wrists, strict=False))


def words_of(text: str) -> set[str]:
    """The pieces between its spaces, but for numbers and boxes."""
    return {piece for piece in text.split() if not NUMBER.fullmatch(piece) and not LOCATION.search(piece)}
