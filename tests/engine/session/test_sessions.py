import gc
import itertools
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.spatial.transform import Rotation
from scripted import ball, between, glances, head_rows, headset_session, of_type, only, run, session

from gazecue.engine.cues.messages import Guide, Trigger
from gazecue.engine.headset import Headset, HeadsetUpdate
from gazecue.engine.limits import MAX_MESSAGE_BYTES, MAX_OBJECTS
from gazecue.engine.messages import NewSubject, Remove, SceneObject, TrialEnd, TrialStart
from gazecue.engine.model.group import GroupModel
from gazecue.engine.samples import Batch
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.simulation.demo import demo_viewers
from gazecue.engine.wire import encode, read_event, read_message

EVERYTHING = Outputs(hints=True, attention=True, view=True)


@pytest.fixture(scope="module")
def room():
    """Simulated: trials, markers, guides and a moving object, with a hole in the gaze."""
    batch = demo_viewers(1, 3)[0].advance(20.0)
    batch.gaze = batch.gaze[np.abs(batch.gaze["time"] - 9) > 0.4]
    return batch, run(batch, outputs=EVERYTHING, group=GroupModel.default())


@given(st.lists(st.floats(0, 19.9), max_size=300))
def test_cutting_the_input_into_batches_changes_nothing(room, cuts):
    batch, whole = room
    engine, events = headset_session(outputs=EVERYTHING, group=GroupModel.default()), []
    for after, until in itertools.pairwise([-1, *sorted({0.01, *cuts} - {0}), batch.end()]):
        events += engine.feed(between(batch, after, until), until if until >= 0.01 else None)
    assert encode(events + engine.close()) == encode(whole)


@given(st.floats(1, 19))
def test_later_input_changes_no_earlier_event(room, cut):
    batch, whole = room
    short = between(batch, -1, cut)
    end, events = short.end(), run(short, outputs=EVERYTHING, group=GroupModel.default())
    assert [e for e in events if e.time < end] == [e for e in whole if e.time < end]


def test_events_are_numbered_by_topic_and_survive_the_wire(room):
    _, events = room
    assert {"cue", "first_hit", "marker", "view", "attention"} <= {event.type for event in events}
    for kind in {event.type for event in events}:
        assert [event.seq for event in of_type(events, kind)] == list(
            range(len(of_type(events, kind)))
        )
    assert [read_event(encode(event)) for event in events] == events


def test_there_is_one_hint_a_sample_and_at_most_twenty_views_a_second(room):
    batch, events = room
    assert [hint.time for hint in of_type(events, "foveation")] == batch.gaze["time"].tolist()
    assert np.diff([view.time for view in of_type(events, "view")]).min() >= 0.05


def test_views_that_nobody_hears_keep_their_numbers(room):
    batch, whole = room
    turns = itertools.cycle([True, False, False])
    outputs = Outputs(view=True, is_heard=lambda kind, _: kind != "view" or next(turns))
    views = of_type(run(batch, outputs=outputs, group=GroupModel.default()), "view")
    assert views == of_type(whole, "view")[::3]


def two_balls(onset=0.5):
    return [(0.1, ball("a", 5, 4)), (0.1, ball("b", -15, 8)), (onset, TrialStart("1"))]


def test_the_prediction_is_the_papers_equation():
    a, b = only(run(session(1, scene=two_balls())), "prediction").objects
    assert (a.eccentricity_deg, b.eccentricity_deg) == pytest.approx((5, 15), abs=0.1)
    assert (a.size_deg, b.size_deg, b.depth_m) == pytest.approx((4, 8, 2.898), abs=0.01)
    logit = -0.1572 * (a.eccentricity_deg - b.eccentricity_deg) + 0.1313 * (a.size_deg - b.size_deg)
    assert a.probability == pytest.approx(1 / (1 + math.exp(-logit)))


def test_eccentricity_can_be_taken_from_the_head():
    batch = session(1, [(0.2, -12)], two_balls())
    by_gaze, by_head = (
        only(run(batch, gaze={"eccentricity_from": source}), "prediction").objects[0]
        for source in ("gaze", "head")
    )
    assert (by_gaze.eccentricity_deg, by_head.eccentricity_deg) == pytest.approx((17, 5), abs=0.1)


@pytest.mark.parametrize(("lost_s", "predictions"), [(0.15, 1), (0.25, 0)])
def test_no_prediction_after_200_ms_without_gaze(lost_s, predictions):
    batch = session(1, scene=two_balls())
    batch.gaze["direction"][batch.gaze["time"] > 0.5 - lost_s] = np.nan
    assert len(of_type(run(batch), "prediction")) == predictions


@given(st.integers(0, 10**6))
def test_turning_and_moving_the_whole_world_changes_nothing(seed):
    turn, shift = Rotation.random(rng=seed), np.random.default_rng(seed).uniform(-50, 50, 3)
    box = SceneObject("box", (1.2, 0.1, 3), size=(0.5, 0.3, 0.8))
    scene = [(0.1, box), *two_balls()]
    plain, moved = (
        session(2, [(0.8, 22), (1.4, -15)], scene),
        session(2, [(0.8, 22), (1.4, -15)], scene),
    )
    moved.head["position"], moved.head["rotation"] = shift, turn.as_quat()
    for index, (due, shape) in enumerate(moved.scene[:3]):
        position, rotation = tuple(turn.apply(shape.position) + shift), tuple(turn.as_quat())
        moved.scene[index] = (due, replace(shape, position=position, rotation=rotation))
    moved.scene[:3] = map(type(plain.scene[0])._make, moved.scene[:3])
    a, b = (only(run(batch), "trial_end") for batch in (plain, moved))
    assert a.first == b.first == "box"
    for one, other in zip(a.objects, b.objects, strict=True):
        assert (one.probability, one.dwell_s) == pytest.approx((other.probability, other.dwell_s))


def test_an_unreal_app_is_heard_and_answered_in_its_own_axes():
    right = SceneObject("right", (300, 100, 0), radius=20)
    batch = session(2, [(0.8, 18.4)], [(0.1, right), (0.5, TrialStart("1"))])
    batch.head["position"] = (0, 0.02, 0)
    events = run(batch, headset=Headset("p", axes="unreal"))
    look = of_type(events, "fixation")[-1]
    assert only(events, "prediction").objects[0].depth_m == pytest.approx(3, abs=0.01)
    assert (look.object, look.origin) == ("right", pytest.approx((0, 0, 2)))
    assert look.direction == pytest.approx((0.949, 0.316, 0), abs=0.005)


def test_a_new_subject_keeps_the_scene_and_nothing_personal():
    trigger = Trigger("seen", "a", "dwell", duration_s=0.2)
    scene = [
        *two_balls(),
        (0.6, trigger),
        (0.7, Guide("g", "b")),
        (1.5, NewSubject("q", {"age": 30})),
    ]
    scene += [(1.6, NewSubject("q")), (1.8, TrialStart("2"))]
    events = run(session(3, [(0.8, 5)], scene))
    assert [(e.subject, e.attributes) for e in of_type(events, "subject_start")] == [
        ("p", {}),
        ("q", {"age": 30}),
    ]
    first, second = of_type(events, "trial_end")
    assert (first.truncated, first.time, second.seq, second.score.trials) == (True, 1.5, 0, 1)
    assert [each.id for each in second.objects] == ["a", "b"]
    assert [event.subject for event in of_type(events, "trigger")] == ["p", "q"]
    assert {event.subject for event in of_type(events, "cue")} == {"p"}
    assert not [e for e in of_type(events, "fixation") if e.start < 1.5 < e.end]


@pytest.mark.parametrize(
    ("extra", "looks", "taught"),
    [
        ([], [(0.8, -15)], True),
        ([(0.6, Guide("g", "b"))], [(0.9, -15)], False),
        ([], [(0.2, 5)], False),
    ],
    ids=["free", "cued", "on an object at onset"],
)
def test_only_free_choices_teach_the_model(extra, looks, taught):
    group = GroupModel.default()
    result = only(run(session(2, looks, two_balls() + extra), group=group), "trial_end")
    assert result.first and (result.taught, group.trials) == (taught, taught)


def test_the_present_subject_can_be_given_attributes():
    events = run(session(1, scene=[(0.2, NewSubject("p", {"glasses": True}))]))
    assert only(events, "subject_end").attributes == {"glasses": True}


def test_axes_that_are_learnt_late_leave_earlier_events_as_they_were():
    refit = HeadsetUpdate(Headset("p", axes="openxr"))
    before, after = of_type(run(session(2, [(0.5, 10)], [(1, refit)])), "fixation")
    assert before.direction[2] > 0 > after.direction[2]


def test_a_frozen_tracker_does_not_teach_the_model():
    batch, group = session(2, scene=two_balls()), GroupModel.default()
    batch.gaze["direction"] = (0, 0, 1)
    batch.head = head_rows(batch.head["time"], glances(batch.head["time"], (0.8, -8), (0.85, -15)))
    result = only(run(batch, group=group), "trial_end")
    assert (result.first, result.frozen, group.trials) == ("b", True, 0)


def test_silence_closes_the_fixation_and_is_reported():
    engine = headset_session()
    engine.feed(session(1))
    events = engine.feed(Batch(), 3.5)
    assert only(events, "fixation").truncated and only(events, "fixation").time < 1.2
    assert of_type(events, "status")[-1].tracking == "silent"


def test_a_pause_of_years_takes_no_time():
    batch = session(2)
    for rows in batch.gaze, batch.head:
        rows["time"][120:] += 1e9
        rows["due"] = rows["time"]
    assert len(of_type(run(batch, outputs=EVERYTHING), "fixation")) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"{", "truncated"),
        (b'{"type": "objet"}', "objet"),
        (b'{"type": "object", "id": "a", "position": [0, 0, 1]}', "radius or a size"),
        (b'{"type":"object","id":"a","position":[0,5,1,5,2,5],"radius":1}', "decimal commas"),
        (b'{"type": "object", "id": "a", "position": [0, 0, NaN], "radius": 1}', "malformed"),
        (b'{"type": "object", "id": "a", "position": [0, 0, 1], "radius": -1}', "radius"),
        (b'{"type": "subject", "id": "a\\nb"}', "id"),
        (b'{"type": "remove", "id": "%s"}' % (b"x" * 129), "128"),
        (b'{"type": "remove", "id": "\xff"}', "UTF-8"),
        (b"[" * 100_000, "array"),
        (b" " * (MAX_MESSAGE_BYTES + 1), "limit"),
        (b'{"type": "trial_start", "trial": 1, "objects": ["ghost"]}', "ghost"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_counted_and_the_run_goes_on(text, cause):
    events = run(session(2, [(0.8, 5)], [(0.05, read_message(text)), *two_balls()]))
    assert cause in only(events, "problem").message
    assert only(events, "status").counts["refused_messages"] == 1
    assert only(events, "first_hit").object == "a"


def test_objects_beyond_the_limit_are_refused_and_removed_ones_make_room():
    crowd = [(0.1, SceneObject(str(n), (n, 0, 9), radius=0.1)) for n in range(MAX_OBJECTS + 100)]
    later = [(0.2, Remove("0")), (0.2, ball("new", 0)), (0.5, TrialStart("1")), (0.9, TrialEnd())]
    events = run(session(1.1, scene=crowd + later))
    assert len(only(events, "prediction").objects) == MAX_OBJECTS
    assert only(events, "first_hit").object == "new"
    assert only(events, "status").counts["refused_messages"] == 100
    assert len(of_type(events, "problem")) == 10


def test_objects_can_come_from_the_settings():
    objects = [{"id": "poster", "position": [1, 0, 3], "size": [1, 1, 0]}]
    assert only(run(session(2, [(0.8, 18)]), objects=objects), "object_enter").object == "poster"


def test_memory_levels_off():
    viewer, engine = demo_viewers(1)[0], headset_session(group=GroupModel.default())

    def held_after(seconds):
        for _ in range(seconds // 10):
            engine.feed(viewer.advance(viewer.time + 10))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after(60)
    tracemalloc.start()
    try:
        early, late = held_after(120), held_after(240)
    finally:
        tracemalloc.stop()
    assert late - early < 300_000
