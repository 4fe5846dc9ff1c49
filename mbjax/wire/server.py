"""A websocket server with a thread for each connection, so that no client waits on another's messages."""

import hmac
import http
import ipaddress
import logging
import socket
import threading
import time
from collections.abc import Callable
from typing import Annotated, Self

import pydantic
import websockets
from websockets.sync.server import ServerConnection, serve

from mbjax.core.config import Count, Positive, record
from mbjax.core.errors import InputError
from mbjax.core.governor import MAX_STEP_RAD
from mbjax.core.memory import reuse_freed_memory
from mbjax.wire.messages import Message, ProtocolName, pack, unpack

Answer = Callable[[Message], Message]
PING_TIMEOUT_S = 120

logger = logging.getLogger(__name__)
quiet = logging.Logger("websockets", logging.CRITICAL)  # It would log a traceback for each port scan or lost client.


@record
class ServeConfig:
    host: Annotated[str, pydantic.Field(min_length=1)] = "127.0.0.1"
    port: Annotated[int, pydantic.Field(ge=0, le=65535)] = 8000  # 0 takes any free one.
    protocol: ProtocolName = "openpi"
    api_key: Annotated[str, pydantic.Field(min_length=1)] | None = pydantic.Field(default=None, repr=False)
    assume_actions: str | None = None  # For openpi clients that cannot say how they run actions.
    max_step_rad: Positive = MAX_STEP_RAD
    max_batch: Annotated[int, pydantic.Field(ge=1, le=1024)] = 8
    max_clients: Count = 256
    max_request_mb: Count = 32


class _Connection(ServerConnection):
    recv_bufsize = 2**21  # A whole request at once, where the default would take twenty turns.


class Server:
    """Holds its port from the start, but refuses connections until it is told to `listen`."""

    def __init__(self, config: ServeConfig) -> None:
        self.config, self._clients, self._closed = config, set[ServerConnection](), threading.Event()
        try:
            family, kind, _, _, address = socket.getaddrinfo(config.host, config.port, type=socket.SOCK_STREAM)[0]
            self._socket = socket.socket(family, kind)
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            self._socket.bind(address)
        except OSError as error:
            raise InputError(f"Cannot serve on {config.host}, port {config.port}: {error.strerror}.") from None
        host, self.port = self._socket.getsockname()[:2]
        self.address = f"ws://{f'[{host}]' if ':' in host else host}:{self.port}"
        self._stops: list[Callable[[], None]] = [self._socket.close]
        if not config.api_key and not ipaddress.ip_address(host).is_loopback:
            logger.warning("Anyone who can reach %s can use this policy. Set MBJAX_API_KEY to stop that.", self.address)

    def listen(self, metadata: Message, new_session: Callable[[], Answer]) -> None:
        reuse_freed_memory()
        self._socket.listen(self.config.max_clients)
        server = serve(
            lambda connection: self._converse(connection, metadata, new_session()),
            sock=self._socket,
            origins=[None],  # Or any page in the user's browser could connect.
            process_request=self._screen,
            compression=None,
            ping_timeout=PING_TIMEOUT_S,
            max_size=self.config.max_request_mb * 10**6,
            max_queue=1,
            create_connection=_Connection,
            logger=quiet,
        )
        self._stops.append(server.shutdown)
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def wait(self) -> None:
        """Until it is closed."""
        self._closed.wait()

    def close(self) -> None:
        self._closed.set()
        for connection in list(self._clients):
            hang_up(connection.socket)
        self._stops[-1]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _screen(self, connection: ServerConnection, request: websockets.Request) -> websockets.Response | None:
        if request.path == "/healthz":
            return connection.respond(http.HTTPStatus.OK, "OK\n")
        given, key = "".join(request.headers.get_all("Authorization")), self.config.api_key
        if key and not hmac.compare_digest(given.encode(errors="replace"), f"Api-Key {key}".encode()):
            return connection.respond(http.HTTPStatus.UNAUTHORIZED, "The API key is missing or wrong.\n")
        if len(self._clients) >= self.config.max_clients:
            return connection.respond(http.HTTPStatus.SERVICE_UNAVAILABLE, "The server has too many clients.\n")
        return None

    def _converse(self, connection: ServerConnection, metadata: Message, answer: Answer) -> None:
        self._clients.add(connection)
        timing = {}
        try:
            connection.send(pack(metadata, self.config.protocol))
            for packed in connection:
                start = time.perf_counter()
                connection.send(self._reply(answer, packed, timing))
                timing = {"prev_total_ms": 1000 * (time.perf_counter() - start)}
        except websockets.ConnectionClosed:
            pass
        finally:
            self._clients.discard(connection)

    def _reply(self, answer: Answer, packed: str | bytes, timing: Message) -> str | bytes:
        """Both protocols take text for an error."""
        try:
            reply = answer(unpack(packed))
            reply["server_timing"] |= timing
            return pack(reply, self.config.protocol)
        except InputError as error:
            return str(error)
        except Exception as error:
            logger.exception("A request failed with %r", error)
            return "The policy failed on this request. The server's log says why."


def hang_up(connection: socket.socket) -> None:
    """Unlike a closing handshake, this waits for nobody, and wakes a thread that is stuck in sending."""
    try:
        connection.shutdown(socket.SHUT_RDWR)
    except OSError:
        return  # The other end was quicker.
