"""One live headset: its input streams as they come and go, its hints, and its ordered work."""

import socket
from collections.abc import Callable

from msgspec.structs import replace

from gazecue.engine.events import Event
from gazecue.engine.fields import Role
from gazecue.engine.geometry.mesh_text import is_mesh_text
from gazecue.engine.headset import Headset, HeadsetUpdate
from gazecue.engine.live.app_runs import AppRuns
from gazecue.engine.live.context import LiveContext
from gazecue.engine.live.health import LiveHealth
from gazecue.engine.live.hint_path import Hint, HintPath
from gazecue.engine.live.mesh_reader import MeshReader
from gazecue.engine.live.plausibility import LiveCheck
from gazecue.engine.live.rounds import LOCAL_PATIENCE_S, Rounds
from gazecue.engine.live.sequencer import GONE_LAG_S, HOLD_S, LOCAL_LAG_S, REMOTE_LAG_S, Sequencer
from gazecue.engine.live.sink import Sink
from gazecue.engine.session.headset import HeadsetSession
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.session.scheduler import STATUS_S
from gazecue.engine.session.told import LiveClock
from gazecue.engine.streams.clock import SenderClock
from gazecue.engine.streams.description import StreamDescription
from gazecue.engine.streams.input_stream import InputStream, Received, Sample
from gazecue.engine.streams.reader import StreamReader
from gazecue.engine.streams.unread_stream import UnreadStream

STALE_S = 0.5


class LiveHeadset:
    """A transport opens streams here and hands over their samples.

    The `receive` methods may be called from any thread, and all else on the event loop.
    `schedule` has the loop call `run_round` after so many seconds.
    """

    def __init__(
        self,
        headset: Headset,
        context: LiveContext,
        schedule: Callable[[float], None] | None = None,
        app: Sink | None = None,
    ) -> None:
        self.rounds = Rounds(schedule)
        self.app = app  # takes its events, where the transport leads back to the app
        self.keeps_s = 0.0  # how long its app may take to send a backlog, if it keeps one
        self.streams: dict[Role, InputStream] = {}
        self.unread: list[UnreadStream] = []
        self.connected_at = context.now()  # when it last had a stream
        self._headset, self._context = headset, context
        self._own_sinks = [context.sink_for(headset)] if context.sink_for else []
        self._sinks = [*filter(None, [app]), *context.sinks, *self._own_sinks]
        self._own_sinks[:0] = filter(None, [app])
        self._meshes = MeshReader()
        self._sequencer = Sequencer(headset.subject)
        self._app_runs = AppRuns(
            headset.subject, self.streams, self._sequencer, context.memory, context.input_now
        )
        self._health = LiveHealth(self.streams, self._sequencer, context.now)
        self._check = LiveCheck(self.streams, self._health.note_error)
        self._sender_clocks: dict[str, SenderClock] = {}
        self._targets_at, self._is_cut, self._has_rival = context.now(), False, False
        self._report_at = context.now() + STATUS_S
        self.hint_path = HintPath(headset, context.settings.foveation, self._sinks)
        self._session = HeadsetSession(
            headset,
            context.settings,
            context.group,
            Outputs(
                attention=True,
                view=True,
                status=False,
                is_hinted_elsewhere=True,
                is_heard=self._is_wanted,
            ),
            context.on_samples,
            recorder=context.recorder,
            on_start=self._start_subject,
            on_error=self._health.note_error,
            clock=LiveClock(context.now, self._is_stale),
        )

    @property
    def subject(self) -> str:
        return self._session.headset.subject

    @property
    def all_streams(self) -> list[InputStream | UnreadStream]:
        return [*self.streams.values(), *self.unread]

    @property
    def has_waiting_input(self) -> bool:
        """Whether some that was received has yet to be handled and recorded."""
        return bool(self._sequencer.gaze or self._sequencer.head or self._sequencer.scene)

    def open_stream(
        self, readers: list[StreamReader], offered: Headset, is_seamless: bool = False
    ) -> InputStream:
        """Take up a stream in place of any that has its role. `offered` is what it describes.

        One that `is_seamless` carries on from the very sample that was taken last.
        """
        role, description = readers[0].role, readers[0].description
        host, before = description.hostname, self.streams.get(role)
        if before:
            before.gone = True
            self._health.restarts += 1
        if all(each.gone or each.description.hostname != host for each in self.streams.values()):
            # It may have rebooted, so nothing that was known of its clock holds.
            self._sender_clocks[host] = SenderClock(is_local=host == socket.gethostname())
        stream = InputStream(readers, self._sender_clocks[host], getattr(self._sequencer, role))
        self.streams[role] = stream
        self._app_runs.note_stream(stream, before, is_seamless)
        self.check_streams()
        if before:
            stream.clock.follow(before.clock)
        self._update_headset(role, offered)
        return stream

    def open_unread(self, description: StreamDescription) -> UnreadStream:
        """Take up a stream that is only recorded."""
        clock = SenderClock(is_local=description.hostname == socket.gethostname())
        self.unread.append(UnreadStream(description, clock, self._sequencer.unread))
        return self.unread[-1]

    def receive(self, stream: InputStream, value: bytes, stamp: float, arrived: float) -> None:
        """Take a head sample or a scene message. Gaze, or else the timer, brings their round."""
        sample = stream.timed(value, stamp, arrived, self._sequencer.until)
        if stream.role == "scene" and is_mesh_text(value):
            self._meshes.read(sample, self._headset.axes)
        elif stream.role == "scene" and b'"subject"' in value:
            self.hint_path.hear(sample, self._headset)
        stream.put(sample)
        (self.rounds.scene if stream.role == "scene" else self.rounds.head).note(sample)

    def receive_gaze(
        self, stream: InputStream, value: bytes, stamp: float, arrived: float, hint: Hint | None
    ) -> None:
        """Send a gaze sample's hint, then queue the sample. The transport may have the hint."""
        sample = stream.timed(value, stamp, arrived, self._sequencer.until)
        path, taken = self.hint_path, sample.stamp + sample.offset_s
        if (next_path := path.at(taken)) is not path:
            path = self.hint_path = next_path
            hint = None
        try:
            if is_new := hint is None:
                self._give_head(stream, sample)
            path.send(
                hint or path.hint_for(stream.readers[0].layout, sample.values(), stamp), taken
            )
        finally:
            stream.put(sample)
        self._note_gaze(sample, self._context.now())
        if not is_new:
            self._give_head(stream, sample)  # for the next hint

    def receive_hinted_gaze(self, stream: InputStream, received: list[Received]) -> None:
        """Queue gaze samples whose hints the transport has sent."""
        present = self._sequencer.until
        for value, stamp, arrived in received:
            stream.put(sample := stream.timed(value, stamp, arrived, present))
        self._note_gaze(sample, sample.arrived)
        self._give_head(stream, sample)

    def receive_old(self, stream: InputStream, received: list[Received]) -> None:
        """Take samples of any stream that have waited too long to be worth hints."""
        if stream.role == "gaze" and received:
            self.receive_hinted_gaze(stream, received)
        else:
            for sample in received:
                self.receive(stream, *sample)

    def wait_for_meshes(self) -> None:
        self._meshes.wait()

    def run_round(self) -> list[Event]:
        """Handle the gaze for which `rounds` asked, and ask again if some is left."""
        self._poll_head()
        gaze = self._sequencer.gaze
        if (hold_s := self.rounds.begin(gaze[-1] if gaze else None)) is None:
            return []
        events = self._advance(False, hold_s)
        if gaze:
            self.rounds.ask(self._context.now())
        return events

    def check_streams(self) -> None:
        """Act on streams that have gone."""
        self.unread = [stream for stream in self.unread if not stream.gone]
        alive = [stream for stream in self.all_streams if not stream.gone]
        # After a cut each stream resumes by itself, and a trial must not be judged without gaze.
        self._is_cut = any(each.is_cut and not each.gone for each in self.streams.values())
        self._has_rival = any(
            each.may_be_replaced and not each.gone for each in self.streams.values()
        )
        if alive:
            self.connected_at = self._context.now()
            is_local = all(stream.clock.sender.is_local for stream in alive)
            self.rounds.patience_s = LOCAL_PATIENCE_S if is_local else HOLD_S
            self._sequencer.lag_s = self.keeps_s or (LOCAL_LAG_S if is_local else REMOTE_LAG_S)
        else:
            self._sequencer.lag_s = GONE_LAG_S
        self._app_runs.check()

    def advance(self, everything: bool = False) -> list[Event]:
        """Handle the input that has waited for slower streams, or all, and give its events."""
        self._poll_head()
        return self._advance(everything, HOLD_S)

    def _advance(self, everything: bool, hold_s: float) -> list[Event]:
        must_wait = self._is_cut or (self._has_rival and not self._old_run_goes_on())
        if self._meshes.is_busy or (must_wait and not everything):
            return []
        batch = self._sequencer.release(self._context.input_now(), everything, hold_s)
        self._check.gather(batch)
        before = self.subject
        events = self._session.feed(batch, self._sequencer.until)
        if self.subject != before:
            self._name_hints(self._session.headset)
        subject = self._session.subject
        self._app_runs.markers, self._app_runs.axes = subject.markers, self._headset.axes
        if (path := self.hint_path).subject == self.subject:  # hints can be a subject ahead
            path.update(subject.markers.correction, subject.odds.next_targets)
            (subject.hint_radius_deg,) = path.radius_deg()
        return self._send(events) if events else events

    def report(self) -> list[Event]:
        """The status, once a second by the clock, since input time stands still in a stall."""
        now, session, recorder = self._context.now(), self._session, self._context.recorder
        if now < self._report_at or not session.history:
            return []
        self._report_at = max(self._report_at + STATUS_S, now + STATUS_S / 2)
        self.rounds.note_late(self._sequencer.late_rounds, now)
        status = session.history.status()
        status.subject, status.saving = self.subject, "off"
        status.faults[:0] = self._app_runs.faults()
        status.faults[:0] = self._check.faults(self.subject)
        self._health.complete(status, recorder.faults() if recorder else [])
        if recorder and session.recorder and (number := session.recorder.number) is not None:
            status.recorded_to, status.saving = recorder.path_of(number), recorder.saving(number)
            recorder.add_events(number, [status])
        return self._send([status])

    def close(self) -> list[Event]:
        self._meshes.close()
        events = self.advance(everything=True) + self._send(self._session.close())
        self._app_runs.remember()
        for stream in self.all_streams:
            stream.gone = True
        for sink in self._own_sinks:
            sink.close()
        return events

    def _old_run_goes_on(self) -> bool:
        """With no gaze of its own, it must not get ahead of what the next run has waiting."""
        gaze = self.streams.get("gaze")
        return bool(gaze and gaze.may_be_replaced and self._sequencer.gaze)

    def _poll_head(self) -> None:
        if (head := self.streams.get("head")) and head.poll:
            head.poll()

    def _update_headset(self, role: Role, offered: Headset) -> None:
        known = self._headset
        self._headset = headset = replace(
            known,
            axes=offered.axes if role == "scene" else known.axes,
            eye_delay_s=offered.eye_delay_s if role == "gaze" else known.eye_delay_s,
            extra_channels=offered.extra_channels if role == "gaze" else known.extra_channels,
            has_head=known.has_head or offered.has_head,
            simulated=known.simulated or offered.simulated,
        )
        self.hint_path.use_axes(headset.axes)
        if not self._session.is_started:
            self._session.headset = headset
        elif headset != known:
            self._sequencer.insert(HeadsetUpdate(headset))

    def _note_gaze(self, newest: Sample, hinted_at: float) -> None:
        # Not `hinted_at`: the transport may have kept the sample until its round was due.
        self.rounds.ask(self._context.now(), self.hint_path.is_at_onset())
        self._health.hint_delays_s.append(hinted_at - newest.stamp - newest.offset_s)

    def _give_head(self, gaze: InputStream, sample: Sample) -> None:
        self.hint_path.take_head(gaze, sample, self.streams.get("head"))

    def _name_hints(self, headset: Headset) -> None:
        if self.hint_path.subject != headset.subject:
            self.hint_path.end()
            self.hint_path = HintPath(headset, self._context.settings.foveation, self._sinks)

    def _start_subject(self, _: Headset) -> None:
        if gaze := self.streams.get("gaze"):
            gaze.reset_readers()

    def _is_wanted(self, kind: str, subject: str) -> bool:
        if kind == "foveation" and (gather_s := self.rounds.gather_s):
            # A busy engine renews the hints' targets in every other batch.
            if (now := self._context.now()) < self._targets_at + 2 * gather_s:
                return False
            self._targets_at = now
        return any(sink.wants(kind, subject) for sink in self._sinks)

    def _is_stale(self, time: float) -> bool:
        """Whether a cue decided at this time, from a backlog, no longer fits where gaze is."""
        is_stale = self._context.now() > time + max(self._context.settings.cues.ttl_s, STALE_S)
        self._health.stale_cues += is_stale
        return is_stale

    def _send(self, events: list[Event]) -> list[Event]:
        """Give events to this headset's own sinks."""
        self._health.note_events(events)
        for sink in self._own_sinks:
            sink.publish(events)
        return events
