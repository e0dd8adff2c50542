"""The report's section on guides: how they ended, what cues did, and what the model learnt."""

from collections.abc import Iterator

import polars as pl

from gazecue.dashboards.report.outline import Folded, Part, Section, Table, counted, number
from gazecue.engine.cues.messages import ACTIONS
from gazecue.recordings.results.results import Results

_OUTCOMES = {"drew_next_look": "the next look", "looked": "a look in time"}
_UNITS = {
    "grow": "doubling, beyond its size",
    "move": "moving 10°, beyond its place",
    "highlight": "a highlight of 1",
    "turn": "the way to turn",
}
_Z_95 = 1.96


def cue_sections(results: Results) -> Iterator[Section]:
    guides = results.table("guides")
    if guides.is_empty():
        return
    usable = guides.filter(usable=1)
    about = (
        f"Of {counted(len(usable), 'guide')} in usable sessions, {usable['looked'].sum():,} ended "
        f"in a look, {usable['planned'].null_count():,} never had a cue to show, and "
        f"{usable['withheld'].sum():,} were withheld."
    )
    parts = [about, *_effects(results.table("cue_effects")), *_strengths(usable)]
    yield Section("Guides and their cues", parts)


def _effects(effects: pl.DataFrame) -> list[Part]:
    if effects.is_empty():
        return ["To measure what cues do, let guides withhold a random share of them (withhold)."]
    rows = [
        [
            f"{row['cue']}, {row['withhold']:.0%} withheld",
            _OUTCOMES[row["outcome"]],
            f"{number(row['shown_share'], '.0%')} of {row['shown']:,}",
            f"{number(row['withheld_share'], '.0%')} of {row['withheld']:,}",
            _interval("+.0%", *(row["difference" + end] for end in ("", "_low", "_high"))),
            _interval("+.2f", *(row["log_odds" + end] for end in ("", "_low", "_high"))),
        ]
        for row in effects.iter_rows(named=True)
    ]
    return [
        Table(["first cue", "drew", "shown", "withheld", "difference", "log-odds"], rows, 2),
        "Shown guides are compared with those that a random draw withheld, by the first cue that "
        "each had or would have had, and with all that followed it. Differences are in percentage "
        "points. In brackets are 95% intervals, Newcombe's and the adjusted logit, which hold for "
        "these subjects and guides.",
    ]


def _strengths(guides: pl.DataFrame) -> list[Part]:
    rows = []
    for action in ACTIONS:
        used = guides.filter(pl.col("planned").str.contains(action), withheld=0)
        latest = guides.join(used, on="subject", how="semi", maintain_order="left")
        latest = latest.drop_nulls(f"{action}_sd").unique(
            "subject", keep="last", maintain_order=True
        )
        for subject, mean, sd in latest.select(
            "subject", f"{action}_log_odds", f"{action}_sd"
        ).rows():
            worth = _interval("+.2f", mean, mean - _Z_95 * sd, mean + _Z_95 * sd)
            rows.append([subject, _UNITS[action], worth])
    about = (
        "What each subject's last guide took one unit of a cue to be worth, with 95% intervals. "
        "They take the model's odds without a cue as true, and include earlier subjects' evidence. "
        "A model that does not learn keeps those that it started with."
    )
    table = Table(["subject", "cue", "log-odds"], rows, 2)
    return [Folded("Strengths as learnt", [about, table])] if rows else []


def _interval(style: str, value: float | None, low: float | None, high: float | None) -> str:
    if value is None:
        return "-"
    return f"{number(value, style)} ({number(low, style)} to {number(high, style)})"
