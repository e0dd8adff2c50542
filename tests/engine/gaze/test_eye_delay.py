"""The eye delay, found from simulated head turns."""

import itertools

import numpy as np
import pytest
from scripted import (
    between,
    gaze_rows,
    glances,
    head_rows,
    headset_session,
    of_type,
    only,
    run,
    stamps,
)

from gazecue.engine.gaze.eye_delay import estimate_eye_delay
from gazecue.engine.headset import Headset
from gazecue.engine.samples import Batch
from gazecue.engine.wire import encode


def shaking(times):
    return 20 * np.sin(5 * times)


def head_shake(delay_s, rate_hz=90, head=shaking):
    """The eyes go from one target to the other at each whole second."""
    times = stamps(12, rate_hz)
    world = glances(times - delay_s, *((at, 8 * (at % 2)) for at in range(1, 12)))
    gaze = gaze_rows(times, world - head(times - delay_s), noise_deg=0.1)
    return Batch(gaze, head_rows(times, head(times)))


@pytest.mark.parametrize(("delay_s", "rate_hz"), [(0, 90), (0.035, 30), (0.06, 90), (0.12, 500)])
def test_it_is_found_and_taken_out_of_event_times(delay_s, rate_hz):
    events = run(head_shake(delay_s, rate_hz))
    quality = only(events, "subject_end").quality
    assert quality.eye_delay_from == "head_turns"
    assert quality.eye_delay_s == pytest.approx(delay_s, abs=0.005)
    assert of_type(events, "status")[0].quality.eye_delay_from is None
    assert of_type(events, "saccade")[-1].start == pytest.approx(11, abs=0.008 + 0.5 / rate_hz)


def test_a_mappings_zero_is_kept():
    events = run(head_shake(0.06), headset=Headset("p", eye_delay_s=0.0))
    quality = only(events, "subject_end").quality
    assert (quality.eye_delay_s, quality.eye_delay_from) == (0, "profile")


def test_one_that_is_set_is_kept():
    profile = Headset("p", eye_delay_s=0.02)
    for options, kept in (({"gaze": {"eye_delay_s": 0}}, (0, "settings")), ({}, (0.02, "profile"))):
        quality = only(run(head_shake(0.06), headset=profile, **options), "subject_end").quality
        assert (quality.eye_delay_s, quality.eye_delay_from) == kept


def test_batches_change_nothing():
    batch, engine, events = head_shake(0.06), headset_session(), []
    for after, until in itertools.pairwise(
        [-1, *np.arange(0.01, 11.9, 0.037).tolist(), batch.end()]
    ):
        events += engine.feed(between(batch, after, until), until)
    assert encode(events + engine.close()) == encode(run(batch))


def test_a_whole_recording_gives_the_same_estimator_a_negative_delay_too():
    batch = head_shake(-0.02)
    assert estimate_eye_delay([batch]).seconds == pytest.approx(-0.02, abs=0.003)
    assert only(run(batch), "subject_end").quality.eye_delay_s == 0


def test_a_steady_turn_and_an_eye_that_follows_the_head_say_nothing():
    turning, following = head_shake(0.06, head=lambda times: 3 * times), head_shake(0)
    following.gaze = gaze_rows(following.gaze["time"], 0, noise_deg=0.1)
    assert estimate_eye_delay([turning]) is None
    assert estimate_eye_delay([following]) is None
