"""Decides when a live headset's waiting gaze is handled: at once, or after slower streams."""

import math
from collections.abc import Callable

from gazecue.engine.live.sequencer import HOLD_S
from gazecue.engine.streams.input_stream import Sample

SHORT_WAIT_S = 0.002  # for the rest of a frame, from a sender on this computer
LEAST_SPACING_S = 0.004  # a faster tracker's samples are handled a few at a time
STREAMING_S = 0.05  # an app that said something this recently may be sending each frame
MOST_LATE_A_SECOND, WARY_S = 10, 10.0


class Turns:
    """Learns the pace of one headset's streams. What it misjudges comes late, and is put right.

    `schedule` has the event loop take a turn after so many seconds. Any thread may call it.
    """

    def __init__(self, schedule: Callable[[float], None] | None) -> None:
        self.gather_s = 0.0  # a busy engine sets this, since larger batches cost less
        self.is_local = False  # over a network, streams overtake each other too often for haste
        self.next_at = -math.inf  # no turn comes sooner, so a transport may keep gaze until then
        self._schedule, self._hold_s = schedule, HOLD_S
        self._is_asked = False
        self._head_time = self._scene_time = self._wary_until = -math.inf
        self._head_interval_s = 0.0
        self._late = 0

    def note_head(self, sample: Sample) -> None:
        time = sample.stamp + sample.offset_s
        if 0 < (interval_s := time - self._head_time) < 0.1:
            self._head_interval_s += 0.1 * (interval_s - self._head_interval_s)
        self._head_time = time

    def note_scene(self, sample: Sample) -> None:
        self._scene_time = sample.stamp + sample.offset_s

    def note_late(self, late: int, now: float) -> None:
        """Call this each second. Putting much right costs more than waiting does."""
        if late > self._late + MOST_LATE_A_SECOND:
            self._wary_until = now + WARY_S
        self._late = late

    def ask(self, now: float, is_urgent: bool = False) -> None:
        """Gaze waits: have a turn for it, unless one is coming. Urgent gaze is not gathered."""
        spacing_s, is_urgent = self.gather_s or LEAST_SPACING_S, is_urgent and self.gather_s > 0
        if self._is_asked and not is_urgent:
            # If the loop is behind, to hand over each sample would only slow it further.
            self.next_at = max(self.next_at, now + spacing_s)
            return
        self._hold_s = 0.0 if self.is_local and now >= self._wary_until else HOLD_S
        # With no schedule the transport takes the turns, and each sample would add its spacing.
        wait_s = max(0.0, self.next_at - now) if self._schedule and not is_urgent else 0.0
        self.next_at = now + wait_s + spacing_s
        if self._schedule:
            self._is_asked = True
            self._schedule(wait_s + self._hold_s)

    def begin(self, newest: Sample | None) -> float | None:
        """How long gaze must have waited for this turn. None if the turn is put off briefly."""
        if self._schedule and not self._hold_s and newest and not self._has_all_before(newest):
            self._hold_s = SHORT_WAIT_S / 2
            self._schedule(SHORT_WAIT_S)
            return None
        hold_s, self._is_asked = self._hold_s, False
        return hold_s

    def _has_all_before(self, gaze: Sample) -> bool:
        """Whether all that is expected before this sample has come."""
        time = gaze.stamp + gaze.offset_s
        is_head_due = 0.9 * self._head_interval_s <= time - self._head_time < STREAMING_S
        return (
            not (is_head_due and time > self._head_time) and time > self._scene_time + STREAMING_S
        )
