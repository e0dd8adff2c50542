"""Takes from a headset's streams the few samples by which a reading of them can be judged."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.samples import BOTH, GAP_S, Floats, Rows
from gazecue.engine.streams.mapping import StreamMapping
from gazecue.engine.streams.reader import StreamReader

WINDOW_S = 0.12  # most fixations outlast it, and a head turns measurably within it
DELAYS_S = np.array([0.0, 0.04, 0.08])  # by which the eye may trail the head
_RUN, _MOST_RUNS = 25, 100  # of windows in a row: five minutes in all, from all over a recording

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Signal:
    """A stream's samples as they came, with the reader that its mapping gives."""

    reader: StreamReader
    times: Floats  # never decreasing
    values: Floats

    def rows(self, mapping: StreamMapping | None = None) -> Rows:
        """The samples under a mapping, read afresh."""
        reader = self.reader
        fresh = StreamReader(reader.description, reader.role, mapping or reader.mapping)
        return fresh.rows(self.times, self.values)

    def rows_between(self, start: float, end: float) -> Rows:
        return self.part(slice(*np.searchsorted(self.times, [start, end]))).rows()

    def part(self, rows: slice | NDArray[np.intp]) -> "Signal":
        return Signal(self.reader, self.times[rows], self.values[rows])


def _runs_of_windows(times: Floats) -> NDArray[np.intp]:
    """The samples at which windows begin and end."""
    stride = max(
        1, int(np.searchsorted(times, times[0] + _RUN * WINDOW_S)), len(times) // _MOST_RUNS
    )
    moments = times[::stride, None] + WINDOW_S * np.arange(_RUN)
    return _distinct(np.searchsorted(times, moments).clip(max=len(times) - 1))


def _distinct(places: NDArray[np.intp]) -> NDArray[np.intp]:
    """`np.unique`, several times as fast on places that are nearly in order."""
    places = np.sort(places, axis=None, kind="stable")
    return places[np.diff(places, prepend=-1) > 0]


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i", a, b))


class Excerpt:
    """Gaze at the ends of short windows, and the head's samples round those moments."""

    def __init__(self, gaze: Signal, head: Signal | None) -> None:
        self.gaze = gaze.part(_runs_of_windows(gaze.times))
        self.is_window: Flags = np.abs(np.diff(self.gaze.times) - WINDOW_S) < 0.7 * WINDOW_S
        self.gaze_rows = self.gaze.rows()
        self.head = None
        if head and len(head.times) > 1:
            moments = self.gaze.times - DELAYS_S[:, None]
            after = np.searchsorted(head.times, moments).clip(1, len(head.times) - 1)
            kept = _distinct(np.array([after - 1, after]))
            places = np.searchsorted(kept, after)
            self.head, self._places = head.part(kept), np.array([places - 1, places])
            start, end = self.head.times[self._places]
            is_between = (start <= moments) & (moments <= end) & (end - start < GAP_S)
            share = (moments - start) / np.maximum(end - start, 1e-9)
            self._share = np.where(is_between, share, np.nan)[..., None]

    def directions(self, mapping: StreamMapping) -> Floats:
        is_given = mapping is self.gaze.reader.mapping
        rows = self.gaze_rows if is_given else self.gaze.rows(mapping)
        return np.ascontiguousarray(rows["direction"][:, BOTH])

    def poses(self, mapping: StreamMapping | None) -> tuple[Floats, Floats]:
        """The head's position at each gaze sample, and its rotations `DELAYS_S` earlier."""
        assert self.head
        rows = self.head.rows(mapping)
        start, end = rows["position"][self._places[:, 0]]
        positions = start + self._share[0] * (end - start)
        start, end = np.ascontiguousarray(rows["rotation"]).take(self._places, axis=0)
        rotations = start * (1 - self._share)
        rotations += end * np.copysign(self._share, _dot(start, end)[..., None])
        return positions, rotations / np.sqrt(_dot(rotations, rotations))[..., None]
