"""The terms that come from what was looked at before, for every competing object at once."""

import math

from gazecue.engine.kernel import step
from gazecue.engine.model.features import HISTORY_TERMS, TERMS
from gazecue.engine.model.history import END, GROUP, NONE, OBJECT, ORIGIN, OWN, START, TARGET
from gazecue.engine.model.weights import Numbers
from gazecue.engine.samples import Floats

_LOG_ECCENTRICITY = TERMS.index("log_eccentricity")
(_AGAIN, _FROM_AFAR, _BEFORE_LAST, _RECENCY, _DWELL, _LATELY) = map(TERMS.index, HISTORY_TERMS[:6])
(_POPULAR, _OWN_POPULAR, _FOLLOWS, _OWN_FOLLOWS, _SECOND) = map(TERMS.index, HISTORY_TERMS[6:])

# The times in which a visit fades from each term.
_RECENCY_S, _DWELL_S, _LATELY_S = 1.5, 20.0, 5.0
# A count is weighed against this many looks that went as the wider count beneath it says.
_PRIOR_LOOKS = 20.0
_PRIOR_LOOKS_AN_OBJECT = 3.0


@step
def add_history_terms(
    terms: Floats,
    rows: Numbers,
    visits: Floats,
    moves: Numbers,
    latest: tuple[int, int],
    time: float,
) -> None:
    """Fill in columns that are zero. `rows` gives each object number's row in `terms`, or NONE.

    `latest` are the numbers of the last two objects that were looked at.
    """
    last, before_last = latest
    for visit in range(len(visits)):
        number = int(visits[visit, OBJECT])
        if number != NONE and number != last and rows[number] != NONE:
            row, end = rows[number], min(visits[visit, END], time)
            age = time - end
            terms[row, _RECENCY] = max(terms[row, _RECENCY], math.exp(-age / _RECENCY_S))
            terms[row, _DWELL] += max(end - visits[visit, START], 0.0) * math.exp(-age / _DWELL_S)
            terms[row, _LATELY] += math.exp(-age / _LATELY_S)
    if before_last != NONE and rows[before_last] != NONE:
        terms[rows[before_last], _BEFORE_LAST] = 1.0
    if rows[last] != NONE:
        terms[rows[last], _AGAIN] = 1.0
        terms[rows[last], _FROM_AFAR] = terms[rows[last], _LOG_ECCENTRICITY]

    total = _PRIOR_LOOKS_AN_OBJECT * len(terms)
    followers = _PRIOR_LOOKS
    for move in range(len(moves)):
        row = rows[moves[move, TARGET]]
        if row != NONE:
            total += moves[move, GROUP]
            terms[row, _POPULAR] += moves[move, GROUP]
            terms[row, _OWN_POPULAR] += moves[move, OWN]
            if moves[move, ORIGIN] == last:
                followers += moves[move, GROUP]
                terms[row, _FOLLOWS], terms[row, _OWN_FOLLOWS] = (
                    moves[move, GROUP],
                    moves[move, OWN],
                )
            elif moves[move, ORIGIN] == before_last:
                terms[row, _SECOND] = moves[move, GROUP + 1]
    for row in range(len(terms)):
        expected = _PRIOR_LOOKS * (terms[row, _POPULAR] + _PRIOR_LOOKS_AN_OBJECT) / total
        expected_next = _PRIOR_LOOKS * (terms[row, _FOLLOWS] + expected) / followers
        terms[row, _POPULAR] /= _PRIOR_LOOKS_AN_OBJECT
        terms[row, _OWN_POPULAR] /= expected
        terms[row, _FOLLOWS] /= expected
        terms[row, _OWN_FOLLOWS] /= expected_next
        terms[row, _SECOND] /= expected
        for column in range(_DWELL, _SECOND + 1):
            if terms[row, column]:  # in a large scene, most were never looked at
                terms[row, column] = math.log(1 + terms[row, column])
