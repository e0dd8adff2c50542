"""A subject's running odds, for `attention` events and for hints' likely next targets."""

import itertools
from collections.abc import Mapping

import numpy as np

from gazecue.engine.errors import InputError
from gazecue.engine.events import Attention, NextOdds, NextTarget, Odds, PairOdds
from gazecue.engine.geometry.appearance import IN_VIEW
from gazecue.engine.geometry.vectors import heading
from gazecue.engine.model.arithmetic import fill_odds
from gazecue.engine.model.explanation import Explanation, explain_odds
from gazecue.engine.model.features import PAPER
from gazecue.engine.model.scene_terms import DEPTH, ECCENTRICITY, PITCH, SIZE, YAW
from gazecue.engine.model.subject import SubjectModel
from gazecue.engine.model.weights import Numbers
from gazecue.engine.samples import Floats
from gazecue.engine.session.sight import Sight, Sights
from gazecue.engine.session.view import MOST_OBJECTS
from gazecue.engine.state import SubjectState

LEADERS = 3  # how many of the likeliest objects get pairwise odds, and a place in hints
_NO_ROWS, _NO_ODDS, _NO_TERMS = np.zeros(0, np.intp), np.zeros(0), np.zeros((0, 0))


class AttentionOdds:
    """The odds of the next look, worked out afresh about ten times a second.

    `lifts` are the log-odds that cues add to objects.
    """

    not_rewound = ("_sight", "_scores", "_in_view", "_odds", "next_targets")

    def __init__(
        self, state: SubjectState, model: SubjectModel, sights: Sights, lifts: Mapping[str, float]
    ) -> None:
        self._state, self._model, self._sights, self._lifts = state, model, sights, lifts
        self._sight: Sight | None = None
        self._scores: Floats | None = None
        # The rows of the objects in view and their odds among themselves, the likeliest first.
        self._in_view: Numbers = _NO_ROWS
        self._odds: Floats = _NO_ODDS
        self.next_targets: list[NextTarget] = []

    @property
    def by_id(self) -> dict[str, float]:
        """The odds of the objects in view."""
        ids = map(self._sight.ids.__getitem__, self._in_view.tolist()) if self._sight else ()
        return dict(zip(ids, self._odds.tolist(), strict=True))

    def refresh(self) -> None:
        self._sight = sight = self._sights.at()
        self._in_view, self._odds, self.next_targets = _NO_ROWS, _NO_ODDS, []
        if not sight:
            return
        self._scores = scores = self._cued_scores(sight)
        rows = sight.seen[:, IN_VIEW].nonzero()[0]
        if not (self._state.tracked and len(rows)):
            return
        if scores is None:
            odds = np.array(self._model.odds(self._sights.candidates(sight, rows.tolist())))
            odds = self._lifted(odds, sight, rows)
        else:
            odds = _softmax(scores.take(rows))
        order = (-odds).argsort(kind="stable")
        self._in_view, self._odds = rows.take(order), odds.take(order)
        self.next_targets = self._next_targets(sight)

    def _lifts_in(self, sight: Sight) -> Floats:
        lifts, rows = np.zeros(len(sight.ids)), self._sights.rows
        for id in self._lifts.keys() & rows.keys():
            lifts[rows[id]] = self._lifts[id]
        return lifts

    def _lifted(self, odds: Floats, sight: Sight, rows: Numbers | slice) -> Floats:
        """The odds that a user's own model gave these rows, with the cues."""
        if not self._lifts:
            return odds
        with np.errstate(divide="ignore"):
            return _softmax(np.log(odds) + self._lifts_in(sight)[rows])

    def attention(self) -> Attention:
        state, sight = self._state, self._sight
        odds = self._objects(sight) if sight and len(self._in_view) else []
        pairs = [
            PairOdds(a.id, b.id, a.probability / (a.probability + b.probability))
            for a, b in itertools.combinations(odds[:LEADERS], 2)
            if a.probability > 0
        ]
        event = Attention(time=state.time, looking_at=state.looking_at, objects=odds, pairs=pairs)
        if sight:
            chances = self._sights.next_odds(sight, self._scores)
            if self._scores is None:
                chances = self._lifted(chances, sight, slice(None))
            order = (-chances).argsort(kind="stable")
            ids = map(sight.ids.__getitem__, order.tolist())
            event.next = list(map(NextOdds, ids, chances.take(order).tolist()))
        return event

    def explain(self) -> list[Explanation]:
        """Why each object has its odds of the next look now, the likeliest first."""
        sights, built_in = self._sights, self._model.built_in
        if not built_in:
            raise InputError("only the built-in model can be explained, not one of your own")
        if not (sight := sights.at()):
            raise InputError("there are no odds then: no object competes, or no gaze has come yet")
        odds = sights.next_odds(sight, self._cued_scores(sight)).tolist()
        candidates = sights.candidates(sight)
        found = explain_odds(built_in, candidates, odds, sights.context(), self._lifts)
        return sorted(found, key=lambda each: -each.probability)

    def _cued_scores(self, sight: Sight) -> Floats | None:
        scores = self._sights.scores(sight)
        return scores + self._lifts_in(sight) if self._lifts and scores is not None else scores

    def _next_targets(self, sight: Sight) -> list[NextTarget]:
        held = self._sights.rows.get(self._state.looking_at or "")
        rows, odds = self._in_view.tolist(), self._odds.tolist()
        if held in rows:
            del odds[rows.index(held)], rows[rows.index(held)]
        leaders, total = zip(rows[:LEADERS], odds, strict=False), sum(odds) or 1.0
        angle = sight.seen.item
        return [
            NextTarget(sight.ids[row], p / total, heading(angle(row, YAW), angle(row, PITCH)))
            for row, p in leaders
        ]

    def _objects(self, sight: Sight) -> list[Odds]:
        seen, rows = sight.seen.take(self._in_view, 0), self._in_view[:MOST_OBJECTS]
        papers = _softmax(
            PAPER["eccentricity"] * seen[:, ECCENTRICITY] + PAPER["size"] * seen[:, SIZE]
        )
        ids = map(sight.ids.__getitem__, rows.tolist())
        angles = seen[:MOST_OBJECTS, [ECCENTRICITY, SIZE, DEPTH]].T.tolist()
        odds = self._odds[:MOST_OBJECTS].tolist(), papers[:MOST_OBJECTS].tolist()
        return list(map(Odds, ids, *angles, *odds, self._sights.extrapolated(sight)[rows].tolist()))


def _softmax(scores: Floats) -> Floats:
    odds = np.empty(len(scores))
    fill_odds(odds, scores, _NO_TERMS, 0.0)
    return odds
