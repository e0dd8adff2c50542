"""Finishes the trials that an engine's restart cut, with the frames that the next engine recorded.

Only WebSocket apps keep frames, and so only their files can join with nothing missing between.
"""

import contextlib
import functools
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from gazecue.adapters.websocket.backlog import FRAME_GAP_S
from gazecue.adapters.websocket.streams import run_of
from gazecue.engine.cues.messages import Guide
from gazecue.engine.errors import InputError
from gazecue.engine.messages import Message, PeriodEnd, PeriodStart, Refused, TrialEnd, TrialStart
from gazecue.engine.samples import Stamped
from gazecue.recordings.formats.compressed import read_bytes
from gazecue.recordings.formats.stored_poses import by_due, poses_in
from gazecue.recordings.formats.stored_rows import StoredRows
from gazecue.recordings.reading.names import is_xdf_name
from gazecue.recordings.reading.recording import Borrowed, RecordedHeadset, Recording

RESTART_S = 60.0  # no app keeps frames for longer
_HEADER_BYTES = 512
_IN_HEADER = re.compile(rb"<engine_started>([0-9.]+)</engine_started><file_started>([0-9.]+)<")


def finish_cut_trials(recording: Recording, load: Callable[[Path], Recording]) -> None:
    """Extend a recording's sessions from the files beside it, which `load` reads as they are."""
    load = functools.cache(load)
    for recorded in filter(_run, recording.headsets):
        for path, later in _later_sessions(recording.path, recorded, load):
            if _carries_on(later, recorded) and (count := _count_needed(recorded, later)):
                _borrow(recorded, later, count, recording.settings.gaze.eye_delay_s)
                recording.notes.append(
                    f"the engine restarted, so {recorded.headset.subject}'s session is followed "
                    f"into {path.name} until the end of a trial"
                )
                break


def restart_periods(later: Recording, lent: Borrowed) -> None:
    """Begin again the periods that outlast what was lent, so that their rest still counts."""
    for recorded in later.headsets:
        if recorded.start and recorded.start.time == lent.start:
            scene, periods = recorded.outline.scene, dict[str, Message]()
            for due, message in scene:
                if due <= lent.until and isinstance(message, PeriodStart | PeriodEnd):
                    periods[message.period] = message
            again = [Stamped(lent.until, m) for m in periods.values() if type(m) is PeriodStart]
            recorded.outline.scene = by_due([*scene, *again])


def _run(recorded: RecordedHeadset) -> str | None:
    """Which run of a WebSocket app sent its gaze."""
    parts = recorded.stored.get("gaze")
    return run_of(parts[-1].reader.description.uid) if parts else None


def _has_open_trial(recorded: RecordedHeadset) -> bool:
    kinds = (type(message) for _, message in reversed(recorded.outline.scene))
    return next((kind for kind in kinds if kind in (TrialStart, TrialEnd)), None) is TrialStart


def _later_sessions(
    path: Path, recorded: RecordedHeadset, load: Callable[[Path], Recording]
) -> Iterator[tuple[Path, RecordedHeadset]]:
    """Those of the files that a later engine began as this session ended."""
    try:
        starts = _starts(frozenset(path.absolute().parent.iterdir()))
    except OSError:
        return
    (own_engine, _), end = starts.get(path.name, (math.inf, 0.0)), recorded.last_due()
    for name, (engine_started, file_started) in starts.items():
        if engine_started > own_engine and abs(file_started - end) < RESTART_S:
            other = path.with_name(name)
            with contextlib.suppress(InputError, OSError):  # reported in its turn
                yield from ((other, each) for each in load(other).headsets)


@functools.lru_cache(maxsize=1)
def _starts(paths: frozenset[Path]) -> dict[str, tuple[float, float]]:
    """For each of our recordings among these, when its engine and it began."""
    starts = {}
    for path in filter(is_xdf_name, sorted(paths)):
        with contextlib.suppress(InputError, OSError, ValueError):
            if found := _IN_HEADER.search(read_bytes(path, _HEADER_BYTES)):
                starts[path.name] = float(found[1]), float(found[2])
    return starts


def _carries_on(later: RecordedHeadset, earlier: RecordedHeadset) -> bool:
    """Whether it has the very next frame, of the same subject and run of the app."""
    if (_run(later), later.headset.subject) != (_run(earlier), earlier.headset.subject):
        return False
    gap_s = later.stored["gaze"][0].times[0] - earlier.stored["gaze"][-1].times[-1]
    return bool(0 <= gap_s + _shift_s(earlier, later) < FRAME_GAP_S)


def _shift_s(earlier: RecordedHeadset, later: RecordedHeadset) -> float:
    """Each engine related the app's clock to its own a little differently."""
    return earlier.gaze_offsets_s[-1] - later.gaze_offsets_s[0]


def _count_needed(earlier: RecordedHeadset, later: RecordedHeadset) -> int:
    """How many of the later messages it takes to end the trials that need the earlier session."""
    count, is_needed = 0, _has_open_trial(earlier)
    for index, (_, message) in enumerate(later.outline.scene, 1):
        if is_needed and type(message) in (TrialStart, TrialEnd):
            count, is_needed = index, False
        is_needed |= _says_objects_were_lost(message)
    return count


def _says_objects_were_lost(message: Message) -> bool:
    return isinstance(message, Refused) and message.lost_objects


def _borrow(
    recorded: RecordedHeadset, later: RecordedHeadset, count: int, eye_delay_s: float | None
) -> None:
    """Add the later session's input until the last of so many messages, which ends a trial."""
    *said, (until, _) = later.outline.scene[:count]
    shift_s, earliest, scene = (
        _shift_s(recorded, later),
        recorded.last_due(),
        recorded.outline.scene,
    )
    # Restated, they would begin again.
    begun = {_begun(message) for _, message in scene} - {None}
    for stamped in said:
        due, message = stamped
        is_restated = due + shift_s < earliest + FRAME_GAP_S and _begun(message) in begun
        if poses := poses_in(stamped):
            scene.append(replace(poses, dues=(poses.dues + shift_s).clip(earliest)).stamped())
        elif not (is_restated or _says_objects_were_lost(message)):
            scene.append(Stamped(max(due + shift_s, earliest), message))
    recorded.end = max(until + shift_s, earliest)
    scene.append(Stamped(recorded.end, TrialEnd()))
    for role, parts in later.stored.items():
        added = filter(len, (_rows_before(part, until, shift_s) for part in parts))
        recorded.store(role, [*recorded.stored.get(role, ()), *added])
    recorded.shown_cues.add_all(later.shown_cues)
    delay_s = later.headset.eye_delay_s if eye_delay_s is None else eye_delay_s
    assert later.start
    recorded.borrowed = Borrowed(later.start.time, until, delay_s or 0.0)


def _begun(message: Message) -> tuple[type, str] | None:
    if isinstance(message, PeriodStart):
        return PeriodStart, message.period
    return (Guide, message.id) if isinstance(message, Guide) else None


def _rows_before(part: StoredRows, until: float, shift_s: float) -> StoredRows:
    count = int(part.dues.searchsorted(until))
    rows = replace(part, times=part.times[:count] + shift_s, dues=part.dues[:count] + shift_s)
    rows.after_jump[:] = part.after_jump[:count]
    return rows
