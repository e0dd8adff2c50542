"""The first start, which compiles: how long until a subscriber has a subject's first `view`."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from processes import once

from gazecue import Subscriber

PATIENCE_S = 120


@contextmanager
def _running(*command: str, **environment: str) -> Iterator[None]:
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL) as it:
        try:
            yield
        finally:
            it.terminate()


def _until_view(*arguments: str) -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        endpoint = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as cache, Subscriber(endpoint, ["view"]) as monitor:
        began = time.perf_counter()
        with _running("gazecue", *arguments, "--publish", endpoint, NUMBA_CACHE_DIR=cache):
            if monitor.receive(PATIENCE_S) is None:
                raise RuntimeError(f"{arguments[0]} showed no subject")
            return f"{time.perf_counter() - began:.1f} s"


def measure() -> Iterator[tuple[str, str]]:
    yield "First start of `demo`, until the monitor has data", _until_view("demo")
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "minute.xdf")
        once("gazecue", "simulate", "--out", path)  # so that the sender compiles nothing below
        with _running("gazecue", "simulate"):
            time.sleep(2)
            yield (
                "The same for `run`, with a subject on LSL",
                _until_view("run", "--record-dir", name),
            )
        analyze = "gazecue", "analyze", path, "--out", Path(name, "out"), "--no-report"
        yield "First `analyze`, of a minute", str(once("env", f"NUMBA_CACHE_DIR={name}", *analyze))
