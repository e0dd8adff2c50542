"""Each folder in `cases` is a kind of log that is easily misread. All of them are simulated."""

import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from log_cases import codes
from publishers import printed_mapping

import gazecue
from gazecue.cli.main import main
from gazecue.engine.errors import InputError
from gazecue.recordings.load import load_recording
from gazecue.recordings.reading.guess import guess_log

CASES = Path(__file__).with_name("cases")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # how `analyze` gives its notes


def settings_of(case, name="map"):
    return tomllib.loads((CASES / case / f"{name}.toml").read_text())


def log_of(case, name="log"):
    (path,) = (CASES / case).glob(f"{name}.[ctx][sd][vf]*")
    return path


def analyzed(case, log="log", mapping="map"):
    return gazecue.analyze(log_of(case, log), settings=settings_of(case, mapping))


def counts(results, *tables):
    return [len(results.table(name)) for name in tables]


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["gazecue", *map(str, words)])
        with pytest.raises(SystemExit) as leaving:
            main()
        assert not leaving.value.code
        return "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("case", "log", "mapping", "fixations", "finding"),
    [
        ("analyze-skips-frame-check", "log", "map", 48, "frame"),
        ("eyes-on-alternate-rows", "log", "both-eyes", 65, None),
        ("eyes-on-alternate-rows", "log", "map", 65, "zigzag"),
        ("gaze-and-head-in-two-files", "eyes", "map", 48, None),
        ("head-as-forward-vector", "log", "map", 15, None),
        ("mirrored-camera-matrix", "log", "map", 31, "camera_matrix"),
        ("other-sensors-in-same-table", "log", "map", 61, "interleaved"),
        ("pixels-taken-as-unit-viewport", "rec", "map", 31, None),
        ("quaternion-without-w", "log", "map", 48, "unit"),
        ("underscore-xyz-shorthand", "log", "map", 15, None),
        ("validity-as-text", "log", "map", 15, None),
        ("vector-without-brackets", "log", "map", 15, None),
    ],
)
def test_its_fixations_are_found_and_no_pursuit(case, log, mapping, fixations, finding):
    recording = load_recording(log_of(case, log), settings_of(case, mapping))
    assert codes(recording) == [(finding, "mended")] * bool(finding)
    found, pursuits = counts(analyzed(case, log, mapping), "fixations", "pursuits")
    assert (found, pursuits) == (pytest.approx(fixations, rel=0.05, abs=1), 0)


def test_reading_at_30_hz_is_fixations():
    results = analyzed("reading-called-pursuit")
    assert counts(results, "fixations")[0] == pytest.approx(150, rel=0.07)
    assert results.table("pursuits")["duration_s"].sum() < 2  # of 40 s


def test_a_row_for_each_eye_gives_what_one_eye_does():
    case = "eyes-on-alternate-rows"
    both, left = (counts(analyzed(case, log), "saccades")[0] for log in ("log", "log.left-only"))
    assert both == pytest.approx(left, abs=1)


def test_blinks_are_lost_gaze_and_hold_no_saccade():
    results = analyzed("blink-id-column")
    blinks = results.table("blinks").select("start", "end").rows()
    assert len(blinks) == 6
    assert results.table("quality")["data_loss"][0] == pytest.approx(0.1, abs=0.01)
    for start, end in results.table("saccades").select("start", "end").rows():
        assert not any(shut < (start + end) / 2 < opened for shut, opened in blinks)
    assert counts(analyzed("validity-as-text"), "blinks") == [1]


def test_other_sensors_rows_cost_no_gaze():
    quality = analyzed("other-sensors-in-same-table").table("quality")
    assert quality.select("data_loss", "rate_hz").row(0) == pytest.approx((0, 50), abs=0.1)


@pytest.mark.parametrize(
    ("case", "log", "words"),
    [
        ("rounded-vectors", "log.1-decimals", "rounded to steps of 5.7°"),
        ("rounded-vectors", "log.2-decimals", "rounded to steps of 0.57°"),
        ("ten-hertz-no-warning", "log", "10 Hz, too slow"),
    ],
)
def test_poor_data_is_marked(case, log, words):
    (finding,) = load_recording(log_of(case, log), settings_of(case)).findings
    assert (finding.severity, words in finding.text) == ("poor", True)


@pytest.mark.parametrize(
    ("case", "cloud"), [("coarse-mesh-blames-axes", "cube"), ("mirrored-camera-matrix", "ball")]
)
def test_every_look_lands_on_the_model(run, tmp_path, case, cloud):
    said = run(
        *("density", log_of(case), "--config", CASES / case / "map.toml", "--no-pictures"),
        *("--cloud", f"{cloud}={CASES / case / cloud}.ply", "--out", tmp_path),
    )
    assert "fixations on the cloud  100%" in said


def test_a_half_turn_is_offered_first_and_not_as_a_fact():
    case = "half-turn-called-mirror"
    with pytest.raises(InputError, match="may be that the gaze is turned half a circle") as refusal:
        load_recording(log_of(case), settings_of(case))
    (mend,) = tomllib.loads(printed_mapping(str(refusal.value)))["streams"]
    assert mend["axes"] == ["-x", "y", "-z"]
    assert (
        codes(load_recording(log_of(case), {"streams": [*settings_of(case)["streams"], mend]}))
        == []
    )
    assert "may be that" in guess_log(log_of(case))[0].settings_text()


def test_pixels_in_a_unit_viewport_are_refused():
    with pytest.raises(InputError, match="far outside its viewport"):
        analyzed("pixels-taken-as-unit-viewport", "rec", "as-guessed")


def test_json_is_named_and_gzip_is_read():
    case = "json-and-gzip-messages"
    with pytest.raises(InputError, match="is JSON"):
        load_recording(CASES / case / "log.json")
    assert counts(gazecue.analyze(log_of(case)), "fixations")[0] == pytest.approx(15, abs=1)


def test_the_guess_follows_headers():
    angles, rotations = (guess_log(log_of("poor-guess", n))[0].table for n in ("angles", "three*"))
    assert (angles["time_unit"], "angles" in angles["gaze"]) == ("ns", True)
    assert rotations["head"] == {"quaternion": [f"HMD_rotation_{axis}" for axis in "xyz"]}
    (recorded,) = load_recording(log_of("poor-guess", "camera-axes")).headsets
    assert np.median(recorded.batch.gaze["direction"][:, 0, 1]) == pytest.approx(0.26, abs=0.05)


def test_valid_utf_8_is_read_as_such(run, tmp_path):
    trials = log_of("text", "trials")
    assert "猫" in run("fit", trials, "--by", "subject", "--out", tmp_path / "model.json")
