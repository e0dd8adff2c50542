"""The time to read a long log, beside polars' own time for the same file.

python benchmarks/logs.py [HOURS...]  (default 1; ten hours need about 5 GB of memory)
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from gazecue.engine.settings import settings_from
from gazecue.recordings.load import load_recording
from gazecue.recordings.reading.streams import read_file

RATE_HZ = 200
MAPPING = {
    "time": "time",
    "time_unit": "s",
    "gaze": {"direction": "gaze", "valid_if": {"valid": 1}},
    "head": {"quaternion": "rotation", "position": "position"},
    "channels": {"pupil_mm": "pupil"},
}


def write_log(path: Path, hours: float) -> None:
    """A simulated viewer who holds a new target three times a second while the head sways."""
    times = np.arange(round(hours * 3600 * RATE_HZ)) / RATE_HZ
    random = np.random.default_rng(0)
    head = 0.3 * np.sin(2 * times)
    eye = random.uniform(-0.2, 0.2, int(times[-1] * 3) + 1)[(times * 3).astype(int)] - head
    noise, zero = random.normal(0, 0.002, len(times)), 0 * times
    columns = {"time": times, "valid": np.ones(len(times), int), "pupil": 3 + noise}
    for name, parts in {
        "gaze": (np.sin(eye), noise, np.cos(eye)),
        "rotation": (zero, np.sin(head / 2), zero, np.cos(head / 2)),
        "position": (0.1 * np.sin(head), 1.6 + zero, 0.1 * np.cos(head)),
    }.items():
        columns |= {f"{name}_{axis}": part for axis, part in zip("xyzw", parts, strict=False)}
    pl.DataFrame(columns).write_csv(path, float_precision=5)


def best_of_three(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds by the clock, and of processor time."""
    taken = []
    for _ in range(3):
        began = time.perf_counter(), time.process_time()
        work()
        taken.append((time.perf_counter() - began[0], time.process_time() - began[1]))
    return min(wall for wall, _ in taken), min(processor for _, processor in taken)


def _compare(path: Path, hours: float) -> Iterator[tuple[str, str]]:
    write_log(path, hours)
    user_settings = {"streams": [MAPPING]}
    log = f"{hours:g} h at {RATE_HZ} Hz, {path.stat().st_size / 1e6:.0f} MB"
    theirs = best_of_three(lambda: pl.read_csv(path))
    for name, (wall_s, processor_s) in {
        "polars.read_csv": theirs,
        "read into streams": best_of_three(lambda: read_file(path, settings_from(user_settings))),
        "read and checked": best_of_three(lambda: load_recording(path, user_settings)),
    }.items():
        yield (
            f"{log}, {name}",
            f"{wall_s:.2f} s ({wall_s / theirs[0]:.1f}x), "
            f"{processor_s:.2f} s of processor time ({processor_s / theirs[1]:.1f}x)",
        )


def measure(lengths_h: Sequence[float] = (1, 10)) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        for hours in lengths_h:
            yield from _compare(Path(folder) / "log.csv", hours)


if __name__ == "__main__":
    for row in measure([float(each) for each in sys.argv[1:]] or [1]):
        print(*row, sep=": ")
