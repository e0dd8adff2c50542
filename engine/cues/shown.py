"""The cues that a live run showed, which an analysis follows instead of planning its own."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from operator import attrgetter

from gazecue.engine.cues.events import Cue

_TIME = attrgetter("time")


class ShownCues:
    """One headset's recorded `cue` events, in the engine's axes. None if its file has no record."""

    def __init__(self, cues: Iterable[Cue] | None = None) -> None:
        self.are_known = cues is not None
        self._by_guide: dict[tuple[str, str], list[Cue]] = {}
        for cue in sorted(cues or (), key=_TIME):
            self._by_guide.setdefault((cue.id, cue.object), []).append(cue)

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
