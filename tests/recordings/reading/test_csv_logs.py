"""CSV logs wherever a recording is accepted."""

import csv
import gzip
import tomllib

import numpy as np
import publishers as p
import pytest
from log_cases import parts, write
from publishers import Viewing, assert_same_gaze, assert_same_head

from gazecue.engine.errors import InputError
from gazecue.engine.messages import SceneObject, TrialEnd, TrialStart
from gazecue.engine.samples import BOTH, LEFT, RIGHT
from gazecue.recordings.load import load_recording

V = Viewing(2)
MAPPING = """[[streams]]
    labels = ["Gaze"]
    time = "Time"
    time_unit = "{}"
    gaze = {{ direction = "Gaze", valid_if = {{ Open = 1 }} }}
    head = {{ position = "Pos", quaternion = "Rot" }}"""
TIMES = {
    "s": lambda t: f"{t:.6f}",
    "ms": lambda t: f"{t * 1e3:.3f}",
    "us": lambda t: str(round(t * 1e6)),
    "ticks": lambda t: str(638342802882596202 + round(t * 1e7)),
    "clock": lambda t: f"2025-03-01 {'23:59' if t < 101 else '00:00'}:{(t - 41) % 60:09.6f}",
}


def cell(vector, mark=";"):
    return "(" + mark.join(f"{number:.7f}" for number in vector) + ")"


def log_text(separator=",", mark=";", point=".", unit="s"):
    lines = [separator.join(["Time", "Open", "Gaze", "Pos", "Rot"])]
    for time, lost, *vectors in zip(
        V.times, V.lost, V.eye, V.position, V.head.as_quat(), strict=True
    ):
        cells = [TIMES[unit](time), str(not lost), *(cell(vector, mark) for vector in vectors)]
        lines.append(separator.join(text.replace(".", point) for text in cells))
    return "\n".join(lines) + "\n"


def load(folder, text, unit="s", mapping=MAPPING):
    (folder / "log.csv").write_text(text)
    return load_recording(folder / "log.csv", tomllib.loads(mapping.format(unit)))


@pytest.mark.parametrize(
    "style",
    [(",", ";", "."), (",", ", ", "."), (";", ";", ","), (";", ", ", ","), ("\t", ",", ".")],
    ids=repr,
)
def test_vectors_as_unity_writes_them_in_any_locale(tmp_path, style):
    (recorded,) = load(tmp_path, log_text(*style)).headsets
    assert_same_gaze(recorded, V)
    assert_same_head(recorded, V)


@pytest.mark.parametrize("unit", TIMES)
def test_any_time_unit_keeps_the_intervals(tmp_path, unit):
    times = load(tmp_path, log_text(unit=unit), unit).headsets[0].batch.gaze["time"]
    np.testing.assert_allclose(times - times[0], V.times - 100, atol=1e-6)


@pytest.mark.parametrize(("written", "declared"), [("ms", "s"), ("s", "ms")])
def test_a_wrong_time_unit_is_refused(tmp_path, written, declared):
    with pytest.raises(InputError, match="samples a second"):
        load(tmp_path, log_text(unit=written), declared)


def test_ticks_that_a_spreadsheet_rounded_are_refused(tmp_path):
    header, *rows = log_text(unit="ticks").splitlines()
    with pytest.raises(InputError, match="spreadsheet rounds"):
        load(tmp_path, "\n".join([header, *("6.38343E+17" + row[18:] for row in rows)]), "ticks")


def test_a_last_line_that_is_cut_short_is_left_out_and_told(tmp_path):
    text = log_text()
    for cut in (5, 30, 70):
        recording = load(tmp_path, text[:-cut])
        assert len(recording.headsets[0].batch.gaze) == 239
        assert "line 241 is cut short" in recording.notes[0]


def test_a_log_without_a_header_is_mapped_by_index(tmp_path):
    text = "\n".join(
        ",".join(map(str, row)) for row in V.columns(V.times, V.eye * ~V.lost[:, None])
    )
    mapping = '[[streams]]\ntime = 0\ntime_unit = "{}"\ngaze.direction = [1, 2, 3]'
    assert_same_gaze(load(tmp_path, text, mapping=mapping).headsets[0], V)


def test_a_subject_column_gives_a_track_for_each_person(tmp_path):
    header, *rows = log_text().splitlines()
    text = "\n".join([f"Who,{header}", *(f"{who},{row}" for who in ("P1", "P2") for row in rows)])
    headsets = load(tmp_path, text, mapping=MAPPING + '\nsubject_column = "who"').headsets
    assert [(t.headset.subject, len(t.batch.gaze)) for t in headsets] == [("P1", 240), ("P2", 240)]


def test_an_unknown_log_is_refused_with_a_mapping_that_works(tmp_path):
    text = log_text().replace("Gaze", "EyeDir")
    with pytest.raises(InputError, match="columns are 0 Time, 1 Open") as refusal:
        load(tmp_path, text, mapping="")
    settings = tomllib.loads(p.printed_mapping(str(refusal.value)))
    (recorded,) = load_recording(tmp_path / "log.csv", settings).headsets
    assert_same_gaze(recorded, V, np.zeros(240, bool))
    assert_same_head(recorded, V)


def test_the_first_papers_real_trials_join_a_simulated_gaze_log(tmp_path, data):
    with (data / "first-paper" / "section-iv-trials.csv").open() as file:
        header, *trials = list(csv.reader(file))[:19]
    (tmp_path / "_cemeteryTest.csv").write_text(
        "\n".join(",".join(r[:-2]) for r in [header, *trials])
    )
    lines = ["Time,CombinedOriWor,CombinedDirWor,CamPos,CamRot"]
    for time, *vectors in zip(
        V.times, V.position, V.world, V.position, V.head.as_quat(), strict=True
    ):
        lines.append(",".join([str(time), *map(cell, vectors)]))
    (tmp_path / "_cemeteryTest_gaze.csv").write_text("\n".join(lines))

    recording = load_recording(tmp_path / "_cemeteryTest_gaze.csv")
    (recorded,) = recording.headsets
    assert_same_gaze(recorded, V, np.zeros(240, bool))
    assert (recorded.headset.subject, "untried" in recording.notes[0]) == ("1", True)
    logged = [dict(zip(header, trial, strict=True)) for trial in trials]
    for kind, column in ((TrialStart, "Time"), (TrialEnd, "EndTime")):
        dues = [due for due, message in recorded.batch.scene if isinstance(message, kind)]
        assert dues == [float(row[column]) for row in logged]
    radii = [
        m.radius for _, m in recorded.batch.scene if isinstance(m, SceneObject) and m.id == "A"
    ]
    scales = [float(row["A_localScale"][1:].split(";")[0]) for row in logged]
    np.testing.assert_allclose(
        radii, np.multiply(scales, float(logged[0]["RadiusPerScale"])), rtol=1e-3
    )
    with pytest.raises(InputError, match="table of trials"):
        load_recording(tmp_path / "_cemeteryTest.csv")


def test_real_vive_log_has_its_left_eye_on_the_left(data):
    recording = load_recording(data / "vive-csv" / "TESTNA01_360VR_Fist3.csv")
    gaze, head = recording.headsets[0].batch.gaze, recording.headsets[0].batch.head
    assert (len(gaze), len(head), recording.notes) == (1665, 1665, [])
    np.testing.assert_allclose(gaze["origin"][0, [LEFT, RIGHT], 0], [-0.03803552, 0.0321974])
    np.testing.assert_allclose(head["position"][0], [0.7961, 1.2287, 0.7097])
    assert np.isnan(gaze["direction"][:, BOTH, 0]).sum() == 32


def test_real_vive_log_with_a_frozen_head_works_relative_to_the_head(data):
    recording = load_recording(data / "vive-csv" / "TESTNA10_360VR_Fist3.csv")
    assert not recording.headsets[0].headset.has_head
    assert "the head was not tracked" in recording.notes[0]


def test_real_vive_log_with_only_a_header_is_refused(data):
    with pytest.raises(InputError, match="a header but no rows"):
        load_recording(data / "vive-csv" / "TESTVA03_2D_Spread9.csv")


def test_real_pico_log_names_its_subject(data):
    (recorded,) = load_recording(data / "vive-csv" / "boxing_VR.csv").headsets
    assert (recorded.headset.subject, len(recorded.batch.gaze), len(recorded.batch.head)) == (
        "SE05",
        492,
        492,
    )
    assert np.isnan(recorded.batch.gaze["direction"][:, BOTH, 0]).sum() == 6


def test_a_log_of_only_time_and_direction_is_read_with_no_settings(tmp_path):
    columns = {"t": V.times} | parts("gaze_{}", V.eye)
    plain = write(tmp_path / "plain.csv", columns)
    (packed := tmp_path / "log.csv.gz").write_bytes(gzip.compress(plain.read_bytes()))
    recording = load_recording(packed)
    assert_same_gaze(recording.headsets[0], V, np.zeros(240, bool))
    assert [finding.code for finding in recording.findings] == ["guessed"]
    # Another column may be what says that a sample is lost.
    with pytest.raises(InputError, match="most plausible reading"):
        load_recording(write(tmp_path / "more.csv", columns, {"flag": 1}))
    with pytest.raises(InputError, match="most plausible reading"):
        load_recording(plain, {"streams": [{"name": "other.csv", "axes": "openxr"}]})
