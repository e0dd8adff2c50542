import msgspec
import numpy as np
import pytest
import pyxdf
from hypothesis import given
from hypothesis import strategies as st

from gazecue.engine.foveation.forecast import MAX_RADIUS_DEG, MIN_RADIUS_DEG
from gazecue.engine.foveation.hints import HINT, LOST_RADIUS_DEG, hints_for, new_hint_state
from gazecue.engine.foveation.learning import STARE_DEG_S
from gazecue.engine.foveation.settings import FoveationSettings
from gazecue.engine.samples import RAY, blank

RATES = [30, 60, 90, 120, 250, 1000]


def directions(yaw_deg, pitch_deg=0.0):
    yaw, pitch = np.broadcast_arrays(np.radians(yaw_deg), np.radians(pitch_deg))
    return np.stack([np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)], -1)


def angle(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(-1)))


def rays_of(times, eye):
    rays = blank(RAY, np.asarray(times, float))
    rays["stamp"], rays["eye"] = times, eye
    return rays


def hints_of(times, eye, **settings):
    return hints_for(new_hint_state(FoveationSettings(**settings)), rays_of(times, eye))


def flown(times, start, amplitude_deg):
    """The share of a saccade that is done: minimum jerk, with a main-sequence duration."""
    x = np.clip((times - start) / (0.021 + 0.0022 * amplitude_deg), 0, 1)
    return 10 * x**3 - 15 * x**4 + 6 * x**5


def viewer(times, spread_deg=6.0, noise_deg=0.1, seed=0):
    """Simulated free viewing. The same seed gives the same path at any stamps."""
    random = np.random.default_rng(seed)
    starts = np.cumsum(0.15 + random.exponential(0.15, 2000)) - 1
    targets = random.normal(0, spread_deg, (2000, 2))
    i = np.searchsorted(starts, times) - 1
    jump = targets[i] - targets[i - 1]
    path = targets[i - 1] + jump * flown(times, starts[i], np.hypot(*jump.T))[:, None]
    return directions(*(path + random.normal(0, noise_deg, path.shape)).T)


def held(hints, later):
    return angle(hints["direction"], later) <= hints["radius_deg"]


def assert_same(a, b):
    for name in HINT.names:
        np.testing.assert_array_equal(a[name], b[name])


def assert_usable(hints):
    np.testing.assert_allclose(np.linalg.norm(hints["direction"], axis=1), 1)
    assert np.all((hints["radius_deg"] >= MIN_RADIUS_DEG) & (hints["radius_deg"] <= MAX_RADIUS_DEG))
    assert np.all((hints["level"] >= 0) & (hints["level"] <= 1))


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("noise_deg", [0.001, 0.1])
def test_steady_fixation_is_small_and_on_the_eye(rate, noise_deg):
    times = np.arange(0, 3, 1 / rate)
    noise = np.random.default_rng(0).normal(0, noise_deg, (2, len(times)))
    hints = hints_of(times, directions(10 + noise[0], noise[1]))[times > 2]
    assert hints["valid"].all() and not hints["saccade"].any()
    error = angle(hints["direction"], directions(10))
    # A rare large step of noise looks like a saccade's start, and widens the circle as it moves it.
    assert np.quantile(error, 0.95) < 0.5 and (error < 0.6 * hints["radius_deg"]).all()
    assert hints["radius_deg"].max() < 4 and hints["level"].min() > 0.85


@pytest.mark.parametrize("rate", RATES[1:])
def test_a_saccade_is_flagged_led_and_widened_then_let_go(rate):
    times = np.arange(0, 1.5, 1 / rate)
    done = flown(times, 1.0, 20)
    eye = directions(20 * done - 10)
    hints = hints_of(times, eye)
    early = (done > 0.1) & (done < 0.6)
    assert early.any() and hints["saccade"][early].all()
    landing = directions(10)
    assert np.all(angle(hints["direction"], landing)[early] < angle(eye, landing)[early] - 1)
    assert hints["radius_deg"][early].min() > 1.5 * hints["radius_deg"][times < 1][-1]
    assert not hints["saccade"][times > 1.13].any()
    assert angle(hints["direction"], landing)[times > 1.2].max() < 1


def test_a_repeated_frame_does_not_end_a_saccade():
    times = np.arange(0, 1.2, 1 / 120)
    taken = times[np.arange(len(times)) // 2 * 2]
    done = flown(taken, 1.0, 30)
    assert hints_of(times, directions(30 * done))["saccade"][(done > 0.1) & (done < 0.9)].all()


@pytest.mark.parametrize("nothing", [(np.nan,) * 3, (0, 0, 0), (0, np.nan, 1), (np.inf, 0, 1)])
def test_a_lost_eye_is_invalid_and_wide_and_recovers(nothing):
    times = np.arange(0, 3, 0.01)
    eye = directions(8 + 0.01 * times)
    eye[100:160] = nothing
    hints = hints_of(times, eye)
    lost = hints[100:160]
    assert not lost["valid"].any() and not lost["level"].any() and not lost["saccade"].any()
    assert lost["radius_deg"][0] >= LOST_RADIUS_DEG and lost["radius_deg"][-1] == MAX_RADIUS_DEG
    assert angle(lost["direction"], directions(8)).max() < 1
    assert hints["valid"][160:].all() and hints["radius_deg"][160:].max() < 10
    assert hints["level"][160] < 0.1 and hints["level"][-1] > 0.8


def test_before_the_eye_is_first_seen_the_hint_is_forward_and_widest():
    (hint,) = hints_of([5.0], np.nan)
    assert tuple(hint["direction"]) == (0, 0, 1) and hint["radius_deg"] == MAX_RADIUS_DEG


@pytest.mark.parametrize(("shift_s", "flagged"), [(0, True), (5, False), (-500, False)])
def test_nothing_spans_a_jump_or_a_gap(shift_s, flagged):
    after = np.arange(108) >= 100
    rays = rays_of(np.arange(108) / 100 + shift_s * after, directions(20.0 * after))
    rays["after_jump"][100] = flagged
    state = new_hint_state(FoveationSettings())
    hints = hints_for(state, rays)
    assert not hints["saccade"].any()
    assert state["forecaster"]["log_scale"] == 0  # no hint from before was counted as a miss


@pytest.mark.parametrize(
    ("rate", "latency_ms", "probability", "spread_deg", "noise_deg"),
    [
        *((rate, 33, 0.95, 6, 0.1) for rate in RATES),
        (90, 33, 0.95, 2.5, 0.02),
        (120, 33, 0.95, 6, 0.0),
        (90, 33, 0.95, 14, 1.0),
        (250, 10, 0.95, 6, 0.1),
        (1000, 200, 0.95, 6, 0.1),
        (120, 60, 0.8, 6, 0.1),
        (120, 33, 0.99, 6, 0.1),
    ],
)
def test_coverage_settles_at_the_probability(rate, latency_ms, probability, spread_deg, noise_deg):
    times = np.arange(0, 240, 1 / rate)
    eye, later = (viewer(times + ahead, spread_deg, noise_deg) for ahead in (0, latency_ms / 1000))
    hints = hints_of(times, eye, latency_ms=latency_ms, probability=probability)
    tolerance = min(0.02, (1 - probability) / 2)
    assert held(hints, later)[times > 60].mean() == pytest.approx(probability, abs=tolerance)


def test_stamps_that_bunch_and_step_back_keep_the_coverage():
    times = np.arange(0, 120, 1 / 240)
    stamps = np.ceil(times * 90) / 90 + np.random.default_rng(1).choice([0, -0.002], len(times))
    hints = hints_of(stamps, viewer(times))
    assert held(hints, viewer(stamps + 0.033))[times > 30].mean() == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(
    ("spread_deg", "noise_deg"),
    [(0, 0.0), (0, 0.05), (0.3, 0.1), (1, 0.02)],
    ids=["frozen tracker", "stare", "microsaccades", "small saccades"],
)
def test_minutes_of_staring_cost_no_coverage_afterwards(spread_deg, noise_deg):
    times = np.arange(0, 335, 1 / 90)
    is_staring = ((times > 30) & (times < 330))[:, None]
    eye = np.where(is_staring, viewer(times, spread_deg, noise_deg), viewer(times))
    after, usual = (
        held(hints_of(times, each), viewer(times + 0.033))[times > 330].mean()
        for each in (eye, viewer(times))
    )
    assert after > usual - 0.02


def test_a_stare_that_is_missed_too_often_widens_the_circle():
    times = np.arange(0, 120, 1 / 90)
    eye = directions(*np.random.default_rng(0).normal(0, 0.3, (2, len(times))))
    state = new_hint_state(FoveationSettings(latency_ms=11))
    state["forecaster"]["usual_radius_deg"] /= 5
    hints = hints_for(state, rays_of(times, eye))
    assert state["motion"]["travel_deg_s"] < STARE_DEG_S
    assert held(hints[:-1], eye[1:])[-5000:].mean() == pytest.approx(0.95, abs=0.02)


def test_no_latency_gives_the_sample_itself():
    times = np.arange(0, 5, 0.01)
    hints = hints_of(times, viewer(times), latency_ms=0)
    np.testing.assert_allclose(hints["direction"], viewer(times), atol=1e-12)
    assert np.all(hints["radius_deg"] == MIN_RADIUS_DEG)


@given(st.lists(st.integers(0, 900), max_size=8))
def test_chunking_changes_nothing(cuts):
    times = np.arange(900) / 90
    rays = rays_of(times, viewer(times))
    rays["eye"][300:320] = np.nan
    state = new_hint_state(FoveationSettings())
    pieces = [hints_for(state, piece) for piece in np.split(rays, sorted(cuts))]
    assert_same(np.concatenate(pieces), hints_for(new_hint_state(FoveationSettings()), rays))


def test_mirroring_the_eye_mirrors_the_hints():
    times = np.arange(0, 20, 1 / 90)
    mirrored = hints_of(times, viewer(times) * [-1, 1, 1])
    mirrored["direction"] *= [-1, 1, 1]
    assert_same(mirrored, hints_of(times, viewer(times)))


@pytest.mark.parametrize("latency_ms", [0, 1e-9, 33, 200])
def test_any_input_gives_usable_hints(latency_ms):
    random = np.random.default_rng(2)
    count = 50_000
    steps = random.choice([0, 1e-9, 0.001, 0.011, 0.09, -0.004, -3, 3], count)
    times = np.where(random.random(count) < 0.01, np.nan, np.cumsum(steps))
    eye = random.choice([0, 0, 1, -1, 0.3, 1e-200, 1e200, np.nan], (count, 3))
    rays = rays_of(times, eye)
    rays["after_jump"] = random.random(count) < 0.01
    assert_usable(hints_for(new_hint_state(FoveationSettings(latency_ms=latency_ms)), rays))


@pytest.mark.parametrize(
    "line", ["latency_ms = -1", "latency_ms = 201", "latency_ms = nan", "probability = 95"]
)
def test_settings_out_of_range_are_refused_by_name(line):
    with pytest.raises(msgspec.ValidationError, match=line.split()[0]):
        msgspec.toml.decode(line, type=FoveationSettings)


def test_real_search_needs_less_area_than_a_fixed_circle(data):
    parts = []
    for path in sorted(data.glob("vive-search/*-laser.xdf")):
        (gaze,), _ = pyxdf.load_xdf(
            path, [{"type": "Gaze"}], synchronize_clocks=False, dejitter_timestamps=False
        )
        times, eye = gaze["time_stamps"], gaze["time_series"].astype(float)
        hints = hints_of(times, eye)[:-3]
        moved, miss = angle(eye[:-3], eye[3:]), angle(hints["direction"], eye[3:])
        usable = np.isfinite(moved) & (times[3:] - times[:-3] < 0.04)
        parts.append(np.stack([moved, miss, hints["radius_deg"]])[:, usable])
    moved, miss, radius = np.hstack(parts)
    assert np.mean(miss <= radius) == pytest.approx(0.95, abs=0.01)
    area = np.mean((radius * np.quantile(miss / radius, 0.95)) ** 2)
    assert area < 0.67 * np.quantile(moved, 0.95) ** 2


def turning_viewer(times):
    """Simulated: the head swings, and the eye counters it between saccades, 40 ms behind."""

    def head_yaw(times):
        return 12 * np.sin(5 * times) + 6 * np.sin(11 * times + 1)

    world = viewer(times, 3.0, 0.05)
    yaw, pitch = np.degrees([np.arctan2(world[:, 0], world[:, 2]), np.arcsin(world[:, 1])])
    rays = rays_of(times, directions(yaw - head_yaw(times - 0.04), pitch))
    half = np.radians(head_yaw(times)) / 2
    rays["latest_head_stamp"] = times + 1000  # the head's clock need not be the eye's
    rays["latest_head_rotation"] = np.stack([0 * half, np.sin(half), 0 * half, np.cos(half)], 1)
    return rays


def test_mirroring_the_head_too_mirrors_the_hints():
    rays = turning_viewer(np.arange(0, 10, 1 / 90))
    expected = hints_for(new_hint_state(FoveationSettings()), rays)
    assert np.any(expected["radius_deg"] != hints_of(rays["time"], rays["eye"])["radius_deg"])
    rays["eye"] *= [-1, 1, 1]
    rays["latest_head_rotation"] *= [1, -1, -1, 1]
    mirrored = hints_for(new_hint_state(FoveationSettings()), rays)
    mirrored["direction"] *= [-1, 1, 1]
    assert_same(mirrored, expected)


def test_the_head_saves_area_for_people_who_walk(data):
    areas = []
    for path in sorted(data.glob("quest-pro/*.xdf"))[:4]:
        streams, _ = pyxdf.load_xdf(path, synchronize_clocks=False, dejitter_timestamps=False)
        by_type = {each["info"]["type"][0]: each for each in streams}
        times, eye = by_type["Gaze"]["time_stamps"], by_type["Gaze"]["time_series"].astype(float)
        rays = rays_of(times, eye)
        rays["latest_head_stamp"] = by_type["MoCap"]["time_stamps"]
        rays["latest_head_rotation"] = by_type["MoCap"]["time_series"][:, 3:]
        for hints in hints_for(new_hint_state(FoveationSettings()), rays), hints_of(times, eye):
            miss, radius = angle(hints["direction"][:-2], eye[2:]), hints["radius_deg"][:-2]
            areas.append(np.mean((radius * np.quantile(miss / radius, 0.95)) ** 2))
    assert np.mean(np.divide(areas[::2], areas[1::2])) < 0.85


def test_a_head_that_stalls_snaps_or_is_garbage_leaves_hints_usable():
    rays, random = turning_viewer(np.arange(0, 6, 1 / 90)), np.random.default_rng(0)
    rays["latest_head_rotation"][100:300] = random.choice([0, 1, -1, 1e200, np.nan], (200, 4))
    rays["latest_head_stamp"][400:] = rays["latest_head_stamp"][400]
    state = new_hint_state(FoveationSettings())
    assert_usable(hints_for(state, rays))
    assert state["head"]["age_s"] > 1 and np.isfinite(state["head"]["turn_deg_s"]).all()


def test_with_no_eye_tracker_nothing_is_foveated():
    times = np.arange(0, 1, 0.01)
    hints = hints_for(new_hint_state(FoveationSettings(), "head"), rays_of(times, viewer(times)))
    assert not hints["valid"].any() and not hints["level"].any()
    assert np.all(hints["radius_deg"] == LOST_RADIUS_DEG) and np.all(
        hints["direction"] == (0, 0, 1)
    )


@pytest.mark.parametrize("source", ["eyes", "mouse"])
def test_a_frozen_trackers_hints_are_not_valid_until_it_thaws_but_a_mouse_may_rest(source):
    times = np.arange(0, 9, 1 / 90)
    eye = viewer(np.clip(times, 0, 3))
    eye = np.where((times < 3)[:, None] | (times > 6)[:, None], viewer(times), eye[-1])
    eye += np.random.default_rng(0).uniform(-1e-7, 1e-7, eye.shape)  # as float32 leaves it
    hints = hints_for(new_hint_state(FoveationSettings(), source), rays_of(times, eye))
    frozen = hints[(times > 4.05) & (times < 6)]
    assert hints["valid"][(times < 3.9) | (times > 6.05)].all()
    assert (frozen["valid"] == (source == "mouse")).all()
    assert ((frozen["level"] > 0) == (source == "mouse")).all()
