"""A scene, and the questions that Python asks of it: what is where, and what can be seen."""

import math
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazecue.engine.fields import IDENTITY, Quaternion, Vector
from gazecue.engine.geometry.appearance import (
    APPEARANCE_FIELDS,
    CURRENT,
    EDGE,
    IN_VIEW,
    SHOWN,
    measure_appearances,
    measure_edges,
)
from gazecue.engine.geometry.candidates import Candidate
from gazecue.engine.geometry.meshes import SAMPLES
from gazecue.engine.geometry.objects import Objects, SceneMessage
from gazecue.engine.geometry.shapes import SPHERE
from gazecue.engine.geometry.shares import ASKED, KeptShares
from gazecue.engine.geometry.table import OBJECT, ON_HEAD, VIEWPOINT_M, Slots
from gazecue.engine.geometry.vectors import FORWARD, add, rotate, scaled
from gazecue.engine.geometry.visibility import cast_rays
from gazecue.engine.messages import SMALLEST, SceneObject
from gazecue.engine.samples import Floats
from gazecue.engine.unpacking import Unpacker

_SAMPLES_AHEAD = 32  # for an object that may be in the field
_NO_ROWS = np.zeros((0, APPEARANCE_FIELDS))
_BOUND_FIELDS = (
    *("present", "visible", "competes", "hides", "shape.kind", "shape.position"),
    *("shape.rotation", "shape.half_size", "shape.enclosing_radius"),
)
_BOUND = Unpacker(OBJECT, *_BOUND_FIELDS)
_bound_of = itemgetter(*map(_BOUND.places.get, _BOUND_FIELDS))


class Cast(NamedTuple):
    """What rays meet, with one value for each."""

    slots: NDArray[np.intp]  # of the first shape, which may be glass; -1 for none
    distances_m: Floats  # to it, or infinite
    sight_m: Floats  # all that lies beyond this is hidden


class Scene(Objects):
    """Answers from the one test of what can be seen, for the engine and for all that draws.

    >>> wall = SceneObject("wall", (0, 0, 2), size=(1, 1, 0.1))
    >>> scene = Scene.of([wall, SceneObject("ball", (0, 0, 4), radius=0.2)])
    >>> scene.share_shown("ball", (0, 0, 0)), scene.share_shown("ball", (3, 0, 4))
    (0.0, 1.0)
    >>> scene.can_see((0, 0, 0), [(0, 0, 1), (0, 0, 3)]).tolist()
    [True, False]
    """

    not_rewound = ("_kept",)

    def __init__(self) -> None:
        super().__init__()
        self._kept, self._kept_uses = KeptShares(), 0

    @classmethod
    def of(cls, messages: Iterable[SceneMessage]) -> "Scene":
        scene = cls()
        for message in messages:
            scene.apply(message)
        return scene

    def place_head(self, position: Vector, rotation: Quaternion) -> None:
        """Say where the head is, for regions and what is fixed to it. A session's rays do this."""
        self.frames["head_position"], self.frames["head_rotation"] = position, rotation
        self._is_placed = False

    def object(self, id: str) -> SceneObject | None:
        """The object's sphere or bounding box as it stands in the world now; None if absent."""
        if id not in self.declared:
            return None
        row = _BOUND.at(self.table, self.slots[id] * OBJECT.itemsize)
        present, visible, competes, hides, kind, position, rotation, half, radius = _bound_of(row)
        if not present:
            return None
        if kind == SPHERE:
            size, radius = None, max(radius, SMALLEST)
        else:
            x, y, z = scaled(half, 2.0)
            size, radius = (max(x, SMALLEST), max(y, SMALLEST), max(z, SMALLEST)), None
        return SceneObject(
            id, position, radius, size, rotation, competes=competes, hides=hides, visible=visible
        )

    def pose(self, id: str) -> tuple[Vector, Quaternion]:
        """The position and rotation of the object's own frame, in the world."""
        row = self.table[self.slots[id]]
        return tuple(row["position"].tolist()), tuple(row["shape"]["rotation"].tolist())

    def parent_pose(self, id: str) -> tuple[Vector, Quaternion]:
        """The position and rotation, in the world, of the frame in which the object is sent."""
        if not self.declared[id].parent:
            return (0.0, 0.0, 0.0), IDENTITY
        parent, frame = self.table["parent"][self.slots[id]], self.frames[0]
        if parent >= 0:
            return self.pose(self.ids[parent])
        name = "head" if parent == ON_HEAD else "rig"
        return tuple(frame[f"{name}_position"].tolist()), tuple(frame[f"{name}_rotation"].tolist())

    def cast(self, origins: ArrayLike, directions: ArrayLike, without: Iterable[str] = ()) -> Cast:
        """Follow rays, from one origin or from one each, as if the objects `without` were gone."""
        table, slots = self.table, self.solid_slots()
        if left_out := [self.slots[id] for id in without if id in self.slots]:
            slots = np.setdiff1d(slots, left_out)
        origins = np.ascontiguousarray(origins, float).reshape(-1, 3)
        directions = np.ascontiguousarray(directions, float).reshape(-1, 3)
        met, distances = np.empty(len(directions), np.intp), np.empty((len(directions), 2))
        cast_rays(table, slots, origins, directions, met, distances)
        return Cast(met, distances[:, 0], distances[:, 1])

    def can_see(
        self, origin: Vector, points: ArrayLike, without: Iterable[str] = ()
    ) -> NDArray[np.bool]:
        """Whether each of these points can be seen from `origin`."""
        offsets = np.reshape(points, (-1, 3)) - np.array(origin, float)
        seen: NDArray[np.bool] = (
            np.linalg.norm(offsets, axis=1) <= self.cast(origin, offsets, without).sight_m
        )
        return seen

    def share_shown(self, id: str, origin: Vector, moved_by: Vector = (0.0, 0.0, 0.0)) -> float:
        """How much of an object nothing hides, sampled finely; or would, if it were moved."""
        table, slot = self.table, self.slots[id]
        moved = self._with_descendants(id) if any(moved_by) else []
        positions = table["shape"]["position"]
        own = positions[moved]
        positions[moved] += moved_by
        viewpoint = (*origin, *FORWARD, *IDENTITY, 360, 360, *origin)
        shares = self._measure(np.array([slot], np.intp), viewpoint, SAMPLES, False, _NO_ROWS)
        positions[moved] = own
        return float(shares[slot, ASKED])

    def share_uncovered(self, id: str, origin: Vector, moved_by: Vector) -> float:
        """As `share_shown`, but a sphere or box also covers what has sunk into it."""
        row, others = self.table[self.slots[id]], self._with_descendants(id)
        table, shape = self.table, row["shape"]
        spots = 0.8 * shape["half_size"] * np.vstack([np.eye(3), -np.eye(3), [0, 0, 0]])
        rotation = tuple(shape["rotation"].tolist())
        directions = np.array([rotate(rotation, spot) for spot in spots.tolist()])
        start = np.subtract(origin, moved_by)  # moving the eye back is as moving the object on
        directions += shape["position"] - start
        met, own = np.empty(len(spots), np.intp), np.empty((len(spots), 2))
        solid = self.solid_slots()
        is_own = np.isin(solid, others)
        cast_rays(table, solid[is_own], start[None], directions, met, own)
        rest, nearest = solid[~is_own & table["hides"][solid]], np.empty_like(own)
        cast_rays(table, rest, np.array([origin], float), directions, met, nearest)
        return float(np.mean(~np.isfinite(own[:, 0]) | (own[:, 0] <= nearest[:, 0] + 0.001)))

    def appearances(
        self,
        origin: Vector,
        direction: Vector,
        head_rotation: Quaternion,
        field_of_view_deg: tuple[float, float],
        slots: Slots | None = None,
        with_outlines: bool = True,
    ) -> Floats:
        """How objects appear from here: a row of `Appearance`'s fields for each slot.

        Only the rows of `slots` are filled; by default, those of the objects that compete.
        Edge, width and height cost the most, and may be NaN unless `with_outlines`.
        """
        slots = self.competing_slots() if slots is None else slots
        appearances = np.zeros((len(self.table), APPEARANCE_FIELDS))
        eye = self.frames["viewpoint"].tolist()[0]
        eye = eye if math.dist(eye, origin) <= VIEWPOINT_M else origin
        viewpoint = (*origin, *direction, *head_rotation, *field_of_view_deg, *eye)
        self._measure(slots, viewpoint, _SAMPLES_AHEAD, with_outlines, appearances)
        if with_outlines:
            appearances[slots, EDGE] = self.edges_deg(origin, direction, slots)
        return appearances

    def edges_deg(self, origin: Vector, direction: Vector, slots: Slots) -> Floats:
        """The angle from gaze to the nearest edge of each of these objects; 0 on it."""
        zero = (0.0, 0.0, 0.0)  # adding it makes floats
        edges_deg = np.empty(len(slots))
        measure_edges(self.table, slots, add(origin, zero), add(direction, zero), edges_deg)
        return edges_deg

    def _measure(
        self,
        slots: Slots,
        viewpoint: tuple[float, ...],
        samples: int,
        with_outlines: bool,
        appearances: Floats,
    ) -> Floats:
        """Run `measure_appearances`. Gives the shares, which are kept if sampled as usual."""
        table, kept, changes = self.table, self._kept, self.frames["changes"].item()
        if kept.uses != self._kept_uses:  # the scene was put back to a checkpoint
            kept = self._kept = KeptShares()
        self._kept_uses = kept.uses = kept.uses + 1
        shares = kept.at(viewpoint[-3:], len(table), samples == _SAMPLES_AHEAD)
        since = CURRENT if shares is kept.indexed and shares.changes == changes else shares.changes
        shares.changes, kept.indexed = changes, shares
        index, view = (shares.patches, kept.sets, kept.room), np.array(viewpoint, float)
        measure_appearances(
            table, index, shares.values, since, slots, view, samples, with_outlines, appearances
        )
        return shares.values

    def candidates(
        self,
        origin: Vector,
        direction: Vector,
        head_rotation: Quaternion,
        field_of_view_deg: tuple[float, float],
        ids: Sequence[str] | None = None,
        only_in_view: bool = False,
    ) -> list[Candidate]:
        """Those of `ids` that are present, or all that compete, as the model needs them."""
        slots = self.competing_slots()
        if ids is not None:
            slots = np.array([self.slots[id] for id in ids if id in self.declared], np.intp)
            slots = slots[self.table["present"][slots]]
        appearances = self.appearances(origin, direction, head_rotation, field_of_view_deg, slots)
        if only_in_view:
            slots = slots[appearances[slots, IN_VIEW] > 0]
        return [
            Candidate(
                self.ids[slot],
                it[0],
                it[1],
                it[2],
                it[3],
                it[4],
                it[5],
                it[IN_VIEW] > 0,
                shown=it[SHOWN],
            )
            for slot, it in zip(slots.tolist(), appearances[slots].tolist(), strict=True)
        ]
