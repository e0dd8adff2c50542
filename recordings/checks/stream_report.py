"""Reports what each live or recorded stream is, how well it arrives, and what is wrong."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gazecue.adapters.devices.assign import Assignment, assign
from gazecue.adapters.lsl.survey import SurveyedStream
from gazecue.engine.errors import InputError
from gazecue.engine.messages import Refused
from gazecue.engine.samples import BOTH, Floats
from gazecue.engine.settings import Settings, UserSettings, settings_from
from gazecue.engine.streams.clock import EPOCH_S
from gazecue.engine.streams.description import StreamDescription
from gazecue.engine.streams.plausibility import check
from gazecue.engine.streams.reader import StreamReader
from gazecue.engine.wire import read_message
from gazecue.recordings.checks.setup_report import SetupReport, report_findings, report_setup
from gazecue.recordings.formats.stored import pieces
from gazecue.recordings.formats.xdf_read import RecordedStream
from gazecue.recordings.load import read_headset
from gazecue.recordings.reading.checks import findings_of, signals_of
from gazecue.recordings.reading.restore import restore
from gazecue.recordings.reading.streams import Inputs, read_file, sort_inputs
from gazecue.recordings.reading.unknown_log import UnknownLogError

_GAP_S = 0.5
_BURST_S = 0.001  # no tracker in a headset is this fast
_NOTABLE_SHARE = 0.1  # as a share of the samples, or of the declared rate


class StreamReport(msgspec.Struct):
    """One stream in one role: a row of `gazecue streams`."""

    name: str
    type: str
    hostname: str
    source_id: str
    uid: str
    channels: int
    declared_hz: float
    samples: int | None  # None: not listened to
    role: str | None = None
    profile: str | None = None
    subject: str | None = None
    measured_hz: float | None = None
    invalid_share: float | None = None
    faults: list[str] = []


class Report(msgspec.Struct):
    """All that `gazecue streams` prints."""

    streams: list[StreamReport]
    subjects: list[SetupReport]
    notes: list[str]
    version: int = 1
    guesses: list[Any] = []  # for an unknown log, each a `Guess`: it is read by the first


def _measure_timing(report: StreamReport, stamps: Floats) -> None:
    steps = np.diff(stamps[np.isfinite(stamps)])
    # Count over duration: stamps that come in bursts make the median interval lie.
    running = steps[np.abs(steps) < _GAP_S]
    if not running.sum() > 0:
        return
    measured = report.measured_hz = float(len(running) / running.sum())
    if report.declared_hz and abs(measured / report.declared_hz - 1) > _NOTABLE_SHARE:
        report.faults.append(
            f"it declares {report.declared_hz:.4g} Hz but delivers {measured:.1f}; stamps are used"
        )
    if len(gaps := steps[steps >= _GAP_S]):
        report.faults.append(f"{len(gaps)} gap(s), the longest {gaps.max():.4g} s")
    if backward := int((steps < 0).sum()):
        report.faults.append(f"{backward} stamp(s) step back, by up to {-steps.min():.4g} s")
    bursts = float(((steps >= 0) & (steps < _BURST_S)).mean())
    if bursts > _NOTABLE_SHARE and measured < 0.5 / _BURST_S:
        report.faults.append(f"{bursts:.0%} of stamps repeat or come in bursts")


def _count_valid(reader: StreamReader, stream: RecordedStream) -> tuple[int, int]:
    """How many samples are valid, and how many of those repeat the one before."""
    valid, repeated, last = 0, 0, list[Floats]()
    for piece in pieces(len(stream.stamps)):
        rows = reader.rows(stream.stamps[piece], stream.values[piece])
        pointing = rows["direction"][:, BOTH] if reader.role == "gaze" else rows["rotation"]
        known = pointing[np.isfinite(pointing[:, 0])]
        run = np.concatenate([*last, known])
        valid, last = valid + len(known), [run[-1:]]
        repeated += int((run[1:] == run[:-1]).all(axis=1).sum())
    return valid, repeated


def _measure(report: StreamReport, reader: StreamReader, stream: RecordedStream) -> None:
    if reader.role == "scene":
        refused = [m for (text,) in stream.values if isinstance(m := read_message(text), Refused)]
        report.invalid_share = len(refused) / len(stream.values)
        if refused:
            report.faults.append(f"{len(refused)} message(s) refused; first: {refused[0].reason}")
        return
    _measure_timing(report, stream.stamps)
    valid, repeated = _count_valid(reader, stream)
    report.invalid_share = 1 - valid / len(stream.stamps)
    repeats = repeated / (valid - 1) if valid > 10 else 0.0
    if not valid:
        report.faults.append("no sample is valid")
    elif repeats == 1:
        report.faults.append(f"the {reader.role} never moves")
    elif repeats > _NOTABLE_SHARE and reader.role == "gaze":
        report.faults.append(f"{repeats:.0%} of samples repeat the one before")


def _blank_report(description: StreamDescription, samples: int | None) -> StreamReport:
    return StreamReport(
        description.name,
        description.type,
        description.hostname,
        description.source_id,
        description.uid,
        description.channel_count,
        description.nominal_rate,
        samples,
        role="own" if description.is_own else None,
    )


def _stream_reports(stream: RecordedStream, assignment: Assignment) -> list[StreamReport]:
    """A report for each of a stream's roles, or one if it has none."""
    reports = []
    for streams in assignment.headsets:
        for reader in streams.readers:
            if reader.description is stream.description:
                report = _blank_report(stream.description, stream.count)
                report.role, report.profile = reader.role, reader.profile
                report.subject = streams.headset.subject
                if len(stream.stamps):
                    _measure(report, reader, stream)
                reports.append(report)
    return reports or [_blank_report(stream.description, stream.count)]


def report_file(path: Path, user_settings: UserSettings | None = None) -> Report:
    settings = settings_from(user_settings)
    file = read_file(path, settings)
    recording = restore(path, file, user_settings) if file.is_own else None
    settings = recording.settings if recording else settings
    inputs = sort_inputs(path, file, settings)
    assignment = inputs.assignment
    notes = [*inputs.notes, *assignment.problems, *assignment.notes]
    headsets = recording.headsets if recording else []
    for streams in assignment.headsets:
        if streams.gaze and not recording:
            try:
                headsets.append(read_headset(streams, inputs, notes))
            except InputError as error:
                notes.append(str(error))
    if not any(streams.gaze for streams in assignment.headsets):
        notes.append("there is no gaze stream that can be used")
    findings = findings_of(inputs, headsets, file.files)
    return Report(
        [report for stream in inputs.streams for report in _stream_reports(stream, assignment)],
        [report_setup(recorded, findings, settings) for recorded in headsets],
        notes,
    )


def report_any_file(path: Path, user_settings: UserSettings) -> Report:
    """`report_file`, which reads a log that no mapping knows by the most plausible guess."""
    from gazecue.recordings.reading.guess import guess_log  # polars is slow to import

    try:
        return report_file(path, user_settings)
    except UnknownLogError as error:
        guesses = guess_log(error.path)
        if not guesses or guesses[0].objection:
            raise
    report = report_file(path, with_table(user_settings, guesses[0].table))
    report.guesses = guesses
    return report


def with_table(user_settings: UserSettings, table: dict[str, Any]) -> UserSettings:
    return user_settings | {"streams": [*user_settings.get("streams", ()), table]}


def _live_faults(surveyed: SurveyedStream, role: str | None) -> list[str]:
    if not surveyed.answered:
        return ["it is announced but does not answer: its sender has gone, or a firewall blocks it"]
    faults = []
    if surveyed.listened and not surveyed.stamps and role != "scene":
        faults.append("it sent nothing")
    if surveyed.listened and surveyed.offset_s is None:
        faults.append("its clock offset could not be measured; a firewall may block UDP")
    elif (
        surveyed.stamps
        and abs(age_s := surveyed.least_age_s - (surveyed.offset_s or 0.0)) > EPOCH_S
    ):
        faults.append(
            f"its stamps are {abs(age_s):.6g} s {'behind' if age_s > 0 else 'ahead of'} LSL's "
            "clock; the sender should stamp with local_clock()"
        )
    return faults


def report_live(found: Sequence[SurveyedStream], settings: Settings) -> Report:
    sending = [surveyed.description.uid for surveyed in found if surveyed.stamps]
    answering = [surveyed.description for surveyed in found if surveyed.answered]
    assignment = assign(answering, settings, sending)
    reports, heard = [], []
    for surveyed in sorted(
        found, key=lambda surveyed: (surveyed.description.name, surveyed.description.uid)
    ):
        stream = RecordedStream(
            0, surveyed.description, surveyed.times(), surveyed.values, len(surveyed.stamps)
        )
        heard.append(stream)
        for report in _stream_reports(stream, assignment):
            report.samples = report.samples if surveyed.listened else None
            report.faults += _live_faults(surveyed, report.role)
            reports.append(report)
    notes = [*assignment.problems, *assignment.notes]
    for streams in assignment.headsets:
        if not streams.undecided and not streams.gaze:
            notes.append(f"{streams.headset.subject} has no gaze stream")
        elif not streams.undecided and not streams.head:
            notes.append(
                f"{streams.headset.subject} has no head stream; gaze is relative to the head"
            )
    inputs = Inputs(heard, {}, assignment, [])
    subjects = [
        report_findings(streams.headset.subject, check(*signals_of(streams, inputs)))
        for streams in assignment.headsets
        if streams.gaze
        and all(inputs.stream_of(r).count for r in (streams.gaze, streams.head) if r)
    ]
    return Report(reports, subjects, notes)
