"""Publishes events over ZeroMQ."""

import ipaddress
from pathlib import Path

import zmq

from gazecue.adapters.shared_socket import MOST_RECEIVED_BYTES, share
from gazecue.engine import wire
from gazecue.engine.errors import InputError
from gazecue.engine.events import Event, Foveation
from gazecue.engine.live.sink import Sink

# A subscriber that falls this many messages behind loses later ones, and sees that in `seq`.
BACKLOG = 20_000
LINGER_MS = 300
_REQUESTS_A_TICK = 256


def _local_form(endpoint: str, insecure: bool) -> str:
    scheme, _, address = endpoint.partition("://")
    host, _, port = address.rpartition(":")
    if scheme == "ipc" and address:
        if Path(address).exists():  # ZeroMQ would delete it
            raise InputError(f"cannot publish on {endpoint}: that file already exists")
        return endpoint
    if (
        scheme != "tcp"
        or not host
        or not (port == "*" or (port.isascii() and port.isdigit() and int(port) < 65536))
    ):
        raise InputError(
            f"--publish takes an endpoint like {wire.DEFAULT_ENDPOINT}, not {endpoint!r}"
        )
    host = "127.0.0.1" if host == "localhost" else host
    try:
        is_local = ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        is_local = False
    if not (is_local or insecure):
        raise InputError(
            f"{endpoint} would let anyone on the network read people's gaze, unencrypted. "
            "Publish on 127.0.0.1 and use an SSH tunnel, or pass --insecure"
        )
    return f"tcp://{host}:{port}"


class Publisher(Sink):
    """A PUB socket that any thread may send on, and that knows what is subscribed to."""

    def __init__(self, endpoint: str, insecure: bool = False) -> None:
        address = _local_form(endpoint, insecure)
        self._context = zmq.Context()
        socket: zmq.Socket[bytes] = self._context.socket(zmq.XPUB)
        socket.sndhwm, socket.linger, socket.ipv6 = BACKLOG, LINGER_MS, "[" in address
        socket.maxmsgsize = MOST_RECEIVED_BYTES
        try:
            socket.bind(address)
        except zmq.ZMQError as error:
            self._context.destroy(0)
            advice = "; is another engine running? Choose a port with --publish"
            hint = advice if error.errno == zmq.EADDRINUSE else ""
            raise InputError(
                f"cannot publish on {endpoint}: {zmq.strerror(error.errno or 0)}{hint}"
            ) from None
        bound = socket.getsockopt_string(zmq.LAST_ENDPOINT)
        self.endpoint = bound.replace("0.0.0.0", "127.0.0.1").replace("[::]", "[::1]")
        self._socket = share(socket)
        self.handle = self._socket.handle
        self._prefixes: set[bytes] = set()
        self._prefix_tuple: tuple[bytes, ...] = ()
        self._wanted: dict[tuple[str, str], bool] = {}
        self.subscriptions = 0  # how often they have changed

    def wants(self, kind: str, subject: str) -> bool:
        wanted = self._wanted  # another thread may put a new one in its place
        if (is_wanted := wanted.get((kind, subject))) is None:
            is_wanted = wire.topic(kind, subject).startswith(self._prefix_tuple)
            wanted[kind, subject] = is_wanted
        return is_wanted

    def send_hint(self, hint: Foveation) -> None:
        self._socket.send(wire.topic("foveation", hint.subject) + wire.encode(hint))

    def publish(self, events: list[Event]) -> None:
        for event in events:
            self._socket.send(wire.frame(event))
        self._read_subscriptions()

    def close(self) -> None:
        self._socket.close()
        self._context.destroy()

    def _read_subscriptions(self) -> None:
        for _ in range(_REQUESTS_A_TICK):
            if (request := self._socket.receive()) is None:
                return
            if request[:1] == b"\x01":
                self._prefixes.add(request[1:])
            else:
                self._prefixes.discard(request[1:])
            self._prefix_tuple = tuple(self._prefixes)
            self._wanted = {}
            self.subscriptions += 1
