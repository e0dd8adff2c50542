"""Records a live run: to one file, or to a file for each subject."""

import asyncio
import itertools
import math
import re
import time
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from gazecue.engine.errors import InputError
from gazecue.engine.events import (
    Attention,
    Event,
    Fault,
    FirstHit,
    Saving,
    SubjectEnd,
    SubjectStart,
    TrialResult,
    View,
)
from gazecue.engine.live.runtime import run_together
from gazecue.engine.model.group import GroupModel
from gazecue.engine.session.start import SessionStart
from gazecue.engine.settings import Settings
from gazecue.engine.streams.input_stream import Sample
from gazecue.recordings.formats import journal
from gazecue.recordings.formats.whole_file import check_writable
from gazecue.recordings.record.disk_queue import DiskQueue, create
from gazecue.recordings.record.last_run import LastRun
from gazecue.recordings.record.rewritable import RewritableFile
from gazecue.recordings.record.xdf_writer import XdfWriter

FLUSH_S = 0.25  # each flush adds chunks, and every reader's time goes by their number
LOW_SPACE_BYTES = 200 * 2**20
SLOW_DISK_BYTES = 16 * 2**20
# So that a kill loses no result that the app was told, and no change of subject.
_SAVED_AT_ONCE = frozenset((FirstHit, TrialResult, SubjectStart, SubjectEnd))


class Recorder:
    """Decides which file each subject session goes to, and reports on the disk."""

    def __init__(
        self, path: Path, is_folder: bool, settings: Settings, now: Callable[[], float]
    ) -> None:
        self.has_gaze = self.has_unread = False  # whether any such sample has been recorded
        self._path, self._folder = path, path if is_folder else path.parent
        self._settings, self._now, self._started = settings, now, now()
        self._files: list[RewritableFile] = []  # all that are not yet safely written
        self._by_session: dict[int, RewritableFile] = {}
        self._began: dict[int, journal.SessionBegan] = {}
        self._session_numbers = itertools.count()
        self._names: set[str] = set()
        self._notices: list[str] = []
        self._urgent: asyncio.Queue[RewritableFile] = asyncio.Queue()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            check_writable(self._folder)
        except OSError as error:
            raise InputError(f"cannot record in {self._folder}: {error.strerror}") from None
        self._last_run = LastRun(self._folder)
        self._one_file = None if is_folder else self._open(DiskQueue(path, create(path)))
        if self._one_file:
            self._one_file.is_wanted = True
            self._one_file.flush()

    async def keep_flushing(self) -> None:
        await run_together(self._flush_in_turn(), self._flush_urgent())

    async def _flush_urgent(self) -> None:
        while file := await self._urgent.get():
            self.flush([file] if file in self._files else [])

    async def _flush_in_turn(self) -> None:
        for turn in itertools.count():
            # A file at a time, so that no event waits for them all.
            await asyncio.sleep(FLUSH_S / max(1, len(self._files)))
            self.flush(self._files[turn % len(self._files) :][:1] if self._files else [])

    def flush(self, files: list[RewritableFile] | None = None) -> None:
        """Hand what these files, or all, have gathered to the disk."""
        for file in list(self._files) if files is None else files:
            file.flush()
            if file.disk.is_safely_written:
                self._forget(file)

    def saved_until(self) -> float:
        return min((file.saved_until for file in self._files), default=math.inf)

    def last_stamp(self, uid: str) -> float:
        return self._last_run.last_stamp(uid)

    def path_of(self, session: int | None) -> str:
        return str(self._path if session is None else self._by_session[session].disk.wanted_path)

    def saving(self, session: int) -> Saving:
        disk = (file := self._by_session[session]).disk
        if disk.dropped_bytes:
            return "losing"
        return "held" if disk.error else "saved" if file.has_samples else "waiting"

    def begin(self, start: SessionStart, same_file_as: int | None = None) -> int:
        subject, session = start.headset.subject, next(self._session_numbers)
        if same_file_as is None:
            file = self._one_file or self._open(DiskQueue(self._new_path(subject)))
        else:
            file = self._by_session[same_file_as]
            self.rename(same_file_as, subject)
        self._by_session[session] = file
        self._began[session] = journal.SessionBegan(session, start)
        file.add_note(self._began[session])
        return session

    def rename(self, session: int, subject: str) -> None:
        self._drop_personal_weights(session)
        if not self._one_file:
            self._by_session[session].disk.wanted_path = self._new_path(subject)

    def add_samples(self, session: int, samples: list[Sample]) -> None:
        if samples:
            self._by_session[session].add_samples(session, samples)
        for sample in () if self.has_gaze else samples:
            if sample.stream:
                self.has_gaze |= "gaze" in sample.stream.roles
                self.has_unread |= not sample.stream.roles

    def add_events(self, session: int, events: list[Event]) -> None:
        # Those that only draw the present moment are left to a replay.
        if kept := [event for event in events if type(event) not in (View, Attention)]:
            (file := self._by_session[session]).add_events(session, kept)
            if not _SAVED_AT_ONCE.isdisjoint(map(type, kept)):
                self._urgent.put_nowait(file)

    def take_back(self, session: int, time: float) -> list[Sample]:
        return self._by_session[session].take_back(session, time)

    def end(self, session: int, time: float) -> None:
        self._by_session[session].add_note(journal.SessionEnded(session, time))

    def release(self, session: int) -> None:
        file = self._by_session.pop(session)
        del self._began[session]
        if file is not self._one_file and file not in self._by_session.values():
            file.flush(last=True)

    def faults(self) -> list[Fault]:
        disks = [file.disk for file in self._files]
        faults = [fault for disk in disks if (fault := _fault_of(disk))]
        free_bytes = min((disk.free_bytes for disk in disks), default=LOW_SPACE_BYTES)
        if not faults and free_bytes < LOW_SPACE_BYTES:
            text = f"Only {free_bytes / 2**20:.0f} MB are left for the recording; free some space."
            faults.append(Fault("disk", "warning", text))
        return faults

    def close(self, try_again: Callable[[str], bool] = lambda _: False) -> list[str]:
        """Finish every file. Gives what the user must be told about those that are not in place.

        While no disk takes a file, `try_again` is told so, and may wait before it answers.
        """
        problems = []
        for file in self._files:
            file.flush(last=True)
        for file in list(self._files):
            disk = file.disk
            while not disk.close():
                if not try_again(f"{disk.path} cannot be written ({disk.error})"):
                    disk.give_up()
            if disk.dropped_bytes:
                cause, lost = disk.error or "the disk was full for too long", disk.dropped_bytes
                problems.append(f"{disk.path} is incomplete: {cause}. {lost} bytes were lost.")
            elif disk.error:
                problems.append(disk.error)
            self._forget(file)
        return problems + self._notices

    def _drop_personal_weights(self, session: int) -> None:
        """A session that is renamed began with the weights of the id that it had."""
        note = self._began[session]
        if model := note.arrival.model:
            shared = GroupModel.from_json(model).to_json(subjects=()).decode()
            if shared != model:
                without = replace(note, arrival=replace(note.arrival, model=shared))
                self._by_session[session].replace_note(note, without)
                self._began[session] = without

    def _forget(self, file: RewritableFile) -> None:
        self._files.remove(file)
        self._notices += filter(None, [file.disk.notice])

    def _open(self, disk: DiskQueue) -> RewritableFile:
        writer = XdfWriter(disk, self._settings, self._now, self._started)
        self._files.append(RewritableFile(writer))
        return self._files[-1]

    def _new_path(self, subject: str) -> Path:
        """A name for a subject's file. An id comes from an app, so only plain characters stay."""
        plain = re.sub(r"[^\w-]", "_", subject)[:48].lstrip("-")
        stem = f"{plain}_{time.strftime('%Y%m%d-%H%M%S')}"
        name, copy = f"{stem}.xdf", 1
        while name.casefold() in self._names or (self._folder / name).exists():
            copy += 1
            name = f"{stem}-{copy}.xdf"
        self._names.add(name.casefold())
        return self._folder / name


def _fault_of(disk: DiskQueue) -> Fault | None:
    held = f"{disk.held_bytes / 2**20:.1f} MB"
    if disk.dropped_bytes:
        text = f"Data are being lost: {disk.path} could not be written for too long"
        return Fault("disk", "error", f"{text}; free some space, then start the engine again.")
    if disk.error:
        text = f"{disk.path} cannot be written ({disk.error}), and {held} wait in memory"
        return Fault("disk", "error", f"{text}; free some space, and nothing will be lost.")
    if disk.held_bytes > SLOW_DISK_BYTES:
        return Fault("disk", "warning", f"The disk is {held} behind; record to a local disk.")
    return Fault("moved", "warning", disk.notice) if disk.notice else None
