"""The lines by which to draw an object: where its surface turns away from the eye, or ends."""

import functools
import math
from itertools import islice

import numpy as np

from gazecue.engine.fields import Quaternion, Vector
from gazecue.engine.geometry.memory import floats_at
from gazecue.engine.geometry.meshes import sketch_edges
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.geometry.shapes import BOX, MESH
from gazecue.engine.geometry.table import Slots
from gazecue.engine.geometry.tree import Singles, point_at
from gazecue.engine.geometry.vectors import (
    add,
    angle_deg,
    cross,
    divided,
    dot,
    inverse,
    put,
    quaternion,
    rotate,
    scaled,
    subtract,
    times,
    unit,
    vector,
    yaw_pitch_deg,
)
from gazecue.engine.kernel import kernel
from gazecue.engine.samples import Floats, Rows

MOST_LINES = 96  # for one object; the longest are kept
_LONGEST_DEG = 15.0  # a longer line is cut up, since yaw and pitch bend it
_MOST_PIECES = 8


@functools.cache
def _box_edges() -> Singles:
    corners = np.array(list(np.ndindex(2, 2, 2)), np.float32) * 2 - 1
    sides = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    return sketch_edges(corners[sides[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)])


@kernel
def _trace(table: Rows, sketches: Slots, eye: Vector, lines: Floats) -> int:
    """Take rows of a slot, and its edges' address and number. Counts the lines that it writes.

    A line is its two ends from the eye, its sketch's row, and a key that puts the longest first.
    """
    count = 0
    for row in range(len(sketches)):
        shape, edges = table[sketches[row, 0]].shape, floats_at(sketches[row, 1])
        rotation, scale = quaternion(shape.rotation), vector(shape.scale)
        if shape.kind == BOX:
            (x, y, z), least = vector(shape.half_size), 1e-4 * shape.enclosing_radius
            scale = max(x, least), max(y, least), max(z, least)
        own_eye = divided(rotate(inverse(rotation), subtract(eye, vector(shape.position))), scale)
        own_eye = add(own_eye, vector(shape.mesh_centre))
        for at in range(0, 12 * sketches[row, 2], 12):
            a, b = (
                subtract(point_at(edges, at), own_eye),
                subtract(point_at(edges, at + 3), own_eye),
            )
            c, d = point_at(edges, at + 6), point_at(edges, at + 9)
            across = cross(a, b)
            if dot(across, subtract(c, own_eye)) * dot(across, subtract(d, own_eye)) >= 0:
                # Both faces lie to one side of it.
                a, b = rotate(rotation, times(a, scale)), rotate(rotation, times(b, scale))
                put(lines[count, :3], a)
                put(lines[count, 3:], b)
                lines[count, 6], lines[count, 7] = row, 360 * row - angle_deg(a, b)
                count += 1
    return count


@kernel
def _project(lines: Floats, order: Slots, head: Quaternion, turns: Floats, counts: Slots) -> None:
    """Write each object's first lines into the columns of `turns`, and count them."""
    written, to_head = 0, inverse(head)
    for line in order:
        row = int(lines[line, 6])
        if counts[row] == MOST_LINES:
            continue
        a, b = (
            unit(rotate(to_head, vector(lines[line]))),
            unit(rotate(to_head, vector(lines[line, 3:]))),
        )
        pieces = min(math.ceil((360 * row - lines[line, 7]) / _LONGEST_DEG), _MOST_PIECES)
        end = yaw_pitch_deg(a)
        for piece in range(1, pieces + 1):
            share = piece / pieces
            start, end = end, yaw_pitch_deg(add(scaled(a, 1 - share), scaled(b, share)))
            if abs(start[0] - end[0]) < 180 and counts[row] < MOST_LINES:  # not behind the head
                turns[0, written], turns[1, written] = start
                turns[2, written], turns[3, written] = end
                counts[row], written = counts[row] + 1, written + 1


def _lines(scene: Scene, slots: Slots, eye: Vector) -> tuple[Floats, Slots]:
    """What `_trace` gives for the boxes and meshes among these, and their slots."""
    table, sketches = scene.table, []
    for slot, kind in zip(slots.tolist(), table["shape"]["kind"][slots].tolist(), strict=True):
        if kind in (BOX, MESH):
            surface = scene.meshes.surfaces.get(scene.declared[scene.ids[slot]].mesh or "")
            edges = surface.sketch if surface else _box_edges()
            sketches.append((slot, edges.ctypes.data, len(edges)))
    lines = np.empty((sum(each[2] for each in sketches), 8))
    rows = np.array(sketches, np.intp).reshape(-1, 3)
    return lines[: _trace(table, rows, add(eye, (0.0, 0.0, 0.0)), lines)], rows[:, 0]


def outlines(scene: Scene, slots: Slots, eye: Vector) -> tuple[Floats, Slots]:
    """Boxes' and meshes' outlines as seen from `eye`: lines in the world, and each one's slot."""
    lines, drawn = _lines(scene, slots, eye)
    return lines[:, :6].reshape(-1, 2, 3) + eye, drawn[lines[:, 6].astype(int)]


def outlines_deg(
    scene: Scene, slots: Slots, eye: Vector, head_rotation: Quaternion
) -> dict[int, list[tuple[float, float, float, float]]]:
    """The same by slot, each line as the yaw and pitch of its two ends from the head's forward."""
    lines, drawn = _lines(scene, slots, eye)
    turns, counts = np.empty((4, MOST_LINES * len(drawn))), np.zeros(len(drawn), np.intp)
    x, y, z, w = map(float, head_rotation)
    _project(lines, lines[:, 7].argsort(), (x, y, z, w), turns, counts)
    each = zip(*turns[:, : counts.sum()].round(1).tolist(), strict=True)
    return {
        slot: list(islice(each, count))
        for slot, count in zip(drawn.tolist(), counts.tolist(), strict=True)
    }
