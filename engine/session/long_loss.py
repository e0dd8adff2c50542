"""Notices eyes that stay unseen for longer than a blink, as when they are shut."""

import math

from gazecue.engine.detectors.common import MAX_BLINK_S
from gazecue.engine.events import EyesLost
from gazecue.engine.state import SubjectState

POLL_S = 0.1


class LongLoss:
    """Its scheduler calls `resume` when samples come after a gap, and `check` when it is `due`."""

    def __init__(self, state: SubjectState) -> None:
        self.due = math.inf
        self._state = state
        self._resumed = -math.inf
        self._start: float | None = None  # of a loss that has been reported

    def resume(self, time: float) -> None:
        self._resumed, self.due = time, min(self.due, time + MAX_BLINK_S)

    def check(self) -> EyesLost | None:
        state, now, start = self._state, self.due, self._start
        seen = max(self._resumed, state.seen_at)  # NaN loses
        is_long = not state.silent and now >= seen + MAX_BLINK_S
        is_lost = is_long and math.isnan(state.looks.latest["eye"][0])
        self.due = math.inf if state.silent else max(now + POLL_S, seen + MAX_BLINK_S)
        if is_lost == (start is not None):
            return None
        self._start = seen if is_lost else None
        return EyesLost(time=now, start=seen if start is None else start, ongoing=is_lost)
