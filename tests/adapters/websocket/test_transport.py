"""Headsets over WebSocket: their events, their recordings, cuts and slow readers."""

import asyncio
import json
import struct
import weakref
from collections import Counter

import numpy as np
import pytest
from exchanges import EXCHANGES, validator
from live_rig import streams_of, until
from scripted import of_type, stamps
from websocket_rig import HEAD, App, frames, listening, thing, trial

from gazecue import analyze
from gazecue.adapters.lsl.library import load_lsl
from gazecue.adapters.lsl.own_streams import open_outlet
from gazecue.adapters.websocket import connection
from gazecue.adapters.websocket.protocol import mesh_text
from gazecue.engine.wire import read_message
from gazecue.recordings.load import load_recording

END = {"type": "trial_end"}
SCENE = {0: [thing("A", -15), thing("B", 15)], 0.3: [trial("1")], 1: [trial("2")], 1.8: [END]}
LOOKS = (0.5, 15), (0.9, 0), (1.2, -15)


def first_hits(events):
    return [(each.object, each.start) for each in of_type(events, "first_hit")]


def replayed(path):
    return list(analyze([path]).events())


async def test_events_come_back_on_the_apps_clock_and_fit_the_schema(tmp_path):
    async with listening(record=tmp_path / "run.xdf") as engine:
        kinds = ["first_hit", "trial_end", "foveation", "attention", "view", "status", "fixation"]
        app = await App.connect(engine, events=kinds, channels=["pupil_mm"])
        sent = frames(2, LOOKS, SCENE)
        for frame in sent:
            frame["gaze"]["channels"] = [frame["seq"] / 50]
        await app.send(*sent)
        while (heard := Counter(each["type"] for each in app.heard))["trial_end"] < 2 or not heard[
            "status"
        ]:
            await app.next()
        await app.socket.close()
        await until(lambda: of_type(engine.heard, "subject_end"))
    hits = [each for each in app.heard if each["type"] == "first_hit"]
    assert [each["object"] for each in hits] == ["B", "A"]
    assert [each["app_time"] for each in hits] == pytest.approx([7.65, 8.35], abs=0.08)
    assert {each["type"] for each in app.heard} == {"welcome", *kinds}
    for message in {each["type"]: each for each in app.heard}.values():
        validator("FromEngine").validate(message)
    (headset,) = load_recording(tmp_path / "run.xdf").headsets
    assert headset.headset.extra_channels == ("pupil_mm",)
    assert headset.batch.gaze["extra"][:, 0] == pytest.approx(np.arange(1, 201) / 50)
    assert first_hits(replayed(tmp_path / "run.xdf")) == first_hits(engine.heard)


async def test_a_cut_leaves_no_hole_and_no_repeat_and_loses_no_event(tmp_path):
    sent = frames(2, LOOKS, SCENE)
    async with listening(record=tmp_path / "run.xdf") as engine:
        app = await App.connect(engine, keep_s=30, events=["first_hit"])
        await app.send(*sent[:80])
        await until(lambda: first_hits(engine.heard))
        app.cut()  # before it has read that hit
        resume = {"key": app.answer["key"], "first_seq": 41, "heard": 0}
        again = await App.connect(engine, keep_s=30, events=["first_hit"], **resume)
        assert again.answer["resumed"] and again.answer["received"] >= 60
        await again.send(*sent[40:])
        hits = [await again.next("first_hit"), await again.next("first_hit")]
        while (await again.next("ack"))["received"] < len(sent):
            pass
    assert [(each["object"], each["serial"]) for each in hits] == [("B", 1), ("A", 2)]
    (gaze,) = streams_of(tmp_path / "run.xdf")["Gaze"]
    assert gaze["time_stamps"].tolist() == [frame["time"] for frame in sent]


async def test_a_client_that_dropped_frames_starts_its_scene_afresh():
    async with listening() as engine:
        app = await App.connect(engine, keep_s=30)
        await app.send(*frames(0.5, scene=SCENE))
        await app.next("trial_start")
        app.cut()
        again = await App.connect(engine, keep_s=30, key=app.answer["key"], first_seq=900)
        assert (again.answer["resumed"], again.answer["received"]) == (False, 0)
        await again.send(*frames(0.5, scene={0.2: [trial("2")]}, origin_s=7.6))
        await again.send({"type": "frame", "time": 9, "restates": "all", "scene": [thing("C", 0)]})
        assert (await again.next("trial_start"))["objects"] == ["C"]
        await until(lambda: of_type(engine.heard, "trial_end"))
        assert of_type(engine.heard, "trial_end")[0].truncated


async def test_a_client_hears_only_its_own_headset_whoever_it_says_wears_it():
    async with listening() as engine:
        mine, other = await App.connect(engine, "p01"), await App.connect(engine, "p02")
        await other.send(*frames(0.2, scene={0: [{"type": "subject", "id": "p01"}]}))
        await mine.send(*frames(2, LOOKS, SCENE))
        await mine.next("trial_end")
        await other.next("status")
    assert not [each for each in other.heard if each["type"] in ("first_hit", "trial_start")]


async def test_a_slow_reader_holds_up_nobody_and_then_gets_the_newest_hint(monkeypatch):
    monkeypatch.setattr("gazecue.adapters.websocket.transport.TICK_S", 0.05)
    monkeypatch.setattr(connection, "TICK_S", 0.001)
    async with listening() as engine:
        slow = await App.connect(engine, "slow", events=["foveation", "first_hit"])
        slow.socket.transport.pause_reading()
        for _ in range(6):  # a tick in each, however late, until a ping has gone unanswered
            await asyncio.sleep(0.05)
        await slow.send(*frames(2, LOOKS, SCENE))
        quick = await App.connect(engine, "quick")
        await quick.send(*frames(2, LOOKS, SCENE))
        await quick.next("first_hit")
        await until(lambda: len(of_type(engine.heard, "trial_end")) == 4)
        slow.socket.transport.resume_reading()
        while (await slow.next("foveation"))["seq"] < 199:
            pass
    kinds = [each["type"] for each in slow.heard]
    assert kinds.count("first_hit") == 2 and kinds.count("foveation") < 20


async def test_a_bad_part_of_a_frame_is_reported_and_the_rest_is_used():
    sent = frames(2, LOOKS, SCENE)
    sent[30]["head"] = {"position": [None, 0, 0], "rotation": [0, 0, 0, 1]}
    async with listening() as engine:
        app = await App.connect(engine, events=["first_hit"])
        await app.send(*sent)
        assert (await app.next("problem"))["message"].startswith("a frame's head is left out")
        assert (await app.next("first_hit"))["trial"] == "1"


@pytest.mark.parametrize("axes, sign", [("unity", 1), ("openxr", -1)])
async def test_the_head_as_gaze_finds_what_it_stops_near_and_is_not_frozen(axes, sign):
    things = [thing("passed", 12), thing("wanted", 30)]
    for each in things:
        each["position"][2] *= sign
    sent = frames(4, scene={0: things, 0.3: [trial("1")], 3.9: [END]})
    yaws = np.radians(np.interp(stamps(4, 100), [0.6, 1.2], [0, 24]))  # 3° short of its edge
    for frame, yaw in zip(sent, yaws.tolist(), strict=True):
        del frame["gaze"]
        frame["head"] = HEAD | {"rotation": [0, sign * np.sin(yaw / 2), 0, np.cos(yaw / 2)]}
    async with listening() as engine:
        app = await App.connect(engine, gaze_source="head", axes=axes)
        await app.send(*sent)
        result = await app.next("trial_end")
    assert (result["first"], result["gaze_source"]) == ("wanted", "head")
    assert result["usable"] and not result["frozen"] and not result["taught"]
    (end,) = of_type(engine.heard, "subject_end")
    assert end.gaze_source == "head" and not end.quality.frozen


def test_a_binary_mesh_says_the_same_as_the_message():
    vertices, triangles = np.arange(9, dtype="<f4").tobytes(), np.arange(3, dtype="<u4").tobytes()
    data = b"MESH" + struct.pack("<III", 3, 1, 5) + vertices + triangles + "lämp".encode()
    mesh = read_message(mesh_text(data))
    assert (mesh.id, mesh.vertices, mesh.triangles) == ("lämp", vertices, triangles)


async def test_lsl_out_offers_the_input_and_the_scene_to_a_recorder_that_joins_late(monkeypatch):
    lsl, outlets = load_lsl(), weakref.WeakSet()

    def noted(*arguments):
        outlets.add(outlet := open_outlet(*arguments))
        return outlet

    monkeypatch.setattr("gazecue.adapters.lsl.input_outlets.open_outlet", noted)
    async with listening(lsl_out=True) as engine:
        app = await App.connect(engine, "relayed")
        sent = frames(1, scene={0: [thing("A", 0)]})
        await app.send(*sent[:50])
        inlets = {}
        for kind in "Gaze", "MoCap", "Scene":
            name = f"relayed.{kind}"
            (found,) = await asyncio.to_thread(lsl.resolve_byprop, "name", name, 1, 20)
            inlets[kind] = lsl.StreamInlet(found)
            await asyncio.to_thread(inlets[kind].open_stream, 20)
        await until(lambda: [each.have_consumers() for each in outlets] == [True] * 3)
        await app.send(*sent[50:])
        pulled = {k: await asyncio.to_thread(each.pull_sample, 20) for k, each in inlets.items()}
    assert pulled["Gaze"][0][:3] == sent[50]["gaze"]["direction"]
    assert pulled["MoCap"] == ([0, 0, 0, 0, 0, 0, 1], pulled["Gaze"][1])
    assert json.loads(pulled["Scene"][0][0]) == thing("A", 0)
    assert len(of_type(engine.heard, "subject_start")) == 1


def test_the_shared_exchanges_say_only_what_an_engine_could():
    steps = [step for steps in EXCHANGES.values() for step in steps]
    said = [step["engine"] for step in steps if "engine" in step]
    invalid = [each["type"] for each in said if not validator("FromEngine").is_valid(each)]
    assert invalid == ["from_a_later_release"]
