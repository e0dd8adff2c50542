"""What a loaded recording or log holds."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazecue.engine.cues.shown import ShownCues
from gazecue.engine.headset import Headset
from gazecue.engine.samples import NO_GAZE, NO_HEAD, Batch, Rows, Stamped
from gazecue.engine.session.start import SessionStart
from gazecue.engine.settings import Settings
from gazecue.engine.streams.plausibility import Finding
from gazecue.recordings.formats.stored import PIECE
from gazecue.recordings.formats.stored_poses import last_due, poses_in
from gazecue.recordings.formats.stored_rows import RowCursor, StoredRows, outline_of
from gazecue.recordings.reading.told_trials import ToldTrial

_NOTHING = {"gaze": NO_GAZE, "head": NO_HEAD}


class Borrowed(NamedTuple):
    """The beginning of a later file's subject session, by that file's clock."""

    start: float
    until: float
    eye_delay_s: float  # by which its samples lie before their stamps
    is_whole: bool


@dataclass
class RecordedHeadset:
    """All the input of one headset. Most of it stays on disk, for a `BatchCursor` to read."""

    headset: Headset
    # A stored role's rows have only their `due` here, and `Poses` stand for runs of poses.
    outline: Batch
    # Only in gazecue's own recordings:
    start: SessionStart | None = None  # how the live subject session began
    end: float | None = None  # and when it ended
    stored: dict[str, list[StoredRows]] = field(default_factory=dict)  # "gaze" and "head"
    shown_cues: ShownCues = field(default_factory=ShownCues)
    offsets_s: list[float] = field(default_factory=list)  # from its senders' clocks, in turn
    borrowed: list[Borrowed] = field(default_factory=list)  # from after the engine's restarts

    def store(self, role: str, parts: list[StoredRows]) -> None:
        """Take the rows of "gaze" or "head" from these parts."""
        if parts:
            self.stored[role] = parts
            setattr(self.outline, role, outline_of(parts))

    @property
    def batch(self) -> Batch:
        """All of it in memory, where it stays from now on. An hour takes 100 MB and more."""
        if self.stored or any(map(poses_in, self.outline.scene)):
            self.outline, self.stored = BatchCursor(self).take(math.inf), {}
        return self.outline

    def last_due(self) -> float:
        return max([self.outline.end(), *map(last_due, self.outline.scene[-1:])])

    def gaze_between(self, start: float, end: float) -> Rows:
        """The gaze that is due from `start` until before `end`."""
        if "gaze" not in self.stored:
            return self.outline.gaze[slice(*self.outline.gaze["due"].searchsorted([start, end]))]
        return RowCursor(self.stored["gaze"], NO_GAZE, start).take(math.nextafter(end, -math.inf))

    def scene_only(self) -> "RecordedHeadset":
        """With all its messages, but no head and only the first gaze."""
        first = min(self.outline.gaze["due"][:1], default=math.inf)
        gaze = self.gaze_between(first, math.nextafter(first, math.inf))[:1]
        batch = Batch(gaze, scene=self.outline.scene)
        return RecordedHeadset(self.headset, batch, self.start, self.end)

    def samples(self) -> Iterator[Batch]:
        """Its gaze and head with no messages, a few rows at a time."""
        gaze, head = self.outline.gaze, self.outline.head
        cursor = BatchCursor(replace(self, outline=Batch(gaze, head)))
        return map(cursor.take, [*gaze["due"][PIECE::PIECE].tolist(), math.inf])

    def pieces(self, role: str) -> Iterator[Rows]:
        """The rows of "gaze" or "head", a few at a time."""
        rows = getattr(self.outline, role)
        if role not in self.stored:
            return iter([rows])
        cursor = RowCursor(self.stored[role], _NOTHING[role])
        return map(cursor.take, [*rows["due"][PIECE::PIECE].tolist(), math.inf])


class BatchCursor:
    """Reads a headset's input from its start, as one batch after another."""

    def __init__(self, recorded: RecordedHeadset) -> None:
        outline = recorded.outline
        self._rows = {"gaze": outline.gaze, "head": outline.head}
        self._dues = {role: np.ascontiguousarray(rows["due"]) for role, rows in self._rows.items()}
        self._taken = dict.fromkeys(self._rows, 0)
        self._cursors = {
            role: RowCursor(parts, _NOTHING[role]) for role, parts in recorded.stored.items()
        }
        self._scene = deque(outline.scene)

    def next_due(self) -> float:
        waiting = [dues[self._taken[role] :][:1] for role, dues in self._dues.items()]
        first = self._scene[0].due if self._scene else math.inf
        return min([first, *(float(due) for dues in waiting for due in dues)])

    def take(self, until: float) -> Batch:
        """The further input that is due at `until` or before."""
        return Batch(
            self._take_rows("gaze", until), self._take_rows("head", until), self._take_scene(until)
        )

    def _take_rows(self, role: str, until: float) -> Rows:
        start, end = self._taken[role], int(self._dues[role].searchsorted(until, "right"))
        self._taken[role] = end
        cursor = self._cursors.get(role)
        return cursor.take(until) if cursor else self._rows[role][start:end]

    def _take_scene(self, until: float) -> list[Stamped]:
        waiting, scene = self._scene, list[Stamped]()
        while waiting and waiting[0].due <= until:
            if not (poses := poses_in(stamped := waiting.popleft())):
                scene.append(stamped)
                continue
            if poses.dues[-1] > until:
                count = int(poses.dues.searchsorted(until, "right"))
                waiting.appendleft(poses.part(count, len(poses.dues)).stamped())
                poses = poses.part(0, count)
            scene += poses.read()
        return scene


@dataclass
class Recording:
    """A recording or log as input for the engine, whatever its format was."""

    path: Path
    settings: Settings  # those asked for, over those that it was recorded with
    headsets: list[RecordedHeadset]
    notes: list[str] = field(default_factory=list)  # to tell the user: damage, no head stream
    files: tuple[Path, ...] = ()  # for a log: it, and the others that were read with it
    findings: list[Finding] = field(default_factory=list)  # their texts are among the notes too
    told: list[ToldTrial] = field(default_factory=list)  # the results that were given live

    @property
    def name(self) -> str:
        return self.path.stem
