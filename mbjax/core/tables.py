"""Named columns of numbers, and CSV files of them as people and spreadsheets save them."""

import csv
import dataclasses
import io
import json
import re
from collections.abc import Iterator, Sequence

import numpy as np
from etils import epath
from jaxtyping import Float

from mbjax.core.errors import InputError

MAX_CSV_BYTES = 100_000_000
HEADER_WITHIN_LINES = 50
DELIMITERS = ",;\t|"
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class Table:
    origin: str
    columns: dict[str, np.ndarray]
    lines: Sequence[int] | None = None  # Of each row in its file.

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def place(self, row: int) -> str:
        return f"{self.origin}, line {self.lines[row]}" if self.lines else f"{self.origin}, step {row}"

    def require(self, names: Sequence[str]) -> None:
        if missing := [name for name in names if name not in self.columns]:
            raise InputError(f"{self.origin} lacks the column{'s' * (len(missing) > 1)} {', '.join(missing)}.")

    def numbers(self, names: Sequence[str]) -> Float[np.ndarray, "row column"]:
        self.require(names)
        values = np.column_stack([self.columns[name] for name in names]).astype(float)
        for row, column in np.argwhere(~np.isfinite(values))[:1]:
            raise InputError(f"{self.place(row)}: {names[column]} is not a finite number.")
        return values


def read_csv(path: epath.Path, names: Sequence[str]) -> Table:
    """Those of the named columns that the file has. It must have the first."""
    if path.stat().length > MAX_CSV_BYTES:
        raise InputError(f"{path} is larger than the {MAX_CSV_BYTES // 10**6} MB that a CSV file may have.")
    content = path.read_bytes()
    text = content.decode(json.detect_encoding(content), "replace")  # Only the names and the numbers matter.
    known = {_plain(name): name for name in names}
    try:
        rows = _rows(path, text, names[0])
        header = next(rows)[1]
        wanted = [(known[plain], i) for i, plain in enumerate(map(_plain, header)) if plain in known]
        places = dict(wanted)
        for name in (name for name, i in wanted if places[name] != i):
            raise InputError(f"{path} has two columns called {name}.")
        lines, cells, marks = [], {name: [] for name in places}, {}
        for line, row in rows:
            if any(row[len(header) :]) or any(header[len(row) :]):
                raise InputError(f"{path}, line {line}: it has {len(row)} values, and the header has {len(header)}.")
            lines.append(line)
            for name, i in places.items():
                cells[name].append(_number(row[i], name, path, line, marks))
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV: {error}.") from None
    if not lines:
        raise InputError(f"{path} has no rows under its header.")
    return Table(str(path), {name: np.array(values) for name, values in cells.items()}, lines)


def _rows(path: epath.Path, text: str, key: str) -> Iterator[tuple[int, list[str]]]:
    """The header and each later row, with its line. Titles, comments, empty rows and repeated headers are left out."""
    file = io.StringIO(text, newline=None)
    for number, line in zip(range(1, HEADER_WITHIN_LINES + 1), file, strict=False):
        for delimiter in DELIMITERS:
            header = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
            if sum(map(bool, header)) > 2 and _plain(key) in map(_plain, header):
                yield number, header
                reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
                for row in ([cell.strip() for cell in row] for row in reader):
                    if any(row) and row != header and row[0].partition(" ")[0] != "#":
                        yield number + reader.line_num, row
                return
    raise InputError(f"{path} is not a CSV file with a header that names a column {key}.")


def _plain(title: str) -> str:
    """Case, spacing and a note of the right unit make no difference."""
    return re.sub(r"[\W_]+", "", re.sub(r"[(\[](s|m|rad)[)\]]\s*$", "", title.casefold()))


def _number(cell: str, name: str, path: epath.Path, line: int, marks: dict[str, int]) -> float:
    """`marks` holds the first line with each decimal mark. In a file with both, one of them may group thousands."""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if not NUMBER.fullmatch(cell):
        raise InputError(f"{path}, line {line}: {name} is {cell[:40]!r}, which is not a plain number.")
    for mark in ".,":
        if mark in cell:
            marks.setdefault(mark, line)
    if len(marks) > 1:
        raise InputError(f"{path} has a decimal point in line {marks['.']} and a comma in line {marks[',']}. Use one.")
    return float(cell.replace(",", "."))
