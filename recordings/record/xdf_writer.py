"""Turns a live run's input streams, journal and events into the chunks of one XDF file."""

import copy
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from gazecue.adapters.lsl.event_markers import markers_of, markers_xml
from gazecue.adapters.lsl.own_streams import EVENTS_TYPE, as_irregular, stream_xml
from gazecue.engine.events import Event
from gazecue.engine.settings import Settings
from gazecue.engine.streams.input_stream import InputStream, Sample
from gazecue.engine.wire import encode
from gazecue.recordings.formats import journal, xdf_write
from gazecue.recordings.formats.mesh_copies import WrittenMeshes
from gazecue.recordings.formats.xdf_chunks import VALUE_TYPES
from gazecue.recordings.record.disk_queue import DiskQueue

OFFSETS_S = 5.0  # as often as LabRecorder, for tools that fit their own clock
BOUNDARY_S = 10.0
_GAZECUE_VERSION = version("gazecue")


class _Stream:
    """A stream of the file, with the samples that wait for the next flush."""

    def __init__(self, id: int, source: InputStream | None = None) -> None:
        self.id, self.source = id, source
        self.stamps: list[float] = []
        self.values: list[bytes] = []
        self.written = 0
        self.first = self.last = 0.0
        self.offset_s = self.due = 0.0  # of the latest sample
        self.session = -1

    def chunk(self) -> bytes:
        stamps, values, self.stamps, self.values = self.stamps, self.values, [], []
        self.first, self.last = self.first if self.written else stamps[0], stamps[-1]
        self.written += len(stamps)
        if not self.source or self.source.description.is_text:
            return xdf_write.strings(self.id, stamps, [(value,) for value in values])
        numbers = np.frombuffer(b"".join(values)).reshape(len(stamps), -1)
        as_sent = numbers.astype(VALUE_TYPES[self.source.description.channel_format])
        return xdf_write.numbers(self.id, np.array(stamps), as_sent)

    def offset_chunk(self, now: float) -> bytes:
        """The offset that the transport measured, which the journal may overrule."""
        offset_s = self.source.clock.sender.measured_s if self.source else 0.0
        return xdf_write.clock_offset(self.id, now - offset_s, offset_s)


def _copied(streams: dict[Any, _Stream]) -> dict[Any, _Stream]:
    copies = {key: copy.copy(stream) for key, stream in streams.items()}
    for each in copies.values():
        each.stamps, each.values = list(each.stamps), list(each.values)
    return copies


class XdfWriter:
    """Gathers one file's content, and hands it to the disk's queue at each flush."""

    def __init__(
        self, disk: DiskQueue, settings: Settings, now: Callable[[], float], engine_started: float
    ) -> None:
        self.disk, self._now = disk, now
        # The journal comes first in each flush, so that no cut leaves samples unexplained.
        self._journal, self._events = _Stream(1), _Stream(2)
        self._streams: dict[Any, _Stream] = {"journal": self._journal, "events": self._events}
        self._next_id, self._meshes = 3, WrittenMeshes()
        # By these, a reader finds the file that carries on after a restart.
        starts = {"engine_started": f"{engine_started:.3f}", "file_started": f"{now():.3f}"}
        date = time.strftime("%Y-%m-%dT%H:%M:%S%z")
        self._headers = [xdf_write.file_header(datetime=date, **starts)]
        for stream, kind in (
            (self._journal, journal.JOURNAL_TYPE),
            (self._events, EVENTS_TYPE),
        ):
            xml = stream_xml(kind, "engine", [{"label": "JSON"}], "string")
            self._headers.append(xdf_write.stream_header(stream.id, xml))
        self._offsets_at = self._boundary_at = self._flushed_at = self._saved_until = now()
        self.add_note(
            journal.Opening(journal.VERSION, _GAZECUE_VERSION, msgspec.to_builtins(settings))
        )

    @property
    def saved_until(self) -> float:
        """All that was added before this time is in the file."""
        if not (self.disk.held_bytes or self.disk.dropped_bytes):
            self._saved_until = self._flushed_at
        return self._saved_until

    def place(self) -> Any:
        """How far the file has got, for `go_back`."""
        headers, streams = list(self._headers), _copied(self._streams)
        return self.disk.size, self._next_id, headers, streams, self._meshes.digests

    def go_back(self, place: Any) -> None:
        """Undo all that was added since `place` was taken."""
        size, self._next_id, headers, streams, self._meshes.digests = place
        self._headers, self._streams = list(headers), _copied(streams)
        self._journal, self._events = self._streams["journal"], self._streams["events"]
        self._offsets_at = self._now()
        self.disk.truncate(size)

    def add_note(self, note: journal.Note) -> None:
        if isinstance(note, journal.SessionBegan):
            declared = list(map(self._meshes.shortened, note.arrival.declared))
            note = replace(note, arrival=replace(note.arrival, declared=declared))
        self._journal.stamps.append(self._now())
        self._journal.values.append(encode(note))

    def add_events(self, events: list[Event]) -> None:
        self._events.stamps += [event.time for event in events]
        self._events.values += map(encode, events)
        for subject, stamp, label in markers_of(events):
            key = "markers", subject
            stream = self._streams.get(key) or self._add_stream(key, markers_xml(subject))
            stream.stamps.append(stamp)
            stream.values.append(label)

    def add_samples(self, session: int, samples: list[Sample]) -> None:
        for sample in samples:
            if not sample.stream:
                self.add_note(journal.Inserted(session, sample.due, sample.value))
                continue
            stream = self._streams.get(sample.stream) or self._open(sample.stream)
            implied_due = max(sample.stamp + sample.offset_s, stream.due)
            is_as_before = (session, sample.offset_s) == (stream.session, stream.offset_s)
            if not is_as_before or sample.jumped or sample.due != implied_due:
                index, roles = stream.written + len(stream.stamps), sample.stream.roles
                self.add_note(
                    journal.Timing(
                        stream.id, index, session, roles, sample.offset_s, sample.due, sample.jumped
                    )
                )
                stream.session, stream.offset_s = session, sample.offset_s
            stream.due = sample.due
            stream.stamps.append(sample.stamp)
            short = sample.message and self._meshes.shortened(sample.message)
            stream.values.append(sample.value if short is sample.message else encode(short))

    def flush(self, last: bool = False) -> None:
        if not self._streams:  # the last flush is over
            return
        parts, self._headers, now = self._headers, [], self._now()
        is_offsets_due = last or now >= self._offsets_at
        for key, stream in list(self._streams.items()):
            is_over = last or (
                stream.source and stream.source.gone and not stream.stamps and is_offsets_due
            )
            is_new = not stream.written and stream.stamps
            if stream.stamps:
                parts.append(stream.chunk())
            if (is_offsets_due or is_new) and (
                not stream.source or stream.source.clock.sender.is_measured
            ):
                parts.append(stream.offset_chunk(now))
            if is_over:
                parts.append(
                    xdf_write.stream_footer(stream.id, stream.first, stream.last, stream.written)
                )
                del self._streams[key]
        if is_offsets_due:
            self._offsets_at = now + OFFSETS_S
        if now >= self._boundary_at:
            parts.append(xdf_write.BOUNDARY)
            self._boundary_at = now + BOUNDARY_S
        self._saved_until, self._flushed_at = self.saved_until, now
        self.disk.write(b"".join(parts))
        if last:
            self.disk.finish()

    def _open(self, source: InputStream) -> _Stream:
        return self._add_stream(source, as_irregular(source.description.xml), source)

    def _add_stream(self, key: object, xml: str, source: InputStream | None = None) -> _Stream:
        stream = self._streams[key] = _Stream(self._next_id, source)
        self._next_id += 1
        self._headers.append(xdf_write.stream_header(stream.id, xml))
        return stream
