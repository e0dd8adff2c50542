"""The detectors alone, beside pymovements and REMoDNaV. GAZECUE_DATA adds real gaze."""

import logging
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from pymovements.events import idt, ivt
from pymovements.transforms.numpy import pos2vel
from remodnav.clf import EyegazeClassifier

from gazecue.engine.detectors.detector import detect, make_detector
from gazecue.engine.detectors.settings import DetectorSettings
from gazecue.engine.samples import BOTH, RAY, Floats, blank
from gazecue.recordings.load import load_recording

RATE, SAMPLES, ROUNDS = 500, 150_000, 3
EDGE = 50
MILLISECONDS = np.arange(SAMPLES) * (1000 // RATE)


def simulated_angles() -> Floats:
    """Five minutes of looks about 300 ms long, joined by 30 ms saccades, with 0.015° of noise."""
    random = np.random.default_rng(0)
    lengths = random.integers(75, 225, SAMPLES // 75)
    targets = np.repeat(random.normal(0, 4, (len(lengths), 2)), lengths, axis=0)[: SAMPLES + 16]
    flight = np.hanning(17) / np.hanning(17).sum()
    angles = np.column_stack([np.convolve(axis, flight, "valid") for axis in targets.T])
    return np.asarray(angles + random.normal(0, 0.015, angles.shape))


def _best_seconds(*jobs: Callable[[], object]) -> Floats:
    """Jobs take turns, so that a busy spell hits all alike. The best round leaves compiling out."""
    seconds = np.empty((ROUNDS, len(jobs)))
    for place in np.ndindex(seconds.shape):
        began = time.perf_counter()
        jobs[place[1]]()
        seconds[place] = time.perf_counter() - began
    return np.asarray(seconds.min(0))


def _live_microseconds(times: Floats, directions: Floats) -> float:
    rays = blank(RAY, times)
    rays["world"] = rays["eye"] = directions
    rows = [rays[index : index + 1] for index in range(len(rays))]

    def feed_singly() -> None:
        feed = make_detector(DetectorSettings()).feed
        for row in rows:
            feed(row)

    return float(_best_seconds(feed_singly)[0] / len(rows) * 1e6)


def _their_ivt(angles: Floats) -> object:
    velocities = pos2vel(angles, sampling_rate=RATE, method="preceding")
    threshold = DetectorSettings().speed_deg_s
    return ivt(velocities, MILLISECONDS[: len(angles)], velocity_threshold=threshold)


def _their_idt(angles: Floats) -> object:
    return idt(angles, MILLISECONDS[: len(angles)])


def _remodnav(angles: Floats) -> object:
    classifier = EyegazeClassifier(px2deg=1.0, sampling_rate=RATE)
    return classifier(classifier.preproc(np.rec.fromarrays(angles.T, [("x", "f8"), ("y", "f8")])))


def _on_each(find: Callable[[Floats], object], pieces: list[Floats]) -> None:
    for piece in pieces:
        find(piece)


def _directions(angles: Floats) -> Floats:
    yaw, pitch = np.radians(angles.T)
    return np.column_stack(
        [np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)]
    )


def _real_angles(folder: Path) -> list[Floats]:
    """Lund2013's recordings, with their blinks and noise."""
    rays = [load_recording(path).headsets[0].batch.gaze for path in sorted(folder.glob("*.xdf"))]
    vectors = [rows["direction"][:, BOTH].T for rows in rays]
    pieces = []
    for x, y, z in vectors:
        # REMoDNaV cannot take a lost sample near either end.
        first, *_, last = np.flatnonzero(np.isfinite(np.convolve(x, np.ones(EDGE), "valid")))
        pieces.append(np.degrees([np.arctan2(x, z), np.arcsin(y)]).T[first : last + EDGE].copy())
    return pieces


def measure() -> list[tuple[str, str]]:
    """Rows of what was timed and the result. Each side starts from positions in its own format."""
    logging.getLogger("remodnav").setLevel(logging.ERROR)
    angles, times = simulated_angles(), MILLISECONDS / 1000
    inputs = {
        "simulated 10 s trials": np.split(angles, 30),
        "simulated, 5 minutes at once": [angles],
    }
    if "GAZECUE_DATA" in os.environ:
        inputs["Lund2013"] = _real_angles(Path(os.environ["GAZECUE_DATA"], "lund2013"))
    rows = []
    for name, settings, peer, theirs in (
        ("I-VT", DetectorSettings(method="ivt"), "pymovements", _their_ivt),
        ("I-DT", DetectorSettings(method="idt"), "pymovements", _their_idt),
        ("Default detector", DetectorSettings(), "REMoDNaV", _remodnav),
    ):

        def ours(vectors: Floats, settings: DetectorSettings = settings) -> object:
            return detect(times[: len(vectors)], vectors, settings)

        for title, pieces in inputs.items():
            seconds = _best_seconds(
                partial(_on_each, ours, list(map(_directions, pieces))),
                partial(_on_each, theirs, pieces),
            )
            own, other = sum(map(len, pieces)) / 1e6 / seconds
            result = f"{own / other:.1f}x {peer}: {own:.1f} against {other:.2f} M samples/s"
            rows.append((f"{name}, {title}", result))
    live_us = _live_microseconds(times[:20_000], _directions(angles[:20_000]))
    return [*rows, ("Default detector, one sample a call", f"{live_us:.1f} µs")]
