"""The kernels in shares that can be compiled apart, each by calling it as a run would."""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np

from gazecue.engine.detectors.detector import make_detector
from gazecue.engine.fields import IDENTITY
from gazecue.engine.foveation.hints import hints_for, new_hint_state
from gazecue.engine.gaze.rays import RayBuilder, empty_rays
from gazecue.engine.geometry.meshes import surface_of
from gazecue.engine.geometry.outlines import outlines_deg
from gazecue.engine.geometry.rig import TrackingSpace
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.geometry.vectors import FORWARD
from gazecue.engine.looks.tracker import NEVER, NO_MOVEMENTS
from gazecue.engine.messages import Rig
from gazecue.engine.model.group import GroupModel
from gazecue.engine.model.next_score import RunningNextScore
from gazecue.engine.samples import GAZE, HEAD, Batch
from gazecue.engine.session.gaze_source import settings_for
from gazecue.engine.session.sight import Sights
from gazecue.engine.session.warm_up import BALL, TRIANGLE
from gazecue.engine.settings import Settings
from gazecue.engine.state import SubjectState
from gazecue.engine.streams.evidence import evidence_of
from gazecue.engine.streams.layout import LAYOUT, read_gaze_rows, read_head_rows

# Each needs the shares of those before it. An analysis compiles any others when it meets them.
Purpose = Literal["analysis", "playing", "live"]

_ORIGIN = (0.0, 0.0, 0.0)


def _subject() -> SubjectState:
    return SubjectState(Settings().gaze, Settings().looks, 0.0)


def _looks() -> None:
    state = _subject()
    state.looks.advance(empty_rays(0), NO_MOVEMENTS, state.scene.moves([]), (0, 0, 0), 0.0, NEVER)
    state.looks.interrupt(0.0, NO_MOVEMENTS)


def _scene() -> None:
    scene = Scene.of([BALL])
    scene.cast(_ORIGIN, FORWARD)
    scene.candidates(_ORIGIN, FORWARD, IDENTITY, Settings().gaze.field_of_view_deg)


def _terms() -> None:
    state = _subject()
    state.scene, state.looks.last_valid["time"] = Scene.of([BALL]), 0.0
    sights = Sights(state, GroupModel.default().for_subject("nobody"), from_head=False)
    if sight := sights.at():
        sights.next_odds(sight, sights.scores(sight))


def _outlines() -> None:
    outlines_deg(Scene.of([BALL]), np.arange(1), _ORIGIN, IDENTITY)


def _scores() -> None:
    RunningNextScore()


def _meshes() -> None:
    surface_of(TRIANGLE)


def _rigs() -> None:
    space = TrackingSpace()
    space.expect([(0.0, Rig(_ORIGIN))])
    space.carry(empty_rays(0))


def _plausibility() -> None:
    evidence_of(np.tile(FORWARD, (2, 1)), None, False, np.ones(1, bool))


def _rays() -> None:
    nothing = Batch()
    RayBuilder().build(nothing.gaze, nothing.head, empty_rays(0), 0.0)


def _head_detector() -> None:
    make_detector(settings_for("head", Settings()).detector).close()


def _detector() -> None:
    make_detector(Settings().detector).close()


def _channels() -> None:
    layout, values = np.zeros(1, LAYOUT), np.zeros((1, 1))
    read_gaze_rows(layout, values, np.zeros(1, GAZE))
    read_head_rows(layout, values, np.zeros(1, HEAD))


def _socket() -> None:
    from gazecue.adapters.shared_socket import compile_socket

    compile_socket()


def _hints() -> None:
    hints_for(new_hint_state(Settings().foveation), empty_rays(0))


def _live_hints() -> None:
    from gazecue.adapters.lsl.native import compile_pulls
    from gazecue.engine.live.hint_path import compile_hints

    compile_pulls(*compile_hints(Settings().foveation))


# Two processes work inwards from the ends and meet among the small shares, so they end together.
_NEEDED_FROM: dict[Callable[[], None], Purpose] = {
    _looks: "analysis",
    _scene: "analysis",
    _terms: "analysis",
    _outlines: "playing",
    _scores: "analysis",
    _socket: "playing",
    _meshes: "playing",
    _rigs: "playing",
    _plausibility: "analysis",
    _head_detector: "playing",
    _rays: "analysis",
    _channels: "analysis",
    _detector: "analysis",
    _hints: "playing",
    _live_hints: "live",
}
SHARES = {share.__name__: share for share in _NEEDED_FROM}


def shares_for(purpose: Purpose) -> list[str]:
    rank = get_args(Purpose).index
    return [share.__name__ for share, since in _NEEDED_FROM.items() if rank(since) <= rank(purpose)]
