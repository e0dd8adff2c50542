"""A stream's gaze or head rows, which are made from its stored samples as they are needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.samples import Floats, Rows
from gazecue.engine.streams.reader import StreamReader
from gazecue.recordings.formats.stored import pieces

_DUE = np.dtype([("due", "f8")])


@dataclass(eq=False)
class StoredRows:
    """The samples in `values` from `first` on, one for each of `times`."""

    reader: StreamReader
    times: Floats
    dues: Floats
    values: Any  # an array, or `StoredNumbers`
    first: int = 0
    hits: Any = None  # `GAZE`'s `object`, for a log that says it
    after_jump: NDArray[np.bool_] = field(init=False)

    def __post_init__(self) -> None:
        self.after_jump = np.zeros(len(self.times), bool)

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Rows]:
        """All the rows, a piece at a time."""
        reader = self.new_reader()
        return (self.read(piece, reader) for piece in pieces(len(self)))

    def new_reader(self) -> StreamReader:
        """A reader remembers the gap between the eyes, so each pass needs its own."""
        return StreamReader(self.reader.description, self.reader.role, self.reader.mapping)

    def read(self, piece: slice, reader: StreamReader) -> Rows:
        values = self.values[self.first + piece.start : self.first + piece.stop]
        rows = reader.rows(self.times[piece], values)
        rows["due"] = self.dues[piece]
        if reader.role == "gaze":
            rows["after_jump"] = self.after_jump[piece]
            if self.hits is not None:
                rows["object"] = self.hits[piece]
        return rows


class RowCursor:
    """Reads the parts of one role in the order of their dues, from `start` on."""

    def __init__(self, parts: Sequence[StoredRows], nothing: Rows, start: float = -np.inf) -> None:
        self._parts, self._nothing = parts, nothing
        self._readers = [part.new_reader() for part in parts]
        self._taken = [int(part.dues.searchsorted(start)) for part in parts]

    def take(self, until: float) -> Rows:
        """The further rows that are due at `until` or before."""
        found = []
        for index, part in enumerate(self._parts):
            start, end = self._taken[index], int(part.dues.searchsorted(until, "right"))
            if end > start:
                found.append(part.read(slice(start, end), self._readers[index]))
                self._taken[index] = end
        if len(found) < 2:
            return found[0] if found else self._nothing
        rows: Rows = np.concatenate(found, dtype=self._nothing.dtype)
        return rows[np.argsort(rows["due"], kind="stable")]


def outline_of(parts: Sequence[StoredRows]) -> Rows:
    """Rows that have only a `due`, for all of these parts."""
    dues = parts[0].dues if len(parts) == 1 else np.sort(_all_dues(parts), kind="stable")
    return dues.view(_DUE)


def dues_before_jumps(parts: Sequence[StoredRows]) -> Floats:
    """When the last sample before each jump of the clock, or restart, was due."""
    if not any(part.after_jump.any() for part in parts):
        return np.empty(0)
    dues, jumps = _all_dues(parts), np.concatenate([part.after_jump for part in parts])
    order = dues.argsort(kind="stable")
    return dues[order[:-1][jumps[order[1:]]]]


def _all_dues(parts: Sequence[StoredRows]) -> Floats:
    return np.concatenate([np.empty(0), *(part.dues for part in parts)])
