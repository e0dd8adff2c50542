"""The check of plausibility, on files and live, and the guess that it ranks."""

import dataclasses
import tomllib
import zlib
from collections import deque

import numpy as np
import publishers as p
import pytest
from log_cases import (
    GAZE,
    HEAD,
    NEVER_LOST,
    POSE,
    TIME,
    V,
    codes,
    load,
    parts,
    pitch_yaw,
    settings,
    write,
)
from publishers import assert_same_gaze, assert_same_head

from gazecue.adapters.devices.recognise import mapping_for, readers_of
from gazecue.cli.streams import command
from gazecue.engine.errors import InputError
from gazecue.engine.live.plausibility import LiveCheck
from gazecue.engine.messages import MarkerEnd, MarkerStart
from gazecue.engine.samples import Stamped
from gazecue.engine.settings import Settings
from gazecue.engine.streams.clock import SenderClock
from gazecue.engine.streams.description import describe
from gazecue.engine.streams.input_stream import InputStream, ReceivedBatch, Sample
from gazecue.recordings.load import load_recording
from gazecue.recordings.reading.checks import findings_of
from gazecue.recordings.reading.guess import guess_log
from gazecue.recordings.reading.streams import read_file, sort_inputs

PLACE = parts("p{}", V.position)


def assert_sound(recording, lost=NEVER_LOST):
    assert_same_gaze(recording.headsets[0], V, lost)
    assert_same_head(recording.headsets[0], V)


def test_a_sound_log_has_no_finding(tmp_path):
    assert codes(load(tmp_path, TIME, GAZE, HEAD, head=POSE)) == []


@pytest.mark.parametrize(
    ("columns", "head", "code"),
    [
        (parts("g{}", V.world) | HEAD, POSE, "frame"),
        (GAZE | PLACE | parts("q{}", np.roll(V.head.as_quat(), 1, axis=1)), POSE, "unit"),
        (
            GAZE | PLACE | parts("a{}", np.radians(V.euler)),
            {"angles": "a", "position": "p"},
            "unit",
        ),
        (
            GAZE | PLACE | parts("a{}", V.head.as_quat()[:, :3]),
            {"angles": "a", "position": "p"},
            "unit",
        ),
    ],
    ids=["world", "w-first", "radians", "quaternion-without-w"],
)
def test_a_reading_that_is_plainly_right_is_taken_and_told(tmp_path, columns, head, code):
    recording = load(tmp_path, TIME, columns, head=head)
    assert codes(recording) == [(code, "mended")]
    assert "[[streams]]" in recording.notes[-1]
    assert_sound(recording)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (parts("g{}", V.eye * [-1, 1, 1]) | HEAD, "mirrored in x"),
        (parts("g{}", V.eye[:, [2, 0, 1]]) | HEAD, "Unreal"),
        (GAZE | HEAD | parts("p{}", V.position * 1000), "position is in [cm]m"),
    ],
)
def test_a_wrong_axis_or_unit_is_refused_with_settings_that_mend_it(tmp_path, columns, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        load(tmp_path, TIME, columns, head=POSE)
    tables = tomllib.loads(p.printed_mapping(str(refusal.value)))["streams"]
    mended = {"streams": settings(head=POSE)["streams"] + tables}
    assert_same_gaze(load_recording(tmp_path / "log.csv", mended).headsets[0], V, NEVER_LOST)
    assert codes(load(tmp_path, TIME, columns, head=POSE, check=False)) == []


def test_steady_gaze_is_not_called_rounded(tmp_path):
    assert codes(load(tmp_path, TIME, parts("g{}", V.eye * [1e-4, 0, 0] + [0, 0, 1]))) == []


def test_a_ride_at_30_hz_is_not_taken_for_centimetres(tmp_path):
    ride = parts("p{}", V.position + np.outer(V.times, [0, 0, 30]))
    columns = {label: values[::4] for label, values in (TIME | GAZE | HEAD | ride).items()}
    assert codes(load(tmp_path, columns, head=POSE)) == []


def test_a_frame_that_was_stated_is_not_overruled(tmp_path):
    with pytest.raises(InputError, match='frame = "world"'):
        load(tmp_path, TIME, parts("g{}", V.world), HEAD, head=POSE, frame="head")


def test_gaze_that_points_backwards_is_not_stated_to_be_a_mirror(tmp_path):
    with pytest.raises(InputError, match=r"may be .* turned half a circle"):
        load(tmp_path, TIME, parts("g{}", V.eye * [-1, 1, -1]))


def test_pixels_are_not_taken_for_a_unit_viewport(tmp_path):
    gaze = {"viewport": ["x", "y"], "field_of_view_deg": [100, 80]}
    with pytest.raises(InputError, match=r"viewport_x = \[0, WIDTH\]"):
        load(tmp_path, TIME, parts("{}", 800 + 600 * V.eye[:, :2]), gaze=gaze)


def test_a_cameras_mirrored_matrix_looks_forward(tmp_path):
    matrix = np.dstack([V.head.as_matrix() * [1, 1, -1], V.position]).reshape(-1, 12)
    columns = parts("m{}", matrix, range(12))
    recording = load(tmp_path, TIME, GAZE, columns, head={"matrix": list(columns)})
    assert codes(recording) == [("camera_matrix", "mended")]
    assert_sound(recording)


def test_a_row_for_each_eye_is_found_from_its_zigzag(tmp_path):
    eyes = np.stack([V.left, V.right], axis=1).reshape(-1, 3)
    rows = {"t": np.c_[V.times, V.times + 0.002].ravel(), "eye": ["L", "R"] * len(V.times)}
    recording = load(tmp_path, rows, parts("g{}", eyes))
    assert codes(recording) == [("zigzag", "mended")]
    directions = recording.headsets[0].batch.gaze["direction"]
    np.testing.assert_allclose(directions[:, 1:], eyes.reshape(-1, 2, 3))
    np.testing.assert_allclose(directions[:, 0], p.unit(V.left + V.right))
    assert codes(load(tmp_path, {"t": rows["t"]}, parts("g{}", eyes))) == [("zigzag", "poor")]


def test_other_sensors_rows_are_not_lost_gaze(tmp_path):
    rows = {"t": np.c_[V.times, V.times + 0.002].ravel(), "sensor": ["eye", "gyro"] * len(V.times)}
    gaze = np.stack([V.eye, V.eye * np.nan], axis=1).reshape(-1, 3)
    recording = load(tmp_path, rows, parts("g{}", gaze))
    assert codes(recording) == [("interleaved", "mended")]
    assert_same_gaze(recording.headsets[0], V, NEVER_LOST)


def test_a_column_of_blinks_is_not_passed_over(tmp_path):
    recording = load(tmp_path, TIME, GAZE, {"blink id": np.where(V.lost, "1", "")})
    assert codes(recording) == [("blinks", "mended")]
    assert_same_gaze(recording.headsets[0], V)


@pytest.mark.parametrize(
    ("rows", "decimals", "code"),
    [
        (slice(None, None, 12), 6, "low_rate"),
        (slice(None), 2, "rounded"),
        (V.times % 0.5 > 0.1, 6, "missing_rows"),
    ],
)
def test_poor_data_is_read_and_marked(tmp_path, rows, decimals, code):
    recording = load(tmp_path, {"t": V.times[rows]}, parts("g{}", V.eye[rows].round(decimals)))
    assert codes(recording) == [(code, "poor")]


def test_a_stuck_eye_is_marked_unless_gaze_is_declared_to_be_the_heads(tmp_path):
    viewing = p.Viewing(30)
    noise = np.random.default_rng(0).normal([0, 0, 1], 0.002, viewing.eye.shape)
    columns = {"t": viewing.times} | parts("g{}", noise) | parts("q{}", viewing.head.as_quat())
    assert codes(load(tmp_path, columns, head={"quaternion": "q"})) == [("stuck", "poor")]
    assert codes(load(tmp_path, columns, head={"quaternion": "q"}, gaze_source="head")) == []


def test_real_recordings_raise_no_false_alarm(data):
    paths = [*data.glob("pico/*.xdf"), *data.glob("vive-search/p0*.xdf")]
    for path in [*paths, *data.glob("quest-pro/user10[12]*.xdf")]:
        assert codes(load_recording(path)) == [], path


def run_live(sent, seconds, scene=()):
    """The check, after so many seconds of these streams, and its last faults."""
    streams = {}
    for role, stream in sent.items():
        description = describe(stream.xml())
        readers = readers_of(description, mapping_for(description, Settings()))
        streams[role] = InputStream(readers, SenderClock(is_local=True), deque())
    check = LiveCheck(streams, pytest.fail)
    for second in range(100, 100 + seconds):
        gaze, head = (
            [
                Sample(
                    streams[role], sent[role].values[i].tobytes(), sent[role].times[i], 0, False, 0
                )
                for i in np.flatnonzero(sent[role].times // 1 == second)
            ]
            if role in sent
            else []
            for role in ("gaze", "head")
        )
        check.gather(ReceivedBatch(gaze, head, [], [s for s in scene if s.due // 1 == second]))
        faults = check.faults("p1")
    return check, faults


@pytest.mark.parametrize(("signs", "expected"), [([1, 1, 1], []), ([-1, 1, 1], ["implausible"])])
def test_a_live_run_finds_a_mirror_and_names_its_setting(signs, expected):
    sent = {"gaze": p.own_gaze(V).part(slice(None), values=V.eye * signs), "head": p.own_head(V)}
    check, faults = run_live(sent, 29)
    assert [fault.code for fault in faults] == expected
    assert all('axes = ["-x", "y", "z"]' in fault.message for fault in faults)
    assert check.faults("p2") == []


@pytest.mark.parametrize("first_s", [100, 125], ids=["at-once", "while-it-rests"])
@pytest.mark.parametrize("y_sign", [1, -1])
def test_a_live_run_finds_a_mirror_at_markers_with_no_head(first_s, y_sign):
    viewing, scene = p.Viewing(32), []
    markers = p.unit(np.array([[0.3, 0.2, 1], [0, 0.25, 1], [-0.2, -0.2, 1]]))
    for second, marker in enumerate(markers, first_s):
        scene += [
            Stamped(second + 0.05, MarkerStart("validate", tuple(marker))),
            Stamped(second + 0.95, MarkerEnd()),
        ]
        viewing.eye[viewing.times // 1 == second] = marker * [1, y_sign, 1]
    gaze = p.own_gaze(viewing).part(slice(None), values=viewing.eye)
    _, faults = run_live({"gaze": gaze, "scene": p.own_scene([(100, {})])}, first_s - 93, scene)
    assert ['axes = ["x", "-y", "z"]' in fault.message for fault in faults] == [True] * (y_sign < 0)


def test_a_head_whose_stamps_are_another_computers_is_compared_all_the_same(tmp_path):
    gaze = p.own_gaze(V).part(slice(None), values=V.eye * [-1, 1, 1])
    path = p.write(tmp_path, gaze, p.own_head(V))
    headsets = load_recording(path, {"streams": [{"type": "Gaze", "check": False}]}).headsets
    inputs = sort_inputs(path, read_file(path, Settings()), Settings())
    head = inputs.assignment.headsets[0].head
    stream = inputs.stream_of(head)  # as our own recordings keep it
    stream.description = head.description = dataclasses.replace(head.description, hostname="far")
    stream.stamps = stream.stamps + 5000
    assert [finding.mirrored for finding in findings_of(inputs, headsets, ())] == ["x"]


def test_a_still_head_that_is_upside_down_has_its_w_elsewhere(tmp_path):
    upright = parts("q{}", np.tile([1.0, 0, 0, 0], (len(V.times), 1)))
    with pytest.raises(InputError, match=r"upside down.* w first"):
        load(tmp_path, TIME, GAZE, upright, head={"quaternion": "q"})


def test_a_left_eye_on_the_right_shows_a_mirror_with_no_head(tmp_path):
    def load_eyes(sign):
        side = np.tile([0.032 * sign, 0, 0], (len(V.times), 1))
        columns = parts("l{}", p.unit(V.eye + side)) | parts("r{}", p.unit(V.eye - side))
        eyes = {eye: {"direction": eye[0], "origin": f"{eye[0]}o"} for eye in ("left", "right")}
        return load(
            tmp_path, TIME, columns, parts("lo{}", -side), parts("ro{}", side), gaze=None, **eyes
        )

    assert codes(load_eyes(1)) == []
    with pytest.raises(InputError, match="mirrored in x, unless"):
        load_eyes(-1)


@pytest.mark.parametrize("shift", [0, 1], ids=["w-is-D", "w-is-A"])
def test_a_head_stream_with_orientation_a_to_d(tmp_path, shift):
    types = [*(f"Position{axis}" for axis in "XYZ"), *(f"Orientation{n}" for n in "ABCD")]
    values = np.c_[V.position, np.roll(V.head.as_quat(), shift, axis=1)]
    head = p.Stream("Rigid", "MoCap", [{"label": t, "type": t} for t in types], V.times, values)
    recording = load_recording(p.write(tmp_path, p.own_gaze(V), head))
    assert_same_head(recording.headsets[0], V)


def test_a_stream_named_by_xdfs_convention_in_a_matlab_xdfz(tmp_path):
    channels = [{"label": f"c{axis}", "type": f"Direction{axis}"} for axis in "XYZ"]
    channels.append({"label": "d", "type": "Diameter", "unit": "mm"})
    path = p.write(tmp_path, p.Stream("Eyes", "Gaze", channels, V.times, V.columns(V.eye, 3)))
    path.with_suffix(".xdfz").write_bytes(zlib.compress(path.read_bytes()))
    (recorded,) = load_recording(path.with_suffix(".xdfz")).headsets
    assert_same_gaze(recorded, V, NEVER_LOST)
    assert (recorded.headset.extra_channels, recorded.batch.gaze["extra"][0, 0]) == (
        ("pupil_mm",),
        3,
    )


def test_the_guess_reads_angles_and_units_from_the_header(tmp_path):
    pitch, yaw = pitch_yaw(V.eye).T
    columns = {"clip": "c1", "timestamp [ns]": (V.times * 1e9).astype(int)}
    path = write(tmp_path / "log.csv", columns, {"azimuth [deg]": yaw, "elevation [deg]": -pitch})
    recording = load_recording(path, {"streams": [guess_log(path)[0].table]})
    assert_same_gaze(recording.headsets[0], V, NEVER_LOST)


def test_streams_saves_a_guess_that_head_turns_chose_and_keeps_an_earlier_file(tmp_path, capsys):
    gaze = parts("gaze_forward_{}", V.world) | parts("gaze_origin_{}", V.position)
    head = parts("HMD_rotation_{}", V.head.as_quat()[:, :3]) | parts("HMD_pos_{}", V.position)
    path, saved = (
        write(tmp_path / "log.csv", {"Time": V.times * 1000}, gaze, head),
        tmp_path / "lab.toml",
    )
    command(path, save=saved)
    assert "1. gaze: direction gaze_forward_x, head: quaternion" in capsys.readouterr().out
    recording = load_recording(path, tomllib.loads(saved.read_text()))
    assert codes(recording) == []
    assert_sound(recording)
    assert (tmp_path / "lab.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="exists already"):
        command(path, save=saved)


def test_a_lost_eye_that_is_logged_as_straight_ahead_is_no_data(tmp_path):
    eye = V.eye + np.random.default_rng(0).normal(0, 0.002, V.eye.shape) + (0.3, 0, 0)
    eye /= np.linalg.norm(eye, axis=1, keepdims=True)
    lost = np.arange(len(eye)) % 300 >= 285
    recording = load(tmp_path, TIME, parts("g{}", np.where(lost[:, None], (0, 0, 1), eye)))
    assert codes(recording) == [("placeholder", "mended")]
    assert (np.isnan(recording.headsets[0].batch.gaze["direction"][:, 0, 0]) == lost).all()
