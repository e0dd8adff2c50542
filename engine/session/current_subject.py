"""Decides who wears a headset, from what its app says. In doubt it is nobody in particular."""

import math
import re
from collections.abc import Callable
from typing import Literal

from gazecue.engine.headset import Named, NextSubject, Recalled, Repeated, SubjectUnknown
from gazecue.engine.limits import MAX_ID_LENGTH
from gazecue.engine.messages import Attributes, Message, NewSubject, Refused, TrialEnd

# Clients repeat the subject each second, so a name heard this soon was true from the start.
REPEAT_S = 1.5
NAMING = frozenset((NewSubject, Refused, SubjectUnknown, Recalled, TrialEnd))

# How the present id is known. "unknown" and "refused" have a stand-in for one.
Source = Literal["streams", "app", "memory", "unknown", "refused"]


class CurrentSubject:
    """Turns an app's `subject` messages and restarts into the headset session's own messages.

    `first_gaze` gives the time of the first gaze sample from a moment on, or infinity.
    """

    def __init__(self, headset_id: str, first_gaze: Callable[[float], float]) -> None:
        self.id = self._headset_id = headset_id
        self.attributes: Attributes = {}
        self.source: Source = "streams"
        self._first_gaze, self._since = first_gaze, -math.inf
        self._said: Message | None = None
        self._has_trial = False
        self.listening_since = math.inf  # if that is known, and earlier than the first gaze

    @property
    def is_unnamed(self) -> bool:
        return self.source in ("unknown", "refused")

    def hear(self, due: float, message: Message) -> list[Message]:
        """What to handle in place of a message. The last stands for the message itself."""
        if message == self._said:
            return [Repeated() if isinstance(message, NewSubject) else message]
        changes: list[Message] = []
        match message:
            case NewSubject():
                changes, self._said = self._name(due, message.id, message.attributes), message
            case TrialEnd():
                self._has_trial = True
            case Refused(subject=str(id)):
                changes = self._name(due, id, {}) if id else self._refuse(due)
                self._said = message
            case SubjectUnknown() if self.source != "streams":
                is_unused = self.is_unnamed and self._gaze_s(due) <= 0
                changes = [] if is_unused else [self._next(due, self._stand_in(due), {})]
                self.source, self._said = "unknown", None
            case Recalled() if self.source in ("streams", "unknown"):
                changes = self._rename(due, message.id or self._stand_in(due), message.attributes)
                known: Source = "app" if message.is_certain else "memory"
                self.source = known if message.id else "unknown"
        return [*changes, message]

    def _name(self, due: float, id: str, attributes: Attributes) -> list[Message]:
        source, self.source = self.source, "app"
        if id == self.id:
            self.attributes = attributes or self.attributes
            return []
        if source == "unknown" or (source in ("streams", "refused") and self._is_early(due)):
            return self._rename(due, id, attributes)
        # They may have changed while no engine was listening.
        is_in_doubt = source == "memory" and self._gaze_s(due) > 0 and self._is_early(due)
        before = self._rename(due, self._stand_in(due), {}) if is_in_doubt else []
        return [*before, self._next(due, id, attributes)]

    def _refuse(self, due: float) -> list[Message]:
        source, self.source = self.source, "refused"
        if source == "unknown":
            return []
        if source in ("streams", "memory") and self._is_early(due):
            return self._rename(due, self._stand_in(due), {})
        return [self._next(due, self._stand_in(due), {})]

    def _rename(self, due: float, id: str, attributes: Attributes) -> list[Message]:
        if id == self.id:
            return []
        if self._gaze_s(due) <= 0:  # they can still start from their own model
            return [self._next(due, id, attributes, same_file=True)]
        self.id, self.attributes = id, attributes
        return [Named(id, attributes)]

    def _next(
        self, due: float, id: str, attributes: Attributes, same_file: bool = False
    ) -> Message:
        self.id, self.attributes, self._since = id, attributes, due
        self._has_trial = False
        return NextSubject(id, attributes, same_file)

    def _is_early(self, due: float) -> bool:
        """Whether the session is too young to have been someone else's."""
        gaze_s, listened_s = self._gaze_s(due), due - max(self.listening_since, self._since)
        return gaze_s <= 0 or (max(gaze_s, listened_s) <= REPEAT_S and not self._has_trial)

    def _gaze_s(self, due: float) -> float:
        """How long this subject's gaze has been coming."""
        return due - self._first_gaze(self._since)

    def _stand_in(self, due: float) -> str:
        """An id that no other unnamed person has, so that no table pools two of them."""
        ending = f"-unnamed-{round(abs(due) * 1000) % 10**9}"
        return self._headset_id[: MAX_ID_LENGTH - len(ending)] + ending


def is_stand_in(id: str) -> bool:
    """Whether an id is one that the engine made for someone whom the app has not named."""
    return re.search(r"-unnamed-\d+\Z", id) is not None
