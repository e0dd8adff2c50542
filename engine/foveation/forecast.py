"""Forecasts the circle that should hold the eye after the latency, and keeps it to learn from."""

import math

import numpy as np

from gazecue.engine.fields import Vector
from gazecue.engine.foveation.network import NETWORK, run_network, unpack
from gazecue.engine.foveation.settings import MAX_LATENCY_MS, FoveationSettings
from gazecue.engine.foveation.terms import LEADS, SIGNS, fill_inputs, forecast_terms
from gazecue.engine.foveation.trained import WEIGHTS
from gazecue.engine.geometry.vectors import add, put, scaled, unit, vector
from gazecue.engine.kernel import step
from gazecue.engine.samples import Row, Rows

USUAL_RADIUS_DEG = 5.0  # for 33 ms and 95%
MIN_RADIUS_DEG = 0.1
MAX_RADIUS_DEG = 60.0  # beyond the eye's own range

# Forecasts closer together than this teach nothing new, so the store does not grow with the rate.
SPACING_S = 0.007
LONGEST_SPAN_S = 0.035
SLOTS = math.ceil(MAX_LATENCY_MS / 1000 / SPACING_S) + 3
LEARNING_PER_S = 0.01
FIRST_MEMORY_S = 8.0  # the starting values count as this much data

PENDING = np.dtype(
    [
        ("due", "f8"),
        ("span_s", "f8"),  # how much time it stands for
        ("centre", "f8", (3,)),
        ("radius_deg", "f8"),
        ("signs", "f8", (SIGNS,)),
        ("leads", "f8", (LEADS, 3)),
    ],
    align=True,
)
FORECASTER = np.dtype(
    [
        ("latency_s", "f8"),
        ("miss_rate", "f8"),
        ("usual_radius_deg", "f8"),  # for this latency and probability; also the unit of leads
        ("learning_per_s", "f8"),
        ("latency_input", "f8"),
        ("network", NETWORK),
        # Learnt from this subject, and added to what the network gives:
        ("log_scale", "f8"),  # of their radius against the usual one
        ("log_scale_before_stare", "f8"),
        ("sign_weights", "f8", (SIGNS,)),
        ("lead_weights", "f8", (LEADS,)),
        ("memory_s", "f8"),
        ("mean_area", "f8"),
        ("mean_edge", "f8"),
        # A ring of the forecasts that are not yet due:
        ("pending", PENDING, (SLOTS,)),
        ("oldest", "i8"),
        ("next", "i8"),
        ("pending_time", "f8"),
    ],
    align=True,
)


def usual_radius_deg(settings: FoveationSettings) -> float:
    """The radius before any learning. Both exponents describe where real recordings settle."""
    rarity = math.log(1 - settings.probability) / math.log(1 - 0.95)
    return USUAL_RADIUS_DEG * math.pow(settings.latency_ms / 33, 0.8) * math.pow(rarity, 1.5)


def latency_input(latency_ms: float) -> float:
    """The latency as the network takes it."""
    return math.log(max(latency_ms, 8.0) / 33)


def prepare_forecaster(forecaster: Rows, settings: FoveationSettings) -> None:
    forecaster["latency_s"] = settings.latency_ms / 1000
    forecaster["miss_rate"] = forecaster["mean_edge"] = 1 - settings.probability
    forecaster["usual_radius_deg"] = usual_radius_deg(settings)
    forecaster["learning_per_s"] = LEARNING_PER_S
    forecaster["latency_input"] = latency_input(settings.latency_ms)
    forecaster["network"]["layers"] = unpack(WEIGHTS)
    forecaster["mean_area"] = 1.0
    forecaster["memory_s"] = FIRST_MEMORY_S


@step
def forecast(forecaster: Row, motion: Row, head: Row, time: float) -> tuple[Vector, float]:
    """The hint's centre and its radius in degrees. It is kept, to be learnt from when due."""
    signs, leads = forecast_terms(motion, head, time)
    network, centre = forecaster.network, vector(motion.eye)
    fill_inputs(network.inputs, signs, leads, centre, forecaster.latency_input)
    run_network(network)
    log_factor = forecaster.log_scale + network.outputs[LEADS]
    for k in range(SIGNS):
        log_factor += forecaster.sign_weights[k] * signs[k]
    radius = forecaster.usual_radius_deg * math.exp(log_factor)
    radius = min(max(radius, MIN_RADIUS_DEG), MAX_RADIUS_DEG)
    reach = math.radians(forecaster.usual_radius_deg)
    for k in range(LEADS):
        weight = network.outputs[k] + forecaster.lead_weights[k]
        centre = add(centre, scaled(leads[k], reach * weight))
    centre = unit(centre)

    span = time - forecaster.pending_time
    if span >= SPACING_S and forecaster.latency_s > 0:
        pending = forecaster.pending[forecaster.next]
        pending.due = time + forecaster.latency_s
        pending.span_s = min(span, LONGEST_SPAN_S)
        pending.radius_deg = radius
        put(pending.centre, centre)
        for k in range(SIGNS):
            pending.signs[k] = signs[k]
        for k in range(LEADS):
            put(pending.leads[k], leads[k])
        forecaster.pending_time = time
        forecaster.next = (forecaster.next + 1) % SLOTS
    return centre, radius
