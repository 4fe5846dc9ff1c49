"""The `mbjax` command."""

import logging
import sys
from collections.abc import Sequence

import cyclopts

from mbjax.cli import configs, convert, evaluate, export, generate, inspect, objects, quickstart, replay, train
from mbjax.cli.console import stderr
from mbjax.core.errors import InputError

COMMANDS = (quickstart, configs, generate, inspect, replay, convert, train, evaluate, export)
BAD_INPUT, INTERRUPTED = 2, 130


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        stderr.print(f"Warning: {record.getMessage()}")


def main(arguments: Sequence[str] | None = None) -> None:
    app = cyclopts.App(
        name="mbjax",
        help="Generate robot demonstrations, then train, evaluate and export policies.",
        result_action="return_none",
        suppress_keyboard_interrupt=False,
    )
    for place, module in enumerate(COMMANDS):
        app.command(module.run, name=module.__name__.rpartition(".")[2], sort_key=place)
    objects.app.sort_key = len(COMMANDS)
    app.command(objects.app)
    logger = logging.getLogger("mbjax")
    logger.handlers = [_Warnings()]
    logger.propagate = False
    try:
        app(arguments)
    except (InputError, OSError) as error:
        stderr.print(f"Error: {error}")
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        stderr.print("Stopped. Run the same command again to resume.")
        sys.exit(INTERRUPTED)
