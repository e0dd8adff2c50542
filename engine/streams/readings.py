"""The other ways in which the same channels could be read: another frame, unit or set of axes."""

import dataclasses
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from gazecue.engine.streams.mapping import AxesChoice, LengthUnit, Pointing, StreamMapping
from gazecue.engine.streams.reader import METRES, StreamReader, axes_of

SettingsTable = dict[str, Any]  # one [[streams]] table

_EYE_KEYS = ("gaze", "left", "right")
_NAMED_AXES: dict[AxesChoice, str] = {
    "unity": "Unity's axes",
    "openxr": "OpenXR's axes",
    "unreal": "Unreal's axes",
    ("x", "z", "y"): "axes with z up and y forward",
    ("-y", "z", "x"): "axes with z up, x forward and y to the left",
}
_MIRRORS = {
    "x": "mirrored in x",
    "y": "mirrored in y",
    "xz": "turned half a circle (x and z reversed)",
    "z": "mirrored in z",
    "xy": "mirrored in x and y",
    "yz": "reversed in y and z",
    "xyz": "reversed",
}


@dataclass(frozen=True)
class Reading:
    """A mapping for the gaze and one for the head, and how they differ from those in use."""

    cause: str
    gaze: StreamMapping
    head: StreamMapping | None
    code: str = "axes"
    # Whether evidence can single it out. A mirrored eye and a mirrored head look alike.
    is_decidable: bool = False
    mirrored: str = ""  # the engine's axes along which it reverses the gaze


def length_unit_of(mapping: StreamMapping, of_head: bool = False) -> LengthUnit:
    axes, unit = mapping.head_axes if of_head else (mapping.axes, mapping.length_unit)
    return next(name for name, metres in METRES.items() if metres == axes_of(axes, unit).scale)


def mirrored(mapping: StreamMapping, names: str) -> AxesChoice:
    """A mapping's axes, with these of the engine's reversed."""
    axes = axes_of(mapping.axes, None)
    x, y, z = (
        "-" * ((sign < 0) != (name in names)) + "xyz"[source]
        for name, source, sign in zip("xyz", axes.order, axes.signs, strict=True)
    )
    return x, y, z


class Readings:
    """Makes other readings of one headset's streams, of which gaze and head may be one."""

    def __init__(self, gaze: StreamReader, head: StreamReader | None) -> None:
        self._readers = gaze, head
        self._gaze, self._head = gaze.mapping, head.mapping if head else None
        self._is_shared = head is not None and head.description is gaze.description

    def of_gaze(
        self, cause: str, code: str = "axes", decidable: bool = False, **changes: Any
    ) -> Reading:
        """A reading that changes the gaze and leaves the head as it is."""
        mapping = self._gaze
        if (
            "axes" in changes
            and axes_of(changes["axes"], None).scale != axes_of(mapping.axes, None).scale
        ):
            changes["length_unit"] = length_unit_of(mapping)
        if self._is_shared and mapping.head and {"axes", "length_unit"} & {*changes}:
            axes, unit = mapping.head_axes
            changes["head"] = replace(mapping.head, axes=axes or "unity", length_unit=unit)
        return Reading(cause, replace(mapping, **changes), self._head, code, decidable)

    def of_head(
        self, cause: str, code: str = "axes", decidable: bool = False, **changes: Any
    ) -> Reading:
        """A reading that changes keys of the head's table."""
        assert self._head
        assert self._head.head
        head = replace(self._head, head=replace(self._head.head, **changes))
        return Reading(cause, self._gaze, head, code, decidable)

    def likeliest(self) -> Iterator[Reading]:
        """The other frame, then the mirrors in x and in y."""
        if self._gaze.frame == "world":
            yield self.of_gaze("the gaze is relative to the head", "frame", True, frame="head")
        else:
            yield self.of_gaze("the gaze is in the world already", "frame", True, frame="world")
        yield from map(self.mirror, "xy")

    def head_forms(self) -> Iterator[Reading]:
        """The head's angles in another unit, or its quaternion in another order."""
        if self._head and self._head.head:
            for cause, changes in _other_forms(self._head.head):
                yield self.of_head(f"the head's {cause}", "unit", True, **changes)

    def mirror(self, names: str) -> Reading:
        # A viewport has no axes but its edges.
        changes: dict[str, Any] = {
            key: replace(
                eye,
                **{f"viewport_{n}": getattr(eye, f"viewport_{n}")[::-1] for n in {*names} - {"z"}},
            )
            for key in _EYE_KEYS
            if (eye := getattr(self._gaze, key)) and eye.viewport
        } or {"axes": mirrored(self._gaze, names)}
        reading = self.of_gaze(f"the gaze is {_MIRRORS[names]}", **changes)
        return dataclasses.replace(reading, mirrored=names)

    def others(self) -> Iterator[Reading]:
        """The rest, with the commonest mistakes first."""
        gaze, head = self._gaze, self._head
        eyes = {key: eye for key in _EYE_KEYS if (eye := getattr(gaze, key))}
        for cause, changes in _other_forms(next(iter(eyes.values()))):
            changed = {
                key: replace(eye, **changes)
                for key, eye in eyes.items()
                if eye.form == next(iter(eyes.values())).form
            }
            yield self.of_gaze(f"the eye's {cause}", "unit", head is not None, **changed)
        yield from self.head_forms()
        # Mirrors are commoner than axes in another order, and OpenXR gives no head as angles.
        mirrors_before = "openxr" if head and head.head and head.head.angles else "unreal"
        for axes, name in _NAMED_AXES.items():
            if axes == mirrors_before:
                yield from map(self.mirror, [*_MIRRORS][2:])
            if head and head.head:
                both = replace(head, axes=axes, head=replace(head.head, axes=None))
                yield Reading(f"gaze and head are in {name}", replace(gaze, axes=axes), both)
            yield self.of_gaze(f"the gaze is in {name}", axes=axes)
        if head:
            for axes, name in _NAMED_AXES.items():
                yield self.of_head(f"the head is in {name}", axes=axes)

    def tables(self, reading: Reading) -> list[SettingsTable]:
        """The settings that give a reading, when they follow those in use."""
        found: dict[str, SettingsTable] = {}
        for reader, mapping in zip(self._readers, (reading.gaze, reading.head), strict=True):
            if reader and mapping and mapping != reader.mapping:
                table = table_for(reader, mapping)
                found[table["name"]] = found.get(table["name"], {}) | table
        return list(found.values())


def _other_forms(part: Pointing) -> Iterator[tuple[str, dict[str, Any]]]:
    if part.form == "quaternion":
        order, place = ("wxyz", "first") if part.quaternion_order == "xyzw" else ("xyzw", "last")
        yield f"quaternion has w {place}", {"quaternion_order": order}
    elif part.form == "angles":
        unit, name = ("rad", "radians") if part.angle_unit == "deg" else ("deg", "degrees")
        yield f"angles are in {name}", {"angle_unit": unit}
        if isinstance(part.angles, str) or len(part.angles or ()) == 3:
            yield "angles are a quaternion without w", {"angles": None, "quaternion": part.angles}


def table_for(reader: StreamReader, mapping: StreamMapping) -> SettingsTable:
    """The table that changes a reader's mapping into this one."""
    old, new = msgspec.to_builtins(reader.mapping), msgspec.to_builtins(mapping)
    name = reader.description.name
    table = {"name": re.sub(r"\d+", "*", name) if reader.description.is_log else name}
    table |= {key: value for key, value in new.items() if value != old.get(key)}
    if table.keys() & {*_EYE_KEYS, "head"} and mapping.profile:
        # A table that maps channels starts from nothing, unless it names a profile.
        is_own = mapping.profile == "gazecue"
        table |= {k: v for k, v in new.items() if (k == "profile") != is_own}
    return table


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {toml_value(v)}" for key, v in value.items()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_value(key)


def as_toml(tables: list[SettingsTable]) -> str:
    """Tables as they stand in a settings file."""
    return "\n".join(
        "[[streams]]\n" + "".join(f"{key} = {toml_value(value)}\n" for key, value in table.items())
        for table in tables
    )
