"""The guess at an unknown log."""

import numpy as np
import publishers as p
import pytest
from log_cases import GAZE, HEAD, NEVER_LOST, TIME, V, parts, pitch_yaw, write
from publishers import assert_same_gaze, assert_same_head

from gazecue.engine.errors import InputError
from gazecue.recordings.load import load_recording
from gazecue.recordings.reading.guess import guess_log

POSES = np.tile(np.eye(4), (len(V.times), 1, 1))
POSES[:, :3] = np.dstack([V.head.as_matrix(), V.position])
PLACE = parts("Position{}", V.position, "XYZ")
W_FIRST = np.roll(V.head.as_quat(), 1, axis=1)
CELLS = [f"{row}{column}" for row in range(4) for column in range(4)]
ON_SCREEN = V.eye[:, :2] / V.eye[:, 2:]


def guessed(folder, *columns):
    path = write(folder / "log.csv", TIME, *columns)
    table = guess_log(path)[0].table
    return table, load_recording(path, {"streams": [table]})


@pytest.mark.parametrize(
    "head",
    [
        parts("m{}", POSES[:, :3].reshape(-1, 12), range(12)),
        parts("HeadPose_e{}", POSES.reshape(-1, 16), CELLS),
        parts("cam_{}", POSES.transpose(0, 2, 1).reshape(-1, 16), range(16)),
        parts("Orientation{}", W_FIRST, "ABCD") | PLACE,
        parts("Orientation{}", V.head.as_quat(), "ABCD") | PLACE,
        parts("q{}", W_FIRST, range(4)) | PLACE,
    ],
    ids=["3x4", "4x4", "by-columns", "w-is-A", "w-is-D", "numbered"],
)
def test_a_head_as_a_matrix_or_a_numbered_quaternion(tmp_path, head):
    (recorded,) = guessed(tmp_path, GAZE, head)[1].headsets
    assert_same_gaze(recorded, V, NEVER_LOST)
    assert_same_head(recorded, V)


def test_an_unnamed_direction_is_the_head_only_if_the_eye_turns_against_it(tmp_path):
    table, _ = guessed(tmp_path, GAZE, parts("f{}", V.head.apply([0, 0, 1])))
    assert table["head"] == {"direction": ["fx", "fy", "fz"]}
    wind = p.unit(np.c_[np.sin(7 * V.times), 0 * V.times, 3 + 0 * V.times])
    assert "head" not in guessed(tmp_path, GAZE, parts("f{}", wind))[0]


@pytest.mark.parametrize(
    "values",
    [
        0.5 + ON_SCREEN / 1.4,
        0.5 - ON_SCREEN / [-3, 3],
        ON_SCREEN,
        [800, 600] + ON_SCREEN * [890, -890],
    ],
    ids=["unit", "from-the-top", "centred", "pixels"],
)
def test_head_turns_give_2d_gaze_its_scale_and_its_way_up(tmp_path, values):
    _, recording = guessed(tmp_path, parts("gaze_{}", values), HEAD)
    read = recording.headsets[0].batch.gaze["direction"][:, 0]
    for axis in range(2):
        assert np.polyfit(V.eye[:, axis], read[:, axis], 1)[0] == pytest.approx(1, abs=0.06)
    assert "measured from head turns" in "".join(recording.notes)


def test_2d_gaze_with_no_head_says_that_its_field_of_view_is_not_known(tmp_path):
    _, recording = guessed(tmp_path, parts("{}", 0.5 + ON_SCREEN / 2))
    assert "only a usual one" in "".join(recording.notes)


def test_2d_gaze_in_degrees(tmp_path):
    x, y, z = V.eye.T
    degrees = np.degrees(np.c_[np.arctan2(x, z), np.arcsin(y)])
    assert_same_gaze(
        guessed(tmp_path, parts("gaze {} [deg]", degrees))[1].headsets[0], V, NEVER_LOST
    )


def test_a_faulty_cell_is_named_and_does_not_cost_the_head(tmp_path):
    cells = ["oops" if row == 7 else str(w) for row, w in enumerate(HEAD["qw"])]
    with pytest.raises(InputError, match="line 9: qw is 'oops'"):
        guessed(tmp_path, GAZE, HEAD | {"qw": cells})


def test_a_second_form_of_the_gaze_is_not_taken_for_the_head(tmp_path):
    angles = parts("{}", pitch_yaw(V.eye), ["pitch", "yaw"])
    table, _ = guessed(tmp_path, parts("gaze {} [px]", 800 + 600 * ON_SCREEN), angles)
    assert ("angles" in table["gaze"], "head" in table) == (True, False)
    assert "head" not in guessed(tmp_path, GAZE, parts("smooth_{}", V.eye))[0]
