import numpy as np
import pytest

from gazecue.adapters.lsl.own_streams import input_stream_xml
from gazecue.recordings.formats import stored, xdf_write
from gazecue.recordings.formats.xdf_read import read_xdf

resource = pytest.importorskip("resource")


def test_a_days_streams_open_within_the_limit_on_files_that_macos_starts_with(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(stored, "_IN_MEMORY_BYTES", 1)  # as if each stream were long
    chunks = [xdf_write.file_header()]
    for id in range(1, 301):
        chunks.append(xdf_write.stream_header(id, input_stream_xml("head", f"p{id}")))
        chunks.append(xdf_write.numbers(id, np.arange(2.0), np.full((2, 7), id, np.float32)))
    (path := tmp_path / "day.xdf").write_bytes(b"".join(chunks))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        streams = read_xdf(path, synchronize=False).streams
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert [stream.values[1][0] for stream in streams] == list(range(1, 301))
