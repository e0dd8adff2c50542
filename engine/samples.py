"""The arrays that flow through the engine. All are in Unity's axes and metres; NaN is no data."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.headset import Headset
from gazecue.engine.limits import MAX_EXTRA_CHANNELS
from gazecue.engine.messages import Message

Rows = NDArray[np.void]
Floats = NDArray[np.float64]
Row = Any  # one element of a structured array, whose fields kernels read as attributes

BOTH, LEFT, RIGHT = range(3)

# Stamps further apart than this end whatever is open. Two frames missed at 30 Hz do not.
GAP_S = 0.12

# `time` is when a sample was taken and `due` when it takes effect: later, if it came late.
GAZE = np.dtype(
    [
        ("time", "f8"),
        ("due", "f8"),
        ("direction", "f8", (3, 3)),  # unit vectors, by BOTH, LEFT, RIGHT
        ("origin", "f8", (3, 3)),  # NaN: the ray starts at the head
        ("confidence", "f8", (3,)),  # NaN: the tracker gives none
        ("extra", "f8", (MAX_EXTRA_CHANNELS,)),  # named by `Headset.extra_channels`
        # What the app's own ray hit: k is `Headset.logged_objects[k - 1]`, -1 nothing, 0 not said.
        ("object", "i4"),
        ("in_world", "?"),  # otherwise direction and origin move with the head
        ("after_jump", "?"),  # the clock jumped or the sender restarted just before this sample
    ],
    align=True,
)
HEAD = np.dtype(
    [("time", "f8"), ("due", "f8"), ("position", "f8", (3,)), ("rotation", "f8", (4,))], align=True
)

LOST, UNSETTLED, FIXATION, PURSUIT, SACCADE, BLINK = range(6)

# One for each gaze sample: the combined eye, calibrated, and joined with the head's pose.
RAY = np.dtype(
    [
        ("time", "f8"),  # when the eye did it: the stamp less the eye delay
        ("stamp", "f8"),
        ("eye_delay_s", "f8"),
        ("due", "f8"),
        ("origin", "f8", (3,)),
        ("world", "f8", (3,)),  # NaN if the eye or the head is unknown
        ("eye", "f8", (3,)),  # the same direction in the head's frame; NaN if the eye is unknown
        ("head_position", "f8", (3,)),
        ("head_rotation", "f8", (4,)),
        ("latest_head_stamp", "f8"),  # the newest head sample as it came, for hints; NaN if none
        ("latest_head_rotation", "f8", (4,)),
        ("phase_start", "f8"),  # the detector writes these two, from what it knows at this sample
        ("hit", "f8", (3,)),  # the look tracker writes these two: where gaze lies on an object,
        ("slot", "i4"),  # and that object; NaN and -1 for none
        ("phase", "u1"),
        ("is_delay_found", "?"),  # `eye_delay_s` comes from head turns
        ("is_repeat", "?"),  # gaze came in the world's frame, and exactly as it did before
        ("object", "i4"),  # as in GAZE
        ("after_jump", "?"),  # as in GAZE, or a teleport or snap turn: nothing may span it
    ],
    align=True,
)


class Stamped(NamedTuple):
    """A scene message, and when it takes effect."""

    due: float
    message: Message


@functools.cache
def _blank_row(dtype: np.dtype[np.void]) -> NDArray[np.uint8]:
    row = np.zeros(1, dtype)
    for name in dtype.names or ():
        if dtype[name].base.kind == "f":
            row[name] = np.nan
    return row.view(np.uint8)[None]


def blank(dtype: np.dtype[np.void], times: Floats) -> Rows:
    """Rows with no data, due at their stamps (or at an earlier row's, where stamps step back)."""
    rows: Rows = np.frombuffer(_blank_row(dtype).repeat(len(times), axis=0), dtype)
    rows["time"] = times
    if dtype is RAY:
        rows["stamp"], rows["eye_delay_s"] = times, 0.0
    rows["due"] = np.maximum.accumulate(times)
    return rows


def rows_from(parts: Sequence[bytes], dtype: np.dtype[np.void]) -> Rows:
    """The rows that these bytes hold, one part after another."""
    return np.frombuffer(bytearray().join(parts), dtype)


def joined(parts: Sequence[Rows]) -> Rows:
    """One or more arrays of the same rows as one. numpy would copy them field by field."""
    return rows_from([rows.tobytes() for rows in parts], parts[0].dtype)


NO_GAZE = np.empty(0, GAZE)
NO_HEAD = np.empty(0, HEAD)


@dataclass(slots=True)
class Batch:
    """Input from one headset. `due` never decreases, in a batch or from one to the next."""

    gaze: Rows = field(default_factory=lambda: NO_GAZE)
    head: Rows = field(default_factory=lambda: NO_HEAD)
    scene: list[Stamped] = field(default_factory=list)

    def start(self) -> float:
        """When the first input is due."""
        return min(self._dues_at(0), default=math.inf)

    def end(self) -> float:
        """When the last input is due."""
        return max(self._dues_at(-1), default=-math.inf)

    def split(self, index: int) -> tuple["Batch", "Batch"]:
        """What comes before the scene message at `index`, and the rest."""
        due = self.scene[index].due
        gaze, head = (np.searchsorted(rows["due"], due) for rows in (self.gaze, self.head))
        return (
            Batch(self.gaze[:gaze], self.head[:head], self.scene[:index]),
            Batch(self.gaze[gaze:], self.head[head:], self.scene[index:]),
        )

    def _dues_at(self, place: int) -> list[float]:
        dues = [float(rows[place]["due"]) for rows in (self.gaze, self.head) if len(rows)]
        return [*dues, self.scene[place].due] if self.scene else dues


@dataclass(frozen=True, slots=True)
class SubjectSamples:
    """A subject's samples with their rays, for work that needs them: density maps and review."""

    subject: str
    headset: Headset
    gaze: Rows
    rays: Rows  # one for each row of `gaze`, phases filled in
    scene: list[Stamped]  # starts with the objects that were there when the subject came
    last: bool = False  # the subject has left
    objects: Sequence[str | None] = ()  # for each ray, the id of the object in its `slot`
