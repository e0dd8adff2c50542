"""A recording that is read in pieces gives what it would give whole."""

import json
import math
import tracemalloc
from operator import attrgetter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazecue.engine.headset import Headset
from gazecue.engine.messages import Remove, Rig, SceneObject
from gazecue.engine.samples import Batch, Stamped
from gazecue.engine.simulation.demo import demo_viewers
from gazecue.engine.wire import read_message
from gazecue.recordings.formats import stored
from gazecue.recordings.formats.stored import StoredNumbers, StoredTexts, kept_rows
from gazecue.recordings.formats.stored_poses import by_due, read_messages
from gazecue.recordings.load import load_recording
from gazecue.recordings.playback.packed_history import PackedHistory
from gazecue.recordings.reading import recording as recording_module
from gazecue.recordings.reading.recording import BatchCursor, RecordedHeadset
from gazecue.recordings.reading.subjects import as_heard
from gazecue.recordings.record.simulated import write_simulated
from gazecue.recordings.results.copies import footprints

TEXTS = [
    *(
        {"type": "object", "id": id, "position": [x, 0, 1], "radius": 1}
        for id in "ab"
        for x in (0, 1)
    ),
    {"position": [2, 0, 1], "radius": 1, "id": "a", "type": "object"},
    {"type": "object", "id": "no shape"},
    {"type": "rig", "position": [0, 0, 0]},
    {"type": "remove", "id": "a"},
    {"type": "trial_start", "trial": "1", "attributes": {"type": "object"}},
    {"type": "trial_end"},
    {"type": "subject", "id": "p2"},
]
STEPS_S = st.sampled_from([0, 0, 0.005, 0.01, 0.2, 0.2, -0.015, -0.3])


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.tuples(STEPS_S, st.sampled_from(TEXTS)), min_size=1, max_size=30), st.booleans())
def test_poses_on_disk_take_their_turn_as_messages_in_memory_do(sent, may_be_late):
    stamps = np.cumsum([step if may_be_late else abs(step) for step, _ in sent], dtype=float)
    rows, texts = [[json.dumps(text)] for _, text in sent], StoredTexts(1)
    texts.extend(rows)
    whole = [Stamped(at, read_message(text)) for at, (text,) in zip(stamps, rows, strict=True)]
    runs, expected, outline = read_messages(texts, 0, stamps), Batch(), Batch()
    assert as_heard(Headset("p1"), expected, whole) == as_heard(Headset("p1"), outline, runs)
    recorded = RecordedHeadset(Headset("p1"), outline)
    assert recorded.last_due() == expected.end()
    cursor, taken = BatchCursor(recorded), []
    while (due := cursor.next_due()) < math.inf:
        taken += cursor.take(due + 0.01).scene
    assert taken == expected.scene
    in_order = RecordedHeadset(Headset("p1"), Batch(scene=by_due(runs)))
    assert in_order.batch.scene == sorted(whole, key=attrgetter("due"))


def test_stored_numbers_are_indexed_as_an_array_is(monkeypatch):
    monkeypatch.setattr(stored, "PIECE", 7)
    values, numbers = np.arange(150, dtype="f4").reshape(50, 3), StoredNumbers("f4", 3)
    numbers.extend(values[:20])
    numbers.extend(values[20:])
    kept = values[:, 0] % 2 == 0
    for index in slice(5, 99), slice(9, 2), -1, kept, np.array([40, 3, 4, 49]), (slice(None), [2]):
        np.testing.assert_array_equal(numbers[index], values[index], strict=True)
    np.testing.assert_array_equal(kept_rows(numbers, kept), values[kept])


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    path = tmp_path_factory.mktemp("pieces") / "room.xdf"
    write_simulated(demo_viewers(1)[0], path, 300)
    load_recording(path)  # its kernels are loaded
    return path


def test_rows_and_footprints_do_not_depend_on_the_pieces(room, monkeypatch):
    monkeypatch.setattr(recording_module, "PIECE", 333)
    whole, pieced = load_recording(room), load_recording(room)
    gaze, (recorded,) = whole.headsets[0].batch.gaze, pieced.headsets
    joined = np.concatenate([*recorded.pieces("gaze")], dtype=gaze.dtype)
    for name in gaze.dtype.names:
        np.testing.assert_array_equal(joined[name], gaze[name])
    start, end = gaze["due"][[1000, 1100]]
    np.testing.assert_array_equal(recorded.gaze_between(start, end)["due"], gaze["due"][1000:1100])
    (ours,), (theirs,) = footprints(pieced, "room"), footprints(whole, "room")
    assert len(ours.hashes) > 1000
    np.testing.assert_array_equal(ours.hashes, theirs.hashes)
    np.testing.assert_array_equal(ours.times, theirs.times)


def test_a_loaded_recording_outlives_its_file_in_little_memory(room, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_IN_MEMORY_BYTES", 1000)
    (copy := tmp_path / "copy.xdf").write_bytes(room.read_bytes())
    tracemalloc.start()
    (recorded,) = load_recording(copy).headsets
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    copy.unlink()
    assert held < recorded.batch.gaze.nbytes / 5


def test_a_packed_history_gives_back_each_message():
    sent = [
        SceneObject("a", (0, 0, 1), radius_deg=5),
        SceneObject("a", (0, 0, 0), 1),
        SceneObject("a", (1, 0, 0), 1, rotation=(0, 1, 0, 0)),
        SceneObject("a", (1, 0, 0), 2),
        Remove("a"),
        SceneObject("a", (3, 0, 0), 2),
        Rig((1, 2, 3)),
    ]
    history = PackedHistory()
    for due, message in enumerate(sent):
        history.record(due, message)
    assert history.during("a", range(-1, 6)) == [*sent[:4], sent[5]]
