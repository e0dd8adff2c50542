"""Follows gaze from object to object: scores the odds that each move had, then learns from it.

A move teaches nothing if gaze was frozen, late or lost since the look before. A look at an object
that was just cued teaches only the cue's strength, and a look elsewhere then counts as a choice
among the other objects.
"""

import math

from gazecue.engine.events import (
    Event,
    FirstHit,
    NextScore,
    ObjectEnter,
    ObjectLeave,
    TrialResult,
    TrialStarted,
)
from gazecue.engine.gaze.quality import QualitySums
from gazecue.engine.gaze.usable import judge
from gazecue.engine.model.features import OBJECT_PREFIX
from gazecue.engine.model.history import NONE
from gazecue.engine.model.next_score import LEAD_S, RunningNextScore
from gazecue.engine.model.subject import SubjectModel
from gazecue.engine.session.sight import Sights
from gazecue.engine.settings import Settings
from gazecue.engine.state import SubjectState

SETTLED_S = 0.05  # a move is predicted from no earlier than this far into the look before
_STALEST_S = 0.3  # a blink may hide the moment itself
# A subtle cue goes as the eye sets off, so a look may follow it by a saccade and a correction.
CUE_LINGERS_S = 1.0
HEARD = frozenset((ObjectEnter, ObjectLeave, TrialStarted, FirstHit, TrialResult))


class NextLooks:
    """One subject's moves of gaze, with or without trials."""

    not_rewound = ("_known_score", "_sums")

    def __init__(
        self, state: SubjectState, model: SubjectModel, settings: Settings, has_eye_tracker: bool
    ) -> None:
        self._state, self._built_in = state, model.built_in
        self.sights = Sights(state, model, settings.gaze.eccentricity_from == "head")
        model.context = self.sights.context
        self._learns = settings.model.learn and model.learns
        self._has_eye_tracker = has_eye_tracker
        self._score = RunningNextScore()
        self._known_score: NextScore | None = None
        self._last: str | None = None
        self._last_start = self._entered_at = -math.inf
        self._sums = QualitySums()  # as they were at `_entered_at`
        self._cued_until: dict[str, float] = {}
        self._is_usable = True  # the gaze that led to the last look

    @property
    def last(self) -> str | None:
        """The object that the next move starts from."""
        return self._last

    @property
    def teaches(self) -> bool:
        """Whether the model may learn from the look that began last."""
        learns = self._learns and self._built_in and self._built_in.learns_from_looks
        return bool(learns and self._is_usable)

    @property
    def score(self) -> NextScore:
        self._known_score = self._known_score or self._score.get()
        return self._known_score

    def hear(self, event: Event) -> None:
        """Take each of the subject's events of the `HEARD` types as it is given."""
        history = self._built_in.history if self._built_in else None
        match event:
            case ObjectEnter() if event.object == self._state.looking_at:  # and not its whole
                self._enter(event.object, event.start)
            case ObjectLeave() if history and event.object == self._last:
                history.leave(event.end)
            case TrialStarted():  # its first look comes from no object, and is the trial's to teach
                self._last = None
                if history:
                    history.forget_visits()
            case FirstHit() | TrialResult() if not self._last and (held := self._state.looking_at):
                self._enter(held, event.time)

    def note_cued(self, id: str, until: float) -> None:
        if id not in self._cued_until:
            self._cued_until = {each: self._cued_until[each] for each in self._cued()}
        self._cued_until[id] = max(until + CUE_LINGERS_S, self._cued_until.get(id, until))

    def _cued(self) -> list[str]:
        return [id for id, until in self._cued_until.items() if until > self._state.time]

    def _enter(self, id: str, start: float) -> None:
        state, built_in = self._state, self._built_in
        sums, taught = state.looks.sums, False
        self._is_usable = True
        if self._last is not None:
            unusable = judge(self._sums, sums, self._entered_at, state.time, self._has_eye_tracker)
            self._is_usable = not unusable
            taught = self._is_usable and self._move(id, start)
        if built_in:
            built_in.history.enter(built_in.weights.number_of(OBJECT_PREFIX + id), start, taught)
        self._last, self._last_start, self._entered_at, self._sums = id, start, state.time, sums

    def _move(self, id: str, start: float) -> bool:
        """Score a move to this object, and learn from it. Returns whether it learnt."""
        sights, built_in, cued = self.sights, self._built_in, self._cued()
        moment = max(start - LEAD_S, min(self._last_start + SETTLED_S, start - SETTLED_S))
        sight = None if id in cued else sights.at(moment)
        if not (sight and moment - _STALEST_S <= sight.time < start and id in sights.rows):
            return False
        winner, left = sights.rows[id], sights.rows.get(self._last or "", NONE)
        # The choice among the rest is the subject's own, whatever a cue did for its object.
        absent = [sights.rows[other] for other in cued if other in sights.rows]
        left = NONE if left in absent else left
        if len(sight.ids) - len(absent) < 2:
            return False
        scores = sights.scores(sight)
        if winner != left:
            odds = sights.next_odds(sight, scores)
            for row in absent if left == NONE else (left, *absent):
                odds[row] = math.nan
            self._score.add(odds, sight.seen, winner)
            self._known_score = None
        if not (built_in and self.teaches):
            return False
        built_in.learn_move(sights.lineup, sight.terms, winner, left, absent, scores)
        return True
