"""Sends an app's three LSL streams, and repeats its scene for readers that join late."""

import math
import threading
import time
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, get_args

import msgspec
import numpy as np
from msgspec.structs import fields

from gazecue.adapters.lsl.library import load_lsl
from gazecue.adapters.lsl.own_streams import (
    LINGER_S,
    gaze_values,
    head_values,
    input_stream_xml,
    open_outlet,
)
from gazecue.engine import wire
from gazecue.engine.cues.messages import Cancel, Guide, Trigger
from gazecue.engine.errors import InputError
from gazecue.engine.fields import AxesName, Role
from gazecue.engine.limits import MAX_EXTRA_CHANNELS, MAX_MESSAGE_BYTES
from gazecue.engine.messages import (
    MarkerStart,
    Mesh,
    Message,
    NewSubject,
    PeriodEnd,
    PeriodStart,
    Refused,
    Remove,
    Rig,
    SceneObject,
    TrialStart,
)
from gazecue.engine.samples import Batch

Numbers = Iterable[float]
ALL_ROLES: tuple[Role, ...] = get_args(Role)

_REPEAT_S = 1.0
_encode = msgspec.json.Encoder(enc_hook=lambda array: array.tolist()).encode
_MESH_FIELDS = ("id", "vertices", "triangles", "axes", "uvs", "mask")
# Making an object has checked it as a whole, which leaves each field's type and range.
_check_fields = msgspec.json.Decoder(
    msgspec.defstruct(
        "Fields", [(each.name, each.type, None) for each in fields(SceneObject)], gc=False
    )
).decode


class Eye(NamedTuple):
    """One eye's part of a gaze sample."""

    direction: Numbers | None = None  # None: the tracker has lost it
    origin: Numbers | None = None  # None: the head's position
    confidence: float = 1.0


def _numbers(name: str, values: Numbers | None, count: int) -> list[float]:
    numbers = [math.nan] * count if values is None else [float(value) for value in values]
    if len(numbers) != count:
        raise InputError(f"{name} needs {count} numbers, not {len(numbers)}")
    return numbers


def _unit(direction: list[float]) -> list[float]:
    """The engine takes any other length for no data, as trackers mean it with (-1, -1, -1)."""
    length = math.hypot(*direction)
    if abs(length - 1) < 1e-3 or not 0 < length < math.inf or direction == [-1, -1, -1]:
        return direction
    return [each / length for each in direction]


def _packed_mesh(
    id: Any, vertices: Any, triangles: Any, axes: AxesName | None, uvs: Any, mask: Any
) -> Mesh:
    """A mesh from lists or arrays of any shape, in the form that is quickest to send and read."""
    try:
        points = np.frombuffer(vertices, "<f4") if isinstance(vertices, bytes) else vertices
        corners = np.frombuffer(triangles, "<u4") if isinstance(triangles, bytes) else triangles
        points, corners = np.asarray(points, "<f4"), np.asarray(corners)
        uvs = np.frombuffer(uvs, "<f4") if isinstance(uvs, bytes) else uvs
        uvs = None if uvs is None else np.asarray(uvs, "<f4")
    except (TypeError, ValueError) as error:
        raise InputError(f"mesh {id!r} must hold numbers: {error}") from None
    is_in_threes = all(
        each.size and each.size % 3 == 0 and each.shape[1:] in ((), (3,))
        for each in (points, corners)
    )
    if not is_in_threes or corners.dtype.kind not in "iu":
        raise InputError(f"mesh {id!r} needs three coordinates a vertex and 3 indices a triangle")
    if not np.isfinite(points).all():
        raise InputError(f"mesh {id!r} has a coordinate that is not finite")
    if corners.min() < 0 or corners.max() >= points.size // 3:
        raise InputError(f"mesh {id!r} has an index beyond its {points.size // 3} vertices")
    if (uvs is None) != (mask is None):
        raise InputError(f"mesh {id!r} needs both `uvs` and `mask`, or neither")
    if uvs is not None and (3 * uvs.size != 2 * points.size or not np.isfinite(uvs).all()):
        raise InputError(f"mesh {id!r} needs two finite `uvs` a vertex")
    lists = points.tobytes(), corners.astype("<u4").tobytes()
    return Mesh(id, *lists, axes, uvs=None if uvs is None else uvs.tobytes(), mask=mask)


def _checked(message: Message | Mapping[str, Any]) -> tuple[Message, bytes]:
    """A message and its JSON, read as the engine will, so that a mistake is raised at once."""
    if type(message) is SceneObject and type(message.scale) is float:
        try:
            _check_fields(text := _encode(message))
            if len(text) <= MAX_MESSAGE_BYTES:
                return message, text
        except (AttributeError, TypeError, UnicodeError, msgspec.MsgspecError):
            pass  # what follows says why
    elif isinstance(message, Mesh):
        message = _packed_mesh(*(getattr(message, name) for name in _MESH_FIELDS))
    elif isinstance(message, Mapping) and message.get("type") == "mesh":
        is_base64 = any(
            isinstance(message.get(name), str) for name in ("vertices", "triangles", "uvs")
        )
        message = dict(message) if is_base64 else _packed_mesh(*map(message.get, _MESH_FIELDS))
    try:
        text = _encode(message)
    except (AttributeError, TypeError, UnicodeError) as error:
        raise InputError(f"a scene message must hold plain values or arrays: {error}") from None
    if isinstance(read := wire.read_message(text), Refused):
        raise InputError(f"bad scene message: {read.reason}")
    return read, text


class Sender:
    """Sends an app's gaze, head and scene, on an outlet for each role in `sends`.

    Any thread may send. `time` arguments are on the LSL clock (`now()`), and default to now.
    """

    def __init__(
        self,
        headset: str,
        sends: Collection[Role] = ALL_ROLES,
        *,
        gaze_hz: float = 0.0,
        head_hz: float = 0.0,
        two_eyes: bool = False,
        in_world: bool = False,
        axes: AxesName = "unity",
        simulated: bool = False,
        extra_channels: Sequence[str] = (),
    ) -> None:
        _checked(NewSubject(headset))
        if not set(sends) <= set(ALL_ROLES):
            raise InputError(f"sends takes a list of {ALL_ROLES}, not {sends!r}")
        if axes not in get_args(AxesName):
            raise InputError(f"axes takes one of {get_args(AxesName)}, not {axes!r}")
        self._extra = [extra_channels] if isinstance(extra_channels, str) else list(extra_channels)
        if not len(set(self._extra)) == len(self._extra) <= MAX_EXTRA_CHANNELS:
            raise InputError(f"extra_channels takes up to {MAX_EXTRA_CHANNELS} different names")
        self._lsl, self._two_eyes = load_lsl(), two_eyes
        rates = {"gaze": gaze_hz, "head": head_hz, "scene": 0.0}
        xml = partial(
            input_stream_xml,
            two_eyes=two_eyes,
            in_world=in_world,
            axes=axes,
            simulated=simulated,
            extra_channels=self._extra,
        )
        self._outlets = {
            role: open_outlet(self._lsl, xml(role, headset, rates[role])) for role in sends
        }
        self.stream_names = {outlet.get_info().name() for outlet in self._outlets.values()}
        # By kind, in the order that a late joiner needs, then by id: the text and when it left.
        self._spent: set[str] = set()  # triggers, which a restarted engine must not fire again
        self._to_repeat: dict[type, dict[str, tuple[bytes, float]]] = {
            kind: {} for kind in (NewSubject, Mesh, Rig, SceneObject, Trigger)
        }
        # liblsl lets one thread at a time push to an outlet, and gaze must not wait for a mesh.
        self._locks = {role: threading.RLock() for role in ALL_ROLES}
        self._lock = self._locks["scene"]
        self._is_heard = False  # whether the scene stream had a reader when last checked
        # The open periods and guides, until the first reader comes.
        self._unheard: dict[tuple[type, str], bytes] | None = {}
        self._closed = threading.Event()
        if "scene" in sends:
            threading.Thread(target=self._keep_repeating, daemon=True).start()

    def now(self) -> float:
        return float(self._lsl.local_clock())

    @property
    def has_consumers(self) -> bool:
        """Whether something, an engine or a recorder, reads every stream."""
        return all(outlet.have_consumers() for outlet in self._outlets.values())

    def gaze(
        self,
        direction: Numbers | None,
        origin: Numbers | None = None,
        confidence: float = 1.0,
        *,
        left: Eye | None = None,
        right: Eye | None = None,
        extra: Mapping[str, float | None] | None = None,
        time: float | None = None,
    ) -> None:
        """One sample, relative to the head unless `in_world`. Send None while the eyes are lost."""
        eyes = [Eye(direction, origin, confidence)]
        if self._two_eyes:
            eyes += left or Eye(), right or Eye()
        elif left or right:
            raise InputError("left and right need a client opened with two_eyes=True")
        values: list[float] = []
        for eye in eyes:
            values += _unit(_numbers("a direction", eye.direction, 3))
            values += _numbers("an origin", eye.origin, 3)
            values.append(0.0 if eye.direction is None else eye.confidence)
        if extra and (unknown := extra.keys() - self._extra):
            raise InputError(f"{min(unknown)!r} is not among this client's extra_channels")
        for name in self._extra:
            value = extra.get(name) if extra else None
            values.append(math.nan if value is None else float(value))
        self._push("gaze", values, time)

    def head(self, position: Numbers, rotation: Numbers, *, time: float | None = None) -> None:
        """One pose, in the world unless a `Rig` says otherwise. The rotation is x, y, z, w."""
        values = _numbers("a position", position, 3) + _numbers("a rotation", rotation, 4)
        self._push("head", values, time)

    def send(self, *messages: Message | Mapping[str, Any], time: float | None = None) -> None:
        """Scene messages, typed or as dictionaries, under one stamp. One bad one stops all."""
        checked = [_checked(message) for message in messages]
        with self._lock:
            if checked:
                self._outlet("scene")  # which refuses before anything is remembered
            now = self.now()
            self._greet_reader()
            texts = []
            for message, text in checked:
                if type(message) is SceneObject:  # nearly all are
                    self._to_repeat[SceneObject][message.id] = text, now
                elif isinstance(message, Mesh) and self._has_sent(message.id, text):
                    continue
                else:
                    self._remember(message, text, now)
                texts.append(text)
            stamp = now if time is None else time
            if len(texts) == 1:
                self._push("scene", texts, stamp)
            elif texts:
                self._outlet("scene").push_chunk(texts, [stamp] * len(texts))

    def send_batch(self, batch: Batch, offset_s: float) -> None:
        """Arrays, as a simulated viewer gives them, with `offset_s` added to each stamp."""
        if len(batch.head):
            stamps = (batch.head["time"] + offset_s).tolist()
            with self._locks["head"]:
                self._outlet("head").push_chunk(head_values(batch.head), stamps)
        for due, message in batch.scene:
            self.send(message, time=due + offset_s)
        if len(batch.gaze):
            stamps = (batch.gaze["time"] + offset_s).tolist()
            values = gaze_values(batch.gaze, self._two_eyes, len(self._extra))
            with self._locks["gaze"]:
                self._outlet("gaze").push_chunk(values, stamps)

    def repeat(self, older_than_s: float = 0.0) -> None:
        """Send the subject, the rig, the objects and the triggers again."""
        self._repeat(NewSubject, older_than_s)
        self._greet_reader()
        for kind in Rig, SceneObject:
            self._repeat(kind, older_than_s)
        waiting = [id for id in list(self._to_repeat[Trigger]) if id not in self._spent]
        self._repeat(Trigger, older_than_s, waiting)

    def repeat_meshes(self, ids: Iterable[str] | None = None, older_than_s: float = 0.0) -> None:
        """Send these meshes again, or all of them."""
        self._repeat(Mesh, older_than_s, ids)

    def close(self) -> None:
        """Close the streams. The engine outlives an app, so its objects and triggers go first."""
        self._closed.set()
        with self._lock:
            self.send(
                *map(Cancel, self._to_repeat[Trigger]), *map(Remove, self._to_repeat[SceneObject])
            )
        if any(outlet.have_consumers() for outlet in self._outlets.values()):
            time.sleep(LINGER_S)
        with self._lock, self._locks["gaze"], self._locks["head"]:
            self._outlets = {}

    def _repeat(self, kind: type, older_than_s: float, ids: Iterable[str] | None = None) -> None:
        by_id = self._to_repeat[kind]
        for id in list(by_id if ids is None else ids):
            with self._lock:  # for each message, so that the app never waits for a whole scene
                now, (text, sent) = self.now(), by_id.get(id, (b"", math.inf))
                if now - sent >= older_than_s and "scene" in self._outlets:
                    self._push("scene", [text], now)
                    by_id[id] = text, now

    def _has_sent(self, mesh: str, text: bytes) -> bool:
        return self._to_repeat[Mesh].get(mesh, (b"",))[0] == text

    def _greet_reader(self) -> None:
        """Send the meshes if the scene stream has just gained its first reader."""
        with self._lock:
            outlet, was_heard = self._outlets.get("scene"), self._is_heard
            self._is_heard = bool(outlet and outlet.have_consumers())
            if self._is_heard and self._unheard is not None:
                unheard, self._unheard = self._unheard, None
                if unheard:  # within the lock, so that none is ended before it has begun
                    for kind in NewSubject, Mesh, Rig, SceneObject:
                        self._repeat(kind, 0.0)
                    for text in unheard.values():
                        self._push("scene", [text], None)
                    return
        if self._is_heard and not was_heard:
            self.repeat_meshes()

    def _remember(self, message: Message, text: bytes, now: float) -> None:
        """Update the messages that are repeated."""
        if self._unheard is not None:
            self._keep_unheard(self._unheard, message, text)
        if isinstance(message, Trigger | Cancel | Guide):
            earlier, _ = self._to_repeat[Trigger].get(message.id, (b"", 0.0))
            if earlier != text:
                self._spent.discard(message.id)
        if isinstance(message, NewSubject | Rig):
            self._to_repeat[type(message)][""] = text, now
        elif isinstance(message, Mesh | Trigger):
            self._to_repeat[type(message)][message.id] = text, now
        elif isinstance(message, Remove):
            self._to_repeat[SceneObject].pop(message.id, None)
        elif isinstance(message, Cancel | Guide):
            self._to_repeat[Trigger].pop(message.id, None)

    def _keep_unheard(
        self, unheard: dict[tuple[type, str], bytes], message: Message, text: bytes
    ) -> None:
        if isinstance(message, PeriodStart):
            unheard[PeriodStart, str(message.period)] = text
        elif isinstance(message, PeriodEnd):
            unheard.pop((PeriodStart, str(message.period)), None)
        elif isinstance(message, Guide):
            unheard[Guide, message.id] = text
        elif isinstance(message, Cancel | Trigger):
            unheard.pop((Guide, message.id), None)
        elif isinstance(message, NewSubject):
            before = self._to_repeat[NewSubject].get("")
            if before and getattr(wire.read_message(before[0]), "id", None) != message.id:
                unheard.clear()
        elif isinstance(message, TrialStart | MarkerStart):
            warnings.warn(
                "nothing reads this app's streams yet, so its trial or marker is lost with its "
                "gaze; call wait_for_engine() first",
                stacklevel=2,
            )

    def _keep_repeating(self) -> None:
        while not self._closed.wait(_REPEAT_S / 4):
            self.repeat(older_than_s=_REPEAT_S * 3 / 4)

    def _outlet(self, role: Role) -> Any:
        if role not in self._outlets:
            cause = "is closed" if self._closed.is_set() else f"has no {role!r} in `sends`"
            raise InputError(f"cannot send {role}: this client {cause}")
        return self._outlets[role]

    def _push(self, role: Role, values: list[float] | list[bytes], stamp: float | None) -> None:
        with self._locks[role]:
            self._outlet(role).push_sample(values, self.now() if stamp is None else stamp)
