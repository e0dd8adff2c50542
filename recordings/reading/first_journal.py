"""Brings a recording of version 1 to its true stamps, and to today's rules for subjects.

Its engine timed late input by its arrival, and left the last subject in place after a restart.
"""

import math
from itertools import pairwise

from msgspec.structs import replace

from gazecue.engine.headset import AppGone, Headset, HeadsetUpdate, NextSubject
from gazecue.engine.messages import NewSubject
from gazecue.engine.samples import Stamped
from gazecue.engine.session.current_subject import is_stand_in
from gazecue.engine.streams.clock import JUMP_S, OLDEST_MESSAGE_S
from gazecue.recordings.formats import journal
from gazecue.recordings.formats.stored_rows import dues_before_jumps
from gazecue.recordings.reading.recording import RecordedHeadset
from gazecue.recordings.reading.subjects import as_heard


def at_true_stamps(notes: list[journal.Note]) -> list[journal.Note]:
    """Undo each jump of a scene stream's clock that was only a late message."""
    timings = [note for note in notes if isinstance(note, journal.Timing)]
    dense: dict[int, set[float]] = {}
    for timing in timings:
        if timing.roles != ["scene"]:
            dense.setdefault(timing.track, set()).add(timing.offset_s)
    held: dict[int, float] = {}
    corrected: list[journal.Note] = []
    for note in notes:
        if isinstance(note, journal.Timing) and note.roles == ["scene"]:
            others = dense.get(note.track, set())
            nearest_s = min([(abs(each - note.offset_s), each) for each in {*others, math.inf}])[1]
            before_s = held.get(note.stream, nearest_s)
            is_late = JUMP_S < note.offset_s - before_s < OLDEST_MESSAGE_S
            if is_late and abs(nearest_s - note.offset_s) > JUMP_S:
                note = replace(note, offset_s=before_s)
            held[note.stream] = note.offset_s
        corrected.append(note)
    return corrected


def _with_open_delay(headset: Headset) -> Headset:
    """Version 1 wrote an eye delay of 0 where it knew of none."""
    return replace(headset, eye_delay_s=headset.eye_delay_s or None)


def decide_subjects(
    recorded: RecordedHeadset, ours: list[Stamped], said: list[list[Stamped]]
) -> None:
    """Give a session its messages: those `said` on each scene stream in turn, and `ours`."""
    recorded.headset = _with_open_delay(recorded.headset)
    ours = [
        Stamped(due, HeadsetUpdate(_with_open_delay(m.headset)) if type(m) is HeadsetUpdate else m)
        for due, m in ours
    ]
    waiting = sorted(ours, key=lambda each: each.due, reverse=True)
    sent: list[Stamped] = []
    for index, part in enumerate(said):
        if index and part:
            sent.append(Stamped(_break_before(recorded, sent, part[0].due), AppGone()))
        for stamped in part:
            while waiting and waiting[-1].due <= stamped.due:
                sent.append(waiting.pop())
            sent.append(stamped)
    assert recorded.start
    recorded.headset = as_heard(recorded.headset, recorded.outline, sent + waiting[::-1])
    time = min(recorded.start.time, recorded.outline.start())
    recorded.start = replace(recorded.start, time=time, headset=recorded.headset)


def name_across_sessions(sessions: list[RecordedHeadset]) -> None:
    """Give unnamed gaze at a session's end to the person with whom the next one begins."""
    for earlier, later in pairwise(sessions):
        scene, first = earlier.outline.scene, later.outline.scene[:1]
        changes = [index for index, each in enumerate(scene) if type(each.message) is NextSubject]
        is_next = first and type(first[0].message) is NewSubject and later.start
        if changes and is_next and first[0].due <= (earlier.end or -math.inf):
            due, message = scene[changes[-1]]
            if isinstance(message, NextSubject) and is_stand_in(message.id):
                scene[changes[-1]] = Stamped(due, NextSubject(later.headset.subject))


def _break_before(recorded: RecordedHeadset, sent: list[Stamped], back: float) -> float:
    """When the app went: where its gaze broke off, or else when it was `back`."""
    last_said = sent[-1].due if sent else -math.inf
    before_jumps = dues_before_jumps(recorded.stored.get("gaze", []))
    ends = (math.nextafter(due, math.inf) for due in before_jumps if last_said <= due < back)
    return next(ends, back)
