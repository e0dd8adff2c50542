import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazecue.engine import wire
from gazecue.engine.events import NextTarget
from gazecue.engine.foveation.settings import FoveationSettings
from gazecue.engine.headset import Headset
from gazecue.engine.kernel import kernel
from gazecue.engine.live.hint_frames import fill_frame
from gazecue.engine.live.hint_path import HintPath, hint_numbers
from gazecue.engine.live.sink import Sink
from gazecue.engine.streams.layout import LAYOUT

ABOUT_ONE = st.floats(-1, 1)
HINTS = st.tuples(
    st.booleans(), st.tuples(*[ABOUT_ONE] * 3), st.floats(0, 90), st.floats(0, 1), st.booleans()
)


@kernel
def fill(states, with_gaps, frame, seq, time, hint):
    return fill_frame(frame, with_gaps, hint_numbers(states[0], seq, time, hint))


class Frames(Sink):
    def send_hint(self, hint):
        self.last = wire.frame(hint)


@given(
    HINTS,
    st.floats(100, 1e10),
    st.integers(0, 10**12),
    st.sampled_from(["unity", "openxr", "unreal"]),
)
def test_a_kernels_frame_says_what_pythons_does(hint, time, seq, axes):
    sink = Frames()
    path = HintPath(Headset('Zoë "7"', axes=axes), FoveationSettings(), [sink])
    path.update((0, 0, 0, 1), [NextTarget("café ÿ", 0.5, (0.6, 0.0, 0.8))])
    path.sent = seq
    path.send(hint, time)
    with_gaps, frame = path.frames()
    length = fill(path.state_for(np.zeros(1, LAYOUT)), with_gaps, frame, seq, time, hint)

    written = frame[:length].tobytes()
    assert written.split(b"\n")[0] == sink.last.split(b"\n")[0]
    ours, theirs = (msgspec.structs.asdict(wire.read_frame(each)) for each in (written, sink.last))
    for name in "direction", "radius_deg", "level":
        assert ours.pop(name) == pytest.approx(theirs.pop(name), abs=1e-13)
    assert ours == theirs


def test_a_kernel_sends_only_where_no_other_sink_wants_hints():
    socket, log, reader = Sink(), Sink(), Sink()
    socket.handle, reader.wants = np.ones(2, np.uintp), lambda kind, _: kind == "foveation"
    found = [
        HintPath(Headset("p"), FoveationSettings(), sinks).socket()
        for sinks in ([socket, log], [socket, reader], [log])
    ]
    assert found[0] is socket.handle and found[1:] == [None, None]
