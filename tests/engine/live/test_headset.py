import socket
from dataclasses import replace

import numpy as np
import pytest
from scripted import towards

from gazecue.adapters.devices.recognise import mapping_for, readers_of
from gazecue.adapters.lsl.own_streams import input_stream_xml
from gazecue.engine.headset import Headset
from gazecue.engine.live.context import LiveContext
from gazecue.engine.live.headset import LiveHeadset
from gazecue.engine.live.rounds import LEAST_SPACING_S
from gazecue.engine.live.sink import Sink
from gazecue.engine.model.group import GroupModel
from gazecue.engine.settings import Settings
from gazecue.engine.streams.description import describe


class Rig(Sink):
    def __init__(self, gaze_source="eyes", **layout):
        self.now, self.valid, self.waits = 1000.0, [], []
        context = LiveContext(Settings(), GroupModel.default(), lambda: self.now, [self])
        offered = Headset("p", gaze_source=gaze_source)
        self.headset = LiveHeadset(offered, context, self.waits.append)
        self.gaze, self.head = (self._open(role, offered, layout) for role in ("gaze", "head"))

    def _open(self, role, offered, layout):
        described = describe(input_stream_xml(role, "p", **layout))
        described = replace(described, hostname=socket.gethostname())
        readers = readers_of(described, mapping_for(described, Settings()))
        return self.headset.open_stream(readers, offered)

    def send_hint(self, hint):
        self.valid.append(hint.valid)


def gaze_at(yaw_deg):
    return np.array([*towards(yaw_deg), 0, 0, 0, 1.0]).tobytes()


@pytest.mark.parametrize("source", ["eyes", "mouse"])
def test_gaze_that_is_frozen_in_the_world_has_no_valid_hints_while_the_head_moves(source):
    rig, times = Rig(source, in_world=True), np.arange(450) / 90
    is_frozen = (times > 1) & (times < 4)
    yaws_deg = np.where(is_frozen, 3, np.random.default_rng(0).normal(3, 0.05, len(times)))
    for time, yaw_deg in zip(times, yaws_deg, strict=True):
        rig.now, half = 1000 + time, 0.1 * np.sin(2 * time)
        pose = np.array([0, 0, 0, 0, np.sin(half), 0, np.cos(half)])
        rig.headset.receive(rig.head, pose.tobytes(), rig.now, rig.now)
        rig.headset.receive_gaze(rig.gaze, gaze_at(yaw_deg), rig.now, rig.now, None)
    valid = np.array(rig.valid)
    assert valid[(times < 1.95) | (times >= 4)].all()
    assert (valid[is_frozen & (times > 2.05)] == (source == "mouse")).all()


def test_a_frames_second_sample_does_not_wait_again_after_the_transport_kept_it():
    rig = Rig()
    rig.headset.receive_hinted_gaze(rig.gaze, [(gaze_at(0), 999.992, 1000.0)])
    rig.headset.run_round()
    rig.now += LEAST_SPACING_S
    rig.headset.receive_hinted_gaze(rig.gaze, [(gaze_at(0), 1000.0, 1000.0)])
    assert rig.waits == [0, 0]
