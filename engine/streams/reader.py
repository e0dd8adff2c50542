"""Reads a stream's samples as gaze or head rows, by compiling its mapping into a layout."""

import math
import sys
from dataclasses import dataclass, field

import numpy as np

from gazecue.engine.errors import InputError
from gazecue.engine.fields import Role
from gazecue.engine.geometry.axes import INTO_ENGINE, Axes
from gazecue.engine.samples import BOTH, GAZE, HEAD, LEFT, RIGHT, Floats, Row, Rows, blank
from gazecue.engine.streams import layout as forms
from gazecue.engine.streams.channels import find_channel, find_channels
from gazecue.engine.streams.conditions import bounds, is_word
from gazecue.engine.streams.description import StreamDescription
from gazecue.engine.streams.layout import CONFIDENCE, LAYOUT, PLACE, read_gaze_rows, read_head_rows
from gazecue.engine.streams.mapping import (
    CHANNEL_COUNTS,
    AxesChoice,
    EyeMapping,
    HeadMapping,
    LengthUnit,
    Pointing,
    StreamMapping,
)

EYES = ("both", "left", "right")

METRES: dict[LengthUnit, float] = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_AXES = INTO_ENGINE | {
    "sranipal": Axes((0, 1, 2), (-1, 1, 1), 0.001),
    "pupil": Axes((0, 1, 2), (1, -1, 1), 0.001),
}
_UNREAL_ANGLE_SIGNS = (-1, 1, -1)  # its pitch and roll run against its own handedness
_BLOCK_ROWS = 4096  # so that a long recording is never copied whole as float64
_ANGLES = ("pitch", "yaw", "roll")
_COLUMN_FIELDS = ("column", "term_column", "extra_column")
# Trackers send 0 or -1 for a pupil that they cannot see, and -1 for an unknown openness.
_LEAST_EXTRA = {"pupil_mm": sys.float_info.min, "openness": 0.0}

Conversion = tuple[int, float, float]  # a number is values[column] * factor + shift


@dataclass(eq=False)
class StreamReader:
    """Reads one stream in one role. Raises `InputError` if the mapping does not fit it."""

    description: StreamDescription
    role: Role
    mapping: StreamMapping
    layout: Rows = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.layout = _compile_layout(self.description, self.role, self.mapping)
        # A layout remembers the gap between the eyes, so `layout` stays unused for others to copy.
        self._running_layout = self.layout.copy()

    @property
    def profile(self) -> str:
        return self.mapping.profile or "custom"

    def rows(self, times: Floats, values: Floats) -> Rows:
        """The next samples as GAZE or HEAD rows."""
        width = len(self.description.held) or self.description.channel_count
        values = np.asarray(values).reshape(len(times), width)
        rows = blank(GAZE if self.role == "gaze" else HEAD, times)
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            self.fill(rows[block], np.ascontiguousarray(values[block], np.float64))
        return rows

    def fill(self, rows: Rows, values: Floats) -> None:
        """Read the next samples into blank rows."""
        read = read_gaze_rows if self.role == "gaze" else read_head_rows
        read(self._running_layout, values, rows)

    def columns(self) -> set[int]:
        """The places in a sample that are read."""
        return {int(column) for key in _COLUMN_FIELDS for column in self.layout[key].flat} - {-1}


def axes_of(choice: AxesChoice | None, unit: LengthUnit | None) -> Axes:
    """The conversion into the engine's axes that a mapping's `axes` and `length_unit` ask for."""
    if isinstance(choice, tuple):
        order = tuple("xyz".index(axis[-1].lower()) for axis in choice)
        axes = Axes(order, tuple(-1 if "-" in axis else 1 for axis in choice), 1.0)
    else:
        axes = _AXES[choice or "unity"]
    return Axes(axes.order, axes.signs, METRES[unit]) if unit else axes


def _vector_conversions(columns: list[int], axes: Axes, factor: float) -> list[Conversion]:
    return [
        (columns[a], sign * factor, 0.0) for a, sign in zip(axes.order, axes.signs, strict=True)
    ]


def _pointing_conversions(
    part: Pointing, columns: list[int], axes: Axes, unreal: bool
) -> list[Conversion]:
    """How each number of an orientation is computed from its channel."""
    turn_signs = axes.rotation((1, 1, 1, 1))
    if part.form == "quaternion":
        if len(columns) == 3:
            columns = [*columns, -1]
        elif part.quaternion_order == "wxyz":
            columns = columns[1:] + columns[:1]
        return [(columns[a], s, 0.0) for a, s in zip((*axes.order, 3), turn_signs, strict=True)]
    if part.form == "angles":
        radians = math.pi / 180 if part.angle_unit == "deg" else 1.0
        signs = _UNREAL_ANGLE_SIGNS if unreal else turn_signs
        return [(c, signs[i] * part.angle_signs[i] * radians, 0.0) for i, c in enumerate(columns)]
    if part.form == "matrix":
        forward, up, side = (
            _vector_conversions(columns[axes.order[axis] :: 4], axes, axes.signs[axis])
            for axis in (2, 1, 0)
        )
        return forward + up + side + _vector_conversions(columns[3::4], axes, axes.scale)
    if isinstance(part, EyeMapping) and part.form == "viewport" and part.field_of_view_deg:
        conversions = []
        edges = (part.viewport_x, part.viewport_y)
        for column, (low, high), view_deg in zip(
            columns, edges, part.field_of_view_deg, strict=True
        ):
            factor = 2 * math.tan(math.radians(view_deg / 2)) / (high - low)
            conversions.append((column, factor, -factor * (low + high) / 2))
        return [*conversions, (-1, 0.0, 1.0)]
    return _vector_conversions(columns, axes, axes.scale if part.form == "point" else 1.0)


def _set_conversions(layout: Row, index: int, start: int, conversions: list[Conversion]) -> None:
    for name, numbers in zip(
        ("column", "factor", "shift"), zip(*conversions, strict=True), strict=True
    ):
        layout[name][index, start : start + len(conversions)] = numbers


def _set_no_data_rules(
    layout: Row, index: int, part: Pointing, description: StreamDescription
) -> None:
    rules = [({channel: value}, False) for channel, value in part.valid_if.items()]
    rules += [(rule, True) for rule in part.no_data_if if rule]
    stored_as = np.float32 if description.channel_format == "float32" else np.float64
    term = 0
    for rule, within in rules:
        for channel, condition in rule.items():
            if is_word(condition) and not description.is_log:
                raise InputError(f"its channel {channel} holds numbers, never {condition!r}")
            layout["term_column"][index, term] = find_channel(description, channel, EYES[index])
            layout["term_bounds"][index, term] = np.array(bounds(condition), stored_as)
            layout["term_within"][index, term] = within
            term += 1
        layout["term_ends_rule"][index, term - 1] = True
    layout["terms"][index] = term


def _set_extra_channels(
    layout: Row, mapping: StreamMapping, description: StreamDescription
) -> None:
    for index, (name, extra) in enumerate((mapping.channels or {}).items()):
        pair = zip(extra, EYES[1:], strict=True) if isinstance(extra, tuple) else [(extra, "both")]
        layout["extra_column"][index] = [find_channel(description, *each) for each in pair]
        layout["extra_least"][index] = _LEAST_EXTRA.get(name, -sys.float_info.max)


def _point_at_held(layout: Row, held: tuple[int, ...]) -> None:
    """Change a layout's channels into their places in a sample that holds only some."""
    is_paired = len(set(held)) < len(held)
    if is_paired and (layout["column"][BOTH, :2] == layout["column"][LEFT, :2]).all():
        layout["form"][BOTH] = forms.ABSENT  # those columns hold one eye at a time
    last = {channel: place for place, channel in enumerate(held)} | {-1: -1}
    first = {channel: held.index(channel) for channel in held} | {-1: -1}
    for key in _COLUMN_FIELDS:
        for at, channel in np.ndenumerate(layout[key]):
            is_right = at[1] == 1 if key == "extra_column" else at[0] == RIGHT
            layout[key][at] = (last if is_right else first)[int(channel)]


def _compile_layout(description: StreamDescription, role: Role, mapping: StreamMapping) -> Rows:
    layouts = np.zeros(1, LAYOUT)
    layout = layouts[0]
    for key in _COLUMN_FIELDS:
        layout[key] = -1
    if role == "gaze":
        _set_extra_channels(layout, mapping, description)
    layout["shift"][:, CONFIDENCE] = np.nan
    layout["in_world"] = mapping.frame == "world"
    parts = {"gaze": mapping.eyes, "head": (mapping.head,), "scene": ()}[role]
    for index, part in enumerate(parts):
        if part is None:
            continue
        eye, choice, unit = EYES[index], mapping.axes, mapping.length_unit
        if isinstance(part, HeadMapping):
            choice, unit = mapping.head_axes
            position, layout["tilt_rad"] = part.position, math.radians(part.tilt_deg)
        else:
            position = part.origin
            layout["min_confidence"][index] = part.min_confidence
            if part.confidence is not None:
                column = find_channel(description, part.confidence, eye)
                _set_conversions(layout, index, CONFIDENCE, [(column, 1.0, 0.0)])
            if layout["in_world"] and part.form == "viewport":
                raise InputError('a viewport moves with the head, so its frame cannot be "world"')
            if layout["in_world"] and part.form == "point" and position is None:
                raise InputError("a point in the world needs an origin to be seen from")
        axes = axes_of(choice, unit)
        count = CHANNEL_COUNTS[part.form][-1]
        columns = find_channels(description, getattr(part, part.form), count, eye)
        layout["form"][index] = getattr(forms, part.form.upper())
        layout["angle_order"][index] = [_ANGLES.index(angle) for angle in part.angle_order]
        _set_conversions(
            layout, index, 0, _pointing_conversions(part, columns, axes, choice == "unreal")
        )
        if position is not None:
            columns = find_channels(description, position, 3, eye)
            _set_conversions(layout, index, PLACE, _vector_conversions(columns, axes, axes.scale))
        _set_no_data_rules(layout, index, part, description)
    if description.held:
        _point_at_held(layout, description.held)
    return layouts
