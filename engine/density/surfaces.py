"""Casts a fixation's cone on an object's surface, and weighs the vertices that can be seen."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gazecue.engine.density.sectors import NEAR_M
from gazecue.engine.errors import InputError
from gazecue.engine.fields import Vector
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.geometry.shapes import TOUCHING_M, comes_within, has_holes, may_be_within, span
from gazecue.engine.geometry.table import Slots, from_own_frame
from gazecue.engine.geometry.vectors import dot, length, scaled, subtract, times, vector
from gazecue.engine.geometry.visibility import is_seen
from gazecue.engine.kernel import kernel
from gazecue.engine.messages import Mesh, Remove, SceneObject
from gazecue.engine.samples import Floats, Rows


class GazeCone(NamedTuple):
    """Where a fixation may have been, in the world."""

    origin: Vector
    direction: Vector
    duration_s: float
    tan_error: float
    sigmas: float  # its radius


class Snapshot(NamedTuple):
    """The scene at one moment: its objects with their poses in the world, and their meshes."""

    objects: Mapping[str, SceneObject]
    meshes: Mapping[str, Mesh]


class ShownScene:
    """Keeps a `Scene` equal to one snapshot after another, at the cost of what differs."""

    def __init__(self) -> None:
        self._scene = Scene()
        self._meshes: dict[str, Mesh] = {}
        self._shown = Snapshot({}, {})

    def show(self, snapshot: Snapshot) -> Scene:
        scene, objects, shown = self._scene, snapshot.objects, self._shown.objects
        # Removed first, so that the new pose is not taken for a move.
        for id in [id for id, old in shown.items() if objects.get(id) is not old]:
            if objects.get(id) != scene.declared.get(id):
                scene.apply(Remove(id))
        is_same = snapshot.meshes == self._shown.meshes
        self._shown = Snapshot(dict(objects), dict(snapshot.meshes))
        for id in sorted(objects.keys() - scene.declared.keys()) if is_same else objects:
            shape = objects[id]
            try:
                if id not in scene.declared:
                    scene.apply(shape)
                mesh = snapshot.meshes.get(shape.mesh or "")
                is_known = mesh and self._meshes.get(mesh.id) is mesh
                if mesh and not (is_known and mesh.id in scene.meshes.surfaces):
                    self._meshes[mesh.id] = mesh
                    scene.apply(mesh)
            except InputError:  # the session has reported it
                continue
        return scene


def within_cone(scene: Scene, cone: GazeCone) -> Slots:
    """The slots of the objects that the cone may touch."""
    slots = scene.solid_slots().copy()
    spread = cone.sigmas * cone.tan_error
    return slots[: _keep_within(scene.table, slots, cone.origin, cone.direction, spread)]


def weigh_surface(
    scene: Scene,
    near: Slots,
    slot: int,
    points: Floats,
    cone: GazeCone,
    density: Floats,
    stretch: Vector = (1.0, 1.0, 1.0),
) -> int:
    """Add Equation 1 to `density` for an object's points, and return how many it reached.

    `points` times `stretch` are in the object's own frame. `near` is what `within_cone` gave.
    """
    return _weigh(scene.table, near, slot, points, stretch, *cone, density)


@kernel
def _keep_within(
    table: Rows, slots: Slots, origin: Vector, direction: Vector, spread: float
) -> int:
    count = 0
    for slot in slots:
        if may_be_within(table[slot].shape, origin, direction, spread):
            slots[count] = slot
            count += 1
    return count


@kernel
def _weigh(
    table: Rows,
    near: Slots,
    slot: int,
    points: Floats,
    stretch: Vector,
    origin: Vector,
    direction: Vector,
    duration_s: float,
    tan_error: float,
    sigmas: float,
    density: Floats,
) -> int:
    row, reached = table[slot], 0
    # A vertex stands for the surface up to its neighbours, so only a wider hole leaves it out.
    apart_deg = math.degrees(math.atan(tan_error / 2))
    for index in range(len(points)):
        offset = subtract(from_own_frame(row, times(vector(points[index]), stretch)), origin)
        depth = dot(offset, direction)
        sigma, aside_squared = depth * tan_error, dot(offset, offset) - depth * depth
        if not (depth >= NEAR_M and aside_squared < (sigmas * sigma) ** 2):
            continue
        distance = length(offset)
        towards = scaled(offset, 1 / distance)
        # Its own near side hides the rest of it, even if it is a bound or glass.
        if span(row.shape, origin, towards, distance - TOUCHING_M)[0] < np.inf:
            continue
        if has_holes(row.shape) and not comes_within(row.shape, origin, towards, apart_deg):
            continue
        if is_seen(table, near, origin, offset, slot):
            peak = duration_s / (math.sqrt(2 * math.pi) * sigma)
            density[index] += peak * math.exp(-aside_squared / (2 * sigma * sigma))
            reached += 1
    return reached
