"""The mappings that an unknown log's labels and values allow, before any is tried."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from gazecue.engine.samples import Floats
from gazecue.engine.streams.readings import SettingsTable
from gazecue.recordings.formats.cells import Table
from gazecue.recordings.formats.delimited import as_written
from gazecue.recordings.reading.column_groups import (
    Group,
    groups_of,
    numeric_columns,
    side_of,
    words_of,
)
from gazecue.recordings.reading.csv_log import PER_SECOND
from gazecue.recordings.reading.row_kinds import blink_condition

_HEAD = r"head|hmd|cam|helmet"
_EYE = r"gaze|eye|^g$"
_NEITHER = r"hand|controller|foot|avatar|target|object|scale|gyro|accel|screen|\bup\b"
_PLACE = r"pos|\bori\b|origin|loc|cent|^[pt]$"
_ROTATION = r"rot|euler|angle|orient|quat|^[qr]$"
_FLAT = r"gaze|eye|^g?$|norm|viewport|screen"
_VIEW_DEG = 100.0
_USUAL_HZ = (8.0, 2500.0)
_MOST_CHOICES = 3
_NAMED = {
    "object": r"object|\bhit\b|aoi|collider|focus|target",
    "subject_column": r"^(subject|participant|ppid|user)( (id|name|number|no))?$",
    "trial": r"^trial( (id|name|num|number|no|index))?$",
    "condition": r"^condition( (id|name))?$",
}


def _named(labels: list[str], pattern: str) -> list[str]:
    return [label for label in labels if re.search(pattern, " ".join(words_of(label)))]


def _time(table: Table, numbers: dict[str, Floats]) -> SettingsTable | None:
    """The column of stamps that ticks most finely, with the unit that gives a tracker's rate."""
    named = _named(table.cells.columns, r"time|stamp|tick|^t\b|^ts$|^sec")
    found = []
    for label in named or list(numbers)[:1]:
        if label not in numbers:
            if table.cells[label].str.contains(r"\d:\d\d:\d\d").all():
                found.append((0.0, label, "clock"))
            continue
        stamps = numbers[label][np.isfinite(numbers[label])]
        steps = np.diff(stamps)
        if not (steps > 0).any() or (steps < 0).mean() > 0.2:
            continue
        is_ticks = re.search(r"(?i)tick|100 ?ns", label) or 6e17 < stamps[0] < 7e17
        units = ["ticks"] if is_ticks else [unit for unit in PER_SECOND if unit != "ticks"]
        step = np.quantile(steps[steps > 0], 0.75)
        fitting = [
            unit for unit in units if _USUAL_HZ[0] <= PER_SECOND[unit] / step <= _USUAL_HZ[1]
        ]
        found += [(round((steps > 0).mean(), 1), label, unit) for unit in fitting]
    best = max(found, key=lambda each: each[0], default=None)
    return {"time": best[1], "time_unit": best[2]} if best else None


def _is_flat(group: Group) -> bool:
    return len(group.labels) == 2 and not group.is_angles


def _matrices(group: Group) -> Iterator[dict[str, Any]]:
    """Its columns in the order of rows, and of columns, wherever that gives a pose."""
    places = np.arange(len(group.labels))
    for order in (places.reshape(-1, 4), places.reshape(4, -1).T):
        matrices = group.values[:, order]
        lengths = np.linalg.norm(matrices[:, :3, :3], axis=1).prod(axis=1)
        is_square = np.abs(np.linalg.det(matrices[:, :3, :3])) > 0.98 * lengths
        if is_square.mean() > 0.9 and not matrices[:, 3:, :3].any():
            yield {"matrix": [group.labels[place] for place in order.flat]}


def _flat_gaze(group: Group) -> dict[str, Any]:
    """2D gaze, by the range of its values. A viewport's field of view is only a usual one."""
    if group.is_named(r"\bdeg|\brad|angle"):
        unit = {"angle_unit": "rad"} if group.is_named(r"\brad") else {}
        return {"angles": group.labels[::-1], "angle_signs": [-1, 1, 1]} | unit
    (low, middle, high), view_deg = np.quantile(group.values, [0.05, 0.5, 0.95], axis=0), _VIEW_DEG
    edges = [[-1, 1], [-1, 1]] if low.min() < -0.05 else [[0, 1], [0, 1]]
    if high.max() > 2 and middle.min() > 10:  # pixels from the top left, round the usual gaze
        width, height = (int(round(2 * each, -1)) for each in middle)
        edges = [[0, width], [height, 0]]
        view_deg = scaled_view_deg(_VIEW_DEG, height / width)
    return {
        "viewport": group.labels,
        "viewport_x": edges[0],
        "viewport_y": edges[1],
        "field_of_view_deg": [_VIEW_DEG, view_deg],
    }


def scaled_view_deg(view_deg: float, factor: float) -> float:
    """The field of view of a viewport that is this many times as wide."""
    return round(math.degrees(2 * math.atan(factor * math.tan(math.radians(view_deg / 2)))), 1)


def _pointing(group: Group) -> Iterator[dict[str, Any]]:
    """The ways in which a group could be an orientation."""
    is_small = np.abs(group.values).max() <= 2 * np.pi
    if len(group.labels) > 4:
        yield from _matrices(group)
    elif _is_flat(group):
        yield _flat_gaze(group)
    elif group.is_unit and (len(group.labels) == 4 or not group.is_named(f"{_PLACE}|{_ROTATION}")):
        yield {"quaternion" if len(group.labels) == 4 else "direction": group.labels}
    elif group.is_angles or (len(group.labels) == 3 and group.is_named(_ROTATION)):
        if not group.is_angles and np.linalg.norm(group.values, axis=1).max() <= 1:
            yield {"quaternion": group.labels}
        angles: dict[str, Any] = {"angles": group.labels}
        if group.is_named(r"\brad") or (is_small and not group.is_named(r"\bdeg")):
            angles["angle_unit"] = "rad"
        if "elevation" in group.labels[0].lower():
            angles["angle_signs"] = [-1, 1, 1]
        yield angles


def _validity(table: Table, numbers: dict[str, Floats], side: str) -> dict[str, Any]:
    """The keys by which one eye's lost samples are known."""
    labels = [label for label in table.cells.columns if side_of(words_of(label)) == side]
    valid_if: dict[str, Any] = {}
    for label in _named(labels, r"valid|status|has value|worn|tracked")[:1]:
        cells = table.words(label).drop_nulls()
        if label in numbers and set(np.unique(np.nan_to_num(numbers[label]))) == {0, 1}:
            valid_if[label] = 1
        elif 1 < cells.n_unique() < 9 and not re.search("(?i)calib|dist", label):
            commonest = cells.mode().sort()[-1]
            valid_if[as_written(label)] = int(commonest) if commonest.isdecimal() else commonest
    if side == "gaze":
        valid_if |= blink_condition(table)
    keys: dict[str, Any] = {"valid_if": valid_if} if valid_if else {}
    for label in _named([label for label in labels if label in numbers], "confidence")[:1]:
        if 0.6 <= np.nanmedian(numbers[label]) <= 1:
            keys |= {"confidence": label, "min_confidence": 0.6}
    return keys


def _eye_choices(
    groups: list[Group], table: Table, numbers: dict[str, Floats]
) -> list[SettingsTable]:
    by_side: dict[str, list[dict[str, Any]]] = {"gaze": [], "left": [], "right": []}
    for group in sorted(groups, key=lambda g: (not g.is_named(_EYE), not g.is_unit)):
        side = side_of(group.words)
        ours = [g for g in groups if side_of(g.words) == side and g.is_named(_PLACE)]
        origins = [g.labels for g in ours if g.is_named(f"{_EYE}|ori") and len(g.labels) == 3]
        keys = _validity(table, numbers, side) | ({"origin": origins[0]} if origins else {})
        by_side[side] += [pointing | keys for pointing in _pointing(group)]
    pairs = [
        {"left": a, "right": b} for a, b in zip(by_side["left"], by_side["right"], strict=False)
    ]
    single = [{side: eye} for side in ("left", "right") for eye in by_side[side]]
    return [{"gaze": eye} for eye in by_side["gaze"][:_MOST_CHOICES]] + (pairs or single)[:1]


def _extras(table: Table, numbers: dict[str, Floats]) -> SettingsTable:
    """The columns of objects, subjects, trials and pupils."""
    labels = [label for label in table.cells.columns if as_written(label) == label]
    texts = [label for label in labels if label not in numbers and f"{label}.x" not in labels]
    found: SettingsTable = {
        key: label
        for key, pattern in _NAMED.items()
        for label in _named(texts if key == "object" else labels, pattern)[:1]
    }
    trials = {"name": found.pop("trial", None), "condition": found.pop("condition", None)}
    if trials["name"]:
        found["trials"] = {key: label for key, label in trials.items() if label}
    channels = {}
    for name, pattern, low, high in (("pupil_mm", "pupil", 1.5, 9), ("openness", "open", 0.5, 1)):
        known = [label for label in _named(list(numbers), pattern) if (numbers[label] > 0).any()]
        fitting = [c for c in known if low <= np.median(numbers[c][numbers[c] > 0]) <= high]
        if len(fitting) in (1, 2):
            channels[name] = fitting if fitting[1:] else fitting[0]
    return found | ({"channels": channels} if channels else {})


def possible_tables(table: Table) -> list[SettingsTable]:
    """Tables for a log whose vectors are split, likeliest first. None names a frame or axes."""
    numbers = numeric_columns(table)
    time = _time(table, numbers)
    found = groups_of(numbers)
    groups = [
        g for g in found if not _is_flat(g) and (g.is_named(_HEAD) or not g.is_named(_NEITHER))
    ]
    # A rotation that nothing names is the head's, if something else can be the gaze.
    unnamed = [
        g for g in groups if not g.is_named(f"{_EYE}|{_HEAD}") and side_of(g.words) == "gaze"
    ]
    turns = [g for g in unnamed if any("direction" not in each for each in _pointing(g))]
    heads = [g for g in groups if g.is_named(_HEAD) and not g.is_named(_EYE)]
    eyes = [g for g in groups if not any(g is each for each in heads + turns)]
    flat = [g for g in found if _is_flat(g) and g.is_named(_FLAT) and not g.is_named("cent|size")]
    # Two angles beside 2D gaze say the same, and say it better.
    flat = [] if any(len(g.labels) == 2 for g in turns) else flat
    eye_choices = _eye_choices(eyes, table, numbers) or _eye_choices(flat, table, numbers)
    if eye_choices:
        heads += turns + [g for g in unnamed if g.is_named("pos")]
    else:
        eye_choices = _eye_choices(eyes + turns, table, numbers)
    places = [g.labels for g in heads if g.is_named(_PLACE) and len(g.labels) == 3]
    position = {"position": places[0]} if places else {}
    poses = [{"head": each | position} for group in heads for each in _pointing(group)]
    # So may a direction be, which only head turns can confirm.
    forwards = [{"head": each | position} for g in unnamed for each in _pointing(g)]
    if not time:
        return []
    extras = _extras(table, numbers)
    return [
        time | eye | pose | extras
        for eye in eye_choices
        for pose in (poses or [{}, *forwards])[:_MOST_CHOICES]
        if not pose or all(_labels(pose["head"]) != _labels(each) for each in eye.values())
    ]


def _labels(part: dict[str, Any]) -> list[str]:
    """The columns of an eye's or a head's orientation."""
    return list(next(iter(part.values())))
