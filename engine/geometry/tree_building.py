"""Builds a mesh's bounding-volume tree: first by halving, then gathered into nodes of eight."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazecue.engine.geometry.memory import WIDTH
from gazecue.engine.geometry.tree import DEEPEST, LEAF, Singles
from gazecue.engine.kernel import hot_step, kernel, step

_PAIR_WORDS, _LINKS = 14, 12  # a pair is two children's boxes, then their links
_BINS = 16
_HALVED_FROM = DEEPEST - 24  # from this depth on, so that no search overflows its stack
_PADDING = 1e-6  # of the largest coordinate, for the rounding of float32


def build_tree(corners: Singles) -> tuple[Singles, NDArray[np.intp]]:
    """The nodes over these triangles (n, 3, 3), and their numbers in the order that links use."""
    given = len(corners)
    if given == 1:  # the root needs two children
        corners = corners[[0, 0]]
    a, b, c = corners[:, 0], corners[:, 1], corners[:, 2]
    boxes = np.hstack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])
    order = np.arange(len(corners))
    pairs = np.empty((len(corners), _PAIR_WORDS), np.float32)
    bins, tasks = np.empty((2 * _BINS + 2, 7), np.float32), np.zeros((DEEPEST + 2, 4), np.int64)
    count = _build(boxes, order, pairs, pairs.view(np.int32), bins, tasks)
    return _widened(pairs[:count]), np.minimum(order, given - 1)


def _widened(pairs: Singles) -> Singles:
    """A level at a time, each node takes in the children of its largest child until it is full."""
    # Children are numbered two to a pair. The last stands for none.
    nothing = np.array([[np.inf] * 3 + [-np.inf] * 3], np.float32)
    boxes = np.vstack([pairs[:, :_LINKS].reshape(-1, 6), nothing])
    links = np.append(pairs.view(np.int32)[:, _LINKS:], np.int32(-1))
    boxes += _PADDING * abs(boxes[:2]).max() * np.repeat([-1, 1], 3).astype("f4")
    x, y, z = (boxes[:-1, 3:] - boxes[:-1, :3]).T
    areas = np.append(np.where(links[:-1] >= 0, x * y + y * z + z * x, -1), -1)
    levels, level, count = [], np.zeros(1, np.int32), 0
    while len(level):
        children = np.full((len(level), WIDTH), len(links) - 1)
        children[:, 0], children[:, 1] = 2 * level, 2 * level + 1
        for free in range(2, WIDTH):
            largest = areas[children[:, :free]].argmax(1)
            opened = links[children[np.arange(len(level)), largest]]
            rows = np.flatnonzero(opened >= 0)
            children[rows, largest[rows]] = 2 * opened[rows]
            children[rows, free] = 2 * opened[rows] + 1
        count, below = count + len(level), links[children]
        level = below[below >= 0]
        below[below >= 0] = np.arange(count, count + len(level))
        sides = boxes[children].transpose(0, 2, 1).reshape(len(children), -1)
        levels.append(np.hstack([sides.view(np.int32), below]))
    return np.vstack(levels).view(np.float32)


@kernel
def _build(boxes: Any, order: Any, nodes: Any, links: Any, bins: Any, tasks: Any) -> int:
    """Split runs of triangles until all are short. A task is (start, end, place, depth)."""
    count, waiting, whole, centres = 0, 1, 2 * _BINS, 2 * _BINS + 1
    tasks[0, 1] = len(order)
    while waiting:
        waiting -= 1
        start, end = tasks[waiting, 0], tasks[waiting, 1]
        parent, side, depth = tasks[waiting, 2] >> 1, tasks[waiting, 2] & 1, tasks[waiting, 3]
        _empty(bins, whole)
        _empty(bins, centres)
        for index in range(start, end):
            _grow(bins, whole, boxes, index)
            for axis in range(3):
                centre = boxes[index, axis] + boxes[index, axis + 3]
                bins[centres, axis] = min(bins[centres, axis], centre)
                bins[centres, axis + 3] = max(bins[centres, axis + 3], centre)
        if depth:
            for word in range(6):
                nodes[parent, 6 * side + word] = bins[whole, word]
            is_leaf = end - start <= LEAF
            links[parent, _LINKS + side] = ~(start * LEAF + end - start - 1) if is_leaf else count
            if is_leaf:
                continue
        middle = _split(boxes, order, bins, start, end) if depth < _HALVED_FROM else start
        if not start < middle < end:
            middle = (start + end) // 2
        for side in range(2):
            tasks[waiting, 0], tasks[waiting, 1] = (middle, end) if side else (start, middle)
            tasks[waiting, 2], tasks[waiting, 3] = 2 * count + side, depth + 1
            waiting += 1
        count += 1
    return count


@step
def _split(boxes: Any, order: Any, bins: Any, start: int, end: int) -> int:
    """Part a run along its longest axis, where the halves' areas times their counts are least."""
    centres, axis, width = 2 * _BINS + 1, 0, 0.0
    for other in range(3):
        if bins[centres, other + 3] - bins[centres, other] > width:
            axis, width = other, bins[centres, other + 3] - bins[centres, other]
    if width == 0:
        return start
    used = min(_BINS, end - start)
    low, factor = float(bins[centres, axis]), 0.999 * used / width
    for bin in range(used):
        _empty(bins, bin)
    for index in range(start, end):
        bin = int((boxes[index, axis] + boxes[index, axis + 3] - low) * factor)
        _grow(bins, bin, boxes, index)
        bins[bin, 6] += 1
    for bin in range(used - 1, 0, -1):  # row _BINS + bin holds all the bins from `bin` up
        for word in range(7):
            bins[_BINS + bin, word] = bins[bin, word]
        if bin < used - 1:
            _grow(bins, _BINS + bin, bins, _BINS + bin + 1)
            bins[_BINS + bin, 6] += bins[_BINS + bin + 1, 6]
    best, least = 1, math.inf
    for bin in range(1, used):  # and row 0 all those below it
        cost = _cost(bins, 0) + _cost(bins, _BINS + bin)
        if cost < least:
            best, least = bin, cost
        _grow(bins, 0, bins, bin)
        bins[0, 6] += bins[bin, 6]
    middle = start
    for index in range(start, end):
        if int((boxes[index, axis] + boxes[index, axis + 3] - low) * factor) < best:
            order[index], order[middle] = order[middle], order[index]
            for word in range(6):
                boxes[index, word], boxes[middle, word] = boxes[middle, word], boxes[index, word]
            middle += 1
    return middle


@hot_step
def _empty(bins: Any, row: int) -> None:
    for axis in range(3):
        bins[row, axis], bins[row, axis + 3] = math.inf, -math.inf
    bins[row, 6] = 0


@hot_step
def _grow(bins: Any, row: int, boxes: Any, index: int) -> None:
    for axis in range(3):
        bins[row, axis] = min(bins[row, axis], boxes[index, axis])
        bins[row, axis + 3] = max(bins[row, axis + 3], boxes[index, axis + 3])


@hot_step
def _cost(bins: Any, row: int) -> float:
    x, y, z = bins[row, 3] - bins[row, 0], bins[row, 4] - bins[row, 1], bins[row, 5] - bins[row, 2]
    return float((x * y + y * z + z * x) * bins[row, 6])
