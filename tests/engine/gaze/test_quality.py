"""Precision, frozen trackers and usable trials, on simulated gaze."""

import numpy as np
import pytest
from scripted import ball, gaze_rows, head_rows, of_type, only, run, session, stamps

from gazecue.engine.gaze.usable import in_session
from gazecue.engine.headset import Headset
from gazecue.engine.messages import TrialEnd, TrialStart
from gazecue.engine.model.group import GroupModel
from gazecue.engine.samples import Batch, Stamped

PAIR = [(0, ball("a", -15)), (0, ball("b", 15))]


@pytest.mark.parametrize("speed_m_s", [0, 1])
def test_holding_a_near_thing_while_walking_is_not_noise(speed_m_s):
    times = stamps(6)
    across, up = speed_m_s * times, speed_m_s * 0.02 * np.sin(11 * times)
    ahead = speed_m_s * (times // 0.5 * 0.5 + 0.25) - across + 0.5 * (times // 0.5 % 2)
    yaw, pitch = np.arctan2(ahead, 1.5), np.arctan2(-up, np.hypot(ahead, 1.5))
    gaze = gaze_rows(times, np.degrees(yaw), np.degrees(pitch), noise_deg=0.08)
    head = head_rows(times, position=np.c_[across, up, 0 * times])
    quality = only(run(Batch(gaze, head)), "subject_end").quality
    assert quality.std_deg == pytest.approx(0.113, abs=0.02)
    assert quality.rms_s2s_deg == pytest.approx(0.16, abs=0.02)


@pytest.mark.parametrize(
    ("source", "head_deg", "frozen"), [("eyes", 30, True), ("head", 30, False), ("eyes", 0, False)]
)
def test_an_eye_that_stays_put_in_a_moving_head_is_frozen(source, head_deg, frozen):
    times = stamps(14)
    trials = [(1, TrialStart(1)), (2, TrialEnd()), (12, TrialStart(2)), (13, TrialEnd())]
    scene = [Stamped(*each) for each in PAIR + trials]
    gaze = gaze_rows(times, 0, -15, noise_deg=0.3)
    batch = Batch(gaze, head_rows(times, head_deg * np.sin(times)), scene)
    events = run(batch, headset=Headset("p", gaze_source=source))
    quality, (early, late) = only(events, "subject_end").quality, of_type(events, "trial_end")
    assert quality.frozen == late.frozen == frozen
    assert late.usable == in_session(early, quality).usable == (not frozen)
    assert ("frozen" in [fault.code for fault in of_type(events, "status")[-1].faults]) == frozen


@pytest.mark.parametrize(
    ("lost", "looks", "ends", "reason"),
    [
        pytest.param((1.1, 1.25), True, True, None, id="a blink"),
        pytest.param((1.1, 1.6), True, True, "gaze_lost", id="lost before the look"),
        pytest.param((0.2, 1.1), True, True, None, id="lost until just after the onset"),
        pytest.param((2.1, 2.9), True, True, None, id="lost after the look"),
        pytest.param((2.1, 3.5), False, True, "gaze_lost", id="lost, and no look"),
        pytest.param((0, 0), False, True, None, id="no look"),
        pytest.param((0, 0), False, False, "truncated", id="cut short"),
    ],
)
def test_only_a_trial_whose_first_look_was_seen_is_usable_and_teaches(lost, looks, ends, reason):
    scene = [*PAIR, (1, TrialStart(1)), *[(3, TrialEnd())] * ends]
    batch = session(4, [(1.7, 15)] * looks, scene)
    batch.gaze["direction"][slice(*np.searchsorted(batch.gaze["time"], lost))] = np.nan
    result = only(run(batch, group=GroupModel.default()), "trial_end")
    assert (result.usable, result.unusable_reason) == (reason is None, reason)
    assert result.taught == (looks and reason is None and result.objects[0].probability is not None)


@pytest.mark.parametrize(("noise_deg", "frozen"), [(0.0, True), (0.1, False)])
def test_gaze_that_repeats_in_the_world_while_the_head_turns_is_frozen(noise_deg, frozen):
    times = stamps(4)
    gaze = gaze_rows(times, 10, noise_deg=noise_deg)
    gaze["in_world"] = True
    scene = [Stamped(*each) for each in [*PAIR, (1, TrialStart(1)), (3, TrialEnd())]]
    events = run(Batch(gaze, head_rows(times, 20 * np.sin(times)), scene))
    trial = only(events, "trial_end")
    assert only(events, "subject_end").quality.frozen == trial.frozen == frozen
    assert trial.usable == (not frozen)
