"""Reads the streams of an XDF file, with stamps never dejittered, and notes anything lost."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gazecue.adapters.system import allow_more_files
from gazecue.engine.errors import InputError
from gazecue.engine.samples import Floats
from gazecue.engine.streams.description import StreamDescription
from gazecue.recordings.formats.compressed import inner_name, read_bytes, read_pieces
from gazecue.recordings.formats.journal import JOURNAL_TYPE
from gazecue.recordings.formats.xdf_chunks import RawFile, read_chunks
from gazecue.recordings.formats.xdf_clocks import Offsets, pooled, same_clock, synchronized, trusted
from gazecue.recordings.formats.xdf_write import MAGIC

_SLACK_S = 60.0


@dataclass
class RecordedStream:
    """One stream of a file, with its samples."""

    id: int
    description: StreamDescription
    stamps: Floats
    values: Any  # a row a sample: `StoredNumbers` or an array; `StoredTexts` or a list of lists
    count: int  # samples in the file, even if they were not wanted and so not loaded
    has_offsets: bool = True  # whether anything ties its clock to the recorder's
    # For a log that says what the app's ray hit: `GAZE`'s `object` for each sample, and the names.
    hits: Any = None
    objects: tuple[str, ...] = ()


@dataclass
class XdfFile:
    """A file's header and streams, and notes on any damage."""

    header: dict[str, str]
    streams: list[RecordedStream]
    notes: list[str]
    files: tuple[Path, ...] = ()  # for logs: all that were read

    @property
    def is_own(self) -> bool:
        """Whether gazecue recorded it."""
        return any(stream.description.type == JOURNAL_TYPE for stream in self.streams)


def is_xdf(path: Path) -> bool:
    return read_bytes(path, len(MAGIC)) == MAGIC or inner_name(path).suffix.lower() in (
        ".xdf",
        ".xdfz",
    )


def _read_raw(path: Path, wanted: Callable[[StreamDescription], bool]) -> tuple[RawFile, int]:
    allow_more_files()  # each long stream gets a temporary one
    with path.open("rb") as file:
        if (opening := file.read(len(MAGIC))) == MAGIC:
            size = os.fstat(file.fileno()).st_size  # it may still be growing
            return read_chunks(file.fileno(), size, wanted), size
    if read_bytes(path, len(MAGIC)) != MAGIC:
        raise InputError(f"{path} is {'not an XDF file' if opening else 'empty'}")
    with tempfile.TemporaryFile() as unpacked:
        unpacked.writelines(read_pieces(path))
        unpacked.flush()
        return read_chunks(unpacked.fileno(), unpacked.tell(), wanted), unpacked.tell()


def _synchronize(streams: list[RecordedStream], raw: RawFile) -> None:
    """Put stamps on the recorder's clock, by one fit for each computer so that equal stay equal."""
    senders: list[tuple[str, Offsets, list[RecordedStream]]] = []
    offsets_of = {stream.id: trusted(raw.streams[stream.id].offsets) for stream in streams}
    for stream in sorted(streams, key=lambda stream: -len(offsets_of[stream.id])):
        host, own = stream.description.hostname, offsets_of[stream.id]
        if own:
            sender = next((s for s in senders if s[0] == host and same_clock(s[1], own)), None)
        else:  # time probes can fail while samples flow, but a sibling stream's serve as well
            hosts = [s for s in senders if host and s[0] == host and _overlap(stream, s[1])]
            sender = hosts[0] if len(hosts) == 1 else None
        if sender:
            sender[1][:] = sorted(sender[1] + own)
            sender[2].append(stream)
        elif own:
            senders.append((host, own, [stream]))
        else:
            stream.has_offsets = False
    for _, offsets, members in senders:
        series = pooled(offsets) if len(members) > 1 else offsets
        for stream in members:
            stream.stamps = synchronized(stream.stamps, series)


def _overlap(stream: RecordedStream, offsets: Offsets) -> bool:
    """Whether these offsets were measured while the stream ran."""
    times = [offset[1] for offset in offsets]
    middle = stream.stamps[len(stream.stamps) // 2 :][:1]
    return any(min(times) - _SLACK_S < stamp < max(times) + _SLACK_S for stamp in middle)


def _loss_notes(raw: RawFile, size: int) -> list[str]:
    notes = []
    damaged = [(start, end) for start, end in raw.lost if end < size]
    if damaged:
        notes.append(
            f"the file is damaged: {sum(end - start for start, end in damaged)} bytes are lost in "
            f"{len(damaged)} place(s), from byte {damaged[0][0]}; every whole chunk was read"
        )
    if raw.orphan_chunks:
        notes.append(f"{raw.orphan_chunks} chunk(s) are lost with their stream's unreadable header")
    if len(damaged) < len(raw.lost):
        notes.append(
            f"the file is cut short: its last {size - raw.lost[-1][0]} bytes are not a whole chunk "
            "and are lost; all before them was read"
        )
    elif raw.streams.keys() - raw.closed:
        notes.append("the file was not closed properly, so its end may be missing")
    return notes


def read_xdf(
    path: Path | str,
    synchronize: bool | None = None,
    wanted: Callable[[StreamDescription], bool] = lambda _: True,
) -> XdfFile:
    """Read every whole chunk. Streams that are not `wanted` are listed without their samples.

    By default stamps go onto the recorder's clock, except in gazecue's own recordings, whose
    journal says which offsets were applied.
    """
    raw, size = _read_raw(Path(path), wanted)
    streams = [
        RecordedStream(number, each.description, each.take_stamps(), each.values, each.count)
        for number, each in raw.streams.items()
    ]
    file = XdfFile(raw.header, streams, _loss_notes(raw, size))
    if not file.is_own if synchronize is None else synchronize:
        _synchronize(streams, raw)
    return file
