"""The one view of a subject that the model and the cues read."""

import math
from collections.abc import Callable, Sequence
from typing import get_args

import numpy as np

from gazecue.engine.events import PhaseName
from gazecue.engine.fields import Quaternion, Vector
from gazecue.engine.gaze.settings import GazeSettings
from gazecue.engine.geometry.appearance import IN_FIELD, SHOWN
from gazecue.engine.geometry.candidates import Candidate
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.geometry.shapes import bounding_radius
from gazecue.engine.geometry.vectors import FORWARD, dot, rotate, subtract
from gazecue.engine.looks.settings import LookSettings
from gazecue.engine.looks.tracker import LookTracker
from gazecue.engine.messages import SceneObject
from gazecue.engine.unpacking import reader

TRACKED_S = 0.2
_PHASES: tuple[PhaseName, ...] = get_args(PhaseName)


class SubjectState:
    """A subject's gaze, head and scene at `time`, which is as far as their session has run.

    Only the subject session changes it. Gaze and head are those of the last valid ray.
    """

    not_rewound = ("features", "_due", "_phase", "_origin", "_direction", "_head_rotation")

    def __init__(self, gaze: GazeSettings, looks: LookSettings, time: float) -> None:
        self.time = time
        self.silent = True  # no gaze sample for a while
        self.scene = Scene()
        self.looks = LookTracker(looks, self.scene)
        self.field_of_view_deg = gaze.field_of_view_deg
        self.features: dict[str, dict[str, float]] = {}  # by object, from the open trial
        self._from_head = gaze.eccentricity_from == "head"
        ray = self.looks.last_valid
        self._due, self._phase = reader(ray, "due"), reader(self.looks.latest, "phase")
        self._origin: Callable[[], Vector] = reader(ray, "origin")
        self._direction: Callable[[], Vector] = reader(ray, "world")
        self._head_rotation: Callable[[], Quaternion] = reader(ray, "head_rotation")

    @property
    def seen_at(self) -> float:
        """When the last valid ray was due; NaN before the first."""
        due: float = self._due()[0]
        return due

    @property
    def tracked(self) -> bool:
        """Whether there was valid gaze recently. A short blink does not end that."""
        return self.time - self.seen_at <= TRACKED_S

    @property
    def phase(self) -> PhaseName:
        return "lost" if self.silent else _PHASES[int(self._phase()[0])]

    @property
    def origin(self) -> Vector:
        return self._origin()

    @property
    def direction(self) -> Vector:
        return self._direction()

    @property
    def head_rotation(self) -> Quaternion:
        return self._head_rotation()

    @property
    def reference(self) -> Vector:
        """The direction from which eccentricity is measured."""
        return rotate(self.head_rotation, FORWARD) if self._from_head else self.direction

    @property
    def looking_at(self) -> str | None:
        return self.looks.looking_at

    def is_looking_at(self, id: str) -> bool:
        return self.looks.is_looking_at(id)

    def object(self, id: str) -> SceneObject | None:
        return self.scene.object(id)

    def is_near_gaze(self, shape: SceneObject, within_deg: float) -> bool:
        """Whether gaze lies on an object as it stands, or less than this far from its edge."""
        origin, gaze, radius = self.origin, self.direction, bounding_radius(shape)
        if (distance := math.dist(shape.position, origin)) > radius:
            reach = math.asin(radius / distance) + math.radians(within_deg)
            if dot(subtract(shape.position, origin), gaze) < distance * math.cos(reach):
                return False
        slots = np.array([self.scene.slots[shape.id]], np.intp)
        edge_deg: float = self.scene.edges_deg(origin, gaze, slots).item()
        return edge_deg == 0 or edge_deg < within_deg

    def would_show(self, id: str) -> bool:
        """Whether some of an object shows in the field of view, or would if it were visible."""
        viewpoint = self.origin, self.reference, self.head_rotation, self.field_of_view_deg
        slot = self.scene.slots[id]
        appearance = self.scene.appearances(*viewpoint, np.array([slot], np.intp))[slot]
        return bool(appearance[IN_FIELD] and appearance[SHOWN])

    def candidates(
        self, ids: Sequence[str] | None = None, only_in_view: bool = False
    ) -> list[Candidate]:
        """Those of `ids` that exist, or all that compete. Empty before the first valid ray."""
        if math.isnan(self.seen_at):
            return []
        viewpoint = self.origin, self.reference, self.head_rotation, self.field_of_view_deg
        found = self.scene.candidates(*viewpoint, ids, only_in_view)
        if self.features:
            for candidate in found:
                candidate.features = self.features.get(candidate.id, candidate.features)
        return found
