"""A recording whose end can be written again, when it turns out to be another person's.

Holding it back instead would lose it if the engine were killed.
"""

import bisect
import contextlib
import itertools
import math
import pickle
import tempfile
import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from gazecue.engine.events import Event
from gazecue.engine.streams.clock import OLDEST_MESSAGE_S
from gazecue.engine.streams.input_stream import InputStream, Sample
from gazecue.engine.streams.unread_stream import UnreadStream
from gazecue.recordings.formats import journal
from gazecue.recordings.record.xdf_writer import XdfWriter

PART_FLUSHES = 4  # that held samples: a second
UNPACKED_PARTS = 3
PACKED_AT_ONCE = 500  # samples, so that a flood of them never stalls the engine
PACKED_IN_MEMORY_BYTES = 4 * 2**20

Kind = Literal["note", "samples", "events"]
Added = list[tuple[Kind, int, list[Any]]]

_streams: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def _stream_of(key: int) -> Any:
    return _streams[key]


class _Packs:
    """Keeps parts as bytes: in memory, and once they are many in a nameless, private file."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(PACKED_IN_MEMORY_BYTES)  # noqa: SIM115
        self._streams: set[Any] = set()  # samples name theirs, which must stay the same objects
        weakref.finalize(self, _close, self._file)

    def put(self, added: Added) -> int:
        start, pickler = self._file.seek(0, 2), pickle.Pickler(self._file, -1)
        pickler.dispatch_table = dict.fromkeys((InputStream, UnreadStream), self._name)
        pickler.dump(added)
        self._file.flush()
        return start

    def get(self, start: int) -> Added:
        self._file.seek(start)
        added: Added = pickle.load(self._file)
        return added

    def _name(self, stream: Any) -> tuple[Any, ...]:
        self._streams.add(stream)
        _streams[id(stream)] = stream
        return _stream_of, (id(stream),)


def _close(file: Any) -> None:
    with contextlib.suppress(OSError):
        file.close()


@dataclass
class _Part:
    """A place in the file, and what was added from there until the next."""

    place: Any
    added: Added = field(default_factory=list)
    packed: list[tuple[_Packs, int]] = field(default_factory=list)  # before what is in `added`
    flushes: int = 0
    latest: float = -math.inf  # of its samples and events

    def content(self) -> Added:
        return [each for packs, start in self.packed for each in packs.get(start)] + self.added


class RewritableFile:
    """Passes content on to a writer. Nothing reaches the disk before the first sample.

    It keeps all that a `subject` message can still go before: what has come since the app last
    said anything, and the minute by which an app may stamp a message back.
    """

    def __init__(self, writer: XdfWriter) -> None:
        self.disk, self._writer = writer.disk, writer
        self.has_samples = self.is_wanted = self._has_news = False
        self._parts = deque([_Part(writer.place())])
        self._packs, self._unpacked = _Packs(), 0
        self._said_at: dict[int, float] = {}  # by open session, a recent scene message's time

    def add_note(self, note: journal.Note) -> None:
        self._add("note", -1, [note])

    def add_samples(self, session: int, samples: list[Sample]) -> None:
        self.has_samples = self.has_samples or any(sample.stream for sample in samples)
        self._has_news = True
        self._add("samples", session, samples)
        self._unpacked += len(samples)
        if self._unpacked >= PACKED_AT_ONCE:
            self._pack(-UNPACKED_PARTS, self._unpacked)

    def add_events(self, session: int, events: list[Event]) -> None:
        self._add("events", session, events)

    def flush(self, last: bool = False) -> None:
        if not (self.has_samples or self.is_wanted):
            if last:
                self.disk.finish()
            return
        self._writer.flush(last)
        if last:
            self._parts.clear()
        elif self._parts and self._has_news:
            self._has_news = False
            self._parts[-1].flushes += 1
            if self._parts[-1].flushes >= PART_FLUSHES:
                self._next_part()

    def take_back(self, session: int, time: float) -> list[Sample]:
        """Remove a session's input and events from this time on, and give the input."""

        def is_later(kind: Kind, owner: int, item: Any) -> bool:
            if owner != session:
                return False
            if kind == "events":
                return bool(item.time > time)
            is_message = not item.stream or _is_from_app(item)
            return bool(item.due > time if is_message else item.due >= time)

        return self._rewrite(is_later, time)

    def replace_note(self, old: journal.Note, new: journal.Note) -> None:
        """Write another note in place of a recent one."""
        self._rewrite(lambda kind, owner, item: kind == "note" and item == old, -math.inf, new)

    def _rewrite(
        self,
        is_taken: Callable[[Kind, int, Any], bool],
        since: float,
        note: journal.Note | None = None,
    ) -> list[Sample]:
        """Write the last parts again without what is taken, or with `note` in place of a note."""
        parts = list(self._parts)
        affected = (
            index
            for index, part in enumerate(parts)
            if part is parts[-1] or part.latest >= since
            for kind, owner, items in part.content()
            if any(is_taken(kind, owner, item) for item in items)
        )
        if (first := next(affected, None)) is None:
            return []
        self._writer.go_back(parts[first].place)
        self._parts = deque([*parts[:first], _Part(parts[first].place)])
        taken: list[Sample] = []
        for kind, owner, items in (each for part in parts[first:] for each in part.content()):
            kept = [item for item in items if not is_taken(kind, owner, item)]
            if kind == "samples":
                taken += (item for item in items if is_taken(kind, owner, item))
            self._add(kind, owner, [note] if kind == "note" and not kept else kept)
        self.flush()
        return taken

    def _add(self, kind: Kind, session: int, items: list[Any]) -> None:
        self._parts[-1].added.append((kind, session, items))
        if kind == "samples":
            self._writer.add_samples(session, items)
        elif kind == "events":
            self._writer.add_events(items)
        else:
            self._writer.add_note(*items)

    def _next_part(self) -> None:
        parts, done = self._parts, self._parts[-1]
        for kind, session, items in done.added:
            if kind == "events":
                done.latest = max([done.latest, *(event.time for event in items)])
            elif kind == "samples" and items:
                done.latest = max(done.latest, *[sample.due for sample in items])
                if said := next(filter(_is_from_app, items), None):
                    self._said_at[session] = said.due
            elif kind == "note" and isinstance(items[0], journal.SessionEnded):
                self._said_at.pop(items[0].track, None)
        parts.append(_Part(self._writer.place()))
        reach = min([done.latest - OLDEST_MESSAGE_S - 5, *self._said_at.values()])
        while len(parts) > 1 and parts[0].latest < reach:
            if any(packs is self._packs for packs, _ in parts.popleft().packed):
                self._packs = _Packs()  # so that this one goes with its last part
        self._pack(-UNPACKED_PARTS - 1, math.inf)

    def _pack(self, index: int, wanted: float) -> None:
        """Pack at least so many items of a part, counted from the end, if it has them."""
        self._unpacked = 0
        if len(self._parts) < -index or not (part := self._parts[index]).added:
            return
        totals = list(itertools.accumulate(len(items) for _, _, items in part.added))
        count = bisect.bisect_left(totals, wanted) + 1
        try:
            part.packed.append((self._packs, self._packs.put(part.added[:count])))
            del part.added[:count]
        except OSError:  # with no room for copies, the recording itself comes first
            self._parts, self._packs = deque([self._parts[-1]]), _Packs()


def _is_from_app(sample: Sample) -> bool:
    return bool(sample.stream and sample.stream.roles == ["scene"])
