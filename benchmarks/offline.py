"""`analyze` beside a script of pyxdf and REMoDNaV; start-up; and how costs grow."""

import gc
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from processes import once, typical

from gazecue.engine.messages import SceneObject
from gazecue.engine.model.group import GroupModel
from gazecue.engine.samples import Batch, Stamped
from gazecue.engine.session.headset import HeadsetSession
from gazecue.engine.session.outputs import Outputs
from gazecue.engine.settings import Settings
from gazecue.engine.simulation.demo import demo_viewers

SCRIPT = [sys.executable, Path(__file__).with_name("remodnav_script.py")]
ANY_PORT = ["--publish", "tcp://127.0.0.1:*"]
LIVE = Outputs(attention=True, view=True)


def _analyze(folder: Path) -> Iterator[tuple[str, str]]:
    files = {
        "an hour in the room": ["--duration", 3600],
        "an hour of the paper's experiment": [
            "--scenario",
            "experiment",
            "--conditions",
            2000,
            "--duration",
            3600,
        ],
    }
    for number, (title, options) in enumerate(files.items()):
        path = folder / f"{number}.xdf"
        once("gazecue", "simulate", "--out", path, "--seed", 11, *options)
        ours = typical("gazecue", "analyze", path, "--out", folder / "out", "--no-report")
        theirs = typical(*SCRIPT, path, folder / "events.json")
        yield (
            f"`analyze`, {title}",
            f"{theirs.seconds / ours.seconds:.1f}x: {ours}, against {theirs}",
        )
        cost = once("gazecue", "analyze", path, "--out", folder / "out", "--no-report", "--samples")
        yield "The same, with `--samples`", str(cost)
    for title, seconds in ("6 minutes", 360), ("10 hours", 36000):
        path = folder / f"{seconds}.xdf"
        once("gazecue", "simulate", "--out", path, "--seed", 11, "--duration", seconds)
        cost = once("gazecue", "analyze", path, "--out", folder / "out", "--no-report")
        yield f"`analyze`, {title} in the room", str(cost)


def _start_up() -> Iterator[tuple[str, str]]:
    for arguments in ["--help"], ["predict", "5,4", "15,8"]:
        yield f"`{arguments[0]}`", f"{typical('gazecue', *arguments, rounds=7).seconds:.2f} s"
    run = ["gazecue", "run", "--no-record", "--duration", 0, *ANY_PORT]
    yield "`run`, started and ended", f"{typical(*run).seconds:.2f} s"


def _with_objects(count: int) -> float:
    batch, random = demo_viewers(1)[0].advance(60), np.random.default_rng(0)
    places = random.uniform(-8, 8, (count, 3)).tolist()
    crowd = [
        SceneObject(f"extra{n}", tuple(at), size=(0.2, 0.3, 0.2)) for n, at in enumerate(places)
    ]
    batch = Batch(batch.gaze, batch.head, [Stamped(0.0, each) for each in crowd] + batch.scene)
    headset_session = HeadsetSession(
        demo_viewers(1)[0].headset, Settings(), GroupModel.default(), LIVE
    )
    gc.freeze()  # as `run` does
    began = time.perf_counter()
    headset_session.feed(batch)
    return time.perf_counter() - began


def _resident_megabytes() -> float:
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def _eight_hours() -> str:
    viewer = demo_viewers(1)[0]
    headset_session, held = (
        HeadsetSession(viewer.headset, Settings(), GroupModel.default(), LIVE),
        [],
    )
    for _ in range(8):
        for _ in range(360):
            headset_session.feed(viewer.advance(viewer.time + 10))
        held.append(_resident_megabytes())
    return f"{held[0]:.1f} MB after one hour, {held[-1]:.1f} MB after eight"


def measure() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as name:
        yield from _analyze(Path(name))
    yield from _start_up()
    _with_objects(1)
    costs = ", ".join(f"{_with_objects(count):.2f} s" for count in (40, 400, 4000))
    yield "A minute with views and odds, among 40, 400 and 4,000 more objects", costs
    yield "Memory of one subject's engine", _eight_hours()
