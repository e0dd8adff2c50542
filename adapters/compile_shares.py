"""The kernels in shares that can be compiled apart, each by calling it as a run would."""

from collections.abc import Callable
from typing import Literal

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

# A run must have every kernel ready. An analysis compiles the rarer ones when it meets them.
Purpose = Literal["analysis", "playing", "live"]
_RUNS: tuple[Purpose, ...] = ("playing", "live")
_ALL: tuple[Purpose, ...] = ("analysis", *_RUNS)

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
_NEEDED_FOR: dict[Callable[[], None], tuple[Purpose, ...]] = {
    _looks: _ALL,
    _scene: _ALL,
    _terms: _ALL,
    _outlines: _RUNS,
    _scores: _ALL,
    _socket: _RUNS,
    _meshes: _RUNS,
    _rigs: _RUNS,
    _plausibility: _ALL,
    _head_detector: _RUNS,
    _rays: _ALL,
    _channels: _ALL,
    _detector: _ALL,
    _hints: ("playing",),
    _live_hints: ("live",),
}
SHARES = {share.__name__: share for share in _NEEDED_FOR}


def shares_for(purpose: Purpose) -> list[str]:
    return [share.__name__ for share, purposes in _NEEDED_FOR.items() if purpose in purposes]
