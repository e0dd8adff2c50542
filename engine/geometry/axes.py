"""Converts between an app's axes and units and the engine's, which are Unity's in metres."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from gazecue.engine.messages import Mesh

Record = TypeVar("Record", bound=msgspec.Struct)


@dataclass(frozen=True)
class Axes:
    """A change of axes and units, with a method for each kind of geometric field.

    Component `i` of a converted direction is `signs[i] * vector[order[i]]`.
    """

    order: tuple[int, ...]
    signs: tuple[int, ...]
    scale: float

    def inverse(self) -> "Axes":
        order = tuple(self.order.index(axis) for axis in range(3))
        return Axes(order, tuple(self.signs[axis] for axis in order), 1 / self.scale)

    def stretch(self, vector: tuple[float, ...]) -> tuple[float, ...]:
        """Convert a scale factor for each axis, which has neither sign nor unit."""
        return tuple(vector[axis] for axis in self.order)

    def direction(self, vector: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sign * vector[axis] for sign, axis in zip(self.signs, self.order, strict=True))

    def position(self, vector: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(self.scale * value for value in self.direction(vector))

    def extent(self, vector: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(self.scale * value for value in self.stretch(vector))

    def length(self, value: float) -> float:
        return self.scale * value

    def rotation(self, quaternion: tuple[float, ...]) -> tuple[float, ...]:
        # A mirror reverses the sense of every turn.
        is_cyclic = (self.order[1] - self.order[0]) % 3 == 1
        sense = self.signs[0] * self.signs[1] * self.signs[2] * (1 if is_cyclic else -1)
        return (*(sense * value for value in self.direction(quaternion)), quaternion[3])

    def convert(self, record: Record) -> Record:
        """A copy of a message or event with each geometric field converted."""
        if self == UNITY:
            return record
        if isinstance(record, Mesh):  # its vertices convert as it is built
            name = next(name for name, axes in INTO_ENGINE.items() if axes == self)
            return record if record.axes else msgspec.structs.replace(record, axes=name)
        changes = {}
        for name, kind in _geometric_fields(type(record)):
            value = getattr(record, name)
            if value is not None and (kind == "length" or not isinstance(value, int | float)):
                changes[name] = self._converter(kind)(value)
        return msgspec.structs.replace(record, **changes) if changes else record

    def _converter(self, kind: str) -> Callable[[Any], Any]:
        if kind == "record":
            return self.convert
        if kind == "records":
            return lambda records: type(records)(map(self.convert, records))
        converter: Callable[[Any], Any] = getattr(self, kind)
        return converter


UNITY = Axes((0, 1, 2), (1, 1, 1), 1.0)
INTO_ENGINE: dict[str, Axes] = {
    "unity": UNITY,
    "openxr": Axes((0, 1, 2), (1, 1, -1), 1.0),
    "unreal": Axes((1, 2, 0), (1, 1, 1), 0.01),
}


def _kind(field_type: inspect.Type) -> str | None:
    """The method of `Axes` that converts a field of this type, or "record" or "records"."""
    if isinstance(field_type, inspect.Metadata):
        return (field_type.extra_json_schema or {}).get("title") or _kind(field_type.type)
    if isinstance(field_type, inspect.UnionType):
        return next(filter(None, map(_kind, field_type.types)), None)
    if isinstance(field_type, inspect.ListType | inspect.VarTupleType):
        return "records" if _kind(field_type.item_type) == "record" else None
    return "record" if isinstance(field_type, inspect.StructType) else None


@functools.cache
def _geometric_fields(record_type: type) -> list[tuple[str, str]]:
    described = inspect.type_info(record_type)
    assert isinstance(described, inspect.StructType)
    return [(field.name, kind) for field in described.fields if (kind := _kind(field.type))]
