"""Messages and events as bytes. Light enough for clients: no numpy, numba or river."""

import contextlib
import re

import msgspec

from gazecue.engine import events, messages
from gazecue.engine.cues.events import Cue, Triggered
from gazecue.engine.cues.messages import Cancel, Guide, Trigger
from gazecue.engine.density.events import Density
from gazecue.engine.endpoint import DEFAULT_ENDPOINT as DEFAULT_ENDPOINT
from gazecue.engine.errors import InputError
from gazecue.engine.events import Event
from gazecue.engine.fields import Id
from gazecue.engine.geometry.mesh_text import is_mesh_text, take_lists
from gazecue.engine.limits import MAX_MASK_SIDE, MAX_MESH_BYTES, MAX_MESSAGE_BYTES
from gazecue.engine.messages import Mesh, Message, Refused

AnyMessage = (
    messages.SceneObject
    | messages.Mesh
    | messages.Rig
    | messages.Remove
    | messages.TrialStart
    | messages.TrialEnd
    | messages.PeriodStart
    | messages.PeriodEnd
    | messages.MarkerStart
    | messages.MarkerEnd
    | messages.NewSubject
    | Guide
    | Trigger
    | Cancel
)
AnyEvent = (
    events.SubjectStart
    | events.SubjectEnd
    | events.FixationStart
    | events.SaccadeStart
    | events.Fixation
    | events.Pursuit
    | events.Saccade
    | events.Blink
    | events.EyesLost
    | events.ObjectEnter
    | events.ObjectLeave
    | events.TrialStarted
    | events.Prediction
    | events.FirstHit
    | events.TrialResult
    | events.PeriodStarted
    | events.Period
    | events.Attention
    | events.Foveation
    | events.MarkerResult
    | events.Problem
    | events.View
    | events.Status
    | events.EngineStatus
    | Cue
    | Triggered
    | Density
)

FREQUENT = ("foveation", "attention", "view")  # the types that go only to those who ask

encode = msgspec.json.Encoder().encode
_decode_message = msgspec.json.Decoder(AnyMessage | Refused).decode
_decode_event = msgspec.json.Decoder(AnyEvent).decode
_UNREADABLE = (msgspec.MsgspecError, UnicodeError, RecursionError)
_DECIMAL_COMMA = re.compile(r"[:\[]\s*-?\d+,\d")
_SUBJECT_TYPE = re.compile(rb"""type["']?\s*:\s*["']subject["']""", re.IGNORECASE)


def read_message(text: str | bytes) -> Message:
    """A scene message, or `Refused` with the reason."""
    if isinstance(text, str):
        text = text.encode(errors="surrogateescape")  # a file's bytes, as they came
    if len(text) > MAX_MESSAGE_BYTES:
        limit = MAX_MESH_BYTES if is_mesh_text(text) else MAX_MESSAGE_BYTES
        if len(text) > limit:
            return Refused(
                f"a message of {len(text)} bytes is over the limit of {limit}",
                _subject_in(text[:MAX_MESSAGE_BYTES]),
            )
        return _read_large_mesh(text)
    try:
        message: Message = _decode_message(text)
    except _UNREADABLE as error:
        opening = text[:200].decode(errors="replace")
        hint = ""
        if _DECIMAL_COMMA.search(opening) and "." not in opening:
            hint = "; if those are decimal commas, format numbers with the invariant culture"
        return Refused(f"{error!s:.200} in {opening[:80]!r}{hint}", _subject_in(text))
    return message


def read_all(texts: list[bytes]) -> list[Message]:
    """`read_message` of each, with no Python run between them unless one is large or refused."""
    if max(map(len, texts), default=0) <= MAX_MESSAGE_BYTES:
        with contextlib.suppress(*_UNREADABLE):
            return list(map(_decode_message, texts))
    return list(map(read_message, texts))


def _subject_in(text: bytes) -> str | None:
    """For a refused `subject` message, the id that it gives if that is sound, or else ""."""
    if not _SUBJECT_TYPE.search(text):
        return None
    try:
        id = msgspec.json.decode(text, type=_WithId).id
    except _UNREADABLE:
        return ""
    return str(int(id)) if isinstance(id, float) and id.is_integer() else str(id)


class _WithId(msgspec.Struct):
    id: Id | int | float


def _read_large_mesh(text: bytes) -> Message:
    try:
        rest, lists = take_lists(text)
    except InputError as error:
        return Refused(f"{error} in {text[:80].decode(errors='replace')!r}")
    if len(rest) > MAX_MESSAGE_BYTES:
        return Refused(
            f"a mesh's other fields are over the limit of {MAX_MESSAGE_BYTES} bytes (a mask's "
            f"sides are at most {MAX_MASK_SIDE}) in {text[:80].decode(errors='replace')!r}"
        )
    message = read_message(rest)
    if not isinstance(message, Mesh):
        return message
    if message.uvs is None:  # any that were found are among the app's own notes
        lists.pop("uvs", None)
    return msgspec.structs.replace(message, **lists)


def topic(kind: str, subject: str) -> bytes:
    return f"{kind}/{subject}\n".encode()


def frame(event: Event) -> bytes:
    return topic(event.type, event.subject) + encode(event)


def read_event(body: str | bytes) -> Event:
    """An event from its JSON. Raises `msgspec.DecodeError` for anything else."""
    event: Event = _decode_event(body)
    return event


def read_frame(data: bytes) -> Event:
    return read_event(data.partition(b"\n")[2])
