"""The page that sets a policy's answers beside the true ones."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from etils import epath
from PIL import Image, ImageDraw

from mbjax.core.answers import BOX, LOCATION, SEEN, Family, camera_roles, parse_answer
from mbjax.core.embodiment import Embodiment
from mbjax.core.folders import write_whole
from mbjax.core.images import JpegConfig, encode_jpeg
from mbjax.report import media, pages

HEIGHT = 288  # Of each picture, so that a box's line is thinner than a small frame's pixels.
TRUE, GIVEN, ASKED = "#00e040", "#ff20c0", "#ffd000"


class Example(NamedTuple):
    id: str
    family: Family
    question: str
    answer: str
    given: str
    frames: Mapping[str, media.Frame]


def write_answers(folder: epath.Path, embodiment: Embodiment, result: Any, examples: Sequence[Example]) -> None:
    for number, example in enumerate(examples):
        write_whole(
            folder / f"pair_{number}.jpg", encode_jpeg(with_boxes(embodiment, example), JpegConfig(chroma="444"))
        )
    page = pages.render("answers.html", title="Answers", videos={}, result=result, examples=examples)
    write_whole(folder / pages.REPORT, page)


def with_boxes(embodiment: Embodiment, example: Example) -> media.Frame:
    """Its frames side by side."""
    pictures = {
        name: Image.fromarray(frame).resize((HEIGHT * frame.shape[1] // len(frame), HEIGHT), Image.Resampling.NEAREST)
        for name, frame in example.frames.items()
    }
    front, wrists = camera_roles(embodiment.cameras)
    asked = SEEN.replace(BOX, "".join(found[0] for found in LOCATION.finditer(example.question)))
    texts = ("detection", asked, ASKED), (example.family, example.answer, TRUE), (example.family, example.given, GIVEN)
    for family, text, color in texts:
        for label, box in answer.boxes.items() if (answer := parse_answer(family, text)) else ():
            if camera := front if family == "detection" else wrists.get(label):
                picture = pictures[camera.name]
                low, high = np.sort(np.reshape(box, (2, 2))[:, ::-1] * np.subtract(picture.size, 1), axis=0)
                ImageDraw.Draw(picture).rectangle((*low, *high), outline=color, width=2)
    return np.hstack(list(map(np.asarray, pictures.values())))
