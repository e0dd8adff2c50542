"""Sets one object against its rivals, for guides and triggers, from all the scores at once."""

import itertools
import math
from collections.abc import Mapping, Sequence

from gazecue.engine.cues.contest import Contest
from gazecue.engine.geometry.appearance import IN_VIEW, SHOWN
from gazecue.engine.geometry.candidates import Candidate
from gazecue.engine.model.scene_terms import DEPTH, ECCENTRICITY, PITCH, SIZE, YAW
from gazecue.engine.model.scorer import SURE_LOG_ODDS, log_odds, log_sum
from gazecue.engine.model.subject import SubjectModel
from gazecue.engine.session.next_look import NextLooks
from gazecue.engine.session.sight import Sight
from gazecue.engine.state import SubjectState


class SceneContests:
    """The `Contests` of one subject's scene and model."""

    def __init__(self, state: SubjectState, model: SubjectModel, looks: NextLooks) -> None:
        self._state, self._model, self._looks, self._sights = state, model, looks, looks.sights

    @property
    def teaches(self) -> bool:
        return self._looks.teaches

    def for_move(
        self, id: str, rivals: Sequence[str] | None, lifts: Mapping[str, float]
    ) -> Contest:
        built_in = self._model.built_in
        if not (built_in and built_in.learns_from_looks):  # it knows of first looks alone
            return self._contest(id, rivals, {}, None)
        return self._contest(id, rivals, lifts, left=self._looks.last)

    def for_lead(self, id: str, rivals: Sequence[str] | None) -> Contest:
        return self._contest(id, rivals, {}, None, only_strongest=rivals is None)

    def _contest(
        self,
        id: str,
        rivals: Sequence[str] | None,
        lifts: Mapping[str, float],
        left: str | None,
        only_strongest: bool = False,
    ) -> Contest:
        sights, built_in = self._sights, self._model.built_in
        sight = sights.at() if built_in else None
        if not (built_in and sight):
            return self._from_candidates(id, rivals, only_strongest)
        row, scores = sights.rows.get(id), built_in.scores(sights.lineup, sight.terms).tolist()
        target = self._state.candidates([id])[0] if row is None else self._target(sight, row)
        scorer = None

        def score(candidate: Candidate) -> float:
            nonlocal scorer
            if candidate is target and row is not None:
                return float(scores[row])
            scorer = scorer or built_in.scorer(sights.context_of(sight, [id]))
            return scorer(candidate)

        if rivals is None:
            in_view = sight.seen[:, IN_VIEW].tolist()
            field = dict(itertools.compress(zip(sight.ids, scores, strict=True), in_view))
        else:
            field = {each: scores[sights.rows[each]] for each in rivals if each in sights.rows}
            # A named rival need not be one that competes.
            if others := [each for each in dict.fromkeys(rivals) if each not in field]:
                field |= {each.id: score(each) for each in self._state.candidates(others)}
        field.pop(id, None)
        if not field:
            return Contest(target, lambda _: SURE_LOG_ODDS, has_rivals=False)
        is_move = len(field) > 1 or left not in field  # or else the choice is whether to stay
        if is_move:
            field.pop(left or "", None)
        for other in lifts.keys() & field.keys():
            field[other] += lifts[other]
        together = max(field.values()) if only_strongest else log_sum(field.values())
        is_rival = field.__contains__ if is_move else None
        return Contest(target, lambda it: score(it) - together, True, is_rival)

    def _target(self, sight: Sight, row: int) -> Candidate:
        """Without the angle to its edge, which is slow to find and is no term."""
        id, it = sight.ids[row], sight.seen[row].tolist()
        angles = it[ECCENTRICITY], it[SIZE], it[DEPTH], None, it[YAW], it[PITCH]
        return Candidate(id, *angles, it[IN_VIEW] > 0, self._state.features.get(id, {}), it[SHOWN])

    def _from_candidates(
        self, id: str, rivals: Sequence[str] | None, only_strongest: bool
    ) -> Contest:
        """For a user's own model, which gives odds but no scores."""
        named = None if rivals is None else list(dict.fromkeys(rivals))
        found = self._state.candidates(named, only_in_view=named is None)
        others = [each for each in found if each.id != id]

        def log_odds_of(candidate: Candidate) -> float:
            own, *rest = self._model.odds([candidate, *others])
            against = max(rest, default=0.0) if only_strongest else math.fsum(rest)
            return log_odds(own / (own + against))

        return Contest(self._state.candidates([id])[0], log_odds_of, bool(others))
