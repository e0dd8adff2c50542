"""False alarms on sound recordings, and how many planted mistakes are caught.

python benchmarks/plausibility.py DATA_FOLDER [-v]
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from gazecue.engine.errors import InputError
from gazecue.engine.settings import Settings
from gazecue.engine.streams.excerpt import Signal
from gazecue.engine.streams.judge import Judge
from gazecue.engine.streams.plausibility import check
from gazecue.engine.streams.reader import StreamReader
from gazecue.engine.streams.readings import Reading, Readings, length_unit_of
from gazecue.recordings.reading.checks import signals_of
from gazecue.recordings.reading.sessions import find_recordings
from gazecue.recordings.reading.streams import read_file, sort_inputs


def mistakes(gaze: Signal, head: Signal | None) -> Iterator[tuple[str, Reading]]:
    """The wrong mappings that a user might write for these streams."""
    readings = Readings(gaze.reader, head.reader if head else None)
    eye = next(filter(None, gaze.reader.mapping.eyes))
    for names in "xyz" if eye.form in ("direction", "point") else "xy":
        yield f"gaze mirrored in {names}", readings.mirror(names)
    yield "gaze in Unreal's axes", readings.of_gaze("", axes="unreal")
    if not head or not (pose := head.reader.mapping.head):
        return
    yield "frame", next(readings.likeliest())
    axes = "unity" if head.reader.mapping.head_axes[0] == "openxr" else "openxr"
    yield "head's handedness", readings.of_head("", axes=axes)
    if pose.form == "quaternion":
        yield "head's w first", readings.of_head("", quaternion_order="wxyz")
    elif pose.form == "angles":
        yield "head's angle unit", readings.of_head("", angle_unit="rad")
    if pose.position is not None and length_unit_of(head.reader.mapping, True) == "m":
        yield "head's m as cm", readings.of_head("", length_unit="cm")
        yield "head's cm as m", Reading("scaled", gaze.reader.mapping, head.reader.mapping)


def misread(signal: Signal, mapping: object, scale: float = 1.0) -> Signal:
    reader, values = signal.reader, np.array(signal.values, float)
    if scale != 1:
        values[:, reader.layout[0]["column"][0, 9:12]] *= scale
    mapping = replace(mapping, check=None)  # type: ignore[type-var]
    return Signal(StreamReader(reader.description, reader.role, mapping), signal.times, values)  # type: ignore[arg-type]


def changes_nothing(
    gaze: Signal, head: Signal | None, wrong_gaze: Signal, wrong_head: Signal | None
) -> bool:
    """Whether the head never leaves the origin's pose, and the gaze is read as before."""
    if not head or not wrong_head:
        return False
    poses = np.concatenate([head.rows(), wrong_head.rows()])
    directions = (each.rows()["direction"] for each in (gaze, wrong_gaze))
    is_fixed = not (poses["position"].any() or poses["rotation"][:, :3].any())
    return is_fixed and np.array_equal(*directions, equal_nan=True)


def main(folder: Path, verbose: bool) -> None:
    folders = [each for each in folder.iterdir() if each.is_dir()]
    planted: Counter[tuple[bool, str]] = Counter()
    caught: Counter[tuple[bool, str]] = Counter()
    sound = alarms = idle = 0
    spent_s = 0.0
    for path in find_recordings([f for f in folders if any(f.rglob("*.[xc][ds][fv]"))], None, str):
        try:
            inputs = sort_inputs(path, read_file(path, Settings()), Settings())
        except InputError:
            continue
        for streams in inputs.assignment.headsets:
            if not streams.gaze:
                continue
            gaze, head = signals_of(streams, inputs)
            began = time.process_time()
            findings = check(gaze, head)
            spent_s += (time.process_time() - began) * bool(sound)  # the first also compiles
            sound += 1
            alarms += any(finding.stops_analysis for finding in findings)
            for finding in findings:
                print(f"{path.name}: {finding.severity} {finding.code}: {finding.text[:150]}")
            if any(finding.code == "stuck" for finding in findings):
                continue
            turns = head is not None and Judge(gaze, head).as_given.turns > 0
            for kind, reading in mistakes(gaze, head):
                scale = 100 if reading.cause == "scaled" else 1
                wrong_gaze = misread(gaze, reading.gaze)
                wrong_head = head and misread(head, reading.head, scale)
                found = check(wrong_gaze, wrong_head)
                is_caught = any(finding.stops_analysis for finding in found)
                planted[turns, kind] += 1
                caught[turns, kind] += is_caught
                idle += not is_caught and changes_nothing(gaze, head, wrong_gaze, wrong_head)
                if verbose and not is_caught and turns:
                    print(f"  missed in {path.name}: {kind}")
    print(f"{alarms} of {sound} recordings refused; {1000 * spent_s / sound:.1f} ms a check")
    for turns in (True, False):
        keys = [key for key in planted if key[0] == turns]
        total, found_total = (sum(counts[key] for key in keys) for counts in (planted, caught))
        print(f"{'Moving' if turns else 'Still or no'} head: {found_total} of {total} caught")
        for key in keys:
            print(f"  {key[1]}: {caught[key]} of {planted[key]}")
    print(f"In all: {caught.total()} of {planted.total()} caught; {idle} of the rest change no ray")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "-v" in sys.argv)
