"""A reviewer's decisions on first hits, kept in a file beside the recording."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from gazecue.engine.errors import InputError
from gazecue.engine.events import TrialResult
from gazecue.recordings.formats.text import read_text
from gazecue.recordings.formats.whole_file import HELD_S, check_writable, write_whole

VERSION = 1
_SUFFIX = ".overrides.json"
# Under a sample's length, yet far above what another clock fit or rounding moves an onset by.
ONSET_TOLERANCE_S = 0.005


class TrialKey(NamedTuple):
    """Identifies a trial within a recording."""

    subject: str
    trial: str
    occurrence: int  # apps reuse trial ids; 1 for the first trial of this subject and id


class Decision(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A reviewer's answer for one trial, as the file stores it."""

    subject: str
    trial: str
    occurrence: int
    start: float  # tells whether the file still describes this recording
    first: str | None  # None: no object was looked at first
    automatic: str | None  # what the reviewer was shown


class _Versioned(msgspec.Struct):
    """The field that every version of the file has."""

    version: int


class _Stored(_Versioned, forbid_unknown_fields=True):
    """The whole file."""

    subjects: list[str]
    decisions: list[Decision]


class ReviewedResult(NamedTuple):
    """A trial's result after review, with the automatic answer beside it."""

    result: TrialResult  # with the reviewer's answer as `first`, if there is one
    automatic: str | None
    reviewed: bool

    @property
    def overridden(self) -> bool:
        return self.result.first != self.automatic


def overrides_path(recording_path: Path) -> Path:
    return recording_path.with_name(recording_path.name + _SUFFIX)


def trial_keys(trials: Sequence[TrialResult]) -> list[TrialKey]:
    seen: Counter[tuple[str, str]] = Counter()
    keys = []
    for result in trials:
        seen[result.subject, result.trial] += 1
        keys.append(TrialKey(result.subject, result.trial, seen[result.subject, result.trial]))
    return keys


def apply_overrides(recording_path: Path, trials: Sequence[TrialResult]) -> list[ReviewedResult]:
    """Apply the saved decisions to a recording's `trial_end` events: all of them, in order."""
    decisions = read_decisions(recording_path, trials)
    verdicts = []
    for index, result in enumerate(trials):
        automatic = result.first
        if index in decisions and decisions[index].first != automatic:
            result = msgspec.structs.replace(
                result, first=decisions[index].first, first_start=None, widened=False
            )
        verdicts.append(ReviewedResult(result, automatic, index in decisions))
    return verdicts


def read_decisions(recording_path: Path, trials: Sequence[TrialResult]) -> dict[int, Decision]:
    """Decisions by index into `trials`. One that fits no trial is refused, never skipped."""
    path = overrides_path(recording_path)
    if path.exists():
        return _decisions_in(path, recording_path, trials)
    found = dict(_left_by_renaming(recording_path, trials))
    if len(found) > 1:
        names = " and ".join(each.name for each in found)
        raise InputError(f"{names} both fit {recording_path}; rename the right one {path.name}")
    return next(iter(found.values()), {})


def stored_decisions(recording_path: Path) -> list[Decision] | None:
    """The decisions under the recording's present name, unchecked; None if it has no file."""
    path = overrides_path(recording_path)
    return _read(path).decisions if path.exists() else None


def _left_by_renaming(
    recording_path: Path, trials: Sequence[TrialResult]
) -> Iterator[tuple[Path, dict[int, Decision]]]:
    """The files beside a recording whose own has gone, and which describe this one's trials."""
    for path in sorted(recording_path.parent.glob("*" + _SUFFIX)):
        former = path.with_name(path.name.removesuffix(_SUFFIX) or path.name)
        if not former.exists():
            with contextlib.suppress(InputError, OSError):
                # A subject with no id of their own is called after the file.
                is_theirs = _read(path).subjects in (_subjects(trials), [former.stem])
                if is_theirs and (decisions := _decisions_in(path, recording_path, trials)):
                    yield path, decisions


def _decisions_in(
    path: Path, recording_path: Path, trials: Sequence[TrialResult]
) -> dict[int, Decision]:
    stored = _read(path)
    subjects = _subjects(trials)
    # `--subject` may name a recording's only subject differently from one command to the next.
    renamed = (
        {stored.subjects[0]: subjects[0]} if len(stored.subjects) == len(subjects) == 1 else {}
    )
    indices = {key: index for index, key in enumerate(trial_keys(trials))}
    decisions: dict[int, Decision] = {}
    for decision in stored.decisions:
        subject = renamed.get(decision.subject, decision.subject)
        index = indices.get(TrialKey(subject, decision.trial, decision.occurrence))
        about = f"{path}: trial {decision.trial!r} of subject {decision.subject!r}"
        if index is None or abs(trials[index].start - decision.start) > ONSET_TOLERANCE_S:
            raise InputError(
                f"{about}, at {decision.start:.3f} s, is not in {recording_path.name}; "
                "use the settings that it was reviewed with, or move the overrides file away"
            )
        if decision.first is not None and all(
            each.id != decision.first for each in trials[index].objects
        ):
            raise InputError(f"{about} has no object {decision.first!r}")
        if index in decisions:
            raise InputError(f"{about} is decided twice; remove one of the entries")
        decisions[index] = decision
    return decisions


def decide(
    recording_path: Path, trials: Sequence[TrialResult], index: int, first: str | None
) -> dict[int, Decision]:
    """Save a trial's first hit, and return all the recording's decisions."""
    result = trials[index]
    decision = Decision(*trial_keys(trials)[index], result.start, first, result.first)
    with _one_at_a_time(recording_path):
        # Read afresh, so that what another review has saved meanwhile is kept.
        decisions = read_decisions(recording_path, trials) | {index: decision}
        _write(recording_path, trials, decisions)
    return decisions


def withdraw(
    recording_path: Path, trials: Sequence[TrialResult], index: int
) -> dict[int, Decision]:
    """Return a trial to its automatic answer, and return the decisions that remain."""
    with _one_at_a_time(recording_path):
        decisions = read_decisions(recording_path, trials)
        if decisions.pop(index, None):
            _write(recording_path, trials, decisions)
    return decisions


@contextlib.contextmanager
def _one_at_a_time(recording_path: Path) -> Iterator[None]:
    """Keep other reviews of a recording waiting. The system frees the lock if a review dies."""
    import filelock  # which `analyze` has no need to load

    path = overrides_path(recording_path)
    check_writable(path.parent)  # or filelock would make a folder that has gone anew
    try:
        # The empty file stays, and reviewers with other accounts must be able to open it.
        with filelock.FileLock(path.with_name(f".{path.name}.lock"), 2 * HELD_S, mode=0o666):
            yield
    except filelock.Timeout:
        raise InputError(f"another review is still saving {path}; try again") from None


def _subjects(trials: Sequence[TrialResult]) -> list[str]:
    return sorted({result.subject for result in trials})


def _read(path: Path) -> _Stored:
    text = read_text(path)
    try:
        version = msgspec.json.decode(text, type=_Versioned).version
        if version != VERSION:
            raise InputError(f"{path} is of version {version}; this gazecue reads {VERSION}")
        return msgspec.json.decode(text, type=_Stored)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise InputError(f"{path} is not an overrides file: {error}") from None


def _write(
    recording_path: Path, trials: Sequence[TrialResult], decisions: dict[int, Decision]
) -> None:
    entries = [
        msgspec.structs.replace(decision, subject=trials[index].subject)
        for index, decision in sorted(decisions.items())
    ]
    content = msgspec.json.format(msgspec.json.encode(_Stored(VERSION, _subjects(trials), entries)))
    write_whole(overrides_path(recording_path), content + b"\n")
