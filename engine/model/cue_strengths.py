"""How much each kind of cue adds to its object's log-odds, for an app and for one subject.

A subject's strength is the app's plus a part of their own. Each belief is a normal distribution,
which every outcome updates by matching its mean and variance (assumed density filtering).
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gazecue.engine.model.stored import CueEvidence

BETWEEN_SUBJECTS_SD = 0.5
_NO_EVIDENCE = (0.0, 0.0)
_STRONGEST = 20.0
# People also look where no model expects, so no one outcome counts as rarer than 1 in 1,000.
_SUREST_LOG_ODDS = 7.0
_STEPS = np.linspace(-6.0, 6.0, 97)  # in standard deviations
_MOMENTS = np.exp(-(_STEPS**2) / 2) * np.array([_STEPS**0, _STEPS, _STEPS**2])


class Belief(NamedTuple):
    """What is known of one strength, in log-odds."""

    mean: float
    variance: float

    def given(self, evidence: tuple[float, float]) -> "Belief":
        precision = 1 / self.variance + evidence[1]
        mean = (self.mean / self.variance + evidence[0]) / precision
        return Belief(min(max(mean, -_STRONGEST), _STRONGEST), 1 / precision)


class CueStrengths:
    """One subject's evidence on each kind of cue, beside that of all the others."""

    not_rewound = ("_others",)

    def __init__(self, shared: CueEvidence, own: CueEvidence) -> None:
        self._others, self.own = with_subject(shared, own, {}), dict(own)
        self.has_learnt = False  # since the last merge

    def belief(self, kind: str, prior: Belief) -> Belief:
        """The strength for this subject. `prior` is the app's, before anyone's evidence."""
        app = prior.given(self._others.get(kind, _NO_EVIDENCE))
        anyone = Belief(app.mean, app.variance + BETWEEN_SUBJECTS_SD**2)
        return anyone.given(self.own.get(kind, _NO_EVIDENCE))

    def learn(
        self,
        beliefs: Mapping[str, Belief],
        amounts: Mapping[str, float],
        log_odds: float,
        drew_look: bool,
    ) -> None:
        """Learn from one look, given how much of each cue showed and the log-odds with none."""
        lift = sum(amount * beliefs[kind].mean for kind, amount in amounts.items())
        spread = sum(amount**2 * beliefs[kind].variance for kind, amount in amounts.items())
        log_odds = min(max(log_odds, -_SUREST_LOG_ODDS), _SUREST_LOG_ODDS)
        totals = log_odds + lift + math.sqrt(spread) * _STEPS
        surprises = np.logaddexp(0.0, -totals if drew_look else totals)
        total, first, second = (_MOMENTS @ np.exp(surprises.min() - surprises)).tolist()
        shift = first / total
        narrowing = max(1 - (second / total - shift**2), 0.0)
        for kind, amount in amounts.items():
            mean, variance = beliefs[kind]
            share = amount**2 * variance / spread if spread else 0.0
            new_mean = mean + shift * math.sqrt(share * variance)
            new_variance = variance * (1 - share * narrowing)
            weighted, precision = self.own.get(kind, _NO_EVIDENCE)
            self.own[kind] = (
                weighted + new_mean / new_variance - mean / variance,
                precision + max(1 / new_variance - 1 / variance, 0.0),
            )
        self.has_learnt = True


def together(first: CueEvidence, second: CueEvidence) -> CueEvidence:
    """One subject's evidence from two separate sessions."""
    result = dict(first)
    for kind, (weighted, precision) in second.items():
        old = result.get(kind, _NO_EVIDENCE)
        result[kind] = old[0] + weighted, old[1] + precision
    return result


def with_subject(shared: CueEvidence, before: CueEvidence, now: CueEvidence) -> CueEvidence:
    """The app's evidence, with one subject's as it is `now` in place of what it was `before`."""
    result = dict(shared)
    for sign, own in (-1, before), (1, now):
        for kind, (weighted, precision) in own.items():
            # However many guides one person has, they say only so much about the next person.
            counts = sign / (1 + precision * BETWEEN_SUBJECTS_SD**2)
            old = result.get(kind, _NO_EVIDENCE)
            result[kind] = old[0] + counts * weighted, max(old[1] + counts * precision, 0.0)
    return result
