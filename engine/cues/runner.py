"""Runs one subject's guides and triggers."""

import math

from msgspec.structs import replace

from gazecue.engine.cues.context import CueContext
from gazecue.engine.cues.events import Reason
from gazecue.engine.cues.guides import RunningGuide
from gazecue.engine.cues.messages import Cancel, Guide, Trigger
from gazecue.engine.cues.triggers import TRIGGER_TYPES, ArmedTrigger
from gazecue.engine.errors import InputError
from gazecue.engine.events import (
    Event,
    FirstHit,
    ObjectEnter,
    ObjectLeave,
    SaccadeStart,
    TrialStarted,
)
from gazecue.engine.limits import MAX_CUES

# Only events that every run has, whatever its outputs, so that a replay gives the same cues.
_EVENTS_USED = frozenset((ObjectEnter, ObjectLeave, SaccadeStart, FirstHit, TrialStarted))
_MAX_FINISHED = 16 * MAX_CUES


class CueRunner:
    """Starts and ends guides and triggers, and says when they next need to run.

    The subject session calls `hear` with each event while it is `active`, `sample` after each ray
    if `needs_each_ray`, and `tick` at its `deadline`. `cued` lists the objects whose guides have
    shown a cue, or may have, and `lifts` has the log-odds that cues add to objects now.
    """

    def __init__(self, context: CueContext) -> None:
        self._context = context
        self._running: dict[str, RunningGuide | ArmedTrigger] = {}
        self._finished: dict[str, Trigger] = {}  # so that one sent again does not fire again
        self.lifts = self._context.lifts
        self._refresh()

    def handle(self, message: Guide | Trigger | Cancel) -> None:
        """Start, change or cancel a guide or trigger. A repeated message changes nothing."""
        running = self._running.get(message.id)
        if isinstance(running, RunningGuide) and isinstance(message, Guide):
            # A client seeds each request afresh, though it may only repeat the last.
            if replace(message, seed=running.message.seed) == running.message:
                return
        elif message == (running.message if running else self._finished.get(message.id)):
            return
        if not (running or isinstance(message, Cancel) or len(self._running) < MAX_CUES):
            raise InputError(f"{message.id!r} is over the limit of {MAX_CUES} guides and triggers")
        try:
            if isinstance(message, Guide):
                self._guide(message)
            elif isinstance(message, Trigger):
                self._stop(message.id, "replaced")
                self._running[message.id] = TRIGGER_TYPES[message.when](self._context, message)
                self._running[message.id].tick()
            else:
                self._stop(message.id, "cancelled")
        finally:
            self._refresh()

    def hear(self, event: Event) -> None:
        if type(event) in _EVENTS_USED:
            for each in self._running.values():
                each.hear(event)
            self._refresh()

    def sample(self) -> None:
        for each in self._running.values():
            if each.needs_each_ray:
                each.sample()
        self._refresh()

    def tick(self) -> None:
        now = self._context.state.time
        due = [each for each in self._running.values() if each.due <= now]
        # Whichever has waited longest has the first claim on the flash budget.
        for each in sorted(due, key=lambda each: each.last_flash):
            each.tick()
        self._refresh()

    def close(self) -> None:
        for id in list(self._running):
            self._stop(id, "subject_left")
        self._refresh()

    def _guide(self, message: Guide) -> None:
        guide = self._running.get(message.id)
        if isinstance(guide, RunningGuide) and guide.message.object == message.object:
            guide.restart(message)
            guide.tick()
            return
        # Two guides to one object would fight over its size and place.
        for id, other in list(self._running.items()):
            if isinstance(other, RunningGuide) and other.message.object == message.object:
                self._stop(id, "replaced")
        self._stop(message.id, "replaced")
        self._running[message.id] = guide = RunningGuide(self._context, message)
        if self._context.state.object(message.object) is None:
            guide.end("failed", "unknown_object")
            raise InputError(f"guide {message.id!r} names {message.object!r}, which was not sent")
        guide.tick()

    def _stop(self, id: str, reason: Reason) -> None:
        self._finished.pop(id, None)
        if isinstance(stopped := self._running.pop(id, None), RunningGuide):
            stopped.end("cancelled", reason)

    def _refresh(self) -> None:
        """Drop what has finished, and update the attributes that the session reads."""
        deadline, needs_each_ray, cued = math.inf, False, []
        for id, each in list(self._running.items()):
            if not each.finished:
                deadline, needs_each_ray = (
                    min(deadline, each.due),
                    needs_each_ray or each.needs_each_ray,
                )
                if isinstance(each, RunningGuide) and each.may_have_shown:
                    cued.append(each.message.object)
                continue
            del self._running[id]
            if isinstance(each, ArmedTrigger):
                self._finished[id] = each.message
                if len(self._finished) > _MAX_FINISHED:
                    del self._finished[next(iter(self._finished))]
        self.deadline: float = deadline
        self.needs_each_ray: bool = needs_each_ray
        self.cued: list[str] = cued
        self.active = bool(self._running)
