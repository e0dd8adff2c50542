"""Live hints against a replay's, on simulated gaze."""

import copy
import itertools

import clocked_engine
import numpy as np
import pytest
from clocked_engine import FRAME_S, Station
from scripted import towards

from gazecue.adapters.lsl.own_streams import input_stream_xml
from gazecue.engine.live.sink import Sink
from gazecue.engine.messages import NewSubject
from gazecue.engine.model.group import GroupModel
from gazecue.engine.session.outputs import Outputs
from gazecue.recordings.load import load_recording
from gazecue.recordings.playback.player import play


class Hints(Sink):
    def __init__(self):
        self.sent = []

    def send_hint(self, hint):
        self.sent.append(copy.copy(hint))


def replayed_hints(station):
    station.stop_engine()
    batches = play(load_recording(station.path), GroupModel.default(), Outputs(hints=True))
    return [event for batch in batches for event in batch if event.type == "foveation"]


def test_a_replay_too_notices_gaze_that_is_frozen_in_the_world(tmp_path, monkeypatch):
    def in_world(role, subject):
        return input_stream_xml(role, subject, in_world=True)

    monkeypatch.setattr(clocked_engine, "input_stream_xml", in_world)
    live, random = Hints(), np.random.default_rng(0)
    station = Station(tmp_path / "run.xdf", False, sinks=[live])
    times = np.arange(0, 5, FRAME_S)
    for time in times:
        half, yaw_deg = 0.1 * np.sin(2 * time), 3 if 1 < time < 4 else random.normal(3, 0.05)
        pose = np.float32([0, 0, 0, 0, np.sin(half), 0, np.cos(half)]).astype(float)
        gaze = np.float32([*towards(yaw_deg), 0, 0, 0, 1]).astype(float)
        gaze[:3] *= np.nan if 2.5 < time < 2.6 else 1  # a loss is no thaw
        station._send(station.now, "head", pose.tobytes())
        station._send(station.now, "gaze", gaze)
        station._tick(FRAME_S)
    again = replayed_hints(station)
    valid = np.array([hint.valid for hint in again])
    assert valid[(times < 2) | (times >= 4)].all() and not valid[(times > 2.05) & (times < 4)].any()
    ours, theirs = (
        [(hint.valid, *hint.direction, hint.radius_deg, hint.level) for hint in hints]
        for hints in (live.sent, again)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize("gaze_lag", [0, 3], ids=["in order", "gaze is held up"])
@pytest.mark.parametrize(
    "message", [NewSubject("p2"), b'{"type": "subject", "id": "p2", "attributes": 3}']
)
def test_hints_change_their_subject_at_the_messages_stamp(tmp_path, at_once, gaze_lag, message):
    live = Hints()
    station = Station(tmp_path / "run.xdf", False, at_once and not gaze_lag, [live])
    station.say(NewSubject("p1"))
    station.look(2)
    changed_at = station.now + gaze_lag * FRAME_S
    station.now, before = changed_at, station.now
    station.say(message)
    station.deliver()
    station.now = before
    station.look(0.5)
    again = replayed_hints(station)
    names = [(hint.subject, hint.seq) for hint in live.sent if hint.time > 1001]
    assert names == [(hint.subject, hint.seq) for hint in again if hint.time > 1001]
    assert [name for name, _ in itertools.groupby(name for name, _ in names)] == ["p1", "p2"]
