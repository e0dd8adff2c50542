"""Plays the engine's side of the exchanges that every WebSocket client must get right.

    @pytest.mark.parametrize("name", EXCHANGES)
    def test_exchange(name):
        play(name, ["node", "driver.js"])

The driver is a small program round the client. Its last argument is the engine's URL. It reads one
JSON command a line, and keeps the client running in between:

    {"do": "connect", "headset": ..., ...}       with any further fields of a `hello`
    {"do": "send", "message": {...}}             through the client's verb for that scene message
    {"do": "frame", "time": ..., "head": ..., "gaze": ...}     the time is the app's clock
    {"do": "close"}

It prints a JSON line for each event that the client delivers (`type` and `id` are enough), and
{"type": "connected"} or {"type": "disconnected"} when that changes. Other lines are ignored.

Each step in `exchanges.json` is one of:

    app      a command for the driver          engine   a message to the client
    expect   the client's next message         prints   the driver's next line of that type
    cut      drop the connection               closed   the code with which the client closes
    stays_away   the seconds in which the client must not connect again

An expected message may have further fields, and its `scene` further messages, except those that
`without` describes. A binary mesh counts as the first of the next frame's `scene`. Everything that
the client says must also fit the protocol's schema.
"""

import base64
import contextlib
import functools
import json
import queue
import struct
import subprocess
import threading
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from gazecue.adapters.websocket.schema import schema

PATIENCE_S = 30
EXCHANGES = json.loads(
    (Path(__file__).parents[1] / "adapters/websocket/exchanges.json").read_text(encoding="utf-8")
)


@functools.cache
def validator(side):
    """Checks messages `FromApp` or `FromEngine`."""
    return jsonschema.Draft202012Validator({"$ref": f"#/$defs/{side}", "$defs": schema()["$defs"]})


def fits(pattern, value):
    if isinstance(pattern, dict):
        return isinstance(value, dict) and all(fits(v, value.get(k)) for k, v in pattern.items())
    if isinstance(pattern, list):
        is_as_long = isinstance(value, list) and len(value) == len(pattern)
        return is_as_long and all(map(fits, pattern, value))
    if isinstance(pattern, float):
        return value == pytest.approx(pattern, abs=1e-4)
    return pattern == value or (pattern is False and value is None)


def play(name, driver, **popen_options):
    with contextlib.ExitStack() as stack:
        engine = _ScriptedEngine(stack, driver, popen_options)
        for number, step in enumerate(EXCHANGES[name], 1):
            try:
                engine.take(**step)
            except (AssertionError, queue.Empty, TimeoutError, ConnectionClosed) as error:
                raise AssertionError(f"step {number}, {json.dumps(step)}: {error!r}") from None


class _ScriptedEngine:
    def __init__(self, stack, driver, popen_options):
        self._sockets, self._lines, self._socket = queue.Queue(), queue.Queue(), None
        self._done = threading.Event()
        server = stack.enter_context(serve(self._hold, "127.0.0.1", 0, compression=None))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(self._done.set)
        url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        self._driver = subprocess.Popen([*map(str, driver), url], **pipes, **popen_options)
        stack.callback(self._driver.wait)
        stack.callback(self._driver.kill)
        threading.Thread(target=self._read_lines, daemon=True).start()

    def take(self, without=(), **step):
        ((kind, value),) = step.items()
        if kind == "app":
            print(json.dumps(value), file=self._driver.stdin, flush=True)
        elif kind == "engine":
            self._socket.send(json.dumps(value, ensure_ascii=False))
            if value["type"] == "refused":
                self._socket.close(1008, value["code"])
        elif kind == "expect":
            self._expect(dict(value), without)
        elif kind == "prints":
            while (line := self._lines.get(timeout=PATIENCE_S)).get("type") != value["type"]:
                pass
            assert fits(value, line), line
        elif kind == "cut":
            with contextlib.suppress(OSError):
                self._socket.socket.shutdown(2)
        elif kind == "closed":
            with pytest.raises(ConnectionClosed) as closed:
                self._socket.recv(PATIENCE_S)
            assert closed.value.rcvd and closed.value.rcvd.code == value, closed.value
        else:
            with contextlib.suppress(queue.Empty):
                assert not self._sockets.get(timeout=value), "it connected again"

    def _expect(self, pattern, without):
        if pattern["type"] == "hello":
            self._socket = self._sockets.get(timeout=PATIENCE_S)
        meshes = []
        while (data := self._socket.recv(PATIENCE_S))[:1] == b"M":
            meshes.append(_binary_mesh(data))
        message = json.loads(data)
        validator("FromApp").validate(message)
        scene, wanted = [*meshes, *map(_plain, message.get("scene", []))], pattern.pop("scene", [])
        assert fits(pattern, message), message
        rest = iter(scene)
        assert all(any(fits(each, said) for said in rest) for each in wanted), scene
        assert not any(fits(each, said) for each in without for said in scene), scene

    def _hold(self, socket):
        self._sockets.put(socket)
        self._done.wait()

    def _read_lines(self):
        for line in self._driver.stdout:
            if line.startswith("{"):
                self._lines.put(json.loads(line))


def _binary_mesh(data):
    magic, vertices, triangles, id_bytes = struct.unpack_from("<4sIII", data)
    assert magic == b"MESH" and len(data) == 16 + 12 * (vertices + triangles) + id_bytes
    return {
        "type": "mesh",
        "id": data[-id_bytes:].decode(),
        "vertices": np.frombuffer(data, "<f4", 3 * vertices, 16).tolist(),
        "triangles": np.frombuffer(data, "<u4", 3 * triangles, 16 + 12 * vertices).tolist(),
    }


def _plain(message):
    """A mesh's lists as numbers, however they were sent."""
    for name, kind in ("vertices", "<f4"), ("triangles", "<u4"):
        if isinstance(message.get(name), str):
            message[name] = np.frombuffer(base64.b64decode(message[name]), kind).tolist()
    return message
