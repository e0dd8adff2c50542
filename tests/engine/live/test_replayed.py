"""What a live run gives but does not record: `attention`, `view` and density maps."""

import json

import numpy as np
import pytest
from clocked_engine import FRAME_S, Station
from cloud_cases import sheet
from scripted import ball

from gazecue.engine.density.cloud import index_cloud
from gazecue.engine.density.mapper import DensityMapper
from gazecue.engine.density.settings import CloudSettings
from gazecue.engine.live.sink import Sink
from gazecue.engine.messages import NewSubject, TrialEnd, TrialStart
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
