"""Finds what makes a stream of gaze poor, whatever its axes: its rate, rounding and rows."""

import math
from collections.abc import Iterator

import numpy as np

from gazecue.engine.samples import BOTH, Floats
from gazecue.engine.streams.excerpt import Signal
from gazecue.engine.streams.layout import ANGLES, DIRECTION, QUATERNION

_SAMPLES = 3000  # in a row, from the middle
_RUNS, _RUN = 50, 1000
_FEWEST = 50
_LOWEST_HZ = 25.0  # the detectors are made for 30 Hz and more
_COARSE_DEG = 0.3  # about a tracker's noise, which rounding turns into steps
_FEWEST_LEVELS = 4  # gaze that hardly moves fits any step
_MISSING_SHARE, _LONGEST_DROPOUT_S, _SHORTEST_DROPOUT_S = 0.1, 1.0, 0.05
_ZIGZAG_DEG = 0.5
_INTERLEAVED_SHARE = 0.5  # of the valid samples are followed by an empty one


def _rounding_deg(gaze: Signal) -> float:
    """The step to which decimals have rounded the gaze, if it is a coarse one."""
    layout = gaze.reader.layout[0]
    part = int(layout["form"].nonzero()[0][0])
    radians = {DIRECTION: 1.0, QUATERNION: 2.0, ANGLES: abs(layout["factor"][part, 0])}
    values = gaze.values[:, layout["column"][part, :2]]
    values = values[np.isfinite(values)]
    for step in (1.0, 0.1, 0.01):
        counts = np.round(values / step)
        is_whole = len(values) and np.abs(values / step - counts).max() < 1e-3
        if is_whole and len(np.unique(counts)) >= _FEWEST_LEVELS:
            return math.degrees(step * radians.get(int(layout["form"][part]), 0.0))
    return 0.0


def _zigzag_deg(directions: Floats) -> float:
    """How far gaze swings between alternate samples, if it does so nearly always."""
    moves = (directions[n:] - directions[:-n] for n in (1, 2))
    next_deg, after_deg = (np.degrees(np.sqrt(np.einsum("ij,ij->i", a, a))) for a in moves)
    swings = (next_deg[:-1] > _ZIGZAG_DEG) & (next_deg[:-1] > 2 * after_deg)
    return float(np.median(next_deg)) if swings.mean() > 0.5 else 0.0


def signal_faults(gaze: Signal) -> Iterator[tuple[str, str]]:
    """The code and the words for each."""
    times = gaze.times
    if (stride := len(times) // _RUNS) > _RUN:  # runs of stamps from all over a long recording
        times = times[: stride * _RUNS].reshape(_RUNS, stride)[:, :_RUN]
    steps = np.diff(times).ravel()
    running = steps[steps < _LONGEST_DROPOUT_S]
    if len(running) < _FEWEST or not running.sum() > 0:
        return
    # Not the median, which stamps that come in bursts would mislead.
    usual = len(running) * 9 // 10
    interval_s = np.partition(running, usual)[:usual].mean()
    if interval_s > 1 / _LOWEST_HZ:
        slow = f"gaze comes at {1 / interval_s:.3g} Hz, too slow to find saccades"
        yield "low_rate", f"{slow}, so fixations merge or pass for pursuit; 30 Hz are needed"
    gaps = running[running > max(2.5 * interval_s, _SHORTEST_DROPOUT_S)]
    if len(gaps) >= 5 and (share := gaps.sum() / running.sum()) > _MISSING_SHARE:
        yield "missing_rows", f"{share:.0%} of the time has no samples, in {len(gaps)} short gaps"
    start = max(0, (len(gaze.times) - _SAMPLES) // 2)
    middle = gaze.part(slice(start, start + _SAMPLES))
    directions = middle.rows()["direction"][:, BOTH]
    is_valid = np.isfinite(directions[:, 0])
    if is_valid.sum() < _FEWEST:
        return
    if (step_deg := _rounding_deg(middle.part(is_valid.nonzero()[0]))) > _COARSE_DEG:
        steps_of = f"gaze is rounded to steps of {step_deg:.2g}°, which split fixations"
        yield "rounded", f"{steps_of} and pass for saccades; write more decimals"
    if swing_deg := _zigzag_deg(directions[is_valid]):
        swings = (
            f"gaze zigzags by {swing_deg:.2g}° from one sample to the next, which hides saccades"
        )
        advice = "if each eye has a row, map `left` and `right`, each with a `valid_if` for its own"
        yield "zigzag", f"{swings}; {advice}"
    if (is_valid[:-1] & ~is_valid[1:]).sum() > _INTERLEAVED_SHARE * is_valid.sum():
        empty = f"{1 - is_valid.mean():.0%} of the rows lie empty between those with gaze"
        yield "interleaved", f"{empty}, and count as lost; if they are other sensors', use `rows`"
