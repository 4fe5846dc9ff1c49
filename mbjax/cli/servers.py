"""The options of a command whose policy may be a server."""

import dataclasses
from typing import Literal

from cyclopts import Parameter

import mbjax
from mbjax.cli.console import ApiKey
from mbjax.core.errors import InputError

GROUP = "For a ws:// server"
OF_A_SERVER = Parameter(group=GROUP)


@Parameter(name="*", group=GROUP)
@dataclasses.dataclass(frozen=True, kw_only=True)
class ServerOptions:
    """They are the fields of `mbjax.Remote`.

    Args:
        actions: What its actions mean, if it is not `mbjax serve`.
        protocol: By default MolmoSpaces' if its metadata has a model_name, and else openpi's.
        execute: How many actions of an openpi chunk to run. The default is 8.
        clients: The most connections at once.
        timeout_s: A slower reply fails its episode. The default is 30.
    """

    actions: Literal["joint_position", "joint_delta", "joint_velocity"] | None = None
    protocol: Literal["openpi", "molmospaces"] | None = None
    execute: int | None = None
    clients: int | None = None
    timeout_s: float | None = None
    api_key: ApiKey = None


def remote_for(policy: str | None, options: ServerOptions | None) -> "mbjax.Remote | None":
    given = {name: value for name, value in vars(options or ServerOptions()).items() if value is not None}
    if mbjax.Remote.is_address(policy):
        return mbjax.Remote.at(str(policy), **given)
    if unused := [name for name in given if name != "api_key"]:  # That may come from the environment.
        raise InputError(f"--{unused[0].replace('_', '-')} is only for a ws:// server.")
    return None
