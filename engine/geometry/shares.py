"""The share of each object that shows from a viewpoint, kept until a change may alter it."""

import math

import numpy as np

from gazecue.engine.fields import Vector
from gazecue.engine.geometry.directions import (
    PATCH_FIELDS,
    Index,
    fill_sets,
    find_overlapping,
    new_sets,
    patch_at,
    patch_of,
)
from gazecue.engine.geometry.shapes import NO_SHAPE, TOUCHING_M
from gazecue.engine.geometry.table import NO_OBJECT, VIEWPOINTS, Slots
from gazecue.engine.geometry.vectors import dot, length, subtract, vector
from gazecue.engine.geometry.visibility import share_shown
from gazecue.engine.kernel import step
from gazecue.engine.samples import Floats, Row, Rows

NEVER_MEASURED = -1
_SAMPLES_ASIDE = 4  # for an object that cannot be in the field
# Columns of the shares: sampled finely and coarsely; the one that was last asked for; and for a
# whole that is being added up, its parts' weight and which sampling they get.
_AHEAD, _ASIDE, ASKED, _WEIGHT, _SAMPLING = range(5)


class Shares:
    """What is known from one viewpoint, with a row for each slot."""

    def __init__(self, slots: int) -> None:
        self.patches = np.full((slots, PATCH_FIELDS), math.nan)
        self.values = np.empty((slots, _SAMPLING + 1))
        self.changes = NEVER_MEASURED  # the scene's, when it was last brought up to date


class KeptShares:
    """The shares from recent viewpoints, and room for the index of one of them."""

    def __init__(self) -> None:
        self.uses = 0
        self.indexed: Shares | None = None
        self.sets, self.room = new_sets(0), np.empty(0, np.intp)
        self._by_viewpoint: dict[tuple[float, ...], Shares] = {}

    def at(self, viewpoint: tuple[float, ...], slots: int, is_kept: bool) -> Shares:
        if len(self.room) <= slots:
            # With some to spare, so that a new object does not void all that is known.
            self._by_viewpoint, self.room = {}, np.empty(slots + slots // 8 + 1, np.intp)
            self.sets = new_sets(len(self.room))
        if not is_kept:
            return Shares(slots)
        shares = self._by_viewpoint.pop(viewpoint, None) or Shares(len(self.room))
        if len(self._by_viewpoint) >= VIEWPOINTS:
            del self._by_viewpoint[next(iter(self._by_viewpoint))]
        self._by_viewpoint[viewpoint] = shares
        return shares


@step
def follow_changes(table: Rows, index: Index, shares: Floats, eye: Vector, since: int) -> None:
    """Renew the patches of what has changed, and forget the shares that it hid or may now hide."""
    patches, _, found = index
    # First where things were, and then where they are.
    for is_renewed in range(int(since == NEVER_MEASURED), 2):
        for slot in range(len(table) * is_renewed):
            if table[slot].changed_at > since:
                row = table[slot]
                hides = bool(row.visible and row.hides and row.shape.kind != NO_SHAPE)
                patch = patch_of(row.shape, eye, hides)
                for field in range(PATCH_FIELDS):
                    patches[slot, field] = patch[field]
                shares[slot, _AHEAD] = shares[slot, _ASIDE] = math.nan
        fill_sets(index)
        for slot in range(len(table) * (since != NEVER_MEASURED)):
            if table[slot].changed_at > since and patches[slot, 4] < math.inf:
                for number in range(find_overlapping(index, patch_at(patches, slot), False)):
                    shares[found[number], _AHEAD] = shares[found[number], _ASIDE] = math.nan


@step
def _share(
    table: Rows, index: Index, shares: Floats, eye: Vector, slot: int, is_aside: bool, samples: int
) -> float:
    column = _ASIDE if is_aside else _AHEAD
    if math.isnan(shares[slot, column]):
        samples = _SAMPLES_ASIDE if is_aside else samples
        shares[slot, column] = share_shown(table, index, eye, slot, samples)
    return float(shares[slot, column])


@step
def _is_aside(shape: Row, eye: Vector, forward: Vector, cosine: float) -> bool:
    offset = subtract(vector(shape.position), eye)
    return bool(dot(offset, forward) + 2 * shape.enclosing_radius < cosine * length(offset))


@step
def ask_shares(
    table: Rows,
    index: Index,
    shares: Floats,
    wanted: Slots,
    eye: Vector,
    forward: Vector,
    cosine: float,
    samples: int,
) -> None:
    """Fill the column `ASKED`, finely within a cone. A whole's is that of its parts, by size."""
    has_wholes = False
    for slot in wanted:
        shape = table[slot].shape
        is_aside = _is_aside(shape, eye, forward, cosine)
        if shape.kind != NO_SHAPE:
            shares[slot, ASKED] = _share(table, index, shares, eye, slot, is_aside, samples)
            continue
        for other in range(0 if has_wholes else len(table)):
            shares[other, _WEIGHT] = math.nan
        shares[slot, ASKED], shares[slot, _WEIGHT], shares[slot, _SAMPLING] = 0.0, 0.0, is_aside
        has_wholes = True
    for part in range(len(table) * has_wholes):
        row = table[part]
        whole = row.whole if row.present and row.shape.kind != NO_SHAPE else NO_OBJECT
        while whole != NO_OBJECT:
            if shares[whole, _WEIGHT] >= 0:
                is_aside = shares[whole, _SAMPLING] > 0
                share = _share(table, index, shares, eye, part, is_aside, samples)
                weight = row.shape.enclosing_radius**2 + TOUCHING_M**2
                total = shares[whole, _WEIGHT] = shares[whole, _WEIGHT] + weight
                shares[whole, ASKED] += (share - shares[whole, ASKED]) * (weight / total)
            whole = table[whole].whole
