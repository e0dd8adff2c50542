"""Every term for every competing object at once: the model's input at any moment of a session."""

import math

from gazecue.engine.fields import Quaternion, Vector
from gazecue.engine.gaze.trail import ray_at
from gazecue.engine.geometry.appearance import SHOWN, Appearance
from gazecue.engine.geometry.vectors import (
    FORWARD,
    cross,
    dot,
    inverse,
    length,
    quaternion,
    rotate,
    scaled,
    subtract,
    vector,
    yaw_pitch_deg,
)
from gazecue.engine.kernel import kernel, step
from gazecue.engine.model.features import SIGHT_TERMS, TERMS, Turn, sight_terms
from gazecue.engine.model.history import NONE
from gazecue.engine.model.history_terms import add_history_terms
from gazecue.engine.model.weights import Numbers
from gazecue.engine.samples import SACCADE, Floats, Row, Rows

ECCENTRICITY, SIZE, DEPTH, YAW, PITCH = map(
    Appearance._fields.index, ("eccentricity_deg", "size_deg", "depth_m", "yaw_deg", "pitch_deg")
)
_MOTION, _APPEARED = map(TERMS.index, ("motion", "appeared"))
_SLOW_DEG_S = 10.0
_APPEARED_S = 0.7  # the time in which an object's sudden appearance fades
_SIGHT_TERMS = len(SIGHT_TERMS)
_TURN_S, _LONGEST_TURN_S = 0.05, 0.5  # the span over which the head's speed is taken

step(sight_terms)  # here, so that `predict` can use it without loading numba


@step
def _turn_deg_s(earlier: Row, later: Row) -> tuple[float, float]:
    """How fast the head turned between two rays, to the right and upwards."""
    faced, span_s = rotate(quaternion(earlier.head_rotation), FORWARD), later.time - earlier.time
    yaw, pitch = yaw_pitch_deg(rotate(inverse(quaternion(later.head_rotation)), faced))
    return (-yaw / span_s, -pitch / span_s) if 0 < span_s <= _LONGEST_TURN_S else (0.0, 0.0)


@kernel
def look_back(trails: Rows, moment: float) -> tuple[float, Vector, Quaternion, Turn, bool]:
    """Of the last ray by `moment`: its time, gaze, head rotation and turn, and if in a saccade."""
    ray = ray_at(trails[0], moment)
    earlier = ray_at(trails[0], ray.time - _TURN_S)
    earliest = ray_at(trails[0], earlier.time - 2 * _TURN_S)
    (yaw, pitch), before = _turn_deg_s(earlier, ray), _turn_deg_s(earliest, earlier)
    span_s = ray.time - earliest.time
    per_s = 2 / span_s if earliest.time < earlier.time and span_s <= _LONGEST_TURN_S else 0.0
    turn = yaw, pitch, (yaw - before[0]) * per_s, (pitch - before[1]) * per_s
    return ray.time, vector(ray.world), quaternion(ray.head_rotation), turn, ray.phase == SACCADE


@kernel
def fill_terms(
    terms: Floats,
    seen: Floats,
    numbers: Numbers,
    rows: Numbers,
    visits: Floats,
    moves: Numbers,
    latest: tuple[int, int],
    turn: Turn,
    in_saccade: bool,
    time: float,
    table: Rows,
    slots: Numbers,
    trails: Rows,
) -> None:
    """Fill a row of zeros for each of `slots`, whose appearances are the rows of `seen`.

    `rows` is all NONE, with a place for each object's number, and is left so.
    """
    is_move = latest[0] != NONE
    for row in range(len(terms)):
        it = seen[row]
        values = sight_terms(
            it[ECCENTRICITY],
            it[SIZE],
            it[DEPTH],
            it[YAW],
            it[PITCH],
            it[SHOWN],
            turn,
            in_saccade,
            is_move,
        )
        for column in range(_SIGHT_TERMS):
            terms[row, column] = values[column]
        rows[numbers[row]] = row
    if is_move:
        add_history_terms(terms, rows, visits, moves, latest, time)
    for row in range(len(terms)):
        rows[numbers[row]] = NONE
    _fill_change_terms(terms, table, slots, trails, time)


@step
def _fill_change_terms(
    terms: Floats, table: Rows, slots: Numbers, trails: Rows, time: float
) -> None:
    """Fill in how each slot's object is moving across the view, and how lately it appeared."""
    now = ray_at(trails[0], math.inf)
    earlier, origin = ray_at(trails[0], now.time - _TURN_S), vector(now.origin)
    own = scaled(
        subtract(origin, vector(earlier.origin)), 1 / max(now.time - earlier.time, _TURN_S)
    )
    for row in range(len(slots)):
        it = table[slots[row]]
        offset, velocity = subtract(vector(it.shape.position), origin), vector(it.velocity)
        # Neither what stands still as the viewer passes, nor what travels with them, is moving.
        sweep = min(length(cross(offset, velocity)), length(cross(offset, subtract(velocity, own))))
        speed_deg_s = math.degrees(sweep / max(dot(offset, offset), 1e-6))
        terms[row, _MOTION] = speed_deg_s / (speed_deg_s + _SLOW_DEG_S)
        terms[row, _APPEARED] = math.exp(-max(time - it.shown_at, 0.0) / _APPEARED_S)
