"""The part of a subject's `status` that only a live run knows: its streams, delays and errors."""

import math
import statistics
from collections import deque
from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

from gazecue.engine.events import Event, Fault, Status, StreamHealth, TrialResult
from gazecue.engine.fields import Role
from gazecue.engine.live.flood import MOST_WAITING
from gazecue.engine.live.sequencer import Sequencer
from gazecue.engine.streams.input_stream import InputStream
from gazecue.engine.user_code import describe_exception

STALLED_S = 1.0
STARTING_S = 3.0  # an app may wait for its first status before it sends any gaze
RATE_REPORTS = 5  # a rate is measured over this many reports
ERROR_SHOWN_S, LATE_SHOWN_S = 60.0, 10.0
RATE_TOLERANCE = 0.2
SLOW_HEAD_HZ = 25
SLOW_MS = 150

_STATES = {
    "gone": "has gone; start its app again, and the engine will take it up",
    "empty": "has sent nothing; check that its app is running and the device is on",
    "stalled": "has stalled; check whether its app is paused or the link is down",
}
_SYMPTOMS = ("no_gaze", "head_lost")  # of a fault in a stream, which names the cause more nearly
_NOT_YET = ("stream_empty", "no_gaze_stream", *_SYMPTOMS)


class LiveHealth:
    """Counts what goes wrong for one live headset, and says what to do about it."""

    def __init__(
        self, streams: dict[Role, InputStream], sequencer: Sequencer, now: Callable[[], float]
    ) -> None:
        self.restarts = self.stale_cues = 0
        self.hint_delays_s: deque[float] = deque(maxlen=256)
        self._streams, self._sequencer, self._now = streams, sequencer, now
        self._counts: WeakKeyDictionary[InputStream, deque[tuple[float, int]]] = WeakKeyDictionary()
        self._opened_at = -math.inf  # when the newest stream was first reported on
        self._late_trials, self._late_trial, self._late_at = 0, "", -math.inf
        self._error, self._error_at = "", -math.inf

    def note_error(self, error: Exception) -> None:
        self._error, self._error_at = describe_exception(error), self._now()

    def note_events(self, events: list[Event]) -> None:
        for event in events:
            if type(event) is TrialResult and event.late:
                self._late_trials += 1
                self._late_trial, self._late_at = event.trial, self._now()

    def complete(self, status: Status, disk_faults: list[Fault]) -> None:
        """Add to the status that the subject session gave."""
        streams, now = list(self._streams.values()), self._now()
        status.time, status.streams = now, [self._health_of(stream, now) for stream in streams]
        if delays_s := list(self.hint_delays_s):
            status.latency_ms = 1000 * statistics.median(delays_s)
        status.counts |= {
            "late": self._sequencer.late,
            "late_trials": self._late_trials,
            "thinned_updates": self._sequencer.flood.thinned,
            "clock_jumps": sum(stream.clock.jumps for stream in streams),
            "restarts": self.restarts,
            "stale_cues": self.stale_cues,
        }
        found = _stream_faults(streams, status)
        if now < self._sequencer.flood.thinned_at + LATE_SHOWN_S:
            text = (
                "Objects move faster than can be followed live, so some updates are only recorded"
            )
            found.append(Fault("flood", "warning", f"{text}; send only those that move."))
        if now < self._late_at + LATE_SHOWN_S:
            text = f"Input came too late to get trial {self._late_trial} right live"
            advice = "`analyze` will. Check the link and the sender's stamps"
            found.append(Fault("late", "warning", f"{text}; {advice}."))
        if any(fault.severity == "error" for fault in found):
            status.faults = [fault for fault in status.faults if fault.code not in _SYMPTOMS]
        status.faults[:0] = disk_faults + found
        if now < self._opened_at + STARTING_S:
            status.faults = [fault for fault in status.faults if fault.code not in _NOT_YET]
        if now < self._error_at + ERROR_SHOWN_S:
            text = f"gazecue failed, and started afresh: {self._error}; please report this."
            status.faults.insert(0, Fault("engine", "error", text))

    def _health_of(self, stream: InputStream, now: float) -> StreamHealth:
        if stream not in self._counts:
            self._opened_at = now
        counts = self._counts.setdefault(stream, deque(maxlen=RATE_REPORTS + 1))
        counts.append((now, stream.count))
        (since, count_before), latest = counts[0], stream.latest
        is_stalled = stream.role != "scene" and latest and now > latest.arrived + STALLED_S
        return StreamHealth(
            stream.role,
            stream.description.name,
            stream.readers[0].profile,
            "gone" if stream.gone else "stalled" if is_stalled else "ok" if latest else "empty",
            stream.description.nominal_rate,
            (stream.count - count_before) / (now - since) if now - since > 0.5 else None,
            stream.clock.synchronized,
        )


def _stream_faults(streams: list[InputStream], status: Status) -> list[Fault]:
    if len(streams) > 1 and all(health.state == "gone" for health in status.streams):
        return [Fault("stream_gone", "error", f"The sender {_STATES['gone']}.")]
    pairs = zip(streams, status.streams, strict=True)
    faults = [fault for pair in pairs for fault in _faults_of(*pair)]
    rates_hz = {health.role: health.measured_hz or 0 for health in status.streams}
    if 0 < rates_hz.get("head", 0) < min(SLOW_HEAD_HZ, rates_hz.get("gaze", 0) / 2):
        text = (
            f"The head sends {rates_hz['head']:.0f} poses a second, so its turns pass for saccades"
        )
        faults.append(Fault("slow_head", "warning", f"{text}; send one each frame."))
    if (status.latency_ms or 0) > SLOW_MS and status.tracking != "silent":
        text = f"Gaze arrives {status.latency_ms:.0f} ms after its stamps, too late for cues"
        faults.append(
            Fault("latency", "warning", f"{text}; check the link and the sender's clock.")
        )
    if not any(stream.role == "gaze" for stream in streams):
        text = "No gaze stream has been found for this subject; run `gazecue streams` to see why."
        faults.insert(0, Fault("no_gaze_stream", "error", text))
    return faults


def _faults_of(stream: InputStream, health: StreamHealth) -> Iterator[Fault]:
    name = f"The {health.role} stream '{health.name}'"
    if health.state != "ok":
        is_minor = health.role == "scene" and health.state == "empty"
        text = f"{name} {_STATES[health.state]}."
        yield Fault(f"stream_{health.state}", "note" if is_minor else "error", text)
        return
    if stream.clock.assumed_s is not None and stream.clock.sender.is_measured:
        off_s = stream.clock.sender.measured_s - stream.clock.assumed_s
        text = f"{name} is stamped {off_s:+.4g} s off LSL's clock, so it is timed by its arrival"
        yield Fault("clock", "warning", f"{text}; stamp it with LSL's local clock.")
    elif not stream.clock.sender.is_measured:
        text = f"{name} is not synchronised, as its time probes get no answer"
        yield Fault("clock", "warning", f"{text}; let UDP through the firewall.")
    declared, measured = health.declared_hz, health.measured_hz
    if declared and measured and abs(measured / declared - 1) > RATE_TOLERANCE:
        text = f"{name} declares {declared:.0f} Hz but sends {measured:.0f}; its stamps are used."
        yield Fault("rate", "note", text)
    if health.role == "scene" and len(stream.queue) > MOST_WAITING / 2:
        text = f"{name} sends far more than can be read, so updates will be dropped unrecorded"
        yield Fault("flood", "error", f"{text}; send only the objects that move.")
