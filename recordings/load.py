"""Loads any recording or log as input for the engine."""

import functools
import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from gazecue.adapters.devices import advice
from gazecue.adapters.devices.assign import HeadsetStreams
from gazecue.engine.errors import InputError, NoGazeError
from gazecue.engine.headset import AppGone, AppRestarted
from gazecue.engine.samples import BOTH, GAP_S, Batch, Floats, Stamped
from gazecue.engine.settings import UserSettings, settings_from
from gazecue.engine.streams.reader import StreamReader
from gazecue.recordings.formats.stored import kept_rows, never_decreasing, pieces_of
from gazecue.recordings.formats.stored_poses import read_messages
from gazecue.recordings.formats.stored_rows import StoredRows, dues_before_jumps
from gazecue.recordings.formats.xdf_read import XdfFile
from gazecue.recordings.reading.checks import checked
from gazecue.recordings.reading.recording import RecordedHeadset, Recording
from gazecue.recordings.reading.stamps import Timeline, align, scene_times, timeline_of
from gazecue.recordings.reading.streams import Inputs, read_file, sort_inputs
from gazecue.recordings.reading.subjects import as_heard

# How far from all gaze a stream may lie. An app may send its scene long before.
_APART_S = {"head": 10.0, "scene": 3600.0}
_UNCOVERED_S = 2.0  # a recorder takes up and leaves its streams within this
_MANY_GAPS, _OFTEN_HZ = 10, 0.5  # more often than people blink, or trials end


def load_recording(
    path: Path | str, user_settings: UserSettings | None = None, name: str | None = None
) -> Recording:
    """Read an XDF file, or a log with the files that belong to it.

    A subject whom nothing names takes `name`, or the file's. Raises `InputError` unless it holds
    gaze that can be used, and that is plausible as it is read.
    """
    return checked(functools.partial(_load, Path(path), name), user_settings or {})


def _load(path: Path, name: str | None, user_settings: UserSettings) -> tuple[Recording, Inputs]:
    settings = settings_from(user_settings)
    file = read_file(path, settings)
    if file.is_own:
        from gazecue.recordings.reading.later_file import finish_cut_trials

        recording = _restore(path, file, user_settings)
        finish_cut_trials(
            recording, lambda later: _restore(later, read_file(later, settings), user_settings)
        )
        # It holds its scene's meshes, and must never choose a file that is opened later.
        scene = replace(recording.settings.scene, file=settings.scene.file)
        recording.settings = replace(recording.settings, scene=scene)
        return recording, sort_inputs(path, file, recording.settings)
    inputs = sort_inputs(path, file, settings, name)
    assignment = inputs.assignment
    notes = [*inputs.notes, *assignment.problems, *assignment.notes]
    if any(streams.undecided for streams in assignment.headsets):
        raise InputError("\n".join([f"{path} can be read in more than one way.", *notes]))
    headsets = []
    for streams in assignment.headsets:
        if not streams.gaze:
            notes.append(f"{streams.headset.subject} has no gaze stream, and is left out")
            continue
        try:
            headsets.append(read_headset(streams, inputs, notes))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    if not headsets:
        found = [f"  {s.description.summary()}: {s.count} samples" for s in inputs.streams]
        opening = f"{path} holds no gaze that can be read. It has {len(found)} stream(s)"
        # Any other stream of numbers may be a participant's gaze that was not recognised.
        heads = [streams.head.description for streams in assignment.headsets if streams.head]
        sent = [stream.description for stream in inputs.streams if stream.count]
        kind = NoGazeError if all(each.is_text or each in heads for each in sent) else InputError
        raise kind("\n".join([opening + (":" if found else "."), *found, *notes]))
    return Recording(path, settings, headsets, notes, file.files), inputs


def _restore(path: Path, file: XdfFile, user_settings: UserSettings) -> Recording:
    from gazecue.recordings.formats.mesh_copies import restore_meshes
    from gazecue.recordings.reading.restore import restore

    recording = restore(path, file, user_settings)
    restore_meshes((each.start, each.outline.scene) for each in recording.headsets)
    return recording


def _stamps(reader: StreamReader, inputs: Inputs) -> Floats:
    stamps, shift_s = inputs.stream_of(reader).stamps, reader.mapping.clock_shift_s
    return stamps + shift_s if shift_s else stamps


def _read_rows(
    reader: StreamReader, timeline: Timeline, inputs: Inputs, notes: list[str]
) -> StoredRows:
    """A stream's GAZE or HEAD rows, with corrected stamps. Each correction is added to `notes`."""
    values, times = kept_rows(inputs.stream_of(reader).values, timeline.kept), timeline.corrected()
    if wild := int((~timeline.kept).sum()):
        notes.append(f"'{reader.description.name}': {wild} sample(s) left out for a wild stamp")
    rows = StoredRows(reader, times, never_decreasing(times), values)
    if timeline.is_disordered:
        notes.append(
            f"'{reader.description.name}': its stamps step back again and again, so "
            f"{np.mean(rows.times < rows.dues):.0%} of its samples come too late to be used. "
            "Does the sender push chunks under a wrong nominal rate?"
        )
    if timeline.jumps:
        first = timeline.jumps[0]
        notes.append(
            f"'{reader.description.name}': its clock jumped {len(timeline.jumps)} time(s), "
            f"first by {first.after - first.before:+.3f} s at {first.before:.3f} s; later stamps "
            "are shifted so that time runs on, and no event spans a jump"
        )
    return rows


def _is_in_world(gaze: StoredRows) -> bool:
    return gaze.reader.mapping.frame == "world"


def _gap_notes(reader: StreamReader, gaze: StoredRows) -> list[str]:
    gaps = int((np.diff(gaze.dues) > GAP_S).sum())
    if gaps < max(_MANY_GAPS, _OFTEN_HZ * (gaze.dues[-1] - gaze.dues[0])):
        return []
    return [
        f"'{reader.description.name}': its stamps leave {gaps} gaps of over {GAP_S} s, each of "
        "which cuts a look in two. Does the sender push chunks under a wrong nominal rate?"
    ]


def _coverage_notes(subject: str, head: StoredRows, gaze: StoredRows) -> list[str]:
    """Notes on gaze that is lost because the head stream starts late or ends early."""
    early_s, late_s = head.dues[0] - gaze.dues[0], gaze.dues[-1] - head.dues[-1]
    return [
        f"{subject}: the head stream {what} the gaze, which is lost for that time"
        for span_s, what in (
            (early_s, f"starts {early_s:.0f} s after"),
            (late_s, f"ends {late_s:.0f} s before"),
        )
        if span_s > _UNCOVERED_S and not _is_in_world(gaze)
    ]


def _check_epoch(reader: StreamReader, times: Floats, gaze: StoredRows) -> None:
    """Refuse a stream whose stamps lie far from all of the gaze."""
    start, end = gaze.times[0], gaze.dues[-1]
    if len(times) and max(times[0] - end, start - times[-1]) > _APART_S[reader.role]:
        shift_s = start - times[0] + (reader.mapping.clock_shift_s or 0.0)
        raise InputError(
            f"the gaze runs from {start:.3f} to {end:.3f} s, but the {reader.role} stream from "
            f"{times[0]:.3f} to {times[-1]:.3f} s. Their clocks have different epochs, "
            "which LSL's offsets do not correct. Have each sender stamp with local_clock(). "
            "For this file, put the difference in a settings file (--config FILE.toml); this one "
            f"supposes that both began together:\n\n[[streams]]\n"
            f"name = {json.dumps(reader.description.name, ensure_ascii=False)}\n"
            f'clock_shift_s = {shift_s:.6f}  # or leave the stream out: use = "nothing"\n'
        )


def _check_not_2d(gaze: StreamReader, inputs: Inputs) -> None:
    """Refuse gaze from a device that was in its 2D mode, with a mapping that reads it."""
    read = (
        values[:, sorted(gaze.columns())] for values in pieces_of(inputs.stream_of(gaze).values)
    )
    if gaze.mapping.empty_if_2d and np.all([np.isnan(v).all(axis=0) for v in read], axis=0).any():
        raise InputError(advice.unknown_stream(gaze.description, is_2d=True))


def _mark_jumps(gaze: StoredRows, reader: StreamReader, timeline: Timeline, inputs: Inputs) -> None:
    """Set `after_jump` where a stream's clock jumped or its sender restarted."""
    restarts = inputs.restarts.get(inputs.stream_of(reader).id, [])
    firsts = [jump.index for jump in timeline.jumps] + [
        int(timeline.kept[:i].sum()) for i in restarts
    ]
    places = np.array([first for first in firsts if first < len(timeline.times)], int)
    if reader.role == "head" and len(places):
        places = np.searchsorted(gaze.dues, timeline.corrected()[places])
    gaze.after_jump[places[places < len(gaze)]] = True


def _read_scene(texts: Any, times: Floats, firsts: list[int], gaze: StoredRows) -> list[Stamped]:
    """The app's messages, with each of its restarts told as a live run tells it.

    `firsts` are the places of the first messages after the restarts.
    """
    before_jumps, scene = dues_before_jumps([gaze] if firsts else []), list[Stamped]()
    resumed = gaze.dues[gaze.dues.searchsorted(before_jumps, "right").clip(max=len(gaze) - 1)]
    for first, end in pairwise([0, *firsts, len(times)]):
        if first:
            last_said, back = times[first - 1 : first + 1].tolist()
            # The app went where its gaze broke off. Gaze from another sender shows nothing.
            gaps = zip(before_jumps.tolist(), resumed.tolist(), strict=True)
            ends = (last for last, again in gaps if last_said <= again and last <= back)
            gone = max(next(ends, back), min(last_said, back))
            scene += Stamped(gone, AppGone()), Stamped(back, AppRestarted())
        scene += read_messages(texts, first, times[first:end])
    return scene


def _clock_note(streams: HeadsetStreams, inputs: Inputs) -> list[str]:
    """A note if the headset's streams may not share a clock."""
    recorded = [inputs.stream_of(reader) for reader in streams.readers]
    unmeasured = [f"'{s.description.name}'" for s in recorded if not s.has_offsets]
    one_clock = len({(s.description.hostname, s.has_offsets) for s in recorded}) == 1
    if one_clock or not unmeasured:
        return []
    return [
        f"{', '.join(unmeasured)}: the file has no clock offsets for it, so its stamps are taken "
        "as they are and may be out of step with the other streams"
    ]


def read_headset(streams: HeadsetStreams, inputs: Inputs, notes: list[str]) -> RecordedHeadset:
    """One headset's gaze, head and messages. What the user should know is added to `notes`."""
    assert streams.gaze
    subject, result = streams.headset.subject, RecordedHeadset(streams.headset, Batch())
    gaze_timeline = timeline_of(_stamps(streams.gaze, inputs))
    if not len(gaze_timeline.times):
        raise InputError(f"no sample of '{streams.gaze.description.name}' has a usable stamp")
    head_timeline = timeline_of(_stamps(streams.head, inputs)) if streams.head else None
    if head_timeline:
        align(gaze_timeline, head_timeline)
    gaze = _read_rows(streams.gaze, gaze_timeline, inputs, notes)
    recorded = inputs.stream_of(streams.gaze)
    if recorded.objects:
        gaze.hits = recorded.hits[gaze_timeline.kept]
    result.store("gaze", [gaze])
    _mark_jumps(gaze, streams.gaze, gaze_timeline, inputs)
    notes += _gap_notes(streams.gaze, gaze)
    if all(np.isnan(rows["direction"][:, BOTH, 0]).all() for rows in gaze):
        _check_not_2d(streams.gaze, inputs)
        notes.append(
            f"{subject}: no gaze sample is valid. A `direction` must be a unit vector; map other "
            "lengths as a `point`, and 2D gaze as a `viewport`"
        )
    if streams.head and head_timeline:
        # A log has one column of stamps, whose faults are reported once.
        is_shared = streams.head.description is streams.gaze.description
        head = _read_rows(streams.head, head_timeline, inputs, [] if is_shared else notes)
        if all(np.isnan(rows["position"][:, 0]).all() for rows in head):
            notes.append(f"{subject}: no head sample is valid, so the head was not tracked")
        else:
            _check_epoch(streams.head, head.dues, gaze)
            _mark_jumps(gaze, streams.head, head_timeline, inputs)
            result.store("head", [head])
            notes += _coverage_notes(subject, head, gaze)
    if "head" not in result.stored:
        consequence = (
            "the gaze, which is in the world, cannot be related to the head"
            if _is_in_world(gaze)
            else "directions are relative to the head, and its turns look like eye movements"
        )
        notes.append(f"{subject}: with no head stream, {consequence}")
    if streams.scene:
        times, wild = scene_times(_stamps(streams.scene, inputs), gaze_timeline, head_timeline)
        _check_epoch(streams.scene, times, gaze)
        if any(jump.after < jump.before for jump in (head_timeline or gaze_timeline).jumps):
            notes.append(
                f"{subject}: a scene message within a step back of the clock could lie on either "
                "side of it; check the trials there"
            )
        if wild:
            notes.append(
                f"{subject}: {wild} scene message(s) with a wild stamp follow the one before"
            )
        said = inputs.stream_of(streams.scene)
        result.outline.scene = _read_scene(
            said.values, times, inputs.restarts.get(said.id, []), gaze
        )
    notes += _clock_note(streams, inputs)
    headset = replace(
        streams.headset, has_head="head" in result.stored, logged_objects=recorded.objects
    )
    result.headset = as_heard(headset, result.outline, result.outline.scene)
    return result
