"""Plays a recording's input streams as LSL outlets, with their metadata and timing."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from gazecue.adapters.lsl.library import load_lsl
from gazecue.adapters.lsl.own_streams import LINGER_S, open_outlet
from gazecue.engine.errors import InputError
from gazecue.engine.samples import Floats
from gazecue.recordings.formats.stored import pieces_of, stored
from gazecue.recordings.formats.xdf_read import RecordedStream, read_xdf

_OTHER_CLOCK_S = 3600.0  # a stamp this far outside the longest stream is not on its clock
_LATE_READERS_S = 3.0  # how long after the first reader the other streams may take to get theirs
_LONGEST_SLEEP_S = 0.1


@dataclass
class _PlayedStream:
    """A recorded stream, its outlet, and how much of it has been sent."""

    stream: RecordedStream
    due: Floats  # when each sample leaves; unlike its stamp, never stepping back
    outlet: Any = None
    sent: int = 0

    @property
    def next_due(self) -> float:
        return float(self.due[self.sent]) if self.sent < len(self.due) else math.inf

    def send(self, until: float, to_clock: Callable[[Floats], Floats]) -> None:
        span = slice(self.sent, int(np.searchsorted(self.due, until, "right")))
        if span.stop > span.start:
            stamps = to_clock(self.stream.stamps[span]).tolist()
            self.outlet.push_chunk(self.stream.values[span], stamps)
            self.sent = span.stop


def _join_restarts(streams: list[RecordedStream]) -> list[RecordedStream]:
    """Join the parts of a sender that restarted, so that it has one outlet."""
    joined: list[RecordedStream] = []
    for stream in sorted(streams, key=lambda stream: stream.stamps[0]):
        for index, earlier in enumerate(joined):
            restarted = replace(earlier.description, uid="", created_at=0) == replace(
                stream.description, uid="", created_at=0
            )
            if restarted and earlier.stamps[-1] < stream.stamps[0]:
                values = chain(pieces_of(earlier.values), pieces_of(stream.values))
                stamps = np.concatenate([earlier.stamps, stream.stamps])
                joined[index] = replace(
                    earlier, stamps=stamps, values=stored(values, stream.values)
                )
                break
        else:
            joined.append(stream)
    return joined


def _schedule(streams: list[RecordedStream], say: Callable[[str], None]) -> list[_PlayedStream]:
    """Decide when each sample leaves, so that a wild stamp holds nothing up."""
    longest = np.sort(max(streams, key=lambda stream: len(stream.stamps)).stamps)
    trim = min(2, len(longest) // 4)  # liblsl may add a junk sample as an outlet closes
    first, last = longest[trim], longest[-1 - trim]
    played = []
    for stream in streams:
        on_clock = (first - _OTHER_CLOCK_S < stream.stamps) & (
            stream.stamps < last + _OTHER_CLOCK_S
        )
        if on_clock.any():
            due = np.where(on_clock, stream.stamps, stream.stamps[on_clock][0])
        else:
            say(f"{stream.description.name} is on another clock, so it starts with the rest.")
            stream.stamps = due = stream.stamps - stream.stamps[0] + longest[0]
        played.append(_PlayedStream(stream, np.maximum.accumulate(due)))
    return played


def _wait_for_readers(outlets: list[Any], now: Callable[[], float]) -> None:
    """Wait for the outlets' readers, since LSL delivers nothing that was pushed before."""
    deadline = math.inf
    while not all(read := [outlet.have_consumers() for outlet in outlets]) and now() < deadline:
        if any(read):
            deadline = min(deadline, now() + _LATE_READERS_S)
        time.sleep(_LONGEST_SLEEP_S / 2)


def play_as_streams(
    path: Path,
    speed: float = 1.0,
    duration_s: float | None = None,
    say: Callable[[str], None] = lambda text: None,
) -> None:
    """Play every stream but gazecue's own, for at most `duration_s` once something reads them."""
    if not 0 < speed < math.inf:
        raise InputError(f"LSL streams need a finite speed above zero, not {speed}")
    file = read_xdf(path, synchronize=True, wanted=lambda description: not description.is_own)
    streams = [one for one in file.streams if len(one.stamps) and not one.description.is_own]
    if not streams:
        raise InputError(f"{path} has no input stream with samples to play")
    for note in file.notes:
        say(f"{path}: {note}")
    if speed != 1:
        say(f"Stamps follow the clock, so to a reader the eyes move {speed:g} times as fast.")
    played, lsl = _schedule(_join_restarts(streams), say), load_lsl()
    for each in played:
        description = each.stream.description
        source_id = description.source_id or f"gazecue:replay:{path.stem}:{each.stream.id}"
        each.outlet = open_outlet(lsl, description.xml, source_id)
    say(f"{len(played)} stream(s) of {path} are open; waiting for a reader.")
    _wait_for_readers([each.outlet for each in played], lsl.local_clock)
    say("Playing.")

    start, began = min(each.next_due for each in played), lsl.local_clock()
    end = start + speed * (math.inf if duration_s is None else duration_s)
    while (due := min(each.next_due for each in played)) < end:
        # Deadlines are absolute, so a late wake-up never adds to the next.
        time.sleep(min(max(0, began + (due - start) / speed - lsl.local_clock()), _LONGEST_SLEEP_S))
        position = min(end, start + speed * (lsl.local_clock() - began))
        for each in played:
            each.send(position, lambda stamps: began + (stamps - start) / speed)
    time.sleep(LINGER_S)
