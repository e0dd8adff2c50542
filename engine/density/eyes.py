"""The paper's three gaze types for each sample: the middle, the left eye and the right eye.

An eye with low confidence is dropped, and the middle with it. Both at 0 is a blink, which is not
low confidence. With no confidence from the tracker, missing gaze counts as 0. The Pupil profiles
discard gaze under 0.6, so with them 0.5 to 0.6 counts as low too.
"""

import math

import numpy as np

from gazecue.engine.fields import IDENTITY, Vector
from gazecue.engine.geometry.vectors import (
    NOWHERE,
    add,
    inverse,
    put,
    put_quaternion,
    quaternion,
    rotate,
    rotation_between,
    scaled,
    subtract,
    unit,
    vector,
)
from gazecue.engine.kernel import kernel, step
from gazecue.engine.samples import BOTH, GAP_S, LEFT, RIGHT, Row, Rows

MIDDLE = BOTH
GAZE_TYPES = ("middle", "left", "right")
MIN_CONFIDENCE = 0.5  # the paper's

# Calibrated, and in the head's frame. The direction of a type that was dropped is NaN.
EYES = np.dtype(
    [
        ("direction", "f8", (3, 3)),
        ("origin", "f8", (3, 3)),
        ("interval_s", "f8"),  # since the sample before; 0 after a gap
        ("low_confidence", "f8"),  # the share of the tracker's eyes that were; 0 in a blink
        ("blink", "?"),
    ],
    align=True,
)
_STATE = np.dtype([("correction", "f8", (4,)), ("time", "f8"), ("has", "u1", (3,))], align=True)


class EyeReader:
    """Splits gaze into the gaze types, and marks blinks and low confidence.

    It remembers which eyes the tracker has, so that a missing one is not taken for a lost one.
    """

    def __init__(self) -> None:
        self._state = np.zeros(1, _STATE)
        self._state["correction"], self._state["time"] = IDENTITY, np.nan

    def read(self, gaze: Rows, rays: Rows) -> Rows:
        eyes = np.empty(len(gaze), EYES)
        _read(self._state, gaze, rays, eyes)
        return eyes


@step
def _confidence(sample: Row, eye: int) -> float:
    confidence: float = sample.confidence[eye]
    if math.isnan(confidence):
        confidence = sample.confidence[BOTH]
    if math.isfinite(sample.direction[eye, 0]):
        return 1.0 if math.isnan(confidence) else confidence
    return 0.0 if math.isnan(confidence) else min(confidence, MIN_CONFIDENCE / 2)


@step
def _in_head_frame(sample: Row, ray: Row, given: Vector) -> Vector:
    """Turn one of the sample's vectors into the head's frame."""
    return rotate(inverse(quaternion(ray.head_rotation)), given) if sample.in_world else given


@step
def _origin(sample: Row, ray: Row, eye: int) -> Vector:
    given, combined = vector(sample.origin[eye]), vector(sample.origin[BOTH])
    if math.isnan(given[0]):
        given = combined
    if math.isnan(given[0]):
        return (0.0, 0.0, 0.0)
    if not sample.in_world:
        return given
    if math.isfinite(combined[0]):  # the ray's origin has the eye's delay taken out
        given = add(vector(ray.origin), subtract(given, combined))
    return _in_head_frame(sample, ray, subtract(given, vector(ray.head_position)))


@kernel
def _read(states: Rows, gaze: Rows, rays: Rows, eyes: Rows) -> None:
    state = states[0]
    for index in range(len(gaze)):
        sample, ray, row = gaze[index], rays[index], eyes[index]
        interval_s, state.time = ray.time - state.time, ray.time
        row.interval_s = interval_s if 0 < interval_s <= GAP_S else 0.0
        # Whatever the session did to the combined eye, such as calibrate it, is done to each.
        combined = _in_head_frame(sample, ray, vector(sample.direction[BOTH]))
        correction = rotation_between(combined, vector(ray.eye))
        if math.isfinite(correction[0]):
            put_quaternion(state.correction, correction)

        for eye in range(LEFT, RIGHT + 1):
            state.has[eye] |= math.isfinite(sample.direction[eye, 0])
        state.has[BOTH] = not (state.has[LEFT] or state.has[RIGHT])
        count = low = shut = 0
        for eye in range(3):
            direction = NOWHERE
            if state.has[eye]:
                confidence = _confidence(sample, eye)
                count += 1
                low += confidence < MIN_CONFIDENCE
                shut += confidence <= 0
                if confidence >= MIN_CONFIDENCE:
                    direction = _in_head_frame(sample, ray, vector(sample.direction[eye]))
            put(row.direction[eye], rotate(quaternion(state.correction), direction))
            put(row.origin[eye], _origin(sample, ray, eye))
        row.blink = shut == count
        row.low_confidence = 0.0 if row.blink else low / count
        if not state.has[BOTH]:
            directions, origins = row.direction, row.origin
            put(directions[MIDDLE], unit(add(vector(directions[LEFT]), vector(directions[RIGHT]))))
            put(origins[MIDDLE], scaled(add(vector(origins[LEFT]), vector(origins[RIGHT])), 0.5))
