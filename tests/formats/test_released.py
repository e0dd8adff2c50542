"""Files of each released format, made from a simulated viewer. They are never made again."""

import json
from pathlib import Path

import pytest
from live_rig import streams_of

from gazecue.recordings.analysis import analyze, predict
from gazecue.recordings.formats.model_file import load_model
from gazecue.recordings.load import load_recording

VERSION_1, VERSION_2 = (Path(__file__).with_name(name) for name in "12")


def test_a_recording_opens_whole():
    recording = load_recording(VERSION_1 / "simulated.xdf")
    (track,), stored = recording.headsets, streams_of(recording.path)
    assert not recording.notes and track.start.model
    for kind, rows in ("Gaze", track.batch.gaze), ("MoCap", track.batch.head):
        assert rows["time"].tolist() == stored[kind][0]["time_stamps"].tolist()
    assert len(track.batch.scene) >= len(stored["Scene"][0]["time_stamps"])


def test_an_override_still_applies():
    trials = analyze(VERSION_1 / "simulated.xdf").table("trials").filter(first=1)
    assert trials.select("object", "automatic_first").rows() == [("cup", "phone")]


def test_a_model_gives_the_same_odds():
    assert predict([(5, 4), (15, 8)], VERSION_1 / "model.json")[0] == pytest.approx(0.7453766)


def test_a_recording_of_version_2_keeps_its_subjects_meshes_and_late_trial(tmp_path):
    """The app restarts, sends its mesh again, and names p02 only after their first trial."""
    recording = load_recording(VERSION_2 / "simulated.xdf")
    worn = [(each.headset.subject, len(each.batch.gaze)) for each in recording.headsets]
    assert [each for each in worn if each[1]] == [("p01", 100), ("p02", 100)]
    assert not recording.notes
    results = analyze(recording.path, out=tmp_path)
    firsts = results.table("trials").filter(first=1)
    assert firsts.select("subject", "object").rows() == [
        ("p01", "cup"),
        ("p01", "phone"),
        ("p02", "cup"),
        ("p02", "phone"),
    ]
    assert firsts["first_latency_s"].to_list() == pytest.approx([0.24] * 4, abs=0.021)
    assert results.table("periods")["period"].to_list() == ["practice"]


def test_a_model_of_version_2_opens_whole():
    path = VERSION_2 / "model.json"
    stored, loaded = json.loads(path.read_bytes()), json.loads(load_model(path).to_json())
    assert stored["version"] == 2 and list(stored["subjects"]) == ["p01", "p02"]
    assert all(loaded[key] == value for key, value in stored.items() if key != "version")
    assert predict([(5, 4), (15, 8)], path)[0] == pytest.approx(0.7398247)
