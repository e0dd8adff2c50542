"""Hands a live engine's events to an asyncio program in the same process."""

import asyncio
import copy
from collections import deque
from collections.abc import Collection

from gazecue.adapters.publisher import BACKLOG
from gazecue.engine.events import Event, Foveation
from gazecue.engine.live.sink import Sink
from gazecue.engine.wire import FREQUENT


class EventQueue(Sink):
    """Holds events for `async for`. A reader that falls far behind loses the oldest."""

    def __init__(self, types: Collection[str] | None) -> None:
        self._types = {types} if isinstance(types, str) else types
        self._events: deque[Event] = deque(maxlen=BACKLOG)
        self._loop, self._changed, self._closed = asyncio.get_running_loop(), asyncio.Event(), False

    def wants(self, kind: str, subject: str) -> bool:
        return kind not in FREQUENT if self._types is None else kind in self._types

    def publish(self, events: list[Event]) -> None:
        if wanted := [event for event in events if self.wants(event.type, event.subject)]:
            self._events += wanted
            self._changed.set()

    def send_hint(self, hint: Foveation) -> None:
        if self.wants("foveation", hint.subject):
            events: list[Event] = [copy.copy(hint)]
            self._loop.call_soon_threadsafe(self.publish, events)

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    async def get(self) -> Event:
        while not self._events:
            if self._closed:
                raise StopAsyncIteration
            self._changed.clear()
            await self._changed.wait()
        return self._events.popleft()
