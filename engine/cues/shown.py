"""The cues that an app was sent, which an analysis or a rerun follows instead of planning anew."""

import math
from bisect import bisect_right, insort
from collections.abc import Iterable
from itertools import chain
from operator import attrgetter
from typing import Protocol

from gazecue.engine.cues.events import Cue

_TIME = attrgetter("time")


class LiveApp(Protocol):
    """Says whether it is still in time to tell a live app of something."""

    def now(self) -> float:
        """The time on the clock, which the input trails."""

    def can_cue(self, id: str, started: float, time: float) -> bool:
        """Whether the guide that started then can send a cue of this time."""

    def can_fire(self, id: str, count: int, time: float) -> bool:
        """Whether a trigger that only makes sense at once can fire at this time."""


class ShownCues:
    """One subject's `cue` events, in the engine's axes. None if their file has no record.

    Those of a live session grow as its `app` is told.
    """

    def __init__(self, cues: Iterable[Cue] | None = None, app: LiveApp | None = None) -> None:
        self.are_known, self.app = cues is not None, app
        self._by_guide: dict[tuple[str, str], list[Cue]] = {}
        for cue in cues or ():
            self.add(cue)

    def add(self, cue: Cue) -> None:
        insort(self._by_guide.setdefault((cue.id, cue.object), []), cue, key=_TIME)

    def add_all(self, other: "ShownCues") -> None:
        for cue in chain(*other._by_guide.values()):
            self.add(cue)

    def forget_before(self, time: float) -> None:
        self._by_guide = {
            guide: kept
            for guide, cues in self._by_guide.items()
            if (kept := [cue for cue in cues if cue.time + cue.ttl_s >= time])
        }

    def at(self, id: str, object: str, time: float) -> Cue | None:
        """What the app was to show for a guide at this time."""
        cues = self._by_guide.get((id, object), [])
        place = bisect_right(cues, time, key=_TIME)
        # One that ended at this very time may have been renewed just before.
        while place and cues[place - 1].state != "on" and cues[place - 1].time == time:
            place -= 1
        cue = cues[place - 1] if place else None
        return cue if cue and time < cue.time + cue.ttl_s else None

    def last_after(self, id: str, object: str, time: float) -> float:
        """When a guide that ran on past this time last showed something; else minus infinity."""
        cues, last = self._by_guide.get((id, object), []), -math.inf
        for index in range(bisect_right(cues, time, key=_TIME), len(cues)):
            cue = cues[index]
            if cue.state != "on" or cue.time - cue.elapsed_s >= time - 1e-6:  # ended, or the next
                break
            last = cue.time if cue.actions else last
        return last
