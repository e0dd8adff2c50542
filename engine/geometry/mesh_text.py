"""Reads a large `mesh` message a piece at a time, so that other threads never wait long."""

import binascii
import io
import re
from array import array
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from gazecue.engine.errors import InputError
from gazecue.engine.limits import MAX_MESSAGE_BYTES

_PIECE = 32 * 1024  # a multiple of four, as base64 needs
_IS_MESH = re.compile(rb'"type"\s*:\s*"mesh"')
_LIST_START = re.compile(rb'"(vertices|triangles|uvs)"\s*:\s*([\["])')
_NEAR = 4096
_FORMS: dict[str, tuple[str, Callable[[bytes], Any]]] = {
    "vertices": ("f", msgspec.json.Decoder(list[float]).decode),
    "triangles": ("I", msgspec.json.Decoder(list[int]).decode),
    "uvs": ("f", msgspec.json.Decoder(list[float]).decode),
}


def is_mesh_text(text: bytes) -> bool:
    """Whether a message says, near its start or its end, that it is a mesh."""
    return bool(_IS_MESH.search(text, 0, _NEAR) or _IS_MESH.search(text, max(0, len(text) - _NEAR)))


def take_lists(text: bytes) -> tuple[bytes, dict[str, bytes]]:
    """The message with its lists emptied, and those lists as packed numbers."""
    lists: dict[str, bytes] = {}
    rest, place = b"", 0
    while len(lists) < len(_FORMS) and (
        found := _LIST_START.search(text, place, place + MAX_MESSAGE_BYTES)  # past any mask
    ):
        name, is_base64 = found[1].decode(), found[2] == b'"'
        end = _find(text, b'"' if is_base64 else b"]", found.end())
        packed = io.BytesIO()
        try:
            pieces = _base64_pieces if is_base64 else _number_pieces
            packed.writelines(pieces(text, found.end(), end, name))
        except (msgspec.MsgspecError, OverflowError, binascii.Error) as error:
            raise InputError(f"`{name}` cannot be read ({error})") from None
        lists[name] = packed.getvalue()
        rest, place = rest + text[place : found.end()] + text[end : end + 1], end + 1
    return rest + text[place:], lists


def _find(text: bytes, mark: bytes, start: int) -> int:
    for place in range(start, len(text), 32 * _PIECE):
        if (found := text.find(mark, place, place + 32 * _PIECE)) >= 0:
            return found
    return len(text)


def _base64_pieces(text: bytes, start: int, end: int, name: str) -> Iterator[bytes]:
    left = b""
    for place in range(start, end, _PIECE):
        piece = left + text[place : min(place + _PIECE, end)].replace(b"\\", b"")  # as in \/
        whole = len(piece) if place + _PIECE >= end else len(piece) // 4 * 4
        left = piece[whole:]
        yield binascii.a2b_base64(piece[:whole], strict_mode=True)


def _number_pieces(text: bytes, start: int, end: int, name: str) -> Iterator[bytes]:
    code, decode = _FORMS[name]
    while start < end:
        comma = text.find(b",", start + _PIECE, end)
        stop = end if comma < 0 else comma
        yield array(code, decode(b"[" + text[start:stop] + b"]")).tobytes()
        start = stop + 1
