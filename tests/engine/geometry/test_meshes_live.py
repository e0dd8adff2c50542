import threading
import time

import numpy as np
import pytest
from clocked_engine import Station
from mesh_cases import card, knot
from msgspec.structs import replace

from gazecue.engine.geometry import meshes
from gazecue.engine.messages import Mesh, NewSubject, SceneObject
from gazecue.engine.model.group import GroupModel
from gazecue.engine.wire import encode
from gazecue.recordings.load import load_recording
from gazecue.recordings.playback.player import play

THING = SceneObject("knot", (-0.3, 0, 3), mesh="m", scale=0.1)


def knot_mesh(ripples):
    vertices, triangles = knot(40_000, ripples)
    return Mesh("m", vertices.astype("<f4").tobytes(), triangles.astype("<u4").tobytes())


def settle(station):
    station.deliver()
    while station.headset._meshes.is_busy:
        time.sleep(0.005)


def visits(events):
    return [(e.subject, e.start, e.end) for e in events if e.type == "object_leave"]


def replayed(path):
    batches = play(load_recording(path), GroupModel.default(), recorded_models=True)
    return [event for batch in batches for event in batch]


def test_hints_go_on_while_a_mesh_is_built_and_it_then_acts_from_its_stamp(tmp_path, monkeypatch):
    may_finish, build_tree = threading.Event(), meshes.build_tree
    monkeypatch.setattr(meshes, "build_tree", lambda it: may_finish.wait(20) and build_tree(it))
    station = Station(tmp_path / "run.xdf", is_folder=False)
    station.look(0.5)
    hints, stamp = [], station.now
    monkeypatch.setattr(station.headset.hint_path, "send", lambda *hint: hints.append(hint))
    station.say(knot_mesh(2))
    station.say(THING)
    station.look(1)
    assert len(hints) == 50 and not station.of_type("object_enter")
    may_finish.set()
    settle(station)
    station.look(0.5)
    station.stop_engine()
    assert station.of_type("object_enter")[0].start == pytest.approx(stamp, abs=0.03)
    assert visits(replayed(station.path)) == visits(station.events)


@pytest.mark.parametrize("is_folder", [False, True])
def test_each_recording_holds_a_mesh_once_and_stands_alone(tmp_path, is_folder):
    station, mesh = (
        Station(tmp_path if is_folder else tmp_path / "run.xdf", is_folder),
        knot_mesh(3),
    )
    for messages in (
        [NewSubject("p1"), mesh, THING],
        [mesh],
        [NewSubject("p2")],
        None,
        [NewSubject("p3"), mesh, THING],
    ):
        for message in messages or ():
            station.say(message)
        settle(station)
        station.look(1) if messages else station.restart_app()
    station.stop_engine()
    paths = sorted(tmp_path.glob("*.xdf"))
    assert all(path.stat().st_size < 1.5 * len(encode(mesh)) for path in paths)
    assert {subject for subject, *_ in visits(station.events)} == {"p1", "p2", "p3"}
    assert [each for path in paths for each in visits(replayed(path))] == visits(station.events)


def test_a_recording_holds_a_mask_once_and_restores_repeated_and_bent_meshes(tmp_path):
    drawn = np.ones((256, 256))
    drawn[64:192, 64:192] = 0
    mesh, station = card("m", drawn), Station(tmp_path / "run.xdf", is_folder=False)
    moved = np.reshape(mesh.vertices, (-1, 3)) + np.array([0.8, 0, 0])
    bent, plain = replace(mesh, vertices=moved.ravel().tolist()), replace(mesh, uvs=None, mask=None)
    station.say(SceneObject("fence", (0, 0, 2), mesh="m"))
    for message in mesh, bent, mesh, plain, mesh, bent:
        station.say(message)
        settle(station)
        station.look(0.6)
    station.stop_engine()
    assert station.path.read_bytes().count(b'"drawn"') == 1
    assert len(visits(station.events)) == 3
    assert visits(replayed(station.path)) == visits(station.events)
