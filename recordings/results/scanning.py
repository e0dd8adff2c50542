"""How gaze moved in each span: rates, entropy, transitions and the time course of looks."""

import math

import numpy as np
import polars as pl

from gazecue.recordings.results.areas import AREA, area_visits
from gazecue.recordings.results.spans import Reader, within

NO_GROUP = "(other)"
_STEPS_S = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60)
_MOST_MOMENTS = 200


def movement_measures(spans: pl.DataFrame, read: Reader) -> pl.DataFrame:
    """Each span's rates and means, from the eye movements that began in it."""

    def began(table: str, **measures: pl.Expr) -> pl.DataFrame:
        inside = within(spans, read(table)).filter(pl.col("start") >= pl.col("onset"))
        return inside.group_by("id").agg(**{table: pl.len()}, **measures)

    is_whole = pl.col("truncated") == 0
    is_sound = is_whole & pl.col("suspect").ne_missing(1)
    table = spans.select("id", duration_s=pl.coalesce("sampled_s", "duration_s"))
    for part in (
        began("fixations", fixation_duration_s=pl.col("duration_s").filter(is_whole).mean()),
        began("saccades", saccade_amplitude_deg=pl.col("amplitude_deg").filter(is_sound).mean()),
        began("blinks"),
    ):
        table = table.join(part, on="id", how="left")
    length_s = pl.col("duration_s").replace(0, None)
    return table.select(
        "id",
        "fixation_duration_s",
        "saccade_amplitude_deg",
        fixations_per_s=pl.col("fixations").fill_null(0) / length_s,
        blinks_per_min=60 * pl.col("blinks").fill_null(0) / length_s,
    )


def moves(visits: pl.DataFrame, column: str) -> pl.DataFrame:
    """How often, in each span, a visit to one value of `column` was followed by one to another."""
    visits = visits.filter(~pl.col("holds_others"))
    pairs = visits.select("id", pl.col(column).shift().over("id").alias("from"), to=column)
    return pairs.filter(pl.col("from") != pl.col("to")).group_by(pl.all()).len("count")


def moves_between_groups(visits: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """As `moves`. A visit in several groups, its wholes' included, stands for that combination."""
    visits = visits.with_row_index("row")
    own = visits.join(members.filter(is_group=1), on=["id", "object"])
    # The visits that a whole's holds are the rows after it that end no later.
    until = pl.col("end").cum_max().over("id", "area")
    wholes = own.filter("holds_others").sort("row").select("id", "row", "area", until=until)
    later = visits.join(wholes.select("id", "area").unique(), on="id").sort("row")
    held = later.join_asof(wholes, on="row", by=["id", "area"], check_sortedness=False)
    found = [
        each.select("row", "area") for each in (own, held.filter(pl.col("end") <= pl.col("until")))
    ]
    groups = pl.concat(found).group_by("row").agg(pl.col("area").unique().sort().str.join(" & "))
    visits = visits.join(groups, on="row", how="left", maintain_order="left")
    return moves(visits.with_columns(pl.col("area").fill_null(NO_GROUP)), "area")


def entropies(objects: pl.DataFrame, visits: pl.DataFrame, between: pl.DataFrame) -> pl.DataFrame:
    """Each span's two entropies, from its objects' dwell and the moves `between` them."""
    twice_s = (pl.col("end") - pl.col("start")).filter("holds_others").sum()
    objects = objects.join(
        visits.group_by("id", "object").agg(twice_s=twice_s), on=["id", "object"], how="left"
    ).with_columns(dwell_s=(pl.col("dwell_s") - pl.col("twice_s").fill_null(0)).round(5))
    share = pl.col("dwell_s") / pl.sum("dwell_s")
    stationary = (
        objects.filter(pl.col("dwell_s") > 0)
        .group_by("id")
        .agg(stationary_entropy_bits=(share * (1 / share).log(2)).sum())
    )
    count = pl.col("count")
    transition = (
        between.sort("id", "from", "to")
        .with_columns(bits=(count.sum().over("id", "from") / count).log(2))
        .group_by("id")
        .agg(transition_entropy_bits=(count * pl.col("bits")).sum() / count.sum())
    )
    return stationary.join(transition, on="id", how="left")


def time_course(spans: pl.DataFrame, visits: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """For each `cell` of spans, area and moment: the spans then open, and the share visiting it."""
    # A few spans that were never ended must not coarsen the rest.
    usual_s = pl.col("duration_s").quantile(0.95, "higher").over("span", "period")
    spans = spans.filter(pl.col("start").is_not_null()).with_columns(usual_s=usual_s)
    steps_s = [
        next((s for s in _STEPS_S if s * _MOST_MOMENTS >= usual), math.ceil(usual / _MOST_MOMENTS))
        for usual in spans["usual_s"]
    ]
    spans = spans.select(
        "id",
        "cell",
        "usual_s",
        "duration_s",
        step_s=pl.Series(steps_s, dtype=pl.Float64, strict=False),
    )

    def count(rows: pl.DataFrame, start: pl.Expr, end: pl.Expr, name: str) -> pl.DataFrame:
        """How many of the rows hold each moment, which is the middle of a step."""
        first, last = (
            rows.with_columns(at=(pl.min_horizontal(t, "usual_s") / pl.col("step_s") - 0.5).ceil())
            .get_column("at")
            .cast(int)
            .to_numpy()
            for t in (start, end)
        )
        keys = rows.select("cell", *AREA, "step_s")
        groups = keys.unique(maintain_order=True).with_row_index("key")
        key = keys.join(groups, on=keys.columns, maintain_order="left")["key"].to_numpy()
        width = int(last.max(initial=0)) + 1
        changes = np.zeros((len(groups), width), np.int64)
        np.add.at(changes, (key, first), 1)
        np.add.at(changes, (key, last), -1)
        held = changes.cumsum(axis=1)
        row, moment = held.nonzero()
        return groups[row].drop("key").with_columns(moment=moment, **{name: held[row, moment]})

    offered = spans.join(members.select("id", *AREA).unique(), on="id")
    seen = area_visits(visits, members).filter(~pl.col("is_repeat")).join(spans, on="id")
    onset = pl.col("onset")
    open_then = count(offered, pl.lit(0.0), pl.col("duration_s"), "spans")
    visiting = count(seen, pl.col("start") - onset, pl.col("end") - onset, "visiting")
    return open_then.join(visiting, on=["cell", *AREA, "step_s", "moment"], how="left").select(
        "cell",
        *AREA,
        time_s=((pl.col("moment") + 0.5) * pl.col("step_s")).round(6),
        spans="spans",
        share=pl.col("visiting").fill_null(0) / pl.col("spans"),
    )
