"""Encodes XDF chunks (github.com/sccn/xdf/wiki/Specifications), since pyxdf has no writer."""

import struct
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.samples import Floats

MAGIC = b"XDF:"
_PROLOGUE = '<?xml version="1.0"?>'


class Tag:
    """The number that says what kind a chunk is."""

    FILE_HEADER, STREAM_HEADER, SAMPLES, CLOCK_OFFSET, BOUNDARY, STREAM_FOOTER = range(1, 7)


def _count(number: int) -> bytes:
    return struct.pack("<BB", 1, number) if number < 256 else struct.pack("<BI", 4, number)


def _chunk(tag: int, content: bytes, stream: int | None = None) -> bytes:
    opening = struct.pack("<H", tag) if stream is None else struct.pack("<HI", tag, stream)
    return _count(len(opening) + len(content)) + opening + content


def _info(**fields: object) -> bytes:
    body = "".join(
        f"<{name}>{escape(str(value), quote=False)}</{name}>" for name, value in fields.items()
    )
    return f"{_PROLOGUE}<info>{body}</info>".encode()


BOUNDARY = _chunk(Tag.BOUNDARY, bytes.fromhex("43a546dccbf5410fb30ed5467383cbe4"))


def file_header(**fields: object) -> bytes:
    return MAGIC + _chunk(Tag.FILE_HEADER, _info(version="1.0", **fields))


def stream_header(stream: int, xml: str) -> bytes:
    return _chunk(Tag.STREAM_HEADER, xml.encode(), stream)


def numbers(stream: int, stamps: Floats, values: NDArray[Any]) -> bytes:
    """Samples of a numeric stream. `values` has a row a sample, in the stream's own format."""
    value_type = values.dtype.newbyteorder("<")
    rows = np.empty(
        len(stamps), [("size", "u1"), ("stamp", "<f8"), ("values", value_type, values.shape[1:])]
    )
    rows["size"], rows["stamp"], rows["values"] = 8, stamps, values
    return _chunk(Tag.SAMPLES, _count(len(rows)) + rows.tobytes(), stream)


def strings(stream: int, stamps: Sequence[float], rows: Sequence[Sequence[bytes]]) -> bytes:
    """Samples of a string stream, each a sequence of channels."""
    parts = [_count(len(rows))]
    for stamp, row in zip(stamps, rows, strict=True):
        parts.append(struct.pack("<Bd", 8, stamp))
        for text in row:
            parts += _count(len(text)), text
    return _chunk(Tag.SAMPLES, b"".join(parts), stream)


def clock_offset(stream: int, sender_time: float, offset_s: float) -> bytes:
    return _chunk(Tag.CLOCK_OFFSET, struct.pack("<dd", sender_time, offset_s), stream)


def stream_footer(stream: int, first: float, last: float, count: int) -> bytes:
    content = _info(first_timestamp=first, last_timestamp=last, sample_count=count)
    return _chunk(Tag.STREAM_FOOTER, content, stream)
