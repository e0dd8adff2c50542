"""The default detector, whose thresholds follow the noise. Gaze goes round three phases:

    steady --fast--> saccade --arrived--> unsettled --calm for 40 ms--> steady

A steady period is fixation or pursuit. It and the saccade after it are reported once gaze has
settled again, because only then is it known whether the eye went anywhere, or a lid closed.

A `saccade_start` therefore has no `saccade` if it proves to be a spike or the lid. A saccade that
is found as a step, too late to act on, has no `saccade_start`.

The thresholds stand with their sources beside the rule that uses them:

    tuning         the seven main ones, which were fitted
    motion         noise, the span over which speed is taken, repeated frames, the head's speed
    saccade        a saccade's bounds; `main_sequence` has its longest duration and highest speed
    settling       when gaze has come to rest, spikes, and the lid after a blink
    steady         fixation or pursuit, with the allowances for a moving head
    steps          saccades that show only as a step between two levels
    common         bunched stamps, dropouts and blinks
"""

import math

import numpy as np

from gazecue.engine.detectors.common import (
    COMMON,
    DROPOUT_S,
    SLACK_S,
    accept,
    enter_phase,
    interrupts,
    is_cut,
    is_full,
    report,
    write_phase,
)
from gazecue.engine.detectors.motion import (
    MOTION,
    excess_deg_s,
    follow_drift,
    is_repeat,
    limit_deg_s,
    restart,
    rested_since,
    sample_at,
    take,
    velocity_between,
)
from gazecue.engine.detectors.movements import (
    FIXATION_START,
    SUMS,
    add_sample,
)
from gazecue.engine.detectors.saccade import (
    SACCADE_STATE,
    amplitude_deg,
    begin_saccade,
    extend_over_curl,
    extend_saccade,
    fits_main_sequence,
    has_arrived,
    report_onset,
    report_saccade,
    resumes,
    trim_end,
)
from gazecue.engine.detectors.settling import CALM_S, calm_since, came_back, may_be_lid
from gazecue.engine.detectors.steady import (
    STEADY_STATE,
    USUAL_SACCADE_DEG,
    begin_steady,
    cut_steady,
    end_steady,
    extend_steady,
    missed_saccade,
)
from gazecue.engine.detectors.steps import SPARSE_S
from gazecue.engine.detectors.tuning import TUNING
from gazecue.engine.geometry.vectors import length, put, vector
from gazecue.engine.kernel import hot_step, kernel, step
from gazecue.engine.samples import FIXATION, SACCADE, UNSETTLED, Row, Rows

_FASTEST_STEADY_DEG_S = 60.0  # pursuit keeps up to about here; faster gaze sweeps past things
_REACH_BACK_S = 0.03  # how far before its first fast sample a saccade may turn out to begin
# The onset limit goes over this speed only in very heavy noise, and then by fewer noises.
_SURELY_FAST_DEG_S, _SURELY_FAST_NOISES = 150.0, 2.5
# Just after a saccade, speed is its wobble; later too, if it is under this share of its peak.
_WOBBLE_S, _WOBBLE_SHARE = 0.05, 0.2
_LONGEST_WAIT_S = 0.15  # for gaze to settle, before the saccade is reported anyway
# As seen on Lund2013: a partial blink hides the pupil this long, and the lid then rises this long.
_PARTIAL_BLINK_S, _LID_S = 0.03, 0.2
# Steps are a series once this many are counted. The count runs down by one a second.
_SERIES_STEPS, _MOST_STEPS = 1.2, 4.0

STATE = np.dtype(
    [
        ("tuning", TUNING),
        ("taken", "i8"),  # the last sample that has been given to a movement
        ("landed", "i8"),  # the first that may begin the next steady period
        ("lid_until", "f8"),  # until then, movement may be the lid's
        ("saccade_before_deg", "f8"),  # the size of the last saccade
        ("series", "f8"),  # steps found of late
        ("has_saccade", "?"),  # one that has not been reported yet
        ("onset", SUMS),
        ("saccade", SACCADE_STATE),
        ("steady", STEADY_STATE),
        ("common", COMMON),
        ("motion", MOTION),
    ],
    align=True,
)


@step
def _extend_steady_to(state: Row, number: int) -> None:
    while state.taken < number:
        state.taken += 1
        extend_steady(state.steady, state.motion, state.tuning, state.common, state.taken)


@step
def _report_pending(state: Row, free: int, truncated: bool) -> None:
    """Report the last steady period and the saccade after it, which may reach to sample `free`."""
    saccade, motion, common = state.saccade, state.motion, state.common
    is_saccade = state.has_saccade and fits_main_sequence(saccade, motion)
    if is_saccade:
        extend_over_curl(saccade, motion, state.tuning, free)
    size_deg = amplitude_deg(saccade, motion) if is_saccade else USUAL_SACCADE_DEG
    end_steady(
        state.steady, motion, state.tuning, common, size_deg, truncated and not state.has_saccade
    )
    if is_saccade:
        report_saccade(saccade, motion, common, truncated and common.phase == SACCADE)
        state.taken = saccade.last
    state.has_saccade, state.saccade_before_deg = False, size_deg


@step
def _interrupt(state: Row, last: int, is_gap: bool) -> None:
    """End everything at sample `last`. A movement that runs into a loss is the lid coming down."""
    motion, phase = state.motion, state.common.phase
    if phase == FIXATION:
        _extend_steady_to(state, last)
    elif not is_gap:
        rested_s = sample_at(motion, last).until - sample_at(motion, state.landed).time
        state.has_saccade &= phase == UNSETTLED and rested_s > CALM_S / 2
    _report_pending(state, last, is_gap)


@step
def _unsettle(state: Row, time: float, after_loss: bool) -> None:
    """Enter the unsettled phase with no saccade before it."""
    state.taken = state.landed = state.motion.newest
    state.saccade_before_deg = USUAL_SACCADE_DEG
    state.lid_until = time + _LID_S if after_loss else -math.inf
    enter_phase(state.common, UNSETTLED, time)


@step
def _enter_saccade(state: Row) -> None:
    saccade, motion = state.saccade, state.motion
    was_steady = state.common.phase == FIXATION
    if not was_steady:
        _report_pending(state, motion.newest - 1, False)
    reach = motion.newest - 1 - math.ceil((_REACH_BACK_S - SLACK_S) / motion.interval_s)
    begin_saccade(saccade, motion, state.tuning, max(state.taken, state.landed, reach))
    if was_steady:
        _extend_steady_to(state, saccade.first - 1)
    state.has_saccade = True
    enter_phase(state.common, SACCADE, sample_at(motion, saccade.first).time)
    report_onset(saccade, motion, state.common)


@step
def _begin_steady(state: Row, first: int) -> None:
    motion = state.motion
    begin_steady(state.steady, sample_at(motion, first).time, state.saccade_before_deg)
    state.onset.count = 0
    for number in range(first, motion.newest + 1):
        add_sample(state.onset, sample_at(motion, number))
    report(state.common, FIXATION_START, state.onset, False)


@step
def _split_at_step(state: Row) -> None:
    """If the steady period turns out to hold a small saccade, report both, and begin another."""
    saccade, motion, steady = state.saccade, state.motion, state.steady
    in_series = state.series >= _SERIES_STEPS
    first, last = missed_saccade(steady, motion, in_series)
    if first < 0:
        return
    state.series = min(state.series + 1, _MOST_STEPS)
    saccade.first, saccade.last = first, last
    # A small saccade may be catching up with something, but a series between levels is not.
    state.saccade_before_deg = USUAL_SACCADE_DEG if in_series else amplitude_deg(saccade, motion)
    cut_steady(steady, motion, first)
    end_steady(steady, motion, state.tuning, state.common, state.saccade_before_deg, False)
    report_saccade(saccade, motion, state.common, False)
    _begin_steady(state, last + 1)
    state.taken, state.landed = last, last + 1
    _extend_steady_to(state, last + 1)
    enter_phase(state.common, FIXATION, steady.start)


@step
def _settle(state: Row, first: int) -> None:
    """Begin a steady period at sample `first`, or go on with the last one after a spike."""
    motion, steady = state.motion, state.steady
    if not (steady.is_open and came_back(motion, state.taken, first)):
        _report_pending(state, first - 1, False)
        _begin_steady(state, first)
    state.has_saccade, state.lid_until, state.taken = False, -math.inf, first - 1
    _extend_steady_to(state, first)
    put(motion.drift_deg_s, velocity_between(motion, first, motion.newest))
    enter_phase(state.common, FIXATION, steady.start)


@step
def _is_fast(state: Row, speed_deg_s: float) -> bool:
    motion, tuning = state.motion, state.tuning
    surely_deg_s = max(_SURELY_FAST_DEG_S, _SURELY_FAST_NOISES * motion.noise_deg_s)
    limit = min(limit_deg_s(motion, tuning.onset_deg_s, tuning.onset_noises), surely_deg_s)
    return bool(speed_deg_s > limit)


@step
def _while_unsettled(state: Row, time: float, speed_deg_s: float) -> None:
    saccade, motion = state.saccade, state.motion
    landed_s = time - sample_at(motion, state.landed).time if state.has_saccade else math.nan
    after_blink = time < state.lid_until
    if _is_fast(state, speed_deg_s) and not (after_blink and may_be_lid(motion, state.landed)):
        if landed_s < _WOBBLE_S:
            if resumes(saccade, motion):
                extend_saccade(saccade, motion)
                enter_phase(state.common, SACCADE, sample_at(motion, saccade.first).time)
                return
        elif not state.has_saccade or speed_deg_s > _WOBBLE_SHARE * saccade.peak_deg_s:
            _enter_saccade(state)
            return
    if not (state.has_saccade or after_blink):
        follow_drift(motion)
    first = calm_since(motion, state.tuning, state.landed, after_blink)
    if first >= 0:
        _settle(state, first)
    elif landed_s > _LONGEST_WAIT_S:
        _report_pending(state, motion.newest - 1, False)


@step
def _while_steady(state: Row, time: float, speed_deg_s: float) -> None:
    motion = state.motion
    if _is_fast(state, speed_deg_s):
        _enter_saccade(state)
    elif length(vector(motion.drift_deg_s)) > _FASTEST_STEADY_DEG_S:
        _interrupt(state, motion.newest - 1, False)
        _unsettle(state, time, False)
    else:
        follow_drift(motion)
        blocks, state.series = state.steady.filling, max(0.0, state.series - motion.interval_s)
        while sample_at(motion, state.taken + 1).time < time - _REACH_BACK_S:
            _extend_steady_to(state, state.taken + 1)
        if state.steady.filling > blocks or motion.interval_s > SPARSE_S:
            _split_at_step(state)


@step
def _classify_newest(state: Row, lost_s: float) -> None:
    """Act on the newest sample, before which gaze was lost for so long."""
    motion, phase = state.motion, state.common.phase
    time = sample_at(motion, motion.newest).time
    speed_deg_s = length(excess_deg_s(motion, motion.newest))
    hid_pupil = lost_s > max(_PARTIAL_BLINK_S, 3 * motion.interval_s)
    if hid_pupil and (phase != FIXATION or _is_fast(state, speed_deg_s)):
        _interrupt(state, motion.newest - 1, False)
        _unsettle(state, time, True)
    elif phase == FIXATION:
        _while_steady(state, time, speed_deg_s)
    elif phase == UNSETTLED:
        _while_unsettled(state, time, speed_deg_s)
    elif has_arrived(state.saccade, motion, state.tuning):
        trim_end(state.saccade, motion, state.tuning)
        state.landed = state.saccade.last + 1
        enter_phase(state.common, UNSETTLED, time)
    else:
        extend_saccade(state.saccade, motion)


@hot_step
def _advance(state: Row, ray: Row, after_loss: bool) -> None:
    motion = state.motion
    if not state.common.is_open:
        state.common.is_open = True
        restart(motion, ray)
        _unsettle(state, ray.time, after_loss)
    elif not is_repeat(motion, ray):
        lost_s = ray.time - sample_at(motion, motion.newest).until if after_loss else 0.0
        rest_time = rested_since(motion, ray)
        if not math.isnan(rest_time):
            take(motion, ray, rest_time, False)
            _classify_newest(state, 0.0)
        take(motion, ray, ray.time, after_loss or not math.isnan(rest_time))
        _classify_newest(state, lost_s)


@kernel
def feed(states: Rows, rays: Rows, first: int) -> int:
    """Take rows from `first` on while there is room for results. Returns where it stopped."""
    state = states[0]
    common = state.common
    for index in range(first, len(rays)):
        if is_full(common):
            return index
        ray, common.index = rays[index], index
        if interrupts(common, ray, DROPOUT_S):
            _interrupt(state, state.motion.newest, is_cut(common, ray))
        after_loss = not (math.isnan(common.loss_start) or is_cut(common, ray))
        if accept(common, ray, CALM_S):
            _advance(state, ray, after_loss)
        write_phase(common, ray)
        if ray.phase == FIXATION:
            ray.phase = state.steady.kind
    return len(rays)
