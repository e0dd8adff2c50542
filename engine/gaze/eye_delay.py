"""The eye delay of a whole recording: what a subject session would have found by its end."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from gazecue.engine.gaze.delay_evidence import CANDIDATES, FIRST_S, HALF_WINDOW_S, STEP_S, lead_over
from gazecue.engine.gaze.rays import RayBuilder, empty_rays
from gazecue.engine.samples import Batch

_PLAUSIBLE = 2.0  # standard errors


class EyeDelay(NamedTuple):
    """An estimate of the eye delay. It is negative if the head's signal trails the eye's."""

    seconds: float
    lowest_s: float  # of the delays that fit nearly as well
    highest_s: float
    evidence_s: float  # the time of head turns behind it


def estimate_eye_delay(batches: Iterable[Batch]) -> EyeDelay | None:
    """Estimate it from one headset's input. None if the head turns do not single one out."""
    builder = RayBuilder()
    builder.configure(None, has_head=True)
    for batch in batches:
        gaze, head, rays = batch.gaze, batch.head, empty_rays(len(batch.gaze))
        while True:  # it stops at each gap
            built, joined = builder.build(gaze, head, rays, math.inf)
            gaze, head = gaze[max(built, 1) :], head[joined:]
            if not len(gaze):
                break
    delay = builder.eye_delay
    if not delay.is_found:
        return None
    best, seconds = int(delay.costs.argmin()), float(delay.estimate_s)
    near = [
        FIRST_S + STEP_S * n for n in range(CANDIDATES) if lead_over(delay, best, n) < _PLAUSIBLE
    ]
    near.append(seconds)
    return EyeDelay(seconds, min(near), max(near), float(delay.windows * HALF_WINDOW_S))
