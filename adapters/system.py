"""All that differs between Windows, macOS and Linux."""

import contextlib
import ctypes
import glob
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

_FILES_WANTED = 8192  # an LSL inlet takes about a dozen descriptors
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_WINDOWS_CLOSING = (2, 5, 6)  # the console's window, the user's session, the computer
_WINDOWS_GRACE_S = 4.8  # it ends the process after 5 s
_WINDOWS_IDLE_PRIORITY = 0x40
_WINDOWS_CONSOLE = (-10, -11)  # the standard input and output

LIBRARY_ADVICE = (
    "Install Microsoft's Visual C++ Redistributable (x64), which Windows lacks at first"
    if sys.platform == "win32"
    else "Reinstall pylsl, or install liblsl and set PYLSL_LIB to its path"
)


def prepare_output() -> None:
    """Let any name be printed. Where a pipe's encoding lacks a letter, its code is written."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def write_unbuffered(text: str) -> None:
    """Write to standard output past its buffer, so that a blocked write holds no lock."""
    data = text.encode(sys.stdout.encoding, "backslashreplace")
    # A Windows console takes every letter only through this object, not through its descriptor.
    raw = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
    while data:
        data = data[raw.write(data) or 0 :]


def expand_arguments(arguments: list[str]) -> list[str]:
    """Expand `*` and `?`, as shells do except on Windows. Brackets are part of a name."""
    if sys.platform != "win32":
        return arguments
    expanded = []
    for argument in arguments:
        if argument[:2] in ("~/", "~\\"):
            argument = str(Path(argument).expanduser())
        is_pattern = "*" in argument or "?" in argument
        found = sorted(glob.glob(argument.replace("[", "[[]"))) if is_pattern else []  # noqa: PTH207
        expanded += found or [argument]
    return expanded


def prefer_low_latency() -> None:
    """Have threads take turns quickly, so that ordered work holds up no hint."""
    # Windows waits in whole milliseconds, so less would make threads spin.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0005)


def lower_priority(is_idle: bool = True) -> None:
    """Let the engine go first when this process wants the same core."""
    if sys.platform == "win32":
        kernel = ctypes.windll.kernel32
        kernel.SetPriorityClass(ctypes.c_void_p(-1), _WINDOWS_IDLE_PRIORITY)
    elif sys.platform == "linux" and is_idle:
        # Even the nicest process keeps a core for milliseconds. An idle one gives way at once.
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    else:
        os.nice(5)


def take_standard_input() -> int:
    """Move standard input to a new descriptor, on which a thread may wait.

    On Windows a library looks at standard input as it loads, and hangs while that is being read.
    """
    pipe, nothing = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    return pipe


def allow_more_files() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _FILES_WANTED if hard == resource.RLIM_INFINITY else min(hard, _FILES_WANTED)
        if 0 <= soft < wanted:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


@contextlib.contextmanager
def hearing_stops(on_stop: Callable[[bool], None]) -> Iterator[None]:
    """Call `on_stop` when the process is told to end, with True if that was Ctrl-C.

    A closed console window on Windows ends the process only once this block is left.
    """
    for name in _STOP_SIGNALS:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: on_stop(number == signal.SIGINT))
    if sys.platform != "win32":
        yield
        return
    done = threading.Event()

    def on_console_event(event: int) -> bool:
        if event in _WINDOWS_CLOSING:
            on_stop(False)
            done.wait(_WINDOWS_GRACE_S)
        return event in _WINDOWS_CLOSING

    handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(on_console_event)
    _handlers.append(handler)
    ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
    try:
        yield
    finally:
        done.set()


_handlers: list[object] = []  # Windows may call one until the process ends


def console_restorer() -> Callable[[], None]:
    """A function that restores the terminal's present modes.

    A killed monitor leaves the terminal raw, where not even Ctrl-C reaches the engine.
    """
    if sys.platform == "win32":
        kernel, modes = ctypes.windll.kernel32, {}
        get_handle = ctypes.WINFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("GetStdHandle", kernel))
        for handle in map(get_handle, _WINDOWS_CONSOLE):
            mode = ctypes.c_ulong()
            if kernel.GetConsoleMode(ctypes.c_void_p(handle), ctypes.byref(mode)):
                modes[handle] = mode

        def restore() -> None:
            for handle, mode in modes.items():
                kernel.SetConsoleMode(ctypes.c_void_p(handle), mode)

        return restore
    else:  # noqa: RET505 - so that mypy skips the other platform's branch
        import termios

        try:
            modes = termios.tcgetattr(0)
        except termios.error:
            return lambda: None

        def restore() -> None:
            with contextlib.suppress(termios.error):
                termios.tcsetattr(0, termios.TCSANOW, modes)

        return restore
