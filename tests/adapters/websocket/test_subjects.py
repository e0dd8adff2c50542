"""People in turn over WebSocket, each of whose files stands alone."""

import shutil
from itertools import chain

import pytest
from live_rig import until
from mesh_cases import boxes
from msgspec import to_builtins
from websocket_rig import App, frames, listening, thing, trial

from gazecue.engine.model.group import GroupModel
from gazecue.recordings.load import load_recording
from gazecue.recordings.playback.player import play

SCENE = [
    to_builtins(boxes("m", ((0, 0, 0), 0.3))),
    {"type": "object", "id": "a", "position": thing("a", 15)["position"], "mesh": "m"},
    thing("b", -15),
]


def name(id):
    return {"type": "subject", "id": id}


def restated(what, time, scene):
    return {"type": "frame", "time": time, "restates": what, "scene": scene}


def in_file(path):
    """Whose gaze it holds, how much, and its trials' first hits."""
    recording = load_recording(path)
    batches = play(recording, GroupModel.default(), recorded_models=True)
    results = [event for batch in batches for event in batch if event.type == "trial_end"]
    (worn,) = [each for each in recording.headsets if len(each.batch.gaze)]
    return worn.headset.subject, len(worn.batch.gaze), [(e.trial, e.first) for e in results]


@pytest.mark.parametrize("ending", ["closes", "dies", "engine restarts"])
async def test_a_page_that_starts_again_files_nobody_under_the_last_name(tmp_path, ending):
    async def first_two(engine):
        app = await App.connect(engine, keep_s=30)
        said = {0: [name("p01"), *SCENE], 0.2: [trial("1")], 2: [name("p02")], 2.2: [trial("2")]}
        await app.send(*frames(3, [(0.5, 15), (1.5, 0), (2.5, 15)], said))
        while (await app.next("ack"))["received"] < 300:
            pass
        await app.socket.close() if ending == "closes" else app.cut()

    async def third(engine):
        while (app := await App.connect(engine, keep_s=30)).answer["type"] != "welcome":
            pass
        await app.send(*frames(3, [(0.5, 15)], {0: SCENE, 0.2: [trial("3")], 2.5: [name("p03")]}))
        await app.socket.close()
        await until(
            lambda: any((e.type, e.subject) == ("subject_end", "p03") for e in engine.heard)
        )
        assert max(e.duration_s for e in engine.heard if e.type == "subject_end") < 3.5

    for runs in [[first_two], [third]] if ending == "engine restarts" else [[first_two, third]]:
        async with listening(record_dir=tmp_path, no_record=False) as engine:
            for run in runs:
                await run(engine)
    paths = sorted(tmp_path.iterdir())
    assert [path.name[:4] for path in paths] == ["p01_", "p02_", "p03_"]
    assert list(map(in_file, paths)) == [
        ("p01", 200, [("1", "a")]),
        ("p02", 100, [("2", "a")]),
        ("p03", 300, [("3", "a")]),
    ]


@pytest.mark.parametrize("away_s", [0, 100])
async def test_frames_that_were_kept_while_the_engine_restarted_are_recorded(tmp_path, away_s):
    said = {0: [name("p01"), *SCENE], 1.2: [trial("1")], 3: [name("p02")], 3.2: [trial("2")]}
    sent = frames(4, [(1.5, 15), (2.5, 0), (3.5, 15)], said)
    async with listening(record_dir=tmp_path, no_record=False) as engine:
        app = await App.connect(engine, keep_s=30)
        await app.send(*sent[:100])
        await (await app.socket.ping())
    while (await app.next("ack"))["received"] < 100:
        pass

    kept = [
        *sent[100:110],
        restated("scene", sent[109]["time"], [name("p01"), *SCENE[1:]]),
        *sent[110:],
        restated("all", sent[-1]["time"] + away_s, [name("p02"), *SCENE, trial("2")]),
    ]
    async with listening(record_dir=tmp_path, no_record=False) as engine:
        app = await App.connect(engine, keep_s=30, key=app.answer["key"], first_seq=101)
        assert app.answer["backlog"] and not app.answer["resumed"]
        await app.send(*(frame | {"seq": seq} for seq, frame in enumerate(kept, 101)))
        while (await app.next("ack"))["received"] < 100 + len(kept):
            pass
    assert not [event for event in engine.heard if event.type == "problem"]
    assert sorted(map(in_file, tmp_path.iterdir())) == [
        ("p01", 100, []),
        ("p01", 200, [("1", "a")]),
        ("p02", 100, [("2", "a")]),
    ]


@pytest.mark.parametrize("first_seq", [1, 61, 101])
async def test_after_a_kill_each_kept_frame_is_recorded_once(tmp_path, first_seq):
    said = {0: [name("p01"), *SCENE], 0.2: [trial("1")], 1.5: [name("p02")], 2.2: [trial("2")]}
    sent = frames(3, [(2.5, 15)], said)
    async with listening(record_dir=tmp_path / "live", no_record=False) as engine:
        app = await App.connect(engine, keep_s=30)
        await app.send(*sent[:100])
        while (await app.next("ack"))["received"] < 100:
            pass
        killed = shutil.copytree(tmp_path / "live", tmp_path / "killed")

    meshes = SCENE[: first_seq > 1]
    kept = [
        sent[first_seq - 1],
        restated("all", sent[first_seq - 1]["time"], [name("p01"), *SCENE][: first_seq < 100]),
        *sent[first_seq:],
        restated("all", sent[-1]["time"], [name("p02"), *meshes, *SCENE[1:]]),
    ]
    async with listening(record_dir=killed, no_record=False) as engine:
        app = await App.connect(engine, keep_s=30, key=app.answer["key"], first_seq=first_seq)
        await app.send(*(frame | {"seq": seq} for seq, frame in enumerate(kept, first_seq)))
        await (await app.socket.ping())
    assert not [event for event in engine.heard if event.type == "problem"]
    apart = [tmp_path / path.stem / path.name for path in killed.iterdir()]  # or they are joined
    for path in apart:
        path.parent.mkdir()
        (killed / path.name).rename(path)
    assert sorted(map(in_file, apart)) == [
        ("p01", 50, []),
        ("p01", 100, [("1", None)]),
        ("p02", 150, [("2", "a")]),
    ]


@pytest.mark.parametrize(
    ("change", "first_seq", "reason"),
    [
        ({"type": "remove", "id": "a"}, 101, "objects_unknown"),
        (thing("a", 40), 101, "objects_unknown"),
        (thing("b", -40), 101, None),
        (thing("c", 40), 1, None),
    ],
    ids=["removed", "moved", "its earlier place was kept", "all frames were kept"],
)
async def test_a_kept_trial_whose_objects_changed_before_they_were_restated_is_not_trusted(
    tmp_path, change, first_seq, reason
):
    end = {"type": "trial_end"}
    said = {0: SCENE, 1.1: SCENE[2:], 1.2: [trial("1")], 2: [end], 2.1: [change]}
    said |= {2.2: [trial("2")], 3: [end]}
    sent = frames(3.5, [(1.5, 15), (2.05, 0), (2.5, -15)], said)
    standing = {each["id"]: each for each in [*SCENE, change]}.values()
    standing = [each for each in standing if each["type"] != "remove"]
    kept = [*sent[first_seq - 1 :], restated("all", sent[-1]["time"], standing)]
    async with listening(record_dir=tmp_path, no_record=False) as engine:
        app = await App.connect(engine, keep_s=30, key="earlier", first_seq=first_seq)
        await app.send(*(frame | {"seq": seq} for seq, frame in enumerate(kept, first_seq)))
        await (await app.socket.ping())
    (path,) = tmp_path.iterdir()
    replayed = chain(*play(load_recording(path), GroupModel.default(), recorded_models=True))
    for events in engine.heard, replayed:
        one, two = (event for event in events if event.type == "trial_end")
        assert (one.unusable_reason, two.unusable_reason) == (reason, None)
        assert (one.first, one.taught) == ((None, False) if reason else ("a", True))


async def test_a_trial_is_written_as_soon_as_its_result_is_known(tmp_path, monkeypatch):
    monkeypatch.setattr("gazecue.recordings.record.recorder.FLUSH_S", 3600)
    async with listening(record_dir=tmp_path, no_record=False) as engine:
        app = await App.connect(engine)
        await app.send(*frames(0.3, [], {0: [name("p01"), *SCENE], 0.2: [trial("1")]}))
        await until(lambda: list(tmp_path.iterdir()))
        await app.send(*frames(1, [(0.5, 15)], {0.9: [{"type": "trial_end"}]})[30:])
        (path,) = tmp_path.iterdir()
        await until(lambda: b'"usable":true' in path.read_bytes())


async def test_no_frame_is_acknowledged_until_the_disk_has_taken_it(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    async with listening(record_dir=tmp_path, no_record=False) as engine:
        with monkeypatch.context() as patch:
            patch.setattr("gazecue.recordings.record.disk_queue._write_at", full)
            app = await App.connect(engine, keep_s=30)
            await app.send(*frames(1, [], {}))
            assert [(await app.next("ack"))["received"] for _ in range(3)] == [0, 0, 0]
        while (await app.next("ack"))["received"] < 100:
            pass
        assert [in_file(path)[1] for path in tmp_path.iterdir()] == [100]


async def test_an_app_that_returns_after_its_session_ended_repeats_no_gaze(tmp_path):
    sent = frames(2, [], {0: [name("p01")]})
    async with listening(record_dir=tmp_path, no_record=False) as engine:
        app = await App.connect(engine, keep_s=30)
        await app.send(*sent[:100])
        await app.socket.close()
        await until(lambda: ("subject_end", "p01") in [(e.type, e.subject) for e in engine.heard])
        app = await App.connect(engine, keep_s=30, key=app.answer["key"], first_seq=51)
        kept = [*sent[50:], restated("all", sent[-1]["time"], [name("p01")])]
        await app.send(*(frame | {"seq": seq} for seq, frame in enumerate(kept, 51)))
        await (await app.socket.ping())
    assert [in_file(path) for path in tmp_path.iterdir()] == [("p01", 100, [])] * 2
