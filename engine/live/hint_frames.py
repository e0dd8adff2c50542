"""Writes a hint's ZeroMQ frame in a kernel, by filling the gaps in a frame that `wire` made."""

import math
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from gazecue.engine import wire
from gazecue.engine.events import Foveation
from gazecue.engine.kernel import step

Bytes = NDArray[np.uint8]

_WHOLE, _DECIMAL, _FLAG = 0xFD, 0xFE, 0xFF  # the kinds of gap. UTF-8 never has these bytes.
_DECIMALS = 15  # so that a stamp on LSL's clock reads back as the same number
_SCALE = 10**_DECIMALS
_MINUS, _POINT, _ZERO = b"-.0"
_TRUE, _FALSE, _NULL = (np.frombuffer(word, np.uint8) for word in (b"true", b"false", b"null"))
_whole, _decimal, _flag = (msgspec.Raw(bytes([kind])) for kind in (_WHOLE, _DECIMAL, _FLAG))
# In the order of the event's fields, which is that of `fill_frame`'s numbers.
_GAPS: dict[str, Any] = {
    "seq": _whole,
    "time": _decimal,
    "valid": _flag,
    "direction": (_decimal,) * 3,
    "radius_deg": _decimal,
    "level": _decimal,
    "saccade": _flag,
}
ROOM_FOR_NUMBERS = 9 * 40


def frame_with_gaps(hint: Foveation) -> Bytes:
    """The hint's frame, without the values that change with each sample."""
    return np.frombuffer(wire.frame(replace(hint, **_GAPS)), np.uint8)


@step
def fill_frame(frame: Bytes, with_gaps: Bytes, numbers: tuple[float, ...]) -> int:
    """Gives the frame's length."""
    end = gap = 0
    for index in range(len(with_gaps)):
        byte = with_gaps[index]
        if byte < _WHOLE:
            frame[end] = byte
            end += 1
            continue
        number = numbers[gap]
        gap += 1
        if byte == _WHOLE:
            end = _put_digits(frame, end, int(number), 1)
        elif byte == _FLAG:
            end = _put_word(frame, end, _TRUE if number else _FALSE)
        elif abs(number) < 1e18:
            end = _put_decimal(frame, end, number)
        else:
            end = _put_word(frame, end, _NULL)
    return end


@step
def _put_word(frame: Bytes, end: int, word: Bytes) -> int:
    for index in range(len(word)):
        frame[end + index] = word[index]
    return end + len(word)


@step
def _put_decimal(frame: Bytes, end: int, number: float) -> int:
    if number < 0:
        frame[end] = _MINUS
        end += 1
    whole = math.floor(abs(number))
    decimals = min(int((abs(number) - whole) * _SCALE + 0.5), _SCALE - 1)
    end = _put_digits(frame, end, whole, 1)
    frame[end] = _POINT
    return _put_digits(frame, end + 1, decimals, _DECIMALS)


@step
def _put_digits(frame: Bytes, end: int, number: int, least: int) -> int:
    count, rest = 0, number
    while rest or count < least:
        count, rest = count + 1, rest // 10
    for place in range(count):
        frame[end + count - 1 - place] = _ZERO + number % 10
        number //= 10
    return end + count
