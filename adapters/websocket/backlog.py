"""The frames that an app kept while it had no engine, and the scene that they build on."""

import math
from collections.abc import Mapping
from itertools import takewhile
from typing import NamedTuple

import msgspec

from gazecue.adapters.websocket.protocol import MAX_FRAME_BYTES, Frame
from gazecue.engine.fields import Role
from gazecue.engine.messages import Refused
from gazecue.engine.wire import encode

WAIT_S = 5.0  # for the app to finish sending it
# An app that returns may have kept what it restated for the last engine. More follows that at once.
AFTER_ALL_S = 0.25
FRAME_GAP_S = 0.1  # at most, between frames with none missing
_ENDS = {"remove": "object", "cancel": "guide", "trigger": "guide", "period_end": "period_start"}
_STANDING = ("subject", "mesh", "rig", "object", "guide", "period_start")
_LOST_OBJECTS = Refused(
    "a trial is unusable: it began before the app had restated its scene, which then changed",
    lost_objects=True,
)
_REGAINED_OBJECTS = Refused(
    "an object may have been missed until now: it changed before the app had restated its scene",
    regained_objects=True,
)


class Received(NamedTuple):
    """A frame, with its meshes as scene messages, and what is wrong with it."""

    frame: Frame
    meshes: list[bytes]
    problems: list[str]


class _About(msgspec.Struct):
    type: str
    id: str | int | None = None
    period: str | int | None = None


class Backlog:
    """Holds frames until the app has restated its scene, so that the first can be given that.

    `last_stamps` say how far each stream was taken before. The app may not have heard of that.
    """

    def __init__(self, began: float, last_stamps: Mapping[Role, float], has_returned: bool) -> None:
        self.wait_until = self._latest = began + WAIT_S
        self.is_seamless = False  # its frames carry on from the last that was taken
        self._last_stamps, self._after_all_s = last_stamps, AFTER_ALL_S if has_returned else 0.0
        self._held: list[Received] = []
        self._bytes = 0

    def add(self, received: Received, size: int, arrived: float) -> bool:
        """Hold a frame, and say whether it is the last to wait for."""
        self._held.append(received)
        self._bytes += size + sum(map(len, received.meshes))
        if restates := received.frame.restates:
            self.wait_until = arrived + self._after_all_s if restates == "all" else self._latest
        return arrived >= self.wait_until or self._bytes > 3 * MAX_FRAME_BYTES

    def frames(self) -> list[Received]:
        """All of them. What was restated before any frame changed it has stood from the first."""
        if not self._held:
            return []
        self._drop_taken()
        if self.is_seamless or self._held[0].frame.seq != 1:
            self._mark_doubt()
        known: set[tuple[str, object]] = set()
        meshes: list[bytes] = []
        standing: list[bytes] = []
        for index, (frame, its_meshes, _) in enumerate(self._held):
            for text in (*its_meshes, *map(bytes, frame.scene)):
                if not (key := _key(text)) or key in known:
                    continue
                if frame.restates:
                    (meshes if key[0] == "mesh" else standing).append(text)
                # The first frame's own update follows at once, but a parent must come early.
                if frame.restates or index or key[0] != "object":
                    known.add(key)
        (first, its_meshes, problems), *rest = self._held
        if first.restates:
            first, its_meshes = Frame(first.time, first.seq), []
        first.scene = [*map(msgspec.Raw, standing), *first.scene]
        return [Received(first, meshes + its_meshes, problems), *rest]

    def _drop_taken(self) -> None:
        """Start after the last frame that was taken before, but with the meshes that had come."""
        count = max(map(self._count_taken, self._last_stamps), default=0)
        last_stamp = max(self._last_stamps.values(), default=-math.inf)
        gaps_s = [each.frame.time - last_stamp for each in self._held[:1]]
        self.is_seamless = count > 0 or any(0 <= gap_s < FRAME_GAP_S for gap_s in gaps_s)
        if taken := self._held[:count]:
            last, meshes = taken[-1].frame, [text for each in taken for text in _meshes_in(each)]
            self._held[:count] = [Received(Frame(last.time, last.seq), meshes, [])]

    def _mark_doubt(self) -> None:
        """An object's first message may replace a state that earlier frames had and we lack."""
        seen: set[str] = set()
        starts: list[tuple[Frame, int]] = []
        in_doubt, last_in_doubt, has_gaze = 0, None, False
        for frame, _, _ in takewhile(lambda each: not each.frame.restates, self._held):
            for place, text in enumerate(map(bytes, frame.scene)):
                about = _about(text)
                if about.type == "trial_start":
                    starts.append((frame, place))
                elif about.type in ("object", "remove") and str(about.id) not in seen:
                    seen.add(str(about.id))
                    in_doubt, last_in_doubt = len(starts), frame if has_gaze else None
            has_gaze |= bool(frame.gaze or frame.head)
        if last_in_doubt:
            last_in_doubt.scene.append(msgspec.Raw(encode(_REGAINED_OBJECTS)))
        for frame, place in reversed(starts[:in_doubt]):
            frame.scene.insert(place + 1, msgspec.Raw(encode(_LOST_OBJECTS)))

    def _count_taken(self, role: Role) -> int:
        """By the very stamp, and not by earlier ones, since an app's clock may have gone back."""
        for count, (frame, _, _) in enumerate(self._held, 1):
            is_last = frame.time == self._last_stamps[role] and getattr(frame, role)
            if is_last and not frame.restates:
                return count
        return 0


def _meshes_in(received: Received) -> list[bytes]:
    texts = map(bytes, received.frame.scene)
    return [*received.meshes, *(text for text in texts if _about(text).type == "mesh")]


def _about(text: bytes) -> _About:
    try:
        return msgspec.json.decode(text, type=_About)
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        return _About("")


def _key(text: bytes) -> tuple[str, object] | None:
    """What a message declares or ends, if that is something that lasts."""
    about = _about(text)
    kind = _ENDS.get(about.type, about.type)
    name = None if kind == "subject" else str(about.period if about.id is None else about.id)
    return (kind, name) if kind in _STANDING else None
