"""Loads any recording or log as input for the engine."""

import functools
import json
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from gazecue.adapters.devices import advice
from gazecue.adapters.devices.assign import HeadsetStreams
from gazecue.engine.errors import InputError, NoGazeError
from gazecue.engine.headset import AppGone, AppRestarted
from gazecue.engine.samples import BOTH, GAP_S, Batch, Floats, Rows, Stamped
from gazecue.engine.settings import UserSettings, settings_from
from gazecue.engine.streams.reader import StreamReader
from gazecue.engine.wire import read_message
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
        from gazecue.recordings.formats.mesh_copies import restore_meshes
        from gazecue.recordings.reading.restore import restore

        recording = restore(path, file, user_settings)
        # It holds its scene's meshes, and must never choose a file that is opened later.
        scene = replace(recording.settings.scene, file=settings.scene.file)
        recording.settings = replace(recording.settings, scene=scene)
        restore_meshes((each.start, each.batch.scene) for each in recording.headsets)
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


def _stamps(reader: StreamReader, inputs: Inputs) -> Floats:
    return inputs.stream_of(reader).stamps + (reader.mapping.clock_shift_s or 0.0)


def _read_rows(reader: StreamReader, timeline: Timeline, inputs: Inputs, notes: list[str]) -> Rows:
    """A stream's GAZE or HEAD rows, with corrected stamps. Each correction is added to `notes`."""
    values = inputs.stream_of(reader).values
    if wild := int((~timeline.kept).sum()):
        notes.append(f"'{reader.description.name}': {wild} sample(s) left out for a wild stamp")
        values = values[timeline.kept]
    rows = reader.rows(timeline.corrected(), values)
    if timeline.is_disordered:
        notes.append(
            f"'{reader.description.name}': its stamps step back again and again, so "
            f"{np.mean(rows['time'] < rows['due']):.0%} of its samples come too late to be used. "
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


def _gap_notes(reader: StreamReader, gaze: Rows) -> list[str]:
    gaps = int((np.diff(gaze["due"]) > GAP_S).sum())
    if gaps < max(_MANY_GAPS, _OFTEN_HZ * (gaze["due"][-1] - gaze["due"][0])):
        return []
    return [
        f"'{reader.description.name}': its stamps leave {gaps} gaps of over {GAP_S} s, each of "
        "which cuts a look in two. Does the sender push chunks under a wrong nominal rate?"
    ]


def _coverage_notes(subject: str, head: Rows, gaze: Rows) -> list[str]:
    """Notes on gaze that is lost because the head stream starts late or ends early."""
    early_s, late_s = head["due"][0] - gaze["due"][0], gaze["due"][-1] - head["due"][-1]
    return [
        f"{subject}: the head stream {what} the gaze, which is lost for that time"
        for span_s, what in (
            (early_s, f"starts {early_s:.0f} s after"),
            (late_s, f"ends {late_s:.0f} s before"),
        )
        if span_s > _UNCOVERED_S and not gaze["in_world"][0]
    ]


def _check_epoch(reader: StreamReader, times: Floats, gaze: Rows) -> None:
    """Refuse a stream whose stamps lie far from all of the gaze."""
    start, end = gaze["time"][0], gaze["due"][-1]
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
    read = inputs.stream_of(gaze).values[:, sorted(gaze.columns())]
    if gaze.mapping.empty_if_2d and np.isnan(read).all(axis=0).any():
        raise InputError(advice.unknown_stream(gaze.description, is_2d=True))


def _mark_jumps(gaze: Rows, reader: StreamReader, timeline: Timeline, inputs: Inputs) -> None:
    """Set `after_jump` where a stream's clock jumped or its sender restarted."""
    restarts = inputs.restarts.get(inputs.stream_of(reader).id, [])
    firsts = [jump.index for jump in timeline.jumps] + [
        int(timeline.kept[:i].sum()) for i in restarts
    ]
    places = np.array([first for first in firsts if first < len(timeline.times)], int)
    if reader.role == "head" and len(places):
        places = np.searchsorted(gaze["due"], timeline.corrected()[places])
    gaze["after_jump"][places[places < len(gaze)]] = True


def _mark_restarts(batch: Batch, firsts: list[int]) -> None:
    """Tell the headset session of each restart of the app, as a live run does.

    `firsts` are the places of the first scene messages after the restarts.
    """
    dues = batch.gaze["due"]
    before_jumps = dues[:-1][batch.gaze["after_jump"][1:]]
    for first in reversed(firsts):
        last_said, back = batch.scene[first - 1].due, batch.scene[first].due
        # The app went where its gaze broke off. Gaze from another sender shows nothing.
        gone = next((float(due) for due in before_jumps if last_said <= due <= back), back)
        batch.scene[first:first] = Stamped(gone, AppGone()), Stamped(back, AppRestarted())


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
    subject, batch = streams.headset.subject, Batch()
    gaze_timeline = timeline_of(_stamps(streams.gaze, inputs))
    if not len(gaze_timeline.times):
        raise InputError(f"no sample of '{streams.gaze.description.name}' has a usable stamp")
    head_timeline = timeline_of(_stamps(streams.head, inputs)) if streams.head else None
    if head_timeline:
        align(gaze_timeline, head_timeline)
    batch.gaze = _read_rows(streams.gaze, gaze_timeline, inputs, notes)
    recorded = inputs.stream_of(streams.gaze)
    if recorded.objects:
        batch.gaze["object"] = recorded.hits[gaze_timeline.kept]
    _mark_jumps(batch.gaze, streams.gaze, gaze_timeline, inputs)
    notes += _gap_notes(streams.gaze, batch.gaze)
    if np.isnan(batch.gaze["direction"][:, BOTH, 0]).all():
        _check_not_2d(streams.gaze, inputs)
        notes.append(
            f"{subject}: no gaze sample is valid. A `direction` must be a unit vector; map other "
            "lengths as a `point`, and 2D gaze as a `viewport`"
        )
    if streams.head and head_timeline:
        # A log has one column of stamps, whose faults are reported once.
        is_shared = streams.head.description is streams.gaze.description
        head = _read_rows(streams.head, head_timeline, inputs, [] if is_shared else notes)
        if np.isnan(head["position"][:, 0]).all():
            notes.append(f"{subject}: no head sample is valid, so the head was not tracked")
        else:
            _check_epoch(streams.head, head["due"], batch.gaze)
            _mark_jumps(batch.gaze, streams.head, head_timeline, inputs)
            batch.head = head
            notes += _coverage_notes(subject, head, batch.gaze)
    if not len(batch.head):
        consequence = (
            "the gaze, which is in the world, cannot be related to the head"
            if batch.gaze["in_world"][0]
            else "directions are relative to the head, and its turns look like eye movements"
        )
        notes.append(f"{subject}: with no head stream, {consequence}")
    if streams.scene:
        times, wild = scene_times(_stamps(streams.scene, inputs), gaze_timeline, head_timeline)
        _check_epoch(streams.scene, times, batch.gaze)
        if any(jump.after < jump.before for jump in (head_timeline or gaze_timeline).jumps):
            notes.append(
                f"{subject}: a scene message within a step back of the clock could lie on either "
                "side of it; check the trials there"
            )
        if wild:
            notes.append(
                f"{subject}: {wild} scene message(s) with a wild stamp follow the one before"
            )
        texts = inputs.stream_of(streams.scene).values
        batch.scene = [
            Stamped(due, read_message(text))
            for due, (text,) in zip(times.tolist(), texts, strict=True)
        ]
        _mark_restarts(batch, inputs.restarts.get(inputs.stream_of(streams.scene).id, []))
    notes += _clock_note(streams, inputs)
    headset = replace(
        streams.headset, has_head=len(batch.head) > 0, logged_objects=recorded.objects
    )
    return RecordedHeadset(as_heard(headset, batch, batch.scene), batch)
