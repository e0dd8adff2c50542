"""What can be seen. `sight` is the one test, which looks, odds, cues and every picture ask."""

import math
from typing import Any

from gazecue.engine.fields import Vector
from gazecue.engine.geometry.directions import Index, Patch, find_overlapping, patch_at
from gazecue.engine.geometry.shapes import (
    is_exact,
    may_be_within,
    may_have_empty_rim,
    overlap,
    sample_point,
    span,
)
from gazecue.engine.geometry.table import NO_OBJECT, Slots
from gazecue.engine.geometry.vectors import length, scaled, subtract, unit, vector
from gazecue.engine.kernel import kernel, step
from gazecue.engine.samples import Floats, Row, Rows

_ALL_SEEN = 12  # if so many samples in a row show, the rest are taken to
_MANY = 48  # with more than this in front of an object, each ray asks the index itself


@step
def sight(
    table: Rows, slots: Slots, origin: Vector, direction: Vector, sought: int, limit: float
) -> float:
    """How far one can see along a ray, up to `limit`, when looking for the object in `sought`.

    For an object that is sought, it is enough to know of one thing that hides it.
    """
    for slot in slots:
        row = table[slot]
        if row.hides and slot != sought and may_be_within(row.shape, origin, direction, 0.0):
            hides_from = span(row.shape, origin, direction, limit)[1]
            if hides_from < limit and not (sought >= 0 and _are_entangled(row, table[sought])):
                limit = hides_from
                if sought >= 0:
                    break
    return limit


@step
def _are_entangled(front: Row, sought: Row) -> bool:
    """Solid things do not overlap: two bounds that do are loose, as of a lamp over a plate."""
    return bool(
        front.competes
        and may_have_empty_rim(front.shape)
        and not is_exact(sought.shape)
        and overlap(front.shape, sought.shape)
    )


@step
def is_seen(table: Rows, slots: Slots, origin: Vector, offset: Vector, sought: int) -> bool:
    """Whether the point at this offset from the eye can be seen."""
    distance = length(offset)
    return sight(table, slots, origin, scaled(offset, 1 / distance), sought, distance) == distance


@step
def gather_in_front(table: Rows, index: Index, patch: Patch, slot: int) -> int:
    """Put into the index's room those that may hide an object within a patch, and count them."""
    found, owner, count = index[2], table[slot].owner, 0
    for number in range(find_overlapping(index, patch, True)):
        other = found[number]
        # The parts of one thing do not hide it.
        if other != slot and (owner == NO_OBJECT or table[other].owner != owner):
            found[count] = other
            count += 1
    return count


@step
def sees_along(
    table: Rows, index: Index, in_front: int, origin: Vector, direction: Vector, slot: int
) -> int:
    """1 if a ray shows the object, 0 if the object is hidden there, and -1 if the ray misses it.

    `in_front` is what `gather_in_front` gave for the object.
    """
    distance = span(table[slot].shape, origin, direction, math.inf)[0]
    if distance == math.inf:
        return -1
    if in_front > _MANY:
        x, y, z = direction
        in_front = gather_in_front(table, index, (x, y, z, 0.0, 0.0, distance), slot)
    return int(is_seen(table, index[2][:in_front], origin, scaled(direction, distance), slot))


@step
def share_shown(table: Rows, index: Index, origin: Vector, slot: int, samples: int) -> float:
    """The share of an object's shape that nothing hides, whichever way the head is turned."""
    in_front, met, seen = gather_in_front(table, index, patch_at(index[0], slot), slot), 0, 0
    for number in range(samples):
        direction = unit(subtract(sample_point(table[slot].shape, number), origin))
        outcome = sees_along(table, index, in_front, origin, direction, slot)
        met, seen = met + (outcome >= 0), seen + (outcome > 0)
        if seen == met and seen >= (_ALL_SEEN if in_front else 1):
            break
    return seen / max(met, 1)


@kernel
def cast_rays(
    table: Rows, slots: Slots, origins: Floats, directions: Floats, met: Any, distances: Floats
) -> None:
    """For each ray: the first object that it meets, how far that is, and how far one can see."""
    for ray in range(len(directions)):
        origin, direction = vector(origins[ray % len(origins)]), unit(vector(directions[ray]))
        first, nearest, farthest = NO_OBJECT, math.inf, math.inf
        for slot in slots:
            row: Row = table[slot]
            if may_be_within(row.shape, origin, direction, 0.0):
                entry, hides_from = span(row.shape, origin, direction, farthest)
                farthest = min(farthest, hides_from) if row.hides else farthest
                if entry < nearest:
                    first, nearest = slot, entry
        met[ray], distances[ray, 0], distances[ray, 1] = first, nearest, farthest
