"""Sends a foveation hint on the thread that received its gaze, before any ordered work."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from gazecue.engine.events import Foveation, NextTarget
from gazecue.engine.fields import IDENTITY, AxesName, Quaternion, Vector
from gazecue.engine.foveation.head_turn import follow_head
from gazecue.engine.foveation.hints import HINT, STATE, advance, new_hint_state
from gazecue.engine.foveation.settings import FoveationSettings
from gazecue.engine.geometry.axes import INTO_ENGINE, UNITY
from gazecue.engine.geometry.vectors import inverse, put, quaternion, rotate, vector
from gazecue.engine.headset import Headset
from gazecue.engine.kernel import kernel, step
from gazecue.engine.live.hint_frames import ROOM_FOR_NUMBERS, Bytes, frame_with_gaps
from gazecue.engine.live.sink import Sink
from gazecue.engine.messages import NewSubject, Refused
from gazecue.engine.samples import BOTH, GAZE, HEAD, Floats, Row, Rows
from gazecue.engine.streams.input_stream import InputStream, Sample
from gazecue.engine.streams.layout import (
    LAYOUT,
    read_gaze,
    read_gaze_rows,
    read_head,
    read_head_rows,
)
from gazecue.engine.unpacking import reader
from gazecue.engine.wire import read_message

Hint = tuple[bool, Vector, float, float, bool]  # valid, direction, radius, level, saccade

_STATE = np.dtype(
    [
        ("foveation", STATE),
        ("layout", LAYOUT),
        ("sample", GAZE),
        ("head", HEAD),
        ("hint", HINT),
        ("reported", "f8", (3,)),  # the last direction that came in the world's frame
        ("calibration", "f8", (4,)),
        ("axis_order", "i8", (3,)),  # these two turn a direction into the app's axes
        ("axis_signs", "f8", (3,)),
        ("is_onset", "?"),  # the latest hint is the first of a saccade
        ("is_over", "?"),  # the next hint may be another subject's
    ],
    align=True,
)


class HintPath:
    """One subject's hints. Other threads may call only `use_axes`, `update`, `hear` and `end`."""

    def __init__(
        self, headset: Headset, settings: FoveationSettings, sinks: Sequence[Sink]
    ) -> None:
        self.subject, self._settings, self._sinks = headset.subject, settings, sinks
        self._next: tuple[float, HintPath] = math.inf, self  # the next subject's, and from when
        self._state = np.zeros(1, _STATE)
        self._state["foveation"] = new_hint_state(settings, headset.gaze_source)
        self._state["head"]["rotation"] = self._state["calibration"] = self._calibration = IDENTITY
        self.sent = 0
        self.radius_deg = reader(self._state[0], "hint.radius_deg")  # of the latest
        self._is_onset = reader(self._state[0], "is_onset")
        self._last_head: object = None  # the sample last read, so that none is read twice
        self._layout: Rows | None = None
        self._framed: tuple[object, object] = None, None  # the targets and axes in `_frames`
        self.use_axes(headset.axes)
        self._event = Foveation(
            subject=headset.subject,
            time=0.0,
            valid=False,
            direction=(0.0, 0.0, 1.0),
            radius_deg=0.0,
            fovea_deg=settings.fovea_deg,
            level=0.0,
            saccade=False,
        )

    def use_axes(self, axes: AxesName) -> None:
        self._axes = UNITY if axes == "unity" else INTO_ENGINE[axes].inverse()
        self._state["axis_order"], self._state["axis_signs"] = self._axes.order, self._axes.signs

    def end(self) -> None:
        self._state["is_over"] = True

    def hear(self, message: Sample, headset: Headset) -> None:
        """Note a scene message that names the next subject. Its round would be a hint too late."""
        match read_message(message.value):
            case NewSubject(id=str(id)) | Refused(subject=str(id)):
                if id and id != self._next[1].subject:
                    path = HintPath(replace(headset, subject=id), self._settings, self._sinks)
                    self._next = message.stamp + message.offset_s, path
                    self.end()

    def at(self, time: float) -> "HintPath":
        """The path for a gaze sample of this time: this one, or the next subject's."""
        since, path = self._next
        return path if time >= since else self

    def update(self, calibration: Quaternion, next_targets: list[NextTarget]) -> None:
        """Take in what the ordered work has learnt since."""
        self._event.next_targets = next_targets
        if calibration != self._calibration:
            self._state["calibration"] = self._calibration = calibration

    def is_at_onset(self) -> bool:
        """Whether the latest hint is the first of a saccade."""
        return bool(self._is_onset()[0])

    def state_for(self, layout: Rows) -> Rows:
        """What `next_hint` needs for gaze of this layout. A transport's kernel may call that."""
        if layout is not self._layout:
            self._state["layout"] = self._layout = layout
        return self._state

    def take_head(self, gaze: InputStream, sample: Sample, head: InputStream | None) -> None:
        """Take the latest head sample. Only gaze in the world's frame is worth fetching one."""
        if "head" in gaze.roles:
            _read_head(self._state, gaze.readers[-1].layout, sample.values(), sample.stamp)
        elif head:
            if head.poll and gaze.in_world:
                head.poll()
            if (latest := head.latest) and latest is not self._last_head:
                self._last_head = latest
                _read_head(self._state, head.readers[0].layout, latest.values(), latest.stamp)

    def hint_for(self, layout: Rows, values: Floats, stamp: float) -> Hint:
        return _next_hint(self.state_for(layout), values, stamp)

    def socket(self) -> NDArray[np.uintp] | None:
        """The socket on which a transport's kernel may send hints, if no other sink wants them."""
        found = None
        for sink in self._sinks:
            if sink.handle is not None and found is None:
                found = sink.handle
            elif sink.wants("foveation", self.subject):
                return None
        return found

    def frames(self) -> tuple[Bytes, Bytes]:
        """For such a kernel: the next hints' frame with its gaps, and room to fill it in."""
        targets, axes = self._event.next_targets, self._axes
        if targets is not self._framed[0] or axes is not self._framed[1]:
            with_gaps = frame_with_gaps(axes.convert(self._event))
            self._frames = with_gaps, np.empty(len(with_gaps) + ROOM_FOR_NUMBERS, np.uint8)
            self._framed = targets, axes
        return self._frames

    def send(self, hint: Hint, time: float) -> None:
        event = self._event
        event.valid, event.direction, event.radius_deg, event.level, event.saccade = hint
        event.time, event.seq = time, self.sent
        self.sent += 1
        if self._axes is not UNITY:
            event = self._axes.convert(event)
        for sink in self._sinks:
            sink.send_hint(event)


@step
def next_hint(states: Rows, values: Floats, stamp: float) -> Hint:
    """One sample's hint. It uses the sender's own stamp, as the forecast notices a jump itself."""
    state = states[0]
    read_gaze(state.layout, values, state.sample)
    eye, hint = vector(state.sample.direction[BOTH]), state.hint
    was_in_saccade = hint.saccade
    is_repeat = state.sample.in_world and eye == vector(state.reported)
    if state.sample.in_world and math.isfinite(eye[0]):
        put(state.reported, eye)
        eye = rotate(inverse(quaternion(state.head.rotation)), eye)
    eye = rotate(quaternion(state.calibration), eye)
    advance(state.foveation, stamp, eye, is_repeat, False, hint)
    state.is_onset = hint.saccade and not was_in_saccade
    return hint.valid, vector(hint.direction), hint.radius_deg, hint.level, hint.saccade


_next_hint = kernel(next_hint)


@step
def hint_numbers(state: Row, seq: int, time: float, hint: Hint) -> tuple[float, ...]:
    """What fills the gaps in a hint's frame."""
    valid, direction, radius_deg, level, saccade = hint
    order, signs = state.axis_order, state.axis_signs
    x, y, z = (
        signs[0] * direction[order[0]],
        signs[1] * direction[order[1]],
        signs[2] * direction[order[2]],
    )
    return 1.0 * seq, time, 1.0 * valid, x, y, z, radius_deg, level, 1.0 * saccade


@kernel
def _read_head(states: Rows, layout: Rows, values: Floats, stamp: float) -> None:
    state = states[0]
    read_head(layout[0], values, state.head)
    follow_head(state.foveation.head, stamp, quaternion(state.head.rotation))


def compile_hints(settings: FoveationSettings) -> tuple[HintPath, Rows]:
    """Compile or load the kernels of a first live sample. Gives what others can be tried on."""
    path, layout, values = (
        HintPath(Headset("nobody"), settings, []),
        np.zeros(1, LAYOUT),
        np.zeros(1),
    )
    path.hint_for(layout, values, 0.0)
    _read_head(path.state_for(layout), layout, values, 0.0)
    read_gaze_rows(layout, values[None], np.zeros(1, GAZE))
    read_head_rows(layout, values[None], np.zeros(1, HEAD))
    return path, layout
