"""How objects appear from a viewpoint: the model's features, and where a monitor draws them."""

import math
from typing import NamedTuple

from gazecue.engine.fields import Quaternion, Vector
from gazecue.engine.geometry.directions import Index, patch_at
from gazecue.engine.geometry.meshes import EVEN_POINTS, SAMPLES
from gazecue.engine.geometry.shapes import (
    MESH,
    NO_SHAPE,
    angular_size_deg,
    bound_span,
    is_hit,
    nearest_on_bound,
    nearest_spot,
    sample_point,
    subtended_deg,
)
from gazecue.engine.geometry.shares import ASKED, ask_shares, follow_changes
from gazecue.engine.geometry.table import Slots
from gazecue.engine.geometry.vectors import (
    FORWARD,
    add,
    angle_deg,
    dot,
    heading,
    inverse,
    length,
    quaternion,
    rotate,
    scaled,
    subtract,
    unit,
    vector,
    yaw_pitch_deg,
)
from gazecue.engine.geometry.visibility import gather_in_front, sees_along
from gazecue.engine.kernel import kernel, step
from gazecue.engine.samples import Floats, Row, Rows

CURRENT = -2
_WIDE = 0.5  # the sine of the angular radius from which an object's centre says little of it
_EXACT_DEG = 5.0  # within this of gaze a mesh's edge is its own, and beyond it its box's


class Appearance(NamedTuple):
    """How one object appears. The fields up to `in_view` are `Candidate`'s, in its order."""

    eccentricity_deg: float
    size_deg: float
    depth_m: float
    edge_deg: float
    yaw_deg: float
    pitch_deg: float
    in_view: float  # it is visible, and some of it shows in the field of view
    in_field: float  # within the field of view, hidden or not
    width_deg: float
    height_deg: float
    distance_m: float
    shown: float  # the share that nothing hides, or would if it were visible


APPEARANCE_FIELDS = len(Appearance._fields)
EDGE, IN_VIEW, IN_FIELD, SHOWN = map(
    Appearance._fields.index, ("edge_deg", "in_view", "in_field", "shown")
)


@kernel
def measure_appearances(
    table: Rows,
    index: Index,
    shares: Floats,
    since: int,
    wanted: Slots,
    viewpoint: Floats,
    samples: int,
    with_outlines: bool,
    appearances: Floats,
) -> None:
    """Fill a row for each wanted slot, unless `appearances` is empty and only shares are wanted.

    `viewpoint` holds the origin, direction, head rotation and field of view, and then the eye that
    `shares` are from. They were right after `since` changes; the index is too if that is `CURRENT`.
    The edge is left NaN, and so may the width and height be unless `with_outlines`.
    """
    origin, direction, eye = vector(viewpoint), vector(viewpoint[3:]), vector(viewpoint[12:])
    head, field_deg = quaternion(viewpoint[6:]), (viewpoint[10], viewpoint[11])
    up = rotate(head, (0.0, 1.0, 0.0))
    if since != CURRENT:
        follow_changes(table, index, shares, eye, since)
    cosine = math.cos(math.radians(min(180.0, math.hypot(field_deg[0], field_deg[1]) / 2)))
    ask_shares(table, index, shares, wanted, eye, rotate(head, FORWARD), cosine, samples)
    if not len(appearances):
        return
    for slot in wanted:
        shape, shown = table[slot].shape, shares[slot, ASKED]
        offset = subtract(vector(shape.position), origin)
        yaw, pitch = yaw_pitch_deg(rotate(inverse(head), offset))
        beyond = (2 * abs(yaw) - field_deg[0], 2 * abs(pitch) - field_deg[1])
        half, outside = vector(shape.half_size), max(beyond[0], beyond[1])
        # The outline, at most 180° * radius / distance across, decides only at the field's rim.
        if with_outlines or 0 < outside * length(offset) <= 180 * length(half):
            size, width, height = angular_size_deg(shape, offset, up)
            in_field = beyond[0] <= width and beyond[1] <= height
        else:
            size = subtended_deg(max(half[0], half[1], half[2]), length(offset))
            width, height, in_field = math.nan, math.nan, outside <= 0
        if shape.enclosing_radius > _WIDE * length(offset) and shape.kind != NO_SHAPE:
            met, seen, middle = _sample_field(table, index, slot, origin, head, field_deg)
            in_field, shown = met > 0, seen / met if met else shown
            if seen and not _is_in_field(rotate(inverse(head), offset), field_deg):
                offset = scaled(unit(middle), length(offset))  # the part that shows stands for it
                yaw, pitch = yaw_pitch_deg(rotate(inverse(head), offset))
        appearance = Appearance(
            angle_deg(direction, offset),
            size,
            dot(offset, direction),
            math.nan,
            yaw,
            pitch,
            1.0 * (in_field and shown > 0 and table[slot].visible),
            1.0 * in_field,
            width,
            height,
            length(offset),
            shown,
        )
        for field in range(APPEARANCE_FIELDS):
            appearances[slot, field] = appearance[field]


@kernel
def measure_edges(
    table: Rows, wanted: Slots, origin: Vector, direction: Vector, edges_deg: Floats
) -> None:
    for row in range(len(wanted)):
        edges_deg[row] = _edge_deg(table[wanted[row]].shape, origin, direction)


@step
def _is_in_field(in_head: Vector, field_deg: tuple[float, float]) -> bool:
    yaw, pitch = yaw_pitch_deg(in_head)
    return 2 * abs(yaw) <= field_deg[0] and 2 * abs(pitch) <= field_deg[1]


@step
def _sample_field(
    table: Rows,
    index: Index,
    slot: int,
    origin: Vector,
    head: Quaternion,
    field_deg: tuple[float, float],
) -> tuple[int, int, Vector]:
    """How many rays in the field meet a wide object, how many show it, and the sum of those.

    Half are spread over the field, and half aimed at the object, in case it is thin.
    """
    met, seen, middle = 0, 0, (0.0, 0.0, 0.0)
    in_front = gather_in_front(table, index, patch_at(index[0], slot), slot)
    for number in range(SAMPLES):
        spread = EVEN_POINTS[number // 2]
        across, up = (spread[0] - 0.5) * field_deg[0], (spread[1] - 0.5) * field_deg[1]
        direction = rotate(head, heading(across, up))
        if number % 2:
            direction = unit(subtract(sample_point(table[slot].shape, number // 2), origin))
            if not _is_in_field(rotate(inverse(head), direction), field_deg):
                continue
        outcome = sees_along(table, index, in_front, origin, direction, slot)
        met += outcome >= 0
        if outcome > 0:
            seen, middle = seen + 1, add(middle, direction)
    return met, seen, middle


@step
def _edge_deg(shape: Row, origin: Vector, direction: Vector) -> float:
    """From gaze to the shape's nearest edge; 0 on it."""
    edge_deg = 0.0
    if bound_span(shape, origin, direction, 0.0)[0] == math.inf:
        edge_deg = angle_deg(direction, nearest_on_bound(shape, origin, direction))
    if shape.kind != MESH or edge_deg >= _EXACT_DEG:
        return edge_deg
    if is_hit(shape, origin, direction):
        return 0.0
    spot = nearest_spot(shape, origin, direction, _EXACT_DEG)
    return _EXACT_DEG if math.isnan(spot[0]) else angle_deg(direction, spot)
