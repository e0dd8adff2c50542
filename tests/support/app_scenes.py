"""Judges the scenes that the Unity and Godot tests both build, by what an engine would receive.

A test module subclasses `SceneChecks` and gives it a fixture `scene`, which runs a scene by name.
Lengths are in each host's own axes, so both build a scene from the same numbers.
"""

import contextlib
import json
import subprocess
import threading
import typing
from dataclasses import dataclass, field

import numpy as np
from exchanges import _binary_mesh, validator
from scipy.spatial.transform import Rotation
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from gazecue.engine import wire


@dataclass
class Visit:
    """One connection."""

    hello: dict
    frames: list = field(default_factory=list)
    meshes: list = field(default_factory=list)
    close_code: int | None = None

    @property
    def messages(self):
        return [message for frame in self.frames for message in frame.get("scene", [])]


@dataclass
class Run:
    visits: list
    output: str

    @property
    def shown(self):
        return [json.loads(line) for line in self.output.splitlines() if line.startswith("{")]


def run_app(command):
    """Runs a program, whose last argument is the address of a server that welcomes and listens."""
    visits, handlers = [], []

    def listen(socket):
        handlers.append(threading.current_thread())
        visits.append(visit := Visit(json.loads(socket.recv())))
        welcome = {"type": "welcome", "protocol": 1, "key": "k", "resumed": False, "received": 0}
        with contextlib.suppress(ConnectionClosed):
            socket.send(json.dumps(welcome | {"backlog": True}))
            frame = {"seq": 0}
            while True:
                # Like the engine it answers even with no frame, or a slow app would cut the link.
                with contextlib.suppress(TimeoutError):
                    if isinstance(data := socket.recv(0.5), bytes):
                        visit.meshes.append(_binary_mesh(data))
                    elif "restates" not in (frame := json.loads(data)):
                        visit.frames.append(frame)
                with contextlib.suppress(ConnectionClosed):
                    socket.send(json.dumps({"type": "ack", "received": frame["seq"]}))
        visit.close_code = socket.close_code

    with serve(
        listen, "127.0.0.1", 0, compression=None, max_size=None, close_timeout=0.5
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
        done = subprocess.run(
            [*map(str, command), address], capture_output=True, text=True, timeout=100
        )
        for handler in handlers:
            handler.join()
    assert done.returncode == 0 and "SCRIPT ERROR" not in done.stderr, done.stdout + done.stderr
    for visit in visits:
        for said in visit.hello, *visit.frames[:5], *visit.frames[-15:]:
            validator("FromApp").validate(said)
        for message in visit.messages:
            assert type(wire.read_message(json.dumps(message))).__name__ != "Refused", message
    return Run(visits, done.stdout + done.stderr)


class World:
    """The scene as a visit left it."""

    def __init__(self, visit):
        self.meshes = {mesh["id"]: np.reshape(mesh["vertices"], (-1, 3)) for mesh in visit.meshes}
        self.objects = {"@head": [each["head"] for each in visit.frames if "head" in each][-1]}
        for message in visit.messages:
            if message["type"] in ("object", "rig"):
                self.objects[message.get("id", "@rig")] = message
            elif message["type"] == "remove":
                del self.objects[message["id"]]

    def parts(self, id):
        return [name for name in self.objects if name.startswith(f"{id}/")]

    def extent(self, id):
        """The least and the greatest corner of an object's mesh, in the world."""
        thing = self.objects[id]
        points = self.meshes[thing["mesh"]] * thing["scale"]
        while thing:
            turn = Rotation.from_quat(thing.get("rotation", (0, 0, 0, 1)))
            points = turn.apply(points) + thing["position"]
            thing = self.objects[thing["parent"]] if "parent" in thing else None
        return [points.min(0).round(3).tolist(), points.max(0).round(3).tolist()]


class SceneChecks:
    def test_a_marked_parent_goes_as_its_meshes_where_they_are_drawn(self, scene):
        world = World(scene("street").visits[0])
        house, door = world.objects["house"], world.objects["door"]
        wall, window = world.parts("house")
        assert house["includes_children"] and not {"mesh", "size", "radius"} & set(house)
        assert world.extent(wall) == [[9, -1, -3], [11, 1, -1]]
        assert world.extent(window) == [[9, 3, -1], [11, 5, 1]]
        assert [world.objects[part].get("hides", True) for part in (wall, window)] == [True, False]
        assert world.objects[wall]["competes"] is False
        assert door["parent"] == "house" and door.get("competes", True)
        assert world.extent("door") == [[11.5, -1, -1], [12.5, 1, 1]]

    def test_children_can_be_objects_of_their_own(self, scene):
        world = World(scene("street").visits[0])
        books = sorted(name for name in world.objects if name.startswith("book"))
        assert [world.extent(book)[0] for book in books] == [[-5.5, -0.5, -0.5], [-5.5, 0.5, -0.5]]
        assert "shelf" not in world.objects

    def test_a_character_goes_as_parts_that_follow_its_bones(self, scene):
        world = World(scene("street").visits[0])
        extents = [world.extent(part) for part in world.parts("actor")]
        assert extents == [[[0, 0, 5], [1, 0.5, 5]], [[0, 3, 5], [1, 3.5, 5]]], extents

    def test_what_rides_with_the_viewer_is_sent_once_and_so_is_each_mesh(self, scene):
        (visit,) = scene("street").visits
        world, said = World(visit), [message.get("id") for message in visit.messages]
        assert [world.objects[id]["parent"] for id in ("dial", "visor")] == ["@rig", "@head"]
        assert world.extent("dial") == [[2.5, 0.5, 0.5], [3.5, 1.5, 1.5]]
        assert world.extent("visor") == [[2.5, 1, 1.5], [3.5, 2, 2.5]]
        assert said.count("dial") == said.count("visor") == said.count("door") == 1
        assert len(visit.meshes) == 2, visit.meshes  # the cube, and both bones' triangle

    def test_hiding_and_removal_are_sent(self, scene):
        (visit,) = scene("street").visits
        assert World(visit).objects["ghost"]["visible"] is False
        assert {"type": "remove", "id": "litter"} in visit.messages
        assert {"type": "period_start", "period": "ride"} in visit.messages

    def test_a_new_app_does_not_guess_its_subject_and_says_when_it_ends(self, scene):
        (visit,) = scene("street").visits
        assert "subject" not in [message["type"] for message in visit.messages]
        assert visit.hello["gaze_source"] == "head" and visit.close_code == 1000

    def test_it_asks_for_every_event_of_a_headset_but_the_monitors(self, scene):
        types = {event.__struct_config__.tag for event in typing.get_args(wire.AnyEvent)}
        assert set(scene("street").visits[0].hello["events"]) == types - {"view", "engine"}

    def test_a_trial_in_the_first_frame_arrives_in_that_frame_with_its_objects(self, scene):
        run = scene("early_trial")
        first, *later = run.visits[0].frames
        said = [(each["type"], each.get("id"), each.get("objects")) for each in first["scene"]]
        assert said[-2:] == [("object", "cup", None), ("trial_start", None, ["cup"])]
        assert not any("scene" in frame for frame in later[:-1]) and "lost" not in run.output

    def test_a_trackers_late_samples_leave_in_time_order_with_their_channels(self, scene):
        (visit,) = scene("fast_tracker").visits
        times = [frame["time"] for frame in visit.frames]
        pupils = [frame["gaze"]["channels"] for frame in visit.frames if "gaze" in frame]
        assert times == sorted(times) and visit.hello["channels"] == ["pupil_mm"]
        assert pupils == [[None], *([size] for size in range(1, 20))]
        assert "head" in visit.frames[-1]  # it was drawn after the last sample was taken

    def test_a_missing_tracker_is_reported_and_the_head_can_stand_in(self, scene):
        run = scene("no_tracker")
        assert [visit.hello["gaze_source"] for visit in run.visits] == ["eyes", "head"]
        assert all(frame["gaze"]["direction"] is None for frame in run.visits[0].frames)
        assert "the head's direction now stands for gaze" in run.output

    def test_a_moved_object_rides_along_and_returns_only_out_of_view(self, scene):
        places, scales = np.array([(each["x"], each["scale"]) for each in scene("cart").shown]).T
        assert np.abs(np.diff([0, *places[:110]])).max() < 0.15
        assert np.allclose(places[79:110], 1) and np.allclose(scales[79:110], 2)
        assert np.allclose(places[110:], 0) and np.allclose(scales[110:], 1)

    def test_cues_that_flicker_are_drawn_at_most_three_times_a_second(self, scene):
        shown = scene("flicker").shown
        onsets = np.array([each["time"] for each in shown if each["lit"] or each["arrow_x"]])
        assert len(onsets) > 3 and (onsets[3:] - onsets[:-3]).min() > 0.95
        assert any(each["lit"] for each in shown) and min(each["arrow_x"] for each in shown) < 0
