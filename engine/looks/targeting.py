"""Decides which object gaze is on, allowing for the tracker's error and for what is hidden.

A thing within or on another beats it, as a face does its painting. With meshes and regions, a hit
beats a near miss, and a nearer miss a farther one. Among spheres and boxes, which may be loose, the
one on which gaze lies nearest the middle wins.
"""

import math

from gazecue.engine.fields import Vector
from gazecue.engine.geometry.shapes import (
    MESH,
    bound_span,
    comes_within,
    is_exact,
    is_hit,
    lies_within_or_on,
    may_be_within,
    nearest_spot,
    off_centre,
    span,
)
from gazecue.engine.geometry.table import NO_OBJECT, Slots, as_int
from gazecue.engine.geometry.vectors import (
    NOWHERE,
    add,
    angle_deg,
    length,
    scaled,
    subtract,
    tilted,
    vector,
)
from gazecue.engine.geometry.visibility import is_seen, sight
from gazecue.engine.kernel import hot_step, step
from gazecue.engine.samples import Row, Rows

# People look near an object's centre. Bounds rank by how far out on them gaze lies (1 at the
# rim) plus this much a degree, so a cup just missed beats the wide shelf that was hit.
COST_PER_DEG = 0.1
HELD_COST = 0.2  # the object held now keeps gaze a little longer, so that noise changes nothing
HELD_DEG = 0.5
_HELD_AGAINST_HIT_DEG = 0.2
_RING = 8  # rays round gaze


@step
def is_surely_on(shape: Row, origin: Vector, direction: Vector, margin_deg: float) -> bool:
    """Whether gaze lies on the shape even if the tracker is off by the margin."""
    if shape.kind == MESH:
        hits = 0
        for number in range(_RING):
            hits += is_hit(shape, origin, tilted(direction, margin_deg, 360 / _RING * number))
        return hits > _RING * 3 // 4  # foliage has gaps
    margin_m = length(subtract(vector(shape.position), origin)) * math.radians(margin_deg)
    return bound_span(shape, origin, direction, margin_m)[0] < math.inf


@step
def likeliest_shape(
    table: Rows, slots: Slots, origin: Vector, direction: Vector, tolerance_deg: float, held: int
) -> tuple[int, Vector]:
    """The slot of the shape that gaze is likeliest to be on, and the offset of the spot on it.

    `slots` holds all that are near gaze, and `held` is the one that it was on until now.
    """
    reach = sight(table, slots, origin, direction, as_int(NO_OBJECT), math.inf)
    # Glass takes a look only if nothing else does, and nothing is behind it.
    for pass_number in range(2 if reach == math.inf else 1):
        is_glass = pass_number == 1
        best, distance = _best_hit(table, slots, origin, direction, reach, is_glass, held)
        near, spot, is_covered = _best_miss(
            table, slots, origin, direction, tolerance_deg, is_glass, held, best
        )
        if near != NO_OBJECT:
            return near, spot
        if best != NO_OBJECT:
            return best, scaled(direction, distance)
        # What is hidden at its nearest may yet show within the tolerance, past an edge.
        for number in range(_RING if is_covered else 0):
            aside = tilted(direction, tolerance_deg, 360 / _RING * number)
            past = sight(table, slots, origin, aside, best, math.inf)
            best, distance = _best_hit(table, slots, origin, aside, past, is_glass, held)
            if best != NO_OBJECT:
                return best, scaled(aside, distance)
    return NO_OBJECT, NOWHERE


@hot_step
def _may_take(row: Row, is_glass: bool, origin: Vector, direction: Vector, slope: float) -> bool:
    return bool(
        row.owner != NO_OBJECT
        and is_glass != (row.hides or row.shape.is_region)
        and may_be_within(row.shape, origin, direction, slope)
    )


@step
def _cost(table: Rows, slot: int, origin: Vector, direction: Vector, held: int) -> float:
    shape = table[slot].shape
    from_centre_deg = angle_deg(direction, subtract(vector(shape.position), origin))
    cost = off_centre(shape, origin, direction) + COST_PER_DEG * from_centre_deg
    return cost - HELD_COST if slot == held else cost


@step
def _is_better(table: Rows, a: int, b: int, origin: Vector, direction: Vector, held: int) -> bool:
    return _cost(table, a, origin, direction, held) < _cost(table, b, origin, direction, held)


@step
def _best_hit(
    table: Rows,
    slots: Slots,
    origin: Vector,
    direction: Vector,
    reach: float,
    is_glass: bool,
    held: int,
) -> tuple[int, float]:
    """Of the shapes that a ray shows, the one that is meant, and its distance: a part, if any."""
    best, best_distance = as_int(NO_OBJECT), math.inf
    for slot in slots:
        if not _may_take(table[slot], is_glass, origin, direction, 0.0):
            continue
        shape = table[slot].shape
        distance = span(shape, origin, direction, reach if shape.kind == MESH else math.inf)[0]
        if distance == math.inf or (
            distance > reach
            and not is_seen(table, slots, origin, scaled(direction, distance), slot)
        ):
            continue
        if best != NO_OBJECT:
            other = table[best].shape
            if is_exact(shape) or is_exact(other):
                if shape.enclosing_radius >= other.enclosing_radius:
                    continue
            elif lies_within_or_on(other, shape) or not (
                lies_within_or_on(shape, other)
                or _is_better(table, slot, best, origin, direction, held)
            ):
                continue
        best, best_distance = slot, distance
    return best, best_distance


@step
def _best_miss(
    table: Rows,
    slots: Slots,
    origin: Vector,
    direction: Vector,
    tolerance_deg: float,
    is_glass: bool,
    held: int,
    hit: int,
) -> tuple[int, Vector, bool]:
    """The shape just missed that beats the one `hit`, its spot, and whether any was hidden."""
    best, best_spot, best_deg, is_covered = hit, NOWHERE, 0.0, False
    slope = math.tan(math.radians(tolerance_deg + HELD_DEG))
    for slot in slots:
        if slot == hit or not _may_take(table[slot], is_glass, origin, direction, slope):
            continue
        shape, bonus_deg = table[slot].shape, HELD_DEG if slot == held else 0.0
        within_deg = tolerance_deg + bonus_deg
        if best != NO_OBJECT and (is_exact(shape) or is_exact(table[best].shape)):
            bonus_deg = min(bonus_deg, _HELD_AGAINST_HIT_DEG, tolerance_deg)
            within_deg = min(within_deg, best_deg + bonus_deg)
        elif best != NO_OBJECT and (
            lies_within_or_on(table[best].shape, shape)
            or not _is_better(table, slot, best, origin, direction, held)
        ):
            continue
        if within_deg <= 0:
            continue
        if is_hit(shape, origin, direction):
            is_covered = True
            continue
        spot = nearest_spot(shape, origin, direction, within_deg)
        if math.isnan(spot[0]):
            continue
        inside = spot
        if shape.kind != MESH:
            inside = add(scaled(spot, 0.9), scaled(subtract(vector(shape.position), origin), 0.1))
            inside = scaled(inside, 1 / length(inside))
            inside = scaled(inside, span(shape, origin, inside, math.inf)[0])
        if length(inside) < math.inf and is_seen(table, slots, origin, inside, slot):
            best, best_spot = slot, spot
            best_deg = angle_deg(spot, direction) - min(bonus_deg, _HELD_AGAINST_HIT_DEG)
        else:
            is_covered = True
    return (NO_OBJECT if best == hit else best), best_spot, is_covered


@step
def has_rival(
    table: Rows, slots: Slots, target: int, origin: Vector, direction: Vector, near_deg: float
) -> bool:
    """Whether another competing object comes within `near_deg` of gaze."""
    slope = math.tan(math.radians(near_deg))
    for slot in slots:
        shape = table[slot].shape
        if (
            table[slot].owner not in (target, NO_OBJECT)
            and may_be_within(shape, origin, direction, slope)
            and comes_within(shape, origin, direction, near_deg)
        ):
            return True
    return False
