"""Sorts an unknown log's columns into vectors and angles, by their labels and their values."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl

from gazecue.engine.errors import InputError
from gazecue.engine.samples import Floats
from gazecue.engine.streams.layout import UNIT_TOLERANCE
from gazecue.recordings.formats.cells import Table
from gazecue.recordings.formats.delimited import as_written

_ANGLE_NAMES = {"pitch": "x", "elevation": "x", "yaw": "y", "azimuth": "y", "roll": "z"}
_SIDES = {"left": "left", "l": "left", "right": "right", "r": "right"}


def words_of(label: str) -> list[str]:
    """The words of a label, in lower case: GazeDir_L.x gives gaze, dir, l, x."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", label)]


def side_of(words: list[str] | tuple[str, ...]) -> str:
    """The key of the eye that a label names."""
    return next((_SIDES[word] for word in words if word in _SIDES), "gaze")


@dataclass(frozen=True)
class Group:
    """Columns that make one vector, quaternion, matrix or set of angles."""

    words: tuple[str, ...]  # that their labels share
    labels: list[str]  # in the order x, y, z, w, or pitch, yaw, roll, or of their numbers
    values: Floats  # the rows in which all are known, and not all zero
    is_angles: bool  # by name

    def is_named(self, pattern: str) -> bool:
        return re.search(pattern, " ".join(self.words)) is not None

    @property
    def is_unit(self) -> bool:
        lengths = np.linalg.norm(self.values, axis=1)
        is_near = np.abs(lengths - 1) < UNIT_TOLERANCE
        return not self.is_angles and len(lengths) > 0 and bool(is_near.mean() > 0.6)


def numeric_columns(table: Table) -> dict[str, Floats]:
    """The columns that hold numbers, and whose labels single them out."""
    found = {}
    for name in table.cells.columns:
        if as_written(name) != name:
            continue
        try:
            found[name] = table.numbers(name).to_numpy()
        except InputError:  # if it is chosen for all that, reading it names the faulty cell
            numbers = table.cells[name].str.replace(",", ".").cast(pl.Float64, strict=False)
            if numbers.count() > 0.9 * table.cells[name].count():
                found[name] = numbers.to_numpy()
    return found


def _component(label: str) -> tuple[tuple[str, ...], bool, str] | None:
    """A label's other words, whether it names an angle, and its axis."""
    words = words_of(label)
    for place, word in reversed(list(enumerate(words))):
        others = (*words[:place], *words[place + 1 :])
        if word in _ANGLE_NAMES or word in ("x", "y", "z", "w"):
            return others, word in _ANGLE_NAMES, _ANGLE_NAMES.get(word, word)
    if words and words[-1][-1] in "xyzw":  # such as gx, or dirx
        return (*words[:-1], words[-1][:-1]), False, words[-1][-1]
    if numbered := re.fullmatch(r"(.*?)((?: \d+)+| [a-d])", " ".join(words)):  # m_0_3, RotationA
        return (*numbered[1].split(), "#"), False, numbered[2].replace(" ", "").zfill(4)
    return None


def groups_of(columns: dict[str, Floats]) -> list[Group]:
    by_stem: dict[tuple[tuple[str, ...], bool], dict[str, str]] = defaultdict(dict)
    for label in columns:
        if component := _component(label):
            by_stem[component[:2]][component[2]] = label
    groups = []
    for (words, is_angles), by_axis in by_stem.items():
        is_numbered = words[-1:] == ("#",)
        axes = sorted(by_axis) if is_numbered else [axis for axis in "xyzw" if axis in by_axis]
        if len(axes) in (3, 4, 12, 16) if is_numbered else "".join(axes) in ("xy", "xyz", "xyzw"):
            labels = [by_axis[axis] for axis in axes]
            values = np.column_stack([columns[label] for label in labels])
            values = values[np.isfinite(values).all(axis=1) & values.any(axis=1)]
            if len(values):
                groups.append(Group(words[: len(words) - is_numbered], labels, values, is_angles))
    return groups
