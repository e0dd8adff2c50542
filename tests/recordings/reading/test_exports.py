"""Vendors' exports, read with no settings."""

import numpy as np
import pytest
from log_cases import NEVER_LOST, V, cells, facing, parts, pitch_yaw, write
from publishers import assert_same_gaze, assert_same_head, degrees_between
from scipy.spatial.transform import Rotation

import gazecue
from gazecue.engine.messages import TrialStart
from gazecue.engine.samples import BOTH
from gazecue.recordings.load import load_recording
from gazecue.recordings.reading.sessions import find_recordings

NS = 1_700_000_000_000_000_000 + np.round(V.times * 1e9).astype(np.int64)


def only(path):
    (found,) = find_recordings([path], None, print)
    recording = load_recording(found)
    assert recording.findings == []
    (recorded,) = recording.headsets
    return recorded


def test_varjo_base_with_cs_missing_numbers_and_pupils(tmp_path):
    gaze = parts("gaze_forward_{}", np.where(V.lost[:, None], "-nan(ind)", V.eye.astype(str)))
    pupils = {"left_pupil_diameter_in_mm": 3.0, "right_pupil_diameter_in_mm": 4.0 * ~V.lost}
    status = {"status": 2 * ~V.lost, "left_status": 3}
    write(tmp_path / "varjo_gaze_output.csv", {"raw_timestamp": NS}, status, gaze, pupils)
    recorded = only(tmp_path)
    assert_same_gaze(recorded, V)
    assert recorded.headset.extra_channels == ("pupil_mm",)
    np.testing.assert_array_equal(recorded.batch.gaze["extra"][:, 0], np.where(V.lost, 3, 3.5))


@pytest.mark.parametrize("rotation", [V.head.as_quat(), V.euler % 360], ids=["today", "legacy"])
def test_varjos_unity_sample(tmp_path, rotation):
    columns = {
        "CaptureTime": NS,
        "HMDPosition": cells(V.position),
        "HMDRotation": cells(rotation),
        "GazeStatus": np.where(V.lost, "INVALID", "VALID"),
        "CombinedGazeForward": np.where(V.lost, "", cells(V.eye)),
    }
    recorded = only(write(tmp_path / "log.csv", columns, separator=";", quote_style="never"))
    assert_same_gaze(recorded, V)
    assert_same_head(recorded, V)


def test_eyenavgs_pairs_the_eyes_rows_though_one_is_missing(tmp_path):
    gaze, head = (r.as_quat().repeat(2, 0) * [-1, -1, 1, 1] for r in (facing(V.world), V.head))
    columns = {"ViewIndex": np.tile([0, 1], len(V.times))}
    columns["timestep"] = V.times.repeat(2) * 1000 + 2 * columns["ViewIndex"]
    columns |= parts("GazeQ{}", gaze, "XYZW") | parts("Quaternion{}", head, "XYZW")
    columns |= parts("Position{}", V.position.repeat(2, 0) * [1, 1, -1], "XYZ")
    recorded = only(
        write(tmp_path / "log.csv", {k: np.delete(v, [0, 7]) for k, v in columns.items()})
    )
    assert_same_gaze(recorded, V, NEVER_LOST)
    assert_same_head(recorded, V)


def test_pupil_clouds_folder_joins_neons_imu_and_passes_over_side_files(tmp_path):
    pitch, yaw = pitch_yaw(V.eye).T
    gaze = {"worn": 1, "blink id": np.where(V.lost, "1", ""), "azimuth [deg]": yaw}
    write(tmp_path / "gaze.csv", {"timestamp [ns]": NS}, gaze, {"elevation [deg]": -pitch})
    x, y, z, w = (V.head * Rotation.from_euler("x", -12, degrees=True)).as_quat().T
    imu = parts("quaternion {}", np.c_[-x, -z, -y, w])
    write(tmp_path / "imu.csv", {"timestamp [ns]": NS, "gyro x [deg/s]": 0}, imu)
    write(tmp_path / "blinks.csv", {"blink id": [1], "duration [ms]": [150]})
    recorded = only(tmp_path)
    assert_same_gaze(recorded, V)
    np.testing.assert_array_equal(recorded.batch.head["time"], recorded.batch.gaze["time"])
    read = Rotation.from_quat(recorded.batch.head["rotation"])
    assert (read * V.head.inv()).magnitude().max() < 1e-6


def test_pupil_cores_export_has_y_down(tmp_path):
    columns = {"gaze_timestamp": V.times, "world_index": 0, "confidence": 1.0 * ~V.lost}
    point = parts("gaze_point_3d_{}", V.point * [1000, -1000, 1000])
    write(tmp_path / "exports" / "000" / "gaze_positions.csv", columns, point)
    gaze = only(tmp_path).batch.gaze["direction"][~V.lost, BOTH]
    assert degrees_between(gaze, V.eye[~V.lost]).max() < 0.3


@pytest.mark.parametrize("tracked", ["main_camera", "head", "HMD"])
def test_uxfs_own_tracker_is_the_head_and_a_hands_is_not(tmp_path, tracked):
    trackers = {
        f"{tracked}_movement": parts("pos_{}", V.position) | parts("rot_{}", V.euler % 360),
        "hand_movement": parts("pos_{}", V.position + 1) | parts("rot_{}", 0 * V.euler),
        "eye_gaze": parts("ori_{}", 0 * V.eye) | parts("dir_{}", V.eye),
    }
    trackers["eye_gaze"]["gaze_object"] = np.full(len(V.times), "cup")
    session, halves = tmp_path / "study/p1/S001", np.array_split(np.arange(len(V.times)), 2)
    trials = {"ppid": "p1", "trial_num": [1, 2], "block_num": 1}
    trials |= {"start_time": [100, 106], "end_time": [105.99, 111.99]}
    for name, columns in trackers.items():
        paths = [session / "trackers" / f"{name}_T00{trial}.csv" for trial in (1, 2)]
        trials[f"{name}_location_0"] = [path.relative_to(tmp_path).as_posix() for path in paths]
        for path, rows in zip(paths, halves, strict=True):
            write(path, {"time": V.times[rows]}, {k: v[rows] for k, v in columns.items()})
    write(session / "trial_results.csv", trials)
    recorded = only(tmp_path)
    assert_same_gaze(recorded, V, NEVER_LOST)
    assert_same_head(recorded, V)


def test_real_quest_pro_log_has_one_sample_a_frame(data):
    gaze = only(data / "logs" / "quest-pro.csv").batch.gaze
    assert len(gaze) == 4560
    assert np.isfinite(gaze["direction"]).all()


def test_real_hololens_log_is_in_the_world(data):
    batch = only(data / "logs" / "hololens-reading.csv").batch
    assert (len(batch.gaze), len(batch.head), batch.gaze["in_world"].all()) == (1843, 1843, True)
    assert np.isnan(batch.gaze["direction"][:, BOTH, 0]).sum() == 54


def test_real_pupil_cloud_folder_gives_about_pupils_own_blinks(data):
    with pytest.warns(UserWarning):  # its head was not tracked
        (blinks,) = gazecue.analyze(data / "logs" / "pupil-cloud").table("quality")["blinks"]
    assert blinks == pytest.approx(32, rel=0.25)


def test_real_uxf_folder_gives_its_trials_objects_and_pupils(data):
    recorded = only(data / "logs" / "uxf")
    starts = [m for _, m in recorded.batch.scene if isinstance(m, TrialStart)]
    assert [(m.trial, m.attributes["target_label"]) for m in starts[:2]] == [
        ("2", "coffeemaker"),
        ("3", "picture"),
    ]
    assert (recorded.headset.subject, len(starts), len(recorded.batch.head)) == ("10", 3, 3655)
    assert recorded.batch.gaze["extra"][0, 0] == pytest.approx((3.492615 + 3.130188) / 2)
    assert np.isnan(recorded.batch.gaze["direction"][:, BOTH, 0]).sum() == 258
    assert {*starts[0].objects} < {*recorded.headset.logged_objects}
