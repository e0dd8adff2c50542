"""Random studies, with restarts, pauses and late or refused messages, lose and mix up nobody."""

import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest
from clocked_engine import Station
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from live_rig import numbers_recorded
from mesh_cases import boxes
from msgspec import to_builtins
from scripted import ball

from gazecue.engine.errors import NoGazeError
from gazecue.engine.geometry import mesh_store
from gazecue.engine.messages import (
    MarkerEnd,
    MarkerStart,
    NewSubject,
    Remove,
    SceneObject,
    TrialEnd,
    TrialStart,
)
from gazecue.engine.model.group import GroupModel
from gazecue.engine.session.current_subject import is_stand_in
from gazecue.recordings.load import load_recording
from gazecue.recordings.playback.playable import load_playable
from gazecue.recordings.playback.player import play
from gazecue.recordings.record import rewritable

LATE_S = st.sampled_from([0.0, 0.004, 0.3, 1.9])


class Study(RuleBasedStateMachine):
    @initialize(is_folder=st.booleans(), at_once=st.booleans())
    def begin(self, is_folder, at_once):
        self.folder = Path(tempfile.mkdtemp())
        self.station = Station(
            self.folder if is_folder else self.folder / "0.xdf", is_folder, at_once
        )
        self.subjects = {}  # by the number of each gaze sample
        self.people = self.trials = self.engines = 0
        self.may_be_unnamed, self.may_be_late = set(), set()
        self.arrive()
        self.station.say(NewSubject(self.subject))
        self.declare()

    def arrive(self):
        self.people += 1
        self.subject = str(self.people)

    def declare(self):
        self.station.say(ball("a", 15))
        self.station.say(ball("b", -15))
        self.look(0.3)

    def look(self, seconds, yaw_deg=None):
        first = self.station.sent + 1
        self.station.look(seconds, yaw_deg)
        self.subjects |= dict.fromkeys(range(first, self.station.sent + 1), self.subject)

    @rule(late_s=LATE_S | st.just(9.5), yaw_deg=st.sampled_from([15, -15]), end_late_s=LATE_S)
    def trial(self, late_s, yaw_deg, end_late_s):
        self.trials += 1
        self.look(0.3, 0)
        self.station.say(TrialStart(self.trials), late_s)
        self.look(0.2)
        self.look(0.4, yaw_deg)
        self.station.say(TrialEnd(), end_late_s)
        self.look(0.1)
        if late_s > 2:
            self.may_be_late.add(str(self.trials))
            self.look(late_s)

    @rule(late_s=LATE_S, as_number=st.booleans())
    def next_subject(self, late_s, as_number):
        self.look(1.6)
        self.arrive()
        id = self.subject if as_number else f'"{self.subject}"'
        self.station.say(f'{{"type": "subject", "id": {id}}}'.encode(), late_s)
        self.look(0.3)

    @rule(late_s=st.sampled_from([20, 100]))
    def next_subject_is_told_very_late(self, late_s):
        self.look(1.6)
        self.arrive()
        self.station.say(NewSubject(self.subject), late_s)
        for _ in range(late_s // 4 + 1):
            self.look(0.1)
            self.station.wait(3.9)
        self.look(0.3)

    @rule(ahead_s=st.sampled_from([0, 0.02, 0.2]), late_s=LATE_S, back_to_back=st.booleans())
    def trial_starts_before_its_subject_is_named(self, ahead_s, late_s, back_to_back):
        self.look(1.6, 0)
        if back_to_back:
            self.trials += 1
            self.station.say(TrialStart(self.trials))
            self.look(0.2)
            self.look(0.4, 15)
            self.look(0.3, 0)
            self.station.say(TrialEnd())
        self.arrive()
        self.trials += 1
        self.station.say(TrialStart(self.trials))
        self.look(ahead_s)
        self.station.say(NewSubject(self.subject), late_s)
        self.look(0.2 - ahead_s)
        self.look(0.4, 15)
        self.station.say(TrialEnd())
        self.look(2)

    @rule(late_s=LATE_S)
    def refused_subject(self, late_s):
        self.look(1.6)
        self.arrive()
        self.may_be_unnamed.add(self.subject)
        self.station.say(f'{{"type": "subject", "id": [{self.subject}]}}'.encode(), late_s)
        self.look(1.6)

    @rule(named_after_s=st.sampled_from([0, 0.5, 2, None]), gap_s=st.sampled_from([0.1, 2]))
    def app_restarts(self, named_after_s, gap_s):
        self.station.restart_app(gap_s)
        self.arrive()
        if named_after_s is None:
            self.may_be_unnamed.add(self.subject)
            self.declare()
            self.station.restart_app(gap_s)
            self.arrive()
        self.look(named_after_s or 0)
        self.station.say(NewSubject(self.subject))
        self.declare()

    @precondition(lambda self: self.subject not in self.may_be_unnamed)
    @rule(is_engine=st.booleans(), repeats=st.booleans())
    def engine_restarts_or_app_is_away(self, is_engine, repeats):
        station = self.station
        if is_engine:
            station.stop_engine()
            station.now += 3
            self.engines += 1
            station.path = self.folder if station.is_folder else self.folder / f"{self.engines}.xdf"
            station.start_engine()
        else:
            station.disconnect()
            station.leave()
            station.now += 65
            station.connect()
        self.declare()
        if repeats:
            station.say(NewSubject(self.subject))

    @rule(seconds=st.sampled_from([0.3, 4]))
    def pause(self, seconds):
        self.station.wait(seconds)
        self.look(0.3)

    @rule(seconds=st.sampled_from([1, 4]))
    def link_is_cut(self, seconds):
        self.station.is_cut = True
        self.look(seconds)
        self.trial(0.0, 15, 0.0)
        self.station.is_cut = False
        self.look(0.3)

    def teardown(self):
        if hasattr(self, "station"):
            self.station.stop_engine()
            self.check(sorted(self.folder.glob("*.xdf")))
            shutil.rmtree(self.folder)

    def check(self, paths):
        assert sorted(numbers_recorded(*paths)) == sorted(self.subjects)
        in_session, offline = defaultdict(set), {}
        for path in paths:
            if self.station.is_folder:
                assert len({self.subjects[number] for number in numbers_recorded(path)}) <= 1
            try:
                recording = load_recording(path)
            except NoGazeError:
                continue
            for each in recording.headsets:
                numbers = each.batch.gaze["confidence"][:, 0].tolist()
                in_session[each.headset.subject] |= {self.subjects[number] for number in numbers}
            for events in play(recording, GroupModel.default(), recorded_models=True):
                offline |= {each.trial: each for each in events if each.type == "trial_end"}
        for subject, people in in_session.items():
            if is_stand_in(subject):
                assert len(people) <= 1 and people <= self.may_be_unnamed
            else:
                assert people <= {subject}
        live = self.station.of_type("trial_end")
        assert sorted(int(each.trial) for each in live) == list(range(1, self.trials + 1))
        same_odds = True
        for told in live:
            true = offline[told.trial]
            assert not (true.truncated or told.truncated)
            assert true.first_start - true.start == pytest.approx(0.23, abs=0.03)
            if told.late:
                assert told.trial in self.may_be_late and true.late
                assert not (told.taught or true.taught)
                same_odds = False  # its later looks have taught the model what the engine saw
            else:
                true.recording, true.subject, true.seq = told.recording, told.subject, told.seq
                for ours, theirs in (
                    [] if same_odds else zip(true.objects, told.objects, strict=True)
                ):
                    assert ours.probability == pytest.approx(theirs.probability, abs=0.05)
                    ours.probability, true.score = theirs.probability, told.score
                assert to_builtins(true) == to_builtins(told)


TestStudy = Study.TestCase
TestStudy.settings = settings(max_examples=12, stateful_step_count=8, phases=[Phase.generate])


@pytest.mark.parametrize("is_folder", [True, False])
@pytest.mark.parametrize("ahead_s", [0, 0.2])
@pytest.mark.parametrize("late_s", [0, 0.3])
def test_a_trial_that_starts_just_before_a_subject_is_theirs(is_folder, ahead_s, late_s):
    study = Study()
    study.begin(is_folder=is_folder, at_once=not is_folder)
    study.trial_starts_before_its_subject_is_named(ahead_s, late_s, back_to_back=True)
    study.teardown()
    assert [each.subject for each in study.station.of_type("trial_end")] == ["1", "2"]


@pytest.mark.parametrize("late_s", [40, 130])
def test_a_very_late_subject_takes_all_their_gaze(tmp_path, monkeypatch, late_s):
    monkeypatch.setattr(rewritable, "PACKED_IN_MEMORY_BYTES", 2**19)
    monkeypatch.setattr(rewritable, "MOST_UNPACKED", 300)
    station = Station(tmp_path)
    station.say(NewSubject("1"))
    station.look(2)
    station.say(NewSubject("2"), late_s)
    station.look(late_s + 1)
    station.stop_engine()
    first, second = map(numbers_recorded, sorted(tmp_path.iterdir()))
    assert (first, second) == (list(range(1, 101)), list(range(101, station.sent + 1)))


@pytest.mark.parametrize("late_s", [0, 9])
def test_a_person_who_is_named_early_gets_none_of_the_headsets_last_weights(tmp_path, late_s):
    def trial(id):
        station.say(TrialStart(id))
        station.look(0.2, 0)
        station.look(0.3, 15)
        station.say(TrialEnd())
        station.look(0.2, 0)

    def connect():
        station.say(ball("a", 15))
        station.say(ball("b", -15))
        station.look(0.3)

    station = Station(tmp_path)
    connect()
    for id in range(5):
        trial(id)
    station.leave()
    shared = GroupModel.from_json(station.group.to_json(subjects=()))
    station.connect()
    connect()
    station.say(NewSubject("2"), late_s)
    station.look(late_s + 0.2)
    trial("theirs")
    station.stop_engine()
    (path,) = tmp_path.glob("2_*")
    recording = load_recording(path)
    assert all('"rig"' not in each.start.model for each in recording.headsets)
    *_, alone = (
        each for events in play(recording, shared) for each in events if each.type == "trial_end"
    )
    told = station.of_type("trial_end")[-1]
    assert (told.subject, told.trial) == ("2", "theirs")
    assert [each.probability for each in told.objects] == pytest.approx(
        [each.probability for each in alone.objects], abs=1e-6
    )


def test_meshes_that_were_given_up_still_make_room_for_the_next_subject(tmp_path, monkeypatch):
    monkeypatch.setattr(mesh_store, "MAX_MESHES", 1)
    station = Station(tmp_path)
    for id in "12":
        station.say(NewSubject(id))
        station.say(boxes(id, ((0, 0, 0), int(id))))
        station.say(SceneObject("a", (0, 0, 9), mesh=id))
        station.say(Remove("a"))
        station.look(2)
        while station.headset.streams["scene"].queue:
            station.wait(0.1)
    station.stop_engine()
    assert station.of_type("subject_end")[-1].subject == "2" and not station.of_type("problem")


@pytest.mark.parametrize("app_restarts", [False, True])
@pytest.mark.parametrize("opening", [NewSubject("1"), ball("b", -15)], ids=["named", "unnamed"])
def test_a_calibration_outlasts_the_engine_but_not_the_app(tmp_path, app_restarts, opening):
    station = Station(tmp_path)
    station.say(opening)
    station.say(MarkerStart("calibrate", (0, 0, 1)))
    station.look(1, -5)
    station.say(MarkerEnd())
    station.look(0.3)
    station.stop_engine()
    (first,) = tmp_path.iterdir()
    station.now += 3
    if app_restarts:
        station._run = "another"
    station.start_engine()
    station.say(opening)
    station.say(ball("a", 15))
    station.look(0.3)
    station.say(TrialStart(1))
    station.look(0.2)
    station.look(0.4, 10)
    station.say(TrialEnd())
    station.look(0.1)
    station.stop_engine()
    (second,) = set(tmp_path.iterdir()) - {first}
    (clip,) = load_playable(second).clips
    (told,) = station.of_type("trial_end")
    assert told.first == clip.result.first == (None if app_restarts else "a")
    assert clip.correction_deg == (None if app_restarts else pytest.approx(5, abs=0.1))
    assert not is_stand_in(told.subject)
    uncorrected = load_playable(second, {"gaze": {"calibration": False}})
    assert uncorrected.results[0].first is None
