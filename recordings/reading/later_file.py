"""Finishes the trials that an engine's restart cut, with the frames that the next engine recorded.

Only WebSocket apps keep frames, and so only their files can join with nothing missing between.
"""

import contextlib
import functools
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from gazecue.adapters.websocket.backlog import FRAME_GAP_S
from gazecue.adapters.websocket.streams import run_of
from gazecue.engine.cues.messages import Guide
from gazecue.engine.errors import InputError
from gazecue.engine.headset import Calibration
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
        while found := next(_continuations(recording.path, recorded, load), None):
            file, later = found
            if not (lent := _needed(recorded, later, recording.settings.gaze.eye_delay_s)):
                break
            _borrow(recorded, later, lent)
            id = recorded.headset.subject
            recording.told += (e for e in file.told if e.subject == id and e.start < lent.until)
            recording.notes.append(
                f"the engine restarted, so {id}'s session is followed into {file.path.name} "
                f"for {lent.until - lent.start:.1f} s"
            )
            if not lent.is_whole:
                break


def resume_after(later: Recording, lent: Borrowed) -> None:
    """Begin again the looks and periods that outlast what was lent, so that their rest counts."""
    for recorded in later.headsets:
        if not recorded.start or recorded.start.time != lent.start or lent.is_whole:
            continue
        scene = [each for each in recorded.outline.scene if not _tells_of_doubt(each.message)]
        periods = _open_periods(each for each in scene if each.due <= lent.until)
        scene += [Stamped(lent.until, message) for due, message in periods if due < lent.until]
        recorded.outline.scene = by_due(scene)
        for part in recorded.stored.get("gaze", ()):
            if part.dues[0] < lent.until <= part.dues[-1]:
                part.after_jump[part.dues.searchsorted(lent.until)] = True


def _open_periods(scene: Iterable[Stamped]) -> list[Stamped]:
    last = {e.message.period: e for e in scene if isinstance(e.message, PeriodStart | PeriodEnd)}
    return [each for each in last.values() if type(each.message) is PeriodStart]


def _run(recorded: RecordedHeadset) -> str | None:
    """Which run of a WebSocket app sent its gaze."""
    parts = recorded.stored.get("gaze")
    return run_of(parts[-1].reader.description.uid) if parts else None


def _has_open_trial(recorded: RecordedHeadset) -> bool:
    kinds = (type(message) for _, message in reversed(recorded.outline.scene))
    return next((kind for kind in kinds if kind in (TrialStart, TrialEnd)), None) is TrialStart


def _continuations(
    path: Path, recorded: RecordedHeadset, load: Callable[[Path], Recording]
) -> Iterator[tuple[Recording, RecordedHeadset]]:
    """The sessions that carry on from this one, in the files of a later engine."""
    try:
        starts = _starts(frozenset(path.absolute().parent.iterdir()))
    except OSError:
        return
    (own_engine, _), end = starts.get(path.name, (math.inf, 0.0)), recorded.last_due()
    for name, (engine_started, file_started) in starts.items():
        if engine_started > own_engine and abs(file_started - end) < RESTART_S:
            with contextlib.suppress(InputError, OSError):  # reported in its turn
                file = load(path.with_name(name))
                yield from ((file, each) for each in file.headsets if _carries_on(each, recorded))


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
    gap_s = _sampled(later)[0] + _shift_s(earlier, later) - _sampled(earlier)[1]
    return 0 < gap_s < FRAME_GAP_S


def _sampled(recorded: RecordedHeadset) -> tuple[float, float]:
    """The times of its first and last samples, of gaze or the head."""
    roles = recorded.stored.values()
    return min(each[0].times[0] for each in roles), max(each[-1].times[-1] for each in roles)


def _shift_s(earlier: RecordedHeadset, later: RecordedHeadset) -> float:
    """Each engine related the app's clock to its own a little differently."""
    return earlier.offsets_s[-1] - later.offsets_s[0]


def _needed(
    earlier: RecordedHeadset, later: RecordedHeadset, eye_delay_s: float | None
) -> Borrowed | None:
    """As much of the later session as cannot be understood without the earlier one."""
    until, is_open = None, _has_open_trial(earlier)
    for due, message in later.outline.scene:
        if is_open and type(message) in (TrialStart, TrialEnd):
            until, is_open = due, False
        elif isinstance(message, Refused) and message.lost_objects:
            is_open = True
        elif isinstance(message, Refused) and message.regained_objects:
            until = due
    if is_open:
        until = max(later.last_due(), later.end or -math.inf)
    assert later.start
    delay_s = (later.headset.eye_delay_s if eye_delay_s is None else eye_delay_s) or 0.0
    return None if until is None else Borrowed(later.start.time, until, delay_s, is_open)


def _borrow(recorded: RecordedHeadset, later: RecordedHeadset, lent: Borrowed) -> None:
    shift_s, earliest = _shift_s(recorded, later), recorded.last_due()
    scene, limit = recorded.outline.scene, math.inf if lent.is_whole else lent.until
    # Restated in the first frame, these would begin again.
    running = {_name(each.message) for each in _open_periods(scene)}
    running |= {_name(message) for _, message in scene if isinstance(message, Guide)}
    first_frame = _sampled(later)[0]
    for stamped in takewhile(lambda each: each.due <= limit, later.outline.scene):
        due, message = stamped
        if poses := poses_in(stamped):
            dues = (poses.dues[poses.dues <= limit] + shift_s).clip(earliest)
            scene.append(replace(poses, dues=dues).stamped())
        elif not (
            _tells_of_doubt(message)
            or isinstance(message, Calibration)
            or (due <= first_frame and _name(message) in running)
            or (due == limit and not isinstance(message, PeriodEnd))  # it is the later file's
        ):
            scene.append(Stamped(max(due + shift_s, earliest), message))
    recorded.end = max(lent.until + shift_s, earliest)
    if not lent.is_whole:
        scene.append(Stamped(recorded.end, TrialEnd()))
    for role, parts in later.stored.items():
        added = filter(len, (_rows_before(part, limit, shift_s) for part in parts))
        recorded.store(role, [*recorded.stored.get(role, ()), *added])
    recorded.offsets_s.append(later.offsets_s[-1] + shift_s)
    recorded.shown_cues.add_all(later.shown_cues)
    recorded.borrowed.append(lent)


def _tells_of_doubt(message: Message) -> bool:
    return isinstance(message, Refused) and (message.lost_objects or message.regained_objects)


def _name(message: Message) -> tuple[type, str] | None:
    if isinstance(message, PeriodStart):
        return PeriodStart, message.period
    return (Guide, message.id) if isinstance(message, Guide) else None


def _rows_before(part: StoredRows, until: float, shift_s: float) -> StoredRows:
    count = int(part.dues.searchsorted(until))
    rows = replace(part, times=part.times[:count] + shift_s, dues=part.dues[:count] + shift_s)
    rows.after_jump[:] = part.after_jump[:count]
    return rows
