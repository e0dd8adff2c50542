"""Other publishers' outlets, live and with no source id, as they really come."""

import asyncio

import numpy as np
import publishers as p
import pytest
import zmq
from live_rig import Sender, decided, replayed, running, streams_of, until
from scripted import ball

from gazecue.adapters.lsl.library import load_lsl
from gazecue.adapters.lsl.own_streams import open_outlet
from gazecue.engine.cues.messages import Guide
from gazecue.engine.wire import read_event, read_frame

V = p.Viewing(seconds=1.1)
BOTH_IN_ONE = p.Stream("Rig", "Custom", [], V.times, V.columns(V.eye, V.position, V.head.as_quat()))
MAPPING = {
    "name": "Rig",
    "gaze": {"direction": [0, 1, 2]},
    "head": {"position": [3, 4, 5], "quaternion": [6, 7, 8, 9]},
}


@pytest.mark.parametrize(
    "streams",
    [
        (p.pico_head(V), p.pico_gaze(V)),
        (p.lsl4unity(V, "euler"), p.edia(V)),
        (p.openvr(V), p.stream_htc_tobii(V)),
        (p.lsl4unity(V), p.pupil(V)),
        (BOTH_IN_ONE,),
    ],
    ids=["pico", "edia", "openvr and htc", "pupil", "one mapped stream"],
)
async def test_looks_and_hints_are_right_and_the_recording_repeats_them(tmp_path, streams):
    lsl, path = load_lsl(), tmp_path / "run.xdf"
    async with running(path, streams=[MAPPING], gaze={"eye_delay_s": 0}) as engine:
        outlets = [open_outlet(lsl, stream.xml()) for stream in streams]
        await engine.first("status", where=lambda status: len(status.streams) == len(streams))
        (headset,) = engine.headsets.values()
        shift_s = lsl.local_clock() - V.times[0]
        for index, stamp in enumerate(V.times + shift_s):
            await asyncio.sleep(max(0, stamp - lsl.local_clock()))
            for outlet, stream in zip(outlets, streams, strict=True):
                outlet.push_sample(stream.values[index].tolist(), stamp)
            # A hint takes the newest head pose, so no stream may get far ahead of another.
            await until(
                lambda least=index: all(each.count >= least for each in headset.streams.values()),
                0.001,
            )
        await until(lambda: len(engine.events("foveation")) == len(V.times))
    looks = engine.events("fixation")[:2]
    assert (
        p.degrees_between(np.array([look.direction for look in looks]), V.world[[30, 90]]).max() < 1
    )
    hints = np.array([hint.direction for hint in engine.events("foveation")])
    assert np.median(p.degrees_between(hints, V.eye)) < 3
    assert replayed(path) == decided(engine.events())


async def test_cues_from_a_backlog_are_neither_sent_nor_recorded(tmp_path):
    async with running(tmp_path / "run.xdf", cues={"ttl_s": 0.3}) as engine:
        sender = await engine.serving(Sender("p"))
        sender.say(ball("door", 25))
        await sender.look(0.1)
        await asyncio.sleep(1)  # the link stalls
        begin = sender.lsl.local_clock() - 0.9
        sender.say(Guide("g", "door", timeout_s=0.2), age_s=0.85)
        for stamp in begin + np.arange(108) / 120:
            sender.push(stamp, 0)
        await engine.first("status", where=lambda status: status.counts["stale_cues"])
        await engine.first("cue", where=lambda cue: cue.state == "failed")
    assert [cue.state for cue in engine.events("cue")] == ["failed"]
    (events,) = streams_of(tmp_path / "run.xdf")["gazecue.events"]
    recorded = [read_event(text) for (text,) in events["time_series"]]
    assert [event.state for event in recorded if event.type == "cue"] == ["failed"]


async def test_a_conflating_subscriber_gets_whole_hints_up_to_the_latest():
    async with running() as engine:
        with zmq.Context() as context, context.socket(zmq.SUB) as socket:
            socket.conflate, socket.linger, before = 1, 0, engine.publisher.subscriptions
            socket.subscribe(b"foveation/p\n")
            socket.connect(engine.publisher.endpoint)
            await until(lambda: engine.publisher.subscriptions > before)
            sender = await engine.serving(Sender("p"))
            await sender.look(0.2)
            await until(lambda: socket.poll(0) and read_frame(socket.recv()).seq == sender.sent - 1)
