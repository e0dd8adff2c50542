"""Analyses one recording. Its events go straight to disk, so memory stays flat."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from gazecue.engine import events
from gazecue.engine.errors import InputError, NoGazeError
from gazecue.engine.headset import HeadsetUpdate
from gazecue.engine.messages import TrialStart
from gazecue.engine.model.group import GroupModel
from gazecue.engine.samples import Stamped
from gazecue.engine.session.health import HIGH_LOSS, POOR_ACCURACY_DEG
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.settings import UserSettings
from gazecue.engine.user_code import describe_exception
from gazecue.recordings.load import load_recording
from gazecue.recordings.playback.player import play
from gazecue.recordings.reading.later_file import resume_after
from gazecue.recordings.reading.recording import Borrowed, Recording
from gazecue.recordings.results.builder import TableBuilder
from gazecue.recordings.results.copies import Footprint, Stretch, footprints, is_within, subjects_of
from gazecue.recordings.results.folder import FileSummary
from gazecue.recordings.results.inputs import Input
from gazecue.recordings.results.tables import SpanRows


@dataclass(frozen=True)
class Job:
    """One recording to analyse, and how."""

    source: Input
    parts: Path  # a folder of its own, for its share of the events and the long tables
    user_settings: UserSettings
    outputs: Outputs
    detector: object = None  # the user's own, if it was given as an object
    samples: bool = False
    skipped: dict[str, list[Stretch]] = field(default_factory=dict)  # what other files supply
    lent: list[Borrowed] = field(default_factory=list)  # those that an earlier engine's file does
    is_reviewed: bool = False
    may_be_copied: bool = True  # whether there are other recordings to compare it with


@dataclass
class Outcome:
    """What a job gives back, beside the files that it wrote."""

    summary: FileSummary
    rows: dict[str, list[SpanRows]] = field(default_factory=dict)  # by table
    footprints: list[Footprint] = field(default_factory=list)


def analyze_file(job: Job, group: GroupModel, recorded_models: bool) -> Outcome:
    """Run a job. A file that cannot be used gives an outcome with an error and nothing else."""
    try:
        return _analyze(job, group, recorded_models)
    except NoGazeError as error:
        return unneeded(job, str(error).replace(f"{job.source.path} holds", "it holds", 1))
    except InputError as error:
        return failed(job, str(error))
    except MemoryError:
        return failed(job, "there is not enough memory to analyse it")
    except OSError:  # the results cannot be written, which no other file would escape
        raise
    except Exception as error:  # noqa: BLE001 - one file must not cost the whole batch
        return failed(job, f"it met a fault in gazecue; please report {describe_exception(error)}")


def failed(job: Job, reason: str) -> Outcome:
    path = job.source.path
    error = reason if path.name in reason else f"{path}: {reason}"
    return Outcome(FileSummary(recording=job.source.name, path=str(path), error=error))


def unneeded(job: Job, reason: str) -> Outcome:
    """The outcome for a file that has nothing to add, which is no failure."""
    return Outcome(FileSummary(recording=job.source.name, path=str(job.source.path), unused=reason))


def _analyze(job: Job, group: GroupModel, recorded_models: bool) -> Outcome:
    path = job.source.path
    try:
        recording = load_recording(path, job.user_settings, job.source.name)
    except OSError as error:
        return failed(job, error.strerror or str(error))
    summary = FileSummary(recording=job.source.name, path=str(path))
    summary.settings = replace(recording.settings, scene=recording.settings.scene.without_content())
    summary.recorded_model = recorded_models and any(
        headset.start and headset.start.model for headset in recording.headsets
    )
    if job.detector is not None:
        detector = recording.settings.detector.using(job.detector)
        recording.settings = replace(recording.settings, detector=detector)
    if job.skipped and not job.is_reviewed:  # a review's decisions are checked against whole trials
        _empty_skipped_trials(recording, job.skipped)
    for lent in job.lent:
        resume_after(recording, lent)
    shutil.rmtree(job.parts, ignore_errors=True)  # left by a process that died
    job.parts.mkdir()
    builder = TableBuilder(job.parts, job.source.name, job.skipped, job.samples)
    on_samples = builder.take_samples if job.samples or _may_have_channels(recording) else None
    builder.take_events(play(recording, group, job.outputs, on_samples, recorded_models))
    rows = {"trials": builder.trials(path, recording.settings.looks.rule)}
    rows |= {
        "periods": builder.periods(),
        "guides": [each for each in builder.guides() if not _goes_on_later(each, recording)],
        "quality": builder.sessions(),
    }
    summary.notes = list(recording.notes)  # playing adds to them
    stuck = {each.subject for each in recording.findings if each.code == "stuck"}
    for record in builder.records:
        summary.notes += _warnings(record.end, is_told_stuck=record.end.subject in stuck)
    summary.logged_objects = any(each.headset.logged_objects for each in recording.headsets)
    _sum_up(summary, builder, rows)
    _add_findings(recording, rows["quality"])
    spans: list[Any] = [each.cells for each in rows["trials"] + rows["periods"]]
    prints = footprints(recording, job.source.name) if job.may_be_copied else []
    for each in prints:
        own = [s for s in spans if s["subject"] in each.subjects and each.start <= s["start"]]
        each.spans = [(span["start"], span["end"]) for span in own if span["start"] <= each.end]
        each.rank = (summary.reviewed > 0, len(each.spans), *each.rank)
    return Outcome(summary, rows, prints)


def _goes_on_later(guide: SpanRows, recording: Recording) -> bool:
    """Whether a guide ended only because the rest of its session is a later file's."""
    cut = (each for each in recording.headsets if each.borrowed and not each.borrowed[-1].is_whole)
    return guide.cells["reason"] == "subject_left" and any(
        (each.headset.subject, each.end) == (guide.cells["subject"], guide.cells["end"])
        for each in cut
    )


def _may_have_channels(recording: Recording) -> bool:
    """Whether any gaze may come with named channels, such as pupil size."""
    return any(
        each.headset.extra_channels
        or any(type(message) is HeadsetUpdate for _, message in each.outline.scene)
        for each in recording.headsets
    )


def _empty_skipped_trials(recording: Recording, skipped: dict[str, list[Stretch]]) -> None:
    """Take the objects from trials that another file supplies, so that they teach only once."""
    for recorded in recording.headsets:
        stretches = [each for name in subjects_of(recorded) for each in skipped.get(name, ())]
        scene = recorded.outline.scene
        for index in np.flatnonzero(is_within(np.array([due for due, _ in scene]), stretches)):
            due, message = scene[index]
            if isinstance(message, TrialStart):
                scene[index] = Stamped(due, TrialStart(message.trial, objects=[]))


def _add_findings(recording: Recording, sessions: list[SpanRows]) -> None:
    """Give each session the codes of what looked wrong with its headset's data."""
    for recorded in recording.headsets if recording.findings else ():
        subjects = subjects_of(recorded)
        codes = sorted({each.code for each in recording.findings if each.subject in subjects})
        for session in sessions:
            if codes and session.cells["subject"] in subjects:
                session.cells["findings"] = " ".join(codes)


def _sum_up(summary: FileSummary, builder: TableBuilder, rows: dict[str, list[SpanRows]]) -> None:
    summary.subjects = len({each.cells["subject"] for each in rows["quality"]})
    summary.trials = len(rows["trials"])
    summary.reviewed = sum(bool(each.cells["reviewed"]) for each in rows["trials"])
    summary.overridden = sum(bool(each.cells["overridden"]) for each in rows["trials"])
    summary.simulated = any(record.cells()["simulated"] for record in builder.records)
    if builder.unused_decisions:
        summary.notes.append(
            f"{builder.unused_decisions} of its review's decisions are on trials that another "
            "file supplies; review them there"
        )
    if builder.problems:
        summary.notes.append(
            f"{builder.problems.total()} scene message(s) refused, in whole or part; "
            f"the commonest: {builder.problems.most_common(1)[0][0]}"
        )


def _warnings(end: events.SubjectEnd, is_told_stuck: bool) -> Iterator[str]:
    """What the live monitor would have warned of, for someone who was not watching it."""
    quality = end.quality
    if end.gaze_source != "eyes":
        yield f"{end.subject}'s gaze is the {end.gaze_source}'s direction, not the eyes'"
    if quality.frozen and not is_told_stuck:
        yield f"{end.subject}'s eye tracker was frozen, so looks follow the head alone"
    if (quality.data_loss or 0) > HIGH_LOSS:
        yield f"{quality.data_loss:.0%} of {end.subject}'s gaze was lost"
    if (quality.accuracy_deg or 0) > POOR_ACCURACY_DEG:
        yield f"{end.subject}'s gaze was {quality.accuracy_deg:.1f}° off at the markers"
