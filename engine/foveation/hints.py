"""One foveation hint for each gaze sample, in the head's frame."""

import math

import numpy as np

from gazecue.engine.fields import GazeSource, Vector
from gazecue.engine.foveation.forecast import (
    FORECASTER,
    MAX_RADIUS_DEG,
    forecast,
    prepare_forecaster,
)
from gazecue.engine.foveation.head_turn import HEAD_TURN, follow_head
from gazecue.engine.foveation.learning import learn_from_due
from gazecue.engine.foveation.motion import (
    LOST_S,
    MOTION,
    follow,
    prepare_motion,
    restart,
    smoothing,
)
from gazecue.engine.foveation.settings import FoveationSettings
from gazecue.engine.geometry.vectors import NOWHERE, length, put, quaternion, subtract, unit, vector
from gazecue.engine.kernel import kernel, step
from gazecue.engine.samples import Row, Rows

BREAK_S = 0.1  # across a longer silence, velocities and interpolation mean nothing
FROZEN_S = 1.0  # no working tracker gives one direction for this long, though a mouse may
SAME_RAD = 1e-6  # the rounding of gaze that an app has turned into the world, and we turn back
# A blink or dropout can hide a large saccade. A hint this wide is worth nothing: level 0.
LOST_RADIUS_DEG = 30.0
LOST_GROWTH_DEG_S = 80.0
LEVEL_RECOVERY_S = 0.2  # the level falls at once but rises slowly, so the picture does not pump

HINT = np.dtype(
    [
        ("direction", "f8", (3,)),
        ("radius_deg", "f8"),
        ("level", "f8"),
        ("valid", "?"),
        ("saccade", "?"),
    ],
    align=True,
)
STATE = np.dtype(
    [
        ("stamp", "f8"),  # the latest so far
        ("clock", "f8"),  # follows the stamps, but never jumps or runs backwards
        ("previous", "f8", (3,)),  # the last sample; NaN if lost
        ("seen_time", "f8"),  # of the last valid sample, by `clock`
        ("radius_deg", "f8"),  # of the last valid hint
        ("level", "f8"),
        ("has_eye", "?"),  # false where the head stands for gaze
        ("has_tracker", "?"),  # and this for a mouse too
        ("held", "f8", (3,)),  # the tracker's latest new sample
        ("held_since", "f8"),
        ("motion", MOTION),
        ("head", HEAD_TURN),
        ("forecaster", FORECASTER),
    ],
    align=True,
)


def new_hint_state(settings: FoveationSettings, source: GazeSource = "eyes") -> Rows:
    """What one subject's hints carry from sample to sample, learning included."""
    state = np.zeros(1, STATE)
    state["stamp"] = state["head"]["stamp"] = math.nan
    state["head"]["age_s"], state["has_eye"] = math.inf, source != "head"
    state["seen_time"], state["has_tracker"] = -math.inf, source == "eyes"
    prepare_motion(state["motion"])
    prepare_forecaster(state["forecaster"], settings)
    return state


@step
def _is_frozen(state: Row, eye: Vector, is_repeat: bool) -> bool:
    """Take in a sample, and say whether gaze has held too long, in the head or in the world."""
    if not is_repeat and length(subtract(eye, vector(state.held))) > SAME_RAD:
        put(state.held, eye)
        state.held_since = state.clock
    return bool(state.clock - state.held_since >= FROZEN_S)


@step
def advance(
    state: Row, time: float, eye: Vector, is_repeat: bool, after_jump: bool, hint: Row
) -> None:
    """Take in one sample (NaN if the eye is lost, flags as in RAY) and fill all of its hint."""
    motion, forecaster = state.motion, state.forecaster
    hint.valid = state.has_eye and 0 < length(eye) < math.inf
    eye = unit(eye) if hint.valid else NOWHERE
    previous = vector(state.previous)
    elapsed = time - state.stamp
    if after_jump or not abs(elapsed) <= BREAK_S:  # also the first sample, and a NaN stamp
        state.stamp, elapsed, previous = time, 0.0, NOWHERE
        state.seen_time = min(state.seen_time, state.clock - 2 * BREAK_S)
        forecaster.oldest = forecaster.next
    elapsed = max(elapsed, 0.0)
    state.stamp = max(state.stamp, time)
    state.clock += elapsed
    state.head.age_s += elapsed
    now = state.clock
    if hint.valid and state.has_tracker and _is_frozen(state, eye, is_repeat):
        hint.valid, eye = False, NOWHERE
    learn_from_due(forecaster, motion, now - elapsed, previous, now, eye)
    put(state.previous, eye)

    unseen_s = now - state.seen_time
    motion.lost_share += ((not hint.valid) - motion.lost_share) * smoothing(elapsed, LOST_S)
    if not hint.valid:
        radius = max(state.radius_deg, LOST_RADIUS_DEG) + LOST_GROWTH_DEG_S * unseen_s
        put(hint.direction, vector(motion.eye))
        hint.radius_deg = min(radius, MAX_RADIUS_DEG) if state.has_eye else LOST_RADIUS_DEG
        hint.level = state.level = 0.0
        hint.saccade = False
        return

    if unseen_s > BREAK_S:
        restart(motion, now, eye)
    else:
        follow(motion, now, eye)
    centre, radius = forecast(forecaster, motion, state.head, now)
    target_level = max(1 - radius / LOST_RADIUS_DEG, 0.0)
    recovered = state.level + (target_level - state.level) * smoothing(elapsed, LEVEL_RECOVERY_S)
    state.level = min(target_level, recovered)
    state.seen_time = now
    put(hint.direction, centre)
    hint.radius_deg = state.radius_deg = radius
    hint.level = state.level
    hint.saccade = motion.in_saccade


@kernel
def _advance_all(state: Rows, rays: Rows, hints: Rows) -> None:
    for i in range(len(rays)):
        ray: Row = rays[i]
        follow_head(state[0].head, ray.latest_head_stamp, quaternion(ray.latest_head_rotation))
        advance(state[0], ray.stamp, vector(ray.eye), ray.is_repeat, ray.after_jump, hints[i])


def hints_for(state: Rows, rays: Rows) -> Rows:
    """A HINT row for each RAY row. How the rays are split between calls changes nothing."""
    hints = np.zeros(len(rays), HINT)
    _advance_all(state, rays, hints)
    return hints
