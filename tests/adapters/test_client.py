import math
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from gazecue.adapters import client as client_module
from gazecue.adapters.client import (
    Cancel,
    Client,
    Cue,
    Eye,
    Guide,
    Mask,
    Mesh,
    NewSubject,
    PeriodStart,
    Remove,
    Rig,
    SceneObject,
    TrialEnd,
    TrialStart,
    Trigger,
    Triggered,
)
from gazecue.engine import wire
from gazecue.engine.errors import InputError
from gazecue.engine.events import Quality, SaccadeStart, Score, Status, StreamHealth, SubjectEnd
from gazecue.engine.streams.description import describe

CUP = SceneObject("cup", (0.0, 1.0, 2.0), radius=0.1)
SEEN = Trigger("seen", "cup", "first")


@pytest.fixture
def app(engines, subject):
    with Client(subject, engines[0].endpoint, two_eyes=True, axes="openxr") as app:
        yield app


def status(subject, names):
    streams = [StreamHealth("gaze", name, "", "ok", 0, None, True) for name in names]
    known = {"quality": Quality(), "score": Score(), "counts": {}, "faults": []}
    unknown = dict.fromkeys(["calibration_deg", "trial", "looking_at"])
    state = {"tracking": "ok", "frame": "world", "simulated": False}
    return Status(subject=subject, time=1.0, streams=streams, **state, **known, **unknown)


def subscribed(engine, topic):
    while engine.socket.recv() != b"\x01" + topic:
        pass


def test_using_the_client_loads_neither_numba_nor_river(engines, subject):
    script = f"""
import sys
from gazecue.adapters.client import *
with Client({subject!r}, {engines[0].endpoint!r}) as app:
    app.send(SceneObject("cup", (0, 1, 2), radius=0.1))
    app.head((0, 0, 0), (0, 0, 0, 1))
    app.gaze((0, 0, 1))
    app.events.drain()
print(sorted({{"numba", "llvmlite", "river", "scipy", "polars"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_open_periods_and_guides_wait_for_the_first_reader(app, subject, read_stream):
    app.send(CUP, Guide("gone", "cup"), Cancel("gone"), Guide("g", "cup"))
    app.start_period("over")
    app.end_period("over")
    app.start_period("ride")
    with pytest.warns(UserWarning, match="wait_for_engine"):
        app.send(TrialStart("1"))
    scene, heard = read_stream(f"gazecue:{subject}:Scene"), []
    while PeriodStart("ride") not in heard:
        heard.append(wire.read_message(scene.pull()[0][0]))
    assert heard[0] == CUP and heard[-2].id == "g" and set(map(repr, heard[:-2])) == {repr(CUP)}


def test_samples_arrive_under_their_labels(app, subject, read_stream):
    gaze, head = (read_stream(f"gazecue:{subject}:{kind}") for kind in ("Gaze", "MoCap"))
    app.gaze(np.array([0, 0.5, -1]), left=Eye((0.25, 0, -1), (-0.03125, 0, 0), 0.5), time=12.5)
    app.head([1, 2, 3], (0, 1, 0, 0))
    values, stamp = gaze.pull()
    description = describe(gaze.xml)
    sample = {(c.eye, c.label): v for c, v in zip(description.channels, values, strict=True)}
    assert (description.subject, description.axes, stamp) == (subject, "openxr", 12.5)
    assert not description.simulated
    assert (sample["both", "DirectionY"], sample["both", "Confidence"]) == (
        pytest.approx(0.2**0.5),
        1,
    )
    assert (sample["left", "PositionX"], sample["left", "Confidence"]) == (-0.03125, 0.5)
    assert math.isnan(sample["right", "DirectionZ"]) and sample["right", "Confidence"] == 0
    assert head.pull()[0] == [1, 2, 3, 0, 1, 0, 0]


def test_a_late_joiner_gets_the_subject_objects_and_triggers_but_nothing_else(
    app, subject, read_stream
):
    app.send(NewSubject("P07"), CUP, SEEN, TrialEnd())
    app.send({"type": "object", "id": "tv", "position": np.ones(3), "radius": np.float32(1)})
    app.send(Remove("tv"), Trigger("gone", "cup", "first"), Cancel("gone"))
    scene = read_stream(f"gazecue:{subject}:Scene")
    received = [wire.read_message(scene.pull()[0][0]) for _ in range(5)]
    assert {wire.encode(message) for message in received} == {
        wire.encode(message) for message in (NewSubject("P07"), CUP, SEEN)
    }


def test_closing_takes_the_scene_back(app, subject, read_stream, monkeypatch):
    scene, received = read_stream(f"gazecue:{subject}:Scene"), []

    def linger(_):
        while Remove("cup") not in received:
            received.append(wire.read_message(scene.pull()[0][0]))

    app.send(CUP, SEEN)
    monkeypatch.setattr("gazecue.adapters.lsl.sender.time", SimpleNamespace(sleep=linger))
    app.close()
    assert received[-2:] == [Cancel("seen"), Remove("cup")]


def test_a_cue_that_is_not_renewed_expires(app, engines, subject, monkeypatch):
    subscribed(engines[0], wire.topic("cue", subject))
    clock = SimpleNamespace(perf_counter=lambda: 10.0)
    monkeypatch.setattr(client_module, "time", clock)
    cue = Cue(subject=subject, time=1.0, id="g", object="cup", state="on", ttl_s=0.5)
    engines[0].say(cue)
    assert app.events.receive(30) == cue
    clock.perf_counter = lambda: 10.49
    assert app.cues() == [cue]
    clock.perf_counter = lambda: 10.5
    assert app.cues() == []


def test_events_follow_the_subject(app, engines, subject):
    app.send(NewSubject("P07"))
    subscribed(engines[0], wire.topic("saccade_start", "P07"))
    left = SubjectEnd(subject=subject, time=1.0, quality=Quality(), duration_s=1.0)
    theirs, ours = (SaccadeStart(subject=id, time=2.0, start=2.0) for id in (subject, "P07"))
    engines[0].say(left, theirs, ours)
    assert [app.events.receive(30), app.events.receive(30)] == [left, ours]


def test_a_subject_named_on_the_engines_command_line_is_followed(app, engines):
    subscribed(engines[0], b"status/")
    engines[0].say(status("neighbour", ["other.Gaze"]), status("P09", app.stream_names))
    assert app.events.receive(30).subject == app.subject == "P09"


def test_waiting_for_an_absent_engine_says_what_is_needed(app):
    with pytest.raises(TimeoutError, match="gazecue run"):
        app.wait_for_engine(0.01)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda app: app.send(SceneObject("cup", (0, math.nan, 1), radius=1)), r"position\[1\]"),
        (lambda app: app.send({"type": "trial_start"}), "trial"),
        (lambda app: app.send({"type": "remove", "id": object()}), "plain values"),
        (lambda app: app.head((0, 0, 0), (0, 0, 0)), "a rotation needs 4 numbers, not 3"),
        (lambda app: app.close() or app.gaze(None), "is closed"),
    ],
)
def test_mistakes_are_raised_where_they_are_made(app, mistake, cause):
    with pytest.raises(InputError, match=cause):
        mistake(app)


def pulled_until(scene, last):
    messages = []
    while not messages or not last(messages[-1]):
        messages.append(wire.read_message(scene.pull()[0][0]))
    return messages


def test_a_mesh_goes_to_a_late_reader_once_and_again_when_it_is_missed(
    app, engines, subject, read_stream, monkeypatch
):
    monkeypatch.setattr(client_module, "_MESH_RETRY_S", 0.0)
    mesh, rig = Mesh("m", np.eye(3), np.array([[0, 1, 2]])), Rig((0.0, 0.0, 5.0))
    app.send(mesh, rig, SceneObject("a", (0, 0, 1), mesh="m", parent="@rig"))
    scene = read_stream(f"gazecue:{subject}:Scene")
    sent = pulled_until(scene, lambda each: isinstance(each, Mesh))[-1]
    assert sent.vertices == np.eye(3, dtype="<f4").tobytes()
    app.send(mesh)
    later = [each for _ in range(2) for each in pulled_until(scene, lambda each: each == rig)]
    assert sent not in later
    missing = status(subject, app.stream_names)
    missing.missing_meshes = ["m", "other"]
    engines[0].say(missing)
    assert pulled_until(scene, lambda each: each == sent)


@pytest.mark.parametrize(
    ("vertices", "triangles", "said"),
    [
        (np.eye(3), [0, 1, 3], "index beyond its 3"),
        (np.eye(3), [[0, 1, 2, 0]] * 3, "3 indices"),
        (np.full((3, 3), np.nan), [0, 1, 2], "not finite"),
    ],
)
def test_a_bad_mesh_is_refused_at_once(app, vertices, triangles, said):
    with pytest.raises(InputError, match=said):
        app.send({"type": "mesh", "id": "m", "vertices": vertices, "triangles": triangles})


def test_a_mesh_keeps_its_holes(app, subject, read_stream):
    uvs, mask = np.eye(3, 2, dtype="<f4"), Mask(2, 1, b"\0\1")
    app.send(Mesh("m", np.eye(3), [0, 1, 2], uvs=uvs, mask=mask))
    scene = read_stream(f"gazecue:{subject}:Scene")
    sent = pulled_until(scene, lambda each: isinstance(each, Mesh))[-1]
    assert (sent.uvs, sent.mask) == (uvs.tobytes(), mask)
    fields = {"type": "mesh", "id": "m", "vertices": np.eye(3), "triangles": [0, 1, 2]}
    for holes in {"uvs": uvs}, {"uvs": uvs[:2], "mask": mask}, {"uvs": uvs * np.nan, "mask": mask}:
        with pytest.raises(InputError, match="`uvs`"):
            app.send(fields | holes)


def test_extra_channels_follow_the_gaze(engines, subject, read_stream):
    with Client(subject, engines[0].endpoint, extra_channels=["pupil_mm", "openness"]) as app:
        gaze = read_stream(f"gazecue:{subject}:Gaze")
        app.gaze((0, 0, 1), extra={"pupil_mm": 3.5})
        np.testing.assert_equal(gaze.pull()[0][-2:], [3.5, math.nan])
        with pytest.raises(InputError, match="'pupil' is not among"):
            app.gaze((0, 0, 1), extra={"pupil": 3.5})


def test_a_restarted_client_does_not_guess_who_takes_a_practice_trial(app, subject, read_stream):
    scene = read_stream(f"gazecue:{subject}:Scene")
    app._accept(status(f"{subject}-unnamed-5", app.stream_names))
    app.send(TrialStart("1"))
    app.start_period("chapter")
    said = pulled_until(scene, lambda each: type(each).__name__ == "PeriodStart")
    assert said[0] == TrialStart("1") and len(said) == 2
    assert app.subject == f"{subject}-unnamed-5"


def test_a_direction_of_any_length_is_gaze_unless_it_marks_a_loss(app, subject, read_stream):
    gaze = read_stream(f"gazecue:{subject}:Gaze")
    for given, sent in ((3, 0, 4), (0.6, 0, 0.8)), ((0, 0, 0),) * 2, ((-1, -1, -1),) * 2:
        app.gaze(given)
        assert gaze.pull()[0][:3] == pytest.approx(sent)


def test_a_trigger_that_has_fired_is_repeated_only_for_the_next_subject(app, subject, read_stream):
    app.send(SEEN, always := Trigger("always", "cup", "first", repeat=True))
    for id in "seen", "always":
        app._accept(
            Triggered(subject=subject, time=1.0, id=id, object="cup", when="first", ttl_s=1)
        )
    scene = read_stream(f"gazecue:{subject}:Scene")
    app.repeat()
    app.send(NewSubject("next"))
    said = pulled_until(scene, lambda each: each == NewSubject("next"))
    assert always in said and SEEN not in said
    app.repeat()
    assert pulled_until(scene, lambda each: each == SEEN)
