"""Turns candidates into odds: for any model, and for the built-in linear score."""

import abc
import math
import operator
from collections.abc import Callable, Collection, Sequence
from typing import Protocol

from gazecue.engine.events import Odds
from gazecue.engine.geometry.candidates import Candidate
from gazecue.engine.model.features import (
    AT_REST,
    FEATURE_PREFIX,
    OBJECT_PREFIX,
    PAPER,
    PAPER_RANGES,
    TERMS,
    Context,
    Ranges,
    Terms,
    term_values,
)
from gazecue.engine.model.ranges import share_of_range, with_slack


def softmax(scores: Sequence[float]) -> list[float]:
    """Probabilities from scores. The sum is exact, so their order changes no digit.

    >>> softmax([0.0, 0.0])
    [0.5, 0.5]
    """
    highest = max(scores, default=0.0)
    shares = [math.exp(score - highest) for score in scores]
    total = math.fsum(shares)
    return [share / total for share in shares]


def log_sum(scores: Collection[float]) -> float:
    """The one score that has the odds of all these together."""
    highest = max(scores)
    return highest + math.log(math.fsum([math.exp(score - highest) for score in scores]))


def log_odds(probability: float) -> float:
    """The logit, finite even at 0 and 1, to which far or huge objects round."""
    held = min(max(probability, 1e-300), 1 - 1e-15)
    return math.log(held / (1 - held))


SURE_LOG_ODDS = log_odds(1.0)


def from_log_odds(value: float) -> float:
    """The probability, with no overflow however large the value."""
    return 1 / (1 + math.exp(min(-value, 700.0)))


def _paper_score(candidate: Candidate) -> float:
    return PAPER["eccentricity"] * candidate.eccentricity_deg + PAPER["size"] * candidate.size_deg


class Scorer(abc.ABC):
    """The questions that trials, cues and the design tools ask of a model."""

    ranges: Ranges = PAPER_RANGES  # of the trials that it has learnt from

    @abc.abstractmethod
    def odds(self, candidates: Sequence[Candidate]) -> list[float]:
        """Each candidate's probability of drawing the next look."""

    def extrapolation_test(self) -> Callable[[Candidate], bool]:
        """A function that tells whether a candidate lies outside what it has learnt from."""
        return lambda _: False

    def is_extrapolated(self, candidate: Candidate) -> bool:
        return self.extrapolation_test()(candidate)

    def against(self, rivals: Sequence[Candidate]) -> Callable[[Candidate], float]:
        """A function that gives one candidate's odds against these rivals."""
        return lambda candidate: self.odds([candidate, *rivals])[0]

    def assess(self, candidates: Sequence[Candidate]) -> list[Odds]:
        """The odds, beside the paper's and with a mark on those that are extrapolated."""
        return self._beside_paper(candidates, self.odds(candidates))

    def _beside_paper(self, candidates: Sequence[Candidate], odds: list[float]) -> list[Odds]:
        papers = softmax([_paper_score(candidate) for candidate in candidates])
        is_extrapolated = self.extrapolation_test()
        return [
            Odds(
                id=candidate.id,
                eccentricity_deg=candidate.eccentricity_deg,
                size_deg=candidate.size_deg,
                depth_m=candidate.depth_m or 0.0,
                probability=ours,
                paper_probability=paper,
                extrapolated=is_extrapolated(candidate),
            )
            for candidate, ours, paper in zip(candidates, odds, papers, strict=True)
        ]


class TermWeights(Protocol):
    """Log-odds for one unit of each term, by name."""

    def get(self, name: str, default: float, /) -> float: ...


class LinearScorer(Scorer):
    """The built-in model's odds: the softmax of a weighted sum of each candidate's terms."""

    def __init__(self, weights: TermWeights, ranges: Ranges) -> None:
        self.weights = weights
        self.ranges = ranges

    def odds(self, candidates: Sequence[Candidate], context: Context = AT_REST) -> list[float]:
        return softmax([*map(self.scorer(context), candidates)])

    def against(
        self, rivals: Sequence[Candidate], context: Context = AT_REST
    ) -> Callable[[Candidate], float]:
        score = self.scorer(context)
        scores = [*map(score, rivals)]  # once, for a search that asks often
        if not scores:
            return lambda _: 1.0
        together = log_sum(scores)
        return lambda candidate: softmax((score(candidate), together))[0]

    def terms(self, candidate: Candidate, context: Context = AT_REST) -> Terms:
        """The value of each of a candidate's terms."""
        return dict(zip(TERMS, term_values(candidate, context), strict=True)) | self._own(candidate)

    def extrapolation_test(self) -> Callable[[Candidate], bool]:
        spans = [with_slack(self.ranges.get(name)) for name in self.ranged_terms()]

        def is_outside(candidate: Candidate) -> bool:
            measured = candidate.eccentricity_deg, candidate.size_deg, candidate.depth_m
            for value, (low, high) in zip(measured, spans, strict=False):
                if value is not None and not low <= value <= high:
                    return True
            for name, value in candidate.features.items():
                low, high = with_slack(self.ranges.get(FEATURE_PREFIX + name))
                if not low <= value <= high:
                    return True
            return False

        return is_outside

    def ranged_terms(self) -> tuple[str, ...]:
        """The terms, beside features, that can lie outside what it has learnt from."""
        return ("eccentricity", "size", "depth")[: 3 if self.weights.get("depth", 0.0) else 2]

    def _own(self, candidate: Candidate) -> Terms:
        terms = {OBJECT_PREFIX + candidate.id: 1.0}
        for name, value in candidate.features.items():
            term = FEATURE_PREFIX + name
            terms[term] = share_of_range(value, self.ranges.get(term))
        return terms

    def scorer(self, context: Context) -> Callable[[Candidate], float]:
        """A function that gives a candidate's score, by the weights as they are now."""
        weight_of, weights = self.weights.get, self._term_weights()

        def score(candidate: Candidate) -> float:
            own = [weight_of(name, 0.0) * value for name, value in self._own(candidate).items()]
            return math.fsum([*map(operator.mul, weights, term_values(candidate, context)), *own])

        return score

    def _term_weights(self) -> list[float]:
        return [self.weights.get(name, 0.0) for name in TERMS]
