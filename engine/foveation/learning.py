"""Compares each forecast with where the eye went, to learn first coverage, then a smaller area."""

import math

from gazecue.engine.fields import Vector
from gazecue.engine.foveation.forecast import SLOTS
from gazecue.engine.foveation.motion import blend, offset_deg
from gazecue.engine.foveation.terms import LEADS, SIGNS
from gazecue.engine.geometry.vectors import dot, length, unit, vector
from gazecue.engine.kernel import step
from gazecue.engine.samples import Row

MEMORY_S = 40.0
# Coverage may stay this far from the stated probability, on the side of the usual radius. The
# last point costs a restless eye far more area than it saves a calm one.
TOLERANCE = 0.01
TOLERANCE_OF_MISS_RATE = 0.2
FULL_TOLERANCE_LOG_SCALE = 0.1
EDGE_SHARPNESS = 8  # a miss within about a quarter of the radius counts as on the edge
CENTRING = 0.1  # the worth of a centre near the eye, beside that of a small circle
MAX_LOG_SCALE = 3.0
MAX_WEIGHT = 1.5
# With less travel in saccades, the eye is staring. A circle that ignores saccades then meets the
# probability, but fails as soon as the eye looks round again. So a stare may only widen it.
STARE_DEG_S = 10.0  # one saccade of 10° a second, or three of about 3°


@step
def learn_from_due(
    forecaster: Row, motion: Row, start: float, before: Vector, end: float, after: Vector
) -> None:
    """Learn from the forecasts that fall due between two samples, unless the eye was lost."""
    while forecaster.oldest != forecaster.next and forecaster.pending[forecaster.oldest].due <= end:
        pending = forecaster.pending[forecaster.oldest]
        forecaster.oldest = (forecaster.oldest + 1) % SLOTS
        arrived = unit(blend(before, after, (pending.due - start) / (end - start)))
        error_deg = offset_deg(vector(pending.centre), arrived)
        if math.isfinite(length(error_deg)):
            is_staring = motion.travel_deg_s < STARE_DEG_S
            weight = pending.span_s / forecaster.memory_s
            if not is_staring:
                forecaster.memory_s = min(forecaster.memory_s + pending.span_s, MEMORY_S)
                _learn_weights(forecaster, pending, error_deg, weight)
            _learn_scale(forecaster, length(error_deg) > pending.radius_deg, is_staring, weight)


@step
def _clamp(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@step
def _learn_scale(forecaster: Row, missed: bool, is_staring: bool, weight: float) -> None:
    """Widen after a miss and narrow after a hit, by steps that balance at the stated rate."""
    stated = forecaster.miss_rate
    tolerance = min(TOLERANCE, TOLERANCE_OF_MISS_RATE * stated)
    allowed = stated + tolerance * math.tanh(forecaster.log_scale / FULL_TOLERANCE_LOG_SCALE)
    slope = -stated * math.log(stated) / 2  # about how fast misses fall as log_scale rises
    change = weight * (missed - allowed) / slope
    log_scale = _clamp(forecaster.log_scale + change, MAX_LOG_SCALE)
    if not is_staring:
        forecaster.log_scale_before_stare = log_scale
    forecaster.log_scale = max(log_scale, forecaster.log_scale_before_stare)


@step
def _learn_weights(forecaster: Row, pending: Row, error_deg: Vector, weight: float) -> None:
    """One gradient step on the log of the mean area, at constant coverage.

    Only an eye that arrives near the edge could have been won or lost by a small change. So the
    radius moves from where it costs area to where that is common, and the centre
    towards the eye.
    """
    miss = length(error_deg)
    scale = forecaster.usual_radius_deg * math.exp(forecaster.log_scale)
    area = (pending.radius_deg / scale) ** 2
    inside = 1 / (1 + (miss / pending.radius_deg) ** EDGE_SHARPNESS)
    edge = EDGE_SHARPNESS * inside * (1 - inside)
    forecaster.mean_area += (area - forecaster.mean_area) * weight
    forecaster.mean_edge += (edge - forecaster.mean_edge) * weight
    usual_edge = max(forecaster.mean_edge, forecaster.miss_rate / 2)
    rate = forecaster.learning_per_s * pending.span_s

    widen = rate * (edge - forecaster.mean_edge * area / forecaster.mean_area) / usual_edge
    for k in range(SIGNS):
        changed = forecaster.sign_weights[k] + widen * pending.signs[k]
        forecaster.sign_weights[k] = _clamp(changed, MAX_WEIGHT)

    pull = rate * scale * (edge / usual_edge + CENTRING) / (miss**2 + (scale / 8) ** 2)
    for k in range(LEADS):
        changed = forecaster.lead_weights[k] + pull * dot(error_deg, vector(pending.leads[k]))
        forecaster.lead_weights[k] = _clamp(changed, MAX_WEIGHT)
