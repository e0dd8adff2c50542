"""Sends one headset's events to its app, and holds them while the app is slow or cut off."""

from collections import deque
from collections.abc import Collection

from gazecue.adapters.publisher import BACKLOG
from gazecue.adapters.websocket.clock import AppClock
from gazecue.adapters.websocket.connection import Connection
from gazecue.adapters.websocket.protocol import RefusedError
from gazecue.engine.cues.events import Cue
from gazecue.engine.events import Event, Foveation
from gazecue.engine.live.sink import Sink
from gazecue.engine.wire import FREQUENT, encode

_NEWEST_ONLY = (*FREQUENT, "status")
STALE_HINT_S = 0.5
KEPT_SENT = 2000  # events that may have been lost on the way: far more than 10 s bring


class Outbox(Sink):
    """The sink for one app. Of events that replace each other, a slow app gets only the newest."""

    def __init__(self, clock: AppClock) -> None:
        self.is_closed = False
        self._clock = clock
        self._connection: Connection | None = None
        self._types: Collection[str] | None = None
        self._serial = 0
        self._sent: deque[bytes] = deque(maxlen=KEPT_SENT)
        self._unsent: deque[bytes] = deque()
        self._newest: dict[tuple[str, str], bytes] = {}

    def attach(
        self, connection: Connection, types: Collection[str] | None, heard: int | None
    ) -> None:
        """Send on this connection from now on: all after the serial `heard`, or else afresh."""
        self._connection = connection
        self._types = None if types is None else {*types, "problem"}
        self._newest.clear()
        if heard is None:
            self._serial = 0
            self._sent.clear()
            self._unsent.clear()
        while self._sent and self._serial - len(self._unsent) > (heard or 0):
            self._unsent.appendleft(self._sent.pop())
        self.flush()

    def wants(self, kind: str, subject: str) -> bool:
        return kind not in FREQUENT if self._types is None else kind in self._types

    def send_hint(self, hint: Foveation) -> None:
        connection = self._connection
        if connection and self._types and "foveation" in self._types:
            if connection.keeps_up and hint.time > connection.arrived - STALE_HINT_S:
                self._newest.pop(("foveation", ""), None)
                connection.send(self._text(hint))
            else:
                self._newest["foveation", ""] = self._text(hint)

    def publish(self, events: list[Event]) -> None:
        for event in events:
            kind = event.type
            if not self.wants(kind, event.subject):
                continue
            key = kind, event.id if type(event) is Cue else ""
            if kind in _NEWEST_ONLY or (type(event) is Cue and event.state == "on"):
                self._newest[key] = self._text(event)
            else:
                self._newest.pop(key, None)
                self._serial += 1
                self._unsent.append(self._text(event, b',"serial":%d' % self._serial))
        self.flush()

    def flush(self) -> None:
        connection, unsent = self._connection, self._unsent
        if not connection:
            return
        while unsent and connection.keeps_up:
            self._sent.append(unsent[0])
            connection.send(unsent.popleft())
        if len(unsent) >= BACKLOG:
            unsent.clear()
            connection.refuse(RefusedError("slow", f"{BACKLOG} events were not read"))
        elif self._newest and connection.keeps_up:
            newest, self._newest = self._newest, {}
            for text in newest.values():
                connection.send(text)

    def close(self) -> None:
        self.is_closed = True

    def _text(self, event: Event, serial: bytes = b"") -> bytes:
        app_time = encode(event.time - self._clock.offset_s)
        return b'%b,"app_time":%b%b}' % (encode(event)[:-1], app_time, serial)
