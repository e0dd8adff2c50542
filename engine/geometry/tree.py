"""Searches a mesh's bounding-volume tree along a ray.

A node has eight children. It holds their boxes, as a row of eight for each of the low and then the
high x, y and z, and a row of links. A link is a node's number or, if negative, a run of triangles.
A triangle is its three corners: 9 floats.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.fields import Vector
from gazecue.engine.geometry.holes import is_hole
from gazecue.engine.geometry.memory import (
    STACK_DEPTH,
    WIDTH,
    boxes_entered,
    floats_at,
    integers_at,
    lowest_bit,
    new_stack,
)
from gazecue.engine.geometry.vectors import (
    NOWHERE,
    add,
    cross,
    dot,
    length,
    nearest_on_line,
    scaled,
    subtract,
    times,
)
from gazecue.engine.kernel import hot_step, step

Singles = NDArray[np.float32]

LEAF = 4  # the most triangles in a run
DEEPEST = STACK_DEPTH // WIDTH
_NODE_WORDS, _LINKS = 7 * WIDTH, 6 * WIDTH
_SLACK = 1e-9  # so that no ray slips between two triangles
_ROUNDING = 5e-7  # boxes are tested in float32


@hot_step
def point_at(words: Any, at: int, apart: int = 1) -> Vector:
    return (np.float64(words[at]), np.float64(words[at + apart]), np.float64(words[at + 2 * apart]))


@hot_step
def _slab(axis: int, start: float, heading: float) -> tuple[int, int, float, float, float]:
    """For one axis: the rows of the near and far sides, the origin for each, and 1 / heading."""
    margin = math.copysign(_ROUNDING * start, heading)
    near = axis + 3 if math.copysign(1.0, heading) < 0 else axis
    per_step = 1 / heading if abs(heading) > 1e-20 else math.copysign(1e20, heading)
    return near * WIDTH, (2 * axis + 3 - near) * WIDTH, start + margin, start - margin, per_step


@hot_step
def _push(links: Any, keys: Any, first: int, end: int, link: int, key: float) -> None:
    """Add to a stack, keeping the entries from `first` on in order, with the least key on top."""
    while end > first and keys[end - 1] < key:
        links[end], keys[end] = links[end - 1], keys[end - 1]
        end -= 1
    links[end], keys[end] = link, key


@hot_step
def _meets_at(corners: Any, at: int, origin: Vector, direction: Vector) -> Vector:
    """How far along a ray it meets either side of a triangle (Möller and Trumbore, 1997).

    Then how far that spot is from the first corner towards the second, and towards the third.
    """
    a = point_at(corners, at)
    ab, ac = subtract(point_at(corners, at + 3), a), subtract(point_at(corners, at + 6), a)
    offset, normal = subtract(a, origin), cross(ab, ac)
    facing, turned = dot(normal, direction), cross(offset, direction)
    if facing == 0:
        return math.inf, 0.0, 0.0
    per_facing = 1 / facing
    u, v = dot(ac, turned) * per_facing, -dot(ab, turned) * per_facing
    distance = dot(normal, offset) * per_facing
    is_met = (u >= -_SLACK) & (v >= -_SLACK) & (u + v <= 1 + _SLACK) & (distance > 0)
    return distance if is_met else math.inf, u, v


@step
def first_hit(
    nodes_at: float,
    corners_at: float,
    holes_at: float,
    origin: Vector,
    direction: Vector,
    limit: float,
) -> float:
    """How many times `direction` a ray goes to the first drawn spot; infinite if over `limit`."""
    words, links, corners = floats_at(nodes_at), integers_at(nodes_at), floats_at(corners_at)
    slabs = (
        _slab(0, origin[0], direction[0]),
        _slab(1, origin[1], direction[1]),
        _slab(2, origin[2], direction[2]),
    )
    later, entries, found = new_stack(), new_stack(), new_stack()
    waiting, link, nearest = 0, 0, limit
    while True:
        if link >= 0:
            at, first = link * _NODE_WORDS, waiting
            entered = boxes_entered(words, at, slabs, min(nearest, 1e30), found)
            if entered and not entered & (entered - 1):
                link = links[at + _LINKS + lowest_bit(entered)]
                continue
            while entered:
                child = lowest_bit(entered)
                _push(later, entries, first, waiting, links[at + _LINKS + child], found[child])
                waiting, entered = waiting + 1, entered & (entered - 1)
        else:
            first = ~link // LEAF
            for triangle in range(first, first + ~link % LEAF + 1):
                distance, to_b, to_c = _meets_at(corners, 9 * triangle, origin, direction)
                if holes_at and distance < nearest and is_hole(holes_at, triangle, to_b, to_c):
                    continue
                nearest = min(nearest, distance)
        while waiting and entries[waiting - 1] > nearest:
            waiting -= 1
        if not waiting:
            return nearest if nearest < limit else math.inf
        waiting -= 1
        link = int(later[waiting])


@step
def nearest_miss(
    nodes_at: float, corners_at: float, scale: Vector, origin: Vector, direction: Vector, cos: float
) -> Vector:
    """The point of the scaled mesh that lies at the least angle from a ray that misses it.

    It is given from `origin`, and is NaN unless that angle's cosine is over `cos`. Holes count too.
    """
    words, links, corners = floats_at(nodes_at), integers_at(nodes_at), floats_at(corners_at)
    later, gaps, waiting, nearest = new_stack(), new_stack(), 1, NOWHERE
    later[0], gaps[0], sin = 0, -1.0, math.sqrt(1 - cos * cos)
    while waiting:
        waiting -= 1
        link = int(later[waiting])
        if gaps[waiting] > sin:
            continue
        if link >= 0:
            at, first = link * _NODE_WORDS, waiting
            for child in range(WIDTH):
                if words[at + child] < math.inf:
                    gap = _least_sine(words, at + child, scale, origin, direction)
                    if gap <= sin:
                        _push(later, gaps, first, waiting, links[at + _LINKS + child], gap)
                        waiting += 1
            continue
        first = ~link // LEAF
        for edge in range(3 * first, 3 * (first + ~link % LEAF + 1)):
            start = subtract(times(point_at(corners, 3 * edge), scale), origin)
            end = point_at(corners, 3 * (edge - 2 if edge % 3 == 2 else edge + 1))
            spot = nearest_on_line(start, subtract(times(end, scale), origin), direction)
            along, distance = dot(spot, direction), length(spot)
            if along > cos * distance:
                nearest, cos = spot, min(along / distance, 1.0)
                sin = math.sqrt(1 - cos * cos)
    return nearest


@step
def _least_sine(words: Any, at: int, scale: Vector, origin: Vector, direction: Vector) -> float:
    """At most the sine of the angle from a ray to any point ahead of it in a child's box."""
    low, high = (
        times(point_at(words, at, WIDTH), scale),
        times(point_at(words, at + 3 * WIDTH, WIDTH), scale),
    )
    centre = subtract(scaled(add(low, high), 0.5), origin)
    half = (abs(high[0] - low[0]) / 2, abs(high[1] - low[1]) / 2, abs(high[2] - low[2]) / 2)
    along = dot(centre, direction)
    if along + dot(half, (abs(direction[0]), abs(direction[1]), abs(direction[2]))) < 0:
        return math.inf
    aside = subtract(centre, scaled(direction, along))
    squared = dot(aside, aside)
    gap = squared - dot(half, (abs(aside[0]), abs(aside[1]), abs(aside[2])))
    return gap / (math.sqrt(squared) * (length(centre) + length(half))) if gap > 0 else 0.0
