"""Scores a model's odds against the shares seen, as in the first paper's Tables II to IV.

Each trial is predicted from its own features, and a measured condition by the mean of those odds.
MSE and RMSE compare that with its share. Accuracy, precision, recall and F1 are of its majority,
with tied conditions skipped, and p is from a one-sided binomial test against guessing. Log-loss is
over trials, in nats.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import bdtrc

from gazecue.engine.fitting.conditions import ODDS, by_measured_features
from gazecue.engine.fitting.logit import Indices, log_odds, starts_of
from gazecue.engine.fitting.trial_rows import GEOMETRY, contests_of, numbers_of
from gazecue.engine.geometry.candidates import Candidate
from gazecue.engine.model.group import GroupModel
from gazecue.engine.samples import Floats

_TIE = 1e-9
LEAST_CHANCE = 1e-12
_BINS = 10


class Scores(NamedTuple):
    """How well one model predicted a set of conditions."""

    conditions: int
    tied: int  # conditions with no majority, which the five measures from `accuracy` on skip
    mse: float
    rmse: float
    log_loss: float  # nats a trial
    accuracy: float | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    p: float | None = None  # of guessing at least as many majorities


def linear_odds(rows: pl.DataFrame, weights: Mapping[str, float]) -> Floats:
    """Return each row's odds under these weights."""
    contests = contests_of(rows, list(weights), "share")
    scores = contests.features @ list(weights.values())
    return np.exp(log_odds(scores, contests.contest, contests.starts))


def model_odds(rows: pl.DataFrame, model: GroupModel) -> Floats:
    """What the engine's own model gives for each contest's features."""
    features = [name for name in rows.columns if name.startswith("feature_")]
    names = [name.removeprefix("feature_") for name in features]
    conditions: dict[int, list[Candidate]] = {}
    for contest, id, eccentricity, size, depth, *values in rows.select(
        "contest", "object", *GEOMETRY, *features
    ).iter_rows():
        known = {name: value for name, value in zip(names, values, strict=True) if value}
        candidate = Candidate(id, eccentricity, size, depth, features=known)
        conditions.setdefault(contest, []).append(candidate)
    return np.array([chance for objects in conditions.values() for chance in model.odds(objects)])


def score(rows: pl.DataFrame, odds: Floats) -> Scores | None:
    """Score odds against the rows' shares. Conditions with NaN are skipped; None if all are."""
    rows, odds = rows.filter(np.isfinite(odds)), odds[np.isfinite(odds)]
    if rows.is_empty():
        return None
    contest = numbers_of(rows, "contest")
    starts = starts_of(contest)
    share, trials = rows["share"].to_numpy(), rows["trials"].to_numpy()
    objects = np.bincount(contest)
    mse = float(np.mean(np.bincount(contest, (odds - share) ** 2) / objects))
    surprise = -np.log(np.maximum(odds, LEAST_CHANCE))
    log_loss = float((trials * share) @ surprise / trials[starts].sum())
    seen, decided = _winners(share, contest, starts)
    predicted, _ = _winners(odds, contest, starts)  # even odds name A, which is as good as a guess
    errors = Scores(len(starts), int((~decided).sum()), mse, mse**0.5, log_loss)
    if not decided.any():
        return errors
    seen, predicted = seen[decided], predicted[decided]
    right = int((seen == predicted).sum())
    # Among more objects there is no "A" and "B" to be the classes.
    precision, recall, f1 = _by_class(seen, predicted) if objects.max() == 2 else [None] * 3
    guess = float(np.mean(1 / objects[decided]))
    p = float(bdtrc(right - 1, len(seen), guess))
    return errors._replace(
        accuracy=right / len(seen), precision=precision, recall=recall, f1=f1, p=p
    )


def score_trials(looks: pl.DataFrame, odds: Floats) -> Scores | None:
    """Score each trial's own odds: log-loss by trial, and the rest by each condition's mean."""
    looks = looks.with_columns(pl.Series(ODDS, odds)).filter(np.isfinite(odds))
    if looks.is_empty():
        return None
    rows = by_measured_features(looks)[0].rows
    scores = score(rows, rows[ODDS].to_numpy())
    won = looks.filter(first=1)[ODDS].to_numpy()
    log_loss = float(-np.log(np.maximum(won, LEAST_CHANCE)).mean())
    return scores and scores._replace(log_loss=log_loss)


def calibration(rows: pl.DataFrame, odds: Floats) -> pl.DataFrame:
    """For each tenth of the scale: the mean `predicted` chance, the share `seen`, and `trials`."""
    trials = pl.col("trials")
    return (
        rows.with_columns(odds=odds)
        .filter(pl.col("odds").is_finite())
        .group_by(bin=(pl.col("odds") * _BINS).floor().clip(0, _BINS - 1))
        .agg(
            predicted=(pl.col("odds") * trials).sum() / trials.sum(),
            seen=(pl.col("share") * trials).sum() / trials.sum(),
            trials=trials.sum(),
        )
        .sort("bin")
    )


def _winners(values: Floats, contest: Indices, starts: Indices) -> tuple[Indices, NDArray[np.bool]]:
    """Each contest's first slot with the largest value, and whether it is alone in that."""
    leads = values >= np.maximum.reduceat(values, starts)[contest] - _TIE
    rows = np.where(leads, np.arange(len(values)), len(values))
    return np.minimum.reduceat(rows, starts) - starts, np.bincount(contest, leads) == 1


def _by_class(seen: Indices, predicted: Indices) -> list[float]:
    """Return the precision, recall and F1 of A and of B, weighted by how often each won.

    The paper does not say how it averages; in its tables recall equals accuracy, as it does here.
    """
    won, named = np.bincount(seen, minlength=2), np.bincount(predicted, minlength=2)
    right = np.bincount(seen[seen == predicted], minlength=2)
    return [
        float(np.average(right / np.maximum(total, 0.5), weights=won))
        for total in (named, won, (named + won) / 2)
    ]
