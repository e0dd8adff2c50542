"""Plain I-DT (Salvucci and Goldberg 2000): a threshold on the width plus height of a window.

Width and height are taken along the head's axes. The shortest fixation runs from its first stamp to
its last, so 100 ms at 100 Hz is what pymovements, which counts samples, calls 110 ms.
"""

import math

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
from gazecue.engine.detectors.movements import (
    FIXATION_START,
    SAMPLE,
    SUMS,
    add_sample,
    store_sample,
)
from gazecue.engine.fields import IDENTITY, Vector
from gazecue.engine.geometry.vectors import cross, dot, put, quaternion, rotate, unit, vector
from gazecue.engine.kernel import kernel, step
from gazecue.engine.samples import FIXATION, UNSETTLED, Row, Rows

_KEPT = 4096  # the longest `min_duration_s` at the shortest interval fits

STATE = np.dtype(
    [
        ("dispersion_deg", "f8"),
        ("min_duration_s", "f8"),
        ("min_samples", "i8"),
        ("oldest", "i8"),  # the window, as numbers of samples
        ("newest", "i8"),
        ("centre", "f8", (3,)),  # its axes, and its extent along them
        ("right", "f8", (3,)),
        ("up", "f8", (3,)),
        ("left_edge", "f8"),
        ("right_edge", "f8"),
        ("bottom_edge", "f8"),
        ("top_edge", "f8"),
        ("fixation", SUMS),
        ("common", COMMON),
        ("kept", SAMPLE, (_KEPT,)),
    ],
    align=True,
)


@step
def _centre_window(state: Row, ray: Row) -> None:
    """Start a window at this ray, along the head's axes, so that lying down changes nothing."""
    head = quaternion(ray.head_rotation) if math.isfinite(ray.head_rotation[0]) else IDENTITY
    centre = vector(ray.world)
    right = unit(cross(rotate(head, (0.0, 1.0, 0.0)), centre))
    if math.isnan(right[0]):
        right = rotate(head, (1.0, 0.0, 0.0))
    put(state.centre, centre)
    put(state.right, right)
    put(state.up, cross(centre, right))
    state.left_edge = state.right_edge = state.bottom_edge = state.top_edge = 0.0
    state.oldest = state.newest


@step
def _stretch(state: Row, world: Vector) -> bool:
    """Take a direction into the window, unless that would make it too wide."""
    x, y = dot(world, vector(state.right)), dot(world, vector(state.up))
    left, right = min(state.left_edge, x), max(state.right_edge, x)
    bottom, top = min(state.bottom_edge, y), max(state.top_edge, y)
    too_wide = math.degrees(right - left + top - bottom) > state.dispersion_deg
    if too_wide or dot(world, vector(state.centre)) < 0:
        return False
    state.left_edge, state.right_edge, state.bottom_edge, state.top_edge = left, right, bottom, top
    return True


@step
def _end_fixation(state: Row, truncated: bool) -> None:
    if state.common.phase == FIXATION:
        report(state.common, FIXATION, state.fixation, truncated)


@step
def _advance(state: Row, ray: Row) -> None:
    common, kept = state.common, state.kept
    state.newest += 1
    store_sample(kept[state.newest % _KEPT], ray)
    if not common.is_open or state.oldest == state.newest:
        common.is_open = True
        _centre_window(state, ray)
    elif not _stretch(state, vector(ray.world)):
        if common.phase == FIXATION:  # the sample that breaks a fixation belongs to none
            _end_fixation(state, False)
            enter_phase(common, UNSETTLED, ray.time)
            state.oldest = state.newest + 1
            return
        earliest = state.oldest
        _centre_window(state, ray)
        while state.oldest > earliest and _stretch(
            state, vector(kept[(state.oldest - 1) % _KEPT].world)
        ):
            state.oldest -= 1
    if common.phase == FIXATION:
        add_sample(state.fixation, kept[state.newest % _KEPT])
        return
    start = kept[state.oldest % _KEPT].time
    is_long = ray.time - start >= state.min_duration_s - SLACK_S
    if is_long and state.newest - state.oldest + 1 >= state.min_samples:
        state.fixation.count = 0
        for number in range(state.oldest, state.newest + 1):
            add_sample(state.fixation, kept[number % _KEPT])
        enter_phase(common, FIXATION, start)
        report(common, FIXATION_START, state.fixation, False)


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
            _end_fixation(state, is_cut(common, ray))
        if accept(common, ray, 0.0):
            _advance(state, ray)
        write_phase(common, ray)
    return len(rays)
