"""`mbjax serve`"""

import contextlib
import sys
from typing import Literal

import mbjax
from mbjax.cli.console import ApiKey, AsJson, MaxStep, show
from mbjax.core.compilation import keep_compiled_programs


def run(
    policy: str,
    /,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    protocol: Literal["openpi", "molmospaces"] = "openpi",
    api_key: ApiKey = None,
    assume_actions: str | None = None,
    max_step_rad: MaxStep = 0.2,
    max_batch: int = 8,
    max_clients: int = 256,
    max_request_mb: int = 32,
    as_json: AsJson = False,
) -> None:
    """Serve a policy to robots over websockets, until Ctrl-C.

    Args:
        policy: An export or a run.
        host: The address to listen on. 0.0.0.0 lets other machines in.
        port: 0 takes any free one.
        protocol: openpi's replies are whole chunks, and MolmoSpaces' are single steps.
        assume_actions: Vouch for openpi clients that cannot say how they run actions, as with `joint_position`.
        max_batch: The most requests that are run together.
        max_clients: The most connections at once.
        max_request_mb: A larger request closes its connection.
    """
    options = {name: value for name, value in locals().items() if name not in ("policy", "as_json")}
    from mbjax.core.config import from_plain

    keep_compiled_programs()
    config = from_plain(mbjax.ServeConfig, options, "Bad option")
    with mbjax.serve(policy, config) as server, contextlib.suppress(KeyboardInterrupt):
        show({"address": server.address, "protocol": protocol}, as_json)
        sys.stdout.flush()
        server.wait()
