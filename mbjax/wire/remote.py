"""A policy on a server: ours, which says what it means, or another's, of which the user must say it."""

import dataclasses
import threading
import urllib.parse
from typing import Annotated, Any, Literal

import numpy as np
import pydantic
import websockets
from websockets.sync.client import connect

from mbjax.core.actions import DROID_STEP_RAD, commanded
from mbjax.core.config import Count, Positive, from_plain, record
from mbjax.core.embodiment import Embodiment
from mbjax.core.episode import Observation
from mbjax.core.errors import InputError
from mbjax.core.memory import reuse_freed_memory
from mbjax.core.sight import SightConfig
from mbjax.wire.layouts import Actions
from mbjax.wire.messages import Message, ProtocolName, pack, unpack
from mbjax.wire.molmospaces import MolmoSpaces
from mbjax.wire.openpi import MEANING, Openpi
from mbjax.wire.server import hang_up, quiet

OFFER = "mbjax"  # Its key in the metadata.
LAYOUTS = {"openpi": Openpi, "molmospaces": MolmoSpaces}
MAX_REPLY_BYTES, GREETING_S, FOREIGN_EXECUTE = 32 * 10**6, 10, 8


class ServerError(InputError):
    """The server refused a request, gave no usable reply, or went away."""


class ServerTimeout(ServerError):
    pass


@record
class Offer:
    """What a server's messages mean."""

    protocol: ProtocolName
    embodiment: Embodiment
    execute: Count
    sight: SightConfig = dataclasses.field(default_factory=SightConfig)
    identity: str | None = None  # The digest of its weights.


@record
class Remote:
    """A policy server. `protocol`, `actions` and `execute` are only for one that is not `mbjax serve`."""

    address: Annotated[str, pydantic.Field(pattern="^wss?://")]
    api_key: str | None = pydantic.Field(default=None, repr=False)
    timeout_s: Positive = 30
    clients: Count | None = None  # The most connections at once.
    protocol: ProtocolName | None = None
    actions: Literal["joint_position", "joint_delta", "joint_velocity"] | None = None
    execute: Count | None = None

    @staticmethod
    def is_address(policy: object) -> bool:
        return str(policy).startswith(("ws://", "wss://"))

    @classmethod
    def of(cls, policy: object) -> "Remote | None":
        """The server that a job's policy is or names, if any."""
        if isinstance(policy, Remote):
            return policy
        return cls.at(str(policy)) if cls.is_address(policy) else None

    @classmethod
    def at(cls, address: str, **options: Any) -> "Remote":
        """Raises `InputError` for a bad address or option."""
        if not cls.is_address(address):
            raise InputError("A server's address starts with ws:// or wss://, as in ws://127.0.0.1:8000.")
        return from_plain(cls, {"address": address, **options}, "Bad option for a server")

    def __str__(self) -> str:
        """Without any password or token."""
        parts = urllib.parse.urlsplit(self.address)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


class Link:
    """One connection, and so one episode. After a time-out it is closed, so that a late reply is never read."""

    def __init__(self, remote: Remote, robot: Embodiment | None = None) -> None:
        """A server that does not describe itself is taken to be made for `robot`, or else refused."""
        reuse_freed_memory()
        self.remote, headers = remote, {"Authorization": f"Api-Key {remote.api_key}"} if remote.api_key else None
        try:
            opening = connect(
                remote.address,
                additional_headers=headers,
                compression=None,
                proxy=None,
                open_timeout=max(remote.timeout_s, GREETING_S),
                ping_interval=None,  # Some servers answer no ping while they infer.
                close_timeout=1,
                max_size=MAX_REPLY_BYTES,
                logger=quiet,
            )
            self._connection = opening.__enter__()  # It outlives this call, until `close`.
        except websockets.InvalidStatus as error:
            reason = bytes(error.response.body or b"").decode(errors="replace").strip()[:200]
            raise ServerError(
                f"{remote} refused to connect, with HTTP {error.response.status_code}. {reason}"
            ) from None
        except (OSError, ValueError, websockets.WebSocketException) as error:
            raise ServerError(f"Cannot connect to {remote}: {error}") from None
        try:
            metadata = self._exchange(None, max(remote.timeout_s, GREETING_S))
            self.ours = OFFER in metadata
            self.offer = self._own_offer(metadata) if self.ours else self._assumed_offer(metadata, robot)
            self.layout = LAYOUTS[self.offer.protocol](self.offer.embodiment, self.offer.sight)
        except InputError:
            self.close()
            raise

    @property
    def capacity(self) -> int:
        """Connections that are safe to hold at once. Others' servers answer in turn, and some take only one."""
        return 64 if self.ours else 1 if self.layout.stepwise else 8

    def query(self, observation: Observation, step: int, seed: int = 0, timeout_s: float | None = None) -> Actions:
        """The actions to run before the next query, as `offer.embodiment` means them."""
        request = self.layout.write_request(observation)
        if self.ours:
            request |= {"step": step, "seed": seed}
            request |= {MEANING: self.layout.action_space} if isinstance(self.layout, Openpi) else {}
        reply = self._exchange(pack(request, self.offer.protocol), timeout_s or self.remote.timeout_s)
        try:
            actions = self.layout.read_reply(reply)
        except InputError as error:
            raise ServerError(f"{self.remote} gave a bad reply. {error}") from None
        if len(actions) < self.offer.execute:
            raise ServerError(f"{self.remote} gave {len(actions)} actions, but `execute` is {self.offer.execute}.")
        if self.remote.actions == "joint_velocity" and not self.ours:
            joints = np.array([item.meaning == "joint_delta" for item in self.offer.embodiment.action])
            actions = np.where(joints & np.isfinite(actions), DROID_STEP_RAD * actions.clip(-1, 1), actions)
        return actions[: self.offer.execute]

    def close(self) -> None:
        self._connection.close()

    def _exchange(self, packed: bytes | None, timeout_s: float) -> Message:
        expired = threading.Event()

        def give_up() -> None:
            expired.set()
            hang_up(self._connection.socket)

        watchdog = threading.Timer(timeout_s, give_up)  # A server that does not read would block `send` too.
        watchdog.start()
        try:
            if packed is not None:
                self._connection.send(packed)
            reply = self._connection.recv()
        except websockets.ConnectionClosed as error:
            if expired.is_set():
                raise ServerTimeout(f"{self.remote} gave no reply within {timeout_s:g} s.") from None
            raise ServerError(f"{self.remote} closed the connection: {error}") from None
        finally:
            watchdog.cancel()
        if isinstance(reply, str):
            raise ServerError(f"{self.remote} answered: {reply[-1000:]}")
        try:
            return unpack(reply)
        except InputError as error:
            raise ServerError(f"{self.remote} gave a bad reply. {error}") from None

    def _own_offer(self, metadata: Message) -> Offer:
        offer, said = from_plain(Offer, metadata[OFFER], self.remote), self.remote
        if said.actions or said.execute or said.protocol not in (None, offer.protocol):
            raise InputError(f"{said} states its own protocol, actions and execute. Leave those options out.")
        return offer

    def _assumed_offer(self, metadata: Message, robot: Embodiment | None) -> Offer:
        if robot is None:
            raise InputError(f"{self.remote} is not `mbjax serve`, and does not say what its actions mean.")
        remote, meanings = self.remote, {item.meaning for item in robot.action} - {"gripper"}
        if (meanings == {"joint_position"}) != bool(remote.actions):
            raise InputError(
                f"{remote} does not say what its actions mean. Give --actions joint_position, joint_delta or "
                "joint_velocity. openpi's DROID policies give the last, unless their names end in jointpos."
                if remote.actions is None
                else f"--actions is for arms that take joint positions. A server must give the {robot.robot} its own."
            )
        protocol = remote.protocol or ("molmospaces" if "model_name" in metadata else "openpi")
        if protocol == "molmospaces" and remote.execute:
            raise InputError("A MolmoSpaces server keeps its own chunks, so it has no use for --execute.")
        return Offer(
            protocol=protocol,
            embodiment=commanded(robot, "absolute" if remote.actions in (None, "joint_position") else "delta"),
            execute=1 if protocol == "molmospaces" else remote.execute or FOREIGN_EXECUTE,
        )
