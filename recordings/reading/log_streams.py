"""Joins the logs of one recording into streams of gaze, head and trials, as an XDF file has."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from gazecue.adapters.devices.recognise import mapping_for
from gazecue.engine.errors import InputError
from gazecue.engine.limits import MAX_ID_LENGTH, MAX_OBJECTS
from gazecue.engine.settings import Settings
from gazecue.engine.text import printable
from gazecue.recordings.formats.cells import NO_VALUE
from gazecue.recordings.formats.delimited import TableText
from gazecue.recordings.formats.xdf_read import RecordedStream, XdfFile
from gazecue.recordings.reading.companions import Log, LogFiles, files_of, identify
from gazecue.recordings.reading.csv_log import Clock, LogSamples, describe_log, read_log
from gazecue.recordings.reading.first_paper_trials import is_trial_table, trials_beside
from gazecue.recordings.reading.guess import only_reading, unknown_log
from gazecue.recordings.reading.log_trials import (
    LoggedTrial,
    TrialTable,
    scene_stream,
    trial_starts,
    trials_in_columns,
)
from gazecue.recordings.reading.names import recording_name
from gazecue.recordings.reading.unknown_log import UnknownLogError

_PAUSE_S = 1.0  # put between trials whose clocks each start anew, so that nothing spans two

Part = list[LogSamples]  # gaze, and perhaps the head from a log of its own


def read_logs(path: Path, settings: Settings) -> XdfFile:
    """The streams of a log and of the files that belong with it."""
    log = identify(path, settings)
    files = files_of(log, settings)
    if not any(files.parts) or (log.kind != "gaze" and not files.has_part_for_each_row):
        _refuse(log, settings)
    clock = Clock()
    notes: list[str] = []
    by_subject: dict[str | None, list[Part]] = {}
    for paths in filter(None, files.parts):
        gaze, *head = (_read(each, len(files.paths) > 1, settings, clock, notes) for each in paths)
        for samples in gaze:
            subject = samples.description.subject
            heads = [h for logs in head for h in logs if h.description.subject in (subject, None)]
            by_subject.setdefault(subject, []).append([samples, *heads[:1]])
    listed = _listed_trials(files, settings, clock, notes)
    if not files.has_part_for_each_row and len(files.paths) > 1:
        others = [each.name for each in files.paths if each != path]
        notes.append(f"read with {', '.join(others[:6])}" + ", ..." * (len(others) > 6))
    streams = [
        stream
        for parts in by_subject.values()
        for stream in _streams(parts, _trials_of(parts[0][0], listed, files), settings, notes)
    ]
    if log.mapping.trial_table:
        streams += trials_beside(path, notes)
    streams = [replace(stream, id=number) for number, stream in enumerate(streams)]
    return XdfFile({}, streams, notes, tuple(files.paths))


def _read(path: Path, is_named: bool, settings: Settings, clock: Clock, notes: list[str]) -> Part:
    own: list[str] = []
    samples = read_log(TableText(path, may_be_cut=True), settings, clock, own)
    notes += [f"{path.name}: " * is_named + note for note in own]
    return samples


def _refuse(log: Log, settings: Settings) -> None:
    """Say why a file gives no gaze."""
    path = log.path
    description = describe_log(TableText(path, may_be_cut=True).sample)
    mapping_for(description, settings)  # raises if the user's table is at fault
    if log.kind == "head":
        raise InputError(
            f"{path} holds a head and no gaze. It is read with the gaze log in its folder whose "
            "name is most like its own, and has the same numbers"
        )
    if is_trial_table(description.labels):
        raise InputError(f"{path} is a table of trials; give the *_gaze.csv that lies beside it")
    if log.kind == "trials":
        named = [each for row in TrialTable(path, settings).files() for each in row]
        if not named:
            raise InputError(f"{path} is a table of trials, and no gaze log of theirs was found")
        likely = next((p for p in named if re.search("gaze|eye", p.name, re.IGNORECASE)), named[0])
        path = likely
    # Against the user's own objects or mappings, a mirrored guess would give wrong looks.
    may_guess = not (settings.streams or settings.declared_objects or settings.scene.file)
    plain = only_reading(path) if may_guess and path == log.path else None
    raise UnknownLogError(path, unknown_log(path), plain)


def _listed_trials(
    files: LogFiles, settings: Settings, clock: Clock, notes: list[str]
) -> list[LoggedTrial]:
    if not files.table:
        return []
    trials = TrialTable(files.table, settings).trials(clock)
    if files.has_part_for_each_row:
        if missing := sum(not part for part in files.parts):
            notes.append(f"{missing} of {len(trials)} trials have no gaze log, and are left out")
        trials = [trial for trial, part in zip(trials, files.parts, strict=True) if part]
    timed = [trial for trial in trials if np.isfinite(trial.end - trial.start)]
    if len(timed) < len(trials):
        notes.append(f"{len(trials) - len(timed)} trial(s) with no start or end are left out")
    return timed


def _trials_of(gaze: LogSamples, listed: list[LoggedTrial], files: LogFiles) -> list[LoggedTrial]:
    """The rows of a table of trials that are this subject's."""
    subject = gaze.mapping.subject or gaze.description.subject
    named = {trial.subject for trial in listed} - {None}
    if not named or (files.has_part_for_each_row and len(named) == 1):
        return listed
    stem = recording_name(Path(gaze.description.name))
    ours = [
        each
        for each in named
        if each == subject
        or (not subject and re.search(rf"(?<![^\W_]){re.escape(each or '')}(?![^\W_])", stem))
    ]
    if len(named) == 1 and not subject and not re.search(r"\d", stem):
        return listed
    if len(ours) != 1:
        raise InputError(
            f"{files.table} does not say which trials are those of {subject or stem}; "
            "give the gaze log a `subject` or a `subject_column` that the table has too"
        )
    return [trial for trial in listed if trial.subject == ours[0]]


def _run_on(parts: list[Part]) -> int:
    """Shift the stamps of each part or trial whose clock starts anew. Gives how many there are."""
    shifted, latest = 0, -np.inf
    for part in parts:
        gaze = part[0]
        firsts = trial_starts(gaze) if len(part) == 1 else [0]
        shift_s = 0.0
        for first, end in pairwise([*firsts, len(gaze.stamps)]):
            if gaze.stamps[first] + shift_s < latest - _PAUSE_S / 10:
                shift_s, shifted = latest + _PAUSE_S - gaze.stamps[first], shifted + 1
            if shift_s:
                gaze.stamps[first:end] += shift_s
            latest = gaze.stamps[end - 1]
        for head in part[1:]:
            head.stamps = head.stamps + shift_s
    return shifted


def _joined(logs: list[LogSamples], subject: str | None) -> RecordedStream:
    first = logs[0]
    for log in logs[1:]:
        if _held_labels(log) != _held_labels(first):
            names = f"{first.description.name} and {log.description.name}"
            raise InputError(f"{names} are parts of one recording, but their columns differ")
    stamps = np.concatenate([log.stamps for log in logs]) if logs[1:] else first.stamps
    values = np.concatenate([log.values for log in logs]) if logs[1:] else first.values
    return RecordedStream(
        0, replace(first.description, subject=subject), stamps, values, len(stamps)
    )


def _held_labels(log: LogSamples) -> list[str]:
    return [log.description.labels[channel] for channel in log.description.held]


def _name_objects(stream: RecordedStream, cells: pl.Series) -> None:
    """Give a stream of gaze the objects that its log names."""
    names = cells.unique(maintain_order=True).drop_nulls()
    ids = {
        name: printable(name)[:MAX_ID_LENGTH]
        for name in names.filter(~names.str.contains(NO_VALUE))
    }
    numbers = {id: number for number, id in enumerate(dict.fromkeys(ids.values()), 1)}
    if len(numbers) > MAX_OBJECTS:
        raise InputError(
            f"{stream.description.name} names {len(numbers)} objects; the limit is {MAX_OBJECTS}"
        )
    if numbers:
        by_name = {name: numbers[id] for name, id in ids.items()}
        stream.hits = cells.replace_strict(by_name, default=-1, return_dtype=pl.Int32).to_numpy()
        stream.objects = tuple(numbers)


def _streams(
    parts: list[Part], trials: list[LoggedTrial], settings: Settings, notes: list[str]
) -> list[RecordedStream]:
    """One subject's streams."""
    logs = [part[0] for part in parts]
    mapping = logs[0].mapping
    subject = (
        mapping.subject or logs[0].description.subject or (trials[0].subject if trials else None)
    )
    if not trials and (shifted := _run_on(parts)):
        notes.append(f"its clock starts anew {shifted} time(s); each follows {_PAUSE_S:g} s later")
    streams = [_joined(logs, subject)]
    if heads := [head for part in parts for head in part[1:]]:
        streams.append(_joined(heads, subject))
    has_shapes = bool(settings.declared_objects or mapping.trial_table)
    if mapping.object is not None and not has_shapes:
        _name_objects(streams[0], pl.concat([log.text(mapping.object) for log in logs]))
    if trials := trials or [trial for log in logs for trial in trials_in_columns(log)]:
        streams.append(scene_stream(trials, streams[0], subject, has_shapes))
    return streams
