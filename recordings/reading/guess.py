"""Tries the readings that an unknown log allows, and ranks them by the check of plausibility."""

from pathlib import Path

import msgspec
import numpy as np

from gazecue.adapters.devices.advice import unknown_stream
from gazecue.adapters.devices.recognise import readers_of
from gazecue.engine.errors import InputError
from gazecue.engine.settings import settings_from
from gazecue.engine.streams.channels import listing
from gazecue.engine.streams.evidence import Evidence
from gazecue.engine.streams.excerpt import Signal
from gazecue.engine.streams.judge import Judge
from gazecue.engine.streams.plausibility import Finding, check
from gazecue.engine.streams.readings import SettingsTable, as_toml
from gazecue.recordings.formats.delimited import TableText
from gazecue.recordings.reading.csv_log import Clock, describe_log, read_log
from gazecue.recordings.reading.guess_columns import possible_tables, scaled_view_deg
from gazecue.recordings.reading.row_kinds import sort_rows

_BYTES = 4 << 20  # some minutes
_MOST_MENDS = 4
_EYES, _VIEW = ("gaze", "left", "right"), "field_of_view_deg"
_VIEW_FACTORS = (1.0, 0.6, 0.35, 1.6)  # from 100°: 71°, 45° and 125°


class Guess(msgspec.Struct):
    """One reading of an unknown log, and what speaks for it."""

    table: SettingsTable
    head_turns: int
    holds: int  # of those, in which gaze stays on its target
    off_centre_deg: float
    is_confirmed: bool  # by head turns
    objection: str | None = None
    doubt: str | None = None  # other readings that fit as well

    def summary(self) -> str:
        parts = {
            key: self.table[key] for key in ("gaze", "left", "right", "head") if key in self.table
        }
        read = [
            f"{key}: {form} {part[form][0]}"
            for key, part in parts.items()
            for form in part
            if form in ("direction", "quaternion", "angles", "matrix", "viewport")
        ]
        frame = "in the world" if self.table.get("frame") == "world" else "relative to the head"
        fit = f"holds its target in {self.holds} of {self.head_turns} head turns"
        verdict = self.objection or (fit if self.head_turns else "is within the eye's range")
        return (
            f"{', '.join(read)}; gaze {frame} {'cannot be right: ' * bool(self.objection)}{verdict}"
        )

    def settings_text(self) -> str:
        """The guess as a settings file, with what remains open."""
        doubt = (
            "# Head turns support it, but a mirror of both gaze and head would look the same."
            if self.is_confirmed
            else "# No head turns confirm it, so left and right, or up and down, may be swapped."
        )
        return f"{f'# {self.doubt}.' if self.doubt else doubt}\n{as_toml([self.table])}"


def _with_view(table: SettingsTable, factor: float) -> SettingsTable:
    """A table whose viewports are this many times as wide and high."""
    return table | {
        key: eye | {_VIEW: [scaled_view_deg(v, factor) for v in eye[_VIEW]]}
        for key in _EYES
        if _VIEW in (eye := table.get(key, {}))
    }


def _tried_flat(text: TableText, table: SettingsTable) -> Guess:
    """A reading of 2D gaze, whose field of view is measured if the head turns enough."""
    guess, evidence = max(
        (_tried(text, _with_view(table, factor)) for factor in _VIEW_FACTORS),
        key=lambda each: each[0].holds * each[0].is_confirmed,
    )
    source = "only a usual one"
    if evidence.holds_often:
        source = "measured from head turns"
        for _ in range(2):
            guess, evidence = _tried(text, _with_view(guess.table, evidence.head_by_eye()))
    guess.table["caveat"] = (
        f"the viewport's edges are guessed, and its field of view is {source}; "
        "enter the true ones, then delete this caveat"
    )
    return guess


def _tried(text: TableText, table: SettingsTable) -> tuple[Guess, Evidence]:
    """A reading, after the corrections that the check asks for."""
    doubt = None
    for mends in range(_MOST_MENDS + 1):
        log = read_log(text, settings_from({"streams": [table]}), Clock(), [])[0]
        times = np.maximum.accumulate(log.stamps)
        gaze, *heads = (
            Signal(r, times, log.values) for r in readers_of(log.description, log.mapping)
        )
        head = heads[0] if heads else None
        findings = [sort_rows(each, gaze.reader, text) for each in check(gaze, head)]
        stop = next((each for each in findings if each.stops_analysis), None)
        if not stop or not stop.tables or mends == _MOST_MENDS:
            break
        table = table | {key: value for key, value in stop.tables[0].items() if key != "name"}
        doubt = "".join(stop.text.partition("It may be")[1:]) or doubt
        if stop.code == "zigzag":
            del table["gaze"]
    evidence = Judge(gaze, head).as_given
    objection = stop.text if stop else None if len(evidence.eyes) else "no sample is valid"
    counts = evidence.turns, evidence.holds, evidence.off_centre_deg, evidence.holds_often
    return Guess(table, *counts, objection, doubt), evidence


def guess_log(path: Path) -> list[Guess]:
    """The readings of a log that no mapping reads, the most plausible first."""
    text = TableText(path, may_be_cut=True, limit=_BYTES)
    table = text.whole()
    written = table.cells.columns
    table.split_vectors()
    guesses: list[Guess] = []
    errors: list[InputError] = []
    for possible in possible_tables(table):
        eye = next(possible[key] for key in _EYES if key in possible)
        label = next(iter(eye.values()))[0]
        selector = {"labels": [possible["time"], label if label in written else label[:-2]]}
        for frame in ({}, {"frame": "world"}) if "head" in possible else ({},):
            try:
                whole = selector | frame | possible
                guess = _tried_flat(text, whole) if _VIEW in eye else _tried(text, whole)[0]
            except InputError as error:
                errors.append(error)
                continue
            if guess.summary() not in map(Guess.summary, guesses):
                guesses.append(guess)
    if not guesses and (in_cell := [error for error in errors if ", line " in str(error)]):
        raise in_cell[0]
    if any("head" not in guess.table for guess in guesses):  # then no label names a head
        # A copy of the gaze would pass for one, in the world or in a mirror.
        guesses = [
            guess
            for guess in guesses
            if "head" not in guess.table
            or (guess.is_confirmed and not guess.table.keys() & {"frame", "axes"})
        ]
    most = max((guess.holds for guess in guesses if not guess.objection), default=0)
    least_deg = min((g.off_centre_deg for g in guesses if not g.objection), default=0)
    # Readings that fit about as well as the best keep the order in which the labels put them.
    return sorted(
        guesses,
        key=lambda g: (
            bool(g.objection),
            g.holds < 0.8 * most - 3,
            g.off_centre_deg > 2 * least_deg + 10,
        ),
    )


def only_reading(path: Path) -> Finding | None:
    """How to read a log that holds just a time and a gaze direction, and so leaves no choice."""
    table = TableText(path, may_be_cut=True, limit=_BYTES).whole()
    table.split_vectors()
    columns = [label for label in table.cells.columns if f"{label}.x" not in table.cells.columns]
    guesses = guess_log(path) if len(columns) == 4 else []
    if len(guesses) != 1 or guesses[0].objection or "axes" in guesses[0].table:
        return None
    if [*guesses[0].table.get("gaze", ())] != ["direction"]:
        return None
    text = (
        "no mapping knows this log, but it holds only a time and a gaze direction. Nothing in it "
        "confirms that x points right and y up"
    )
    return Finding("guessed", "mendable", text, [guesses[0].table])


def unknown_log(path: Path) -> str:
    """Say that no mapping reads a log, with the best guess at one."""
    description = describe_log(TableText(path, may_be_cut=True, limit=_BYTES).whole())
    best = next((guess for guess in guess_log(path) if not guess.objection), None)
    if best is None:
        return unknown_stream(description)
    return (
        f"'{description.name}' is in no layout that gazecue knows.\n"
        f"Its columns are {listing(description)}.\n"
        "This is the most plausible reading. `gazecue streams LOG --save FILE.toml` saves it for "
        f"--config, with a picture to judge it by.\n\n{best.settings_text()}"
    )
