"""`mbjax scene`"""

import contextlib
import sys

import mbjax
from mbjax.cli.console import AsJson, show
from mbjax.core.compilation import keep_compiled_programs


def run(config: str | None = None, /, *, out: str = "scene.gin", port: int = 8080, as_json: AsJson = False) -> None:
    """Compose a kitchen and its chore on a local web page, until Ctrl-C.

    Args:
        config: A kitchen preset or file to start from. The default is kitchen/anubis/mug_to_sink.
        out: The .gin file that Save writes. If it exists, editing goes on from it.
        port: On 127.0.0.1. If it is taken, the next free one is used.
    """
    keep_compiled_programs()
    with contextlib.redirect_stdout(sys.stderr):  # Viser prints a banner.
        editor = mbjax.edit_scene(out, config, port=port)
    show({"address": editor.address, "out": out}, as_json)
    sys.stdout.flush()
    with contextlib.redirect_stdout(sys.stderr), editor, contextlib.suppress(KeyboardInterrupt):
        editor.wait()
