"""Judges whether gaze and head, as a mapping reads them, are something that a person could do.

These are the findings' codes. The thresholds are here, and in `judge`, `evidence` and
`signal_faults`.

    range, axes    wrong   Gaze lies where no eye turns, or the head spins or is upside down.
    frame, unit    mended  Gaze holds its target in head turns far more often in the other frame or
                           unit of angle, or with w elsewhere. A stated frame is wrong instead.
    axes           wrong   The same for mirrored or exchanged axes; or looks land opposite markers,
                           or the eyes are crossed. A mirrored eye and a mirrored head look alike.
    unit           wrong   The head sways too far or too little for a neck, gaze starts far from the
                           head, or 2D gaze lies far outside its viewport.
    camera_matrix  mended  The head's matrix is a mirror.
    zigzag         poor    Gaze swings between alternate samples. Mended if a column names the eye.
    interleaved    poor    Empty rows lie between those of gaze. Mended if a column tells why.
    blinks         mended  A log's one column of blinks is not in the mapping.
    placeholder    mended  A log's gaze leaps again and again to exactly one axis: a lost eye.
    guessed        mended  An unknown log holds only a time and a direction, read in Unity's axes.
    low_rate, rounded, missing_rows and stuck are poor.

Gaze that is declared to be the head's or a mouse's is not checked.
"""

import math
from collections.abc import Generator, Iterator, Sequence
from typing import Literal

import msgspec
import numpy as np

from gazecue.engine.samples import BOTH, LEFT, RIGHT
from gazecue.engine.streams.evidence import (
    lever_m,
)
from gazecue.engine.streams.excerpt import Signal
from gazecue.engine.streams.judge import BEYOND_SHARE, FEWEST_POINTS, Judge, best_of, other_readings
from gazecue.engine.streams.layout import MATRIX, VIEWPORT
from gazecue.engine.streams.mapping import LengthUnit
from gazecue.engine.streams.marker_looks import MarkerLook, mirrored_at_markers
from gazecue.engine.streams.placeholders import without_placeholders
from gazecue.engine.streams.reader import METRES
from gazecue.engine.streams.readings import (
    Reading,
    SettingsTable,
    as_toml,
    length_unit_of,
    table_for,
    toml_value,
)
from gazecue.engine.streams.signal_faults import signal_faults

_BETWEEN_EYES_M = (0.04, 0.08)
_STUCK_SHARE = 0.5
_LEVER_M = (0.004, 4.0)  # a neck gives 0.1, and walking up to 1
_EYE_M, _FARTHEST_EYE_M = 0.05, 2.0  # from the head's origin, even in a scaled world


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something implausible in a subject's data.

    `poor` data can be analysed. `wrong` data cannot be right as it is read; `mendable` data
    cannot either, but `tables` plainly reads it rightly, and once they are applied it is `mended`.
    """

    code: str
    severity: Literal["poor", "wrong", "mendable", "mended"]
    text: str
    tables: list[SettingsTable] = []
    subject: str = ""
    mirrored: str = ""  # the engine's axes along which `tables` reverse the gaze

    @property
    def stops_analysis(self) -> bool:
        return self.severity in ("wrong", "mendable")

    def in_full(self) -> str:
        """Its text, with the settings that mend it."""
        if not self.tables:
            return self.text
        if self.severity == "mended":
            return f"{self.text}. It is read so, as these settings would:\n\n{as_toml(self.tables)}"
        where = "Correct it in the app, or at the end of the settings (--config FILE.toml):"
        return f"{self.text}. {where}\n\n{as_toml(self.tables)}"

    def settings_in_a_line(self) -> str:
        return f" Add to the settings: streams = {toml_value(self.tables)}" * bool(self.tables)


# Work that pauses now and then, and ends with findings and whether more data could add none.
Steps = Generator[None, None, tuple[list[Finding], bool]]


def _misreading(judge: Judge) -> Generator[None, None, Finding | None]:
    """A wrong frame, unit of angle or axis."""
    given, impossibility = judge.as_given, judge.impossibility(judge.as_given)
    if len(given.eyes) < FEWEST_POINTS or not (impossibility or judge.has_head):
        return None
    tried = yield from other_readings(judge)
    rivals = [
        each
        for each in tried
        if (judge.is_possible(each[1]) if impossibility else judge.advantage(*each))
    ]
    if not rivals:
        return Finding("range", "wrong", f"as read, {impossibility}") if impossibility else None
    (best, evidence), *equals = best_of(rivals)
    symptom = f"as read, {impossibility or judge.advantage(best, evidence)}"
    # A frame that the sender or a profile states is not overruled.
    is_stated = best.code == "frame" and (judge.given.gaze.frame or judge.given.gaze.profile)
    tables = judge.readings.tables(best)
    is_plain = evidence.holds_often and evidence.holds_better_than(given)
    if best.is_decidable and is_plain and not is_stated:
        return Finding(best.code, "mendable", f"{symptom}. Plainly {best.cause}", tables)
    distinct = [(best, evidence)]
    for each in equals:
        if not any(np.array_equal(each[1].eyes, other.eyes) for _, other in distinct):
            distinct.append(each)
    causes = [
        reading.cause + f" (axes = {toml_value(reading.gaze.axes)})" * bool(reading.mirrored)
        for reading, _ in distinct[1:4]
    ]
    if not judge.has_head:
        causes.append('the gaze is in the world (frame = "world")')
    verdict = f"Probably {best.cause}"
    if causes:
        verdict = (
            f"It may be that {best.cause}, as the settings given suppose, or that "
            f"{', or that '.join(causes)}. Only a look at a known target tells"
        )
    return Finding(best.code, "wrong", f"{symptom}. {verdict}", tables, mirrored=best.mirrored)


def _mirror(judge: Judge, names: str, symptom: str, doubt: str = "") -> Finding:
    reading = judge.readings.mirror(names)
    text = f"as read, {symptom}, so {reading.cause}{doubt}"
    return Finding("axes", "wrong", text, judge.readings.tables(reading), mirrored=names)


def _crossed_eyes(judge: Judge) -> Finding | None:
    """A left eye that lies to the right of the other, which shows a mirror in a still head too."""
    rows = judge.excerpt.gaze_rows
    apart_m, diverge = (
        rows[key][:, RIGHT, 0] - rows[key][:, LEFT, 0] for key in ("origin", "direction")
    )
    known = np.isfinite(apart_m)
    if judge.given.gaze.frame == "world" or np.count_nonzero(known) < FEWEST_POINTS:
        return None
    is_crossed = _BETWEEN_EYES_M[0] < -np.median(apart_m[known]) < _BETWEEN_EYES_M[1]
    # Eyes converge. If they do as they are named, only their origins are amiss.
    if not is_crossed or np.median(diverge[known]) < 0:
        return None
    doubt = ", unless `left` and `right` are swapped"
    return _mirror(judge, "x", "the left eye lies to the right of the other", doubt)


def _outside_viewport(gaze: Signal) -> Finding | None:
    layout = gaze.reader.layout[0]
    for part in np.flatnonzero(layout["form"] == VIEWPORT):
        eye, values = gaze.reader.mapping.eyes[part], gaze.values[:, layout["column"][part, :2]]
        values = values[np.isfinite(gaze.rows()["direction"][:, part, 0])]
        assert eye
        edges = np.array([eye.viewport_x, eye.viewport_y])
        outside = np.abs(values - edges.mean(axis=1)) > np.abs(edges[:, 1] - edges[:, 0])
        if len(values) and outside.any(axis=1).mean() > 0.5:
            (left, low), (right, high) = np.quantile(values, [0.01, 0.99], axis=0)
            return Finding(
                "unit",
                "wrong",
                f"the gaze runs from {left:.4g} to {right:.4g} in x and from {low:.4g} to "
                f"{high:.4g} in y, far outside its viewport. For pixels from the top left, "
                "set viewport_x = [0, WIDTH] and viewport_y = [HEIGHT, 0]",
            )
    return None


def _unit_for(measured_m: float, usual_m: float, unit: LengthUnit) -> LengthUnit:
    """The unit that brings a length nearest to what is usual."""
    return min(METRES, key=lambda u: abs(math.log(measured_m * METRES[u] / METRES[unit] / usual_m)))


def _wrong_lengths(judge: Judge) -> Iterator[Finding]:
    gaze, head, readings = judge.given.gaze, judge.given.head, judge.readings
    offsets = judge.excerpt.gaze_rows["origin"][:, BOTH]
    if head and head.head:
        positions, rotations = judge.poses(head)
        lever, unit = (
            lever_m(judge.excerpt.gaze.times, positions, rotations, judge.excerpt.is_window),
            length_unit_of(head, True),
        )
        if lever and not _LEVER_M[0] < lever < _LEVER_M[1]:
            if (better := _unit_for(lever, 0.2, unit)) != unit:
                reading = readings.of_head("", length_unit=better)
                if gaze.frame == "world" and np.isfinite(offsets).any():
                    reading = Reading(
                        "", msgspec.structs.replace(gaze, length_unit=better), reading.head
                    )
                text = (
                    f"as read, the head sways {lever:.2g} m for each radian that it turns, where a "
                    f"neck gives about 0.1. Probably its position is in {better}, not {unit}"
                )
                yield Finding("unit", "wrong", text, readings.tables(reading))
            return
        offsets = offsets - positions if gaze.frame == "world" else offsets
    elif gaze.frame == "world" or judge.as_given.beyond_share > 0:
        return
    distances = np.linalg.norm(offsets[np.isfinite(offsets[:, 0])], axis=1)
    if len(distances) and (far_m := float(np.median(distances))) > _FARTHEST_EYE_M:
        text, unit = f"as read, gaze starts {far_m:.3g} m from the head", length_unit_of(gaze)
        better = _unit_for(far_m, _EYE_M, unit)
        if (
            gaze.frame != "world"
            and np.std(distances) < 0.2 * far_m
            and better != unit
            and far_m > 5
        ):
            tables = readings.tables(readings.of_gaze("", length_unit=better))
            yield Finding("unit", "wrong", f"{text}. Probably its origin is in {better}", tables)
        elif head and head.head and head.head.position is not None:
            yield Finding("frame", "poor", f"{text}; check the frame and unit of its `origin`")


def _is_camera_matrix(head: Signal) -> bool:
    layout = head.reader.layout[0]
    if layout["form"][0] != MATRIX:
        return False
    forward_up_side = head.values[:, layout["column"][0, :9]] * layout["factor"][0, :9]
    volumes = np.linalg.det(np.nan_to_num(forward_up_side).reshape(-1, 3, 3)[:, ::-1])
    return bool((volumes < 0).sum() > (volumes > 0).sum())


def check_in_steps(gaze: Signal, head: Signal | None, looks: Sequence[MarkerLook] = ()) -> Steps:
    """`check`, with a pause after each millisecond or so of work, for a live run."""
    mapping, source = gaze.reader.mapping, gaze.reader.description.gaze_source
    if mapping.check is False or (mapping.gaze_source or source) != "eyes" or len(gaze.times) < 2:
        return [], len(gaze.times) > 1
    findings = [Finding(code, "poor", text) for code, text in signal_faults(gaze)]
    if better := without_placeholders(gaze):
        text = "gaze leaps to one exact value along an axis and rests there, which is a lost eye"
        tables = [table_for(gaze.reader, better)]
        return [*findings, Finding("placeholder", "mendable", text, tables)], False
    yield
    judge = Judge(gaze, head)
    # Unlike head turns, markers tell a mirrored eye from a mirrored head.
    if names := "".join(axis for axis, wrong in mirrored_at_markers(looks).items() if wrong):
        return [*findings, _mirror(judge, names, "looks land opposite the markers")], True
    yield
    wrong = _outside_viewport(judge.excerpt.gaze) or (yield from _misreading(judge))
    if wrong := wrong or (None if judge.is_settled and judge.has_head else _crossed_eyes(judge)):
        return [*findings, wrong], False
    findings += _wrong_lengths(judge)
    if judge.excerpt.head and _is_camera_matrix(judge.excerpt.head):
        text = (
            "the head's matrix is a mirror, as a camera's is, so its third column is read reversed"
        )
        findings.append(Finding("camera_matrix", "mended", text))
    if judge.as_given.stuck_share > _STUCK_SHARE:
        text = (
            "the eye stays in one place while the head looks around, so looks follow the head "
            'alone. If the app sends the head\'s direction as gaze, set gaze_source = "head"'
        )
        findings.append(Finding("stuck", "poor", text))
    elif judge.as_given.beyond_share > BEYOND_SHARE:
        text = (
            f"{judge.as_given.beyond_share:.0%} of the gaze lies further out than an eye turns; "
            'if it is in the world, set frame = "world"'
        )
        findings.append(Finding("range", "poor", text))
    return findings, judge.is_settled and len(judge.as_given.eyes) >= FEWEST_POINTS


def check(gaze: Signal, head: Signal | None, looks: Sequence[MarkerLook] = ()) -> list[Finding]:
    """All that is implausible in one headset's gaze and head, and its looks at markers."""
    steps = check_in_steps(gaze, head, looks)
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return list(end.value[0])
