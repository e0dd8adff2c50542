"""What the clients cost an app in each frame."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import timeit
from collections.abc import Iterator
from pathlib import Path

from processes import typical
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

from gazecue.adapters.client import Client, SceneObject
from gazecue.engine.events import Foveation
from gazecue.engine.wire import frame, read_frame

HERE = Path(__file__).parent
ADAPTERS = HERE.parent / "adapters"
_NODE_PROJECTS = "tests/adapters/web", "examples/story"


def _python_frame_us(objects: int) -> float:
    with Client("benchmark", "tcp://127.0.0.1:1", simulated=True) as app:

        def one_frame() -> None:
            app.head((0, 1.6, 0), (0, 0, 0, 1))
            app.gaze((0, 0, 1))
            app.send(*(SceneObject(f"o{n}", (n, 1, 2), radius=0.1) for n in range(objects)))
            app.events.drain()

        return min(timeit.repeat(one_frame, number=200, repeat=5)) / 200 * 1e6


def _acknowledge(socket: ServerConnection) -> None:
    """Stands in for the engine, which would compete for the processor."""
    with contextlib.suppress(ConnectionClosed):
        socket.recv()
        socket.send(json.dumps({"type": "welcome", "key": "k", "resumed": False, "received": 0}))
        for count, _ in enumerate(message for message in socket if message[:1] != b"M"):
            if count % 30 == 0:
                socket.send(json.dumps({"type": "ack", "received": count}))


def _lines(*command: str | Path) -> str:
    with serve(_acknowledge, "127.0.0.1", 0, compression=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
        done = subprocess.run([*command, address], capture_output=True, text=True, check=True)
    return ", ".join(done.stdout.splitlines())


def _csharp_frames(folder: str) -> str:
    runtime = ADAPTERS / "unity" / "Runtime"
    sources = [HERE / "ClientFrame.cs", *runtime.glob("Core/*.cs"), *runtime.glob("WebSocket/*.cs")]
    subprocess.run(["mcs", "-optimize", f"-out:{folder}/frame.exe", *sources], check=True)
    return _lines("mono", f"{folder}/frame.exe")


def _godot_frames(godot: str, folder: str) -> str:
    shutil.copytree(ADAPTERS / "godot", folder, dirs_exist_ok=True)
    shutil.copy(HERE / "client_frame.gd", folder)
    command = [godot, "--headless", "--no-header", "--path", folder]
    subprocess.run([*command, "--import"], capture_output=True, check=True)
    return _lines(*command, "--max-fps", "90", "--script", "client_frame.gd", "--")


def measure() -> Iterator[tuple[str, str]]:
    importing = typical(sys.executable, "-c", "import gazecue.adapters.client")
    yield "Python: importing the client", f"{importing.seconds:.2f} s"
    costs = ", ".join(f"{_python_frame_us(count):.0f} µs" for count in (1, 10, 100))
    yield "Python: a frame with 1, 10 and 100 moving objects", costs
    fields = {"radius_deg": 3.0, "fovea_deg": 2.5, "level": 0.9, "saccade": False}
    hint = frame(Foveation(time=1.0, valid=True, direction=(0.1, 0.2, 0.97), **fields))
    yield (
        "Python: reading a hint",
        f"{timeit.timeit(lambda: read_frame(hint), number=10**5) * 10:.1f} µs",
    )
    frames = "a frame with 1, 10 and 100 moving objects, on the app's thread"
    if shutil.which("mcs"):
        with tempfile.TemporaryDirectory() as folder:
            yield f"C# under mono: {frames}", _csharp_frames(folder)
    if godot := shutil.which(os.environ.get("GAZECUE_GODOT", "godot")):
        with tempfile.TemporaryDirectory() as folder:
            yield f"Godot: {frames}", _godot_frames(godot, folder)
    packages = (HERE.parent / each / "node_modules" for each in _NODE_PROJECTS)
    if not (chromium := shutil.which(os.environ.get("CHROMIUM", "chromium"))):
        return
    if all(folder.is_dir() for folder in packages):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            costs = _lines("node", HERE / "client_frame.mjs", chromium, folder)
        yield f"three.js in Chromium: {frames}", costs
    else:
        yield "three.js in Chromium", f"needs `npm install` in {' and '.join(_NODE_PROJECTS)}"
