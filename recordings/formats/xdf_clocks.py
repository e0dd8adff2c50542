"""Puts a recording's stamps on its recorder's clock, by pyxdf's fit to the recorded offsets.

The fit is made once for each sending computer, so stamps that were equal stay equal. A stream with
no offsets takes those of another from its computer, or else keeps its stamps as they are.
"""

import io
from itertools import pairwise
from typing import Any

import numpy as np

from gazecue.engine.samples import Floats
from gazecue.recordings.formats import xdf_write

Offset = tuple[int, float, float]  # the byte in the file, the sender's time, the offset
Offsets = list[Offset]

# Offsets to one computer agree within a millisecond or two, even over Wi-Fi. Two computers
# count from their own start-up, so theirs differ by seconds at least.
SAME_CLOCK_S = 0.005
_RESET_S = 1.0  # pyxdf's own threshold for a change of offset
_MAX_DRIFT = 1e-3  # ten times that of a poor quartz
_LONGEST_UNMEASURED_S = 60.0
_MIN_SPACING_S = 2.0  # LabRecorder measures each stream every 5 s
_HEADER = (
    "<info><name>clock</name><channel_count>1</channel_count><nominal_srate>0</nominal_srate>"
    "<channel_format>int8</channel_format></info>"
)


def trusted(offsets: Offsets) -> Offsets:
    """The offsets without any outlier, such as liblsl may leave when an outlet closes."""
    offsets = [offset for offset in offsets if abs(offset[1]) + abs(offset[2]) < 1e12]
    if len(offsets) < 3:
        return offsets
    agrees = [not _is_reset(*pair) for pair in pairwise(offsets)]
    has_support = np.r_[False, agrees] | np.r_[agrees, False]
    return [offset for offset, kept in zip(offsets, has_support, strict=True) if kept] or offsets


def same_clock(a: Offsets, b: Offsets) -> bool:
    """Whether two streams' offsets were measured against one computer's clock."""
    first, second = np.array(a), np.array(b)
    nearest = np.searchsorted(first[:, 0], second[:, 0]).clip(max=len(first) - 1)
    return bool(np.quantile(np.abs(first[nearest, 2] - second[:, 2]), 0.25) < SAME_CLOCK_S)


def pooled(offsets: Offsets) -> Offsets:
    """Several streams' offsets as one series, with one from each round of measurement."""
    kept: Offsets = []
    for offset in sorted(offsets):
        if not kept or abs(offset[1] - kept[-1][1]) >= _MIN_SPACING_S:
            kept.append(offset)
    return kept


def synchronized(stamps: Floats, offsets: Offsets) -> Floats:
    """Stamps on the recorder's clock. Offsets between two resets of a clock are fitted apart."""
    resets = [i for i in range(1, len(offsets)) if _is_reset(offsets[i - 1], offsets[i])]
    runs = [offsets[a:b] for a, b in pairwise([0, *resets, len(offsets)])]
    parts = []
    for run, following in pairwise(runs):
        count = _samples_before_reset(stamps, run, following)
        parts.append(_fitted(stamps[:count], run))
        stamps = stamps[count:]
    last = _fitted(stamps, runs[-1])
    return np.concatenate([*parts, last]) if parts else last


def _is_reset(before: Offset, after: Offset) -> bool:
    return abs(after[2] - before[2]) > _RESET_S + _MAX_DRIFT * abs(after[1] - before[1])


def _samples_before_reset(stamps: Floats, old: Offsets, new: Offsets) -> int:
    # pyxdf takes the nearer run for each stamp, which fails where a step back makes them overlap.
    old_end, new_start, step_s = old[-1][1], new[0][1], old[-1][2] - new[0][2]
    if step_s > 0:
        is_new = stamps > (old_end + new_start) / 2
        at_jump = (np.diff(stamps) >= step_s - _RESET_S / 2) & (stamps[1:] >= old_end + step_s)
        at_jump &= stamps[:-1] <= new_start - step_s
        if at_jump.sum() == 1:
            return int(at_jump.argmax()) + 1
    else:
        is_new = np.diff(stamps, prepend=-np.inf) < -_RESET_S / 2
        is_new |= (stamps > new_start - step_s) | (stamps < old[0][1] - _LONGEST_UNMEASURED_S)
    return int(is_new.argmax()) if is_new.any() else len(stamps)


def _fitted(stamps: Floats, offsets: Offsets) -> Floats:
    """Stamps corrected by pyxdf. It fits only files, so it is given one that holds the offsets."""
    if len({offset[2] for offset in offsets}) == 1 or not len(stamps):
        return stamps + offsets[0][2]
    import pyxdf

    def supply_stamps(_values: Any, _stamps: Any, header: Any, _stream: int) -> Any:
        return np.empty((len(stamps), 0)), stamps, header

    outline = [
        xdf_write.file_header(),
        xdf_write.stream_header(1, _HEADER),
        xdf_write.numbers(1, np.empty(0), np.empty((0, 1), np.int8)),
        *(xdf_write.clock_offset(1, time, offset) for _, time, offset in offsets),
    ]
    with np.errstate(all="ignore"):  # a junk stamp may overflow
        streams, _ = pyxdf.load_xdf(
            io.BytesIO(b"".join(outline)),
            on_chunk=supply_stamps,
            handle_clock_resets=False,
            dejitter_timestamps=False,
        )
    corrected: Floats = streams[0]["time_stamps"]
    return corrected
