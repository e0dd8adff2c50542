"""The rows in which kernels see a scene, and how they are put where a moment finds them."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from gazecue.engine.fields import IDENTITY, Quaternion, Vector
from gazecue.engine.geometry.shapes import MESH, NO_SHAPE, SHAPE, SPHERE, reach_along
from gazecue.engine.geometry.tracks import TRACK, extend_track, pose_on_track
from gazecue.engine.geometry.vectors import (
    add,
    compose,
    divided,
    inverse,
    length,
    put,
    put_quaternion,
    quaternion,
    rotate,
    scaled,
    subtract,
    times,
    turned,
    unit_quaternion,
    vector,
    yaw_pitch_deg,
)
from gazecue.engine.kernel import kernel, step
from gazecue.engine.samples import Row, Rows

Slots = Any  # an array of slots, of type intp

NO_OBJECT = -1  # in place of a slot; as a parent, the world
# For a constant or a narrow field, or numba compiles the step that takes it once more.
as_int: Callable[[Any], int] = cast(Any, np.int64)
ON_RIG, ON_HEAD = -2, -3
REGION_M = 10.0  # how far from the head a region is taken to be
VIEWPOINTS, VIEWPOINT_M = 64, 0.05
_AT_REST_S = 1.0  # after its last move, an object's place is settled
_VELOCITY_S = 0.1
_NOTHING = (0.0, 0.0, 0.0)

OBJECT = np.dtype(
    [
        ("present", "?"),  # declared, with its mesh and its parents known
        ("visible", "?"),  # present, and it and its parents are shown
        ("competes", "?"),
        ("hides", "?"),
        ("in_trial", "?"),
        ("parent", "i4"),
        ("owner", "i4"),  # who takes a look at its shape: itself, or the whole that it is part of
        ("whole", "i4"),  # the nearest competing ancestor that includes its children
        ("track", "i4"),  # its row among the tracks, or -1 if it has never moved
        ("shown_at", "f8"),
        ("moved_at", "f8"),
        ("changed_at", "i8"),  # the frame's `changes` when it last changed
        ("shape", SHAPE),
        # Its own frame: as last sent, and in the world.
        ("sent_position", "f8", (3,)),
        ("sent_rotation", "f8", (4,)),
        ("position", "f8", (3,)),
        ("velocity", "f8", (3,)),  # in the world, in m/s
        ("seen_position", "f8", (3,)),  # at the last ray
        ("jumps", "i8"),
        ("depth", "i4"),  # how many parents are above it
        ("may_move", "?"),
        ("is_resting", "?"),
        # Measures for the open trial:
        ("first_look", "f8"),
        ("dwell_s", "f8"),
        ("looks", "i8"),
        ("visits", "i8"),
        ("counted_visit", "f8"),  # the start of the last visit that was counted
    ],
    align=True,
)
# All floats, to make many at once from tuples. `size` is a mesh's scale, or a half size.
MOVE = np.dtype(
    [
        ("due", "f8"),
        ("slot", "f8"),
        ("position", "f8", (3,)),
        ("rotation", "f8", (4,)),
        ("size", "f8", (3,)),
    ]
)
# What the objects are placed by.
FRAME = np.dtype(
    [
        ("moment", "f8"),
        ("head_position", "f8", (3,)),
        ("head_rotation", "f8", (4,)),
        ("rig_position", "f8", (3,)),
        ("rig_rotation", "f8", (4,)),
        # Recent places of the eye, for which the shares that show are kept, and the nearby one:
        ("viewpoints", "f8", (VIEWPOINTS, 3)),
        ("viewpoint_count", "i8"),
        ("viewpoint", "f8", (3,)),
        ("changes", "i8"),  # one more whenever a shape changes
        ("fitted_at", "i8"),  # `changes` when wholes were last fitted round their parts
        ("has_wholes", "?"),
        ("rig", TRACK),
    ],
    align=True,
)


@step
def take_move(frame: Row, table: Rows, tracks: Rows, move: Row) -> None:
    position, rotation = vector(move.position), unit_quaternion(quaternion(move.rotation))
    if move.slot == ON_RIG:
        extend_track(frame.rig, move.due, position, rotation)
        return
    row, size = table[int(move.slot)], vector(move.size)
    if row.track >= 0:
        track = tracks[row.track]
        if not track.count and row.moved_at > -math.inf:
            before = vector(row.sent_position), quaternion(row.sent_rotation)
            extend_track(track, row.moved_at, before[0], before[1])
        extend_track(track, move.due, position, rotation)
    put(row.sent_position, position)
    put_quaternion(row.sent_rotation, rotation)
    row.moved_at, row.is_resting, shape = move.due, False, row.shape
    row.position[0] = math.nan  # so that it is placed anew
    if shape.kind == MESH:
        x, y, z = size
        least = 1e-6 * max(abs(x), abs(y), abs(z), 1e-6)  # a ray is divided by the scale
        x, y, z = max(abs(x), least), max(abs(y), least), max(abs(z), least)
        signed = math.copysign(x, size[0]), math.copysign(y, size[1]), math.copysign(z, size[2])
        put(shape.scale, signed)
        size = times(vector(shape.mesh_half_size), (x, y, z))
    put(shape.half_size, size)
    shape.enclosing_radius = size[0] if shape.kind == SPHERE else length(size)


@step
def choose_viewpoint(frame: Row, eye: Vector) -> None:
    """Keep the viewpoint near the eye, using an earlier one again where that will do."""
    if length(subtract(eye, vector(frame.viewpoint))) < VIEWPOINT_M:
        return
    for number in range(min(frame.viewpoint_count, VIEWPOINTS)):
        if length(subtract(eye, vector(frame.viewpoints[number]))) < VIEWPOINT_M:
            put(frame.viewpoint, vector(frame.viewpoints[number]))
            return
    put(frame.viewpoint, eye)
    put(frame.viewpoints[frame.viewpoint_count % VIEWPOINTS], eye)
    frame.viewpoint_count += 1


@step
def place(frame: Row, table: Rows, tracks: Rows, slots: Slots, since_s: float) -> None:
    """Put these objects, parents first, where they were at the frame's moment.

    `since_s` is the time since the last ray. If it is 0 there is no new ray: the scene is wanted as
    it stands now, so jumps that came after the moment are taken as made.
    """
    rig = _NOTHING, IDENTITY, 0
    if frame.rig.count:
        rig = pose_on_track(frame.rig, frame.moment, since_s < 0)  # its viewer has not jumped yet
    put(frame.rig_position, rig[0])
    put_quaternion(frame.rig_rotation, rig[1])
    for slot in slots:
        row = table[slot]
        if row.is_resting:
            continue
        position, rotation, jumps = vector(row.sent_position), quaternion(row.sent_rotation), 0
        if row.track >= 0 and tracks[row.track].count:
            position, rotation, jumps = pose_on_track(tracks[row.track], frame.moment, since_s == 0)
        at, turn, jumps_above = rig if row.parent == ON_RIG else (_NOTHING, IDENTITY, 0)
        if row.parent == ON_HEAD:
            at, turn = vector(frame.head_position), quaternion(frame.head_rotation)
        elif row.parent >= 0:
            above = table[row.parent]
            at, turn, jumps_above = (
                vector(above.position),
                quaternion(above.shape.rotation),
                above.jumps,
            )
        if row.shape.is_region:
            yaw_deg, pitch_deg = yaw_pitch_deg(position)
            at, rotation = (
                vector(frame.head_position),
                compose(turned(yaw_deg, pitch_deg), rotation),
            )
            position = scaled(position, REGION_M / length(position))
        _put_at(frame, row, add(at, rotate(turn, position)), compose(turn, rotation))
        if since_s > 0:
            _follow_velocity(row, jumps + jumps_above, since_s)
            is_free = row.parent == NO_OBJECT and not row.shape.is_region
            if is_free and frame.moment > row.moved_at + _AT_REST_S:
                row.is_resting = True
                put(row.velocity, _NOTHING)
    if frame.has_wholes and frame.changes != frame.fitted_at:
        _fit_wholes(frame, table)


@step
def _put_at(frame: Row, row: Row, position: Vector, rotation: Quaternion) -> None:
    shape = row.shape
    if position != vector(row.position) or rotation != quaternion(shape.rotation):
        frame.changes += 1
        row.changed_at = frame.changes
        put(row.position, position)
        put_quaternion(shape.rotation, rotation)
        centre = times(vector(shape.mesh_centre), vector(shape.scale))
        put(shape.position, add(position, rotate(rotation, centre)))
        if math.isnan(row.seen_position[0]):
            put(row.seen_position, position)


@step
def _follow_velocity(row: Row, jumps: int, since_s: float) -> None:
    velocity, moved = _NOTHING, subtract(vector(row.position), vector(row.seen_position))
    if jumps == row.jumps and since_s < _VELOCITY_S:
        kept = scaled(vector(row.velocity), 1 - since_s / _VELOCITY_S)
        velocity = add(kept, scaled(moved, 1 / _VELOCITY_S))
    row.jumps = jumps
    put(row.velocity, velocity)
    put(row.seen_position, vector(row.position))


@step
def _fit_wholes(frame: Row, table: Rows) -> None:
    """Give each whole that has no shape the box, in its own axes, round all that it includes."""
    since, frame.fitted_at = frame.fitted_at, frame.changes
    for slot in range(len(table)):
        above = slot if table[slot].changed_at > since else NO_OBJECT
        while above != NO_OBJECT:
            row = table[above]
            if row.shape.kind == NO_SHAPE:
                put(row.shape.position, vector(row.position))
                put(row.shape.half_size, _NOTHING)
                row.shape.enclosing_radius, row.changed_at = 0.0, frame.changes
            above = row.whole if row.present else NO_OBJECT
    for row in table:
        above = row.whole if row.present and row.shape.kind != NO_SHAPE else NO_OBJECT
        while above != NO_OBJECT:
            if table[above].shape.kind == NO_SHAPE and table[above].changed_at > since:
                _enclose(table[above].shape, row.shape)
            above = table[above].whole


@step
def _enclose(box: Row, part: Row) -> None:
    rotation = quaternion(box.rotation)
    offset = rotate(inverse(rotation), subtract(vector(part.position), vector(box.position)))
    for index in range(3):
        axis = rotate(rotation, (1.0 * (index == 0), 1.0 * (index == 1), 1.0 * (index == 2)))
        reach = reach_along(part, axis)
        low, high = offset[index] - reach, offset[index] + reach
        if box.enclosing_radius:
            low, high = min(low, -box.half_size[index]), max(high, box.half_size[index])
        box.half_size[index] = (high - low) / 2
        put(box.position, add(vector(box.position), scaled(axis, (low + high) / 2)))
    box.enclosing_radius = length(vector(box.half_size))


@kernel
def update(frames: Rows, table: Rows, tracks: Rows, moves: Rows, slots: Slots) -> None:
    """Take these moves, then place these objects as the scene stands now."""
    for move in moves:
        take_move(frames[0], table, tracks, move)
    place(frames[0], table, tracks, slots, 0.0)


@step
def to_own_frame(row: Row, point: Vector) -> Vector:
    """A point of the world in an object's frame: for a mesh, that of its vertices."""
    own = rotate(inverse(quaternion(row.shape.rotation)), subtract(point, vector(row.position)))
    return divided(own, vector(row.shape.scale))


@step
def from_own_frame(row: Row, point: Vector) -> Vector:
    own = times(point, vector(row.shape.scale))
    return add(vector(row.position), rotate(quaternion(row.shape.rotation), own))


@step
def counts_for(table: Rows, slot: int, whole: int) -> bool:
    """Whether a look at the object in `slot` is one at `whole`, which may be that object."""
    while slot != whole and slot != NO_OBJECT:
        slot = table[slot].whole
    return slot != NO_OBJECT
