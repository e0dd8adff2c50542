"""An input stream: one sender's samples, with their description, their clock and their queue."""

import itertools
import math
import struct
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from gazecue.engine.headset import Repeated
from gazecue.engine.messages import Message
from gazecue.engine.samples import (
    GAZE,
    HEAD,
    NO_GAZE,
    NO_HEAD,
    Batch,
    Floats,
    Rows,
    Stamped,
    blank,
    joined,
)
from gazecue.engine.streams.clock import SenderClock, StreamClock
from gazecue.engine.streams.reader import StreamReader

Received = tuple[bytes, float, float]  # a sample's float64 channels, its stamp and its arrival


class Sample(msgspec.Struct, gc=False):
    """A sample as it was received. A message of the engine's own has no stream."""

    stream: Any  # its InputStream
    value: Any  # the bytes of its float64 channels or of its text; or the engine's own message
    stamp: float
    offset_s: float  # from the sender's clock to ours
    jumped: bool  # the clock jumped just before it
    arrived: float
    due: float = math.nan  # set by the sequencer
    message: Any = None  # what its text says, if a worker thread has read that

    def values(self) -> Floats:
        return np.frombuffer(bytearray(self.value))  # writable, or numba would compile anew


def own_sample(due: float, message: Message) -> Sample:
    """A message of the engine's own, to be queued or recorded among the app's."""
    return Sample(None, message, due, 0.0, False, due, due)


class InputStream:
    """What a transport puts samples into, from any one thread."""

    def __init__(
        self, readers: list[StreamReader], sender: SenderClock, queue: deque[Sample]
    ) -> None:
        self.readers, self.queue = readers, queue
        self.description, self.role = readers[0].description, readers[0].role
        self.clock = StreamClock(sender, is_sparse=self.role == "scene")
        self.roles = [reader.role for reader in readers]  # gaze may bring the head with it
        self.in_world = readers[0].mapping.frame == "world"
        self.count = 0
        self.latest: Sample | None = None
        self.run_began = -math.inf  # before then, the headset was an earlier run's
        # The transport sets these five.
        self.gone = False
        self.is_cut = False  # its link is down, and it may yet bring all that was sent meanwhile
        self.may_be_replaced = False  # in a moment, by that of the app's next run
        self.poll: Callable[[], None] | None = None  # fetches samples that come only on request
        self.backlog: Callable[[], int] = lambda: 0  # how many samples the transport still holds
        self._stamp = 0.0

    def timed(self, value: bytes, stamp: float, arrived: float, present: float) -> Sample:
        """A sample on our clock. `present` is how far the headset's input has been handled."""
        if -1e18 < stamp < 1e18:  # and so not NaN
            self._stamp = stamp
        # Input that ran ahead of the clock has moved the present, which cannot go back.
        offset_s, jumped = self.clock.offset(self._stamp, arrived if arrived > present else present)
        return Sample(self, value, self._stamp, offset_s, jumped, arrived)

    def put(self, sample: Sample) -> None:
        self.queue.append(sample)
        self.latest = sample
        self.count += 1

    def end_by(self, time: float) -> None:
        """Time the samples that still wait so that none comes after this."""
        for sample in list(self.queue):
            if sample.stream is self:
                sample.offset_s = min(sample.offset_s, time - sample.stamp)

    def reset_readers(self) -> None:
        """Forget what was learnt of the last subject's eyes."""
        self.readers = [
            StreamReader(each.description, each.role, each.mapping) for each in self.readers
        ]


@dataclass(slots=True)
class ReceivedBatch:
    """A batch whose samples are still as they came, which is how a recording keeps them."""

    gaze: list[Sample]
    head: list[Sample]
    texts: list[Sample]
    scene: list[Stamped]  # one for each of `texts`
    unread: list[Sample] = field(default_factory=list)  # of streams that are only recorded

    def start(self) -> float:
        """When the first input is due."""
        parts = self.gaze, self.head, self.texts, self.unread
        return min((part[0].due for part in parts if part), default=math.inf)

    def split(self, index: int) -> tuple["ReceivedBatch", "ReceivedBatch"]:
        """What comes before the scene message at `index`, and the rest."""
        due = self.scene[index].due
        gaze, head = (sum(each.due < due for each in part) for part in (self.gaze, self.head))
        return (
            ReceivedBatch(
                self.gaze[:gaze], self.head[:head], self.texts[:index], self.scene[:index]
            ),
            ReceivedBatch(
                self.gaze[gaze:],
                self.head[head:],
                self.texts[index:],
                self.scene[index:],
                self.unread,
            ),
        )

    def read(self) -> Batch:
        """The same input as rows."""
        gaze = _rows(self.gaze, 0) if self.gaze else NO_GAZE
        scene = [each for each in self.scene if type(each.message) is not Repeated]
        if self.head:
            return Batch(gaze, _rows(self.head, 0), scene)
        with_head = [each for each in self.gaze if len(each.stream.roles) > 1]
        return Batch(gaze, _rows(with_head, 1) if with_head else NO_HEAD, scene)


def _rows(samples: list[Sample], reader: int) -> Rows:
    # Built as bytes, since for a few samples each call of numpy costs more than reading them.
    stream = samples[0].stream
    if len(samples) > 1 and any(each.stream is not stream for each in samples):
        runs = itertools.groupby(samples, attrgetter("stream"))
        return joined([_rows(list(run), reader) for _, run in runs])
    reading = stream.readers[reader]
    dtype, pack, tails = _BLANK[reading.role]
    begun = [pack(each.stamp + each.offset_s, each.due) + tails[each.jumped] for each in samples]
    rows: Rows = np.frombuffer(bytearray().join(begun), dtype)
    values = bytearray().join([each.value for each in samples])
    reading.fill(rows, np.ndarray((len(samples), len(values) // 8 // len(samples)), float, values))
    return rows


def _blank(dtype: np.dtype[np.void]) -> tuple[np.dtype[np.void], Any, tuple[bytes, ...]]:
    """How to begin a row: pack its time and due, and add the rest for no jump or for one."""
    rows, times = blank(dtype, np.zeros(2)), struct.Struct("dd")
    if dtype is GAZE:
        rows["after_jump"][1] = True
    return dtype, times.pack, tuple(row.tobytes()[times.size :] for row in rows)


_BLANK = {"gaze": _blank(GAZE), "head": _blank(HEAD)}
