"""Why objects have their odds, term by term."""

import contextlib
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec

from gazecue.engine.geometry.candidates import Candidate
from gazecue.engine.model.features import AT_REST, OBJECT_PREFIX, Context
from gazecue.engine.model.scorer import LinearScorer


class Reason(msgspec.Struct, frozen=True):
    """What one term does for one object."""

    term: str
    value: float
    weight: float  # of a curve: its overall slope among these objects
    log_odds: float  # what it adds to this object, less the mean of what it adds to all


class Explanation(msgspec.Struct, frozen=True):
    """One object's odds. Its reasons, the strongest first, add up to its score less the mean."""

    id: str
    probability: float
    reasons: list[Reason]


# Each object's pull is a term of its own, but they are compared with each other as one.
PULL = "pull"
CUE = "cue"
# These only bend another term's line, and apart they would seem to cancel each other.
_PART_OF = {
    **dict.fromkeys(("log_size", "size_excess", "log_size_excess", "move_size"), "size"),
    **dict.fromkeys(("log_eccentricity", "move_eccentricity"), "eccentricity"),
    "again_from_afar": "again",
    "move_off_head": "off_head",
    "move_rightward": "rightward",
}


def explain_odds(
    model: LinearScorer,
    candidates: Sequence[Candidate],
    odds: Sequence[float],
    context: Context = AT_REST,
    lifts: Mapping[str, float] = {},
) -> list[Explanation]:
    """An explanation for each candidate. Terms that tell no two of them apart are left out."""
    values: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(candidates))
    added: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(candidates))
    weights = {PULL: 1.0, CUE: 1.0}
    for row, candidate in enumerate(candidates):
        values[CUE][row] = added[CUE][row] = lifts.get(candidate.id, 0.0)
        for term, value in model.terms(candidate, context).items():
            weight = model.weights.get(term, 0.0)
            if term.startswith(OBJECT_PREFIX):
                values[PULL][row] = added[PULL][row] = weight
            else:
                values[term][row], weights[term] = value, weight
                added[_PART_OF.get(term, term)][row] += weight * value
    means = {term: statistics.fmean(it) for term, it in added.items() if min(it) != max(it)}
    for term in {_PART_OF[part] for part in _PART_OF if weights.get(part) and any(values[part])}:
        with contextlib.suppress(statistics.StatisticsError):  # if all have the same value
            weights[term] = statistics.linear_regression(values[term], added[term]).slope
    explanations = []
    for row, (candidate, probability) in enumerate(zip(candidates, odds, strict=True)):
        reasons = [
            Reason(term, values[term][row], weights[term], added[term][row] - mean)
            for term, mean in means.items()
        ]
        reasons.sort(key=lambda reason: -abs(reason.log_odds))
        explanations.append(Explanation(candidate.id, probability, reasons))
    return explanations
