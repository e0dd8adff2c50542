"""Reads kernels' rows as plain Python values, several times faster than numpy's own indexing."""

import functools
import struct
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np


def _fields(dtype: np.dtype[Any], prefix: str = "", at: int = 0) -> Iterator[tuple[str, int, Any]]:
    for name, (field, offset, *_) in (dtype.fields or {}).items():
        if field.names:
            yield from _fields(field, f"{prefix}{name}.", at + offset)
        else:
            yield prefix + name, at + offset, field


class Unpacker:
    """Turns a row's bytes into one flat tuple: of the named fields, or of all, in the row's order.

    `places` says where each is in that tuple. A field within another is named "outer.inner".

    >>> rows = np.array([(7, (1, 2))], [("id", "i8"), ("at", "f8", (2,))])
    >>> unpacker = Unpacker(rows.dtype)
    >>> values = unpacker.at(rows.tobytes(), 0)
    >>> values[unpacker.places["id"]], values[unpacker.places["at"]]
    (7, (1.0, 2.0))
    """

    def __init__(self, dtype: np.dtype[Any], *names: str) -> None:
        self.places: dict[str, Any] = {}
        codes, count, end = "@", 0, 0
        for name, offset, field in _fields(dtype):
            if name in names or not names:
                size = field.itemsize // field.base.itemsize
                self.places[name] = slice(count, count + size) if field.shape else count
                codes += f"{offset - end}x{size}{field.base.char}"
                count, end = count + size, offset + field.itemsize
        layout = struct.Struct(f"{codes}{dtype.itemsize - end}x")
        assert layout.size == dtype.itemsize, "the row's fields must be aligned"
        self.at: Callable[..., tuple[Any, ...]] = layout.unpack_from  # takes arrays too
        self.each = layout.iter_unpack


_unpacker = functools.cache(Unpacker)


def reader(row: Any, *names: str) -> Callable[[], Any]:
    """A function that gives the values which these fields of the row, or all, have at the time."""
    return functools.partial(_unpacker(row.dtype, *names).at, np.frombuffer(row, np.uint8).data)
