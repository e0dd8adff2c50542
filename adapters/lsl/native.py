"""Takes samples from liblsl inside kernels, so that a hint leaves without waiting for Python."""

import functools

import numpy as np
from numba import types
from numpy.typing import NDArray

from gazecue.adapters.linking import ADDRESS, acquire, link, new_lock, release
from gazecue.adapters.lsl.library import load_lsl
from gazecue.adapters.shared_socket import NO_HANDLE, Handle, link_zmq, send_frame
from gazecue.engine.geometry.vectors import NOWHERE
from gazecue.engine.kernel import kernel, step
from gazecue.engine.live.hint_frames import Bytes, fill_frame
from gazecue.engine.live.hint_path import Hint, HintPath, hint_numbers, next_hint
from gazecue.engine.samples import Floats, Rows
from gazecue.engine.streams.clock import JUMP_S, LAG_S

WAIT_S = 0.1  # no call of liblsl blocks longer, so that Ctrl-C is prompt
MOST_PULLED = 256  # in one call
TIMED_OUT = -1  # any lower code means that the sender is lost

Error = NDArray[np.int32]  # liblsl's code for the last pull
# Two addresses and two counts of samples, whose rows are used in a circle.
Ring = NDArray[np.intp]
INLET, LOCK, PULLED, READ = range(4)
Buffers = tuple[Ring, Floats, Floats, Error]  # with rows of values, and of stamp and arrival

# The inlet, the buffer and its length, a timeout, and where to put an error code.
_pull_sample = types.ExternalFunction(
    "lsl_pull_sample_d", types.float64(ADDRESS, ADDRESS, types.int32, types.float64, ADDRESS)
)
_local_clock = types.ExternalFunction("lsl_local_clock", types.float64())


def new_buffers(inlet: int, channels: int) -> Buffers:
    """Where kernels put the samples that they pull from this inlet."""
    ring = np.array([inlet, new_lock(), 0, 0], np.intp)
    return (
        ring,
        np.zeros((MOST_PULLED, channels)),
        np.zeros((MOST_PULLED, 2)),
        np.zeros(1, np.int32),
    )


NO_BUFFERS = new_buffers(0, 1)


@step
def _pull_into_ring(ring: Ring, values: Floats, times: Floats, error: Error) -> int:
    acquire(ring[LOCK], 1)
    count, size = int(ring[PULLED]), len(values)
    while ring[INLET] and count < ring[READ] + size and error[0] >= TIMED_OUT:
        place = count % size
        row = values[place]
        stamp = _pull_sample(ring[INLET], row.ctypes.data, len(row), 0.0, error.ctypes.data)
        if not stamp:
            break
        times[place, 0], times[place, 1] = stamp, _local_clock()
        count += 1
    ring[PULLED] = count
    release(ring[LOCK])
    return count


@kernel
def pull_waiting(ring: Ring, values: Floats, times: Floats, error: Error) -> int:
    """Pull what has come, from any thread, as far as there is room. Gives the count so far."""
    return _pull_into_ring(ring, values, times, error)


@kernel
def pull_gaze(
    ring: Ring,
    values: Floats,
    times: Floats,
    error: Error,
    head_ring: Ring,
    head_values: Floats,
    head_times: Floats,
    head_error: Error,
    until: float,
    at_latest: float,
    hint_state: Rows,
    socket: Handle,
    with_gaps: Bytes,
    frame: Bytes,
    seq: int,
    offset_s: float,
) -> tuple[int, int, Hint]:
    """Wait for gaze, fill rows from the first, and send its hints, up to the first after `until`.

    Samples wait for one more until `at_latest`. Gives the number of samples, the number of hints
    sent, and the last hint. It stops sooner at a saccade's onset, and at a sample whose hint Python
    must send, or must make because that needs the head. While it keeps gaze waiting it pulls the
    head too, since liblsl drops what is unread when the sender goes.
    """
    state, count, hint = hint_state[0], 0, (False, NOWHERE, 0.0, 0.0, False)
    inlet, arrived = ring[INLET], _local_clock()
    while inlet and count < len(values):
        # Once it is time, only a backlog is still taken.
        wait_s = min(at_latest - arrived, WAIT_S) if arrived < until else 0.0
        row, last_stamp = values[count], state.foveation.stamp
        stamp = _pull_sample(
            inlet, row.ctypes.data, len(row), wait_s if count else WAIT_S, error.ctypes.data
        )
        if not stamp:
            break
        if not state.layout.in_world:
            hint = next_hint(hint_state, row, stamp)
        arrived, time = _local_clock(), stamp + offset_s
        times[count, 0], times[count, 1] = stamp, arrived
        is_on_clock = -JUMP_S < arrived - time < LAG_S and stamp > last_stamp - JUMP_S
        is_plain = is_on_clock and not (state.is_over or state.layout.in_world)
        if not (is_plain and socket[0]):
            return count + 1, count, hint
        numbers = hint_numbers(state, seq + count, time, hint)
        send_frame(socket, frame, fill_frame(frame, with_gaps, numbers))
        count += 1
        if state.is_onset:
            break
        if arrived < until:
            _pull_into_ring(head_ring, head_values, head_times, head_error)
    return count, count, hint


@functools.cache
def _link() -> None:
    link(load_lsl().lib.lib, _pull_sample, _local_clock)
    link_zmq()


def compile_pulls(path: HintPath, layout: Rows) -> None:
    """Link and compile these kernels. Call this before their first use."""
    _link()
    pull_waiting(*NO_BUFFERS)
    pull_gaze(
        *NO_BUFFERS,
        *NO_BUFFERS,
        0.0,
        0.0,
        path.state_for(layout),
        NO_HANDLE,
        *path.frames(),
        0,
        0.0,
    )
