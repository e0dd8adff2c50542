"""Analyses many recordings, and joins their outcomes into one results folder."""

import contextlib
import copy
import dataclasses
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import msgspec

from gazecue.adapters.first_start import compile_kernels
from gazecue.engine.errors import InputError
from gazecue.engine.model.group import GroupModel
from gazecue.engine.model.user_model import UserGroupModel
from gazecue.engine.settings import settings_from
from gazecue.engine.user_code import name_of
from gazecue.recordings.formats.model_file import check_destination, load_model, save_model
from gazecue.recordings.formats.spreadsheet import append_rows
from gazecue.recordings.formats.whole_file import replace_file
from gazecue.recordings.load import load_recording
from gazecue.recordings.results.builder import SAMPLE_PARTS
from gazecue.recordings.results.columns import (
    LAYOUTS,
    RECORDING_ATTRIBUTE,
    SUBJECT_ATTRIBUTE,
    SUMMARY_TABLES,
    file_of,
)
from gazecue.recordings.results.copies import Overlap, find_overlaps
from gazecue.recordings.results.design import Participants, fields_in_name
from gazecue.recordings.results.folder import (
    EVENTS,
    MANIFEST,
    RESULT_FILES,
    VERSION,
    FileSummary,
    Manifest,
    check_model_target,
    gazecue_version,
    replacing,
)
from gazecue.recordings.results.one_file import Job, Outcome, unneeded
from gazecue.recordings.results.request import Request
from gazecue.recordings.results.results import Results
from gazecue.recordings.results.schedule import Schedule
from gazecue.recordings.results.tables import TABLE_OF, prefixed, span_table

OnFile = Callable[[FileSummary], None]  # called again for a file when there is more to say of it


class NothingUsableError(InputError):
    """Every file failed, so earlier results are left as they were."""


def write_results(request: Request, folder: Path, on_file: OnFile) -> Results:
    """Carry out a request. Earlier results are replaced only once the new ones are whole."""
    group = load_model(request.model, settings_from(request.user_settings).model)
    sources = [source.path for source in request.inputs]
    sources += [
        Path(path)
        for path in (request.config, request.model, request.design.participants)
        if isinstance(path, str | os.PathLike)
    ]
    if request.save_model_to:
        outputs = [folder / name for name in (*RESULT_FILES, *map(file_of, LAYOUTS))]
        check_model_target(request.save_model_to, sources, outputs)
        check_destination(request.save_model_to, group)
    compile_kernels("analysis")
    _check_one_subject(request)
    expected = [*SUMMARY_TABLES] * request.summaries + ["samples"] * request.samples
    with replacing(folder, RESULT_FILES, sources, map(file_of, expected)) as scratch:
        learnt = _fill(scratch, request, group, on_file)
    if request.save_model_to:
        save_model(learnt, request.save_model_to)
    results = Results(folder)
    results.model = learnt.model if isinstance(learnt, UserGroupModel) else None
    return results


def _check_one_subject(request: Request) -> None:
    """Refuse to give one id to people whom their recordings tell apart."""
    settings = dict(request.user_settings)
    if not settings.pop("subject", None) or len(request.inputs) < 2:
        return
    if "subject" in request.design.name_fields:
        raise InputError("a subject is given, but --names also names the subjects; drop one")
    named: dict[str, Path] = {}
    for source in request.inputs:
        with contextlib.suppress(InputError, OSError):  # reported in its turn
            recording = load_recording(source.path, settings, source.name)
            if (subject := recording.headsets[0].headset.subject) != source.name:
                named.setdefault(subject, source.path)
        if len(named) > 1:
            who = " and ".join(f"{path} holds {name}" for name, path in named.items())
            raise InputError(
                f"{who}; one subject id would make them one person. To name subjects after "
                'their files, use analyze --names "{subject}"'
            )


def _fill(folder: Path, request: Request, group: GroupModel, on_file: OnFile) -> GroupModel:
    """Write the results into an empty folder. Returns the model as the last file left it."""
    design = request.design
    participants = Participants(Path(design.participants)) if design.participants else None
    fields = [fields_in_name(design, source.path) for source in request.inputs]
    jobs = [
        Job(
            source,
            folder / f".{number}",
            request.user_settings | {key: own[key] for key in own.keys() & {"subject"}},
            request.outputs,
            request.detector,
            request.samples,
            may_be_copied=len(request.inputs) > 1,
        )
        for number, (source, own) in enumerate(zip(request.inputs, fields, strict=True))
    ]
    chosen = name_of(group.model) if isinstance(group, UserGroupModel) else request.model
    outcomes, group = _run_each_session_once(jobs, request, group, chosen is not None, on_file)
    files = [outcome.summary for outcome in outcomes]
    if not any(file.is_used for file in files):
        raise NothingUsableError("\n".join(line for file in files for line in file.lines()))
    for outcome, own in zip(outcomes, fields, strict=True):
        _apply_design(outcome, own, participants)
        on_file(outcome.summary)
    _join(
        folder, [job.parts for job, file in zip(jobs, files, strict=True) if file.is_used], request
    )
    for job in jobs:
        shutil.rmtree(job.parts, ignore_errors=True)
    for table in "trials", "periods", "guides", "quality":
        spans = [span for outcome in outcomes for span in outcome.rows.get(table, ())]
        if spans or table in ("trials", "quality"):
            append_rows(folder / file_of(table), span_table(table, spans))
    manifest = Manifest(
        version=VERSION,
        gazecue=gazecue_version(),
        model=str(chosen or "default"),
        design=design,
        files=files,
    )
    (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    if request.summaries:
        Results(folder).summaries.write(folder)
    return group


def _run_each_session_once(
    jobs: list[Job], request: Request, group: GroupModel, is_chosen: bool, on_file: OnFile
) -> tuple[list[Outcome], GroupModel]:
    """Run the jobs, and again without the copies if there were any.

    Looking for copies beforehand would read every file twice in the usual case of none.
    """
    learns = group.learns and settings_from(request.user_settings).model.learn
    # Another process may be unable to import the class of a user's object, as in a notebook.
    has_user_object = isinstance(group, UserGroupModel) or bool(request.detector)
    processes = 1 if has_user_object else request.processes
    schedule, outcomes = Schedule(copy.deepcopy(group), is_chosen, learns), []
    for outcome in schedule.run(jobs, processes):
        outcomes.append(outcome)
        on_file(outcome.summary)
    overlaps = find_overlaps([outcome.footprints for outcome in outcomes])
    if any(overlap.skipped for overlap in overlaps.values()):
        again = {}
        for number, job in enumerate(jobs):
            overlap, is_reviewed = (
                overlaps.get(number, Overlap()),
                outcomes[number].summary.reviewed > 0,
            )
            if overlap.is_whole:
                reason = f"its session is also in {_names(jobs, overlap.others)}, and counts once"
                outcomes[number] = unneeded(job, reason + ", with that review" * is_reviewed)
            elif outcomes[number].summary.is_used and (learns or overlap.skipped):
                again[number] = dataclasses.replace(
                    job, skipped=overlap.skipped, lent=overlap.lent, is_reviewed=is_reviewed
                )
        schedule = Schedule(group, is_chosen, learns)
        for outcome, number in zip(schedule.run([*again.values()], processes), again, strict=True):
            outcomes[number] = outcome
    for number, overlap in overlaps.items():
        summary = outcomes[number].summary
        if overlap.skipped and summary.is_used:
            summary.notes.append(
                f"a part is also in {_names(jobs, overlap.others)}, and counts once"
            )
        if overlap.namesakes and not summary.simulated:
            summary.notes.append(
                f"it has the same gaze as {_names(jobs, overlap.namesakes)}, under another "
                "subject's id. Both count; if they are one person, leave one out"
            )
    return outcomes, schedule.group


def _names(jobs: list[Job], numbers: list[int]) -> str:
    return ", ".join(jobs[number].source.name for number in sorted(set(numbers)))


def _apply_design(
    outcome: Outcome, fields: dict[str, str], participants: Participants | None
) -> None:
    """Add to a recording's rows what its name and the participants table say."""
    own = {name: value for name, value in fields.items() if name not in ("subject", "condition")}
    of_recording, unlisted = prefixed(RECORDING_ATTRIBUTE, own), set()
    for spans in outcome.rows.values():
        for span in spans:
            subject = str(span.cells["subject"])
            listed = participants.attributes_of(subject) if participants else {}
            if listed is None:
                unlisted.add(subject)
            span.cells |= of_recording | prefixed(SUBJECT_ATTRIBUTE, dict(listed or {}))
            if "condition" in fields and span.cells.get("condition") is not None:
                span.cells[RECORDING_ATTRIBUTE + "condition"] = fields["condition"]
            elif span.cells.get("condition") is None:
                span.cells["condition"] = fields.get("condition") or (listed or {}).get("condition")
    if participants:
        outcome.summary.notes += [f"{id} is not in {participants.path}" for id in sorted(unlisted)]


def _join(folder: Path, parts: list[Path], request: Request) -> None:
    """Make each long table, and the events, from the recordings' shares."""
    for table in *TABLE_OF.values(), "pupil":
        shares = [share for part in parts if (share := part / file_of(table)).exists()]
        if shares or table != "pupil":
            append_rows(folder / file_of(table), [LAYOUTS[table].fixed])
        for share in shares:
            _append(share, folder / share.name)
    for part in parts:
        _append(part / EVENTS, folder / EVENTS)
    if request.samples:
        from gazecue.recordings.results.samples import join_parts

        pieces = [piece for part in parts for piece in sorted((part / SAMPLE_PARTS).iterdir())]
        join_parts(pieces, folder / file_of("samples"))


def _append(part: Path, whole: Path) -> None:
    if not whole.exists():
        replace_file(part, whole)
        return
    with part.open("rb") as source, whole.open("ab") as target:
        shutil.copyfileobj(source, target, 1 << 20)
    with contextlib.suppress(PermissionError):  # a scanner has it; it goes with its folder
        part.unlink()
