"""The subject session: all that the engine knows of one subject, and how input changes it."""

import math
from typing import Any, TypeVar

from gazecue.engine.cues.context import CueContext
from gazecue.engine.cues.messages import Cancel, Guide, Trigger
from gazecue.engine.cues.runner import CueRunner
from gazecue.engine.cues.shown import ShownCues
from gazecue.engine.errors import InputError
from gazecue.engine.events import (
    Event,
    Fault,
    Problem,
    Saccade,
    Status,
    SubjectEnd,
    SubjectStart,
    TrialResult,
    View,
)
from gazecue.engine.gaze.markers import Markers
from gazecue.engine.gaze.rays import RayBuilder
from gazecue.engine.geometry.objects import WAIT_S
from gazecue.engine.headset import AppGone, Calibration, Headset, HeadsetUpdate, TooLate
from gazecue.engine.limits import MAX_CUES, STEERING_A_SECOND
from gazecue.engine.looks.notices import FIRST_HIT, PAPER_HIT
from gazecue.engine.looks.reporting import event_for, hit_points
from gazecue.engine.looks.tracker import NO_MOVEMENTS
from gazecue.engine.messages import (
    MarkerEnd,
    MarkerStart,
    Mesh,
    Message,
    NewSubject,
    PeriodEnd,
    PeriodStart,
    Refused,
    Remove,
    SceneObject,
    TrialEnd,
    TrialStart,
)
from gazecue.engine.model.subject import SubjectModel
from gazecue.engine.session.attention import AttentionOdds
from gazecue.engine.session.contests import SceneContests
from gazecue.engine.session.health import Health
from gazecue.engine.session.next_look import HEARD, NextLooks
from gazecue.engine.session.periods import Periods
from gazecue.engine.session.start import Declaration, SessionStart
from gazecue.engine.session.trials import Trials
from gazecue.engine.session.view import view_of
from gazecue.engine.settings import Settings
from gazecue.engine.state import SubjectState

AnyEvent = TypeVar("AnyEvent", bound=Event)

PROBLEMS_A_SECOND = 10  # the rest are only counted
_STEERING = (TrialStart, TrialEnd, PeriodStart, PeriodEnd, MarkerStart, MarkerEnd, Guide)


class _RateLimit:
    """Allows so many of something in each second."""

    def __init__(self, a_second: int) -> None:
        self._a_second, self._since, self._used = a_second, -math.inf, 0

    def allows(self, time: float) -> bool:
        if time >= self._since + 1:
            self._since, self._used = time, 0
        self._used += 1
        return self._used <= self._a_second


class SubjectSession:
    """Turns a subject's messages and looks into events. A `Scheduler` gives it those in order."""

    not_rewound = ("_attributes",)

    def __init__(
        self,
        start: SessionStart,
        settings: Settings,
        model: SubjectModel,
        shown: ShownCues | None = None,
    ) -> None:
        self.id, self.model = start.headset.subject, model
        self.state = state = SubjectState(settings.gaze, settings.looks, start.time)
        state.scene.declare_logged(start.headset.logged_objects)
        self.rays = RayBuilder()
        self.markers = Markers(settings.gaze.calibration)
        self.next_looks = NextLooks(state, model, settings, start.headset.gaze_source == "eyes")
        contests = SceneContests(state, model, self.next_looks)
        self.cues = CueRunner(
            CueContext(settings.cues, model, contests, state, self.emit, self._note_cued, shown)
        )
        self._cued_until = -math.inf
        self.odds = AttentionOdds(state, model, self.next_looks.sights, self.cues.lifts)
        self.hint_radius_deg: float | None = None
        self.gaze_source = start.headset.gaze_source
        self._health = Health(state, self.markers)
        self.trials = Trials(settings, state, model, self.emit)
        self.trials.has_eye_tracker = self._health.has_eye_tracker = self.gaze_source == "eyes"
        self._periods = Periods(state, self.emit)
        self._eye_delay_s = settings.gaze.eye_delay_s
        self._began, self._attributes = start.time, start.attributes
        self._triggers: dict[str, Trigger] = {}
        self._events: list[Event] = []
        self._counts: dict[type, int] = {}
        self._steering = _RateLimit(STEERING_A_SECOND)
        self._problems = _RateLimit(PROBLEMS_A_SECOND)
        self._use_headset(start.headset)
        self.emit(
            SubjectStart(
                time=start.time,
                attributes=start.attributes,
                simulated=start.headset.simulated,
                axes=start.headset.axes,
                gaze_source=self.gaze_source,
            )
        )

    def declarations(self) -> list[Declaration]:
        """The scene and the triggers, which are the app's, and so stay for the next subject."""
        return [*self.state.scene.declarations(), *self._triggers.values()]

    def status(self) -> Status:
        score, trial = self.model.score, self.trials.latest
        status = self._health.status(self.rays.has_head, self._simulated, score, trial)
        status.missing_meshes = self.state.scene.meshes.missing()
        status.next_score = self.next_looks.score
        if (source := self.gaze_source) != "eyes":
            status.gaze_source = source
            # The advice for lost gaze is about lenses, and a mouse may well leave the window.
            of_eyes = ("tracking_lost", "data_loss")
            status.faults = [fault for fault in status.faults if fault.code not in of_eyes]
            status.faults.append(Fault("gaze_source", "note", f"The {source} stands for gaze."))
        return status

    def view(self) -> View:
        return view_of(
            self.state, self.odds.by_id, self.hint_radius_deg, self.trials.latest, self.cues.cued
        )

    def next_seq(self, kind: type) -> int:
        seq = self._counts.get(kind, 0)
        self._counts[kind] = seq + 1
        return seq

    def numbered(self, event: AnyEvent) -> AnyEvent:
        """The event, with this subject's id and its place among the events of its type."""
        event.subject, event.seq = self.id, self._counts.get(type(event), 0)
        self._counts[type(event)] = event.seq + 1
        return event

    def emit(self, event: Event) -> None:
        if self.gaze_source != "eyes":
            if isinstance(event, TrialResult):
                event.gaze_source = self.gaze_source
            elif isinstance(event, Saccade):
                event.suspect = False
        self._events.append(self.numbered(event))
        if type(event) in HEARD:
            self.next_looks.hear(event)
        if self.cues.active:
            self.cues.hear(event)

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def handle_notice(self, notice: tuple[Any, ...]) -> None:
        """Act on an eye movement, a look or a first hit that the kernel reported."""
        kind, self.state.time, slot, start = notice[:4]
        id = self.state.scene.ids[slot] if slot >= 0 else None
        if kind == FIRST_HIT and id:
            self.trials.default_hit(id, start, *hit_points(notice))
        elif kind == PAPER_HIT and id:
            self.trials.paper_hit(id, start)
        else:
            self.emit(event_for(notice, id, self.trials.open_at))

    def handle_message(self, message: Message) -> None:
        """Act on a scene message, or report why it is refused."""
        try:
            self._handle(message)
        except InputError as error:
            self._report(str(error))

    def report_waiting(self, time: float) -> None:
        """Name the meshes and parents that objects have waited for too long by then."""
        for problem in self.state.scene.take_overdue(time):
            self._report(problem)

    def _report(self, problem: str) -> None:
        self._health.note_problem(problem)
        if self._problems.allows(self.state.time):
            self.emit(Problem(time=self.state.time, message=problem))

    def close(self) -> None:
        self.report_waiting(self.state.time + WAIT_S)
        self.trials.end(truncated=True)
        self._periods.end_all()
        self.cues.close()
        self.emit(
            SubjectEnd(
                time=self.state.time,
                quality=self._health.overall(),
                duration_s=self.state.time - self._began,
                next_score=self.next_looks.score,
                simulated=self._simulated,
                attributes=self._attributes,
                gaze_source=self.gaze_source,
            )
        )

    def _note_cued(self, id: str, until: float) -> None:
        self._cued_until = max(self._cued_until, until)
        self.trials.note_cue()
        self.next_looks.note_cued(id, until)

    def _use_headset(self, headset: Headset) -> None:
        delay_s, health = self._eye_delay_s, self._health
        if delay_s is None and headset.eye_delay_s is not None:
            delay_s, health.eye_delay_from = headset.eye_delay_s, "profile"
        else:
            health.eye_delay_from = None if delay_s is None else "settings"
        self.rays.configure(delay_s, headset.has_head)
        self._simulated = headset.simulated

    def _handle(self, message: Message) -> None:
        state = self.state
        if type(message) in _STEERING and not self._steering.allows(state.time):
            raise InputError(f"over {STEERING_A_SECOND} trial, marker and guide messages a second")
        match message:
            case SceneObject():
                takes_slot = message.id not in state.scene.slots
                state.scene.apply(message, state.time)
                self.trials.features.set_own(message.id, message.features)
                if takes_slot:
                    state.looks.forget(state.scene.slots[message.id])
            case Mesh():
                state.scene.apply(message, state.time)
            case Remove():
                self._remove(message)
                self.trials.features.set_own(message.id, None)
            case TrialStart():
                self.trials.start(
                    message, cued=bool(self.cues.cued) or state.time < self._cued_until
                )
            case TrialEnd():
                self.trials.end()
            case PeriodStart() | PeriodEnd():
                self._periods.handle(message)
            case MarkerStart() | MarkerEnd():
                if self.markers.open:
                    self.emit(self.markers.end(state.time))
                if isinstance(message, MarkerStart):
                    self.markers.start(message, state.time)
                self.rays.calibrate(self.markers.correction)
            case Calibration():
                self.markers.carry_on(message, state.time)
                self.rays.calibrate(self.markers.correction)
            case Guide() | Trigger() | Cancel():
                self.cues.handle(message)
                self._triggers.pop(message.id, None)
                if isinstance(message, Trigger):
                    self._triggers[message.id] = message
                if len(self._triggers) > MAX_CUES:  # the oldest were spent long ago
                    del self._triggers[next(iter(self._triggers))]
            case NewSubject():  # the same subject again
                self._attributes = message.attributes or self._attributes
            case HeadsetUpdate():
                self._use_headset(message.headset)
            case AppGone():
                self.trials.end(truncated=True)
                self._periods.end_all()
                self.markers.open = None
            case TooLate():
                self.trials.note_late(message)
            case Refused():
                if message.lost_objects:
                    self.trials.note_unusable("objects_unknown")
                raise InputError(message.reason)

    def _remove(self, message: Remove) -> None:
        state = self.state
        if message.id in state.scene.declared:
            if state.is_looking_at(message.id):
                for notice in state.looks.interrupt(state.time, NO_MOVEMENTS):
                    self.handle_notice(notice)
            state.scene.apply(message, state.time)
