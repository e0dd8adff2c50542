"""The first paper's two data sets: the share of first looks that each object of a condition drew.

Castellana, Hu, Gutierrez and Kaufman, sections III-A (nominal levels) and IV-B (measured ones).

A nominal condition is the trials with the same levels. A measured one is those with the same name,
objects and levels, averaged; a trial that names none is its own. A is the object with the lower
levels in the first, and the one whose id sorts first in the second.
"""

from dataclasses import dataclass, replace

import polars as pl

from gazecue.engine.fitting.trial_rows import (
    DEPTH,
    ECCENTRICITY,
    GEOMETRY,
    NOMINAL,
    is_complete,
    numbered,
)

ODDS = "scored_odds"  # a column for one model's odds, which a condition averages
MAX_LEVELS = 8  # of a factor
_FENCE_IQR = 1.5
MIXED_SD_DEG = 5.0  # half the step between the paper's levels


@dataclass(frozen=True)
class Conditions:
    """Trials grouped into conditions. `contest` numbers a condition, and `slot` its objects."""

    rows: pl.DataFrame  # one for each slot: its mean features, `share`, `trials` and `alike`
    looks: pl.DataFrame  # the trials' rows behind them; `row` points into `rows`
    split: int = 0  # names that stood for several layouts, whose trials are each a condition

    def __len__(self) -> int:
        return self.rows["contest"].n_unique()

    def pairs(self) -> "Conditions":
        """Return the conditions with two objects, which are all that the paper's methods take."""
        return _summarise(self.looks.filter(pl.col("slot").max().over("contest") == 1))


def by_nominal_levels(looks: pl.DataFrame) -> Conditions | None:
    """Group trials by their design's levels, whichever object bore which.

    None if the design is unknown. A table of few or fixed values is taken to hold levels.
    """
    if is_complete(looks, *NOMINAL):
        looks = looks.with_columns(
            pl.col(nominal).alias(name) for nominal, name in zip(NOMINAL, GEOMETRY, strict=True)
        )
    elif not _holds_levels(looks):
        return None
    looks = looks.with_columns(level=pl.struct(GEOMETRY).rank("dense"))
    alike = pl.col("level").n_unique().over("contest") == 1
    return _summarise(_group_trials(looks.with_columns(alike=alike), order="level", same="level"))


def by_measured_features(looks: pl.DataFrame) -> tuple[Conditions, pl.DataFrame]:
    """Group trials by condition, and also return those dropped for an outlying eccentricity."""
    conditions, outliers = _by_name(looks, pl.col("condition"))
    spread = pl.col(ECCENTRICITY).std().over("contest", "slot")
    mixed = conditions.looks.filter(spread > MIXED_SD_DEG)["condition"].unique().to_list()
    if mixed:  # their mean would describe none of their trials
        name = pl.when(~pl.col("condition").is_in(mixed)).then("condition")
        conditions, outliers = _by_name(looks, name)
    return replace(conditions, split=len(mixed)), outliers


def _by_name(looks: pl.DataFrame, name: pl.Expr) -> tuple[Conditions, pl.DataFrame]:
    # A name is not enough: it may stand for other objects, or swapped levels, in other trials.
    name = name.fill_null(pl.format("\n{}", "contest"))
    levels = NOMINAL if is_complete(looks, *NOMINAL) else ()
    looks = looks.with_columns(kind=pl.struct(name, "object", *levels).rank("dense"), alike=False)
    looks = _group_trials(looks, order="object", same="kind")
    angle = pl.col(ECCENTRICITY)
    low, high = (angle.quantile(q, "linear").over("contest", "slot") for q in (0.25, 0.75))
    margin = _FENCE_IQR * (high - low) + 1e-4  # degrees: rounding makes no outlier
    looks = looks.with_columns(outlier=~angle.is_between(low - margin, high + margin))
    looks = looks.with_columns(pl.col("outlier").any().over("trial_key"))
    return _summarise(looks.filter(~pl.col("outlier"))), looks.filter("outlier", slot=0)


def mirrored(pairs: Conditions) -> pl.DataFrame:
    """Return a row with each object of a pair as A. Like objects give one row, at 50%."""
    other = {f"B_{name}": pl.col(name).reverse().over("contest") for name in GEOMETRY}
    return (
        pairs.rows.with_columns(**other)
        .filter(~pl.col("alike") | (pl.col("slot") == 0))
        .rename({name: f"A_{name}" for name in GEOMETRY})
        .select(
            *("contest", "condition"),
            *(f"{side}_{name}" for side in "AB" for name in GEOMETRY),
            *("share", "trials"),
        )
    )


def _holds_levels(looks: pl.DataFrame) -> bool:
    """Whether the features were set by a design, since measured ones never repeat exactly."""
    if 0 < looks[DEPTH].null_count() < len(looks):
        return False
    if all(looks[name].n_unique() <= MAX_LEVELS for name in GEOMETRY):
        return True
    places = looks.n_unique(["condition", "object"])
    return looks.n_unique(["condition", *GEOMETRY]) <= places < len(looks)


def _group_trials(looks: pl.DataFrame, order: str, same: str) -> pl.DataFrame:
    """Trials whose objects, in that order, agree in the column `same` become one contest."""
    looks = looks.sort("contest", order, maintain_order=True).rename({"contest": "trial_key"})
    signatures = (
        looks.group_by("trial_key", maintain_order=True)
        .agg(contest=pl.col(same).cast(str).str.pad_start(10, "0").str.join())
        .with_columns(numbered("contest"))
    )
    return looks.join(signatures, on="trial_key", maintain_order="left").with_columns(
        slot=pl.int_range(pl.len()).over("trial_key")
    )


def _summarise(looks: pl.DataFrame) -> Conditions:
    """Average the trials of each condition."""
    looks = looks.with_columns(
        numbered("contest"), row=pl.struct("contest", "slot").rank("dense") - 1
    )
    averaged = [
        name for name in looks.columns if name in (*GEOMETRY, ODDS) or name.startswith("feature_")
    ]
    rows = (
        looks.group_by("row")
        .agg(
            pl.col("contest", "slot", "condition", "object", "alike").first(),
            pl.col(averaged).mean(),
            share=pl.col("first").mean(),
            trials=pl.len(),
        )
        .sort("row")
        .with_columns(share=pl.when("alike").then(1 / pl.len().over("contest")).otherwise("share"))
    )
    # Sums are taken in no fixed order, and a level must stay exactly itself.
    return Conditions(rows.with_columns(pl.col(*GEOMETRY).round(9)), looks)
