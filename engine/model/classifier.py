"""The built-in model as a river classifier."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from river.base import Classifier

from gazecue.engine.limits import MAX_OBJECTS
from gazecue.engine.model.arithmetic import fill_scores, fill_slopes
from gazecue.engine.model.cue_strengths import CueStrengths
from gazecue.engine.model.feature_table import FeatureTable
from gazecue.engine.model.features import (
    AT_REST,
    GEOMETRY_TERMS,
    OBJECT_PREFIX,
    TERMS,
    Context,
    term_values,
)
from gazecue.engine.model.history import NONE, History
from gazecue.engine.model.protocol import Candidates
from gazecue.engine.model.ranges import unite, widen, with_slack
from gazecue.engine.model.scorer import LinearScorer
from gazecue.engine.model.stored import Layer, Stored, default_start
from gazecue.engine.model.weights import Numbers, Weights
from gazecue.engine.samples import Floats

# A subject's own counts of moves hold much of what is personal, so their weights need move less.
_WITH_LOOKS = 0.5


class Lineup(NamedTuple):
    """The objects that compete, with what stays the same from one moment to the next."""

    ids: Sequence[str]
    features: FeatureTable
    numbers: Numbers  # of `TERMS`, then of the features, then of the objects


class FirstLookClassifier(LinearScorer, Classifier):  # type: ignore[misc]
    """Learns which object draws a look: a conditional logit, trained by AdaGrad.

    `x` maps each object's id to its `Candidate`, and `y` is the id of the one looked at first.
    Each weight is the sum of one that all subjects share and one that is this subject's own.

    Parameters
    ----------
    learning_rate
        Scales the steps of the shared weights.
    personal_rate
        Scales the steps of the subject's own weights.
    start
        The stored model to start from, which is not changed. By default, the paper's coefficients.
    subject
        Whose personal weights to take from `start`.
    """

    weights: Weights
    not_rewound = ("evidence_before",)

    def __init__(
        self,
        learning_rate: float = 1.0,
        personal_rate: float = 0.3,
        start: Stored | None = None,
        subject: str = "",
    ) -> None:
        self.learning_rate = learning_rate
        self.personal_rate = personal_rate
        self.start = start
        self.subject = subject
        start = start or default_start()
        layers = start.shared, start.subjects.get(subject, Layer())
        self.learns_from_looks = start.learns_from == "looks"
        rates = learning_rate, personal_rate * (_WITH_LOOKS if self.learns_from_looks else 1.0)
        super().__init__(Weights(layers, rates), dict(start.ranges))
        self.history = History(self.weights, layers[0].moves, layers[1].moves)
        self.cues = CueStrengths(layers[0].cues, layers[1].cues)
        self.releases = 0  # a lineup holds until this changes
        self._release_at = len(self.weights.numbers) + MAX_OBJECTS
        # For `GroupModel.merge`: these date from the start, or from the last merge.
        self.trials_learnt = self.looks_learnt = 0
        self.evidence_before = dict(start.shared.evidence)
        self.began_as = subject
        # So that no look waits for a kernel to load.
        fill_slopes(np.zeros(0), np.zeros(0), np.zeros((0, 0)), np.zeros((0, 0)), 0, NONE)

    @property
    def _multiclass(self) -> bool:
        return True

    def predict_proba_one(self, x: Candidates) -> dict[str, float]:
        return dict(zip(x, self.odds(list(x.values())), strict=True))

    def learn_one(self, x: Candidates, y: str, context: Context = AT_REST) -> None:
        ids = sorted(x)  # so that the order of the objects changes no digit
        lineup = self.lineup(ids, FeatureTable([x[id].features for id in ids]))
        self._learn(lineup, np.array([term_values(x[id], context) for id in ids]), ids.index(y))
        self.trials_learnt += 1

    def learn_move(
        self,
        lineup: Lineup,
        terms: Floats,
        winner: int,
        left: int,
        absent: list[int],
        scores: Floats | None = None,
    ) -> None:
        """Learn that gaze went from row `left` to row `winner`. The `absent` rows take no part.

        It may use up the `scores`, if the caller has them already.
        """
        self._learn(lineup, terms, winner, left, absent, scores)
        self.looks_learnt += 1

    def lineup(self, ids: Sequence[str], features: FeatureTable) -> Lineup:
        weights = self.weights
        if len(weights.numbers) > self._release_at:
            weights.release(self.history.objects())
            self._release_at = len(weights.numbers) + 2 * MAX_OBJECTS
            self.releases += 1
        named = map(weights.number_of, [*features.terms, *[OBJECT_PREFIX + id for id in ids]])
        return Lineup(ids, features, np.array([*range(len(TERMS)), *named], np.intp))

    def scores(self, lineup: Lineup, terms: Floats) -> Floats:
        """Each object's score, given a row of `TERMS` for each."""
        scores, shares = np.empty(len(terms)), lineup.features.shares(self.ranges)
        fill_scores(scores, terms, shares, self.weights.totals, lineup.numbers)
        return scores

    def are_extrapolated(self, lineup: Lineup, terms: Floats) -> NDArray[np.bool]:
        """`is_extrapolated`, for each row of `terms`."""
        features, outside = lineup.features, np.zeros(len(terms), bool)
        for name in self.ranged_terms():
            values, (low, high) = terms[:, TERMS.index(name)], with_slack(self.ranges.get(name))
            outside |= (values < low) | (values > high)
        if features.terms:
            lows, highs = np.array([with_slack(self.ranges.get(n)) for n in features.terms]).T
            beyond = (features.values < lows) | (features.values > highs)
            outside |= (beyond & features.given).any(1)
        return outside

    def take_layers(self) -> tuple[Layer, Layer]:
        """The shared layer, with only the moves seen since the last call, and the personal one."""
        shared, personal = self.weights.layer(0), self.weights.layer(1)
        shared.moves, personal.moves = self.history.take_moves()
        personal.cues, self.cues.has_learnt = dict(self.cues.own), False
        return shared, personal

    def _term_weights(self) -> list[float]:
        weights: list[float] = self.weights.totals[: len(TERMS)].tolist()
        return weights

    def _learn(
        self,
        lineup: Lineup,
        terms: Floats,
        winner: int,
        left: int = NONE,
        absent: list[int] | None = None,
        scores: Floats | None = None,
    ) -> None:
        if lineup.features.terms:
            widen(self.ranges, lineup.features.spans)
        if scores is None or lineup.features.terms:
            scores = self.scores(lineup, terms)
        slopes = np.zeros(len(lineup.numbers))
        if absent:
            scores[absent] = np.nan
        shares = lineup.features.shares(self.ranges)
        away, size = fill_slopes(slopes, scores, terms, shares, winner, left)
        unite(self.ranges, {"eccentricity": away, "size": size})
        if not self.learns_from_looks:
            slopes[len(GEOMETRY_TERMS) : len(TERMS)] = 0.0
        self.weights.descend(lineup.numbers, slopes, len(terms))
