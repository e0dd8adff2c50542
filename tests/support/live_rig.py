"""A real engine on real LSL streams and a real socket, inside the test's own event loop."""

import asyncio
import contextlib
import json
import time
import weakref
from collections import Counter
from unittest import mock

import numpy as np
import pyxdf
from scripted import glances, towards

from gazecue.adapters.lsl.library import load_lsl
from gazecue.adapters.lsl.own_streams import input_stream_xml, open_outlet
from gazecue.adapters.publisher import Publisher
from gazecue.adapters.subscriber import Subscriber
from gazecue.engine.live.headsets import LiveHeadsets
from gazecue.engine.model.group import GroupModel
from gazecue.engine.wire import encode
from gazecue.live import LiveEngine
from gazecue.recordings.load import load_recording
from gazecue.recordings.playback.player import play

PATIENCE_S = 20
ROLES = ("gaze", "head", "scene")
_senders = weakref.WeakSet()


def close_senders():
    for sender in _senders:
        sender.outlets.clear()


async def until(condition, every_s=0.01):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        await asyncio.sleep(every_s)
    return result


class Sender:
    """An app. Its gaze samples are numbered in their confidence, so that gaps and repeats show."""

    def __init__(self, subject, roles=ROLES, source_id=None, **layout):
        _senders.add(self)
        self.lsl, self.subject, self.sent, self.shift_s = load_lsl(), subject, 0, 0.0
        self.outlets, self._pushed = {}, Counter()
        self.engine, self._source_id = None, source_id  # the engine is the one that serves it
        self.open(roles, **layout)

    def open(self, roles, **layout):
        for role in roles:
            self._pushed[role] = 0
            self.outlets[role] = open_outlet(
                self.lsl, input_stream_xml(role, self.subject, **layout), self._source_id
            )

    async def attached(self):
        await until(lambda: all(outlet.have_consumers() for outlet in self.outlets.values()))
        return self

    def say(self, message, age_s=0.0):
        text = message if isinstance(message, bytes) else encode(message)
        self._push("scene", [text], self.lsl.local_clock() - age_s)

    async def tell(self, *messages):
        """Say these so that no stream overtakes another, since told events are not taken back."""
        await self.arrived()
        for message in messages:
            self.say(message)
        await self.arrived()

    async def arrived(self):
        streams = self.engine.headsets[self.subject].streams
        await until(
            lambda: all(streams[role].count >= self._pushed[role] for role in self.outlets), 0.002
        )

    def push(self, stamp, yaw_deg):
        self.sent += 1
        if "head" in self.outlets:
            self._push("head", [0, 0, 0, 0, 0, 0, 1], stamp)
        direction = towards(yaw_deg + np.sin(self.sent**2) * 0.03)
        self._push("gaze", [*direction, 0, 0, 0, self.sent], stamp)

    def _push(self, role, values, stamp):
        self._pushed[role] += 1
        self.outlets[role].push_sample(values, stamp + self.shift_s)

    async def look(self, seconds, *looks):
        begin, times = self.lsl.local_clock(), np.arange(round(seconds * 120)) / 120
        for moment, yaw_deg in zip(times, glances(times, *looks), strict=True):
            await asyncio.sleep(max(0, begin + moment - self.lsl.local_clock()))
            self.push(begin + moment, yaw_deg)
        await asyncio.sleep(1 / 120)


class Engine:
    def __init__(self, subscriber):
        self._subscriber, self._heard, self.problems = subscriber, [], None

    def events(self, kind=None, subject=None):
        self._heard += self._subscriber.drain(100_000) if self._subscriber else []
        return [e for e in self._heard if kind in (None, e.type) and subject in (None, e.subject)]

    async def first(self, kind, subject=None, where=lambda event: True):
        return await until(lambda: next(filter(where, self.events(kind, subject)), None))

    async def serving(self, sender):
        """Wait until all of a sender's streams have their jobs."""
        await sender.attached()
        seen = len(self.events("status"))

        def has_all():
            return any(
                {s.role for s in status.streams if s.state != "gone"} >= set(sender.outlets)
                for status in self.events("status")[seen:]
                if status.streams and status.streams[0].name.startswith(sender.subject + ".")
            )

        await until(has_all)
        sender.engine = self
        return sender

    async def caught_up(self, sender, subject=None):
        await until(lambda: len(self.events("foveation", subject)) >= sender.sent)


@contextlib.asynccontextmanager
async def running(record=None, is_folder=False, while_compiling=None, **settings):
    live = LiveEngine(
        settings=settings,
        no_record=not record,
        listen=None,
        **{"record_dir" if is_folder else "record": record},
    )
    if while_compiling:
        with live._over_lsl.keeping():
            await while_compiling(live._over_lsl)
    live.compile()
    publisher = Publisher("tcp://127.0.0.1:*")
    with Subscriber(publisher.endpoint) as subscriber:
        engine = Engine(subscriber)
        engine.publisher, engine.problems = publisher, live.problems
        await until(lambda: engine.events() or publisher.publish([]) or publisher.subscriptions)
        try:
            spy = mock.patch.object(
                LiveHeadsets, "run", autospec=True, side_effect=LiveHeadsets.run
            )
            with spy as run, live.opened([publisher]) as job:
                task = asyncio.create_task(job())
                try:
                    engine.headsets = (await until(lambda: run.call_args)).args[0]
                    yield engine
                finally:
                    task.cancel()
                    with contextlib.suppress(asyncio.CancelledError):
                        await task
        finally:
            publisher.close()
            while event := subscriber.receive(0.1):
                engine._heard.append(event)
            engine._subscriber = None


def streams_of(path):
    streams, _ = pyxdf.load_xdf(path, synchronize_clocks=False, dejitter_timestamps=False)
    by_type = {}
    for stream in streams:
        by_type.setdefault(stream["info"]["type"][0], []).append(stream)
    return by_type


def numbers_recorded(*paths):
    streams = [stream for path in paths for stream in streams_of(path).get("Gaze", [])]
    return [int(row[-1]) for stream in streams for row in stream["time_series"]]


def decided(events):
    """What a replay must repeat however late the input came, as JSON, by subject."""
    found = [json.loads(encode(event)) | {"recording": None} for event in events]
    for event in found:
        if "end" in event:  # it may have left before a late message came
            event |= dict.fromkeys(("trial", "object", "hit", "hit_local"))
    # These show the present moment, and a cue that has gone stale is withheld.
    passing = "status", "foveation", "engine", "attention", "view", "cue"
    kept = [event for event in found if event["type"] not in passing]
    return sorted(kept, key=lambda event: (event["subject"], event["type"], event["seq"]))


def replayed(path):
    batches = play(load_recording(path), GroupModel.default(), recorded_models=True)
    return decided(event for batch in batches for event in batch)
