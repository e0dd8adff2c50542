"""Reads one log as samples, so that the same mappings serve logs and LSL."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazecue.adapters.devices.recognise import is_input, mapping_for, readers_of
from gazecue.engine.errors import InputError
from gazecue.engine.samples import GAP_S, Floats
from gazecue.engine.settings import Settings
from gazecue.engine.streams.channels import find_channel
from gazecue.engine.streams.conditions import bounds, is_word, word_number
from gazecue.engine.streams.description import LOG_FORMAT, ChannelDescription, StreamDescription
from gazecue.engine.streams.mapping import Channel, StreamMapping, Values
from gazecue.recordings.formats.cells import Table
from gazecue.recordings.formats.compressed import inner_name
from gazecue.recordings.formats.delimited import TableText, as_written

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9, "ticks": 10**7}
_TIME_OF_DAY = r"(\d{1,2}):(\d\d):(\d\d(?:[.,:]\d+)?)"
_DAY_S = 86400.0
# Headsets track at 30 to 250 Hz. Outside these, the unit is wrong by a factor of a thousand.
_PLAUSIBLE_HZ = (2.0, 10_000.0)

Indices = NDArray[np.intp]


@dataclass
class Clock:
    """The zero that the logs of one recording share. A float cannot hold .NET's 18 digits."""

    zero_ns: int | None = None


@dataclass
class LogSamples:
    """One subject's samples in one log."""

    description: StreamDescription
    mapping: StreamMapping
    stamps: Floats
    values: Floats  # the channels that `description.held` lists
    texts: pl.DataFrame  # the cells of objects and trials, under their channels' indexes

    def text(self, channel: Channel) -> pl.Series:
        return self.texts[str(find_channel(self.description, channel))]


def _time_of_day(table: Table, column: str) -> Floats:
    """A column of times of day as seconds, counting on past midnight."""
    parts = table.cells[column].str.extract_groups(_TIME_OF_DAY).struct.unnest()
    if (wrong := parts[:, 0].is_null() & table.cells[column].is_not_null()).any():
        raise table.fault(column, wrong, "which is not a time of day such as 13:05:59.250")
    numbers = parts.select(pl.all().str.replace("[,:]", ".").cast(pl.Float64)).to_numpy()
    seconds: Floats = numbers @ [3600.0, 60.0, 1.0]
    known = np.isfinite(seconds)
    seconds[known] = np.unwrap(seconds[known], period=_DAY_S)
    return seconds


def stamps_of(table: Table, column: str, unit: str, clock: Clock) -> Floats:
    """A column of times in seconds. Whole nanoseconds and ticks set the clock's zero."""
    cells, counts = table.cells[column], None
    if unit in ("ticks", "ns") and (cells.dtype != pl.Float64 or (cells % 1 == 0).all()):
        whole = cells.str.replace(r"[.,]0+$", "") if cells.dtype == pl.String else cells
        counts = whole.cast(pl.Int64, strict=False)
    if counts is not None and counts.null_count() == cells.null_count():
        step_ns = 10**9 // PER_SECOND[unit]
        if clock.zero_ns is None:
            clock.zero_ns = sum(counts.drop_nulls().head(1)) * step_ns
        counts = counts - clock.zero_ns // step_ns
        return np.asarray(counts.cast(pl.Float64).to_numpy() / PER_SECOND[unit])
    clock.zero_ns = clock.zero_ns or 0
    if unit == "clock":
        return _time_of_day(table, column) - clock.zero_ns / 1e9
    return np.asarray(table.numbers(column).to_numpy() / PER_SECOND[unit] - clock.zero_ns / 1e9)


def _check_rate(path: Path, column: str, unit: str, stamps: Floats) -> None:
    """Refuse stamps that were rounded, or whose unit gives an implausible rate."""
    steps = np.diff(stamps[:20_000])
    if len(steps) < 10:
        return
    if np.mean(steps == 0) > 0.9:
        raise InputError(
            f"{path}: nearly all rows repeat the time in {column}. A spreadsheet rounds long "
            "numbers when it saves, so use the log as the app wrote it"
        )
    rate_hz = 1 / np.quantile(np.abs(steps[steps != 0]), 0.75)
    if not _PLAUSIBLE_HZ[0] <= rate_hz <= _PLAUSIBLE_HZ[1]:
        raise InputError(
            f"{path}: with time_unit = {unit!r}, {column} gives {rate_hz:.3g} samples a second; "
            f"the units are {', '.join(PER_SECOND)} and clock"
        )


def describe_log(table: Table) -> StreamDescription:
    """A log as a stream with a channel for each column, after splitting its vectors."""
    table.split_vectors()
    channels = tuple(ChannelDescription(as_written(label)) for label in table.cells.columns)
    name = inner_name(table.path).name  # a mapping for log.csv serves log.csv.gz too
    return StreamDescription(name, "log", len(channels), LOG_FORMAT, channels=channels)


def is_gaze_log(table: Table, settings: Settings) -> bool:
    return is_input(describe_log(table), settings)


def _conditions(mapping: StreamMapping) -> list[Values]:
    parts = [part for part in (*mapping.eyes, mapping.head) if part]
    return [mapping.rows or {}, *(rule for p in parts for rule in (p.valid_if, *p.no_data_if))]


def _eye_conditions(mapping: StreamMapping) -> tuple[Values, Values] | None:
    """What tells the left eye's rows from the right's, if the two share their columns."""
    left, right = mapping.left, mapping.right
    if not left or not right or getattr(left, left.form) != getattr(right, left.form):
        return None
    keys = [key for key, value in left.valid_if.items() if right.valid_if.get(key, value) != value]
    return (
        ({k: left.valid_if[k] for k in keys}, {k: right.valid_if[k] for k in keys})
        if keys
        else None
    )


def _paired(is_left: NDArray[np.bool_], stamps: Floats) -> tuple[Indices, Indices]:
    """For each frame, its left eye's row and its right's. A row alone stands for both."""
    steps, changes = np.diff(stamps), is_left[1:] != is_left[:-1]
    after_left, after_right = (steps[changes & (is_left[:-1] == side)] for side in (True, False))
    left_leads = bool(is_left[0])
    if len(after_left) and len(after_right):
        # The two rows of a frame lie nearer to each other than to the next frame's.
        ours, theirs = np.median(after_left), np.median(after_right)
        left_leads = bool(ours < theirs) if abs(ours - theirs) > 0.1 * ours else left_leads
    leads = np.r_[changes & (is_left[:-1] == left_leads) & (np.abs(steps) < GAP_S), False]
    first = np.flatnonzero(~np.r_[False, leads[:-1]])
    second = first + leads[first]
    return (first, second) if left_leads else (second, first)


class _Columns:
    """The columns of a log that its mapping reads."""

    def __init__(self, text: TableText, mapping: StreamMapping, wanted: StreamDescription) -> None:
        self._description, self._names = wanted, text.sample.cells.columns
        readers = readers_of(wanted, mapping)
        self.held = tuple(sorted(set().union(*(reader.columns() for reader in readers))))
        tested = [(c, value) for rule in _conditions(mapping) for c, value in rule.items()]
        # An empty cell is asked of columns that may hold anything.
        self._worded = {self.name(c) for c, value in tested if is_word(value) or value == ""}
        trials = mapping.trials
        named = [mapping.object]
        if trials:
            named += [trials.name, *trials.conditions, *(trials.attributes or ())]
        self.texts = {find_channel(wanted, channel) for channel in named if channel is not None}
        assert mapping.time is not None
        as_text = {self._names[index] for index in self.texts} | self._worded
        as_text |= {self.name(c) for c in [mapping.subject_column] if c is not None}
        as_text |= {self.name(mapping.time)} if mapping.time_unit == "clock" else set()
        numeric = {self._names[index] for index in self.held} | {self.name(mapping.time)}
        numeric |= {self.name(channel) for channel, _ in tested}
        self.table = text.columns(numeric, as_text)

    def name(self, channel: Channel) -> str:
        return self._names[find_channel(self._description, channel)]

    def numbers(self, channel: Channel) -> pl.Series:
        name = self.name(channel)
        if self.table.cells[name].dtype == pl.Float64:  # NaN and null both become NaN
            return self.table.cells[name]
        if name not in self._worded:
            return self.table.numbers(name)
        cells = self.table.words(name)
        numbers = {word: word_number(word) for word in cells.unique().drop_nulls()}
        return cells.replace_strict(numbers, default=None, return_dtype=pl.Float64)

    def absent_words(self, mapping: StreamMapping) -> list[str]:
        """A note on each word of a `valid_if` that no row holds."""
        parts = [part for part in (*mapping.eyes, mapping.head) if part]
        asked = {(c, w): None for p in parts for c, w in p.valid_if.items() if is_word(w)}
        return [
            f"no row is valid, since {channel} is never {word!r}; it holds "
            + ", ".join(map(repr, self.table.cells[self.name(channel)].unique().sort().head(5)))
            for channel, word in asked
            if not self.meet({channel: word}).any()
        ]

    def meet(self, conditions: Values) -> NDArray[np.bool_]:
        """Which rows meet all the conditions."""
        met = np.ones(self.table.cells.height, bool)
        for channel, condition in conditions.items():
            values, (low, high) = self.numbers(channel).to_numpy(), bounds(condition)
            met &= np.isnan(values) if np.isnan(low) else (low <= values) & (values <= high)
        return met


def read_log(
    text: TableText, settings: Settings, clock: Clock, notes: list[str]
) -> list[LogSamples]:
    """The samples of each subject in a log of gaze or of the head."""
    path, description = text.path, describe_log(text.sample)
    mapping = mapping_for(description, settings)
    if mapping.time is None or mapping.time_unit is None:
        needs = "its mapping needs `time`, the column of stamps, and `time_unit`"
        raise InputError(f"{path} cannot be read: {needs}")
    try:
        columns = _Columns(text, mapping, description)
    except InputError as error:
        raise (
            error if str(path) in str(error) else InputError(f"{path} cannot be read: {error}")
        ) from None
    table, time = columns.table, columns.name(mapping.time)
    if table.cut_line:
        notes.append(f"line {table.cut_line} is cut short, and is left out")
    if table.cells.is_empty():
        raise InputError(f"{path} has a header but no rows, so it holds no gaze")
    stamps = stamps_of(table, time, mapping.time_unit, clock)
    notes += columns.absent_words(mapping)
    is_read = columns.meet(mapping.rows or {})
    if eyes := _eye_conditions(mapping):
        is_left = columns.meet(eyes[0])
        is_read &= is_left | columns.meet(eyes[1])
    if not is_read.any():
        raise InputError(f"{path} has no row that meets `rows`, or the eyes' `valid_if`")
    if (untimed := is_read & ~np.isfinite(stamps)).any():
        first = table.lines[int(untimed.argmax())]
        notes.append(f"{untimed.sum()} row(s) with no time are left out, the first on line {first}")
        is_read &= ~untimed
    values = np.empty((len(stamps), len(columns.held)), order="F")
    for place, channel in enumerate(columns.held):
        chunks = [chunk.to_numpy() for chunk in columns.numbers(channel).get_chunks()]
        np.concatenate(chunks, out=values[:, place])
    texts = pl.DataFrame({str(i): table.cells[columns.name(i)] for i in columns.texts})

    found = []
    for subject, rows in rows_by_subject(table, _subject_column(columns, mapping), is_read):
        is_all = len(rows) == len(stamps) and not eyes
        if eyes:
            left, right = (rows[side] for side in _paired(is_left[rows], stamps[rows]))
            rows, own = np.minimum(left, right), np.hstack([values[left], values[right]])
        else:
            own = values if is_all else values[rows]
        own_stamps = stamps if is_all else stamps[rows]
        _check_rate(path, time, mapping.time_unit, own_stamps)
        held = replace(description, subject=subject, held=columns.held * (2 if eyes else 1))
        own_texts = texts if is_all or texts.is_empty() else texts[rows]
        found.append(LogSamples(held, mapping, own_stamps, own, own_texts))
    if not found:
        raise InputError(f"{path} has no row with a time in {time}")
    return found


def _subject_column(columns: _Columns, mapping: StreamMapping) -> str | None:
    return None if mapping.subject_column is None else columns.name(mapping.subject_column)


def rows_by_subject(
    table: Table, column: str | None, is_read: NDArray[np.bool_]
) -> list[tuple[str | None, Indices]]:
    """Each subject's rows among those that are read. An empty cell repeats the one above."""
    if column is None:
        return [(None, np.flatnonzero(is_read))] if is_read.any() else []
    subjects = table.cells[column].forward_fill().backward_fill()
    return [
        (subject, np.flatnonzero(is_read & subjects.eq_missing(subject).to_numpy()))
        for subject in subjects.filter(is_read).unique(maintain_order=True)
    ]
