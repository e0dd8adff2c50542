"""A short recording with known first looks, for the review screen and its overrides."""

import json

import numpy as np

from gazecue.adapters.lsl.own_streams import gaze_values, input_stream_xml
from gazecue.engine.samples import BOTH, GAZE, blank
from gazecue.recordings.formats import xdf_write

OFFSET_DEG = 3.5  # the first subject's tracker reads this far to the right
LOST = np.nan

# From each time on, gaze is at this yaw. The cup is at -15 degrees and the tv at 15.
_LOOKS = [
    (0.0, OFFSET_DEG),  # the calibration marker
    (2.3, -15 + OFFSET_DEG),  # a's trial 1: a clean look at the cup
    (3.2, OFFSET_DEG),
    (4.3, 10.5 + OFFSET_DEG),  # a's trial 2: short of the tv, so the paper's rule widens
    (5.2, OFFSET_DEG),
    (6.1, LOST),  # a's second trial 1: gaze is lost on the way to the tv
    (6.5, 15 + OFFSET_DEG),
    (7.2, 0.0),
    (9.3, 15.0),  # b's trial 1
]


def _ball(name, yaw_deg):
    yaw = np.radians(yaw_deg)
    return {
        "type": "object",
        "id": name,
        "position": [2 * np.sin(yaw), 0, 2 * np.cos(yaw)],
        "radius": 0.05,
    }


def write_review_recording(path, cup="cup"):
    scene = [
        (0.0, _ball(cup, -15)),
        (0.0, _ball("tv", 15)),
        (0.1, {"type": "marker_start", "purpose": "calibrate", "direction": [0, 0, 1]}),
        (1.5, {"type": "marker_end"}),
        (8.0, {"type": "subject", "id": "b"}),
    ]
    for start, trial in (2.0, "1"), (4.0, "2"), (6.0, "1"), (9.0, "1"):
        scene += [
            (start, {"type": "trial_start", "trial": trial}),
            (start + 1, {"type": "trial_end"}),
        ]
    scene.sort(key=lambda stamped: stamped[0])
    times = np.arange(1050) / 100
    starts, yaws = np.array(_LOOKS).T
    yaw = np.radians(
        yaws[starts.searchsorted(times, "right") - 1]
        + np.random.default_rng(0).normal(0, 0.01, len(times))
    )
    gaze = blank(GAZE, times)
    gaze["direction"][:, BOTH] = np.stack([np.sin(yaw), 0 * yaw, np.cos(yaw)], axis=1)
    head = np.tile(np.float32([0, 0, 0, 0, 0, 0, 1]), (len(times), 1))
    chunks = [xdf_write.file_header()]
    for stream, role in enumerate(("gaze", "head", "scene"), 1):
        chunks.append(xdf_write.stream_header(stream, input_stream_xml(role, "a")))
        chunks.append(xdf_write.clock_offset(stream, 0.0, 0.0))
    chunks += [
        xdf_write.numbers(1, times, gaze_values(gaze, False)),
        xdf_write.numbers(2, times, head),
        xdf_write.strings(
            3, [time for time, _ in scene], [[json.dumps(each).encode()] for _, each in scene]
        ),
    ]
    path.write_bytes(b"".join(chunks))
    return path
