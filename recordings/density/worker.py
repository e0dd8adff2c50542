"""The process behind `LiveDensity`. It saves when its input ends, even if the engine has died."""

import contextlib
import itertools
import os
import pickle
import queue
import signal
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from gazecue.adapters.system import lower_priority, take_standard_input
from gazecue.engine import wire
from gazecue.engine.density.mapper import DensityMapper
from gazecue.engine.density.progress import DensityProgress
from gazecue.engine.errors import InputError
from gazecue.engine.samples import GAZE, RAY, SubjectSamples
from gazecue.recordings.density.files import indexed, read_clouds, with_fine_faces, write_density
from gazecue.recordings.density.live import PackedSamples, send
from gazecue.recordings.formats.ply import CloudFile
from gazecue.recordings.formats.whole_file import check_writable

_ROUND_S = 0.25  # samples are taken together, since each call costs more than its rows
_REPORT_EVERY_S = 1.0
_TRANSFERS_PER_ROUND = 256

# The last transfer is not a list, and says why if the input was cut short.
Transfer = list[PackedSamples] | str | None


def main(source: IO[bytes], sink: IO[bytes]) -> None:
    """Map the samples that come from `source`, and reply on `sink` with progress and the files."""

    def reply(value: Any) -> None:
        with contextlib.suppress(OSError):
            send(sink, value)

    settings, folder = pickle.load(source)
    try:
        sources = read_clouds(settings)
        _check_writable(folder)
    except InputError as error:
        return reply(str(error))
    reply(None)

    transfers: queue.Queue[Transfer] = queue.Queue(_TRANSFERS_PER_ROUND)
    threading.Thread(target=_read, args=(source, transfers), daemon=True).start()
    sources = {id: with_fine_faces(each) for id, each in sources.items()}
    mapper = DensityMapper(indexed(sources), settings)
    progress = DensityProgress(mapper)
    present: dict[str, PackedSamples] = {}
    now, reported, is_open = 0.0, -np.inf, True
    while is_open:
        if not transfers.full():
            time.sleep(_ROUND_S)
        taken = [transfers.get() for _ in range(transfers.qsize())]
        endings = [transfer for transfer in taken if not isinstance(transfer, list)]
        is_open = not endings
        packed = [each for transfer in taken if isinstance(transfer, list) for each in transfer]
        present |= {each.subject: each for each in packed}
        present = {subject: each for subject, each in present.items() if not each.last}
        if not is_open:
            packed += [PackedSamples(*each[:2], b"", b"", [], True) for each in present.values()]
        for samples in _joined(packed):
            mapper.feed(samples)
            now = max(
                [now, *samples.rays["due"][-1:].tolist(), *(due for due, _ in samples.scene[-1:])]
            )
        if not is_open or time.monotonic() >= reported + _REPORT_EVERY_S:
            reported = time.monotonic()
            for event in progress.events(now):
                reply(wire.encode(event))
    try:
        reply(_save(mapper, sources, folder, endings[0]))
    except OSError as error:
        reply(f"the live density map could not be saved in {folder}: {error.strerror}")


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        check_writable(folder)
    except OSError as error:
        raise InputError(f"cannot save density maps in {folder}: {error.strerror}") from None


def _read(source: IO[bytes], transfers: queue.Queue[Transfer]) -> None:
    ending = "the engine stopped suddenly, so its last moments are missing"
    try:
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while isinstance(transfer := pickle.load(source), list):
                transfers.put(transfer)
            ending = transfer
    finally:
        transfers.put(ending)


def _joined(packed: list[PackedSamples]) -> Iterator[SubjectSamples]:
    """Join the pieces of each subject session into one."""
    sessions: dict[str, list[PackedSamples]] = {}
    for each in packed:
        sessions.setdefault(each.subject, []).append(each)
        if each.last:
            yield _unpack(sessions.pop(each.subject))
    yield from map(_unpack, sessions.values())


def _unpack(parts: list[PackedSamples]) -> SubjectSamples:
    return SubjectSamples(
        parts[-1].subject,
        parts[-1].headset,
        np.frombuffer(bytearray().join(part.gaze for part in parts), GAZE),
        np.frombuffer(bytearray().join(part.rays for part in parts), RAY),
        [stamped for part in parts for stamped in part.scene],
        parts[-1].last,
    )


def _save(
    mapper: DensityMapper, sources: Mapping[str, CloudFile], parent: Path, problem: str | None
) -> list[Path]:
    mapper.end_recording()
    if not any(each.viewings for each in mapper.maps.values()):
        return []
    name = time.strftime("density-%Y%m%d-%H%M%S")
    for number in itertools.count(1):
        folder = parent / (name if number == 1 else f"{name}-{number}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    write_density(folder, mapper, sources, is_live=True, missing=[problem] if problem else [])
    return sorted(folder.iterdir())


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager signals every process
    lower_priority(is_idle=False)
    # A stray print must not reach the engine's pipe, nor a dead engine fail the last flush.
    to_engine = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    sys.stdout = sys.stderr
    with contextlib.suppress(BrokenPipeError), to_engine:
        main(os.fdopen(take_standard_input(), "rb"), to_engine)
