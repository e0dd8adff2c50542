"""Finds the logs that belong together: gaze and head, the parts of a session, and its trials.

A log with no head takes the head log in its folder whose name is most like its own, unless the
names hold different numbers or the tables different subjects. Both must be on one clock, or have a
`clock_shift_s`. A table of trials is paired in the same way. With `subject_column`, one table
serves all the logs in its folder, by their subject or by the id in their name.
"""

import functools
import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path
from typing import Literal

from gazecue.adapters.devices.catalogue import fits_pattern
from gazecue.adapters.devices.recognise import mapping_for, roles
from gazecue.engine.errors import InputError
from gazecue.engine.settings import Settings
from gazecue.engine.streams.description import StreamDescription
from gazecue.engine.streams.mapping import StreamMapping
from gazecue.recordings.formats.compressed import inner_name
from gazecue.recordings.formats.delimited import TableText
from gazecue.recordings.reading.csv_log import describe_log
from gazecue.recordings.reading.log_trials import TrialTable
from gazecue.recordings.reading.names import is_log_name, natural_order

_OPENING_BYTES = 1 << 16

Kind = Literal["gaze", "head", "trials", "unknown", "unreadable"]


@dataclass(frozen=True)
class Log:
    """What a file's first rows say that it is."""

    path: Path
    kind: Kind
    mapping: StreamMapping = field(default_factory=StreamMapping)


@dataclass
class LogFiles:
    """The files of one recording."""

    parts: list[list[Path]]  # in order, each a log of gaze and perhaps one of the head, or none
    table: Path | None = None  # of trials
    has_part_for_each_row: bool = False

    @property
    def paths(self) -> list[Path]:
        return [*filter(None, [self.table]), *(path for part in self.parts for path in part)]


@functools.lru_cache(maxsize=4096)
def _description(path: Path, *_version: int) -> StreamDescription:
    try:
        return describe_log(TableText(path, may_be_cut=True, limit=_OPENING_BYTES).whole())
    except InputError:  # its opening may end within a cell of several lines
        return describe_log(TableText(path, may_be_cut=True).sample)


def identify(path: Path, settings: Settings) -> Log:
    try:
        status = path.stat()
        mapping = mapping_for(_description(path, status.st_mtime_ns, status.st_size), settings)
    except (InputError, OSError):  # reported in its turn, when it is read
        # One that the settings name must not be passed over as if it were not there.
        named = [
            each
            for each in settings.streams
            if each.name and fits_pattern(each.name, inner_name(path).name)
            if each.is_trial_table or roles(each) == ["head"]
        ]
        if not named or (named[-1].trials and named[-1].trials.files):
            return Log(path, "unreadable")
        mapping = named[-1]
    if mapping.is_trial_table and not mapping.use:
        return Log(path, "trials", mapping)
    its_roles = roles(mapping)
    return Log(
        path,
        "gaze" if "gaze" in its_roles else "head" if "head" in its_roles else "unknown",
        mapping,
    )


def _numbers(log: Log) -> list[int]:
    return [int(digits) for digits in re.findall(r"[0-9]{1,30}", inner_name(log.path).stem)]


def _likest(log: Log, others: list[Log]) -> Log | None:
    """The one other log whose name is most like this one's, and that may be the same person's."""
    scores = sorted(
        (SequenceMatcher(None, log.path.name, other.path.name).ratio(), index)
        for index, other in enumerate(others)
        if len({log.mapping.subject, other.mapping.subject} - {None}) < 2
        and (_numbers(log) == _numbers(other) or not _numbers(log) or not _numbers(other))
    )
    is_tie = len(scores) > 1 and scores[-1][0] == scores[-2][0]
    return others[scores[-1][1]] if scores and not is_tie else None


def _partner(log: Log, kind: Kind, folder: list[Log]) -> Log | None:
    """The log of another kind that goes with this one: each is the other's likest."""
    partner = _likest(log, [other for other in folder if other.kind == kind])
    rivals = [other for other in folder if other.kind == log.kind]
    return partner if partner and _likest(partner, rivals) == log else None


def _series(log: Log) -> str:
    """A name without its last number, which the parts of one recording share."""
    return re.sub(r"[0-9]+(?=[^0-9]*$)", "", inner_name(log.path).stem)


def _named_by(table: Log, settings: Settings) -> LogFiles:
    parts = []
    for paths in TrialTable(table.path, settings).files():
        logs = [identify(path, settings) for path in paths]
        gaze, head, unreadable = (
            [log for log in logs if log.kind == kind] for kind in ("gaze", "head", "unreadable")
        )
        if len(gaze) > 1 or len(head) > 1:
            names = " and ".join(log.path.name for log in (gaze if len(gaze) > 1 else head))
            raise InputError(f'{table.path}: {names} hold the same; give one use = "nothing"')
        chosen = (gaze or unreadable)[:1]
        chosen += head if chosen and not chosen[0].mapping.head else []
        parts.append([log.path for log in chosen])
    return LogFiles(parts, table.path, has_part_for_each_row=True)


def files_of(log: Log, settings: Settings) -> LogFiles:
    """The files of the recording that a log of gaze, or a table that names files, stands for."""
    mapping = log.mapping
    if log.kind == "trials" and mapping.trials and mapping.trials.files:
        return _named_by(log, settings)
    may_have_table = any(each.is_trial_table for each in settings.streams)
    if log.kind != "gaze" or (mapping.head and not mapping.join and not may_have_table):
        return LogFiles([[log.path]])
    paths = {log.path, *filter(is_log_name, log.path.parent.iterdir())}
    folder = [identify(p, settings) for p in sorted(paths, key=lambda p: natural_order(p.name))]
    series = [
        each
        for each in folder
        if each == log
        or (mapping.join and each.mapping == mapping and _series(each) == _series(log))
    ]
    heads = [None if mapping.head else _partner(each, "head", folder) for each in series]
    parts = [[each.path for each in pair if each] for pair in zip(series, heads, strict=True)]
    tables = [
        e for e in folder if e.kind == "trials" and e.mapping.trials and not e.mapping.trials.files
    ]
    table = _partner(
        series[0],
        "trials",
        [e for e in folder if e not in series[1:] and (e.kind == "gaze" or e in tables)],
    )
    if len(tables) == 1 and tables[0].mapping.subject_column is not None:
        table = tables[0]  # it may serve all the subjects in the folder
    return LogFiles(parts, table.path if table else None)
