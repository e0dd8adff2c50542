"""The scene as it was at earlier moments."""

import math
from bisect import bisect_right
from collections.abc import Iterable

from msgspec.structs import replace

from gazecue.engine.errors import InputError
from gazecue.engine.geometry.objects import SceneMessage
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.geometry.vectors import add, compose, rotate, unit_quaternion
from gazecue.engine.limits import MAX_PARENTS
from gazecue.engine.messages import RIG, Mesh, Rig, SceneObject

_Key = tuple[type, str]  # an object and a mesh may share an id


class SceneHistory:
    """Every change to each object, mesh and the rig, by when it was due.

    `present` holds the latest objects, as they were sent.
    """

    def __init__(self) -> None:
        self.present: dict[str, SceneObject] = {}
        self._past: dict[_Key, tuple[list[float], list[SceneMessage | None]]] = {}

    def record(self, due: float, message: SceneMessage) -> None:
        kept: SceneMessage | None = message
        if isinstance(message, Mesh | Rig):
            key: _Key = type(message), getattr(message, "id", RIG)
        else:
            key, shape = (
                (SceneObject, message.id),
                message if isinstance(message, SceneObject) else None,
            )
            if shape == self.present.get(message.id):
                return
            kept = shape
            if shape:
                self.present[message.id] = shape
            else:
                del self.present[message.id]
        dues, messages = self._past.setdefault(key, ([], []))
        dues.append(due)
        messages.append(kept)

    def forget_before(self, horizon: float) -> None:
        for key, (dues, messages) in list(self._past.items()):
            stale = max(bisect_right(dues, horizon) - 1, 0)
            del dues[:stale], messages[:stale]
            if messages == [None]:
                del self._past[key]

    def scene_at(self, due: float = math.inf) -> Scene:
        """The whole scene as last sent by then, to ask what can be seen in it."""
        scene = Scene()
        for key in self._past:
            if message := self._message(key, due):
                try:
                    scene.apply(message)
                except InputError:  # the session has reported it
                    continue
        return scene

    def at(self, due: float, ids: Iterable[str] | None = None) -> dict[str, SceneObject]:
        """These objects, or all, posed in the world. Those that move with the head are left out."""
        if ids is None:
            ids = [id for kind, id in self._past if kind is SceneObject]
        return {id: shape for id in ids if (shape := self._in_world(id, due))}

    def during(self, id: str, dues: Iterable[float]) -> list[SceneObject]:
        """One object at each of these times, leaving out those at which it was absent."""
        return [shape for due in dues if (shape := self._in_world(id, due) or self._sent(id, due))]

    def _in_world(self, id: str, due: float) -> SceneObject | None:
        shape = self._sent(id, due)
        for _ in range(MAX_PARENTS + 1):
            if shape is None or shape.radius_deg or shape.size_deg:
                return None
            if shape.parent is None:
                return shape
            above = self._sent(shape.parent, due)
            if shape.parent == RIG:
                rig = self._message((Rig, RIG), due)
                rig = rig if isinstance(rig, Rig) else Rig((0, 0, 0))
                above = SceneObject(RIG, rig.position, 1, rotation=rig.rotation)
            if above is None:
                return None
            turn = unit_quaternion(above.rotation)
            shape = replace(
                shape,
                position=add(above.position, rotate(turn, shape.position)),
                rotation=compose(turn, shape.rotation),
                parent=above.parent,
                visible=shape.visible and above.visible,
            )
        return None

    def _sent(self, id: str, due: float) -> SceneObject | None:
        message = self._message((SceneObject, id), due)
        return message if isinstance(message, SceneObject) else None

    def _message(self, key: _Key, due: float) -> SceneMessage | None:
        dues, messages = self._past.get(key, ([], []))
        place = bisect_right(dues, due)
        return messages[place - 1] if place else None
