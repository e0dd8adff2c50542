"""Measures the eye tracker's error at markers, and corrects it by one-point calibration."""

import numpy as np

from gazecue.engine.events import MarkerResult
from gazecue.engine.fields import IDENTITY, Quaternion, Vector
from gazecue.engine.geometry.vectors import (
    angle_deg,
    compose,
    inverse,
    rotate,
    rotation_between,
    scaled,
    subtract,
    unit,
)
from gazecue.engine.headset import Calibration
from gazecue.engine.messages import MarkerStart
from gazecue.engine.samples import FIXATION, PURSUIT, Rows

# Further off than this is a look at something else (Alexiou, Xu and Ebrahimi, Section 2.3).
FARTHEST_DEG = 7.5
SHORTEST_LOOK_S = 0.1
REACTION_S = 0.25  # gaze needs this long to reach a marker that has just appeared
MAX_SAMPLES = 4096
RECENT_MARKERS = 9


class Markers:
    """One subject's open marker, and the correction and accuracy from earlier ones."""

    def __init__(self, may_correct: bool) -> None:
        self.correction: Quaternion = IDENTITY
        self.correction_deg: float | None = None
        self.failed = False  # no look was found near the last marker
        self.open: MarkerStart | None = None
        self._may_correct = may_correct
        self._started = 0.0
        self._samples: list[tuple[float, Vector, Vector]] = []  # time, gaze, where it should be
        self._errors_deg: list[float] = []  # the recent ones
        self._validated, self._error_sum_deg = 0, 0.0

    @property
    def accuracy_deg(self) -> float | None:
        """The mean error at the latest `validate` markers since the last calibration."""
        return sum(self._errors_deg) / len(self._errors_deg) if self._errors_deg else None

    @property
    def session_accuracy_deg(self) -> float | None:
        """The mean error at all the `validate` markers."""
        return self._error_sum_deg / self._validated if self._validated else None

    def carry_on(self, earlier: Calibration, time: float) -> None:
        if self._may_correct and earlier.correction != IDENTITY:
            self.correction, self.correction_deg = earlier.correction, shift_deg(earlier.correction)
        if earlier.marker:
            self.start(earlier.marker, time)

    def start(self, marker: MarkerStart, time: float) -> None:
        self.open, self._started, self._samples = marker, time, []

    def gather(self, rays: Rows) -> None:
        """Keep the steady gaze that lies near the open marker."""
        marker = self.open
        assert marker
        steady = rays[(rays["phase"] == FIXATION) | (rays["phase"] == PURSUIT)]
        offsets, ahead = steady["origin"] - steady["head_position"], unit(marker.direction)
        columns = steady["time"], steady["eye"], offsets, steady["head_rotation"]
        for time, eye, offset, rotation in zip(*[each.tolist() for each in columns], strict=True):
            wanted = ahead
            if marker.distance_m:
                origin = rotate(inverse(rotation), offset)
                wanted = unit(subtract(scaled(ahead, marker.distance_m), origin))
            if angle_deg(eye, wanted) <= FARTHEST_DEG and len(self._samples) < MAX_SAMPLES:
                self._samples.append((time, tuple(eye), wanted))

    def end(self, time: float) -> MarkerResult:
        """Close the marker, measure the error, and correct it if that was its purpose."""
        marker, self.open = self.open, None
        assert marker
        gathered, self._samples = self._samples, []
        settled = [each for each in gathered if each[0] >= self._started + REACTION_S]
        samples = settled if _is_long_enough(settled) else gathered
        error_deg, applied = None, False
        if _is_long_enough(samples):
            _, eyes, expected = zip(*samples, strict=True)
            eye, wanted = (unit(tuple(np.median(part, 0).tolist())) for part in (eyes, expected))
            error_deg = angle_deg(eye, wanted)
            if marker.purpose == "validate":
                self._errors_deg = [*self._errors_deg, error_deg][-RECENT_MARKERS:]
                self._validated += 1
                self._error_sum_deg += error_deg
            elif self._may_correct:
                self.correction = compose(rotation_between(eye, wanted), self.correction)
                self.correction_deg = shift_deg(self.correction, wanted)
                self._errors_deg, applied = [], True
        self.failed = error_deg is None
        return MarkerResult(
            time=time,
            purpose=marker.purpose,
            samples=len(samples),
            error_deg=error_deg,
            applied=applied,
        )


def shift_deg(correction: Quaternion, direction: Vector = (0.0, 0.0, 1.0)) -> float:
    """How far a correction moves gaze in this direction."""
    return angle_deg(direction, rotate(correction, direction))


def _is_long_enough(samples: list[tuple[float, Vector, Vector]]) -> bool:
    return bool(samples) and samples[-1][0] - samples[0][0] >= SHORTEST_LOOK_S
