"""Fits a model that the engine can use to a table of trials."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from gazecue.engine.errors import InputError
from gazecue.engine.fitting.trial_fit import TrialFit, fit_trials
from gazecue.engine.fitting.trial_rows import DEPTH, ECCENTRICITY, SIZE
from gazecue.engine.model.group import GroupModel
from gazecue.recordings.fitting.selection import Selection, find_column, select_trials
from gazecue.recordings.results.tables import FEATURE


@dataclass(frozen=True)
class Terms:
    """What the model weighs besides eccentricity."""

    size: bool = True
    depth: bool = False
    features: tuple[str, ...] = ()

    def columns(self, table: pl.DataFrame) -> list[str]:
        features = [
            find_column(table, name.removeprefix(FEATURE), [FEATURE]) for name in self.features
        ]
        return [ECCENTRICITY, *[SIZE] * self.size, *[DEPTH] * self.depth, *dict.fromkeys(features)]


class FittedModel(NamedTuple):
    """A fitted model, with its statistics and the trials that it used."""

    model: GroupModel
    fit: TrialFit
    selection: Selection


def fit_model(table: pl.DataFrame, terms: Terms, keep: Collection[str] = ()) -> FittedModel:
    columns = terms.columns(table)
    selection = select_trials(table, columns, keep)
    try:
        fit = fit_trials(selection.looks, columns)
    except InputError as error:
        reasons = ", ".join(f"{why}: {count}" for why, count in selection.left_out().items())
        left_out = f" Trials left out: {reasons}." if reasons else ""
        option = " (--no-size)" if str(error).startswith(SIZE) else ""
        raise InputError(f"{error}{option}.{left_out} No model was saved") from None
    weights = {each.term: each.estimate for each in fit.estimates}
    features = {name.removeprefix(FEATURE): name for name in columns if name.startswith(FEATURE)}
    geometry = {"eccentricity": ECCENTRICITY, "size": SIZE, "depth": DEPTH}
    model = GroupModel.from_coefficients(
        eccentricity=weights[ECCENTRICITY],
        size=weights.get(SIZE, 0.0),
        depth=weights.get(DEPTH, 0.0),
        features={name: weights[column] for name, column in features.items()},
        ranges={name: fit.ranges[column] for name, column in geometry.items() if column in weights},
        feature_ranges={name: fit.ranges[column] for name, column in features.items()},
        trials=fit.trials,
        eccentricity_from=table["eccentricity_from"][0] if "eccentricity_from" in table else None,
    )
    return FittedModel(model, fit, selection)
