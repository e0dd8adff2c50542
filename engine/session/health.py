"""A subject's `status`: recent data quality, and what is wrong in words that say what to do."""

import math

from gazecue.engine.events import EyeDelaySource, Fault, Quality, Score, Status, ViewTrial
from gazecue.engine.gaze.markers import Markers
from gazecue.engine.gaze.quality import QualitySums, quality_from
from gazecue.engine.state import SubjectState
from gazecue.engine.unpacking import reader

WINDOW = 5  # status reports, and so seconds
LOST_S = 1.0  # no blink is this long
HIGH_LOSS = 0.25
POOR_ACCURACY_DEG = 2.5
LARGE_CORRECTION_DEG = 4.0
PROBLEM_SHOWN_S = 10.0


class Health:
    """Sums up a subject's data quality each second, and over the whole session."""

    not_rewound = ("_sums", "_gaps_s", "_eye_delay", "_problem")

    def __init__(self, state: SubjectState, markers: Markers) -> None:
        self._state, self._markers = state, markers
        self._sums: tuple[QualitySums, ...] = (QualitySums(),)  # at each report in the window
        self._gaps_s: tuple[float, ...] = ()
        self._eye_delay = reader(state.looks.latest, "eye_delay_s", "is_delay_found")
        self._longest_gap_s = 0.0
        self.refused = 0
        self.has_eye_tracker = True
        self.eye_delay_from: EyeDelaySource | None = None  # if it was set
        self._problem = (-math.inf, "")

    def note_problem(self, message: str) -> None:
        self.refused += 1
        self._problem = (self._state.time, message)

    def overall(self) -> Quality:
        looks = self._state.looks
        longest_gap_s = max(self._longest_gap_s, looks.take_longest_gap_s())
        return self._quality(looks.sums, longest_gap_s, self._markers.session_accuracy_deg)

    def _quality(
        self, sums: QualitySums, longest_gap_s: float, accuracy_deg: float | None
    ) -> Quality:
        quality = quality_from(sums, longest_gap_s, accuracy_deg)
        quality.frozen &= self.has_eye_tracker
        eye_delay_s, is_found = self._eye_delay()
        quality.eye_delay_s = round(eye_delay_s, 6)
        quality.eye_delay_from = "head_turns" if is_found else self.eye_delay_from
        return quality

    def status(
        self, has_head: bool, simulated: bool, score: Score, trial: ViewTrial | None
    ) -> Status:
        state, looks = self._state, self._state.looks
        sums, gap_s = looks.sums, looks.take_longest_gap_s()
        self._longest_gap_s = max(self._longest_gap_s, gap_s)
        is_silent = sums.samples == self._sums[-1].samples
        self._sums = (*self._sums[-WINDOW:], sums)
        self._gaps_s = (*self._gaps_s[1 - WINDOW :], gap_s)
        recent = sums.since(self._sums[0])
        quality = self._quality(recent, max(self._gaps_s), self._markers.accuracy_deg)
        is_lost = not state.time - state.seen_at <= LOST_S
        status = Status(
            time=state.time,
            tracking="silent" if is_silent else "lost" if is_lost else "ok",
            frame="world" if has_head else "head",
            simulated=simulated,
            quality=quality,
            calibration_deg=self._markers.correction_deg,
            score=score,
            trial=trial,
            counts={
                "skipped_samples": int(sums.skipped),
                "jumps": int(sums.jumps),
                "refused_messages": self.refused,
            },
            faults=[],
            looking_at=state.looking_at,
        )
        self._find_faults(status, recent)
        return status

    def _find_faults(self, status: Status, recent: QualitySums) -> None:
        quality, markers, add = status.quality, self._markers, status.faults.append
        if status.tracking == "silent":
            add(Fault("no_gaze", "error", "No gaze is arriving; check that the app is running."))
        elif status.tracking == "lost" and math.isnan(self._state.looks.latest["head_position"][0]):
            add(Fault("head_lost", "error", "The head's pose is missing; check the head stream."))
        elif status.tracking == "lost":
            add(
                Fault(
                    "tracking_lost", "error", "The eyes are not tracked; check the headset's fit."
                )
            )
        elif recent.sampled_s > 2 and quality.frozen and recent.is_frozen and not status.simulated:
            what = "Gaze only follows the head" if recent.stuck else "Every gaze sample is the same"
            add(Fault("frozen", "error", f"{what}; restart the eye tracker."))
        elif (quality.data_loss or 0) > HIGH_LOSS:
            lost = f"{quality.data_loss:.0%} of gaze is lost"
            add(Fault("data_loss", "warning", f"{lost}; clean the lenses and check the fit."))
        if recent.skipped > 0.1 * recent.samples:
            text = "Many gaze stamps repeat or step back; stamp each sample when it is taken."
            add(Fault("stamps", "warning", text))
        if markers.failed:
            text = "No steady look was near the last marker; check the fit and calibrate again."
            add(Fault("calibration", "warning", text))
        elif (quality.accuracy_deg or 0) > POOR_ACCURACY_DEG:
            off = f"Gaze is {quality.accuracy_deg:.1f}° off at the markers"
            add(Fault("calibration", "warning", f"{off}; refit the headset and calibrate again."))
        elif (markers.correction_deg or 0) > LARGE_CORRECTION_DEG:
            off = f"Calibration had to move gaze by {markers.correction_deg:.1f}°"
            add(Fault("calibration", "warning", f"{off}; run the headset's own calibration."))
        if status.time - self._problem[0] <= PROBLEM_SHOWN_S:
            add(Fault("scene", "warning", f"A scene message was refused: {self._problem[1]}"))
        if status.frame == "head" and status.tracking != "silent":
            text = "There is no head stream, so gaze is taken as it comes, in its own frame."
            add(Fault("no_head", "note", text))
