"""A ZeroMQ socket that threads share, and that kernels can send on without the interpreter."""

import ctypes
import functools
import threading

import numpy as np
import zmq
from llvmlite import binding
from numba import types
from numpy.typing import NDArray

from gazecue.adapters.linking import ADDRESS, acquire, link, new_lock, release
from gazecue.engine.kernel import kernel, step

# The addresses of libzmq's socket, which is 0 if there is none to use, and of the lock round it.
Handle = NDArray[np.uintp]
NO_HANDLE = np.zeros(2, np.uintp)
MOST_RECEIVED_BYTES = 1024

_NO_WAIT = int(zmq.DONTWAIT)
_TRANSFER = types.int32(ADDRESS, ADDRESS, ADDRESS, types.int32)  # socket, bytes, length, flags
_send = types.ExternalFunction("zmq_send", _TRANSFER)
_receive = types.ExternalFunction("zmq_recv", _TRANSFER)


@functools.cache
def link_zmq() -> bool:
    """Whether kernels can send. Windows' pyzmq has libzmq built in, and shows none of it."""
    try:
        link(ctypes.CDLL(zmq.backend.cython._zmq.__file__), _send, _receive)  # type: ignore[attr-defined]
    except AttributeError:
        for function in _send, _receive:  # never called, but every name must be known
            binding.add_symbol(function.symbol, 1)
        return False
    return True


def share(socket: zmq.Socket[bytes]) -> "SharedSocket":
    return _KernelSocket(socket) if link_zmq() else SharedSocket(socket)


def compile_socket() -> None:
    """Compile or load these kernels, so that no event waits for them."""
    if link_zmq():
        handle, frame = np.array([0, new_lock()], np.uintp), np.frombuffer(b"-", np.uint8)
        _send_bytes(handle, frame)
        _receive_bytes(handle, frame.copy(), False)


class SharedSocket:
    """Sends and receives from any thread, and never waits for a peer."""

    def __init__(self, socket: zmq.Socket[bytes]) -> None:
        self.handle: Handle | None = None
        self._socket, self._lock = socket, threading.Lock()
        # The base class's method skips a Python wrapper that a hint's delay would show.
        self._send = super(zmq.Socket, socket).send

    def send(self, frame: bytes) -> None:
        with self._lock:
            if not self._socket.closed:
                self._send(frame)

    def receive(self) -> bytes | None:
        with self._lock:
            is_waiting = int(self._socket.get(zmq.EVENTS)) & zmq.POLLIN
            return self._socket.recv() if is_waiting else None

    def close(self) -> None:
        with self._lock:
            self._socket.close()


class _KernelSocket(SharedSocket):
    """Takes its lock only in kernels, so that they can send on it too."""

    def __init__(self, socket: zmq.Socket[bytes]) -> None:
        super().__init__(socket)
        self.handle = self._handle = np.array([socket.underlying, new_lock()], np.uintp)
        self._received = np.zeros(MOST_RECEIVED_BYTES, np.uint8)

    def send(self, frame: bytes) -> None:
        _send_bytes(self._handle, np.frombuffer(frame, np.uint8))

    def receive(self) -> bytes | None:
        length = _receive_bytes(self._handle, self._received, False)
        return self._received[:length].tobytes() if length >= 0 else None

    def close(self) -> None:
        _receive_bytes(self._handle, self._received, True)
        super().close()


@step
def send_frame(handle: Handle, frame: NDArray[np.uint8], length: int) -> None:
    acquire(handle[1], 1)
    if handle[0]:
        _send(handle[0], frame.ctypes.data, length, _NO_WAIT)
    release(handle[1])


@kernel
def _send_bytes(handle: Handle, frame: NDArray[np.uint8]) -> None:
    send_frame(handle, frame, len(frame))


@kernel
def _receive_bytes(handle: Handle, buffer: NDArray[np.uint8], is_last: bool) -> int:
    """Gives the message's length, or -1 for none. After the last, nothing uses the socket."""
    acquire(handle[1], 1)
    length = _receive(handle[0], buffer.ctypes.data, len(buffer), _NO_WAIT) if handle[0] else -1
    if is_last:
        handle[0] = 0
    release(handle[1])
    return int(length)
