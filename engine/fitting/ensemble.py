"""The first paper's stacking ensemble, and its comparison with the GLM on conditions never seen.

The paper does not name its learners; these are ours. They are stacked under a non-negative linear
fit, and a condition's mirror images are held out together.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, StackingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gazecue.engine.errors import InputError
from gazecue.engine.fitting.glm import pair_weights
from gazecue.engine.fitting.logit import Indices
from gazecue.engine.fitting.scores import linear_odds
from gazecue.engine.samples import Floats

FOLDS = 5
MIN_CONDITIONS = 20
_INNER_FOLDS = 3
_MARGIN = 0.01  # a regressor can stray to 0, 1 or beyond, where log-loss has no value


class Ensemble:
    """Predicts the shares of two-object conditions, from rows that keep each pair together."""

    def __init__(self, rows: pl.DataFrame, terms: Sequence[str], seed: int = 0) -> None:
        self._terms = terms
        inner = _folds(len(rows), _INNER_FOLDS, seed)
        trees = ExtraTreesRegressor(30, min_samples_leaf=3, random_state=seed)
        boosting = GradientBoostingRegressor(n_estimators=40, learning_rate=0.15, random_state=seed)
        neighbours = make_pipeline(StandardScaler(), KNeighborsRegressor(7))
        self._stack = StackingRegressor(
            [("trees", trees), ("boosting", boosting), ("neighbours", neighbours)],
            LinearRegression(positive=True),
            cv=[
                (np.flatnonzero(inner != fold), np.flatnonzero(inner == fold))
                for fold in range(_INNER_FOLDS)
            ],
        ).fit(self._inputs(rows), rows["share"].to_numpy())

    def odds(self, rows: pl.DataFrame) -> Floats:
        """Return each row's odds, averaged both ways round to sum to 1. NaN if not in a pair."""
        is_pair = rows.select(pl.len().over("contest") == 2).to_series()
        odds = np.full(len(rows), np.nan)
        if is_pair.any():
            shares = self._stack.predict(self._inputs(rows.filter(is_pair)))
            odds[is_pair.to_numpy()] = (shares + 1 - _swapped(shares)) / 2
        return np.clip(odds, _MARGIN, 1 - _MARGIN, out=odds)

    def _inputs(self, rows: pl.DataFrame) -> Floats:
        own = rows.select(self._terms).to_numpy()
        return np.hstack([own, _swapped(own)])


def held_out_odds(rows: pl.DataFrame, terms: Sequence[str], seed: int = 0) -> dict[str, Floats]:
    """Return each model's odds for each row, from a fit that did not see its condition."""
    if len(rows) < 2 * MIN_CONDITIONS:
        raise InputError(f"it needs {MIN_CONDITIONS} two-object conditions")
    folds = _folds(len(rows), FOLDS, seed)
    glm, ensemble = np.empty((2, len(rows)))
    for fold in range(FOLDS):
        held = folds == fold
        seen, unseen = rows.filter(~held), rows.filter(held)
        glm[held] = linear_odds(unseen, dict(zip(terms, pair_weights(seen, terms), strict=True)))
        ensemble[held] = Ensemble(seen, terms, seed).odds(unseen)
    return {"GLM": glm, "ensemble": ensemble}


def _folds(rows: int, count: int, seed: int) -> Indices:
    """Give each row a random fold, the same for both rows of a pair."""
    return np.repeat(np.random.default_rng(seed).permutation(rows // 2) % count, 2)


def _swapped(values: Floats) -> Floats:
    return values.take(np.arange(len(values)) ^ 1, axis=0)
