"""What mappings can say of logs: their cells, rows, files, trials and objects."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pytest
from log_cases import GAZE, HEAD, NEVER_LOST, POSE, TIME, V, cells, load, parts, settings, write
from publishers import assert_same_gaze, assert_same_head, degrees_between
from scipy.spatial.transform import Rotation

import gazecue
from gazecue.engine.errors import InputError
from gazecue.engine.messages import TrialStart
from gazecue.recordings.formats.text import read_text
from gazecue.recordings.load import load_recording
from gazecue.recordings.reading.sessions import find_recordings

HEAD_TABLE = {"name": "*head*", "time": "t", "time_unit": "s", "head": POSE}


def trials_of(recorded):
    scene = recorded.batch.scene
    return [
        (start.trial, start.condition, round(begins, 2), round(ends, 2))
        for (begins, start), (ends, _) in zip(scene[::2], scene[1::2], strict=True)
        if isinstance(start, TrialStart)
    ]


@pytest.mark.parametrize(
    ("open_cell", "shut_cell", "condition"),
    [
        ("Valid", "INVALID", "valid"),
        ("T", "F", True),
        ("True", "False", "T"),
        ("0.9", "0.2", {"min": 0.5}),
        ("", "7", ""),
        ("NA", "blink", ""),
    ],
)
def test_validity_as_a_word_a_range_or_an_empty_cell(tmp_path, open_cell, shut_cell, condition):
    state = {"state": np.where(V.lost, shut_cell, open_cell)}
    gaze = {"direction": "g", "valid_if": {"state": condition}}
    assert_same_gaze(load(tmp_path, TIME, GAZE, state, gaze=gaze).headsets[0], V)


@pytest.mark.parametrize("word", ["-nan(ind)", "1.#QNAN", "undefined", "None", "n. def.", "-∞"])
def test_each_languages_missing_number(tmp_path, word):
    gaze = parts("g{}", np.where(V.lost[:, None], word, V.eye.astype(str)))
    assert_same_gaze(load(tmp_path, TIME, gaze).headsets[0], V)


@pytest.mark.parametrize(
    "column",
    [
        cells(V.eye, "{}", ","),
        cells(V.eye, "{}", " "),
        cells(V.eye, "[{}]"),
        [f"X={x:.5f} Y={y:.5f} Z={z:.5f}" for x, y, z in V.eye],
    ],
    ids=["bare", "spaces", "list", "unreal"],
)
def test_vectors_in_one_cell(tmp_path, column):
    path = write(tmp_path / "log.tsv", TIME, {"g": column}, separator="\t")
    assert_same_gaze(load_recording(path, settings()).headsets[0], V, NEVER_LOST)


def test_a_head_as_a_forward_vector_has_no_roll(tmp_path):
    forward = V.head.apply([0, 0, 1])
    recording = load(tmp_path, TIME, GAZE, parts("f_{}", forward), head={"direction": "f"})
    head = Rotation.from_quat(recording.headsets[0].batch.head["rotation"])
    assert degrees_between(head.apply([0, 0, 1]), forward).max() < 1e-4
    assert np.abs(head.apply([1, 0, 0])[:, 1]).max() < 1e-9


@pytest.mark.parametrize(("end", "pack"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_log_in_two_members(tmp_path, end, pack):
    content = write(tmp_path / "log.csv", TIME, GAZE).read_bytes()
    path = tmp_path / "packed" / f"log.csv.{end}"
    path.parent.mkdir()
    path.write_bytes(pack.compress(content[:999]) + pack.compress(content[999:]))
    assert find_recordings([path.parent], settings(name="log.csv"), print) == [path]
    (recorded,) = load_recording(path, settings(name="log.csv")).headsets
    assert_same_gaze(recorded, V, NEVER_LOST)
    assert recorded.headset.subject == "log"


@pytest.mark.parametrize("name", ["log.zip", "log.csv.zip"])
def test_a_zipped_log_is_found_in_its_folder_under_its_own_name(tmp_path, name):
    plain = write(tmp_path / "log.csv", TIME, GAZE)
    (tmp_path / "packed").mkdir()
    with zipfile.ZipFile(tmp_path / "packed" / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(plain, "export/log.csv")
        archive.writestr("__MACOSX/export/._log.csv", "")
    (path,) = find_recordings([tmp_path / "packed"], None, print)
    (recorded,) = load_recording(path, settings(name="log.csv")).headsets
    assert recorded.headset.subject == "log"
    assert_same_gaze(recorded, V, NEVER_LOST)
    with zipfile.ZipFile(path, "a") as archive:
        archive.write(plain, "other.csv")
    with pytest.raises(InputError, match="2 files; unpack it"):
        load_recording(path)


def test_json_is_named_as_such(tmp_path):
    (tmp_path / "log.json").write_text('[\n{"t": 0.0, "gaze": {"x": 0}},\n]')
    with pytest.raises(InputError, match="is JSON"):
        load_recording(tmp_path / "log.json")


def test_valid_utf_8_is_utf_8_and_an_empty_file_logs_nothing(tmp_path, caplog):
    for text in ("猫,1\n", ""):
        (tmp_path / "t.csv").write_text(text, "utf-8")
        assert read_text(tmp_path / "t.csv").strip() == text.strip()
    assert not caplog.records


@pytest.mark.parametrize("locale", ["plain", "german", "windows", "joined", "cut"])
def test_a_log_too_long_to_sample_whole_reads_the_same_however_saved(tmp_path, locale):
    long = {label: np.tile(values, 15) for label, values in GAZE.items()}
    path = write(tmp_path / "log.csv", {"t": np.arange(21600) / 120}, long)
    lines = path.read_text().splitlines(keepends=True)
    lines[777] = lines[777].rpartition(",")[0] + ",NA\n"  # between the sampled rows
    text = "".join(lines)
    saved = {
        "german": text.replace(",", ";").replace(".", ",").encode("cp1252"),
        "windows": ("Study 1\n\n" + text).replace("\n", "\r\n").encode("utf-16"),
        "joined": "".join([*lines[:999], "\n", lines[0], *lines[999:]]).encode(),
        "cut": (text + "180.1,0.").encode(),
    }
    path.write_bytes(saved.get(locale, text.encode()))
    gaze = load_recording(path, settings()).headsets[0].batch.gaze["direction"][:, 0]
    expected = np.tile(V.eye, (15, 1))
    expected[776] = np.nan
    np.testing.assert_allclose(gaze, expected, atol=1e-12)


def test_each_gaze_log_is_joined_with_its_own_head_log_only(tmp_path):
    both = {"streams": [*settings(name="*eyes*")["streams"], HEAD_TABLE]}
    for name in ("p1_eyes", "p2_eyes", "p3_eyes"):
        write(tmp_path / f"{name}.csv", TIME, GAZE)
    for name in ("p1_head", "p3_head"):
        write(tmp_path / f"{name}.csv", TIME, HEAD)
    found = find_recordings([tmp_path], both, print)
    assert [[path.stem for path in load_recording(each, both).files] for each in found] == [
        ["p1_eyes", "p1_head"],
        ["p2_eyes"],
        ["p3_eyes", "p3_head"],
    ]
    assert_same_head(load_recording(found[0], both).headsets[0], V)


def test_a_file_for_each_trial_whose_clock_starts_anew(tmp_path):
    for name in ("p1_trial1", "p1_trial2", "p1_trial10", "p2_trial1"):
        write(tmp_path / f"{name}.csv", {"t": V.times - 100}, GAZE)
    joined = settings(join=True, trials={})
    first, second = find_recordings([tmp_path], joined, print)
    assert second.stem == "p2_trial1"
    assert trials_of(load_recording(first, joined).headsets[0]) == [
        ("p1_trial1", None, 0, 11.99),
        ("p1_trial2", None, 12.99, 24.98),
        ("p1_trial10", None, 25.98, 37.98),
    ]


def test_trials_and_objects_from_the_logs_own_columns(tmp_path):
    second = (V.times - 100).astype(int)
    columns = {
        "trial": np.array(["1", "1", "-1", "2"])[second // 3],
        "light": np.where(second < 9, "dim", "bright"),
        "hit": np.array(["cup", "None", "", "lamp"])[second % 4],
    }
    trials = {"name": "trial", "condition": "light", "between": ["-1"]}
    (recorded,) = load(tmp_path, TIME, GAZE, columns, object="hit", trials=trials).headsets
    assert trials_of(recorded) == [("1", "dim", 100, 106), ("2", "bright", 109, 111.99)]
    assert recorded.headset.logged_objects == ("cup", "lamp")
    assert recorded.batch.gaze["object"][:480:120].tolist() == [1, -1, -1, 2]
    assert [m.objects for _, m in recorded.batch.scene[::2]] == [["cup", "lamp"], ["lamp"]]


def test_one_table_of_trials_serves_the_subjects_that_it_names(tmp_path):
    rows = {"who": ["p1", "p10", "p1"], "from": [101, 102, 105], "to": [103, 104, 106]}
    write(tmp_path / "trials.csv", rows, {"load": ["low", "high", "high"]})
    table = {"name": "trials.csv", "time": "from", "time_unit": "s", "subject_column": "who"}
    table["trials"] = {"end": "to", "condition": "load"}
    both = {"streams": [*settings(name="*_gaze.csv")["streams"], table]}
    for who in ("p1", "p10"):
        write(tmp_path / f"{who}_gaze.csv", TIME, GAZE)
    read = [
        load_recording(path, both).headsets[0] for path in find_recordings([tmp_path], both, print)
    ]
    assert {each.headset.subject: trials_of(each) for each in read} == {
        "p1": [("1", "low", 101, 103), ("3", "high", 105, 106)],
        "p10": [("2", "high", 102, 104)],
    }
    with pytest.raises(InputError, match="does not say which trials"):
        load_recording(write(tmp_path / "p2_gaze.csv", TIME, GAZE), both)


def test_a_logs_object_column_gives_dwell_and_first_looks_with_no_geometry(tmp_path):
    columns = {"hit": np.array(["", "cup", "cup", "lamp"])[(V.times - 100).astype(int) % 4]}
    columns["trial"] = (V.times - 100) // 4
    path = write(tmp_path / "log.csv", TIME, GAZE, HEAD, columns)
    mapping = settings(head=POSE, object="hit", trials={"name": "trial"})
    trials = gazecue.analyze(path, settings=mapping).table("trials").sort("trial", "object")
    assert trials["object"].to_list() == ["cup", "lamp"] * 3
    assert trials["first"].to_list() == [1, 0] * 3
    np.testing.assert_allclose(trials["dwell_s"], [2, 1] * 3, atol=0.15)
    assert trials["eccentricity_deg"].null_count() == 6


def test_a_table_of_trials_loses_none_in_silence(tmp_path):
    table = {"name": "trials.csv", "time": "from", "time_unit": "s"}
    table["trials"] = {"name": "n", "end": "to", "condition": "load"}
    both = {"streams": [*settings(name="log.csv")["streams"], table]}
    path = write(tmp_path / "log.csv", TIME, GAZE)
    write(tmp_path / "trials.csv", {"n": [1.0], "from": [101], "to": [103], "load": ["a\tb"]})
    assert trials_of(load_recording(path, both).headsets[0]) == [("1", r"a\tb", 101, 103)]
    (tmp_path / "trials.csv").write_text("")
    with pytest.raises(InputError, match=r"trials\.csv is empty"):
        load_recording(path, both)


def test_a_word_of_validity_that_never_occurs_is_named(tmp_path):
    gaze = {"direction": "g", "valid_if": {"status": "VALID"}}
    notes = load(tmp_path, TIME, GAZE, {"status": "Good"}, gaze=gaze).notes
    assert "no row is valid, since status is never 'VALID'; it holds 'Good'" in notes
