"""One LSL stream, from when it is found until it is lost, with the thread that waits on it."""

import contextlib
import functools
import math
import threading
import time
from bisect import bisect_right
from collections.abc import Callable
from operator import itemgetter
from types import ModuleType
from typing import Any

from gazecue.adapters.lsl.library import clock_of
from gazecue.adapters.lsl.native import (
    MOST_PULLED,
    NO_BUFFERS,
    READ,
    TIMED_OUT,
    WAIT_S,
    new_buffers,
    pull_gaze,
    pull_waiting,
)
from gazecue.adapters.lsl.pulls import Pulls
from gazecue.adapters.shared_socket import NO_HANDLE
from gazecue.engine.errors import InputError
from gazecue.engine.limits import MAX_CHANNELS
from gazecue.engine.live.flood import MOST_WAITING, is_object
from gazecue.engine.live.headset import LiveHeadset
from gazecue.engine.live.runtime import TICK_S
from gazecue.engine.streams.description import StreamDescription, describe
from gazecue.engine.streams.input_stream import InputStream, Received
from gazecue.engine.streams.unread_stream import UnreadStream

OPEN_TIMEOUT_S = 2.0
SCENE_WAIT_S = 0.25
SENDING_S = 1.0  # a stream that was heard this recently counts as sending
POLL_S = 2 * TICK_S  # for samples that nothing is waiting for
# liblsl searches twice, 0.5 s apart, and on Windows the first may find only one stream of an app.
FOUND_TOGETHER_S = 1.25
UNCLAIMED_S = 2 * FOUND_TOGETHER_S  # samples wait this long for a headset; then they are dropped
# Gathered gaze is handed over just after a sample, when there is most time before the next.
NEXT_SAMPLE_S = 0.02
MOST_POLLS = 16  # at a time
BUFFER_S, TEXT_BUFFER = 360, 1200  # liblsl drops what is beyond. The second is in hundreds.
_ARRIVAL = itemgetter(2)


class Inlet:
    """Opens a stream and passes its samples to a headset. `notify` hears when it opens or goes.

    Gaze and scene are passed on as they come. The head decides nothing itself, so it is polled.
    One that `keeps`, or that waits for a headset, holds on to its samples until `pass_on_kept`.
    """

    def __init__(
        self, lsl: ModuleType, found: Any, notify: Callable[[], None], keeps: bool
    ) -> None:
        self.uid: str = found.uid()
        self.description: StreamDescription | None = None  # set once it is open
        self.sender: tuple[str, ...] = ()  # the transport sets it after that
        self.problem: str | None = None
        self.lost = False  # the sender went, or it would not open
        self.opened_at = self.heard_at = -math.inf  # on LSL's clock
        self.ended_at = math.inf
        self.is_measured = False
        self.target: tuple[LiveHeadset, InputStream] | None = None
        self.unread: UnreadStream | None = None  # where its samples go while it has no target
        self.head: Inlet | None = None  # of the same headset, if this one brings its gaze
        self.last_gaze: InputStream | None = None  # of the headset whose scene it is or could be
        self._pulls = Pulls(lsl)
        self._kept: list[Received] | None = [] if keeps else None
        self._passed_on = 0  # of those
        self._waits_since = math.inf  # for a headset: since it opened, or spoke after a silence
        self._offset_s: float | None = None
        self._lsl, self._now, self._notify, self._inlet = lsl, clock_of(lsl), notify, None
        self._guard = threading.Lock()  # held while another thread uses the inlet
        self._stopping, self._wake = False, threading.Event()
        self._thread = threading.Thread(target=self._run, args=(found,), daemon=True, name="inlet")
        self._thread.start()

    @property
    def stream(self) -> InputStream | None:
        """The input stream that it supplies, if it still does."""
        return target[1] if (target := self.target) and not target[1].gone else None

    @property
    def is_claimed(self) -> bool:
        """Whether a headset takes its samples, to analyse or only to record."""
        return bool(self.stream or (self.unread and not self.unread.gone))

    @property
    def is_replaced(self) -> bool:
        """Whether another stream has taken the role that it had."""
        headset, stream = self.target or (None, None)
        return bool(headset and stream and headset.streams.get(stream.role, stream) is not stream)

    def supply(self, headset: LiveHeadset, stream: InputStream) -> None:
        if self.unread:
            self.unread.gone = True
        stream.backlog = self._backlog
        if stream.role == "head":
            stream.poll = functools.partial(self._poll, headset, stream)
        self.target, self.is_measured = (headset, stream), False
        self._wake.set()

    def record(self, stream: UnreadStream) -> None:
        self.unread, self.is_measured = stream, False
        self._wake.set()

    def stop(self) -> None:
        if self.unread:
            self.unread.gone = True
        if stream := self.stream:
            if stream.poll:
                stream.poll()
            stream.gone = True
        self._stopping = True
        self._wake.set()

    def join(self, timeout_s: float) -> None:
        self._thread.join(max(0.0, timeout_s))

    def measure_clock(self) -> None:
        """Give the input stream LSL's latest measurement of its sender's clock, if there is one."""
        # No answer yet, or lost: all of pylsl's errors are RuntimeErrors.
        with self._guard, contextlib.suppress(RuntimeError):
            if self._inlet:
                self._offset_s = self._inlet.time_correction(0.0)
        if self._offset_s is not None and (stream := self.stream or self.unread):
            stream.clock.sender.measure(self._offset_s)
            self.is_measured = True

    def is_sending(self, now: float, within_s: float = SENDING_S) -> bool:
        """Whether it had been heard shortly before this time, which is past if it keeps samples."""
        heard_at, kept = self.heard_at, self._kept
        if kept is not None:
            count = bisect_right(kept, now, key=_ARRIVAL)
            heard_at = _ARRIVAL(kept[count - 1]) if count else -math.inf
        return now < heard_at + within_s

    def pass_on_kept(self, until: float = math.inf) -> None:
        """Pass on the kept samples that had come by then. Once that is all, it keeps no more."""
        if self._kept is None:
            return
        if not self.is_measured:
            self.measure_clock()
        with self._guard:
            count = bisect_right(self._kept, until, key=_ARRIVAL)
            if self.is_claimed:
                self._pass_on(self._kept[self._passed_on : count])
                self._passed_on = count
            if until == math.inf and (self.is_claimed or self._has_waited_in_vain()):
                self._kept = None
                self._wake.set()

    def _pass_on(self, samples: list[Received]) -> None:
        if self.target and self.stream:
            self.target[0].receive_old(self.stream, samples)
        elif self.unread:
            for sample in samples:
                self.unread.receive(*sample)

    def _has_waited_in_vain(self) -> bool:
        return not self.is_claimed and self._now() > self._waits_since + UNCLAIMED_S

    def _read_gaze(self, headset: LiveHeadset, stream: InputStream) -> None:
        path, latest, socket = headset.hint_path, stream.latest, headset.hint_path.socket()
        rounds, head = headset.rounds, self.head
        head_inlet = head._inlet if head else None  # held, so that it outlives the kernel's use
        count, sent, hint = pull_gaze(
            *self._buffers,
            *(head._buffers if head and head_inlet and head.stream else NO_BUFFERS),
            rounds.next_at,
            rounds.next_at + (NEXT_SAMPLE_S if rounds.gather_s else 0.0),
            path.state_for(stream.readers[0].layout),
            NO_HANDLE if socket is None else socket,
            *path.frames(),
            path.sent,
            latest.offset_s if latest else math.nan,
        )
        path.sent += sent
        pulled = self._pulled(0, count)
        if sent:
            headset.receive_hinted_gaze(stream, pulled[:sent])
        if count > sent:
            # The subject may have changed during the wait.
            is_ready = path is headset.hint_path and not stream.in_world
            headset.receive_gaze(stream, *pulled[-1], hint if is_ready else None)

    def _pulled(self, first: int, count: int) -> list[Received]:
        """The samples in these rows."""
        _, values, times, error = self._buffers
        self.lost = self.lost or error.item() < TIMED_OUT
        if not count:
            return []
        data, size = values[first : first + count].tobytes(), values.strides[0]
        pulled = [
            (data[index * size : (index + 1) * size], stamp, arrived)
            for index, (stamp, arrived) in enumerate(times[first : first + count].tolist())
        ]
        self.heard_at = pulled[-1][2]
        return pulled

    def _read_scene(self, headset: LiveHeadset, stream: InputStream) -> None:
        texts = self._pulls.texts(self._inlet, SCENE_WAIT_S)
        if self.is_replaced:
            return
        if len(stream.queue) > MOST_WAITING:
            texts = [each for each in texts if not is_object(each[0])]
        for text, stamp, arrived in texts:
            headset.receive(stream, text, stamp, arrived)
            self.heard_at = arrived

    def _read_unread(self, stream: UnreadStream) -> None:
        time.sleep(POLL_S)
        with self._guard:
            for sample in () if stream.gone else self._pull_now():
                stream.receive(*sample)

    def _keep(self) -> None:
        self._wake.wait(POLL_S)
        self._wake.clear()
        with self._guard:
            if self._kept is not None:
                self._kept += self._pull_now()
        self.measure_clock()

    def _pull_now(self) -> list[Received]:
        assert self.description
        pulls, inlet = self._pulls, self._inlet
        pulled = pulls.texts(inlet, 0.0) if self.description.is_text else pulls.numbers(inlet)
        self.heard_at = pulled[-1][2] if pulled else self.heard_at
        return pulled

    def _poll(self, headset: LiveHeadset, stream: InputStream) -> None:
        with self._guard:
            ring = self._buffers[0]
            is_read = self._inlet and self._kept is None and not stream.gone
            for _ in range(MOST_POLLS if is_read else 0):
                read = ring.item(READ)
                first = read % MOST_PULLED
                count = min(pull_waiting(*self._buffers) - read, MOST_PULLED - first)
                for sample in self._pulled(first, count):
                    headset.receive(stream, *sample)
                ring[READ] = read + count
                if first + count < MOST_PULLED:
                    break

    def _backlog(self) -> int:
        with self._guard:
            return int(self._inlet.samples_available()) if self._inlet else 0

    def _run(self, found: Any) -> None:
        try:
            self._open(found)
            self._notify()
            while not (self._stopping or self.lost):
                if self._kept is not None:
                    self._keep()
                    continue
                target = self.target
                if target and not target[1].gone and target[1].role != "head":
                    (self._read_gaze if target[1].role == "gaze" else self._read_scene)(*target)
                    continue
                if self.unread and not self.unread.gone:
                    self._read_unread(self.unread)
                    continue
                self._wake.wait(WAIT_S * 5)
                self._wake.clear()
                if not self.stream:
                    self._idle()
        except RuntimeError:
            pass
        except InputError as error:
            self.problem = f"stream {self.uid} cannot be read: {error}"
        finally:
            with self._guard:
                inlet, self._inlet, self.lost = self._inlet, None, True
                self.ended_at = self._now()
            del inlet  # closing it first can abort the process
            self._notify()

    def _open(self, found: Any) -> None:
        if found.channel_count() > MAX_CHANNELS:
            raise InputError(
                f"it has {found.channel_count()} channels; the limit is {MAX_CHANNELS}"
            )
        # With recovery on, liblsl hides a dead sender and takes the discovery ports.
        length = TEXT_BUFFER if found.channel_format() == self._lsl.cf_string else BUFFER_S
        inlet = self._lsl.StreamInlet(found, length, recover=False, as_numpy=True)
        description = describe(inlet.info(OPEN_TIMEOUT_S).as_xml())
        inlet.open_stream(OPEN_TIMEOUT_S)
        self._buffers = new_buffers(inlet.obj.value, description.channel_count)
        self.opened_at = self._waits_since = self._now()
        self._inlet, self.description = inlet, description

    def _idle(self) -> None:
        with self._guard:
            assert self._inlet
            if self._inlet.samples_available():
                if not self.is_sending(now := self._now()):
                    self._waits_since = now
                self.heard_at = now
                if not self._has_waited_in_vain():
                    # Left with liblsl, they would seem so late that their clock would be doubted.
                    self._kept, self._passed_on = self._pull_now(), 0
            if self._has_waited_in_vain():
                self._inlet.flush()
                self._inlet.pull_sample(0.0)  # raises if the sender has gone
