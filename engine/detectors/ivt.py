"""Plain I-VT (Salvucci and Goldberg 2000): a threshold on the speed from sample to sample.

Each run of samples with one label is a movement. A user's detector supplies the labels instead.
A saccade begins at the sample before its first fast one.
"""

import numpy as np

from gazecue.engine.detectors.common import (
    COMMON,
    SLACK_S,
    accept,
    enter_phase,
    interrupts,
    is_cut,
    is_full,
    report,
    write_phase,
)
from gazecue.engine.detectors.main_sequence import measure_saccade
from gazecue.engine.detectors.movements import (
    FIXATION_START,
    SACCADE_START,
    SAMPLE,
    SUMS,
    add_sample,
    apart_deg,
    store_sample,
)
from gazecue.engine.geometry.vectors import angle_deg, put, vector
from gazecue.engine.kernel import hot_step, kernel, step
from gazecue.engine.samples import FIXATION, SACCADE, UNSETTLED, Row, Rows

STATE = np.dtype(
    [
        ("speed_deg_s", "f8"),
        ("min_duration_s", "f8"),
        ("min_samples", "i8"),
        ("is_labelled", "?"),  # each ray comes with its label in `phase`
        ("label", "u1"),  # of the run
        ("latest", SAMPLE),
        ("run", SUMS),
        ("before_run", "f8", (3,)),  # the sample before its first
        ("before_run_time", "f8"),
        ("peak_speed_deg_s", "f8"),
        ("common", COMMON),
    ],
    align=True,
)


@step
def _end_run(state: Row, truncated: bool) -> None:
    common = state.common
    if common.phase != UNSETTLED:
        movement = report(common, common.phase, state.run, truncated)
        if common.phase == SACCADE:
            # Each sample's speed is that of the step to it, so the first step belongs too.
            movement.start = state.before_run_time + SLACK_S
            size_deg = angle_deg(vector(state.before_run), vector(state.run.last))
            interval_s = (movement.end - movement.start) / state.run.count
            measure_saccade(movement, size_deg, state.peak_speed_deg_s, interval_s)
    state.run.count = 0


@hot_step
def _advance(state: Row, ray: Row) -> None:
    common, run, latest = state.common, state.run, state.latest
    before, elapsed_s = vector(latest.world), ray.time - latest.time
    store_sample(latest, ray)
    if not common.is_open:  # the first sample has no speed
        common.is_open = True
        return
    turn_deg = apart_deg(before, vector(ray.world))
    is_fast = turn_deg >= state.speed_deg_s * elapsed_s
    label = SACCADE if is_fast else FIXATION
    if state.is_labelled:
        label, is_fast = ray.phase, ray.phase == SACCADE
    if run.count == 0 or label != state.label:
        _end_run(state, False)
        state.label = label
        enter_phase(common, SACCADE if is_fast else UNSETTLED, ray.time)
        put(state.before_run, before)
        state.before_run_time, state.peak_speed_deg_s = ray.time - elapsed_s, 0.0
    add_sample(run, latest)
    if is_fast:
        state.peak_speed_deg_s = max(state.peak_speed_deg_s, turn_deg / elapsed_s)
        if run.count == 1:
            report(common, SACCADE_START, run, False)
    elif (
        common.phase != label
        and run.count >= state.min_samples
        and run.end - run.start >= state.min_duration_s - SLACK_S
    ):
        common.phase = label
        report(common, FIXATION_START, run, False)


@kernel
def feed(states: Rows, rays: Rows, first: int) -> int:
    """Take rows from `first` on while there is room for results. Returns where it stopped."""
    state = states[0]
    common = state.common
    for index in range(first, len(rays)):
        if is_full(common):
            return index
        ray, common.index = rays[index], index
        if interrupts(common, ray, 0.0):
            _end_run(state, is_cut(common, ray))
        if accept(common, ray, 0.0):
            _advance(state, ray)
        write_phase(common, ray)
    return len(rays)
