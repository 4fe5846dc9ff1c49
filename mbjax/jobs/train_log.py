"""A run's log, as JSON Lines and as TensorBoard events."""

import json
from typing import Self

import tensorboardX
from etils import epath

from mbjax.core.folders import write_whole

LOG, EVENTS = "log.jsonl", "tensorboard"


def read_log(run: epath.Path) -> list[dict[str, float]]:
    """The rows that are whole. A killed run may leave half of one at the end."""
    text = (run / LOG).read_text() if (run / LOG).exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1]]


class TrainLog:
    """Opening it forgets the rows after `step`, which a resumed run is about to redo."""

    def __init__(self, run: epath.Path, step: int) -> None:
        self.rows = [row for row in read_log(run) if row["step"] <= step]
        write_whole(run / LOG, "".join(json.dumps(row) + "\n" for row in self.rows))
        self._lines = (run / LOG).open("a")
        self._events = tensorboardX.SummaryWriter(str(run / EVENTS), purge_step=step + 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._lines.close()
        self._events.close()

    def write(self, step: int, values: dict[str, float]) -> None:
        self.rows.append({"step": step, **values})
        self._lines.write(json.dumps(self.rows[-1]) + "\n")
        self._lines.flush()
        for name, value in values.items():
            self._events.add_scalar(name, value, step)
