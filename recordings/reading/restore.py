"""Reads one of gazecue's own recordings, with the clocks and subjects that the live run found."""

import contextlib
import math
from collections import defaultdict
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, NoReturn

import msgspec
import numpy as np
from msgspec.structs import replace

from gazecue.adapters.devices import advice
from gazecue.adapters.devices.recognise import mapping_for, readers_of
from gazecue.adapters.lsl.own_streams import EVENTS_TYPE
from gazecue.engine.cues.events import Cue
from gazecue.engine.cues.shown import ShownCues
from gazecue.engine.errors import InputError, NoGazeError
from gazecue.engine.geometry.axes import INTO_ENGINE, UNITY
from gazecue.engine.headset import HeadsetUpdate, Named, NextSubject, OwnMessage
from gazecue.engine.messages import NewSubject
from gazecue.engine.samples import Batch, Floats, Stamped
from gazecue.engine.settings import Settings, UserSettings, settings_from
from gazecue.engine.streams.reader import StreamReader
from gazecue.engine.user_code import names_code
from gazecue.recordings.formats import journal
from gazecue.recordings.formats.stored import never_decreasing
from gazecue.recordings.formats.stored_poses import by_due, read_messages
from gazecue.recordings.formats.stored_rows import StoredRows
from gazecue.recordings.formats.xdf_read import RecordedStream, XdfFile
from gazecue.recordings.reading.first_journal import (
    at_true_stamps,
    decide_subjects,
    name_across_sessions,
)
from gazecue.recordings.reading.recording import RecordedHeadset, Recording
from gazecue.recordings.reading.subjects import as_heard
from gazecue.recordings.reading.told_trials import ToldTrial, told_trials

Mapped = tuple[StreamReader, Any]  # with its rows or messages

_read_note = msgspec.json.Decoder(journal.AnyNote).decode
_read_cue = msgspec.json.Decoder(Cue).decode


def restore(path: Path, xdf: XdfFile, user_settings: UserSettings | None) -> Recording:
    notes = _notes(path, xdf)
    opening = notes[0]
    assert isinstance(opening, journal.Opening)
    settings, warnings = _settings(opening.settings, user_settings or {})
    # The model that was stored must neither displace the user's own, nor be given another angle.
    reference = opening.settings.get("gaze", {}).get("eccentricity_from", "gaze")
    model_fits = reference == settings.gaze.eccentricity_from and not settings.model.estimator
    is_first_version = opening.version == 1
    if is_first_version:
        notes = at_true_stamps(notes)
    parts, unread = _parts(xdf, notes, settings, is_first_version)
    left = {note.track: note.time for note in notes if isinstance(note, journal.SessionEnded)}
    inserted: dict[int, list[Stamped]] = defaultdict(list)
    offsets_s: dict[int, list[float]] = defaultdict(list)
    for note in notes:
        if isinstance(note, journal.Inserted):
            inserted[note.track].append(Stamped(note.due, note.message))
        elif isinstance(note, journal.Timing):
            offsets_s[note.track].append(note.offset_s)
    headsets, (told, cues) = [], _told(xdf)
    for note in notes:
        if isinstance(note, journal.SessionBegan):
            start = note.arrival if model_fits else replace(note.arrival, model=None)
            own, end = parts[note.track], left.get(note.track)
            recorded = RecordedHeadset(start.headset, Batch(), start, end)
            recorded.shown_cues = _shown_in(recorded, inserted[note.track], cues)
            recorded.offsets_s = offsets_s[note.track]
            recorded.store("gaze", own["gaze"])
            recorded.store("head", own["head"])
            if is_first_version:
                decide_subjects(recorded, inserted[note.track], own["scene"])
            else:
                _follow_journal(recorded, inserted[note.track], own["scene"])
            _use_mapped(recorded, unread[note.track])
            headsets.append(recorded)
    if is_first_version:
        name_across_sessions(headsets)
    if not any(len(each.outline.gaze) for each in headsets):
        _refuse(path, xdf, notes)
    if name := (user_settings or {}).get("subject"):
        _rename(path, headsets, name)
    return Recording(path, settings, headsets, [*xdf.notes, *warnings], told=told)


def _told(xdf: XdfFile) -> tuple[list[ToldTrial], dict[str, list[Cue]]]:
    """The trials that the live run told the app of, and its cues by subject."""
    streams = [stream for stream in xdf.streams if stream.description.type == EVENTS_TYPE]
    starts = '{"type":"trial_end"', '{"type":"cue"'
    trials, cues = [], defaultdict(list)
    for text in (row[0] for each in streams for row in each.values if row[0].startswith(starts)):
        if text.startswith(starts[0]):
            trials.append(text)
            continue
        with contextlib.suppress(msgspec.MsgspecError, UnicodeError):
            cue = _read_cue(text)
            cues[cue.subject].append(cue)
    return told_trials(trials), cues


def _shown_in(
    recorded: RecordedHeadset, ours: list[Stamped], cues: dict[str, list[Cue]]
) -> ShownCues:
    """The cues of one subject session, under any id that it had live."""
    assert recorded.start
    headset, start = recorded.headset, recorded.start.time
    end = math.inf if recorded.end is None else recorded.end
    ids = [headset.subject, *(each.id for _, each in ours if isinstance(each, Named))]
    own = [cue for id in dict.fromkeys(ids) for cue in cues.get(id, ()) if start <= cue.time <= end]
    # Guides come on the scene stream, and the axes are settled once that is there.
    updates = [each.headset for _, each in ours if isinstance(each, HeadsetUpdate)]
    axes = INTO_ENGINE[[headset, *updates][-1].axes]
    return ShownCues(own if axes is UNITY else map(axes.convert, own))


def _parts(
    xdf: XdfFile, notes: list[journal.Note], settings: Settings, in_sent_order: bool
) -> tuple[dict[int, dict[str, list[Any]]], dict[int, list[Mapped]]]:
    """Each subject session's input by role; and what was not read live, but can be now."""
    runs_of: dict[int, list[journal.Timing]] = defaultdict(list)
    for note in notes:
        if isinstance(note, journal.Timing):
            runs_of[note.stream].append(note)
    # Version 1's own messages are put among the app's afterwards, so runs of poses end there.
    breaks = [note.due for note in notes if in_sent_order and isinstance(note, journal.Inserted)]
    parts: dict[int, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    unread: dict[int, list[Mapped]] = defaultdict(list)
    for stream in xdf.streams:
        stretches = [list(runs) for _, runs in groupby(runs_of[stream.id], attrgetter("track"))]
        ends = [*(runs[0].index for runs in stretches[1:]), stream.count]
        for runs, end in zip(stretches, ends, strict=False):
            end, track = min(end, len(stream.stamps)), runs[0].track
            for reader, role, part in _restored(stream, runs, end, settings, in_sent_order, breaks):
                if runs[0].roles:
                    parts[track][role].append(part)
                elif reader:
                    unread[track].append((reader, part))
    return parts, unread


def _follow_journal(recorded: RecordedHeadset, ours: list[Stamped], said: list[Any]) -> None:
    """Give a session its messages. The live run has decided who wore the headset, and when."""
    for _, message in ours:
        if isinstance(message, Named):
            _give_id(recorded, message.id)
            assert recorded.start
            recorded.start = replace(recorded.start, attributes=message.attributes)
    id = recorded.headset.subject
    recorded.outline.scene = [
        stamped
        for stamped in by_due([*chain(ours, *said)])
        if (kind := type(stamped.message)) not in (Named, NextSubject)
        and (kind is not NewSubject or _names(stamped, id))
    ]


def _use_mapped(recorded: RecordedHeadset, mapped: list[Mapped]) -> None:
    """Fill the roles that a session lacked from streams that the settings now map."""
    batch, headset = recorded.outline, recorded.headset
    by_role = {
        role: [(reader, part) for reader, part in mapped if reader.role == role]
        for role in ("gaze", "head", "scene")
    }
    for role, found in by_role.items():  # a hand is not the head, and two streams are not one
        if len({reader.description.name for reader, _ in found}) > 1:
            by_role[role] = []
    if by_role["gaze"] and not len(batch.gaze):
        mapping = by_role["gaze"][0][0].mapping
        recorded.store("gaze", [part for _, part in by_role["gaze"]])
        headset = replace(headset, eye_delay_s=mapping.eye_delay_s)
        headset = replace(headset, extra_channels=tuple(mapping.channels or ()))
    heads = [part for reader, part in by_role["head"] if not reader.mapping.caveat]
    if heads and not len(batch.head):
        recorded.store("head", heads)
        headset = replace(headset, has_head=True)
    if by_role["scene"] and all(isinstance(each.message, OwnMessage) for each in batch.scene):
        headset = replace(headset, axes=by_role["scene"][0][0].mapping.axes or "unity")
        headset = as_heard(headset, batch, chain(*(part for _, part in by_role["scene"])))
    assert recorded.start
    recorded.headset, recorded.start = headset, replace(recorded.start, headset=headset)


def _refuse(path: Path, xdf: XdfFile, notes: list[journal.Note]) -> NoReturn:
    ids = {note.stream for note in notes if isinstance(note, journal.Timing) and not note.roles}
    if unread := [stream.description for stream in xdf.streams if stream.id in ids]:
        opening = f"{path} holds no gaze that can be read yet."
        raise InputError("\n".join([opening, *map(advice.unknown_stream, unread)]))
    raise NoGazeError(f"{path} holds no gaze: none arrived while it was being recorded")


def _settings(recorded: UserSettings, user_settings: UserSettings) -> tuple[Settings, list[str]]:
    """The user's settings over the recorded ones, and a warning for each that is not followed.

    A recording may be someone else's, so it chooses no file to open and no code to import.
    """
    safe = recorded | {"density": recorded.get("density", {}) | {"clouds": {}}}
    safe = msgspec.to_builtins(settings_from(safe))
    warnings = []
    for table, key in ("detector", "method"), ("model", "estimator"):
        if not names_code(safe[table].get(key)):
            continue
        name = safe[table].pop(key)
        if key not in user_settings.get(table, {}):
            warnings.append(
                f"it was recorded with the {table} {name!r:.100}, which is not used here, so "
                f"events may differ from the live run's. To use it, set `{key}` under [{table}] "
                "in your own settings"
            )
    return settings_from(user_settings, settings_from(safe)), warnings


def _notes(path: Path, xdf: XdfFile) -> list[journal.Note]:
    stream = next(each for each in xdf.streams if each.description.type == journal.JOURNAL_TYPE)
    if not len(stream.values):
        raise NoGazeError(f"{path} holds no gaze: it ends before its first sample")
    try:
        version = msgspec.json.decode(stream.values[0][0], type=journal.Opening).version
        if version > journal.VERSION:
            raise InputError(f"{path} is in recording format {version}; upgrade gazecue to open it")
        return [_read_note(row[0]) for row in stream.values]
    except msgspec.MsgspecError as error:
        raise InputError(f"{path}: its journal is damaged ({error})") from None


def _restored(
    stream: RecordedStream,
    runs: list[journal.Timing],
    end: int,
    settings: Settings,
    in_sent_order: bool,
    breaks: list[float],
) -> list[tuple[StreamReader | None, str, Any]]:
    """One subject session's part of a stream, for each role that the stream had or now has."""
    first, runs = runs[0].index, [run for run in runs if run.index < end]
    if not runs:
        return []
    starts, roles = np.array([run.index for run in runs]) - first, runs[0].roles
    times: Floats = np.repeat([run.offset_s for run in runs], np.diff(starts, append=end - first))
    times += stream.stamps[first:end]
    dues, noted = times, [run.due for run in runs]
    if not in_sent_order and (times[starts] != noted).any():
        dues = times.copy()
        dues[starts] = noted

    def messages() -> list[Stamped]:
        # From each note on, a message is due at its stamp or with the one before.
        parts = [dues] if in_sent_order else map(np.maximum.accumulate, np.split(dues, starts[1:]))
        return read_messages(stream.values, first, np.concatenate([*parts]), breaks)

    if roles == ["scene"]:
        return [(None, "scene", messages())]
    try:
        readers = readers_of(stream.description, mapping_for(stream.description, settings))
    except InputError:
        if roles:
            raise
        return []
    restored: list[tuple[StreamReader | None, str, Any]] = []
    for reader in readers:
        if reader.role == "scene":
            restored.append((reader, "scene", messages()))
        elif reader.role in roles or not roles:
            rows = StoredRows(reader, times, never_decreasing(dues), stream.values, first)
            rows.after_jump[starts] = [run.jumped for run in runs]
            restored.append((reader, reader.role, rows))
    return restored


def _rename(path: Path, headsets: list[RecordedHeadset], name: str) -> None:
    """Give the recording's one subject another id."""
    subjects = sorted({each.headset.subject for each in headsets if len(each.outline.gaze)})
    if len(subjects) > 1:
        raise InputError(f"{path} holds {', '.join(subjects)}; one subject id cannot name them all")
    for each in headsets:
        old, batch = each.headset.subject, each.outline
        _give_id(each, name)
        batch.scene = [stamped for stamped in batch.scene if not _names(stamped, old)]


def _give_id(recorded: RecordedHeadset, id: str) -> None:
    assert recorded.start
    recorded.headset = replace(recorded.headset, subject=id)
    recorded.start = replace(recorded.start, headset=recorded.headset)


def _names(stamped: Stamped, subject: str) -> bool:
    return isinstance(stamped.message, NewSubject) and stamped.message.id == subject
