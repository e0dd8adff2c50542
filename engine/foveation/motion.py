"""A running summary of how the eye has lately moved in the head, at any sample rate."""

import math

import numpy as np

from gazecue.engine.fields import Vector
from gazecue.engine.geometry.vectors import FORWARD, add, dot, length, put, scaled, subtract, vector
from gazecue.engine.kernel import step
from gazecue.engine.samples import Row, Rows

# Time constants of the running means.
LAGS_S = np.array([0.005, 0.008, 0.012, 0.03])  # each follows what the one before it was
DRIFT_S = 0.05
EFFORT_S = 0.08
ZIGZAG_S = 0.3
NEAR_S = 0.4
NOISE_S = 0.5
LOST_S = 0.5
ACTIVITY_S = 1.0
TRAVEL_S = 2.0
HOME_S = 3.0

# Apps repeat a tracker's sample until the next is in. Beyond this, the eye really is still.
REPEAT_S = 0.03
SHORTEST_STEP_S = 1e-4
# Above drift and noise. High for a saccade threshold: smaller ones are over too soon to be led.
SACCADE_DEG_S = 60.0
# What is assumed until the eye has been watched.
USUAL_NOISE_DEG_S = 20.0
USUAL_ACTIVITY_DEG_S = 50.0
USUAL_SACCADE_AGE_S = 0.2

STILL: Vector = (0.0, 0.0, 0.0)

MOTION = np.dtype(
    [
        ("eye", "f8", (3,)),  # the latest sample that was no repeat
        ("eye_time", "f8"),
        ("interval_s", "f8"),  # between that sample and the one before
        ("moved_time", "f8"),  # of the latest sample that differed at all
        ("velocity_deg_s", "f8", (len(LAGS_S), 3)),  # now, and ever longer ago
        ("drift_deg_s", "f8", (3,)),  # between saccades: pursuit, or countering a head turn
        ("effort_deg_s", "f8"),  # mean speed, which builds up as a saccade runs its course
        ("activity_deg_s", "f8"),  # mean speed over several fixations
        ("travel_deg_s", "f8"),  # the part of a mean speed that is in saccades
        ("noise_deg_s", "f8"),
        ("zigzag_deg_s", "f8"),  # speed that reverses from one sample to the next
        ("near", "f8", (3,)),  # mean direction: roughly where the last saccade came from
        ("home", "f8", (3,)),  # and where the eye rests in the head
        ("saccade_deg", "f8", (3,)),  # the latest saccade, so far
        ("saccade_time", "f8"),  # when it was last seen moving
        ("in_saccade", "?"),
        ("lost_share", "f8"),  # of recent time
    ],
    align=True,
)


def prepare_motion(motion: Rows) -> None:
    motion["eye"] = motion["home"] = FORWARD
    motion["noise_deg_s"] = USUAL_NOISE_DEG_S
    motion["activity_deg_s"] = USUAL_ACTIVITY_DEG_S


@step
def smoothing(elapsed_s: float, time_constant_s: float) -> float:
    """The weight of a new value in a running mean."""
    return 1.0 - math.exp(-elapsed_s / time_constant_s)


@step
def blend(a: Vector, b: Vector, share_of_b: float) -> Vector:
    return add(a, scaled(subtract(b, a), share_of_b))


@step
def offset_deg(start: Vector, end: Vector) -> Vector:
    """The chord between two directions, whose length is their angle to within 1% up to 25°."""
    return scaled(subtract(end, start), 180.0 / math.pi)


@step
def restart(motion: Row, time: float, eye: Vector) -> None:
    """Forget the movement under way, but not the tracker's noise or the eye's resting place."""
    if eye != vector(motion.eye):
        motion.moved_time = time
    put(motion.eye, eye)
    put(motion.near, eye)
    for lag in range(len(LAGS_S)):
        put(motion.velocity_deg_s[lag], STILL)
    put(motion.drift_deg_s, STILL)
    put(motion.saccade_deg, STILL)
    motion.eye_time = time
    motion.effort_deg_s = motion.noise_deg_s
    motion.saccade_time = time - USUAL_SACCADE_AGE_S
    motion.in_saccade = False


@step
def follow(motion: Row, time: float, eye: Vector) -> None:
    """Update the summary with a valid sample."""
    moved = offset_deg(vector(motion.eye), eye)
    interval = max(time - motion.eye_time, SHORTEST_STEP_S)
    if length(moved) > 0:
        motion.moved_time = time
    elif time - motion.moved_time < REPEAT_S:
        return
    # However close two stamps are, this adds at most `moved / time constant` to a mean.
    velocity = scaled(moved, 1 / interval)
    before, source = vector(motion.velocity_deg_s[0]), velocity
    for lag in range(len(LAGS_S)):
        old = vector(motion.velocity_deg_s[lag])
        put(motion.velocity_deg_s[lag], blend(old, source, smoothing(interval, LAGS_S[lag])))
        source = old
    quick = vector(motion.velocity_deg_s[0])
    drift = vector(motion.drift_deg_s)
    excess = length(subtract(quick, drift))
    in_saccade = excess > SACCADE_DEG_S + 2 * motion.noise_deg_s
    if in_saccade:
        so_far = vector(motion.saccade_deg) if motion.in_saccade else STILL
        put(motion.saccade_deg, add(so_far, moved))
        motion.saccade_time = time
    else:
        put(motion.drift_deg_s, blend(drift, velocity, smoothing(interval, DRIFT_S)))
    # Capped, so that saccades hardly count as noise.
    noise = min(excess, 3 * motion.noise_deg_s + 5.0)
    motion.noise_deg_s += (noise - motion.noise_deg_s) * smoothing(interval, NOISE_S)
    motion.effort_deg_s += (length(quick) - motion.effort_deg_s) * smoothing(interval, EFFORT_S)
    motion.activity_deg_s += (length(quick) - motion.activity_deg_s) * smoothing(
        interval, ACTIVITY_S
    )
    travel = excess if in_saccade else 0.0
    motion.travel_deg_s += (travel - motion.travel_deg_s) * smoothing(interval, TRAVEL_S)
    reversal = math.sqrt(max(-dot(quick, before), 0.0))
    motion.zigzag_deg_s += (reversal - motion.zigzag_deg_s) * smoothing(interval, ZIGZAG_S)
    put(motion.near, blend(vector(motion.near), eye, smoothing(interval, NEAR_S)))
    put(motion.home, blend(vector(motion.home), eye, smoothing(interval, HOME_S)))
    put(motion.eye, eye)
    motion.eye_time = time
    motion.interval_s = interval
    motion.in_saccade = in_saccade
