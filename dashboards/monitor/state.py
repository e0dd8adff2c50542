"""What the monitor knows of its engines and their subjects, built from their events."""

import re
import time
from dataclasses import dataclass, field

from gazecue.dashboards.monitor.log import Log
from gazecue.dashboards.monitor.subject import SubjectHistory
from gazecue.engine import events
from gazecue.engine.cues.events import Cue
from gazecue.engine.density.events import Density

SILENCE_S = 3.0  # three missed heartbeats
LEFT_KEPT_S = 30.0
_GAP = events.Fault("gap", "warning", "The recording has no gaze here; → jumps to the next trial.")


@dataclass
class EngineState:
    """The latest status and density maps of one engine."""

    endpoint: str
    prefix: str  # of its subjects' labels: its number, if there are several engines
    status: events.EngineStatus | None = None
    received_at: float | None = None
    densities: dict[str, Density] = field(default_factory=dict)

    @property
    def replaying(self) -> bool:
        return self.status is not None and self.status.mode == "replay"

    @property
    def disk_failing(self) -> bool:
        faults = self.status.faults if self.status else []
        return any(fault.code == "disk" and fault.severity == "error" for fault in faults)

    @property
    def address(self) -> str:
        return self.endpoint.removeprefix("tcp://")


class MonitorState:
    """The engines, their subjects and the log. It reads no timer: `advance` gives it the time."""

    def __init__(self, endpoints: list[str]) -> None:
        self.engines = {
            endpoint: EngineState(endpoint, f"{number}:" * (len(endpoints) > 1))
            for number, endpoint in enumerate(endpoints, 1)
        }
        self.log = Log()
        self.now = 0.0
        self.unreadable = 0
        self._subjects: dict[tuple[str, str], SubjectHistory] = {}

    @property
    def subjects(self) -> list[SubjectHistory]:
        """By name, with p2 before p10, so that no row moves when its state changes."""
        return list(self._subjects.values())

    def find(self, endpoint: str, name: str) -> SubjectHistory | None:
        return self._subjects.get((endpoint, name))

    def is_gone(self, engine: EngineState) -> bool:
        return engine.received_at is not None and self.now - engine.received_at > SILENCE_S

    def is_stale(self, subject: SubjectHistory) -> bool:
        """Whether a subject's figures are out of date. A slow or paused replay may be silent."""
        engine = self.engines[subject.endpoint]
        return self.is_gone(engine) or (
            not engine.replaying and self.now - subject.received_at > SILENCE_S
        )

    def recording_of(self, subject: SubjectHistory) -> str | None:
        return subject.status.recorded_to if subject.status and not subject.left else None

    def recordings(self) -> list[str]:
        """The files being written, and each engine's folder that has none yet."""
        files = list(filter(None, map(self.recording_of, self.subjects)))
        places = [engine.status.recorded_to for engine in self.engines.values() if engine.status]
        empty = [each for each in places if each and not any(f.startswith(each) for f in files)]
        return list(dict.fromkeys(empty + files))

    def advance(self, now: float) -> None:
        self.now = now
        for key, subject in list(self._subjects.items()):
            is_old = subject.left and now - subject.received_at > LEFT_KEPT_S
            if is_old and not self.engines[subject.endpoint].replaying:
                del self._subjects[key]

    def apply(self, endpoint: str, event: events.Event) -> None:
        engine = self.engines[endpoint]
        engine.received_at = self.now
        if isinstance(event, events.EngineStatus):
            self._apply_engine_status(engine, event)
            return
        if isinstance(event, Density):
            engine.densities[event.cloud] = event
            return
        subject = self.find(endpoint, event.subject)
        if isinstance(event, events.SubjectEnd) and (event.renamed_to or not event.quality.samples):
            # Nobody has left: the app has only now said who wears the headset.
            self._subjects.pop((endpoint, event.subject), None)
            if subject and event.renamed_to:
                subject.name, subject.label = event.renamed_to, engine.prefix + event.renamed_to
                self._add(subject)
            return
        if subject is None or (isinstance(event, events.SubjectStart) and not event.formerly):
            if subject and engine.replaying and event.time < subject.now:  # a jump backwards
                self.log.forget(subject.label)
            subject = self._add(
                SubjectHistory(endpoint, event.subject, engine.prefix + event.subject)
            )
        elif subject.left and isinstance(event, events.Status) and event.time > subject.now:
            subject.left = False
        if isinstance(event, events.Status):
            if engine.replaying:
                event.faults = [_GAP if each.code == "no_gaze" else each for each in event.faults]
            self._log_faults(engine, event, subject.status.faults if subject.status else [])
        if not _only_renews_cue(subject, event):
            self.log.add_event(self._when(engine, event), subject.label, event)
        subject.received_at = self.now
        subject.apply(event)

    def _apply_engine_status(self, engine: EngineState, status: events.EngineStatus) -> None:
        before, engine.status = engine.status, status
        if before and before.session != status.session:
            self.log.add(self._when(engine, status), "", "engine", f"{engine.address} restarted")
            engine.densities.clear()
            self._subjects = {
                key: subject
                for key, subject in self._subjects.items()
                if key[0] != engine.endpoint
                or not subject.status
                or subject.status.session != before.session
            }
        self._log_faults(engine, status, before.faults if before else [])
        for subject in self.subjects:
            if subject.endpoint == engine.endpoint and subject.name not in status.subjects:
                subject.left = True

    def _log_faults(
        self,
        engine: EngineState,
        status: events.Status | events.EngineStatus,
        old: list[events.Fault],
    ) -> None:
        """Log each fault as it begins and ends, so that a brief one can still be found."""
        when, who = self._when(engine, status), status.subject and engine.prefix + status.subject
        was, now = ({fault.code: fault for fault in faults} for faults in (old, status.faults))
        for code, fault in now.items():
            if code not in was:
                self.log.add(when, who, fault.severity, fault.message)
        for code, fault in was.items():
            if code not in now and fault.severity != "note":
                self.log.add(when, who, "cleared", f"over: {code.replace('_', ' ')}")

    def _add(self, subject: SubjectHistory) -> SubjectHistory:
        self._subjects[subject.endpoint, subject.name] = subject
        self._subjects = dict(
            sorted(self._subjects.items(), key=lambda item: _natural_sort_key(item[1].label))
        )
        return subject

    @staticmethod
    def _when(engine: EngineState, event: events.Event) -> str:
        """The time of day, which an experimenter's notes use; in a replay, the event's stamp."""
        return f"{event.time:8.2f}" if engine.replaying else time.strftime("%H:%M:%S")


def _only_renews_cue(subject: SubjectHistory, event: events.Event) -> bool:
    if not isinstance(event, Cue) or event.id not in subject.cues:
        return False
    before = subject.cues[event.id]
    return before.state == event.state == "on" and before.reached == event.reached


def _natural_sort_key(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())
