"""The delay from an LSL push to each event, for gazecue and for relays that do nothing.

`live.py SUBJECTS NAME...` runs only those, as in `live.py 16 bare watched`.
"""

import contextlib
import json
import os
import pty
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import zmq
from msgspec.structs import replace
from processes import cpu_seconds

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from mesh_cases import knot

from gazecue.adapters.lsl.library import load_lsl
from gazecue.adapters.lsl.own_streams import gaze_values, head_values, input_stream_xml, open_outlet
from gazecue.engine.messages import Mesh, Message, SceneObject
from gazecue.engine.simulation.demo import subject_name
from gazecue.engine.simulation.room import room_script
from gazecue.engine.simulation.viewer import Viewer
from gazecue.engine.wire import encode

SECONDS, ROUNDS, SETTLE_S = 8, 3, 2.0
LOADING_S = 2.0  # while the meshes are built; its delays are left out
TRIANGLES = 5000  # for each piece of furniture
# What a sample decides. A subscriber that wants more would slow this process, not the engine.
EVENTS = "saccade", "fixation", "object_", "first_hit"
RELAY = [sys.executable, Path(__file__).with_name("relays.py")]


class Run(NamedTuple):
    median_ms: float
    p99_ms: float
    event_median_ms: float
    event_p99_ms: float
    lost: float
    cores: float
    monitor_cores: float


def as_mesh(message: Message) -> Message:
    if not isinstance(message, SceneObject):
        return message
    width_m = max(message.size or [2 * message.radius])
    return replace(message, radius=None, size=None, mesh="knot", scale=width_m / 7)


class Room:
    """Simulated people in a room of meshes: gaze at 120 Hz, head at 90 Hz, trials and guides."""

    def __init__(self, count: int) -> None:
        self.lsl, self.count = load_lsl(), count
        self.outlets: list[Any] = []
        self.pushes: list[tuple[float, int, Any, bool]] = []
        vertices, indices = knot(TRIANGLES)
        mesh = Mesh("knot", vertices.astype("<f4").tobytes(), indices.astype("<u4").tobytes())
        for number in range(count):
            subject = subject_name(number + 1)
            batch = Viewer(subject, room_script, start=number / count / 120).advance(SECONDS)
            scene = [(0, mesh), *((due, as_mesh(message)) for due, message in batch.scene)]
            streams = {
                "head": (90, batch.head["time"], head_values(batch.head).tolist()),
                "scene": (0, [due for due, _ in scene], [[encode(each)] for _, each in scene]),
                "gaze": (120, batch.gaze["time"], gaze_values(batch.gaze, False).tolist()),
            }
            for role, (rate_hz, stamps, values) in streams.items():
                xml = input_stream_xml(role, subject, rate_hz, simulated=True)
                index = len(self.outlets)
                self.outlets.append(open_outlet(self.lsl, xml))
                pairs = zip(stamps, values, strict=True)
                self.pushes += [(float(t), index, value, role == "gaze") for t, value in pairs]
        self.pushes.sort(key=lambda push: push[:2])

    def play(self) -> int:
        self.began = begin = self.lsl.local_clock()
        for moment, index, value, _ in self.pushes:
            if (wait_s := begin + moment - self.lsl.local_clock()) > 0:
                time.sleep(wait_s)
            self.outlets[index].push_sample(value)
        return sum(push[3] for push in self.pushes)


@contextlib.contextmanager
def listening(endpoint: str, now: Any) -> Iterator[list[tuple[float, bytes]]]:
    heard: list[tuple[float, bytes]] = []
    context = zmq.Context()

    def listen() -> None:
        with context.socket(zmq.SUB) as subscriber, contextlib.suppress(zmq.ContextTerminated):
            subscriber.rcvhwm = subscriber.linger = 0
            for kind in "foveation", *EVENTS:
                subscriber.subscribe(kind)
            subscriber.connect(endpoint)
            while frame := subscriber.recv():
                heard.append((now(), frame))

    threading.Thread(target=listen).start()
    try:
        yield heard
    finally:
        context.term()


def _discard(descriptor: int) -> None:
    with contextlib.suppress(OSError):
        while os.read(descriptor, 65536):
            pass
    os.close(descriptor)


def _costs(pid: int) -> np.ndarray:
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return np.array([cpu_seconds(pid), sum(cpu_seconds(int(child)) for child in children)])


def run(room: Room, name: str) -> Run:
    """`name` is a relay's, "gazecue", or "watched" for gazecue with a recording and the monitor."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        endpoint = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    screen, terminal = pty.openpty()
    threading.Thread(target=_discard, args=(screen,), daemon=True).start()
    with (
        tempfile.TemporaryDirectory() as folder,
        listening(endpoint, room.lsl.local_clock) as heard,
    ):
        engine = ["gazecue", "run", "--publish", endpoint]
        command = {
            "gazecue": [*engine, "--headless", "--no-record"],
            "watched": [*engine, "--record-dir", folder],
        }
        arguments = command.get(name, [*RELAY, name, endpoint, len(room.outlets)])
        size = {"COLUMNS": "160", "LINES": "48", "TERM": "xterm-256color"}
        process = subprocess.Popen(
            list(map(str, arguments)),
            **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
            env=os.environ | size,
        )
        try:
            wanted = room.outlets[2::3] if name.endswith("-lsl") else room.outlets
            if not all(outlet.wait_for_consumers(90) for outlet in wanted):
                raise RuntimeError(f"{name} did not attach")
            time.sleep(SETTLE_S)
            before, sent = _costs(process.pid), room.play()
            cores = (_costs(process.pid) - before) / SECONDS
            time.sleep(0.3)
        finally:
            process.terminate()
            process.wait()
            os.close(terminal)
    hints_ms, events_ms, hint_count = [], [], 0
    for at, frame in heard:
        event, is_hint = json.loads(frame.partition(b"\n")[2]), frame.startswith(b"foveation/")
        hint_count += is_hint
        if room.began + LOADING_S < event["time"] < room.began + SECONDS - 0.1:
            (hints_ms if is_hint else events_ms).append(1000 * (at - event["time"]))
    delays = [np.quantile(each or [np.nan], (0.5, 0.99)) for each in (hints_ms, events_ms)]
    return Run(*delays[0], *delays[1], sent - hint_count, *cores)


def compare(count: int, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    titles = {"watched": "gazecue, recording, with the monitor", "bare": "bare relay"}
    room = Room(count)
    rounds = np.array([[run(room, name) for name in names] for _ in range(ROUNDS)])
    for place, name in enumerate(names):
        usual = Run(*np.median(rounds[:, place], 0))
        ratio = np.median(rounds[:, place, 0] / rounds[:, 0, 0])
        monitor = f" + {usual.monitor_cores:.2f} for the monitor" if name == "watched" else ""
        events = f"; other events {usual.event_median_ms:.2f} and {usual.event_p99_ms:.1f} ms"
        yield (
            f"{count} subject(s), {titles.get(name, name)}",
            f"{ratio:.2f}x: median {usual.median_ms:.3f} ms, 99th percentile "
            f"{usual.p99_ms:.2f} ms, {rounds[:, place, 4].max():.0f} lost"
            f"{events * (name in ('gazecue', 'watched'))}; {usual.cores:.2f} cores{monitor}",
        )
    room.outlets.clear()


def measure() -> Iterator[tuple[str, str]]:
    yield from compare(1, ("bare", "gazecue", "watched", "ezmsg-lsl", "mne-lsl"))
    yield from compare(16, ("bare", "watched"))
    yield from compare(32, ("bare", "gazecue"))


if __name__ == "__main__":
    for row in compare(int(sys.argv[1]), sys.argv[2:]):
        print(*row, sep=": ")
