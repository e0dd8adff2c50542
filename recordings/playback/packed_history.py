"""The history of a whole recording's scene, in which a move takes a few numbers."""

from array import array
from typing import Any

from msgspec.structs import replace

from gazecue.engine.geometry.objects import SceneMessage
from gazecue.engine.geometry.scene_history import SceneHistory
from gazecue.engine.messages import RIG, Rig, SceneObject

_POSE = 7  # numbers: a position and a rotation


class _PackedMessages:
    """A list of one object's messages, which shares those that differ only in their pose."""

    def __init__(self) -> None:
        self._shared: list[Any] = []
        self._poses = array("d")

    def append(self, message: SceneObject | Rig | None) -> None:
        pose = (*message.position, *message.rotation) if message else (0.0,) * _POSE
        last = self._shared[-1] if self._shared else None
        is_move = message and last and _posed(last, pose) == message
        self._shared.append(last if is_move else message)
        self._poses.extend(pose)

    def __getitem__(self, index: int) -> Any:
        shared = self._shared[index]
        return shared and _posed(shared, tuple(self._poses[index * _POSE : (index + 1) * _POSE]))


def _posed(message: Any, pose: tuple[float, ...]) -> Any:
    position, rotation = pose[:3], pose[3:]
    if message.position == position and message.rotation == rotation:
        return message
    try:
        return replace(message, position=position, rotation=rotation)
    except ValueError:  # it is another kind of object now, for which this pose is not allowed
        return None


class PackedHistory(SceneHistory):
    """A `SceneHistory` that never forgets, in a seventh of the memory."""

    def record(self, due: float, message: SceneMessage) -> None:
        if isinstance(message, SceneObject | Rig):
            key = type(message), getattr(message, "id", RIG)
            if key not in self._past:
                packed: Any = array("d"), _PackedMessages()
                self._past[key] = packed
        super().record(due, message)
