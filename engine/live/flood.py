"""Copes with object updates that come faster than they can be handled. Nothing else is shed."""

import math
import re
from collections import deque

from gazecue.engine.streams.input_stream import Sample

BUSY = 256  # messages waiting, from which gaze waits for the scene to catch up
BEHIND = 4096  # from which updates are thinned
MOST_AT_ONCE = 16384  # in one round, so that other headsets get theirs
MOST_WAITING = 500_000  # from which updates are dropped unrecorded
THINNED_S = 0.1
_STILL_COMING_S, _LASTS_S = 0.03, 1.0
_POSITION = b'"position"'
_OBJECT = re.compile(rb'\{(?=.*"type"\s*:\s*"object")(?=.*"id"\s*:)[^{]*\Z')


class Flood:
    """Watches one headset's queue of scene messages."""

    def __init__(self, queue: deque[Sample]) -> None:
        self.thinned = 0
        self.thinned_at = -math.inf
        self._queue, self._busy_at = queue, -math.inf
        self._newest: Sample | None = None
        self._is_behind = False
        self._objects: dict[bytes, bool] = {}  # whether a text that begins so is an object

    def limit(self, now: float) -> float:
        """How far time may run, so that no trial's message is still unread behind updates."""
        queue = self._queue
        if len(queue) > BUSY:
            self._busy_at = now
        self._is_behind = len(queue) > BEHIND
        if now > self._busy_at + _LASTS_S:
            return math.inf
        if len(queue) > MOST_AT_ONCE:
            return queue[MOST_AT_ONCE].stamp + queue[MOST_AT_ONCE].offset_s
        newest = self._newest = queue[-1] if queue else self._newest
        if not (newest and newest.stream):
            return math.inf
        is_coming = now < newest.arrived + _STILL_COMING_S or newest.stream.backlog()
        return math.nextafter(newest.stamp + newest.offset_s, -math.inf) if is_coming else math.inf

    def superseded(self, samples: list[Sample], now: float) -> set[int]:
        """The places of the updates that need not be read, if the engine is behind.

        An object keeps one in each `THINNED_S`, and its last before any other kind of message.
        """
        skipped: set[int] = set()
        if not self._is_behind:
            return skipped
        known, kept_at = self._objects, dict[bytes, float]()
        for index in reversed(range(len(samples))):
            sample = samples[index]
            opening = _opening(sample.value) if sample.stream else b""
            if (is_object := known.get(opening)) is None:
                is_object = self._note(opening)
            elif is_object and kept_at.get(opening, math.inf) < sample.due + THINNED_S:
                skipped.add(index)
                continue
            if is_object:
                kept_at[opening] = sample.due
            elif b'"rig"' not in opening:
                kept_at.clear()
        if skipped:
            self.thinned, self.thinned_at = self.thinned + len(skipped), now
        return skipped

    def _note(self, opening: bytes) -> bool:
        if len(self._objects) > 4 * BEHIND:
            self._objects.clear()
        is_object = self._objects[opening] = bool(_OBJECT.match(opening))
        return is_object


def is_object(text: bytes) -> bool:
    return bool(_OBJECT.match(_opening(text)))


def _opening(text: bytes) -> bytes:
    """What comes before an object's position, which from most apps is its type and its id."""
    return text[: max(0, text.find(_POSITION, 0, 512))]
