"""What each kind of cue is worth to one subject, as guides plan with it and teach it."""

import math

from gazecue.engine.cues.events import Strength
from gazecue.engine.cues.messages import Action
from gazecue.engine.cues.settings import CueSettings
from gazecue.engine.model.cue_strengths import Belief, CueStrengths

# How much of each kind shows: a highlight's strength, 1 for a turn, doublings, tens of degrees.
Amounts = dict[str, float]

_HIGHLIGHT_SD, _TURN_SD = 3.0, 2.0
_CHANGE_SD = 1.0  # the model already counts the new size and place, so only the rest is unknown


class Strengths:
    """The present beliefs, which start from the settings and from what the model has stored."""

    not_rewound = ("_priors", "_beliefs")

    def __init__(self, settings: CueSettings, evidence: CueStrengths) -> None:
        self._evidence = evidence
        self._priors: dict[Action, Belief] = {
            "grow": Belief(0.0, _CHANGE_SD**2),
            "move": Belief(0.0, _CHANGE_SD**2),
            "highlight": Belief(settings.highlight_log_odds, _HIGHLIGHT_SD**2),
            "turn": Belief(0.0, _TURN_SD**2),
        }
        self._believe()

    def lift(self, amounts: Amounts) -> float:
        """The log-odds that a cue adds."""
        return sum([amount * self._beliefs[kind].mean for kind, amount in amounts.items()])

    def learn(self, amounts: Amounts, log_odds: float, drew_look: bool) -> None:
        self._evidence.learn(self._beliefs, amounts, log_odds, drew_look)
        self._believe()

    def of(self, actions: tuple[Action, ...]) -> list[Strength]:
        beliefs = [(kind, self._beliefs[kind]) for kind in self._priors if kind in actions]
        return [Strength(kind, it.mean, math.sqrt(it.variance)) for kind, it in beliefs]

    def _believe(self) -> None:
        self._beliefs: dict[str, Belief] = {
            kind: self._evidence.belief(kind, prior) for kind, prior in self._priors.items()
        }
