"""Cut, damaged and odd XDF files."""

import gzip
import struct

import numpy as np
import publishers as p
import pytest
import pyxdf
from publishers import Stream, Viewing, load, xdf_chunks

from gazecue.engine.errors import InputError
from gazecue.engine.settings import settings_from
from gazecue.recordings.formats import xdf_write
from gazecue.recordings.formats.xdf_read import read_xdf
from gazecue.recordings.load import load_recording
from gazecue.recordings.reading.streams import read_file

V = Viewing(2)
SCENE = p.own_scene([(100 + i / 10, {"type": "trial_start", "trial": i}) for i in range(12)])


def read(folder, content, name="file.xdf"):
    (folder / name).write_bytes(content)
    return read_xdf(folder / name)


def test_a_file_cut_at_any_byte_gives_every_whole_chunk_and_says_so(tmp_path):
    chunks = xdf_chunks([p.own_gaze(V).part(slice(12)), SCENE], size=4)
    content, ends = b"".join(chunks), np.cumsum([len(chunk) for chunk in chunks])
    for cut in range(ends[1], len(content)):
        file = read(tmp_path, content[:cut])
        whole = int(np.searchsorted(ends[3:9], cut, side="right"))
        assert sum(len(stream.stamps) for stream in file.streams) == 4 * whole
        assert len(file.notes) == 1
        assert ("cut short" in file.notes[0]) == (cut not in ends)
        np.testing.assert_array_equal(file.streams[0].stamps, V.times[: 4 * ((whole + 1) // 2)])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda chunk: bytes(len(chunk)),
        lambda chunk: chunk[:100] + bytes(200) + chunk[300:],
        lambda chunk: chunk[:100] + chunk[333:],
        lambda chunk: b"\x04\xff\xff\xff\x7f" + chunk[5:],
        lambda chunk: b"\x01\x00",
        lambda chunk: np.random.default_rng(0).bytes(len(chunk)),
    ],
    ids=["zeroed", "hole", "bytes-missing", "wild-length", "zero-length", "noise"],
)
def test_damage_costs_only_its_own_chunk(tmp_path, spoil):
    chunks = xdf_chunks([p.own_gaze(V), p.own_head(V)])
    chunks[5] = spoil(chunks[5])
    file = read(tmp_path, b"".join(chunks))
    np.testing.assert_array_equal(file.streams[0].stamps, np.delete(V.times, slice(60, 120)))
    np.testing.assert_array_equal(file.streams[1].stamps, V.times)
    assert f"{len(chunks[5])} bytes are lost" in file.notes[0]


def test_no_spoilt_byte_raises_anything_but_an_input_error(tmp_path):
    content = b"".join(
        xdf_chunks([p.own_gaze(V).part(slice(30)), p.own_head(V).part(slice(30)), SCENE], 10)
    )
    generator, loaded = np.random.default_rng(0), 0
    for _ in range(300):
        spoilt = np.frombuffer(content, np.uint8).copy()
        spoilt[generator.integers(4, len(content), 4)] = generator.integers(0, 256, 4)
        (tmp_path / "file.xdf").write_bytes(spoilt.tobytes())
        try:
            batch = load_recording(tmp_path / "file.xdf").headsets[0].batch
        except InputError:
            continue
        loaded += 1
        for dues in (batch.gaze["due"], batch.head["due"], [due for due, _ in batch.scene]):
            assert np.isfinite(dues).all()
            assert (np.diff(dues) >= 0).all()
    assert loaded > 150


def test_an_unreadable_header_loses_only_its_stream(tmp_path):
    chunks = xdf_chunks([p.own_head(V), p.own_gaze(V)])
    chunks[1] = chunks[1].replace(b"</name>", b"<&name>")
    file = read(tmp_path, b"".join(chunks))
    assert [(s.description.name, s.count) for s in file.streams] == [("Eyes", 240)]
    assert "4 chunk(s) are lost" in file.notes[1]


def test_implied_stamps_follow_a_rate_with_a_decimal_comma(tmp_path):
    header = p.own_gaze(V, info={"nominal_srate": "62,5"}).xml()
    values = struct.pack("<3f", 0, 0, 1)
    body = (
        struct.pack("<HIBB", 3, 1, 1, 3)
        + struct.pack("<Bd", 8, 7.0)
        + values
        + 2 * (b"\0" + values)
    )
    content = (
        xdf_write.file_header() + xdf_write.stream_header(1, header) + bytes([1, len(body)]) + body
    )
    (stream,) = read(tmp_path, content).streams
    np.testing.assert_allclose(stream.stamps, [7, 7.016, 7.032])
    assert stream.values[:].tolist() == 3 * [[0, 0, 1]]


def test_streams_of_one_sample_load(tmp_path):
    (recorded,) = load(
        tmp_path, p.own_gaze(V).part(slice(1)), p.own_head(V).part(slice(1))
    ).headsets
    assert (len(recorded.batch.gaze), len(recorded.batch.head)) == (1, 1)


def test_a_compressed_file_is_read_even_if_cut(tmp_path):
    packed = gzip.compress(b"".join(xdf_chunks([p.own_gaze(V)])))
    assert read(tmp_path, packed, "a.xdfz").streams[0].count == 240
    assert 0 < read(tmp_path, packed[: len(packed) * 3 // 4], "b.xdf.gz").streams[0].count < 240


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "is empty"), (b"hello", "not an XDF file"), (b"XDF:", "no gaze")]
)
def test_a_file_that_is_no_recording_is_refused(tmp_path, content, cause):
    (tmp_path / "file.xdf").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_recording(tmp_path / "file.xdf")


def test_unrelated_streams_are_counted_but_not_loaded(tmp_path):
    path = p.write(tmp_path, Stream("Cap", "EEG", [], V.times, np.zeros((240, 64))), p.own_gaze(V))
    streams = read_file(path, settings_from()).streams
    assert [(stream.count, len(stream.values)) for stream in streams] == [(240, 0), (240, 240)]


def test_real_files_read_as_pyxdf_reads_them(data):
    for path in [*(data / "xdf-examples").glob("*.xdf"), *(data / "pico").glob("*.xdf")]:
        theirs = {
            s["info"]["stream_id"]: s for s in pyxdf.load_xdf(path, dejitter_timestamps=False)[0]
        }
        file = read_xdf(path)
        assert (len(file.streams), file.notes) == (len(theirs), [])
        for stream in file.streams:
            np.testing.assert_allclose(
                stream.stamps, theirs[stream.id]["time_stamps"], atol=5e-4, rtol=0
            )
            np.testing.assert_array_equal(stream.values, theirs[stream.id]["time_series"])
