"""What a replay must find as it was live: cues, `attention`, `view` and density maps."""

import json

import numpy as np
import pytest
from clocked_engine import FRAME_S, Station
from cloud_cases import sheet
from scripted import ball

from gazecue.engine.cues.messages import Cancel, Guide, Trigger
from gazecue.engine.cues.shown import ShownCues
from gazecue.engine.density.cloud import index_cloud
from gazecue.engine.density.mapper import DensityMapper
from gazecue.engine.density.settings import CloudSettings
from gazecue.engine.errors import InputError
from gazecue.engine.live.sink import Sink
from gazecue.engine.messages import MarkerEnd, MarkerStart, NewSubject, TrialEnd, TrialStart
from gazecue.engine.model.group import GroupModel
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.wire import encode
from gazecue.recordings.load import load_recording
from gazecue.recordings.playback.player import play


class WantsAll(Sink):
    def wants(self, kind, subject):
        return True


def rounded(event):
    fields = json.loads(encode(event), parse_float=lambda text: round(float(text), 7))
    return fields | {"recording": None}


@pytest.mark.parametrize("at_once", [False, True])
def test_a_replay_gives_the_live_attention_and_view(tmp_path, at_once):
    def look(frames, yaw_deg):
        for _ in range(frames):  # the update goes first, since a late one acts when it comes
            station.say(ball("fly", 30 + 5 * np.sin(station.sent / 20)))
            station.look(FRAME_S, yaw_deg)

    station = Station(tmp_path / "run.xdf", False, at_once, [WantsAll()])
    station.say(ball("a", 15))
    station.say(ball("b", -15))
    for subject in "p1", "p2":
        station.say(NewSubject(subject))
        look(30, 0)
        station.say(TrialStart("1"))
        for yaw_deg in 0, 15, -15, 15:
            look(20, yaw_deg)
        station.say(TrialEnd())
        station.look(0.1)
    station.stop_engine()
    outputs = Outputs(attention=True, view=True)
    batches = play(load_recording(station.path), GroupModel.default(), outputs, None, True)
    replayed = [event for batch in batches for event in batch]
    for kind in "attention", "view":
        live, again = (
            # A view's radius is the hint's, which live waits for no head sample.
            [rounded(each) | {"radius_deg": 0} for each in events if each.type == kind]
            for events in (station.events, replayed)
        )
        assert len(live) > 20 and again == live


def test_live_density_files_viewings_under_the_name_that_comes_late(tmp_path):
    mapper = DensityMapper({"a": index_cloud(sheet(0.05))}, CloudSettings())
    station = Station(tmp_path, on_samples=mapper.feed)
    station.say(NewSubject("p1"))
    station.look(2)
    station.restart_app()
    station.say(ball("a", 0))
    for trial in "12":
        station.say(TrialStart(trial))
        station.look(0.5)
    station.say(NewSubject("p2"))
    station.look(0.5)
    station.stop_engine()
    assert [(each.subject, each.trial) for each in mapper.maps["a"].viewings] == [
        ("p2", "1"),
        ("p2", "2"),
    ]
    views = station.of_type("view")
    assert all(0 < view.radius_deg < 30 for view in views if view.seq)


@pytest.mark.parametrize("at_once", [False, True])
def test_a_live_density_map_is_the_replays_though_messages_came_late(tmp_path, at_once):
    live, again = (DensityMapper({"a": index_cloud(sheet(0.05))}, CloudSettings()) for _ in "12")
    station = Station(tmp_path / "run.xdf", False, at_once, on_samples=live.feed)
    station.say(ball("a", 0))
    for subject in "p1", "p2":
        station.say(NewSubject(subject), late_s=0.6)
        station.look(0.4, 30)
        station.say(TrialStart("1"), late_s=1.5)
        for yaw_deg in 0, 3, -3:
            station.look(1, yaw_deg)
        station.say(TrialEnd(), late_s=1)
        station.look(6, 5)
    station.stop_engine()
    list(play(load_recording(station.path), GroupModel.paper(), on_samples=again.feed))
    found, true = (
        [(each.subject, each.start, each.samples) for each in mapper.maps["a"].viewings]
        for mapper in (live, again)
    )
    assert len(true) == 2 and found == true and again.maps["a"].so_far().any()
    np.testing.assert_allclose(live.maps["a"].so_far(), again.maps["a"].so_far(), rtol=1e-6)


@pytest.fixture(scope="module")
def guided(tmp_path_factory):
    """Guides to a far object, which live gets a cue, and to a near one, which needs none."""
    station = Station(tmp_path_factory.mktemp("guided") / "run.xdf", is_folder=False)
    for each in ball("home", 0), ball("near", 8), ball("far", -25):
        station.say(each)
    for number, (id, yaw_deg) in enumerate([("far", -25), ("near", 8)] * 2):
        station.look(1.5, 0)
        station.say(TrialStart(str(number), ["near", "far"]))
        station.say(Guide("g", id, 0.5, rivals=("near", "far")))
        station.look(1)
        station.look(0.5, yaw_deg)
        station.say(TrialEnd())
    station.stop_engine()
    return station


def analysed(recording, group):
    return [event for batch in play(recording, group) for event in batch]


def test_an_analysis_with_another_model_goes_by_the_cues_that_were_shown(guided):
    def seen(events):
        cues = [(e.time, e.highlight, e.planned, e.reason) for e in events if e.type == "cue"]
        return cues, [e.cued for e in events if e.type == "trial_end"]

    contrary = GroupModel.from_coefficients(eccentricity=0.3, size=0)
    assert seen(guided.events)[1] == [True, False] * 2
    assert seen(analysed(load_recording(guided.path), contrary)) == seen(guided.events)
    assert json.loads(contrary.to_json())["shared"]["cues"]


def test_a_cue_that_outlasts_the_analysis_guide_still_marks_its_trial(tmp_path):
    station = Station(tmp_path / "run.xdf", is_folder=False)
    for each in ball("a", 15), ball("b", -15), Guide("g", "a", overt_after_s=0):
        station.say(each)
    station.look(2, 9)
    station.say(TrialStart("1"))
    station.look(1, -15)
    station.stop_engine()
    wider = load_recording(station.path, {"looks": {"tolerance_deg": 5}})
    events = analysed(wider, GroupModel.default())
    assert [e.time for e in events if e.type == "cue"][-1] < 1001
    assert [e.cued for e in events if e.type == "trial_end"] == [True]


def test_a_cue_that_was_too_stale_to_send_does_not_count_as_shown(tmp_path):
    station = Station(tmp_path / "run.xdf", is_folder=False)
    for each in ball("a", 25), ball("b", -15):
        station.say(each)
    station.look(1, 0)
    station.is_cut = True
    station.say(TrialStart("1"))
    station.say(Guide("g", "a", overt_after_s=0, timeout_s=0.3))
    station.look(0.2)
    station.look(1.2, -15)
    station.is_cut = False
    station.look(1)
    station.stop_engine()
    assert [cue.state for cue in station.of_type("cue")] == ["failed"]
    for events in station.events, analysed(load_recording(station.path), GroupModel.default()):
        assert [(e.first, e.cued) for e in events if e.type == "trial_end"] == [("b", False)]


@pytest.mark.parametrize("seed", range(8))
def test_late_guides_count_only_the_cues_that_were_sent(tmp_path, seed):
    random = np.random.default_rng(seed)
    station = Station(tmp_path / "run.xdf", is_folder=False, at_once=seed % 2)
    for each in ball("home", 0), ball("a", 15), ball("b", -15):
        station.say(each)
    for number in range(6):
        station.look(1, 0)
        guide = Guide("g", random.choice(["a", "b"]).item(), timeout_s=random.uniform(0.2, 2))
        for message in guide, TrialStart(str(number), ["a", "b"]):
            station.say(message, late_s=random.choice([0, 0.03, 0.25, 0.8]))
            station.look(random.uniform(0.04, 0.4))
        station.look(random.uniform(0.3, 1), random.choice([15, -15]))
        station.say(TrialEnd(), late_s=random.choice([0, 0.5]))
    station.look(2)
    station.stop_engine()
    batches = play(load_recording(station.path), GroupModel.default(), recorded_models=True)
    replayed = [event for batch in batches for event in batch]
    live, again = (
        [e for e in each if e.type == "trial_end"] for each in (station.events, replayed)
    )
    assert [trial.cued for trial in live] == [trial.cued for trial in again]
    shown = [cue.time for cue in station.of_type("cue") if cue.actions]
    for trial in live:
        decided = trial.first_start or trial.time
        assert trial.cued or not any(trial.start <= time < decided for time in shown)
        assert not trial.cued or any(trial.start - 2 <= time <= trial.time for time in shown)


def test_a_moment_in_a_backlog_does_not_spend_an_unnoticed_trigger(tmp_path):
    station = Station(tmp_path / "run.xdf", is_folder=False)
    for each in ball("a", 25), Trigger("t", "a", "unnoticed", during=("saccade",)):
        station.say(each)
    station.look(1, 0)
    station.is_cut = True
    station.look(1.2, -15)
    station.is_cut = False
    station.look(1)
    assert not station.of_type("trigger")
    station.look(1, -35)
    station.say(TrialStart("1"), late_s=1.5)
    station.look(3)
    station.look(1, -55)
    station.stop_engine()
    (fired,) = station.of_type("trigger")
    assert fired.time == pytest.approx(1003.2, abs=0.1)


def test_a_rerun_does_not_fire_a_trigger_for_a_moment_that_was_passed_over(tmp_path):
    station = Station(tmp_path / "run.xdf", is_folder=False)
    station.say(ball("a", 25))
    station.say(Trigger("t", "a", "unnoticed", during=("saccade",), repeat=True, cooldown_s=0.5))
    station.look(0.9, 0)
    station.say(TrialStart("1"), late_s=3)
    station.look(0.1)
    station.is_cut = True
    station.look(1.2, -15)
    station.is_cut = False
    station.look(1.5)
    station.look(2, -35)
    station.stop_engine()
    assert [fired.count for fired in station.of_type("trigger")] == [1]


def test_a_late_cancel_does_not_give_back_the_flashes_that_were_sent(tmp_path):
    station = Station(tmp_path / "run.xdf", is_folder=False)
    yaws_deg = {"a": 20, "b": -20, "c": 12, "d": -12}
    for id, yaw_deg in yaws_deg.items():
        station.say(ball(id, yaw_deg))
    station.look(1, 0)
    station.say(Guide("a", "a", 0.99, overt_after_s=0.2))
    station.look(0.1)
    station.say(Cancel("a"), late_s=0.3)
    station.look(0.4)
    for id in "bcd":
        station.say(Guide(id, id, 0.99))
    station.look(0.4)
    station.stop_engine()
    flashes = {(cue.id, cue.level) for cue in station.of_type("cue") if cue.actions}
    assert len(flashes) == 3 and ("a", "overt") in flashes


def test_guided_looks_teach_nothing_where_the_cues_are_unknown(guided):
    recording, group = load_recording(guided.path), GroupModel.default()
    for headset in recording.headsets:
        headset.shown_cues = ShownCues()
    trials = [e for e in analysed(recording, group) if e.type == "trial_end"]
    assert [(each.cued, each.taught) for each in trials] == [(True, False)] * 4
    assert not json.loads(group.to_json())["shared"]["cues"]


def test_a_model_is_never_given_another_eccentricity_than_it_learnt(guided):
    recording = load_recording(guided.path, {"gaze": {"eccentricity_from": "head"}})
    with pytest.raises(InputError, match='learnt with eccentricity_from = "gaze"'):
        analysed(recording, GroupModel.from_json(guided.group.to_json()))
    group = GroupModel.default()
    list(play(recording, group, recorded_models=True))
    assert json.loads(group.to_json())["eccentricity_from"] == "head"


def test_a_sessions_accuracy_counts_every_marker_and_a_status_the_latest(tmp_path):
    station = Station(tmp_path)
    for purpose, yaw_deg in ("validate", 4), ("calibrate", 4), ("validate", 5):
        station.say(MarkerStart(purpose, (0, 0, 1)))
        station.look(1, yaw_deg)
        station.say(MarkerEnd())
    station.look(1.5)
    station.stop_engine()
    for kind, accuracy_deg in ("status", 1), ("subject_end", 2.5):
        assert station.of_type(kind)[-1].quality.accuracy_deg == pytest.approx(
            accuracy_deg, abs=0.1
        )
