"""Puts late input right: a live subject session goes back to a checkpoint, and runs again."""

import math
import zlib
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np

from gazecue.engine.cues.messages import Guide
from gazecue.engine.events import Event, Status
from gazecue.engine.headset import TooLate
from gazecue.engine.model.group import GroupModel
from gazecue.engine.model.stored import Stored
from gazecue.engine.samples import Batch, Rows, Stamped, joined
from gazecue.engine.session.message_order import DECLARATIONS
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.session.scheduler import Scheduler
from gazecue.engine.session.snapshot import Snapshot
from gazecue.engine.session.told import TRIAL_EVENTS, Told

CHECKPOINT_S = 2.0  # one costs a snapshot; a longer way between them makes each rerun dearer
HISTORY_S = 5.0  # of gaze, so that a stall of everything does not use it up
GAZE_STALL_S = 60.0  # how far the head and the scene may go on before gaze is given up
MOST_MESSAGES = 100_000  # kept for each checkpoint that only waits for stalled gaze
_SHARED = (Outputs, GroupModel, Stored)
_DUE = attrgetter("due")


@dataclass
class _Checkpoint:
    """The session's state at a time, and what came in and went out until the next one."""

    time: float
    state: Snapshot
    batches: list[Batch] = field(default_factory=list)
    rays: list[Rows] = field(default_factory=list)  # of each batch, if anyone waits for them
    statuses: list[float] = field(default_factory=list)  # when they were asked for
    told: list[Event] = field(default_factory=list)


class History:
    """Feeds a scheduler input that may be late. `on_mark` hears of each `TooLate` that it adds.

    A late message that steers the session is put right at once. Late moves and head poses take
    effect when they come, and are put right together, before any trial's event leaves.
    `on_settled` is given the input, with its rays, once no rerun can change either.
    """

    def __init__(
        self,
        scheduler: Scheduler,
        told: Told,
        on_mark: Callable[[Stamped], None],
        on_settled: Callable[[Batch, Rows], None] | None = None,
    ) -> None:
        self.told = told
        self.ahead: Batch | None = None  # input past the present, after that went back
        self.reruns = 0
        self._scheduler, self._subject, self._on_mark = scheduler, scheduler.subject, on_mark
        self.present = self._began = self._subject.state.time
        self._on_settled, self._gaze_due = on_settled, -math.inf
        self._wrong_from = math.inf  # the earliest input that has not been put right
        # Subjects who began together would otherwise all be saved in the same moment.
        self._interval_s = CHECKPOINT_S * (1 + zlib.crc32(self._subject.id.encode()) % 100 / 1000)
        self._marked: set[float] = set()
        self._checkpoints = [self._checkpoint(-math.inf)]

    def begin(self) -> None:
        """The session has its first declarations. Nothing can go before them."""
        self.settle()
        self._checkpoints = [self._checkpoint(math.nextafter(self.present, -math.inf))]

    def follow(self, earlier: "History") -> None:
        """Take over what the last subject's session had been given of this one's input."""
        self.ahead = earlier.ahead
        if earlier.present > self.present:  # it could not go back far enough
            self._on_mark(Stamped(self.present, TooLate(earlier.present)))
            mark = Stamped(self.present, TooLate(earlier.present, is_wrong=True))
            self.ahead = _joined([Batch(scene=[mark]), self.ahead or Batch()])

    @property
    def reaches_start(self) -> bool:
        return self._checkpoints[0].time < self._began

    def start_over(self, scheduler: Scheduler) -> list[Event]:
        """Give all the input so far to another scheduler, which is as this one was at `begin`."""
        self._scheduler, self._subject = scheduler, scheduler.subject
        self._checkpoints[0].state, self._wrong_from = Snapshot(scheduler, _SHARED), self._began
        return self._rerun(Batch(), self.present, True)

    def is_current(self, within_s: float = 0.0) -> bool:
        """Whether the session is at, or this near, a moment that it has not been through before."""
        return self._subject.state.time + within_s >= self.told.until

    def feed(self, batch: Batch, until: float, stops_short: bool) -> list[Event]:
        """Run to `until`, which may lie in the past. Gives the news.

        With `stops_short`, samples due at `until` itself are left in `ahead`.
        """
        is_plain = self._is_in_time(batch, until, stops_short)
        for _, message in batch.scene if self.told.until > -math.inf else ():
            if type(message) is Guide:
                self.told.guide_again(message.id)
        if is_plain:
            latest, run = self._checkpoints[-1], batch
        else:
            batch = self._within_reach(batch)
            until = max(until, self._earliest)
            if self._needs_rerun(batch, until, stops_short):
                return self._rerun(batch, until, stops_short)
            latest, run = self._checkpoints[-1], _not_before(batch, self.present)
        rays, events = self._scheduler.feed(run, until), self._subject.take_events()
        if len(batch.gaze) or len(batch.head) or batch.scene:
            latest.batches.append(batch)
            if self._on_settled:
                latest.rays.append(rays)
        self.present = until
        is_due = until > latest.time + self._interval_s and bool(latest.batches) and not stops_short
        if self._wrong_from < math.inf and (is_due or TRIAL_EVENTS & set(map(type, events))):
            return self._rerun(Batch(), until, stops_short)
        if events and self.told.conflicts(events):
            return self._rerun(Batch(), until, stops_short)
        if len(rays):
            self._gaze_due = float(rays[-1]["due"])
        news = self.told.take(events, latest.told) if events else events
        if is_due:
            self._add_checkpoint()
        return news

    def status(self) -> Status:
        """The subject's status. Asking moves its window on, so a rerun asks at the same times."""
        self._checkpoints[-1].statuses.append(self.present)
        status = self._subject.status()
        status.seq = self.told.counts[Status]
        self.told.counts[Status] += 1
        return status

    def close(self) -> list[Event]:
        news = self._rerun(Batch(), self.present, False) if self._wrong_from < math.inf else []
        self._scheduler.close()
        self.settle()
        return news + self.told.take(self._subject.take_events(), [])

    def settle(self, count: int | None = None) -> None:
        """Give up the oldest checkpoints, or all."""
        settled, self._checkpoints[:count] = self._checkpoints[:count], []
        for each in settled:
            if self._on_settled and each.rays:
                self._on_settled(_joined(each.batches), joined(each.rays))

    @property
    def _earliest(self) -> float:
        """The earliest that input can still take effect."""
        return max(self._began, math.nextafter(self._checkpoints[0].time, math.inf))

    def _is_in_time(self, batch: Batch, until: float, stops_short: bool) -> bool:
        present = self.present
        if self.ahead or until < present or (stops_short and until <= self._gaze_due):
            return False
        if batch.scene and not (present <= batch.scene[0].due > self._gaze_due):
            return False
        gaze, head = batch.gaze, batch.head
        return not (
            (len(gaze) and gaze[0]["due"] < present) or (len(head) and head[0]["due"] < present)
        )

    def _within_reach(self, batch: Batch) -> Batch:
        """Leave out the last subject's samples, and mark input that is older than the history."""
        gaze, head = (rows[rows["due"] >= self._began] for rows in (batch.gaze, batch.head))
        batch, earliest = Batch(gaze, head, batch.scene), self._earliest
        if (start := batch.start()) < earliest:
            self._on_mark(Stamped(max(start, self._began), TooLate(earliest)))
            batch = _not_before(batch, earliest)
            batch.scene.insert(0, Stamped(earliest, TooLate(earliest, is_wrong=True)))
        return batch

    def _needs_rerun(self, batch: Batch, until: float, stops_short: bool) -> bool:
        """Note what is late in a batch, and say whether that has to be put right now."""
        present, gaze_due = self.present, self._gaze_due
        if batch.start() <= present:
            self._wrong_from = min(self._wrong_from, batch.start())
        if until < present or (stops_short and until <= gaze_due):
            self._wrong_from = min(self._wrong_from, until)
            return True
        return (
            self.ahead is not None
            or bool(len(batch.gaze) and batch.gaze["due"][0] < present)
            or any(type(message) not in DECLARATIONS for _, message in batch.scene)
        )

    def _rerun(self, batch: Batch, until: float, stops_short: bool) -> list[Event]:
        """Run all the input again from before the earliest that was late."""
        self.reruns += 1
        marks: list[Stamped] = []
        present, self.present = self.present, until
        for is_first_try in True, False:
            times = [each.time for each in self._checkpoints]
            first = max(0, bisect_right(times, math.nextafter(self._wrong_from, -math.inf)) - 1)
            undone = self._checkpoints[first:]
            self.told.rewind(present, (event for each in undone for event in each.told))
            logged = [part for each in undone for part in each.batches]
            whole = _joined([Batch(scene=marks), *logged, self.ahead or Batch(), batch])
            taken, ahead = _cut(whole, until, stops_short)
            self.ahead = ahead if ahead.start() < math.inf else None
            events, rays = self._run_again(first, taken, until)
            moments = {*self.told.conflicts([each for part in events for each in part])}
            if not (is_first_try and (moments := moments - self._marked)):
                break
            marks = [Stamped(each, TooLate(each)) for each in sorted(moments)]
            for mark in marks:
                self._on_mark(mark)
            self._marked |= moments
            batch = Batch()
        self._wrong_from, news = math.inf, []
        for checkpoint, part in zip(self._checkpoints[first:], events, strict=True):
            news += self.told.take(part, checkpoint.told)
        news += self.told.end_false_visits()
        self._gaze_due = float(rays[-1]["due"]) if len(rays) else min(self._gaze_due, times[first])
        if until > self._checkpoints[-1].time + CHECKPOINT_S and not stops_short:
            self._add_checkpoint()
        return news

    def _run_again(self, first: int, rest: Batch, until: float) -> tuple[list[list[Event]], Rows]:
        """Go back to a checkpoint, and renew the later ones. Gives the events after each."""
        undone, self._checkpoints[first:] = self._checkpoints[first:], []
        undone = [undone[0], *(each for each in undone[1:] if each.time < until)]
        undone[0].state.restore()
        events: list[list[Event]] = []
        rays = []
        for old, end in zip(undone, [*(each.time for each in undone[1:]), until], strict=True):
            new = self._checkpoint(old.time) if events else _Checkpoint(old.time, old.state)
            new.statuses = [time for time in old.statuses if time < until]
            for index, stop in enumerate([*new.statuses, end]):
                part, rest = _cut(rest, stop, False)
                rays.append(self._scheduler.feed(part, stop))
                new.batches.append(part)
                if self._on_settled:
                    new.rays.append(rays[-1])
                if index < len(new.statuses):
                    self._subject.status()
            self._checkpoints.append(new)
            events.append(self._subject.take_events())
        return events, joined(rays)

    def _checkpoint(self, time: float) -> _Checkpoint:
        return _Checkpoint(time, Snapshot(self._scheduler, _SHARED))

    def _add_checkpoint(self) -> None:
        kept, present = self._checkpoints, self.present
        kept.append(self._checkpoint(present))
        messages = sum(len(batch.scene) for each in kept for batch in each.batches)
        waits_from = present - (GAZE_STALL_S if messages < MOST_MESSAGES else 0)
        while kept[1].time < max(self._gaze_due, waits_from) - HISTORY_S:
            self.settle(1)
        self.told.forget_before(present - CHECKPOINT_S)
        self.told.cues.forget_before(kept[0].time)
        self._marked = {moment for moment in self._marked if moment > kept[0].time}


def _joined(batches: list[Batch]) -> Batch:
    return Batch(
        joined([each.gaze for each in batches]),
        joined([each.head for each in batches]),
        sorted((stamped for each in batches for stamped in each.scene), key=_DUE),
    )


def _cut(batch: Batch, time: float, stops_short: bool) -> tuple[Batch, Batch]:
    """What is due by a time, and the rest."""
    gaze, head = (
        rows["due"].searchsorted(time, "left" if stops_short else "right")
        for rows in (batch.gaze, batch.head)
    )
    scene = bisect_right(batch.scene, time, key=_DUE)
    return (
        Batch(batch.gaze[:gaze], batch.head[:head], batch.scene[:scene]),
        Batch(batch.gaze[gaze:], batch.head[head:], batch.scene[scene:]),
    )


def _not_before(batch: Batch, time: float) -> Batch:
    gaze, head = (rows.copy() if len(rows) else rows for rows in (batch.gaze, batch.head))
    for rows in gaze, head:
        rows["due"] = np.maximum(rows["due"], time)
    late = bisect_right(batch.scene, time, key=_DUE)
    scene = [Stamped(time, message) for _, message in batch.scene[:late]]
    return Batch(gaze, head, scene + batch.scene[late:])
