"""Runs the check of plausibility on a file, and takes a reading that is plainly right."""

from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from gazecue.adapters.devices.assign import HeadsetStreams
from gazecue.engine.errors import InputError
from gazecue.engine.geometry.axes import INTO_ENGINE
from gazecue.engine.settings import UserSettings
from gazecue.engine.streams.excerpt import Signal
from gazecue.engine.streams.marker_looks import MarkerLook, marker_looks
from gazecue.engine.streams.plausibility import Finding, check
from gazecue.engine.streams.reader import StreamReader
from gazecue.recordings.formats.stored import kept_rows, never_decreasing
from gazecue.recordings.reading.recording import RecordedHeadset, Recording
from gazecue.recordings.reading.stamps import align, timeline_of
from gazecue.recordings.reading.streams import Inputs
from gazecue.recordings.reading.unknown_log import UnknownLogError

_MOST_MENDS = 3


def signals_of(streams: HeadsetStreams, inputs: Inputs) -> tuple[Signal, Signal | None]:
    """A headset's gaze and head, on stamps that run on."""
    readers = [reader for reader in (streams.gaze, streams.head) if reader]
    recorded = [inputs.stream_of(reader) for reader in readers]
    shifts = [reader.mapping.clock_shift_s for reader in readers]
    timelines = [
        timeline_of(stream.stamps + shift if shift else stream.stamps)
        for shift, stream in zip(shifts, recorded, strict=True)
    ]
    align(timelines[0], timelines[-1])
    gaze, *head = (
        Signal(reader, never_decreasing(line.corrected()), kept_rows(stream.values, line.kept))
        for reader, stream, line in zip(readers, recorded, timelines, strict=True)
    )
    return gaze, head[0] if head else None


def _on_one_clock(
    gaze: Signal, head: Signal | None, headsets: list[RecordedHeadset]
) -> tuple[Signal, Signal | None]:
    """Our own recordings keep each computer's stamps, so two are compared by when they were due."""
    if not head or gaze.reader.description.hostname == head.reader.description.hostname:
        return gaze, head
    outlines = [each.outline for each in headsets]
    gaze_dues = np.concatenate([np.empty(0), *(each.gaze["due"] for each in outlines)])
    head_dues = np.concatenate([np.empty(0), *(each.head["due"] for each in outlines)])
    if (len(gaze_dues), len(head_dues)) != (len(gaze.times), len(head.times)):
        return gaze, head
    return (
        Signal(gaze.reader, never_decreasing(gaze_dues), gaze.values),
        Signal(head.reader, never_decreasing(head_dues), head.values),
    )


def looks_at_markers(recorded: RecordedHeadset) -> list[MarkerLook]:
    axes = INTO_ENGINE[recorded.headset.axes]
    return marker_looks(recorded.outline.scene, axes, recorded.gaze_between)


def _with_log_columns(
    found: list[Finding], gaze: StreamReader, files: tuple[Path, ...]
) -> list[Finding]:
    """A log's findings, with what its unread columns say about its rows."""
    description, mapping = gaze.description, gaze.mapping
    unread = [label for i, label in enumerate(description.labels) if i not in description.held]
    may_blink = (
        not mapping.profile and mapping.check is not False and "blink" in "".join(unread).lower()
    )
    path = next((path for path in files if path.name.startswith(description.name)), None)
    if not path or not (may_blink or any(each.code in ("zigzag", "interleaved") for each in found)):
        return found
    from gazecue.recordings.formats.delimited import TableText  # polars is slow to import
    from gazecue.recordings.reading.row_kinds import sort_rows, unread_blinks

    text = TableText(path, may_be_cut=True)
    blinks = unread_blinks(gaze, text) if may_blink else None
    return [*(sort_rows(each, gaze, text) for each in found), *filter(None, [blinks])]


def findings_of(
    inputs: Inputs, headsets: list[RecordedHeadset], files: tuple[Path, ...]
) -> list[Finding]:
    """All that is implausible in a file's headsets."""
    findings = []
    with_gaze = [streams for streams in inputs.assignment.headsets if streams.gaze]
    for streams in with_gaze:
        assert streams.gaze
        subject = streams.headset.subject
        # In our own recordings one headset may have several subjects.
        own = [each for each in headsets if len(with_gaze) == 1 or each.headset.subject == subject]
        looks = [look for each in own for look in looks_at_markers(each)]
        signals = _on_one_clock(*signals_of(streams, inputs), own)
        found = _with_log_columns(check(*signals, looks), streams.gaze, files)
        subjects = dict.fromkeys(each.headset.subject for each in own if len(each.outline.gaze))
        findings += [
            replace(each, subject=name) for name in subjects or [subject] for each in found
        ]
    return findings


def checked(
    load: Callable[[UserSettings], tuple[Recording, Inputs]], user_settings: UserSettings
) -> Recording:
    """What `load` gives, with its findings. Raises `InputError` if it cannot be right as read."""
    mended: list[Finding] = []
    while True:
        try:
            recording, inputs = load(user_settings)
        except UnknownLogError as error:
            if not (guess := error.only_reading):
                raise
            user_settings = user_settings | {"streams": guess.tables}
            recording, inputs = load(user_settings)
            mended.append(
                replace(guess, severity="mended", subject=recording.headsets[0].headset.subject)
            )
        findings = findings_of(inputs, recording.headsets, recording.files)
        stops = [finding for finding in findings if finding.stops_analysis]
        if not stops:
            break
        if stops[0].severity == "wrong" or len(mended) >= _MOST_MENDS:
            raise InputError(
                f"{recording.path} cannot be right as it is read, so it gives no results "
                "(check = false in its [[streams]] table overrules this).\n"
                f"{stops[0].subject}: {stops[0].in_full()}"
            )
        mended.append(replace(stops[0], severity="mended"))
        tables = [*msgspec.to_builtins(recording.settings.streams), *stops[0].tables]
        user_settings = user_settings | {"streams": tables}
    recording.findings = [replace(each, text=each.in_full()) for each in mended + findings]
    recording.notes += [f"{each.subject}: {each.text}" for each in recording.findings]
    return recording
