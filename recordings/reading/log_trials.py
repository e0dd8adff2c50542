"""Reads the trials of a log, from its own columns or from a table with a row for each."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import polars as pl

from gazecue.adapters.devices.catalogue import fits_pattern
from gazecue.adapters.devices.recognise import TRIALS_TYPE, mapping_for
from gazecue.engine.errors import InputError
from gazecue.engine.messages import Attributes
from gazecue.engine.samples import GAP_S
from gazecue.engine.settings import Settings
from gazecue.engine.streams.channels import find_channel
from gazecue.engine.streams.description import StreamDescription
from gazecue.engine.streams.mapping import Channel
from gazecue.engine.text import printable
from gazecue.recordings.formats.compressed import PACKED_SUFFIXES
from gazecue.recordings.formats.delimited import read_cells
from gazecue.recordings.formats.xdf_read import RecordedStream
from gazecue.recordings.reading.csv_log import Clock, LogSamples, describe_log, stamps_of


@dataclass
class LoggedTrial:
    """A trial as a log gives it."""

    name: str
    start: float
    end: float
    condition: str | None = None
    attributes: Attributes = field(default_factory=dict)
    subject: str | None = None


def _as_id(text: str) -> str:
    """A cell with its control characters spelt out, or its trial would be refused."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: printable(found[0]), text)


def _names(cells: pl.Series) -> pl.Series:
    """Names of trials, without the .0 that some programs give each whole number."""
    is_whole = cells.drop_nulls().str.contains(r"^-?\d+[.,]0+$").all()
    return cells.str.replace(r"^(-?\d+)[.,]0+$", "$1") if is_whole else cells


def _condition(cells: list[str | None]) -> str | None:
    return "/".join(cell or "" for cell in cells) if any(cells) else None


def _value(cell: str | None) -> str | int | float | None:
    """A cell as a number if it is plainly one, so that its locale does not matter."""
    try:
        number = json.loads((cell or "").replace(",", "."))
    except (ValueError, RecursionError):
        return cell
    return number if type(number) in (int, float) and abs(number) < 1e15 else cell


class TrialTable:
    """A table with a row for each trial."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path, self._table = path, read_cells(path, may_be_cut=True)
        self._written = self._table.cells.columns  # before vectors are split
        self._description = describe_log(self._table)
        self._mapping = mapping_for(self._description, settings)
        assert self._mapping.trials
        self._trials = self._mapping.trials
        pattern = self._trials.files
        self._file_columns = [c for c in self._written if pattern and fits_pattern(pattern, c)]

    def _column(self, channel: Channel) -> str:
        try:
            return self._table.cells.columns[find_channel(self._description, channel)]
        except InputError as error:
            raise InputError(f"{self.path} cannot be read: {error}") from None

    def _find(self, name: str) -> Path | None:
        """A named file, of whose path only the end need still hold: folders get moved."""
        parts = [part for part in PureWindowsPath(name).parts if part != ".."]
        places = (self.path.parent.joinpath(*parts[-n:]) for n in (3, 2, 1))
        packed = (Path(f"{place}{end}") for place in places for end in ("", *PACKED_SUFFIXES))
        return next((path for path in packed if path.is_file()), None)

    def files(self) -> list[list[Path]]:
        """For each row, the files that it names and that are there."""
        rows = self._table.cells.select(self._file_columns).rows()
        return [[path for name in row if name and (path := self._find(name))] for row in rows]

    def trials(self, clock: Clock) -> list[LoggedTrial]:
        """One for each row. Its start or end is NaN if the cell is empty."""
        table, mapping, trials = self._table, self._mapping, self._trials
        if mapping.time is None or mapping.time_unit is None or trials.end is None:
            raise InputError(f"{self.path} needs `time`, the trials' starts, and `time_unit`")
        times = [self._column(channel) for channel in (mapping.time, trials.end)]
        starts, ends = (stamps_of(table, column, mapping.time_unit, clock) for column in times)
        if (is_backward := ends < starts).any():
            raise table.fault(times[1], pl.Series(is_backward), "which is before the trial's start")
        name, subject = (
            None if channel is None else self._column(channel)
            for channel in (trials.name, mapping.subject_column)
        )
        conditions = list(map(self._column, trials.conditions))
        used = {*times, name, subject, *conditions, *self._file_columns}
        others = [column for column in self._written if column not in used]
        others = others if trials.attributes is None else list(map(self._column, trials.attributes))
        cells = table.cells.with_columns(pl.col(subject).forward_fill()) if subject else table.cells
        cells = cells.with_columns(_names(cells[name])) if name else cells
        return [
            LoggedTrial(
                (name and row[name]) or str(index + 1),
                float(starts[index]),
                float(ends[index]),
                _condition([row[column] for column in conditions]),
                {column: _value(row[column]) for column in others},
                mapping.subject or (row[subject] if subject else None),
            )
            for index, row in enumerate(cells.iter_rows(named=True))
        ]


def trial_starts(log: LogSamples) -> list[int]:
    """The rows at which the log's column of trials changes."""
    trials = log.mapping.trials
    if not trials or trials.name is None:
        return [0]
    names = log.text(trials.name)
    return [0, *(names[1:].ne_missing(names[:-1]).arg_true() + 1)]


def trials_in_columns(log: LogSamples) -> list[LoggedTrial]:
    """Each run of rows that name one trial, or with no column of names the whole log."""
    trials, stamps, found = log.mapping.trials, log.stamps, []
    if not trials:
        return []
    between = {None, "", *(name.casefold() for name in trials.between)}
    firsts = trial_starts(log)
    stem = Path(log.description.name).stem
    names = [stem] if trials.name is None else _names(log.text(trials.name)[firsts])
    for name, first, following in zip(names, firsts, [*firsts[1:], len(stamps)], strict=True):
        if (name and name.casefold()) in between:
            continue
        end = stamps[following - 1]
        if following < len(stamps) and stamps[following] - end < GAP_S:
            end = stamps[following]
        cells = {  # an app may fill a column in only once it knows the value
            channel: log.text(channel)[first:following].drop_nulls().head(1).append(_NOTHING)[0]
            for channel in (*trials.conditions, *(trials.attributes or ()))
        }
        condition = _condition([cells[channel] for channel in trials.conditions])
        attributes: Attributes = {str(c): _value(cells[c]) for c in trials.attributes or ()}
        found.append(LoggedTrial(name, float(stamps[first]), float(end), condition, attributes))
    return found


_NOTHING = pl.Series([None], dtype=pl.String)


def scene_stream(
    trials: list[LoggedTrial], gaze: RecordedStream, subject: str | None, has_shapes: bool
) -> RecordedStream:
    """Trials as an app would have sent them. Each has the objects that the log names in it."""
    messages: list[tuple[float, dict[str, Any]]] = []
    times = np.maximum.accumulate(gaze.stamps)
    trials = sorted(trials, key=lambda trial: trial.start)
    for trial, limit in zip(trials, [*(t.start for t in trials[1:]), np.inf], strict=True):
        hits = (
            gaze.hits[slice(*np.searchsorted(times, [trial.start, trial.end]))]
            if gaze.objects
            else []
        )
        objects = sorted(gaze.objects[hit - 1] for hit in np.unique(hits) if hit > 0)
        start: dict[str, Any] = {
            "trial": _as_id(trial.name),
            "condition": trial.condition and _as_id(trial.condition),
            "attributes": trial.attributes,
        }
        start |= {"type": "trial_start", "objects": None if has_shapes else objects}
        messages += [(trial.start, start), (min(trial.end, limit), {"type": "trial_end"})]
    description = StreamDescription("trials", TRIALS_TYPE, 1, "string", subject=subject)
    stamps = np.array([stamp for stamp, _ in messages])
    texts = [[json.dumps(message)] for _, message in messages]
    return RecordedStream(-1, description, stamps, texts, len(texts))
