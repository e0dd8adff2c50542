"""The objects that an app has declared, and how they hang together, as a table for kernels."""

import math
import struct
from collections.abc import Sequence

import numpy as np

from gazecue.engine.errors import InputError
from gazecue.engine.fields import IDENTITY, Vector
from gazecue.engine.geometry import table as rows
from gazecue.engine.geometry.mesh_store import MeshStore
from gazecue.engine.geometry.shapes import BOX, MESH, NO_SHAPE, SPHERE
from gazecue.engine.geometry.table import FRAME, MOVE, NO_OBJECT, OBJECT, REGION_M, Slots
from gazecue.engine.geometry.tracks import TRACK
from gazecue.engine.limits import MAX_OBJECTS, MAX_PARENTS
from gazecue.engine.messages import HEAD, RIG, Mesh, Remove, Rig, SceneObject
from gazecue.engine.samples import Rows, rows_from

SceneMessage = SceneObject | Mesh | Rig | Remove
WAIT_S = 0.5  # for an object's mesh or parent, before that is reported
_KEPT_VACANT = 32
_NO_MOVES = np.empty(0, MOVE)
_pack_move = struct.Struct(f"{MOVE.itemsize // 8}d").pack
_NO_SIZE = (0.0, 0.0, 0.0)
_NO_SLOTS = np.empty(0, np.intp)
_ROOTS = {None: NO_OBJECT, RIG: rows.ON_RIG, HEAD: rows.ON_HEAD}


class Objects:
    """One subject's objects. Each has a slot: its row in `table`, and its index in `ids`.

    An object keeps its slot until it is removed and no trial lists it. One whose mesh or parent is
    unknown waits for it, and takes no part until then.
    """

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.slots: dict[str, int] = {}
        self.declared: dict[str, SceneObject] = {}  # each object's latest message
        self.meshes = MeshStore()
        self.rig: Rig | None = None
        self.frames, self.tracks = np.zeros(1, FRAME), np.zeros(0, TRACK)
        self.frames["head_rotation"] = IDENTITY
        self.report_at = math.inf  # when `take_overdue` next has something to say
        self._storage = np.zeros(16, OBJECT)
        self._table = self._storage[:0]
        self._logged: list[str] = []
        self._children: dict[str, dict[str, None]] = {}  # by the id of a parent that may not exist
        self._waiting: dict[str, tuple[float, str]] = {}  # when to report it, and what it lacks
        self._vacated: dict[int, None] = {}
        self._tracked: set[int] = set()  # the slots that have a track
        self._lists: dict[str, Slots] = {}
        self._is_placed = True

    @property
    def table(self) -> Rows:
        if not self._is_placed:
            self._is_placed = True
            self._table["is_resting"] = False
            self.frames["has_wholes"] = np.count_nonzero(self._table["whole"] >= 0) > 0
            self._update(_NO_MOVES, self._parents_first(self._table["present"]))
        return self._table

    def apply(self, message: SceneMessage, time: float = 0.0) -> None:
        """Add, replace or remove an object, add or replace a mesh, or place the rig."""
        match message:
            case SceneObject():
                self._declare(message, time)
            case Mesh() if self.meshes.add(message):
                for id in sorted(self.meshes.users.get(message.id, ())):
                    self._shape(self.declared[id], time)
            case Rig():
                self.rig, self._is_placed = message, False
                self._update(self.moves([_move(time, rows.ON_RIG, message, _NO_SIZE)]), _NO_SLOTS)
            case Remove() if old := self.declared.pop(message.id, None):
                self._rehang(old, None)
                self._vacated[self.slots[message.id]] = None
                self._link(message.id, time)

    def declare_logged(self, ids: Sequence[str]) -> None:
        """Begin with objects that have no shape, since a log says when gaze is on them."""
        self._logged = list(ids)
        for id in ids:
            self._new_slot(id)

    def declarations(self) -> list[SceneObject | Mesh | Rig]:
        """The messages that would give this scene again."""
        meshes = [surface.message(id) for id, surface in self.meshes.surfaces.items()]
        return [*meshes, *([self.rig] if self.rig else []), *self.declared.values()]

    def take_move(self, due: float, message: SceneObject | Rig) -> bytes | None:
        """A row for `moves`, if a message changes no more than a known pose and size; else None.

        The row is empty if nothing changes.
        """
        if isinstance(message, Rig):
            self.rig = message
            return _move(due, rows.ON_RIG, message, _NO_SIZE)
        known = self.declared.get(id := message.id)
        if message == known:
            return b""
        if not (
            known is not None
            and message.mesh == known.mesh
            and message.parent == known.parent
            and message.competes == known.competes
            and message.hides == known.hides
            and message.visible == known.visible
            and message.includes_children == known.includes_children
            and message.features == known.features
            and ((message.radius and known.radius) or _kind(message) == _kind(known))
        ):
            return None
        self.declared[id], slot = message, self.slots[id]
        if slot not in self._tracked:
            self._give_track(slot)
        return _move(due, slot, message, _size(message))

    @staticmethod
    def moves(taken: Sequence[bytes]) -> Rows:
        """Moves of objects and of the rig, for a kernel to apply when each falls due."""
        return rows_from(taken, MOVE) if taken else _NO_MOVES

    def take_overdue(self, time: float) -> list[str]:
        """What objects have waited too long for, each said once."""
        overdue = [id for id, (at, _) in self._waiting.items() if at <= time and at < math.inf]
        by_lack: dict[str, list[str]] = {}
        for id in overdue:
            self._waiting[id] = math.inf, (lack := self._waiting[id][1])
            by_lack.setdefault(lack, []).append(id)
        self.report_at = min((at for at, _ in self._waiting.values()), default=math.inf)
        return [
            f"object {ids[0]!r}{f' (and {len(ids) - 1} more)' * (len(ids) > 1)} names {lack}, "
            "which was not sent; it is left out until that comes"
            for lack, ids in by_lack.items()
        ]

    def competing(self) -> list[str]:
        """The objects that a trial may list, those that are not visible yet included."""
        slots = self.present_slots()
        slots = slots[self._table["competes"][slots]]
        return self._logged + [self.ids[slot] for slot in slots.tolist()]

    def present_slots(self) -> Slots:
        """The objects' slots, sorted by id so that nothing depends on the order of arrival."""
        if "present" not in self._lists:
            slots = np.fromiter(map(self.slots.__getitem__, sorted(self.declared)), np.intp)
            self._lists["present"] = slots[self._table["present"][slots]]
        return self._lists["present"]

    def competing_slots(self) -> Slots:
        """Those that compete and are visible. It is the same array until the scene changes."""
        if "competing" not in self._lists:
            slots, table = self.present_slots(), self._table
            self._lists["competing"] = slots[(table["competes"] & table["visible"])[slots]]
        return self._lists["competing"]

    def solid_slots(self) -> Slots:
        """Those that a ray can meet."""
        if "solid" not in self._lists:
            table = self._table
            self._lists["solid"] = (table["visible"] & (table["shape"]["kind"] > 0)).nonzero()[0]
        return self._lists["solid"]

    def moving_slots(self) -> Slots:
        """Those that have to be placed anew for each ray, parents first."""
        if "moving" not in self._lists:
            self._lists["moving"] = self._parents_first(
                self._table["present"] & self._table["may_move"]
            )
        return self._lists["moving"]

    def _parents_first(self, chosen: Rows) -> Slots:
        slots = chosen.nonzero()[0]
        return slots[self._table["depth"][slots].argsort(kind="stable")]

    def _update(self, moves: Rows, slots: Slots) -> None:
        rows.update(self.frames, self._table, self.tracks, moves, slots)

    def _declare(self, message: SceneObject, time: float) -> None:
        id, old = message.id, self.declared.get(message.id)
        if not old and len(self.declared) >= MAX_OBJECTS:
            raise InputError(f"object {id!r} is over the limit of {MAX_OBJECTS} objects")
        self._check_parents(message)
        slot = self.slots[id] if id in self.slots else self._new_slot(id)
        self._vacated.pop(slot, None)
        self.declared[id] = message
        self._rehang(old, message)
        row = self._table[slot]
        if not old or (old.parent, _kind(old)) != (message.parent, _kind(message)):
            # Its earlier poses were in another frame.
            row["moved_at"], row["seen_position"], row["velocity"] = -math.inf, math.nan, 0
            if row["track"] >= 0:
                self.tracks["count"][row["track"]] = 0
        elif row["track"] < 0:
            self._give_track(slot)
        self._shape(message, time)

    def _check_parents(self, message: SceneObject) -> None:
        chain, parent = [message.id], message.parent
        while parent not in _ROOTS and parent is not None:
            chain.append(parent)
            if parent == message.id:
                circle = " > ".join(map(repr, chain[:8]))
                raise InputError(f"object {message.id!r} would close a circle of parents: {circle}")
            parent = self.declared[parent].parent if parent in self.declared else None

    def _rehang(self, old: SceneObject | None, new: SceneObject | None) -> None:
        if old and old.parent:
            del self._children[old.parent][old.id]
            if not self._children[old.parent]:
                del self._children[old.parent]
        if new and new.parent:
            self._children.setdefault(new.parent, {})[new.id] = None
        if changed := old or new:
            self.meshes.change_user(
                changed.id, old.mesh if old else None, new.mesh if new else None
            )

    def _shape(self, message: SceneObject, time: float) -> None:
        """Write an object's shape and pose into its row."""
        row = self._table[slot := self.slots[message.id]]
        shape, surface = row["shape"], self.meshes.surfaces.get(message.mesh or "")
        shape["kind"], shape["is_region"] = _kind(message)
        shape["scale"], shape["mesh_centre"] = 1.0, surface.centre if surface else 0.0
        if surface:
            shape["mesh_half_size"], shape["addresses"] = surface.half_size, surface.addresses
        row["competes"], row["hides"] = message.competes, message.hides and not shape["is_region"]
        self._update(self.moves([_move(time, slot, message, _size(message))]), _NO_SLOTS)
        self._link(message.id, time)

    def _link(self, id: str, time: float) -> None:
        """Work out what an object, and each below it, takes from those above."""
        self._lists, self._is_placed = {}, False
        changes = self.frames["changes"]
        changes[0] += 1
        waiting = [id]
        for each in waiting:
            row = self._table[self.slots[each]]
            was_present = bool(row["present"])
            self._mark_changed(self.slots[each], changes[0])
            self._link_one(each, row, time)
            if was_present or row["present"] or row["depth"] > MAX_PARENTS:
                waiting += self._children.get(each, ()) if each not in _ROOTS else ()

    def _mark_changed(self, slot: int, changes: int) -> None:
        """Its wholes change too, since they may lose it."""
        changed_at, wholes = self._table["changed_at"], self._table["whole"]
        while slot != NO_OBJECT and changed_at[slot] != changes:
            changed_at[slot], slot = changes, wholes[slot]

    def _link_one(self, id: str, row: np.void, time: float) -> None:
        was_visible, message = bool(row["visible"]), self.declared.get(id)
        row["present"] = row["visible"] = False
        row["whole"], row["depth"], lack = NO_OBJECT, 0, ""
        if message and message.mesh and message.mesh not in self.meshes.surfaces:
            lack = f"the mesh {message.mesh!r}"
        elif message and message.parent in _ROOTS:
            row["parent"], row["present"] = _ROOTS[message.parent], True
            row["visible"] = message.visible
            row["may_move"] = bool(message.parent) or row["shape"]["is_region"]
        elif message and message.parent and (parent := self.declared.get(message.parent)):
            above = self._table[slot := self.slots[parent.id]]
            row["parent"], row["may_move"] = slot, above["may_move"] or row["shape"]["is_region"]
            row["depth"] = above["depth"] + 1 if above["present"] else 0
            row["present"] = above["present"] and row["depth"] <= MAX_PARENTS
            row["visible"] = row["present"] and above["visible"] and message.visible
            row["whole"] = slot if parent.includes_children and parent.competes else above["whole"]
            lack = f"a parent within {MAX_PARENTS} levels" * bool(row["depth"] > MAX_PARENTS)
        elif message:
            lack = f"the parent {message.parent!r}"
        row["may_move"] |= row["track"] >= 0
        row["owner"] = self.slots[id] if row["competes"] else row["whole"]
        if row["visible"] and not was_visible:
            row["shown_at"] = time
        if not lack:
            self._waiting.pop(id, None)
        elif self._waiting.get(id, (0.0, ""))[1] != lack:
            self._waiting[id] = time + WAIT_S, lack
            self.report_at = min(self.report_at, time + WAIT_S)

    def _give_track(self, slot: int) -> None:
        if len(self._tracked) == len(self.tracks):
            more = np.zeros(max(4, len(self._tracked) // 2), TRACK)
            self.tracks = np.concatenate([self.tracks, more], dtype=TRACK)
        self._table["track"][slot] = len(self._tracked)
        self._tracked.add(slot)
        self._lists.pop("moving", None)
        self._table["may_move"][self._with_descendants(self.ids[slot])] = True

    def _with_descendants(self, id: str) -> list[int]:
        family = [id]
        for each in family:
            family += self._children.get(each, ()) if each not in _ROOTS else ()
        return [self.slots[each] for each in family]

    def _new_slot(self, id: str) -> int:
        # A fixation that is still open may yet name the objects that were removed last.
        vacated = self._vacated if len(self._vacated) > _KEPT_VACANT else ()
        slot = next((slot for slot in vacated if not self._table["in_trial"][slot]), None)
        if slot is None:
            slot = len(self.ids)
            self.ids.append(id)
            if slot == len(self._storage):
                more = np.zeros(slot, OBJECT)
                self._storage = np.concatenate([self._storage, more], dtype=OBJECT)
            self._table = self._storage[: slot + 1]
            self._table[["track", "whole", "owner"]][slot] = NO_OBJECT
        else:
            del self.slots[self.ids[slot]]
            self.ids[slot] = id
        self.slots[id] = slot
        return slot


def _move(due: float, slot: int, message: SceneObject | Rig, size: Vector) -> bytes:
    """A row of `MOVE`."""
    (x, y, z), (i, j, k, w), (width, height, depth) = message.position, message.rotation, size
    return _pack_move(due, slot, x, y, z, i, j, k, w, width, height, depth)  # faster than stars


def _kind(message: SceneObject) -> tuple[int, bool]:
    """The kind of its shape, and whether that stands for a region."""
    if message.radius or message.radius_deg:
        return SPHERE, not message.radius
    if message.size or message.size_deg:
        return BOX, not message.size
    return MESH if message.mesh else NO_SHAPE, False


def _size(message: SceneObject) -> Vector:
    """A mesh's scale, or another shape's half size."""
    if radius := message.radius:
        return radius, radius, radius
    if size := message.size:
        return size[0] / 2, size[1] / 2, size[2] / 2
    if message.size_deg:
        width, height = (REGION_M * math.tan(math.radians(side / 2)) for side in message.size_deg)
        return width, height, 0.0
    if message.mesh:
        scale = message.scale
        return scale if isinstance(scale, tuple) else (scale, scale, scale)
    radius = REGION_M * math.sin(math.radians(message.radius_deg or 0))
    return radius, radius, radius
