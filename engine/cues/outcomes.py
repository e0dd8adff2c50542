"""Follows where gaze goes during one guide, and teaches the cues' strengths from it."""

import math
from collections import deque
from collections.abc import Callable

from msgspec import Struct

from gazecue.engine.cues.context import CueContext
from gazecue.engine.cues.messages import Action
from gazecue.engine.cues.strengths import Amounts
from gazecue.engine.events import ObjectEnter
from gazecue.engine.model.next_score import LEAD_S

_KEPT = 8  # moments, which reach back past the lead and the time that confirms a look


class Moment(Struct, frozen=True):
    """What a guide showed at one time, and what its object's odds would have been without it."""

    time: float
    amounts: Amounts
    log_odds: float
    is_rival: Callable[[str], bool] | None


class Outcomes:
    """Each move of gaze is one outcome: to the guide's object, or to a rival."""

    def __init__(self, context: CueContext, id: str) -> None:
        self._context, self._id = context, id
        self._moments: deque[Moment] = deque(maxlen=_KEPT)  # since the last look began
        self._turned: Moment | None = None
        self._has_shown = False  # in time for an earlier look
        self._planned_at = math.inf
        self._held: str | None = None
        self.planned: list[Action] = []  # the first cue that was needed, whether shown or withheld
        self.drew_next_look: bool | None = None

    def note_plan(self, actions: list[Action]) -> None:
        if actions and not self.planned:
            state = self._context.state
            self.planned, self._planned_at, self._held = actions, state.time, state.looking_at

    def note(self, moment: Moment) -> None:
        self._moments.append(moment)
        # An arrow is gone by the time that its look comes, so it is judged from when it began.
        if "turn" in moment.amounts and not self._turned:
            self._turned = moment

    def forget(self) -> None:
        self._moments.clear()
        self._turned = None

    def hear(self, look: ObjectEnter) -> None:
        context, drew_look = self._context, look.object == self._id
        if not drew_look and look.object != context.state.looking_at:
            return  # a whole, whose part comes next
        is_next = look.start >= self._planned_at and look.object != self._held
        if is_next and self.drew_next_look is None:
            self.drew_next_look = drew_look
        moment = self._chosen_at(look.start)
        self._has_shown = bool(moment and moment.amounts)
        self.forget()
        if not (moment and moment.amounts and moment.is_rival and context.contests.teaches):
            return
        if not context.is_guessing and (drew_look or moment.is_rival(look.object)):
            context.strengths.learn(moment.amounts, moment.log_odds, drew_look)

    def _chosen_at(self, start: float) -> Moment | None:
        """The moment at which a look that began at `start` was chosen."""
        in_time = [each for each in self._moments if each.time <= start - LEAD_S]
        if self._turned and self._turned.time <= start - LEAD_S:
            return self._turned
        if in_time:
            return in_time[-1]
        # After a brief look the cue needs no time to be noticed, if it was there before.
        first = self._moments[0] if self._moments and self._has_shown else None
        return first if first and first.time < start else None
