"""The Python client, with which an app sends gaze, head and scene, and receives events."""

import threading
import time
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Self

from gazecue.adapters.lsl.sender import ALL_ROLES, Eye, Sender
from gazecue.adapters.subscriber import KINDS, Subscriber
from gazecue.engine.cues.active import ActiveCues
from gazecue.engine.cues.events import Cue, Triggered
from gazecue.engine.cues.messages import Cancel, Guide, Trigger
from gazecue.engine.cues.withholding import seeded
from gazecue.engine.events import Event, FirstHit, Foveation, Prediction, Status, SubjectEnd
from gazecue.engine.fields import Role
from gazecue.engine.messages import (
    Attributes,
    MarkerEnd,
    MarkerStart,
    Mask,
    Mesh,
    Message,
    NewSubject,
    PeriodEnd,
    PeriodStart,
    Remove,
    Rig,
    SceneObject,
    TrialEnd,
    TrialStart,
)
from gazecue.engine.wire import DEFAULT_ENDPOINT, read_message

__all__ = [
    "Cancel",
    "Client",
    "Cue",
    "Eye",
    "FirstHit",
    "Foveation",
    "Guide",
    "MarkerEnd",
    "MarkerStart",
    "Mask",
    "Mesh",
    "NewSubject",
    "PeriodEnd",
    "PeriodStart",
    "Prediction",
    "Remove",
    "Rig",
    "SceneObject",
    "TrialEnd",
    "TrialStart",
    "Trigger",
    "Triggered",
]

# Left unread, the frequent kinds would fill the queue and crowd out the rest.
DEFAULT_KINDS = tuple(kind for kind in KINDS if kind not in ("foveation", "view", "engine"))
_MESH_RETRY_S = 3.0  # a status may have been made while the mesh was on its way


class Client(Sender):
    """One headset's link to the engine. `events` yields those of its current subject.

    Further keywords describe the streams, as in `Sender`. Any thread may send, but `NewSubject`
    belongs to the thread that reads `events`.
    """

    def __init__(
        self,
        headset: str,
        endpoint: str = DEFAULT_ENDPOINT,
        kinds: Iterable[str] = DEFAULT_KINDS,
        sends: Collection[Role] = ALL_ROLES,
        **stream_options: Any,
    ) -> None:
        self.subject = self._named = headset
        self._mesh_sender: threading.Thread | None = None
        self._endpoint = endpoint
        self._kinds = {kinds} if isinstance(kinds, str) else set(kinds)
        self._subscribed_kinds = self._kinds | {"cue", "trigger", "subject_end"}
        self._leaving: set[str] = set()  # earlier subjects, whose last events are still to come
        self._cues = ActiveCues()
        self.events = Subscriber(endpoint, self._subscribed_kinds, headset, accept=self._accept)
        self.events.add(["status"], None)  # names this headset's subject, if the engine chose one
        try:
            super().__init__(headset, sends, **stream_options)
        except BaseException:
            self.events.close()
            raise

    def wait_for_engine(self, timeout_s: float = 30.0) -> None:
        """Wait until the engine reads these streams. Gaze and trials sent before are lost."""
        deadline = time.perf_counter() + timeout_s
        with Subscriber(self._endpoint, ["status"]) as statuses:
            while event := statuses.receive(deadline - time.perf_counter()):
                if self._is_own_status(event) and self.has_consumers:
                    self._change_subject(event.subject)
                    self.repeat()
                    return
        raise TimeoutError(
            f"no engine at {self._endpoint} took up {', '.join(sorted(self.stream_names))} within "
            f"{timeout_s:g} s; is `gazecue run` running?"
        )

    def send(self, *messages: Message | Mapping[str, Any], time: float | None = None) -> None:
        super().send(
            *[each if type(each) is SceneObject else seeded(each) for each in messages], time=time
        )

    def start_period(
        self, name: str, condition: str | int | None = None, attributes: Attributes | None = None
    ) -> None:
        """Begin a named stretch of time, which the tables then measure."""
        self.send(PeriodStart(name, condition, attributes or {}))

    def end_period(self, name: str) -> None:
        self.send(PeriodEnd(name))

    def cues(self) -> list[Cue]:
        """What to show now, by the events read so far. A cue not renewed in `ttl_s` is left out."""
        return self._cues.at(time.perf_counter())

    def close(self) -> None:
        super().close()
        if self._mesh_sender:
            self._mesh_sender.join()
        self.events.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _remember(self, message: Message, text: bytes, now: float) -> None:
        super()._remember(message, text, now)
        if isinstance(message, NewSubject):
            if message.id != self._named:
                self._named, self._spent = message.id, set()
            self._change_subject(message.id)
        elif isinstance(message, Mesh) and not self._mesh_sender:
            self._mesh_sender = threading.Thread(target=self._send_missing_meshes, daemon=True)
            self._mesh_sender.start()

    def _send_missing_meshes(self) -> None:
        """Serve an engine that joins while another reader, such as a recorder, is there already."""
        with Subscriber(self._endpoint, ["status"]) as statuses:
            while not self._closed.is_set():
                status = statuses.receive(0.1)
                if isinstance(status, Status) and self._is_own_status(status):
                    self.repeat_meshes(status.missing_meshes, _MESH_RETRY_S)

    def _is_own_status(self, event: Event) -> bool:
        """Whether this is the status of the subject who is fed by this client's streams."""
        return (
            isinstance(event, Status)
            and event.subject not in self._leaving
            and self.stream_names
            <= {stream.name for stream in event.streams if stream.state != "gone"}
        )

    def _change_subject(self, subject: str) -> None:
        if subject != self.subject:
            if subject not in self._leaving:
                self.events.add(self._subscribed_kinds, subject)
            self._leaving = (self._leaving | {self.subject}) - {subject}
            self.subject = subject
            self._cues.clear()

    def _accept(self, event: Event) -> bool:
        """Follow changes of subject and cues, and say whether the app should get this event."""
        if self._is_own_status(event):
            self._change_subject(event.subject)
        if event.subject in self._leaving:
            if isinstance(event, SubjectEnd):
                self._leaving.remove(event.subject)
                self.events.discard(self._subscribed_kinds, event.subject)
        elif event.subject != self.subject:
            return False
        elif isinstance(event, Cue):
            self._cues.hear(event, time.perf_counter())
        elif isinstance(event, Triggered) and (sent := self._to_repeat[Trigger].get(event.id)):
            trigger = read_message(sent[0])
            if isinstance(trigger, Trigger) and not trigger.repeat:
                self._spent.add(event.id)
        return event.type in self._kinds
