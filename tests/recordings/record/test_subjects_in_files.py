"""Other recorders' files, and ours of version 1, follow the rules of a live run."""

from scripted import ball, of_type, run, session

from gazecue.engine.headset import AppGone, AppRestarted, Headset
from gazecue.engine.messages import NewSubject, TrialEnd, TrialStart
from gazecue.engine.samples import Stamped
from gazecue.engine.session.current_subject import is_stand_in
from gazecue.engine.wire import read_message
from gazecue.recordings.formats.journal import Timing
from gazecue.recordings.reading.first_journal import at_true_stamps
from gazecue.recordings.reading.subjects import as_heard


def events_of(*sent):
    batch = session(10)
    headset = as_heard(Headset("rig"), batch, [Stamped(*each) for each in sent])
    return run(batch, headset=headset)


def test_gaze_after_a_restart_goes_to_the_person_who_is_then_named():
    restart = (3, AppGone()), (3.5, AppRestarted())
    events = events_of(
        (0.5, NewSubject("p1")), *restart, (4, TrialStart(1)), (5, TrialEnd()), (7, NewSubject(2))
    )
    assert [(e.subject, round(e.time)) for e in of_type(events, "subject_start")] == [
        ("p1", 0),
        ("2", 3),
    ]
    assert of_type(events, "trial_end")[0].subject == "2"


def test_an_app_that_never_names_anyone_keeps_the_streams_id():
    events = events_of((3, AppGone()), (3.5, AppRestarted()))
    assert {event.subject for event in events} == {"rig"}


def test_gaze_after_a_refused_name_is_neither_the_last_persons_nor_the_nexts():
    refused = read_message('{"type": "subject", "id": null}')
    events = events_of((0, NewSubject("p1")), (3, refused), (4, refused), (7, NewSubject("p3")))
    first, unnamed, last = (event.subject for event in of_type(events, "subject_start"))
    assert (first, last) == ("p1", "p3") and is_stand_in(unnamed)


def test_a_message_goes_back_past_updates_but_not_past_what_set_its_scene():
    moves = [(1 + step / 50, ball("a", step)) for step in range(50)]
    placed = (5, ball("a", -20)), (4.995, TrialStart(2))
    events = events_of(*moves, (1.5, TrialStart(1)), *placed)
    assert [event.time for event in of_type(events, "trial_start")] == [1.5, 5]


def test_an_old_trial_that_a_closing_outlet_sends_again_does_not_begin():
    events = events_of((1, TrialStart(1)), (2, TrialEnd()), (9.99, TrialStart(1)))
    assert len(of_type(events, "trial_start")) == 1


def test_version_1_took_a_late_message_for_a_jump_of_the_clock():
    notes = [
        Timing(3, 0, 0, ["gaze"], 0.0, 10.0, False),
        Timing(4, 0, 0, ["scene"], 0.0, 10.0, False),
        Timing(4, 5, 0, ["scene"], 0.5, 12.5, True),
        Timing(3, 900, 0, ["gaze"], 7.0, 20.0, True),
        Timing(4, 9, 0, ["scene"], 7.0, 21.0, True),
    ]
    assert [note.offset_s for note in at_true_stamps(notes)] == [0, 0, 0, 7, 7]
