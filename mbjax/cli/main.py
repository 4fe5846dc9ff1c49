"""The `mbjax` command."""

import logging
import sys
from collections.abc import Sequence
from typing import Annotated

import cyclopts
from cyclopts import Parameter

import mbjax
from mbjax.cli import (
    cell,
    compare,
    configs,
    console,
    convert,
    doctor,
    evaluate,
    export,
    generate,
    inspect,
    objects,
    predict,
    quickstart,
    quiz,
    replay,
    scene,
    serve,
    sweep,
    sysid,
    train,
    vqa,
)
from mbjax.cli.console import HostOptions, TaskFiles, stderr
from mbjax.core.errors import InputError, Terminated

COMMANDS = (
    quickstart,
    configs,
    cell,
    scene,
    generate,
    inspect,
    replay,
    vqa,
    train,
    predict,
    quiz,
    evaluate,
    compare,
    sweep,
    export,
    serve,
    convert,
    sysid,
    doctor,
)
BAD_INPUT, INTERRUPTED, TERMINATED = 2, 130, 143


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = f"{record.levelname.title()}: " if record.levelno > logging.INFO else ""
        stderr.print(kind + record.getMessage())


def _quiet_orbax() -> None:
    """A failed save gets its one message. Orbax would also log it, and so would the writes that it abandons."""
    for name in ("absl", "asyncio"):
        logging.getLogger(name).addFilter(lambda record: not record.exc_info)
    report = sys.unraisablehook
    sys.unraisablehook = lambda event: None if str(event.exc_value) == "Event loop is closed" else report(event)


def main(arguments: Sequence[str] | None = None) -> None:
    app = cyclopts.App(
        name="mbjax",
        help="Generate robot demonstrations, then train, evaluate, export and serve policies.",
        result_action="return_none",
        suppress_keyboard_interrupt=False,
    )
    for place, module in enumerate(COMMANDS):
        app.command(module.run, name=module.__name__.rpartition(".")[2], sort_key=place)
    objects.app.sort_key = len(COMMANDS)
    app.command(objects.app)

    @app.meta.default
    def launch(
        *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
        tasks: TaskFiles = (),
        hosts: HostOptions | None = None,
    ) -> None:
        console.host_options.set(hosts)
        for file in tasks:
            mbjax.load_tasks(file)
        app(tokens)

    logger = logging.getLogger("mbjax")
    logger.handlers = [_Messages()]
    logger.setLevel(logging.INFO)
    logger.propagate = False
    _quiet_orbax()
    try:
        app.meta(arguments)
    except (InputError, OSError) as error:
        stderr.print(f"Error: {error}")
        sys.exit(BAD_INPUT)
    except Terminated as stop:
        stderr.print(str(stop))
        sys.exit(TERMINATED)
    except KeyboardInterrupt:
        stderr.print("Stopped. Run the same command again to resume.")
        sys.exit(INTERRUPTED)
