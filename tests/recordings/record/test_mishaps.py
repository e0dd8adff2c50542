import errno
import json
import os
import shutil
import stat
import sys
import time

import pytest
from clocked_engine import Station
from live_rig import Sender, numbers_recorded, running, until
from scripted import ball

from gazecue.adapters.lsl.own_streams import open_outlet, stream_xml
from gazecue.engine.errors import InputError
from gazecue.engine.messages import NewSubject, TrialEnd, TrialStart
from gazecue.live import LiveEngine
from gazecue.recordings.load import load_recording


def test_an_app_that_names_its_subject_before_any_gaze_leaves_one_file(tmp_path):
    station = Station(tmp_path)
    station.say(ball("a", 15))
    station.wait(1)
    station.say(NewSubject("P07"))
    station.look(1)
    station.stop_engine()
    (path,) = tmp_path.iterdir()
    assert path.name.startswith("P07_") and len(numbers_recorded(path)) == station.sent
    assert station.of_type("status")[-1].saving == "saved"


def test_a_sound_id_counts_though_the_rest_of_its_message_is_refused(tmp_path):
    station = Station(tmp_path)
    station.look(2)
    station.say(b'{"type": "subject", "id": "P08", "attributes": {"tags": []}}')
    station.look(1)
    station.stop_engine()
    assert station.of_type("problem")[0].subject == "P08"
    assert len(numbers_recorded(*tmp_path.glob("P08_*"))) == 50


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses to delete an open file")
def test_a_file_that_is_moved_away_is_written_again_whole(tmp_path):
    path = tmp_path / "here" / "run.xdf"
    station = Station(path, is_folder=False)
    station.look(1)
    while path.stat().st_size < 3000:
        time.sleep(0.01)
    shutil.rmtree(path.parent)
    station.look(1)
    station.leave()
    (notice,) = station.recorder.close()
    assert "was moved" in notice and numbers_recorded(path) == list(range(1, station.sent + 1))


def test_with_every_disk_full_the_end_waits_for_room(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def free_space(problem):
        monkeypatch.setattr(os, "write", write)
        return "No space" in problem

    write, station = os.write, Station(tmp_path)
    monkeypatch.setattr(os, "write", full)
    station.look(1)
    station.leave()
    assert not station.recorder.close(free_space)
    assert numbers_recorded(*tmp_path.iterdir()) == list(range(1, station.sent + 1))


def test_the_default_folder_is_the_users_alone_and_a_run_with_no_gaze_is_a_problem(
    recordings_folder,
):
    engine = LiveEngine(listen=None)
    with engine.opened([]):
        assert engine.recording_to == recordings_folder
    assert sys.platform == "win32" or stat.S_IMODE(recordings_folder.stat().st_mode) == 0o700
    assert engine.problems == ["no gaze was recorded, since none arrived"] and not engine.saved


async def test_an_unrecognised_gaze_stream_is_recorded_to_be_mapped_later(tmp_path):
    async with running(tmp_path, is_folder=True) as engine:
        sender = Sender("p", roles=("head", "scene"))
        channels = [{"label": f"odd{index}"} for index in range(7)]
        sender.outlets["gaze"] = open_outlet(
            sender.lsl, stream_xml("Eyes", "p", channels, "float32")
        )
        await sender.attached()
        await engine.first("status", "p")
        sender.say(ball("a", 15))
        sender.say(TrialStart("1"))
        await sender.look(1.5)
        seen = len(engine.events("status"))
        await until(lambda: len(engine.events("status")) > seen)
    (path,) = tmp_path.iterdir()
    assert "no gaze was recognised" in engine.problems[0]
    with pytest.raises(InputError, match="can be read yet"):
        load_recording(path)
    mapping = {"type": "Eyes", "gaze": {"direction": ["odd0", "odd1", "odd2"]}, "frame": "head"}
    (headset,) = load_recording(path, {"streams": [mapping | {"axes": "unity"}]}).headsets
    assert len(headset.batch.gaze) == len(headset.batch.head) == sender.sent


def first_look(station, trial):
    station.say(ball("a", 15))
    station.say(ball("b", -15))
    station.look(0.3, 0)
    station.say(TrialStart(trial))
    station.look(0.2)
    station.look(0.4, 15)
    station.say(TrialEnd())
    station.look(0.1)


@pytest.mark.parametrize("is_flushed", [False, True])
def test_a_file_holds_no_weights_of_the_person_whose_id_the_streams_have(tmp_path, is_flushed):
    station = Station(tmp_path)
    first_look(station, "1")
    station.disconnect()
    station.leave()
    station.connect()
    if is_flushed:
        station.say(ball("a", 15))
        station.wait(1)
    station.say(NewSubject("P02"))
    first_look(station, "2")
    station.stop_engine()
    (path,) = tmp_path.glob("P02_*")
    assert "rig" in json.loads(station.group.to_json())["subjects"]
    assert not any(
        json.loads(each.start.model)["subjects"] for each in load_recording(path).headsets
    )
    assert len(numbers_recorded(path)) == station.sent / 2


def test_someone_who_is_named_late_keeps_what_was_learnt_of_them_before(tmp_path):
    def evidence():
        return sum(json.loads(station.group.to_json())["subjects"]["P01"]["evidence"].values())

    station = Station(tmp_path)
    station.say(NewSubject("P01"))
    for trial in range(3):
        first_look(station, trial)
    station.restart_app()
    station.look(1)
    station.say(NewSubject("P01"))
    first_look(station, 3)
    before = evidence()
    station.stop_engine()
    assert evidence() > before
