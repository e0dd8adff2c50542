"""What a subject sees at one moment, as the model takes it, and the odds that follow."""

import math
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.fields import Vector
from gazecue.engine.geometry.appearance import EDGE, IN_VIEW, SHOWN
from gazecue.engine.geometry.candidates import Candidate
from gazecue.engine.geometry.vectors import FORWARD, rotate
from gazecue.engine.model.arithmetic import fill_odds
from gazecue.engine.model.classifier import Lineup
from gazecue.engine.model.feature_table import FeatureTable
from gazecue.engine.model.features import AT_REST, SIGHT_TERMS, TERMS, Context, Turn
from gazecue.engine.model.history import NONE
from gazecue.engine.model.scene_terms import fill_terms, look_back
from gazecue.engine.model.subject import SubjectModel
from gazecue.engine.samples import Floats
from gazecue.engine.state import SubjectState

# The share of the odds of a move that is spread evenly, so that nothing is ruled out.
SURPRISE = 0.003
_Angles = tuple[float, float, float, float, float, float]
_NO_TERMS = np.zeros((0, len(TERMS)))


class Sight(NamedTuple):
    """The objects that compete at one moment, a row each."""

    time: float
    ids: list[str]
    seen: Floats  # their appearances, without outlines
    terms: Floats  # empty for a user's own model
    turn: Turn
    in_saccade: bool
    origin: Vector
    direction: Vector


class Sights:
    """Puts a subject's scene to their model in arrays, as it is now or was a moment ago."""

    not_rewound = ("_ids", "rows", "lineup", "_slots", "_features")  # replaced, never changed

    def __init__(self, state: SubjectState, model: SubjectModel, from_head: bool) -> None:
        self._from_head = from_head
        self._state, self._model, self._built_in = state, model, model.built_in
        self._ids: list[str] = []
        self._slots = self._number_rows = np.zeros(0, np.intp)
        self._features, self._releases = state.features, 0  # as they were at `_line_up`
        self.rows: dict[str, int] = {}  # by id
        self.lineup = Lineup([], FeatureTable([]), self._slots)

    def at(self, moment: float = math.inf) -> Sight | None:
        """None before the first valid ray, or if nothing competes."""
        state, built_in = self._state, self._built_in
        self._line_up()
        if not self._ids or math.isnan(state.looks.last_valid["time"]):
            return None
        time, direction, rotation, turn, in_saccade = look_back(state.looks.trail, moment)
        if moment == math.inf:
            time, direction, rotation = state.time, state.reference, state.head_rotation
            in_saccade = state.phase == "saccade"
        elif self._from_head:
            direction = rotate(rotation, FORWARD)
        # Objects stand where they do now, so the viewer does too, or a vehicle would part them.
        origin, field_deg = state.origin, state.field_of_view_deg
        seen = state.scene.appearances(origin, direction, rotation, field_deg, with_outlines=False)
        seen, terms = seen.take(self._slots, 0), _NO_TERMS
        if built_in:
            history, terms = built_in.history, np.zeros((len(seen), len(TERMS)))
            if len(self._number_rows) < len(built_in.weights.totals):
                self._number_rows = np.full(len(built_in.weights.totals), NONE, np.intp)
            latest = history.last, history.before_last
            numbers, rows = self.lineup.numbers[-len(seen) :], self._number_rows
            fill_terms(
                terms,
                seen,
                numbers,
                rows,
                history.visits,
                history.moves,
                latest,
                turn,
                in_saccade,
                time,
                state.scene.table,
                self._slots,
                state.looks.trail,
            )
        return Sight(time, self._ids, seen, terms, turn, in_saccade, origin, direction)

    def scores(self, sight: Sight) -> Floats | None:
        """None for a user's own model."""
        return self._built_in.scores(self.lineup, sight.terms) if self._built_in else None

    def next_odds(self, sight: Sight, scores: Floats | None) -> Floats:
        """Each object's chance of the next look."""
        if scores is None or not self._built_in:
            return np.array(self._model.odds(self.candidates(sight)))
        odds, spread = np.empty(len(scores)), SURPRISE * self._built_in.learns_from_looks
        fill_odds(odds, scores, sight.terms, spread)
        return odds

    def extrapolated(self, sight: Sight) -> NDArray[np.bool]:
        """Whether each object lies outside what the model has learnt from."""
        if not self._built_in:
            return np.zeros(len(sight.ids), bool)
        return self._built_in.are_extrapolated(self.lineup, sight.terms)

    def candidates(self, sight: Sight, rows: list[int] | None = None) -> list[Candidate]:
        """These rows, or all, of a sight that has just been taken, as records."""
        features, rows = self._state.features, list(range(len(sight.ids))) if rows is None else rows
        seen, slots = sight.seen.take(rows, 0), self._slots.take(rows)
        seen[:, EDGE] = self._state.scene.edges_deg(sight.origin, sight.direction, slots)
        ids, appearances = [sight.ids[row] for row in rows], seen.tolist()
        return [
            Candidate(
                id, *cast(_Angles, it[:IN_VIEW]), it[IN_VIEW] > 0, features.get(id, {}), it[SHOWN]
            )
            for id, it in zip(ids, appearances, strict=True)
        ]

    def context(self) -> Context:
        """What the built-in model needs beside candidates, to give the same scores for them."""
        built_in = self._built_in
        sight = self.at() if built_in and built_in.learns_from_looks else None
        return self.context_of(sight, sight.ids) if sight else AT_REST

    def context_of(self, sight: Sight, ids: list[str]) -> Context:
        """The same for a sight that has just been taken, and only these objects."""
        built_in, rows, terms = self._built_in, self.rows, sight.terms[:, len(SIGHT_TERMS) :]
        if not (built_in and built_in.learns_from_looks):
            return AT_REST
        values = {id: terms[rows[id]].tolist() for id in ids if id in rows}
        return Context(sight.turn, sight.in_saccade, built_in.history.last != NONE, values)

    def _line_up(self) -> None:
        """Number the objects again, if they or their features have changed."""
        scene, features, built_in = self._state.scene, self._state.features, self._built_in
        slots, releases = scene.competing_slots(), built_in.releases if built_in else 0
        if slots is self._slots and features is self._features and releases == self._releases:
            return
        self._slots, self._features, self._releases = slots, features, releases
        ids = [scene.ids[slot] for slot in slots.tolist()]
        self._ids, self.rows = ids, {id: row for row, id in enumerate(ids)}
        if built_in:
            self.lineup = built_in.lineup(ids, FeatureTable([features.get(id, {}) for id in ids]))
