"""The tables that are worked out from the recorded ones: by span, area, condition and subject."""

from functools import cached_property
from pathlib import Path

import polars as pl

from gazecue.engine.errors import InputError
from gazecue.recordings.formats.spreadsheet import append_columns, append_rows
from gazecue.recordings.results import areas, scanning
from gazecue.recordings.results.areas import AREA, LOOK_MEASURES
from gazecue.recordings.results.columns import (
    CHANNEL_MEAN,
    LAYOUTS,
    RECORDING_ATTRIBUTE,
    SUBJECT_ATTRIBUTE,
    SUMMARY_TABLES,
    TRIAL_ATTRIBUTE,
    file_of,
)
from gazecue.recordings.results.cue_effects import cue_effects
from gazecue.recordings.results.design import Design, find_factor
from gazecue.recordings.results.spans import SESSION, SPAN, Reader, all_spans

MOST_OBJECTS = 30  # that get columns and time courses of their own; groups always do
AREA_MEASURES = (LOOK_MEASURES[0], "looked_at", "first", "dwell_s", "fixation_count", "visits")
_PREFIXES = (RECORDING_ATTRIBUTE, TRIAL_ATTRIBUTE, SUBJECT_ATTRIBUTE)
_MOST_SIDE_BY_SIDE = 32  # conditions; a spreadsheet holds 16,384 columns
_BY_FACTOR = [layout for layout in SUMMARY_TABLES.values() if layout.find("FACTOR")]
_RESERVED = {"cell", *(name for layout in _BY_FACTOR for name in layout.fixed)}
_USABLE = pl.col("usable") == 1
_DECIMALS = 9  # sums in parallel differ in their last digits from run to run


class Summaries:
    """Works out each summary when it is first asked for."""

    def __init__(self, read: Reader, design: Design) -> None:
        self._read, self._design = read, design
        spans = all_spans(read)
        columns = self._factor_columns(spans)
        self.factors = list(columns)  # what tells conditions apart
        self.cell = ["subject", "span", "period", *self.factors]
        self._traits = [
            name
            for name in spans.columns
            if name.startswith(SUBJECT_ATTRIBUTE) and name not in columns.values()
        ]
        spans = spans.with_columns(
            **{factor: pl.col(column).cast(str) for factor, column in columns.items()},
            period=pl.when(span="period").then("name"),
        )
        # Whole sessions stand in only where the app marked nothing.
        is_averaged = (pl.col("span") != "session") | (pl.col("span") == "session").all()
        self.every_span = spans.with_columns(cell=pl.col("id").min().over(self.cell))
        self.averaged = self.every_span.filter(is_averaged)
        self._cells = self.averaged.unique("cell", maintain_order=True).select("cell", *self.cell)
        self._of_trials = areas.trial_objects(spans, read("trials"))
        self._visits = areas.visits_within(spans, read("visits"), self._of_trials)

    def _factor_columns(self, spans: pl.DataFrame) -> dict[str, str]:
        """Each factor's name in the summaries, with its column among the spans."""
        offered = [name for name in spans.columns if name.startswith(_PREFIXES)]
        offered += [name for name in ("condition", "gaze_source") if spans[name].count()]
        offered += ["recording"]
        named = [name for name in self._design.name_fields if name != "subject"]
        found: dict[str, str] = {}
        for name in self._design.by or ["condition", *named, SUBJECT_ATTRIBUTE + "group"]:
            if column := find_factor(name, offered, _PREFIXES):
                short = column.partition("_")[2] if column.startswith(_PREFIXES) else column
                is_taken = short in (*found, *_RESERVED) or short in spans.columns
                found[column if is_taken else short] = column
            elif self._design.by:
                raise InputError(f"there is no {name!r} to go by; there are {', '.join(offered)}")
        if spans["gaze_source"].drop_nulls().n_unique() > 1:  # they do not measure the same thing
            found["gaze_source"] = "gaze_source"
        return found

    @cached_property
    def _steady(self) -> pl.DataFrame:
        return pl.concat(
            self._read(table).select(*SESSION, "start", "end", "object", movement=pl.lit(table))
            for table in ("fixations", "pursuits")
        )

    @cached_property
    def _objects(self) -> pl.DataFrame:
        return areas.object_measures(self.every_span, self._of_trials, self._visits, self._steady)

    @cached_property
    def _members(self) -> pl.DataFrame:
        return areas.memberships(self._objects, self._of_trials, self._design.groups)

    @cached_property
    def _areas(self) -> pl.DataFrame:
        return areas.area_measures(self._objects, self._members, self._visits, self._steady)

    @cached_property
    def _moves(self) -> pl.DataFrame:
        return scanning.moves(self._visits, "object")

    @cached_property
    def _measures(self) -> pl.DataFrame:
        """Each span with its measures of scanning."""
        measures = scanning.movement_measures(self.every_span, self._read)
        entropies = scanning.entropies(self._objects, self._visits, self._moves)
        measures = measures.join(entropies, "id", "left")
        return self.every_span.join(measures, on="id", maintain_order="left")

    @cached_property
    def _channels(self) -> list[str]:
        names = self.every_span.columns
        return [n for n in names if n.startswith(CHANNEL_MEAN) or n == "pupil_change_mm"]

    @cached_property
    def leading_areas(self) -> pl.DataFrame:
        """Every group, and then the objects that were looked at longest."""
        totals = (
            self._areas.join(self.averaged.filter(_USABLE), on="id", how="semi")
            .group_by(AREA)
            .agg(pl.sum("dwell_s").round(6))
            .sort("is_group", "dwell_s", "area", descending=[True, True, False])
        )
        return pl.concat([totals.filter(is_group=1), totals.filter(is_group=0).head(MOST_OBJECTS)])

    @cached_property
    def spans(self) -> pl.DataFrame:
        columns = [*LAYOUTS["spans"].fixed, *self._channels, *self.factors]
        return _rounded(self._measures.select(*dict.fromkeys(columns)))

    @cached_property
    def areas(self) -> pl.DataFrame:
        keys = self.every_span.select(*dict.fromkeys(["id", *SPAN, "usable", *self.factors]))
        table = self._areas.join(keys, on="id").sort(
            "id", "is_group", "area", descending=[False, True, False]
        )
        return _rounded(table.select(*dict.fromkeys([*LAYOUTS["areas"].fixed, *self.factors])))

    @cached_property
    def by_condition(self) -> pl.DataFrame:
        means = [*LAYOUTS["by_condition"].fixed[5:], *self._channels]
        table = (
            self._measures.join(self.averaged, on="id", how="semi")
            .group_by("cell")
            .agg(
                pl.col(self._traits).drop_nulls().first(),
                _USABLE.sum().cast(int).alias("used"),
                (~_USABLE).sum().cast(int).alias("left_out"),
                pl.col(means).filter(_USABLE).mean(),
            )
        )
        by_area = (
            self._areas.join(self.averaged.filter(_USABLE).select("id", "cell"), on="id")
            .group_by("cell", *AREA)
            .agg(
                pl.mean(LOOK_MEASURES[0]),
                pl.col("first", *LOOK_MEASURES[1:]).fill_null(0).mean(),
                looked_at=pl.col("visits").is_not_null().mean(),
            )
        )
        for area in self.leading_areas["area"]:
            named = {f"{area}_{measure}": measure for measure in AREA_MEASURES}
            table = table.join(by_area.filter(area=area).select("cell", **named), "cell", "left")
        return self._with_cells(table)

    @cached_property
    def by_subject(self) -> pl.DataFrame:
        """`by_condition` with each subject's conditions side by side, for repeated measures."""
        long, keys = self.by_condition, self.cell[1:]
        most = long.group_by("subject").agg(pl.col(keys).n_unique()).max()
        varying = [key for key in keys if (most[key][0] or 0) > 1]
        between = [name for name in (*self.factors, *self._traits) if name not in varying]
        table = long.group_by("subject", maintain_order=True).agg(pl.col(between).first())
        measures = [name for name in long.columns if name not in (*self.cell, *self._traits)]
        if not varying:
            return long.select("subject", *between, *measures)
        if long.select(varying).n_unique() > _MOST_SIDE_BY_SIDE:
            return table
        parts = []
        for levels, rows in long.sort(varying).partition_by(varying, as_dict=True).items():
            suffix = ".".join(str(level) for level in levels if level is not None) or "none"
            rows = table.select("subject").join(rows, "subject", "left", maintain_order="left")
            parts.append([rows[name].alias(f"{name}.{suffix}") for name in measures])
        return table.with_columns(column for same in zip(*parts, strict=True) for column in same)

    @cached_property
    def transitions(self) -> pl.DataFrame:
        of_groups = scanning.moves_between_groups(self._visits, self._members)
        both = pl.concat([of_groups.with_columns(is_group=1), self._moves.with_columns(is_group=0)])
        count = pl.col("count")
        table = (
            both.join(self.averaged.filter(_USABLE).select("id", "cell"), on="id")
            .group_by("cell", "is_group", "from", "to")
            .agg(count.sum().cast(int))
            .with_columns(probability=count / count.sum().over("cell", "is_group", "from"))
        )
        return self._with_cells(table.sort("is_group", "from", "to"))

    @cached_property
    def time_course(self) -> pl.DataFrame:
        members = self._members.join(self.leading_areas, on=AREA, how="semi")
        table = scanning.time_course(self.averaged.filter(_USABLE), self._visits, members)
        return self._with_cells(table.sort("is_group", "area", "time_s"))

    @cached_property
    def cue_effects(self) -> pl.DataFrame:
        return _rounded(cue_effects(self._read("guides")))

    def sound(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows of a recorded table that are from subject sessions with usable gaze."""
        usable = self.every_span.filter(usable=1)
        return rows.join(usable, on=SESSION, how="semi", maintain_order="left")

    def write(self, folder: Path) -> None:
        """Write each summary that has rows."""
        for name in SUMMARY_TABLES:
            if len(table := getattr(self, name)):
                path = folder / file_of(name)
                append_rows(path, [table.columns])
                for some in table.iter_slices():
                    append_columns(path, [column.to_list() for column in some])

    def _with_cells(self, table: pl.DataFrame) -> pl.DataFrame:
        return _rounded(
            self._cells.join(table, on="cell", maintain_order="left_right").drop("cell")
        )


def _rounded(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.selectors.float().round(_DECIMALS))
