"""The LSL transport: gives each stream that it finds to the headset that it belongs to."""

import asyncio
import math
from collections.abc import Collection
from contextlib import AbstractContextManager
from types import ModuleType

import numpy as np

from gazecue.adapters.devices.assign import HeadsetStreams, assign
from gazecue.adapters.lsl.discovery import Discovery
from gazecue.adapters.lsl.inlet import FOUND_TOGETHER_S, Inlet
from gazecue.adapters.lsl.rivals import (
    about_to_be_replaced,
    hosts_in_handover,
    may_be_assigned,
    sender_of,
)
from gazecue.adapters.lsl.unread import headset_for, looks_like_input
from gazecue.engine.events import Fault
from gazecue.engine.live.headsets import LiveHeadsets
from gazecue.engine.settings import Settings
from gazecue.engine.streams.reader import StreamReader

CATCH_UP_S = 0.1  # of kept input at a time
MEASURE_S = 2.0  # as often as liblsl measures a clock
SEARCH_S = 2.0  # before saying that nothing was found


class LslTransport:
    """Supplies input streams from LSL. `scope` says in words where they are looked for.

    With `records`, streams that look like input but have no role are taken up too.
    """

    def __init__(
        self, lsl: ModuleType, settings: Settings, scope: str, records: bool = False
    ) -> None:
        self._records = records
        self._now, self._settings, self._scope = lsl.local_clock, settings, scope
        self._discovery = Discovery(lsl, settings)
        self._assigned: object = None  # what the last assignment was made from
        self._faults: list[Fault] = []
        self._found_at, self._measure_at = math.inf, self._now()
        self._input_ends = math.inf

    def keeping(self) -> AbstractContextManager[None]:
        """Take up streams while the engine starts, and keep what they send for `run`."""
        return self._discovery.keeping()

    def end_input(self) -> bool:
        """Take no more than has been kept so far, and say whether any of that is to be recorded."""
        self._input_ends = min(self._input_ends, self._now())
        inlets = self._discovery.all_inlets
        return self._records and any(inlet.heard_at > -math.inf for inlet in inlets)

    def close(self) -> None:
        self._discovery.stop()

    async def run(self, headsets: LiveHeadsets) -> None:
        self._found_at = self._now()
        self._catch_up(headsets)
        if self._input_ends < math.inf:
            await asyncio.Event().wait()
        await self._discovery.run(lambda: self._update(headsets))

    def faults(self) -> list[Fault]:
        problems = set(self._discovery.problems.values())
        faults = self._faults + [Fault("stream", "warning", text) for text in problems]
        if self._now() > self._found_at + SEARCH_S:
            text = (
                f"No gaze stream has been found {self._scope}; start the app, or for one elsewhere "
                "pass --listen (WebSocket), or --peer HOST or --network (LSL)."
            )
            if others := sorted(filter(None, self._discovery.others.values())):
                text += f" Other streams: {'; '.join(others[:5])}."
            faults.append(Fault("nothing_found", "warning", text))
        return faults

    def _catch_up(self, headsets: LiveHeadsets) -> None:
        """Go through what was kept, with streams coming and going when they did."""
        inlets = [inlet for inlet in self._discovery.all_inlets if inlet.description]
        self._discovery.ended.clear()
        end = min(self._input_ends, self._now())
        first = min((inlet.opened_at for inlet in inlets), default=end)
        for now in headsets.catch_up([*np.arange(first, end, CATCH_UP_S).tolist(), end]):
            were_open = [inlet for inlet in inlets if inlet.opened_at <= now]
            self._take_up(headsets, were_open, now)
            for inlet in were_open:
                inlet.pass_on_kept(now)
                if inlet.ended_at <= now:
                    inlet.stop()
                    inlets.remove(inlet)
        for inlet in inlets if self._input_ends == math.inf else ():
            inlet.pass_on_kept()  # now, since the next look gives up any that has just ended

    def _take_up(self, headsets: LiveHeadsets, inlets: Collection[Inlet], now: float) -> None:
        inlets = [inlet for inlet in inlets if inlet.description]  # others open meanwhile
        for inlet in inlets:
            if inlet.description and not inlet.sender:
                inlet.sender = sender_of(inlet.description, self._settings)
        self._assign(headsets, {each.uid: each for each in may_be_assigned(inlets, now)}, now)
        self._record_the_rest(headsets, inlets if self._records else (), now)
        ending = about_to_be_replaced(inlets, now)
        for inlet in inlets:
            if inlet.target and inlet.target[1].may_be_replaced != (inlet in ending):
                headset, stream = inlet.target
                stream.may_be_replaced = inlet in ending
                headset.check_streams()

    def _update(self, headsets: LiveHeadsets) -> None:
        now, inlets = self._now(), self._discovery.inlets
        self._take_up(headsets, inlets.values(), now)
        for inlet in inlets.values():
            inlet.pass_on_kept()
        if any(headset.streams for headset in headsets.values()):
            self._found_at = now
        if is_round := now >= self._measure_at:
            self._measure_at = now + MEASURE_S
        for inlet in inlets.values():
            if (inlet.stream or inlet.unread) and (is_round or not inlet.is_measured):
                inlet.measure_clock()

    def _record_the_rest(
        self, headsets: LiveHeadsets, inlets: Collection[Inlet], now: float
    ) -> None:
        for inlet in inlets:
            if not (description := inlet.description) or inlet.is_claimed:
                continue
            is_left_over = now > inlet.opened_at + FOUND_TOGETHER_S
            if inlet.is_replaced:  # most likely it is what an earlier run left
                is_left_over = not description.is_text and inlet.is_sending(now)
            is_wanted = (
                is_left_over
                and looks_like_input(description, self._settings)
                and description.hostname not in hosts_in_handover(inlets, now)
            )
            if is_wanted and (headset := headset_for(description, headsets, self._settings)):
                inlet.record(headset.open_unread(description))

    def _assign(self, headsets: LiveHeadsets, inlets: dict[str, Inlet], now: float) -> None:
        sending = {uid for uid, inlet in inlets.items() if inlet.is_sending(now)}
        # Who is sending matters only where two streams want one role.
        is_contested = not all(inlet.stream for inlet in inlets.values())
        seen = set(inlets.values()), sending if is_contested else None
        if seen == self._assigned:
            return
        self._assigned = seen
        descriptions = [inlet.description for inlet in inlets.values() if inlet.description]
        assignment = assign(descriptions, self._settings, sending)
        self._faults = [Fault("stream", "warning", text) for text in assignment.problems]
        self._faults += [Fault("stream", "note", text) for text in assignment.notes]
        for streams in assignment.headsets:
            _connect(headsets, streams, inlets)


def _connect(headsets: LiveHeadsets, streams: HeadsetStreams, inlets: dict[str, Inlet]) -> None:
    """Give a headset these streams. A role for which none is named keeps the one that it has."""
    readers: dict[Inlet, list[StreamReader]] = {}
    for reader in filter(None, (streams.gaze, streams.head, streams.scene)):
        readers.setdefault(inlets[reader.description.uid], []).append(reader)
    if not readers or not (headset := headsets.open(streams.headset)):
        return
    opened = []
    for inlet, its_readers in readers.items():
        if inlet.target and inlet.stream:
            owner, stream = inlet.target
            if owner is headset:
                continue
            stream.gone = True  # it turned out to be this headset's
            del owner.streams[stream.role]
        opened.append((inlet, headset.open_stream(its_readers, streams.headset)))
    for inlet, stream in opened:  # last, so that the first gaze finds its head and its axes
        inlet.supply(headset, stream)
    supplying = {each.stream: each for each in inlets.values() if each.stream}
    gaze, head = (headset.streams.get(role) for role in ("gaze", "head"))
    if (scene := headset.streams.get("scene")) in supplying:
        supplying[scene].last_gaze = gaze
    if gaze and gaze in supplying:
        supplying[gaze].head = supplying.get(head) if head else None
