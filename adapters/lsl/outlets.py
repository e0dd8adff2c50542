"""Events and hints as LSL streams, for Unity apps and for LabRecorder (`run --lsl-out`)."""

import json
import threading
from typing import Any

from gazecue.adapters.lsl.event_markers import markers_of, markers_xml
from gazecue.adapters.lsl.library import load_lsl
from gazecue.adapters.lsl.own_streams import EVENTS_TYPE, open_outlet, stream_xml
from gazecue.engine import wire
from gazecue.engine.events import Event, Foveation, View
from gazecue.engine.headset import Headset
from gazecue.engine.live.sink import Sink

HINTS_TYPE = "gazecue.hints"
HINT_CHANNELS = (
    "Valid",
    "DirectionX",
    "DirectionY",
    "DirectionZ",
    "RadiusDeg",
    "FoveaDeg",
    "Level",
    "Saccade",
)


class _Outlet:
    """An outlet that any thread may push to or close."""

    def __init__(self, xml: str) -> None:
        self._outlet: Any = open_outlet(load_lsl(), xml)
        self._lock = threading.Lock()  # liblsl lets one thread at a time push to an outlet

    def push(self, sample: tuple[float | bytes, ...], stamp: float) -> None:
        with self._lock:
            if self._outlet is not None:
                self._outlet.push_sample(sample, stamp)

    def close(self) -> None:
        with self._lock:
            self._outlet = None


class EventOutlets(Sink):
    """Three streams for one headset, named by the id in its input streams, whoever wears it.

    Events and hints are stamped with their `time`, and markers with when they began.
    """

    def __init__(self, headset: Headset) -> None:
        subject, axes, simulated = headset.subject, headset.axes, headset.simulated
        labels = [{"label": label} for label in HINT_CHANNELS]
        self._events = _Outlet(
            stream_xml(EVENTS_TYPE, subject, [{"label": "Event"}], "string", 0, axes, simulated)
        )
        self._hints = _Outlet(
            stream_xml(HINTS_TYPE, subject, labels, "float32", 0, axes, simulated)
        )
        self._markers = _Outlet(markers_xml(subject, simulated))

    def wants(self, kind: str, subject: str) -> bool:
        return kind != "view"

    def send_hint(self, hint: Foveation) -> None:
        sizes = hint.radius_deg, hint.fovea_deg
        self._hints.push((hint.valid, *hint.direction, *sizes, hint.level, hint.saccade), hint.time)

    def publish(self, events: list[Event]) -> None:
        for event in events:
            if not isinstance(event, View):  # only a monitor needs those
                text = wire.encode(event)
                if not text.isascii():  # LSL's C# binding reads strings in the system's code page
                    text = json.dumps(json.loads(text), separators=(",", ":")).encode()
                self._events.push((text,), event.time)
        for _, stamp, label in markers_of(events):
            self._markers.push((label,), stamp)

    def close(self) -> None:
        self._events.close()
        self._hints.close()
        self._markers.close()
