"""A recording as a source of events: paced by the clock, and steered by a monitor."""

import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable

from gazecue.engine.events import (
    EngineStatus,
    Event,
    Fault,
    FirstHit,
    Playback,
    Prediction,
    SubjectEnd,
    SubjectStart,
    TrialResult,
    TrialStarted,
)
from gazecue.engine.live.controls import Control
from gazecue.engine.live.runtime import Emit, Pacer
from gazecue.engine.messages import TrialStart
from gazecue.recordings.playback.player import STRETCH_S, Player
from gazecue.recordings.reading.recording import Recording

LEAD_S = 0.5  # a jump lands this long before a trial's onset
LONGEST_STEP_S = 0.1  # of the clock: a replay that cannot keep up slows down, and skips nothing
SKIP_BUDGET_S = 0.05
# What a jump passes over is history. An app must not act on its cues, but a monitor keeps score.
_KEPT = (SubjectStart, SubjectEnd, TrialStarted, Prediction, FirstHit, TrialResult)


class Replay:
    """Plays a recording in real time, with pauses, other speeds and jumps by trial.

    `make_player` starts the recording afresh. Its argument tells whether a jump is under way.
    """

    def __init__(
        self,
        recording: Recording,
        make_player: Callable[[Callable[[], bool]], Player],
        speed: float,
        stay_at_end: bool,
    ) -> None:
        self.controls: deque[Control] = deque()  # any thread may append
        self.held = False  # waiting for a subscriber
        self._make_player, self._notes = make_player, recording.notes
        self._speed, self._stay_at_end, self._paused = speed, stay_at_end, False
        self._target: float | None = None
        self._player = self._start()
        self._onsets = sorted(
            due
            for recorded in recording.headsets
            for due, message in recorded.outline.scene
            if type(message) is TrialStart
        )
        self._clock = time.perf_counter()

    async def run(self, emit: Emit) -> None:
        pacer = Pacer()
        try:
            while self._stay_at_end or not self._player.done:
                emit(self.step())
                await pacer.rest()
        finally:
            emit(self._player.close())

    def step(self) -> list[Event]:
        """Obey the controls, and play as far as the clock has moved since the last step."""
        now = time.perf_counter()
        elapsed_s, self._clock = min(now - self._clock, LONGEST_STEP_S), now
        is_news = bool(self.controls) or self._target is not None
        while self.controls:
            self._obey(self.controls.popleft())
        player, events = self._player, []
        if self._target is not None:
            events = self._skip(self._target, now + SKIP_BUDGET_S)
        elif not (self._paused or self.held or player.done):
            events = player.advance(player.position + elapsed_s * self._speed)
            is_news = is_news or player.done
        return [*events, self.status()] if is_news else events

    def status(self) -> EngineStatus:
        player = self._player
        faults = [Fault("recording", "note", note) for note in self._notes]
        if self.held:
            faults.append(Fault("waiting", "note", "Waiting for a subscriber."))
        return EngineStatus(
            time=player.position,
            session="",
            mode="replay",
            subjects=[session.headset.subject for session in player.sessions],
            faults=faults,
            playback=Playback(
                player.position - player.start,
                player.end - player.start,
                self._speed,
                self._paused or player.done,
                self._trial_number(),
                len(self._onsets),
            ),
        )

    def _start(self) -> Player:
        return self._make_player(lambda: self._target is not None)

    def _trial_number(self) -> int:
        position = self._player.position if self._target is None else self._target
        return bisect_right(self._onsets, position + LEAD_S + 1e-6)

    def _obey(self, control: Control) -> None:
        if control.action in ("pause", "resume"):
            self._paused = control.action == "pause"
        elif control.action == "speed":
            self._speed = control.value
        elif control.action == "skip_trials" and self._onsets:
            number = max(1, min(len(self._onsets), self._trial_number() + int(control.value)))
            self._target = self._onsets[number - 1] - LEAD_S
            if self._target < self._player.position or self._player.done:
                self._player = self._start()
            self._target = max(self._target, self._player.start)

    def _skip(self, target: float, deadline: float) -> list[Event]:
        player = self._player
        events: list[Event] = []
        while player.position < target and not player.done and time.perf_counter() < deadline:
            passed = player.advance(min(target, player.position + STRETCH_S / 10))
            events += [event for event in passed if isinstance(event, _KEPT)]
        if player.position >= target or player.done:
            self._target = None
            for subject in (session.subject for session in player.sessions):
                events += subject.numbered(subject.status()), subject.numbered(subject.view())
        return events
