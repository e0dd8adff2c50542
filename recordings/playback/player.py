"""Runs a recording through the engine, a stretch of time at once."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from operator import attrgetter

from msgspec.structs import replace

from gazecue.engine.events import Event, TrialResult
from gazecue.engine.headset import NextSubject
from gazecue.engine.messages import NewSubject
from gazecue.engine.model.group import GroupModel
from gazecue.engine.samples import SubjectSamples
from gazecue.engine.session.headset import HeadsetSession
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.session.start import SessionStart
from gazecue.recordings.reading.recording import BatchCursor, RecordedHeadset, Recording
from gazecue.recordings.reading.told_trials import Differences

STRETCH_S = 60.0  # keeps the rays in the processor's cache, and few events in memory


class _HeadsetPlayer:
    """One recorded headset, and how far it has been played."""

    def __init__(
        self, recorded: RecordedHeadset, session: HeadsetSession, recorded_model: bool
    ) -> None:
        start = recorded.start or SessionStart(recorded.outline.start(), recorded.headset)
        self._start = start if recorded_model else replace(start, model=None)
        self.session = session
        self.start = start.time
        self.end = max(recorded.last_due(), self.start) if recorded.end is None else recorded.end
        self.done = self.start == math.inf
        self._input = BatchCursor(recorded)

    def next_due(self) -> float:
        return min(self.end, self._input.next_due())

    def advance(self, until: float) -> list[Event]:
        if self.done or until < self.start:
            return []
        if not self.session.is_started:
            self.session.start(self._start)
        until = min(until, self.end)
        self.done = until == self.end
        events = self.session.feed(self._input.take(until), until)
        return events + self.session.close() if self.done else events


class Player:
    """Plays all of a recording's headsets in step, up to any moment.

    With `recorded_models`, subjects start from the models that a live run stored for them.
    """

    def __init__(
        self,
        recording: Recording,
        group: GroupModel,
        outputs: Outputs | None = None,
        on_samples: Callable[[SubjectSamples], None] | None = None,
        recorded_models: bool = False,
    ) -> None:
        players = [
            _HeadsetPlayer(
                recorded,
                HeadsetSession(
                    recorded.headset,
                    recording.settings,
                    group,
                    outputs,
                    on_samples,
                    shown_cues=recorded.shown_cues,
                ),
                recorded_models,
            )
            for recorded in recording.headsets
        ]
        self._players = sorted(
            (player for player in players if not player.done), key=attrgetter("start")
        )
        self.start = self.position = min((player.start for player in self._players), default=0.0)
        self.end = max((player.end for player in self._players), default=0.0)
        if recorded_models:
            _carry_on_from(recording, group)
        # Subjects take and return the group's model at these moments, so their order must hold.
        changes = {moment for player in self._players for moment in (player.start, player.end)}
        for recorded in recording.headsets if len(players) > 1 else ():
            scene = recorded.outline.scene
            changes |= {due for due, message in scene if type(message) in (NewSubject, NextSubject)}
        self._changes = sorted(changes)
        self._next_change = 0

    @property
    def done(self) -> bool:
        return not self._players

    @property
    def sessions(self) -> list[HeadsetSession]:
        return [player.session for player in self._players if player.session.is_started]

    def next_due(self) -> float:
        return min((player.next_due() for player in self._players), default=self.end)

    def advance(self, until: float) -> list[Event]:
        passed = bisect_right(self._changes, until)
        stops = [*self._changes[self._next_change : passed], until]
        self._next_change, self.position = passed, min(until, self.end)
        events = []
        for stop in dict.fromkeys(stops):
            parts = [part for player in self._players if (part := player.advance(stop))]
            merged = [event for part in parts for event in part]
            events += sorted(merged, key=attrgetter("time")) if len(parts) > 1 else merged
        self._players = [player for player in self._players if not player.done]
        return events

    def close(self) -> list[Event]:
        """Stop before the end."""
        players, self._players = self._players, []
        return [event for player in players for event in player.session.close()]


def _carry_on_from(recording: Recording, group: GroupModel) -> None:
    """Start the group's model from what the live run had learnt before this file."""
    starts = [recorded.start for recorded in recording.headsets if recorded.start]
    stored = starts[0].model if starts else None
    if stored and group.learns and GroupModel.from_json(stored).learns:
        group.adopt(stored)


def play(
    recording: Recording,
    group: GroupModel,
    outputs: Outputs | None = None,
    on_samples: Callable[[SubjectSamples], None] | None = None,
    recorded_models: bool = False,
) -> Iterator[list[Event]]:
    """All of a recording's events, in order, as fast as possible.

    At the end, trials that differ from the live run's are added to the recording's notes.
    """
    differences = Differences(recording.told)
    player, name = Player(recording, group, outputs, on_samples, recorded_models), recording.name
    while not player.done:
        events = player.advance(player.next_due() + STRETCH_S)
        for event in events:
            event.recording = name
            if type(event) is TrialResult:
                differences.hear(event)
        yield events
    recording.notes += [note for note in differences.notes() if note not in recording.notes]
