"""Gets every kernel ready for a run. On the first start, other cores share the compiling.

Each other process compiles some kernels into the cache, where this one then finds them. Whatever
such a process fails to do is simply compiled here.
"""

import contextlib
import os
import subprocess
import sys
import threading

from gazecue.adapters.cores import usable_cores
from gazecue.adapters.system import take_standard_input
from gazecue.engine.detectors.detector import make_detector
from gazecue.engine.fields import IDENTITY
from gazecue.engine.foveation.hints import hints_for, new_hint_state
from gazecue.engine.gaze.rays import RayBuilder, empty_rays
from gazecue.engine.geometry.meshes import surface_of
from gazecue.engine.geometry.rig import TrackingSpace
from gazecue.engine.geometry.scene import Scene
from gazecue.engine.geometry.vectors import FORWARD
from gazecue.engine.kernel import on_cache_miss
from gazecue.engine.live.hint_path import compile_hints
from gazecue.engine.looks.tracker import NEVER, NO_MOVEMENTS
from gazecue.engine.messages import Rig
from gazecue.engine.model.group import GroupModel
from gazecue.engine.model.next_score import RunningNextScore
from gazecue.engine.samples import Batch
from gazecue.engine.session.gaze_source import settings_for
from gazecue.engine.session.warm_up import BALL, TRIANGLE, warm_up
from gazecue.engine.settings import Settings
from gazecue.engine.state import SubjectState


def _compile_looks(settings: Settings) -> None:
    state = SubjectState(settings.gaze, settings.looks, 0.0)
    state.looks.advance(empty_rays(0), NO_MOVEMENTS, state.scene.moves([]), (0, 0, 0), 0.0, NEVER)
    state.looks.start_trial(0.0, [], tracked=False)
    state.looks.interrupt(0.0, NO_MOVEMENTS)


def _compile_scene(settings: Settings) -> None:
    scene = Scene.of([BALL])
    scene.cast((0, 0, 0), FORWARD)
    scene.candidates((0.0, 0.0, 0.0), FORWARD, IDENTITY, settings.gaze.field_of_view_deg)


def _compile_model(settings: Settings) -> None:
    GroupModel.paper().for_subject("nobody")
    RunningNextScore()


def _compile_detectors(settings: Settings) -> None:
    for each in settings, settings_for("head", settings):
        make_detector(each.detector).close()


def _compile_hints(settings: Settings) -> None:
    hints_for(new_hint_state(settings.foveation), empty_rays(0))
    compile_hints(settings.foveation)


def _compile_rays(settings: Settings) -> None:
    nothing, space = Batch(), TrackingSpace()
    RayBuilder().build(nothing.gaze, nothing.head, empty_rays(0), 0.0)
    space.expect([(0.0, Rig((0, 0, 0)))])
    space.carry(empty_rays(0))
    surface_of(TRIANGLE)


# Processes take these in turn. Looks and the scene have many steps in common.
_SHARES = (
    _compile_looks,
    _compile_detectors,
    _compile_scene,
    _compile_hints,
    _compile_model,
    _compile_rays,
)


def _compile_shares(settings: Settings, number: int, count: int) -> None:
    for compile_share in _SHARES[number::count]:
        compile_share(settings)


def prepare_kernels(settings: Settings, learns: bool) -> None:
    """Compile or load every kernel, so that no sample waits for one."""
    count = min(usable_cores(), len(_SHARES))
    processes: list[subprocess.Popen[bytes]] = []

    def start_processes() -> None:
        with contextlib.suppress(OSError):
            for number in range(len(processes) + 1, count):
                command = [sys.executable, "-P", "-m", __name__, str(number), str(count)]
                quiet = subprocess.DEVNULL
                process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
                )
                processes.append(stack.enter_context(process))

    with contextlib.ExitStack() as stack, on_cache_miss(start_processes):
        _compile_shares(settings, 0, count)
        for process in processes:
            process.wait()
    warm_up(settings, learns)


def _end_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, args=[take_standard_input()], daemon=True).start()
    _compile_shares(Settings(), int(sys.argv[1]), int(sys.argv[2]))
    os._exit(0)  # tidying up takes a noticeable time
