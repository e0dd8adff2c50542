"""A live headset and its recorder on a clock that the test moves, with no socket and no waiting."""

import heapq
import itertools
import socket
import uuid
from dataclasses import replace

import numpy as np
from scripted import towards

from gazecue.adapters.devices.recognise import mapping_for, readers_of
from gazecue.adapters.lsl.own_streams import input_stream_xml
from gazecue.engine.headset import Headset
from gazecue.engine.live.context import LiveContext
from gazecue.engine.live.headset import LiveHeadset
from gazecue.engine.model.group import GroupModel
from gazecue.engine.settings import Settings
from gazecue.engine.streams.description import describe
from gazecue.engine.wire import encode
from gazecue.recordings.record.folders import StoredSubjects
from gazecue.recordings.record.recorder import Recorder

FRAME_S = 1 / 50
ROLES = ("gaze", "head", "scene")


class Station:
    """An app and an engine, each of which can be restarted.

    Each gaze sample carries its number as its confidence. With `at_once`, each is handled as soon
    as it comes, before the messages of its frame.
    """

    def __init__(self, path, is_folder=True, at_once=False, sinks=(), on_samples=None):
        self.now, self.yaw_deg, self.sent, self.events = 1000.0, 0.0, 0, []
        self.path, self.is_folder, self.at_once = path, is_folder, at_once
        self.is_cut, self._sinks, self._on_samples = False, sinks, on_samples
        self._waiting, self._order, self._last_arrival = [], itertools.count(), 0.0
        self._held, self._run = [], uuid.uuid4().hex
        self.start_engine()

    def start_engine(self):
        self.recorder = Recorder(self.path, self.is_folder, Settings(), lambda: self.now)
        self.group = GroupModel.default()
        memory = StoredSubjects(self.path if self.is_folder else self.path.parent)
        self._context = LiveContext(
            Settings(),
            self.group,
            lambda: self.now,
            self._sinks,
            self.recorder,
            self._on_samples,
            memory=memory,
        )
        self.headset = None
        self.connect()

    def stop_engine(self):
        self.leave()
        assert not self.recorder.close()

    def connect(self):
        self.headset = self.headset or LiveHeadset(Headset("rig"), self._context)
        self.streams = {}
        for role in ROLES:
            described = describe(input_stream_xml(role, "rig"))
            described = replace(described, uid=self._run + role, hostname=socket.gethostname())
            readers = readers_of(described, mapping_for(described, Settings()))
            self.streams[role] = self.headset.open_stream(readers, Headset("rig"))

    def disconnect(self):
        self.deliver(everything=True)
        for stream in self.streams.values():
            stream.gone = True

    def leave(self):
        """What the engine does when a headset has been absent for a minute."""
        self.deliver(everything=True)
        self.events += self.headset.close()
        self.headset = None

    def restart_app(self, after_s=1.0):
        self.disconnect()
        self.wait(after_s)
        self._run = uuid.uuid4().hex
        self.connect()

    def say(self, message, late_s=0.0, overtaken=False):
        """Send a message stamped now. Unless it is `overtaken`, later ones queue behind it."""
        arrival = max(self.now + late_s, self._last_arrival)
        self._last_arrival = self._last_arrival if overtaken else arrival
        text = message if isinstance(message, bytes) else encode(message)
        self._send(arrival, "scene", text)

    def look(self, seconds, yaw_deg=None, each_frame=lambda: None):
        start = self.yaw_deg
        self.yaw_deg = start if yaw_deg is None else yaw_deg
        for frame in range(round(seconds / FRAME_S)):
            self.sent += 1
            yaw = np.interp(frame, [-1, 1], [start, self.yaw_deg]) + np.sin(self.sent**2) * 0.03
            self._send(self.now, "head", np.array([0, 0, 0, 0, 0, 0, 1.0]).tobytes())
            self._send(
                self.now, "gaze", np.float32([*towards(yaw), 0, 0, 0, self.sent]).astype(float)
            )
            each_frame()
            self._tick(FRAME_S)

    def wait(self, seconds):
        for _ in range(round(seconds / 0.1)):
            self._tick(0.1)

    def deliver(self, everything=False):
        while self._waiting and not self.is_cut:
            if self._waiting[0][0] > self.now and not everything:
                return
            arrival, order, role, value, stamp = heapq.heappop(self._waiting)
            if self.streams[role].is_cut:
                self._held.append((arrival, order, role, value, stamp))
                continue
            self.now = max(self.now, arrival)
            if role == "gaze":
                self.headset.receive_gaze(
                    self.streams[role], value.tobytes(), stamp, self.now, None
                )
            else:
                self.headset.receive(self.streams[role], value, stamp, self.now)
            if self.at_once and role != "head":
                self.events += self.headset.advance(everything=True)

    def resume(self, role):
        """End the cut of one stream, with all that it has held."""
        self.streams[role].is_cut = False
        self._waiting, self._held = sorted(self._waiting + self._held), []

    def of_type(self, kind):
        return [event for event in self.events if event.type == kind]

    def _send(self, arrival, role, value):
        heapq.heappush(self._waiting, (arrival, next(self._order), role, value, self.now))

    def _tick(self, step_s):
        if self.headset:
            self.deliver()
        self.now += step_s
        if self.headset:
            self.headset.check_streams()
            self.events += self.headset.advance() + self.headset.report()
        if self.now % 0.25 < step_s:
            self.recorder.flush()
