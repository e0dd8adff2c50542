"""The delay from a WebSocket frame to its events, beside a server that only echoes its time."""

import asyncio
import contextlib
import itertools
import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np
from websockets.asyncio.server import ServerConnection, serve
from websockets.sync.client import connect

from gazecue.engine.simulation.room import room_script
from gazecue.engine.simulation.viewer import Viewer
from gazecue.engine.wire import encode

SECONDS, ROUNDS = 10, 2


async def echo(port: int) -> None:
    async def answer(app: ServerConnection) -> None:
        async for text in app:
            await app.send(json.dumps({"app_time": json.loads(text).get("time")}))

    async with serve(answer, "127.0.0.1", port, compression=None) as server:
        await server.serve_forever()


def room_frames() -> dict[float, str]:
    """A simulated viewer's frames, by their time."""
    batch, frames, said = Viewer("p", room_script).advance(SECONDS), {}, 0
    for gaze in batch.gaze:
        head = batch.head[max(0, batch.head["time"].searchsorted(gaze["time"], "right") - 1)]
        scene = [message for due, message in batch.scene[said:] if due <= gaze["time"]]
        said += len(scene)
        frame = {
            "type": "frame",
            "time": float(gaze["time"]),
            "head": {name: head[name].tolist() for name in ("position", "rotation")},
            "scene": scene,
        }
        if np.isfinite(direction := gaze["direction"][0]).all():
            frame["gaze"] = {"direction": direction.tolist()}
        frames[frame["time"]] = encode(frame).decode()
    return frames


def median_ms(frames: dict[float, str], kind: str) -> float:
    """`kind` is the type of event to ask the engine for, or "echo"."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    engine = ["gazecue", "run", "--headless", "--no-record", "--listen", f"127.0.0.1:{port}"]
    command = [sys.executable, __file__, str(port)] if kind == "echo" else engine
    server, app, delays_s = subprocess.Popen(command, stdout=subprocess.DEVNULL), None, []
    try:
        while not app and server.poll() is None:
            time.sleep(0.2)
            with contextlib.suppress(OSError):
                app = connect(f"ws://127.0.0.1:{port}", compression=None, proxy=None)
        with app:
            app.send(json.dumps({"type": "hello", "headset": "p", "events": [kind]}))
            app.recv(5)
            begin, times, sent_at = time.perf_counter(), list(frames), []
            for moment, next_moment in itertools.pairwise(times):
                sent_at.append(time.perf_counter())
                app.send(frames[moment])
                with contextlib.suppress(TimeoutError):
                    while True:
                        text, at = (
                            app.recv(begin + next_moment - time.perf_counter()),
                            time.perf_counter(),
                        )
                        if (app_time := json.loads(text).get("app_time")) is not None:
                            frame = np.searchsorted(times[: len(sent_at)], app_time + 1e-4) - 1
                            delays_s.append(at - sent_at[frame])
    finally:
        server.terminate()
        server.wait()
    return 1000 * float(np.median(delays_s))


def measure() -> Iterator[tuple[str, str]]:
    frames, kinds = room_frames(), ("echo", "foveation", "saccade_start")
    medians = np.mean([[median_ms(frames, kind) for kind in kinds] for _ in range(ROUNDS)], 0)
    for kind, ms in zip(kinds, medians, strict=True):
        yield f"WebSocket, {kind}", f"{ms / medians[0]:.2f}x: median {ms:.3f} ms"


if __name__ == "__main__":
    asyncio.run(echo(int(sys.argv[1])))
