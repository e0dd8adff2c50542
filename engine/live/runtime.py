"""Runs a source of events on the asyncio loop, and publishes what it gives."""

import asyncio
import itertools
import time
import uuid
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Protocol

from gazecue.engine.events import EngineStatus, Event, Status
from gazecue.engine.live.sink import Sink

TICK_S = 0.01

Emit = Callable[[list[Event]], None]


class EventSource(Protocol):
    """Live headsets, a replay or the demo."""

    async def run(self, emit: Emit) -> None:
        """Give events until it ends or is cancelled. Either way, it closes its sessions."""

    def status(self) -> EngineStatus: ...


class Pacer:
    """Spaces rounds of ordered work a tick apart."""

    def __init__(self) -> None:
        self._planned = time.perf_counter()

    async def rest(self) -> None:
        now = time.perf_counter()
        self._planned = max(self._planned + TICK_S, now)
        await asyncio.sleep(self._planned - now)


async def run_together(*jobs: Coroutine[Any, Any, object]) -> None:
    """Run jobs as tasks until one of them ends. The rest are then cancelled and waited for."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        for outcome in await asyncio.gather(*tasks, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome


async def serve(source: EventSource, sinks: Sequence[Sink]) -> None:
    """Run a source until it ends or this is cancelled. Its last events are still published."""
    session, report_numbers = uuid.uuid4().hex[:12], itertools.count()

    def deliver(events: list[Event]) -> None:
        for event in events:
            if type(event) is Status:
                event.session = session
            elif type(event) is EngineStatus:
                event.session, event.seq = session, next(report_numbers)
        for sink in sinks:
            sink.publish(events)

    async def report() -> None:
        while True:
            deliver([source.status()])
            await asyncio.sleep(1)

    await run_together(source.run(deliver), report())
