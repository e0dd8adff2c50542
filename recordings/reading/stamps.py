"""Corrects recorded stamps: drops wild ones, which fit no neighbour, and undoes clock jumps.

After a step back, later stamps are shifted by one amount for all streams on that clock, and no
event spans the step. A scene message within the repeated stretch may land on the wrong side of it.
A step forward is undone only if another stream ran on, and ends that much earlier. Samples whose
stamps repeat, or step back by less than `JUMP_S`, are kept in their order. A scene message with a
wild stamp is kept too, and follows the one before it.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.samples import Floats

# Two eye cameras that run freely deliver samples out of order by some tens of milliseconds.
JUMP_S = 0.1
_MATCH_S = 0.3  # two steps this alike in size are one event, seen through jitter
_WILD_RUN = 3  # up to this many samples out of sequence are wild; more are a clock that moved
_ISOLATED_S = 60.0
_BACK_STAMPED_S = 10.0  # an app may stamp a message with a moment this long past
_MIN_FORWARD_JUMP_S = 2.0  # a shorter step forward cannot be told from a dropout
_LATEST_S = 1e11  # beyond .NET's epoch, which is the oldest in use
_MAX_STEPS = 2000
_PIECE = 1 << 16  # stamps that are compared at once
_MAX_JUMPS = 20  # no clock is reset so often: these stamps are out of order, and must not add up

Flags = NDArray[np.bool_]


@dataclass
class Jump:
    """A step in a sender's clock, and the shift that undoes it."""

    index: int  # of the first sample after it
    before: float  # the stamps on either side, as recorded
    after: float
    shift_s: float  # added to this sample and all later ones, in place of the last jump's


@dataclass
class Timeline:
    """One stream's stamps and clock jumps. `times` belongs to the samples that are `kept`."""

    kept: Flags
    times: Floats
    jumps: list[Jump] = field(default_factory=list)
    is_disordered: bool = False

    def corrected(self) -> Floats:
        """The stamps with every jump undone."""
        times = self.times.copy() if self.jumps else self.times
        for jump, following in pairwise([*self.jumps, None]):
            assert jump
            times[jump.index : following.index if following else None] += jump.shift_s
        return times

    def interval_s(self) -> float:
        return float(np.median(np.diff(self.times)).clip(0, JUMP_S))

    def jump_at(self, index: int, shift_s: float) -> Jump:
        return Jump(index, float(self.times[index - 1]), float(self.times[index]), shift_s)


def _plausible(stamps: Floats, is_dense: bool) -> Flags:
    """Which stamps are not wild. Gaze and head are dense streams, and a scene is not."""
    kept: Flags = np.abs(stamps) < _LATEST_S
    places = np.flatnonzero(kept)
    times, count = stamps[kept], len(places)
    back_s = JUMP_S if is_dense else _BACK_STAMPED_S
    padded = np.r_[-np.inf, times, np.inf]  # index i of `times` is i + 1 here
    for step in np.flatnonzero(np.diff(times) < -back_s)[:_MAX_STEPS].tolist():
        if not kept[places[step : step + 2]].all():
            continue
        runs = [
            (step + 1 + a, step + 1 + b)
            for n in range(1, _WILD_RUN + 1)
            for a, b in ((0, n), (-n, 0))
        ]
        for start, end in runs:
            is_inside = start >= 0 and end <= count
            if is_inside and padded[start] <= padded[end + 1] + (JUMP_S if is_dense else 0):
                if is_dense or end - start == 1:
                    kept[places[start:end]] = False
                break
    if is_dense and kept.sum() > 4 * _WILD_RUN:
        places = np.flatnonzero(kept)
        for edge in (places[: _WILD_RUN + 1], places[: -_WILD_RUN - 2 : -1]):
            for gap in np.flatnonzero(np.abs(np.diff(stamps[edge])) > _ISOLATED_S):
                kept[edge[: gap + 1]] = False
    return kept


def _is_regular(stamps: Floats) -> bool:
    """A quick test for the usual case, in which there is nothing to correct."""
    if len(stamps) < 2 or not max(abs(stamps[0]), abs(stamps[-1])) < _LATEST_S:
        return False
    steps = (np.diff(stamps[at : at + _PIECE + 1]) for at in range(0, len(stamps) - 1, _PIECE))
    return all(each.min() >= 0 and each.max() <= _ISOLATED_S for each in steps)


def timeline_of(stamps: Floats) -> Timeline:
    """Find wild stamps and steps back in gaze or head. After a step back, time carries on."""
    if _is_regular(stamps):
        return Timeline(np.ones(len(stamps), bool), stamps)
    kept = _plausible(stamps, is_dense=True)
    timeline = Timeline(kept, stamps[kept])
    steps = np.diff(timeline.times)
    if not (steps < -JUMP_S).any():
        return timeline
    interval_s, shift_s = timeline.interval_s(), 0.0
    places = np.flatnonzero(np.abs(steps) > JUMP_S)[:_MAX_STEPS]
    sizes = steps[places] - interval_s
    changes = np.where(sizes < 0, -sizes, 0.0)
    # A step that another undoes was an excursion, after which the stamps are right again.
    for back in np.flatnonzero(sizes < 0):
        misfit = np.where((sizes > 0) & (changes == 0), np.abs(sizes + sizes[back]), np.inf)
        if misfit.min() < min(_MATCH_S, -sizes[back] / 10):
            changes[misfit.argmin()] = sizes[back]
    if (changes > 0).sum() - (changes < 0).sum() > _MAX_JUMPS:
        timeline.is_disordered = True
        return timeline
    for place, change_s in zip(places[changes != 0], changes[changes != 0], strict=True):
        shift_s += change_s
        timeline.jumps.append(timeline.jump_at(int(place) + 1, float(shift_s)))
    return timeline


def _share_jumps(gaze: Timeline, head: Timeline) -> None:
    """One clock under both streams gets one shift, so that equal stamps stay equal."""
    for ours in gaze.jumps:
        for theirs in head.jumps:
            if max(abs(ours.before - theirs.before), abs(ours.shift_s - theirs.shift_s)) < _MATCH_S:
                ours.shift_s = theirs.shift_s = max(ours.shift_s, theirs.shift_s)


def _undo_forward_jump(timeline: Timeline, other: Timeline) -> None:
    """A gap that the other stream lacks, and by which this one outlasts it, is a jump forward."""
    times, others = timeline.corrected(), other.corrected()
    overrun_s = times[-1] - others[-1]
    if overrun_s < _MIN_FORWARD_JUMP_S - _MATCH_S or len(times) < 2:
        return
    steps = np.diff(times)
    place = int(np.abs(steps - overrun_s).argmin())
    # Streams stop a moment apart, which matters less the longer the jump.
    if abs(steps[place] - overrun_s) > max(_MATCH_S, min(overrun_s / 20, _ISOLATED_S)):
        return
    carried_on = np.searchsorted(others, times[place] + np.array([JUMP_S, _MIN_FORWARD_JUMP_S / 2]))
    if steps[place] >= _MIN_FORWARD_JUMP_S and carried_on[1] > carried_on[0]:
        change_s = timeline.interval_s() - float(steps[place])
        later = [jump for jump in timeline.jumps if jump.index > place]
        earlier = timeline.jumps[: len(timeline.jumps) - len(later)]
        for jump in later:
            jump.shift_s += change_s
        shift_s = change_s + (earlier[-1].shift_s if earlier else 0.0)
        timeline.jumps = [*earlier, timeline.jump_at(place + 1, shift_s), *later]


def align(gaze: Timeline, head: Timeline) -> None:
    """Make the jumps of gaze and head agree, using each as evidence about the other."""
    if len(gaze.times) and len(head.times):
        _share_jumps(gaze, head)
        _undo_forward_jump(gaze, head)
        _undo_forward_jump(head, gaze)


def _apply_jumps(stamps: Floats, reference: Timeline) -> Floats:
    """Shift sparse stamps by another stream's jumps. Each stays before a jump while it can."""
    times, jumps = stamps.copy(), iter(reference.jumps)
    coming, shift_s, last = next(jumps, None), 0.0, -np.inf
    for index, stamp in enumerate(stamps.tolist()):
        while coming and (stamp > coming.before + _MATCH_S or stamp < last - JUMP_S):
            if coming.after > coming.before and last - JUMP_S <= stamp < coming.after - _MATCH_S:
                break
            shift_s, last, coming = coming.shift_s, -np.inf, next(jumps, None)
        times[index], last = stamp + shift_s, stamp
    return times


def scene_times(stamps: Floats, gaze: Timeline, head: Timeline | None) -> tuple[Floats, int]:
    """When each message takes effect, and how many had a wild stamp. None is dropped."""
    reference = head or gaze  # the app that sends the scene sends the head too
    kept = np.abs(stamps) < _LATEST_S
    if reference.jumps and kept.any():
        # With only the gaze to go by, the scene may be on a clock of its own that never jumped.
        steps_back = (np.diff(stamps[kept]) < -JUMP_S).any()
        nearest = np.sort(reference.times)
        places = np.searchsorted(
            nearest, stamps[kept][-1] + np.array([-1.0, 1.0]) * _MIN_FORWARD_JUMP_S
        )
        if head or steps_back or places[1] > places[0]:
            stamps = stamps.copy()
            stamps[kept] = _apply_jumps(stamps[kept], reference)
    kept = _plausible(stamps, is_dense=False)
    start, end = gaze.corrected()[[0, -1]]
    is_far = kept & ((stamps < start - 60 * _ISOLATED_S) | (stamps > end + 60 * _ISOLATED_S))
    if 2 * is_far.sum() < kept.sum():
        kept &= ~is_far
    first = stamps[kept][0] if kept.any() else start
    latest = np.maximum.accumulate(np.where(kept, stamps, first))
    return np.where(kept, stamps, latest), int((~kept).sum())
