"""Measures data quality: a kernel keeps running sums, from which `Quality` is computed."""

import math
import operator
from typing import NamedTuple

import numpy as np

from gazecue.engine.events import Quality
from gazecue.engine.gaze.precision import (
    PRECISION,
    begin_fixation,
    continues_fixation,
    extend_fixation,
)
from gazecue.engine.gaze.stuck import STUCK, follow_stuck
from gazecue.engine.geometry.vectors import put, vector
from gazecue.engine.kernel import step
from gazecue.engine.samples import FIXATION, GAP_S, Row

UNSEEN_S = 0.3  # longer than most blinks, and long enough to hide a saccade there and a look
# Of the valid samples. A sender that polls a working tracker with no pause can repeat as many,
# but still gives 30 or more new ones a second.
_FROZEN_SHARE, _FROZEN_HZ = 0.95, 5.0


class QualitySums(NamedTuple):
    """Totals over all rays so far. The difference of two covers the time between them."""

    samples: float = 0
    invalid: float = 0
    repeated: float = 0
    skipped: float = 0  # stamped no later than the sample before
    jumps: float = 0
    overdue: float = 0  # came too late to meet the scene as it was
    intervals: float = 0
    sampled_s: float = 0
    valid_s: float = 0
    steps: float = 0  # from sample to sample, within fixations
    step_squares: float = 0
    spread_dof: float = 0  # degrees of freedom of the spread round each fixation's mean
    spread_squares: float = 0
    judged: float = 0  # valid samples for which it is known whether the eye is stuck
    stuck: float = 0
    # Moments, not totals:
    seen_due: float = 0  # of the latest valid ray
    unseen_until: float = 0  # when the latest loss of over UNSEEN_S ended

    @property
    def is_frozen(self) -> bool:
        """Whether the tracker repeated one sample, or the eye was stuck in a moving head."""
        is_repeated = self.valid_s > 0.1 and self.repeated >= self.samples - self.invalid - 1
        return is_repeated or self.stuck > self.judged / 2

    @property
    def is_mostly_frozen(self) -> bool:
        """As `is_frozen`, but for a long stretch, in which a few samples may have changed."""
        valid = self.samples - self.invalid
        is_slow = valid - self.repeated < _FROZEN_HZ * self.sampled_s
        return self.is_frozen or (is_slow and self.repeated > _FROZEN_SHARE * valid)

    def since(self, earlier: "QualitySums") -> "QualitySums":
        return tuple.__new__(QualitySums, map(operator.sub, self, earlier))


SUMS = np.dtype([(name, "f8") for name in QualitySums._fields])
QUALITY = np.dtype(
    [
        ("sums", SUMS),
        ("longest_gap_s", "f8"),  # between valid samples, since it was last read
        ("last_eye", "f8", (3,)),  # the latest valid one
        ("precision", PRECISION),
        ("stuck", STUCK),
    ]
)


@step
def add_ray(quality: Row, previous: Row, last_valid_time: float, ray: Row) -> bool:
    """Add a ray to the sums. False if it is out of order, and should be skipped."""
    sums, direction = quality.sums, vector(ray.world)
    is_valid, interval = math.isfinite(direction[0]), ray.time - previous.time
    in_order = ray.after_jump or not interval <= 0
    sums.samples += 1
    sums.invalid += not is_valid
    sums.jumps += ray.after_jump
    is_overdue = ray.due > ray.stamp + GAP_S
    sums.overdue += is_overdue
    if interval <= GAP_S:
        sums.intervals += 1
        sums.sampled_s += max(0.0, interval)
        sums.valid_s += max(0.0, interval) if is_valid and not is_overdue else 0.0
    if not in_order:
        sums.skipped += 1
        return False
    if ray.time - last_valid_time > quality.longest_gap_s:
        quality.longest_gap_s = ray.time - last_valid_time
    if not is_valid:
        return True
    if not ray.time - last_valid_time <= UNSEEN_S:
        sums.unseen_until = ray.time
    sums.seen_due = ray.due
    follow_stuck(quality.stuck, ray, interval if 0 < interval <= GAP_S else 0.0)
    sums.judged += quality.stuck.is_known
    sums.stuck += quality.stuck.is_stuck
    if ray.is_repeat or vector(ray.eye) == vector(quality.last_eye):
        sums.repeated += 1  # and left out below: a repeat would pass for perfect precision
    elif ray.phase == FIXATION:
        _add_to_precision(quality.precision, sums, ray, math.isfinite(previous.world[0]))
    put(quality.last_eye, vector(ray.eye))
    return True


@step
def _add_to_precision(precision: Row, sums: Row, ray: Row, is_step: bool) -> None:
    if not continues_fixation(precision, ray):
        begin_fixation(precision, ray)
        return
    spread_squares, step_squares = precision.spread_squares, precision.step_squares
    extend_fixation(precision, ray, is_step)
    sums.spread_dof += 1
    sums.spread_squares += precision.spread_squares - spread_squares
    sums.steps += is_step
    sums.step_squares += precision.step_squares - step_squares


def _root_deg(squares: float, count: float) -> float | None:
    return math.degrees(math.sqrt(max(0.0, squares) / count)) if count else None


def quality_from(sums: QualitySums, longest_gap_s: float, accuracy_deg: float | None) -> Quality:
    samples = sums.samples
    return Quality(
        samples=int(samples),
        rate_hz=sums.intervals / sums.sampled_s if sums.sampled_s > 0 else None,
        data_loss=sums.invalid / samples if samples else None,
        rms_s2s_deg=_root_deg(sums.step_squares, sums.steps),
        std_deg=_root_deg(sums.spread_squares, sums.spread_dof),
        longest_gap_s=longest_gap_s if samples else None,
        repeated=sums.repeated / samples if samples else None,
        accuracy_deg=accuracy_deg,
        frozen=sums.is_mostly_frozen,
    )
