"""Field maps: what a source's fields mean. docs/convert.md describes their TOML form."""

import dataclasses
import re
import tomllib
from typing import Annotated, Self

import pydantic
from etils import epath

from mbjax.core.config import Count, Positive, from_plain, record, suggest
from mbjax.core.embodiment import Camera, Dimension, Meaning
from mbjax.core.errors import InputError
from mbjax.core.fisheye import Fisheye
from mbjax.core.folders import any_path
from mbjax.core.images import JpegConfig
from mbjax.data.format import POINTS
from mbjax.data.formats.takes import Layout

SHIPPED = epath.Path(__file__).parent / "maps"
OPEN_QUESTION, MAX_BYTES = '"?"', 2**20

Name = Annotated[str, pydantic.Field(min_length=1)]
Names = Annotated[
    tuple[Name, ...],
    pydantic.Field(min_length=1),
    pydantic.BeforeValidator(lambda given: tuple(given) if isinstance(given, list | tuple) else (given,)),
]
Side = Annotated[int, pydantic.Field(ge=1, le=8192)]


@record
class Columns:
    """Neighboring columns of one field that mean the same. Each is stored as `scale` times itself plus `offset`."""

    field: Name
    column: pydantic.NonNegativeInt = 0
    name: Names
    meaning: Meaning
    unit: str
    scale: float = 1
    offset: float = 0
    low: float | None = None
    high: float | None = None
    open: float | None = None  # The source's values for a gripper, which are stored as `low` and `high`.
    closed: float | None = None
    absent: float | None = None  # Stands for a value that the source leaves out.

    def __post_init__(self) -> None:
        if self.meaning != "gripper" and (self.open, self.closed) != (None, None):
            raise ValueError("only a gripper takes `open` and `closed`")
        if self.meaning == "gripper" and (None in (self.open, self.closed) or self.open == self.closed):
            raise ValueError("a gripper needs `open` and `closed`: the source's two different values for them")
        if self.meaning == "gripper" and (self.scale, self.offset) != (1, 0):
            raise ValueError("a gripper is scaled by `open` and `closed`, and takes no `scale` or `offset`")
        if (self.low, self.high) != (None, None) and (self.low is None or self.high is None or self.low >= self.high):
            raise ValueError("give both `low` and `high`, in rising order, or neither")


@record
class CameraMap:
    field: Names  # Episodes take turns at these.
    size: tuple[Side, Side] | None = None
    lens: Fisheye | None = None
    real_size: tuple[Side, Side] | None = None


@record
class Success:
    """A number that is positive at an episode's last step, or a text that `contains` something."""

    field: Name
    contains: str | None = None


@record
class Idle:
    """A pause of `steps` or more becomes one step. Within it, no value strays more than `tolerance`."""

    steps: Count
    tolerance: Positive


@record
class FieldMap:
    robot: Name
    period_s: Positive
    instruction: Names | None = None  # The first of these that has a text.
    default_instruction: str = ""
    cameras: Annotated[dict[str, CameraMap], pydantic.Field(min_length=1)]
    state: Annotated[tuple[Columns, ...], pydantic.Field(min_length=1)]
    action: Annotated[tuple[Columns, ...], pydantic.Field(min_length=1)]
    success: Success | None = None
    skip_first: pydantic.NonNegativeInt = 0
    keep_last: bool = False
    idle: Idle | None = None
    jpeg: JpegConfig = dataclasses.field(default_factory=JpegConfig)
    sources: Names | None = None  # A shipped map whose fields are common is chosen only for data sets of these names.

    def __post_init__(self) -> None:
        if not self.instruction and not self.default_instruction.strip():
            raise ValueError("give `instruction`, which names a field, or `default_instruction`")
        for name in self.cameras:
            if name == POINTS or not re.fullmatch(r"\w[\w.-]*", name):
                raise ValueError(f"a camera cannot be called {name!r}: use letters, digits and _, and not {POINTS!r}")
        for side in (self.state, self.action):
            names = [name for columns in side for name in columns.name]
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"two values of the state, or of the action, are called {twice[0]!r}")

    @classmethod
    def of(cls, layout: Layout) -> Self:
        """Takes everything as it is."""

        def columns(field: str, column: int, item: Dimension) -> Columns:
            ends = {"open": item.low, "closed": item.high} if item.meaning == "gripper" else {}
            return from_plain(Columns, vars(item) | ends | {"field": field, "column": column}, "The embodiment")

        def camera(item: Camera) -> CameraMap:
            field = layout.camera.format(item.name)
            return CameraMap(field=(field,), size=(item.width, item.height), real_size=item.real_size)

        own = layout.embodiment.as_seen()
        return cls(
            robot=own.robot,
            period_s=own.period_s,
            instruction=(layout.instruction,),
            cameras={item.name: camera(item) for item in own.cameras},
            state=tuple(columns(layout.state, *item) for item in enumerate(own.state)),
            action=tuple(columns(layout.action, *item) for item in enumerate(own.action)),
            success=Success(field=layout.success) if layout.success else None,
            keep_last=True,
        )


def shipped_maps() -> dict[str, FieldMap]:
    return {path.stem: _read(path) for path in sorted(SHIPPED.glob("*.toml"))}


def load_map(given: epath.PathLike) -> FieldMap:
    """A file, or the name of a shipped map."""
    if (path := any_path(given)).exists() and not path.is_dir():
        return _read(path)
    if (name := str(given)) not in (shipped := shipped_maps()):
        raise InputError(f"{given} is neither a field map's file nor a shipped map. {suggest(name, shipped)}")
    return shipped[name]


def _read(path: epath.Path) -> FieldMap:
    if path.stat().length > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes, so it is not a field map.")
    try:
        text = path.read_bytes().decode("utf-8-sig")
        plain = tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    lines = [str(number) for number, line in enumerate(text.split("\n"), 1) if OPEN_QUESTION in line.partition("#")[0]]
    if lines:
        raise InputError(f"{path} is unfinished. Replace each {OPEN_QUESTION}, in these lines: {', '.join(lines)}.")
    return from_plain(FieldMap, plain, path)
