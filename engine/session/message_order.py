"""Decides when each scene message takes effect, for apps whose stamps step back."""

import math
from collections import deque

from gazecue.engine.cues.messages import Cancel, Guide, Trigger
from gazecue.engine.headset import AppRestarted, Repeated
from gazecue.engine.limits import MAX_OBJECTS
from gazecue.engine.messages import (
    MarkerStart,
    Mesh,
    Message,
    NewSubject,
    PeriodStart,
    Refused,
    Remove,
    Rig,
    SceneObject,
    TrialStart,
)

# What apps send again and again. All other messages steer the session.
DECLARATIONS = frozenset((SceneObject, Rig, Mesh, Trigger, NewSubject, Repeated, Refused))
SAME_FRAME_S = 0.02
AT_REST_S = 0.1
JUST_BEFORE_S = 0.25  # a slow frame
_STARTS = frozenset((TrialStart, PeriodStart, MarkerStart))
_NOBODYS = frozenset((Remove, Guide, Cancel))  # they may go with either subject


class MessageOrder:
    """A message takes effect at its stamp, even if updates with later stamps were sent before it.

    It never goes before another kind of message that was sent earlier, nor before an object that
    was put in its place in the same frame, since the app meant those to come first. But a new
    subject goes before a trial, period or marker that began just before it, which is theirs.
    """

    def __init__(self) -> None:
        self.earliest = -math.inf  # nothing can take effect before this any more
        self._placed = -math.inf
        self._ended = self._after_end = -math.inf  # what a new subject must follow
        self._starts: deque[float] = deque(maxlen=64)
        self._named: Message | None = None
        self._known: dict[tuple[type, str], tuple[Message, float]] = {}  # and when it changed

    def begin(self, time: float) -> None:
        """The first session begins, and nothing can go before it."""
        self.earliest, self._ended = max(self.earliest, time), max(self._ended, time)

    def due(self, stamp: float, message: Message) -> float:
        """Call this for each message, in the order in which they were sent."""
        due, kind = stamp if stamp > self.earliest else self.earliest, type(message)
        if self._placed - SAME_FRAME_S <= due < self._placed:
            due = self._placed
        if kind not in DECLARATIONS:
            if kind in _STARTS:
                due = max(due, self._after_end)
                self._starts.append(due)
            elif kind not in _NOBODYS:
                # A subject may yet have to go between this and a start with the same stamp.
                self._ended, self._after_end = due, math.nextafter(due, math.inf)
            self.earliest = due
            if kind is AppRestarted or len(self._known) > 4 * MAX_OBJECTS:
                self._known.clear()
                self._named = None
            elif isinstance(message, Remove):
                self._known.pop((SceneObject, message.id), None)
        elif kind is NewSubject or (isinstance(message, Refused) and message.subject is not None):
            if message != self._named:
                self._named, self.earliest = message, due
                self._ended = due = self._before_starts(due)
        elif kind is not Refused and kind is not Repeated:
            key = kind, getattr(message, "id", "")
            known = self._known.get(key)
            if not known or known[0] != message:
                self._known[key] = message, due
                if not known:
                    self.earliest = due
                elif due > known[1] + AT_REST_S:
                    self._placed = max(self._placed, due)
        return due

    def _before_starts(self, due: float) -> float:
        since = max(self._ended, due - JUST_BEFORE_S)
        first = next((start for start in self._starts if start > since), None)
        return due if first is None else math.nextafter(first, -math.inf)
