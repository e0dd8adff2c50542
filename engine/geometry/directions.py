"""An index of objects by their direction from one viewpoint, to find those that may overlap.

An object's patch is the part of the sphere of directions that holds it, from anywhere near the
viewpoint. Each axis of that sphere is cut into bins. A bin has one set of the patches that begin by
it and one of those that end in it or later, with a bit for each slot. So a search is the
intersection of six sets, and a wall costs no more than a cup.
"""

import math
from typing import Any

import numpy as np

from gazecue.engine.fields import Vector
from gazecue.engine.geometry.memory import lowest_bit
from gazecue.engine.geometry.table import VIEWPOINT_M
from gazecue.engine.geometry.vectors import dot, length, scaled, subtract, vector
from gazecue.engine.kernel import hot_step, step
from gazecue.engine.samples import Row

# The direction of its middle, the chord from there to its rim, and its nearest and farthest depth.
Patch = tuple[float, float, float, float, float, float]
Index = tuple[Any, Any, Any]  # each slot's patch, the sets, and room for the slots that are found

PATCH_FIELDS = 6
_BINS = 64
_BITS = 63  # in a word, short of its sign


def new_sets(slots: int) -> Any:
    return np.empty((6 * _BINS, slots // _BITS + 1), np.int64)


@step
def patch_of(shape: Row, viewpoint: Vector, hides: bool) -> Patch:
    """What does not hide is nearer than nothing."""
    offset = subtract(vector(shape.position), viewpoint)
    distance, radius = length(offset), shape.enclosing_radius + VIEWPOINT_M
    x, y, z, chord = 0.0, 0.0, 0.0, 2.0
    if distance > radius:
        x, y, z = scaled(offset, 1 / distance)
        sine = radius / distance
        chord = sine * math.sqrt(2 / (1 + math.sqrt(1 - sine * sine)))
    return x, y, z, chord, distance - radius if hides else math.inf, distance + radius


@hot_step
def patch_at(patches: Any, slot: int) -> Patch:
    it = patches[slot]
    return it[0], it[1], it[2], it[3], it[4], it[5]


@hot_step
def _bins(middle: float, chord: float, axis: int) -> tuple[int, int]:
    """The rows of the sets for a patch's two ends on an axis."""
    low, high = (middle - chord + 1) * (_BINS / 2), (middle + chord + 1) * (_BINS / 2)
    first = int(low) if 0 < low < _BINS else 0
    last = int(high) if 0 <= high < _BINS else _BINS - 1
    return 2 * axis * _BINS + first, (2 * axis + 1) * _BINS + last


@step
def fill_sets(index: Index) -> None:
    patches, sets, _ = index
    words = sets.shape[1]
    for row in range(len(sets)):
        for word in range(words):
            sets[row, word] = 0
    for slot in range(len(patches)):
        word, bit = slot // _BITS, 1 << slot % _BITS
        for axis in range(3 if patches[slot, 5] >= 0 else 0):  # NaN where no object is
            first, last = _bins(patches[slot, axis], patches[slot, 3], axis)
            sets[first, word] |= bit
            sets[last, word] |= bit
    for row in range(0, 6 * _BINS, 2 * _BINS):
        for passed in range(1, _BINS):
            begun, unended = row + passed, row + 2 * _BINS - 1 - passed
            for word in range(words):
                sets[begun, word] |= sets[begun - 1, word]
                sets[unended, word] |= sets[unended + 1, word]


@step
def find_overlapping(index: Index, patch: Patch, in_front: bool) -> int:
    """Put into the index's room the slots that may hide a patch, or that it may hide; a count."""
    patches, sets, found = index
    middle, chord, near, far = (patch[0], patch[1], patch[2]), patch[3], patch[4], patch[5]
    a, b = _bins(middle[0], chord, 0)
    c, d = _bins(middle[1], chord, 1)
    e, f = _bins(middle[2], chord, 2)
    count = 0
    for word in range(sets.shape[1]):
        # Those that begin by its end, and end no sooner than it begins.
        bits = int(sets[b - _BINS, word] & sets[d - _BINS, word] & sets[f - _BINS, word])
        bits &= int(sets[a + _BINS, word] & sets[c + _BINS, word] & sets[e + _BINS, word])
        while bits:
            slot = word * _BITS + lowest_bit(bits)
            bits &= bits - 1
            other = patch_at(patches, slot)
            apart, reach = subtract((other[0], other[1], other[2]), middle), chord + other[3]
            found[count] = slot
            is_in_order = other[4] < far if in_front else near < other[5]
            count += is_in_order & (dot(apart, apart) <= reach * reach)
    return count
